#include "base/simd.h"
#include "tests/emu/harness.h"

#define FILE_NAME "control.cu"
#define USUAL " 3 64 out:u32:192"

enum { THREADS = 192 };

static const char *const builds[] = { "fmad-on", "debug" };

static unsigned collatz(unsigned thread)
{
    unsigned steps = 0;
    for (unsigned n = thread + 1; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

static unsigned fibonacci(unsigned thread)
{
    static const unsigned numbers[] = { 0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55 };
    return numbers[thread % G_N_ELEMENTS(numbers)];
}

static unsigned scan(unsigned thread)
{
    return thread % 32 * (thread % 32 + 1) / 2;
}

static unsigned segments(unsigned thread)
{
    return thread / 8 * 8 + 3 + 1000 * (thread % 4 < 2 ? thread + 2 : thread);
}

static unsigned groups(unsigned thread)
{
    unsigned total = 0;
    for (unsigned lane = thread % 32 % 3; lane < 32; lane += 3)
        total += lane + 1000 * (lane % 2);
    return total;
}

static unsigned tally(G_GNUC_UNUSED unsigned thread)
{
    return 16 + 100;
}

static unsigned relay(unsigned thread)
{
    return THREADS - thread;
}

static unsigned phases(unsigned thread)
{
    return thread ^ 32;
}

static const struct {
    const char *launch;
    unsigned (*expected)(unsigned thread);
} kernels[] = {
    { "collatz" USUAL, collatz },     { "collatz 8 24 out:u32:192", collatz },
    { "fibonacci" USUAL, fibonacci }, { "scan" USUAL, scan },
    { "segments" USUAL, segments },   { "groups" USUAL, groups },
    { "tally" USUAL, tally },         { "relay" USUAL, relay },
    { "phases" USUAL, phases },
};

START_TEST(threads_get_their_numbers_at_every_level_and_in_every_order)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, builds[_i % 2], kernels[_i / 2].launch);
    for (unsigned round = 0; round < 3; round++) {
        fpv_simd_limit(round);
        trial_run(trial, (FpvEmuOptions){ .schedule = round, .threads = 1 + round }, false);
        const FpvArray *result = trial_result(trial);
        for (unsigned thread = 0; thread < THREADS; thread++)
            ck_assert_msg(fpv_array_bits(result, thread) == kernels[_i / 2].expected(thread),
                          "%s, thread %u: %u", kernels[_i / 2].launch, thread,
                          (unsigned)fpv_array_bits(result, thread));
        ck_assert(trial->outcome->doubts->len == 0);
    }
}
END_TEST

START_TEST(mbarrier_orders_memory)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, "fmad-on", "phases" USUAL);
    trial_run(trial, (FpvEmuOptions){ 0 }, true);
    ck_assert_uint_eq(fpv_checker_faults(trial->checker)->len, 0);
}
END_TEST

START_TEST(schedules_are_distinct_permutations)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, "debug", "tickets 3 64 out:u32:1 out:u32:192");
    g_autoptr(GHashTable) orders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned schedule = 0; schedule < 6; schedule++) {
        trial_run(trial, (FpvEmuOptions){ .schedule = schedule }, false);
        bool drawn[THREADS] = { 0 };
        for (unsigned thread = 0; thread < THREADS; thread++) {
            const uint64_t ticket = fpv_array_bits(trial_result(trial), thread);
            ck_assert(ticket < THREADS && !drawn[ticket]);
            ck_assert(schedule != FPV_SCHEDULE_FORWARD || ticket == thread);
            drawn[ticket] = true;
        }
        ck_assert(g_hash_table_add(orders, fpv_array_hash(trial_result(trial), 1)));
        ck_assert(trial->outcome->doubts->len > 0);
    }
}
END_TEST

START_TEST(integer_sums_do_not_depend_on_order)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, builds[_i], "histogram 3 64 out:u32:5");
    trial_run(trial, (FpvEmuOptions){ 0 }, false);
    ck_assert_uint_eq(fpv_array_bits(trial_result(trial), 1), 39);
    ck_assert(trial->outcome->doubts->len == 0);
}
END_TEST

static const struct {
    const char *launch, *words;
} failing[] = {
    { "never_ends" USUAL " u32:2", "raise --max-instructions" },
    { "waits_for_ever" USUAL, "raise --max-instructions" },
    { "splits_barriers" USUAL, "waits at a barrier" },
    { "misaligned" USUAL " i32:2", "misaligned address" },
    { "traps" USUAL, "(block 1,0,0, thread 6,0,0)" },
};

START_TEST(waiting_for_lanes_that_cannot_come_is_a_fault)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, builds[_i], "shuffles_alone" USUAL);
    trial_run(trial, (FpvEmuOptions){ 0 }, true);
    fpv_assert_ok(trial->error);
    ck_assert(trial->outcome->doubts->len > 0);
    const GArray *faults = fpv_checker_lane_faults(trial->checker);
    ck_assert_uint_eq(faults->len, 1);
    ck_assert_int_eq(g_array_index(faults, FpvFault, 0).lanes.trouble, FPV_LANE_WAITS_IN_VAIN);
    ck_assert(g_array_index(faults, FpvFault, 0).lanes.is_certain);
}
END_TEST

START_TEST(kernel_that_cannot_finish_gets_a_message)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, builds[_i % 2], failing[_i / 2].launch);
    trial_run(trial, (FpvEmuOptions){ .max_instructions = 200000 }, _i % 2);
    fpv_assert_error(trial->error, failing[_i / 2].words);
    fpv_assert_error(trial->error, FILE_NAME ":");
    ck_assert_int_eq(trial->error->code, FPV_ERROR_DEVICE);
}
END_TEST

START_TEST(threads_that_miss_a_barrier_get_a_warning)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, "debug", "leaves_early 1 64 out:u32:40");
    trial_run(trial, (FpvEmuOptions){ 0 }, false);
    ck_assert_uint_eq(fpv_array_bits(trial_result(trial), 39), 1);
    ck_assert_uint_eq(trial->outcome->warnings->len, 1);
    ck_assert_int_eq(g_array_index(trial->outcome->warnings, FpvRemark, 0).place.line,
                     labelled_line(FILE_NAME, "missed"));
}
END_TEST

FPV_TESTS(control)
{
    tcase_add_loop_test(tests, threads_get_their_numbers_at_every_level_and_in_every_order, 0,
                        2 * G_N_ELEMENTS(kernels));
    tcase_add_test(tests, mbarrier_orders_memory);
    tcase_add_test(tests, schedules_are_distinct_permutations);
    tcase_add_loop_test(tests, integer_sums_do_not_depend_on_order, 0, 2);
    tcase_add_loop_test(tests, waiting_for_lanes_that_cannot_come_is_a_fault, 0, 2);
    tcase_add_loop_test(tests, kernel_that_cannot_finish_gets_a_message, 0, 2 * G_N_ELEMENTS(failing));
    tcase_add_test(tests, threads_that_miss_a_barrier_get_a_warning);
}
