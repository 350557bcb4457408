/* A launch that is undone leaves no trace, and no other launch runs again for it. */
#include "tests/device/host.h"
#include "tools/slots.h"

enum { LAUNCHES = 6 };

/* A tool that counts attempts, and with `random` has some retried from the end of any block. */
typedef struct {
    GRand *random;
    unsigned attempts[LAUNCHES];
    uint64_t last_block;
} Meddler;

static void begin_launch(void *context, FpvMachine *machine)
{
    Meddler *meddler = context;
    meddler->attempts[machine->launch_number]++;
    meddler->last_block =
        meddler->random ? (uint64_t)g_rand_int_range(meddler->random, 0, BLOCKS + 2) : BLOCKS;
}

static void end_block(void *context, FpvBlock *block)
{
    if (block->number == ((const Meddler *)context)->last_block)
        fpv_machine_retry(block->machine);
}

static Host *host_with(Meddler *meddler, unsigned tools)
{
    return host_new(tools, &(FpvTool){ meddler, FPV_SLOT_EXPERIMENT, .may_retry = true,
                                       .begin_launch = begin_launch, .end_block = end_block });
}

/* Sums in place, over blank memory, over plain data and over real values. */
static void run_sums(Host *host)
{
    const unsigned x = host_allocate(host, "x", COUNT, 100), y = host_allocate(host, "y", COUNT + 9, NAN);
    for (unsigned i = 0; i < LAUNCHES; i++)
        host_launch(host, i % 2 ? THIRD : ACCUMULATE, x, i % 2 ? x : y);
}

START_TEST(an_undone_launch_leaves_no_trace)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((unsigned)_i);
    Meddler meddler = { .random = random };
    g_autoptr(Host) plain = host_new(WITH_REALS | WITH_CHECKER, NULL),
                    retried = host_with(&meddler, WITH_REALS | WITH_CHECKER);
    run_sums(plain);
    run_sums(retried);
    unsigned attempts = 0;
    for (unsigned launch = 0; launch < LAUNCHES; launch++)
        attempts += meddler.attempts[launch];
    ck_assert_uint_gt(attempts, LAUNCHES + 2);
    for (unsigned allocation = 0; allocation < 2; allocation++) {
        g_autoptr(FpvExact) wanted = host_exact(plain, allocation), got = host_exact(retried, allocation);
        ck_assert_uint_eq(fpv_exact_count_state(wanted, FPV_EXACT_PROVEN), COUNT);
        ck_assert_mem_eq(got->state, wanted->state, wanted->count);
        ck_assert_mem_eq(got->hi, wanted->hi, COUNT * sizeof(double));
        ck_assert_mem_eq(got->lo, wanted->lo, COUNT * sizeof(double));
        for (size_t i = 0; i < COUNT; i++)
            ck_assert_float_eq(host_read(retried, allocation, i), host_read(plain, allocation, i));
    }
    ck_assert_uint_eq(fpv_checker_faults(retried->checker)->len, 0);
}
END_TEST

START_TEST(a_race_costs_only_its_own_launch)
{
    Meddler meddler = { 0 };
    g_autoptr(Host) host = host_with(&meddler, _i ? WITH_REALS | WITH_CHECKER : WITH_CHECKER);
    const unsigned x = host_allocate(host, "x", COUNT, 1), y = host_allocate(host, "y", COUNT, NAN),
                   z = host_allocate(host, "z", COUNT, NAN);
    host_launch(host, THIRD, x, y);
    host_launch(host, THIRD, y, z);
    host_launch(host, SHIFT, y, y);
    const GArray *faults = fpv_checker_faults(host->checker);
    ck_assert(faults->len == 1 && g_array_index(faults, FpvFault, 0).kind == FPV_FAULT_RACE);
    ck_assert(meddler.attempts[0] == 1 && meddler.attempts[1] == 1 && meddler.attempts[2] > 1);
    if (!host->reals)
        return;
    g_autoptr(FpvExact) raced = host_exact(host, y), earlier = host_exact(host, z);
    ck_assert_uint_eq(fpv_exact_count_state(raced, FPV_EXACT_UNDECIDED), COUNT);
    ck_assert_uint_eq(fpv_exact_count_state(earlier, FPV_EXACT_PROVEN), COUNT);
}
END_TEST

FPV_TESTS(retries)
{
    tcase_add_loop_test(tests, an_undone_launch_leaves_no_trace, 0, fpv_test_rounds(8));
    tcase_add_loop_test(tests, a_race_costs_only_its_own_launch, 0, 2);
}
