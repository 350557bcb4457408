/* The model of the texture unit against the machine's own Hopper GPU. FPV_TEST_ROUNDS=37 gives each form 2^20
 * samples, and FPV_TEXTURE_FORMS, a regular expression, chooses among them. */
#include "gpu/gpu.h"
#include "tests/texture/forms.h"

enum { SAMPLES = 1 << 15 };

typedef struct {
    FpvGpu *gpu;
    const FpvBinary *binary;
} Target;

static FpvArray *run_on_gpu(const void *context, const FpvJob *job)
{
    const Target *target = context;
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvDevice) device = fpv_gpu_device_new(target->gpu, target->binary, 0, &error);
    fpv_assert_ok(error);
    return results_on(device, job);
}

static void compare(const char *name, unsigned round, const FpvJob *job, const FpvArray *ours,
                    const FpvArray *theirs)
{
    size_t differing = 0, last = 0;
    for (size_t index = 0; index < ours->count; index++) {
        if (fpv_array_bits(ours, index) != fpv_array_bits(theirs, index))
            differing++, last = index;
    }
    const uint32_t *at = (const uint32_t *)fpv_job_buffer(job, 1)->initial->data + last / 4 * 4;
    ck_assert_msg(!differing, "%s, round %u: %zu words differ; word %zu, at %#x %#x %#x, is %#x and not %#x",
                  name, round, differing, last, at[0], at[1], at[2], (unsigned)fpv_array_bits(theirs, last),
                  (unsigned)fpv_array_bits(ours, last));
}

START_TEST(model_gives_the_gpus_bits)
{
    g_autofree char *name = form_name(_i);
    const char *wanted = g_getenv("FPV_TEXTURE_FORMS");
    if (wanted && !g_regex_match_simple(wanted, name, 0, 0))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvGpu) gpu = fpv_gpu_open(0, &error);
    fpv_assert_ok(error);
    g_autoptr(FpvCompilation) compilation = compile_form(_i);
    const Target target = { gpu, compilation->binaries->pdata[0] };
    g_autoptr(FpvProgram) program = fpv_binary_program(target.binary, 0, NULL);
    for (unsigned round = 0; round < (unsigned)fpv_test_rounds(1); round++) {
        g_autoptr(FpvJob) job = job_of_form(_i, round, SAMPLES);
        g_autoptr(FpvArray) ours = emulated_results(program, job);
        g_autoptr(FpvArray) theirs = run_on_gpu(&target, job);
        ck_assert_msg(ours || round % 8 == 7, "%s: only a long texture may be in doubt", name);
        if (ours)
            compare(name, round, job, ours, theirs);
    }
    check_recorded(_i, run_on_gpu, &target);
}
END_TEST

FPV_TESTS(on_gpu)
{
    tcase_add_loop_test(tests, model_gives_the_gpus_bits, 0, form_count());
}
