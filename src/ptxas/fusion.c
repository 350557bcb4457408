#include "ir/settled.h"
#include "ptxas/changes.h"
#include "ptxas/nans.h"
#include "ptxas/ptxas.h"

static const char folded[] = "ptxas computed or removed this approximation while it compiled";

typedef struct {
    FpvAbsorption absorption; /* of an add or a sub */

    /* Of a product. */
    FpvProductScale scaling;
    bool is_fused, is_scaled; /* by a later instruction, which needs its `factors` */
    bool is_passed_on;        /* by a neg or a multiply by one: ptxas credits the two to any later line */
    FpvFactorPair factors;
} Fate;

typedef struct {
    const unsigned *write_counts;
    const FpvFacts *facts;
    const FpvLineage *lineage;
    const FpvSass *sass;
    const FpvNanReads *nan_reads;
    GHashTable *unsettled_nans;
    GHashTable *unflushed_comparands;
    Fate *fates;
} Fuser;

static Fate *fate_of(const Fuser *fuser, const FpvFacts *facts)
{
    return &fuser->fates[facts - fuser->facts];
}

static bool is_sum(const FpvInstruction *instruction)
{
    return (instruction->opcode == FPV_OP_ADD || instruction->opcode == FPV_OP_SUB) &&
           fpv_is_float_instruction(instruction);
}

static void decide(Fuser *fuser, const FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    Fate *fate = fate_of(fuser, facts);
    fate->absorption = is_sum(instruction) ? fpv_find_absorption(facts, fuser->sass->traits)
                                           : (FpvAbsorption){ FPV_NOT_FUSED, NULL };
    if (fate->absorption.source != FPV_NOT_FUSED)
        fate_of(fuser, facts->sources[fate->absorption.source].origin)->is_fused = true;
    fate->scaling = fpv_find_scaling(facts);
    if (fate->scaling.factor != 0)
        fate_of(fuser, fate->scaling.product)->is_scaled = true;
    const FpvFacts *origin = facts->result.origin;
    if (instruction->opcode != FPV_OP_MOV && origin && origin != facts)
        fate_of(fuser, origin)->is_passed_on = true;
}

static void emit_fused(FpvEmitter *emitter, const Fuser *fuser, const FpvFacts *facts)
{
    const FpvInstruction *sum = emitter->original;
    int source = fate_of(fuser, facts)->absorption.source;
    const FpvTracedValue *product = &facts->sources[source];
    FpvFactorPair factors = fate_of(fuser, product->origin)->factors;
    FpvOperand addend = sum->sources[!source];
    factors.a.negated = product->is_negated != (sum->opcode == FPV_OP_SUB && source == 1);
    addend.negated = sum->opcode == FPV_OP_SUB && source == 0;
    FpvInstruction *fma =
        FPV_EMIT_LIKE(emitter, FPV_OP_FMA, sum->destinations[0], factors.a, factors.b, addend);
    fma->modifiers = sum->modifiers | FPV_MOD_FUSED;
    if (sum->type == FPV_F64)
        fma->variant = fpv_find_operand_order(fuser->lineage, fuser->sass, facts, product->origin);
}

/* An approximation that left no instruction of the special function unit. */
static void emit_folded(FpvEmitter *emitter, const Fuser *fuser, const FpvFacts *facts)
{
    FpvOperand destination = emitter->original->destinations[0];
    if (facts->result.has_bits) {
        FPV_EMIT_LIKE(emitter, FPV_OP_MOV, destination, fpv_immediate(facts->result.bits, destination.bits));
    } else if (fpv_has_folded_divisor(emitter->original, facts)) {
        FpvFactorPair factors = fpv_emit_factors(emitter, facts, fuser->write_counts);
        FPV_EMIT_LIKE(emitter, FPV_OP_MUL, destination, factors.a, factors.b);
    } else {
        fpv_emit_original(emitter)->doubt = folded;
    }
}

/* A product that the machine code never rounds. If every reader has absorbed it, it is dead code here too,
 * and its doubt goes with it. */
static bool has_vanished(const Fuser *fuser, const FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    return instruction->opcode == FPV_OP_MUL && !(instruction->modifiers & FPV_MOD_ROUNDED) &&
           fpv_is_float_instruction(instruction) && facts->result.origin == facts &&
           !facts->result.is_constant && !fate_of(fuser, facts)->is_passed_on &&
           !fpv_product_survives(facts, fuser->sass->traits);
}

static const char *find_doubt(const Fuser *fuser, const FpvFacts *facts)
{
    FpvSassLine machine = facts->machine;
    const Fate *fate = fate_of(fuser, facts);
    const bool is_traced = fate->is_scaled || fate->scaling.factor != 0;
    if (machine.scaled_multiplies && (!is_traced || machine.scaled_multiplies < machine.multiplies))
        return "ptxas merged it with a multiply by a power of two that could not be traced";
    /* Where it widens an fp8 product, it adds C with an ordinary instruction. */
    if (facts->instruction->opcode == FPV_OP_MMA &&
        fpv_types[facts->instruction->source_type].size_bytes == 1 &&
        fpv_has_float_type(facts->instruction) &&
        machine.fmas + fpv_sass_line(fuser->sass, facts->instruction->ptx_line, true).fmas)
        return "ptxas fused a multiply into its last add";
    if (has_vanished(fuser, facts))
        return "ptxas merged this product into an instruction that could not be traced";
    const char *fault = fpv_find_ptxas_fault(facts);
    return fault ? fault : fate->absorption.doubt;
}

/* ptxas builds a field of 64 bits from shifts, which read all of its position and length. */
static bool is_measured_field(const FpvInstruction *instruction, const FpvSass *sass)
{
    enum { MEASURED_TARGET = 90 };
    return (instruction->opcode == FPV_OP_BFE || instruction->opcode == FPV_OP_BFI) &&
           sass->target == MEASURED_TARGET;
}

static void emit_instruction(FpvEmitter *emitter, const void *context)
{
    const Fuser *fuser = context;
    const FpvInstruction *instruction = emitter->original;
    const FpvFacts *facts = &fuser->facts[instruction - fuser->facts[0].instruction];
    Fate *fate = fate_of(fuser, facts);
    bool is_folded = fpv_is_approximate(instruction) && !facts->is_approximated;
    if (fate->is_fused || fate->is_scaled) {
        fate->factors = fpv_emit_factors(emitter, facts, fuser->write_counts);
        if (is_folded && !fpv_has_folded_divisor(instruction, facts))
            emitter->last->doubt = folded;
    }
    if (is_folded)
        emit_folded(emitter, fuser, facts);
    else if (fate->absorption.source != FPV_NOT_FUSED)
        emit_fused(emitter, fuser, facts);
    else if (instruction->type == FPV_F64 &&
             (is_sum(instruction) || instruction->opcode == FPV_OP_MUL || instruction->opcode == FPV_OP_FMA))
        fpv_emit_original(emitter)->variant =
            fpv_find_operand_order(fuser->lineage, fuser->sass, facts, NULL);
    else if (is_measured_field(instruction, fuser->sass))
        fpv_emit_original(emitter)->variant = FPV_FIELD_LIMIT_SATURATES;
    else
        fpv_emit_with_nan_reads(emitter, facts, fuser->nan_reads);
    const char *doubt = find_doubt(fuser, facts);
    if (doubt)
        emitter->last->doubt = doubt;
    fpv_follow_flushing(emitter, facts, fuser->unflushed_comparands, fuser->sass->traits);
    fpv_doubt_short_negation(emitter, facts);
    if (fate->scaling.factor != 0)
        fpv_emit_scaling(emitter, fate->scaling, fate_of(fuser, fate->scaling.product)->factors);
    if (g_hash_table_contains(fuser->unsettled_nans, facts))
        fpv_emit_nan_doubt(emitter);
}

static void follow_machine_code(FpvProgram *program, const FpvSass *sass)
{
    g_autofree unsigned *write_counts = fpv_count_writes(program);
    g_autofree FpvTracedFunction *functions = g_new(FpvTracedFunction, program->functions->len);
    for (unsigned f = 0; f < program->functions->len; f++) {
        const GArray *code = ((FpvFunction *)program->functions->pdata[f])->code;
        FpvFacts *facts = fpv_trace_values(code, write_counts, sass);
        functions[f] = (FpvTracedFunction){ facts, code->len, fpv_lineage_new(facts, code->len, sass) };
    }
    g_autoptr(FpvNanReads) nan_reads = fpv_nan_reads_find(program, functions, sass, write_counts);
    g_autoptr(GHashTable) unsettled =
        fpv_find_unsettled_nans(program, functions, sass, write_counts, nan_reads);
    for (unsigned f = 0; f < program->functions->len; f++) {
        FpvFunction *function = program->functions->pdata[f];
        g_autofree FpvFacts *facts = functions[f].facts;
        g_autoptr(FpvLineage) lineage = functions[f].lineage;
        g_autoptr(GHashTable) comparands = fpv_find_unflushed_comparands(function->code, facts, sass->traits);
        g_autofree Fate *fates = g_new0(Fate, function->code->len);
        Fuser fuser = { write_counts, facts, lineage, sass, nan_reads, unsettled, comparands, fates };
        for (unsigned i = 0; i < function->code->len; i++)
            decide(&fuser, &facts[i]);
        fpv_emit_function_anew(program, function, emit_instruction, &fuser);
    }
}

void fpv_fusion_apply(FpvProgram *program, GBytes *cubin)
{
    enum { FIRST_READABLE_TARGET = 70 }; /* earlier instructions have another size and encoding */
    g_autoptr(FpvSass) sass = program->target >= FIRST_READABLE_TARGET
                                  ? fpv_sass_read(cubin, program->entry, program->target)
                                  : NULL;
    if (!sass) {
        FPV_EACH_INSTRUCTION(instruction, program)
            if (fpv_is_approximate(instruction) ||
                (is_sum(instruction) && !(instruction->modifiers & FPV_MOD_ROUNDED)))
                instruction->doubt = "the cubin does not tell what ptxas fused";
        return;
    }
    follow_machine_code(program, sass);
}
