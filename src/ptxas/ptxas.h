/* What ptxas made of a kernel, read from its cubin and applied to the program. */
#pragma once

#include "ir/program.h"

/* ptxas changes the arithmetic of the PTX: above all, it fuses adds with the products that feed them.
 * Rewrites a freshly linked program into what its cubin computes. An instruction whose fate the cubin does
 * not settle gets the likeliest one, and a doubt. */
void fpv_fusion_apply(FpvProgram *program, GBytes *cubin);

/* Where ptxas put a kernel's shared and constant variables decides how they are aligned.
 * Fills `offsets`, as FpvLinkOptions takes them. `shared_bytes` is ptxas's figure for the kernel. Returns
 * false, with zeros for the shared variables, if their places cannot be told. */
bool fpv_place_variables(size_t offsets[], const FpvProgram *program, GBytes *cubin, size_t shared_bytes);

/* For then: doubts each access that some place of a shared variable would misalign. */
void fpv_doubt_shared_alignment(FpvProgram *program);
