/* The kernels of a whole program against those of its baseline. */
#include "result/program.h"
#include "result/words.h"
#include "suite/verdict.h"

static void note_new_outputs(FpvCaseVerdict *verdict, const FpvSnapshot *before, const FpvKernelUse *kernel)
{
    const FpvSnapshot *now = &verdict->now;
    FPV_EACH(const FpvOutputSnapshot, output, now->outputs) {
        if (g_strcmp0(output->kernel, kernel->label) != 0 || output->count == 0 ||
            fpv_snapshot_find(before, now, output))
            continue;
        g_autofree char *label = fpv_output_snapshot_label(output);
        fpv_strings_add(now->remarks.qualifications, "the baseline has no output %s to compare with", label);
        return;
    }
}

void fpv_case_compare_kernels(FpvCaseVerdict *verdict, const FpvSnapshot *before)
{
    const FpvSnapshot *now = &verdict->now;
    g_autoptr(GPtrArray) added = g_ptr_array_new(), recounted = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const FpvKernelUse, old, before->kernels)
        if (!fpv_snapshot_find_kernel(now, before, old->label))
            fpv_strings_add(old->is_library ? verdict->changes : verdict->reasons,
                            "kernel %s is no longer launched", old->label);
    FPV_EACH(const FpvKernelUse, kernel, now->kernels) {
        const FpvKernelUse *old = fpv_snapshot_find_kernel(before, now, kernel->label);
        if (!old && kernel->is_library)
            fpv_strings_add(verdict->changes, "kernel %s is new", kernel->label);
        else if (!old)
            g_ptr_array_add(added, kernel->label);
        else if (old->launches != kernel->launches)
            fpv_strings_add(recounted, "%s (%s → %s)", kernel->label, fpv_count(old->launches).text,
                            fpv_count(kernel->launches).text);
        if (old && !kernel->is_library)
            note_new_outputs(verdict, before, kernel);
    }
    g_autofree char *new_ones = fpv_first_few(added), *counts = fpv_first_few(recounted);
    if (added->len > 0) {
        fpv_strings_add(verdict->changes, "new %s %s", added->len == 1 ? "kernel" : "kernels", new_ones);
        fpv_strings_add(now->remarks.qualifications, "the baseline has nothing to compare %s with", new_ones);
    }
    if (recounted->len > 0)
        fpv_strings_add(verdict->changes, "launches of %s", counts);
}
