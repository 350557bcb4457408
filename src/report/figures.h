/* The figures of an output, listed once for every table that shows them. */
#pragma once

#include "result/result.h"
#include "result/words.h"

typedef enum {
    FPV_FIGURE_REAL,
    FPV_FIGURE_SIZE,    /* a real that is not in ULPs, and so takes in missed zeros */
    FPV_FIGURE_SHARE,   /* a count, shown as a share of the measured elements */
    FPV_FIGURE_TROUBLE, /* a count, shown only where it is not zero */
    FPV_FIGURE_APART,   /* the same, of elements that are not wrong */
} FpvFigureKind;

typedef struct {
    const char *key; /* as in JSON */
    const char *label, *short_label;
    FpvFigureKind kind;
    size_t offset; /* in FpvStats */
} FpvFigure;

/* Ends with a row whose key is NULL. */
extern const FpvFigure fpv_figures[];

static inline bool fpv_figure_is_count(const FpvFigure *figure)
{
    return figure->kind == FPV_FIGURE_TROUBLE || figure->kind == FPV_FIGURE_APART;
}

/* NaN where there was no element to take it from. */
double fpv_figure_get(const FpvFigure *figure, const FpvStats *stats);
double fpv_figure_most(const FpvFigure *figure, const GPtrArray *runs); /* of FpvRunOutput */

/* One output as every run gave it. */
typedef struct {
    const FpvRunResult *run;
    const FpvOutputResult *output;
    const char *label; /* of its series in a plot */
    const FpvResult *result;
} FpvRunOutput;

/* For each of fpv_distinct_outputs, a list of FpvRunOutput: the runs that have it. The caller frees the outer
 * list. */
GPtrArray *fpv_outputs_by_run(const FpvResult *result);
const FpvOutputResult *fpv_first_output(const GPtrArray *runs);

/* With two more digits than an f32 has, to show where between two floats it lies. */
FpvWord fpv_exact_value(double exact, FpvType type);

bool fpv_output_is_float(const FpvOutputResult *output);
bool fpv_run_has_signs(const FpvRunResult *run);
bool fpv_result_has_signs(const FpvResult *result);

/* Histogram bins first..last, merged. */
typedef struct {
    unsigned first, last;
} FpvBinGroup;

uint64_t fpv_bin_group_count(FpvBinGroup group, const FpvStats *stats);

/* "the CPU emulator", "NVIDIA H100", or NULL for arrays made elsewhere. */
const char *fpv_result_device_text(const FpvResult *result);
const char *fpv_result_title(const FpvResult *result);

/* Its label, with its parameter if that has another name: "2 (y)". The caller frees it. */
char *fpv_output_title(const FpvResult *result, const FpvOutputResult *output);
