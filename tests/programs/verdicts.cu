// Hosts whose verdict is a matter of numbers. The first argument chooses, and the second is a number.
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

int main(int argc, char **argv)
{
#define SCENARIO(name) std::pair<const char *, void (*)(float)>(#name, name)
    for (const auto &[name, run] :
         { SCENARIO(heat), SCENARIO(unread), SCENARIO(two_errors), SCENARIO(exchanged) })
        if (argc > 1 && strcmp(argv[1], name) == 0)
            run(argc > 2 ? strtof(argv[2], nullptr) : 0);
}
