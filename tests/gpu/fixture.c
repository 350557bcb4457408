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

FpvOutcome *run_job(const FpvJob *job, const FpvRunOptions *options, GError **error)
{
    g_autoptr(FpvGpu) gpu = fpv_gpu_open(0, error);
    if (!gpu)
        return NULL;
    g_autofree char *path = fpv_test_source_path("tests/gpu/kernels.cu");
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    fpv_build_parse_list(builds, "fmad-on", NULL);
    const char *kernel = fpv_job_launch(job, 0)->kernel;
    g_autoptr(FpvCompilation) compilation = fpv_compile(
        &(FpvSource){ .path = path, .gpu_arch = fpv_gpu_arch(gpu) }, &kernel, 1, builds, false, error);
    FpvGpuOptions gpu_options = { .timed_repeats = FPV_GPU_TIMED_REPEATS,
                                  .timeout_seconds = g_str_equal(kernel, "stall") ? 0.1 : 0 };
    return compilation ? fpv_gpu_run(gpu, job, compilation->binaries->pdata[0], options, &gpu_options, error)
                       : NULL;
}
