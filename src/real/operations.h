/* The table of operations: how MPFR computes each at a point, and what that says about an interval. */
#pragma once

#include "real/interval.h"

typedef enum {
    /* Monotone in each operand while the others stay fixed, so its extremes lie at corners of the box. */
    FPV_SHAPE_MONOTONE,
    FPV_SHAPE_EVEN,      /* a monotone function of its operands' magnitudes */
    FPV_SHAPE_WAVE,      /* its slope in the last operand is at most 4, times any `steepness` */
    FPV_SHAPE_COMPOSED,  /* of other operations */
    FPV_SHAPE_RECIPROCAL /* of another operation */
} FpvShape;

typedef struct {
    const char *name;
    unsigned operands;
    FpvShape shape;
    union {
        int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
        int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
        int (*ternary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
        void (*compose)(FpvInterval *out, const FpvInterval *const in[]);
        FpvRealOp reciprocal_of;
    };
    /* May be NULL. Whether the shape holds over a box that is more than a point. */
    bool (*has_shape)(const FpvInterval *const in[]);
    /* May be NULL. Of a wave over a box; at least 1. */
    void (*steepness)(mpfr_ptr, const FpvInterval *const in[]);
    /* May be NULL. A shorter way for operands that are finite and clear of zero. */
    int (*direct)(mpfi_ptr, mpfi_srcptr, mpfi_srcptr);
    /* May be NULL. Whether MPFR would take too long over these operands, so that nothing is known. */
    bool (*is_too_slow)(const FpvInterval *const in[]);
} FpvRealOpInfo;

extern const FpvRealOpInfo fpv_operations[FPV_REAL_OP_COUNT];
