#include "report/pace.h"

#include "tests/support/test.h"

static void at_step(FpvPace *pace, const char *stage, uint64_t step, double seconds)
{
    fpv_pace_update(pace, (FpvProgressPoint){ stage, (double)(step - 1) / 2000, step, 2000 }, seconds);
}

static void assert_line(const FpvPace *pace, double seconds, const char *wanted)
{
    g_autofree char *line = fpv_pace_line(pace, seconds);
    ck_assert_str_eq(line, wanted);
}

static void assert_notice(FpvPace *pace, bool repeats, const char *wanted)
{
    g_autofree char *notice = fpv_pace_take_notice(pace, repeats);
    ck_assert_pstr_eq(notice, wanted);
}

START_TEST(the_time_left_goes_by_the_pass_alone)
{
    FpvPace pace = { 0 };
    fpv_pace_update(&pace, (FpvProgressPoint){ .stage = "compiling" }, 0);
    assert_line(&pace, 30, "30 s  compiling");
    at_step(&pace, "reference", 1, 30);
    at_step(&pace, "reference", 6, 30.5);
    assert_line(&pace, 30.5, "30 s  reference  step 6 of 2,000  0%");
    at_step(&pace, "reference", 201, 50);
    assert_line(&pace, 50, "50 s  reference  step 201 of 2,000  10%  3 min left");

    const char *again = _i ? "estimate" : "reference";
    at_step(&pace, again, 1, 51);
    at_step(&pace, again, 501, 56);
    g_autofree char *wanted = g_strdup_printf("58 s  %s  step 501 of 2,000  25%%  13 s left", again);
    assert_line(&pace, 58, wanted);
}
END_TEST

START_TEST(only_a_long_pass_gives_notice_and_then_once_a_minute)
{
    FpvPace pace = { 0 };
    at_step(&pace, "reference", 1, 0);
    at_step(&pace, "reference", 501, 2);
    assert_notice(&pace, true, NULL);
    at_step(&pace, "estimate", 1, 3);
    at_step(&pace, "estimate", 2, 7.5);
    assert_notice(&pace, true,
                  "this will take long: about 2.5 h left in this stage (estimate, step 2 of 2,000, 0%), and "
                  "others may follow");
    at_step(&pace, "estimate", 11, 50);
    assert_notice(&pace, true, NULL);
    at_step(&pace, "estimate", 1001, 123);
    assert_notice(&pace, false, NULL);
    assert_notice(&pace, true, "about 2 min left in this stage (estimate, step 1,001 of 2,000, 50%)");
}
END_TEST

START_TEST(the_compilers_time_is_not_laid_on_the_next_stage)
{
    FpvPace pace = { 0 };
    fpv_pace_update(&pace, (FpvProgressPoint){ .stage = "compiling" }, 0);
    fpv_pace_update(&pace, (FpvProgressPoint){ "sweeping", .fraction_done = 0.01 }, 5);
    assert_notice(&pace, true, NULL);
}
END_TEST

START_TEST(the_cases_of_a_suite_are_one_pass)
{
    FpvPace pace = { 0 };
    fpv_pace_update(&pace, (FpvProgressPoint){ "first", .fraction_done = 0.25 }, 0);
    fpv_pace_update(&pace, (FpvProgressPoint){ "second\x1b", .fraction_done = 0.5 }, 10);
    assert_line(&pace, 12, "12 s  second\\x1b  50%  18 s left");
}
END_TEST

FPV_TESTS(pace)
{
    tcase_add_loop_test(tests, the_time_left_goes_by_the_pass_alone, 0, 2);
    tcase_add_test(tests, only_a_long_pass_gives_notice_and_then_once_a_minute);
    tcase_add_test(tests, the_compilers_time_is_not_laid_on_the_next_stage);
    tcase_add_test(tests, the_cases_of_a_suite_are_one_pass);
}
