#include "result/schema.h"
#include "suite/verdict.h"
#include "tests/result/sample.h"
#include "tests/support/test.h"

static const FpvDrift drift = { .max = 0.1, .p99 = 0.1, .mean = 0.1, .ulp = 0.01 };

/* A night's run, told by how it differs from the baseline's, in which `blur` and `sharpen` both write `out`,
 * beside a kernel of Thrust's and a product of cuBLAS. */
typedef struct {
    double blur_ulps, product_ulps;
    bool is_reordered, lacks_sharpen, lacks_product, has_extra, has_other_thrust, is_shorter, writes_less;
    uint64_t status;
    FpvCaseOutcome outcome;
    FpvJudgement judgement;
    const char *said;
} Night;

static FpvResult *result_of(Night night)
{
    FpvResult *result = fpv_sample_program(0, 1);
    if (night.is_reordered)
        fpv_sample_add_kernel(result, "sharpen", 100);
    FpvOutputResult *blurred = fpv_sample_add_kernel(result, "blur", 2 + night.blur_ulps);
    blurred->stats.count -= night.is_shorter || night.writes_less;
    ((FpvKernelUse *)result->program.kernels->pdata[night.is_reordered])->launches = blurred->launches -=
        night.is_shorter;
    if (!night.is_reordered && !night.lacks_sharpen)
        fpv_sample_add_kernel(result, "sharpen", 100);
    g_autofree char *template = fpv_sample_template_name("square");
    *strstr(template, "300001") = night.has_other_thrust ? '4' : '3';
    fpv_sample_add_kernel(result, template, 1);
    if (night.has_extra)
        fpv_sample_add_kernel(result, "extra", 1e6);
    if (!night.lacks_product) {
        fpv_sample_add_kernel(result, "cublasSgemm", 500 + night.product_ulps)->is_library = true;
        ((FpvKernelUse *)result->program.kernels->pdata[result->program.kernels->len - 1])->is_library = true;
    }
    result->program.status = night.status;
    return result;
}

/* As a baseline or a shard would bring it back. Takes the result. */
static FpvSnapshot *snapshot_of(FpvResult *result)
{
    fpv_result_judge(result);
    g_autoptr(FpvSnapshot) fresh = fpv_snapshot_new("case", "program main.cu");
    fpv_snapshot_fill(fresh, result);
    fpv_result_free(result);
    g_autoptr(json_t) json = fpv_record_to_json(&fpv_snapshot_schema, fresh);
    FpvSnapshot *stored = fpv_record_new(&fpv_snapshot_schema);
    ck_assert(fpv_record_from_json(stored, &fpv_snapshot_schema, json, NULL));
    return stored;
}

static void check_night(FpvResult *baseline, FpvResult *tonight, Night expected)
{
    g_autoptr(FpvSnapshot) before = snapshot_of(baseline), now = snapshot_of(tonight);
    g_autoptr(FpvRegression) regression = fpv_record_new(fpv_regression_kind.schema);
    regression->suite = g_strdup("a.suite");
    FpvCaseVerdict *verdict = fpv_regression_add(regression, now);
    fpv_case_judge(verdict, before, &drift);
    g_autofree char *text = fpv_regression_text(regression, (FpvTextStyle){ 0 });
    ck_assert_msg(verdict->outcome == expected.outcome && strstr(text, expected.said), "%s", text);
    ck_assert_int_eq(fpv_regression_judgement(regression), expected.judgement);
}

static const Night nights[] = {
    { .is_reordered = true, .outcome = FPV_CASE_SAME, FPV_JUDGED_PASS, "same bits      100" },
    { .has_other_thrust = true, .outcome = FPV_CASE_SAME, FPV_JUDGED_PASS, "cuBLAS is not judged" },
    { .blur_ulps = 2, .outcome = FPV_CASE_WORSE, FPV_JUDGED_FAIL, "output out in blur: max ULP 2.00 → 4.00" },
    { .product_ulps = 500, .outcome = FPV_CASE_CHANGED, FPV_JUDGED_PASS, "within tolerance" },
    { .lacks_product = true, .outcome = FPV_CASE_CHANGED, FPV_JUDGED_PASS, "cublasSgemm is no longer" },
    { .lacks_sharpen = true,
      .outcome = FPV_CASE_WORSE,
      FPV_JUDGED_FAIL,
      "kernel sharpen is no longer launched" },
    { .has_extra = true, .outcome = FPV_CASE_CHANGED, FPV_JUDGED_MEASURED, "nothing to compare extra with" },
    { .is_shorter = true, .outcome = FPV_CASE_SAME, FPV_JUDGED_PASS, "launches of blur (250 → 249)" },
    { .writes_less = true, .outcome = FPV_CASE_WORSE, FPV_JUDGED_FAIL, "elements written 64 → 63" },
    { .status = 3, .outcome = FPV_CASE_WORSE, FPV_JUDGED_FAIL, "the program's status (0 → 3)" },
};

START_TEST(outputs_are_matched_by_kernel_and_name)
{
    check_night(result_of((Night){ 0 }), result_of(nights[_i]), nights[_i]);
}
END_TEST

static FpvResult *with_race_in(const char *kernel, uint64_t line)
{
    FpvResult *result = result_of((Night){ 0 });
    FpvFinding *race = fpv_result_add_finding(result, FPV_CAUSE_RACE);
    race->kernel = g_strdup(kernel);
    race->line = line;
    return result;
}

START_TEST(a_known_finding_does_not_cover_another_kernel)
{
    check_night(with_race_in("blur", 9), with_race_in("blur", 12),
                (Night){ .outcome = FPV_CASE_SAME, FPV_JUDGED_MEASURED, "still has" });
    check_night(
        with_race_in("blur", 9), with_race_in("sharpen", 9),
        (Night){ .outcome = FPV_CASE_WORSE, FPV_JUDGED_FAIL, "new finding: race at line 9, in sharpen" });
}
END_TEST

FPV_TESTS(program)
{
    tcase_add_loop_test(tests, outputs_are_matched_by_kernel_and_name, 0, G_N_ELEMENTS(nights));
    tcase_add_test(tests, a_known_finding_does_not_cover_another_kernel);
}
