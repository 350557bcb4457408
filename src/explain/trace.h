/* One run with exact values beside the bits, in which each value carries the origin of its error. */
#pragma once

#include "explain/outputs.h"
#include "explain/trial.h"
#include "explain/witness.h"

#define FPV_FIXED_POINT_ONE 0x1p16

typedef struct {
    uint64_t operations;
    double max_own_ulps;
    unsigned __int128 total_own; /* in fixed point, so that the order of summing does not matter */
    int cancelled_bits;
    FpvWitness witnesses[FPV_ORIGIN_COUNT];
} FpvLineTrace;

typedef struct {
    FpvRunConfig config;
    GArray *places;      /* FpvPlace, by site */
    FpvLineTrace *lines; /* by site */
    /* Its outcome has the bits, and its buffers what is exact along the path that the bits took. */
    FpvExactRun *run;
} FpvTrace;

/* Sets the tag of each of `elements`. Given NULL for them, it measures each line's own errors instead. */
FpvTrace *fpv_trace(const FpvRunConfig *config, GArray *elements, double limit_ulps, GError **error);
void fpv_trace_free(FpvTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvTrace, fpv_trace_free)
