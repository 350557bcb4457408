#include "base/crew.h"

#include <glib.h>
#include <stdbool.h>

/* Reference-counted, since a thread may come long after the caller has left. */
struct FpvCrew {
    void (*work)(void *context, unsigned number);
    void *context;
    GMutex lock;
    GCond idle;
    unsigned started, working;
    bool is_dismissed;
};

static void clear_crew(void *block)
{
    FpvCrew *crew = block;
    g_mutex_clear(&crew->lock);
    g_cond_clear(&crew->idle);
}

static void join_crew(void *task, G_GNUC_UNUSED void *unused)
{
    FpvCrew *crew = task;
    g_mutex_lock(&crew->lock);
    if (!crew->is_dismissed) {
        const unsigned number = ++crew->started;
        crew->working++;
        g_mutex_unlock(&crew->lock);
        crew->work(crew->context, number);
        g_mutex_lock(&crew->lock);
        if (--crew->working == 0)
            g_cond_signal(&crew->idle);
    }
    g_mutex_unlock(&crew->lock);
    g_atomic_rc_box_release_full(crew, clear_crew);
}

FpvCrew *fpv_crew_call(unsigned count, void (*work)(void *context, unsigned number), void *context)
{
    static GThreadPool *pool;
    if (g_once_init_enter(&pool))
        g_once_init_leave(&pool, g_thread_pool_new(join_crew, NULL, -1, FALSE, NULL));
    FpvCrew *crew = g_atomic_rc_box_new0(FpvCrew);
    crew->work = work;
    crew->context = context;
    g_mutex_init(&crew->lock);
    g_cond_init(&crew->idle);
    for (unsigned i = 0; i < count; i++)
        g_thread_pool_push(pool, g_atomic_rc_box_acquire(crew), NULL);
    return crew;
}

void fpv_crew_dismiss(FpvCrew *crew)
{
    if (!crew)
        return;
    g_mutex_lock(&crew->lock);
    crew->is_dismissed = true;
    while (crew->working)
        g_cond_wait(&crew->idle, &crew->lock);
    g_mutex_unlock(&crew->lock);
    g_atomic_rc_box_release_full(crew, clear_crew);
}
