/* A tensor-core product is the true sum of its products. */
#include "emu/tensor/layout.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

enum { MAX_LINES = 32, MAX_DEPTH = 16, MAX_ELEMENTS = 16, MAX_ACCUMULATORS = 8 };

/* A's rows, or B's columns. */
typedef struct {
    FpvInput elements[MAX_ELEMENTS];
    FpvTaint taints[MAX_ELEMENTS];
    struct {
        uint8_t element, lane;
    } holders[MAX_LINES][MAX_DEPTH];
    bool all_plain, has_taint;
    FpvRow *gathered;
} MatrixFactor;

typedef struct {
    FpvWarp *warp;
    const FpvStep *step;
    FpvWorker *worker;
    unsigned rows_taken;
    MatrixFactor factors[2];
} MatrixProduct;

static FpvRow *take_row(MatrixProduct *product)
{
    GPtrArray *rows = product->worker->matrix_rows;
    if (product->rows_taken == rows->len)
        g_ptr_array_add(rows, fpv_row_new(product->worker->tier));
    return rows->pdata[product->rows_taken++];
}

static FpvSlice element_slice(unsigned first_operand, FpvType type, unsigned element)
{
    const unsigned per_register = fpv_elements_per_register(type);
    return (FpvSlice){ (uint8_t)(first_operand + element / per_register),
                       (uint8_t)(element % per_register * 2), fpv_real_type(type) };
}

static void read_factor(MatrixProduct *product, FpvMatrixRole role)
{
    const FpvInstruction *mma = product->step->instruction;
    const bool is_a = role == FPV_MATRIX_A;
    MatrixFactor *factor = &product->factors[role];
    *factor = (MatrixFactor){ .all_plain = true, .gathered = take_row(product) };
    for (unsigned element = 0; element < fpv_fragment_length(mma, role); element++) {
        const FpvSlice slice = element_slice(is_a ? 0 : mma->matrix.a_count, mma->source_type, element);
        factor->elements[element] = fpv_read_slice(take_row(product), &factor->taints[element], product->warp,
                                                   product->step, slice, FPV_EVERY_LANE);
        factor->all_plain &= factor->elements[element].plain;
        factor->has_taint |= factor->taints[element].undecided != 0;
        FPV_ALL_LANES(lane) {
            const FpvMatrixCell cell = fpv_fragment_cell(mma, role, lane, element);
            const unsigned line = is_a ? cell.row : cell.column, depth = is_a ? cell.column : cell.row;
            factor->holders[line][depth].element = (uint8_t)element;
            factor->holders[line][depth].lane = (uint8_t)lane;
        }
    }
}

/* For each lane, the element at `depth` in its line. */
static FpvInput gather(FpvWarpOperation *sum, const MatrixFactor *factor, const unsigned lines[],
                       unsigned depth)
{
    FpvWorker *worker = sum->worker;
    FpvRow *row = factor->gathered;
    FPV_ALL_LANES(lane) {
        const unsigned element = factor->holders[lines[lane]][depth].element,
                       holder = factor->holders[lines[lane]][depth].lane;
        const FpvInput from = factor->elements[element];
        if (factor->has_taint)
            sum->taint = fpv_taint_union(
                sum->taint, fpv_taint_of(fpv_taint_mark(factor->taints[element], fpv_lane_bit(holder)),
                                         fpv_lane_bit(lane)));
        if (factor->all_plain) {
            row->hi[lane] = from.row->hi[holder];
        } else if (from.plain) {
            fpv_row_put_ball(worker->tier, row, lane, fpv_input_ball(from, holder));
            row->name[lane] = fpv_double_bits(row->hi[lane]);
        } else {
            const FpvReal *value = fpv_lane_value(worker, from.row, holder);
            fpv_row_put(worker->tier, row, lane, value);
            sum->out->tag[lane] = sum->out->tag[lane] ? sum->out->tag[lane] : value->tag;
        }
    }
    return (FpvInput){ row, factor->all_plain };
}

static void accumulate(FpvWarpOperation *sum, MatrixProduct *product, unsigned element)
{
    const FpvInstruction *mma = product->step->instruction;
    FpvWorker *worker = product->worker;
    unsigned lines[2][FPV_WARP_SIZE];
    FPV_ALL_LANES(lane) {
        const FpvMatrixCell cell = fpv_fragment_cell(mma, FPV_MATRIX_C, lane, element);
        lines[FPV_MATRIX_A][lane] = cell.row;
        lines[FPV_MATRIX_B][lane] = cell.column;
    }
    fpv_operation_read(sum);
    FpvRow *addend = take_row(product);
    fpv_row_copy(worker->tier, addend, sum->in[0], fpv_decided_lanes(sum));
    sum->in[0] = (FpvInput){ .row = addend };
    sum->out = take_row(product);
    fpv_row_copy(worker->tier, sum->out, sum->in[0], fpv_decided_lanes(sum));
    for (unsigned depth = 0; depth < mma->matrix.k; depth++) {
        const FpvInput a = gather(sum, &product->factors[FPV_MATRIX_A], lines[FPV_MATRIX_A], depth);
        const FpvInput b = gather(sum, &product->factors[FPV_MATRIX_B], lines[FPV_MATRIX_B], depth);
        fpv_real_apply(worker->tier, sum->out, FPV_REAL_FMA, (FpvInput[]){ a, b, { .row = sum->out } },
                       fpv_decided_lanes(sum));
    }
    fpv_history_name(&worker->history, sum->out, FPV_EVERY_LANE);
    if (worker->mode == FPV_MODE_UNBOUNDED)
        memset(sum->out->radius, 0, sizeof sum->out->radius);
}

void fpv_exact_matrix_product(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *mma = step->instruction;
    const FpvPlan *plan = fpv_plan(step);
    MatrixProduct product = { warp, step, fpv_worker(warp), .rows_taken = 0 };
    const bool in_lock_step = product.worker->mode == FPV_MODE_LOCK_STEP;
    const FpvTaint lost =
        fpv_taint_of(fpv_taint_mark(fpv_warp_shadow(warp)->lost, FPV_EVERY_LANE), FPV_EVERY_LANE);
    if (active != FPV_EVERY_LANE ||
        (plan->policy == FPV_POLICY_ROUNDED && !in_lock_step && !fpv_shadowed_sources(warp, step))) {
        fpv_run_bits(warp, step, active);
        fpv_set_destination_taints(warp, step, active, lost);
        return;
    }
    read_factor(&product, FPV_MATRIX_A);
    read_factor(&product, FPV_MATRIX_B);
    const unsigned count = fpv_fragment_length(mma, FPV_MATRIX_C),
                   per_register = fpv_elements_per_register(mma->type);
    FpvPart parts[MAX_ACCUMULATORS];
    FpvWarpOperation sums[MAX_ACCUMULATORS];
    for (unsigned element = 0; element < count; element++) {
        parts[element] = (FpvPart){ .count = 1,
                                    .in = { element_slice(mma->matrix.a_count + mma->matrix.b_count,
                                                          mma->matrix.c_type, element) },
                                    .out = element_slice(0, mma->type, element) };
        fpv_operation_begin(&sums[element], warp, step, &parts[element], 0, active);
        sums[element].taint = lost;
        accumulate(&sums[element], &product, element);
    }
    if (in_lock_step)
        fpv_run_bits(warp, step, active);
    for (FpvWarpOperation *sum = sums; sum < sums + count; sum++) {
        fpv_operation_take_bits(sum);
        (in_lock_step ? fpv_operation_observe : fpv_operation_settle)(sum);
    }
    for (unsigned element = 0; element < count; element += per_register)
        fpv_operations_deliver(&sums[element], per_register);
}
