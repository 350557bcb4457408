#include "base/file.h"
#include "report/axis.h"
#include "report/canvas.h"
#include "report/report.h"
#include "result/schema.h"
#include "tests/result/sample.h"
#include "tests/support/test.h"

static const FpvSampleSpec specs[] = {
    { 2, 0, NULL }, { 8, 30, NULL }, { 16, 3, NULL }, { 2, 3, FPV_HOSTILE_TEXT }
};

static GPtrArray *charts_of(FpvSampleSpec spec, const char *kinds)
{
    g_autoptr(FpvResult) result = fpv_sample_result(spec);
    GPtrArray *charts = fpv_charts_new();
    FpvPlotOptions options = { 0 };
    ck_assert(!kinds || fpv_plot_kinds_parse(&options.kinds, kinds, NULL));
    fpv_charts_add_results(charts, (const FpvResult *[]){ result }, 1, &options);
    return charts;
}

static const FpvPlotOptions styles[] = {
    { .no_caption = false },
    { .width = 144, .title = FPV_HOSTILE_TEXT, .x_label = FPV_HOSTILE_TEXT, .y_label = FPV_HOSTILE_TEXT },
    { .width = 245, .height = 190, .title = " ", .no_caption = true },
    { .width = 900, .height = 700 },
};

START_TEST(nothing_is_drawn_outside_a_chart)
{
    g_autoptr(GPtrArray) charts = charts_of(specs[_i % G_N_ELEMENTS(specs)], NULL);
    fpv_charts_restyle(charts, &styles[_i / G_N_ELEMENTS(specs)]);
    ck_assert_uint_eq(charts->len, 10);
    FPV_EACH(const FpvChart, chart, charts) {
        cairo_surface_t *surface = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, NULL);
        cairo_t *cr = cairo_create(surface);
        const double height = fpv_draw_chart(cr, chart), least_margin = 4;
        FpvBox ink;
        cairo_recording_surface_ink_extents(surface, &ink.x, &ink.y, &ink.width, &ink.height);
        ck_assert_int_eq(cairo_status(cr), CAIRO_STATUS_SUCCESS);
        ck_assert_msg(ink.x >= least_margin && ink.x + ink.width <= chart->width - least_margin &&
                          ink.y >= least_margin && ink.y + ink.height <= height - least_margin &&
                          ink.height > 90,
                      "%s: ink at %g, %g, %g by %g", chart->title, ink.x, ink.y, ink.width, ink.height);
        cairo_destroy(cr);
        cairo_surface_destroy(surface);
    }
}
END_TEST

START_TEST(the_bars_hold_every_element_once)
{
    g_autoptr(GPtrArray) charts = charts_of(specs[_i], "histogram");
    const FpvChart *chart = charts->pdata[0];
    ck_assert_uint_eq(chart->series->len, specs[_i].runs);
    ck_assert_str_eq(chart->x.names->pdata[(guint)chart->x.mark], "0.5");
    FPV_EACH(const FpvSeries, series, chart->series) {
        double total = 0;
        for (guint i = 0; i < series->points->len; i++)
            total += g_array_index(series->points, FpvPoint, i).y;
        ck_assert_double_eq(total, 960);
    }
}
END_TEST

START_TEST(a_caption_says_what_was_run)
{
    g_autoptr(GPtrArray) charts = charts_of(specs[1], "map");
    const char *const parts[] = { "variance<float, 256>", "Sample GPU", "fmad-off: --fmad=false",
                                  "18446744073709551615" };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        ck_assert_ptr_nonnull(strstr(((FpvChart *)charts->pdata[0])->caption, parts[i]));
}
END_TEST

START_TEST(a_caption_lists_flags_under_the_names_of_the_legend)
{
    g_autoptr(FpvResult) before = fpv_sample_result(specs[0]), after = fpv_sample_result(specs[0]);
    FpvRunResult *runs[] = { before->runs->pdata[0], before->runs->pdata[1], after->runs->pdata[0],
                             after->runs->pdata[1] };
    const char *const flags[] = { "-G", "-O3", "-G -DNEW", "-O3" };
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        g_free(runs[i]->flags);
        runs[i]->flags = g_strdup(flags[i]);
    }
    g_autoptr(GPtrArray) charts = fpv_charts_new();
    const FpvPlotOptions options = { .names = (const char *[]){ "v1.0", "b", "c", "d", NULL } };
    fpv_charts_add_results(charts, (const FpvResult *[]){ before, after }, 2, &options);
    const char *caption = ((FpvChart *)charts->pdata[0])->caption;
    ck_assert_msg(strstr(caption, "Flags of v1.0: -G; b and d: -O3; c: -G -DNEW."), "%s", caption);
}
END_TEST

START_TEST(an_axis_holds_any_two_values_in_order)
{
    const double values[] = { -G_MAXDOUBLE, -1e30, -1,          -0x1p-1074, 0,           0x1p-1074, 1e-30,
                              0.5,          1,     1 + 0x1p-52, 1e30,       G_MAXDOUBLE, INFINITY };
    const FpvScale scales[] = { FPV_SCALE_LINEAR, FPV_SCALE_WHOLE, FPV_SCALE_LOG, FPV_SCALE_SIGNED_LOG };
    for (size_t low = 0; low < G_N_ELEMENTS(values); low++)
        for (size_t high = low; high < G_N_ELEMENTS(values); high++) {
            FpvExtent extent = FPV_EMPTY_EXTENT;
            fpv_extent_add(&extent, values[low]);
            fpv_extent_add(&extent, values[high]);
            const FpvAxis axis = fpv_axis_fit(&(FpvAxisSpec){ .scale = scales[_i] }, extent);
            const double from = fpv_axis_place(&axis, values[low]), to = fpv_axis_place(&axis, values[high]);
            ck_assert_msg(0 <= from && from <= to && to <= 1 && axis.tick_count >= 1 && axis.tick_count <= 14,
                          "%g to %g: %g to %g, %u ticks", values[low], values[high], from, to,
                          axis.tick_count);
            for (unsigned i = 1; i < axis.tick_count; i++)
                ck_assert_msg(axis.ticks[i].place - axis.ticks[i - 1].place > 0.04, "%g to %g: ticks crowd",
                              values[low], values[high]);
        }
}
END_TEST

START_TEST(users_text_stays_text_in_every_file)
{
    static const char *const rows[][3] = {
        { "r.html", "=1+1&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt; &apos;q&apos; &amp;amp;",
          "<script" },
        { "r.md", "# =1+1&lt;script&gt;alert(\"x\")&lt;/script&gt; 'q' &amp;amp; a\\|b \\`\\`\\`",
          "\n```\n" },
        { "r.csv", "\n\"'=1+1<script>alert(\"\"x\"\")", "\"=" },
        { "r.svg", "<svg", "<script" },
    };
    g_autoptr(FpvResult) result = fpv_sample_result(specs[3]);
    g_autofree char *path = fpv_test_scratch_path(rows[_i][0]);
    g_autoptr(GError) error = NULL;
    fpv_report_write(path, (const FpvResult *[]){ result }, 1, &(FpvPlotOptions){ 0 }, &error);
    g_autofree char *text = error ? NULL : fpv_text_file_load(path, &error);
    fpv_assert_ok(error);
    ck_assert_ptr_nonnull(strstr(text, rows[_i][1]));
    ck_assert_ptr_null(strstr(text, rows[_i][2]));
    ck_assert_ptr_null(strpbrk(text, "\x1b\r"));
}
END_TEST

static gboolean distort_number(const GMatchInfo *match, GString *out, void *random)
{
    static const char *const reals[] = { "0", "-1", "5e-324", "1.7e308", "-1.7e308", "\"inf\"", "\"nan\"" };
    static const char *const counts[] = { "0", "1", "9223372036854775807" };
    g_autofree char *number = g_match_info_fetch(match, 0);
    const bool is_real = strpbrk(number, ".e");
    const int pick = g_rand_int_range(random, 0, 30);
    g_string_append(out, is_real && pick < (int)G_N_ELEMENTS(reals)     ? reals[pick]
                         : !is_real && pick < (int)G_N_ELEMENTS(counts) ? counts[pick]
                                                                        : number);
    return FALSE;
}

START_TEST(a_stored_result_with_absurd_figures_is_still_drawn) /* _i is the seed */
{
    g_autoptr(FpvResult) sample = fpv_sample_result((FpvSampleSpec){ .runs = 1 + _i % 3, .decades = 4 });
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(GRegex) numbers =
        g_regex_new("(?<=\": )(?<!\"upto\": )(?<!\"format\": )-?[0-9][-+.e0-9]*", 0, 0, NULL);
    g_autofree char *json = fpv_document_text(&fpv_result_kind, sample);
    g_autofree char *distorted = g_regex_replace_eval(numbers, json, -1, 0, 0, distort_number, random, NULL);
    g_autofree char *path = fpv_test_write_file("r.json", distorted, -1),
                    *page = fpv_test_scratch_path("r.html");
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvResult) result = fpv_document_load(&fpv_result_kind, path, &error);
    fpv_assert_ok(error);
    fpv_report_write(page, (const FpvResult *[]){ result }, 1, &(FpvPlotOptions){ 0 }, &error);
    fpv_assert_ok(error);
    g_autofree char *text = fpv_report_text(result, (FpvTextStyle){ 0 });
    ck_assert_ptr_nonnull(strstr(text, "FAIL"));
}
END_TEST

FPV_TESTS(plots)
{
    tcase_add_loop_test(tests, a_stored_result_with_absurd_figures_is_still_drawn, 0, 8);
    tcase_add_loop_test(tests, nothing_is_drawn_outside_a_chart, 0,
                        G_N_ELEMENTS(specs) * G_N_ELEMENTS(styles));
    tcase_add_loop_test(tests, the_bars_hold_every_element_once, 0, G_N_ELEMENTS(specs));
    tcase_add_test(tests, a_caption_says_what_was_run);
    tcase_add_test(tests, a_caption_lists_flags_under_the_names_of_the_legend);
    tcase_add_loop_test(tests, an_axis_holds_any_two_values_in_order, 0, 4);
    tcase_add_loop_test(tests, users_text_stays_text_in_every_file, 0, 4);
}
