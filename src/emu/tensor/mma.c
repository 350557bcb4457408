/* A product of fragments: where its elements are, and its sums of f64. */
#include "emu/ops/handlers.h"
#include "emu/tensor/tensor.h"

FpvProduct *fpv_product_new(const FpvInstruction *instruction, int target)
{
    unsigned total = 0;
    for (FpvMatrixRole role = 0; role < FPV_MATRIX_ROLE_COUNT; role++)
        total += fpv_fragment_length(instruction, role);
    FpvProduct *product = g_malloc(sizeof *product + total * sizeof *product->store);
    product->adder = fpv_tensor_adder(instruction, target);
    FpvMatrixCell(*cells)[FPV_WARP_SIZE] = product->store;
    for (FpvMatrixRole role = 0; role < FPV_MATRIX_ROLE_COUNT; role++) {
        product->lengths[role] = fpv_fragment_length(instruction, role);
        product->cells[role] = cells;
        for (unsigned element = 0; element < product->lengths[role]; element++, cells++)
            FPV_ALL_LANES(lane)
                (*cells)[lane] = fpv_fragment_cell(instruction, role, lane, element);
    }
    return product;
}

/* The four bits that place two bytes of a row of A, or two halves, or a word, in a piece of the row twice as
 * long. The lanes that hold rows g and g + 8 hold their metadata too: bytes take a word for each, and wider
 * types half a word. */
static unsigned metadata_of(const FpvWarp *warp, const FpvStep *step, unsigned row, unsigned piece)
{
    const FpvInstruction *product = step->instruction;
    const size_t size = fpv_types[product->source_type].size_bytes;
    const unsigned pieces = fpv_product_depth(&product->matrix) / (size == 4 ? 1 : 2), is_lower = row / 8;
    const unsigned lane = size == 1 ? piece / 8 * 2 + is_lower : piece / 4;
    const unsigned place = size == 1 ? piece % 8 : piece % 4 + 4 * is_lower;
    const uint32_t *words = fpv_words(warp, step->sources[product->source_count - 1]);
    return words[row % 8 * 4 + product->matrix.selector * (pieces / 4) + lane] >> 4 * place & 15;
}

bool fpv_find_partners(FpvPartners *partners, const FpvWarp *warp, const FpvStep *step)
{
    const FpvInstruction *product = step->instruction;
    const FpvMatrixInfo *matrix = &product->matrix;
    const unsigned depth = fpv_product_depth(matrix);
    bool is_defined = true;
    for (unsigned row = 0; row < matrix->m; row++) {
        uint8_t *partner = partners->at[row];
        for (unsigned held = 0; !matrix->is_sparse && held < depth; held++)
            partner[held] = (uint8_t)held;
        for (unsigned held = 0, piece = 0; matrix->is_sparse && held < depth; piece++) {
            const unsigned bits = metadata_of(warp, step, row, piece), first = bits & 3, second = bits >> 2;
            if (product->source_type == FPV_TF32) {
                partner[held++] = (uint8_t)(2 * piece + first / 2);
                is_defined &= first % 2 == 0 && second == first + 1;
            } else {
                partner[held++] = (uint8_t)(4 * piece + first);
                partner[held++] = (uint8_t)(4 * piece + second);
                is_defined &= matrix->is_ordered ? first < second : first != second;
            }
        }
    }
    return is_defined;
}

/* A chain of ordinary fused multiply-adds. */
static void add_doubles(FpvWarp *warp, const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvProduct *product = step->detail;
    uint64_t matrices[FPV_MATRIX_ROLE_COUNT][16][16];
    for (FpvMatrixRole role = 0; role < FPV_MATRIX_ROLE_COUNT; role++) {
        for (unsigned element = 0; element < product->lengths[role]; element++) {
            FPV_ALL_LANES(lane) {
                const FpvMatrixCell cell = product->cells[role][element][lane];
                matrices[role][cell.row][cell.column] =
                    fpv_source(warp, step, fpv_first_source(instruction, role) + element, lane);
            }
        }
    }
    FpvOperand plain[3] = { 0 };
    const FpvInstruction fma = { .opcode = FPV_OP_FMA,
                                 .type = FPV_F64,
                                 .rounding = instruction->rounding,
                                 .source_count = 3,
                                 .sources = plain };
    const char *doubt = NULL;
    for (unsigned element = 0; element < instruction->destination_count; element++) {
        FPV_ALL_LANES(lane) {
            const FpvMatrixCell cell = product->cells[FPV_MATRIX_C][element][lane];
            uint64_t sum = matrices[FPV_MATRIX_C][cell.row][cell.column];
            for (unsigned depth = 0; depth < instruction->matrix.k; depth++)
                sum = fpv_float_element(&fma,
                                        (uint64_t[]){ matrices[FPV_MATRIX_A][cell.row][depth],
                                                      matrices[FPV_MATRIX_B][depth][cell.column], sum },
                                        &doubt);
            fpv_set_destination(warp, step, element, lane, sum);
        }
    }
    if (doubt)
        fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER, doubt);
}

void fpv_run_mma(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *product = step->instruction;
    if (active != FPV_EVERY_LANE) {
        fpv_warp_fail(warp, step, (unsigned)__builtin_ctz(active), FPV_ERROR_DEVICE,
                      "%s needs all 32 lanes of a warp", product->spelling);
        return;
    }
    FpvPartners partners;
    if (!fpv_find_partners(&partners, warp, step))
        fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER,
                       "PTX does not define a product with this sparsity metadata");
    if (product->type == FPV_F64)
        add_doubles(warp, step);
    else if (product->type == FPV_I32)
        FPV_SIMD_PICK(fpv_add_integer_products)(warp, step, &partners);
    else
        FPV_SIMD_PICK(fpv_add_narrow_products)(warp, step, &partners);
}
