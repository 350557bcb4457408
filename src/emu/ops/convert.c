/* cvt, a lane at a time. */
#include "emu/ops/gpu_float.h"
#include "emu/ops/handlers.h"
#include "num/integer.h"

static uint64_t integer_from_integer(const FpvInstruction *instruction, uint64_t a)
{
    const __int128 value = fpv_integer_value(instruction->source_type, a),
                   lowest = -(__int128)fpv_integer_limit(instruction->type, true),
                   highest = fpv_integer_limit(instruction->type, false);
    return (uint64_t)(instruction->modifiers & FPV_MOD_SAT ? CLAMP(value, lowest, highest) : value);
}

static uint64_t integer_from_float(const FpvInstruction *instruction, uint64_t a)
{
    const unsigned bits = fpv_type_bits(instruction->type);
    if (fpv_is_nan(instruction->source_type, a) && (instruction->source_type == FPV_F64 || bits == 64))
        return UINT64_C(1) << (bits - 1);
    return fpv_float_to_int(instruction->type, instruction->source_type, a, instruction->rounding);
}

/* Conversions that touch f64 keep the sign and the high bits of the payload. bf16 widens by a shift. */
static uint64_t converted_nan(FpvType to, FpvType from, uint64_t a)
{
    if (from == FPV_BF16 && to == FPV_F32)
        return a << 16;
    if (to == FPV_TF32)
        return fpv_gpu_nan(FPV_F32) >> 13 << 13;
    if (to != FPV_F64 && from != FPV_F64)
        return fpv_gpu_nan(to);
    const int from_fraction = fpv_types[from].precision - 1, to_fraction = fpv_types[to].precision - 1;
    const uint64_t payload = a << (64 - from_fraction) >> (64 - to_fraction);
    return (a & fpv_float_sign_bit(from) ? fpv_float_sign_bit(to) : 0) | fpv_float_nan(to) | payload;
}

static uint64_t float_from_float(const FpvInstruction *instruction, uint64_t a)
{
    const FpvType to = instruction->type, from = instruction->source_type;
    if (fpv_is_nan(from, a) && instruction->modifiers & FPV_MOD_FTZ && from != FPV_F64)
        return converted_nan(to, FPV_F32, fpv_gpu_nan(FPV_F32)); /* flushing is an f32 operation of its own */
    if (fpv_is_nan(from, a))
        return converted_nan(to, from, a);
    if (instruction->modifiers & FPV_MOD_INTEGRAL)
        a = fpv_float_round_to_integral(from, a, instruction->rounding);
    unsigned flags = 0;
    const uint64_t result = fpv_float_convert(to, from, a, instruction->rounding, &flags);
    const bool flushes =
        instruction->modifiers & FPV_MOD_FTZ && to == FPV_F32 && flags & FPV_FLOAT_TINY_ROUNDED;
    if (flushes)
        return result & fpv_float_sign_bit(to);
    return instruction->modifiers & FPV_MOD_SATFINITE ? fpv_float_saturate(to, result) : result;
}

/* cvt.rna.tf32 is done in integers: it masks a NaN, and .satfinite steps it down as it does an infinity. */
static uint64_t truncated_nan(const FpvInstruction *instruction, uint64_t a)
{
    return ((a >> 13) - (instruction->modifiers & FPV_MOD_SATFINITE ? 1 : 0)) << 13;
}

uint64_t fpv_convert_element(const FpvInstruction *instruction, uint64_t a)
{
    const FpvType to = instruction->type, from = instruction->source_type;
    a = fpv_low_bits(a, fpv_type_bits(from));
    /* The hardware's conversion to f16 ignores .ftz, which shows when it rounds away from zero. */
    if (instruction->modifiers & FPV_MOD_FTZ && from == FPV_F32 && to != FPV_F16)
        a = fpv_flush_subnormal(from, a);
    if (instruction->rounding == FPV_ROUND_NEAREST_AWAY && fpv_is_nan(from, a))
        return truncated_nan(instruction, a);
    if (!fpv_types[to].is_float)
        return fpv_extend_type(
            (fpv_types[from].is_float ? integer_from_float : integer_from_integer)(instruction, a), to);
    return fpv_clamp_float(instruction, fpv_types[from].is_float
                                            ? float_from_float(instruction, a)
                                            : fpv_float_from_int(to, from, a, instruction->rounding, NULL));
}

void fpv_run_convert(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *instruction = step->instruction;
    FPV_EACH_LANE(lane, active) {
        uint64_t result = fpv_convert_element(instruction, fpv_source(warp, step, 0, lane));
        if (instruction->modifiers & FPV_MOD_PACKED)
            result = result << 16 | fpv_convert_element(instruction, fpv_source(warp, step, 1, lane));
        fpv_set_destination(warp, step, 0, lane, result);
    }
}
