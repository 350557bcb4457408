/* ptxas changes the arithmetic of the PTX: above all, it fuses adds with the products that feed them. */
#pragma once

#include "ir/program.h"

/* Rewrites a freshly linked program into what its cubin computes. An instruction whose fate the cubin does
 * not settle gets the likeliest one, and a doubt. */
void fpv_fusion_apply(FpvProgram *program, GBytes *cubin);
