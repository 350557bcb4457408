#include "compile/binary.h"

static bool assemble(FpvBinary *binary, const FpvBinaryRequest *request, const FpvFlags *flags,
                     GError **error)
{
    g_autofree char *text = fpv_module_normalised_text(binary->module), *log = NULL;
    binary->cubin = fpv_assemble(&log, request->nvcc, text, flags, error);
    if (!binary->cubin && fpv_source_is_ptx(request->source))
        g_prefix_error(error, "%s: ", request->source->path);
    if (binary->cubin)
        fpv_assemble_set_resources(binary, log, NULL);
    return binary->cubin != NULL;
}

FpvBinary *fpv_binary_new(const FpvBinaryRequest *request, const FpvBuild *build, FpvPurpose purpose,
                          GError **error)
{
    if (request->units)
        return fpv_binary_of_units(request, build, purpose, error);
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
    const bool is_exact = purpose != FPV_FOR_BUILD;
    if (!fpv_find_kernels(binary, request, flags, is_exact, error))
        return NULL;
    return is_exact || assemble(binary, request, flags, error) ? g_steal_pointer(&binary) : NULL;
}

void fpv_binary_free(FpvBinary *binary)
{
    if (!binary)
        return;
    g_clear_pointer(&binary->build, fpv_build_free);
    g_free(binary->arch);
    g_free(binary->code_digest);
    g_free(binary->stubs);
    g_free(binary->left_out);
    g_free(binary->flags);
    g_bytes_unref(binary->ptx);
    g_bytes_unref(binary->cubin);
    g_clear_pointer(&binary->module, fpv_module_free);
    g_ptr_array_unref(binary->kernels);
    g_ptr_array_unref(binary->files_read);
    g_strfreev(binary->header_folders);
    g_free(binary);
}
