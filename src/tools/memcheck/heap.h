/* The checker's part in the heap, where FpvRegionCheck.is_set goes by byte. */
#pragma once

#include "emu/heap.h"
#include "tools/memcheck/state.h"

/* For FpvRegionCheck.is_set. The caller frees it. So many bytes at the start count as set until malloc gives
 * them anew. */
uint8_t *fpv_heap_flags_new(size_t set_bytes);

/* The tool's hook. */
void fpv_memcheck_heap_changed(FpvWarp *warp, const FpvStep *step, unsigned lane, size_t offset,
                               size_t size_bytes);

void fpv_watch_heap(FpvWarp *warp, const FpvStep *step, FpvAccess *access, FpvTouch touch);
uint32_t fpv_heap_unset_bytes(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                              unsigned lane);

/* Makes a fault in the heap one in the nearest allotment. */
void fpv_locate_in_heap(FpvFault *fault, const FpvMachine *machine);

/* watch.c: a bit for each byte of an access, given their flags, that is in an element with none set. */
uint32_t fpv_unset_elements(const uint8_t *is_set, const FpvStep *step);
