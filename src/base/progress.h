/* How long work tells its caller where it is. The library never prints. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *stage;
    double fraction_done;      /* of the stage. It falls when a stage starts again. */
    uint64_t step, step_count; /* from 1; zeros for work that has no steps */
} FpvProgressPoint;

typedef struct {
    /* May be NULL. Called often and from any worker thread, so it must be cheap and thread-safe. */
    void (*report)(void *context, FpvProgressPoint point);
    void *context;
} FpvProgress;

static inline void fpv_progress_at(const FpvProgress *progress, FpvProgressPoint point)
{
    if (progress && progress->report)
        progress->report(progress->context, point);
}

static inline void fpv_progress(const FpvProgress *progress, const char *stage, double fraction_done)
{
    fpv_progress_at(progress, (FpvProgressPoint){ stage, .fraction_done = fraction_done });
}
