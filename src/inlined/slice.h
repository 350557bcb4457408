/* The code between a claim's origins and its result. */
#pragma once

#include "inlined/claim.h"

typedef struct {
    GHashTable *members; /* the values, but for the origins */
    GArray *comparisons; /* unsigned: those that a setp defines */
    GArray *immediates;  /* FpvOperand */
    GPtrArray *joins;    /* FpvNode: those whose regions are part of it, and lie in no other's */
    /* The claim and the code, free of the kernel's numbering. Claims of one shape stand or fall together. */
    GBytes *shape;
} FpvBodySlice;

/* NULL if the result depends on anything but the origins and constants, or an origin does not precede it. */
FpvBodySlice *fpv_body_slice_new(const FpvFlowGraph *flow, const FpvClaim *claim);
void fpv_body_slice_free(FpvBodySlice *slice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvBodySlice, fpv_body_slice_free)

static inline bool fpv_body_slice_has(const FpvBodySlice *slice, unsigned value)
{
    return g_hash_table_contains(slice->members, GUINT_TO_POINTER(value));
}
