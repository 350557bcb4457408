#include "report/report.h"
#include "result/schema.h"
#include "result/words.h"
#include "tests/result/sample.h"
#include "tests/support/test.h"

#define assert_holds(text, words) ck_assert_msg(strstr(text, words), "no \"%s\" in:\n%.3000s", words, text)

/* With its lines joined, so that a test does not depend on where they wrap. */
static char *prose_of(const FpvResult *result)
{
    g_autofree char *text = fpv_report_text(result, (FpvTextStyle){ 0 });
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    return g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
}

START_TEST(numbers_are_short_and_never_mislead)
{
    const struct {
        FpvWord got;
        const char *wanted;
    } rows[] = {
        { fpv_figure(0), "0" },
        { fpv_figure(0.4981), "0.498" },
        { fpv_figure(99.96), "100" },
        { fpv_figure(-31207.4), "-31,207" },
        { fpv_figure(999999.6), "1.00e+06" },
        { fpv_figure(-INFINITY), "-inf" },
        { fpv_share(999999, 1000000), ">99.9%" },
        { fpv_share(1, 1000000), "<0.1%" },
        { fpv_share(5, 5), "100%" },
        { fpv_count(UINT64_MAX), "18,446,744,073,709,551,615" },
        { fpv_count(1000005), "1,000,005" },
        { fpv_value(1 + 0x1p-23, FPV_F32), "1.00000012" },
        { fpv_shortest(0.1), "0.1" },
        { fpv_duration(2.5e-5), "25.0 µs" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        ck_assert_str_eq(rows[i].got.text, rows[i].wanted);
}
END_TEST

START_TEST(lines_fit_the_terminal_and_name_every_run)
{
    g_autoptr(FpvResult) result =
        fpv_sample_result((FpvSampleSpec){ .runs = _i, .decades = _i % 2 ? 4 : 30 });
    for (int columns = 80; columns <= 100; columns += 20) {
        g_autofree char *text = fpv_report_text(result, (FpvTextStyle){ .columns = columns });
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        for (char **line = lines; *line; line++)
            ck_assert_msg(g_utf8_strlen(*line, -1) <= columns, "too wide: %s", *line);
        FPV_EACH(const FpvRunResult, run, result->runs)
            assert_holds(strstr(text, "Output 2"), run->build);
    }
}
END_TEST

START_TEST(a_memory_fault_comes_before_any_figure_and_the_verdict_last)
{
    g_autoptr(FpvResult) result = fpv_sample_result((FpvSampleSpec){ .runs = 4, .decades = 4 });
    g_autofree char *text = prose_of(result);
    const char *const in_order[] = { "only 4 of 1,000 blocks",
                                     "kernel.cu:9: race:",
                                     "9 | u[i] = 0.5f",
                                     "not comparable",
                                     "a model's",
                                     "sin.approx.f32",
                                     "ULP",
                                     "kernel.cu:12: cancellation:",
                                     "block (0,3,0), thread 3",
                                     "960 output elements",
                                     "inf before, 0.490 after",
                                     "pin it with __fmaf_rn",
                                     "FAIL: race at kernel.cu:9" };
    for (size_t i = 0; i < G_N_ELEMENTS(in_order); i++) {
        assert_holds(text, in_order[i]);
        ck_assert_msg(i == 0 || strstr(text, in_order[i - 1]) < strstr(text, in_order[i]), "%s is too early",
                      in_order[i]);
    }
    ck_assert_ptr_null(strstr(text, "closest to the truth"));
}
END_TEST

START_TEST(colour_adds_only_colour_and_users_text_adds_none)
{
    g_autoptr(FpvResult) result = fpv_sample_result((FpvSampleSpec){ 2, 4, FPV_HOSTILE_TEXT });
    g_autofree char *plain = fpv_report_text(result, (FpvTextStyle){ 0 });
    g_autofree char *coloured = fpv_report_text(result, (FpvTextStyle){ .colour = true });
    ck_assert(g_utf8_validate(plain, -1, NULL) && !strpbrk(plain, "\x1b\r") && strchr(coloured, '\x1b'));
    assert_holds(plain, "\\x1b[2J\\x0a\\xff\\ufffe");
    g_autoptr(GRegex) colours = g_regex_new("\x1b\\[[0-9;]+m", 0, 0, NULL);
    g_autofree char *stripped = g_regex_replace_literal(colours, coloured, -1, 0, "", 0, NULL);
    ck_assert(g_str_equal(stripped, plain));
}
END_TEST

/* Build "a" has a norm-relative error of 1e-7, a mean of 1 ULP and a maximum of 3. */
static const struct {
    double norm_relative, mean_ulp, max_ulp;
    size_t non_finite, differing;
    bool explained;
    const char *sentence;
} comparisons[] = {
    { 2e-7, 2, 3, .differing = 5,
      .sentence = "a is closer to the truth: norm-relative error 1.00e-07 against 2.00e-07, and mean" },
    { 5e-8, 2, 3, .differing = 5,
      .sentence = "b is closer to the truth: norm-relative error 5.00e-08 against 1.00e-07, despite" },
    { 1e-9, 0, 0, 1, 5, .sentence = "a is closer to the truth: 0 non-finite elements against 1" },
    { 1.001e-7, 1, 3, .differing = 5,
      .sentence = "differ in 5 of 10 elements (50.0%). No build is noticeably closer" },
    { 1e-7, 1, 3, .sentence = "Both builds give the same bits" },
    { 2e-7, 2, 3, .differing = 5, .explained = true, .sentence = "Both builds are sound" },
    { 2e-7, 2, 30000, .differing = 5, .sentence = "Go by the scaled error, 3.00," },
    { 2e-7, 2, 9, .differing = 5, .sentence = "go by max ULP" },
    { 2e-7, 2, 3, 1, 5, true,
      "MEASURED: no findings; the largest error is 3.00 ULP (3.00 scaled); NaN or infinite: 1" },
};

START_TEST(builds_are_compared_in_a_sentence)
{
    g_autoptr(FpvResult) result = fpv_result_new();
    FpvStats stats = { .type = FPV_F32,
                       .count = 10,
                       .norm_relative = 1e-7,
                       .mean_ulp = 1,
                       .max_ulp = 3,
                       .max_scaled_ulp = 3,
                       .histogram_bins = 1 };
    fpv_run_add_output(fpv_result_add_run(result, "a"), "y", &stats);
    stats.norm_relative = comparisons[_i].norm_relative;
    stats.mean_ulp = comparisons[_i].mean_ulp;
    stats.max_ulp = comparisons[_i].max_ulp;
    stats.non_finite = comparisons[_i].non_finite;
    fpv_run_add_output(fpv_result_add_run(result, "b"), "y", &stats);
    *(FpvBuildDifference *)fpv_record_append(result->differences, &fpv_difference_schema) =
        (FpvBuildDifference){ g_strdup("y"), g_strdup("a"), g_strdup("b"), 10,
                              .differing = comparisons[_i].differing };
    result->explained = comparisons[_i].explained;
    g_autofree char *text = prose_of(result);
    assert_holds(text, comparisons[_i].sentence);
    ck_assert((strstr(text, "are sound") != NULL) == (result->explained && stats.non_finite == 0));
}
END_TEST

FPV_TESTS(text)
{
    tcase_add_test(tests, numbers_are_short_and_never_mislead);
    tcase_add_loop_test(tests, lines_fit_the_terminal_and_name_every_run, 1, 17);
    tcase_add_test(tests, a_memory_fault_comes_before_any_figure_and_the_verdict_last);
    tcase_add_test(tests, colour_adds_only_colour_and_users_text_adds_none);
    tcase_add_loop_test(tests, builds_are_compared_in_a_sentence, 0, G_N_ELEMENTS(comparisons));
}
