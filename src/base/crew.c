#include "base/crew.h"

#include <glib.h>

/* Waking a thread takes as long as a small launch, so one that waits stays awake this long first. */
enum { AWAKE_US = 500 };

static GMutex lock;
static GCond called, finished;
static GQueue open_crews = G_QUEUE_INIT;    /* with room for more */
static unsigned thread_count, wanted_count; /* all that there are, and that the crews of now could use */

/* Yields, so that a busy machine loses nothing by it. */
static void linger(const unsigned *count, gboolean until_zero)
{
    const gint64 end_us = g_get_monotonic_time() + AWAKE_US;
    while ((__atomic_load_n(count, __ATOMIC_RELAXED) == 0) != until_zero && g_get_monotonic_time() < end_us)
        g_thread_yield();
}

static void *serve(void *others);

/* Each starts others in turn, so that the caller can get on with its work. It can do without any. */
static void start_threads(unsigned count)
{
    GThread *thread = count ? g_thread_try_new("crew", serve, GUINT_TO_POINTER(count - 1), NULL) : NULL;
    g_clear_pointer(&thread, g_thread_unref);
}

static void *serve(void *others)
{
    start_threads(GPOINTER_TO_UINT(others) / 2);
    start_threads((GPOINTER_TO_UINT(others) + 1) / 2);
    for (;;) {
        linger(&open_crews.length, FALSE);
        g_mutex_lock(&lock);
        while (open_crews.length == 0)
            g_cond_wait(&called, &lock);
        FpvCrew *crew = g_queue_peek_head(&open_crews);
        const unsigned number = ++crew->started;
        if (number == crew->size)
            g_queue_pop_head(&open_crews);
        crew->working++;
        g_mutex_unlock(&lock);

        crew->work(crew->context, number);

        g_mutex_lock(&lock);
        if (--crew->working == 0)
            g_cond_broadcast(&finished);
        g_mutex_unlock(&lock);
    }
    return NULL;
}

void fpv_crew_call(FpvCrew *crew)
{
    if (crew->size == 0)
        return;
    g_mutex_lock(&lock);
    g_queue_push_tail(&open_crews, crew);
    wanted_count += crew->size;
    const unsigned missing = MAX(wanted_count, thread_count) - thread_count;
    thread_count += missing;
    g_mutex_unlock(&lock);
    g_cond_broadcast(&called);
    start_threads(missing);
}

void fpv_crew_dismiss(FpvCrew *crew)
{
    if (crew->size == 0)
        return;
    g_mutex_lock(&lock);
    g_queue_remove(&open_crews, crew);
    wanted_count -= crew->size;
    g_mutex_unlock(&lock);
    linger(&crew->working, TRUE);
    g_mutex_lock(&lock);
    while (crew->working)
        g_cond_wait(&finished, &lock);
    g_mutex_unlock(&lock);
}
