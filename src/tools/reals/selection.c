/* Where enclosures overlap these take the hull, so none of them needs a decision. */
#include "tools/reals/operation.h"

static FpvLanes sign_bits(FpvInput x, FpvLanes lanes)
{
    FpvLanes negative = 0;
    FPV_EACH_LANE(lane, lanes)
        negative |= (FpvLanes)(signbit(x.row->hi[lane]) != 0) << lane;
    return negative;
}

FpvSigns fpv_signs(FpvWorker *worker, FpvInput x, FpvLanes lanes)
{
    const FpvOrdering order = fpv_real_compare(worker->tier, x, fpv_constant(worker, 0), lanes);
    const FpvLanes open = order.less & (order.greater | order.equal);
    return (FpvSigns){ (order.less & ~open) | sign_bits(x, lanes & ~order.less & ~order.greater), open };
}

void fpv_absolute(FpvWorker *worker, FpvRow *out, FpvInput x, FpvLanes lanes)
{
    const FpvSigns signs = fpv_signs(worker, x, lanes);
    fpv_row_copy(worker->tier, out, x, lanes);
    fpv_row_negate(worker->tier, out, signs.negative);
    if (signs.open)
        fpv_history_apply(&worker->history, worker->tier, out, FPV_REAL_ABS, &(FpvInput){ .row = out },
                          signs.open);
}

void fpv_extreme(FpvWorker *worker, FpvRow *out, const FpvInput in[2], bool is_max, bool nan_wins,
                 FpvLanes lanes)
{
    const FpvOrdering order = fpv_history_compare(&worker->history, worker->tier, in[0], in[1], lanes);
    const FpvLanes open = order.less & order.greater;
    const FpvLanes ties = order.equal & ~order.less & ~order.greater;
    FpvLanes second = (is_max ? order.less : order.greater) & ~open;
    second |= ties & (is_max ? sign_bits(in[0], ties) : sign_bits(in[1], ties)); /* -0 is below +0 */
    FPV_EACH_LANE(lane, order.unordered & ~open)
        second |= (FpvLanes)((isnan(in[0].row->hi[lane]) != 0) != nan_wins) << lane;
    if (open)
        fpv_history_apply(&worker->history, worker->tier, out, is_max ? FPV_REAL_MAX : FPV_REAL_MIN, in,
                          open);
    fpv_row_copy(worker->tier, out, in[1], second);
    fpv_row_copy(worker->tier, out, in[0], lanes & ~open & ~second);
}
