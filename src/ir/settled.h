/* Variants by which the model of ptxas settles what PTX leaves open. */
#pragma once

/* Of a float neg or abs. One that is done as another instruction reads its operand is no arithmetic. */
typedef enum {
    FPV_NAN_AS_ARITHMETIC,
    FPV_NAN_AS_BITS,   /* only its sign bit is changed */
    FPV_NAN_UNTOUCHED, /* not even that */
} FpvNanTreatment;

/* Of a 64-bit bfe or bfi: what a position or a length past 255 does. */
typedef enum { FPV_FIELD_LIMIT_UNKNOWN, FPV_FIELD_LIMIT_SATURATES } FpvFieldLimit;
