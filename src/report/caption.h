#pragma once

#include "report/figures.h"

/* One of the results in a plot. */
typedef struct {
    const FpvResult *result;
    const char *name;
} FpvPlotSource;

/* For a plot of `runs`, which are FpvRunOutput, from at least one FpvPlotSource. The caller frees it. */
char *fpv_caption_of(const GArray *sources, const GPtrArray *runs);
