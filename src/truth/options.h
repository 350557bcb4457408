/* What a user chooses about the exact result. */
#pragma once

#include "ir/program.h"

typedef enum {
    FPV_TRUTH_AUTO,   /* proves what it can at a bounded cost, and estimates the rest */
    FPV_TRUTH_PROVEN, /* never estimates */
    FPV_TRUTH_MPFR,   /* proves, without the fast tier */
} FpvTruthMethod;

typedef struct {
    FpvTruthMethod method;
    unsigned max_precision; /* in bits; 0 for the default */
    /* Lines that round as written. A file may be given by any trailing part of its path. */
    const FpvPlace *rounds;
    size_t round_count;
    bool follows_races; /* in the emulator's order, so that they leave nothing undecided */
} FpvTruthOptions;
