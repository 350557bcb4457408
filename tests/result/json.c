#include "base/file.h"
#include "result/schema.h"
#include "tests/result/sample.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static FpvResult *load_text(const char *text, GError **error)
{
    g_autofree char *path = fpv_test_write_file("result.json", text, -1);
    return fpv_document_load(&fpv_result_kind, path, error);
}

static FpvResult *stored_and_loaded(const FpvResult *result)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = fpv_document_text(&fpv_result_kind, result);
    FpvResult *loaded = load_text(text, &error);
    fpv_assert_ok(error);
    return loaded;
}

static FpvOutputResult *first_output(const FpvResult *result)
{
    return ((FpvRunResult *)result->runs->pdata[0])->outputs->pdata[0];
}

START_TEST(a_result_reads_back_as_it_was)
{
    const FpvSampleSpec specs[] = { { 2, 4, NULL }, { 1, 0, NULL }, { 3, 30, FPV_HOSTILE_TEXT } };
    g_autoptr(FpvResult) result = fpv_sample_result(specs[_i]), loaded = stored_and_loaded(result);
    g_autofree char *first = fpv_document_text(&fpv_result_kind, result),
                    *second = fpv_document_text(&fpv_result_kind, loaded);
    ck_assert_str_eq(first, second);
    ck_assert(g_utf8_validate(first, -1, NULL));
    ck_assert(loaded->seed == UINT64_MAX);
    /* Apart from the map, which keeps three digits, the statistics come back bit for bit. */
    ck_assert_mem_eq(&first_output(result)->stats, &first_output(loaded)->stats, offsetof(FpvStats, map));
}
END_TEST

START_TEST(every_kind_of_double_survives)
{
    const double values[] = { INFINITY, -INFINITY, NAN, -0.0, 0.1, 0x1p-1074, G_MAXDOUBLE, 1e22, 1.0 / 3 };
    g_autoptr(FpvResult) result = fpv_result_new();
    FpvFinding *finding = fpv_result_add_finding(result, FPV_CAUSE_INVALID);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        fpv_finding_add_value(finding, "x", values[i]);
    g_autoptr(FpvResult) loaded = stored_and_loaded(result);
    const GPtrArray *read = ((FpvFinding *)loaded->findings->pdata[0])->instance.values;
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        ck_assert_mem_eq(&((FpvNamedValue *)read->pdata[i])->value, &values[i], sizeof(double));
    ck_assert(isnan(loaded->limits.max_ulp) && !loaded->has_seed);
}
END_TEST

/* If a key were renamed or dropped, its line would not come back. */
START_TEST(nothing_is_lost_from_a_file_of_the_first_release)
{
    g_autofree char *path = fpv_test_source_path("tests/result/format-1-every-part.json");
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvResult) result = fpv_document_load(&fpv_result_kind, path, &error);
    fpv_assert_ok(error);
    g_autofree char *stored = fpv_text_file_load(path, NULL),
                    *rewritten = fpv_document_text(&fpv_result_kind, result);
    g_auto(GStrv) pieces = g_strsplit_set(stored, "\n,{}", -1);
    for (char **piece = pieces; *piece; piece++)
        ck_assert_msg(strstr(rewritten, g_strstrip(*piece)), "lost: %s", *piece);
}
END_TEST

#define WITH_OUTPUT(fields)                                                                                  \
    "{\"format\": 1, \"device\": \"cpu\", \"runs\": [{\"build\": \"b\", \"bit_exact\": true, \"outputs\": [" \
    "{\"name\": \"2\", \"max_ulp\": 3.1, \"mean_ulp\": 0.8, " fields "}]}]}"

START_TEST(only_the_main_fields_are_needed_and_unknown_ones_are_ignored)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvResult) result =
        load_text("\xef\xbb\xbf" WITH_OUTPUT(
                      "\"count\": 9.0, \"later\": [{}],\r\n\"histogram\": [{\"upto\": 2, \"count\": 9}]"),
                  &error);
    fpv_assert_ok(error);
    const FpvStats *stats = &first_output(result)->stats;
    ck_assert(stats->type == FPV_F32 && stats->count == 9 && stats->histogram_bins == 3 &&
              stats->histogram[2] == 9);
}
END_TEST

static const char *const refusals[][2] = {
    { "", "result.json:1:0: not valid JSON" },
    { "{\"format\": 1,\n\"device\": }", "result.json:2:" },
    { "[1]", "not an fpverify result" },
    { "{\"format\": 2, \"runs\": 7}", "format 2, and this release reads up to format 1" },
    { "{\"format\": 1, \"kind\": \"baseline\"}", "its kind is 'baseline', where 'result' is needed" },
    { "{\"format\": 1, \"runs\": []}", ".device is missing" },
    { "{\"format\": 1, \"device\": \"\xff\"}", "result.json:1: this is not UTF-8" },
    { "{\"format\": 1, \"device\": \"cpu\", \"runs\": [], \"findings\": [{\"cause\": \"luck\"}]}",
      ".findings[0].cause: expected one of out-of-bounds" },
    { WITH_OUTPUT("\"count\": -1"), ".runs[0].outputs[0].count: expected a whole number" },
    { WITH_OUTPUT("\"count\": 1, \"count\": 2"), "duplicate" },
    { WITH_OUTPUT("\"count\": 1, \"p99\": \"3\""), ".p99: expected a number" },
    { WITH_OUTPUT("\"count\": 1, \"histogram\": [{\"upto\": 3, \"count\": 1}]"), ".histogram[0].upto" },
    { WITH_OUTPUT("\"count\": 1, \"map\": [[1, 2], [3]]"), ".map: expected equal rows" },
    { WITH_OUTPUT("\"count\": 1, \"worst\": [1, 2, 3, 4, 5, 6, 7, 8, 9]"), "at most 8" },
};

START_TEST(a_bad_file_is_refused_with_the_place)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(load_text(refusals[_i][0], &error));
    fpv_assert_error(error, refusals[_i][1]);
}
END_TEST

START_TEST(nesting_stops_at_64)
{
    const size_t depths[] = { 63, 64, 1000000 };
    g_autofree char *opening = g_strnfill(depths[_i], '['), *closing = g_strnfill(depths[_i], ']');
    g_autofree char *text =
        g_strdup_printf("{\"format\": 1, \"device\": \"cpu\", \"runs\": [], \"x\": %s%s}", opening, closing);
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvResult) result = load_text(text, &error);
    if (_i == 0)
        ck_assert_ptr_nonnull(result);
    else
        fpv_assert_error(error, "nested past the limit of 64");
}
END_TEST

START_TEST(a_write_that_fails_leaves_the_old_file)
{
    g_autofree char *path = fpv_test_write_file("kept", "old", -1), *large = g_strnfill(100000, 'x');
    struct rlimit original;
    getrlimit(RLIMIT_FSIZE, &original);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1000, original.rlim_max });
    g_autoptr(GError) error = NULL;
    const bool written = fpv_file_replace(path, large, -1, &error);
    setrlimit(RLIMIT_FSIZE, &original);
    ck_assert(!written);
    fpv_assert_error(error, "cannot write");
    g_autofree char *kept = fpv_text_file_load(path, NULL);
    ck_assert_str_eq(kept, "old");
}
END_TEST

START_TEST(a_link_stays_a_link_and_its_target_keeps_its_mode)
{
    g_autofree char *target = fpv_test_write_file("target", "old", -1), *link = fpv_test_scratch_path("link");
    ck_assert_int_eq(symlink(target, link), 0);
    ck_assert(fpv_file_replace(link, "new", -1, NULL));
    g_autofree char *text = fpv_text_file_load(target, NULL);
    struct stat status;
    ck_assert_str_eq(text, "new");
    ck_assert(g_file_test(link, G_FILE_TEST_IS_SYMLINK) && stat(target, &status) == 0 &&
              (status.st_mode & 0777) == 0600);
}
END_TEST

FPV_TESTS(json)
{
    tcase_add_loop_test(tests, a_result_reads_back_as_it_was, 0, 3);
    tcase_add_test(tests, every_kind_of_double_survives);
    tcase_add_test(tests, nothing_is_lost_from_a_file_of_the_first_release);
    tcase_add_test(tests, only_the_main_fields_are_needed_and_unknown_ones_are_ignored);
    tcase_add_loop_test(tests, a_bad_file_is_refused_with_the_place, 0, G_N_ELEMENTS(refusals));
    tcase_add_loop_test(tests, nesting_stops_at_64, 0, 3);
    tcase_add_test(tests, a_write_that_fails_leaves_the_old_file);
    tcase_add_test(tests, a_link_stays_a_link_and_its_target_keeps_its_mode);
}
