// Has the names of main.cu's private kernel and variable for its own.
#include <field.cuh>

__device__ float gain = 3;
static __device__ float offsets[2] = { 100, 200 };

__device__ float damp(float value, float loss)
{
    return value * gain - loss;
}

static __global__ void update(float *field)
{
    field[threadIdx.x] = squared_less_one(field[threadIdx.x]) + offsets[1];
}

void relax(float *field, int count)
{
    update<<<1, count>>>(field);
}
