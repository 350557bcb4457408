/* Each PTX instruction as ptxas builds it around the special function unit. */
#include "emu/approx/approx.h"

#include "emu/approx/unit.h"
#include "emu/ops/gpu_float.h"

#include <float.h>
#include <math.h>

enum { MEASURED_TARGET = 90 };

/* Lifts a subnormal into the unit's range; and above `large`, a reciprocal would be subnormal. */
static const float lift = 0x1p24F, large = 0x1p126F;

static uint32_t to_bits(float value)
{
    return isnan(value) ? FPV_UNIT_NAN : fpv_single_bits(value);
}

static float through(uint32_t (*unit)(uint32_t), float x)
{
    return fpv_bits_single(unit(to_bits(x)));
}

static bool is_tiny(float x)
{
    return fabsf(x) < FLT_MIN;
}

/* FMUL.FTZ. The product is exact in a double, and is flushed if it is still tiny when rounded to 24 bits. */
static float multiply_ftz(float a, float b)
{
    double product = (double)(is_tiny(a) ? a * 0 : a) * (is_tiny(b) ? b * 0 : b);
    return (float)(fabs(product) < FLT_MIN * (1 - 0x1p-25) ? product * 0 : product);
}

/* x / 2 pi, rounded toward zero. What is subnormal here is zero to the unit, however it rounds. */
static uint32_t to_turns(uint64_t x)
{
    const uint64_t beyond_f32 = (UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG)) - 1;
    double product = (double)fpv_bits_single(x) * 0.15915494F;
    return to_bits((float)fpv_bits_double(fpv_double_bits(product) & ~beyond_f32));
}

/* The unit works in f32 and truncates to the narrower type, though past its range it gives infinity. */
static uint64_t through_narrow(uint32_t (*unit)(uint32_t), FpvType type, uint64_t x)
{
    double result = through(unit, (float)fpv_float_to_double(type, x));
    if (isnan(result))
        return fpv_gpu_nan(type);
    if (ilogb(result) > fpv_types[type].max_exponent)
        result *= INFINITY;
    return fpv_float_from_double(type, result, FPV_ROUND_ZERO);
}

static uint64_t through_high(uint32_t (*unit)(uint32_t), uint64_t x)
{
    return (uint64_t)unit((uint32_t)(x >> 32)) << 32;
}

static float ex2_with_subnormals(float x)
{
    if (!(x < -126))
        return through(fpv_unit_ex2, x);
    float root = through(fpv_unit_ex2, x * 0.5F);
    return root * root;
}

static float lg2_with_subnormals(float x)
{
    return is_tiny(x) ? through(fpv_unit_lg2, x * lift) - 24 : through(fpv_unit_lg2, x);
}

static float rcp_with_subnormals(float x)
{
    float scale = fabsf(x) > large ? 0.25F : is_tiny(x) ? lift : 1;
    return scale * through(fpv_unit_rcp, x * scale);
}

static float root_with_subnormals(uint32_t (*unit)(uint32_t), float x, float undo_lift)
{
    return is_tiny(x) ? through(unit, x * lift) * undo_lift : through(unit, x);
}

/* One third-order step from the unit's 20 bits, for a positive normal x. */
static double refined_rsqrt(double x)
{
    double guess = fpv_bits_double(through_high(fpv_unit_rsqrt_high, fpv_double_bits(x)));
    double residual = fma(x, -(guess * guess), 1);
    return fma(fma(residual, 0.375, 0.5), guess * residual, guess);
}

static uint64_t rsqrt_f64_with_subnormals(uint64_t bits)
{
    const uint64_t quiet = UINT64_C(1) << 51;
    double x = fpv_bits_double(bits);
    if (isnan(x) || x < 0)
        return isnan(x) ? bits | quiet : fpv_gpu_nan(FPV_F64);
    if (x == 0 || isinf(x))
        return fpv_double_bits(1 / x);
    return fpv_double_bits(x < DBL_MIN ? refined_rsqrt(x * 0x1p54) * 0x1p27 : refined_rsqrt(x));
}

#define UNARY(name, result)                                                                                  \
    static uint64_t name(uint64_t a, G_GNUC_UNUSED uint64_t b)                                               \
    {                                                                                                        \
        return result;                                                                                       \
    }

UNARY(ex2_f32, to_bits(ex2_with_subnormals(fpv_bits_single(a))))
UNARY(lg2_f32, to_bits(lg2_with_subnormals(fpv_bits_single(a))))
UNARY(rcp_f32, to_bits(rcp_with_subnormals(fpv_bits_single(a))))
UNARY(rsqrt_f32, to_bits(root_with_subnormals(fpv_unit_rsqrt, fpv_bits_single(a), 0x1p12F)))
UNARY(sqrt_f32, to_bits(root_with_subnormals(fpv_unit_sqrt, fpv_bits_single(a), 0x1p-12F)))
UNARY(ex2_ftz_f32, fpv_unit_ex2(a))
UNARY(lg2_ftz_f32, fpv_unit_lg2(a))
UNARY(rcp_ftz_f32, fpv_unit_rcp(a))
UNARY(rsqrt_ftz_f32, fpv_unit_rsqrt(a))
UNARY(sqrt_ftz_f32, fpv_unit_sqrt(a))
UNARY(sin_f32, fpv_unit_sin(to_turns(a)))
UNARY(cos_f32, fpv_unit_cos(to_turns(a)))
UNARY(tanh_f32, fpv_unit_tanh(a))
UNARY(rcp_ftz_f64, through_high(fpv_unit_rcp_high, a))
UNARY(rsqrt_ftz_f64, through_high(fpv_unit_rsqrt_high, a))
UNARY(rsqrt_f64, rsqrt_f64_with_subnormals(a))
UNARY(ex2_f16, through_narrow(fpv_unit_ex2, FPV_F16, a))
UNARY(ex2_ftz_bf16, through_narrow(fpv_unit_ex2, FPV_BF16, a))
UNARY(tanh_f16, through_narrow(fpv_unit_tanh, FPV_F16, a))
UNARY(tanh_bf16, through_narrow(fpv_unit_tanh, FPV_BF16, a))

/* Division is a times the reciprocal of b, after both are scaled where b is out of the unit's range. */
static uint64_t divide_scaled(uint64_t a, uint64_t b, float scale)
{
    return to_bits(fpv_bits_single(a) * scale * through(fpv_unit_rcp, fpv_bits_single(b) * scale));
}

static uint64_t div_f32(uint64_t a, uint64_t b)
{
    return divide_scaled(a, b, is_tiny(fpv_bits_single(b)) ? lift : 1);
}

static uint64_t div_full_f32(uint64_t a, uint64_t b)
{
    return fabsf(fpv_bits_single(b)) > large ? divide_scaled(a, b, 0.25F) : div_f32(a, b);
}

static uint64_t div_ftz_f32(uint64_t a, uint64_t b)
{
    return to_bits(multiply_ftz(fpv_bits_single(a), fpv_bits_single(fpv_unit_rcp(b))));
}

static uint64_t div_full_ftz_f32(uint64_t a, uint64_t b)
{
    if (fabsf(fpv_bits_single(b)) > large)
        return div_ftz_f32(to_bits(multiply_ftz(fpv_bits_single(a), 0.25F)),
                           to_bits(fpv_bits_single(b) * 0.25F));
    return div_ftz_f32(a, b);
}

static const struct {
    FpvOpcode opcode;
    FpvType type;
    uint64_t accuracy;
    FpvApproxFunction plain, ftz; /* NULL where PTX lacks the form */
} models[] = {
    { FPV_OP_EX2, FPV_F32, FPV_MOD_APPROX, ex2_f32, ex2_ftz_f32 },
    { FPV_OP_LG2, FPV_F32, FPV_MOD_APPROX, lg2_f32, lg2_ftz_f32 },
    { FPV_OP_RCP, FPV_F32, FPV_MOD_APPROX, rcp_f32, rcp_ftz_f32 },
    { FPV_OP_RSQRT, FPV_F32, FPV_MOD_APPROX, rsqrt_f32, rsqrt_ftz_f32 },
    { FPV_OP_SQRT, FPV_F32, FPV_MOD_APPROX, sqrt_f32, sqrt_ftz_f32 },
    { FPV_OP_SIN, FPV_F32, FPV_MOD_APPROX, sin_f32, sin_f32 },
    { FPV_OP_COS, FPV_F32, FPV_MOD_APPROX, cos_f32, cos_f32 },
    { FPV_OP_TANH, FPV_F32, FPV_MOD_APPROX, tanh_f32, NULL },
    { FPV_OP_DIV, FPV_F32, FPV_MOD_APPROX, div_f32, div_ftz_f32 },
    { FPV_OP_DIV, FPV_F32, FPV_MOD_FULL, div_full_f32, div_full_ftz_f32 },
    { FPV_OP_RCP, FPV_F64, FPV_MOD_APPROX, NULL, rcp_ftz_f64 },
    { FPV_OP_RSQRT, FPV_F64, FPV_MOD_APPROX, rsqrt_f64, rsqrt_ftz_f64 },
    { FPV_OP_EX2, FPV_F16, FPV_MOD_APPROX, ex2_f16, NULL },
    { FPV_OP_EX2, FPV_BF16, FPV_MOD_APPROX, NULL, ex2_ftz_bf16 },
    { FPV_OP_TANH, FPV_F16, FPV_MOD_APPROX, tanh_f16, NULL },
    { FPV_OP_TANH, FPV_BF16, FPV_MOD_APPROX, tanh_bf16, NULL },
};

FpvApproxModel fpv_approx_model(const FpvInstruction *instruction, int target)
{
    FpvApproxModel model = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        if (models[i].opcode == instruction->opcode && models[i].type == instruction->type &&
            instruction->modifiers & models[i].accuracy)
            model.apply = instruction->modifiers & FPV_MOD_FTZ ? models[i].ftz : models[i].plain;
    if (target != MEASURED_TARGET)
        model.doubt = "its bits were measured only on sm_90";
    return model;
}
