/* What it takes to undo an attempt at a launch: the old contents of each page that it changes, and of the
 * tools' state for that page. The cost goes by what a launch writes, and not by the memory that there is. */
#pragma once

#include "emu/tool.h"

enum { FPV_UNDO_PAGE_BYTES = 256 };

typedef struct FpvUndo {
    uint32_t attempt; /* even. A page that is being saved has the number before. */
    GMutex lock;
    GArray *changed;  /* FpvChange */
    FpvUndoLog *logs; /* by worker */
    unsigned log_count;
} FpvUndo;

/* A region that the attempt has begun to change. */
typedef struct {
    FpvRegion *region;
    bool was_written;
} FpvChange;

struct FpvUndoLog {
    _Alignas(64) uint8_t *records;
    size_t used_bytes, capacity_bytes;
};

FpvUndo *fpv_undo_new(unsigned workers);
void fpv_undo_free(FpvUndo *undo);
/* Between launches: gives back the memory of the logs. */
void fpv_undo_trim(FpvUndo *undo);

void fpv_undo_begin(FpvUndo *undo);
void fpv_undo_restore(FpvUndo *undo);

/* Logs bytes to be put back. They must stay where they are until the attempt has ended. */
void fpv_undo_keep(FpvUndoLog *log, void *place, size_t size_bytes);

/* Lists a region outside the blocks among the changed. Thread-safe, as is the next. */
void fpv_undo_list(FpvUndo *undo, FpvRegion *region);
void fpv_undo_save_page(const FpvBlock *block, FpvRegion *region, size_t page);

/* Must come before bytes of any region change, or a tool's state for them. `size_bytes` is not 0. */
static inline void fpv_will_change(const FpvBlock *block, FpvRegion *region, size_t offset, size_t size_bytes)
{
    for (size_t page = offset / FPV_UNDO_PAGE_BYTES;
         region->page_attempts && page * FPV_UNDO_PAGE_BYTES < offset + size_bytes; page++)
        if (G_UNLIKELY(__atomic_load_n(&region->page_attempts[page], __ATOMIC_ACQUIRE) !=
                       block->machine->undo->attempt))
            fpv_undo_save_page(block, region, page);
}
