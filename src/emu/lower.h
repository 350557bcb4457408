/* Rewrites the instructions that only move data in elaborate ways as plain ones, so that the machine, the
 * checker and the exact run need know nothing of them. */
#pragma once

#include "ir/program.h"

/* On the st that a cp.async became. */
#define FPV_MOD_ASYNCHRONOUS (UINT64_C(1) << 63)

/* Why an atomic's bits depend on the order of threads, or NULL. */
const char *fpv_atomic_doubt(const FpvInstruction *atomic);

/* Also gives a doubt to each instruction whose bits depend on the order of threads. */
void fpv_lower(FpvProgram *program);
