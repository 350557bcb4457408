/* Makes a program cheaper to emulate. */
#pragma once

#include "ir/program.h"

/* Inlines calls, moves stack slots to registers, simplifies integer work and control flow, lays blocks
 * out in reverse post-order and reuses registers.
 *
 * Every floating-point operation that matters to a result, every instruction with a `doubt` that does,
 * and every access to buffers and shared memory still runs, on the same bits and real values, with its
 * `place` and `ptx_line`. An instruction may be copied, so those two are what identifies it. Inlined
 * code without a place takes its caller's. Passes that look for the shape of the PTX, such as fusion,
 * go first. A kernel that would take far more than linear time is only inlined. */
void fpv_program_optimise(FpvProgram *program);

/* The same for a program from `nvcc -G`. The use of a variable that was never set, which is a register there,
 * becomes a read of unset local memory, so that the checker sees it. */
void fpv_program_optimise_for_checking(FpvProgram *program);
