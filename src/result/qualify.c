/* What limits a verdict. */
#include "result/result.h"
#include "result/words.h"

#include <inttypes.h>

static void add_count(GPtrArray *clauses, uint64_t count, const char *of_one, const char *of_many)
{
    if (count > 0)
        fpv_strings_add(clauses, "%" PRIu64 " %s", count, count == 1 ? of_one : of_many);
}

/* Builds share their exact values, so a count is that of the build with the most, not the sum. */
static uint64_t count_at(const FpvResult *result, size_t stats_offset)
{
    uint64_t most = 0;
    FPV_EACH(const FpvRunResult, run, result->runs) {
        uint64_t count = 0;
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            count += G_STRUCT_MEMBER(size_t, &output->stats, stats_offset);
        most = MAX(most, count);
    }
    return most;
}

static void add_elements_apart(GPtrArray *clauses, const FpvResult *result)
{
    const uint64_t undecided = count_at(result, offsetof(FpvStats, undecided));
    add_count(clauses, count_at(result, offsetof(FpvStats, estimated)),
              "exact value is estimated, not proven", "exact values are estimated, not proven");
    add_count(clauses, undecided, "element is undecided", "elements are undecided");
    if (undecided > 0 && result->reference.undecided_from_step > 0)
        fpv_strings_add(clauses, "the exact result is undecided from step %" PRIu64 " on",
                        result->reference.undecided_from_step);
    add_count(clauses, count_at(result, offsetof(FpvStats, input_nans)), "NaN came from the inputs",
              "NaNs came from the inputs");
}

static bool is_measured_in_some_run(const FpvResult *result, const char *name)
{
    FPV_EACH(const FpvRunResult, run, result->runs) {
        const FpvOutputResult *output = fpv_run_find_output(run, name);
        if (output && fpv_compared_count(&output->stats) > 0)
            return true;
    }
    return false;
}

static void add_unmeasured_outputs(GPtrArray *clauses, const FpvResult *result)
{
    g_autoptr(GPtrArray) gaps = g_ptr_array_new_with_free_func(g_free);
    bool any_compared = false;
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs) {
            if (fpv_compared_count(&output->stats) > 0)
                any_compared = true;
            else if (is_measured_in_some_run(result, output->name))
                fpv_strings_add(gaps, "%s was measured in %s", output->name, run->build);
            else
                fpv_strings_add(gaps, "%s was measured", output->name);
        }
    if (!any_compared) {
        fpv_strings_add(clauses, "nothing was measured");
        return;
    }
    FPV_EACH(const char, gap, gaps)
        fpv_strings_add(clauses, "nothing of output %s", gap);
}

static void add_unjudged_outputs(GPtrArray *clauses, const FpvResult *result)
{
    if (result->unjudged_outputs->len == 0 || result->runs->len == 0)
        return;
    const GPtrArray *outputs = ((const FpvRunResult *)result->runs->pdata[0])->outputs;
    g_autoptr(GString) judged = g_string_new(NULL), others = g_string_new(NULL);
    FPV_EACH(const FpvOutputResult, output, outputs)
        fpv_append_item(judged, ", ", "%s", output->name);
    FPV_EACH(const char, name, result->unjudged_outputs)
        fpv_append_item(others, ", ", "%s", name);
    fpv_strings_add(clauses, "only %s %s %s judged, not %s", outputs->len == 1 ? "output" : "outputs",
                    judged->str, outputs->len == 1 ? "was" : "were", others->str);
}

GPtrArray *fpv_result_qualifications(const FpvResult *result)
{
    GPtrArray *clauses = g_ptr_array_new_with_free_func(g_free);
    add_unmeasured_outputs(clauses, result);
    add_elements_apart(clauses, result);
    add_unjudged_outputs(clauses, result);
    FPV_EACH(const char, name, result->unset_symbols)
        fpv_strings_add(clauses, "%s was never set", name);
    if (result->lacks_fence)
        fpv_strings_add(clauses, "a fence is missing, so a GPU may read old values");
    if (result->holds_for_one_order)
        fpv_strings_add(clauses, "the result holds for the emulator's order of threads");
    FPV_EACH(const char, name, result->order_dependent)
        fpv_strings_add(clauses, "output %s has other values in other orders", name);
    add_count(clauses, result->unexplained, "wrong element has no proven cause",
              "wrong elements have no proven cause");
    const FpvSampling *sampling = &result->sampling;
    if (sampling->checked < sampling->total)
        fpv_strings_add(clauses, "only a sample of %" PRIu64 " of %" PRIu64 " %s was checked",
                        sampling->checked, sampling->total, sampling->unit ? sampling->unit : "parts");
    uint64_t allowed = 0;
    FPV_EACH(const FpvFinding, finding, result->findings)
        allowed += finding->allowed;
    add_count(clauses, allowed, "finding allowed", "findings allowed");
    return clauses;
}
