/* Where a shadow keeps its values: private to shadow.c and shadow_runs.c.
 *
 * A run of consecutive bytes of one value is a piece, and has a cell for its first byte. Cells lie in four
 * planes, which have one for every byte, every second, fourth and eighth. A piece takes the sparsest that
 * its type and offset allow, so an array of any one type fills its pages in order and touches no others. */
#pragma once

#include "tools/reals/shadow.h"

enum { FPV_PAGE_CELLS = 256, FPV_PIECE_START = 8 /* in the stored mark of its first byte */ };
#define FPV_HAS_INTERVAL (UINT32_C(1) << 31) /* in a cell's origin */

/* Field by field, as a row is, so that neighbours move as vectors. */
typedef struct FpvCellPage {
    _Alignas(64) double hi[FPV_PAGE_CELLS];
    double lo[FPV_PAGE_CELLS], radius[FPV_PAGE_CELLS];
    uint64_t name[FPV_PAGE_CELLS];
    uint32_t origin[FPV_PAGE_CELLS], tag[FPV_PAGE_CELLS];
} FpvCellPage;

/* In the plane with a cell for every 2^plane bytes. The sparsest comes first. */
static inline size_t fpv_cell_index(const FpvShadow *shadow, unsigned plane, size_t offset)
{
    return ((8U >> plane) - 1) * shadow->plane_cells + (offset >> plane);
}

FpvCellPage *fpv_cell_page_make(const FpvShadow *shadow, size_t index);

/* Readers make pages too, since in a kernel with a race a mark may be seen before its cell. */
static inline FpvCellPage *fpv_cell_page(const FpvShadow *shadow, size_t index)
{
    FpvCellPage *page = __atomic_load_n(&shadow->ball_pages[index / FPV_PAGE_CELLS], __ATOMIC_ACQUIRE);
    return G_LIKELY(page) ? page : fpv_cell_page_make(shadow, index);
}

/* The stored marks of a whole value, as a little-endian word with more above them. */
static inline uint64_t fpv_whole_marks(FpvType type)
{
    return fpv_mark(type, 0) * UINT64_C(0x0101010101010101) + UINT64_C(0x0706050403020100) + FPV_PIECE_START;
}

static inline bool fpv_continues_piece(FpvMark stored)
{
    return !(stored & FPV_PIECE_START) && fpv_mark_is_real(stored);
}

void fpv_split_piece(FpvShadow *shadow, size_t offset);

/* Before the bytes below `end` are overwritten, gives the rest of their piece a cell of its own. */
static inline void fpv_prepare_to_write(FpvShadow *shadow, size_t end)
{
    if (G_UNLIKELY(fpv_continues_piece(shadow->marks[end])))
        fpv_split_piece(shadow, end);
}

static inline void fpv_shadow_note_use(FpvShadow *shadow)
{
    if (!fpv_shadow_is_used(shadow))
        __atomic_store_n(&shadow->used, true, __ATOMIC_RELAXED);
}
