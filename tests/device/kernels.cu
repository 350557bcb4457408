// Each thread takes from[i] to to[i]. The two may be one buffer.
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

extern "C" __global__ void third(const float *from, float *to)
{
    to[INDEX] = from[INDEX] / 3;
}

// How far each lies from the float nearest to a third, magnified.
extern "C" __global__ void gap(const float *from, float *to)
{
    to[INDEX] = (from[INDEX] - 0.333333343f) * 0x1p30f;
}

extern "C" __global__ void accumulate(const float *from, float *to)
{
    if (to[INDEX] < 40)
        to[INDEX] += from[INDEX] / 7;
}

extern "C" __global__ void shift(const float *from, float *to)
{
    to[INDEX] = from[(INDEX + 1) % (gridDim.x * blockDim.x)];
}
