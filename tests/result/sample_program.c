#include "result/schema.h"
#include "tests/result/sample.h"

enum { ELEMENTS = 64, LAUNCHES = 250 };

static FpvOutputResult *add_output(FpvRunResult *run, const FpvKernelUse *kernel, const char *name,
                                   double ulps, uint64_t launch)
{
    g_autoptr(FpvArray) computed = fpv_array_new(FPV_F32, 1, (size_t[]){ ELEMENTS }, NULL);
    g_autoptr(FpvExact) exact = fpv_exact_new(FPV_F32, ELEMENTS, NULL);
    for (size_t i = 0; i < ELEMENTS; i++) {
        fpv_array_set(computed, i, 1);
        fpv_exact_set(exact, i, (FpvValue){ 1 + ulps * 0x1p-23 * (double)(i + 1) / ELEMENTS, 0, 0 });
    }
    g_autoptr(FpvStats) stats = fpv_measure(computed, exact, NULL, 1);
    for (unsigned i = 0; i < stats->worst_count; i++)
        stats->worst[i].launch = launch;
    FpvOutputResult *output = fpv_run_add_output(run, name, stats);
    output->kernel = g_strdup(kernel->name);
    output->launches = LAUNCHES;
    output->worst_launch = launch;
    output->hash = g_strdup_printf("%g", ulps);
    return output;
}

static FpvKernelUse *add_use(FpvResult *result, const char *name)
{
    FpvKernelUse *kernel = fpv_record_append(result->program.kernels, &fpv_kernel_use_schema);
    *kernel = (FpvKernelUse){ g_strdup(name), .launches = LAUNCHES, .checked = LAUNCHES };
    result->program.checked = result->program.launches += LAUNCHES;
    return kernel;
}

FpvOutputResult *fpv_sample_add_kernel(FpvResult *result, const char *name, double ulps)
{
    const FpvKernelUse *kernel = add_use(result, name);
    FpvOutputResult *output = NULL;
    for (guint i = result->runs->len; i-- > 0;)
        output = add_output(result->runs->pdata[i], kernel, "out", ulps, result->program.launches);
    return output;
}

FpvResult *fpv_sample_program(unsigned kernels, unsigned runs)
{
    static const char *const builds[] = { "fmad-on", "fmad-off", "debug", "fast-math" };
    FpvResult *result = fpv_result_new();
    result->is_of_program = true;
    result->title = g_strdup("main.cu");
    result->command = g_strdup("fpverify program main.cu -- 100");
    result->device = g_strdup("cpu");
    result->reference.kind = g_strdup("derived");
    for (unsigned i = 0; i < runs; i++)
        fpv_result_add_run(result, runs == 1 ? "own" : builds[i])->bit_exact = true;
    for (unsigned k = 0; k < kernels; k++) {
        g_autofree char *name = g_strdup_printf("kernel_%u", k);
        const FpvKernelUse *kernel = add_use(result, name);
        FPV_EACH(FpvRunResult, run, result->runs) {
            add_output(run, kernel, "count", 0, 0)->stats.type = FPV_U32;
            add_output(run, kernel, "x", k / 8.0, result->program.launches);
        }
    }
    return result;
}

char *fpv_sample_template_name(const char *functor)
{
    GString *name = g_string_new("cub::CUB_300001_SM_900::detail::transform::transform_kernel<");
    while (name->len < 2000)
        g_string_append(name, "thrust::THRUST_300001_SM_900_NS::device_ptr<float>, ");
    g_string_append_printf(name, "cuda::std::__4::tuple<%s, long> >", functor);
    return g_string_free(name, false);
}
