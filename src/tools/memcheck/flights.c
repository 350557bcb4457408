/* Accesses by bulk copies and wgmma, which no thread makes and no barrier completes.
 *
 * Their bits move at once. Those that complete together are a flight, which is a place in a channel: of an
 * mbarrier, or of a stream of groups, where each commit takes one. A wait acquires that channel, and the
 * knowledge passes on like any other, so nothing is restamped. */
#include "tools/memcheck/flights.h"
#include "tools/memcheck/channel.h"

/* Another block can come to know of a flight only where blocks interact. */
static GArray *flights_of(const FpvBlock *block)
{
    const FpvBlockCheck *first = fpv_block_check(block->cluster[0]);
    return block->code->blocks_interact ? first->checker->flights : first->flights;
}

FpvFlight fpv_flight_of(const FpvBlock *block, FpvStamp stamp)
{
    if (!block->code->blocks_interact && !fpv_is_in_cluster(block, stamp.block))
        return (FpvFlight){ 0 };
    return g_array_index(flights_of(block), FpvFlight, stamp.time - FPV_FIRST_FLIGHT);
}

static FpvStream stream_of(const FpvInstruction *instruction)
{
    if (instruction->modifiers & FPV_MOD_IN_PRODUCT_GROUP)
        return FPV_STREAM_PRODUCTS;
    if (!(instruction->modifiers & FPV_MOD_IN_BULK_GROUP))
        return FPV_STREAM_MBARRIER;
    return instruction->opcode == FPV_OP_LD ? FPV_STREAM_BULK_READS : FPV_STREAM_BULK_WRITES;
}

const char *fpv_missing_wait(const FpvInstruction *instruction)
{
    static const char *const waits[FPV_STREAM_COUNT] = {
        [FPV_STREAM_PRODUCTS] = "no barrier before the wgmma, or no wgmma.wait_group after it,",
        [FPV_STREAM_BULK_READS] = "no barrier before the copy, or no cp.async.bulk.wait_group.read after it,",
        [FPV_STREAM_BULK_WRITES] = "no cp.async.bulk.wait_group without .read for its group",
        [FPV_STREAM_MBARRIER] = "no wait at the copy's mbarrier",
    };
    return waits[stream_of(instruction)];
}

/* Each thread has its own bulk groups, and each warpgroup its products. */
static FpvChannel *stream_channel(const FpvWarp *warp, FpvStream stream, unsigned lane)
{
    if (stream == FPV_STREAM_PRODUCTS)
        warp -= warp->index % FPV_GROUP_WARPS;
    return fpv_open_channel(warp, NULL, &fpv_warp_check(warp)->open_flights[stream][lane]);
}

static uint32_t committed(const FpvWarp *warp, FpvStream stream, unsigned lane)
{
    return stream == FPV_STREAM_PRODUCTS ? warp->control->product_groups
                                         : fpv_warp_check(warp)->bulk_groups[lane];
}

static uint32_t open_flight(FpvWarp *warp, const FpvStep *step, FpvStream stream, unsigned lane)
{
    GArray *flights = flights_of(warp->block);
    if (flights->len == FPV_TIME_PENDING - FPV_FIRST_FLIGHT) {
        fpv_warp_fail(warp, step, lane, FPV_ERROR_UNSUPPORTED,
                      "the checker follows at most %u copies in a launch", flights->len);
        return FPV_FIRST_FLIGHT;
    }
    FpvFlight flight = { 0 };
    if (stream != FPV_STREAM_MBARRIER)
        flight = (FpvFlight){ stream_channel(warp, stream, lane), committed(warp, stream, lane) + 1 };
    g_array_append_val(flights, flight);
    fpv_warp_check(warp)->has_flown = true;
    if (stream == FPV_STREAM_BULK_READS || stream == FPV_STREAM_BULK_WRITES)
        fpv_warp_check(warp)->bulk_copiers |= fpv_lane_bit(lane);
    return FPV_FIRST_FLIGHT + flights->len - 1;
}

FpvStamp fpv_flight_stamp(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvTouch touch)
{
    FpvStamp stamp = fpv_stamp_now(warp, step, lane, touch);
    const FpvStream stream = stream_of(step->instruction);
    lane = stream == FPV_STREAM_PRODUCTS ? 0 : fpv_acting_lane(warp, lane);
    uint32_t *time = &fpv_warp_check(warp)->open_flights[stream][lane];
    if (!*time)
        *time = open_flight(warp, step, stream, lane);
    stamp.time = *time;
    return stamp;
}

FpvStamp fpv_flights_complete(FpvWarp *warp, const FpvStep *step, FpvLanes lanes, FpvChannel *mbarrier)
{
    const FpvFlight flight = { mbarrier, fpv_channel_advance(mbarrier) };
    FpvStamp stamp = { 0 };
    FPV_EACH_LANE(lane, lanes) {
        stamp = fpv_flight_stamp(warp, step, lane, FPV_TOUCH_ATOMIC_WRITE);
        g_array_index(flights_of(warp->block), FpvFlight, stamp.time - FPV_FIRST_FLIGHT) = flight;
        fpv_warp_check(warp)->open_flights[FPV_STREAM_MBARRIER][fpv_acting_lane(warp, lane)] = 0;
        if (step->instruction->modifiers & FPV_MOD_ON_MBARRIER && warp->block->machine->cluster_blocks == 1)
            g_array_append_val(fpv_block_check(warp->block)->landing, stamp);
    }
    return stamp;
}

/* The oldest land first, so looking no further than one that has not keeps barriers cheap. */
void fpv_flights_pass_barrier(const FpvBlock *block)
{
    GArray *landing = fpv_block_check(block)->landing;
    unsigned landed = 0;
    while (landed < landing->len && fpv_block_knows(block, g_array_index(landing, FpvStamp, landed)))
        landed++;
    if (landed)
        g_array_remove_range(landing, 0, landed);
}

static void wait_for_groups(const FpvWarp *warp, const FpvStep *step, FpvStream stream, unsigned lane,
                            FpvLanes waiters)
{
    const uint32_t groups = committed(warp, stream, lane), left = fpv_words(warp, step->a)[0];
    if (groups > left)
        fpv_acquire(warp, stream_channel(warp, stream, lane), groups - left, FPV_ACQUIRED, waiters);
}

void fpv_flights_synchronise(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    FpvWarpCheck *check = fpv_warp_check(warp);
    const int variant = step->instruction->variant;
    if (step->instruction->opcode == FPV_OP_PRODUCT_SYNC) {
        if (variant == FPV_PRODUCT_COMMIT)
            check->open_flights[FPV_STREAM_PRODUCTS][0] = 0;
        else if (variant == FPV_PRODUCT_WAIT)
            wait_for_groups(warp, step, FPV_STREAM_PRODUCTS, 0, lanes);
        return;
    }
    if (variant == FPV_COPY_PROXY_FENCE) {
        FpvBlockCheck *block = fpv_block_check(warp->block);
        block->proxy_time = ++block->time;
        return;
    }
    FPV_EACH_LANE(lane, lanes) {
        if (variant == FPV_COPY_BULK_COMMIT) {
            check->bulk_groups[lane]++;
            check->open_flights[FPV_STREAM_BULK_READS][lane] =
                check->open_flights[FPV_STREAM_BULK_WRITES][lane] = 0;
        } else if (check->bulk_copiers & fpv_lane_bit(lane)) {
            wait_for_groups(warp, step, FPV_STREAM_BULK_READS, lane, fpv_lane_bit(lane));
            if (variant == FPV_COPY_BULK_WAIT)
                wait_for_groups(warp, step, FPV_STREAM_BULK_WRITES, lane, fpv_lane_bit(lane));
        }
    }
}
