/* Where each instruction's operands come from, seen as ptxas sees them: through copies and negations, with
 * constants folded and equal computations merged. */
#pragma once

#include "ir/program.h"
#include "ptxas/sass.h"

enum { FPV_TRACED_SOURCES = 3 };

typedef struct FpvFacts FpvFacts;

typedef struct {
    unsigned number;        /* equal numbers and signs mean equal values */
    const FpvFacts *origin; /* of the instruction that computes it; NULL if that is unknown */
    bool is_negated;        /* it is that instruction's result with the sign flipped */
    bool is_constant;
    bool has_bits; /* a constant whose value we know */
    uint64_t bits;
} FpvTracedValue;

/* What is known of one instruction. */
struct FpvFacts {
    const FpvInstruction *instruction;
    FpvTracedValue sources[FPV_TRACED_SOURCES], result;
    const FpvFacts *leader; /* the first instruction that computes the same value: often itself */
    /* What ptxas made of its line, or else of those with the same leader, since it keeps only one of them. */
    FpvSassLine machine;
    bool left_no_arithmetic; /* on its own line */
    bool is_approximated;    /* the special function unit computes it, here or for another line */
};

/* For each register, how many instructions of the program write it. The caller frees it. */
unsigned *fpv_count_writes(const FpvProgram *program);

/* One for each instruction of `code`. The caller frees it. */
FpvFacts *fpv_trace_values(const GArray *code, const unsigned *write_counts, const FpvSass *sass);

/* The source that a float instruction may always give as its result, but for its sign; or -1. */
int fpv_passed_source(const FpvFacts *facts);

static inline bool fpv_is_float_instruction(const FpvInstruction *instruction)
{
    return fpv_types[instruction->type].is_float;
}
