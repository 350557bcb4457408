/* No element that the exact run calls proven is wrong. FPV_TEST_SHOW=SEED prints that kernel. */
#include "job/job.h"
#include "optimise/optimise.h"
#include "plan/plan.h"
#include "ptx/module.h"
#include "tests/exact/weave.h"
#include "tests/support/test.h"
#include "truth/reference.h"

enum { KERNELS_PER_ROUND = 100, USUAL_ROUNDS = 2 };

typedef struct {
    size_t proven, undecided, tied;
} Tally;

static FpvJob *job_of(const Weave *weave)
{
    FpvJob *job = fpv_job_new();
    job->steps = weave->steps;
    fpv_job_add_launch(job, "k", (unsigned[]){ WEAVE_BLOCKS, 1, 1 },
                       (unsigned[]){ WEAVE_BLOCK_THREADS, 1, 1 }, 0);
    for (unsigned b = 0; b < WEAVE_BUFFER_COUNT; b++) {
        g_autoptr(FpvArray) array = fpv_array_new(FPV_F32, 1, &weave->arrays[b].count, NULL);
        memcpy(array->data, weave->arrays[b].initial, fpv_array_size_bytes(array));
        fpv_job_pass_buffer(job, NULL, b < WEAVE_FIELD ? FPV_ROLE_IN : FPV_ROLE_INOUT, array);
    }
    return job;
}

/* To 2^-10 of an f32's ULP, which is at most 2^-33 of the value, or else of the smallest subnormal. */
static bool is_right(mpq_srcptr truth, double hi, double lo)
{
    if (!isfinite(hi))
        return false;
    mpq_t gap, part;
    mpq_inits(gap, part, NULL);
    mpq_set_d(gap, hi);
    mpq_set_d(part, lo);
    mpq_add(gap, gap, part);
    mpq_sub(gap, gap, truth);
    const bool is_close = fabs(mpq_get_d(gap)) <= MAX(0x1p-33 * fabs(hi), 0x1p-159);
    mpq_clears(gap, part, NULL);
    return is_close;
}

/* The true value is one of those that a tie allows. */
static bool is_among(mpq_srcptr truth, const FpvExact *answers)
{
    for (size_t i = 0; i < answers->count; i++) {
        if (is_right(truth, answers->hi[i], answers->lo[i]))
            return true;
    }
    return false;
}

static void check_buffer(Tally *tally, const Weave *weave, unsigned buffer, const FpvExact *exact,
                         unsigned seed)
{
    const WeaveArray *array = &weave->arrays[buffer];
    for (size_t i = 0; i < array->count; i++) {
        const FpvExactState state = exact ? exact->state[i] : FPV_EXACT_SKIPPED;
        tally->proven += state == FPV_EXACT_PROVEN;
        tally->undecided += state == FPV_EXACT_UNDECIDED;
        const bool is_written = state != FPV_EXACT_SKIPPED;
        const double hi = is_written ? exact->hi[i] : array->initial[i], lo = is_written ? exact->lo[i] : 0;
        const FpvExact *answers =
            exact && exact->ties ? g_hash_table_lookup(exact->ties, GSIZE_TO_POINTER(i)) : NULL;
        tally->tied += answers != NULL;
        if (state != FPV_EXACT_UNDECIDED &&
            !(answers ? is_among(array->values[i], answers) : is_right(array->values[i], hi, lo)))
            ck_abort_msg("seed %u: element %zu of buffer %u is %s %.17g, but is %.17g", seed, i, buffer,
                         is_written ? "proven to be" : "said to stay", hi, mpq_get_d(array->values[i]));
    }
}

static void check_kernel(Tally *tally, unsigned seed)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Weave) weave = weave_new(seed);
    const char *shown = g_getenv("FPV_TEST_SHOW");
    if (shown && g_ascii_strtoull(shown, NULL, 10) == seed)
        g_print("%s", weave->ptx->str);
    g_autoptr(FpvModule) module = fpv_module_parse("k.ptx", weave->ptx->str, weave->ptx->len, &error);
    fpv_assert_ok(error);
    g_autoptr(FpvProgram) program = fpv_module_link(module, "k", NULL, &error);
    fpv_assert_ok(error);
    if (seed % 5)
        fpv_program_optimise(program);
    g_autoptr(FpvJob) job = job_of(weave);
    /* Without a checker, no race that a wrong guess makes can hide the guess. */
    const FpvExactOptions options = { .emulation.threads = 1,
                                      .truth.max_precision = seed % 3 ? 256 : 64,
                                      .unchecked = seed % 7 < 3 };
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    g_autoptr(FpvExactRun) run = fpv_reference_run(&fpv_derived_reference, recording,
                                                   (const FpvProgram *[]){ program }, &options, &error);
    ck_assert_msg(run, "seed %u: %s", seed, error ? error->message : "");
    for (unsigned buffer = WEAVE_FIELD; buffer < WEAVE_BUFFER_COUNT; buffer++)
        check_buffer(tally, weave, buffer, run->buffers->pdata[buffer], seed);
}

START_TEST(what_is_proven_is_right)
{
    Tally tally = { 0 };
    for (unsigned kernel = 0; kernel < KERNELS_PER_ROUND; kernel++)
        check_kernel(&tally, (unsigned)_i * KERNELS_PER_ROUND + kernel);
    g_print("kernels %d to %d: %zu elements proven, %zu of them but for ties, and %zu undecided\n",
            _i * KERNELS_PER_ROUND, (_i + 1) * KERNELS_PER_ROUND - 1, tally.proven, tally.tied,
            tally.undecided);
    /* To leave all undecided would be right too, and to decide all would show no guess at work. */
    ck_assert_uint_gt(tally.proven, tally.undecided);
    ck_assert_uint_gt(tally.undecided, tally.proven / 50);
    ck_assert(tally.tied > 0 || _i > 0);
}
END_TEST

FPV_TESTS(proofs)
{
    tcase_add_loop_test(tests, what_is_proven_is_right, 0, fpv_test_rounds(USUAL_ROUNDS));
}
