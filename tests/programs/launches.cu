// Hosts that are sound or have one fault each. The first argument chooses. Comments label lines for the
// tests.
#include <cassert>
#include <cmath>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>
#include <new>
#include <unistd.h>
#include <utility>

constexpr int N = 64;

__global__ void scale(const float *x, float factor, float *y)
{
    y[threadIdx.x] = factor * x[threadIdx.x]; // scaled
}

__constant__ float gain;

__global__ void amplify(const float *x, float *y)
{
    y[threadIdx.x] = gain * x[threadIdx.x];
}

__global__ void add_to(float *sums, float term)
{
    sums[threadIdx.x] += term; // added
}

__global__ void copy(const float *from, float *to)
{
    to[threadIdx.x] = from[threadIdx.x];
}

__global__ void difference_of_squares(const float *x, float *y)
{
    const float a = x[threadIdx.x], b = a + 0x1p-10f;
    y[threadIdx.x] = b * b - a * a; // cancels
}

__global__ void residual(const float *x, float *y)
{
    const float a = x[threadIdx.x];
    y[threadIdx.x] = a * a - __fmul_rn(a, a) + 0x1p-40f;
}

__global__ void count_up(const float *x, float *y)
{
    int sum = 0;
    for (int k = 0; k < N; k++)
        sum += x[k] * x[threadIdx.x]; // cut
    y[threadIdx.x] = sum;
}

struct Body {
    float speed;
    int id;
    double place;
    char tag;
};

__global__ void move(Body *bodies, float dt)
{
    Body body = bodies[threadIdx.x];
    body.speed *= dt;
    body.place += (double)dt / 3;
    body.id = -1 - (int)threadIdx.x;
    bodies[threadIdx.x] = body;
}

__global__ void split(const float *x, float *thirds, double *sevenths)
{
    thirds[threadIdx.x] = x[threadIdx.x] / 3;
    sevenths[threadIdx.x] = x[threadIdx.x] / 7.0;
}

__global__ void pack(const float *x, unsigned *words)
{
    const __half2 pair = __floats2half2_rn(x[2 * threadIdx.x], x[2 * threadIdx.x + 1]);
    memcpy(&words[threadIdx.x], &pair, sizeof pair);
}

struct Node {
    Node *next;
    float *values;
};

__global__ void walk(const Node *list)
{
    for (; list; list = list->next)
        list->values[threadIdx.x] /= 3;
}

__global__ void disguised(uintptr_t complement)
{
    reinterpret_cast<float *>(~complement)[threadIdx.x] /= 3;
}

__global__ void total(const float *x, float *sum)
{
    atomicAdd(sum, x[threadIdx.x]);
}

// Tickets that decide only who sums, that decide places, and that tell of a sum too early; a glance at a
// flag; a lock; and a count.
__global__ void meet(const float *x, float *y, int *words, int variant)
{
    const int at = blockIdx.x;
    if (variant == 0) {
        y[1 + at] = x[at] / 3;
        __threadfence();
        if (atomicAdd(words, 1) == gridDim.x - 1) {
            __threadfence();
            y[0] = y[1] + y[gridDim.x];
        }
    } else if (variant == 1) {
        y[atomicAdd(words, 1)] = x[at] / 3;
    } else if (variant == 2) {
        atomicAdd(y, 1.0f);
        if (atomicAdd(words, 1) == gridDim.x - 1)
            y[1] = atomicAdd(y, 0.0f);
    } else if (variant == 3) {
        if (at == 0)
            atomicOr(words, 1);
        else if (!*(volatile int *)words)
            y[N] = 1;
    } else if (variant == 4) {
        while (atomicCAS(words, 0, 1)) {
        }
        atomicAdd(words + 1, at);
        atomicExch(words, 0);
    } else {
        atomicAdd(words + at % 2, at);
    }
}

__global__ void insist(int wanted)
{
    assert(threadIdx.x < wanted); // asserted
}

__global__ void wait_for(volatile int *flag)
{
    while (!*flag) {
    }
}

// Each block waits for the count of those before it, which is its own flag. Nothing orders the data beside
// it.
__global__ void chain(volatile int *counts, volatile float *beside)
{
    int before = 0;
    while (blockIdx.x > 0 && !(before = counts[blockIdx.x - 1])) {
    }
    if (beside)
        beside[blockIdx.x + 1] = beside[blockIdx.x] / 3; // unordered
    counts[blockIdx.x] = before + 1;
}

template <class T = float> static T *unset(size_t count = N)
{
    T *device;
    cudaMalloc(&device, count * sizeof(T));
    return device;
}

template <class T> static T *upload(const T *host, size_t count)
{
    T *device = unset<T>(count);
    cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

// The tests make the same numbers.
static float *data(float start = 1, float step = 1.0f / 97)
{
    float host[N];
    for (int i = 0; i < N; i++)
        host[i] = (float)((double)start + (double)step * i);
    return upload(host, N);
}

static float first(const float *device)
{
    float host[N];
    cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost); // read back
    return host[0];
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return stream;
}

static void sound(int)
{
    float *x = data(), *y = unset();
    for (int i = 1; i <= 5; i++)
        scale<<<1, N>>>(x, i == 4 ? 0.3f : (float)(1 << i), y);
    difference_of_squares<<<1, N>>>(x, y);
    printf("%a\n", first(y));
}

static void repeats(int)
{
    float *x = data(), *y = unset();
    for (int i = 0; i < 100; i++) {
        if (i % 10 == 9)
            cudaMemset(y, 0, N * sizeof(float));
        scale<<<1, N>>>(x, 0.3f, y);
    }
    printf("%a\n", first(y));
    add_to<<<1, N>>>(x, 1);
    scale<<<1, N>>>(x, 0.3f, y);
    printf("%a\n", first(y));
}

static void constants(int)
{
    float *x = data(), *y = unset();
    for (const float value : { 2.0f, 2.0f, 2.0f, 2.0f, 3.0f, 2.0f }) {
        cudaMemcpyToSymbol(gain, &value, sizeof value);
        amplify<<<1, N>>>(x, y);
        printf("%g ", first(y));
    }
}

static void steps(int)
{
    float *x = data(), *y = unset();
    for (int i = 0; i < 1000; i++)
        add_to<<<1, N>>>(x, 0.1f);
    cudaMemcpy(y, x, N * sizeof(float), cudaMemcpyDeviceToDevice);
    printf("%a\n", first(y));
}

static void types(int)
{
    Body *bodies = unset<Body>();
    for (int i = 0; i < N; i++) {
        const Body body = { 1 + i / 97.0f, 0, 1, 0 };
        cudaMemcpy(bodies + i, &body, offsetof(Body, tag) + 1, cudaMemcpyHostToDevice);
    }
    move<<<1, N>>>(bodies, 0.3f);
    char *arena = unset<char>(12 * N);
    split<<<1, N>>>(data(), (float *)arena, (double *)(arena + 4 * N));
    pack<<<1, N / 2>>>(data(), unset<unsigned>(N / 2));
}

static void pointers(int)
{
    Node node = { nullptr, nullptr };
    for (int i = 0; i < 40; i++) {
        node.values = data();
        node.next = upload(&node, 1);
    }
    walk<<<1, N>>>(node.next);
    float *x = data();
    disguised<<<1, N>>>(~(uintptr_t)x);
    printf("%a %a\n", first(node.values), first(x));
}

// A template has a section of its own, and a table of lines to go with it.
template <class T> __attribute__((noinline)) void release(T *&pointer)
{
    if (cudaFree(pointer) != cudaSuccess) // freed
        pointer = nullptr;
}

static void after_free(int variant)
{
    float *x = data(), *y = unset();
    scale<<<1, N>>>(x, 0.3f, y);
    release(x);
    if (variant == 0)
        scale<<<1, N>>>(x, 0.3f, y);
    else if (variant == 1)
        first(x);
    else
        cudaFree(x); // freed again
    puts(cudaGetErrorName(cudaGetLastError()));
}

static void never_set(int variant)
{
    float *x = unset(), *y = unset(), *z = unset();
    scale<<<1, N / 2>>>(data(), 0.3f, x);
    if (variant == 0)
        add_to<<<1, N>>>(x, 0.1f);
    if (variant == 4)
        total<<<1, N>>>(data(), y);
    copy<<<1, N>>>(x, y);
    cudaMemcpy(z, y, N * sizeof(float), cudaMemcpyDeviceToDevice);
    add_to<<<1, variant == 1 ? N : N / 2>>>(z, 0.1f);
    if (variant == 3)
        first(z);
}

static void streams(int variant)
{
    float *x = data(), *y = data(2), *z = data(3), *sum = data(0, 0), *shared;
    cudaMallocManaged(&shared, N * sizeof(float));
    cudaDeviceSynchronize();
    const cudaStream_t one = new_stream(), other = new_stream();
    cudaEvent_t event;
    cudaEventCreate(&event);
    if (variant == 1)
        cudaEventRecord(event, one);
    scale<<<1, N / 2, 0, one>>>(x, 0.3f, y);
    if (variant == 2)
        cudaEventRecord(event, one);
    if (variant == 1 || variant == 2)
        cudaStreamWaitEvent(other, event);
    if (variant == 3)
        cudaStreamSynchronize(one);
    if (variant <= 3)
        scale<<<1, N, 0, other>>>(y, 0.3f, z);
    if (variant == 4) {
        scale<<<1, N / 2, 0, other>>>(x, 0.7f, y + N / 2);
        total<<<1, N, 0, one>>>(x, sum);
        total<<<1, N, 0, other>>>(x, sum);
    }
    if (variant == 5)
        cudaMemsetAsync(x, 0, 4, other); // cleared
    if (variant == 6) {
        scale<<<1, N, 0, one>>>(shared, 0.3f, z);
        shared[5] = 1;
    }
    cudaDeviceSynchronize();
}

static void stops(int variant)
{
    scale<<<1, N>>>(data(), 0.3f, unset());
    if (variant == 0)
        insist<<<1, N>>>(3);
    if (variant == 1)
        scale<<<1, N>>>(nullptr, 0.3f, unset());
    if (variant == 2)
        scale<<<1, 2048>>>(data(), 0.3f, unset()); // too large
    if (variant == 3)
        wait_for<<<1, 1>>>((int *)data(0, 0));
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
    if (variant == 4)
        raise(SIGSEGV);
    if (variant == 5)
        exit(7);
    if (variant == 6) {
        fflush(stdout);
        pause();
    }
}

static void chained(int with_data)
{
    chain<<<8, 1>>>((int *)data(0, 0), with_data ? data() : nullptr);
}

static void sums(int)
{
    float *x = data(), *sum = data();
    for (int i = 0; i < 3; i++)
        total<<<1, N>>>(x, sum);
}

static void meeting(int variant)
{
    meet<<<8, 1>>>(data(), data(), (int *)data(0, 0), variant);
}

struct Step {
    __device__ virtual float of(float x) const = 0;
};

struct Third : Step {
    __device__ float of(float x) const override
    {
        return x / 3;
    }
};

static __device__ float seventh(float x)
{
    return x / 7;
}

__device__ float (*chosen)(float) = seventh;

__global__ void make_step(Third *step)
{
    new (step) Third;
}

__global__ void call_both(const Step *step, float (*function)(float), float *y)
{
    y[threadIdx.x] = threadIdx.x % 2 ? function(y[threadIdx.x]) : step->of(y[threadIdx.x]);
}

static void functions(int)
{
    float (*function)(float);
    cudaMemcpyFromSymbol(&function, chosen, sizeof function);
    Third *step = unset<Third>(1);
    make_step<<<1, 1>>>(step);
    call_both<<<1, N>>>(step, function, data());
}

// A fused product leaves a residual, and an unfused one none.
static void two_ways(int)
{
    float start = 0, *y = unset();
    if (scanf("%f", &start) != 1)
        exit(3);
    residual<<<1, N>>>(data(start), y);
    const bool is_fused = first(y) != 0x1p-40f;
    puts(is_fused ? "fused" : "apart");
    if (is_fused)
        add_to<<<1, N>>>(y, start);
}

static void fickle(int)
{
    add_to<<<1, N>>>(data(), (float)getpid());
}

static void plain(int)
{
    count_up<<<1, N>>>(data(1, 0), unset());
}

static void idle(int)
{
    cudaFree(data());
}

int main(int argc, char **argv)
{
#define SCENARIO(name) std::pair<const char *, void (*)(int)>(#name, name)
    for (const auto &[name, run] :
         { SCENARIO(sound), SCENARIO(repeats), SCENARIO(constants), SCENARIO(steps), SCENARIO(types),
           SCENARIO(pointers), SCENARIO(after_free), SCENARIO(never_set), SCENARIO(streams), SCENARIO(stops),
           SCENARIO(functions), SCENARIO(chained), SCENARIO(two_ways), SCENARIO(plain), SCENARIO(idle),
           SCENARIO(sums), SCENARIO(meeting), SCENARIO(fickle) })
        if (argc > 1 && strcmp(argv[1], name) == 0)
            run(argc > 2 ? atoi(argv[2]) : 0);
}
