/* What limits a verdict. */
#include "result/carried.h"
#include "result/program.h"
#include "result/words.h"

#include <inttypes.h>

static void add_count(GPtrArray *clauses, uint64_t count, const char *of_one, const char *of_many)
{
    if (count > 0)
        fpv_strings_add(clauses, "%" PRIu64 " %s", count, count == 1 ? of_one : of_many);
}

/* Builds share their exact values, so a count is that of the build with the most, not the sum. */
static uint64_t count_at(const FpvResult *result, size_t stats_offset, bool carried)
{
    uint64_t most = 0;
    FPV_EACH(const FpvRunResult, run, result->runs) {
        uint64_t count = 0;
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            if (!output->is_library && output->is_carried == carried)
                count += G_STRUCT_MEMBER(size_t, &output->stats, stats_offset);
        most = MAX(most, count);
    }
    return most;
}

static void add_elements_apart(GPtrArray *clauses, const FpvResult *result)
{
    const uint64_t undecided = count_at(result, offsetof(FpvStats, undecided), false);
    add_count(clauses, count_at(result, offsetof(FpvStats, estimated), false),
              "exact value is estimated, not proven", "exact values are estimated, not proven");
    add_count(clauses, undecided, "element is undecided", "elements are undecided");
    if (undecided > 0 && result->reference.undecided_from_step > 0)
        fpv_strings_add(clauses, "the exact result is undecided from step %" PRIu64 " on",
                        result->reference.undecided_from_step);
    add_count(clauses, count_at(result, offsetof(FpvStats, input_nans), false), "NaN came from the inputs",
              "NaNs came from the inputs");
    add_count(clauses, count_at(result, offsetof(FpvStats, estimated), true),
              "carried value is estimated, not proven", "carried values are estimated, not proven");
    add_count(clauses, count_at(result, offsetof(FpvStats, undecided), true), "carried value is undecided",
              "carried values are undecided");
}

static bool is_measured_in_some_run(const FpvResult *result, const FpvOutputResult *like)
{
    FPV_EACH(const FpvRunResult, run, result->runs) {
        const FpvOutputResult *output = fpv_run_find_output(run, like);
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
            any_compared |= fpv_compared_count(&output->stats) > 0;
            if (fpv_compared_count(&output->stats) > 0 || output->is_library ||
                (result->is_of_program && output->stats.count == 0))
                continue;
            g_autofree char *label = fpv_output_label(result, output);
            if (is_measured_in_some_run(result, output))
                fpv_strings_add(gaps, "%s was measured in %s", label, run->build);
            else
                fpv_strings_add(gaps, "%s was measured", label);
        }
    if (!any_compared) {
        fpv_strings_add(clauses, "nothing was measured");
        return;
    }
    if (result->is_of_program && gaps->len > 1)
        fpv_strings_add(clauses, "nothing of output %s, nor of %u more", (char *)gaps->pdata[0],
                        gaps->len - 1);
    else
        FPV_EACH(const char, gap, gaps)
            fpv_strings_add(clauses, "nothing of output %s", gap);
}

static void add_kernels_apart(GPtrArray *clauses, const FpvResult *result)
{
    g_autoptr(GPtrArray) plain = g_ptr_array_new();
    bool has_library = false, has_grown = false;
    FPV_EACH(const FpvKernelUse, kernel, result->program.kernels) {
        has_library |= kernel->is_library;
        if (kernel->is_plain && !kernel->is_library)
            g_ptr_array_add(plain, (char *)fpv_kernel_label(result, kernel->name));
    }
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            has_grown |= fpv_carried_growth(result, output) != FPV_CARRIED_SOUND;
    g_autofree char *names = fpv_first_few(plain);
    if (plain->len > 0)
        fpv_strings_add(clauses, "the data of %s was so plain that nothing rounded", names);
    if (has_library)
        fpv_strings_add(clauses, "cuBLAS is not judged");
    if (has_grown)
        fpv_strings_add(clauses, "carried error is past explain's limit, and is not traced to a line");
    if (fpv_carried_nothing(result))
        fpv_strings_add(clauses, "no carried error was judged");
}

static void add_sampling(GPtrArray *clauses, const FpvResult *result)
{
    const FpvSampling *sampling = &result->sampling;
    if (sampling->checked >= sampling->total)
        return;
    if (result->is_of_program)
        fpv_strings_add(clauses, "only %" PRIu64 " of %" PRIu64 " launches %s checked", sampling->checked,
                        sampling->total, sampling->checked == 1 ? "was" : "were");
    else
        fpv_strings_add(clauses, "only a sample of %" PRIu64 " of %" PRIu64 " %s was checked",
                        sampling->checked, sampling->total, sampling->unit ? sampling->unit : "parts");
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
    FPV_EACH(const char, clause, result->program.reservations)
        fpv_strings_add(clauses, "%s", clause);
    if (result->lacks_fence)
        fpv_strings_add(clauses, "a fence is missing, so a GPU may read old values");
    if (result->holds_for_one_order)
        fpv_strings_add(clauses, "the result holds for the emulator's order of threads");
    FPV_EACH(const char, name, result->order_dependent)
        fpv_strings_add(clauses, "output %s has other values in other orders", name);
    add_count(clauses, result->unexplained, "wrong element has no proven cause",
              "wrong elements have no proven cause");
    add_sampling(clauses, result);
    add_kernels_apart(clauses, result);
    uint64_t allowed = 0;
    FPV_EACH(const FpvFinding, finding, result->findings)
        if (finding->cause == FPV_CAUSE_HOST_DIVERGENCE)
            fpv_strings_add(clauses, "the builds' hosts part ways");
        else
            allowed += finding->allowed;
    add_count(clauses, allowed, "finding allowed", "findings allowed");
    return clauses;
}
