/* ptxas moves .ftz between neighbouring instructions, which changes what happens to a subnormal operand. */
#pragma once

#include "ir/emit.h"
#include "ptxas/values.h"

/* The set of registers that are compared under .ftz, where the machine code may leave that out and a
 * subnormal would then compare otherwise than zero. */
GHashTable *fpv_find_unflushed_comparands(const GArray *code, const FpvFacts *facts, FpvSassTraits traits);

/* To follow what was made of emitter->original: gives it the .ftz of its machine code, or raises a doubt
 * when it meets a subnormal that the machine code may not flush. */
void fpv_follow_flushing(FpvEmitter *emitter, const FpvFacts *facts, GHashTable *unflushed_comparands);
