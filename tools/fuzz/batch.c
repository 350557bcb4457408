#include "tools/fuzz/batch.h"

#include "emu/emu.h"
#include "job/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK_THREADS = 128, MOST_SHOWN = 4 };

typedef struct {
    const Campaign *campaign;
    Kernel *const *kernels;
    unsigned count;
    const FpvBinary *binary;
    unsigned build;
} Batch;

static size_t output_bytes(const Campaign *campaign)
{
    return sizeof(uint64_t) * campaign->rows * campaign->threads;
}

static char *group_name(const Batch *batch, const DataSet *data)
{
    return g_strdup_printf("%s %s", batch->binary->build->name, data_style_names[data->style]);
}

/* Buffer 1 holds the outputs of one kernel after another. */
static FpvJob *job_new(const Campaign *campaign, const DataSet *data, unsigned kernel_count)
{
    const unsigned grid[] = { campaign->threads / BLOCK_THREADS, 1, 1 }, block[] = { BLOCK_THREADS, 1, 1 };
    g_autoptr(FpvArray) outputs =
        fpv_array_new(FPV_U64, 3, (size_t[]){ kernel_count, campaign->rows, campaign->threads }, NULL);
    FpvJob *job = fpv_job_new();
    fpv_job_add_launch(job, NULL, grid, block, 0);
    fpv_job_pass_buffer(job, "in", FPV_ROLE_IN, data->operands);
    fpv_job_pass_buffer(job, "out", FPV_ROLE_OUT, outputs);
    for (unsigned i = 1; i < kernel_count; i++) {
        fpv_job_add_launch(job, NULL, grid, block, 0);
        fpv_job_pass_pointer(job, 0, 0);
        fpv_job_pass_pointer(job, 1, i * output_bytes(campaign));
    }
    return job;
}

static bool record_gpu(const Batch *batch, const DataSet *data, GError **error)
{
    const Campaign *campaign = batch->campaign;
    g_autoptr(FpvJob) job = job_new(campaign, data, batch->count);
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    g_autoptr(FpvDevice) gpu = fpv_gpu_device_new(campaign->gpu, batch->binary, 0, error);
    g_autoptr(FpvOutcome) outcome = gpu ? fpv_replay(recording, gpu, NULL, error) : NULL;
    if (!outcome)
        return false;
    g_autofree char *group = group_name(batch, data);
    const char *outputs = fpv_outcome_buffer(outcome, 1)->data;
    for (unsigned i = 0; i < batch->count; i++)
        record_add(campaign->record, group, batch->kernels[i]->name, outputs + i * output_bytes(campaign),
                   output_bytes(campaign), campaign->keeps_outputs);
    return true;
}

static void describe_inputs(GString *text, const Kernel *kernel, const DataSet *data, unsigned thread)
{
    static const char load[] = ", in, ";
    for (const char *at = strstr(kernel->body, load); at; at = strstr(at + 1, load)) {
        size_t row = strtoul(at + strlen(load), NULL, 10);
        g_string_append_printf(text, " [%zu]=%" PRIx64, row,
                               fpv_array_bits(data->operands, row * data->operands->shape[2] + thread));
    }
}

static void describe_values(GString *text, const Kernel *kernel, const DataSet *data,
                            const FpvArray *emulated, const uint64_t *expected)
{
    size_t threads = data->operands->shape[2], different = 0;
    for (size_t i = 0; i < emulated->count; i++) {
        if (fpv_array_bits(emulated, i) == expected[i] || different++ >= MOST_SHOWN)
            continue;
        g_string_append_printf(text, "  row %zu: GPU %" PRIx64 ", emulator %" PRIx64 ", from", i / threads,
                               expected[i], fpv_array_bits(emulated, i));
        describe_inputs(text, kernel, data, i % threads);
        g_string_append_c(text, '\n');
    }
    g_string_append_printf(text, "  %zu of %zu values differ\n", different, emulated->count);
}

static bool judge(const Batch *batch, const Kernel *kernel, const DataSet *data, const FpvOutcome *outcome,
                  const FpvArray *emulated, GError **error)
{
    g_autofree char *group = group_name(batch, data);
    g_autoptr(GBytes) outputs = NULL;
    g_autofree char *expected = record_find(&outputs, batch->campaign->record, group, kernel->name);
    if (!expected)
        return fpv_fail(error, FPV_ERROR_INPUT, "the record lacks %s in [%s]", kernel->name, group);
    g_autofree char *checksum = checksum_of(emulated->data, fpv_array_size_bytes(emulated));
    bool is_same = g_str_equal(checksum, expected);
    Tally *tally = &data->tallies[batch->build];
    g_atomic_int_inc(outcome->doubts->len > 0 ? &tally->excused : is_same ? &tally->same : &tally->different);
    g_atomic_int_add(&tally->excused_and_different, outcome->doubts->len > 0 && !is_same);
    if (outcome->doubts->len == 0 ? is_same : !batch->campaign->shows_excused)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s [%s] %s\n%s", kernel->name, group, is_same ? "agrees" : "DIFFERS",
                    kernel->body);
    for (unsigned i = 0; i < outcome->doubts->len; i++)
        g_string_append_printf(text, "  excused: %s\n", g_array_index(outcome->doubts, FpvRemark, i).text);
    if (!is_same && outputs && g_bytes_get_size(outputs) == fpv_array_size_bytes(emulated))
        describe_values(text, kernel, data, emulated, g_bytes_get_data(outputs, NULL));
    puts(text->str);
    return true;
}

static bool emulate(const Batch *batch, unsigned kernel, GError **error)
{
    const Campaign *campaign = batch->campaign;
    g_autoptr(FpvProgram) program = fpv_binary_program(batch->binary, kernel, error);
    if (!program)
        return false;
    for (const DataSet *data = campaign->data; data < campaign->data + campaign->data_count; data++) {
        g_autoptr(FpvJob) job = job_new(campaign, data, 1);
        g_autoptr(FpvRecording) recording = fpv_job_record(job);
        g_autoptr(FpvOutcome) outcome = fpv_emulate(recording, (const FpvProgram *[]){ program },
                                                    &(FpvEmuOptions){ .threads = 1 }, NULL, error);
        if (!outcome ||
            !judge(batch, batch->kernels[kernel], data, outcome, fpv_outcome_buffer(outcome, 1), error))
            return false;
    }
    return true;
}

static bool run_build(const Batch *batch, GError **error)
{
    const Campaign *campaign = batch->campaign;
    for (unsigned i = 0; campaign->gpu && i < campaign->data_count; i++)
        if (!record_gpu(batch, &campaign->data[i], error))
            return false;
    for (unsigned i = 0; campaign->emulates && i < batch->count; i++) {
        const Kernel *kernel = batch->kernels[i];
        g_autoptr(GError) failure = NULL;
        if ((campaign->only && !g_str_equal(kernel->name, campaign->only)) || emulate(batch, i, &failure))
            continue;
        printf("%s [%s] FAILS\n%s  %s\n\n", kernel->name, batch->binary->build->name, kernel->body,
               failure->message);
        g_atomic_int_inc(&campaign->data[0].tallies[batch->build].different);
    }
    return true;
}

bool run_batch(const Campaign *campaign, Kernel *const *kernels, unsigned count, GError **error)
{
    g_autofree const char **names = g_new0(const char *, count + 1);
    for (unsigned i = 0; i < count; i++)
        names[i] = kernels[i]->name;
    if (campaign->only && !g_strv_contains(names, campaign->only))
        return true;
    g_autofree char *text = source_of(kernels, count, campaign->threads);
    FpvSource source = { .path = "generated.cu",
                         .embedded = (FpvEmbeddedFile[]){ { "generated.cu", text }, { 0 } } };
    g_autoptr(FpvCompilation) compilation =
        fpv_compile(&source, names, count, campaign->builds, false, error);
    for (unsigned i = 0; compilation && i < compilation->binaries->len; i++)
        if (!run_build(&(Batch){ campaign, kernels, count, compilation->binaries->pdata[i], i }, error))
            return false;
    return compilation != NULL;
}
