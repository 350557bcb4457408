/* Which fused multiply-adds the compiler made, as opposed to those that the source asks for.
 *
 * ptxas's carry FPV_MOD_FUSED already. NVVM's are written in PTX just as fmaf() is, so they are told
 * apart by a `baseline`: the same kernel built with --fmad=false. All programs here are unoptimised. */
#pragma once

#include "ir/program.h"

/* Gives FPV_MOD_FUSED to each fma that has no counterpart on its line of the baseline. */
void fpv_contraction_mark(FpvProgram *program, const FpvProgram *baseline);

/* Splits every FPV_MOD_FUSED instruction on those lines into a rounded multiply and a rounded add. */
void fpv_contraction_undo(FpvProgram *program, const FpvPlace *places, size_t place_count);
