/* Computes values of the kernel on bits, as a GPU would, from origins that are given. What depends on
 * anything else is unknown. Choices around a value are ignored, and those that lead to its joins are
 * followed. */
#pragma once

#include "emu/ops/relation.h"
#include "inlined/claim.h"

typedef struct FpvProbe FpvProbe;

FpvProbe *fpv_probe_new(const FpvFlowGraph *flow);
void fpv_probe_free(FpvProbe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvProbe, fpv_probe_free)

/* Forgets every value, and gives the origins theirs. */
void fpv_probe_start(FpvProbe *probe, const FpvClaimOrigins *origins, const uint64_t bits[]);

/* Both return false if it is unknown. The second takes an fma. */
bool fpv_probe_value(FpvProbe *probe, uint64_t *bits, unsigned value);
bool fpv_probe_product(FpvProbe *probe, uint64_t *bits, unsigned value);

/* What the setp that defines `value` last found, or 0 if it has not run. */
FpvRelation fpv_probe_relation(const FpvProbe *probe, unsigned value);
