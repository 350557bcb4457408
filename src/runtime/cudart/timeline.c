/* Timelines, by which fpverify knows what comes after what. Numbers are used again, to keep its clocks short.
 */
#include "runtime/cudart/work.h"

/* One with work that may still be running would put its next owner after that work, and hide a race. */
static FpvList spare_timelines, running_timelines;

uint32_t fpv_timeline_new(void)
{
    static uint32_t next = FPV_FIRST_TIMELINE;
    return spare_timelines.count ? (uint32_t)(uintptr_t)spare_timelines.items[--spare_timelines.count]
                                 : next++;
}

void fpv_timeline_free(uint32_t timeline, bool is_done)
{
    if (!timeline)
        return;
    if (is_done)
        fpv_mark(timeline, FPV_TIMELINE_HOST);
    fpv_list_add(is_done ? &spare_timelines : &running_timelines, (void *)(uintptr_t)timeline);
}

void fpv_follow(uint32_t timeline, uint32_t leader)
{
    if (timeline != leader)
        fpv_queue(
            &(FpvAsk){ .kind = FPV_ASK_FOLLOW, .timeline = timeline, .follow = { leader, false, false } },
            NULL);
}

void fpv_mark(uint32_t timeline, uint32_t leader)
{
    fpv_queue(&(FpvAsk){ .kind = FPV_ASK_FOLLOW, .timeline = timeline, .follow = { leader, true, false } },
              NULL);
}

cudaError_t fpv_wait_for(uint32_t leader)
{
    return fpv_wait_or_query(leader, false);
}

cudaError_t fpv_wait_or_query(uint32_t leader, bool is_query)
{
    const FpvAsk ask = { .kind = FPV_ASK_FOLLOW,
                         .timeline = FPV_TIMELINE_HOST,
                         .follow = { leader, false, is_query } };
    fpv_refresh_mirrors();
    const cudaError_t error = fpv_ask(NULL, &ask, NULL, NULL, 0);
    if (error == cudaErrorNotReady)
        return error;
    fpv_flush_printed();
    cudaStream_t stream;
    FPV_EACH(stream, fpv_streams)
        stream->is_done |= leader == FPV_TIMELINE_ALL || leader == stream->timeline;
    while (leader == FPV_TIMELINE_ALL && running_timelines.count)
        fpv_list_add(&spare_timelines, running_timelines.items[--running_timelines.count]);
    return error;
}
