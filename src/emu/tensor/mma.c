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

/* Four bits for each piece of the row: they place two bytes, two halves or a word among twice as many. The
 * lanes that hold rows g and g + 8 hold their metadata too, where a row of bytes takes whole words and any
 * other takes halves. */
static uint64_t metadata_of(const uint32_t *words, unsigned row, bool has_bytes, unsigned pieces,
                            unsigned selector)
{
    const uint32_t *first = words + row % 8 * 4 + selector * (pieces / 4);
    const unsigned is_lower = row / 8;
    if (has_bytes)
        return first[is_lower] | (pieces > 8 ? (uint64_t)first[2 + is_lower] << 32 : 0);
    return (first[0] >> 16 * is_lower & 0xffff) | (pieces > 4 ? first[1] >> 16 * is_lower << 16 : 0);
}

bool fpv_find_partners(FpvPartners *partners, const FpvWarp *warp, const FpvStep *step)
{
    const FpvInstruction *product = step->instruction;
    const FpvMatrixInfo *matrix = &product->matrix;
    if (!matrix->is_sparse) {
        for (unsigned held = 0; held < FPV_MOST_DEPTH; held++)
            partners->at[0][held] = (uint8_t)held;
        for (unsigned row = 1; row < matrix->m; row++)
            memcpy(partners->at[row], partners->at[0], sizeof *partners->at);
        return true;
    }
    const size_t size = fpv_types[product->source_type].size_bytes;
    const unsigned pieces = fpv_product_depth(matrix) / (size == 4 ? 1 : 2);
    const uint32_t *words = fpv_words(warp, step->sources[product->source_count - 1]);
    /* A bit for each value of a piece's four that PTX defines. */
    const unsigned defined = size == 4 ? 0x4010 : matrix->is_ordered ? 0x7310 : 0x7bde;
    unsigned seen = 0;
    for (unsigned row = 0; row < matrix->m; row++) {
        uint8_t *partner = partners->at[row];
        uint64_t bits = metadata_of(words, row, size == 1, pieces, matrix->selector);
        for (unsigned piece = 0; piece < pieces; piece++, bits >>= 4) {
            seen |= 1U << (bits & 15);
            *partner++ = (uint8_t)(size == 4 ? 2 * piece + (bits >> 1 & 1) : 4 * piece + (bits & 3));
            if (size != 4)
                *partner++ = (uint8_t)(4 * piece + (bits >> 2 & 3));
        }
    }
    return !(seen & ~defined);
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
