/* Below f64, arithmetic turns every NaN into one pattern, and f64 makes it quiet. So do a neg, an abs and a
 * multiply by one, unless ptxas finds that they change nothing and removes them, or makes them part of a read
 * that keeps payloads. This finds those for which neither can be ruled out. */
#include "ptxas/nans.h"

/* How a register's readers could show the bits of a NaN in it: a scale, from least to most. */
typedef enum {
    EXPOSURE_NONE,     /* they are all arithmetic */
    EXPOSURE_BITS,     /* one stores it, or works on its bits */
    EXPOSURE_MODIFIER, /* one keeps the payload, and can itself apply a neg or an abs */
} Exposure;

static Exposure exposure_to_reader(const FpvInstruction *reader, const Exposure *exposures,
                                   const unsigned *write_counts)
{
    switch (reader->opcode) {
    case FPV_OP_MOV:
    case FPV_OP_SELP:
    case FPV_OP_SLCT: {
        /* Where paths meet, ptxas may turn moves into a selection. */
        uint64_t copy = reader->destinations[0].value;
        bool selects = reader->opcode != FPV_OP_MOV || write_counts[copy] > 1;
        return selects && exposures[copy] != EXPOSURE_NONE ? EXPOSURE_MODIFIER : exposures[copy];
    }
    case FPV_OP_CVT:
        if (!fpv_types[reader->source_type].is_float || reader->type == FPV_TF32 ||
            (reader->source_type == FPV_BF16 && reader->type == FPV_F32))
            return EXPOSURE_BITS;
        return reader->type == FPV_F64 ? EXPOSURE_MODIFIER : EXPOSURE_NONE;
    case FPV_OP_COPYSIGN: return EXPOSURE_BITS;
    default:
        return fpv_op_has(reader->opcode, FPV_PURE) && fpv_op_has(reader->opcode, FPV_COMPUTES) &&
                       fpv_types[reader->source_type].is_float
                   ? EXPOSURE_NONE
                   : EXPOSURE_BITS;
    }
}

/* A set of what a register may be to ptxas, which sees through copies, selections, signs and memory. */
enum {
    /* The value that it comes from: a result of arithmetic in some type, or else one of the last two. */
    FROM_F16 = 1 << 0,
    FROM_BF16 = 1 << 1,
    FROM_F32 = 1 << 2,
    FROM_F64 = 1 << 3,
    FROM_MEMORY = 1 << 4, /* any NaN, and ptxas cannot know its sign */
    FROM_BITS = 1 << 5,   /* any NaN, and ptxas may know */
    FROM_ANY = (1 << 6) - 1,
    /* With neither of these it is that value's magnitude, with some sign. */
    AS_IS = 1 << 6,
    NEGATED = 1 << 7,
};

typedef struct {
    const FpvSass *sass;
    const unsigned *write_counts;
    const FpvNanReads *reads;
    Exposure *exposures; /* by register */
    uint8_t *guises;     /* by register */
    unsigned stored;     /* the guises of everything that is stored */
    bool has_grown;
} NanSurvey;

static void expose(NanSurvey *survey, FpvOperand operand, Exposure exposure)
{
    if (fpv_is_register(operand) && survey->exposures[operand.value] < exposure) {
        survey->exposures[operand.value] = exposure;
        survey->has_grown = true;
    }
}

static void expose_sources(NanSurvey *survey, const FpvFacts *facts)
{
    const FpvInstruction *reader = facts->instruction;
    const Exposure exposure = exposure_to_reader(reader, survey->exposures, survey->write_counts);
    for (unsigned s = 0; s < reader->source_count; s++)
        expose(survey, reader->sources[s], exposure);
    const FpvKeptSource *kept = g_hash_table_lookup(survey->reads->readers, facts);
    for (unsigned s = 0; kept && s < 2; s++)
        expose(survey, kept[s].root, exposure);
}

static unsigned from_arithmetic(FpvType type)
{
    return type == FPV_F16    ? FROM_F16
           : type == FPV_BF16 ? FROM_BF16
           : type == FPV_F32  ? FROM_F32
           : type == FPV_F64  ? FROM_F64
                              : FROM_BITS;
}

static unsigned guises_of(const NanSurvey *survey, FpvOperand operand)
{
    return fpv_is_register(operand) ? survey->guises[operand.value] : 0;
}

static unsigned negated(unsigned guises)
{
    return (guises & FROM_ANY) | (guises & AS_IS ? NEGATED : 0) | (guises & NEGATED ? AS_IS : 0);
}

/* Of an instruction that passes a source on. */
static unsigned passed_guises(const NanSurvey *survey, const FpvFacts *facts, int source)
{
    const FpvInstruction *instruction = facts->instruction;
    const unsigned guises = guises_of(survey, instruction->sources[source]);
    switch (instruction->opcode) {
    case FPV_OP_NEG: return negated(guises);
    case FPV_OP_ABS: /* ptxas drops that of what it knows not to be negative */
        return guises & FROM_ANY & ~FROM_MEMORY & ~from_arithmetic(instruction->type)
                   ? guises | negated(guises)
                   : guises & FROM_ANY;
    case FPV_OP_MUL:
    case FPV_OP_DIV:
        if (facts->result.number != facts->sources[source].number)
            return guises | negated(guises);
        return facts->result.is_negated != facts->sources[source].is_negated ? negated(guises) : guises;
    default: return guises;
    }
}

static bool makes_own_nan(const FpvInstruction *instruction)
{
    const FpvType to = instruction->type, from = instruction->source_type;
    if (instruction->opcode == FPV_OP_CVT && fpv_types[from].is_float)
        return to == FPV_F64 || (from != FPV_F64 && !(from == FPV_BF16 && to == FPV_F32));
    return fpv_is_float_instruction(instruction) && instruction->opcode != FPV_OP_COPYSIGN;
}

/* The bits of a NaN of bf16 are those of one of f16 too. */
static bool may_hold_nan(FpvOperand constant)
{
    const FpvType type = constant.bits == 64 ? FPV_F64 : constant.bits == 32 ? FPV_F32 : FPV_F16;
    return fpv_float_classify(type, constant.value) == FPV_CLASS_NAN;
}

static unsigned result_guises(const NanSurvey *survey, const FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    const int passed = fpv_passed_source(facts);
    if (passed >= 0)
        return passed_guises(survey, facts, passed);
    if (!fpv_op_has(instruction->opcode, FPV_PURE)) {
        const bool may_be_forwarded = instruction->opcode == FPV_OP_LD &&
                                      instruction->space != FPV_SPACE_PARAM &&
                                      instruction->space != FPV_SPACE_CONST &&
                                      !fpv_sass_line_loads(survey->sass, instruction->ptx_line);
        return FROM_MEMORY | AS_IS | (may_be_forwarded ? survey->stored : 0);
    }
    const bool computes = fpv_op_has(instruction->opcode, FPV_COMPUTES);
    if (computes && makes_own_nan(instruction))
        return from_arithmetic(instruction->type) | AS_IS;
    const bool selects = instruction->opcode == FPV_OP_SELP || instruction->opcode == FPV_OP_SLCT;
    const FpvKeptSource *kept = g_hash_table_lookup(survey->reads->readers, facts);
    unsigned guises = computes || (kept && (kept[0].root.kind || kept[1].root.kind)) ? FROM_BITS | AS_IS : 0;
    for (unsigned s = 0; s < (selects ? 2 : instruction->source_count); s++) {
        const FpvOperand source = instruction->sources[s];
        guises |=
            fpv_is_immediate(source) && may_hold_nan(source) ? FROM_BITS | AS_IS : guises_of(survey, source);
    }
    return guises;
}

static void spread_guises(NanSurvey *survey, const FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    for (unsigned s = 1; instruction->opcode == FPV_OP_ST && s < instruction->source_count; s++) {
        survey->has_grown |= (guises_of(survey, instruction->sources[s]) & ~survey->stored) != 0;
        survey->stored |= guises_of(survey, instruction->sources[s]);
    }
    const unsigned guises = instruction->destination_count ? result_guises(survey, facts) : 0;
    for (unsigned d = 0; d < instruction->destination_count; d++) {
        const FpvOperand result = instruction->destinations[d];
        if (fpv_is_register(result) && guises & ~survey->guises[result.value]) {
            survey->guises[result.value] |= guises;
            survey->has_grown = true;
        }
    }
}

/* Whether the machine code is seen to do it. One line speaks neither for the halves of a pair that it has
 * taken apart, nor for every unrolled copy of a loop, where signs may cancel. */
static bool is_seen_to_remain(const NanSurvey *survey, const FpvFacts *facts, int source)
{
    const FpvInstruction *instruction = facts->instruction;
    if (instruction->opcode == FPV_OP_ABS && g_hash_table_contains(survey->reads->signs, facts))
        return true;
    const bool is_split = instruction->modifiers & FPV_MOD_PACKED &&
                          fpv_sass_line_arithmetic(fpv_sass_line(survey->sass, instruction->ptx_line, false));
    const bool may_cancel = instruction->opcode == FPV_OP_NEG && !facts->sources[source].origin;
    return !facts->left_no_arithmetic && !is_split && !may_cancel;
}

static bool is_unsettled(const NanSurvey *survey, const FpvFacts *facts)
{
    const int passed = fpv_passed_source(facts);
    if (passed < 0 || !fpv_is_register(facts->instruction->destinations[0]))
        return false;
    const Exposure exposure = survey->exposures[facts->instruction->destinations[0].value];
    const unsigned guises = passed_guises(survey, facts, passed);
    const bool may_be_removed = guises & AS_IS && !is_seen_to_remain(survey, facts, passed);
    const bool has_other_nans = guises & FROM_ANY & ~from_arithmetic(facts->instruction->type);
    return (exposure != EXPOSURE_NONE && ((may_be_removed && has_other_nans) || survey->reads->has_masks)) ||
           (exposure == EXPOSURE_MODIFIER && survey->reads->has_unexplained);
}

GHashTable *fpv_find_unsettled_nans(const FpvProgram *program, const FpvTracedFunction *functions,
                                    const FpvSass *sass, const unsigned *write_counts,
                                    const FpvNanReads *reads)
{
    g_autofree Exposure *exposures = g_new0(Exposure, program->register_bits->len);
    g_autofree uint8_t *guises = g_new0(uint8_t, program->register_bits->len);
    NanSurvey survey = { sass, write_counts, reads, exposures, guises, .has_grown = true };
    const FpvTracedFunction *end = functions + program->functions->len;
    while (survey.has_grown) {
        survey.has_grown = false;
        for (const FpvTracedFunction *function = functions; function < end; function++) {
            for (unsigned i = 0; i < function->count; i++) {
                spread_guises(&survey, &function->facts[i]);
                expose_sources(&survey, &function->facts[function->count - 1 - i]);
            }
        }
    }
    GHashTable *unsettled = g_hash_table_new(NULL, NULL);
    for (const FpvTracedFunction *function = functions; function < end; function++)
        for (unsigned i = 0; i < function->count; i++)
            if (is_unsettled(&survey, &function->facts[i]))
                g_hash_table_add(unsettled, &function->facts[i]);
    return unsettled;
}

void fpv_emit_nan_doubt(FpvEmitter *emitter)
{
    const FpvOperand result = emitter->original->destinations[0];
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
