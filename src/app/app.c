/* Runs the host once for each build, and serves it. */
#include "app/input.h"
#include "app/state.h"

#include "base/clock.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128, GRACE_MILLISECONDS = 1000 };

static void hear(void *printed, const char *text, size_t size_bytes)
{
    g_string_append_len(printed, text, (gssize)size_bytes);
}

static void clear_app(FpvApp *app)
{
    for (FpvMirrorKind kind = 0; kind < FPV_MIRROR_COUNT; kind++)
        fpv_mirror_close(&app->mirrors[kind], app);
    g_clear_pointer(&app->carry, fpv_carry_free);
    g_ptr_array_unref(app->kernels);
    g_ptr_array_unref(app->images);
    g_clear_pointer(&app->memory, fpv_memory_free);
    g_hash_table_unref(app->timelines);
    g_hash_table_unref(app->refusals);
    fpv_repeats_free(app->repeats);
    g_hash_table_unref(app->warned_copies);
    g_string_free(app->printed, true);
    g_ptr_array_unref((GPtrArray *)app->verify.builds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvApp, clear_app)

static void init_app(FpvApp *app)
{
    GPtrArray *builds = g_ptr_array_new();
    g_ptr_array_add(builds, app->of_all_builds->builds->pdata[app->run]);
    app->verify = *app->of_all_builds;
    app->verify.builds = builds;
    app->verify.only = NULL;
    app->verify.progress = NULL;
    app->verify.is_untimed = true;
    app->verify.with_answers = false;
    app->images = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_app_image_free);
    app->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_app_kernel_free);
    for (FpvMirrorKind kind = 0; kind < FPV_MIRROR_COUNT; kind++)
        app->mirrors[kind].kind = kind;
    app->printed = g_string_new(NULL);
    app->printer = (FpvPrinter){ hear, .context = app->printed };
    app->timelines = fpv_timelines_new();
    app->refusals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    app->repeats = fpv_repeats_new();
    app->warned_copies = g_hash_table_new(NULL, NULL);
    app->carry = app->options->carries ? fpv_carry_new() : NULL;
}

/* A host that is told to stop has a moment to do so. */
static int reap(GPid process, int signal_number)
{
    int status = 0;
    if (signal_number)
        kill(process, signal_number);
    for (int waited = 0; signal_number && waited < GRACE_MILLISECONDS; waited++) {
        if (waitpid(process, &status, WNOHANG) != 0)
            return status;
        g_usleep(1000);
    }
    if (signal_number)
        kill(process, SIGKILL);
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        kill(process, fpv_interruption());
    return status;
}

static void record_end(const FpvApp *app, int status)
{
    FpvHostResult *program = &app->summary->result->program;
    program->interrupted = fpv_interruption() != 0;
    if (program->status)
        return;
    program->signal = WIFSIGNALED(status) ? (uint64_t)WTERMSIG(status) : 0;
    program->status = WIFSIGNALED(status) ? SIGNAL_STATUS + program->signal : (uint64_t)WEXITSTATUS(status);
    if (program->status && app->of_all_builds->builds->len > 1)
        program->failed_build = g_strdup(fpv_summary_run(app->summary, app->run)->build);
}

/* Only the first run is heard. `input` is NULL if there is no other. */
static GPid start(const FpvApp *app, int socket, FpvSharedInput *input, GError **error)
{
    const int nowhere = app->run > 0 ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    const FpvHostDescriptors descriptors = {
        socket, app->memory->file, input ? fpv_shared_input_open(input, error) : -1,
        app->run == 0 && app->options->keeps_standard_output ? STDERR_FILENO : nowhere, nowhere
    };
    const GPid process = *error ? 0 : fpv_host_start(app->host, descriptors, error);
    if (input && descriptors.input >= 0)
        close(descriptors.input);
    if (nowhere >= 0)
        close(nowhere);
    return process;
}

static bool run_host(FpvApp *app, FpvSharedInput *input, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fpv_fail(error, FPV_ERROR_DEVICE, "cannot make a channel to the program: %s",
                        g_strerror(errno));
    g_autoptr(GError) failure = NULL;
    fpv_progress(app->of_all_builds->progress, FPV_STAGE_UNSHOWN, 0);
    const GPid process = start(app, ends[1], input, &failure);
    close(ends[1]);
    if (process) {
        XXH3_128bits_reset(app->summary->inputs);
        const bool is_served = fpv_app_serve(app, ends[0], process, &failure);
        record_end(app, reap(process, fpv_interruption() ? fpv_interruption() : is_served ? 0 : SIGKILL));
    }
    close(ends[0]);
    if (app->run == 0)
        app->summary->result->input_hash = fpv_hash_text(app->summary->inputs);
    if (!failure || fpv_interruption())
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* The exact mirror has done its work, and takes room. */
static bool look_back(FpvApp *app, GError **error)
{
    FpvResult *result = app->summary->result;
    for (FpvMirrorKind kind = 0; kind < FPV_MIRROR_COUNT; kind++)
        fpv_mirror_close(&app->mirrors[kind], app);
    if (fpv_interruption())
        return true;
    fpv_report_refusals(app);
    fpv_report_blank_constants(app);
    app->verify.progress = app->of_all_builds->progress;
    const gint64 start_time = g_get_monotonic_time();
    if (app->options->explain && !fpv_explain_worst(app, error))
        return false;
    result->seconds.explain += app->options->explain ? fpv_seconds_since(start_time) : 0;
    return (!app->carry || fpv_carry_measure(app, error)) &&
           (!app->options->export_folder || fpv_export_worst(app, error));
}

/* Only once the program has ended well is it known what it never does. */
static bool check_names(const FpvSummary *summary, const FpvAppOptions *options,
                        const FpvVerifyOptions *verify, GError **error)
{
    if (summary->result->program.status || summary->result->program.interrupted)
        return true;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    uint64_t checked = 0, launches = 0;
    FPV_EACH(const FpvKernelRow, kernel, summary->kernels) {
        checked += kernel->use.checked;
        launches += kernel->use.launches;
        if (kernel->use.launches)
            fpv_strings_add(names, "%s", kernel->bare_name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *kernels = g_strjoinv(", ", (char **)names->pdata);
    if (launches && !checked && (options->kernels || options->launches[0]))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "%s none of the program's %" G_GUINT64_FORMAT " launches, which are of %s",
                        !options->kernels      ? "--launches chooses"
                        : options->launches[0] ? "--kernel and --launches choose"
                                               : "--kernel chooses",
                        launches, kernels);
    for (const char *const *name = verify->only; name && *name; name++)
        if (!g_hash_table_contains(summary->met_names, *name))
            return fpv_fail(error, FPV_ERROR_INPUT, "--only: no kernel of the program writes through '%s'",
                            *name);
    return true;
}

FpvResult *fpv_app_verify(const FpvHost *host, const FpvAppOptions *options, const FpvVerifyOptions *verify,
                          GError **error)
{
    g_autoptr(FpvSummary) summary = fpv_summary_new(verify->builds, &verify->limits);
    g_autoptr(FpvSharedInput) input = verify->builds->len > 1 ? fpv_shared_input_new() : NULL;
    FpvResult *result = summary->result;
    result->reference =
        (FpvReferenceInfo){ g_strdup(fpv_derived_reference.name), g_strdup("double-double balls"),
                            .precision_bits = FPV_BALL_PRECISION };
    if (options->catches_signals)
        fpv_catch_interruptions();
    for (unsigned run = 0; run < verify->builds->len && !fpv_interruption(); run++) {
        g_auto(FpvApp) app = { host, options, .of_all_builds = verify, .summary = summary, .run = run };
        init_app(&app);
        g_autoptr(GError) failure = NULL;
        if (((app.memory = fpv_memory_new(&failure)) && run_host(&app, input, &failure) &&
             look_back(&app, &failure)) ||
            fpv_interruption())
            continue;
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "%s%s",
                                   input ? fpv_summary_run(summary, run)->build : "", input ? ": " : "");
        return NULL;
    }
    result->program.interrupted = fpv_interruption() != 0;
    result->explained = options->explain && !result->program.interrupted;
    result->device = g_strdup(verify->gpu ? "gpu" : "cpu");
    result->device_name = g_strdup(verify->gpu ? fpv_gpu_name(verify->gpu) : "emulator");
    result->arch = g_strdup(options->arch);
    return check_names(summary, options, verify, error) ? fpv_summary_finish(summary) : NULL;
}
