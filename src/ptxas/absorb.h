/* Which product, if any, ptxas fused into an add or a sub. */
#pragma once

#include "ptxas/values.h"

enum { FPV_NOT_FUSED = -1 };

typedef struct {
    int source;        /* the operand that is the fused product: 0, 1 or FPV_NOT_FUSED */
    const char *doubt; /* NULL, or why that is only a guess */
} FpvAbsorption;

FpvAbsorption fpv_find_absorption(const GArray *code, const FpvFacts *facts, FpvSassTraits traits,
                                  unsigned add);

/* Whether the machine code may still round a mul or an approximate product somewhere. */
bool fpv_product_survives(const GArray *code, const FpvFacts *facts, FpvSassTraits traits, unsigned product);
