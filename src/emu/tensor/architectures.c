/* Each architecture's tensor cores. The figures for sm_90 are from tests/tensor/on_gpu.c. The others are
 * from Khattak and Mikaitis, "Accurate Models of NVIDIA Tensor Cores" (arXiv 2512.07004), whose recordings
 * they reproduce, and from MMA-Sim (arXiv 2511.10909). */
#include "emu/tensor/tensor.h"

/* Hopper's wgmma has the short sums too. */
typedef enum { FP8_SHORT_SUMS, FP8_WIDENED, FP8_FULL_SUMS } Fp8Method;

enum { SHORT_SUM_BITS = 13 };

typedef struct {
    int target;
    unsigned block_bytes; /* of a row of A */
    int kept_bits, lowest_f32_exponent, lowest_f16_exponent;
    Fp8Method fp8;
    bool is_recorded;
} TensorCore;

/* clang-format off */
static const TensorCore cores[] = {
    {  80, 16, 24, -132, -20, FP8_SHORT_SUMS, true  }, /* A100; it has no fp8 */
    {  86, 16, 24, -132, -20, FP8_SHORT_SUMS, true  }, /* A2; likewise */
    {  89, 16, 24, -132, -20, FP8_SHORT_SUMS, true  }, /* L40S */
    {  90, 32, 25, -133, -21, FP8_WIDENED,    true  }, /* H100 */
    { 100, 32, 25, -133, -21, FP8_WIDENED,    true  }, /* B200 */
    { 120, 32, 25, -133, -21, FP8_FULL_SUMS,  false },
};
/* clang-format on */

/* One without a row takes the last before it, or the first. */
static const TensorCore *core_of(int target)
{
    const TensorCore *core = cores + G_N_ELEMENTS(cores) - 1;
    while (core > cores && core->target > target)
        core--;
    return core;
}

FpvAdder fpv_tensor_adder(const FpvInstruction *product, int target)
{
    const TensorCore *core = core_of(target);
    const FpvMatrixInfo *matrix = &product->matrix;
    const unsigned depth = fpv_product_depth(matrix);
    /* ptxas works in f32 where only one of C and D is f16, and makes two products of a tf32 wmma. */
    const FpvType type = product->type == matrix->c_type ? product->type : FPV_F32;
    const Fp8Method fp8 = !fpv_is_byte_float(product->source_type) ? FP8_FULL_SUMS
                          : fpv_is_warpgroup_product(matrix)       ? FP8_SHORT_SUMS
                                                                   : core->fp8;
    const bool is_halved =
        fp8 == FP8_WIDENED || (product->source_type == FPV_TF32 && product->modifiers & FPV_MOD_WMMA);
    const unsigned most = core->block_bytes / (unsigned)fpv_types[product->source_type].size_bytes;
    const int kept_bits = fp8 == FP8_SHORT_SUMS ? SHORT_SUM_BITS : core->kept_bits;
    return (FpvAdder){ .block = MIN(depth >> is_halved, most),
                       .kept_bits = kept_bits,
                       .lowest_exponent =
                           type == FPV_F16 ? core->lowest_f16_exponent : core->lowest_f32_exponent,
                       .type = type,
                       .precision = MIN(fpv_types[type].precision, kept_bits + 1),
                       .is_widened = fp8 == FP8_WIDENED };
}

/* The published recordings are of dense products with one type of factor and one of sum, 32 bytes deep. Those
 * of tf32 are of the instruction of half that depth. */
static bool is_published_form(const FpvInstruction *product)
{
    const FpvMatrixInfo *matrix = &product->matrix;
    return !matrix->is_sparse && product->type != FPV_F64 && product->type == matrix->c_type &&
           product->source_type == matrix->b_type &&
           (product->source_type == FPV_TF32 || matrix->k * fpv_types[product->source_type].size_bytes == 32);
}

const char *fpv_mma_doubt(const FpvInstruction *product, int target)
{
    const TensorCore *core = core_of(target);
    /* PTX defines a sum of integers, but not at which points it saturates. */
    if (target == FPV_MEASURED_TENSOR_TARGET ||
        (product->type == FPV_I32 && !(product->modifiers & FPV_MOD_SATFINITE)))
        return NULL;
    if (core->target != target || !core->is_recorded)
        return "no recording confirms how this architecture's tensor cores round";
    return product->type != FPV_I32 && is_published_form(product)
               ? NULL
               : "no recording confirms how this architecture's tensor cores round in this form";
}

/* For each architecture in the table, the machine code loads elements of 2 and 4 bytes to the same lanes. */
const char *fpv_fragment_doubt(const FpvInstruction *access, int target)
{
    const size_t size = fpv_types[access->type].size_bytes;
    return target == FPV_MEASURED_TENSOR_TARGET ||
                   (core_of(target)->target == target && (size == 2 || size == 4))
               ? NULL
               : "which lane holds which element of this fragment was measured on sm_90 only";
}
