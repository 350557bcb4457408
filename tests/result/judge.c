#include "result/result.h"
#include "tests/support/test.h"

static const struct {
    FpvResultLimits limits;
    double max_ulp;
    size_t missed_zeros, non_finite, undecided, differing, violations;
    const char *breach; /* NULL: it passes */
} rows[] = {
    { { NAN, NAN, NAN, NAN }, .max_ulp = 1e9, .missed_zeros = 1, .undecided = 1, .differing = 1 },
    { { NAN, NAN, NAN, NAN }, .non_finite = 1, .breach = "1 element is NaN or infinite" },
    { { NAN, NAN, NAN, NAN }, .undecided = 100, .breach = "b: no element was measured" },
    { { NAN, NAN, NAN, NAN }, .missed_zeros = 100, .breach = "b: no element was measured" },
    { { NAN, NAN, 1, NAN }, .missed_zeros = 100 },
    { { 4, NAN, NAN, NAN }, .max_ulp = 4 },
    { { 4, NAN, NAN, NAN }, .max_ulp = 4.000001, .breach = "b, output y: max ULP 4.000001" },
    { { 0, NAN, NAN, NAN }, .max_ulp = 0.25, .breach = "past --max-ulp 0" },
    { { NAN, 1, NAN, NAN }, .max_ulp = 8 },
    { { NAN, 1, NAN, NAN }, .max_ulp = 16, .breach = "max scaled ULP 2 " },
    { { 4, NAN, NAN, NAN }, .missed_zeros = 1, .breach = "1 element is not zero" },
    { { NAN, 4, NAN, NAN }, .missed_zeros = 1 },
    { { NAN, 4, NAN, NAN }, .non_finite = 2, .breach = "2 elements are NaN or infinite" },
    { { NAN, NAN, 1, NAN }, .undecided = 1, .breach = "undecided" },
    { { 4, NAN, NAN, NAN }, .differing = 1, .breach = "not the exact integer" },
    { { NAN, NAN, NAN, 0.1 }, .violations = 3, .breach = "3 elements are outside" },
};

START_TEST(each_limit_catches_what_it_should)
{
    g_autoptr(FpvResult) result = fpv_result_new();
    const FpvStats stats = { .count = 100,
                             .max_ulp = rows[_i].max_ulp,
                             .max_scaled_ulp = rows[_i].max_ulp / 8,
                             .missed_zeros = rows[_i].missed_zeros,
                             .non_finite = rows[_i].non_finite,
                             .undecided = rows[_i].undecided,
                             .differing = rows[_i].differing,
                             .violations = rows[_i].violations };
    fpv_run_add_output(fpv_result_add_run(result, "b"), "y", &stats);
    result->limits = rows[_i].limits;
    fpv_result_judge(result);
    fpv_result_judge(result);
    ck_assert_uint_eq(result->breaches->len, rows[_i].breach != NULL);
    ck_assert(fpv_result_passed(result) == !rows[_i].breach);
    if (rows[_i].breach)
        ck_assert_msg(strstr(result->breaches->pdata[0], rows[_i].breach), "%s",
                      (char *)result->breaches->pdata[0]);
}
END_TEST

static char *qualifications_of(const FpvResult *result)
{
    g_autoptr(GPtrArray) clauses = fpv_result_qualifications(result);
    g_ptr_array_add(clauses, NULL);
    return g_strjoinv("; ", (char **)clauses->pdata);
}

START_TEST(estimates_pass_and_say_so)
{
    g_autoptr(FpvResult) result = fpv_result_new();
    FpvOutputResult *output = fpv_run_add_output(fpv_result_add_run(result, "b"), "y",
                                                 &(FpvStats){ .count = 100, .estimated = 90, .max_ulp = 1 });
    result->limits.max_ulp = 2;
    result->reference.undecided_from_step = 7; /* of an array that is not judged */
    fpv_result_judge(result);
    ck_assert_int_eq(fpv_result_judgement(result), FPV_JUDGED_PASS);
    g_autofree char *passing = qualifications_of(result);
    ck_assert_str_eq(passing, "90 exact values are estimated, not proven");

    output->stats.undecided = 10;
    fpv_result_judge(result);
    ck_assert_int_eq(fpv_result_judgement(result), FPV_JUDGED_FAIL);
    g_autofree char *failing = qualifications_of(result);
    ck_assert(
        g_str_has_suffix(failing, "10 elements are undecided; the exact result is undecided from step 7 on"));
}
END_TEST

START_TEST(a_finding_fails_unless_it_is_allowed)
{
    g_autoptr(FpvResult) result = fpv_result_new();
    FpvFinding *finding = fpv_result_add_finding(result, FPV_CAUSE_RACE);
    ck_assert(!fpv_result_passed(result));
    finding->allowed = true;
    ck_assert(fpv_result_passed(result));
}
END_TEST

START_TEST(causes_are_read_in_either_spelling)
{
    FpvCause cause;
    g_autoptr(GError) error = NULL;
    ck_assert(fpv_cause_parse(&cause, "Uninitialized", NULL) && cause == FPV_CAUSE_UNINITIALISED);
    ck_assert(fpv_cause_parse(&cause, "atomic_order", NULL) && cause == FPV_CAUSE_ATOMIC_ORDER);
    ck_assert(!fpv_cause_parse(&cause, "luck", &error));
    fpv_assert_error(error, "out-of-bounds, race");
}
END_TEST

FPV_TESTS(judge)
{
    tcase_add_loop_test(tests, each_limit_catches_what_it_should, 0, G_N_ELEMENTS(rows));
    tcase_add_test(tests, estimates_pass_and_say_so);
    tcase_add_test(tests, a_finding_fails_unless_it_is_allowed);
    tcase_add_test(tests, causes_are_read_in_either_spelling);
}
