/* Integer operations that only move a float's bytes about, or read or change its sign. */
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

enum { SIGN = 0x80, MAGNITUDE = 0x7f, ALL = 0xff };

typedef struct {
    FpvBytes *out;
    const FpvBytes *in;
    FpvWorker *worker;
    const FpvStep *step;
    unsigned size; /* of the instruction's type */
} Move;

static void take(FpvBytes *out, unsigned to, const FpvBytes *in, unsigned from, unsigned count)
{
    for (unsigned byte = 0; byte < count; byte++) {
        out->marks[to + byte] = in->marks[from + byte];
        out->values[to + byte] = in->values[from + byte];
    }
}

static uint8_t byte_of(const FpvBytes *bytes, unsigned byte)
{
    return (uint8_t)(bytes->bits >> 8 * byte);
}

static bool is_plain(const FpvBytes *bytes)
{
    return !fpv_bytes_worst(bytes, 0, sizeof bytes->marks);
}

/* What becomes of bits that depend on the top bit of a byte alone. */
static FpvMark top_bit_mark(const Move *move, const FpvBytes *bytes, unsigned byte)
{
    return fpv_mark_has_sign(bytes->marks[byte])
               ? fpv_sign_of(bytes->values[byte], move->worker, move->step)
               : fpv_use_as_integer(move->worker, move->step, bytes, byte, 1);
}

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

/* The sign is changed in the bits already. A magnitude of undecided sign is a new value, in all its bytes. */
static void change_sign(const Move *move, FpvOpcode opcode, unsigned top)
{
    FpvWorker *worker = move->worker;
    const FpvReal *old = move->out->values[top];
    FpvRow *row = worker->scratch[0];
    fpv_row_put(worker->tier, row, 0, old);
    if (opcode != FPV_OP_XOR)
        fpv_absolute(worker, row, (FpvInput){ .row = row }, 1);
    fpv_row_negate(worker->tier, row, opcode != FPV_OP_AND);
    const FpvReal *changed = fpv_lane_value(worker, row, 0);
    for (unsigned below = 0; below <= MIN(top, fpv_mark_byte(move->out->marks[top])); below++) {
        if (move->out->marks[top - below] == move->out->marks[top] - below &&
            fpv_same_magnitude(move->out->values[top - below], old))
            move->out->values[top - below] = changed;
    }
}

static void mix_byte(const Move *move, unsigned byte, bool is_cut)
{
    const FpvMark derived = fpv_derive(&move->out->values[byte], move->in, 2, byte, 1);
    move->out->marks[byte] = derived ? derived | (is_cut ? FPV_MARK_CUT : 0)
                                     : fpv_use_both_as_integers(move->worker, move->step, move->in, byte, 1);
}

static void follow_logic_byte(const Move *move, FpvOpcode opcode, unsigned byte)
{
    const unsigned subject = move->in[0].marks[byte] ? 0 : 1;
    const FpvBytes *value = &move->in[subject], *mask = &move->in[1 - subject];
    const uint8_t bits = byte_of(mask, byte), neutral = opcode == FPV_OP_AND ? ALL : 0;
    FpvMark *mark = &move->out->marks[byte];
    if (mask->marks[byte]) {
        mix_byte(move, byte, true);
    } else if (bits == neutral) {
        take(move->out, byte, value, byte, 1);
    } else if (opcode != FPV_OP_XOR && bits == ALL - neutral) {
        *mark = FPV_MARK_PLAIN;
    } else if (fpv_mark_has_sign(value->marks[byte]) && bits == (SIGN ^ neutral)) {
        take(move->out, byte, value, byte, 1);
        change_sign(move, opcode, byte);
    } else if (opcode != FPV_OP_XOR && bits == (MAGNITUDE ^ neutral) &&
               fpv_mark_has_sign(value->marks[byte])) {
        *mark = top_bit_mark(move, value, byte);
    } else {
        mix_byte(move, byte, opcode == FPV_OP_AND);
    }
}

bool fpv_invert_magnitude(FpvBytes *bytes, unsigned size)
{
    const FpvType upright = size == sizeof(float) ? FPV_F32 : FPV_F64;
    const FpvType inverted = size == sizeof(float) ? FPV_INVERTED_F32 : FPV_INVERTED_F64;
    const bool is_upright = bytes->marks[0] == fpv_mark(upright, 0);
    const FpvReal *value = fpv_bytes_whole(bytes, 0, is_upright ? upright : inverted);
    if (value)
        fpv_bytes_set_real(bytes, 0, is_upright ? inverted : upright, value);
    bytes->bits ^= fpv_float_sign_bit(upright) - 1;
    return value != NULL;
}

/* An XOR with all the bits of the magnitude, and perhaps with the sign. */
static bool follow_inversion(const Move *move, FpvBytes value, const FpvBytes *mask)
{
    const uint64_t sign = UINT64_C(1) << (8 * move->size - 1), bits = move->out->bits;
    if (move->size < sizeof(float) || !is_plain(mask) || (mask->bits & ~sign) != sign - 1 ||
        !fpv_invert_magnitude(&value, move->size))
        return false;
    *move->out = value;
    move->out->bits = bits;
    if (mask->bits & sign)
        change_sign(move, FPV_OP_XOR, move->size - 1);
    return true;
}

void fpv_follow_logic(FpvBytes *out, const FpvBytes in[2], FpvWorker *worker, const FpvStep *step,
                      FpvOpcode opcode, unsigned size)
{
    const Move move = { out, in, worker, step, size };
    if (opcode == FPV_OP_XOR &&
        (follow_inversion(&move, in[0], &in[1]) || follow_inversion(&move, in[1], &in[0])))
        return;
    for (unsigned byte = 0; byte < size; byte++)
        follow_logic_byte(&move, opcode, byte);
}

/* A sum carries nothing if each byte is zero on one side. */
static bool is_disjoint(const Move *move)
{
    for (unsigned byte = 0; byte < move->size; byte++) {
        if ((move->in[0].marks[byte] || byte_of(&move->in[0], byte)) &&
            (move->in[1].marks[byte] || byte_of(&move->in[1], byte)))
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
    if (!is_plain(&move->in[1]))
        return false;
    if (!is_left && count == 8 * size - 1) {
        memset(move->out->marks, top_bit_mark(move, move->in, size - 1), size);
        return true;
    }
    if (count % 8)
        return false;
    take(move->out, is_left ? bytes : 0, move->in, is_left ? 0 : bytes, size - bytes);
    if (!is_left && fpv_types[instruction->type].is_signed)
        memset(move->out->marks + size - bytes, top_bit_mark(move, move->in, size - 1), bytes);
    return true;
}

static bool follow_funnel_shift(const Move *move)
{
    const uint64_t modifiers = move->step->instruction->modifiers, given = move->in[2].bits;
    const unsigned count = (unsigned)(modifiers & FPV_MOD_CLAMP ? MIN(given, 32) : given % 32);
    if (!is_plain(&move->in[2]) || count % 8)
        return false;
    for (unsigned byte = 0; byte < 4; byte++) {
        const unsigned from = byte + (modifiers & FPV_MOD_LEFT ? 4 - count / 8 : count / 8);
        take(move->out, byte, &move->in[from / 4], from % 4, 1);
    }
    return true;
}

static bool follow_permute(const Move *move)
{
    if (move->step->instruction->variant != FPV_PERMUTE_DEFAULT || !is_plain(&move->in[2]))
        return false;
    for (unsigned byte = 0; byte < 4; byte++) {
        const unsigned selector = move->in[2].bits >> 4 * byte & 15;
        const FpvBytes *from = &move->in[selector / 4 % 2];
        take(move->out, byte, from, selector % 4, 1);
        if (selector & 8)
            move->out->marks[byte] = top_bit_mark(move, from, selector % 4);
    }
    return true;
}

/* bfe and bfi, on whole bytes. */
static bool follow_field(const Move *move, bool inserts)
{
    const FpvBytes *position = &move->in[1 + inserts], *length = position + 1;
    if (!is_plain(position) || !is_plain(length) || position->bits % 8 || length->bits % 8 ||
        position->bits + length->bits > 8 * move->size ||
        (!inserts && fpv_types[move->step->instruction->type].is_signed))
        return false;
    const unsigned at = (unsigned)position->bits / 8, count = (unsigned)length->bits / 8;
    if (inserts)
        take(move->out, 0, &move->in[1], 0, move->size);
    take(move->out, inserts ? at : 0, move->in, inserts ? 0 : at, count);
    return true;
}

static bool follow_conversion(const Move *move)
{
    const FpvInstruction *instruction = move->step->instruction;
    if (instruction->modifiers & FPV_MOD_SAT)
        return false;
    take(move->out, 0, move->in, 0, sizeof move->out->marks);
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
            take(out, part * size, &in[part], 0, size);
        return true;
    case FPV_OP_UNPACK: {
        const unsigned size = move.size / instruction->destination_count;
        take(out, 0, in, destination * size, size);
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
        return follow_inversion(&move, in[0], &(FpvBytes){ .bits = fpv_low_bits(UINT64_MAX, 8 * move.size) });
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
