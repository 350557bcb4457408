// Kernels that use textures and surfaces as programs do. Each runs on one block, a thread for each element.
#define I (threadIdx.y * blockDim.x + threadIdx.x)

__global__ void sample_line(cudaTextureObject_t table, const float *x, float *out)
{
    out[I] = tex1D<float>(table, x[I]); // filtered
}

__global__ void interpolate_line(cudaTextureObject_t table, const float *x, float *out)
{
    const float left = floorf(x[I] - 0.5f), part = x[I] - 0.5f - left;
    const float a = tex1D<float>(table, left + 0.5f), b = tex1D<float>(table, left + 1.5f);
    out[I] = a + part * (b - a);
}

__global__ void sample_volume(cudaTextureObject_t volume, const float *at, float2 *out)
{
    out[I] = tex3D<float2>(volume, at[3 * I] * 0.3f, at[3 * I + 1], at[3 * I + 2]);
}

// No f32 holds these centres, so the exact coordinates are enclosures around them.
__global__ void sample_centres(cudaTextureObject_t image, float *out)
{
    out[I] = tex2D<float>(image, (threadIdx.x + 0.5f) / blockDim.x, (threadIdx.y + 0.5f) / blockDim.y);
}

__global__ void pick(cudaTextureObject_t table, const float *x, float *out)
{
    out[I] = tex1D<float>(table, x[I] * 0.7f); // picked
}

__global__ void gather(cudaTextureObject_t image, const float *at, float4 *out)
{
    out[I] = tex2Dgather<float4>(image, at[2 * I], at[2 * I + 1]);
}

struct Layer {
    int number;
    cudaTextureObject_t layers;
};

__global__ void sample_layer(Layer layer, float *out)
{
    int width;
    asm("txq.width.b32 %0, [%1];" : "=r"(width) : "l"(layer.layers));
    out[I] = width * tex2DLayered<float>(layer.layers, threadIdx.x, threadIdx.y, layer.number);
}

__global__ void make_thirds(double *values)
{
    values[I] = (I + 1) / 3.0;
}

__global__ void fetch_doubles(cudaTextureObject_t values, double *out)
{
    const int2 halves = tex1Dfetch<int2>(values, I);
    out[I] = __hiloint2double(halves.y, halves.x) * 3;
}

__global__ void blur(cudaTextureObject_t from, cudaSurfaceObject_t to)
{
    const float sum = tex2D<float>(from, threadIdx.x + 1.0f, threadIdx.y + 0.5f) + // blurred
                      tex2D<float>(from, threadIdx.x + 0.5f, threadIdx.y - 0.5f);
    surf2Dwrite(sum / 3, to, threadIdx.x * 4, threadIdx.y); // stored
}

__global__ void shift(cudaSurfaceObject_t from, cudaSurfaceObject_t to, int by, int mode)
{
    const int x = 4 * (threadIdx.x + by);
    float value;
    if (mode == cudaBoundaryModeZero)
        value = surf2Dread<float>(from, x, threadIdx.y, cudaBoundaryModeZero);
    else if (mode == cudaBoundaryModeClamp)
        value = surf2Dread<float>(from, x, threadIdx.y, cudaBoundaryModeClamp);
    else
        value = surf2Dread<float>(from, x, threadIdx.y);         // trapped
    surf2Dwrite(value * 0.1f, to, threadIdx.x * 4, threadIdx.y); // shifted
}

__global__ void paint(cudaSurfaceObject_t to)
{
    const uchar4 colour = make_uchar4(threadIdx.x, threadIdx.y, threadIdx.z, 255);
    surf3Dwrite(colour, to, 4 * threadIdx.x - 4, threadIdx.y, threadIdx.z, cudaBoundaryModeZero);
}

__global__ void forgets_bytes(cudaSurfaceObject_t to)
{
    surf1Dwrite(1.0f, to, threadIdx.x);
}

__global__ void cube(cudaTextureObject_t sky, float *out)
{
    out[I] = texCubemap<float>(sky, 1, 0, 0);
}
