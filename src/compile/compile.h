/* From a source file to what the devices run: a cubin for the GPU, a program for the emulator.
 *
 * Results are cached in $FPVERIFY_CACHE, or else in the user's cache folder, so that asking again
 * starts no process. nvcc is $FPVERIFY_NVCC, or else the one on the PATH, under $CUDA_HOME or in
 * /usr/local/cuda. What is returned here is immutable, and threads may share it. */
#pragma once

#include "ir/program.h"
#include "nvcc/build.h"
#include "nvcc/source.h"
#include "ptx/module.h"

/* As ptxas reports them; zeros where there is no cubin. */
typedef struct {
    unsigned registers;
    unsigned stack_bytes; /* local memory, spill slots included */
    unsigned spill_store_bytes;
    unsigned shared_bytes;     /* static */
    unsigned call_frame_bytes; /* the largest stack frame of a function that it may call */
} FpvResources;

typedef struct {
    char *entry;     /* in the PTX and the cubin: "_ZN2ns5scaleIdLi4EEEvPT_S1_" */
    char *name;      /* "ns::scale<double, 4>" */
    char *signature; /* "ns::scale<double, 4>(double*, double)"; PTX types for an extern "C" kernel */
    /* "double*", "double". NULL where the name does not tell, as for extern "C". */
    char **parameter_types;
    FpvResources resources;
    FpvProgram
        *ready; /* NULL, or its program as the emulator runs it, kept for a kernel that is often verified */
} FpvKernel;

void fpv_kernel_free(FpvKernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvKernel, fpv_kernel_free)

typedef enum {
    FPV_EXACT_LIBRARY_CALLS,  /* math functions are FPV_OP_LIBRARY calls of __nv_* */
    FPV_EXACT_LIBRARY_BODIES, /* this nvcc cannot leave the library out: plain -G, where expf has a body */
    FPV_EXACT_PTX_AS_GIVEN,
} FpvExactKind;

/* One build of the source. */
typedef struct {
    FpvBuild *build; /* of an exact build, the first whose code it has */
    char *flags;     /* all that nvcc was given, for people: "-arch=sm_90 --fmad=false -DN=4" */
    char *arch;      /* "sm_90a" */
    int target;      /* 90 for that */
    GBytes *ptx;
    GBytes *cubin; /* NULL for the exact build */
    FpvModule *module;
    GPtrArray *kernels;             /* FpvKernel, one for each name asked for, in that order */
    char **header_folders;          /* the toolkit's and the system's, as in FpvLinkOptions */
    GPtrArray *files_read;          /* char *: the source, unless it is embedded, and all that it brings in */
    char *code_digest;              /* of the preprocessed source and its dialect; NULL for a PTX file */
    char *stubs;                    /* as in nvcc/stubs.h; NULL for a PTX file */
    char *left_out;                 /* NULL, or a sentence on host code that did not compile */
    FpvExactKind exact_kind;        /* of an exact build */
    GHashTable *variable_addresses; /* as in FpvLinkOptions; borrowed */
} FpvBinary;

typedef struct {
    char *compiler_version; /* "13.0.88" */
    GPtrArray *binaries;    /* FpvBinary, one for each build, in that order */
    FpvBinary *exact;       /* NULL unless asked for */
    FpvExactKind exact_kind;
    /* FpvBinary: one more exact build for each other code that some build sees, through __CUDA_ARCH__ or the
     * like. What they compute is not known to be what `exact` does. */
    GPtrArray *other_exact;
    unsigned compiler_runs; /* how many times nvcc was started: 0 with a warm cache */
} FpvCompilation;

/* Compiles `builds` (FpvBuild; may be empty), and the exact build if wanted, all at once.
 *
 * There is a kernel name for each launch, and names may repeat. A name is NULL where the file has just
 * one kernel, or else "scale", "ns::scale", "reduce<float,256>" (instantiated if need be), a mangled name,
 * or "scale(float*, int)" to choose among overloads. Names without template arguments share one
 * compilation, whichever of them are asked for. */
FpvCompilation *fpv_compile(const FpvSource *source, const char *const *kernels, size_t kernel_count,
                            const GPtrArray *builds, bool with_exact, GError **error);
void fpv_compilation_free(FpvCompilation *compilation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvCompilation, fpv_compilation_free)

/* The program of binary->kernels[kernel], ready to run: with what ptxas did to its arithmetic, and then
 * optimised. The caller frees it. */
FpvProgram *fpv_binary_program(const FpvBinary *binary, size_t kernel, GError **error);

/* The same before fpv_program_optimise, for callers who rewrite it first: see ptxas/contraction.h. */
FpvProgram *fpv_binary_program_unoptimised(const FpvBinary *binary, size_t kernel, GError **error);

/* The exact build's program, linked and nothing more. `is_library` is as in FpvLinkOptions. */
FpvProgram *fpv_binary_exact_program(const FpvBinary *binary, size_t kernel,
                                     bool (*is_library)(const char *function_name), GError **error);

typedef struct {
    FpvCompilation *compilation; /* with an exact build, and unless it is of a PTX file, the default one */
    const FpvBinary *binary;     /* the last of those */
    const GPtrArray *kernels;    /* FpvKernel, that binary's: all that the file defines or instantiates */
    GPtrArray *templates; /* char *: "template <class T> reduce(const T *in, T *out)", from its own text */
} FpvListing;

/* Unless `kernel` is NULL, it has that one alone, and no templates. */
FpvListing *fpv_list_kernels(const FpvSource *source, const char *kernel, GError **error);
void fpv_listing_free(FpvListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvListing, fpv_listing_free)

/* What a build would be for: "sm_90a". The caller frees it. */
char *fpv_build_arch(const FpvSource *source, const FpvBuild *build, GError **error);
