#include "sweep/survey.h"

#include "array/generate.h"
#include "base/mpfr_range.h"
#include "base/threads.h"
#include "emu/emu.h"
#include "sweep/kernel.h"
#include "verify/stages.h"

/* A chunk is long, to spread the cost of a launch. It is measured in slices that stay in the cache. */
enum { SLICE_INPUTS = 1 << 15 };

/* What the threads share. */
typedef struct {
    const FpvInputs *inputs;
    const FpvVerification *preflight;
    GPtrArray *programs; /* for each build, an array of its one FpvProgram; empty on a GPU */
    FpvChunkErrors *chunk_errors;
    uint64_t inputs_done;
    unsigned failed_chunk; /* the lowest so far; G_MAXUINT for none */
    GError *failure;
} Work;

static FpvSurvey *survey_new(FpvSweepTruth truth, const FpvInputs *inputs, const FpvTolerance *tolerance)
{
    const FpvType type = inputs->range.type;
    const unsigned count = truth.preflight->runs->len;
    FpvSurvey *survey = g_new(FpvSurvey, 1);
    *survey = (FpvSurvey){ .build_count = count,
                           .builds = g_new(FpvBuildSurvey, count),
                           .differing = g_new0(uint64_t, count * count),
                           .truth = truth };
    survey->truth.remarks = fpv_outcome_new();
    /* What one of CUDA's functions means, no edit can change. */
    if (truth.preflight->options->with_answers && !truth.is_cuda_function)
        survey->answer.elements = inputs->count;
    for (unsigned build = 0; build < count; build++)
        survey->builds[build] = (FpvBuildSurvey){ fpv_tally_new(type, tolerance), fpv_outcome_new(), 0 };
    return survey;
}

void fpv_survey_free(FpvSurvey *survey)
{
    for (unsigned build = 0; build < survey->build_count; build++) {
        fpv_tally_free(survey->builds[build].tally);
        fpv_outcome_free(survey->builds[build].remarks);
    }
    fpv_outcome_free(survey->truth.remarks);
    g_free(survey->builds);
    g_free(survey->differing);
    g_free(survey->chunk_errors);
    g_free(survey);
}

static void merge(FpvSurvey *total, const FpvSurvey *part)
{
    for (unsigned build = 0; build < total->build_count; build++) {
        fpv_tally_merge(total->builds[build].tally, part->builds[build].tally);
        fpv_sweep_keep_remarks(total->builds[build].remarks, part->builds[build].remarks);
        total->builds[build].checksum += part->builds[build].checksum;
    }
    for (unsigned pair = 0; pair < total->build_count * total->build_count; pair++)
        total->differing[pair] += part->differing[pair];
    fpv_sweep_keep_remarks(total->truth.remarks, part->truth.remarks);
    total->truth.precision = MAX(total->truth.precision, part->truth.precision);
    total->truth.escalated += part->truth.escalated;
    total->truth.undefined += part->truth.undefined;
    fpv_fingerprint_merge(&total->answer, &part->answer);
    total->execute_seconds += part->execute_seconds;
    total->reference_seconds += part->reference_seconds;
}

/* Each build's results, and then the inputs themselves. */
static GPtrArray *run_builds(FpvSurvey *survey, const Work *work, const FpvChunk *chunk, GError **error)
{
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_array_unref);
    g_autoptr(FpvArray) inputs = fpv_inputs_make(work->inputs, chunk, error);
    g_autoptr(FpvJob) job = inputs ? fpv_sweep_job_new(inputs, error) : NULL;
    if (!job)
        return NULL;
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    const FpvVerification *preflight = work->preflight;
    const FpvEmuOptions options = { .threads = 1, .max_instructions = preflight->options->max_instructions };
    for (unsigned build = 0; build < survey->build_count; build++) {
        g_autoptr(FpvDevice) device =
            fpv_run_device(preflight, preflight->runs->pdata[build],
                           preflight->gpu ? NULL : work->programs->pdata[build], &options, error);
        g_autoptr(FpvOutcome) outcome = device ? fpv_replay(recording, device, NULL, error) : NULL;
        if (!outcome)
            return NULL;
        fpv_sweep_keep_remarks(survey->builds[build].remarks, outcome);
        g_ptr_array_add(arrays, fpv_array_ref(fpv_outcome_buffer(outcome, FPV_SWEEP_RESULT_BUFFER)));
    }
    g_ptr_array_add(arrays, g_steal_pointer(&inputs));
    survey->execute_seconds += fpv_seconds_since(start);
    return g_steal_pointer(&arrays);
}

static GPtrArray *slices_of(const GPtrArray *arrays, size_t first, GError **error)
{
    g_autoptr(GPtrArray) slices = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_array_unref);
    FPV_EACH(const FpvArray, array, arrays) {
        const size_t count = MIN(SLICE_INPUTS, array->count - first);
        const char *data = (const char *)array->data + first * fpv_types[array->type].size_bytes;
        FpvArray *slice = fpv_array_new_from_data(array->type, 1, &count, data, error);
        if (!slice)
            return NULL;
        g_ptr_array_add(slices, slice);
    }
    return g_steal_pointer(&slices);
}

static void measure_build(FpvBuildSurvey *build, FpvChunkErrors *of_chunk, FpvPiece piece)
{
    g_autofree double *errors = g_new(double, piece.count);
    fpv_tally_add(build->tally, errors, piece);
    FpvChunkErrors seen = *of_chunk;
    uint64_t checksum = 0;
    for (size_t i = 0; i < piece.count; i++) {
        checksum += fpv_random_bits(fpv_array_bits(piece.computed, i), piece.index_offset + i);
        if (errors[i] == FPV_NOT_MEASURED)
            continue;
        seen.measured++;
        seen.max_ulp = MAX(seen.max_ulp, errors[i]);
        seen.sum_ulp += errors[i];
    }
    *of_chunk = seen;
    build->checksum += checksum;
}

static bool measure_slice(FpvSurvey *survey, FpvChunkErrors *of_chunk, const GPtrArray *slices,
                          uint64_t first_input, GError **error)
{
    const unsigned count = survey->build_count;
    g_autoptr(FpvExact) exact = fpv_sweep_truth(&survey->truth, g_ptr_array_index(slices, count), error);
    if (exact && survey->answer.elements)
        fpv_fingerprint_add(&survey->answer, exact, NULL, first_input);
    for (unsigned build = 0; exact && build < count; build++) {
        const FpvArray *computed = g_ptr_array_index(slices, build);
        measure_build(&survey->builds[build], &of_chunk[build],
                      (FpvPiece){ computed, exact, 0, computed->count, .index_offset = first_input });
        for (unsigned earlier = 0; earlier < build; earlier++) {
            const FpvArray *other = g_ptr_array_index(slices, earlier);
            if (memcmp(other->data, computed->data, fpv_array_size_bytes(computed)) != 0)
                survey->differing[earlier * count + build] += fpv_count_differing(other, computed);
        }
    }
    return exact != NULL;
}

static bool survey_chunk(FpvSurvey *survey, Work *work, unsigned index, GError **error)
{
    const FpvChunk *chunk = &g_array_index(work->inputs->chunks, FpvChunk, index);
    g_autoptr(GPtrArray) arrays = run_builds(survey, work, chunk, error);
    const gint64 start = g_get_monotonic_time();
    for (size_t first = 0; arrays && first < chunk->input_count; first += SLICE_INPUTS) {
        g_autoptr(GPtrArray) slices = slices_of(arrays, first, error);
        if (!slices || !measure_slice(survey, &work->chunk_errors[index * survey->build_count], slices,
                                      chunk->first_input + first, error))
            return false;
        uint64_t done = __atomic_add_fetch(&work->inputs_done, MIN(SLICE_INPUTS, chunk->input_count - first),
                                           __ATOMIC_RELAXED);
        fpv_progress(work->preflight->options->progress, "sweeping",
                     (double)done / (double)work->inputs->count);
    }
    survey->reference_seconds += fpv_seconds_since(start);
    return arrays != NULL;
}

/* Keeps the failure of the lowest chunk, so that the message does not depend on the threads. */
static void record_failure(Work *work, unsigned index, GError *failure)
{
    const FpvChunk *chunk = &g_array_index(work->inputs->chunks, FpvChunk, index);
    g_prefix_error(&failure,
                   "on an input from %.9g to %.9g: ", fpv_inputs_value(work->inputs, chunk->first_input),
                   fpv_inputs_value(work->inputs, chunk->first_input + chunk->input_count - 1));
#pragma omp critical(fpv_survey_failure)
    if (index < work->failed_chunk) {
        g_clear_error(&work->failure);
        work->failure = g_steal_pointer(&failure);
        __atomic_store_n(&work->failed_chunk, index, __ATOMIC_RELAXED);
    }
    g_clear_error(&failure);
}

static GPtrArray *link_builds(const FpvVerification *preflight, GError **error)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (unsigned build = 0; !preflight->gpu && build < preflight->runs->len; build++) {
        GPtrArray *programs = fpv_run_programs(g_ptr_array_index(preflight->runs, build), error);
        if (!programs)
            return NULL;
        g_ptr_array_add(builds, programs);
    }
    return g_steal_pointer(&builds);
}

FpvSurvey *fpv_survey(const FpvInputs *inputs, FpvSweepTruth truth, const FpvTolerance *tolerance,
                      GError **error)
{
    g_autoptr(GPtrArray) programs = link_builds(truth.preflight, error);
    if (!programs)
        return NULL;
    g_autoptr(FpvSurvey) total = survey_new(truth, inputs, tolerance);
    total->chunk_errors = g_new0(FpvChunkErrors, inputs->chunks->len * total->build_count);
    Work work = { inputs, truth.preflight, programs, total->chunk_errors, .failed_chunk = G_MAXUINT };
#pragma omp parallel num_threads(fpv_thread_count(truth.preflight->options->threads))
    {
        FPV_WIDEST_MPFR_RANGE;
        g_autoptr(FpvSurvey) part = survey_new(truth, inputs, tolerance);
#pragma omp for schedule(dynamic) nowait
        for (unsigned index = 0; index < inputs->chunks->len; index++) {
            GError *failure = NULL;
            if (index < __atomic_load_n(&work.failed_chunk, __ATOMIC_RELAXED) &&
                !survey_chunk(part, &work, index, &failure))
                record_failure(&work, index, failure);
        }
#pragma omp critical(fpv_survey_merge)
        merge(total, part);
    }
    if (!work.failure)
        return g_steal_pointer(&total);
    g_propagate_error(error, work.failure);
    return NULL;
}
