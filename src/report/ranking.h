/* A whole program's kernels, worst first. */
#pragma once

#include "result/program.h"

typedef struct {
    const FpvKernelUse *kernel;
    const FpvOutputResult *output; /* its worst in any build; NULL if it has none */
    const FpvFinding *finding;     /* its first that is not allowed, or NULL */
    FpvTrouble trouble;
    double max_ulp, max_scaled_ulp;  /* over all its outputs and builds */
    uint64_t infinities, input_nans; /* that are right: the most in any of those */
} FpvRankedKernel;

/* Of FpvRankedKernel, by the outputs that are carried or by the others. The former leaves out kernels that
 * have none. The caller frees it. */
GArray *fpv_rank_kernels(const FpvResult *result, bool carried);

/* The element that shows an output's trouble, or else its largest error; NULL if all are exact. */
const FpvElementError *fpv_telling_element(const FpvResult *result, const FpvOutputResult *output);
/* The launch to look at, or 0 if none stands out. */
uint64_t fpv_telling_launch(const FpvResult *result, const FpvRankedKernel *ranked);
