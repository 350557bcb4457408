/* Each kind of memory, and the copies among them. */
#pragma once

#include "check.cuh"

__constant__ float offsets[N];
__device__ float totals[N];
__managed__ float scale = 3;

__global__ void use_symbols()
{
    totals[threadIdx.x] = offsets[threadIdx.x] + scale;
}

__global__ void sample(float *out, cudaTextureObject_t line, cudaTextureObject_t layers,
                       cudaTextureObject_t solid, cudaSurfaceObject_t sheet)
{
    const int i = threadIdx.x;
    out[i] = tex1Dfetch<float>(line, i) + tex2DLayered<float>(layers, 1, 2, 1) - tex3D<float>(solid, 0, 2, 1);
    surf2Dwrite(i + 7.0f, sheet, i % 8 * sizeof(float), i / 8);
}

static cudaMemoryType type_of(const void *pointer)
{
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
}

static void plain_memory()
{
    float *values = device_ramp(), on_host[N], *none = on_host;
    OK(cudaMalloc(&none, 0));
    HOLDS(!none && type_of(values + 1) == cudaMemoryTypeDevice &&
          type_of(on_host) == cudaMemoryTypeUnregistered);
    GIVES(cudaErrorMemoryAllocation, cudaMalloc(&none, size_t(1) << 50));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(values, on_host, BYTES, cudaMemcpyDeviceToHost));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(on_host, values, BYTES, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(nullptr, values, BYTES, cudaMemcpyDeviceToHost));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(on_host, values, BYTES, cudaMemcpyKind(7)));
    GIVES(cudaErrorInvalidValue, cudaMemset(on_host, 0, BYTES));
    GIVES(cudaErrorInvalidValue, cudaFree(values + 1));
    GIVES(cudaErrorInvalidValue, cudaFree(on_host));
    GIVES(cudaErrorInvalidValue, cudaFreeHost(values));
    OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    OK(cudaMemset(values + 1, 0, 2 * sizeof(float)));
    OK(cudaMemcpy(on_host, values, BYTES, cudaMemcpyDeviceToHost));
    HOLDS(on_host[2] == 0 && on_host[3] == 3);
    OK(cudaFree(values));
    OK(cudaFree(nullptr));
}

static void pitched_memory()
{
    const size_t row = 4 * sizeof(float);
    std::vector<float> in = ramp(), out(N, -1);
    cudaPitchedPtr box;
    OK(cudaMalloc3D(&box, make_cudaExtent(row, 4, 2)));
    HOLDS(box.pitch == 512);
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(in.data(), row, 4, 4);
    copy.dstPtr = box;
    copy.extent = make_cudaExtent(row, 4, 2);
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
    OK(cudaMemset2D((char *)box.ptr + 4 * box.pitch, box.pitch, 0, sizeof(float), 2));
    GIVES(cudaErrorInvalidPitchValue,
          cudaMemcpy2D(out.data(), 4, box.ptr, box.pitch, row, 2, cudaMemcpyDeviceToHost));
    /* Two columns of the second slice, into rows with gaps. */
    copy.dstPtr = make_cudaPitchedPtr(out.data(), row, 4, 4);
    copy.srcPtr = box;
    copy.srcPos = make_cudaPos(0, 1, 1);
    copy.extent = make_cudaExtent(row / 2, 3, 1);
    copy.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&copy));
    HOLDS(out[0] == 0 && out[1] == 21 && out[2] == -1 && out[4] == 24 && out[9] == 29 && out[12] == -1);
    OK(cudaFree(box.ptr));
}

static void symbols()
{
    float out[N], *address;
    size_t size;
    HOLDS(scale == 3);
    scale = 5;
    OK(cudaMemcpyToSymbol(offsets, ramp().data(), BYTES));
    use_symbols<<<1, N>>>();
    OK(cudaMemcpyFromSymbol(out, totals, 8, 16));
    OK(cudaGetSymbolAddress((void **)&address, totals));
    OK(cudaGetSymbolSize(&size, totals));
    HOLDS(out[1] == 10 && size == BYTES && holds_ramp_from(5, address));
    OK(cudaMemcpyFromSymbol(out, scale, sizeof scale));
    HOLDS(out[0] == 5);
    GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(offsets, out, BYTES, 4));
    GIVES(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(out, out, 4));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(offsets, out, 4, 0, cudaMemcpyDeviceToHost));
}

static void mapped_memory()
{
    float *managed, *pinned, *seen;
    std::vector<float> own = ramp();
    OK(cudaMallocManaged(&managed, BYTES));
    OK(cudaMallocHost(&pinned, BYTES));
    OK(cudaHostRegister(own.data(), BYTES, cudaHostRegisterMapped));
    GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(own.data(), BYTES, 0));
    OK(cudaHostGetDevicePointer(&seen, own.data(), 0));
    HOLDS(type_of(managed) == cudaMemoryTypeManaged && type_of(pinned) == cudaMemoryTypeHost &&
          type_of(own.data()) == cudaMemoryTypeHost);
    shift<<<1, N>>>(managed, seen, 1);
    shift<<<1, N>>>(pinned, managed, 1);
    shift<<<1, N>>>(own.data(), pinned, 1);
    OK(cudaDeviceSynchronize());
    HOLDS(is_ramp_from(1, managed) && is_ramp_from(2, pinned) && is_ramp_from(3, own.data()));
    OK(cudaStreamAttachMemAsync(cudaStreamPerThread, managed));
    OK(cudaHostUnregister(own.data()));
    GIVES(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(own.data()));
    GIVES(cudaErrorInvalidValue, cudaHostGetDevicePointer(&seen, own.data(), 0));
    GIVES(cudaErrorInvalidValue, cudaFree(pinned));
    OK(cudaFreeHost(pinned));
    OK(cudaFree(managed));
}

static cudaArray_t array_of_ramp(unsigned flags)
{
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    std::vector<float> in = ramp();
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(4, 4, 2);
    OK(cudaMalloc3DArray(&copy.dstArray, &format, copy.extent, flags));
    copy.srcPtr = make_cudaPitchedPtr(in.data(), 4 * sizeof(float), 4, 4);
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
    return copy.dstArray;
}

static cudaResourceDesc resource_of(cudaArray_t array)
{
    cudaResourceDesc resource = {};
    resource.res.array.array = array;
    return resource;
}

static cudaTextureObject_t texture_of(const cudaResourceDesc &resource)
{
    const cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

static void textures()
{
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>(),
                                three = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindSigned);
    float *in = device_ramp(), *out = device_ramp(), written[N];
    cudaResourceDesc line = {};
    line.resType = cudaResourceTypeLinear;
    line.res.linear = { in, format, BYTES };
    cudaArray_t sheet, layers = array_of_ramp(cudaArrayLayered), solid = array_of_ramp(0);
    GIVES(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&sheet, &three, 8, 4));
    OK(cudaMallocArray(&sheet, &format, 8, 4, cudaArraySurfaceLoadStore));
    const cudaResourceDesc over_sheet = resource_of(sheet);
    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &over_sheet));
    cudaTextureObject_t fetched = texture_of(line);
    sample<<<1, N>>>(out, fetched, texture_of(resource_of(layers)), texture_of(resource_of(solid)), surface);
    OK(cudaMemcpy2DFromArray(written, BYTES / 4, sheet, 0, 0, BYTES / 4, 4, cudaMemcpyDeviceToHost));
    HOLDS(holds_ramp_from(1, out) && is_ramp_from(7, written));
    GIVES(cudaErrorInvalidValue,
          cudaMemcpy2DToArray(sheet, 0, 1, written, BYTES / 4, BYTES / 4, 4, cudaMemcpyHostToDevice));
    OK(cudaDestroyTextureObject(fetched));
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaFreeArray(sheet));

    cudaTextureDesc sampling = {};
    sampling.filterMode = cudaFilterModeLinear;
    line.res.linear.desc = cudaCreateChannelDesc<int>();
    GIVES(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&fetched, &line, &sampling, nullptr));
    line.res.linear.devPtr = in + 1;
    sampling = {};
    GIVES(cudaErrorInvalidValue, cudaCreateTextureObject(&fetched, &line, &sampling, nullptr));
}

static void pools()
{
    cudaStream_t stream = new_stream();
    cudaMemPool_t pool;
    float *in = device_ramp(), *between;
    unsigned long long used;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(cudaMallocAsync(&between, 512, stream));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    HOLDS(used == 512);
    shift<<<1, N, 0, stream>>>(between, in, 1);
    shift<<<1, N, 0, stream>>>(in, between, 1);
    OK(cudaFreeAsync(between, stream));
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    HOLDS(used == 0 && holds_ramp_from(2, in));
    GIVES(cudaErrorInvalidValue, cudaMemPoolDestroy(pool));
}
