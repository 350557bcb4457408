#include "suite/cases.h"
#include "result/result.h"
#include "tests/support/test.h"

static GPtrArray *load_text(const char *text, GError **error)
{
    g_autofree char *path = fpv_test_write_file("a.suite", text, -1);
    return fpv_cases_load(path, error);
}

static char *listing_of(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) cases = load_text(text, &error);
    fpv_assert_ok(error);
    GString *listing = g_string_new(NULL);
    FPV_EACH(const FpvCase, entry, cases)
        g_string_append_printf(listing, "%s: %s\n", entry->name, entry->command);
    return g_string_free(listing, FALSE);
}

static const char *const spellings[] = {
    "[m]\ncommand\u00a0= \"matmul\"\nsize = '8';4,5,6\ntype =\u00a0f32;f64\nmax-ulp = \"4\"\n",
    "[m]\ncommand = matmul\nsize = 8;4,5,6\ntype = f32;f64\nmax-ulp = 4\n",
    "\xef\xbb\xbf# comment\r\n\r\n[m]\r\ncommand=matmul\r\ntype=f32;f64;\r\nmax-ulp=4\r\nsize=8;4,5,6",
    "; comment\r  [ m ]  \r\tCommand\t=\tfpverify matmul \r--size = 8 ; ; \"4,5,6\"\rTYPE = f32; "
    "f64\rmax_ulp = 4 \r",
};

START_TEST(lists_multiply_however_the_file_is_typed)
{
    g_autofree char *listing = listing_of(spellings[_i]);
    ck_assert_str_eq(listing, "m size=8 type=f32: matmul --max-ulp=4 --size=8 --type=f32\n"
                              "m size=8 type=f64: matmul --max-ulp=4 --size=8 --type=f64\n"
                              "m size=4,5,6 type=f32: matmul --max-ulp=4 --size=4,5,6 --type=f32\n"
                              "m size=4,5,6 type=f64: matmul --max-ulp=4 --size=4,5,6 --type=f64\n");
}
END_TEST

START_TEST(values_are_quoted_and_allowed_causes_add_up)
{
    g_autofree char *listing =
        listing_of("[k]\ncommand = explain 'a#b.cu'\nkernel = f<float, 2>\nallow = race;unwritten\n"
                   "lines = true\ndefine = X=a\\;b\n");
    ck_assert_str_eq(listing, "k: explain 'a#b.cu' --allow=race --allow=unwritten --define='X=a;b' "
                              "--kernel='f<float, 2>' --lines\n");
}
END_TEST

START_TEST(keys_go_before_the_arguments_of_a_program)
{
    g_autofree char *listing =
        listing_of("[p]\ncommand = program 'a -- b.cu' -- 12 -- x\ncarry = true\nmax-ulp = 4\n"
                   "[e]\ncommand = exec -- ./app\nkernel = f\n");
    ck_assert_str_eq(listing, "p: program 'a -- b.cu' --carry --max-ulp=4 -- 12 -- x\n"
                              "e: exec --kernel=f -- ./app\n");
}
END_TEST

START_TEST(a_tolerance_for_one_figure_overrides_that_for_all)
{
    g_autoptr(GPtrArray) cases =
        load_text("[a]\ncommand = zero\ntolerance-max = 0.5\ntolerance = 20 %\ntolerance-count = 3\n"
                  "[b]\ncommand = zero\n",
                  NULL);
    const FpvDrift a = ((FpvCase *)cases->pdata[0])->drift, b = ((FpvCase *)cases->pdata[1])->drift;
    ck_assert(a.max == 0.5 && a.p99 == 0.2 && a.mean == 0.2 && a.count == 3);
    ck_assert(b.max == 0.05 && b.ulp == 0.01 && b.count == 0);
}
END_TEST

#define TWENTY " = 1;2;3;4;5;6;7;8;9;10;11;12;13;14;15;16;17;18;19;20\n"

static const char *const refusals[][2] = {
    { "# nothing\n", "has no cases" },
    { "[a]\ncommand = zero\nmax-upl = 4\n",
      "a.suite:3: [a]: unknown key 'max-upl'; the nearest known one is 'max-ulp'" },
    { "[a]\r\ncommand = zero\r\ntolerence = 1\r\n",
      "a.suite:3: [a]: unknown key 'tolerence'; the nearest known one is 'tolerance'" },
    { "[a]\ncommand = zero\nupdate = true\n", "unknown key 'update'" },
    { "[a]\ncommand = zero\nsize[de] = 4\n", "unknown key 'size[de]'" },
    { "[a]\nsize = 4\n", "a.suite:1: [a]: it needs a line such as: command" },
    { "[a]\ncommand = zero\n[a]\ncommand = stencil\n", "a.suite:3: [a] is already on line 1" },
    { "[a]\ncommand = zero\nsize = 4\nSize = 5\n", "a.suite:4: [a] size is already on line 3" },
    { "[a]\ncommand = zero\nsize = 4;4\n", "two cases are called 'a size=4'" },
    { "[a]\ncommand = zero\nsize =\n", "a.suite:3: [a]: size: it has no value" },
    { "[a]\ncommand = zero # quick\nmax-ulp = 1\n", "a.suite:2: [a]: a # comment needs a line of its own" },
    { "[a]\ncommand = zero\ntolerance = 0,05\n", "a.suite:3: [a]: tolerance is '0,05'" },
    { "[a]\ncommand = zero\ntolerance-ulp = 5%\n", "must be one number" },
    { "[a]\ncommand = explain zero\nlines = perhaps\n", "lines must be true or false" },
    { "[a]\ncommand: zero\n", "a.suite:2: expected [name], key = value" },
    { "command = zero\n", "a.suite:1: a key must follow the [name]" },
    { "[a]\ncommand = stencil\nseed" TWENTY "size" TWENTY "steps" TWENTY "threads" TWENTY,
      "limit of 100000 cases" },
};

START_TEST(a_bad_suite_is_refused_with_the_line)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(load_text(refusals[_i][0], &error));
    fpv_assert_error(error, refusals[_i][1]);
}
END_TEST

FPV_TESTS(cases)
{
    tcase_add_loop_test(tests, lists_multiply_however_the_file_is_typed, 0, G_N_ELEMENTS(spellings));
    tcase_add_test(tests, keys_go_before_the_arguments_of_a_program);
    tcase_add_test(tests, values_are_quoted_and_allowed_causes_add_up);
    tcase_add_test(tests, a_tolerance_for_one_figure_overrides_that_for_all);
    tcase_add_loop_test(tests, a_bad_suite_is_refused_with_the_line, 0, G_N_ELEMENTS(refusals));
}
