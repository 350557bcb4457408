// Simulations on a ring or a square of the block's size. See tests/cli/test_simulations.py.

__global__ void conduct(const float *t, float *next, float *copy, float r)
{
    const int n = blockDim.x, x = threadIdx.x, y = blockIdx.x, at = y * n + x;
    const float sum = t[y * n + (x + 1) % n] + t[y * n + (x + n - 1) % n] + t[(y + 1) % n * n + x] +
                      t[(y + n - 1) % n * n + x];
    next[at] = t[at] + r * (sum - 4 * t[at]);
    copy[at] = r;
}

__global__ void conduct_inside(float *t, float r, int steps)
{
    __shared__ float ring[256];
    const int n = blockDim.x, i = threadIdx.x;
    float here = t[i];
    for (int step = 0; step < steps; step++) {
        ring[i] = here;
        __syncthreads();
        here += r * (ring[(i + 1) % n] + ring[(i + n - 1) % n] - 2 * here);
        __syncthreads();
    }
    t[i] = here;
}

__global__ void breed(double *x, int generations)
{
    for (int i = 0; i < generations; i++)
        x[threadIdx.x] = 3.875 * x[threadIdx.x] * (1 - x[threadIdx.x]);
}

// The ring keeps its mean, so the two sides are equal on paper.
__global__ void compare_means(const float *t, float *next, float *has_grown, float r)
{
    const int n = blockDim.x, i = threadIdx.x;
    next[i] = t[i] + r * (t[(i + 1) % n] + t[(i + n - 1) % n] - 2 * t[i]);
    __syncthreads();
    float before = 0, after = 0;
    for (int k = 0; k < n; k++)
        before += t[k], after += next[(k + i) % n];
    has_grown[i] = after > before;
}

__global__ void leap(float *old, const float *u, float c2)
{
    const int n = blockDim.x, i = threadIdx.x;
    old[i] = 2 * u[i] - old[i] + c2 * (u[(i + n - 1) % n] - 2 * u[i] + u[(i + 1) % n]);
}

// Allen-Cahn: a value near zero grows until it reaches 1 or -1, and then stays.
__global__ void separate(const float *u, float *next)
{
    const int n = blockDim.x, i = threadIdx.x;
    next[i] = u[i] + 0.125f * (u[(i + 1) % n] + u[(i + n - 1) % n] - 2 * u[i] + u[i] - u[i] * u[i] * u[i]);
}

__device__ double van_leer(double a, double b)
{
    return a * b > 0 ? 2 * a * b / (a + b) : 0;
}

// Burgers' equation for positive values, with limited slopes.
__global__ void steepen(const double *u, double *next)
{
    const int n = blockDim.x, i = threadIdx.x;
    const double a = u[(i + n - 2) % n], b = u[(i + n - 1) % n], c = u[i], d = u[(i + 1) % n];
    const double in = b + van_leer(b - a, c - b) / 2, out = c + van_leer(c - b, d - c) / 2;
    next[i] = c - 0.1 * (out * out - in * in) / 2;
}
