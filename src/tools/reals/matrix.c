/* A tensor-core product is the true sum of its products. */
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"
#include "tools/reals/plain_products.h"

enum { MOST_ELEMENTS = 512, MOST_SUMS = 128, RECENT = 2 };

/* For each lane, the line of a factor that one of its sums takes, depth by depth. Layouts are linear in the
 * lane, so lane 0's cell tells one such choice from another. */
typedef struct {
    unsigned key;
    FpvRow *rows[FPV_MOST_DEPTH];
    uint32_t tags[FPV_WARP_SIZE];
    FpvTaint taint;
} Gathered;

/* A's rows, or B's columns. */
typedef struct {
    FpvMatrixRole role;
    FpvInput elements[MOST_ELEMENTS];
    uint16_t holders[FPV_MOST_COLUMNS][2 * FPV_MOST_DEPTH]; /* 32 element + lane, by line and depth */
    FpvMark marks[FPV_MOST_COLUMNS];                        /* the worst in each line */
    bool all_plain;
    Gathered recent[RECENT];
    unsigned gatherings;
} MatrixFactor;

/* One of each lane's elements of D, until all have been read that it may overwrite. */
typedef struct {
    FpvRow *addend, *out;
    FpvTaint taint;
    double computed_addend[FPV_WARP_SIZE]; /* in lock step */
} PendingSum;

typedef struct {
    FpvWarp *warp;
    const FpvStep *step;
    const FpvProduct *layout;
    FpvWorker *worker;
    FpvTaint everywhere; /* from lost lanes and undecided metadata */
    unsigned rows_taken;
    FpvPartners partners;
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
    return (FpvSlice){ (uint16_t)(first_operand + element / per_register),
                       (uint8_t)(element % per_register * fpv_types[type].size_bytes), fpv_real_type(type) };
}

static unsigned line_of(FpvMatrixRole role, FpvMatrixCell cell)
{
    return role == FPV_MATRIX_A ? cell.row : cell.column;
}

static void read_factor(MatrixProduct *product, FpvMatrixRole role)
{
    const FpvInstruction *mma = product->step->instruction;
    const FpvType type = fpv_matrix_type(mma, role);
    MatrixFactor *factor = &product->factors[role];
    factor->role = role;
    factor->all_plain = true;
    factor->gatherings = 0;
    memset(factor->marks, FPV_MARK_PLAIN, sizeof factor->marks);
    for (unsigned element = 0; element < product->layout->lengths[role]; element++) {
        const FpvMatrixCell *cells = product->layout->cells[role][element];
        FpvTaint taint = { 0 };
        factor->elements[element] =
            fpv_read_slice(take_row(product), &taint, product->warp, product->step,
                           element_slice(fpv_first_source(mma, role), type, element), FPV_EVERY_LANE);
        factor->all_plain &= factor->elements[element].plain;
        FPV_ALL_LANES(lane)
            factor->holders[line_of(role, cells[lane])][line_of(!role, cells[lane])] =
                (uint16_t)(element * FPV_WARP_SIZE + lane);
        FPV_EACH_LANE(lane, taint.undecided) {
            FpvMark *mark = &factor->marks[line_of(role, cells[lane])];
            *mark = MAX(*mark, fpv_taint_mark(taint, fpv_lane_bit(lane)));
        }
    }
}

static void read_factors(MatrixProduct *product)
{
    read_factor(product, FPV_MATRIX_A);
    read_factor(product, FPV_MATRIX_B);
}

static FpvTaint taint_of_lines(const MatrixFactor *factor, const FpvMatrixCell cells[])
{
    FpvTaint taint = { 0 };
    FPV_ALL_LANES(lane)
        taint = fpv_taint_union(
            taint, fpv_taint_of(factor->marks[line_of(factor->role, cells[lane])], fpv_lane_bit(lane)));
    return taint;
}

static void gather_lane(const MatrixProduct *product, const MatrixFactor *factor, Gathered *gathered,
                        FpvMatrixCell cell, unsigned lane)
{
    FpvWorker *worker = product->worker;
    const uint16_t *holders = factor->holders[line_of(factor->role, cell)];
    const unsigned depth = fpv_product_depth(&product->step->instruction->matrix);
    for (unsigned held = 0; held < depth; held++) {
        const unsigned holder =
            holders[factor->role == FPV_MATRIX_A ? held : product->partners.at[cell.row][held]];
        const FpvInput from = factor->elements[holder / FPV_WARP_SIZE];
        FpvRow *row = gathered->rows[held];
        if (factor->all_plain) {
            row->hi[lane] = from.row->hi[holder % FPV_WARP_SIZE];
        } else if (from.plain) {
            fpv_row_put_ball(worker->tier, row, lane, fpv_input_ball(from, holder % FPV_WARP_SIZE));
            row->name[lane] = fpv_double_bits(row->hi[lane]);
        } else {
            const FpvReal *value = fpv_lane_value(worker, from.row, holder % FPV_WARP_SIZE);
            fpv_row_put(worker->tier, row, lane, value);
            gathered->tags[lane] = gathered->tags[lane] ? gathered->tags[lane] : value->tag;
        }
    }
}

/* Sums come in fours that share two rows and two columns. Which of a column's elements a sparse sum takes
 * goes by its row. */
static const Gathered *gather(MatrixProduct *product, MatrixFactor *factor, const FpvMatrixCell cells[])
{
    const FpvMatrixInfo *matrix = &product->step->instruction->matrix;
    const unsigned key =
        line_of(factor->role, cells[0]) + (matrix->is_sparse ? cells[0].row * FPV_MOST_COLUMNS : 0);
    for (unsigned index = 0; index < MIN(factor->gatherings, RECENT); index++)
        if (factor->recent[index].key == key)
            return &factor->recent[index];
    Gathered *gathered = &factor->recent[factor->gatherings % RECENT];
    for (unsigned held = 0; factor->gatherings < RECENT && held < fpv_product_depth(matrix); held++)
        gathered->rows[held] = take_row(product);
    factor->gatherings++;
    gathered->key = key;
    gathered->taint = taint_of_lines(factor, cells);
    memset(gathered->tags, 0, sizeof gathered->tags);
    FPV_EACH_LANE(lane, ~gathered->taint.undecided)
        gather_lane(product, factor, gathered, cells[lane], lane);
    for (unsigned held = 0;
         matrix->is_negated && factor->role == FPV_MATRIX_A && held < fpv_product_depth(matrix); held++) {
        FpvRow *row = gathered->rows[held];
        FPV_EACH_LANE(lane, factor->all_plain ? FPV_EVERY_LANE : 0)
            row->hi[lane] = -row->hi[lane];
        fpv_row_negate(product->worker->tier, row, factor->all_plain ? 0 : ~gathered->taint.undecided);
    }
    return gathered;
}

static FpvPart part_of(const FpvInstruction *mma, unsigned element)
{
    return (
        FpvPart){ .count = 1,
                  .in = { element_slice(fpv_first_source(mma, FPV_MATRIX_C), mma->matrix.c_type, element) },
                  .out = element_slice(0, mma->type, element) };
}

/* Starts a sum from C's element. */
static void start_sum(PendingSum *sum, MatrixProduct *product, unsigned element)
{
    FpvWorker *worker = product->worker;
    const FpvPart part = part_of(product->step->instruction, element);
    FpvWarpOperation reading;
    fpv_operation_begin(&reading, product->warp, product->step, &part, 0, FPV_EVERY_LANE);
    fpv_operation_read(&reading);
    sum->taint = fpv_taint_union(reading.taint, product->everywhere);
    sum->out = take_row(product);
    fpv_row_copy(worker->tier, sum->out, reading.in[0], ~sum->taint.undecided);
    if (worker->mode != FPV_MODE_LOCK_STEP)
        return;
    sum->addend = take_row(product);
    fpv_row_copy(worker->tier, sum->addend, reading.in[0], ~sum->taint.undecided);
    memcpy(sum->computed_addend, reading.observation.operands[0].computed, sizeof sum->computed_addend);
}

static void add_products(PendingSum *sum, MatrixProduct *product, unsigned element)
{
    const FpvMatrixCell *cells = product->layout->cells[FPV_MATRIX_C][element];
    MatrixFactor *factors = product->factors;
    const Gathered *a = gather(product, &factors[FPV_MATRIX_A], cells),
                   *b = gather(product, &factors[FPV_MATRIX_B], cells);
    sum->taint = fpv_taint_union(sum->taint, fpv_taint_union(a->taint, b->taint));
    FPV_ALL_LANES(lane)
        sum->out->tag[lane] = sum->out->tag[lane] ? sum->out->tag[lane]
                              : a->tags[lane]     ? a->tags[lane]
                                                  : b->tags[lane];
    for (unsigned held = 0; held < fpv_product_depth(&product->step->instruction->matrix); held++) {
        const FpvInput in[] = { { a->rows[held], factors[FPV_MATRIX_A].all_plain },
                                { b->rows[held], factors[FPV_MATRIX_B].all_plain },
                                { .row = sum->out } };
        fpv_real_apply(product->worker->tier, sum->out, FPV_REAL_FMA, in, ~sum->taint.undecided);
    }
}

static void add_plain_sum(PendingSum *sum, FpvWorker *worker, const FpvPlainSum *plain)
{
    FpvLanes has_tail = 0;
    FPV_ALL_LANES(lane)
        has_tail |= (FpvLanes)(plain->tail[lane] != 0) << lane;
    const FpvInput in[] = { { .row = sum->out }, { worker->constant, true } };
    memcpy(worker->constant->hi, plain->head, sizeof plain->head);
    fpv_real_apply(worker->tier, sum->out, FPV_REAL_ADD, in, ~sum->taint.undecided);
    if (!has_tail)
        return;
    memcpy(worker->constant->hi, plain->tail, sizeof plain->tail);
    fpv_real_apply(worker->tier, sum->out, FPV_REAL_ADD, in, has_tail & ~sum->taint.undecided);
}

/* The sums that share one register, from `first` on. */
static void deliver(const MatrixProduct *product, const PendingSum sums[], unsigned first, unsigned count)
{
    FpvPart parts[2];
    FpvWarpOperation operations[2];
    for (unsigned index = 0; index < count; index++) {
        const PendingSum *sum = &sums[first + index];
        FpvWarpOperation *operation = &operations[index];
        parts[index] = part_of(product->step->instruction, first + index);
        fpv_operation_begin(operation, product->warp, product->step, &parts[index], index, FPV_EVERY_LANE);
        operation->taint = sum->taint;
        operation->out = sum->out;
        if (product->worker->mode == FPV_MODE_LOCK_STEP || sum->taint.undecided)
            fpv_operation_take_bits(operation);
        if (product->worker->mode != FPV_MODE_LOCK_STEP) {
            fpv_operation_settle(operation);
            continue;
        }
        operation->in[0] = (FpvInput){ .row = sum->addend };
        memcpy(operation->observation.operands[0].computed, sum->computed_addend,
               sizeof sum->computed_addend);
        fpv_operation_observe(operation);
    }
    fpv_operations_deliver(operations, count);
}

/* Their bits are the truth, unless something that goes into them is undecided. */
static void multiply_integers(MatrixProduct *product)
{
    const FpvStep *step = product->step;
    const unsigned count = step->instruction->destination_count;
    FpvTaint taints[MOST_SUMS];
    read_factors(product);
    for (unsigned element = 0; element < count; element++) {
        const unsigned addend = fpv_first_source(step->instruction, FPV_MATRIX_C) + element;
        taints[element] = fpv_taint_union(product->everywhere,
                                          fpv_integer_taint(product->warp, step, addend, FPV_EVERY_LANE));
        for (FpvMatrixRole role = FPV_MATRIX_A; role != FPV_MATRIX_C; role++)
            taints[element] = fpv_taint_union(
                taints[element],
                taint_of_lines(&product->factors[role], product->layout->cells[FPV_MATRIX_C][element]));
    }
    fpv_run_bits(product->warp, step, FPV_EVERY_LANE);
    for (unsigned element = 0; element < count; element++)
        fpv_set_taint(fpv_destination_shadow(product->warp, step, element), FPV_EVERY_LANE, taints[element]);
}

static bool has_plain_factors(const FpvWarp *warp, const FpvStep *step)
{
    for (unsigned source = 0; source < fpv_first_source(step->instruction, FPV_MATRIX_C); source++)
        if (fpv_not_plain(fpv_source_shadow(warp, step, source)))
            return false;
    return true;
}

static void multiply_floats(MatrixProduct *product)
{
    const FpvStep *step = product->step;
    FpvWorker *worker = product->worker;
    const unsigned count = product->layout->lengths[FPV_MATRIX_C],
                   per_register = fpv_elements_per_register(step->instruction->type);
    fpv_find_partners(&product->partners, product->warp, step);
    FpvPlainSum plain[MOST_SUMS];
    const bool is_plain =
        step->instruction->type != FPV_F64 && has_plain_factors(product->warp, step) &&
        FPV_SIMD_PICK(fpv_sum_plain_products)(plain, product->warp, step, &product->partners);
    if (!is_plain)
        read_factors(product);
    PendingSum sums[MOST_SUMS];
    for (unsigned element = 0; element < count; element++) {
        PendingSum *sum = &sums[element];
        start_sum(sum, product, element);
        if (is_plain)
            add_plain_sum(sum, worker, &plain[element]);
        else
            add_products(sum, product, element);
        fpv_history_name(&worker->history, sum->out, FPV_EVERY_LANE);
        if (worker->mode == FPV_MODE_UNBOUNDED)
            memset(sum->out->radius, 0, sizeof sum->out->radius);
    }
    if (worker->mode == FPV_MODE_LOCK_STEP)
        fpv_run_bits(product->warp, step, FPV_EVERY_LANE);
    for (unsigned element = 0; element < count; element += per_register)
        deliver(product, sums, element, per_register);
}

static FpvTaint in_every_lane(FpvTaint taint)
{
    return fpv_taint_of(fpv_taint_mark(taint, FPV_EVERY_LANE), FPV_EVERY_LANE);
}

void fpv_exact_matrix_product(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *mma = step->instruction;
    const bool keeps_bits = mma->type == FPV_I32 || (fpv_plan(step)->policy == FPV_POLICY_ROUNDED &&
                                                     fpv_worker(warp)->mode != FPV_MODE_LOCK_STEP);
    const FpvTaint lost = in_every_lane(fpv_warp_shadow(warp)->lost);
    if (active != FPV_EVERY_LANE || (keeps_bits && !fpv_shadowed_sources(warp, step))) {
        fpv_run_bits(warp, step, active);
        fpv_set_destination_taints(warp, step, active, lost);
        return;
    }
    MatrixProduct product; /* too large to clear */
    product.warp = warp;
    product.step = step;
    product.layout = step->detail;
    product.worker = fpv_worker(warp);
    product.rows_taken = 0;
    product.everywhere = lost;
    if (mma->matrix.is_sparse)
        product.everywhere = in_every_lane(
            fpv_taint_union(lost, fpv_integer_taint(warp, step, mma->source_count - 1, active)));
    (mma->type == FPV_I32 ? multiply_integers : multiply_floats)(&product);
}
