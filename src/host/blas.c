#include "host/blas.h"

#include "runtime/files.h"
#include "runtime/protocol.h"

#include <string.h>

/* Under their bare names, which are unlike a user's. */
static void *find_sources(G_GNUC_UNUSED void *unused)
{
    static const char folder[] = "runtime/cublas/";
    GArray *sources = g_array_new(true, true, sizeof(FpvEmbeddedFile));
    for (const FpvEmbeddedFile *file = fpv_runtime_files; file->name; file++)
        if (g_str_has_prefix(file->name, folder) && strstr(file->name, ".cu"))
            g_array_append_val(sources, ((FpvEmbeddedFile){ file->name + strlen(folder), file->text }));
    return g_array_free(sources, false);
}

FpvTaggedUnit *fpv_blas_unit_new(GError **error)
{
    static GOnce sources = G_ONCE_INIT;
    g_autoptr(FpvNvcc) nvcc = fpv_nvcc_find(error);
    if (!nvcc)
        return NULL;
    const FpvTaggedUnit tagged = { .unit.source = { g_strdup("cublas_kernels.cu"),
                                                    .embedded = g_once(&sources, find_sources, NULL) },
                                   .nvcc = g_strdup(nvcc->path),
                                   .version = g_strdup(nvcc->version),
                                   .mark = g_strdup(FPV_BLAS_TAG) };
    return g_memdup2(&tagged, sizeof tagged);
}

GPtrArray *fpv_blas_builds(const GPtrArray *builds)
{
    GPtrArray *plain = fpv_build_array_new();
    FPV_EACH(const FpvBuild, build, builds)
        g_ptr_array_add(plain, fpv_build_copy(&(FpvBuild){ build->name, (char *[]){ NULL } }));
    return plain;
}
