#include "tests/gpu/fixture.h"

#include "command/spec.h"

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
