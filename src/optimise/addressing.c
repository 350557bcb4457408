/* Rewrites an address as a constant plus multiples of values, one multiply-add for each, with those that
 * change least often first so that their sum leaves the loops. The constant becomes the access's offset,
 * and tells the space of a generic address. Shared addresses are then worked out in 32 bits, as on a GPU. */
#include "optimise/values.h"

enum { MAX_TERMS = 8, MAX_STEPS = 32, OFFSET_SPAN = 1 << 20 };

typedef struct {
    FpvOperand value;
    uint64_t factor;
    bool is_signed; /* how a 32-bit value extends in a 64-bit sum */
} AddressTerm;

/* Modulo 2^bits. */
typedef struct {
    FpvValues *values;
    unsigned bits, term_count, steps;
    AddressTerm terms[MAX_TERMS];
    uint64_t constant;
    bool is_too_long;
} AddressSum;

static void add_term(AddressSum *sum, AddressTerm term)
{
    for (unsigned i = 0; i < sum->term_count; i++) {
        if (fpv_same_operand(sum->terms[i].value, term.value) && sum->terms[i].is_signed == term.is_signed) {
            sum->terms[i].factor += term.factor;
            return;
        }
    }
    if (sum->term_count == MAX_TERMS)
        sum->is_too_long = true;
    else
        sum->terms[sum->term_count++] = term;
}

static void add_value(AddressSum *sum, FpvOperand value, uint64_t factor);

/* A 32-bit sum may wrap before it is extended, so only a 32-bit address can look inside it. */
static void add_extended(AddressSum *sum, FpvOperand word, uint64_t factor, bool is_signed)
{
    if (sum->bits == 32)
        add_value(sum, word, factor);
    else if (fpv_is_immediate(word))
        sum->constant += factor * fpv_extend(word.value, 32, is_signed);
    else
        add_term(sum, (AddressTerm){ word, factor, is_signed });
}

static bool add_product(AddressSum *sum, const FpvInstruction *product, uint64_t factor)
{
    FpvOperand a = product->sources[0], b = product->sources[1];
    bool is_signed = fpv_types[product->type].is_signed;
    if (!fpv_is_immediate(b) || a.bits < 32)
        return false;
    if (product->modifiers & FPV_MOD_WIDE)
        add_extended(sum, a, factor * fpv_extend(b.value, 32, is_signed), is_signed);
    else
        add_value(sum, a, factor * b.value);
    if (product->opcode == FPV_OP_MAD)
        add_value(sum, product->sources[2], factor);
    return true;
}

static bool add_result(AddressSum *sum, const FpvInstruction *definition, uint64_t factor)
{
    const FpvOperand *sources = definition->sources;
    switch (definition->opcode) {
    case FPV_OP_ADD:
    case FPV_OP_SUB:
        add_value(sum, sources[0], factor);
        add_value(sum, sources[1], definition->opcode == FPV_OP_ADD ? factor : -factor);
        return true;
    case FPV_OP_SHL:
        if (!fpv_is_immediate(sources[1]) || sources[1].value >= sources[0].bits)
            return false;
        add_value(sum, sources[0], factor << sources[1].value);
        return true;
    case FPV_OP_MUL:
    case FPV_OP_MAD: return add_product(sum, definition, factor);
    case FPV_OP_CVT:
        if (fpv_type_bits(definition->type) != definition->destinations[0].bits ||
            fpv_type_bits(definition->source_type) != sources[0].bits || sources[0].bits < 32)
            return false;
        if (sources[0].bits == 32)
            add_extended(sum, sources[0], factor, fpv_types[definition->source_type].is_signed);
        else
            add_value(sum, sources[0], factor);
        return true;
    default: return false;
    }
}

static void add_value(AddressSum *sum, FpvOperand value, uint64_t factor)
{
    if (fpv_is_immediate(value)) {
        sum->constant += factor * value.value;
        return;
    }
    const FpvInstruction *definition = fpv_value_of(sum->values, value)->definition;
    if (!definition || ++sum->steps > MAX_STEPS || !fpv_is_plain(definition) ||
        !add_result(sum, definition, factor))
        add_term(sum, (AddressTerm){ value, factor, false });
}

static AddressSum sum_of(FpvValues *values, const FpvInstruction *access, unsigned bits)
{
    AddressSum sum = { .values = values, .bits = bits, .constant = access->offset };
    add_value(&sum, access->sources[0], 1);
    return sum;
}

/* A pointer that is subtracted could cancel the window. */
static bool lies_in_window(const AddressSum *sum, FpvSpace space)
{
    for (unsigned i = 0; i < sum->term_count; i++)
        if (sum->terms[i].value.bits == 64 && (int64_t)sum->terms[i].factor < 0)
            return false;
    return sum->constant - fpv_window(space) + (UINT64_C(1) << 32) < UINT64_C(1) << 33;
}

static int by_rate_of_change(const void *first, const void *second, void *values)
{
    FpvOperand a = ((const AddressTerm *)first)->value, b = ((const AddressTerm *)second)->value;
    unsigned a_depth = fpv_loop_depth(fpv_value_of(values, a)->node);
    unsigned b_depth = fpv_loop_depth(fpv_value_of(values, b)->node);
    if (a_depth != b_depth)
        return a_depth < b_depth ? -1 : 1;
    /* A pointer goes first, where it costs nothing. */
    return a.bits != b.bits ? b.bits - a.bits : (a.value > b.value) - (a.value < b.value);
}

static FpvOperand add_multiple(const AddressSum *sum, FpvOperand total, AddressTerm term,
                               const FpvInstruction *access)
{
    FpvEmitter out = fpv_cfg_emitter(sum->values->graph, NULL, access);
    uint64_t factor = fpv_low_bits(term.factor, sum->bits);
    bool is_wide = term.value.bits < sum->bits && fpv_extend(factor, 32, term.is_signed) == factor;
    if (!factor)
        return total;
    if (term.value.bits != sum->bits && !is_wide)
        term.value = fpv_values_compute(
            sum->values, fpv_emit_resize(&out, fpv_program_new_register(out.program, sum->bits), term.value,
                                         term.is_signed));
    bool is_first = fpv_is_immediate(total) && !total.value, is_sum = factor == 1 && !is_wide;
    FpvOperand sources[] = { term.value, is_sum ? total : fpv_immediate(factor, term.value.bits), total };
    FpvOpcode opcode = is_sum ? FPV_OP_ADD : is_first ? FPV_OP_MUL : FPV_OP_MAD;
    FpvInstruction *step =
        fpv_emit(&out, opcode, fpv_integer_type(term.value.bits, term.is_signed),
                 fpv_program_new_register(out.program, sum->bits), opcode == FPV_OP_MAD ? 3 : 2, sources);
    step->modifiers |= is_wide ? FPV_MOD_WIDE : 0;
    return fpv_values_compute(sum->values, step);
}

void fpv_rewrite_address(FpvValues *values, FpvInstruction *access)
{
    AddressSum sum = sum_of(values, access, access->sources[0].bits);
    FpvSpace space = access->space;
    if (sum.is_too_long)
        return;
    if (space == FPV_SPACE_GENERIC && lies_in_window(&sum, FPV_SPACE_SHARED)) {
        space = FPV_SPACE_SHARED;
    } else if (space == FPV_SPACE_GENERIC && access->opcode != FPV_OP_ATOM &&
               lies_in_window(&sum, FPV_SPACE_LOCAL)) {
        space = FPV_SPACE_LOCAL;
        sum.constant -= fpv_window(space);
    }
    if (space == FPV_SPACE_SHARED && sum.bits == 64)
        sum = sum_of(values, access, 32);
    if (sum.is_too_long)
        return;

    /* Neighbouring accesses to a variable share the rounded part of its address. */
    bool fits = sum.bits == 32 || fpv_extend(sum.constant, 32, true) == sum.constant;
    uint64_t base = !sum.term_count ? sum.constant : fits ? 0 : sum.constant / OFFSET_SPAN * OFFSET_SPAN;
    FpvOperand total = fpv_immediate(base, sum.bits);
    g_qsort_with_data(sum.terms, (int)sum.term_count, sizeof(AddressTerm), by_rate_of_change, values);
    for (unsigned i = 0; i < sum.term_count; i++)
        total = add_multiple(&sum, total, sum.terms[i], access);
    access->space = space;
    access->sources[0] = total;
    access->offset = (int64_t)fpv_extend(sum.constant - base, 32, true);
}
