/* The memory of a kernel's malloc: one region, in which allotments lie apart and are not soon used again, so
 * that a tool can tell a stray access or a late one. A machine has it only if some kernel calls for it. */
#pragma once

#include "emu/machine.h"

/* CUDA's limit unless a host raises it, and the size of the region. */
enum { FPV_HEAP_BYTES = 8 << 20, FPV_HEAP_REGION_BYTES = 4 * FPV_HEAP_BYTES };

/* What one call of malloc gave. */
typedef struct {
    size_t offset_bytes, size_bytes; /* in the region */
    FpvPlace made, freed;
    bool is_live;
} FpvAllotment;

typedef struct FpvHeap FpvHeap;

bool fpv_uses_heap(const FpvInstruction *instruction);

FpvHeap *fpv_heap_new(FpvRegion *region);
void fpv_heap_free(FpvHeap *heap);

void fpv_heap_end_attempt(FpvHeap *heap, bool is_undone);

/* The one that holds this byte of the region, or else the nearest. NULL if there is none. */
const FpvAllotment *fpv_heap_nearest(const FpvHeap *heap, size_t offset_bytes);

/* Warns of what has not been freed. */
void fpv_heap_report(const FpvHeap *heap, FpvOutcome *outcome);

void fpv_run_malloc(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_free(FpvWarp *warp, const FpvStep *step, FpvLanes active);

static inline bool fpv_is_heap(const FpvRegion *region)
{
    return region->space == FPV_SPACE_GLOBAL && region->address == fpv_region_start(FPV_REGION_HEAP);
}

/* heap_addresses.c: a GPU's addresses are others, so work that shows more of one than where it leads is
 * doubted. */

/* Puts an FPV_OP_HEAP_WATCH before each instruction that might. */
void fpv_watch_heap_addresses(FpvProgram *program);
void fpv_run_heap_watch(FpvWarp *warp, const FpvStep *step, FpvLanes active);
