/* The launches that are kept for a second look once the host has ended, as jobs. A kernel keeps two: its
 * worst, and the one with most ULPs in any element, which may have another cause. */
#include "app/state.h"
#include "nvcc/words.h"

#include "app/export.h"
#include "array/generate.h"
#include "base/interrupt.h"
#include "result/words.h"

#include <inttypes.h>

typedef struct {
    uint64_t number;
    FpvPartFigures figures;
    bool has_findings;
    GPtrArray *jobs;       /* FpvJob, one for each pass; NULL if there is no such launch */
    GByteArray *is_floats; /* for each buffer: whether it holds floats and nothing else */
} KeptLaunch;

enum { WORST, MOST_ULPS, KEPT_COUNT };

struct FpvWorstLaunches {
    KeptLaunch kept[KEPT_COUNT];
};

static void clear_kept(KeptLaunch *kept)
{
    g_clear_pointer(&kept->jobs, g_ptr_array_unref);
    g_clear_pointer(&kept->is_floats, g_byte_array_unref);
}

void fpv_worst_launches_free(struct FpvWorstLaunches *worst)
{
    for (unsigned i = 0; i < KEPT_COUNT; i++)
        clear_kept(&worst->kept[i]);
    g_free(worst);
}

static bool is_worse(const FpvResultLimits *limits, const KeptLaunch *a, const KeptLaunch *b)
{
    const bool breaches = fpv_figures_breach(limits, &a->figures) > 0;
    if (!b->jobs || breaches != (fpv_figures_breach(limits, &b->figures) > 0))
        return !b->jobs || breaches;
    return a->has_findings != b->has_findings ? a->has_findings
                                              : fpv_compare_figures(limits, &a->figures, &b->figures) > 0;
}

static bool holds_only_floats(const FpvReached *reached)
{
    FPV_EACH_IN(const FpvWay, way, reached->ways)
        for (unsigned i = 0; way->layout && i < way->layout->kinds->len; i++)
            if (way->layout->kinds->data[i] != reached->type)
                return false;
    return fpv_types[reached->type].is_float && reached->allocation->bytes && !reached->allotments;
}

static bool take_snapshot(KeptLaunch *kept, const FpvApp *app, const FpvAppLaunch *launch, GError **error)
{
    kept->jobs = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_job_free);
    kept->is_floats = g_byte_array_new();
    FPV_EACH(const FpvReached, reached, launch->reached)
        g_byte_array_append(kept->is_floats, &(guint8){ holds_only_floats(reached) }, 1);
    for (unsigned pass = 0; pass < fpv_pass_count(launch); pass++) {
        FpvJob *job = fpv_launch_job(launch, pass, app, error);
        if (!job)
            return false;
        g_ptr_array_add(kept->jobs, job);
    }
    return true;
}

bool fpv_keep_if_worst(FpvApp *app, const FpvAppLaunch *launch, bool has_findings, GError **error)
{
    FpvAppKernel *kernel = launch->kernel;
    if ((!app->options->explain && !app->options->export_folder) || kernel->why_no_exact ||
        kernel->code->is_library)
        return true;
    kernel->worst = kernel->worst ? kernel->worst : g_new0(struct FpvWorstLaunches, 1);
    KeptLaunch *kept = kernel->worst->kept,
               fresh = { launch->number, launch->figures, .has_findings = has_findings };
    const bool replaces[KEPT_COUNT] = { is_worse(&app->verify.limits, &fresh, &kept[WORST]),
                                        app->options->explain &&
                                            (!kept[MOST_ULPS].jobs ||
                                             fresh.figures.max_ulp > kept[MOST_ULPS].figures.max_ulp) };
    const bool is_taken =
        (!replaces[WORST] && !replaces[MOST_ULPS]) || take_snapshot(&fresh, app, launch, error);
    for (unsigned i = 0; is_taken && i < KEPT_COUNT; i++) {
        if (!replaces[i])
            continue;
        clear_kept(&kept[i]);
        kept[i] = fresh;
        g_ptr_array_ref(fresh.jobs);
        g_byte_array_ref(fresh.is_floats);
    }
    clear_kept(&fresh);
    return is_taken;
}

static FpvVerifyOptions options_for(const FpvApp *app, const FpvAppKernel *kernel)
{
    FpvVerifyOptions options = app->verify;
    options.gpu = kernel->has_left_gpu ? NULL : options.gpu;
    return options;
}

/* NULL without an error if the launch has no exact result, which has been said. */
static FpvResult *explain(FpvApp *app, const FpvAppKernel *kernel, const FpvJob *job, bool with_lines,
                          GError **error)
{
    const FpvCompilation *compiled = fpv_app_all_builds(app, kernel, error);
    FpvVerifyOptions options = options_for(app, kernel);
    options.builds = app->of_all_builds->builds;
    FpvExplainOptions explaining = *app->options->explain;
    explaining.with_lines &= with_lines && app->run == 0;
    g_autoptr(GError) failure = NULL;
    g_autoptr(FpvVerification) verification =
        compiled ? fpv_verify_launch(job, kernel, compiled, &options, &failure) : NULL;
    if (g_error_matches(failure, FPV_ERROR, FPV_ERROR_INPUT) && compiled != kernel->code->compilation) {
        options.builds = app->verify.builds; /* the builds see different code */
        verification = fpv_verify_launch(job, kernel, kernel->code->compilation, &options, NULL);
    }
    if (!verification)
        return NULL;
    verification->result->command = g_strdup(app->options->command);
    return fpv_explain(verification, &explaining, error) ? g_steal_pointer(&verification->result) : NULL;
}

/* Positive, so that nothing cancels or leaves a function's domain by our doing. */
static FpvJob *with_random_floats(const KeptLaunch *kept, uint64_t seed)
{
    FpvJob *job = fpv_job_copy(kept->jobs->pdata[0]);
    for (unsigned i = 0; i < job->buffers->len; i++) {
        FpvBuffer *buffer = fpv_job_buffer(job, i);
        FpvArray *random = kept->is_floats->data[i]
                               ? fpv_array_new_like(buffer->initial->type, buffer->initial, NULL)
                               : NULL;
        if (!random)
            continue;
        fpv_array_generate(random, "positive", fpv_random_bits(seed, i), 0, NULL);
        fpv_array_unref(buffer->initial);
        buffer->initial = random;
    }
    return job;
}

static FpvWord describe_error(const FpvResult *result)
{
    double most = 0, most_scaled = 0;
    bool has_gaps = false;
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs) {
            const FpvWorstOrder worst = fpv_output_worst(output);
            most = MAX(most, worst.max_ulp);
            most_scaled = MAX(most_scaled, worst.max_scaled_ulp);
            has_gaps |= output->stats.undecided || worst.non_finite || worst.missed_zeros || worst.differing;
        }
    return fpv_printed("on which it errs by %s ULP (%s scaled)%s", fpv_figure(most).text,
                       fpv_figure(most_scaled).text, has_gaps ? " or more" : "");
}

/* Floats may be indices or flags, so where random ones lead to a fault or a stop, they show nothing. */
static void try_other_data(FpvApp *app, const FpvAppKernel *kernel, const KeptLaunch *kept)
{
    g_autoptr(FpvJob) job = with_random_floats(kept, app->verify.seed);
    g_autoptr(FpvResult) result = explain(app, kernel, job, false, NULL);
    bool is_telling = result != NULL;
    for (unsigned i = 0; result && i < result->findings->len; i++)
        is_telling &=
            !fpv_cause_has(((const FpvFinding *)result->findings->pdata[i])->cause, FPV_TRAIT_MEMORY_FAULT);
    fpv_strings_add(app->summary->result->notes,
                    "Nothing rounded in %s, so its launch %" PRIu64
                    " was tried again with random floats, %s.",
                    kernel->row->bare_name, kept->number,
                    is_telling ? describe_error(result).text : "which it cannot take");
    for (unsigned i = 0; is_telling && i < result->findings->len; i++) {
        FpvFinding *finding = g_steal_pointer(&result->findings->pdata[i]);
        g_autofree char *message = finding->message;
        finding->message = g_strconcat(
            "With random floats in (0, 1] in place of the program's data, which hides it: ", message, NULL);
        fpv_summary_add_finding(app->summary, finding,
                                (FpvSighting){ kernel->row, kept->number, app->run, true });
    }
}

static bool explain_kept(FpvApp *app, const FpvAppKernel *kernel, const KeptLaunch *kept, bool with_lines,
                         GError **error)
{
    FPV_EACH(const FpvJob, job, kept->jobs) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(FpvResult) result =
            explain(app, kernel, job, with_lines && job == kept->jobs->pdata[0], &failure);
        if (failure) {
            g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                       "launch %" PRIu64 ", of %s: ", kept->number, kernel->row->name);
            return false;
        }
        if (result)
            fpv_summary_absorb(app->summary, result,
                               (FpvSighting){ kernel->row, kept->number, app->run, true });
        else
            app->summary->result->unexplained += kept->figures.max_ulp > 0 || kept->figures.wrong;
    }
    return true;
}

/* With one build, a kernel that makes no error at all has nothing to explain. */
bool fpv_explain_worst(FpvApp *app, GError **error)
{
    FPV_EACH(const FpvAppKernel, kernel, app->kernels) {
        const KeptLaunch *kept = kernel->worst ? kernel->worst->kept : NULL;
        if (!kept)
            continue;
        const FpvPartFigures *figures = &kept[WORST].figures;
        const bool has_error = kept[MOST_ULPS].figures.max_ulp > 0 || fpv_figures_show_error(figures);
        if ((has_error || kernel->needs_pipeline || kernel->meets_in_memory ||
             app->options->explain->with_lines || app->summary->courses) &&
            !explain_kept(app, kernel, &kept[WORST], true, error))
            return false;
        if (kept[MOST_ULPS].figures.max_ulp > figures->max_ulp &&
            !explain_kept(app, kernel, &kept[MOST_ULPS], false, error))
            return false;
        if (kernel->row->has_floats && !kernel->row->has_rounded && app->run == 0)
            try_other_data(app, kernel, &kept[WORST]);
    }
    return true;
}

/* With the options by which the program's launches were judged. The caller frees it. */
static char *run_command(const FpvApp *app, const FpvAppKernel *kernel, const char *folder)
{
    const FpvResultLimits *limits = &app->verify.limits;
    const char *const options[] = { "--max-ulp", "--max-scaled-ulp", "--atol", "--rtol" };
    const double values[] = { limits->max_ulp, limits->max_scaled_ulp, limits->atol, limits->rtol };
    g_autofree char *path = g_build_filename(folder, "args", NULL), *args = fpv_shell_word(path),
                    *source = fpv_shell_word(kernel->code->source->path);
    GString *command = g_string_new(NULL);
    g_string_printf(command, "fpverify run %s --args %s", source, args);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (!isnan(values[i]))
            g_string_append_printf(command, " %s %s", options[i], fpv_shortest(values[i]).text);
    for (size_t i = 0; i < app->verify.truth.round_count; i++) {
        const FpvPlace place = app->verify.truth.rounds[i];
        g_autofree char *text = g_strdup_printf("%s:%d", place.file, place.line),
                        *word = fpv_shell_word(text);
        g_string_append_printf(command, " --rounds %s", word);
    }
    return g_string_free(command, false);
}

/* The first that fails by itself, or else the first. */
static unsigned telling_pass(const FpvApp *app, const FpvAppKernel *kernel, const KeptLaunch *kept)
{
    const FpvVerifyOptions options = options_for(app, kernel);
    for (unsigned pass = 0; kept->jobs->len > 1 && pass < kept->jobs->len; pass++) {
        g_autoptr(FpvVerification) verification =
            fpv_verify_launch(kept->jobs->pdata[pass], kernel, kernel->code->compilation, &options, NULL);
        if (verification)
            fpv_result_judge(verification->result);
        if (verification && !fpv_result_passed(verification->result))
            return pass;
    }
    return 0;
}

static void say_of_export(FpvSummary *summary, bool is_exported, char *note)
{
    g_free(summary->export_note);
    summary->export_note = note;
    summary->is_exported = is_exported;
}

static bool export_kept(FpvApp *app, const FpvAppKernel *kernel, const KeptLaunch *kept, GError **error)
{
    const char *folder = app->options->export_folder;
    const unsigned first = telling_pass(app, kernel, kept), count = kept->jobs->len;
    for (unsigned part = 0; part < count; part++) {
        g_autofree char *own_folder =
            part ? g_strdup_printf("%s/part-%u", folder, part + 1) : g_strdup(folder);
        g_autoptr(GError) failure = NULL;
        if (fpv_export_launch(own_folder, kept->jobs->pdata[(first + part) % count], kernel->code->source,
                              kernel->code->compilation, app->verify.builds->pdata[0], &failure))
            continue;
        /* That run cannot state it is no reason to lose the report. */
        if (failure->code != FPV_ERROR_UNSUPPORTED)
            return fpv_fail(error, failure->code, "%s", failure->message);
        say_of_export(app->summary, false,
                      g_strdup_printf("No launch was exported to %s, since %s.", folder, failure->message));
        return true;
    }
    g_autofree char *command = run_command(app, kernel, folder);
    say_of_export(app->summary, true,
                  g_strdup_printf("Launch %" PRIu64 " is exported: %s", kept->number, command));
    if (count > 1)
        fpv_strings_add(app->summary->result->notes,
                        "A buffer is measured in one type at a time, so its fields of other types have cases "
                        "of their own, in %s/part-N.",
                        folder);
    return true;
}

/* A later build's launch takes the place of the first's only if it is farther past a limit. */
bool fpv_export_worst(FpvApp *app, GError **error)
{
    const FpvResultLimits *limits = &app->verify.limits;
    const FpvAppKernel *chosen = NULL;
    FPV_EACH(const FpvAppKernel, kernel, app->kernels)
        if (kernel->worst &&
            (!chosen || is_worse(limits, &kernel->worst->kept[WORST], &chosen->worst->kept[WORST])))
            chosen = kernel;
    const double breach = chosen ? fpv_figures_breach(limits, &chosen->worst->kept[WORST].figures) : 0;
    if (app->run > 0 && breach <= app->summary->exported_breach)
        return true;
    app->summary->exported_breach = breach;
    if (chosen)
        return export_kept(app, chosen, &chosen->worst->kept[WORST], error);
    say_of_export(
        app->summary, false,
        g_strdup_printf("No launch was exported to %s, since none of the program's own was measured.",
                        app->options->export_folder));
    return true;
}
