/* A program's instructions in one row, without labels and function after function, and the flow of control
 * among them. A node is a basic block. A call is an edge to its callee, and a return one to every caller. */
#pragma once

#include "ir/graph.h"
#include "ir/program.h"

typedef struct {
    const FpvInstruction **instructions; /* the program's own */
    unsigned count, entry;
    unsigned *targets; /* by instruction: where a branch or a call goes, else FPV_NOWHERE */
    unsigned *nodes;   /* by instruction */
    unsigned *starts;  /* by node, and one more: its first instruction */
    unsigned end_node; /* the last, which is empty and stands for the thread's end */
    FpvGraph *graph;
} FpvFlatCode;

FpvFlatCode *fpv_flat_code_new(const FpvProgram *program);
void fpv_flat_code_free(FpvFlatCode *flat);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvFlatCode, fpv_flat_code_free)
