/* `program` and `exec`. */
#include "command/pipeline.h"

#include "base/clock.h"
#include "host/build.h"
#include "nvcc/nvcc.h"

/* Leaves *gpu NULL where the emulator is to run. Every unit is assembled for the device, so that can run any.
 */
static bool choose_device(FpvGpu **gpu, char **note, FpvSource *source, const FpvRequest *request,
                          GError **error)
{
    const FpvDeviceChoice device = request->device;
    if (device.place == FPV_RUN_ON_CPU || (device.place == FPV_RUN_ANYWHERE && fpv_gpu_count() == 0))
        return true;
    FpvSource bare = { "program.cu", .arch = source->arch };
    FpvRequest plain = *request;
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    fpv_build_parse_list(builds, "fmad-on", NULL);
    plain.verify.builds = builds;
    if (!fpv_request_open_gpu(gpu, note, &bare, &plain, error))
        return false;
    source->gpu_arch = bare.gpu_arch;
    return true;
}

/* The program may read any file that its words name, as in "mesh.txt" or "--mesh=mesh.txt". They are not
 * listed as inputs, since it may as well write them. */
static bool check_passed_files(const FpvRequest *request, GError **error)
{
    FPV_EACH(const char, word, request->passed)
        for (const char *name = word; name; name = strchr(name, '=') ? strchr(name, '=') + 1 : NULL) {
            const char *writer =
                *name ? fpv_ledger_writer(fpv_request_path((FpvRequest *)request, name)) : NULL;
            if (writer)
                return fpv_fail(error, FPV_ERROR_INPUT,
                                "%s cannot write %s: the program's command line names it", writer, name);
        }
    return true;
}

static FpvHost *prepare_host(const FpvRequest *request, const FpvSource *source,
                             const FpvWorkspace *workspace, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new(), paths = g_strv_builder_new();
    FPV_EACH(const char, file, request->operands)
        g_strv_builder_add(paths, fpv_request_path((FpvRequest *)request, file));
    g_auto(GStrv) files = g_strv_builder_end(paths);
    g_autofree char *executable =
        *files ? fpv_host_build((const char *const *)files, source, request->verify.builds, workspace, error)
               : NULL;
    if (*files && !executable)
        return NULL;
    if (executable)
        g_strv_builder_add(words, executable);
    FPV_EACH(const char, word, request->passed)
        g_strv_builder_add(words, word);
    g_auto(GStrv) command = g_strv_builder_end(words);
    return fpv_host_new((const char *const *)command, request->base_directory, error);
}

static char *title_of(const FpvRequest *request)
{
    GString *title = g_string_new(NULL);
    const GPtrArray *lists[] = { request->operands, request->passed };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        FPV_EACH(const char, word, lists[i])
            g_string_append_printf(title, "%s%s", title->len ? " " : "", word);
    return g_string_free(title, false);
}

FpvResult *fpv_request_verify_app(const FpvRequest *request, const FpvProgress *progress, GError **error)
{
    FpvSource source = request->source;
    g_autoptr(FpvGpu) gpu = NULL;
    g_autofree char *note = NULL;
    if (!check_passed_files(request, error) || !choose_device(&gpu, &note, &source, request, error))
        return NULL;
    g_autofree char *arch = fpv_build_arch(
        &(FpvSource){ "program.cu", .arch = source.arch, .gpu_arch = source.gpu_arch }, NULL, error);
    g_autoptr(FpvWorkspace) workspace = arch ? fpv_workspace_new(error) : NULL;
    fpv_progress(progress, "compiling", 0);
    const gint64 start = g_get_monotonic_time();
    g_autoptr(FpvHost) host = workspace ? prepare_host(request, &source, workspace, error) : NULL;
    if (!host || !fpv_ledger_check(error))
        return NULL;
    const double compile_seconds = fpv_seconds_since(start);

    g_autofree const char *const *patterns = NULL;
    FPV_EACH(const FpvSetting, setting, request->settings)
        if (FPV_OPTION_FILLS(setting->option, launch.kernel))
            fpv_texts_append(&patterns, setting->text);
    g_autofree char *command = fpv_request_command_line(request);
    g_autofree char *reproducer = g_strdup_printf("fpverify-reproducer-%08x", g_str_hash(command));
    FpvAppOptions options = request->app;
    options.kernels = patterns;
    options.arch = arch;
    options.command = command;
    const FpvExplainOptions explaining = { request->explanation.with_lines, reproducer };
    options.explain = request->explain ? &explaining : NULL;
    options.keeps_standard_output = request->json && g_strv_contains(request->json, "-");
    FpvVerifyOptions verify = request->verify;
    verify.gpu = gpu;
    verify.progress = progress;
    verify.truth.follows_races = request->allowed[FPV_CAUSE_RACE];
    FpvResult *result = fpv_app_verify(host, &options, &verify, error);
    if (!result)
        return NULL;
    result->title = title_of(request);
    result->seconds.compile += compile_seconds;
    if (note)
        fpv_strings_add(result->notes, "%s", note);
    return result;
}
