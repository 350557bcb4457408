/* The kinds of finding, in the order in which a result lists them. */
#pragma once

#include "base/error.h"

typedef enum {
    FPV_CAUSE_OUT_OF_BOUNDS,
    FPV_CAUSE_RACE,
    FPV_CAUSE_ALIASING,
    FPV_CAUSE_UNINITIALISED,
    FPV_CAUSE_WARP_MASK,
    FPV_CAUSE_UNWRITTEN,
    FPV_CAUSE_OVERFLOW,
    FPV_CAUSE_UNDERFLOW,
    FPV_CAUSE_INVALID,
    FPV_CAUSE_ATOMIC_ORDER,
    FPV_CAUSE_CONTRACTION,
    FPV_CAUSE_BRANCH_FLIP,
    FPV_CAUSE_CANCELLATION,
    FPV_CAUSE_ACCUMULATION,
    FPV_CAUSE_APPROXIMATION,
    FPV_CAUSE_TRUNCATION,
    FPV_CAUSE_DEVICE_MISMATCH, /* a GPU differs from a bit-exact emulation of a race-free kernel */
    FPV_CAUSE_COUNT
} FpvCause;

/* As users write them, "out-of-bounds" and so on, then NULL. */
extern const char *const fpv_cause_names[FPV_CAUSE_COUNT + 1];

/* Takes any letter case, and "uninitialized". The error lists the known names. */
bool fpv_cause_parse(FpvCause *cause, const char *name, GError **error);

/* The causes that are not rounding, which a report puts before any ULP figure. */
static inline bool fpv_cause_is_memory_fault(FpvCause cause)
{
    return cause <= FPV_CAUSE_UNWRITTEN;
}
