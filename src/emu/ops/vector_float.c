/* Vector handlers for f32 and f64 arithmetic rounded to nearest, where the host's IEEE result is the GPU's.
 * A warp with a result for which it may not be, a NaN or under .ftz one at the edge of the normal range,
 * goes to the general handler. */
#include "emu/ops/vector.h"

#include <float.h>
#include <tgmath.h>

#define IS_NUMBER(x) ((x) == (x))
#define IS_ZERO_OR_CLEARLY_NORMAL(x) (((x) == 0) | (fabsf(x) > FLT_MIN))

FPV_INLINE float flushed(float x)
{
    return fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

/* `expression` is in x, y and z, which are the sources as `read` gives them. */
#define KEPT(source) (source)
#define READING(read, expression)                                                                            \
    ({                                                                                                       \
        G_GNUC_UNUSED const __typeof__(a) x = read(a), y = read(b), z = read(c);                             \
        expression;                                                                                          \
    })
#define ARITHMETIC(name, expression)                                                                         \
    FPV_CHECKED(name##_f32, fpv_run_float, float, float, READING(KEPT, expression), IS_NUMBER)               \
    FPV_CHECKED(name##_ftz, fpv_run_float, float, float, READING(flushed, expression),                       \
                IS_ZERO_OR_CLEARLY_NORMAL)                                                                   \
    FPV_CHECKED(name##_f64, fpv_run_float, double, double, READING(KEPT, expression), IS_NUMBER)

/* Multiplying by -1 or 1 is exact. */
#define SIGN(source) (step->instruction->sources[source].negated ? -1 : 1)

// clang-format off
ARITHMETIC(add, x + y)
ARITHMETIC(subtract, x - y)
ARITHMETIC(multiply, x * y)
ARITHMETIC(divide, x / y)
ARITHMETIC(reciprocal, 1 / x)
ARITHMETIC(root, sqrt(x))
ARITHMETIC(negate, -x)
ARITHMETIC(magnitude, fabs(x))
ARITHMETIC(fused, fma(x, y, z))
ARITHMETIC(fused_signed, fma(x * SIGN(0), y * SIGN(1), z * SIGN(2)))
/* Zeros, whose signs matter, and NaNs give a NaN here, and so go to the general handler. */
ARITHMETIC(least, x < y ? x : x > y || (a == b && x != 0) ? y : NAN)
ARITHMETIC(greatest, x > y ? x : x < y || (a == b && x != 0) ? y : NAN)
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
