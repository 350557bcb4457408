/* Code that ptxas has been seen to compile into something else than the PTX says. */
#pragma once

#include "ptxas/values.h"

/* A doubt for code[index], or NULL. */
const char *fpv_find_ptxas_fault(const GArray *code, const FpvFacts *facts, unsigned index);
