/* Fits an axis to data: where each value goes, and where the ticks are. */
#pragma once

#include "report/chart.h"
#include "result/words.h"

#define FPV_MAX_TICKS 40

typedef struct {
    double place;  /* 0 to 1 along the axis */
    FpvWord label; /* '^' raises what follows */
} FpvTick;

typedef struct {
    FpvScale scale;
    double low, high;    /* after the scale's transform */
    double linear_below; /* FPV_SCALE_SIGNED_LOG */
    unsigned tick_count;
    FpvTick ticks[FPV_MAX_TICKS];
} FpvAxis;

/* What an axis must hold. Start from FPV_EMPTY_EXTENT. */
typedef struct {
    double low, high; /* of finite values */
    double smallest;  /* the least magnitude that is not zero */
    bool has_infinity;
} FpvExtent;

#define FPV_EMPTY_EXTENT ((FpvExtent){ .low = INFINITY, .high = -INFINITY, .smallest = INFINITY })
void fpv_extent_add(FpvExtent *extent, double value); /* ignores NaN */

FpvAxis fpv_axis_fit(const FpvAxisSpec *spec, FpvExtent extent);

/* From 0 to 1 for any value but NaN: what is beyond the axis goes to its end. */
double fpv_axis_place(const FpvAxis *axis, double value);
