#include "suite/verdict.h"

#include "result/words.h"

#include <math.h>

/* A spread over a few runs understates what the next run may do. */
static const double noise_factor = 3;

const char *const fpv_case_outcome_names[FPV_CASE_OUTCOME_COUNT + 1] = { "same",    "changed", "better",
                                                                         "new",     "worse",   "different",
                                                                         "missing", "failed",  NULL };

#define FPV_RECORD_TYPE FpvCaseFile
static const FpvMember file_fields[] = { FPV_MEMBER(TEXT, path, REQUIRED), FPV_MEMBER(TEXT, hash, REQUIRED) };
static const FpvSchema file_schema = FPV_SCHEMA(file_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvCaseVerdict
static const FpvMember verdict_fields[] = {
    FPV_MEMBER(CHOICE, outcome, REQUIRED, .names = fpv_case_outcome_names),
    FPV_MEMBER(STRINGS, reasons, ALWAYS),
    FPV_MEMBER(STRINGS, changes, ALWAYS),
    FPV_MEMBER(REAL, baseline_max_ulp, OPTIONAL),
    FPV_MEMBER(REAL, seconds, ALWAYS),
    FPV_MEMBER_AS(NULL, RECORD, now, ALWAYS, .schema = &fpv_snapshot_schema),
    FPV_MEMBER(LIST, files, .schema = &file_schema),
};
static const FpvSchema verdict_schema = FPV_SCHEMA(verdict_fields);
#undef FPV_RECORD_TYPE

static json_t *write_passed(const void *regression)
{
    return json_boolean(fpv_regression_passed(regression));
}

static json_t *write_verdict(const void *regression)
{
    return json_string(fpv_judgement_names[fpv_regression_judgement(regression)]);
}

#define FPV_RECORD_TYPE FpvRegression
static const FpvMember regression_fields[] = {
    FPV_MEMBER_CODED("passed", write_passed, NULL),
    FPV_MEMBER_CODED("verdict", write_verdict, NULL),
    FPV_MEMBER(TEXT, suite, REQUIRED),
    FPV_MEMBER(TEXT, baseline),
    FPV_MEMBER(TEXT, shard),
    FPV_MEMBER(STRINGS, options),
    FPV_MEMBER(FLAG, lists_files),
    FPV_MEMBER(FLAG, had_baseline, ALWAYS),
    FPV_MEMBER(FLAG, updated, ALWAYS),
    FPV_MEMBER(LIST, cases, REQUIRED, .schema = &verdict_schema),
};
static const FpvSchema regression_schema = FPV_SCHEMA(regression_fields);
const FpvDocumentKind fpv_regression_kind = { .name = "regression", .schema = &regression_schema };

/* What moved in one output. */
typedef struct {
    GString *worse, *better;
} Movement;

static void compare_figure(Movement moved, const char *name, double before, double now, double slack)
{
    if (now != before && (!isfinite(before) || !(fabs(now - before) <= slack)))
        fpv_append_item(now < before ? moved.better : moved.worse, ", ", "%s %s → %s", name,
                        fpv_figure(before).text, fpv_figure(now).text);
}

static void compare_count(Movement moved, const char *name, uint64_t before, uint64_t now, double slack)
{
    if ((double)(MAX(now, before) - MIN(now, before)) > slack)
        fpv_append_item(now < before ? moved.better : moved.worse, ", ", "%s %s → %s", name,
                        fpv_count(before).text, fpv_count(now).text);
}

static void compare_figures(Movement moved, const FpvOutputSnapshot *before, const FpvOutputSnapshot *now,
                            const FpvDrift *drift)
{
#define COMPARE(name, figure, fraction)                                                                      \
    compare_figure(moved, name, before->figure, now->figure,                                                 \
                   fmax(before->figure *fraction, drift->ulp) +                                              \
                       noise_factor * fmax(before->noise.figure, now->noise.figure))
    COMPARE("max ULP", max_ulp, drift->max);
    COMPARE("scaled", max_scaled_ulp, drift->max);
    COMPARE("p99", p99, drift->p99);
    COMPARE("mean", mean_ulp, drift->mean);
#undef COMPARE
}

static void compare_distribution(Movement moved, const FpvOutputSnapshot *before,
                                 const FpvOutputSnapshot *now, const FpvDrift *drift)
{
    const bool had_figures = fpv_output_snapshot_has_figures(before);
    if (had_figures != fpv_output_snapshot_has_figures(now))
        fpv_append_item(had_figures ? moved.worse : moved.better, ", ", "%s is measured",
                        had_figures ? "nothing" : "something");
    else if (had_figures)
        compare_figures(moved, before, now, drift);
    compare_count(moved, "missed zeros", before->missed_zeros, now->missed_zeros, drift->count);
    compare_count(moved, "non-finite", before->non_finite, now->non_finite, drift->count);
    compare_count(moved, "undecided", before->undecided, now->undecided, drift->count);
    compare_count(moved, "wrong integers", before->differing, now->differing, drift->count);
}

static void compare_outputs(GPtrArray *worse, GPtrArray *better, const FpvSnapshot *before,
                            const FpvSnapshot *now, const FpvDrift *drift)
{
    FPV_EACH(const FpvOutputSnapshot, old, before->outputs) {
        if (old->is_library || (old->kernel && !fpv_snapshot_find_kernel(now, before, old->kernel)))
            continue;
        const FpvOutputSnapshot *output = fpv_snapshot_find(now, before, old);
        g_autofree char *label = fpv_output_snapshot_label(old);
        g_autoptr(GString) lost = g_string_new(NULL), gained = g_string_new(NULL);
        if (!output)
            g_string_append(lost, "it is no longer there");
        else if (!g_str_equal(old->type, output->type))
            g_string_append_printf(lost, "its type went from %s to %s, whose ULPs do not compare", old->type,
                                   output->type);
        else
            compare_distribution((Movement){ lost, gained }, old, output, drift);
        /* A solver that needs fewer launches is no worse for that. */
        if (output && output->count < old->count && output->launches >= old->launches &&
            g_str_equal(before->command, now->command))
            fpv_append_item(lost, ", ", "elements written %s → %s", fpv_count(old->count).text,
                            fpv_count(output->count).text);
        if (lost->len > 0)
            fpv_strings_add(worse, "%s, output %s: %s", old->build, label, lost->str);
        if (gained->len > 0)
            fpv_strings_add(better, "%s, output %s: %s", old->build, label, gained->str);
    }
}

/* Findings are matched by cause and kernel alone, since any edit moves their lines. */
static guint count_with_cause_of(const GPtrArray *findings, const char *finding)
{
    const size_t length = strcspn(finding, " ");
    guint count = 0;
    FPV_EACH(const char, other, findings)
        count += strcspn(other, " ") == length && strncmp(other, finding, length) == 0 &&
                 g_strcmp0(strstr(other, FPV_IN_KERNEL), strstr(finding, FPV_IN_KERNEL)) == 0;
    return count;
}

static void add_surplus_findings(GPtrArray *reasons, const char *label, const GPtrArray *these,
                                 const GPtrArray *those)
{
    FPV_EACH(const char, finding, these)
        if (count_with_cause_of(these, finding) > count_with_cause_of(those, finding))
            fpv_strings_add(reasons, "%s: %s", label, finding);
}

static void note_change(GPtrArray *changes, const char *what, const char *before, const char *now)
{
    if (g_strcmp0(before, now) != 0)
        fpv_strings_add(changes, "%s (%s → %s)", what, before ? before : "none", now ? now : "none");
}

static void note_changes(GPtrArray *changes, const FpvSnapshot *before, const FpvSnapshot *now)
{
    if (g_strcmp0(before->source_hash, now->source_hash) != 0)
        fpv_strings_add(changes, "source");
    if (g_strcmp0(before->input_hash, now->input_hash) != 0)
        fpv_strings_add(changes, "inputs");
    /* A source or an input of its own is among the files, and says more. */
    if (changes->len == 0 && before->files_hash && now->files_hash &&
        !g_str_equal(before->files_hash, now->files_hash))
        fpv_strings_add(changes, "a header or another file that it reads");
    note_change(changes, "nvcc", before->nvcc_version, now->nvcc_version);
    note_change(changes, "device", before->device, now->device);
    note_change(changes, "architecture", before->arch, now->arch);
    note_change(changes, "command", before->command, now->command);
    note_change(changes, "the program's status", fpv_count(before->status).text, fpv_count(now->status).text);
    FPV_EACH(const FpvOutputSnapshot, output, now->outputs) {
        const FpvOutputSnapshot *old = fpv_snapshot_find(before, now, output);
        if (old)
            note_change(changes, "flags", old->flags, output->flags);
    }
}

static FpvCaseOutcome classify(FpvCaseVerdict *verdict, const FpvSnapshot *before, const FpvDrift *drift)
{
    const FpvSnapshot *now = &verdict->now;
    if (now->error)
        return FPV_CASE_FAILED;
    const bool is_different = before && fpv_case_compare_answers(verdict, before);
    FPV_EACH(const char, breach, now->breaches)
        fpv_strings_add(verdict->reasons, "%s", breach);
    if (!before) {
        FPV_EACH(const char, finding, now->findings)
            fpv_strings_add(verdict->reasons, "finding: %s", finding);
        return FPV_CASE_NEW;
    }
    note_changes(verdict->changes, before, now);
    fpv_case_compare_kernels(verdict, before);
    g_autoptr(GPtrArray) better = g_ptr_array_new_with_free_func(g_free);
    add_surplus_findings(verdict->reasons, "new finding", now->findings, before->findings);
    add_surplus_findings(better, "finding gone", before->findings, now->findings);
    compare_outputs(verdict->reasons, better, before, now, drift);
    if (verdict->reasons->len > 0)
        return is_different ? FPV_CASE_DIFFERENT : FPV_CASE_WORSE;
    if (better->len == 0)
        return fpv_snapshots_have_same_bits(before, now) ? FPV_CASE_SAME : FPV_CASE_CHANGED;
    g_ptr_array_extend_and_steal(verdict->reasons, g_steal_pointer(&better));
    return FPV_CASE_BETTER;
}

FpvCaseVerdict *fpv_regression_add(FpvRegression *regression, FpvSnapshot *now)
{
    FpvCaseVerdict *verdict = fpv_record_append(regression->cases, &verdict_schema);
    const FpvSnapshot empty = verdict->now;
    verdict->now = *now;
    *now = empty;
    return verdict;
}

void fpv_case_judge(FpvCaseVerdict *verdict, const FpvSnapshot *before, const FpvDrift *drift)
{
    verdict->baseline_max_ulp = before ? fpv_snapshot_worst(before).max_ulp : NAN;
    verdict->outcome = classify(verdict, before, drift);
    if (before && !before->files_hash && verdict->now.files_hash && verdict->outcome != FPV_CASE_SAME &&
        verdict->changes->len == 0)
        fpv_strings_add(verdict->changes,
                        "perhaps a header or another file that it reads: the baseline has no hash of them");
}

void fpv_regression_add_missing(FpvRegression *regression, const FpvSnapshot *before)
{
    g_autoptr(FpvSnapshot) none = fpv_snapshot_new(before->name, before->command);
    FpvCaseVerdict *verdict = fpv_regression_add(regression, none);
    verdict->baseline_max_ulp = fpv_snapshot_worst(before).max_ulp;
    verdict->outcome = FPV_CASE_MISSING;
    fpv_strings_add(verdict->reasons, "it is in the baseline, and no longer in the suite");
}

void fpv_case_add_file(FpvCaseVerdict *verdict, const char *path, const char *hash)
{
    *(FpvCaseFile *)fpv_record_append(verdict->files, &file_schema) =
        (FpvCaseFile){ g_strdup(path), g_strdup(hash) };
}

bool fpv_case_can_be_stored(const FpvCaseVerdict *verdict)
{
    return fpv_case_ran(verdict->outcome) && verdict->now.breaches->len == 0;
}

bool fpv_case_fails(const FpvRegression *regression, const FpvCaseVerdict *verdict)
{
    if (regression->updated)
        return verdict->outcome != FPV_CASE_MISSING && !fpv_case_can_be_stored(verdict);
    /* With nothing to compare it to, a case fails as its command would. */
    return verdict->outcome == FPV_CASE_NEW ? verdict->reasons->len > 0 : !fpv_case_held(verdict->outcome);
}

bool fpv_regression_passed(const FpvRegression *regression)
{
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases)
        if (fpv_case_fails(regression, verdict))
            return false;
    return true;
}

/* Estimates, carried ones, --only and cuBLAS have a clause each, but leave no judged element unmeasured. */
static bool has_unchecked_part(const FpvSnapshot *snapshot)
{
    bool is_estimated[2] = { false, false }, has_library = false, has_judged = false;
    FPV_EACH(const FpvOutputSnapshot, output, snapshot->outputs) {
        is_estimated[output->is_carried] |= output->estimated > 0 && !output->is_library;
        has_judged |= output->count > 0 && !output->is_library;
    }
    FPV_EACH(const FpvKernelUse, kernel, snapshot->kernels)
        has_library |= kernel->is_library;
    const guint harmless_clauses = is_estimated[false] + is_estimated[true] + (has_library && has_judged) +
                                   (snapshot->remarks.unjudged_outputs->len > 0);
    return snapshot->remarks.qualifications->len > harmless_clauses;
}

static bool is_checked(const FpvCaseVerdict *verdict)
{
    if (g_strcmp0(verdict->now.remarks.verdict, fpv_judgement_names[FPV_JUDGED_PASS]) == 0)
        return true;
    return verdict->outcome != FPV_CASE_NEW && verdict->now.findings->len == 0 &&
           !has_unchecked_part(&verdict->now);
}

FpvJudgement fpv_regression_judgement(const FpvRegression *regression)
{
    bool all_checked = regression->cases->len > 0;
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases)
        all_checked &= is_checked(verdict);
    return !fpv_regression_passed(regression) ? FPV_JUDGED_FAIL
           : all_checked                      ? FPV_JUDGED_PASS
                                              : FPV_JUDGED_MEASURED;
}
