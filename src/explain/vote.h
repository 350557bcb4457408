/* Where the error of each lane's result comes from, given where its operands' errors do. This is the usual
 * case, in which every number is finite. See unusual.c for the rest. */
#pragma once

#include "base/simd.h"
#include "explain/tag.h"
#include "tools/reals/observation.h"

/* How to tell an operation's own error from what it inherits. */
typedef enum {
    FPV_OWN_NONE,         /* it never rounds */
    FPV_OWN_FROM_IDEAL,   /* the result, less `ideal` */
    FPV_OWN_FROM_OPERAND, /* the result, less the operand */
    FPV_OWN_ALL,          /* its operands are integers */
    FPV_OWN_GROWTH,       /* the result's error, less the first operand's */
} FpvOwnError;

/* One instruction of a warp. */
typedef struct {
    const FpvObservation *seen;
    unsigned site;
    FpvType type; /* the result's */
    FpvOwnError own_error;
    const FpvRow *ideal;        /* the true function of the computed operands */
    FpvGradedOrigin own_origin; /* rounding, sum or narrowing: what its own error usually is */
    bool is_approximate, flushes, clamps;
    double approximation_ulps; /* an approximate instruction's error up to this is plain rounding */
} FpvTracedOperation;

typedef struct {
    uint64_t tag[FPV_WARP_SIZE];   /* FpvTag: the result's */
    uint64_t event[FPV_WARP_SIZE]; /* FpvGradedOrigin: what happened here, if anything */
    uint64_t from[FPV_WARP_SIZE];  /* FpvTag: the origin of the error that led to the event, or 0 */
    double score[FPV_WARP_SIZE];   /* above 1: how good an example of its event this is */
    double own_error[FPV_WARP_SIZE];
    FpvLanes unusual;
} FpvBlames;

FPV_SIMD_DECLARE(void, fpv_vote, FpvBlames *blames, const FpvTracedOperation *operation);

/* unusual.c: corrects what the vote gave one of its unusual lanes. */
void fpv_blame_unusual(FpvBlames *blames, const FpvTracedOperation *operation, unsigned lane);
/* For a comparison, or a conversion to an integer, that went the other way. */
void fpv_blame_flip(FpvBlames *blames, const FpvTracedOperation *operation, unsigned lane);
