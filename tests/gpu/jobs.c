/* What must hold on the mock driver and on a real GPU alike. */
#include "tests/gpu/fixture.h"

#include <stdio.h>

static int output(const FpvOutcome *outcome, unsigned buffer, size_t index)
{
    return (int)fpv_array_get(fpv_outcome_buffer(outcome, buffer), index);
}

static FpvOutcome *run_ok(const FpvJob *job, const FpvReplayOptions *options)
{
    g_autoptr(GError) error = NULL;
    FpvOutcome *outcome = run_job(job, options, &error);
    fpv_assert_ok(error);
    return outcome;
}

static void assert_fails(const FpvJob *job, const char *words)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(run_job(job, NULL, &error));
    fpv_assert_error(error, words);
}

static bool note_step(void *context, FpvDevice *device, uint64_t step, const FpvCall *mark, GError **error)
{
    int32_t u = 0, v = 0;
    if (!fpv_device_read(device, &u, (FpvPointer){ fpv_mark_shows(mark, 0), sizeof u }, sizeof u, error) ||
        !fpv_device_read(device, &v, (FpvPointer){ fpv_mark_shows(mark, 1), sizeof v }, sizeof v, error))
        return false;
    g_string_append_printf(context, "%u:%d>%d ", (unsigned)step, u, v);
    return true;
}

START_TEST(steps_swap_buffers_and_read_symbols)
{
    g_autofree char *path = fpv_test_write_file("u.txt", "1 2 3 4", -1);
    g_autofree char *arguments = g_strdup_printf("u=inout:%s:i32 v=out:i32:4", path);
    g_autoptr(FpvJob) job = job_of("scale", 1, 4, arguments);
    set_symbol(job, "factor=i32:3");
    ck_assert(fpv_job_add_swap(job, "u", "v", NULL));
    job->steps = 3;
    g_autoptr(GString) steps = g_string_new(NULL);
    g_autoptr(FpvOutcome) outcome =
        run_ok(job, &(FpvReplayOptions){ .at_mark = note_step, .context = steps });
    ck_assert_str_eq(steps->str, "0:2>6 1:6>18 2:18>54 ");
    ck_assert_int_eq(output(outcome, 1, 3), 4 * 27);
    ck_assert(outcome->doubts->len == 0);
    ck_assert_ptr_null(outcome->overrun);
}
END_TEST

/* Doubles a number until the host sees more than 100, through a buffer that lasts for one launch. */
START_TEST(a_host_drives_the_device_by_hand)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvGpu) gpu = fpv_gpu_open(0, &error);
    g_autoptr(FpvCompilation) compilation = gpu ? compile_for(gpu, "scale", &error) : NULL;
    g_autoptr(FpvDevice) device =
        compilation ? fpv_gpu_device_new(gpu, compilation->binaries->pdata[0], 0, &error) : NULL;
    fpv_assert_ok(error);
    int32_t value = 2;
    g_autoptr(FpvArray) two = fpv_array_new_from_data(FPV_I32, 0, NULL, &value, NULL),
                        zeros = fpv_array_new(FPV_I32, 1, (size_t[]){ 2 }, NULL);
    const FpvBuffer buffer = { (char *)"x", FPV_ROLE_OUT, .initial = zeros };
    FpvPointer x = { .offset_bytes = sizeof value }, y = { 0 };
    ck_assert(fpv_device_allocate(&x.allocation, device, &buffer, NULL) &&
              fpv_device_write(device, x, two, NULL) && fpv_device_write_symbol(device, "factor", two, NULL));
    while (value <= 100 && y.allocation < 10) {
        ck_assert(fpv_device_allocate(&y.allocation, device, &buffer, NULL));
        g_autoptr(FpvLaunch) launch =
            fpv_launch_new(NULL, (unsigned[]){ 1, 1, 1 }, (unsigned[]){ 1, 1, 1 }, 0);
        fpv_argument_add_pointer(fpv_launch_add_argument(launch, "in"), x);
        fpv_argument_add_pointer(fpv_launch_add_argument(launch, "out"), y);
        ck_assert(fpv_device_launch(device, 0, launch, NULL) &&
                  fpv_device_copy(device, x, y, sizeof value, NULL) &&
                  fpv_device_release(device, y.allocation, NULL) &&
                  fpv_device_read(device, &value, x, sizeof value, NULL));
    }
    ck_assert_int_eq(value, 128);
    ck_assert_uint_eq(y.allocation, 6);
}
END_TEST

START_TEST(timing_leaves_outputs_alone)
{
    g_autoptr(FpvJob) job = job_of("count", 1, 1, "out:i32:1");
    job->steps = 300; /* more than are queued at once */
    g_autoptr(FpvOutcome) outcome = run_ok(job, NULL);
    ck_assert_int_eq(output(outcome, 0, 0), 300 * 301 / 2);
    ck_assert_uint_ge(outcome->timing.repeats, 3);
    ck_assert_double_gt(outcome->timing.median_seconds, 300e-7);
    ck_assert_double_ge(outcome->timing.max_seconds, outcome->timing.median_seconds);
}
END_TEST

START_TEST(small_overrun_is_seen)
{
    g_autoptr(FpvJob) job = job_of("store", 1, 1, _i ? "y=out:i32:64 i64:64" : "y=out:i32:64 i64:-1000");
    g_autoptr(FpvOutcome) outcome = run_ok(job, NULL);
    ck_assert_ptr_nonnull(outcome->overrun);
    ck_assert_ptr_nonnull(
        strstr(outcome->overrun, _i ? "past the end of buffer y" : "before the start of buffer y"));
}
END_TEST

START_TEST(shared_memory_beyond_48_kib)
{
    g_autoptr(FpvJob) job = job_of("through_shared", 1, 1, "out:i32:1 i32:16000");
    fpv_job_launch(job, 0)->shared_bytes = 64 << 10;
    g_autoptr(FpvOutcome) outcome = run_ok(job, NULL);
    ck_assert_int_eq(output(outcome, 0, 0), 16000);
    fpv_job_launch(job, 0)->shared_bytes = 1 << 20;
    assert_fails(job, "needs 1048576 bytes of shared memory");
}
END_TEST

START_TEST(grid_synchronises)
{
    g_autoptr(FpvJob) job = job_of("meet", 8, 32, "out:i32:2");
    g_autoptr(FpvOutcome) outcome = run_ok(job, NULL);
    ck_assert_int_eq(output(outcome, 0, 1), 8 * 32);
}
END_TEST

START_TEST(grid_too_large_to_be_resident_still_launches)
{
    g_autoptr(FpvJob) job = job_of("store", 100000, 32, "out:i32:1 i64:0");
    g_autoptr(FpvOutcome) outcome = run_ok(job, NULL);
    ck_assert_int_eq(output(outcome, 0, 0), 7);
}
END_TEST

START_TEST(bad_symbols_are_named)
{
    g_autoptr(FpvJob) job = job_of("count", 1, 1, "out:i32:1");
    set_symbol(job, _i ? "factor=f64:1" : "facter=i32:1");
    assert_fails(job, _i ? "8 bytes do not fit in its 4" : "--symbol facter: there is no such");
}
END_TEST

START_TEST(refused_launch_leaves_the_gpu_usable)
{
    g_autoptr(FpvJob) job = job_of("store", 1, 1024, "out:i32:1 i64:0");
    fpv_job_launch(job, 0)->block[1] = 2;
    assert_fails(job, "could not launch store");
    fpv_job_launch(job, 0)->block[1] = 1;
    fpv_outcome_free(run_ok(job, NULL));
}
END_TEST

START_TEST(fault_gives_no_outcome)
{
    g_autoptr(FpvJob) job = job_of("store", 1, 1, "null i64:0");
    assert_fails(job, "finish store: an illegal memory access");
    assert_fails(job, "an earlier kernel faulted or hung");
}
END_TEST

START_TEST(hang_gets_a_message)
{
    g_setenv("FPVERIFY_GPU_TIMEOUT", "0.1", true);
    g_autoptr(FpvJob) job = job_of("stall", 1, 1, "");
    assert_fails(job, "stall still runs on the GPU after 0.1 s");
}
END_TEST

START_TEST(recursion_goes_as_deep_as_in_the_emulator)
{
    g_autoptr(FpvJob) job = job_of("descend", 1, 32, "out:i32:1 i32:127");
    g_autoptr(FpvOutcome) outcome = run_ok(job, NULL);
    ck_assert_int_eq(output(outcome, 0, 0), 127 * 128 / 2);
}
END_TEST

START_TEST(standard_output_holds_only_what_the_host_prints)
{
    g_autofree char *path = fpv_test_scratch_path("printed"), *printed = NULL;
    ck_assert(freopen(path, "w", stdout));
    printf("before ");
    g_autoptr(FpvJob) job = job_of("chatter", 1, 4, "out:i32:4");
    g_autoptr(FpvOutcome) outcome = run_ok(job, NULL);
    printf("after");
    ck_assert(fflush(stdout) == 0 && g_file_get_contents(path, &printed, NULL, NULL));
    ck_assert_str_eq(printed, "before after");
    ck_assert_int_eq(output(outcome, 0, 3), 7);
}
END_TEST

START_TEST(missing_device_is_named)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(fpv_gpu_open(fpv_gpu_count(), &error));
    fpv_assert_error(error, "numbered from 0");
    ck_assert_int_eq(error->code, FPV_ERROR_DEVICE);
}
END_TEST

FPV_TESTS(jobs)
{
    tcase_add_test(tests, steps_swap_buffers_and_read_symbols);
    tcase_add_test(tests, a_host_drives_the_device_by_hand);
    tcase_add_test(tests, timing_leaves_outputs_alone);
    tcase_add_loop_test(tests, small_overrun_is_seen, 0, 2);
    tcase_add_test(tests, shared_memory_beyond_48_kib);
    tcase_add_test(tests, grid_synchronises);
    tcase_add_test(tests, grid_too_large_to_be_resident_still_launches);
    tcase_add_loop_test(tests, bad_symbols_are_named, 0, 2);
    tcase_add_test(tests, refused_launch_leaves_the_gpu_usable);
    tcase_add_test(tests, fault_gives_no_outcome);
    tcase_add_test(tests, hang_gets_a_message);
    tcase_add_test(tests, recursion_goes_as_deep_as_in_the_emulator);
    tcase_add_test(tests, standard_output_holds_only_what_the_host_prints);
    tcase_add_test(tests, missing_device_is_named);
}
