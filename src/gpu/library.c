/* Calls the real cuBLAS in place of our kernel for a routine. src/runtime/cublas/cublas_kernels.cu says how
 * the one follows from the other. */
#include "gpu/device.h"

#include <dlfcn.h>

enum { SCALAR_BYTES = 16, MOST_WORDS = 24 };

struct FpvGpuBlas {
    void *library, *handle;
};

/* Every parameter of cuBLAS is an integer or a pointer, and on the 64-bit machines that CUDA runs on each
 * takes one register or one word of stack, which the caller clears. So one prototype serves them all. */
#define EIGHT_TYPES uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t
#define EIGHT(words)                                                                                         \
    (words)[0], (words)[1], (words)[2], (words)[3], (words)[4], (words)[5], (words)[6], (words)[7]

static bool call(const FpvGpuBlas *blas, const char *name, const uint64_t words[MOST_WORDS], GError **error)
{
    g_autofree char *newer_name = g_strconcat(name, "_v2", NULL);
    int (*routine)(EIGHT_TYPES, EIGHT_TYPES, EIGHT_TYPES) = dlsym(blas->library, newer_name);
    if (!routine && !(routine = dlsym(blas->library, name)))
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "NVIDIA's cuBLAS lacks %s", name);
    const int status = routine(EIGHT(words), EIGHT(words + 8), EIGHT(words + 16));
    return status == 0 || fpv_fail(error, FPV_ERROR_UNSUPPORTED, "NVIDIA's %s gave status %d", name, status);
}

static bool set(const FpvGpuBlas *blas, const char *name, uint64_t value, GError **error)
{
    return call(blas, name, (uint64_t[MOST_WORDS]){ (uintptr_t)blas->handle, value }, error);
}

/* That of the toolkit which built the program, if it can be found. It is never unloaded. */
static void *open_library(const FpvBinary *binary)
{
    static const char *const beside_headers[] = { "../lib/libcublas.so", "../lib64/libcublas.so" };
    static const char *const installed[] = { "libcublas.so.13", "libcublas.so.12" };
    void *library = NULL;
    for (char **folder = binary->header_folders; folder && *folder; folder++)
        for (size_t i = 0; !library && i < G_N_ELEMENTS(beside_headers); i++) {
            g_autofree char *path = g_build_filename(*folder, beside_headers[i], NULL);
            library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        }
    for (size_t i = 0; !library && i < G_N_ELEMENTS(installed); i++)
        library = dlopen(installed[i], RTLD_NOW | RTLD_LOCAL);
    return library;
}

static bool open_blas(FpvGpuDevice *self, GError **error)
{
    FpvGpuBlas blas = { .library = open_library(self->binary) };
    if (!blas.library)
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "NVIDIA's cuBLAS (libcublas.so) cannot be loaded");
    if (!call(&blas, "cublasCreate", (uint64_t[MOST_WORDS]){ (uintptr_t)&blas.handle }, error))
        return false;
    self->gpu->blas = g_memdup2(&blas, sizeof blas);
    return true;
}

void fpv_gpu_close_blas(FpvGpu *gpu)
{
    if (gpu->blas && !fpv_gpu_is_abandoned())
        set(gpu->blas, "cublasDestroy", 0, NULL);
    g_clear_pointer(&gpu->blas, g_free);
}

bool fpv_gpu_is_blas(const FpvBinary *binary)
{
    return fpv_module_find_entry(binary->module, "fpverify_cublas") != NULL;
}

bool fpv_gpu_call_blas(FpvGpuDevice *self, const FpvEntry *entry, void *const arguments[], GError **error)
{
    if (!self->gpu->blas && !open_blas(self, error))
        return false;
    const FpvGpuBlas *blas = self->gpu->blas;
    const unsigned count = entry->parameters->len - 1;
    if (count >= MOST_WORDS)
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "%s is no routine of cuBLAS", entry->name);
    uint64_t words[MOST_WORDS] = { (uintptr_t)blas->handle }, values[MOST_WORDS];
    bool are_on_device = true;
    for (unsigned i = 0; i < count; i++) {
        const size_t size = g_array_index(entry->parameters, FpvParameter, i).size_bytes;
        memcpy(&words[i + 1], arguments[i], MIN(size, sizeof *words));
        if (size == SCALAR_BYTES && !words[i + 1]) {
            words[i + 1] =
                (uintptr_t)memcpy(&values[i], (const char *)arguments[i] + sizeof *words, sizeof *values);
            are_on_device = false;
        }
    }
    uint32_t modes[2];
    memcpy(modes, arguments[count], sizeof modes);
    g_autofree char *name = g_strndup(entry->name, strcspn(entry->name, "_"));
    return set(blas, "cublasSetMathMode", modes[0], error) &&
           set(blas, "cublasSetAtomicsMode", modes[1], error) &&
           set(blas, "cublasSetPointerMode", are_on_device, error) && call(blas, name, words, error);
}
