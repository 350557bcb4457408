#include "command/setup.h"

/* With each -D in its place among them, since the last word on a macro holds. */
static const char **list_nvcc_flags(const FpvRequest *request)
{
    const char **words = g_new0(const char *, 2 * (size_t)request->settings->len + 1), **next = words;
    for (unsigned i = 0; i < request->settings->len; i++) {
        const FpvSetting *setting = fpv_request_setting(request, i);
        if (setting->option == FPV_OPTION_DEFINE)
            *next++ = "-D";
        if (setting->option == FPV_OPTION_DEFINE || setting->option == FPV_OPTION_NVCC_FLAG)
            *next++ = setting->value;
    }
    return words;
}

void fpv_setup_source(FpvSetup *setup, const FpvRequest *request, const char *file)
{
    setup->path = file ? fpv_request_path(request, file) : NULL;
    setup->source = (FpvSource){ .path = setup->path,
                                 .include_dirs = fpv_request_list(request, FPV_OPTION_INCLUDE_DIR),
                                 .nvcc_flags = list_nvcc_flags(request),
                                 .arch = fpv_request_text(request, FPV_OPTION_ARCH) };
}

void fpv_setup_clear(FpvSetup *setup)
{
    g_free((void *)setup->source.include_dirs);
    g_free((void *)setup->source.nvcc_flags);
    g_free(setup->path);
    g_free(setup->note);
    g_clear_pointer(&setup->builds, g_ptr_array_unref);
    g_clear_pointer(&setup->rounds, g_array_unref);
    g_clear_pointer(&setup->options.gpu, fpv_gpu_close);
}

static gboolean has_name(const void *build, const void *name)
{
    return g_str_equal(((const FpvBuild *)build)->name, name);
}

/* The builds of --fmad come first, and --build adds to them. */
static bool choose_builds(GPtrArray *builds, const FpvRequest *request, GError **error)
{
    g_autofree const char **lists = fpv_request_list(request, FPV_OPTION_BUILD);
    for (const char **list = lists; *list; list++)
        if (!fpv_build_parse_list(builds, *list, error))
            return false;
    if (builds->len && !fpv_request_has(request, FPV_OPTION_FMAD))
        return true;
    const char *const names[] = { fpv_request_chose(request, FPV_OPTION_FMAD, "on") ? NULL : "fmad-off",
                                  fpv_request_chose(request, FPV_OPTION_FMAD, "off") ? NULL : "fmad-on" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && !g_ptr_array_find_with_equal_func(builds, names[i], has_name, NULL))
            g_ptr_array_insert(builds, 0, fpv_build_parse(names[i], NULL));
    return true;
}

static bool read_rounds(GArray *places, const FpvRequest *request, GError **error)
{
    g_autofree const char **texts = fpv_request_list(request, FPV_OPTION_ROUNDS);
    for (const char **text = texts; *text; text++) {
        const char *colon = strrchr(*text, ':');
        guint64 line;
        if (!colon || colon == *text || !g_ascii_string_to_unsigned(colon + 1, 10, 1, INT_MAX, &line, NULL))
            return fpv_fail(error, FPV_ERROR_INPUT, "--rounds takes FILE:LINE, not '%s'", *text);
        g_autofree char *written = g_strndup(*text, colon - *text);
        g_autofree char *path = fpv_request_path(request, written);
        /* A file is matched by the end of its path, which ".." never is. */
        g_autofree char *found = strstr(written, "../") ? g_canonicalize_filename(path, NULL) : NULL;
        g_array_append_val(places, ((FpvPlace){ g_intern_string(found ? found : written), (int)line }));
    }
    return true;
}

/* Leaves *reason NULL if the GPU can run every build. The caller frees it. */
static bool find_obstacle(char **reason, const FpvSetup *setup, GError **error)
{
    const FpvGpu *gpu = setup->options.gpu;
    for (unsigned i = 0; i < setup->builds->len && !*reason; i++) {
        g_autofree char *arch = fpv_build_arch(&setup->source, setup->builds->pdata[i], error);
        if (!arch)
            return false;
        if (!fpv_gpu_runs_arch(gpu, arch))
            *reason = g_strdup_printf("the %s is %s, and cannot run %s", fpv_gpu_name(gpu), fpv_gpu_arch(gpu),
                                      arch);
        else if (g_str_equal(arch, fpv_gpu_arch(gpu)) && fpv_compiler_lacks_target(fpv_arch_number(arch)))
            *reason =
                g_strdup_printf("the %s is %s, which this nvcc cannot build for", fpv_gpu_name(gpu), arch);
    }
    return true;
}

bool fpv_setup_check_gpu(FpvSetup *setup, GError **error)
{
    g_autofree char *reason = NULL;
    if (setup->options.gpu && !find_obstacle(&reason, setup, error))
        return false;
    if (!reason)
        return true;
    if (setup->needs_gpu)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s: use --device cpu", reason);
    setup->note = g_strdup_printf("The emulator ran, since %s.", reason);
    setup->source.gpu_arch = NULL;
    g_clear_pointer(&setup->options.gpu, fpv_gpu_close);
    return true;
}

static bool choose_device(FpvSetup *setup, const FpvRequest *request, GError **error)
{
    const char *text = fpv_request_text(request, FPV_OPTION_DEVICE);
    g_autofree char *device = g_ascii_strdown(text ? text : "auto", -1);
    const bool automatic = g_str_equal(device, "auto");
    guint64 index = 0;
    if (g_str_equal(device, "cpu") || (automatic && fpv_gpu_count() == 0))
        return true;
    if (!automatic && !g_str_equal(device, "gpu") &&
        !(g_str_has_prefix(device, "gpu:") &&
          g_ascii_string_to_unsigned(device + 4, 10, 0, INT_MAX, &index, NULL)))
        return fpv_fail(error, FPV_ERROR_INPUT, "--device takes auto, cpu, gpu or gpu:N, not '%s'", text);

    setup->options.gpu = fpv_gpu_open(index, error);
    if (!setup->options.gpu)
        return false;
    setup->source.gpu_arch = fpv_gpu_arch(setup->options.gpu);
    setup->needs_gpu = !automatic;
    return fpv_setup_check_gpu(setup, error);
}

FpvResultLimits fpv_request_limits(const FpvRequest *request)
{
    return (FpvResultLimits){ .max_ulp = fpv_request_limit(request, FPV_OPTION_MAX_ULP),
                              .max_scaled_ulp = fpv_request_limit(request, FPV_OPTION_MAX_SCALED_ULP),
                              .atol = fpv_request_limit(request, FPV_OPTION_ATOL),
                              .rtol = fpv_request_limit(request, FPV_OPTION_RTOL) };
}

bool fpv_setup_options(FpvSetup *setup, const FpvRequest *request, const FpvProgress *progress,
                       GError **error)
{
    setup->builds = fpv_build_array_new();
    setup->rounds = g_array_new(false, false, sizeof(FpvPlace));
    if (!choose_builds(setup->builds, request, error) || !read_rounds(setup->rounds, request, error))
        return false;
    setup->options = (FpvVerifyOptions){
        .builds = setup->builds,
        .threads = fpv_request_whole(request, FPV_OPTION_THREADS, 0),
        .progress = progress,
        .max_instructions = fpv_request_whole(request, FPV_OPTION_MAX_INSTRUCTIONS, 0),
        .sample = fpv_request_whole(request, FPV_OPTION_SAMPLE, 0),
        .seed = fpv_request_whole(request, FPV_OPTION_SEED, FPV_DEFAULT_SEED),
        .truth.method =
            fpv_request_chose(request, FPV_OPTION_REFERENCE, "mpfr") ? FPV_TRUTH_MPFR : FPV_TRUTH_AUTO,
        .truth.max_precision = fpv_request_whole(request, FPV_OPTION_MAX_PRECISION, 0),
        .truth.rounds = (const FpvPlace *)(void *)setup->rounds->data,
        .truth.round_count = setup->rounds->len,
        .limits = fpv_request_limits(request),
        .with_exact_build = request->explain,
    };
    return choose_device(setup, request, error);
}
