/* Vector handlers for f32 and f64 arithmetic rounded to nearest, where the host's IEEE result is the GPU's.
 * A warp with a result for which it may not be, a NaN or under .ftz one at the edge of the normal range,
 * goes to the general handler. */
#include "emu/ops/vector.h"

#include <float.h>
#include <math.h>

#define IS_NUMBER(x) ((x) == (x))
#define IS_ZERO_OR_CLEARLY_NORMAL(x) (((x) == 0) | (fabsf(x) > FLT_MIN))

FPV_INLINE float flushed(float x)
{
    return fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

#define KEPT(x) (x)
#define ARITHMETIC(name, EXPRESSION)                                                                         \
    FPV_CHECKED(name##_f32, fpv_run_float, float, float, EXPRESSION(KEPT, f), IS_NUMBER)                     \
    FPV_CHECKED(name##_ftz, fpv_run_float, float, float, EXPRESSION(flushed, f), IS_ZERO_OR_CLEARLY_NORMAL)  \
    FPV_CHECKED(name##_f64, fpv_run_float, double, double, EXPRESSION(KEPT, ), IS_NUMBER)

/* Multiplying by -1 or 1 is exact. */
#define SIGNED(read, x, source) (read(x) * (step->instruction->sources[source].negated ? -1 : 1))

// clang-format off
#define ADD(read, f) (read(a) + read(b))
#define SUBTRACT(read, f) (read(a) - read(b))
#define MULTIPLY(read, f) (read(a) * read(b))
#define DIVIDE(read, f) (read(a) / read(b))
#define RECIPROCAL(read, f) (1 / read(a))
#define ROOT(read, f) sqrt##f(read(a))
#define NEGATE(read, f) (-read(a))
#define MAGNITUDE(read, f) fabs##f(read(a))
#define FUSED(read, f) fma##f(read(a), read(b), read(c))
#define FUSED_SIGNED(read, f) fma##f(SIGNED(read, a, 0), SIGNED(read, b, 1), SIGNED(read, c, 2))
/* Zeros, whose signs matter, and NaNs give a NaN here, and so go to the general handler. */
#define LEAST(read, f) (read(a) < read(b) ? read(a) : read(a) > read(b) || (a == b && read(a) != 0) ? read(b) : NAN)
#define GREATEST(read, f) (read(a) > read(b) ? read(a) : read(a) < read(b) || (a == b && read(a) != 0) ? read(b) : NAN)

ARITHMETIC(add, ADD)
ARITHMETIC(subtract, SUBTRACT)
ARITHMETIC(multiply, MULTIPLY)
ARITHMETIC(divide, DIVIDE)
ARITHMETIC(reciprocal, RECIPROCAL)
ARITHMETIC(root, ROOT)
ARITHMETIC(negate, NEGATE)
ARITHMETIC(magnitude, MAGNITUDE)
ARITHMETIC(fused, FUSED)
ARITHMETIC(fused_signed, FUSED_SIGNED)
ARITHMETIC(least, LEAST)
ARITHMETIC(greatest, GREATEST)
FPV_CHECKED(f64_from_f32, fpv_run_convert, double, float, a, IS_NUMBER)
FPV_CHECKED(f32_from_f64, fpv_run_convert, float, double, a, IS_NUMBER)
FPV_LANEWISE(f32_from_i32, float, int32_t, int32_t, int32_t, a)
FPV_LANEWISE(f64_from_i32, double, int32_t, int32_t, int32_t, a)

#define ROW(name) { name##_f32, name##_ftz, name##_f64 }
typedef struct { FpvHandler f32, ftz, f64; } FloatHandlers;
static const FloatHandlers rows[FPV_OP_COUNT] = {
    [FPV_OP_ADD] = ROW(add),       [FPV_OP_SUB] = ROW(subtract),   [FPV_OP_MUL] = ROW(multiply),
    [FPV_OP_DIV] = ROW(divide),    [FPV_OP_RCP] = ROW(reciprocal), [FPV_OP_SQRT] = ROW(root),
    [FPV_OP_NEG] = ROW(negate),    [FPV_OP_ABS] = ROW(magnitude),  [FPV_OP_FMA] = ROW(fused),
    [FPV_OP_MIN] = ROW(least),     [FPV_OP_MAX] = ROW(greatest),
};
static const FloatHandlers signed_fma_row = ROW(fused_signed);
// clang-format on

static FpvHandler conversion_handler(const FpvInstruction *instruction)
{
    const FpvType to = instruction->type, from = instruction->source_type;
    if (instruction->modifiers & FPV_MOD_FTZ || instruction->sources[0].bits != fpv_type_bits(from) ||
        instruction->destinations[0].bits != fpv_type_bits(to))
        return NULL;
    if (from == FPV_I32)
        return to == FPV_F32 ? f32_from_i32 : f64_from_i32;
    if (from == FPV_F32 && to == FPV_F64)
        return f64_from_f32;
    return from == FPV_F64 && to == FPV_F32 ? f32_from_f64 : NULL;
}

FpvHandler FPV_SIMD_NAME(fpv_vector_float_handler)(const FpvInstruction *instruction)
{
    if ((instruction->type != FPV_F32 && instruction->type != FPV_F64) ||
        instruction->rounding != FPV_ROUND_NEAREST ||
        instruction->modifiers & ~(FPV_MOD_ROUNDED | FPV_MOD_FUSED | FPV_MOD_FTZ))
        return NULL;
    if (instruction->opcode == FPV_OP_CVT)
        return conversion_handler(instruction);
    const FloatHandlers *row = &rows[instruction->opcode];
    if (instruction->opcode == FPV_OP_FMA &&
        (instruction->sources[0].negated || instruction->sources[1].negated ||
         instruction->sources[2].negated))
        row = &signed_fma_row;
    if (instruction->type == FPV_F64)
        return instruction->modifiers & FPV_MOD_FTZ ? NULL : row->f64;
    return instruction->modifiers & FPV_MOD_FTZ ? row->ftz : row->f32;
}
