#include "cli/meter.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define WIPE_LINE "\r\033[K"

enum { QUIET_MICROSECONDS = 1000000, REDRAW_MICROSECONDS = 200000, STAGE_BYTES = 56 };

/* A thread of its own draws, so that the clock moves while nvcc runs and workers never wait on the terminal.
 */
static struct {
    GThread *drawer;
    GMutex lock;
    GCond stopping;
    bool stopped;
    char stage[STAGE_BYTES];
    double fraction_done;
} meter = { .stage = "preparing" };

static void *draw(G_GNUC_UNUSED void *argument)
{
    const gint64 start = g_get_monotonic_time();
    bool drawn = false;
    g_mutex_lock(&meter.lock);
    for (gint64 next = start + QUIET_MICROSECONDS; !meter.stopped;) {
        if (g_cond_wait_until(&meter.stopping, &meter.lock, next))
            continue;
        const gint64 now = g_get_monotonic_time();
        fprintf(stderr, WIPE_LINE "%d s  %s", (int)((now - start) / G_USEC_PER_SEC), meter.stage);
        if (meter.fraction_done > 0)
            fprintf(stderr, "  %.0f%%", 100 * meter.fraction_done);
        drawn = true;
        next = now + REDRAW_MICROSECONDS;
    }
    g_mutex_unlock(&meter.lock);
    if (drawn)
        fputs(WIPE_LINE, stderr);
    return NULL;
}

void meter_start(void)
{
    if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        meter.drawer = g_thread_new("meter", draw, NULL);
}

void meter_report(G_GNUC_UNUSED void *context, const char *stage, double fraction_done)
{
    if (!meter.drawer || !g_mutex_trylock(&meter.lock))
        return;
    g_strlcpy(meter.stage, stage, sizeof meter.stage);
    meter.fraction_done = fraction_done;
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
