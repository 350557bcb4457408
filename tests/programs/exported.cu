// One launch with all that --export must state. With an argument, it also reads memory that has been freed.
#include <cuda_bf16.h>

struct Body {
    float mass;
    int kind;
    float speed;
};

struct Table {
    Body *bodies;
    cudaTextureObject_t kept;
};

struct Settings {
    char mode;
    double step;
    const __nv_bfloat16 *weights;
};

enum { COUNT = 32 };
__constant__ float factors[2];
static __device__ float total = 0.1f;

__global__ void advance(Table *table, Settings settings, cudaTextureObject_t rows, const float *extra,
                        float *out)
{
    const int i = threadIdx.x, offsets[] = OFFSETS;
    Body &body = table->bodies[i];
    body.speed += body.mass * factors[i % 2] * tex1Dfetch<float>(table->kept, i);
    body.kind += settings.mode + offsets[i % 2];
    out[i] = tex2D<float>(rows, 0.3f * i, 1.2f) * (float)settings.step + (float)settings.weights[i];
    if (extra)
        out[i] += extra[i];
    if (i == 0)
        total += body.speed;
}

template <class T> static T *upload(const T *values, size_t count)
{
    T *copy;
    cudaMalloc(&copy, count * sizeof(T));
    cudaMemcpy(copy, values, count * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

static cudaTextureObject_t texture_of(float *texels, bool is_pitched)
{
    cudaResourceDesc resource = {};
    cudaTextureDesc reading = {};
    resource.resType = is_pitched ? cudaResourceTypePitch2D : cudaResourceTypeLinear;
    if (is_pitched)
        resource.res.pitch2D = { texels, cudaCreateChannelDesc<float>(), 10, 2, 16 * sizeof(float) };
    else
        resource.res.linear = { texels, cudaCreateChannelDesc<float>(), COUNT * sizeof(float) };
    reading.filterMode = is_pitched ? cudaFilterModeLinear : cudaFilterModePoint;
    reading.addressMode[0] = reading.addressMode[1] = cudaAddressModeBorder;
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &reading, nullptr);
    return texture;
}

int main(int word_count, char **)
{
    Body bodies[COUNT];
    float numbers[COUNT];
    __nv_bfloat16 weights[COUNT + 1] = {};
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = 1.0f / (i + 3);
        bodies[i] = { 0.7f + i, i, numbers[i] };
        weights[i] = numbers[i];
    }
    cudaMemcpyToSymbol(factors, numbers, sizeof factors);
    const Table table = { upload(bodies, COUNT), texture_of(upload(numbers, COUNT), false) };
    const Settings settings = { 2, 0.1, upload(weights, COUNT + 1) + 1 };
    float *extra = word_count > 1 ? upload(numbers, COUNT) : nullptr;
    cudaFree(extra);
    advance<<<1, COUNT>>>(upload(&table, 1), settings, texture_of(upload(numbers, COUNT), true), extra,
                          upload(numbers, COUNT));
    return cudaDeviceSynchronize() != cudaSuccess;
}
