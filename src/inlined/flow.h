/* The kernel's data flow. A value is a register in single-assignment form, known by its number. */
#pragma once

#include "optimise/graph.h"

typedef struct {
    FpvInstruction *instruction; /* NULL for a register that is no value */
    FpvNode *node;
    unsigned position; /* larger than its operands', but for those that come round a loop */
    /* FpvOperand: its sources. For a join, what each path brings, in the order of `previous`, and then the
     * conditions that choose among the paths. */
    GArray *operands;
    unsigned leader; /* the first value computed in the same way: compilers repeat work to save registers */
} FpvDefinition;

typedef struct {
    FpvCfg *graph;
    FpvDefinition *values;
    unsigned value_count, node_count;
    GPtrArray **regions; /* by node: see fpv_flow_region */
    FpvGraph *uses;      /* from each value to those that have it as an operand */
} FpvFlowGraph;

/* Puts the graph in single-assignment form, in which a choice nested in another has its own join, even where
 * the compiler made them one. NULL once the graph is spent. */
FpvFlowGraph *fpv_flow_new(FpvCfg *graph);
void fpv_flow_free(FpvFlowGraph *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvFlowGraph, fpv_flow_free)

#define FPV_VALUE_AT(list, i) g_array_index(list, unsigned, i)
#define FPV_OPERAND_AT(definition, i) g_array_index((definition)->operands, FpvOperand, i)

static inline bool fpv_flow_is_value(const FpvFlowGraph *flow, FpvOperand operand)
{
    return fpv_is_register(operand) && operand.value < flow->value_count &&
           flow->values[operand.value].instruction;
}

/* The operand, with its leader in the place of a value. */
static inline FpvOperand fpv_flow_leader(const FpvFlowGraph *flow, FpvOperand operand)
{
    operand.value = fpv_flow_is_value(flow, operand) ? flow->values[operand.value].leader : operand.value;
    return operand;
}

static inline bool fpv_flow_is_join(const FpvFlowGraph *flow, const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_MOV && fpv_is_join(flow->graph, instruction->sources[0]);
}

/* The nodes strictly between a join and its dominator. NULL for the head of a loop, or if they are many. */
static inline const GPtrArray *fpv_flow_region(const FpvFlowGraph *flow, const FpvNode *join)
{
    return flow->regions[join->index];
}

static inline unsigned fpv_value_bits(const FpvFlowGraph *flow, unsigned value)
{
    return fpv_program_register(flow->graph->program, value).bits;
}

/* Whether `value` is there wherever `later` is computed. */
static inline bool fpv_flow_precedes(const FpvFlowGraph *flow, unsigned value, unsigned later)
{
    return flow->values[value].position < flow->values[later].position &&
           fpv_dominates(flow->values[value].node, flow->values[later].node);
}

/* Up to `limit` of the values that depend on those in `start`, or going backward that they depend on, with
 * themselves. Those the fewest steps away are taken, and are sorted by position, away from the start. */
GArray *fpv_flow_walk(const FpvFlowGraph *flow, FpvDirection direction, const unsigned *start, unsigned count,
                      unsigned limit);
