/* Integer work on constants. */
#include "optimise/graph.h"

bool fpv_is_integer_work(const FpvInstruction *instruction)
{
    return fpv_op_has(instruction->opcode, FPV_PURE) && instruction->opcode != FPV_OP_LIBRARY &&
           instruction->destination_count == 1 && !instruction->doubt &&
           !(instruction->modifiers & FPV_MOD_FRAME) && !fpv_has_float_type(instruction);
}

static bool is_less(uint64_t a, uint64_t b, bool is_signed)
{
    return is_signed ? (int64_t)a < (int64_t)b : a < b;
}

static bool compare(FpvCompare how, uint64_t a, uint64_t b, bool is_signed)
{
    switch (how) {
    case FPV_CMP_EQ: return a == b;
    case FPV_CMP_NE: return a != b;
    case FPV_CMP_LT: return is_less(a, b, is_signed);
    case FPV_CMP_LE: return !is_less(b, a, is_signed);
    case FPV_CMP_GT: return is_less(b, a, is_signed);
    default: return !is_less(a, b, is_signed);
    }
}

static uint64_t shift_right(uint64_t a, uint64_t count, bool is_signed)
{
    uint64_t fill = is_signed && (int64_t)a < 0 ? UINT64_MAX : 0;
    return count < 64 ? ((a ^ fill) >> count) ^ fill : fill;
}

bool fpv_fold_integers(uint64_t *result, const FpvInstruction *instruction, const FpvOperand *sources)
{
    unsigned count = instruction->source_count;
    if (!fpv_is_plain(instruction) || instruction->combine)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (sources[i].kind != FPV_OPERAND_IMMEDIATE || sources[i].negated)
            return false;
    const FpvTypeInfo *type = &fpv_types[instruction->type], *from = &fpv_types[instruction->source_type];
    bool is_signed = from->is_signed;
    uint64_t a = fpv_extend(sources[0].value, 8 * from->size_bytes, is_signed), value = 0;
    uint64_t b = count > 1 ? fpv_extend(sources[1].value, 8 * from->size_bytes, is_signed) : 0;
    switch (instruction->opcode) {
    case FPV_OP_ADD: value = a + b; break;
    case FPV_OP_SUB: value = a - b; break;
    case FPV_OP_MUL: value = a * b; break;
    case FPV_OP_MAD: value = a * b + sources[2].value; break;
    case FPV_OP_DIV:
    case FPV_OP_REM:
        if ((int64_t)a < 0 || (int64_t)b <= 0)
            return false;
        value = instruction->opcode == FPV_OP_DIV ? a / b : a % b;
        break;
    case FPV_OP_NEG: value = -a; break;
    case FPV_OP_MIN: value = is_less(a, b, is_signed) ? a : b; break;
    case FPV_OP_MAX: value = is_less(a, b, is_signed) ? b : a; break;
    case FPV_OP_AND: value = a & b; break;
    case FPV_OP_OR: value = a | b; break;
    case FPV_OP_XOR: value = a ^ b; break;
    case FPV_OP_NOT: value = ~a; break;
    case FPV_OP_SHL: value = sources[1].value < 64 ? a << sources[1].value : 0; break;
    case FPV_OP_SHR: value = shift_right(a, sources[1].value, is_signed); break;
    case FPV_OP_SETP: value = compare(instruction->variant, a, b, is_signed); break;
    case FPV_OP_SELP: value = sources[2].value ? a : b; break;
    case FPV_OP_PACK:
        for (unsigned i = 0; i < count; i++)
            value |= sources[i].value << (i * sources[i].bits);
        break;
    case FPV_OP_CVT: value = fpv_extend(a, 8 * type->size_bytes, type->is_signed); break;
    default: return false;
    }
    *result = fpv_low_bits(value, instruction->destinations[0].bits);
    return true;
}
