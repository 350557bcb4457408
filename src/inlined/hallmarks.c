#include "inlined/claim.h"

/* Fitted coefficients, which nobody writes by chance, as one may ln 2 or a term of a Taylor series. Every
 * function that has any in CUDA 11.8 or 13 is here, so that a body which is not recognised is at least
 * noticed. */
static const FpvHallmark hallmarks[] = {
    { FPV_F32, { 0x3bbb989d }, "exp" },
    { FPV_F32, { 0x3c57fa62 }, "exp10" },
    { FPV_F32, { 0x3ab5ebe6, 0x3e2aa9f6 }, "expm1" },
    { FPV_F32, { 0x3e055027, 0x3e2ad8b9 }, "log" },
    { FPV_F32, { 0x3dc6b27f, 0x3e520bf4 }, "log2" },
    { FPV_F32, { 0x3d39bf78, 0x3e2a68dd }, "log1p asinh acosh atanh" },
    { FPV_F32, { 0x3a2c32e4, 0x391fcb8e, 0x3b18f0fe }, "pow" },
    { FPV_F32, { 0x394d4153, 0x3ab607ed }, "sin cos" },
    { FPV_F32, { 0x3e089438 }, "tan" },
    { FPV_F32, { 0x3f17acc9, 0x3e684e12 }, "sinpi cospi" },
    { FPV_F32, { 0x3c99ca97, 0x3c8b1abb, 0x3d53f941 }, "asin acos" },
    { FPV_F32, { 0x3b2090aa }, "atan" },
    { FPV_F32, { 0x3b33710b, 0x3f52c7ea }, "atan2" },
    { FPV_F32, { 0x363d0ada, 0x4b40007d }, "sinh cosh" },
    { FPV_F32, { 0x3c80f082, 0x3e085941 }, "tanh" },
    { FPV_F32, { 0x38eb4c3a, 0x3baad5ea }, "erf" },
    { FPV_F32, { 0x3a69a091 }, "erfc erfcx normcdf" },
    { FPV_F32, { 0x2f8a6370, 0x427c73f1 }, "erfinv erfcinv normcdfinv" },
    { FPV_F32, { 0x3a8c9f66, 0x3a8aa19e }, "tgamma" },
    { FPV_F32, { 0x3b6b1c86, 0x3b3d05b7 }, "lgamma" },
    { FPV_F32, { 0x4056fe93, 0x3fca3ba2 }, "" }, /* j0, j1, y0 and y1 */
    { FPV_F32, { 0x3eb28ba6, 0x3f00bcd4 }, "" }, /* cyl_bessel_i0 and i1 */

    { FPV_F64, { 0x3e5ade1569ce2bdf, 0x3f2a01a014761f65 }, "exp exp2 exp10 cosh" },
    { FPV_F64, { 0x3e21f4076acd15b6 }, "expm1 sinh" },
    { FPV_F64, { 0x3eb1380b3ae80f1e, 0x3f3c71c72d1b5154 }, "log" },
    { FPV_F64, { 0x3eb372fb2fbe14b5 }, "log1p asinh acosh atanh" },
    { FPV_F64, { 0x3eb0f5ff7d2cafe2, 0x3f3c71c7258a578b }, "pow" },
    { FPV_F64, { 0x3de5db65f9785eba, 0x3da8ff8320fd8164 }, "sin cos sinpi cospi" },
    { FPV_F64, { 0x3ee48dac2799bcb9 }, "tan" },
    { FPV_F64, { 0x3fb0066bdc1895e9, 0x3ec715b371155f70 }, "asin acos" },
    { FPV_F64, { 0x3ef53e1d2a25ff7e }, "atan atan2" },
    { FPV_F64, { 0x3d6b4c75ab274c53 }, "sinh" },
    { FPV_F64, { 0x3ef0bc46e2f5e964, 0x3e5ae904a4741b81 }, "tanh erf" },
    { FPV_F64, { 0x3cf0679afba6f279 }, "erf" },
    { FPV_F64, { 0x3df8774ad4e0bfd7 }, "erfc erfcx normcdf" },
    { FPV_F64, { 0x3cfde4acfd9e26ba, 0x3f4fa4d2ad8f904d }, "erfinv erfcinv normcdfinv" },
    { FPV_F64, { 0x3e381b4960fcf5c9 }, "tgamma" },
    { FPV_F64, { 0x3e452636124338b3 }, "lgamma" },
    { FPV_F64, { 0x40d115cb8c11a9dc, 0x418da26b212fdc9a }, "" }, /* j0, j1, y0 and y1 */
    { FPV_F64, { 0x41f2f851fc237b1d, 0x41d8729da7e5a092 }, "" }, /* cyl_bessel_i0 and i1 */
};

const FpvHallmark *fpv_hallmark_of(FpvOperand operand)
{
    if (operand.kind != FPV_OPERAND_IMMEDIATE || operand.bits < 32)
        return NULL;
    const uint64_t magnitude = fpv_low_bits(operand.value, operand.bits - 1);
    for (const FpvHallmark *row = hallmarks; magnitude && row < hallmarks + G_N_ELEMENTS(hallmarks); row++)
        for (unsigned i = 0; i < G_N_ELEMENTS(row->magnitudes); i++)
            if (row->magnitudes[i] == magnitude && fpv_type_bits(row->type) == operand.bits)
                return row;
    return NULL;
}

/* A little above CUDA's documented bounds, which count from the correctly rounded result. */
double fpv_library_tolerance_ulps(FpvRealOp op, FpvType type, double result)
{
    switch (op) {
    case FPV_REAL_LOG:
    case FPV_REAL_LOG2:
    case FPV_REAL_LOG1P: return 2;
    case FPV_REAL_EXP:
    case FPV_REAL_SIN:
    case FPV_REAL_COS:
    case FPV_REAL_TANH:
    case FPV_REAL_ERF: return 3;
    case FPV_REAL_ERFC:
    case FPV_REAL_ERFCX:
    case FPV_REAL_ERFINV:
    case FPV_REAL_ERFCINV:
    case FPV_REAL_NORMCDF:
    case FPV_REAL_NORMCDFINV:
    case FPV_REAL_TGAMMA:
    case FPV_REAL_LGAMMA: return 11;
    /* Triton contracts the sums that keep powf's logarithm exact, and that error grows with the result's. */
    case FPV_REAL_POW:
        return 5 + (type == FPV_F32 && isnormal(result) ? fmin(fabs(log2(fabs(result))), 150) : 0);
    default: return 5;
    }
}
