/* The calls that the toolkit declares only to nvcc's own output, or in some of its versions or packages. */
#pragma once

#include "runtime/cudart/call.h"

struct CUkern_st;

void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **unit);
void __cudaUnregisterFatBinary(void **handle);
/* We need none of their later arguments. */
void __cudaRegisterFunction(void **unit, const char *stub, char *unused, const char *name, ...);
void __cudaRegisterVar(void **unit, char *shadow, char *unused, const char *name, ...);
void __cudaRegisterManagedVar(void **unit, void **address, char *unused, const char *name, ...);
char __cudaInitModule(void **unit);

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream);
cudaError_t __cudaGetKernel(struct CUkern_st **kernel, const void *stub);
cudaError_t __cudaLaunchKernel(struct CUkern_st *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream);

cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);
