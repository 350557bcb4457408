/* ptxas moves .ftz between neighbouring instructions, which changes what happens to a subnormal operand. */
#include "ptxas/changes.h"

#include "num/float.h"

static const char unflushed[] = "ptxas may compare this subnormal without flushing it";

static bool is_far_from_zero(FpvTracedValue value)
{
    const FpvFloatClass class = fpv_float_classify(FPV_F32, value.bits);
    return value.has_bits && class != FPV_CLASS_ZERO && class != FPV_CLASS_SUBNORMAL;
}

GHashTable *fpv_find_unflushed_comparands(const GArray *code, const FpvFacts *facts, FpvSassTraits traits)
{
    GHashTable *registers = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; traits.has_unflushed_comparisons && i < code->len; i++) {
        const FpvInstruction *test = fpv_code_at(code, i);
        if ((test->opcode != FPV_OP_SETP && test->opcode != FPV_OP_SET) || test->source_type != FPV_F32 ||
            !(test->modifiers & FPV_MOD_FTZ))
            continue;
        for (int s = 0; s < 2; s++)
            if (fpv_is_register(test->sources[s]) && !is_far_from_zero(facts[i].sources[!s]))
                g_hash_table_add(registers, GSIZE_TO_POINTER(test->sources[s].value));
    }
    return registers;
}

/* ptxas drops a comparison's .ftz if its operands are flushed already. It may then fold the neg.ftz that
 * flushed one of them into that comparison. */
static void doubt_subnormal(FpvEmitter *emitter)
{
    FpvOperand is_subnormal = fpv_program_new_register(emitter->program, 1);
    FpvInstruction *test = FPV_EMIT_LIKE(emitter, FPV_OP_TESTP, is_subnormal, emitter->original->sources[0]);
    test->variant = FPV_TEST_SUBNORMAL;
    test->modifiers = 0;
    test->guard.kind = FPV_OPERAND_NONE;
    fpv_emit_doubt_where(emitter, is_subnormal, unflushed);
}

/* When ptxas 13.0 merges a comparison with the condition of a branch around it, it drops the .ftz. It does
 * not tell which comparison that was, since it credits the merged one to another line. */
static void doubt_lost_flush(FpvEmitter *emitter)
{
    const FpvInstruction *test = emitter->original;
    FpvOperand answers[2];
    for (int flushes = 0; flushes < 2; flushes++) {
        answers[flushes] =
            fpv_emit_compare(emitter, test->variant, FPV_F32, test->sources[0], test->sources[1]);
        emitter->last->modifiers = flushes ? FPV_MOD_FTZ : 0;
    }
    fpv_emit_doubt_where(emitter, FPV_EMIT_VALUE(emitter, FPV_OP_XOR, FPV_U8, answers[0], answers[1]),
                         unflushed);
}

static bool compares_unflushed_sum_with_zero(const FpvFacts *facts, int source)
{
    const FpvInstruction *sum =
        facts->sources[source].origin ? facts->sources[source].origin->instruction : NULL;
    return sum && (sum->opcode == FPV_OP_ADD || sum->opcode == FPV_OP_SUB) &&
           !(sum->modifiers & FPV_MOD_FTZ) && facts->sources[!source].is_constant &&
           !is_far_from_zero(facts->sources[!source]);
}

/* ptxas turns a + b > 0 into a > -b, which flushes the terms in place of the sum. That can matter only for a
 * sum that two subnormals could make. */
static void doubt_tiny_sum(FpvEmitter *emitter, FpvOperand sum)
{
    const FpvOperand size = FPV_EMIT_VALUE(emitter, FPV_OP_ABS, FPV_F32, sum);
    const FpvOperand is_small =
        fpv_emit_compare(emitter, FPV_CMP_LT, FPV_F32, size, fpv_float_immediate(FPV_F32, 0x1p-125F));
    const FpvOperand is_not_zero = fpv_emit_compare(emitter, FPV_CMP_GT, FPV_F32, size, fpv_word(0));
    fpv_emit_doubt_where(emitter, FPV_EMIT_VALUE(emitter, FPV_OP_AND, FPV_U8, is_small, is_not_zero),
                         "ptxas may compare the terms of this tiny sum, and flush those");
}

/* Before it widens an f32, ptxas flushes it by a multiply by one, which it may merge with a product. We
 * follow that only where the product is a mul that still has its own line. */
static bool may_flush_factors(const FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    const bool widens = instruction->opcode == FPV_OP_CVT && instruction->type == FPV_F64 &&
                        instruction->source_type == FPV_F32;
    const FpvFacts *product = widens ? facts->sources[0].origin : NULL;
    if (!product || product->result.is_constant || product->instruction->modifiers & FPV_MOD_FTZ)
        return false;
    if (product->instruction->opcode == FPV_OP_MUL)
        return product->instruction->type == FPV_F32 && !fpv_sass_line_arithmetic(product->machine);
    return fpv_is_approximate_product(product->instruction) &&
           (product->machine.flushes || !product->machine.multiplies);
}

void fpv_follow_flushing(FpvEmitter *emitter, const FpvFacts *facts, GHashTable *unflushed_comparands,
                         FpvSassTraits traits)
{
    const FpvInstruction *original = emitter->original;
    FpvOpcode opcode = original->opcode;
    bool is_arithmetic =
        opcode == FPV_OP_ADD || opcode == FPV_OP_SUB || opcode == FPV_OP_MUL || opcode == FPV_OP_FMA;
    bool flushes = original->modifiers & FPV_MOD_FTZ;
    if (flushes && may_flush_factors(facts))
        emitter->last->doubt = "ptxas may have moved its .ftz to the factors of the product before it";
    if (original->type != FPV_F32)
        return;
    /* A cvt.ftz may be merged into the arithmetic before it, which then flushes its operands too. */
    if (!flushes && is_arithmetic && facts->machine.flushes) {
        if (facts->machine.flushes == fpv_sass_line_arithmetic(facts->machine))
            emitter->last->modifiers |= FPV_MOD_FTZ;
        else
            emitter->last->doubt = "ptxas flushes subnormals in only some of its unrolled copies";
    }
    if (flushes && (opcode == FPV_OP_NEG || opcode == FPV_OP_ABS) &&
        g_hash_table_contains(unflushed_comparands, GSIZE_TO_POINTER(original->destinations[0].value)))
        doubt_subnormal(emitter);
    if (!flushes || opcode != FPV_OP_SETP || !fpv_is_register(original->destinations[0]))
        return;
    if (traits.has_unflushed_combinations)
        doubt_lost_flush(emitter);
    for (int s = 0; s < 2; s++)
        if (compares_unflushed_sum_with_zero(facts, s))
            doubt_tiny_sum(emitter, original->sources[s]);
}
