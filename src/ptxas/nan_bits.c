/* What ptxas decides about the bits of a NaN.
 *
 * Below f64, arithmetic turns every NaN into one pattern. A neg, an abs or a multiply by one does so too,
 * unless ptxas removes it or folds it into a selection. Then a NaN keeps its payload.
 *
 * f64 passes one of its NaN operands on, chosen by its position, and ptxas may swap two operands. */
#include "ptxas/changes.h"

static FpvExposureLevel exposure_to_reader(const FpvInstruction *reader, const FpvExposureLevel *exposures,
                                           const unsigned *write_counts)
{
    switch (reader->opcode) {
    case FPV_OP_MOV:
    case FPV_OP_SELP:
    case FPV_OP_SLCT: {
        /* Where paths meet, ptxas may turn moves into a selection. */
        uint64_t copy = reader->destinations[0].value;
        bool selects = reader->opcode != FPV_OP_MOV || write_counts[copy] > 1;
        return selects && exposures[copy] != FPV_EXPOSURE_NONE ? FPV_EXPOSURE_MODIFIER : exposures[copy];
    }
    case FPV_OP_CVT:
        if (!fpv_types[reader->source_type].is_float || reader->type == FPV_TF32 ||
            (reader->source_type == FPV_BF16 && reader->type == FPV_F32))
            return FPV_EXPOSURE_BITS;
        return reader->type == FPV_F64 ? FPV_EXPOSURE_MODIFIER : FPV_EXPOSURE_NONE;
    case FPV_OP_COPYSIGN: return FPV_EXPOSURE_BITS;
    default:
        return fpv_op_has(reader->opcode, FPV_PURE) && fpv_op_has(reader->opcode, FPV_COMPUTES) &&
                       fpv_types[reader->source_type].is_float
                   ? FPV_EXPOSURE_NONE
                   : FPV_EXPOSURE_BITS;
    }
}

/* Returns whether any register's has grown. */
static bool expose_sources(FpvExposureLevel *exposures, const FpvInstruction *reader,
                           const unsigned *write_counts, FpvExposureLevel most)
{
    const FpvExposureLevel exposure = MIN(exposure_to_reader(reader, exposures, write_counts), most);
    bool has_grown = false;
    for (unsigned s = 0; s < reader->source_count; s++) {
        if (fpv_is_register(reader->sources[s]) && exposures[reader->sources[s].value] < exposure) {
            exposures[reader->sources[s].value] = exposure;
            has_grown = true;
        }
    }
    return has_grown;
}

FpvExposureLevel *fpv_find_exposures(const FpvProgram *program, const unsigned *write_counts,
                                     bool has_modified_moves)
{
    FpvExposureLevel most = has_modified_moves ? FPV_EXPOSURE_MODIFIER : FPV_EXPOSURE_BITS;
    FpvExposureLevel *exposures = g_new0(FpvExposureLevel, program->register_bits->len);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (unsigned f = program->functions->len; f-- > 0;) {
            const GArray *code = ((FpvFunction *)program->functions->pdata[f])->code;
            for (unsigned i = code->len; i-- > 0;)
                has_grown |= expose_sources(exposures, fpv_code_at(code, i), write_counts, most);
        }
    }
    return exposures;
}

static bool is_unknown_constant(FpvTracedValue value)
{
    return value.is_constant && !value.has_bits;
}

/* Whether the result may always be an operand, but for its sign. */
static bool passes_operand_on(const FpvInstruction *instruction, const FpvFacts *facts)
{
    const FpvTracedValue *sources = facts->sources;
    switch (instruction->opcode) {
    case FPV_OP_NEG:
    case FPV_OP_ABS: return true;
    case FPV_OP_MIN:
    case FPV_OP_MAX: return sources[0].number == sources[1].number;
    case FPV_OP_CVT:
        return instruction->type == instruction->source_type && !(instruction->modifiers & FPV_MOD_INTEGRAL);
    case FPV_OP_MUL:
    case FPV_OP_DIV:
        return facts->result.number == sources[0].number || facts->result.number == sources[1].number ||
               (facts->left_no_arithmetic &&
                (is_unknown_constant(sources[0]) || is_unknown_constant(sources[1])));
    default: return false;
    }
}

void fpv_emit_nan_doubt(FpvEmitter *emitter, const FpvFacts *facts, const FpvExposureLevel *exposures)
{
    const FpvInstruction *original = emitter->original;
    if (!fpv_is_float_instruction(original) || !passes_operand_on(original, facts) ||
        facts->result.is_constant)
        return;
    const FpvOperand result = original->destinations[0];
    const bool is_modifier = exposures[result.value] == FPV_EXPOSURE_MODIFIER && original->type == FPV_F32;
    if (exposures[result.value] == FPV_EXPOSURE_NONE || !(is_modifier || facts->left_no_arithmetic))
        return;
    FpvOperand are_nan[] = { fpv_program_new_register(emitter->program, 1),
                             fpv_program_new_register(emitter->program, 1) };
    FpvInstruction *test = FPV_EMIT_LIKE(emitter, FPV_OP_SETP, are_nan[0], result, result);
    unsigned count = test->modifiers & FPV_MOD_PACKED ? 2 : 1;
    test->variant = FPV_CMP_NAN;
    test->guard.kind = FPV_OPERAND_NONE;
    test->destination_count = count;
    test->destinations = fpv_program_copy_operands(emitter->program, are_nan, count);
    for (unsigned i = 0; i < count; i++)
        fpv_emit_doubt_where(emitter, are_nan[i], "ptxas may have kept or replaced the bits of a NaN here");
}

static bool comes_from_line(FpvTracedValue value, int line)
{
    return value.origin && value.origin->instruction->ptx_line == line;
}

FpvOperandOrder fpv_find_operand_order(const FpvFacts *facts)
{
    const int *lines = facts->machine.operand_lines;
    for (int first = 0; first < 2 && lines[0] != lines[1]; first++)
        if (comes_from_line(facts->sources[first], lines[0]) &&
            comes_from_line(facts->sources[!first], lines[1]))
            return first ? FPV_OPERANDS_SWAPPED : FPV_OPERANDS_KEPT;
    return FPV_OPERANDS_UNKNOWN;
}
