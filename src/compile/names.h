/* From the names that a user gives to kernels in the PTX, which may take several tries of the compiler. */
#pragma once

#include "compile/binary.h"

/* Fills binary->kernels from the module that it has. */
bool fpv_choose_kernels(FpvBinary *binary, const FpvBinaryRequest *request, GError **error);

/* Gives the binary the module of the source followed by `trailer`. If `declared` is not NULL, it gets the
 * source's kernel names, as in nvcc/preprocessed.h. */
typedef bool (*FpvTranslator)(void *context, const char *trailer, char ***declared, GError **error);

/* The same for CUDA C++, where a kernel may have to be instantiated first. */
bool fpv_translate_kernels(FpvBinary *binary, const FpvBinaryRequest *request, FpvTranslator translate,
                           void *context, GError **error);
