/* mma and wmma.mma: the fragments gathered into matrices, and each element of D worked out from them. */
#include "emu/ops/handlers.h"
#include "emu/tensor/layout.h"
#include "emu/tensor/tensor.h"

enum { MAX_LINES = 32, MAX_DEPTH = 16, MAX_ACCUMULATORS = 8 };

/* A's rows, or B's columns. */
typedef struct {
    uint64_t bits[MAX_LINES][MAX_DEPTH];
    FpvTerm terms[MAX_LINES][MAX_DEPTH];
} Lines;

const char *fpv_mma_doubt(const FpvInstruction *instruction, int target)
{
    if (target != FPV_MEASURED_TENSOR_TARGET)
        return "the tensor cores' rounding was measured on sm_90 only";
    if (instruction->modifiers & FPV_MOD_SATFINITE)
        return "a saturating product has not been measured";
    return NULL;
}

static uint64_t element_of(const FpvWarp *warp, const FpvStep *step, unsigned first_source, FpvType type,
                           unsigned lane, unsigned element)
{
    if (fpv_elements_per_register(type) == 1)
        return fpv_source(warp, step, first_source + element, lane);
    return fpv_source(warp, step, first_source + element / 2, lane) >> 16 * (element % 2) & 0xffff;
}

static FpvMatrixCell cell_of(const FpvStep *step, FpvMatrixRole role, unsigned lane, unsigned element)
{
    return ((const FpvFragmentMaps *)step->detail)->cells[role][element][lane];
}

static void gather_lines(Lines *lines, const FpvWarp *warp, const FpvStep *step, FpvMatrixRole role)
{
    const FpvInstruction *instruction = step->instruction;
    const bool is_a = role == FPV_MATRIX_A;
    for (unsigned element = 0; element < fpv_fragment_length(instruction, role); element++) {
        FPV_ALL_LANES(lane) {
            const FpvMatrixCell cell = cell_of(step, role, lane, element);
            const unsigned line = is_a ? cell.row : cell.column, depth = is_a ? cell.column : cell.row;
            const uint64_t bits = element_of(warp, step, is_a ? 0 : instruction->matrix.a_count,
                                             instruction->source_type, lane, element);
            lines->bits[line][depth] = bits;
            lines->terms[line][depth] = fpv_term_of(instruction->source_type, bits);
        }
    }
}

/* f64 is a chain of ordinary fused multiply-adds. */
static uint64_t chained_sum(const FpvInstruction *mma, const uint64_t *a, const uint64_t *b, uint64_t c,
                            const char **doubt)
{
    FpvOperand plain[3] = { 0 };
    const FpvInstruction fma = {
        .opcode = FPV_OP_FMA, .type = FPV_F64, .rounding = mma->rounding, .source_count = 3, .sources = plain
    };
    for (unsigned depth = 0; depth < mma->matrix.k; depth++)
        c = fpv_float_element(&fma, (uint64_t[]){ a[depth], b[depth], c }, doubt);
    return c;
}

static uint64_t converted(FpvType to, FpvType from, uint64_t bits)
{
    return to == from ? bits
                      : fpv_convert_element(&(FpvInstruction){ .type = to, .source_type = from }, bits);
}

/* ptxas makes two products of a tf32 wmma, and works in f32 where only one of C and D is f16. */
static uint64_t blocked_sum(const FpvInstruction *mma, const FpvTerm *a, const FpvTerm *b, uint64_t c)
{
    const unsigned block =
        mma->source_type == FPV_TF32 && mma->modifiers & FPV_MOD_WMMA ? mma->matrix.k / 2 : mma->matrix.k;
    const FpvType type = mma->type == mma->matrix.c_type ? mma->type : FPV_F32;
    uint64_t sum = converted(type, mma->matrix.c_type, c);
    for (unsigned depth = 0; depth < mma->matrix.k; depth += block)
        sum = fpv_tensor_dot(type, a + depth, b + depth, block, fpv_term_of(type, sum));
    return converted(mma->type, type, sum);
}

void fpv_run_mma(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *mma = step->instruction;
    if (active != FPV_EVERY_LANE) {
        fpv_warp_fail(warp, step, (unsigned)__builtin_ctz(active), FPV_ERROR_DEVICE,
                      "%s needs all 32 lanes of a warp", mma->spelling);
        return;
    }
    Lines a, b;
    gather_lines(&a, warp, step, FPV_MATRIX_A);
    gather_lines(&b, warp, step, FPV_MATRIX_B);
    const unsigned run = fpv_elements_per_register(mma->type),
                   length = fpv_fragment_length(mma, FPV_MATRIX_C);
    const char *doubt = NULL;
    FPV_ALL_LANES(lane) {
        uint64_t registers[MAX_ACCUMULATORS] = { 0 };
        for (unsigned element = 0; element < length; element++) {
            const FpvMatrixCell cell = cell_of(step, FPV_MATRIX_C, lane, element);
            const uint64_t c = element_of(warp, step, mma->matrix.a_count + mma->matrix.b_count,
                                          mma->matrix.c_type, lane, element);
            const uint64_t d = mma->type == FPV_F64
                                   ? chained_sum(mma, a.bits[cell.row], b.bits[cell.column], c, &doubt)
                                   : blocked_sum(mma, a.terms[cell.row], b.terms[cell.column], c);
            registers[run == 2 ? element / 2 : element] |= d << 16 * (element & (run - 1));
        }
        for (unsigned index = 0; index < mma->destination_count; index++)
            fpv_set_destination(warp, step, index, lane, registers[index]);
    }
    if (doubt)
        fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER, doubt);
}
