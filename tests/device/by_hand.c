/* The emulator, driven a call at a time. */
#include "tests/device/host.h"
#include "truth/reference.h"

/* (1/3 - 0.333333343f) * 2^30, which is 0 on bits. */
static const double gap_of_a_third = -32.0 / 3;

static void assert_exact(const FpvExact *exact, size_t index, double value)
{
    ck_assert_int_eq(exact->state[index], FPV_EXACT_PROVEN);
    ck_assert_double_eq_tol(exact->hi[index], value, 1e-14);
}

/* Divides by 3 until the host sees less than 1, and returns the allocation that has the gap. */
static unsigned iterate(Host *host)
{
    unsigned x = host_allocate(host, "x", COUNT, 27), launches = 0;
    for (; host_read(host, x, 0) >= 1; launches++) {
        const unsigned next = host_allocate(host, "next", COUNT, NAN);
        host_launch(host, THIRD, x, next);
        ck_assert(fpv_device_release(host->device, x, NULL));
        x = next;
    }
    ck_assert_uint_eq(launches, 4);
    const unsigned y = host_allocate(host, "y", COUNT, NAN);
    host_launch(host, GAP, x, y);
    return y;
}

START_TEST(exact_values_outlive_launches_and_the_hosts_decisions)
{
    g_autoptr(Host) host = host_new(_i ? WITH_REALS | WITH_CHECKER : WITH_REALS, NULL);
    g_autoptr(FpvExact) exact = host_exact(host, iterate(host));
    assert_exact(exact, 0, gap_of_a_third);
    assert_exact(exact, COUNT - 1, gap_of_a_third);
}
END_TEST

START_TEST(a_recording_does_the_same_without_its_host)
{
    g_autoptr(Host) host = host_new(0, NULL);
    g_autoptr(FpvRecording) recording = host->device->recording = fpv_recording_new();
    const unsigned y = iterate(host);
    ck_assert_float_eq(host_read(host, y, 7), 0);
    ck_assert_uint_eq(recording->launch_count, 5);
    g_autoptr(FpvExactRun) run =
        fpv_reference_run(&fpv_derived_reference, recording, (const FpvProgram *const *)host->programs,
                          &(FpvExactOptions){ 0 }, NULL);
    assert_exact(run->buffers->pdata[y], 7, gap_of_a_third);
    ck_assert_ptr_null(run->buffers->pdata[0]);
}
END_TEST

static void keep_fraction(void *latest, FpvProgressPoint point)
{
    *(double *)latest = point.fraction_done;
}

START_TEST(a_replay_tells_the_devices_listener_how_far_the_whole_is)
{
    g_autoptr(Host) host = host_new(0, NULL);
    g_autoptr(FpvRecording) recording = host->device->recording = fpv_recording_new();
    iterate(host);
    double latest = 0;
    const FpvEmuOptions options = { .threads = 1, .progress = &(FpvProgress){ keep_fraction, &latest } };
    g_autoptr(FpvOutcome) outcome =
        fpv_emulate(recording, (const FpvProgram *const *)host->programs, &options, NULL, NULL);
    ck_assert_ptr_nonnull(outcome);
    ck_assert_double_eq_tol(latest, (4 + (BLOCKS - 1.0) / BLOCKS) / 5, 1e-12);
}
END_TEST

START_TEST(a_copy_carries_exact_values_and_a_write_starts_afresh)
{
    g_autoptr(Host) host = host_new(WITH_REALS | WITH_CHECKER, NULL);
    const unsigned x = host_allocate(host, "x", COUNT, 1), y = host_allocate(host, "y", COUNT, 1),
                   z = host_allocate(host, "z", COUNT, NAN);
    host_launch(host, THIRD, x, x);
    ck_assert(fpv_device_copy(host->device, (FpvPointer){ y, 4 }, (FpvPointer){ x, 40 }, 12, NULL));
    const float bits = host_read(host, y, 2);
    g_autoptr(FpvArray) same = fpv_array_new_from_data(FPV_F32, 0, NULL, &bits, NULL);
    ck_assert(fpv_device_write(host->device, (FpvPointer){ y, 8 }, same, NULL));
    host_launch(host, GAP, y, z);
    g_autoptr(FpvExact) exact = host_exact(host, z);
    const double untouched = (1 - (double)0.333333343F) * 0x1p30;
    const double wanted[] = { untouched, gap_of_a_third, 0, gap_of_a_third, untouched };
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        assert_exact(exact, i, wanted[i]);
}
END_TEST

START_TEST(what_the_host_writes_is_no_longer_unset)
{
    g_autoptr(Host) host = host_new(WITH_CHECKER, NULL);
    const unsigned x = host_allocate(host, "x", COUNT, NAN), y = host_allocate(host, "y", COUNT, NAN);
    g_autoptr(FpvArray) data = fpv_array_new(FPV_F32, 1, (size_t[]){ COUNT - (size_t)_i }, NULL);
    ck_assert(fpv_device_write(host->device, (FpvPointer){ x, sizeof(float) * (size_t)_i }, data, NULL));
    host_launch(host, THIRD, x, y);
    ck_assert_int_eq(fpv_checker_use(host->checker, x).reads_unset, _i);
}
END_TEST

START_TEST(there_may_be_100000_allocations)
{
    enum { MANY = 100000 };
    g_autoptr(Host) host = host_new(WITH_REALS | WITH_CHECKER, NULL);
    const unsigned first = host_allocate(host, "first", COUNT, 1);
    for (unsigned i = 2; i < MANY; i++)
        host_allocate(host, "small", 1, i);
    const unsigned last = host_allocate(host, "last", COUNT, NAN);
    ck_assert_uint_eq(last, MANY - 1);
    host_launch(host, THIRD, first, last);
    host_launch(host, GAP, last, first);
    g_autoptr(FpvExact) exact = host_exact(host, first);
    assert_exact(exact, 3, gap_of_a_third);
    for (unsigned allocation = 1010; allocation < 1030; allocation++)
        ck_assert_float_eq(host_read(host, allocation, 0), allocation + 1);
    ck_assert_uint_eq(fpv_checker_faults(host->checker)->len, 0);
}
END_TEST

START_TEST(freed_memory_is_gone_for_kernels_and_the_host)
{
    g_autoptr(Host) host = host_new(WITH_CHECKER, NULL);
    const unsigned x = host_allocate(host, "x", COUNT, 3);
    ck_assert(fpv_device_release(host->device, x, NULL));
    const unsigned y = host_allocate(host, "y", COUNT, 3);
    host_launch(host, THIRD, x, y);
    const GArray *faults = fpv_checker_faults(host->checker);
    ck_assert(faults->len == 1 && g_array_index(faults, FpvFault, 0).kind == FPV_FAULT_OUT_OF_BOUNDS);
    g_autoptr(GError) twice = NULL, beyond = NULL, overlap = NULL;
    fpv_device_release(host->device, x, &twice);
    fpv_assert_error(twice, "has been freed");
    fpv_device_read(host->device, &(double){ 0 }, (FpvPointer){ y, 4 * COUNT - 4 }, 8, &beyond);
    fpv_assert_error(beyond, "8 bytes at byte 956 do not fit in buffer y, which has 960");
    fpv_device_copy(host->device, (FpvPointer){ y, 0 }, (FpvPointer){ y, 4 }, 8, &overlap);
    fpv_assert_error(overlap, "overlaps itself");
}
END_TEST

FPV_TESTS(by_hand)
{
    tcase_add_loop_test(tests, exact_values_outlive_launches_and_the_hosts_decisions, 0, 2);
    tcase_add_test(tests, a_recording_does_the_same_without_its_host);
    tcase_add_test(tests, a_replay_tells_the_devices_listener_how_far_the_whole_is);
    tcase_add_test(tests, a_copy_carries_exact_values_and_a_write_starts_afresh);
    tcase_add_loop_test(tests, what_the_host_writes_is_no_longer_unset, 0, 2);
    tcase_add_test(tests, there_may_be_100000_allocations);
    tcase_add_test(tests, freed_memory_is_gone_for_kernels_and_the_host);
}
