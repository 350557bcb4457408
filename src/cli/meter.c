#include "cli/meter.h"

#include "base/clock.h"
#include "report/pace.h"

#include <stdio.h>
#include <unistd.h>

#define WIPE_LINE "\r\033[K"

enum { QUIET_MICROSECONDS = 1000000, REDRAW_MICROSECONDS = 200000 };

/* A thread of its own draws, so that the clock moves while nvcc runs and workers never wait on the terminal.
 */
static struct {
    GThread *drawer;
    GMutex lock;
    GCond stopping;
    bool stopped, is_hidden, is_drawn;
    gint64 start;
    FpvPace pace;
} meter = { .pace.stage = "preparing" };

static void *draw(G_GNUC_UNUSED void *argument)
{
    g_mutex_lock(&meter.lock);
    for (gint64 next = meter.start + QUIET_MICROSECONDS; !meter.stopped;) {
        if (g_cond_wait_until(&meter.stopping, &meter.lock, next))
            continue;
        g_autofree char *line = fpv_pace_line(&meter.pace, fpv_seconds_since(meter.start));
        if (!meter.is_hidden)
            fprintf(stderr, WIPE_LINE "%s", line);
        meter.is_drawn = !meter.is_hidden;
        next = g_get_monotonic_time() + REDRAW_MICROSECONDS;
    }
    g_mutex_unlock(&meter.lock);
    if (meter.is_drawn)
        fputs(WIPE_LINE, stderr);
    return NULL;
}

void meter_start(void)
{
    meter.start = g_get_monotonic_time();
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        meter.drawer = g_thread_new("meter", draw, NULL);
}

/* For a stage with no name, in which a checked program has the terminal. */
static void hide(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&meter.lock);
    fputs(meter.is_drawn ? WIPE_LINE : "", stderr);
    meter.is_hidden = true;
    meter.is_drawn = false;
}

void meter_report(G_GNUC_UNUSED void *context, const char *stage, double fraction_done, size_t step,
                  size_t step_count)
{
    if (!*stage) {
        hide();
        return;
    }
    if (!g_mutex_trylock(&meter.lock))
        return;
    meter.is_hidden = false;
    fpv_pace_update(&meter.pace, (FpvProgressPoint){ stage, fraction_done, step, step_count },
                    fpv_seconds_since(meter.start));
    g_autofree char *notice = fpv_pace_take_notice(&meter.pace, !meter.drawer);
    if (notice)
        fprintf(stderr, "%sfpverify: %s\n", meter.drawer ? WIPE_LINE : "", notice);
    g_mutex_unlock(&meter.lock);
}

void meter_print(G_GNUC_UNUSED void *context, const char *text, size_t size_bytes)
{
    g_mutex_lock(&meter.lock);
    fputs(meter.drawer ? WIPE_LINE : "", stderr);
    fwrite(text, 1, size_bytes, stderr);
    if (meter.drawer && text[size_bytes - 1] != '\n')
        fputc('\n', stderr);
    g_mutex_unlock(&meter.lock);
}

void meter_stop(void)
{
    if (!meter.drawer)
        return;
    g_mutex_lock(&meter.lock);
    meter.stopped = true;
    g_cond_signal(&meter.stopping);
    g_mutex_unlock(&meter.lock);
    g_thread_join(meter.drawer);
}
