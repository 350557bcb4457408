#include "host/image.h"

#include "base/demangle.h"
#include "base/error.h"
#include "host/blas.h"
#include "ptx/units.h"
#include "runtime/protocol.h"

#include <string.h>

#define REMEDY "build all of the program with 'fpverify build', from clean"

struct FpvImage {
    GPtrArray *tagged; /* FpvTaggedUnit */
    GArray *units;     /* FpvUnit, borrowed from those */
    char *arch;
    bool has_foreign_unit, is_library;
    FpvCompilation *compilation;
    GHashTable *all_kernels; /* FpvBinary -> the kernels that it came with */
    GHashTable *kernels;     /* a registered name -> FpvImageKernel */
    GHashTable *variables;   /* a registered name -> an identity */
};

/* A copy that borrows all but its list of kernels. */
static void free_view(void *data)
{
    FpvBinary *view = data;
    if (view)
        g_ptr_array_unref(view->kernels);
    g_free(view);
}

static void free_kernel(void *data)
{
    FpvImageKernel *kernel = data;
    g_ptr_array_unref(kernel->compilation->binaries);
    g_ptr_array_unref(kernel->compilation->other_exact);
    free_view(kernel->compilation->exact);
    g_free(kernel->compilation);
    g_free(kernel);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvImageKernel, free_kernel)

static bool read_tags(FpvImage *image, const char *const *tags, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *tags; tags++) {
        const bool is_ours = g_str_has_prefix(*tags, FPV_TAG_PREFIX);
        image->has_foreign_unit |= !is_ours;
        if (!is_ours || !g_hash_table_add(seen, (void *)*tags))
            continue;
        image->is_library = g_str_equal(*tags, FPV_BLAS_TAG);
        FpvTaggedUnit *tagged =
            image->is_library ? fpv_blas_unit_new(error) : fpv_tagged_unit_new(*tags, error);
        if (!tagged)
            return false;
        g_ptr_array_add(image->tagged, tagged);
        g_array_append_val(image->units, tagged->unit);
    }
    return image->units->len > 0 ||
           fpv_fail(error, FPV_ERROR_INPUT,
                    "the program uses device code that was not compiled through fpverify: " REMEDY);
}

/* Another version's headers would give other kernels than the host expects. */
static FpvNvcc *find_nvcc(const FpvImage *image, GError **error)
{
    const FpvTaggedUnit *first = image->tagged->pdata[0];
    g_autoptr(FpvNvcc) nvcc = g_file_test(first->nvcc, G_FILE_TEST_IS_EXECUTABLE)
                                  ? fpv_nvcc_at(first->nvcc, error)
                                  : fpv_nvcc_find(error);
    FPV_EACH(const FpvTaggedUnit, tagged, image->tagged)
        if (nvcc && !g_str_equal(tagged->version, nvcc->version))
            return fpv_fail_null(error, FPV_ERROR_INPUT, "%s was compiled by nvcc %s, but %s is %s: " REMEDY,
                                 tagged->unit.source.path, tagged->version, nvcc->path, nvcc->version);
    return g_steal_pointer(&nvcc);
}

static void set_kernels_aside(void *data, void *context)
{
    FpvBinary *binary = data;
    g_hash_table_insert(((FpvImage *)context)->all_kernels, binary, binary->kernels);
    binary->kernels = g_ptr_array_new();
}

FpvImage *fpv_image_new(const char *const *tags, const GPtrArray *builds, const char *arch, GError **error)
{
    g_autoptr(FpvImage) image = g_new0(FpvImage, 1);
    image->tagged = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_tagged_unit_free);
    image->units = g_array_new(false, false, sizeof(FpvUnit));
    image->arch = g_strdup(arch);
    image->all_kernels = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    image->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_kernel);
    image->variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(FpvNvcc) nvcc = read_tags(image, tags, error) ? find_nvcc(image, error) : NULL;
    if (!nvcc)
        return NULL;
    g_autoptr(GPtrArray) own_builds = image->is_library ? fpv_blas_builds(builds) : NULL;
    image->compilation = fpv_compile_units(nvcc, &g_array_index(image->units, FpvUnit, 0), image->units->len,
                                           own_builds ? own_builds : builds, arch, error);
    if (!image->compilation) {
        if (image->has_foreign_unit && error && strstr((*error)->message, "Undefined reference"))
            g_prefix_error(error,
                           "the program links device code that was not compiled through fpverify (" REMEDY
                           "), so ");
        return NULL;
    }
    g_ptr_array_foreach(image->compilation->binaries, set_kernels_aside, image);
    g_ptr_array_foreach(image->compilation->other_exact, set_kernels_aside, image);
    set_kernels_aside(image->compilation->exact, image);
    return g_steal_pointer(&image);
}

void fpv_image_free(FpvImage *image)
{
    if (!image)
        return;
    g_hash_table_unref(image->kernels);
    g_hash_table_unref(image->variables);
    g_hash_table_unref(image->all_kernels);
    fpv_compilation_free(image->compilation);
    g_array_unref(image->units);
    g_ptr_array_unref(image->tagged);
    g_free(image->arch);
    g_free(image);
}

FpvCompilation *fpv_image_compilation(const FpvImage *image)
{
    return image->compilation;
}

static const FpvUnitSymbol *find_symbol(const FpvImage *image, const FpvBinary *binary, const char *name,
                                        GError **error)
{
    unsigned unit = 0;
    for (unsigned i = 0; i < image->tagged->len; i++)
        unit = strstr(name, ((const FpvTaggedUnit *)image->tagged->pdata[i])->mark) ? i : unit;
    const FpvUnitSymbol *symbol = fpv_module_find_symbol(binary->module, name, unit);
    if (symbol)
        return symbol;
    g_autofree char *plain = fpv_demangle(name);
    if (image->has_foreign_unit)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s was not compiled through fpverify: " REMEDY,
                             plain ? plain : name);
    return fpv_fail_null(error, FPV_ERROR_UNSUPPORTED,
                         "the host knows %s, but the device code of %s, compiled with %s, lacks it: does it "
                         "depend on __CUDA_ARCH__?",
                         plain ? plain : name, g_array_index(image->units, FpvUnit, unit).source.path,
                         binary->flags);
}

static FpvBinary *view_of(const FpvImage *image, const FpvBinary *binary, const char *name, GError **error)
{
    const FpvUnitSymbol *symbol = find_symbol(image, binary, name, error);
    if (!symbol)
        return NULL;
    FPV_EACH(FpvKernel, kernel, (GPtrArray *)g_hash_table_lookup(image->all_kernels, binary)) {
        if (!g_str_equal(kernel->entry, symbol->name))
            continue;
        FpvBinary *view = g_memdup2(binary, sizeof *binary);
        view->kernels = g_ptr_array_new();
        g_ptr_array_add(view->kernels, kernel);
        return view;
    }
    return fpv_fail_null(error, FPV_ERROR_INPUT, "the host takes %s for a kernel, which it is not", name);
}

static bool add_views(GPtrArray *views, const FpvImage *image, const GPtrArray *binaries, const char *name,
                      GError **error)
{
    FPV_EACH(const FpvBinary, binary, binaries) {
        FpvBinary *view = view_of(image, binary, name, error);
        if (!view)
            return false;
        g_ptr_array_add(views, view);
    }
    return true;
}

const FpvImageKernel *fpv_image_kernel(FpvImage *image, const char *name, GError **error)
{
    FpvImageKernel *known = g_hash_table_lookup(image->kernels, name);
    if (known)
        return known;
    const FpvCompilation *whole = image->compilation;
    g_autoptr(FpvImageKernel) kernel = g_new0(FpvImageKernel, 1);
    FpvCompilation *own = kernel->compilation = g_memdup2(whole, sizeof *whole);
    own->binaries = g_ptr_array_new_with_free_func(free_view);
    own->other_exact = g_ptr_array_new_with_free_func(free_view);
    own->exact = view_of(image, whole->exact, name, error);
    if (!own->exact || !add_views(own->binaries, image, whole->binaries, name, error) ||
        !add_views(own->other_exact, image, whole->other_exact, name, error))
        return NULL;
    const FpvUnit *unit =
        &g_array_index(image->units, FpvUnit, find_symbol(image, whole->exact, name, NULL)->unit);
    g_auto(FpvNvccCode) code = { 0 };
    if (!fpv_unit_code(&code, unit, whole->exact->build, image->arch, error))
        return NULL;
    kernel->is_library = image->is_library;
    kernel->source = &unit->source;
    kernel->ptx_target = fpv_arch_number(code.ptx_arch);
    g_hash_table_insert(image->kernels, g_strdup(name), kernel);
    return g_steal_pointer(&kernel);
}

const char *fpv_image_variable(FpvImage *image, const char *name, GError **error)
{
    char *identity = g_hash_table_lookup(image->variables, name);
    const FpvUnitSymbol *symbol =
        identity ? NULL : find_symbol(image, image->compilation->exact, name, error);
    if (symbol) {
        identity = fpv_variable_identity(symbol->name);
        g_hash_table_insert(image->variables, g_strdup(name), identity);
    }
    return identity;
}
