// Kernels that call printf, malloc and alloca.
#include <alloca.h>
#include <cassert>
#include <cstdio>
#include <cstring>

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void formats(const float *x, int *counts)
{
    counts[0] = printf("plain, 100%%\n");
    counts[1] = printf("%d %5u %-3x| %lld %hd %c %s %.2s %s\n", -1, 2u, 255, 1LL << 40, 70000, 'z', "text",
                       "abc", (char *)0);
    counts[2] = printf("%+.3f %e %g %a %*d %p\n", x[0], x[0], x[0], x[0], 4, 7, (void *)0);
    counts[3] = printf((const char *)(size_t)(x[0] < 0));
}

__global__ void chatters(const float *x, float *out)
{
    const float third = x[I] / 3;
    printf("%d: %.1f\n", I, third);
    out[I] = third;
    if (third * 3 == x[I]) { // no enclosure decides this
        printf("");
        out[I] = third;
    }
}

__global__ void prints_badly(const char *name, float *out)
{
    printf("%s %zu\n", name, sizeof(float)); // unended
    out[I] = 1;
}

__global__ void last_words(float *out, int lines)
{
    for (int line = 0; line < lines; line++)
        printf("%1023d\n", line);
    assert(lines > 1);
    out[I] = 1;
}

struct Node {
    float value;
    Node *next;
};

__global__ void lists(const float *x, float *out, int count)
{
    Node *head = nullptr;
    for (int k = 0; k < count; k++)
        head = new Node{ x[I] / (k + 3), head };
    float *values = (float *)malloc(count * sizeof(float)), *copy = new float[count];
    memset(copy, 0, count * sizeof(float));
    for (float *to = values; head; to++) {
        Node *done = head;
        *to = head->value;
        head = head->next;
        delete done;
    }
    memcpy(copy, values, (count - 1) * sizeof(float));
    float sum = 0;
    for (const float *term = copy; term < copy + count; term++)
        sum += *term;
    out[I] = sum;
    free(values);
    delete[] copy;
}

enum Mistake { NONE, OVERRUN, UNSET, AFTER_FREE, TWICE, INSIDE, RACE, FREE_TOO_SOON, ADDRESS, LEAK };

__global__ void shares(float *out, int mistake)
{
    __shared__ float *row;
    const int last = blockDim.x - 1;
    if (threadIdx.x == 0)
        row = (float *)malloc(blockDim.x * sizeof(float)); // allotted
    __syncthreads();
    if (mistake != UNSET || threadIdx.x != 5)
        row[threadIdx.x] = threadIdx.x; // written
    if (mistake != RACE)
        __syncthreads();
    out[I] = row[last - threadIdx.x + (mistake == OVERRUN)]; // read
    if (mistake != FREE_TOO_SOON)
        __syncthreads();
    if (mistake == ADDRESS)
        out[I] = (size_t)row % 4096;
    if (mistake != LEAK && (threadIdx.x == last || (mistake == TWICE && threadIdx.x == 0)))
        free(row + (mistake == INSIDE)); // freed
    __syncthreads();
    if (mistake == AFTER_FREE)
        out[I] = row[0]; // late
}

__global__ void reverses(const float *x, float *out, int count, int first)
{
    float *thirds = (float *)alloca(count * sizeof(float));
    for (int k = 0; k < count; k++)
        thirds[k] = x[k] / 3;
    out[I] = thirds[first - I]; // stacked
}

__global__ void asks(float *out, unsigned size, int times, int keeps)
{
    float found = 0;
    for (int time = 0; time < times; time++) {
        volatile char *bytes = (char *)malloc(size);
        if (!bytes)
            continue;
        found += bytes[size - 1] = 1;
        if (!keeps)
            free((char *)bytes);
    }
    out[I] = found;
}
