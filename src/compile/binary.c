#include "compile/binary.h"

#include "compile/assemble.h"
#include "compile/names.h"
#include "nvcc/headers.h"
#include "nvcc/translate.h"

typedef struct {
    const FpvBinaryRequest *request;
    FpvBinary *binary;
    const FpvFlags *flags;
    bool is_exact;
} Builder;

static bool set_ptx(FpvBinary *binary, GBytes *ptx, const char *name, const char *toolkit_headers,
                    GError **error)
{
    g_clear_pointer(&binary->ptx, g_bytes_unref);
    g_clear_pointer(&binary->module, fpv_module_free);
    g_strfreev(binary->header_folders);
    binary->ptx = g_bytes_ref(ptx);
    binary->header_folders = fpv_header_folders(ptx, toolkit_headers);
    binary->module = fpv_module_parse(name, g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), error);
    return binary->module != NULL;
}

static bool take_given_ptx(Builder *builder, GError **error)
{
    const FpvBinaryRequest *request = builder->request;
    FpvBinary *binary = builder->binary;
    if (!request->source->embedded)
        g_ptr_array_add(binary->files_read, g_strdup(request->source->path));
    binary->exact_kind = FPV_EXACT_PTX_AS_GIVEN;
    return set_ptx(binary, request->text, request->source->path, NULL, error) &&
           fpv_choose_kernels(binary, request, error);
}

static bool translate(void *context, const char *trailer, char ***declared, GError **error)
{
    const Builder *builder = context;
    const FpvBinaryRequest *request = builder->request;
    FpvBinary *binary = builder->binary;
    FpvTranslationRequest wanted = { request->source, request->text, trailer, builder->flags,
                                     builder->is_exact };
    g_auto(FpvTranslation) translation = { 0 };
    if (!fpv_translate(&translation, request->nvcc, &wanted, error))
        return false;
    if (declared)
        *declared = g_steal_pointer(&translation.kernel_names);
    g_ptr_array_extend_and_steal(binary->files_read, g_steal_pointer(&translation.files_read));
    g_free(binary->code_digest);
    binary->code_digest = g_strconcat(translation.code_digest, builder->flags->dialect->str, NULL);
    g_free(binary->stubs);
    binary->stubs = g_steal_pointer(&translation.stubs);
    binary->exact_kind = translation.has_library ? FPV_EXACT_LIBRARY_BODIES : FPV_EXACT_LIBRARY_CALLS;
    g_autofree char *name = g_strdup_printf("the PTX of %s", request->source->path);
    return set_ptx(binary, translation.ptx, name, translation.toolkit_headers, error);
}

static bool assemble(Builder *builder, GError **error)
{
    FpvBinary *binary = builder->binary;
    g_autofree char *text = fpv_module_normalised_text(binary->module), *log = NULL;
    /* ptxas refuses a byte order mark, and accents even in comments and paths, where they do not matter. */
    for (char *c = text; *c; c++)
        *c = *c & 0x80 ? ' ' : *c;
    binary->cubin = fpv_assemble(&log, builder->request->nvcc, text, builder->flags, error);
    if (!binary->cubin && fpv_source_is_ptx(builder->request->source))
        g_prefix_error(error, "%s: ", builder->request->source->path);
    for (unsigned i = 0; binary->cubin && i < binary->kernels->len; i++) {
        FpvKernel *kernel = binary->kernels->pdata[i];
        kernel->resources = fpv_assemble_resources(log, kernel->entry);
    }
    return binary->cubin != NULL;
}

FpvBinary *fpv_binary_new(const FpvBinaryRequest *request, const FpvBuild *build, FpvPurpose purpose,
                          GError **error)
{
    g_autoptr(FpvFlags) flags = fpv_flags_new(request->source, build, purpose, error);
    if (!flags)
        return NULL;
    g_autoptr(FpvBinary) binary = g_new0(FpvBinary, 1);
    binary->build = build ? fpv_build_copy(build) : NULL;
    binary->flags = fpv_flags_describe(flags);
    binary->arch = g_strdup(flags->arch);
    binary->target = fpv_arch_number(flags->arch);
    binary->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_kernel_free);
    binary->files_read = g_ptr_array_ref(flags->files_read);
    Builder builder = { request, binary, flags, purpose != FPV_FOR_BUILD };
    bool has_kernels = fpv_source_is_ptx(request->source)
                           ? take_given_ptx(&builder, error)
                           : fpv_translate_kernels(binary, request, translate, &builder, error);
    return has_kernels && (builder.is_exact || assemble(&builder, error)) ? g_steal_pointer(&binary) : NULL;
}

void fpv_binary_free(FpvBinary *binary)
{
    if (!binary)
        return;
    g_clear_pointer(&binary->build, fpv_build_free);
    g_free(binary->arch);
    g_free(binary->code_digest);
    g_free(binary->stubs);
    g_free(binary->flags);
    g_bytes_unref(binary->ptx);
    g_bytes_unref(binary->cubin);
    g_clear_pointer(&binary->module, fpv_module_free);
    g_ptr_array_unref(binary->kernels);
    g_ptr_array_unref(binary->files_read);
    g_strfreev(binary->header_folders);
    g_free(binary);
}
