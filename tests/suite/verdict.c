#include "suite/verdict.h"
#include "tests/support/test.h"

static const FpvDrift drift = { .max = 0.1, .p99 = 0.1, .mean = 0.1, .ulp = 0.01, .count = 1 };

/* A night's run, told by how it differs from the baseline's: 100 elements of f32 in the build "on", with
 * errors of max 10, p99 5, mean 1 and scaled 2, two missed zeros, and a race on line 9. */
typedef struct {
    double max_ulp, p99, mean_ulp, scaled, noise;
    int count, missed_zeros, undecided, line;
    const char *hash, *build, *nvcc;
    bool as_f16, without_race, with_overflow;
    double limit;
    FpvCaseOutcome outcome;
    const char *reason;
} Night;

static FpvSnapshot *snapshot_of(Night night)
{
    g_autoptr(FpvResult) result = fpv_result_new();
    const FpvStats stats = { .type = night.as_f16 ? FPV_F16 : FPV_F32,
                             .count = 100 + night.count,
                             .max_ulp = 10 + night.max_ulp,
                             .p99 = 5 + night.p99,
                             .mean_ulp = 1 + night.mean_ulp,
                             .max_scaled_ulp = 2 + night.scaled,
                             .missed_zeros = 2 + night.missed_zeros,
                             .undecided = night.undecided };
    FpvOutputResult *output =
        fpv_run_add_output(fpv_result_add_run(result, night.build ? night.build : "on"), "y", &stats);
    output->hash = g_strdup(night.hash ? night.hash : "first");
    output->noise.max_ulp = night.noise;
    result->nvcc_version = g_strdup(night.nvcc ? night.nvcc : "13.0");
    if (!night.without_race)
        fpv_result_add_finding(result, FPV_CAUSE_RACE)->line = 9 + night.line;
    if (night.with_overflow)
        fpv_result_add_finding(result, FPV_CAUSE_OVERFLOW)->line = 3;
    result->limits.max_ulp = night.limit > 0 ? night.limit : NAN;
    fpv_result_judge(result);
    FpvSnapshot *snapshot = fpv_snapshot_new("case", "run k.cu");
    fpv_snapshot_fill(snapshot, result);
    return snapshot;
}

static const FpvCaseVerdict *judge(FpvRegression *regression, Night night, const FpvSnapshot *before)
{
    g_autoptr(FpvSnapshot) now = snapshot_of(night);
    FpvCaseVerdict *verdict = fpv_regression_add(regression, now);
    fpv_case_judge(verdict, before, &drift);
    return verdict;
}

static const Night nights[] = {
    { .outcome = FPV_CASE_SAME },
    { .line = 5, .nvcc = "13.1", .outcome = FPV_CASE_SAME },
    { .hash = "other", .max_ulp = 0.9, .mean_ulp = -0.09, .missed_zeros = 1, .outcome = FPV_CASE_CHANGED },
    { .max_ulp = 1.1, .outcome = FPV_CASE_WORSE, .reason = "on, output y: max ULP 10.0 → 11.1" },
    { .p99 = 1, .outcome = FPV_CASE_WORSE, .reason = "p99 5.00 → 6.00" },
    { .scaled = 1, .outcome = FPV_CASE_WORSE, .reason = "scaled 2.00 → 3.00" },
    { .max_ulp = -5, .mean_ulp = 0.2, .outcome = FPV_CASE_WORSE, .reason = "mean 1.00 → 1.20" },
    { .max_ulp = NAN, .outcome = FPV_CASE_WORSE, .reason = "nan" },
    { .max_ulp = -5, .undecided = 2, .outcome = FPV_CASE_WORSE, .reason = "undecided 0 → 2" },
    { .count = -1, .outcome = FPV_CASE_WORSE, .reason = "elements written 100 → 99" },
    { .build = "off", .outcome = FPV_CASE_WORSE, .reason = "no longer there" },
    { .as_f16 = true, .max_ulp = -5, .outcome = FPV_CASE_WORSE, .reason = "from f32 to f16" },
    { .without_race = true,
      .with_overflow = true,
      .outcome = FPV_CASE_WORSE,
      .reason = "new finding: overflow at line 3" },
    { .limit = 4, .outcome = FPV_CASE_WORSE, .reason = "past --max-ulp 4" },
    { .max_ulp = -1.1, .outcome = FPV_CASE_BETTER, .reason = "max ULP 10.0 → 8.90" },
    { .missed_zeros = -2, .outcome = FPV_CASE_BETTER, .reason = "missed zeros 2 → 0" },
    { .without_race = true, .outcome = FPV_CASE_BETTER, .reason = "finding gone: race" },
    { .hash = "other", .max_ulp = 3.9, .noise = 1, .outcome = FPV_CASE_CHANGED },
    { .hash = "other", .max_ulp = 4.1, .noise = 1, .outcome = FPV_CASE_WORSE, .reason = "max ULP" },
};

START_TEST(a_case_is_sorted_by_its_whole_distribution)
{
    const Night night = nights[_i];
    g_autoptr(FpvRegression) regression = fpv_record_new(fpv_regression_kind.schema);
    g_autoptr(FpvSnapshot) before = snapshot_of((Night){ 0 });
    const FpvCaseVerdict *verdict = judge(regression, night, before);
    ck_assert_str_eq(fpv_case_outcome_names[verdict->outcome], fpv_case_outcome_names[night.outcome]);
    ck_assert(fpv_regression_passed(regression) == (night.outcome != FPV_CASE_WORSE));
    ck_assert((verdict->reasons->len > 0) == (night.reason != NULL));
    if (night.reason)
        ck_assert_msg(strstr(verdict->reasons->pdata[0], night.reason), "%s",
                      (char *)verdict->reasons->pdata[0]);
    ck_assert_uint_eq(verdict->changes->len, night.nvcc != NULL);
    if (night.nvcc)
        ck_assert_str_eq(verdict->changes->pdata[0], "nvcc (13.0 → 13.1)");
}
END_TEST

START_TEST(repeats_that_differ_give_a_band_which_the_baseline_keeps)
{
    g_autoptr(GPtrArray) repeats = g_ptr_array_new_with_free_func(fpv_record_free);
    g_autoptr(FpvSnapshot) noisy = snapshot_of((Night){ 0 });
    const FpvNoise *noise = &((FpvOutputSnapshot *)noisy->outputs->pdata[0])->noise;
    g_ptr_array_add(repeats, snapshot_of((Night){ 0 }));
    fpv_snapshot_add_noise(noisy, repeats);
    ck_assert_uint_eq(noise->runs, 0);

    g_ptr_array_add(repeats, snapshot_of((Night){ .hash = "b", .max_ulp = 2 }));
    g_ptr_array_add(repeats, snapshot_of((Night){ .hash = "c", .max_ulp = -1, .mean_ulp = 0.25 }));
    fpv_snapshot_add_noise(noisy, repeats);
    ck_assert(noise->runs == 4 && noise->max_ulp == 3 && noise->mean_ulp == 0.25 && noise->p99 == 0);

    g_autoptr(json_t) json = fpv_record_to_json(&fpv_snapshot_schema, noisy);
    g_autoptr(FpvSnapshot) stored = fpv_record_new(&fpv_snapshot_schema);
    ck_assert(fpv_record_from_json(stored, &fpv_snapshot_schema, json, NULL));
    g_autoptr(FpvRegression) regression = fpv_record_new(fpv_regression_kind.schema);
    ck_assert(judge(regression, (Night){ .hash = "d", .max_ulp = 5 }, stored)->outcome == FPV_CASE_CHANGED);
}
END_TEST

FPV_TESTS(verdict)
{
    tcase_add_loop_test(tests, a_case_is_sorted_by_its_whole_distribution, 0, G_N_ELEMENTS(nights));
    tcase_add_test(tests, repeats_that_differ_give_a_band_which_the_baseline_keeps);
}
