/* Packing, unpacking and the logic of predicates. */
#include "emu/ops/handlers.h"

void fpv_run_pack(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const unsigned count = step->instruction->source_count;
    const unsigned bits = step->instruction->destinations[0].bits / count;
    FPV_EACH_LANE(lane, active) {
        uint64_t whole = 0;
        for (unsigned part = 0; part < count; part++)
            whole |= fpv_source(warp, step, part, lane) << part * bits;
        fpv_set_destination(warp, step, 0, lane, whole);
    }
}

void fpv_run_unpack(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const unsigned count = step->instruction->destination_count;
    const unsigned bits = step->instruction->sources[0].bits / count;
    FPV_EACH_LANE(lane, active) {
        const uint64_t whole = fpv_source(warp, step, 0, lane);
        for (unsigned part = 0; part < count; part++)
            fpv_set_destination(warp, step, part, lane, whole >> part * bits);
    }
}

void fpv_run_predicate_logic(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvLanes result = fpv_source_predicate(warp, step, 0);
    switch (step->instruction->opcode) {
    case FPV_OP_AND: result &= fpv_source_predicate(warp, step, 1); break;
    case FPV_OP_OR: result |= fpv_source_predicate(warp, step, 1); break;
    case FPV_OP_XOR: result ^= fpv_source_predicate(warp, step, 1); break;
    case FPV_OP_NOT: result = ~result; break;
    case FPV_OP_SELP: {
        const FpvLanes first = fpv_source_predicate(warp, step, 2);
        result = (result & first) | (fpv_source_predicate(warp, step, 1) & ~first);
        break;
    }
    default: break; /* mov */
    }
    fpv_write_predicate(warp, step->d, result, active);
}
