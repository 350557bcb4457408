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
