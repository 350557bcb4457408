/* A sweep starts as an ordinary verification of a few of its inputs, the preflight. That finds what would
 * hang or crash, and says what was built and where it ran. The survey of all inputs then replaces its
 * figures. */
#include "sweep/sweep.h"

#include "result/schema.h"
#include "sweep/kernel.h"
#include "sweep/survey.h"
#include "verify/stages.h"

#include <inttypes.h>

enum {
    PREFLIGHT_INPUTS = 256,
    SAMPLE_INPUTS = 1 << 20,
    FILTERED_SAMPLE_INPUTS = 1 << 24,
    CHUNK_INPUTS = 1 << 22,
};

static uint64_t input_limit(const FpvSweepTruth *truth, FpvType type, uint64_t asked_for)
{
    if (asked_for)
        return asked_for;
    if (truth->preflight->gpu && type != FPV_F64)
        return FPV_SWEEP_MAX_INPUTS;
    return truth->filter ? FILTERED_SAMPLE_INPUTS : SAMPLE_INPUTS;
}

static FpvJob *preflight_job(FpvRange range, uint64_t seed, GError **error)
{
    g_autoptr(FpvInputs) few = fpv_inputs_new(range, PREFLIGHT_INPUTS, seed, CHUNK_INPUTS);
    g_autoptr(FpvArray) inputs = fpv_array_new(range.type, 1, &(size_t){ few->count }, error);
    for (size_t i = 0; inputs && i < inputs->count; i++)
        fpv_array_set(inputs, i, fpv_inputs_value(few, i));
    return inputs ? fpv_sweep_job_new(inputs, error) : NULL;
}

static void add_bins(FpvOutputResult *output, const FpvInputs *inputs, const FpvSurvey *survey,
                     unsigned build)
{
    for (unsigned index = 0, chunk = 0; index < inputs->strata->len; index++) {
        const FpvRange range = g_array_index(inputs->strata, FpvStratum, index).range;
        FpvSweepBin bin = { .from = fpv_range_value(range.type, range.first),
                            .to = fpv_range_value(range.type, range.last) };
        long double sum_ulp = 0;
        for (; chunk < inputs->chunks->len && g_array_index(inputs->chunks, FpvChunk, chunk).stratum == index;
             chunk++) {
            const FpvChunkErrors *errors = &survey->chunk_errors[chunk * survey->build_count + build];
            bin.count += errors->measured;
            bin.max_ulp = MAX(bin.max_ulp, errors->max_ulp);
            sum_ulp += errors->sum_ulp;
        }
        bin.mean_ulp = bin.count ? (double)MIN(sum_ulp / bin.count, bin.max_ulp) : 0;
        if (isfinite(bin.from) && isfinite(bin.to))
            *(FpvSweepBin *)fpv_record_append(output->sweep_bins, &fpv_sweep_bin_schema) = bin;
    }
}

/* A report names elements by their numbers, which say nothing about a sweep's inputs. */
static void note_first(FpvResult *result, const FpvRunResult *run, const FpvInputs *inputs, const char *what,
                       size_t count, const FpvElementError *first)
{
    const double input = count ? fpv_inputs_value(inputs, first->index) : 0;
    if (count && first->verdict == FPV_VERDICT_UNDECIDED)
        fpv_strings_add(result->notes, "The lowest input %s is %.9g (%a).", what, input, input);
    else if (count)
        fpv_strings_add(result->notes, "In %s the lowest input %s is %.9g (%a): it gives %.9g for %.9g.",
                        run->build, what, input, input, first->computed, first->exact);
}

static void describe_build(const FpvVerification *preflight, const char *function, const FpvInputs *inputs,
                           const FpvSurvey *survey, unsigned build)
{
    const FpvBuildSurvey *found = &survey->builds[build];
    FpvRunResult *run = g_ptr_array_index(preflight->result->runs, build);
    run->timing.samples = 0;
    fpv_add_remarks(run->doubts, preflight, found->remarks->doubts);
    fpv_add_remarks(preflight->result->warnings, preflight, found->remarks->warnings);
    fpv_sweep_relocate_remarks(run->doubts, function);
    run->bit_exact &= run->doubts->len == 0;

    g_autoptr(FpvStats) stats = fpv_tally_finish(found->tally);
    g_ptr_array_set_size(run->outputs, 0);
    FpvOutputResult *output = fpv_run_add_output(run, function, stats);
    output->hash = g_strdup_printf("%016" PRIx64, found->checksum);
    add_bins(output, inputs, survey, build);
    for (const FpvElementError *worst = stats->worst; worst < stats->worst + stats->worst_count; worst++)
        *(FpvSweepPoint *)fpv_record_append(output->sweep_worst, &fpv_sweep_point_schema) =
            (FpvSweepPoint){ fpv_inputs_value(inputs, worst->index), worst->computed, worst->exact,
                             worst->error_ulps };
    note_first(preflight->result, run, inputs, "with a missed zero", stats->missed_zeros,
               &stats->first_missed_zero);
    note_first(preflight->result, run, inputs, "with a wrong infinity or NaN", stats->non_finite,
               &stats->first_non_finite);
    note_first(preflight->result, run, inputs, "that is undecided", stats->undecided,
               &stats->first_undecided);
}

static void describe_differences(FpvResult *result, const char *function, uint64_t count,
                                 const FpvSurvey *survey)
{
    g_ptr_array_set_size(result->differences, 0);
    for (unsigned first = 0; first < survey->build_count; first++) {
        for (unsigned second = first + 1; second < survey->build_count; second++) {
            const FpvRunResult *a = result->runs->pdata[first], *b = result->runs->pdata[second];
            FpvBuildDifference *difference = fpv_record_append(result->differences, &fpv_difference_schema);
            difference->output = g_strdup(function);
            difference->first = g_strdup(a->build);
            difference->second = g_strdup(b->build);
            difference->count = count;
            difference->differing = survey->differing[first * survey->build_count + second];
        }
    }
}

static void replace(char **text, char *replacement)
{
    g_free(*text);
    *text = replacement;
}

static void describe_reference(const FpvSweepTruth *truth)
{
    FpvResult *result = truth->preflight->result;
    fpv_add_remarks(result->warnings, truth->preflight, truth->remarks->warnings);
    fpv_add_remarks(result->warnings, truth->preflight, truth->remarks->doubts);
    const char *fast = truth->filter ? "bounded doubles" : "double-double balls";
    if (truth->preflight->options->truth.method != FPV_TRUTH_MPFR)
        replace(&result->reference.method,
                g_strconcat(fast, truth->escalated ? ", then MPFR intervals" : "", NULL));
    if (truth->filter)
        replace(&result->reference.kind, g_strdup("definition"));
    result->reference.precision_bits = MAX(truth->precision, DBL_MANT_DIG);
    result->reference.escalated = truth->escalated;
    if (truth->undefined)
        fpv_strings_add(result->notes,
                        "%" PRIu64
                        " inputs are NaN or outside the function's domain. A NaN is correct for those.",
                        truth->undefined);
}

static void describe_inputs(FpvResult *result, const FpvSweep *sweep, const FpvInputs *inputs)
{
    const FpvRange range = inputs->range;
    const uint64_t total = fpv_range_count(range);
    GString *title = g_string_new(sweep->function);
    if (sweep->source.path)
        g_string_append_printf(title, " in %s", sweep->source.path);
    g_string_append_printf(title, ", on %s %s input%s", inputs->count == total ? "every" : "a sample of",
                           fpv_types[range.type].name, inputs->count == total ? "" : "s");
    if (sweep->range_text) /* adding zero turns -0 into 0 */
        g_string_append_printf(title, " from %.9g to %.9g", fpv_range_value(range.type, range.first) + 0,
                               fpv_range_value(range.type, range.last));
    replace(&result->title, g_string_free(title, FALSE));
    replace(&result->kernel, g_strdup(sweep->function));

    result->has_seed = inputs->count < total;
    if (result->has_seed)
        result->sampling = (FpvSampling){ inputs->count, total, g_strdup("inputs") };
    g_autofree char *identity =
        g_strdup_printf("%s %" PRIx64 " %" PRIx64 " %" PRIu64 " %" PRIu64, fpv_types[range.type].name,
                        range.first, range.last, inputs->count, result->has_seed ? inputs->seed : 0);
    replace(&result->input_hash, g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1));
}

/* The preflight's few inputs need not reach every variable that the function uses, and only its value is
 * swept.
 */
static void describe_variables(const FpvVerification *preflight)
{
    for (unsigned i = 0; i < preflight->job->buffers->len; i++) {
        const FpvBuffer *buffer = fpv_job_buffer(preflight->job, i);
        if (!buffer->variable)
            continue;
        if (fpv_checker_written(preflight->checker, i))
            fpv_strings_add(preflight->result->notes,
                            "Variable %s is written, but a sweep measures only what is returned.",
                            buffer->variable);
        else if (buffer->unset_bytes &&
                 (buffer->role == FPV_ROLE_IN || fpv_types[buffer->initial->type].is_float))
            fpv_strings_add(preflight->result->unset_symbols, "%s", buffer->variable);
    }
}

/* Threads execute and measure at once, so the wall time is divided as theirs was. */
static void add_seconds(FpvSeconds *seconds, const FpvSurvey *survey, double wall_seconds)
{
    const double all = survey->execute_seconds + survey->reference_seconds;
    const double executing = all > 0 ? wall_seconds * survey->execute_seconds / all : 0;
    seconds->execute += executing;
    seconds->reference += wall_seconds - executing;
}

static bool survey_all(FpvVerification *preflight, const FpvSweep *sweep, FpvRange range, uint64_t sample,
                       GError **error)
{
    const gint64 start = g_get_monotonic_time();
    const FpvResultLimits limits = preflight->options->limits;
    const FpvTolerance tolerance = { fmax(limits.atol, 0), fmax(limits.rtol, 0) };
    /* A file or a macro could give a known name another meaning. */
    const bool is_cuda_function =
        !sweep->source.path && !(sweep->source.nvcc_flags && *sweep->source.nvcc_flags);
    const bool may_filter =
        is_cuda_function && range.type == FPV_F32 && preflight->options->truth.method != FPV_TRUTH_MPFR;
    const FpvSweepTruth truth = { .preflight = preflight,
                                  .filter = may_filter ? fpv_filter_find(sweep->function) : NULL,
                                  .is_cuda_function = is_cuda_function };
    g_autoptr(FpvInputs) inputs = fpv_inputs_new(range, input_limit(&truth, range.type, sample),
                                                 preflight->options->seed, CHUNK_INPUTS);
    g_autoptr(FpvSurvey) survey =
        fpv_survey(inputs, truth, isnan(limits.atol) && isnan(limits.rtol) ? NULL : &tolerance, error);
    if (!survey)
        return false;
    describe_inputs(preflight->result, sweep, inputs);
    describe_reference(&survey->truth);
    describe_variables(preflight);
    for (unsigned build = 0; build < survey->build_count; build++)
        describe_build(preflight, sweep->function, inputs, survey, build);
    describe_differences(preflight->result, sweep->function, inputs->count, survey);
    g_ptr_array_set_size(preflight->result->answers, 0);
    if (survey->answer.elements)
        fpv_answers_add(preflight->result->answers, sweep->function, fpv_types[range.type].name, 1,
                        &survey->answer);
    fpv_sweep_relocate_remarks(preflight->result->warnings, sweep->function);
    FPV_EACH(FpvFinding, finding, preflight->result->findings)
        finding->has_affected = false; /* it counted the preflight's inputs */
    add_seconds(&preflight->result->seconds, survey, fpv_seconds_since(start));
    return true;
}

static bool choose_range(FpvRange *range, FpvType type, const FpvSweep *sweep, GError **error)
{
    return fpv_range_between(range, type, sweep->range_text ? sweep->ends : NULL) ||
           fpv_fail(error, FPV_ERROR_INPUT, "--range %s: no finite %s value lies there", sweep->range_text,
                    fpv_types[type].name);
}

FpvResult *fpv_sweep(const FpvSweep *sweep, const FpvVerifyOptions *options, GError **error)
{
    if (options->sample > FPV_SWEEP_MAX_INPUTS)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "--sample is past a sweep's limit of 2^32 inputs");
    /* Every type's ranges are among f64's, so a mistake in one need not wait for the compiler. */
    FpvRange range;
    if (!choose_range(&range, FPV_F64, sweep, error))
        return NULL;
    const gint64 start = g_get_monotonic_time();
    fpv_progress(options->progress, "compiling", 0);
    g_autoptr(FpvSweepKernel) kernel = fpv_sweep_kernel_new(sweep, options->builds, error);
    const double compile_seconds = fpv_seconds_since(start);
    if (!kernel || !choose_range(&range, kernel->type, sweep, error))
        return NULL;

    FpvVerifyOptions every_block = *options;
    every_block.sample = 0;
    g_autoptr(FpvJob) job = preflight_job(range, options->seed, error);
    g_autoptr(FpvVerification) preflight =
        job ? fpv_verify_job(&kernel->source, job, &every_block, error) : NULL;
    if (!preflight || !survey_all(preflight, sweep, range, options->sample, error))
        return NULL;
    preflight->result->seconds.compile += compile_seconds;
    return g_steal_pointer(&preflight->result);
}
