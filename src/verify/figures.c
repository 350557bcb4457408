/* Each run's statistics, and how the runs differ. */
#include "result/schema.h"
#include "verify/given.h"
#include "verify/stages.h"

enum { MOST_RUNS_PAIRED = 4 };

void fpv_measure_run(const FpvVerification *verification, FpvBuildRun *run)
{
    const FpvVerifyOptions *options = verification->options;
    FPV_EACH_IN(const unsigned, buffer, verification->outputs) {
        fpv_run_measure_output(
            run->result, fpv_job_buffer(run->job, *buffer)->name, fpv_outcome_buffer(run->outcome, *buffer),
            g_ptr_array_index(verification->exact, *buffer), &options->limits, options->threads);
        FpvOutputResult *output = run->result->outputs->pdata[run->result->outputs->len - 1];
        output->parameter = g_strdup(fpv_buffer_parameter(verification, *buffer));
    }
    if (verification->task.measure)
        verification->task.measure(run->result, verification->task.reference.context, run->outcome,
                                   verification->exact);
}

/* An element that nothing writes keeps its start, but outside a sample it is not known whether anything does.
 */
void fpv_record_answers(const FpvVerification *verification)
{
    const FpvRecording *recording = ((const FpvBuildRun *)verification->runs->pdata[0])->recording;
    FPV_EACH_IN(const unsigned, buffer, verification->outputs) {
        const FpvExact *exact = verification->exact->pdata[*buffer];
        const unsigned allocation = fpv_mark_shows(fpv_recording_last_mark(recording), *buffer);
        FpvFingerprint fingerprint = { .elements = exact->count };
        fpv_fingerprint_add(
            &fingerprint, exact,
            verification->blocks ? NULL : fpv_job_buffer(verification->job, allocation)->initial, 0);
        fpv_answers_add(verification->result->answers, fpv_job_buffer(verification->job, *buffer)->name,
                        fpv_types[exact->type].name, recording->mark_count, &fingerprint);
    }
}

static void compare_pair(const FpvVerification *verification, const FpvBuildRun *first,
                         const FpvBuildRun *second)
{
    for (unsigned i = 0; i < verification->outputs->len; i++) {
        const unsigned buffer = fpv_verification_output(verification, i);
        FpvBuildDifference *difference =
            fpv_record_append(verification->result->differences, &fpv_difference_schema);
        difference->output = g_strdup(fpv_job_buffer(first->job, buffer)->name);
        difference->first = g_strdup(first->name);
        difference->second = g_strdup(second->name);
        difference->count =
            ((const FpvOutputResult *)g_ptr_array_index(first->result->outputs, i))->stats.count;
        difference->differing = fpv_count_differing_in(
            fpv_outcome_buffer(first->outcome, buffer), fpv_outcome_buffer(second->outcome, buffer),
            g_ptr_array_index(verification->exact, buffer), verification->options->threads);
    }
}

void fpv_compare_runs(const FpvVerification *verification)
{
    const GPtrArray *runs = verification->runs;
    const unsigned firsts = runs->len <= MOST_RUNS_PAIRED ? runs->len : 1;
    for (unsigned first = 0; first < firsts; first++)
        for (unsigned second = first + 1; second < runs->len; second++)
            compare_pair(verification, g_ptr_array_index(runs, first), g_ptr_array_index(runs, second));
}
