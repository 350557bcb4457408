#include "tests/result/sample.h"

#include "array/generate.h"
#include "result/schema.h"

enum { ROWS = 24, COLUMNS = 40, STEPS = 12, SWEEP_BINS = 60 };

static char *text_or(FpvSampleSpec spec, const char *ordinary)
{
    return g_strdup(spec.text ? spec.text : ordinary);
}

/* Errors that grow towards the last column, measured as any output is. */
static FpvStats *measure_sample(FpvSampleSpec spec, unsigned run)
{
    g_autoptr(FpvArray) computed = fpv_array_new(FPV_F32, 2, (size_t[]){ ROWS, COLUMNS }, NULL);
    g_autoptr(FpvExact) exact = fpv_exact_new(FPV_F32, computed->count, NULL);
    for (size_t i = 0; i < computed->count; i++) {
        const double random = (double)(fpv_random_bits(run, i) >> 11) * 0x1p-53;
        const double reach = spec.decades * (double)(i % COLUMNS + 1) / COLUMNS * (1 - run / 20.0);
        const double error_ulps = spec.decades > 0 ? random * pow(10, reach * random) : 0;
        fpv_array_set(computed, i, 1 + floor(error_ulps) * 0x1p-23);
        fpv_exact_set(exact, i, (FpvValue){ 1 + (spec.decades > 0 ? random * 0x1p-24 : 0), 0, 0 });
    }
    return fpv_measure(computed, exact, NULL, 1);
}

static void add_output(FpvRunResult *run, FpvSampleSpec spec, unsigned index)
{
    g_autoptr(FpvStats) stats = measure_sample(spec, index);
    FpvOutputResult *output = fpv_run_add_output(run, spec.text ? spec.text : "2", stats);
    output->rows = ROWS;
    output->columns = COLUMNS;
    output->hash = g_strdup_printf("%08x", index);
    for (unsigned step = 1; step <= STEPS; step++) {
        const double error = stats->max_ulp * pow(10, spec.decades * ((double)step / STEPS - 1));
        *(FpvStepError *)fpv_record_append(output->steps, &fpv_step_schema) =
            (FpvStepError){ step, error, error / 8, error / 2, error * 0x1p-24 };
    }
}

static void add_sweep(FpvRunResult *run, FpvSampleSpec spec, unsigned index)
{
    g_autoptr(FpvStats) stats = measure_sample(spec, index);
    stats->map_rows = stats->map_columns = 0;
    FpvOutputResult *output = fpv_run_add_output(run, "expf", stats);
    output->noise = (FpvNoise){ .runs = index == 0 ? 5 : 0, .max_ulp = index == 0 ? 0.25 : 0 };
    for (int bin = -SWEEP_BINS / 2; bin < SWEEP_BINS / 2; bin++)
        *(FpvSweepBin *)fpv_record_append(output->sweep_bins, &fpv_sweep_bin_schema) =
            (FpvSweepBin){ sinh(bin) * 1e-6, sinh(bin + 1) * 1e-6, 16,
                           stats->max_ulp * pow(10, spec.decades * (abs(bin) * 2.0 / SWEEP_BINS - 1)), 0 };
    *(FpvSweepPoint *)fpv_record_append(output->sweep_worst, &fpv_sweep_point_schema) =
        (FpvSweepPoint){ -0x1.5p+3, 2.75364e-05F, 2.753644934e-05, stats->max_ulp };
}

static void add_run(FpvResult *result, FpvSampleSpec spec, unsigned index)
{
    static const char *const ariths[] = { "plain", "compensated", "mul-add", "fma" };
    static const char *const builds[] = { "fmad-on", "fmad-off", "debug", "fast-math" };
    static const char *const flags[] = { "--fmad=true", "--fmad=false", "-G", "--use_fast_math" };
    const unsigned build = index % 4;
    g_autofree char *name = spec.text       ? g_strdup_printf("%s%u", spec.text, index)
                            : spec.runs > 4 ? g_strdup_printf("%s.%s", ariths[index / 4], builds[build])
                                            : g_strdup(builds[build]);
    FpvRunResult *run = fpv_result_add_run(result, name);
    run->flags = text_or(spec, flags[build]);
    run->bit_exact = build != 3;
    if (!run->bit_exact)
        g_ptr_array_add(run->doubts, text_or(spec, "kernel.cu:14: sin.approx.f32 is not modelled"));
    run->timing = (FpvRunTiming){ 9, 1.25e-4 * (build + 1), 1e-4, 6e-4, build != 2 };
    run->resources = (FpvRunResources){ .registers = 32, .local_bytes = build == 2 ? 128 : 0 };
    add_output(run, spec, index);
    add_sweep(run, spec, index);
    const size_t wrong = spec.decades > 0 ? 1700 / (index + 1) : 0;
    run->signs.counts =
        (FpvSignTable){ .table = { { 412000, wrong, 0 }, { 0, 90000, wrong }, { wrong / 9, 0, 1398000 } },
                        .flipped = wrong / 9,
                        .false_zeros = wrong,
                        .missed_zeros = wrong,
                        .safe_epsilon = 0x1p-25 };
    *(FpvSignMiss *)fpv_record_append(run->signs.worst, &fpv_sign_miss_schema) =
        (FpvSignMiss){ 7, 0x1.921fb6p+1, -0x1.5bf0a8p-1, 0x1.6a09e6p+0, -0x1.8p+0, -0.0, 0x1p-40 };
}

static void add_findings(FpvResult *result, FpvSampleSpec spec)
{
    FpvFinding *finding = fpv_result_add_finding(result, FPV_CAUSE_RACE);
    finding->file = text_or(spec, "kernel.cu");
    finding->line = 9;
    finding->source = text_or(spec, "    u[i] = 0.5f * (left + right);");
    finding->other_line = 7;
    finding->other_source = text_or(spec, "    float left = u[i - 1];");
    finding->message =
        text_or(spec, "one thread writes u[64] while another reads it, with no barrier between");
    finding->remedy = text_or(spec, "Write to a second buffer.");

    finding = fpv_result_add_finding(result, FPV_CAUSE_CANCELLATION);
    finding->file = text_or(spec, "kernel.cu");
    finding->line = 12;
    finding->source = text_or(spec, "    variance[i] = squares / n - mean * mean;");
    finding->build = text_or(spec, "fmad-on");
    finding->message =
        text_or(spec, "the subtraction loses 23 bits, which lays bare the rounding in its operands");
    finding->instance.has_thread = finding->has_affected = true;
    finding->instance.thread[0] = finding->instance.block[1] = 3;
    finding->instance.text = text_or(spec, "sub.f32");
    fpv_finding_add_value(finding, spec.text ? spec.text : "computed", 0.0625);
    fpv_finding_add_value(finding, "exact", 0.08333333333);
    finding->affected = 960;
    finding->experiment =
        (FpvBlameTest){ text_or(spec, "exact operands"), text_or(spec, "max ULP"), INFINITY, 0.49 };
    finding->remedy = text_or(spec, "Subtract the mean before squaring.");
    g_ptr_array_add(finding->consequences, text_or(spec, "invalid at kernel.cu:13"));

    *(FpvFusionLine *)fpv_record_append(result->fusion_lines, &fpv_fusion_line_schema) =
        (FpvFusionLine){ text_or(spec, "fmad-on"),
                         text_or(spec, "fmad-off"),
                         text_or(spec, "kernel.cu"),
                         11,
                         text_or(spec, "    squares += x * x;"),
                         text_or(spec, "__fmaf_rn") };
    *(FpvLineProfile *)fpv_record_append(result->lines, &fpv_line_profile_schema) =
        (FpvLineProfile){ text_or(spec, "kernel.cu"), 12, g_strdup(finding->source), 2880, 0.5, 0.24, 23 };
}

FpvResult *fpv_sample_result(FpvSampleSpec spec)
{
    FpvResult *result = fpv_result_new();
    result->command =
        text_or(spec, "fpverify explain kernel.cu --grid 4 --block 240 --arg in:x.npy --arg out:f32:24x40");
    result->title = text_or(spec, "variance in kernel.cu");
    result->kernel = text_or(spec, "variance<float, 256>");
    result->device = g_strdup("gpu");
    result->device_name = text_or(spec, "Sample GPU");
    result->nvcc_version = text_or(spec, "13.0.88");
    result->arch = text_or(spec, "sm_90");
    result->has_seed = result->explained = true;
    result->seed = UINT64_MAX;
    result->reference = (FpvReferenceInfo){ g_strdup("derived"), text_or(spec, "double-double balls"),
                                            .precision_bits = 106 };
    result->sampling = (FpvSampling){ 4, 1000, text_or(spec, "blocks") };
    for (unsigned i = 0; i < spec.runs; i++) {
        add_run(result, spec, i);
        const FpvRunResult *first = result->runs->pdata[0], *run = result->runs->pdata[i];
        if (i > 0)
            *(FpvBuildDifference *)fpv_record_append(result->differences, &fpv_difference_schema) =
                (FpvBuildDifference){ text_or(spec, "2"), g_strdup(first->build), g_strdup(run->build),
                                      ROWS * COLUMNS, .differing = spec.decades > 0 ? 700 : 0 };
    }
    add_findings(result, spec);
    g_ptr_array_add(result->notes, text_or(spec, "the data is ill-conditioned at kernel.cu:12"));
    g_ptr_array_add(result->warnings, text_or(spec, "the symbol weights is read and was never set"));
    result->limits.max_ulp = 16;
    fpv_result_judge(result);
    return result;
}
