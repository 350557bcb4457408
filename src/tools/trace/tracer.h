/* The tool that shows an observer each float instruction, with the bits that a GPU gives and the real values
 * along the path that those bits take. It proves nothing and needs no other tool. */
#pragma once

#include "tools/reals/observation.h"
#include "tools/reals/reals.h"

/* `observe` is called from worker threads, with what new_worker gave for that worker and launch. new_worker
 * and free_worker are called one at a time. */
typedef struct {
    void *context;
    void *(*new_worker)(void *context);
    void (*observe)(void *worker, FpvObservation *observation);
    void (*free_worker)(void *context, void *worker);
} FpvObserver;

/* It keeps its values as the tool of real numbers does, so it is listed, read and freed as one. It borrows
 * the observer. */
FpvReals *fpv_tracer_new(const FpvPlanOptions *planning, const FpvObserver *observer);
