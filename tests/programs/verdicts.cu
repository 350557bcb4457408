// Hosts whose verdict is a matter of numbers. The first argument chooses, and the second is a number.
// Comments label lines for the tests.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

constexpr int N = 64;

__global__ void conduct(const float *u, float *next, float rate)
{
    const int i = threadIdx.x;
    next[i] = u[i] + rate * (u[(i + N - 1) % N] - 2 * u[i] + u[(i + 1) % N]);
}

__global__ void divide(float *x, float divisor)
{
    x[threadIdx.x] /= divisor;
}

// Its elements near `level` have many ULPs of error, and few scaled ones.
__global__ void square_less(const float *x, float *y, float level)
{
    y[threadIdx.x] = __fmul_rn(x[threadIdx.x], x[threadIdx.x]) - level;
}

__global__ void exchange(int *last)
{
    atomicExch(last, blockIdx.x);
}

struct Shape {
    __device__ virtual float area() const = 0;
};

struct Disc : Shape {
    float radius, spare;
    __device__ Disc(float radius) : radius(radius)
    {
    }
    __device__ float area() const override
    {
        return radius * 3;
    }
};

struct Square : Shape {
    float side, spare;
    __device__ Square(float side) : side(side)
    {
    }
    __device__ float area() const override
    {
        return side * side;
    }
};

// Builds need not take the two branches in the same order.
__global__ void make(Shape **shapes, float shift)
{
    const float size = ((threadIdx.x + 1) / 7.0f + shift) - shift; // shifted
    if (threadIdx.x % 2)
        shapes[threadIdx.x] = new Disc(size);
    else
        shapes[threadIdx.x] = new Square(size);
}

__global__ void measure(Shape **shapes, float *areas)
{
    areas[threadIdx.x] = shapes[threadIdx.x]->area();
}

__global__ void use_spare(Shape **shapes, float *y)
{
    y[threadIdx.x] = static_cast<Square *>(shapes[0])->spare / 3; // spare
}

__global__ void destroy(Shape **shapes)
{
    free(shapes[threadIdx.x]);
}

// Only a run that rounds takes the scratch.
__global__ void keep_after_scratch(const float *x, float **kept)
{
    if (__fmaf_rn(x[1], x[1], -__fmul_rn(x[1], x[1])) != 0)
        free(kept[1] = new float);
    kept[0] = new float(x[1] / 3);
}

template <class T = float> static T *unset(size_t count = N)
{
    T *device;
    cudaMalloc(&device, count * sizeof(T));
    return device;
}

static float *wave(float level)
{
    float host[N], *device = unset();
    for (int i = 0; i < N; i++)
        host[i] = level + sinf(i * 6.2831853f / N);
    cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
    return device;
}

static void show(const float *device)
{
    float host[N];
    cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
    printf("%a\n", host[N - 1]);
}

// It is stable up to a rate of a half.
static void heat(float rate)
{
    float *u = wave(300), *next = unset();
    for (int step = 0; step < (rate > 0.5f ? 60 : 600); step++) {
        conduct<<<1, N>>>(u, next, rate);
        std::swap(u, next);
    }
    show(u);
}

static void unread(float divisor)
{
    divide<<<1, N>>>(wave(2), divisor);
}

// The first launch has the larger scaled error, and the second the more ULPs.
static void two_errors(float)
{
    square_less<<<1, N>>>(wave(20), unset(), 300);
    square_less<<<1, N>>>(wave(2), unset(), 1.00001f);
}

static void exchanged(float)
{
    int *last = unset<int>(1);
    cudaMemset(last, 0, sizeof *last);
    exchange<<<8, 1>>>(last);
}

static void objects(float shift)
{
    Shape **shapes = unset<Shape *>();
    float *areas = unset();
    make<<<1, N>>>(shapes, shift);
    measure<<<1, N>>>(shapes, areas);
    destroy<<<1, N>>>(shapes);
    show(areas);
}

static void misused(float is_freed)
{
    Shape **shapes = unset<Shape *>();
    make<<<1, N>>>(shapes, 0);
    if (is_freed)
        destroy<<<1, N>>>(shapes);
    use_spare<<<1, N>>>(shapes, unset());
}

static void other_scratch(float)
{
    keep_after_scratch<<<1, 1>>>(wave(2), unset<float *>());
}

int main(int argc, char **argv)
{
#define SCENARIO(name) std::pair<const char *, void (*)(float)>(#name, name)
    for (const auto &[name, run] :
         { SCENARIO(heat), SCENARIO(unread), SCENARIO(two_errors), SCENARIO(exchanged), SCENARIO(objects),
           SCENARIO(misused), SCENARIO(other_scratch) })
        if (argc > 1 && strcmp(argv[1], name) == 0)
            run(argc > 2 ? strtof(argv[2], nullptr) : 0);
}
