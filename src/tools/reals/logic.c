/* Bitwise operations on a float's bytes: masks, changes of sign, and exclusive ors that are undone again. */
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

enum { SIGN = 0x80, MAGNITUDE = 0x7f, ALL = 0xff, TABLE_OPERANDS = 3 };

typedef struct {
    FpvBytes *out;
    const FpvBytes *in;
    FpvWorker *worker;
    const FpvStep *step;
    unsigned size;        /* of the instruction's type */
    const FpvReal *blend; /* of the operands, once a byte needs it */
} Move;

FpvMark fpv_top_bit_mark(const FpvBytes *bytes, unsigned byte, FpvWorker *worker, const FpvStep *step)
{
    FpvBytes sides[2];
    if (fpv_unblend(sides, bytes, byte, worker))
        return MAX(fpv_top_bit_mark(&sides[0], 0, worker, step),
                   fpv_top_bit_mark(&sides[1], 0, worker, step));
    return fpv_mark_has_sign(bytes->marks[byte]) ? fpv_sign_of(bytes->values[byte], worker, step)
                                                 : fpv_use_as_integer(worker, step, bytes, byte, 1);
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

static bool is_true(const FpvBytes *bytes, unsigned byte)
{
    const FpvMark mark = bytes->marks[byte];
    return !(fpv_mark_is_real(mark) ? fpv_value_as_integer(bytes->values[byte], mark) : mark);
}

/* Whether they are the same byte of one value or its negative, so that what they differ by is known. */
static bool are_akin(const FpvBytes *a, unsigned a_byte, const FpvBytes *b, unsigned b_byte)
{
    const FpvMark mark = a->marks[a_byte];
    return fpv_mark_is_real(mark) && !fpv_mark_is_derived(mark) && mark == b->marks[b_byte] &&
           fpv_same_magnitude(a->values[a_byte], b->values[b_byte]);
}

/* Where one operand is a blend with the other, the result is the rest of that blend. */
static bool undo_blend(const Move *move, unsigned byte)
{
    for (unsigned blended = 0; blended < 2; blended++) {
        const FpvBytes *other = &move->in[1 - blended];
        FpvBytes sides[2];
        if (!fpv_unblend(sides, &move->in[blended], byte, move->worker))
            continue;
        for (unsigned side = 0; side < 2; side++) {
            if (sides[side].bits != fpv_byte_of(other, byte) ||
                !(are_akin(&sides[side], 0, other, byte) ||
                  (is_true(&sides[side], 0) && is_true(other, byte))))
                continue;
            fpv_bytes_take(move->out, byte, &sides[1 - side], 0, 1);
            return true;
        }
    }
    return false;
}

/* What is derived from a float may yet be a rounding of it, and stays so. */
static bool follow_exclusive_or(Move *move, unsigned byte)
{
    const FpvMark a = move->in[0].marks[byte], b = move->in[1].marks[byte];
    if (are_akin(&move->in[0], byte, &move->in[1], byte)) {
        move->out->marks[byte] = FPV_MARK_PLAIN;
        return true;
    }
    if (fpv_mark_is_undecided(MAX(a, b)) || fpv_mark_is_derived(a) || fpv_mark_is_derived(b))
        return false;
    if (!move->blend)
        move->blend = fpv_blend(move->in, move->size, move->worker, move->step);
    move->out->marks[byte] = fpv_mark(FPV_BLENDED, byte);
    move->out->values[byte] = move->blend;
    return true;
}

static void mix_byte(Move *move, FpvOpcode opcode, unsigned byte, bool is_cut)
{
    if (opcode == FPV_OP_XOR && follow_exclusive_or(move, byte))
        return;
    const FpvMark derived = fpv_derive(&move->out->values[byte], move->in, 2, byte, 1);
    move->out->marks[byte] = derived ? derived | (is_cut ? FPV_MARK_CUT : 0)
                                     : fpv_use_both_as_integers(move->worker, move->step, move->in, byte, 1);
}

static void follow_logic_byte(Move *move, FpvOpcode opcode, unsigned byte)
{
    const unsigned subject = move->in[0].marks[byte] ? 0 : 1;
    const FpvBytes *value = &move->in[subject], *mask = &move->in[1 - subject];
    const uint8_t bits = fpv_byte_of(mask, byte), neutral = opcode == FPV_OP_AND ? ALL : 0;
    const FpvMark subject_mark = value->marks[byte];
    FpvMark *mark = &move->out->marks[byte];
    if (mask->marks[byte]) {
        mix_byte(move, opcode, byte, true);
    } else if (bits == neutral) {
        fpv_bytes_take(move->out, byte, value, byte, 1);
    } else if (!subject_mark || (opcode != FPV_OP_XOR && bits == ALL - neutral)) {
        *mark = FPV_MARK_PLAIN;
    } else if (fpv_mark_has_sign(subject_mark) && bits == (SIGN ^ neutral)) {
        fpv_bytes_take(move->out, byte, value, byte, 1);
        change_sign(move, opcode, byte);
    } else if (opcode != FPV_OP_XOR && bits == (MAGNITUDE ^ neutral) &&
               (fpv_mark_has_sign(subject_mark) || fpv_mark_is_blend(subject_mark))) {
        *mark = fpv_top_bit_mark(value, byte, move->worker, move->step);
    } else {
        mix_byte(move, opcode, byte, opcode == FPV_OP_AND);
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
    if (move->size < sizeof(float) || !fpv_bytes_are_plain(mask) || (mask->bits & ~sign) != sign - 1 ||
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
    Move move = { out, in, worker, step, size, NULL };
    if (opcode == FPV_OP_XOR &&
        (follow_inversion(&move, in[0], &in[1]) || follow_inversion(&move, in[1], &in[0])))
        return;
    for (unsigned byte = 0; byte < size; byte++)
        if (opcode != FPV_OP_XOR || !undo_blend(&move, byte))
            follow_logic_byte(&move, opcode, byte);
}

/* What lop3 gives where the operands that are not plain are all ones, if their bit is in `ones`, or all
 * zeros. */
static uint64_t look_up(const FpvBytes in[4], unsigned ones)
{
    uint64_t bits[TABLE_OPERANDS], result = 0;
    for (unsigned index = 0; index < TABLE_OPERANDS; index++)
        bits[index] = fpv_bytes_are_plain(&in[index]) ? in[index].bits : -(uint64_t)(ones >> index & 1);
    for (unsigned row = 0; row < 1 << TABLE_OPERANDS; row++)
        if (in[TABLE_OPERANDS].bits >> row & 1)
            result |= (row & 4 ? bits[0] : ~bits[0]) & (row & 2 ? bits[1] : ~bits[1]) &
                      (row & 1 ? bits[2] : ~bits[2]);
    return (uint32_t)result;
}

/* With its plain operands filled in, a select or a swap is a constant, xor each other operand under a mask.
 */
bool fpv_follow_truth_table(FpvBytes *out, const FpvBytes in[4], FpvWorker *worker, const FpvStep *step)
{
    const uint64_t constant = look_up(in, 0);
    uint64_t masks[TABLE_OPERANDS];
    for (unsigned index = 0; index < TABLE_OPERANDS; index++)
        masks[index] = look_up(in, 1U << index) ^ constant;
    for (unsigned ones = 0; ones < 1 << TABLE_OPERANDS; ones++)
        if (look_up(in, ones) !=
            (constant ^ (ones & 1 ? masks[0] : 0) ^ (ones & 2 ? masks[1] : 0) ^ (ones & 4 ? masks[2] : 0)))
            return false;
    *out = (FpvBytes){ .bits = constant };
    for (unsigned index = 0; index < TABLE_OPERANDS; index++) {
        FpvBytes terms[2] = { *out, { .bits = in[index].bits & masks[index] } };
        fpv_follow_logic(&terms[1], (FpvBytes[]){ in[index], { .bits = masks[index] } }, worker, step,
                         FPV_OP_AND, sizeof(uint32_t));
        *out = (FpvBytes){ .bits = terms[0].bits ^ terms[1].bits };
        fpv_follow_logic(out, terms, worker, step, FPV_OP_XOR, sizeof(uint32_t));
    }
    return true;
}
