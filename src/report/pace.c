#include "report/pace.h"

#include "result/words.h"

#include <math.h>

static const double telling_seconds = 1, long_seconds = 15, minute = 60, hour = 3600, day = 86400;

/* Threads report a little out of order, so only a large fall means that a stage has started again. The cases
 * of a suite each have a name, and share one rising fraction. */
static bool starts_pass(const FpvPace *pace, FpvProgressPoint point, bool is_renamed)
{
    return is_renamed ? pace->fraction_done == 0 || point.fraction_done <= pace->fraction_done
                      : point.fraction_done < pace->fraction_done / 2;
}

void fpv_pace_update(FpvPace *pace, FpvProgressPoint point, double seconds)
{
    const bool is_renamed = strncmp(pace->stage, point.stage, sizeof pace->stage - 1) != 0;
    if (starts_pass(pace, point, is_renamed)) {
        pace->pass_seconds = seconds;
        pace->pass_fraction = point.fraction_done;
    }
    if (is_renamed)
        g_strlcpy(pace->stage, point.stage, sizeof pace->stage);
    pace->fraction_done = point.fraction_done;
    pace->step = point.step;
    pace->step_count = point.step_count;
    pace->seconds = seconds;
}

/* From the latest point on, at the pass's mean speed so far. NaN until there is one to go by. */
static double seconds_left(const FpvPace *pace)
{
    const double spent = pace->seconds - pace->pass_seconds, done = pace->fraction_done - pace->pass_fraction;
    return spent >= telling_seconds && done > 0 ? (1 - pace->fraction_done) * spent / done : NAN;
}

static FpvWord roughly(double seconds)
{
    if (seconds < 1.5 * minute)
        return fpv_printed("%.0f s", ceil(seconds));
    if (seconds < 1.5 * hour)
        return fpv_printed("%.0f min", seconds / minute);
    return seconds < 2 * day ? fpv_printed("%s h", fpv_digits(seconds / hour, 2).text)
                             : fpv_printed("%s days", fpv_digits(round(seconds / day), 6).text);
}

static void append_place(GString *text, const char *separator, const FpvPace *pace)
{
    g_autofree char *stage = fpv_text_clean(pace->stage);
    g_string_append(text, stage);
    if (pace->step_count > 0)
        fpv_append_item(text, separator, "step %s of %s", fpv_count(pace->step).text,
                        fpv_count(pace->step_count).text);
    if (pace->fraction_done > 0)
        fpv_append_item(text, separator, "%.0f%%", floor(100 * pace->fraction_done));
}

char *fpv_pace_line(const FpvPace *pace, double seconds)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.0f s  ", floor(seconds));
    append_place(text, "  ", pace);
    const double left = seconds_left(pace) - (seconds - pace->seconds);
    if (left > 0)
        g_string_append_printf(text, "  %s left", roughly(left).text);
    return g_string_free(text, false);
}

char *fpv_pace_take_notice(FpvPace *pace, bool repeats)
{
    const double left = seconds_left(pace);
    const bool is_first = !pace->has_given_notice;
    if (is_first ? !(left >= long_seconds)
                 : !repeats || pace->seconds < pace->notice_seconds + minute || isnan(left))
        return NULL;
    pace->has_given_notice = true;
    pace->notice_seconds = pace->seconds;
    GString *text = g_string_new(is_first ? "this will take long: " : "");
    g_string_append_printf(text, "about %s left in this stage (", roughly(left).text);
    append_place(text, ", ", pace);
    return g_string_free(g_string_append(text, is_first ? "), and others may follow" : ")"), false);
}
