/* The real meaning of each float instruction. */
#include "plan/plan.h"

void fpv_plan_add_parts(FpvPlan *plan, const FpvInstruction *instruction, FpvPart part)
{
    const unsigned halves = instruction->modifiers & FPV_MOD_PACKED ? 2 : 1;
    for (unsigned half = 0; half < halves; half++) {
        for (unsigned index = 0; index < part.count; index++) {
            part.in[index].operand = (uint8_t)index;
            part.in[index].offset_bytes = (uint8_t)(half * fpv_types[part.in[index].type].size_bytes);
        }
        part.out.offset_bytes = (uint8_t)(half * fpv_types[part.out.type].size_bytes);
        plan->parts[plan->part_count++] = part;
    }
}

static FpvPart uniform_part(FpvMethod method, FpvRealOp op, unsigned count, FpvType in, FpvType out)
{
    FpvPart part = { .method = method, .op = op, .count = count, .out.type = fpv_real_type(out) };
    for (unsigned index = 0; index < count; index++)
        part.in[index].type = fpv_real_type(in);
    return part;
}

static void plan_conversion(FpvPlan *plan, const FpvInstruction *instruction)
{
    static const FpvRealOp to_whole[] = {
        [FPV_ROUND_NEAREST] = FPV_REAL_RINT,       [FPV_ROUND_ZERO] = FPV_REAL_TRUNC,
        [FPV_ROUND_DOWN] = FPV_REAL_FLOOR,         [FPV_ROUND_UP] = FPV_REAL_CEIL,
        [FPV_ROUND_NEAREST_AWAY] = FPV_REAL_ROUND,
    };
    const FpvTypeInfo *to = &fpv_types[instruction->type], *from = &fpv_types[instruction->source_type];
    const bool is_whole = !to->is_float || instruction->modifiers & FPV_MOD_INTEGRAL;
    const bool widens =
        from->is_float && to->precision >= from->precision && to->max_exponent >= from->max_exponent;
    fpv_plan_add_parts(plan, instruction,
                       uniform_part(is_whole ? FPV_METHOD_APPLY : FPV_METHOD_COPY,
                                    to_whole[instruction->rounding], 1, instruction->source_type,
                                    instruction->type));
    for (unsigned half = 0; plan->part_count == 2 && half < 2; half++)
        plan->parts[half].in[0] = (FpvSlice){ (uint8_t)(1 - half), 0, instruction->source_type };
    plan->exact_on_bits = is_whole || widens;
}

static const struct {
    bool is_known;
    FpvMethod method;
    FpvRealOp op;
    bool exact_on_bits;
} meanings[FPV_OP_COUNT] = {
    [FPV_OP_ADD] = { true, .op = FPV_REAL_ADD },
    [FPV_OP_SUB] = { true, .op = FPV_REAL_SUB },
    [FPV_OP_MUL] = { true, .op = FPV_REAL_MUL },
    [FPV_OP_FMA] = { true, .op = FPV_REAL_FMA },
    [FPV_OP_DIV] = { true, .op = FPV_REAL_DIV },
    [FPV_OP_RCP] = { true, .op = FPV_REAL_RCP },
    [FPV_OP_SQRT] = { true, .op = FPV_REAL_SQRT },
    [FPV_OP_RSQRT] = { true, .op = FPV_REAL_RSQRT },
    [FPV_OP_SIN] = { true, .op = FPV_REAL_SIN },
    [FPV_OP_COS] = { true, .op = FPV_REAL_COS },
    [FPV_OP_LG2] = { true, .op = FPV_REAL_LOG2 },
    [FPV_OP_EX2] = { true, .op = FPV_REAL_EXP2 },
    [FPV_OP_TANH] = { true, .op = FPV_REAL_TANH },
    [FPV_OP_ABS] = { true, .op = FPV_REAL_ABS, .exact_on_bits = true },
    [FPV_OP_MIN] = { true, .op = FPV_REAL_MIN, .exact_on_bits = true },
    [FPV_OP_MAX] = { true, .op = FPV_REAL_MAX, .exact_on_bits = true },
    [FPV_OP_NEG] = { true, FPV_METHOD_NEGATE, .exact_on_bits = true },
    [FPV_OP_COPYSIGN] = { true, FPV_METHOD_COPYSIGN, .exact_on_bits = true },
};

static void plan_atomic(FpvPlan *plan, const FpvInstruction *instruction)
{
    const FpvAtomic kind = instruction->variant;
    if (kind != FPV_ATOMIC_ADD && kind != FPV_ATOMIC_MIN && kind != FPV_ATOMIC_MAX)
        return;
    const FpvRealOp op = kind == FPV_ATOMIC_ADD   ? FPV_REAL_ADD
                         : kind == FPV_ATOMIC_MIN ? FPV_REAL_MIN
                                                  : FPV_REAL_MAX;
    fpv_plan_add_parts(plan, instruction,
                       uniform_part(FPV_METHOD_APPLY, op, 2, instruction->type, instruction->type));
}

bool fpv_plan_parts(FpvPlan *plan, const FpvInstruction *instruction, GError **error)
{
    const FpvOpcode opcode = instruction->opcode;
    const FpvType type = instruction->type, source_type = instruction->source_type;
    const bool is_float = fpv_types[type].is_float, reads_floats = fpv_types[source_type].is_float;
    if (opcode == FPV_OP_LIBRARY)
        return fpv_plan_library_call(plan, instruction, error);
    if (opcode == FPV_OP_CVT && (is_float || reads_floats)) {
        plan_conversion(plan, instruction);
    } else if ((opcode == FPV_OP_SETP || opcode == FPV_OP_SET) && reads_floats) {
        fpv_plan_add_parts(plan, instruction, uniform_part(FPV_METHOD_COPY, 0, 2, source_type, type));
        plan->exact_on_bits = true;
    } else if (opcode == FPV_OP_TESTP && instruction->variant <= FPV_TEST_NAN) {
        fpv_plan_add_parts(plan, instruction, uniform_part(FPV_METHOD_APPLY, FPV_REAL_ABS, 1, type, type));
        plan->exact_on_bits = true;
    } else if (opcode == FPV_OP_ATOM && is_float) {
        plan_atomic(plan, instruction);
    } else if (is_float && meanings[opcode].is_known) {
        fpv_plan_add_parts(plan, instruction,
                           uniform_part(meanings[opcode].method, meanings[opcode].op,
                                        instruction->source_count, type, type));
        plan->exact_on_bits = meanings[opcode].exact_on_bits;
    }
    plan->exact_on_bits &= !(instruction->modifiers & FPV_MOD_FTZ);
    return true;
}
