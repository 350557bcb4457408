#include "tests/emu/harness.h"

#define FILE_NAME "memory.cu"
#define INPUT " in:rand:i32:128:uniform(1,1000000)"
#define USUAL " 2 64" INPUT " out:i32:128"

static const char *const builds[] = { "fmad-on", "debug" };

static const struct {
    const char *launch;
    FpvFaultKind kind;
    const char *label, *words;
} faulty[] = {
    { "reads_past_end" USUAL, FPV_FAULT_OUT_OF_BOUNDS, "past end",
      "thread (63,0,0) of block (1,0,0) reads 4 bytes at byte 512 of buffer '0'" },
    { "writes_before_shared 2 64 out:i32:128", FPV_FAULT_OUT_OF_BOUNDS, "before shared",
      "byte -4 of shared array 'second'" },
    { "follows_null 1 1 null out:i32:1", FPV_FAULT_OUT_OF_BOUNDS, "null", "near no buffer" },
    { "lacks_barrier" USUAL, FPV_FAULT_RACE, "no barrier", "shared array 'staged'" },
    { "lacks_second_barrier" USUAL " i32:2", FPV_FAULT_RACE, "no second barrier", "reads it" },
    { "trusts_warp" USUAL, FPV_FAULT_RACE, "in step", "'partial'" },
    { "syncs_half_warps" USUAL " i32:16", FPV_FAULT_RACE, "other half", "'staged'" },
    { "shifts_in_place 64 32 inout:rand:i32:64", FPV_FAULT_RACE, "across blocks", "of block (2,0,0) reads" },
    { "raises_flag 2 64 out:i32:1 i32:1", FPV_FAULT_RACE, "flag", "writes it" },
    { "reads_during_atomics 2 64 out:i32:129", FPV_FAULT_RACE, "atomic", "atomically updates" },
    { "last_block_sums 8 32" INPUT " out:i32:8 out:u32:1 out:i32:8 i32:0", FPV_FAULT_RACE, "no fence",
      "buffer '1'" },
    { "copies_ahead" USUAL " i32:0", FPV_FAULT_RACE, "copy", "not waited for" },
    { "broadcasts" USUAL " i32:32", FPV_FAULT_RACE, "equal bits", "thread (32,0,0) of block (0,0,0) reads" },
    { "overwrites_first 1 64" INPUT " out:i32:64", FPV_FAULT_RACE, "hidden write", "writes it" },
    { "counts_from_garbage" USUAL, FPV_FAULT_UNINITIALISED, "unset counter", "nothing has written" },
    { "reads_unset_local" USUAL " i32:7", FPV_FAULT_UNINITIALISED, "unset local", "thread (7,0,0)" },
};

static const char *const sound[] = {
    "lacks_second_barrier" USUAL " i32:1",
    "syncs_warp" USUAL,
    "syncs_half_warps" USUAL " i32:15",
    "updates_in_place 64 64 inout:rand:i32:4096",
    "raises_flag 64 64 out:i32:1 i32:0",
    "writes_bytes 2 64 out:i32:32",
    "broadcasts" USUAL " i32:64",
    "reads_inside_swap_loop 2 64" INPUT " out:i32:1",
    "swaps_until_done 2 64 out:u32:1",
    "last_block_sums 8 32" INPUT " out:i32:8 out:u32:1 out:i32:8 i32:1",
    "takes_lock 2 64 out:i32:1 out:i32:1",
    "hands_over" USUAL,
    "copies_ahead" USUAL " i32:1",
    "reads_unset_local" USUAL " i32:8",
};

static char *first_fault(const Trial *trial)
{
    fpv_assert_ok(trial->error);
    const GArray *faults = fpv_checker_faults(trial->checker);
    return faults->len ? fpv_fault_describe(&g_array_index(faults, FpvFault, 0)) : g_strdup("");
}

START_TEST(fault_is_found_on_its_line)
{
    const size_t row = (size_t)_i / 2;
    g_autoptr(Trial) trial = trial_new(FILE_NAME, builds[_i % 2], faulty[row].launch);
    trial_run(trial, (FpvEmuOptions){ .threads = 3 }, true);
    g_autofree char *text = first_fault(trial);
    ck_assert_msg(strstr(text, faulty[row].words), "%s: \"%s\"", faulty[row].launch, text);
    const GArray *faults = fpv_checker_faults(trial->checker);
    for (unsigned index = 0; index < faults->len; index++)
        ck_assert_int_eq(g_array_index(faults, FpvFault, index).kind, faulty[row].kind);
    ck_assert_int_eq(g_array_index(faults, FpvFault, 0).access.place.line,
                     labelled_line(FILE_NAME, faulty[row].label));

    trial_run(trial, (FpvEmuOptions){ .threads = 1 }, true);
    g_autofree char *with_one_thread = first_fault(trial);
    ck_assert_str_eq(with_one_thread, text);
}
END_TEST

START_TEST(sound_kernel_has_no_fault_in_any_order)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, builds[_i % 2], sound[_i / 2]);
    for (unsigned schedule = 0; schedule <= FPV_SCHEDULE_SHUFFLED; schedule++) {
        trial_run(trial, (FpvEmuOptions){ .threads = 3, .schedule = schedule }, true);
        g_autofree char *text = first_fault(trial);
        ck_assert_msg(!*text, "%s, schedule %u: %s", sound[_i / 2], schedule, text);
    }
}
END_TEST

START_TEST(starting_again_starts_from_the_inputs)
{
    g_autoptr(Trial) trial =
        trial_new(FILE_NAME, "fmad-on", "updates_in_place 4 64 inout:rand:i32:256:uniform(0,99)");
    trial_run(trial, (FpvEmuOptions){ 0 }, true);
    for (size_t index = 0; index < 256; index++)
        ck_assert_uint_eq(fpv_array_bits(trial_result(trial), index),
                          fpv_array_bits(fpv_job_buffer(trial->job, 0)->initial, index) + 1);
}
END_TEST

START_TEST(written_elements_are_known)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, "fmad-on", "writes_evens 2 40 out:i32:170");
    trial_run(trial, (FpvEmuOptions){ 0 }, true);
    const uint8_t *written = fpv_checker_written(trial->checker, 0);
    for (size_t index = 0; index < 170; index++)
        ck_assert_int_eq(written[index], index < 160 && index % 2 == 0);
}
END_TEST

START_TEST(stray_access_leaves_a_doubt_without_a_checker)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, "fmad-on", faulty[0].launch);
    trial_run(trial, (FpvEmuOptions){ 0 }, false);
    ck_assert_uint_eq(fpv_array_bits(trial_result(trial), 127), 0);
    ck_assert(trial->outcome->doubts->len > 0);
}
END_TEST

START_TEST(read_of_a_variable_where_it_was_never_set_is_known)
{
    g_autoptr(Trial) trial = trial_new(FILE_NAME, "fmad-on", "reads_constant 1 3 out:i32:4");
    g_autoptr(FpvArray) data =
        fpv_array_new_from_data(FPV_I32, 1, (size_t[]){ 4 }, (int32_t[]){ 5, 6, 7, 0 }, NULL);
    FpvBuffer *variable = fpv_job_add_variable(trial->job, "never_set", FPV_ROLE_IN, data);
    for (size_t unset = 0; unset <= 4; unset++) {
        variable->unset_bytes = unset * sizeof(int32_t);
        g_autoptr(FpvArray) given =
            fpv_array_new_from_data(FPV_I32, 1, (size_t[]){ 4 - unset }, data->data, NULL);
        g_ptr_array_set_size(trial->job->symbols, 0);
        fpv_job_add_symbol(trial->job, "never_set", given);
        trial_run(trial, (FpvEmuOptions){ 0 }, true);
        ck_assert_uint_eq(fpv_array_bits(fpv_outcome_buffer(trial->outcome, 0), 2), unset > 1 ? 0 : 7);
        ck_assert_int_eq(fpv_checker_use(trial->checker, 1).reads_unset, unset > 1);
    }
}
END_TEST

FPV_TESTS(checker)
{
    tcase_add_loop_test(tests, fault_is_found_on_its_line, 0, 2 * G_N_ELEMENTS(faulty));
    tcase_add_loop_test(tests, sound_kernel_has_no_fault_in_any_order, 0, 2 * G_N_ELEMENTS(sound));
    tcase_add_test(tests, starting_again_starts_from_the_inputs);
    tcase_add_test(tests, written_elements_are_known);
    tcase_add_test(tests, stray_access_leaves_a_doubt_without_a_checker);
    tcase_add_test(tests, read_of_a_variable_where_it_was_never_set_is_known);
}
