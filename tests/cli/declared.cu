// Kernels whose parameters are declared in many ways, with host code that does not compile on Linux.
#include <conio.h>
#include <windows.h>

struct Point {
    float x, y;
};

struct Grid {
    int rows, columns;
    const float *heights;
    bool is_scaled;
    double *sums;
};

struct Node {
    Node *next;
    float value;
};

struct Empty {
};

struct Scale {
    double factor;
};

struct Affine : Empty, Scale {
    const float &offset;
    __device__ float operator()(float x) const
    {
        return (float)factor * x + offset;
    }
};

struct Timer {
    LARGE_INTEGER start;
    void begin()
    {
        QueryPerformanceCounter(&start);
    }
};

__constant__ float taps[3];

extern "C" __global__ void lengths(const Point *points, float *out, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = taps[0] * sqrtf(points[i].x) + points[i].y;
}

__global__ void row_sums(Grid grid, float *firsts)
{
    const int row = blockIdx.x;
    double sum = 0;
    for (int i = 0; i < grid.columns; i++)
        sum += grid.heights[row * grid.columns + i];
    if (row < grid.rows) {
        grid.sums[row] = sum;
        firsts[row] = grid.heights[row * grid.columns];
    }
}

__global__ void transpose(const float *a, float *b, int n)
{
    __shared__ float tile[8][8];
    tile[threadIdx.y][threadIdx.x] = a[(blockIdx.y * 8 + threadIdx.y) * n + blockIdx.x * 8 + threadIdx.x];
    __syncthreads();
    b[(blockIdx.x * 8 + threadIdx.y) * n + blockIdx.y * 8 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void scatter(const int *to, const float4 *x, float *y)
{
    extern __shared__ float staged[];
    staged[threadIdx.x] = x[threadIdx.x].x + x[threadIdx.x].w;
    __syncthreads();
    y[to[threadIdx.x]] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void follow(const Node *list, float *total)
{
    for (; list; list = list->next)
        *total += list->value;
}

template <class F, class... Rest> __global__ void apply(F f, float *out, Rest... rest)
{
    *out = f((rest + ...));
}
template __global__ void apply(Affine, float *, float, int);

int main()
{
    Timer timer;
    timer.begin();
    const char *farewell = R"(}
    press a key)";
    return getch();
}
