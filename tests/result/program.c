#include "result/program.h"

#include "result/schema.h"
#include "tests/result/sample.h"
#include "tests/support/test.h"

#include <signal.h>

static FpvJudgement judged(FpvResult *result)
{
    fpv_result_judge(result);
    return fpv_result_judgement(result);
}

static bool any_holds(const GPtrArray *sentences, const char *part)
{
    FPV_EACH(const char, sentence, sentences)
        if (strstr(sentence, part))
            return true;
    return false;
}

static bool is_qualified(const FpvResult *result, const char *part)
{
    g_autoptr(GPtrArray) clauses = fpv_result_qualifications(result);
    return any_holds(clauses, part);
}

static FpvKernelUse *last_kernel(const FpvResult *result)
{
    return result->program.kernels->pdata[result->program.kernels->len - 1];
}

static const struct {
    uint64_t status, signal;
    bool interrupted;
    const char *breach;
} endings[] = {
    { 3, .breach = "the program exited with status 3" },
    { 128 + SIGSEGV, SIGSEGV, .breach = "signal 11 (SIGSEGV" },
    { 0, .interrupted = true, .breach = "the program was interrupted" },
};

START_TEST(a_host_that_ends_badly_fails)
{
    g_autoptr(FpvResult) result = fpv_sample_program(3, 1);
    result->limits.max_ulp = 1;
    ck_assert_int_eq(judged(result), FPV_JUDGED_PASS);
    result->program.status = endings[_i].status;
    result->program.signal = endings[_i].signal;
    result->program.interrupted = endings[_i].interrupted;
    ck_assert_int_eq(judged(result), FPV_JUDGED_FAIL);
    ck_assert(any_holds(result->breaches, endings[_i].breach));
}
END_TEST

START_TEST(no_launch_measures_nothing)
{
    g_autoptr(FpvResult) result = fpv_sample_program(0, _i);
    ck_assert_int_eq(judged(result), FPV_JUDGED_FAIL);
    ck_assert(is_qualified(result, "nothing was measured"));
}
END_TEST

START_TEST(cublas_has_no_say)
{
    g_autoptr(FpvResult) result = fpv_sample_program(0, 1);
    FpvOutputResult *product = fpv_sample_add_kernel(result, "cublasSgemm", 1000);
    product->is_library = last_kernel(result)->is_library = true;
    product->stats.non_finite = product->stats.undecided = 1;
    ck_assert_int_eq(judged(result), FPV_JUDGED_MEASURED);
    result->explained = true;
    ck_assert_int_eq(judged(result), FPV_JUDGED_MEASURED);
    result->limits.max_ulp = 4;
    ck_assert_int_eq(judged(result), FPV_JUDGED_FAIL);
    fpv_sample_add_kernel(result, "scale", 0.5);
    ck_assert_int_eq(judged(result), FPV_JUDGED_PASS);
    ck_assert(is_qualified(result, "cuBLAS is not judged") && !is_qualified(result, "undecided"));
}
END_TEST

START_TEST(limits_hold_for_carried_error)
{
    g_autoptr(FpvResult) result = fpv_sample_program(2, 1);
    FpvOutputResult *carried = fpv_sample_add_kernel(result, "step", 100);
    carried->is_carried = true;
    result->limits.max_ulp = 4;
    ck_assert_int_eq(judged(result), FPV_JUDGED_FAIL);
    ck_assert(any_holds(result->breaches, "output carried out in step: max ULP 100"));
    result->limits.max_ulp = NAN;
    result->explained = true;
    carried->stats.max_scaled_ulp = 1;
    carried->stats.undecided = 1;
    ck_assert_int_eq(judged(result), FPV_JUDGED_MEASURED);
    carried->is_carried = false;
    ck_assert_int_eq(judged(result), FPV_JUDGED_FAIL);
}
END_TEST

static const struct {
    double scaled_ulp;
    FpvJudgement judgement;
    const char *breach;
} growths[] = {
    { 16, FPV_JUDGED_PASS, NULL },
    { 17, FPV_JUDGED_MEASURED, NULL },
    { 400, FPV_JUDGED_MEASURED, NULL },
    { 401, FPV_JUDGED_FAIL, "only if they go one way" },
    { 10001, FPV_JUDGED_FAIL, "something magnifies them" },
};

START_TEST(explain_holds_carried_error_to_what_its_launches_account_for)
{
    g_autoptr(FpvResult) result = fpv_sample_program(2, 1);
    FpvOutputResult *carried = fpv_sample_add_kernel(result, "step", 1e6);
    carried->is_carried = result->explained = true;
    carried->launches = 10000;
    carried->stats.max_scaled_ulp = growths[_i].scaled_ulp;
    ck_assert_int_eq(judged(result), growths[_i].judgement);
    ck_assert(!growths[_i].breach || any_holds(result->breaches, growths[_i].breach));
    result->limits.max_scaled_ulp = 2e4;
    ck_assert_int_eq(judged(result), FPV_JUDGED_PASS);
}
END_TEST

START_TEST(the_last_line_has_what_limits_a_pass)
{
    g_autoptr(FpvResult) result = fpv_sample_program(5, 2);
    result->limits.max_ulp = 1;
    result->sampling = (FpvSampling){ 10, 1250, g_strdup("launches") };
    FPV_EACH(FpvKernelUse, kernel, result->program.kernels)
        kernel->is_plain = true;
    fpv_result_add_finding(result, FPV_CAUSE_HOST_DIVERGENCE)->allowed = true;
    fpv_sample_add_kernel(result, "only_in_one_build", 0)->stats = (FpvStats){ .type = FPV_F32 };
    ck_assert_int_eq(judged(result), FPV_JUDGED_PASS);
    ck_assert(is_qualified(result, "only 10 of 1250 launches were checked"));
    ck_assert(is_qualified(result, "kernel_0, kernel_1, kernel_2 and 2 more was so plain"));
    ck_assert(is_qualified(result, "hosts part ways") && !is_qualified(result, "allowed"));
}
END_TEST

START_TEST(an_output_is_known_by_its_kernel_too)
{
    g_autoptr(FpvResult) result = fpv_sample_program(3, 2);
    const FpvRunResult *first = result->runs->pdata[0], *second = result->runs->pdata[1];
    for (guint i = 0; i < first->outputs->len; i++)
        ck_assert_ptr_eq(fpv_run_find_output(second, first->outputs->pdata[i]), second->outputs->pdata[i]);
    ((FpvOutputResult *)first->outputs->pdata[0])->is_carried = true;
    ck_assert_ptr_null(fpv_run_find_output(second, first->outputs->pdata[0]));
}
END_TEST

static const struct {
    const char *name, *functor, *label;
} labels[] = {
    { "reduce<float, 256>", .label = "reduce<float, 256>" },
    { "physics::(anonymous namespace)::detail::push<float>", .label = "push<float>" },
    { "tiled_product<float, 128, 64, 8, true, RowMajor>", .label = "tiled_product<…128…>" },
    { "tiled_product<float, 256, 64, 8, true, RowMajor>", .label = "tiled_product<…256…>" },
    { "first::a_namespace_with_a_long_name::fill", .label = "fill #1" },
    { "second::a_namespace_with_a_long_name::fill", .label = "fill #2" },
    { "fill", .label = "fill" },
    { "lonely<std::pair<float, unsigned int>, std::less<void> >", .label = "lonely<…>" },
    { .functor = "maths::square", .label = "transform_kernel<…square…>" },
    { .functor = "main::{lambda(float)#2}", .label = "transform_kernel<…lambda#2…>" },
    { .functor = "thrust::negate<float>", .label = "transform_kernel<…negate…>" },
    { "\xff<\xc3", .label = "\xff<\xc3" },
};

START_TEST(labels_are_short_and_keep_what_tells_kernels_apart)
{
    g_autoptr(FpvResult) result = fpv_sample_program(0, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        g_autofree char *name =
            labels[i].functor ? fpv_sample_template_name(labels[i].functor) : g_strdup(labels[i].name);
        fpv_sample_add_kernel(result, name, 0);
    }
    fpv_result_judge(result);
    fpv_result_judge(result);
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        const FpvKernelUse *kernel = result->program.kernels->pdata[i];
        g_autofree char *sentence = g_strconcat("(", kernel->name, ")", NULL);
        g_autofree char *shorter = fpv_text_with_labels(result, sentence);
        g_autofree char *wanted = g_strconcat("(", labels[i].label, ")", NULL);
        ck_assert_str_eq(shorter, wanted);
    }
    g_autofree char *remark =
        fpv_text_with_labels(result, "cub::CUB_300001_SM_900::detail::transform::transform_kernel: no");
    ck_assert_str_eq(remark, "transform_kernel: no");
}
END_TEST

FPV_TESTS(program)
{
    tcase_add_loop_test(tests, a_host_that_ends_badly_fails, 0, G_N_ELEMENTS(endings));
    tcase_add_loop_test(tests, no_launch_measures_nothing, 0, 3);
    tcase_add_test(tests, cublas_has_no_say);
    tcase_add_test(tests, limits_hold_for_carried_error);
    tcase_add_loop_test(tests, explain_holds_carried_error_to_what_its_launches_account_for, 0,
                        G_N_ELEMENTS(growths));
    tcase_add_test(tests, the_last_line_has_what_limits_a_pass);
    tcase_add_test(tests, an_output_is_known_by_its_kernel_too);
    tcase_add_test(tests, labels_are_short_and_keep_what_tells_kernels_apart);
}
