#include "inlined/rewrite.h"

#include "tools/reals/exact.h"

enum { NEAR_CHOICES = 64 };

/* Adds instructions in the middle of a node. */
typedef struct {
    FpvCfg *graph;
    FpvNode *node;
    unsigned index;
    const FpvInstruction *cause;
} Writer;

static FpvInstruction *insert(Writer *writer, FpvInstruction instruction)
{
    FpvInstruction *kept = fpv_cfg_keep(writer->graph, instruction, writer->cause);
    g_ptr_array_insert(writer->node->code, (int)writer->index++, kept);
    return kept;
}

static FpvInstruction *compute(Writer *writer, FpvOpcode opcode, FpvType type, unsigned bits, unsigned count,
                               const FpvOperand sources[])
{
    FpvProgram *program = writer->graph->program;
    return insert(writer, fpv_program_instruction(program, opcode, type,
                                                  fpv_program_new_register(program, bits), count, sources));
}

/* Gives the instruction that now defines a value another destination, *old, so that what is written after it
 * can define the value. */
static Writer take_over(const FpvFlowGraph *flow, FpvOperand *old, unsigned value,
                        const FpvInstruction *cause)
{
    FpvNode *node = flow->values[value].node;
    for (unsigned i = 0;; i++) {
        const FpvInstruction *instruction = FPV_INSTRUCTION(node, i);
        for (unsigned k = 0; k < instruction->destination_count; k++) {
            FpvOperand *to = &instruction->destinations[k];
            if (fpv_is_register(*to) && to->value == value) {
                *old = *to = fpv_program_new_register(flow->graph->program, to->bits);
                return (Writer){ flow->graph, node, i + 1, cause };
            }
        }
    }
}

FpvInstruction fpv_distrusting_copy(FpvProgram *program, FpvOperand to, FpvOperand from, FpvOperand trusted)
{
    FpvInstruction copy = fpv_program_instruction(program, FPV_OP_SELP, fpv_integer_type(to.bits, false), to,
                                                  3, (FpvOperand[]){ from, from, trusted });
    copy.doubt = g_intern_static_string(FPV_DOUBT_UNRECOGNISED);
    return copy;
}

static void distrust_unless(const FpvFlowGraph *flow, unsigned value, FpvOperand trusted,
                            const FpvInstruction *cause)
{
    FpvProgram *program = flow->graph->program;
    FpvOperand old;
    Writer writer = take_over(flow, &old, value, cause);
    insert(&writer, fpv_distrusting_copy(program, fpv_program_register(program, value), old, trusted));
}

void fpv_distrust_value(const FpvFlowGraph *flow, unsigned value, const FpvInstruction *cause)
{
    distrust_unless(flow, value, fpv_immediate(0, 1), cause);
}

void fpv_make_constant(const FpvFlowGraph *flow, unsigned value, uint64_t bits)
{
    FpvProgram *program = flow->graph->program;
    FpvOperand old;
    Writer writer = take_over(flow, &old, value, flow->values[value].instruction);
    insert(&writer, fpv_program_resize(program, fpv_program_register(program, value),
                                       fpv_immediate(bits, old.bits), false));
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

bool fpv_is_choice(const FpvFlowGraph *flow, unsigned value, unsigned *first_condition)
{
    const FpvDefinition *definition = &flow->values[value];
    const bool is_join = fpv_flow_is_join(flow, definition->instruction);
    *first_condition = is_join ? definition->node->previous->len : 2;
    if (is_join && *first_condition < definition->operands->len && joins_two_arms(definition->node))
        *first_condition = definition->operands->len - 1;
    return (is_join || definition->instruction->opcode == FPV_OP_SELP) &&
           *first_condition < definition->operands->len;
}

static FpvOperand write_argument(Writer *writer, const FpvClaim *claim, const FpvClaimArgument *argument)
{
    const unsigned bits = 8 * fpv_types[claim->type].size_bytes;
    if (argument->origin == FPV_CONSTANT_ARGUMENT)
        return fpv_immediate(argument->constant, bits);
    const FpvOrigin *origin = &claim->origins.at[argument->origin];
    FpvOperand x = fpv_program_register(writer->graph->program, origin->value);
    if (origin->conversion) {
        FpvInstruction *conversion =
            insert(writer, fpv_program_copy_instruction(writer->graph->program, origin->conversion));
        x = conversion->destinations[0] = fpv_program_new_register(writer->graph->program, bits);
    }
    if (argument->is_magnitude)
        x = compute(writer, FPV_OP_ABS, claim->type, bits, 1, &x)->destinations[0];
    return argument->is_negated ? compute(writer, FPV_OP_NEG, claim->type, bits, 1, &x)->destinations[0] : x;
}

static FpvOperand write_logic(Writer *writer, FpvOpcode opcode, FpvOperand a, FpvOperand b)
{
    return compute(writer, opcode, FPV_U8, 1, 2, (FpvOperand[]){ a, b })->destinations[0];
}

static FpvOperand write_test(Writer *writer, FpvType type, FpvOperand x, FpvCompare compare, double bound)
{
    const FpvOperand sides[] = { x, fpv_immediate(fpv_float_from_double(type, bound, FPV_ROUND_NEAREST),
                                                  x.bits) };
    FpvInstruction *test = compute(writer, FPV_OP_SETP, type, 1, 2, sides);
    test->variant = (int)compare;
    return test->destinations[0];
}

/* Whether x lies outside a class. Those of a sign take in every number of that sign. */
static FpvOperand write_outside(Writer *writer, FpvType type, FpvOperand x, FpvArgumentClass class)
{
    if (class == FPV_ARGUMENT_POSITIVE || class == FPV_ARGUMENT_NEGATIVE)
        return write_test(writer, type, x, class == FPV_ARGUMENT_POSITIVE ? FPV_CMP_LEU : FPV_CMP_GEU, 0);
    if (class == FPV_ARGUMENT_NAN)
        return write_test(writer, type, x, FPV_CMP_NUM, 0);
    const FpvOperand size = compute(writer, FPV_OP_ABS, type, x.bits, 1, &x)->destinations[0];
    if (class != FPV_ARGUMENT_SUBNORMAL)
        return write_test(writer, type, size, FPV_CMP_NEU,
                          class == FPV_ARGUMENT_UNIT   ? 1
                          : class == FPV_ARGUMENT_ZERO ? 0
                                                       : INFINITY);
    const FpvOperand is_zero = write_test(writer, type, size, FPV_CMP_EQ, 0);
    return write_logic(writer, FPV_OP_OR, is_zero,
                       write_test(writer, type, size, FPV_CMP_GEU, ldexp(1, fpv_types[type].min_exponent)));
}

/* Whether the arguments lie outside those of `classes` that the match excepts. FPV_NO_OPERAND if it has none.
 */
static FpvOperand write_trust(Writer *writer, const FpvMatch *match, const FpvOperand arguments[],
                              unsigned classes)
{
    FpvOperand trusted = FPV_NO_OPERAND;
    for (unsigned i = 0; i < fpv_real_op_operands(match->claim.op); i++) {
        for (unsigned left = match->verdict.excepted[i] & classes; left; left &= left - 1) {
            const FpvOperand outside =
                write_outside(writer, match->claim.type, arguments[i], __builtin_ctz(left));
            trusted = trusted.kind == FPV_OPERAND_NONE ? outside
                                                       : write_logic(writer, FPV_OP_AND, trusted, outside);
        }
    }
    return trusted;
}

static FpvOperand write_call(Writer *writer, const FpvClaim *claim, const FpvOperand arguments[])
{
    const unsigned bits = arguments[0].bits;
    FpvInstruction *call =
        compute(writer, FPV_OP_LIBRARY, claim->type, bits, fpv_real_op_operands(claim->op), arguments);
    g_autofree char *name =
        g_strconcat("__nv_", fpv_real_op_name(claim->op), claim->type == FPV_F32 ? "f" : "", NULL);
    call->spelling = g_intern_string(name);
    return (claim->is_negated ? compute(writer, FPV_OP_NEG, claim->type, bits, 1, call->destinations) : call)
        ->destinations[0];
}

/* What is left of the body may settle a whole range of arguments without the result, as expm1 does below -25.
 */
static void distrust_later_choices(const FpvFlowGraph *flow, const FpvMatch *match, FpvOperand trusted)
{
    g_autoptr(GArray) later = fpv_flow_descendants(flow, &match->claim.result, 1, NEAR_CHOICES);
    for (unsigned i = 0, first_condition = 0; i < later->len; i++) {
        const unsigned value = FPV_VALUE_AT(later, i);
        if (fpv_flow_precedes(flow, match->claim.result, value) &&
            fpv_is_choice(flow, value, &first_condition))
            distrust_unless(flow, value, trusted, match->hallmarked);
    }
}

void fpv_call_true_function(const FpvFlowGraph *flow, const FpvMatch *match)
{
    FpvProgram *program = flow->graph->program;
    const FpvClaim *claim = &match->claim;
    const FpvInstruction *last = flow->values[claim->result].instruction;
    FpvOperand old, arguments[2] = { 0 };
    Writer writer = take_over(flow, &old, claim->result, match->hallmarked);
    for (unsigned i = 0; i < fpv_real_op_operands(claim->op); i++)
        arguments[i] = write_argument(&writer, claim, &claim->arguments[i]);
    FpvOperand value = write_call(&writer, claim, arguments);
    const FpvOperand trusted = write_trust(&writer, match, arguments, ~0U);
    const FpvOperand in_range =
        write_trust(&writer, match, arguments, 1U << FPV_ARGUMENT_POSITIVE | 1U << FPV_ARGUMENT_NEGATIVE);
    if (trusted.kind != FPV_OPERAND_NONE)
        value = insert(&writer, fpv_distrusting_copy(program, fpv_program_new_register(program, old.bits),
                                                     value, trusted))
                    ->destinations[0];
    if (claim->is_product) {
        writer.cause = last;
        FpvInstruction *sum =
            compute(&writer, FPV_OP_ADD, claim->type, old.bits, 2, (FpvOperand[]){ value, last->sources[2] });
        sum->modifiers = last->modifiers;
        sum->rounding = last->rounding;
        value = sum->destinations[0];
    }
    insert(&writer, fpv_program_resize(program, fpv_program_register(program, claim->result), value, false));
    if (in_range.kind != FPV_OPERAND_NONE)
        distrust_later_choices(flow, match, in_range);
}
