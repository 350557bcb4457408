/* ptxas moves .ftz between neighbouring instructions, which changes what happens to a subnormal operand. */
#include "ptxas/changes.h"

#include "num/float.h"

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
    fpv_emit_doubt_where(emitter, is_subnormal, "ptxas may compare this subnormal without flushing it");
}

void fpv_follow_flushing(FpvEmitter *emitter, const FpvFacts *facts, GHashTable *unflushed_comparands)
{
    const FpvInstruction *original = emitter->original;
    FpvOpcode opcode = original->opcode;
    bool is_arithmetic =
        opcode == FPV_OP_ADD || opcode == FPV_OP_SUB || opcode == FPV_OP_MUL || opcode == FPV_OP_FMA;
    bool flushes = original->modifiers & FPV_MOD_FTZ;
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
}
