#include "sweep/kernel.h"

#include "real/real.h"

#include <errno.h>
#include <unistd.h>

#define KERNEL_NAME "fpverify_sweep"
#define KERNEL_FILE KERNEL_NAME ".cu"
#define WRONG_TYPE "the result has another type"

enum { BLOCK_THREADS = 256 };

/* Without the assertion, a conversion of the result would be measured in the function's place. */
static char *kernel_text(const char *function, FpvType type)
{
    const char *header = fpv_types[type].cuda_header;
    g_autofree char *include = header ? g_strdup_printf("#include <%s>", header) : g_strdup("");
    return g_strdup_printf(
        "%s\n"
        "template <class A, class B> constexpr bool fpverify_same = false;\n"
        "template <class A> constexpr bool fpverify_same<A, A> = true;\n"
        "using fpverify_real = %s;\n"
        "extern \"C\" __global__ void " KERNEL_NAME "(\n"
        "    const fpverify_real *fpverify_in, fpverify_real *fpverify_out, unsigned fpverify_n)\n"
        "{\n"
        "    const unsigned fpverify_i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "    if (fpverify_i < fpverify_n) {\n"
        "        auto fpverify_y = %s(fpverify_in[fpverify_i]);\n"
        "        static_assert(fpverify_same<decltype(fpverify_y), fpverify_real>,\n"
        "                      \"" WRONG_TYPE "\");\n"
        "        fpverify_out[fpverify_i] = fpverify_y;\n"
        "    }\n"
        "}\n",
        include, fpv_types[type].cuda_names[0], function);
}

/* Those that are worth trying, in order. */
static bool candidate_types(FpvTypeList *types, const FpvSweep *sweep, GError **error)
{
    const unsigned sweepable = FPV_LIST_CUDA_ONLY | FPV_LIST_NATIVE_FIRST;
    FpvType wanted;
    FpvRealOp op;
    *types = fpv_type_list(sweepable);
    if (sweep->type_name)
        wanted = sweep->type;
    else if (sweep->source.path)
        return true;
    else if (fpv_real_op_find(&op, sweep->function))
        wanted = FPV_F64; /* as in C, though C++ also has `exp` for floats */
    else if (sweep->function[0] == 'h' || g_str_has_prefix(sweep->function, "__h"))
        wanted = FPV_F16; /* declared only by a header that the other types do not include */
    else
        return true;
    *types = (FpvTypeList){ 1, { wanted } };
    return (wanted != FPV_TYPE_COUNT && fpv_types[wanted].is_float && fpv_types[wanted].cuda_names[0]) ||
           fpv_fail(error, FPV_ERROR_INPUT, "a sweep takes --type %s, not '%s'",
                    fpv_type_names(sweepable, ", ", " or "), sweep->type_name);
}

static bool check_names(const FpvSweep *sweep, GError **error)
{
    const char *path = sweep->source.path;
    if (!g_regex_match_simple("^(::)?[A-Za-z_][\\w:]*(<[\\w:<>, .+-]*>[\\w:]*)?\\z", sweep->function, 0, 0))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "'%s' is not a function's name: write sweep FUNCTION [FILE.cu], as in sweep expf",
                        sweep->function);
    if (path && fpv_source_is_ptx(&sweep->source))
        return fpv_fail(error, FPV_ERROR_INPUT, "a sweep needs CUDA source, and %s is PTX", path);
    if (path && (access(path, R_OK) != 0 || g_file_test(path, G_FILE_TEST_IS_DIR)))
        return fpv_fail(error, FPV_ERROR_INPUT, "cannot read %s: %s", path,
                        g_strerror(g_file_test(path, G_FILE_TEST_IS_DIR) ? EISDIR : errno));
    return true;
}

static FpvSweepKernel *kernel_around(const FpvSweep *sweep)
{
    FpvSweepKernel *kernel = g_new0(FpvSweepKernel, 1);
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    if (sweep->source.nvcc_flags)
        g_strv_builder_addv(flags, (const char **)sweep->source.nvcc_flags);
    g_autofree char *file = sweep->source.path ? g_canonicalize_filename(sweep->source.path, NULL) : NULL;
    if (file)
        g_strv_builder_add_many(flags, "-include", file, NULL);
    kernel->source = sweep->source;
    kernel->source.path = kernel->files[0].name = KERNEL_FILE;
    kernel->source.embedded = kernel->files;
    kernel->source.nvcc_flags = (const char *const *)g_strv_builder_end(flags);
    return kernel;
}

/* The compiler's first error, if it lies in our kernel and so is about the call. The caller frees it. */
static char *complaint_about_call(const GError *failure)
{
    g_autoptr(GRegex) first_error = g_regex_new("^(.*)\\(\\d+\\): error: (.*)$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *message = g_utf8_make_valid(failure->message, -1);
    if (!g_regex_match(first_error, message, 0, &match))
        return NULL;
    g_autofree char *file = g_match_info_fetch(match, 1);
    return g_str_has_suffix(file, KERNEL_FILE) ? g_match_info_fetch(match, 2) : NULL;
}

static bool refuse_call(const FpvSweep *sweep, const char *complaint, GError **error)
{
    if (strstr(complaint, WRONG_TYPE) && sweep->type_name)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s does not return %s: leave --type out, or give its own",
                        sweep->function, sweep->type_name);
    if (strstr(complaint, WRONG_TYPE))
        return fpv_fail(error, FPV_ERROR_INPUT, "%s does not return a float of its argument's type",
                        sweep->function);
    if (strstr(complaint, "is undefined") && sweep->source.path)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s has no function %s", sweep->source.path, sweep->function);
    if (strstr(complaint, "is undefined"))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "CUDA has no function %s; if it is yours, name its file after it", sweep->function);
    return fpv_fail(error, FPV_ERROR_INPUT, "cannot call %s on the device with one argument: %s",
                    sweep->function, complaint);
}

/* Where to go on after a complaint; past the end to give up. Nothing converts to or from an 8-bit float
 * unasked, so one is worth trying only if the compiler names it. */
static unsigned next_candidate(const FpvTypeList *types, unsigned tried, const char *complaint)
{
    for (unsigned i = tried + 1; i < types->count; i++) {
        const FpvTypeInfo *type = &fpv_types[types->at[i]];
        if (strstr(complaint, type->size_bytes == 1 ? type->cuda_names[0] : WRONG_TYPE))
            return i;
    }
    return types->count;
}

FpvSweepKernel *fpv_sweep_kernel_new(const FpvSweep *sweep, const GPtrArray *builds, GError **error)
{
    FpvTypeList types;
    if (!check_names(sweep, error) || !candidate_types(&types, sweep, error))
        return NULL;
    g_autoptr(FpvSweepKernel) kernel = kernel_around(sweep);
    for (unsigned i = 0;;) {
        g_autoptr(GError) failure = NULL;
        g_free((char *)kernel->files[0].text);
        kernel->files[0].text = kernel_text(sweep->function, types.at[i]);
        kernel->type = types.at[i];
        g_autoptr(FpvCompilation) compilation =
            fpv_compile(&kernel->source, (const char *[]){ KERNEL_NAME }, 1, builds, true, &failure);
        if (compilation)
            return g_steal_pointer(&kernel);
        g_autofree char *complaint = complaint_about_call(failure);
        if (complaint && (i = next_candidate(&types, i, complaint)) < types.count)
            continue;
        if (complaint)
            refuse_call(sweep, complaint, error);
        else
            g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
}

void fpv_sweep_kernel_free(FpvSweepKernel *kernel)
{
    g_free((char *)kernel->files[0].text);
    g_strfreev((char **)kernel->source.nvcc_flags);
    g_free(kernel);
}

void fpv_sweep_relocate_remarks(GPtrArray *remarks, const char *function)
{
    for (unsigned i = 0; i < remarks->len; i++) {
        char *remark = g_ptr_array_index(remarks, i);
        if (g_str_has_prefix(remark, KERNEL_FILE ":")) {
            remarks->pdata[i] = g_strconcat(function, strstr(remark, ": "), NULL);
            g_free(remark);
        }
    }
}

FpvJob *fpv_sweep_job_new(FpvArray *inputs, GError **error)
{
    g_autoptr(FpvArray) results = fpv_array_new_like(inputs->type, inputs, error);
    if (!results)
        return NULL;
    const unsigned blocks = (unsigned)((inputs->count + BLOCK_THREADS - 1) / BLOCK_THREADS);
    FpvJob *job = fpv_job_new();
    fpv_job_add_launch(job, KERNEL_NAME, (unsigned[]){ blocks, 1, 1 }, (unsigned[]){ BLOCK_THREADS, 1, 1 },
                       0);
    fpv_job_pass_buffer(job, "input", FPV_ROLE_IN, inputs);
    fpv_job_pass_buffer(job, "result", FPV_ROLE_OUT, results);
    fpv_job_pass_scalar(job, FPV_U32, inputs->count);
    return job;
}
