// Prints the first element after each kernel, and then one whose product must not be rounded.
#include <field.cuh>
#include <stdio.h>

static __device__ float offsets[2];

namespace
{
__global__ void fill(float *field)
{
    field[threadIdx.x] = threadIdx.x ? 1.f / 3 : START;
}
} // namespace

static __global__ void update(float *values)
{
    const float value = values[threadIdx.x];
    values[threadIdx.x] = threadIdx.x ? damp(value, 1) : damp(squared_less_one(value), offsets[1]);
}

int main()
{
    float *field, seen[2];
    const float given[2] = { 1, 2 };
    cudaMalloc(&field, sizeof seen);
    cudaMemcpyToSymbol(offsets, given, sizeof given);
    fill<<<1, 2>>>(field);
    update<<<1, 2>>>(field);
    cudaThreadSynchronize();
    cudaMemcpy(seen, field, sizeof seen, cudaMemcpyDeviceToHost);
    printf("%g %a\n", seen[0], seen[1]);
    relax(field, 1);
    cudaMemcpy(seen, field, sizeof seen, cudaMemcpyDeviceToHost);
    printf("%g\n", seen[0]);
    return cudaFree(field);
}
