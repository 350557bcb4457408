/* A build whose fused multiply-adds can be undone, line by line. */
#pragma once

#include "explain/inquiry.h"
#include "explain/witness.h"

typedef struct {
    FpvRunConfig config; /* the subject's */
    GPtrArray *programs; /* unoptimised, with what the compiler fused marked */
    GArray *places;      /* FpvPlace, sorted: the lines that hold any */
} FpvFusion;

static inline bool fpv_is_fused(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_FMA && instruction->modifiers & FPV_MOD_FUSED;
}

FpvFusion *fpv_fusion_new(const FpvSubject *subject, GError **error);
void fpv_fusion_free(FpvFusion *fusion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvFusion, fpv_fusion_free)

/* Runs it with these lines (FpvPlace, sorted) fused and no others, or else with all but these. NULL if the
 * kernel fails then. */
FpvOutcome *fpv_fusion_run(const FpvFusion *fusion, const GArray *places, bool fuses_them);

/* The same on another config, with `places` unfused. They and `tool` may be NULL. */
FpvOutcome *fpv_fusion_run_on(const FpvFusion *fusion, FpvRunConfig config, const GArray *places,
                              const FpvTool *tool);

/* For each of fusion->places, the operation that fusing changed the most in the given blocks, if it changed
 * any. The caller frees the array. */
FpvWitness *fpv_fusion_watch(const FpvFusion *fusion, const GArray *blocks);

/* The intrinsics for a line's type: "__fmaf_rn" and "__fmul_rn". */
typedef struct {
    const char *fuse, *keep_apart;
} FpvPins;

FpvPins fpv_fusion_pins(const FpvFusion *fusion, FpvPlace place);
