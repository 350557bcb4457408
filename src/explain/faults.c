/* Memory faults come from the verification, one for each line or pair of lines. */
#include "explain/rules.h"

#include <inttypes.h>

static FpvFinding *earlier_race_of_same_write(const GPtrArray *findings, const FpvFinding *race)
{
    FPV_EACH(FpvFinding, other, findings)
        if (other->cause == FPV_CAUSE_RACE && other->line == race->line &&
            !g_strcmp0(other->file, race->file))
            return other == race ? NULL : other;
    return NULL;
}

static void fold_races(GPtrArray *findings)
{
    for (unsigned i = 0; i < findings->len; i++) {
        const FpvFinding *race = findings->pdata[i];
        FpvFinding *root = race->cause == FPV_CAUSE_RACE ? earlier_race_of_same_write(findings, race) : NULL;
        if (!root || !race->file)
            continue;
        fpv_strings_add(root->consequences, "race with %s:%" PRIu64 " too",
                        race->other_file ? race->other_file : race->file, race->other_line);
        g_ptr_array_remove_index(findings, i--);
    }
}

void fpv_fold_faults(FpvInquiry *inquiry)
{
    FpvResult *result = inquiry->result;
    fold_races(result->findings);
    size_t undecided = 0;
    FPV_EACH(const FpvOutputResult, output, ((const FpvRunResult *)result->runs->pdata[0])->outputs)
        undecided += output->stats.undecided;
    g_autoptr(GPtrArray) uncounted = g_ptr_array_new();
    FPV_EACH(FpvFinding, finding, result->findings)
        if (!finding->has_affected && fpv_fault_leaves_undecided(finding))
            g_ptr_array_add(uncounted, finding);
    if (uncounted->len == 1) {
        FpvFinding *only = uncounted->pdata[0];
        only->has_affected = true;
        only->affected = undecided;
    } else if (uncounted->len > 1) {
        fpv_strings_add(result->notes, "Output elements that depend on one or more of these faults: %zu.",
                        undecided);
    }
}
