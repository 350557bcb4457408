/* Constants that give away the body of a function of NVIDIA's device library. */
#pragma once

#include "ir/program.h"
#include "real/real.h"

typedef struct {
    FpvType type;
    uint64_t magnitudes[3]; /* as bits; any one of them will do, with either sign */
    const char *functions;  /* those that hold them and may be recognised, between spaces */
} FpvHallmark;

/* NULL unless the operand is an immediate with a hallmark's bits. */
const FpvHallmark *fpv_hallmark_of(FpvOperand operand);

/* How far, in ULP, the library's function may lie from the true one. */
double fpv_library_tolerance_ulps(FpvRealOp op, FpvType type, double result);
