/* Kernels' names: what users type, what C++ calls them, and what the PTX does. */
#pragma once

#include "compile/compile.h"

/* Without resources. */
FpvKernel *fpv_kernel_new(const FpvEntry *entry);

/* Every kernel of a module, as FpvKernel. */
GPtrArray *fpv_kernels_of(const FpvModule *module);

/* Those of `kernels` that the name fits best, borrowed: all of them for a NULL name. */
GPtrArray *fpv_kernels_matching(const GPtrArray *kernels, const char *name);

/* Appends C++ that makes the compiler emit the kernel, and leave its mangled name in the PTX. `scope` is
 * the namespace that the name leaves out, or "". */
void fpv_kernel_instantiate(GString *trailer, const char *scope, const char *name, size_t launch);

/* The kernel that was instantiated for that launch, or NULL if the name was not a kernel's. */
const FpvEntry *fpv_kernel_instantiated(const FpvModule *module, size_t launch);
