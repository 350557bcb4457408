/* How a result is stored. */
#include "result/schema.h"

#include "result/result.h"

#define FPV_RECORD_TYPE FpvStepError
static const FpvMember step_fields[] = {
    FPV_MEMBER(COUNT, step, REQUIRED),        FPV_MEMBER(REAL, max_ulp, ALWAYS),
    FPV_MEMBER(REAL, mean_ulp, ALWAYS),       FPV_MEMBER(REAL, max_scaled_ulp, ALWAYS),
    FPV_MEMBER(REAL, max_absolute, OPTIONAL),
};
const FpvSchema fpv_step_schema = FPV_SCHEMA(step_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvNoise
static const FpvMember noise_fields[] = {
    FPV_MEMBER(COUNT, runs, ALWAYS),
    FPV_MEMBER(REAL, max_ulp, ALWAYS),
    FPV_MEMBER(REAL, p99, ALWAYS),
    FPV_MEMBER(REAL, mean_ulp, ALWAYS),
    FPV_MEMBER(REAL, max_scaled_ulp, ALWAYS),
};
const FpvSchema fpv_noise_schema = FPV_SCHEMA(noise_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvWorstOrder
static const FpvMember worst_order_fields[] = {
    FPV_MEMBER(REAL, max_ulp),       FPV_MEMBER(REAL, max_scaled_ulp), FPV_MEMBER(REAL, max_absolute),
    FPV_MEMBER(COUNT, missed_zeros), FPV_MEMBER(COUNT, non_finite),    FPV_MEMBER(COUNT, differing),
    FPV_MEMBER(COUNT, violations),
};
static const FpvSchema worst_order_schema = FPV_SCHEMA(worst_order_fields);
#undef FPV_RECORD_TYPE

static bool bin_is_measured(const void *bin)
{
    return ((const FpvSweepBin *)bin)->count > 0;
}

#define FPV_RECORD_TYPE FpvSweepBin
static const FpvMember sweep_bin_fields[] = {
    FPV_MEMBER(REAL, from, REQUIRED),
    FPV_MEMBER(REAL, to, REQUIRED),
    FPV_MEMBER(COUNT, count, ALWAYS),
    FPV_MEMBER(REAL, max_ulp, ALWAYS, .applies = bin_is_measured),
    FPV_MEMBER(REAL, mean_ulp, ALWAYS, .applies = bin_is_measured),
};
const FpvSchema fpv_sweep_bin_schema = FPV_SCHEMA(sweep_bin_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvSweepPoint
static const FpvMember sweep_point_fields[] = {
    FPV_MEMBER(REAL, input, REQUIRED),
    FPV_MEMBER(REAL, computed, REQUIRED),
    FPV_MEMBER(REAL, exact, REQUIRED),
    FPV_MEMBER_AS("ulp", REAL, error_ulps, REQUIRED),
};
const FpvSchema fpv_sweep_point_schema = FPV_SCHEMA(sweep_point_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvOutputResult
static const FpvMember output_fields[] = {
    FPV_MEMBER(TEXT, name, REQUIRED),
    FPV_MEMBER(TEXT, parameter),
    FPV_MEMBER(TEXT, kernel),
    FPV_MEMBER(COUNT, launches),
    FPV_MEMBER(COUNT, worst_launch),
    FPV_MEMBER_AS("carried", FLAG, is_carried),
    FPV_MEMBER_AS("library", FLAG, is_library),
    FPV_MEMBER(COUNT, rows),
    FPV_MEMBER(COUNT, columns),
    FPV_MEMBER(TEXT, hash),
    FPV_MEMBER_AS(NULL, RECORD, stats, ALWAYS, .schema = &fpv_stats_schema),
    FPV_MEMBER(RECORD, noise, .schema = &fpv_noise_schema),
    FPV_MEMBER(RECORD, worst_order, .schema = &worst_order_schema),
    FPV_MEMBER(LIST, steps, .schema = &fpv_step_schema),
    FPV_MEMBER(LIST, sweep_bins, .schema = &fpv_sweep_bin_schema),
    FPV_MEMBER(LIST, sweep_worst, .schema = &fpv_sweep_point_schema),
};
const FpvSchema fpv_output_schema = FPV_SCHEMA(output_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvAnswer
static const FpvMember answer_fields[] = {
    FPV_MEMBER(TEXT, output, REQUIRED),
    FPV_MEMBER(TEXT, type, REQUIRED),
    FPV_MEMBER(COUNT, steps, REQUIRED),
    FPV_MEMBER(TEXT, inputs),
    FPV_MEMBER_AS("elements", COUNT, fingerprint.elements, REQUIRED),
    FPV_MEMBER_AS("doubt", COUNT, fingerprint.doubt, REQUIRED),
    FPV_MEMBER_AS("sums", COUNTS, fingerprint.sums, REQUIRED),
    FPV_MEMBER_AS("gaps", COUNTS, fingerprint.gaps),
};
const FpvSchema fpv_answer_schema = FPV_SCHEMA(answer_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvSignMiss
static const FpvMember sign_miss_fields[] = {
    FPV_MEMBER(COUNT, index, ALWAYS),  FPV_MEMBER(REAL, a, REQUIRED), FPV_MEMBER(REAL, b, REQUIRED),
    FPV_MEMBER(REAL, c, REQUIRED),     FPV_MEMBER(REAL, d, REQUIRED), FPV_MEMBER(REAL, computed, REQUIRED),
    FPV_MEMBER(REAL, exact, REQUIRED),
};
const FpvSchema fpv_sign_miss_schema = FPV_SCHEMA(sign_miss_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvSignResult
static const FpvMember signs_fields[] = {
    FPV_MEMBER_AS("true_negative", COUNTS, counts.table[FPV_SIGN_NEGATIVE], REQUIRED),
    FPV_MEMBER_AS("true_zero", COUNTS, counts.table[FPV_SIGN_ZERO], REQUIRED),
    FPV_MEMBER_AS("true_positive", COUNTS, counts.table[FPV_SIGN_POSITIVE], REQUIRED),
    FPV_MEMBER_AS("unsigned", COUNT, counts.unsigned_count, ALWAYS),
    FPV_MEMBER_AS("wrong", COUNT, counts.wrong, ALWAYS),
    FPV_MEMBER_AS("flipped", COUNT, counts.flipped, ALWAYS),
    FPV_MEMBER_AS("false_zeros", COUNT, counts.false_zeros, ALWAYS),
    FPV_MEMBER_AS("missed_zeros", COUNT, counts.missed_zeros, ALWAYS),
    FPV_MEMBER(REAL, epsilon, ALWAYS),
    FPV_MEMBER_AS("safe_epsilon", REAL, counts.safe_epsilon, ALWAYS),
    FPV_MEMBER_AS("zeros_at_safe_epsilon", COUNT, counts.zeros_at_safe_epsilon, ALWAYS),
    FPV_MEMBER(LIST, worst, ALWAYS, .schema = &fpv_sign_miss_schema),
};
static const FpvSchema signs_schema = FPV_SCHEMA(signs_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvRunTiming
static const FpvMember timing_fields[] = {
    FPV_MEMBER(COUNT, samples, ALWAYS),    FPV_MEMBER(REAL, median_seconds, ALWAYS),
    FPV_MEMBER(REAL, min_seconds, ALWAYS), FPV_MEMBER(REAL, max_seconds, ALWAYS),
    FPV_MEMBER(FLAG, comparable, ALWAYS),
};
static const FpvSchema timing_schema = FPV_SCHEMA(timing_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvRunResources
static const FpvMember resources_fields[] = {
    FPV_MEMBER(COUNT, registers, ALWAYS),
    FPV_MEMBER(COUNT, local_bytes, ALWAYS),
    FPV_MEMBER(COUNT, spill_bytes, ALWAYS),
    FPV_MEMBER(COUNT, shared_bytes, ALWAYS),
};
static const FpvSchema resources_schema = FPV_SCHEMA(resources_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvRunResult
static const FpvMember run_fields[] = {
    FPV_MEMBER(TEXT, build, REQUIRED),
    FPV_MEMBER(TEXT, flags),
    FPV_MEMBER(FLAG, bit_exact, REQUIRED),
    FPV_MEMBER(STRINGS, doubts),
    FPV_MEMBER(RECORD, timing, .schema = &timing_schema),
    FPV_MEMBER(RECORD, resources, .schema = &resources_schema),
    FPV_MEMBER(LIST, outputs, REQUIRED, .schema = &fpv_output_schema),
    FPV_MEMBER(RECORD, signs, .schema = &signs_schema),
};
const FpvSchema fpv_run_schema = FPV_SCHEMA(run_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvBuildDifference
static const FpvMember difference_fields[] = {
    FPV_MEMBER(TEXT, output, REQUIRED),     FPV_MEMBER(TEXT, first, REQUIRED),
    FPV_MEMBER(TEXT, second, REQUIRED),     FPV_MEMBER(COUNT, count, REQUIRED),
    FPV_MEMBER(COUNT, differing, REQUIRED), FPV_MEMBER(FLAG, exact_differs),
};
const FpvSchema fpv_difference_schema = FPV_SCHEMA(difference_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvNamedValue
static const FpvMember named_value_fields[] = {
    FPV_MEMBER(TEXT, name, REQUIRED),
    FPV_MEMBER(REAL, value, REQUIRED),
};
const FpvSchema fpv_named_value_schema = FPV_SCHEMA(named_value_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvInstance
static const FpvMember instance_fields[] = {
    FPV_MEMBER(COUNTS, block, FPV_GUARD(has_thread)),
    FPV_MEMBER(COUNTS, thread, FPV_GUARD(has_thread)),
    FPV_MEMBER(TEXT, text),
    FPV_MEMBER(LIST, values, .schema = &fpv_named_value_schema),
};
static const FpvSchema instance_schema = FPV_SCHEMA(instance_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvBlameTest
static const FpvMember experiment_fields[] = {
    FPV_MEMBER(TEXT, change),
    FPV_MEMBER(TEXT, measure),
    FPV_MEMBER(REAL, before, ALWAYS),
    FPV_MEMBER(REAL, after, ALWAYS),
};
static const FpvSchema experiment_schema = FPV_SCHEMA(experiment_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvFinding
static const FpvMember finding_fields[] = {
    FPV_MEMBER(CHOICE, cause, REQUIRED, .names = fpv_cause_names),
    FPV_MEMBER(TEXT, kernel),
    FPV_MEMBER(COUNT, launch),
    FPV_MEMBER(COUNT, launches),
    FPV_MEMBER(TEXT, file),
    FPV_MEMBER(COUNT, line),
    FPV_MEMBER(TEXT, source),
    FPV_MEMBER(TEXT, other_file),
    FPV_MEMBER(COUNT, other_line),
    FPV_MEMBER(TEXT, other_source),
    FPV_MEMBER(TEXT, build),
    FPV_MEMBER(TEXT, message),
    FPV_MEMBER(RECORD, instance, .schema = &instance_schema),
    FPV_MEMBER(COUNT, affected, FPV_GUARD(has_affected)),
    FPV_MEMBER(RECORD, experiment, .schema = &experiment_schema),
    FPV_MEMBER(TEXT, remedy),
    FPV_MEMBER(STRINGS, consequences),
    FPV_MEMBER(FLAG, allowed),
};
const FpvSchema fpv_finding_schema = FPV_SCHEMA(finding_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvFusionLine
static const FpvMember fusion_line_fields[] = {
    FPV_MEMBER(TEXT, first),           FPV_MEMBER(TEXT, second), FPV_MEMBER(TEXT, file),
    FPV_MEMBER(COUNT, line, REQUIRED), FPV_MEMBER(TEXT, source), FPV_MEMBER(TEXT, pin),
};
const FpvSchema fpv_fusion_line_schema = FPV_SCHEMA(fusion_line_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvLineProfile
static const FpvMember line_profile_fields[] = {
    FPV_MEMBER(TEXT, file),
    FPV_MEMBER(COUNT, line, REQUIRED),
    FPV_MEMBER(TEXT, source),
    FPV_MEMBER(COUNT, operations, ALWAYS),
    FPV_MEMBER(REAL, max_rounding_ulp, ALWAYS),
    FPV_MEMBER(REAL, mean_rounding_ulp, ALWAYS),
    FPV_MEMBER(REAL, cancelled_bits, ALWAYS),
};
const FpvSchema fpv_line_profile_schema = FPV_SCHEMA(line_profile_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvResultLimits
static const FpvMember limits_fields[] = {
    FPV_MEMBER(REAL, max_ulp, OPTIONAL),
    FPV_MEMBER(REAL, max_scaled_ulp, OPTIONAL),
    FPV_MEMBER(REAL, atol, OPTIONAL),
    FPV_MEMBER(REAL, rtol, OPTIONAL),
};
static const FpvSchema limits_schema = FPV_SCHEMA(limits_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvSampling
static const FpvMember sampling_fields[] = {
    FPV_MEMBER(COUNT, checked, ALWAYS),
    FPV_MEMBER(COUNT, total, ALWAYS),
    FPV_MEMBER(TEXT, unit),
};
static const FpvSchema sampling_schema = FPV_SCHEMA(sampling_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvSeconds
static const FpvMember seconds_fields[] = {
    FPV_MEMBER(REAL, compile, ALWAYS),
    FPV_MEMBER(REAL, execute, ALWAYS),
    FPV_MEMBER(REAL, reference, ALWAYS),
    FPV_MEMBER(REAL, explain),
};
static const FpvSchema seconds_schema = FPV_SCHEMA(seconds_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvKernelUse
static const FpvMember kernel_use_fields[] = {
    FPV_MEMBER(TEXT, name, REQUIRED),
    FPV_MEMBER(TEXT, label),
    FPV_MEMBER(COUNT, launches, ALWAYS),
    FPV_MEMBER(COUNT, checked, ALWAYS),
    FPV_MEMBER(COUNT, repeated, ALWAYS),
    FPV_MEMBER_AS("library", FLAG, is_library),
    FPV_MEMBER_AS("plain_data", FLAG, is_plain),
};
const FpvSchema fpv_kernel_use_schema = FPV_SCHEMA(kernel_use_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvHostResult
static const FpvMember host_fields[] = {
    FPV_MEMBER(COUNT, status, REQUIRED),
    FPV_MEMBER(COUNT, signal),
    FPV_MEMBER(FLAG, interrupted),
    FPV_MEMBER(COUNT, launches, ALWAYS),
    FPV_MEMBER(COUNT, checked, ALWAYS),
    FPV_MEMBER(COUNT, repeated, ALWAYS),
    FPV_MEMBER(LIST, kernels, ALWAYS, .schema = &fpv_kernel_use_schema),
    FPV_MEMBER(STRINGS, reservations),
    FPV_MEMBER(TEXT, failed_build),
    FPV_MEMBER_AS("carry", FLAG, carries),
};
static const FpvSchema host_schema = FPV_SCHEMA(host_fields);
#undef FPV_RECORD_TYPE

static json_t *write_passed(const void *result)
{
    return json_boolean(fpv_result_passed(result));
}

static json_t *write_verdict(const void *result)
{
    return json_string(fpv_judgement_names[fpv_result_judgement(result)]);
}

static json_t *write_qualifications(const void *result)
{
    g_autoptr(GPtrArray) qualifications = fpv_result_qualifications(result);
    json_t *array = json_array();
    FPV_EACH(const char, text, qualifications)
        json_array_append_new(array, fpv_json_text(text));
    return array;
}

#define FPV_RECORD_TYPE FpvResult
static const FpvMember result_fields[] = {
    FPV_MEMBER_CODED("passed", write_passed, NULL),
    FPV_MEMBER_CODED("verdict", write_verdict, NULL),
    FPV_MEMBER_CODED("qualifications", write_qualifications, NULL),
    FPV_MEMBER(TEXT, command),
    FPV_MEMBER(TEXT, title),
    FPV_MEMBER(TEXT, kernel),
    FPV_MEMBER(TEXT, device, REQUIRED),
    FPV_MEMBER(TEXT, device_name),
    FPV_MEMBER(TEXT, nvcc_version),
    FPV_MEMBER(TEXT, arch),
    FPV_MEMBER(COUNT, seed, FPV_GUARD(has_seed)),
    FPV_MEMBER(TEXT, source_hash),
    FPV_MEMBER(TEXT, input_hash),
    FPV_MEMBER(RECORD, program, FPV_GUARD(is_of_program), .schema = &host_schema),
    FPV_MEMBER_AS("reference", TEXT, reference.kind),
    FPV_MEMBER_AS("reference_method", TEXT, reference.method),
    FPV_MEMBER_AS("reference_bits", COUNT, reference.precision_bits),
    FPV_MEMBER_AS("reference_escalated", COUNT, reference.escalated),
    FPV_MEMBER_AS("undecided_from_step", COUNT, reference.undecided_from_step),
    FPV_MEMBER(RECORD, sampling, .schema = &sampling_schema),
    FPV_MEMBER(STRINGS, unset_symbols),
    FPV_MEMBER(STRINGS, unjudged_outputs),
    FPV_MEMBER(FLAG, lacks_fence),
    FPV_MEMBER(FLAG, holds_for_one_order),
    FPV_MEMBER(STRINGS, order_dependent),
    FPV_MEMBER(RECORD, limits, .schema = &limits_schema),
    FPV_MEMBER(STRINGS, breaches, ALWAYS),
    FPV_MEMBER(LIST, runs, REQUIRED, .schema = &fpv_run_schema),
    FPV_MEMBER(LIST, differences, ALWAYS, .schema = &fpv_difference_schema),
    FPV_MEMBER(LIST, answers, .schema = &fpv_answer_schema),
    FPV_MEMBER(FLAG, explained),
    FPV_MEMBER(COUNT, unexplained),
    FPV_MEMBER(LIST, findings, ALWAYS, .schema = &fpv_finding_schema),
    FPV_MEMBER(LIST, fusion_lines, .schema = &fpv_fusion_line_schema),
    FPV_MEMBER(LIST, lines, .schema = &fpv_line_profile_schema),
    FPV_MEMBER(STRINGS, notes, ALWAYS),
    FPV_MEMBER(STRINGS, warnings, ALWAYS),
    FPV_MEMBER(RECORD, seconds, ALWAYS, .schema = &seconds_schema),
};
const FpvSchema fpv_result_schema = FPV_SCHEMA(result_fields);
const FpvDocumentKind fpv_result_kind = { .name = "result", .schema = &fpv_result_schema };
#undef FPV_RECORD_TYPE
