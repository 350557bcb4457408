/* That a value of the kernel is a true function of one or two others. */
#pragma once

#include "inlined/flow.h"
#include "real/real.h"

/* Constants that give away the body of a function of NVIDIA's device library. */
typedef struct {
    FpvType type;
    uint64_t magnitudes[3]; /* as bits; any one of them will do, with either sign */
    const char *functions;  /* those that hold them and may be recognised, between spaces */
} FpvHallmark;

/* NULL unless the operand is an immediate with a hallmark's bits. */
const FpvHallmark *fpv_hallmark_of(FpvOperand operand);

/* How far, in ULP, the library's function may lie from the true one. */
double fpv_library_tolerance_ulps(FpvRealOp op, FpvType type, double result);

/* A value that the body starts from. */
typedef struct {
    unsigned value;
    /* NULL, or the cvt that makes it the function's type: compilers test the narrower number instead. */
    const FpvInstruction *conversion;
} FpvClaimOrigin;

typedef struct {
    FpvClaimOrigin at[2];
    unsigned count;
} FpvClaimOrigins;

enum { FPV_CONSTANT_ARGUMENT = 2 };

typedef struct {
    unsigned origin;               /* an index among the origins, or FPV_CONSTANT_ARGUMENT */
    bool is_magnitude, is_negated; /* in that order; a compiler folds both into the body */
    uint64_t constant;
} FpvClaimArgument;

typedef struct {
    FpvRealOp op;
    FpvType type;
    FpvClaimOrigins origins;
    FpvClaimArgument arguments[2];
    unsigned result;
    bool is_product; /* the result is an fma, and the claim is about the product within it */
    bool is_negated;
} FpvClaim;

/* Classes of arguments: a scale, from the least special. A compiler drops the code for one that cannot occur,
 * and moves the kernel's next operation inside the test for another, so a claim may hold for only some. */
typedef enum {
    FPV_ARGUMENT_POSITIVE,
    FPV_ARGUMENT_NEGATIVE,
    FPV_ARGUMENT_SUBNORMAL,
    FPV_ARGUMENT_UNIT, /* 1 or -1. From here on, each has one magnitude. */
    FPV_ARGUMENT_ZERO,
    FPV_ARGUMENT_INFINITE,
    FPV_ARGUMENT_NAN,
    FPV_ARGUMENT_CLASSES
} FpvArgumentRank;

typedef struct {
    bool holds;           /* for some class of ordinary numbers */
    unsigned excepted[2]; /* for each argument, a bit for each class where it does not */
    unsigned failures;    /* how many classes, or pairs of them, that is for */
} FpvClaimVerdict;

static inline FpvType fpv_origin_type(const FpvClaimOrigin *origin, FpvType type)
{
    return origin->conversion ? origin->conversion->source_type : type;
}

/* The index of the origin that a value is, or has the leader of; or -1. */
static inline int fpv_origin_index(const FpvFlowGraph *flow, const FpvClaimOrigins *origins, unsigned value)
{
    for (unsigned i = 0; flow->values[value].instruction && i < origins->count; i++)
        if (flow->values[origins->at[i].value].leader == flow->values[value].leader)
            return (int)i;
    return -1;
}

/* A compiler may fuse the product that an origin is into a sum within the body. Returns the index of the
 * origin that is this instruction's product, or -1. */
int fpv_fused_origin(const FpvFlowGraph *flow, const FpvClaimOrigins *origins,
                     const FpvInstruction *instruction);

static inline bool fpv_may_store_locally(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_ST &&
           (instruction->space == FPV_SPACE_LOCAL || instruction->space == FPV_SPACE_GENERIC);
}
