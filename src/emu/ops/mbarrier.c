/* mbarriers. Copies complete as they are issued, so only the checker knows that they might not have. */
#include "base/demangle.h"
#include "emu/access.h"
#include "emu/control.h"
#include "emu/ops/handlers.h"

enum { COUNT_BITS = 20, PHASE_BITS = 3, MAX_COUNT = (1 << COUNT_BITS) - 1 };

/* A loop that gives up by itself has done so long before this. */
enum { MAX_VAIN_TESTS = 1 << 18 };

/* The eight bytes are opaque to programs, so their layout is ours. */
typedef struct {
    uint64_t pending : COUNT_BITS, expected : COUNT_BITS, phase : PHASE_BITS;
    int64_t bytes : COUNT_BITS + 1; /* expected, less those that have come */
} MbarrierState;

static bool passes(MbarrierState barrier, FpvMbarrier test, uint64_t operand)
{
    return test == FPV_MBARRIER_TEST ? barrier.phase != fpv_low_bits(operand, PHASE_BITS)
                                     : (barrier.phase ^ operand) & 1;
}

static void fail_in_deadlock(FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                             MbarrierState barrier)
{
    const unsigned lane = (unsigned)__builtin_ctz(access->lanes);
    g_autofree char *name = fpv_plain_variable_name(access->region->name);
    const int bytes = barrier.bytes;
    g_autofree char *why =
        !barrier.expected ? g_strdup("that is not initialised")
        : bytes > 0       ? g_strdup_printf("that expects %d more bytes than its copies bring", bytes)
        : bytes < 0       ? g_strdup_printf("whose copies have brought %d more bytes than it expects", -bytes)
                          : g_strdup_printf("that lacks %u of its %u arrivals", (unsigned)barrier.pending,
                                            (unsigned)barrier.expected);
    fpv_warp_fail(
        warp, step, lane, FPV_ERROR_DEVICE,
        "deadlock: %s waits for the end of a phase of parity %u at byte %zu of '%s', an mbarrier %s",
        step->instruction->spelling, barrier.phase % 2U, (size_t)access->offset[lane], name, why);
}

/* In a pipeline every stage ends up waiting, and the one whose bytes do not add up is the cause. */
static void note_vain_test(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, MbarrierState barrier)
{
    const bool is_cause = barrier.bytes || !barrier.expected;
    if (++fpv_cluster_control(warp->block)->vain_tests >
        MAX_VAIN_TESTS + (is_cause ? 0 : MAX_VAIN_TESTS / 16))
        fail_in_deadlock(warp, step, access, barrier);
}

static void test(FpvWarp *warp, const FpvStep *step, FpvAccess *access, MbarrierState barrier)
{
    FpvLanes passed = 0;
    FPV_EACH_LANE(lane, access->lanes)
        passed |= (FpvLanes)passes(barrier, step->instruction->variant, fpv_source(warp, step, 1, lane))
                  << lane;
    fpv_write_predicate(warp, step->d, passed, access->lanes);
    if (!passed) {
        note_vain_test(warp, step, access, barrier);
        return;
    }
    access->lanes = passed;
    FPV_TELL_TOOLS(warp->block->machine, mbarrier, warp, step, access, false);
}

/* Returns false if a count leaves its range. */
static bool operate(MbarrierState *barrier, FpvMbarrier operation, uint32_t count, uint32_t added_bytes)
{
    int64_t bytes = (int64_t)barrier->bytes + added_bytes;
    switch (operation) {
    case FPV_MBARRIER_INIT:
        *barrier = (MbarrierState){ .pending = count, .expected = count };
        return count <= MAX_COUNT;
    case FPV_MBARRIER_EXPECT: bytes += count; break;
    case FPV_MBARRIER_COMPLETE: bytes -= count; break;
    case FPV_MBARRIER_ARRIVE_DROP: barrier->expected -= count; G_GNUC_FALLTHROUGH;
    case FPV_MBARRIER_ARRIVE:
    case FPV_MBARRIER_COPY_ARRIVE_NOINC: barrier->pending -= MIN(count, (uint32_t)barrier->pending); break;
    default: return true;
    }
    barrier->bytes = bytes;
    if (!barrier->pending && !bytes) {
        barrier->pending = barrier->expected;
        barrier->phase++;
    }
    return ABS(bytes) <= MAX_COUNT;
}

static void update(FpvWarp *warp, const FpvStep *step, FpvAccess *access, MbarrierState *barrier)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvLanes lanes = access->lanes;
    fpv_cluster_control(warp->block)->vain_tests = 0;
    access->lanes = 0;
    FPV_EACH_LANE(lane, lanes) {
        const MbarrierState before = *barrier;
        if (!operate(barrier, instruction->variant,
                     instruction->source_count > 1 ? fpv_words(warp, step->b)[lane] : 1,
                     fpv_words(warp, step->c)[lane]))
            fpv_warp_fail(warp, step, lane, FPV_ERROR_DEVICE, "%s takes a count of an mbarrier past %d",
                          instruction->spelling, MAX_COUNT);
        if (instruction->destination_count)
            fpv_set_destination(warp, step, 0, lane,
                                (uint64_t)before.pending << FPV_MBARRIER_PENDING_SHIFT | before.phase);
        const bool ends_phase = barrier->phase != before.phase;
        access->lanes |= fpv_lane_bit(lane);
        if (ends_phase || lanes >> lane == 1) {
            FPV_TELL_TOOLS(warp->block->machine, mbarrier, warp, step, access, ends_phase);
            access->lanes = 0;
        }
    }
}

/* Takes out of *left the lanes that share the first one's mbarrier, and makes them those of the access. */
static uint8_t *take_sharers(FpvAccess *access, FpvLanes *left)
{
    const unsigned first = (unsigned)__builtin_ctz(*left);
    access->lanes = 0;
    FPV_EACH_LANE(lane, *left)
        access->lanes |= (FpvLanes)(access->offset[lane] == access->offset[first]) << lane;
    *left &= ~access->lanes;
    return fpv_access_bytes(access, first);
}

void fpv_run_mbarrier(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    while (active) {
        FpvAccess access;
        fpv_access_next(&access, warp, step, &active);
        if (!access.region || access.region->space != FPV_SPACE_SHARED) {
            fpv_warp_fail(warp, step, (unsigned)__builtin_ctz(access.lanes), FPV_ERROR_DEVICE,
                          "an mbarrier must lie in the shared memory of its block or cluster");
            return;
        }
        for (FpvLanes left = access.lanes; left;) {
            uint8_t *place = take_sharers(&access, &left);
            MbarrierState barrier;
            memcpy(&barrier, place, sizeof barrier);
            if (fpv_is_mbarrier_test(step->instruction->variant))
                test(warp, step, &access, barrier);
            else
                update(warp, step, &access, &barrier);
            memcpy(place, &barrier, sizeof barrier);
        }
    }
}
