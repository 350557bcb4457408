/* Every integer instruction, a lane at a time. Operands arrive extended to 64 bits by their type. */
#include "emu/ops/handlers.h"
#include "ir/settled.h"

typedef __int128 SignedWide;

typedef struct {
    const FpvInstruction *instruction;
    unsigned bits;
    bool is_signed;
    uint64_t raw[4]; /* zero-extended */
    bool carry;      /* in, then out */
    const char *doubt;
} IntegerOperation;

static SignedWide operand(const IntegerOperation *operation, unsigned index)
{
    const uint64_t value = fpv_extend(operation->raw[index], operation->bits, operation->is_signed);
    return operation->is_signed ? (SignedWide)(int64_t)value : (SignedWide)value;
}

static bool has(const IntegerOperation *operation, uint64_t modifier)
{
    return operation->instruction->modifiers & modifier;
}

static uint64_t saturated_to_i32(SignedWide value)
{
    return (uint64_t)CLAMP(value, INT32_MIN, INT32_MAX);
}

static uint64_t add_with_carry(IntegerOperation *operation, uint64_t a, uint64_t b, unsigned bits)
{
    const SignedWide sum = (SignedWide)fpv_low_bits(a, bits) + fpv_low_bits(b, bits) + operation->carry;
    operation->carry = sum >> bits;
    return (uint64_t)sum;
}

static uint64_t subtract_with_borrow(IntegerOperation *operation)
{
    const SignedWide difference = (SignedWide)operation->raw[0] - operation->raw[1] - operation->carry;
    operation->carry = difference < 0;
    return (uint64_t)difference;
}

static uint64_t product(const IntegerOperation *operation)
{
    const unsigned __int128 whole =
        (unsigned __int128)operand(operation, 0) * (unsigned __int128)operand(operation, 1);
    return (uint64_t)(has(operation, FPV_MOD_HI) ? whole >> operation->bits : whole);
}

static uint64_t product_24(const IntegerOperation *operation)
{
    const uint64_t whole = fpv_extend(operation->raw[0], 24, operation->is_signed) *
                           fpv_extend(operation->raw[1], 24, operation->is_signed);
    return has(operation, FPV_MOD_HI) ? whole >> 16 : whole;
}

static uint64_t accumulate(IntegerOperation *operation, uint64_t term)
{
    if (has(operation, FPV_MOD_SAT))
        return saturated_to_i32((int32_t)term + operand(operation, 2));
    return add_with_carry(operation, term, operation->raw[2],
                          operation->bits << has(operation, FPV_MOD_WIDE));
}

static uint64_t divide(IntegerOperation *operation)
{
    const SignedWide a = operand(operation, 0), b = operand(operation, 1);
    if (b == 0) {
        operation->doubt = "it divides an integer by zero";
        return UINT64_MAX;
    }
    return (uint64_t)(operation->instruction->opcode == FPV_OP_DIV ? a / b : a % b);
}

static uint64_t extreme(const IntegerOperation *operation)
{
    const SignedWide a = operand(operation, 0), b = operand(operation, 1);
    const SignedWide chosen = operation->instruction->opcode == FPV_OP_MIN ? MIN(a, b) : MAX(a, b);
    return has(operation, FPV_MOD_RELU) && chosen < 0 ? 0 : (uint64_t)chosen;
}

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static uint64_t find_top_bit(const IntegerOperation *operation)
{
    const SignedWide a = operand(operation, 0);
    const unsigned length = bit_length((uint64_t)(a < 0 ? ~a : a));
    if (length == 0)
        return UINT32_MAX;
    return has(operation, FPV_MOD_SHIFTAMT) ? operation->bits - length : length - 1;
}

static uint64_t find_nth_set_bit(uint64_t mask, uint64_t base, int32_t offset)
{
    if (base > 31)
        return UINT32_MAX;
    if (offset == 0)
        return mask >> base & 1 ? base : UINT32_MAX;
    int64_t left = ABS((int64_t)offset);
    for (int position = (int)base; position >= 0 && position<32; position += offset> 0 ? 1 : -1) {
        if (mask >> position & 1 && --left == 0)
            return (uint64_t)position;
    }
    return UINT32_MAX;
}

static uint64_t reversed(uint64_t value, unsigned bits)
{
    uint64_t result = 0;
    for (unsigned bit = 0; bit < bits; bit++)
        result = result << 1 | (value >> bit & 1);
    return result;
}

/* PTX reads the low byte of a field's position and length, but the code for 64 bits reads all of them. */
static unsigned field_count(IntegerOperation *operation, unsigned index)
{
    if (operation->bits < 64 || operation->raw[index] <= 0xff)
        return operation->raw[index] & 0xff;
    if (operation->instruction->variant == FPV_FIELD_LIMIT_UNKNOWN)
        operation->doubt = "its position or length is past 255";
    return 0xff;
}

static uint64_t extract_field(IntegerOperation *operation)
{
    const unsigned position = field_count(operation, 1), length = field_count(operation, 2);
    if (length == 0)
        return 0;
    const uint64_t shifted = (uint64_t)(operand(operation, 0) >> MIN(position, 64));
    return fpv_extend(shifted, MIN(length, 64), operation->is_signed);
}

static uint64_t insert_field(IntegerOperation *operation)
{
    const unsigned position = field_count(operation, 2), length = field_count(operation, 3);
    if (position >= operation->bits)
        return operation->raw[1];
    const uint64_t mask = fpv_low_bits(UINT64_MAX, length) << position;
    return (operation->raw[1] & ~mask) | (operation->raw[0] << position & mask);
}

static unsigned limited_count(const IntegerOperation *operation, unsigned index)
{
    return has(operation, FPV_MOD_CLAMP) ? MIN(operation->raw[index], 32) : operation->raw[index] & 31;
}

static uint64_t dot_product(const IntegerOperation *operation)
{
    const bool is_pairs = operation->instruction->opcode == FPV_OP_DP2A;
    const bool b_is_signed = fpv_types[operation->instruction->source_type].is_signed;
    const unsigned a_bits = is_pairs ? 16 : 8;
    const uint64_t b = operation->raw[1] >> (has(operation, FPV_MOD_HI) ? 16 : 0);
    uint64_t sum = operation->raw[2];
    for (unsigned term = 0; term < 32 / a_bits; term++)
        sum += fpv_extend(operation->raw[0] >> term * a_bits, a_bits, operation->is_signed) *
               fpv_extend(b >> term * 8, 8, b_is_signed);
    return sum;
}

static uint64_t look_up_logic(const uint64_t raw[4])
{
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++) {
        if (raw[3] >> row & 1)
            result |=
                (row & 4 ? raw[0] : ~raw[0]) & (row & 2 ? raw[1] : ~raw[1]) & (row & 1 ? raw[2] : ~raw[2]);
    }
    return result;
}

static uint64_t funnel_shift(const IntegerOperation *operation)
{
    const uint64_t both = operation->raw[1] << 32 | operation->raw[0];
    const unsigned count = limited_count(operation, 2);
    return has(operation, FPV_MOD_LEFT) ? both << count >> 32 : both >> count;
}

/* The four byte selectors, a nibble each, that a prmt's mode and third operand stand for. */
static unsigned permute_selector(FpvPermute mode, uint64_t control)
{
    static const uint16_t selectors[][4] = {
        [FPV_PERMUTE_F4E] = { 0x3210, 0x4321, 0x5432, 0x6543 },
        [FPV_PERMUTE_B4E] = { 0x5670, 0x6701, 0x7012, 0x0123 },
        [FPV_PERMUTE_RC8] = { 0x0000, 0x1111, 0x2222, 0x3333 },
        [FPV_PERMUTE_ECL] = { 0x3210, 0x3211, 0x3222, 0x3333 },
        [FPV_PERMUTE_ECR] = { 0x0000, 0x1110, 0x2210, 0x3210 },
        [FPV_PERMUTE_RC16] = { 0x1010, 0x3232, 0x1010, 0x3232 },
    };
    return mode == FPV_PERMUTE_DEFAULT ? control & 0xffff : selectors[mode][control & 3];
}

static uint64_t permute(const IntegerOperation *operation)
{
    const uint64_t bytes = operation->raw[1] << 32 | operation->raw[0];
    const unsigned selector = permute_selector(operation->instruction->variant, operation->raw[2]);
    uint64_t result = 0;
    for (unsigned place = 0; place < 4; place++) {
        const unsigned choice = selector >> 4 * place;
        const uint64_t byte = bytes >> 8 * (choice & 7) & 0xff;
        result |= (choice & 8 ? (byte >> 7) * 0xff : byte) << 8 * place;
    }
    return result;
}

static uint64_t pack_saturated(const IntegerOperation *operation)
{
    const unsigned width = (unsigned)operation->instruction->variant;
    const int64_t lowest = operation->is_signed ? -(INT64_C(1) << (width - 1)) : 0;
    const int64_t highest = lowest + (INT64_C(1) << width) - 1;
    uint64_t result = operation->raw[2];
    for (unsigned index = 0; index < 2; index++)
        result = result << width |
                 fpv_low_bits((uint64_t)CLAMP((int32_t)operation->raw[index], lowest, highest), width);
    return result;
}

static bool is_in_space(FpvSpace space, uint64_t address)
{
    const uint64_t region = address >> FPV_REGION_SHIFT;
    switch (space) {
    case FPV_SPACE_SHARED: return region == FPV_REGION_SHARED_WINDOW;
    case FPV_SPACE_LOCAL: return region == FPV_REGION_LOCAL_WINDOW;
    case FPV_SPACE_PARAM: return region == FPV_REGION_PARAMETERS;
    case FPV_SPACE_GLOBAL: return region != FPV_REGION_SHARED_WINDOW && region != FPV_REGION_LOCAL_WINDOW;
    default: return false;
    }
}

static uint64_t evaluate(IntegerOperation *operation)
{
    const FpvInstruction *instruction = operation->instruction;
    const uint64_t *raw = operation->raw;
    const unsigned bits = operation->bits;
    const SignedWide a = operand(operation, 0), b = operand(operation, 1);
    switch (instruction->opcode) {
    case FPV_OP_ADD:
        return has(operation, FPV_MOD_SAT) ? saturated_to_i32(a + b)
                                           : add_with_carry(operation, raw[0], raw[1], bits);
    case FPV_OP_SUB:
        return has(operation, FPV_MOD_SAT) ? saturated_to_i32(a - b) : subtract_with_borrow(operation);
    case FPV_OP_MUL: return product(operation);
    case FPV_OP_MAD: return accumulate(operation, product(operation));
    case FPV_OP_MUL24: return product_24(operation);
    case FPV_OP_MAD24: return accumulate(operation, product_24(operation));
    case FPV_OP_DIV:
    case FPV_OP_REM: return divide(operation);
    case FPV_OP_ABS: return (uint64_t)ABS(a);
    case FPV_OP_NEG: return (uint64_t)-a;
    case FPV_OP_MIN:
    case FPV_OP_MAX: return extreme(operation);
    case FPV_OP_SAD: return raw[2] + (uint64_t)ABS(a - b);
    case FPV_OP_POPC: return (uint64_t)__builtin_popcountll(raw[0]);
    case FPV_OP_CLZ: return bits - bit_length(raw[0]);
    case FPV_OP_BFIND: return find_top_bit(operation);
    case FPV_OP_FNS: return find_nth_set_bit(raw[0], raw[1], (int32_t)raw[2]);
    case FPV_OP_BREV: return reversed(raw[0], bits);
    case FPV_OP_BFE: return extract_field(operation);
    case FPV_OP_BFI: return insert_field(operation);
    case FPV_OP_BMSK:
        return fpv_low_bits(UINT64_MAX, limited_count(operation, 1)) << limited_count(operation, 0);
    case FPV_OP_SZEXT:
        return limited_count(operation, 1)
                   ? fpv_extend(raw[0], limited_count(operation, 1), operation->is_signed)
                   : 0;
    case FPV_OP_DP4A:
    case FPV_OP_DP2A: return dot_product(operation);
    case FPV_OP_AND: return raw[0] & raw[1];
    case FPV_OP_OR: return raw[0] | raw[1];
    case FPV_OP_XOR: return raw[0] ^ raw[1];
    case FPV_OP_NOT: return ~raw[0];
    case FPV_OP_CNOT: return !raw[0];
    case FPV_OP_LOP3: return look_up_logic(raw);
    case FPV_OP_SHL: return raw[1] < 64 ? raw[0] << raw[1] : 0;
    case FPV_OP_SHR: return (uint64_t)(a >> MIN(raw[1], 64));
    case FPV_OP_SHF: return funnel_shift(operation);
    case FPV_OP_PRMT: return permute(operation);
    case FPV_OP_CVT_PACK: return pack_saturated(operation);
    case FPV_OP_SELP: return operation->carry ? raw[0] : raw[1];
    case FPV_OP_ISSPACEP:
        if (instruction->space == FPV_SPACE_CONST)
            operation->doubt = "constant and global addresses are not told apart";
        return is_in_space(instruction->space, raw[0]);
    case FPV_OP_MOV: return raw[0];
    default: g_error("%s has no bits on integers", fpv_ops[instruction->opcode].name);
    }
}

static uint64_t evaluate_pair(const IntegerOperation *operation)
{
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 16) {
        IntegerOperation half = *operation;
        for (unsigned source = 0; source < 2; source++)
            half.raw[source] = half.raw[source] >> shift & 0xffff;
        result |= (evaluate(&half) & 0xffff) << shift;
    }
    return result;
}

const char *fpv_integer_element(uint64_t results[2], const FpvInstruction *instruction,
                                const uint64_t sources[])
{
    const bool is_pair = instruction->modifiers & FPV_MOD_PACKED && !fpv_types[instruction->type].is_float;
    IntegerOperation operation = { .instruction = instruction,
                                   .bits = fpv_type_bits(instruction->type),
                                   .is_signed = fpv_types[instruction->type].is_signed };
    for (unsigned source = 0; source < instruction->source_count; source++) {
        if (instruction->sources[source].bits == 1)
            operation.carry = sources[source];
        else
            operation.raw[source] = sources[source];
    }
    results[0] = is_pair ? evaluate_pair(&operation) : evaluate(&operation);
    results[1] = operation.carry;
    return operation.doubt;
}

__attribute__((flatten)) void fpv_run_integer(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *instruction = step->instruction;
    FPV_EACH_LANE(lane, active) {
        uint64_t sources[4], results[2];
        for (unsigned source = 0; source < instruction->source_count; source++)
            sources[source] = fpv_source(warp, step, source, lane);
        const char *doubt = fpv_integer_element(results, instruction, sources);
        fpv_set_destination(warp, step, 0, lane, results[0]);
        if (instruction->destination_count > 1)
            fpv_set_destination(warp, step, 1, lane, results[1]);
        if (doubt)
            fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER, doubt);
    }
}
