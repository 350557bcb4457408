#include "result/program.h"

#include "report/report.h"
#include "result/schema.h"
#include "tests/result/sample.h"
#include "tests/support/test.h"

enum { KERNELS = 36, SCREEN_LINES = 50, SCREEN_COLUMNS = 100 };

static FpvKernelUse *last_kernel(const FpvResult *result)
{
    return result->program.kernels->pdata[result->program.kernels->len - 1];
}

static void add_race(FpvResult *result, const char *kernel, uint64_t launch)
{
    FpvFinding *race = fpv_result_add_finding(result, FPV_CAUSE_RACE);
    race->kernel = g_strdup(kernel);
    race->launch = launch;
    race->launches = 250;
    race->instance.has_thread = true;
    race->file = g_strdup("main.cu");
    race->line = 49;
    race->message = g_strdup("Two threads reach one element.");
}

/* 10,000 launches of 40 kernels, of which the worst come last. */
static FpvResult *busy_program(unsigned runs)
{
    FpvResult *result = fpv_sample_program(KERNELS, runs);
    g_autofree char *template = fpv_sample_template_name("square");
    fpv_sample_add_kernel(result, "cublasSgemm", 1e6);
    last_kernel(result)->is_library = true;
    FPV_EACH(const FpvRunResult, run, result->runs)
        ((FpvOutputResult *)run->outputs->pdata[run->outputs->len - 1])->is_library = true;
    fpv_sample_add_kernel(result, template, 5000);
    FpvStats *stats = &fpv_sample_add_kernel(result, "softmax", 1)->stats;
    stats->non_finite = 3;
    stats->first_non_finite = (FpvElementError){ 7, FPV_VERDICT_NON_FINITE, NAN, 0.25, INFINITY, 9600 };
    fpv_sample_add_kernel(result, "diffuse", 0.5);
    add_race(result, "diffuse", 9751);
    FPV_EACH(const FpvKernelUse, kernel, result->program.kernels)
        fpv_strings_add(result->warnings, "%s: launch %u wrote nothing.", kernel->name,
                        result->warnings->len);
    result->limits.max_ulp = 2;
    fpv_result_judge(result);
    return result;
}

static char *text_of(FpvResult *result)
{
    fpv_result_judge(result);
    return fpv_report_text(result, (FpvTextStyle){ .columns = SCREEN_COLUMNS });
}

static void assert_in_order(const char *text, const char *const *parts)
{
    for (const char *at = text; *parts; parts++) {
        at = strstr(at, *parts);
        ck_assert_msg(at, "no '%s' in its place in\n%.3000s", *parts, text);
    }
}
#define ASSERT_IN_ORDER(text, ...) assert_in_order(text, (const char *const[]){ __VA_ARGS__, NULL })

START_TEST(ten_thousand_launches_fit_a_screen)
{
    g_autoptr(FpvResult) result = busy_program(_i);
    g_autofree char *text = text_of(result);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    ck_assert_msg(g_strv_length(lines) <= SCREEN_LINES, "%.3900s", text);
    for (char **line = lines; *line; line++)
        ck_assert_int_le(g_utf8_strlen(*line, -1), SCREEN_COLUMNS);
    ASSERT_IN_ORDER(text, "10,000 of 40 kernels", "main.cu:49: race", "diffuse, launch 9751 and 249 more",
                    "(and 39 more like it)", "\n  diffuse ", "\n  softmax ", "9600", "3 NaN or inf",
                    "\n  transform_kernel<…square…>", "5,000", "9500", "\n  kernel_35 ", "\n  cublasSgemm ",
                    "more kernels", "12 past a limit, 16 within 2.00 ULP, 1 exact",
                    "--launches 9751 --export DIR", "FAIL: race at main.cu:49 in diffuse");
}
END_TEST

START_TEST(the_largest_error_is_not_crowded_out)
{
    g_autoptr(FpvResult) result = fpv_sample_program(KERNELS, 1);
    FPV_EACH(FpvOutputResult, output, ((FpvRunResult *)result->runs->pdata[0])->outputs)
        output->stats.undecided = output->stats.type == FPV_F32;
    fpv_sample_add_kernel(result, "variance", 900);
    g_autofree char *text = text_of(result);
    ASSERT_IN_ORDER(text, "1 undecided", "\n  variance ", "900", "and 26 more kernels");
}
END_TEST

START_TEST(a_missed_zero_ranks_by_its_size)
{
    g_autoptr(FpvResult) result = fpv_sample_program(0, 1);
    fpv_sample_add_kernel(result, "slight", 1)->stats.missed_zeros = 1;
    fpv_sample_add_kernel(result, "variance", 900);
    FpvStats *gross = &fpv_sample_add_kernel(result, "gross", 1)->stats;
    gross->missed_zeros = 1;
    gross->max_absolute = 0.5;
    gross->first_missed_zero = (FpvElementError){ 7, FPV_VERDICT_MISSED_ZERO, 0.5, .launch = 600 };
    g_autofree char *text = text_of(result);
    ASSERT_IN_ORDER(text, "\n  gross ", "\n  variance ", "\n  slight ", "launch 600: 0.5 for an exact 0");
}
END_TEST

START_TEST(advice_comes_only_where_it_helps)
{
    g_autoptr(FpvResult) result = fpv_sample_program(KERNELS, 1);
    g_autofree char *sound = text_of(result);
    ck_assert_ptr_null(strstr(sound, "try next"));
    fpv_sample_add_kernel(result, "variance", 900);
    g_autofree char *doubtful = text_of(result);
    ASSERT_IN_ORDER(doubtful, "out[63] of variance in launch 9250",
                    "fpverify explain program main.cu -- 100\n", "MEASURED: the largest error is 900 ULP");
    result->limits.max_ulp = 1000;
    g_autofree char *accepted = text_of(result);
    ck_assert_ptr_null(strstr(accepted, "try next"));
    result->limits.max_ulp = 100;
    result->explained = true;
    g_autofree char *explained = text_of(result);
    ck_assert_ptr_null(strstr(explained, "fpverify explain"));
}
END_TEST

START_TEST(carried_error_stands_apart)
{
    g_autoptr(FpvResult) result = fpv_sample_program(5, 1);
    FpvOutputResult *carried = fpv_sample_add_kernel(result, "step", 70);
    carried->is_carried = true;
    g_autofree char *text = text_of(result);
    ASSERT_IN_ORDER(text, "kernel_4", "carried from earlier launches", "step", "70.0",
                    "MEASURED: the largest error is 0.500 ULP", "70.0");
}
END_TEST

START_TEST(the_last_line_says_how_the_host_ended)
{
    g_autoptr(FpvResult) result = fpv_sample_program(2 * _i, 1);
    result->program.status = 3;
    g_autofree char *text = text_of(result);
    ASSERT_IN_ORDER(text, "FAIL: the program exited with status 3");
}
END_TEST

static char *written(const FpvResult *result, const char *name, const FpvPlotOptions *plots)
{
    g_autofree char *path = fpv_test_scratch_path(name);
    g_autoptr(GError) error = NULL;
    ck_assert_msg(fpv_report_write(path, &result, 1, plots, &error), "%s", error ? error->message : "");
    char *text;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static guint count_in(const char *text, const char *part)
{
    guint count = 0;
    for (const char *at = text; (at = strstr(at, part)); at++)
        count++;
    return count;
}

START_TEST(a_line_that_kernels_share_is_described_once)
{
    g_autoptr(FpvResult) result = fpv_sample_program(3, 1);
    FPV_EACH(const FpvKernelUse, kernel, result->program.kernels)
        add_race(result, kernel->name, 1);
    g_autofree char *text = text_of(result);
    ck_assert_uint_eq(count_in(text, "Two threads"), 1);
    ASSERT_IN_ORDER(text, "2 more findings", "race at main.cu:49 in kernel_2, launch 1 and 249 more");
}
END_TEST

START_TEST(documents_list_every_kernel_and_plot_the_worst)
{
    g_autoptr(FpvResult) result = busy_program(2);
    fpv_sample_add_kernel(result, FPV_HOSTILE_TEXT, 1e4);
    const FpvRunResult *second = result->runs->pdata[1];
    ((FpvOutputResult *)second->outputs->pdata[5])->stats.max_ulp = 1e5;
    fpv_result_judge(result);
    const FpvPlotOptions defaults = { 0 };
    g_autofree char *html = written(result, "r.html", &defaults), *csv = written(result, "r.csv", &defaults);
    ASSERT_IN_ORDER(html, ">kernel_1<", ">x in kernel_1<", "Output out in softmax",
                    "Output x in kernel_2:", "full names", "CUB_300001");
    ck_assert(!strstr(html, "<script") && !strchr(html, '\x1b'));
    ck_assert_uint_eq(count_in(html, "<img"), 4 * 2);
    ck_assert_uint_eq(count_in(csv, "\n"), 1 + 2 * (2 * KERNELS + 5));
    ck_assert_uint_eq(count_in(csv, "race at main.cu:49"), 2);

    FpvPlotOptions chosen = { .outputs = (const char *const[]){ "x in kernel_3", NULL } };
    ck_assert(fpv_plot_kinds_parse(&chosen.kinds, "histogram", NULL));
    g_autofree char *points = written(result, "points.csv", &chosen);
    ck_assert_uint_eq(count_in(points, "Errors of output x in kernel_3\""), count_in(points, "\n") - 1);
    ck_assert_uint_gt(count_in(points, "\n"), 1);
}
END_TEST

FPV_TESTS(program)
{
    tcase_add_loop_test(tests, ten_thousand_launches_fit_a_screen, 1, 3);
    tcase_add_test(tests, the_largest_error_is_not_crowded_out);
    tcase_add_test(tests, a_missed_zero_ranks_by_its_size);
    tcase_add_test(tests, advice_comes_only_where_it_helps);
    tcase_add_test(tests, carried_error_stands_apart);
    tcase_add_loop_test(tests, the_last_line_says_how_the_host_ended, 0, 2);
    tcase_add_test(tests, a_line_that_kernels_share_is_described_once);
    tcase_add_test(tests, documents_list_every_kernel_and_plot_the_worst);
}
