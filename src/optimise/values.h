/* What the simplifier knows about values as it walks the graph in order. */
#pragma once

#include "optimise/graph.h"

typedef struct {
    FpvInstruction *definition; /* NULL for a variable, and for a value read from one */
    const FpvNode *node;
    FpvOperand replacement;
} FpvKnownValue;

typedef struct {
    FpvCfg *graph;
    FpvNode *node;         /* being rebuilt */
    GArray *values;        /* FpvKnownValue, by register */
    GHashTable *computed;  /* the set of instructions whose results others may share */
    FpvLiveness *mentions; /* as the pass began */
    bool *is_reached;      /* by node */
} FpvValues;

FpvKnownValue *fpv_value_of(FpvValues *values, FpvOperand operand);

/* The instruction that made a value, if it has this opcode and is plain integer work; else NULL. */
const FpvInstruction *fpv_made_by(FpvValues *values, FpvOperand operand, FpvOpcode opcode);

/* The result of work that is in no node, which is folded, shared or added where it is done least often. It
 * must have one result, which depends on its operands alone. */
FpvOperand fpv_values_compute(FpvValues *values, FpvInstruction *instruction);

/* identities.c: a value that the instruction's one result equals, or no operand. It may rewrite the
 * instruction to a simpler one. */
FpvOperand fpv_apply_identities(FpvValues *values, FpvInstruction *instruction);

/* addressing.c: for ld, st and atom. */
void fpv_rewrite_address(FpvValues *values, FpvInstruction *access);

/* Whether it reads the kernel's parameters, at a fixed place within them. */
bool fpv_is_parameter_load(const FpvProgram *program, const FpvInstruction *instruction);
