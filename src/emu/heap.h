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
    bool is_planned;         /* see fpv_heap_load */
    uint64_t thread, serial; /* its maker's number in the grid; and how many were made before it */
} FpvAllotment;

typedef struct FpvHeap FpvHeap;

bool fpv_uses_heap(const FpvInstruction *instruction);

/* `allotments` is NULL, or as for fpv_heap_load. Such a heap has no leaks to report. */
FpvHeap *fpv_heap_new(FpvRegion *region, GBytes *allotments);
void fpv_heap_free(FpvHeap *heap);

/* Whether malloc has ever returned NULL for want of room. */
bool fpv_heap_has_run_out(const FpvHeap *heap);

void fpv_heap_end_attempt(FpvHeap *heap, bool is_undone);

/* FpvAllotment, by offset: the live ones, and the freed until their room is taken. The caller frees it. */
GArray *fpv_heap_allotments(const FpvHeap *heap);
/* Replaces them with those in `allotments`, so that a launch can start where an earlier one left off. A
 * buffer at the heap's address gives the bytes, and may be shorter than a whole heap.
 *
 * Those that are planned are not there yet. They are what another build's run of the next launch made, and
 * left live or not. A thread that asks for their sizes gets their places, so that the results lie alike in
 * any build. */
void fpv_heap_load(FpvHeap *heap, GBytes *allotments);
/* After a launch: fails if that has not worked for something that is live. */
bool fpv_heap_check_plan(const FpvHeap *heap, GError **error);
/* The room that an allotment takes with its gaps, at most. */
size_t fpv_heap_room(size_t size_bytes);

/* The one that holds this byte of the region, or else the nearest. NULL if there is none. */
const FpvAllotment *fpv_heap_nearest(const FpvHeap *heap, size_t offset_bytes);

/* Warns of what has not been freed. */
void fpv_heap_report(const FpvHeap *heap, FpvOutcome *outcome);

void fpv_run_malloc(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_free(FpvWarp *warp, const FpvStep *step, FpvLanes active);

static inline bool fpv_is_heap_address(uint64_t word)
{
    return word - fpv_region_start(FPV_REGION_HEAP) < FPV_HEAP_REGION_BYTES;
}

static inline bool fpv_is_heap(const FpvRegion *region)
{
    return region->space == FPV_SPACE_GLOBAL && region->address == fpv_region_start(FPV_REGION_HEAP);
}

/* heap_addresses.c: a GPU's addresses are others, so work that shows more of one than where it leads is
 * doubted. */

/* Puts an FPV_OP_HEAP_WATCH before each instruction that might. */
void fpv_watch_heap_addresses(FpvProgram *program);
void fpv_run_heap_watch(FpvWarp *warp, const FpvStep *step, FpvLanes active);
