/* What the order of threads does to a job's results: see doc/races.md. */
#pragma once

#include "verify/stages.h"

/* A scale of how a buffer's exact values follow tickets, or a race that is allowed. */
typedef enum {
    FPV_DEPENDS_NOT = 0,
    FPV_DEPENDS_IN_PLACES = 1, /* the same values, in other places */
    FPV_DEPENDS_IN_VALUES = 2,
} FpvDependence;

typedef struct {
    FpvDependence dependence;
    FpvWorstOrder worst; /* of the first build, each order against its own exact values */
} FpvBufferOrder;

struct FpvOrders {
    bool has_tickets; /* threads meet at an atomic whose return they use */
    bool has_allowed_race;
    bool moves_bits; /* the first build gives other bits in some order */
    bool is_unknown; /* a build may not have taken the exact run's order */
    FpvBufferOrder buffers[];
};

/* The first build and the reference, in an order other than the first. */
typedef struct {
    const char *description;
    const FpvOutcome *outcome; /* the build's; NULL if it cannot be emulated */
    FpvDraws draws;            /* the build's */
    bool has_new_faults;
    const FpvExactRun *exact;
} FpvOtherOrder;

/* order_dependence.c */
/* Notes the buffers that follow the order for a reason, and leaves undecided whatever else changes. */
bool fpv_compare_exact_orders(FpvVerification *verification, const FpvOtherOrder *other, GError **error);
/* Leaves those buffers undecided, unless every build is known to have taken the exact run's order. */
bool fpv_require_one_order(FpvVerification *verification, GError **error);
