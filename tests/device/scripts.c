/* A launch that comes round again is played from its script, with the same results. */
#include "tests/device/host.h"
#include "tools/slots.h"

enum { ROUNDS = 6 };

/* A tool that only watches, and so hears of the launches that run in full. */
typedef struct {
    bool allows;
    unsigned launches;
} Watcher;

static void end_launch(void *context, FpvMachine *machine)
{
    ((Watcher *)context)->launches += !machine->retries;
}

static bool allows_script(void *context, G_GNUC_UNUSED const FpvCode *code,
                          G_GNUC_UNUSED const GPtrArray *written)
{
    return ((const Watcher *)context)->allows;
}

static Host *host_with(Watcher *watcher)
{
    return host_new(
        WITH_REALS | WITH_CHECKER,
        &(FpvTool){ watcher, FPV_SLOT_EXPERIMENT, .end_launch = end_launch, .allows_script = allows_script });
}

static void set_element(Host *host, unsigned allocation, size_t index, float value)
{
    g_autoptr(FpvArray) data = fpv_array_new(FPV_F32, 1, &(size_t){ 1 }, NULL);
    fpv_array_set(data, 0, value);
    ck_assert(fpv_device_write(host->device, (FpvPointer){ allocation, index * sizeof value }, data, NULL));
}

/* Each round ends with a launch that is undone the first time, over what a script has written. */
static void run_rounds(Host *host)
{
    const unsigned x = host_allocate(host, "x", COUNT, 1), y = host_allocate(host, "y", COUNT, NAN);
    for (unsigned index = 0; index < COUNT; index++)
        set_element(host, x, index, (float)index);
    for (unsigned round = 0; round < ROUNDS; round++) {
        host_launch(host, SHIFT, x, y);
        host_launch(host, THIRD, y, x);
    }
    host_launch(host, ACCUMULATE, y, x);
}

START_TEST(a_script_gives_what_the_whole_launch_does)
{
    Watcher forbidding = { .allows = false }, allowing = { .allows = true };
    g_autoptr(Host) whole = host_with(&forbidding), scripted = host_with(&allowing);
    run_rounds(whole);
    run_rounds(scripted);
    ck_assert_uint_eq(forbidding.launches, 2 * ROUNDS + 1);
    ck_assert_uint_eq(allowing.launches, 2 * 2 + 1);
    ck_assert_uint_eq(fpv_reals_work(scripted->reals), fpv_reals_work(whole->reals));
    for (unsigned allocation = 0; allocation < 2; allocation++) {
        g_autoptr(FpvExact) wanted = host_exact(whole, allocation), got = host_exact(scripted, allocation);
        ck_assert_uint_eq(fpv_exact_count_state(got, FPV_EXACT_PROVEN), COUNT);
        ck_assert_mem_eq(got->hi, wanted->hi, COUNT * sizeof(double));
        ck_assert_mem_eq(got->lo, wanted->lo, COUNT * sizeof(double));
        for (size_t index = 0; index < COUNT; index++)
            ck_assert_float_eq(host_read(scripted, allocation, index), host_read(whole, allocation, index));
    }
}
END_TEST

/* Memory steers the first, and the second races. */
START_TEST(some_launches_get_no_script)
{
    Watcher watcher = { .allows = true };
    g_autoptr(Host) host = host_with(&watcher);
    const unsigned x = host_allocate(host, "x", COUNT, 1);
    for (unsigned round = 0; round < ROUNDS; round++)
        host_launch(host, _i ? SHIFT : ACCUMULATE, x, x);
    ck_assert_uint_eq(watcher.launches, ROUNDS);
}
END_TEST

START_TEST(what_the_host_wrote_is_written_again)
{
    Watcher watcher = { .allows = true };
    g_autoptr(Host) host = host_with(&watcher);
    const unsigned x = host_allocate(host, "x", COUNT, 1), y = host_allocate(host, "y", COUNT, NAN);
    for (unsigned round = 0; round < ROUNDS; round++)
        host_launch(host, THIRD, x, y);
    set_element(host, y, 7, 0);
    ck_assert(!fpv_checker_written(host->checker, y)[7]);
    host_launch(host, THIRD, x, y);
    ck_assert(fpv_checker_written(host->checker, y)[7]);
}
END_TEST

FPV_TESTS(scripts)
{
    tcase_add_test(tests, a_script_gives_what_the_whole_launch_does);
    tcase_add_loop_test(tests, some_launches_get_no_script, 0, 2);
    tcase_add_test(tests, what_the_host_wrote_is_written_again);
}
