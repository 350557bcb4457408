/* Measures arrays that are already there, whoever computed them. */
#pragma once

#include "result/result.h"

/* fpv_measure, with the tolerance among the limits if there is one. */
FpvStats *fpv_measure_within(const FpvArray *computed, const FpvExact *exact, const FpvResultLimits *limits,
                             unsigned threads);

/* Adds an output to a run, with its statistics, shape and hash. */
void fpv_run_measure_output(FpvRunResult *run, const char *name, const FpvArray *computed,
                            const FpvExact *exact, const FpvResultLimits *limits, unsigned threads);

/* A result with one run, "given", and that one output. Its title and reference are left to the caller. */
FpvResult *fpv_measure_given(const char *name, const FpvArray *computed, const FpvExact *exact,
                             const FpvResultLimits *limits, unsigned threads);

/* The same against an array of as many elements, or the two rows of an exact_K.npy. It describes the
 * reference, and warns where that is too coarse to tell fractions of an ULP. `exacts` gets the FpvExact. */
FpvResult *fpv_compare_arrays(GPtrArray *exacts, const FpvArray *computed, const FpvArray *reference,
                              const FpvResultLimits *limits, unsigned threads, GError **error);
