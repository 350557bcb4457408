/* Instructions that exchange values across a warp. The scheduler has gathered their members. */
#include "emu/control.h"
#include "emu/ops/handlers.h"

#include <string.h>

/* The lanes with which `lane` does the instruction, which it is itself among unless its mask leaves it out.
 */
static FpvLanes partners_of(const FpvWarp *warp, const FpvStep *step, unsigned lane, FpvLanes active)
{
    const FpvLanes mask = fpv_member_mask(warp, step, lane);
    return fpv_lanes_with_mask(warp, step, active & mask, mask);
}

static inline unsigned source_of(FpvShuffle mode, uint32_t b, uint32_t c, unsigned lane, bool *in_range)
{
    const int self = (int)lane, delta = (int)(b & 31), control = (int)(c & 0xffff);
    const int segment_mask = control >> 8 & 31, segment = self & segment_mask;
    const int limit = segment | (control & 31 & ~segment_mask);
    const int source = mode == FPV_SHUFFLE_UP     ? self - delta
                       : mode == FPV_SHUFFLE_DOWN ? self + delta
                       : mode == FPV_SHUFFLE_BFLY ? self ^ delta
                                                  : segment | (delta & ~segment_mask);
    *in_range = mode == FPV_SHUFFLE_UP ? source >= limit : source <= limit;
    return *in_range ? (unsigned)source : lane;
}

unsigned fpv_shuffle_source(const FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    step = fpv_lane_step(warp, step, lane);
    return source_of(step->instruction->variant, fpv_words(warp, step->b)[lane],
                     fpv_words(warp, step->c)[lane], lane, &(bool){ false });
}

/* A GPU counts the ballots of lanes that a mask leaves out, so a vote is in doubt for its members too. */
FpvLanes fpv_stray_lanes(const FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const bool is_shuffle = step->instruction->opcode == FPV_OP_SHFL;
    FpvLanes strays = warp->control->forsaken;
    for (FpvLanes left = active; left;) {
        const FpvLanes mask = fpv_member_mask(warp, step, (unsigned)__builtin_ctz(left));
        const FpvLanes group = fpv_lanes_with_mask(warp, step, left, mask), partners = group & mask;
        strays |= is_shuffle || partners == group ? group & ~partners : group;
        FPV_EACH_LANE(lane, is_shuffle && partners != FPV_EVERY_LANE ? partners : 0)
            strays |= (~partners >> fpv_shuffle_source(warp, step, lane) & 1) << lane;
        left &= ~group;
    }
    return strays;
}

static FpvLaneFault lane_fault(const FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    FpvLaneFault fault = { .spelling = step->instruction->spelling,
                           .mask = fpv_member_mask(warp, step, lane) };
    const FpvLanes absent =
        fault.mask & warp->alive & ~partners_of(warp, step, lane, warp->control->forsaken);
    if (warp->control->forsaken) {
        fault.trouble = FPV_LANE_WAITS_IN_VAIN;
        fault.lane = (unsigned)__builtin_ctz(absent);
    } else if (fault.mask & fpv_lane_bit(lane)) {
        fault.trouble = FPV_LANE_READS_IDLE;
        fault.lane = fpv_shuffle_source(warp, step, lane);
    } else {
        fault.trouble = FPV_LANE_OUTSIDE_MASK;
        fault.lane = lane;
    }
    fault.is_certain = warp->control->forsaken || step->instruction->opcode == FPV_OP_WARP_SYNC;
    return fault;
}

/* What each of these instructions does first. Returns the stray lanes. */
static FpvLanes begin_exchange(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvLanes strays = fpv_stray_lanes(warp, step, active);
    FPV_TELL_TOOLS(warp->block->machine, exchange, warp, step, active);
    FPV_EACH_LANE(lane, strays) {
        const FpvStep *own = fpv_lane_step(warp, step, lane);
        const bool is_to_blame = warp->control->forsaken || step->instruction->opcode == FPV_OP_SHFL ||
                                 !(fpv_member_mask(warp, step, lane) & fpv_lane_bit(lane));
        if (!is_to_blame)
            continue;
        fpv_warp_doubt(warp, own, FPV_TOPIC_IDLE_LANE, "it involves a lane that takes no part");
        FPV_TELL_TOOLS(warp->block->machine, stray_lane, warp, own, lane, lane_fault(warp, own, lane));
    }
    return strays;
}

void fpv_run_warp_sync(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    begin_exchange(warp, step, active);
}

/* With a constant mode, this loop has no branch. */
static inline __attribute__((always_inline)) void find_sources(uint32_t *restrict from, FpvShuffle mode,
                                                               const uint32_t *b, const uint32_t *c)
{
    FPV_ALL_LANES(lane)
        from[lane] = source_of(mode, b[lane], c[lane], lane, &(bool){ false });
}

/* Gives some lanes of one step their results. `values` is not their destination. */
static void shuffle_into(const FpvWarp *warp, const FpvStep *step, const uint64_t values[], FpvLanes lanes,
                         FpvLanes strays)
{
    const FpvShuffle mode = step->instruction->variant;
    const uint32_t *b = fpv_words(warp, step->b), *c = fpv_words(warp, step->c);
    uint32_t from[FPV_WARP_SIZE];
    switch (mode) {
    case FPV_SHUFFLE_UP: find_sources(from, FPV_SHUFFLE_UP, b, c); break;
    case FPV_SHUFFLE_DOWN: find_sources(from, FPV_SHUFFLE_DOWN, b, c); break;
    case FPV_SHUFFLE_BFLY: find_sources(from, FPV_SHUFFLE_BFLY, b, c); break;
    default: find_sources(from, FPV_SHUFFLE_IDX, b, c);
    }
    if (step->instruction->destination_count > 1) {
        FpvLanes found = 0;
        FPV_EACH_LANE(lane, lanes) {
            bool in_range = false;
            source_of(mode, b[lane], c[lane], lane, &in_range);
            found |= (FpvLanes)in_range << lane;
        }
        fpv_write_predicate(warp, step->destinations[1], found, lanes);
    }
    uint32_t *words = fpv_words(warp, step->d);
    uint64_t *long_words = fpv_long_words(warp, step->d);
    if (step->instruction->type == FPV_U64)
        FPV_EACH_LANE(lane, lanes)
            long_words[lane] = values[from[lane]];
    else
        FPV_EACH_LANE(lane, lanes)
            words[lane] = (uint32_t)values[from[lane]];
    FPV_EACH_LANE(lane, lanes & strays)
        fpv_set_destination(warp, step, 0, lane, 0);
}

/* The optimiser makes one of 64 bits from two. */
void fpv_run_shuffle(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvLanes strays = begin_exchange(warp, step, active);
    uint64_t values[FPV_WARP_SIZE];
    if (G_UNLIKELY(warp->meeting)) {
        FPV_ALL_LANES(lane)
            values[lane] = fpv_source(warp, warp->meeting[lane], 0, lane);
        FPV_EACH_LANE(lane, active)
            shuffle_into(warp, warp->meeting[lane], values, fpv_lane_bit(lane), strays);
        return;
    }
    if (step->instruction->type == FPV_U64)
        memcpy(values, fpv_long_words(warp, step->a), sizeof values);
    else
        FPV_ALL_LANES(lane)
            values[lane] = fpv_words(warp, step->a)[lane];
    shuffle_into(warp, step, values, active, strays);
}

static uint32_t vote(FpvVote mode, FpvLanes ayes, FpvLanes members)
{
    switch (mode) {
    case FPV_VOTE_ALL: return ayes == members;
    case FPV_VOTE_ANY: return ayes != 0;
    case FPV_VOTE_UNI: return ayes == 0 || ayes == members;
    default: return ayes;
    }
}

static uint32_t match(const uint64_t values[], FpvVote mode, unsigned lane, FpvLanes members)
{
    FpvLanes equal = 0;
    FPV_EACH_LANE(other, members)
        equal |= (FpvLanes)(values[other] == values[lane]) << other;
    return mode == FPV_VOTE_ANY || equal == members ? equal : 0;
}

static uint32_t reduce(const uint64_t values[], const FpvInstruction *instruction, unsigned lane,
                       FpvLanes members)
{
    uint64_t total = values[lane];
    FPV_EACH_LANE(other, members & ~fpv_lane_bit(lane))
        total = fpv_combine_integers(instruction->variant, instruction->type, total, values[other]);
    return (uint32_t)total;
}

void fpv_run_collective(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *instruction = step->instruction;
    begin_exchange(warp, step, active);
    uint64_t values[FPV_WARP_SIZE];
    FpvLanes ayes = 0, partners = 0;
    FPV_EACH_LANE(lane, active) {
        values[lane] = fpv_source(warp, fpv_lane_step(warp, step, lane), 0, lane);
        ayes |= (FpvLanes)(values[lane] & 1) << lane;
    }
    uint32_t result[FPV_WARP_SIZE];
    FPV_EACH_LANE(lane, active) {
        partners = partners & fpv_lane_bit(lane) ? partners : partners_of(warp, step, lane, active);
        const FpvLanes members = partners | fpv_lane_bit(lane);
        switch (instruction->opcode) {
        case FPV_OP_VOTE: result[lane] = vote(instruction->variant, ayes & members, members); break;
        case FPV_OP_MATCH: result[lane] = match(values, instruction->variant, lane, members); break;
        case FPV_OP_REDUX: result[lane] = reduce(values, instruction, lane, members); break;
        default: result[lane] = (uint32_t)__builtin_ctz(members); /* elect */
        }
    }
    FPV_EACH_LANE(lane, active) {
        const FpvStep *own = fpv_lane_step(warp, step, lane);
        fpv_set_destination(warp, own, 0, lane, result[lane]);
        if (own->instruction->destination_count > 1)
            fpv_set_destination(warp, own, 1, lane,
                                instruction->opcode == FPV_OP_ELECT ? result[lane] == lane
                                                                    : result[lane] != 0);
    }
}

void fpv_run_activemask(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    if (active != warp->alive)
        fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER,
                       "which lanes of a diverged warp run together is up to the GPU");
    FPV_EACH_LANE(lane, active)
        fpv_set_destination(warp, step, 0, lane, active);
}
