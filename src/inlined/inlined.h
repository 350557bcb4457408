/* Math functions that a compiler has inlined from NVIDIA's device library: see doc/ptx.md. */
#pragma once

#include "ir/program.h"

/* As fpv_program_optimise, for the exact run of a PTX file. Each body that behaves as a true function becomes
 * an FPV_OP_LIBRARY call of it, and what depends on any other body becomes undecided. */
void fpv_program_optimise_recognising(FpvProgram *program);
