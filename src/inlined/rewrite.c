/* Changes to the graph. They leave the flow's positions and operands out of date. */
#include "inlined/passes.h"

#include "plan/plan.h"

enum { NEAR_CHOICES = 64 };

/* Gives the instruction that now defines a value another destination, *old, so that what is inserted after it
 * can define the value. */
static FpvEmitter take_over(const FpvFlowGraph *flow, FpvOperand *old, unsigned value,
                            const FpvInstruction *cause)
{
    FpvProgram *program = flow->graph->program;
    FpvNode *node = flow->values[value].node;
    for (unsigned i = 0;; i++) {
        const FpvInstruction *instruction = FPV_INSTRUCTION(node, i);
        for (unsigned k = 0; k < instruction->destination_count; k++) {
            FpvOperand *to = &instruction->destinations[k];
            if (fpv_is_register(*to) && to->value == value) {
                *old = *to = fpv_program_new_register(program, to->bits);
                FpvEmitter after = fpv_cfg_emitter(flow->graph, node, cause);
                after.position = i + 1;
                return after;
            }
        }
    }
}

FpvInstruction *fpv_emit_distrust(FpvEmitter *emitter, FpvOperand to, FpvOperand from, FpvOperand trusted)
{
    FpvInstruction *copy =
        FPV_EMIT(emitter, FPV_OP_SELP, fpv_integer_type(to.bits, false), to, from, from, trusted);
    copy->doubt = g_intern_static_string(FPV_DOUBT_UNRECOGNISED);
    return copy;
}

void fpv_distrust_unless(const FpvFlowGraph *flow, unsigned value, FpvOperand trusted,
                         const FpvInstruction *cause)
{
    FpvOperand old;
    FpvEmitter after = take_over(flow, &old, value, cause);
    fpv_emit_distrust(&after, fpv_program_register(after.program, value), old, trusted);
}

void fpv_make_constant(const FpvFlowGraph *flow, unsigned value, uint64_t bits)
{
    FpvOperand old;
    FpvEmitter after = take_over(flow, &old, value, flow->values[value].instruction);
    fpv_emit_resize(&after, fpv_program_register(after.program, value), fpv_immediate(bits, old.bits), false);
}

/* Whether each side of the dominator's branch has one path to the join, so that no other branch chooses. */
static bool joins_two_arms(const FpvNode *join)
{
    FpvNode *const *arms = join->dominator->next, *const *paths = (FpvNode *const *)join->previous->pdata;
    if (join->previous->len != 2 || !arms[1])
        return false;
    const bool is_crossed = fpv_dominates(arms[1], paths[0]);
    return fpv_dominates(arms[0], paths[is_crossed]) && fpv_dominates(arms[1], paths[!is_crossed]);
}

unsigned fpv_first_condition(const FpvFlowGraph *flow, unsigned value)
{
    const FpvDefinition *definition = &flow->values[value];
    const unsigned count = definition->operands->len, paths = definition->node->previous->len;
    if (!fpv_flow_is_join(flow, definition->instruction))
        return definition->instruction->opcode == FPV_OP_SELP ? 2 : count;
    return paths < count && joins_two_arms(definition->node) ? count - 1 : paths;
}

static FpvOperand write_argument(FpvEmitter *emitter, const FpvClaim *claim, const FpvClaimArgument *argument)
{
    const unsigned bits = fpv_type_bits(claim->type);
    if (argument->origin == FPV_CONSTANT_ARGUMENT)
        return fpv_immediate(argument->constant, bits);
    const FpvClaimOrigin *origin = &claim->origins.at[argument->origin];
    FpvOperand x = fpv_program_register(emitter->program, origin->value);
    if (origin->conversion) {
        FpvInstruction *conversion = fpv_emit_copy(emitter, origin->conversion);
        x = conversion->destinations[0] = fpv_program_new_register(emitter->program, bits);
    }
    if (argument->is_magnitude)
        x = FPV_EMIT_VALUE(emitter, FPV_OP_ABS, claim->type, x);
    return argument->is_negated ? FPV_EMIT_VALUE(emitter, FPV_OP_NEG, claim->type, x) : x;
}

static FpvOperand write_test(FpvEmitter *emitter, FpvType type, FpvOperand x, FpvCompare compare,
                             double bound)
{
    return fpv_emit_compare(emitter, compare, type, x, fpv_float_immediate(type, bound));
}

/* Whether x lies outside a class. Those of a sign take in every number of that sign. */
static FpvOperand write_outside(FpvEmitter *emitter, FpvType type, FpvOperand x, FpvArgumentRank class)
{
    if (class == FPV_ARGUMENT_POSITIVE || class == FPV_ARGUMENT_NEGATIVE)
        return write_test(emitter, type, x, class == FPV_ARGUMENT_POSITIVE ? FPV_CMP_LEU : FPV_CMP_GEU, 0);
    if (class == FPV_ARGUMENT_NAN)
        return write_test(emitter, type, x, FPV_CMP_NUM, 0);
    const FpvOperand size = FPV_EMIT_VALUE(emitter, FPV_OP_ABS, type, x);
    if (class != FPV_ARGUMENT_SUBNORMAL)
        return write_test(emitter, type, size, FPV_CMP_NEU,
                          class == FPV_ARGUMENT_UNIT   ? 1
                          : class == FPV_ARGUMENT_ZERO ? 0
                                                       : INFINITY);
    const FpvOperand is_zero = write_test(emitter, type, size, FPV_CMP_EQ, 0);
    return FPV_EMIT_VALUE(
        emitter, FPV_OP_OR, FPV_U8, is_zero,
        write_test(emitter, type, size, FPV_CMP_GEU, ldexp(1, fpv_types[type].min_exponent)));
}

/* Whether the arguments lie outside those of `classes` that the match excepts. FPV_NO_OPERAND if it has none.
 */
static FpvOperand write_trust(FpvEmitter *emitter, const FpvMatch *match, const FpvOperand arguments[],
                              unsigned classes)
{
    FpvOperand trusted = FPV_NO_OPERAND;
    for (unsigned i = 0; i < fpv_real_op_operands(match->claim.op); i++) {
        for (unsigned left = match->verdict.excepted[i] & classes; left; left &= left - 1) {
            const FpvOperand outside =
                write_outside(emitter, match->claim.type, arguments[i], __builtin_ctz(left));
            trusted = trusted.kind == FPV_OPERAND_NONE
                          ? outside
                          : FPV_EMIT_VALUE(emitter, FPV_OP_AND, FPV_U8, trusted, outside);
        }
    }
    return trusted;
}

static FpvOperand write_call(FpvEmitter *emitter, const FpvClaim *claim, const FpvOperand arguments[])
{
    const FpvOperand result =
        fpv_emit_value(emitter, FPV_OP_LIBRARY, claim->type, fpv_real_op_operands(claim->op), arguments);
    g_autofree char *name =
        g_strconcat("__nv_", fpv_real_op_name(claim->op), claim->type == FPV_F32 ? "f" : "", NULL);
    emitter->last->spelling = g_intern_string(name);
    return claim->is_negated ? FPV_EMIT_VALUE(emitter, FPV_OP_NEG, claim->type, result) : result;
}

/* What is left of the body may settle a whole range of arguments without the result, as expm1 does below -25.
 */
static void distrust_later_choices(const FpvFlowGraph *flow, const FpvMatch *match, FpvOperand trusted)
{
    g_autoptr(GArray) later = fpv_flow_walk(flow, FPV_FORWARD, &match->claim.result, 1, NEAR_CHOICES);
    FPV_EACH_IN(const unsigned, value, later) {
        if (fpv_flow_precedes(flow, match->claim.result, *value) &&
            fpv_first_condition(flow, *value) < flow->values[*value].operands->len)
            fpv_distrust_unless(flow, *value, trusted, match->hallmarked);
    }
}

void fpv_call_true_function(const FpvFlowGraph *flow, const FpvMatch *match)
{
    FpvProgram *program = flow->graph->program;
    const FpvClaim *claim = &match->claim;
    const FpvInstruction *last = flow->values[claim->result].instruction;
    FpvOperand old, arguments[2] = { 0 };
    FpvEmitter after = take_over(flow, &old, claim->result, match->hallmarked);
    FpvEmitter *emitter = &after;
    for (unsigned i = 0; i < fpv_real_op_operands(claim->op); i++)
        arguments[i] = write_argument(emitter, claim, &claim->arguments[i]);
    FpvOperand value = write_call(emitter, claim, arguments);
    const FpvOperand trusted = write_trust(emitter, match, arguments, ~0U);
    const FpvOperand in_range =
        write_trust(emitter, match, arguments, 1U << FPV_ARGUMENT_POSITIVE | 1U << FPV_ARGUMENT_NEGATIVE);
    if (trusted.kind != FPV_OPERAND_NONE)
        value = fpv_emit_distrust(emitter, fpv_program_new_register(program, old.bits), value, trusted)
                    ->destinations[0];
    if (claim->is_product) {
        emitter->original = last;
        value = FPV_EMIT_VALUE(emitter, FPV_OP_ADD, claim->type, value, last->sources[2]);
        emitter->last->modifiers = last->modifiers;
        emitter->last->rounding = last->rounding;
    }
    fpv_emit_resize(emitter, fpv_program_register(program, claim->result), value, false);
    if (in_range.kind != FPV_OPERAND_NONE)
        distrust_later_choices(flow, match, in_range);
}
