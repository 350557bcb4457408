#include "tests/gpu/fixture.h"

#include "command/spec.h"
#include "ir/address.h"

FpvJob *job_of(const char *kernel, unsigned blocks, unsigned threads, const char *arguments)
{
    g_autoptr(GError) error = NULL;
    FpvJob *job = fpv_job_new();
    fpv_job_add_launch(job, kernel, (unsigned[]){ blocks, 1, 1 }, (unsigned[]){ threads, 1, 1 }, 0);
    g_auto(GStrv) texts = g_strsplit(arguments, " ", 0);
    for (char **text = texts; *text; text++) {
        g_autoptr(FpvSpec) spec = fpv_spec_parse_argument(*text, NULL, &error);
        fpv_assert_ok(error);
        fpv_job_pass_spec(job, spec, 1, 1, &error);
        fpv_assert_ok(error);
    }
    return job;
}

void set_symbol(FpvJob *job, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvSpec) spec = fpv_spec_parse_symbol(text, NULL, &error);
    fpv_assert_ok(error);
    fpv_job_set_symbol(job, spec, 1, 1, &error);
    fpv_assert_ok(error);
}

FpvCompilation *compile_for(const FpvGpu *gpu, const char *kernel, GError **error)
{
    g_autofree char *path = fpv_test_source_path("tests/gpu/kernels.cu");
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    fpv_build_parse_list(builds, "fmad-on", NULL);
    return fpv_compile(&(FpvSource){ .path = path, .gpu_arch = fpv_gpu_arch(gpu) }, &kernel, 1, builds, false,
                       error);
}

FpvOutcome *run_job(const FpvJob *job, const FpvReplayOptions *options, GError **error)
{
    g_autoptr(FpvGpu) gpu = fpv_gpu_open(0, error);
    g_autoptr(FpvCompilation) compilation =
        gpu ? compile_for(gpu, fpv_job_launch(job, 0)->kernel, error) : NULL;
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    g_autoptr(FpvDevice) device =
        compilation ? fpv_gpu_device_new(gpu, compilation->binaries->pdata[0], 0, error) : NULL;
    g_autoptr(FpvOutcome) outcome = device ? fpv_replay(recording, device, options, error) : NULL;
    return outcome && fpv_gpu_time(&outcome->timing, device, recording, error) ? g_steal_pointer(&outcome)
                                                                               : NULL;
}

FpvBuffer *placed_buffer(unsigned lot, size_t size_bytes, uint64_t value)
{
    FpvBuffer *buffer = g_new(FpvBuffer, 1);
    *buffer = (FpvBuffer){ g_strdup_printf("lot%u", lot), FPV_ROLE_INOUT,
                           .initial = fpv_array_new(FPV_I32, 1, (size_t[]){ size_bytes / sizeof(int) }, NULL),
                           .address = ((uint64_t)FPV_REGION_FIRST_PLACED << FPV_REGION_SHIFT) +
                                      ((uint64_t)lot << FPV_LOT_SHIFT) + (66 << 20) + (64 << 10) };
    memcpy(buffer->initial->data, &value, MIN(size_bytes, sizeof value));
    return buffer;
}

FpvOutcome *launch_once(FpvGpu *gpu, const FpvCompilation *compilation, FpvBuffer *const buffers[],
                        unsigned argument_count, GError **error)
{
    g_autoptr(FpvJob) job = fpv_job_new();
    FpvLaunch *launch = fpv_job_add_launch(job, NULL, (unsigned[]){ 1, 1, 1 }, (unsigned[]){ 1, 1, 1 }, 0);
    for (FpvBuffer *const *buffer = buffers; *buffer; buffer++)
        g_ptr_array_add(job->buffers, fpv_buffer_copy(*buffer));
    for (unsigned i = 0; i < argument_count; i++)
        fpv_argument_add_pointer(fpv_launch_add_argument(launch, buffers[i]->name),
                                 (FpvPointer){ .allocation = i });
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    g_autoptr(FpvDevice) device = fpv_gpu_device_new(gpu, compilation->binaries->pdata[0], 0, error);
    return device ? fpv_replay(recording, device, NULL, error) : NULL;
}
