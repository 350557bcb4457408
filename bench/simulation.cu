// Finite-difference steps as people write them, each from one grid to the next. The edges keep their values.

// The mean of a cell and its four neighbours.
__global__ void heat(const double *u, double *next, int n)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const int at = y * n + x;
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1)
        next[at] = u[at];
    else
        next[at] = 0.2 * (u[at] + u[at - 1] + u[at + 1] + u[at - n] + u[at + n]);
}

// The explicit scheme of the textbooks, a block for each row. It is stable, but its enclosures grow.
__global__ void conduct(const float *u, float *next, float r)
{
    const int n = blockDim.x, x = threadIdx.x, y = blockIdx.x, at = y * n + x;
    const float t = u[at];
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1)
        next[at] = t;
    else
        next[at] = t + r * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] - 4 * t);
}

// A step that also sums what it changes, as a test of convergence does: in each block, and then atomically.
__global__ void relax(const float *u, float *next, float *change)
{
    __shared__ float part[128];
    const int t = threadIdx.x, at = blockIdx.x * blockDim.x + t, n = gridDim.x * blockDim.x;
    next[at] = at == 0 || at == n - 1 ? u[at] : 0.25f * (u[at - 1] + u[at + 1]) + 0.5f * u[at];
    part[t] = fabsf(next[at] - u[at]);
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half)
            part[t] += part[t + half];
    }
    if (t == 0)
        atomicAdd(change, part[0]);
}
