/* One build, from source to FpvBinary. */
#pragma once

#include "compile/units.h"
#include "nvcc/flags.h"
#include "nvcc/nvcc.h"

/* What the builds of one compilation share. */
typedef struct {
    FpvNvcc *nvcc;
    const FpvSource *source;
    GBytes *text; /* of the source */
    const char *const *kernels;
    size_t kernel_count;
    /* In place of a text and kernels, as fpv_compile_units takes them. `source` is then the first's. */
    const FpvUnit *units;
    unsigned unit_count;
    const char *device;
} FpvBinaryRequest;

FpvCompilation *fpv_compile_request(const FpvBinaryRequest *request, const GPtrArray *builds, bool with_exact,
                                    GError **error);

/* An exact build may have a NULL `build`, and so only the flags that all share. */
FpvBinary *fpv_binary_new(const FpvBinaryRequest *request, const FpvBuild *build, FpvPurpose purpose,
                          GError **error);
void fpv_binary_free(FpvBinary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvBinary, fpv_binary_free)

/* units.c: fpv_binary_new, for a request that has units. */
FpvBinary *fpv_binary_of_units(const FpvBinaryRequest *request, const FpvBuild *build, FpvPurpose purpose,
                               GError **error);

/* names.c: gives the binary its module, and fills binary->kernels. In CUDA C++ a kernel may have to be
 * instantiated first. */
bool fpv_find_kernels(FpvBinary *binary, const FpvBinaryRequest *request, const FpvFlags *flags,
                      bool is_exact, GError **error);

/* assemble.c */
/* The cubin has a line table. *log is what ptxas said of each kernel, and the caller frees it. */
GBytes *fpv_assemble(char **log, FpvNvcc *nvcc, const char *ptx, const FpvFlags *flags, GError **error);
/* The same, but relocatable code stays so. */
GBytes *fpv_assemble_unlinked(char **log, FpvNvcc *nvcc, const char *ptx, const FpvFlags *flags,
                              GError **error);
/* `cubins` holds GBytes. */
GBytes *fpv_link_cubins(char **log, FpvNvcc *nvcc, const GPtrArray *cubins, const char *arch, GError **error);

/* Of each of its kernels, from those logs. The linker's may be NULL. */
void fpv_assemble_set_resources(FpvBinary *binary, const char *log, const char *linker_log);

/* reference.c: `compilation` has its binaries, and as `exact` that of the shared flags, or NULL if that did
 * not compile. Gives it an exact build for the code of each binary, and drops one that none needs. */
bool fpv_match_exact_builds(FpvCompilation *compilation, const FpvBinaryRequest *request, GError **error);

/* kernel.c */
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

/* "template <class T> reduce(const T *in, T *out)" for each kernel template in the text: they leave no trace
 * in the PTX until they are instantiated. It is read without the preprocessor, so this is only good for
 * hints. */
GPtrArray *fpv_find_kernel_templates(GBytes *text);
