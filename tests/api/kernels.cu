__constant__ float weight;

__global__ void scale(const float *x, float *y, const float *bias, double factor, short count)
{
    extern __shared__ float staged[];
    const int i = threadIdx.y * blockDim.x + threadIdx.x;
    staged[i] = x[i];
    __syncthreads();
    if (i < -count)
        y[i] = staged[i] * weight * (float)factor + (bias ? *bias : 0);
}

__global__ void truncate_first(const float *y, int *whole)
{
    *whole = (int)*y;
}

__global__ void race_on_second(float *y)
{
    y[1] = threadIdx.x;
    if (threadIdx.x == 0)
        y[0] = 1.0f / y[0];
}
