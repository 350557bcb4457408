/* Tells exponential growth from the rest. All sizes are logarithms to base 2.
 *
 * A thread's gap is the distance between its two courses. Its level is the gap over the largest value so far:
 * that stays flat where the solution grows along with the gap, and where it merely decays beneath it. */
#include "explain/course.h"

/* Growth comes step after step if it passes each such part of its gain at another time. */
enum { PARTS = 4 };

static const double least_bits = 4.5;
/* Growth as t^p gains p bits over the second half of any time, and exponential growth half of all it gains.
 */
static const double least_late_bits = 2.25, least_late_part = 0.25;
/* Of the gain. The approach to its peak is left out, since the gap flattens there. */
static const double flat_part = 0.1;

typedef struct {
    double round, step, gap, level;
} Point;

static Point point_at(const GArray *curve, unsigned index)
{
    return g_array_index(curve, Point, index);
}

static const FpvCourseSample *sample_at(const FpvCourseTrail *trail, unsigned index)
{
    return trail->samples && index < trail->samples->len
               ? &g_array_index(trail->samples, FpvCourseSample, index)
               : NULL;
}

/* Up to where a value is no longer finite. Levels run from an ULP to the value's own size, and are NaN until
 * the courses part. */
static GArray *curve_of(const FpvCourseTrail *plain, const FpvCourseTrail *nudged, double scale, FpvType type)
{
    GArray *curve = g_array_new(false, false, sizeof(Point));
    bool has_parted = false;
    for (const FpvCourseSample *a, *b;
         (a = sample_at(plain, curve->len)) && (b = sample_at(nudged, curve->len));) {
        const double gap = fabs((a->hi - b->hi) + (a->lo - b->lo));
        if (!isfinite(gap))
            break;
        scale = fmax(scale, fabs(a->hi));
        has_parted |= gap > 0;
        const double level = fmin(fmax(log2(gap / scale), -fpv_types[type].precision), 0);
        g_array_append_val(curve, ((Point){ a->round, a->step, log2(gap), has_parted ? level : NAN }));
    }
    return curve;
}

static unsigned start_of(const GArray *curve)
{
    unsigned start = 0;
    while (start < curve->len && isnan(point_at(curve, start).level))
        start++;
    return start;
}

static double gain_of(const GArray *curve)
{
    double gain = 0;
    for (unsigned start = start_of(curve), i = start; i < curve->len; i++)
        gain = fmax(gain, point_at(curve, i).level - point_at(curve, start).level);
    return gain;
}

/* Those of the threads that gain at least half as much as any. All start from one scale, so that error which
 * only spreads to where values are small does not seem to grow. */
static GPtrArray *rising_curves(const FpvCourseTrail plain[], const FpvCourseTrail nudged[], FpvType type)
{
    GPtrArray *curves = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    double scale = 0, most = 0;
    for (unsigned i = 0; i < FPV_TRAILS; i++)
        if (sample_at(&plain[i], 0) && isfinite(sample_at(&plain[i], 0)->hi))
            scale = fmax(scale, fabs(sample_at(&plain[i], 0)->hi));
    for (unsigned i = 0; i < FPV_TRAILS; i++) {
        g_ptr_array_add(curves, curve_of(&plain[i], &nudged[i], scale, type));
        most = fmax(most, gain_of(curves->pdata[i]));
    }
    for (unsigned i = curves->len; i-- > 0;)
        if (!(gain_of(curves->pdata[i]) > most / 2))
            g_ptr_array_remove_index(curves, i);
    return curves;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double values[], unsigned count)
{
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Over the rounds in which most of the curves have a level. */
static GArray *median_curve(const GPtrArray *curves)
{
    GArray *middle = g_array_new(false, false, sizeof(Point));
    for (unsigned index = 0;; index++) {
        double steps[FPV_TRAILS], gaps[FPV_TRAILS], levels[FPV_TRAILS], round = 0;
        unsigned running = 0, count = 0;
        FPV_EACH(const GArray, curve, curves) {
            running += index < curve->len;
            if (index >= curve->len || isnan(point_at(curve, index).level))
                continue;
            const Point point = point_at(curve, index);
            round = point.round;
            steps[count] = point.step;
            gaps[count] = point.gap;
            levels[count++] = point.level;
        }
        if (2 * running <= curves->len)
            return middle;
        if (2 * count > curves->len)
            g_array_append_val(
                middle, ((Point){ round, median(steps, count), median(gaps, count), median(levels, count) }));
    }
}

/* The first point that has gained so much. There must be one. */
static unsigned passage(const GArray *curve, double bits)
{
    unsigned index = 0;
    while (point_at(curve, index).level - point_at(curve, 0).level < bits)
        index++;
    return index;
}

static bool is_exponential(const GArray *curve, double bits)
{
    for (unsigned part = 0; part < PARTS; part++)
        if (passage(curve, bits * part / PARTS) == passage(curve, bits * (part + 1) / PARTS))
            return false;
    const Point start = point_at(curve, 0), end = point_at(curve, passage(curve, bits));
    double at_half_time = start.level;
    for (unsigned i = 0; 2 * point_at(curve, i).round <= start.round + end.round; i++)
        at_half_time = fmax(at_half_time, point_at(curve, i).level);
    return end.level - at_half_time >= fmax(least_late_bits, least_late_part * bits);
}

/* Of the gap, by least squares. */
static double slope(const GArray *curve, unsigned first, unsigned last, bool is_by_step)
{
    const Point origin = point_at(curve, first);
    double count = 0, times = 0, gaps = 0, squares = 0, products = 0;
    for (unsigned i = first; i <= last; i++) {
        const Point point = point_at(curve, i);
        const double time = is_by_step ? point.step - origin.step : point.round - origin.round;
        if (!isfinite(point.gap))
            continue;
        count++;
        times += time;
        gaps += point.gap;
        squares += time * time;
        products += time * point.gap;
    }
    return (count * products - times * gaps) / (count * squares - times * times);
}

bool fpv_find_amplification(FpvAmplification *growth, const FpvCourse *plain, const FpvCourse *nudged,
                            unsigned update)
{
    const size_t offset = (size_t)update * FPV_TRAILS;
    g_autoptr(GPtrArray) curves = rising_curves(plain->trails + offset, nudged->trails + offset,
                                                g_array_index(plain->updates, FpvUpdate, update).type);
    g_autoptr(GArray) curve = median_curve(curves);
    const double gain = gain_of(curve), bits = gain * (1 - flat_part);
    if (bits < least_bits || !is_exponential(curve, bits))
        return false;
    /* The rate is taken once the mode that grows has come to the fore. */
    const unsigned first = passage(curve, bits / PARTS), last = passage(curve, bits);
    const Point from = point_at(curve, first), to = point_at(curve, last);
    const bool is_by_step = to.step - from.step >= PARTS - 1;
    *growth = (FpvAmplification){ exp2(slope(curve, first, last, is_by_step)), is_by_step,
                                  (uint64_t)(is_by_step ? from.step : from.round) + 1,
                                  (uint64_t)(is_by_step ? to.step : to.round) + 1, gain };
    return growth->factor > 1;
}
