/* The tensor-core model against what a Hopper GPU gave, and against what is known of other GPUs. */
#include "base/simd.h"
#include "tests/tensor/forms.h"
#include "tools/memcheck/checker.h"
#include "tools/reals/reals.h"

static FpvOutcome *emulate_recorded(const Form *form, int target, const FpvTool *checker)
{
    g_autoptr(FpvJob) job = job_of_form(form, RECORDED_BLOCKS, RECORDED_ROUNDS, RECORDED_SEED);
    return emulate_form(form, target, job, checker);
}

/* Each level of vector instructions takes every third form, and the checker watches some. */
START_TEST(model_gives_the_recorded_bits)
{
    g_autofree char *path = fpv_test_source_path("tests/tensor/hopper.txt"), *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    fpv_simd_limit(_i);
    for (unsigned number = (unsigned)_i; number < all_forms()->len; number += FPV_SIMD_AVX512 + 1) {
        const Form *form = &g_array_index(all_forms(), Form, number);
        g_autoptr(FpvChecker) checker = number % 8 ? NULL : fpv_checker_new();
        g_autoptr(FpvOutcome) outcome = emulate_recorded(form, 90, fpv_checker_tool(checker));
        g_autofree char *name = form_name(form), *digest = digest_of_result(outcome),
                        *line = g_strdup_printf("\n%s %s\n", name, digest);
        ck_assert_msg(strstr(text, line), "%s: got %s", name, digest);
        ck_assert_msg(outcome->doubts->len == 0 && (!checker || fpv_checker_faults(checker)->len == 0), "%s",
                      name);
    }
}
END_TEST

/* The bits are held to a GPU's, so this holds the exact run's layouts, signs and sparsity to it too. */
START_TEST(exact_sums_that_do_not_round_are_the_bits)
{
    FPV_EACH_IN(const Form, form, all_forms()) {
        g_autoptr(FpvJob) job = job_of_form(form, 2, 1, WHOLE_SEED);
        g_autoptr(FpvReals) reals = fpv_reals_new(&(FpvRealsOptions){ .mode = FPV_MODE_UNBOUNDED });
        g_autoptr(FpvOutcome) bits = emulate_form(form, 90, job, NULL),
                              exact = emulate_form(form, 90, job, fpv_reals_tool(reals));
        g_autofree char *name = form_name(form), *wanted = digest_of_result(bits),
                        *got = digest_of_result(exact);
        ck_assert_msg(g_str_equal(wanted, got), "%s", name);
    }
}
END_TEST

static const Form *form_named(const char *wanted)
{
    FPV_EACH_IN(const Form, form, all_forms()) {
        g_autofree char *name = form_name(form);
        if (g_str_equal(name, wanted))
            return form;
    }
    ck_abort_msg("no form is named %s", wanted);
    return NULL;
}

static const struct {
    const char *form;
    int target;
    bool is_confirmed, rounds_as_hopper;
} others[] = {
    { "mma.m16n8k16.f32.f16.f16.f32", 80, true, false },
    { "mma.m16n8k16.f16.f16.f16.f16", 86, true, false },
    { "mma.m16n8k16.f32.bf16.bf16.f32", 87, false, false },
    { "mma.m16n8k8.f32.bf16.bf16.f32", 89, false, false },
    { "mma.m16n8k32.f32.e4m3.e4m3.f32", 89, true, false },
    { "mma.m16n8k32.f32.e4m3.e5m2.f32", 89, false, false },
    { "mma.m16n8k32.f32.e5m2.e5m2.f32", 100, true, true },
    { "mma.m16n8k8.f32.tf32.tf32.f32", 100, true, true },
    { "mma.sp::ordered_metadata.m16n8k32.f32.f16.f16.f32", 100, false, true },
    { "mma.m16n8k16.f32.f16.f16.f32", 120, false, true },
    { "mma.m16n8k32.f32.e5m2.e5m2.f32", 120, false, false },
    { "mma.m16n8k32.s32.s8.s8.s32", 120, true, true },
    { "mma.m16n8k32.s32.s8.s8.s32.satfinite", 80, false, true },
};

START_TEST(another_gpu_is_bit_exact_only_where_it_was_recorded)
{
    const Form *form = form_named(others[_i].form);
    g_autoptr(FpvOutcome) hopper = emulate_recorded(form, 90, NULL),
                          other = emulate_recorded(form, others[_i].target, NULL);
    g_autofree char *usual = digest_of_result(hopper), *digest = digest_of_result(other);
    ck_assert_int_eq(other->doubts->len == 0, others[_i].is_confirmed);
    ck_assert_int_eq(g_str_equal(usual, digest), others[_i].rounds_as_hopper);
}
END_TEST

FPV_TESTS(products)
{
    tcase_add_loop_test(tests, model_gives_the_recorded_bits, FPV_SIMD_BASELINE, FPV_SIMD_AVX512 + 1);
    tcase_add_test(tests, exact_sums_that_do_not_round_are_the_bits);
    tcase_add_loop_test(tests, another_gpu_is_bit_exact_only_where_it_was_recorded, 0, G_N_ELEMENTS(others));
}
