#include "report/axis.h"

#include <math.h>

enum { WANTED_TICKS = 6, MAX_PLAIN_EXPONENT = 3 };

void fpv_extent_add(FpvExtent *extent, double value)
{
    extent->has_infinity |= value == INFINITY;
    if (!isfinite(value))
        return;
    extent->low = fmin(extent->low, value);
    extent->high = fmax(extent->high, value);
    if (value != 0)
        extent->smallest = fmin(extent->smallest, fabs(value));
}

static double transform(const FpvAxis *axis, double value)
{
    if (axis->scale == FPV_SCALE_LOG)
        return value > 0 ? log10(value) : -INFINITY;
    if (axis->scale != FPV_SCALE_SIGNED_LOG)
        return value;
    if (fabs(value) < axis->linear_below)
        return value / axis->linear_below;
    return copysign(1 + log10(fabs(value)) - log10(axis->linear_below), value);
}

/* Halved, so that an axis may span the whole range of doubles. */
static double place_of_transformed(const FpvAxis *axis, double transformed)
{
    return fmin(fmax((transformed / 2 - axis->low / 2) / (axis->high / 2 - axis->low / 2), 0), 1);
}

double fpv_axis_place(const FpvAxis *axis, double value)
{
    return place_of_transformed(axis, transform(axis, value));
}

static void add_tick(FpvAxis *axis, double transformed, FpvWord label)
{
    if (axis->tick_count < FPV_MAX_TICKS)
        axis->ticks[axis->tick_count++] = (FpvTick){ place_of_transformed(axis, transformed), label };
}

/* The least of 1, 2 and 5 times a power of ten that is at least `rough`. */
static double round_step(double rough)
{
    const double power = pow(10, floor(log10(rough)));
    return power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
}

static void fit_linear(FpvAxis *axis, FpvExtent extent)
{
    axis->low = extent.low;
    axis->high = extent.high;
    if (!(axis->high / 2 - axis->low / 2 > fmax(fabs(axis->low) * 1e-13, 1e-300))) {
        const double margin = fmax(fabs(axis->low) / 4, 1);
        axis->high = fmin(axis->low + margin, G_MAXDOUBLE);
        axis->low = axis->low == 0 ? 0 : fmax(axis->low - margin, -G_MAXDOUBLE);
    }
    double step = round_step(axis->high / WANTED_TICKS - axis->low / WANTED_TICKS);
    if (axis->scale == FPV_SCALE_WHOLE)
        step = fmax(step, 1);
    const int digits = (int)CLAMP(log10(fmax(fabs(axis->low), fabs(axis->high)) / step) + 2, 6, 17);
    const double first = ceil(axis->low / step - 1e-9);
    for (int i = 0; i <= WANTED_TICKS && (first + i - 1e-9) * step <= axis->high; i++) {
        const double value = (first + i) * step + 0.0;
        if (axis->scale == FPV_SCALE_SHARE)
            add_tick(axis, value, fpv_printed("%s%%", fpv_digits(100 * value, digits).text));
        else
            add_tick(axis, value,
                     fpv_printed("%s%s", value < 0 ? "−" : "", fpv_digits(fabs(value), digits).text));
    }
}

static void add_power_tick(FpvAxis *axis, double transformed, const char *sign, int exponent, bool plain)
{
    if (plain || exponent == 0)
        add_tick(axis, transformed, fpv_printed("%s%s", sign, fpv_digits(pow(10, exponent), 6).text));
    else
        add_tick(axis, transformed, fpv_printed("%s10^%s%d", sign, exponent < 0 ? "−" : "", abs(exponent)));
}

static int decade_step(int decades, int ticks)
{
    return decades <= ticks ? 1 : (int)round_step((double)decades / ticks);
}

static void fit_log(FpvAxis *axis, FpvExtent extent)
{
    const bool has_positive = extent.high > 0;
    const int first = has_positive ? (int)floor(log10(extent.smallest)) : 0;
    const int last = MAX(has_positive ? (int)ceil(log10(extent.high)) : 0, first + 1);
    const int step = decade_step(last - first, WANTED_TICKS + 2);
    const double gap = (last - first) / 8.0;
    axis->low = first - (extent.low <= 0 ? gap : 0);
    axis->high = last + (extent.has_infinity ? gap : 0);
    if (extent.low <= 0)
        add_tick(axis, axis->low, fpv_printed("0"));
    for (int exponent = first; exponent <= last; exponent++)
        if (exponent % step == 0)
            add_power_tick(axis, exponent, "", exponent, MAX(-first, last) <= MAX_PLAIN_EXPONENT);
    if (extent.has_infinity)
        add_tick(axis, axis->high, fpv_printed("∞"));
}

static void fit_signed_log(FpvAxis *axis, FpvExtent extent)
{
    const int first = isfinite(extent.smallest) ? MAX((int)floor(log10(extent.smallest)), -320) : 0;
    axis->linear_below = pow(10, first);
    axis->low = fmin(transform(axis, extent.low), -1);
    axis->high = fmax(transform(axis, extent.high), 0);
    const int step = decade_step((int)(axis->high - axis->low), WANTED_TICKS + 4);
    for (int at = (int)ceil(axis->low); at <= axis->high; at++) {
        const int exponent = first + abs(at) - 1;
        if (at == 0)
            add_tick(axis, 0, fpv_printed("0"));
        else if (exponent % step == 0 && abs(at) >= step * 0.75)
            add_power_tick(axis, at, at < 0 ? "−" : "", exponent, false);
    }
}

static void fit_named(FpvAxis *axis, const GPtrArray *names)
{
    axis->low = names->len > 1 ? 0 : -1;
    axis->high = MAX(names->len, 2) - 1;
    for (guint i = 0; i < names->len; i += 1 + (names->len - 1) / FPV_MAX_TICKS)
        add_tick(axis, i, fpv_printed("%s", (const char *)names->pdata[i]));
}

FpvAxis fpv_axis_fit(const FpvAxisSpec *spec, FpvExtent extent)
{
    FpvAxis axis = { .scale = spec->scale };
    if (spec->mark > 0)
        fpv_extent_add(&extent, spec->mark);
    if (extent.low > extent.high)
        fpv_extent_add(&extent, 1);
    switch (spec->scale) {
    case FPV_SCALE_LOG: fit_log(&axis, extent); break;
    case FPV_SCALE_SIGNED_LOG: fit_signed_log(&axis, extent); break;
    case FPV_SCALE_NAMED: fit_named(&axis, spec->names); break;
    case FPV_SCALE_SHARE: fit_linear(&axis, (FpvExtent){ .low = 0, .high = 1 }); break;
    default: fit_linear(&axis, extent);
    }
    return axis;
}
