#include "suite/snapshot.h"

#include "report/describe.h"
#include "result/schema.h"

#include <math.h>

enum { STORED_DIGITS = 6 };

static bool any_measured(const void *record)
{
    const FpvOutputSnapshot *output = record;
    return output->count > output->missed_zeros + output->non_finite + output->undecided + output->input_nans;
}

bool fpv_output_snapshot_has_figures(const FpvOutputSnapshot *output)
{
    FpvType type;
    return any_measured(output) && fpv_type_parse(&type, output->type) && fpv_types[type].is_float;
}

#define FPV_RECORD_TYPE FpvOutputSnapshot
static const FpvMember output_fields[] = {
    FPV_MEMBER(TEXT, build, REQUIRED),
    FPV_MEMBER(TEXT, flags),
    FPV_MEMBER(TEXT, output, REQUIRED),
    FPV_MEMBER(TEXT, type, REQUIRED),
    FPV_MEMBER(TEXT, hash),
    FPV_MEMBER(COUNT, count, REQUIRED),
    FPV_MEMBER(COUNT, missed_zeros),
    FPV_MEMBER(COUNT, non_finite),
    FPV_MEMBER(COUNT, undecided),
    FPV_MEMBER(COUNT, input_nans),
    FPV_MEMBER(COUNT, estimated),
    FPV_MEMBER(REAL, max_ulp, REQUIRED, .applies = any_measured),
    FPV_MEMBER(REAL, p99, REQUIRED, .applies = any_measured),
    FPV_MEMBER(REAL, mean_ulp, REQUIRED, .applies = any_measured),
    FPV_MEMBER(REAL, max_scaled_ulp, REQUIRED, .applies = any_measured),
    FPV_MEMBER(COUNT, differing),
    FPV_MEMBER(RECORD, noise, .schema = &fpv_noise_schema),
};
static const FpvSchema output_schema = FPV_SCHEMA(output_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvCaseRemarks
static const FpvMember remark_fields[] = {
    FPV_MEMBER(TEXT, verdict),  FPV_MEMBER(STRINGS, qualifications),   FPV_MEMBER(STRINGS, warnings),
    FPV_MEMBER(STRINGS, notes), FPV_MEMBER(STRINGS, unjudged_outputs),
};
static const FpvSchema remark_schema = FPV_SCHEMA(remark_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvSnapshot
static const FpvMember snapshot_fields[] = {
    FPV_MEMBER(TEXT, name, REQUIRED),
    FPV_MEMBER(TEXT, command, REQUIRED),
    FPV_MEMBER(TEXT, error),
    FPV_MEMBER(TEXT, device),
    FPV_MEMBER(TEXT, nvcc_version),
    FPV_MEMBER(TEXT, arch),
    FPV_MEMBER(TEXT, source_hash),
    FPV_MEMBER(TEXT, input_hash),
    FPV_MEMBER(TEXT, files_hash),
    FPV_MEMBER(STRINGS, findings),
    FPV_MEMBER(STRINGS, breaches),
    FPV_MEMBER(LIST, outputs, REQUIRED, .schema = &output_schema),
    FPV_MEMBER(LIST, answers, .schema = &fpv_answer_schema),
    FPV_MEMBER_AS(NULL, RECORD, remarks, ALWAYS, .schema = &remark_schema),
};
const FpvSchema fpv_snapshot_schema = FPV_SCHEMA(snapshot_fields);
/* Without the remarks, whose wording must not change a baseline. */
static const FpvSchema stored_schema = { sizeof(FpvSnapshot), snapshot_fields,
                                         G_N_ELEMENTS(snapshot_fields) - 1 };
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvBaseline
static const FpvMember baseline_fields[] = { FPV_MEMBER(LIST, cases, REQUIRED, .schema = &stored_schema) };
const FpvSchema fpv_baseline_schema = FPV_SCHEMA(baseline_fields);
const FpvDocumentKind fpv_baseline_kind = { .name = "baseline", .schema = &fpv_baseline_schema };

FpvSnapshot *fpv_snapshot_new(const char *name, const char *command)
{
    FpvSnapshot *snapshot = fpv_record_new(&fpv_snapshot_schema);
    snapshot->name = g_strdup(name);
    snapshot->command = g_strdup(command);
    return snapshot;
}

static void add_output(FpvSnapshot *snapshot, const FpvRunResult *run, const FpvOutputResult *output)
{
    const FpvStats *stats = &output->stats;
    *(FpvOutputSnapshot *)fpv_record_append(snapshot->outputs, &output_schema) = (FpvOutputSnapshot){
        .build = g_strdup(run->build),
        .flags = g_strdup(run->flags),
        .output = g_strdup(output->name),
        .type = g_strdup(fpv_types[stats->type].name),
        .hash = g_strdup(output->hash),
        .count = stats->count,
        .max_ulp = fpv_to_digits(stats->max_ulp, STORED_DIGITS),
        .p99 = fpv_to_digits(stats->p99, STORED_DIGITS),
        .mean_ulp = fpv_to_digits(stats->mean_ulp, STORED_DIGITS),
        .max_scaled_ulp = fpv_to_digits(stats->max_scaled_ulp, STORED_DIGITS),
        .missed_zeros = stats->missed_zeros,
        .non_finite = stats->non_finite,
        .undecided = stats->undecided,
        .input_nans = stats->input_nans,
        .estimated = stats->estimated,
        .differing = stats->differing,
        .noise = output->noise,
    };
}

static void add_remarks(FpvCaseRemarks *remarks, const FpvResult *result)
{
    remarks->verdict = g_strdup(fpv_judgement_names[fpv_result_judgement(result)]);
    g_ptr_array_extend_and_steal(remarks->qualifications, fpv_result_qualifications(result));
    FPV_EACH(const char, warning, result->warnings)
        fpv_strings_add(remarks->warnings, "%s", warning);
    FPV_EACH(const FpvRunResult, run, result->runs) {
        if (!run->bit_exact && fpv_result_device_text(result))
            fpv_strings_add(remarks->warnings,
                            "Not bit-exact: the figures are a model's, and a GPU's may differ.");
        FPV_EACH(const char, doubt, run->doubts)
            fpv_strings_add(remarks->warnings, "%s.", doubt);
    }
    FPV_EACH(const char, note, result->notes)
        fpv_strings_add(remarks->notes, "%s", note);
    FPV_EACH(const char, name, result->unjudged_outputs)
        fpv_strings_add(remarks->unjudged_outputs, "%s", name);
}

void fpv_snapshot_fill(FpvSnapshot *snapshot, const FpvResult *result)
{
    snapshot->device = g_strdup(fpv_result_device_text(result));
    snapshot->nvcc_version = g_strdup(result->nvcc_version);
    snapshot->arch = g_strdup(result->arch);
    snapshot->source_hash = g_strdup(result->source_hash);
    snapshot->input_hash = g_strdup(result->input_hash);
    FPV_EACH(const FpvFinding, finding, result->findings) {
        /* Without its folder, so that a baseline is the same wherever the suite is run from. */
        g_autofree char *file = finding->file ? g_path_get_basename(finding->file) : NULL;
        if (!finding->allowed)
            g_ptr_array_add(snapshot->findings,
                            fpv_finding_summary(&(FpvFinding){
                                .cause = finding->cause, .file = file, .line = finding->line }));
    }
    FPV_EACH(const char, breach, result->breaches)
        g_ptr_array_add(snapshot->breaches, g_strdup(breach));
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            add_output(snapshot, run, output);
    FPV_EACH(const FpvAnswer, answer, result->answers)
        fpv_answers_add(snapshot->answers, answer->output, answer->type, answer->steps, &answer->fingerprint);
    add_remarks(&snapshot->remarks, result);
}

FpvOutputSnapshot *fpv_snapshot_find(const FpvSnapshot *snapshot, const FpvOutputSnapshot *like)
{
    FPV_EACH(FpvOutputSnapshot, output, snapshot->outputs)
        if (g_str_equal(output->build, like->build) && g_str_equal(output->output, like->output))
            return output;
    return NULL;
}

bool fpv_snapshots_have_same_bits(const FpvSnapshot *a, const FpvSnapshot *b)
{
    FPV_EACH(const FpvOutputSnapshot, output, a->outputs) {
        const FpvOutputSnapshot *other = fpv_snapshot_find(b, output);
        if (!other || !output->hash || g_strcmp0(output->hash, other->hash) != 0)
            return false;
    }
    return a->outputs->len == b->outputs->len;
}

static void fold(FpvOutputSnapshot *into, const FpvOutputSnapshot *output, double (*pick)(double, double))
{
    into->max_ulp = pick(into->max_ulp, output->max_ulp);
    into->p99 = pick(into->p99, output->p99);
    into->mean_ulp = pick(into->mean_ulp, output->mean_ulp);
    into->max_scaled_ulp = pick(into->max_scaled_ulp, output->max_scaled_ulp);
}

void fpv_snapshot_add_noise(FpvSnapshot *snapshot, const GPtrArray *repeats)
{
    FPV_EACH(FpvOutputSnapshot, output, snapshot->outputs) {
        FpvOutputSnapshot least = *output, most = *output;
        bool varies = false;
        FPV_EACH(const FpvSnapshot, repeat, repeats) {
            const FpvOutputSnapshot *again = fpv_snapshot_find(repeat, output);
            if (!again)
                continue;
            varies |= g_strcmp0(again->hash, output->hash) != 0;
            fold(&least, again, fmin);
            fold(&most, again, fmax);
        }
        const FpvNoise known = output->noise;
        if (varies)
            output->noise =
                (FpvNoise){ known.runs + repeats->len + 1, fmax(known.max_ulp, most.max_ulp - least.max_ulp),
                            fmax(known.p99, most.p99 - least.p99),
                            fmax(known.mean_ulp, most.mean_ulp - least.mean_ulp),
                            fmax(known.max_scaled_ulp, most.max_scaled_ulp - least.max_scaled_ulp) };
    }
}

FpvOutputSnapshot fpv_snapshot_worst(const FpvSnapshot *snapshot)
{
    FpvOutputSnapshot worst = { .max_ulp = NAN, .p99 = NAN, .mean_ulp = NAN, .max_scaled_ulp = NAN };
    FPV_EACH(const FpvOutputSnapshot, output, snapshot->outputs)
        if (fpv_output_snapshot_has_figures(output))
            fold(&worst, output, fmax);
    return worst;
}
