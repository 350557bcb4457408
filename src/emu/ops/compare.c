/* setp, set, slct and testp, a lane at a time. */
#include "emu/ops/gpu_float.h"
#include "emu/ops/handlers.h"
#include "num/integer.h"

FpvRelation fpv_relation(const FpvInstruction *instruction, uint64_t a, uint64_t b)
{
    const FpvType type = instruction->source_type;
    if (!fpv_types[type].is_float)
        return FPV_RELATION(fpv_integer_value(type, a), fpv_integer_value(type, b));
    if (instruction->modifiers & FPV_MOD_FTZ && type != FPV_F64) {
        a = fpv_flush_subnormal(type, a);
        b = fpv_flush_subnormal(type, b);
    }
    const double x = fpv_float_to_double(type, a), y = fpv_float_to_double(type, b);
    return FPV_RELATION(x, y);
}

static bool holds(const FpvInstruction *instruction, uint64_t a, uint64_t b)
{
    return fpv_relation(instruction, a, b) & fpv_compare_relations(instruction->variant);
}

bool fpv_passes_test(FpvTest test, FpvFloatClass class)
{
    switch (test) {
    case FPV_TEST_FINITE: return class != FPV_CLASS_INFINITE && class != FPV_CLASS_NAN;
    case FPV_TEST_INFINITE: return class == FPV_CLASS_INFINITE;
    case FPV_TEST_NUMBER: return class != FPV_CLASS_NAN;
    case FPV_TEST_NAN: return class == FPV_CLASS_NAN;
    case FPV_TEST_NORMAL: return class == FPV_CLASS_NORMAL || class == FPV_CLASS_ZERO; /* so PTX has it */
    default: return class == FPV_CLASS_SUBNORMAL;
    }
}

/* The second truth is that of the high halves of a pair, and otherwise that of the opposite comparison. */
static void compare_lane(FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    const FpvInstruction *instruction = step->instruction;
    const bool is_pair = instruction->modifiers & FPV_MOD_PACKED;
    const uint64_t a = fpv_source(warp, step, 0, lane), b = fpv_source(warp, step, 1, lane);
    const bool truth = is_pair ? holds(instruction, a & 0xffff, b & 0xffff) : holds(instruction, a, b);
    const bool other = is_pair ? holds(instruction, a >> 16, b >> 16) : !truth;
    const bool given = instruction->combine != FPV_COMBINE_NONE && fpv_source(warp, step, 2, lane) & 1;
    const bool first = fpv_combine_truths(instruction->combine, truth, given),
               second = fpv_combine_truths(instruction->combine, other, given);
    if (instruction->opcode == FPV_OP_SETP) {
        fpv_set_destination(warp, step, 0, lane, first);
        if (instruction->destination_count > 1)
            fpv_set_destination(warp, step, 1, lane, second);
        return;
    }
    const uint64_t yes = fpv_types[instruction->type].is_float
                             ? fpv_float_from_double(instruction->type, 1, FPV_ROUND_NEAREST)
                         : is_pair ? 0xffff
                                   : UINT32_MAX;
    fpv_set_destination(warp, step, 0, lane, (first ? yes : 0) | (is_pair && second ? yes << 16 : 0));
}

void fpv_run_compare(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *instruction = step->instruction;
    FPV_EACH_LANE(lane, active) {
        if (instruction->opcode == FPV_OP_TESTP) {
            const FpvFloatClass class =
                fpv_float_classify(instruction->type, fpv_source(warp, step, 0, lane));
            fpv_set_destination(warp, step, 0, lane, fpv_passes_test(instruction->variant, class));
        } else if (instruction->opcode == FPV_OP_SLCT) {
            const bool first =
                fpv_relation(instruction, fpv_source(warp, step, 2, lane), 0) & (FPV_EQUAL | FPV_GREATER);
            fpv_set_destination(warp, step, 0, lane, fpv_source(warp, step, first ? 0 : 1, lane));
        } else {
            compare_lane(warp, step, lane);
        }
    }
}
