/* Integer operations that only move a float's bytes about, or read its sign. */
#include "tools/reals/handlers.h"

typedef struct {
    FpvBytes *out;
    const FpvBytes *in;
    FpvWorker *worker;
    const FpvStep *step;
    unsigned size; /* of the instruction's type */
} Move;

void fpv_extend_bytes(FpvBytes *bytes, const FpvWorker *worker, FpvType type)
{
    const unsigned size = (unsigned)fpv_types[type].size_bytes;
    FpvMark top = bytes->marks[size - 1];
    if (!fpv_types[type].is_signed || fpv_types[type].is_float || worker->mode != FPV_MODE_PROVE)
        top = FPV_MARK_PLAIN;
    else if (fpv_mark_has_sign(top))
        top = fpv_ball_has_sign(bytes->values[size - 1]->ball) ? FPV_MARK_PLAIN : FPV_MARK_OPEN;
    else if (fpv_mark_is_real(top))
        top = fpv_value_as_integer(bytes->values[size - 1], top);
    memset(bytes->marks + size, top, sizeof bytes->marks - size);
}

/* A sum carries nothing if each byte is zero on one side. */
static bool is_disjoint(const Move *move)
{
    for (unsigned byte = 0; byte < move->size; byte++) {
        if ((move->in[0].marks[byte] || fpv_byte_of(&move->in[0], byte)) &&
            (move->in[1].marks[byte] || fpv_byte_of(&move->in[1], byte)))
            return false;
    }
    return move->step->instruction->source_count == 2 && move->step->instruction->destination_count == 1;
}

static bool follow_shift(const Move *move)
{
    const FpvInstruction *instruction = move->step->instruction;
    const uint64_t count = move->in[1].bits;
    const unsigned size = move->size, bytes = (unsigned)MIN(count / 8, size);
    const bool is_left = instruction->opcode == FPV_OP_SHL;
    if (!fpv_bytes_are_plain(&move->in[1]))
        return false;
    if (!is_left && count == 8 * size - 1) {
        memset(move->out->marks, fpv_top_bit_mark(move->in, size - 1, move->worker, move->step), size);
        return true;
    }
    if (count % 8)
        return false;
    fpv_bytes_take(move->out, is_left ? bytes : 0, move->in, is_left ? 0 : bytes, size - bytes);
    if (!is_left && fpv_types[instruction->type].is_signed)
        memset(move->out->marks + size - bytes,
               fpv_top_bit_mark(move->in, size - 1, move->worker, move->step), bytes);
    return true;
}

static bool follow_funnel_shift(const Move *move)
{
    const uint64_t modifiers = move->step->instruction->modifiers, given = move->in[2].bits;
    const unsigned count = (unsigned)(modifiers & FPV_MOD_CLAMP ? MIN(given, 32) : given % 32);
    if (!fpv_bytes_are_plain(&move->in[2]) || count % 8)
        return false;
    for (unsigned byte = 0; byte < 4; byte++) {
        const unsigned from = byte + (modifiers & FPV_MOD_LEFT ? 4 - count / 8 : count / 8);
        fpv_bytes_take(move->out, byte, &move->in[from / 4], from % 4, 1);
    }
    return true;
}

static bool follow_permute(const Move *move)
{
    if (move->step->instruction->variant != FPV_PERMUTE_DEFAULT || !fpv_bytes_are_plain(&move->in[2]))
        return false;
    for (unsigned byte = 0; byte < 4; byte++) {
        const unsigned selector = move->in[2].bits >> 4 * byte & 15;
        const FpvBytes *from = &move->in[selector / 4 % 2];
        fpv_bytes_take(move->out, byte, from, selector % 4, 1);
        if (selector & 8)
            move->out->marks[byte] = fpv_top_bit_mark(from, selector % 4, move->worker, move->step);
    }
    return true;
}

/* bfe and bfi, on whole bytes. */
static bool follow_field(const Move *move, bool inserts)
{
    const FpvBytes *position = &move->in[1 + inserts], *length = position + 1;
    if (!fpv_bytes_are_plain(position) || !fpv_bytes_are_plain(length) || position->bits % 8 ||
        length->bits % 8 || position->bits + length->bits > 8 * move->size ||
        (!inserts && fpv_types[move->step->instruction->type].is_signed))
        return false;
    const unsigned at = (unsigned)position->bits / 8, count = (unsigned)length->bits / 8;
    if (inserts)
        fpv_bytes_take(move->out, 0, &move->in[1], 0, move->size);
    fpv_bytes_take(move->out, inserts ? at : 0, move->in, inserts ? 0 : at, count);
    return true;
}

static bool follow_conversion(const Move *move)
{
    const FpvInstruction *instruction = move->step->instruction;
    if (instruction->modifiers & FPV_MOD_SAT)
        return false;
    fpv_bytes_take(move->out, 0, move->in, 0, sizeof move->out->marks);
    fpv_extend_bytes(move->out, move->worker, instruction->source_type);
    fpv_extend_bytes(move->out, move->worker, instruction->type);
    return true;
}

bool fpv_follow_bytes(FpvBytes *out, const FpvBytes in[], FpvWorker *worker, const FpvStep *step,
                      unsigned destination)
{
    const FpvInstruction *instruction = step->instruction;
    const Move move = { out, in, worker, step, (unsigned)fpv_types[instruction->type].size_bytes };
    switch (instruction->opcode) {
    case FPV_OP_PACK:
        for (unsigned part = 0, size = move.size / instruction->source_count;
             part < instruction->source_count; part++)
            fpv_bytes_take(out, part * size, &in[part], 0, size);
        return true;
    case FPV_OP_UNPACK: {
        const unsigned size = move.size / instruction->destination_count;
        fpv_bytes_take(out, 0, in, destination * size, size);
        return true;
    }
    case FPV_OP_AND:
    case FPV_OP_OR:
    case FPV_OP_XOR: fpv_follow_logic(out, in, worker, step, instruction->opcode, move.size); return true;
    case FPV_OP_ADD:
        if (!is_disjoint(&move))
            return false;
        fpv_follow_logic(out, in, worker, step, FPV_OP_OR, move.size);
        return true;
    case FPV_OP_NOT:
        fpv_follow_logic(out, (FpvBytes[]){ in[0], { .bits = fpv_low_bits(UINT64_MAX, 8 * move.size) } },
                         worker, step, FPV_OP_XOR, move.size);
        return true;
    case FPV_OP_LOP3: return fpv_follow_truth_table(out, in, worker, step);
    case FPV_OP_SHL:
    case FPV_OP_SHR: return follow_shift(&move);
    case FPV_OP_SHF: return follow_funnel_shift(&move);
    case FPV_OP_PRMT: return follow_permute(&move);
    case FPV_OP_BFE:
    case FPV_OP_BFI: return follow_field(&move, instruction->opcode == FPV_OP_BFI);
    case FPV_OP_CVT: return follow_conversion(&move);
    default: return false;
    }
}
