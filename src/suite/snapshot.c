#include "suite/snapshot.h"

#include "report/describe.h"
#include "result/program.h"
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
    FPV_MEMBER(TEXT, kernel),
    FPV_MEMBER(TEXT, output, REQUIRED),
    FPV_MEMBER_AS("carried", FLAG, is_carried),
    FPV_MEMBER_AS("library", FLAG, is_library),
    FPV_MEMBER(COUNT, launches),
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

#define FPV_RECORD_TYPE FpvKernelUse
static const FpvMember kernel_fields[] = {
    FPV_MEMBER(TEXT, label, REQUIRED),
    FPV_MEMBER(TEXT, name, REQUIRED),
    FPV_MEMBER(COUNT, launches, ALWAYS),
    FPV_MEMBER_AS("library", FLAG, is_library),
};
static const FpvSchema kernel_schema = FPV_SCHEMA(kernel_fields);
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
    FPV_MEMBER(COUNT, status),
    FPV_MEMBER(LIST, kernels, .schema = &kernel_schema),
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

static void add_output(FpvSnapshot *snapshot, const FpvResult *result, const FpvRunResult *run,
                       const FpvOutputResult *output)
{
    const FpvStats *stats = &output->stats;
    *(FpvOutputSnapshot *)fpv_record_append(snapshot->outputs, &output_schema) = (FpvOutputSnapshot){
        .build = g_strdup(run->build),
        .flags = g_strdup(run->flags),
        .output = g_strdup(output->name),
        .type = g_strdup(fpv_types[stats->type].name),
        .hash = g_strdup(output->hash),
        .kernel = g_strdup(fpv_kernel_label(result, output->kernel)),
        .is_carried = output->is_carried,
        .is_library = output->is_library,
        .count = stats->count,
        .launches = output->launches,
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

static void add_folded(GPtrArray *strings, const FpvResult *result, const GPtrArray *sentences)
{
    g_ptr_array_extend_and_steal(strings, fpv_sentences_folded(result, sentences, FPV_DETAIL_SCREEN));
}

static void add_remarks(FpvCaseRemarks *remarks, const FpvResult *result)
{
    remarks->verdict = g_strdup(fpv_judgement_names[fpv_result_judgement(result)]);
    g_ptr_array_extend_and_steal(remarks->qualifications, fpv_result_qualifications(result));
    add_folded(remarks->warnings, result, result->warnings);
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const FpvRunResult, run, result->runs) {
        if (!run->bit_exact && fpv_result_device_text(result))
            fpv_strings_add(doubts, "Not bit-exact: the figures are a model's, and a GPU's may differ.");
        FPV_EACH(const char, doubt, run->doubts)
            fpv_strings_add(doubts, "%s.", doubt);
    }
    add_folded(remarks->warnings, result, doubts);
    add_folded(remarks->notes, result, result->notes);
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
        g_autofree char *summary = fpv_finding_summary(
            &(FpvFinding){ .cause = finding->cause, .file = file, .line = finding->line });
        if (!finding->allowed)
            g_ptr_array_add(snapshot->findings, g_strconcat(summary, finding->kernel ? FPV_IN_KERNEL : NULL,
                                                            fpv_kernel_label(result, finding->kernel), NULL));
    }
    FPV_EACH(const char, breach, result->breaches)
        g_ptr_array_add(snapshot->breaches, g_strdup(breach));
    snapshot->status = result->program.status;
    FPV_EACH(const FpvKernelUse, kernel, result->program.kernels)
        *(FpvKernelUse *)fpv_record_append(snapshot->kernels, &kernel_schema) =
            (FpvKernelUse){ .name = g_strdup(kernel->name),
                            .label = g_strdup(fpv_kernel_label(result, kernel->name)),
                            .launches = kernel->launches,
                            .is_library = kernel->is_library };
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            add_output(snapshot, result, run, output);
    FPV_EACH(const FpvAnswer, answer, result->answers)
        fpv_answers_add(snapshot->answers, answer->output, answer->type, answer->steps, &answer->fingerprint)
            ->inputs = g_strdup(answer->inputs);
    add_remarks(&snapshot->remarks, result);
}

char *fpv_output_snapshot_label(const FpvOutputSnapshot *output)
{
    return fpv_label_of(output->output, output->kernel, output->is_carried);
}

static const FpvKernelUse *kernel_with(const FpvSnapshot *snapshot, size_t text_offset, const char *text)
{
    FPV_EACH(const FpvKernelUse, kernel, snapshot->kernels)
        if (g_strcmp0(G_STRUCT_MEMBER(char *, kernel, text_offset), text) == 0)
            return kernel;
    return NULL;
}

const FpvKernelUse *fpv_snapshot_find_kernel(const FpvSnapshot *snapshot, const FpvSnapshot *other,
                                             const char *label)
{
    const size_t by_name = offsetof(FpvKernelUse, name), by_label = offsetof(FpvKernelUse, label);
    const FpvKernelUse *like = kernel_with(other, by_label, label);
    const FpvKernelUse *found = like ? kernel_with(snapshot, by_name, like->name) : NULL;
    if (found)
        return found;
    found = kernel_with(snapshot, by_label, label);
    return found && !kernel_with(other, by_name, found->name) ? found : NULL;
}

FpvOutputSnapshot *fpv_snapshot_find(const FpvSnapshot *snapshot, const FpvSnapshot *other,
                                     const FpvOutputSnapshot *like)
{
    const FpvKernelUse *kernel = fpv_snapshot_find_kernel(snapshot, other, like->kernel);
    if (like->kernel && !kernel)
        return NULL;
    FPV_EACH(FpvOutputSnapshot, output, snapshot->outputs)
        if (g_str_equal(output->build, like->build) && g_str_equal(output->output, like->output) &&
            output->is_carried == like->is_carried &&
            g_strcmp0(output->kernel, kernel ? kernel->label : NULL) == 0)
            return output;
    return NULL;
}

bool fpv_snapshots_have_same_bits(const FpvSnapshot *a, const FpvSnapshot *b)
{
    FPV_EACH(const FpvOutputSnapshot, output, a->outputs) {
        const FpvOutputSnapshot *other = fpv_snapshot_find(b, a, output);
        const bool is_unwritten = other && output->kernel && output->count + other->count == 0;
        if (!other || (!output->hash && !is_unwritten) || g_strcmp0(output->hash, other->hash) != 0)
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
            const FpvOutputSnapshot *again = fpv_snapshot_find(repeat, snapshot, output);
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
        if (fpv_output_snapshot_has_figures(output) && !output->is_library)
            fold(&worst, output, fmax);
    return worst;
}
