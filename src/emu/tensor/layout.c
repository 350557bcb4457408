/* A fragment is a list of tiles, each of 8 lines. Lane 4 g + t holds the t-th register's worth of line g.
 * PTX documents this for mma. For wmma it does not, and these are the layouts that an H100 shows. */
#include "emu/tensor/layout.h"

enum { TILE_LINES = 8, LANES_PER_LINE = 4 };

unsigned fpv_fragment_length(const FpvInstruction *instruction, FpvMatrixRole role)
{
    const FpvMatrixInfo *shape = &instruction->matrix;
    if (role == FPV_MATRIX_B && fpv_is_warpgroup_product(shape))
        return shape->b_count * fpv_elements_per_register(shape->b_type);
    return (role == FPV_MATRIX_B ? shape->k : shape->m) *
           (role == FPV_MATRIX_A ? fpv_product_depth(shape) : shape->n) / (TILE_LINES * LANES_PER_LINE);
}

/* Tiles go down a band of up to 16 lines, then along it, and then to the next band. */
static FpvMatrixCell banded(unsigned lines, unsigned length, unsigned run, unsigned lane, unsigned element)
{
    const unsigned tile = element / run, down = MIN(lines / TILE_LINES, 2),
                   along = length / (LANES_PER_LINE * run);
    return (FpvMatrixCell){
        .row = lane / LANES_PER_LINE + TILE_LINES * (tile % down + down * (tile / down / along)),
        .column = run * (lane % LANES_PER_LINE + LANES_PER_LINE * (tile / down % along)) + element % run
    };
}

static FpvMatrixCell transposed(FpvMatrixCell cell)
{
    return (FpvMatrixCell){ cell.column, cell.row };
}

/* As ptx/descriptors.c loads them. The cell is a line and a depth. */
static FpvMatrixCell in_core_matrices(FpvFactorForm form, unsigned lines, unsigned depth, unsigned run,
                                      unsigned lane, unsigned element)
{
    const unsigned row_length = 4 * run, deep = depth / row_length;
    const unsigned core = element / row_length * 4 + lane / TILE_LINES;
    const unsigned row = lane % TILE_LINES, place = element % row_length;
    return (FpvMatrixCell){ MIN(core / deep * TILE_LINES, lines - TILE_LINES) +
                                (form == FPV_FACTOR_ALONG_K ? row : place),
                            core % deep * row_length + (form == FPV_FACTOR_ALONG_K ? place : row) };
}

FpvMatrixCell fpv_fragment_cell(const FpvInstruction *instruction, FpvMatrixRole role, unsigned lane,
                                unsigned element)
{
    const FpvMatrixInfo *shape = &instruction->matrix;
    const unsigned run = fpv_elements_per_register(
        instruction->opcode == FPV_OP_MMA ? instruction->source_type : instruction->type);
    /* An 8 by 32 product is done as its transpose, with A and B exchanged. */
    const bool is_wide = shape->m == 8 && shape->n == 32;
    element %= fpv_fragment_length(instruction, role);
    if (role == FPV_MATRIX_A && shape->forms[role] != FPV_FACTOR_FRAGMENT)
        return in_core_matrices(shape->forms[role], shape->m, fpv_product_depth(shape), run, lane, element);
    if (role == FPV_MATRIX_B && shape->forms[role] != FPV_FACTOR_FRAGMENT)
        return transposed(in_core_matrices(shape->forms[role], shape->n, shape->k, run, lane, element));
    if (role == FPV_MATRIX_A)
        return banded(shape->m, fpv_product_depth(shape), run, lane, element);
    if (role == FPV_MATRIX_C)
        return is_wide ? transposed(banded(shape->n, shape->m, 2, lane, element))
                       : banded(shape->m, shape->n, 2, lane, element);
    if (is_wide)
        return transposed(banded(shape->n, shape->k, run, lane, element));
    const unsigned per_tile_column = shape->k / LANES_PER_LINE;
    FpvMatrixCell cell = transposed(banded(TILE_LINES, shape->k, run, lane, element % per_tile_column));
    cell.column += TILE_LINES * (element / per_tile_column);
    return cell;
}
