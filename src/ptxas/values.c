#include "ptxas/values.h"

#include "num/float.h"
#include "ptxas/changes.h"

/* A register that is written once holds that value wherever it is read later. Any other is followed only
 * within a region, which ends wherever control may arrive from elsewhere. */
typedef struct {
    FpvTracedValue value;
    unsigned region;
} Content;

typedef struct {
    const unsigned *write_counts;
    const FpvSass *sass;
    GHashTable *contents;     /* register -> Content */
    GHashTable *computations; /* Computation as GBytes -> the first instruction that does it */
    unsigned region, next_number;
} ValueTracer;

typedef struct {
    uint64_t opcode, type, source_type, rounding, modifiers, variant, offset;
    uint64_t sources[FPV_TRACED_SOURCES][2];
} Computation;

unsigned *fpv_count_writes(const FpvProgram *program)
{
    unsigned *counts = g_new0(unsigned, program->register_bits->len);
    FPV_EACH_INSTRUCTION(instruction, program)
        for (unsigned d = 0; d < instruction->destination_count; d++)
            if (fpv_is_register(instruction->destinations[d]))
                counts[instruction->destinations[d].value]++;
    return counts;
}

static FpvTracedValue new_value(ValueTracer *tracer, const FpvFacts *origin)
{
    return (FpvTracedValue){ .number = ++tracer->next_number, .origin = origin };
}

static void set_register(ValueTracer *tracer, FpvOperand operand, FpvTracedValue value)
{
    Content content = { value, tracer->region };
    if (fpv_is_register(operand))
        g_hash_table_insert(tracer->contents, GSIZE_TO_POINTER(operand.value),
                            g_memdup2(&content, sizeof content));
}

static FpvTracedValue value_of(ValueTracer *tracer, FpvOperand operand)
{
    if (operand.kind == FPV_OPERAND_IMMEDIATE)
        return (FpvTracedValue){ .is_constant = true, .has_bits = true, .bits = operand.value };
    if (operand.kind != FPV_OPERAND_REGISTER || operand.negated)
        return new_value(tracer, NULL);
    const Content *content = g_hash_table_lookup(tracer->contents, GSIZE_TO_POINTER(operand.value));
    if (content && (content->region == tracer->region || tracer->write_counts[operand.value] == 1))
        return content->value;
    FpvTracedValue value = new_value(tracer, NULL);
    set_register(tracer, operand, value);
    return value;
}

static bool is_pure(const FpvInstruction *instruction)
{
    if (instruction->destination_count != 1 || instruction->source_count > FPV_TRACED_SOURCES)
        return false;
    if (instruction->opcode == FPV_OP_LD)
        return instruction->space == FPV_SPACE_PARAM || instruction->space == FPV_SPACE_CONST;
    return fpv_op_has(instruction->opcode, FPV_PURE) && instruction->opcode != FPV_OP_LIBRARY;
}

static const FpvFacts *find_leader(ValueTracer *tracer, FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    Computation computation = { .opcode = instruction->opcode,
                                .type = instruction->type,
                                .source_type = instruction->source_type,
                                .rounding = instruction->rounding,
                                .modifiers = instruction->modifiers,
                                .variant = instruction->variant << 8 | instruction->combine,
                                .offset = instruction->offset };
    /* The range reduction before these flushes subnormals anyway. */
    if (instruction->opcode == FPV_OP_SIN || instruction->opcode == FPV_OP_COS)
        computation.modifiers &= ~FPV_MOD_FTZ;
    for (unsigned s = 0; s < instruction->source_count; s++) {
        const FpvTracedValue *source = &facts->sources[s];
        computation.sources[s][0] = source->has_bits ? 0 : (uint64_t)source->number << 1 | source->is_negated;
        computation.sources[s][1] = source->has_bits ? source->bits : 0;
    }
    bool commutes = instruction->opcode == FPV_OP_ADD || instruction->opcode == FPV_OP_MUL;
    if (commutes && computation.sources[0][0] > computation.sources[1][0]) {
        Computation unordered = computation;
        memcpy(computation.sources[0], unordered.sources[1], sizeof computation.sources[0]);
        memcpy(computation.sources[1], unordered.sources[0], sizeof computation.sources[1]);
    }
    g_autoptr(GBytes) key = g_bytes_new(&computation, sizeof computation);
    const FpvFacts *first = g_hash_table_lookup(tracer->computations, key);
    if (!first)
        g_hash_table_insert(tracer->computations, g_steal_pointer(&key), facts);
    return first ? first : facts;
}

/* 1 or -1 if the constant is that in every element, else 0. */
static int unit_sign(const FpvInstruction *instruction, FpvTracedValue constant)
{
    double low =
        fpv_float_to_double(instruction->type, fpv_low_bits(constant.bits, fpv_type_bits(instruction->type)));
    bool is_uniform =
        !(instruction->modifiers & FPV_MOD_PACKED) || constant.bits >> 16 == (constant.bits & 0xffff);
    return constant.has_bits && is_uniform ? (low == 1) - (low == -1) : 0;
}

/* Whether the instruction hands one of its sources on, with the sign flipped or not. */
static bool find_copied_value(FpvTracedValue *value, const FpvInstruction *instruction,
                              const FpvTracedValue *sources)
{
    *value = sources[0];
    if (instruction->opcode == FPV_OP_MOV)
        return true;
    if (!fpv_is_float_instruction(instruction) || instruction->modifiers & (FPV_MOD_ROUNDED | FPV_MOD_SAT))
        return false;
    int sign = instruction->opcode == FPV_OP_NEG ? -1 : 0;
    bool divides = fpv_is_approximate_product(instruction) && instruction->opcode == FPV_OP_DIV;
    if (instruction->opcode == FPV_OP_MUL || divides)
        sign = unit_sign(instruction, sources[1]);
    if (instruction->opcode == FPV_OP_MUL && sign == 0) {
        sign = unit_sign(instruction, sources[0]);
        *value = sources[1];
    }
    value->is_negated ^= sign < 0;
    return sign != 0 && !value->is_constant;
}

static FpvTracedValue computed_value(ValueTracer *tracer, FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    FpvTracedValue value;
    if (find_copied_value(&value, instruction, facts->sources))
        return value;
    value = new_value(tracer, facts);
    facts->leader = find_leader(tracer, facts);
    if (facts->leader != facts)
        value.number = facts->leader->result.number;
    value.is_constant = instruction->opcode != FPV_OP_LD && !facts->leader->machine.approximations &&
                        !facts->machine.approximations;
    for (unsigned s = 0; s < instruction->source_count; s++)
        value.is_constant &= facts->sources[s].is_constant;
    value.has_bits = value.is_constant && fpv_fold(&value.bits, instruction, facts->sources);
    return value;
}

/* The halves of a pair that was just packed, or of a constant. */
static bool trace_unpacking(ValueTracer *tracer, FpvFacts *facts)
{
    const FpvInstruction *unpack = facts->instruction;
    FpvTracedValue whole = facts->sources[0];
    const FpvInstruction *pack = whole.origin ? whole.origin->instruction : NULL;
    bool was_packed = pack && pack->opcode == FPV_OP_PACK && pack->source_count == 2 && !whole.is_negated;
    if (unpack->destination_count != 2 || !(was_packed || whole.has_bits))
        return false;
    for (unsigned d = 0; d < 2; d++) {
        unsigned bits = unpack->destinations[d].bits;
        set_register(tracer, unpack->destinations[d],
                     was_packed ? whole.origin->sources[d]
                                : value_of(tracer, fpv_immediate(whole.bits >> d * bits, bits)));
    }
    return true;
}

static void trace_instruction(ValueTracer *tracer, FpvFacts *facts, const FpvInstruction *instruction)
{
    facts->leader = facts;
    facts->instruction = instruction;
    facts->machine =
        fpv_sass_line(tracer->sass, instruction->ptx_line, instruction->modifiers & FPV_MOD_PACKED);
    facts->left_no_arithmetic = fpv_sass_line_arithmetic(facts->machine) == 0;
    for (unsigned s = 0; s < MIN(instruction->source_count, FPV_TRACED_SOURCES); s++)
        facts->sources[s] = value_of(tracer, instruction->sources[s]);
    bool is_followed = !fpv_is_guarded(instruction);
    if (is_followed && instruction->opcode == FPV_OP_UNPACK && trace_unpacking(tracer, facts))
        return;
    if (is_followed && is_pure(instruction)) {
        facts->result = computed_value(tracer, facts);
        set_register(tracer, instruction->destinations[0], facts->result);
        return;
    }
    for (unsigned d = 0; d < instruction->destination_count; d++)
        set_register(tracer, instruction->destinations[d], new_value(tracer, is_followed ? facts : NULL));
    tracer->region += instruction->opcode == FPV_OP_LABEL || instruction->opcode == FPV_OP_CALL;
}

static void share_with_leaders(FpvFacts *facts, unsigned count)
{
    g_autofree FpvSassLine *totals = g_new0(FpvSassLine, count);
    for (unsigned i = 0; i < count; i++)
        fpv_sass_line_merge(&totals[facts[i].leader - facts], facts[i].machine);
    for (unsigned i = 0; i < count; i++)
        if (fpv_sass_line_is_empty(facts[i].machine))
            facts[i].machine = totals[facts[i].leader - facts];
}

/* The number of an approximate division's divisor, or 0. */
static unsigned divisor_number(const FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    bool divides = instruction->opcode == FPV_OP_DIV || instruction->opcode == FPV_OP_RCP;
    return divides && fpv_is_approximate(instruction) ? facts->sources[instruction->source_count - 1].number
                                                      : 0;
}

/* Divisions by one value share its reciprocal, which belongs to the line of only one of them. */
static void find_approximations(FpvFacts *facts, unsigned count, unsigned last_number)
{
    g_autofree bool *has_reciprocal = g_new0(bool, last_number + 1);
    for (unsigned i = 0; i < count; i++)
        has_reciprocal[divisor_number(&facts[i])] |= facts[i].machine.approximations > 0;
    for (unsigned i = 0; i < count; i++) {
        unsigned divisor = divisor_number(&facts[i]);
        facts[i].is_approximated = facts[i].machine.approximations || (divisor && has_reciprocal[divisor]);
    }
}

FpvFacts *fpv_trace_values(const GArray *code, const unsigned *write_counts, const FpvSass *sass)
{
    g_autoptr(GHashTable) contents = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) computations =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    ValueTracer tracer = { write_counts, sass, .contents = contents, .computations = computations };
    FpvFacts *facts = g_new0(FpvFacts, code->len);
    for (unsigned i = 0; i < code->len; i++)
        trace_instruction(&tracer, &facts[i], fpv_code_at(code, i));
    share_with_leaders(facts, code->len);
    find_approximations(facts, code->len, tracer.next_number);
    return facts;
}

/* Of a multiply or a division by 1, by -1, or by a constant that may be either. */
static bool is_passed_factor(const FpvFacts *facts, int source)
{
    const FpvTracedValue other = facts->sources[!source];
    return facts->result.number == facts->sources[source].number ||
           (facts->left_no_arithmetic && other.is_constant && !other.has_bits);
}

int fpv_passed_source(const FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    if (!fpv_is_float_instruction(instruction) || facts->result.is_constant)
        return -1;
    switch (instruction->opcode) {
    case FPV_OP_NEG:
    case FPV_OP_ABS: return 0;
    case FPV_OP_MIN:
    case FPV_OP_MAX: return facts->sources[0].number == facts->sources[1].number ? 0 : -1;
    case FPV_OP_CVT:
        return instruction->type == instruction->source_type && !(instruction->modifiers & FPV_MOD_INTEGRAL)
                   ? 0
                   : -1;
    case FPV_OP_MUL:
    case FPV_OP_DIV: return is_passed_factor(facts, 0) ? 0 : is_passed_factor(facts, 1) ? 1 : -1;
    default: return -1;
    }
}
