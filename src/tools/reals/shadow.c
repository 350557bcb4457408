#include "emu/access.h"
#include "emu/undo.h"
#include "tools/reals/cells.h"

enum { FINE_PAGE_CELLS = 64, PLANES = 4, LINE_BYTES = 64 };

static size_t page_count(const FpvShadow *shadow, size_t page_cells)
{
    return ((1U << PLANES) - 1) * shadow->plane_cells / page_cells + 1;
}

FpvShadow *fpv_shadow_new(size_t size_bytes, size_t fine_words)
{
    if (!size_bytes)
        return NULL;
    FpvShadow *shadow = g_new(FpvShadow, 1);
    uint8_t *allocation = g_malloc0(size_bytes + 8 + LINE_BYTES);
    *shadow = (FpvShadow){ .size_bytes = size_bytes,
                           .fine_words = fine_words,
                           .allocation = allocation,
                           .marks = allocation + -(uintptr_t)allocation % LINE_BYTES,
                           .plane_cells = fpv_align_up(size_bytes / 8 + 1, FPV_WARP_SIZE) };
    shadow->ball_pages = g_new0(FpvCellPage *, page_count(shadow, FPV_PAGE_CELLS));
    shadow->fine_pages = fine_words ? g_new0(uint8_t *, page_count(shadow, FINE_PAGE_CELLS)) : NULL;
    return shadow;
}

void fpv_shadow_free(FpvShadow *shadow)
{
    if (!shadow)
        return;
    for (size_t page = 0; page < page_count(shadow, FPV_PAGE_CELLS); page++)
        g_aligned_free(shadow->ball_pages[page]);
    for (size_t page = 0; shadow->fine_pages && page < page_count(shadow, FINE_PAGE_CELLS); page++)
        g_free(shadow->fine_pages[page]);
    g_free(shadow->ball_pages);
    g_free(shadow->fine_pages);
    g_free(shadow->allocation);
    g_free(shadow->pending);
    g_free(shadow);
}

FpvCellPage *fpv_cell_page_make(const FpvShadow *shadow, size_t index)
{
    FpvCellPage *fresh = g_aligned_alloc0(1, sizeof *fresh, _Alignof(FpvCellPage)), *present = NULL;
    if (__atomic_compare_exchange_n(&shadow->ball_pages[index / FPV_PAGE_CELLS], &present, fresh, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    g_aligned_free(fresh);
    return present;
}

static uint8_t *bytes_made_once(uint8_t **entry, size_t size_bytes)
{
    uint8_t *present = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
    if (present)
        return present;
    uint8_t *fresh = g_malloc0(size_bytes);
    if (__atomic_compare_exchange_n(entry, &present, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    g_free(fresh);
    return present;
}

/* Of a piece that starts with this mark. One that a race has made something else gets any plane. */
static inline unsigned plane_of(size_t offset, FpvMark stored)
{
    const FpvMark mark = stored & ~FPV_PIECE_START;
    return (unsigned)__builtin_ctzll(
        offset | (fpv_mark_is_real(mark) ? fpv_types[fpv_mark_type(mark)].size_bytes : 1));
}

static inline size_t cell_at(const FpvShadow *shadow, size_t offset, FpvMark stored)
{
    return fpv_cell_index(shadow, plane_of(offset, stored), offset);
}

/* The cell of the piece that a byte lies in. */
static size_t cell_of_piece(const FpvShadow *shadow, size_t offset)
{
    while (offset > 0 && fpv_continues_piece(shadow->marks[offset]))
        offset--;
    return cell_at(shadow, offset, shadow->marks[offset]);
}

static inline FpvReal get_cell(const FpvShadow *shadow, size_t index)
{
    const FpvCellPage *page = fpv_cell_page(shadow, index);
    const size_t at = index % FPV_PAGE_CELLS;
    return (FpvReal){
        { page->hi[at], page->lo[at], page->radius[at] }, page->name[at], page->tag[at], page->origin[at]
    };
}

static inline void put_cell(FpvShadow *shadow, size_t index, const FpvReal *value, uint32_t origin)
{
    FpvCellPage *page = fpv_cell_page(shadow, index);
    const size_t at = index % FPV_PAGE_CELLS;
    page->hi[at] = value->ball.hi;
    page->lo[at] = value->ball.lo;
    page->radius[at] = value->ball.radius;
    page->name[at] = value->name;
    page->tag[at] = value->tag;
    page->origin[at] = origin;
}

static uint64_t *fine_cell(const FpvShadow *shadow, size_t index)
{
    const size_t cell_bytes = shadow->fine_words * sizeof(uint64_t);
    uint8_t *page =
        bytes_made_once(&shadow->fine_pages[index / FINE_PAGE_CELLS], FINE_PAGE_CELLS * cell_bytes);
    return (uint64_t *)(page + index % FINE_PAGE_CELLS * cell_bytes);
}

static void read_interval(uint64_t *fine, const FpvShadow *shadow, size_t index, uint32_t origin)
{
    if (origin & FPV_HAS_INTERVAL)
        memcpy(fine, fine_cell(shadow, index), shadow->fine_words * sizeof *fine);
    else
        fine[0] = 0;
}

/* Returns the origin to go with it. */
static uint32_t write_interval(FpvShadow *shadow, size_t index, const uint64_t *fine, uint32_t origin)
{
    if (!fine[0])
        return origin;
    memcpy(fine_cell(shadow, index), fine, shadow->fine_words * sizeof *fine);
    return origin | FPV_HAS_INTERVAL;
}

/* Gives the piece that is to start at a byte, with the mark of another, the value of that other. */
static void copy_cell(FpvShadow *to, size_t to_offset, const FpvShadow *from, size_t from_offset)
{
    const size_t source = cell_of_piece(from, from_offset);
    const size_t target = cell_at(to, to_offset, from->marks[from_offset]);
    const FpvReal value = get_cell(from, source);
    if (value.origin & FPV_HAS_INTERVAL)
        write_interval(to, target, fine_cell(from, source), 0);
    put_cell(to, target, &value, value.origin);
}

void fpv_split_piece(FpvShadow *shadow, size_t offset)
{
    copy_cell(shadow, offset, shadow, offset);
    shadow->marks[offset] |= FPV_PIECE_START;
}

void fpv_shadow_fill(FpvShadow *shadow, size_t offset, size_t size, FpvMark mark)
{
    if (mark != FPV_MARK_PLAIN)
        fpv_shadow_note_use(shadow);
    fpv_prepare_to_write(shadow, offset + size);
    memset(shadow->marks + offset, mark, size);
}

void fpv_shadow_reset(FpvShadow *shadow)
{
    if (!fpv_shadow_is_used(shadow))
        return;
    memset(shadow->marks, FPV_MARK_PLAIN, shadow->size_bytes);
    g_clear_pointer(&shadow->pending, g_free);
    shadow->used = false;
}

static bool are_plain(const FpvMark *marks, size_t count)
{
    return count == 0 || (marks[0] == FPV_MARK_PLAIN && memcmp(marks, marks + 1, count - 1) == 0);
}

/* The rest is looked at only where that costs no more than the range does. */
void fpv_shadow_erase(FpvShadow *shadow, size_t offset, size_t size)
{
    fpv_shadow_fill(shadow, offset, size, FPV_MARK_PLAIN);
    const size_t end = offset + size;
    if (2 * size >= shadow->size_bytes && are_plain(shadow->marks, offset) &&
        are_plain(shadow->marks + end, shadow->size_bytes - end))
        shadow->used = shadow->was_used = false;
}

void fpv_shadow_add_pending(FpvShadow *shadow, size_t offset, size_t size, FpvMark mark)
{
    fpv_shadow_note_use(shadow);
    FpvMark *pending = bytes_made_once(&shadow->pending, shadow->size_bytes);
    for (size_t at = offset; at < offset + size; at++)
        pending[at] = MAX(pending[at], mark);
}

FpvMark fpv_shadow_pending(const FpvShadow *shadow, size_t offset, size_t size)
{
    const FpvMark *pending = __atomic_load_n(&shadow->pending, __ATOMIC_ACQUIRE);
    FpvMark worst = FPV_MARK_PLAIN;
    for (size_t at = offset; pending && at < offset + size; at++)
        worst = MAX(worst, pending[at]);
    return worst;
}

void fpv_shadow_settle(FpvShadow *shadow)
{
    if (shadow->poison)
        fpv_shadow_fill(shadow, 0, shadow->size_bytes, shadow->poison);
    for (size_t at = 0; shadow->pending && at < shadow->size_bytes; at++) {
        if (shadow->pending[at])
            fpv_shadow_fill(shadow, at, 1, shadow->pending[at]);
    }
    shadow->poison = FPV_MARK_PLAIN;
    g_clear_pointer(&shadow->pending, g_free);
    shadow->was_used = shadow->used;
}

static void save_balls(FpvUndoLog *log, const FpvShadow *shadow, size_t first, size_t end)
{
    for (size_t index = first, count = 0; index < end; index += count) {
        FpvCellPage *page = __atomic_load_n(&shadow->ball_pages[index / FPV_PAGE_CELLS], __ATOMIC_ACQUIRE);
        const size_t at = index % FPV_PAGE_CELLS;
        count = MIN(end - index, FPV_PAGE_CELLS - at);
        if (!page)
            continue;
        fpv_undo_keep(log, page->hi + at, count * sizeof *page->hi);
        fpv_undo_keep(log, page->lo + at, count * sizeof *page->lo);
        fpv_undo_keep(log, page->radius + at, count * sizeof *page->radius);
        fpv_undo_keep(log, page->name + at, count * sizeof *page->name);
        fpv_undo_keep(log, page->origin + at, count * sizeof *page->origin);
        fpv_undo_keep(log, page->tag + at, count * sizeof *page->tag);
    }
}

static void save_intervals(FpvUndoLog *log, const FpvShadow *shadow, size_t first, size_t end)
{
    const size_t cell_bytes = shadow->fine_words * sizeof(uint64_t);
    for (size_t index = first, count = 0; index < end; index += count) {
        uint8_t *page = __atomic_load_n(&shadow->fine_pages[index / FINE_PAGE_CELLS], __ATOMIC_ACQUIRE);
        count = MIN(end - index, FINE_PAGE_CELLS - index % FINE_PAGE_CELLS);
        if (page)
            fpv_undo_keep(log, page + index % FINE_PAGE_CELLS * cell_bytes, count * cell_bytes);
    }
}

/* A bit for each plane that holds a cell of an aligned range. */
static unsigned planes_in_use(const FpvShadow *shadow, size_t offset, size_t size)
{
    unsigned planes = 0;
    uint64_t previous = 0;
    for (size_t at = offset; at < offset + size; at += sizeof previous) {
        const uint64_t marks = fpv_read_bytes(shadow->marks + at, sizeof marks);
        for (unsigned byte = 0; marks != previous && byte < sizeof marks; byte++) {
            const FpvMark stored = (FpvMark)(marks >> 8 * byte);
            if (stored & FPV_PIECE_START)
                planes |= 1U << plane_of(byte, stored);
        }
        previous = marks;
    }
    return planes;
}

void fpv_shadow_save(FpvUndoLog *log, const FpvShadow *shadow, size_t offset, size_t size)
{
    if (!shadow->was_used)
        return;
    fpv_undo_keep(log, shadow->marks + offset, size);
    const unsigned planes = planes_in_use(shadow, offset, size);
    for (unsigned plane = 0; plane < PLANES; plane++) {
        if (!(planes >> plane & 1))
            continue;
        const size_t first = fpv_cell_index(shadow, plane, offset);
        const size_t end = fpv_cell_index(shadow, plane, offset + size - 1) + 1;
        save_balls(log, shadow, first, end);
        if (shadow->fine_words)
            save_intervals(log, shadow, first, end);
    }
}

void fpv_shadow_revert(FpvShadow *shadow)
{
    shadow->poison = FPV_MARK_PLAIN;
    g_clear_pointer(&shadow->pending, g_free);
    if (!shadow->was_used)
        fpv_shadow_reset(shadow);
}

void fpv_shadow_copy(FpvShadow *to, size_t to_offset, const FpvShadow *from, size_t from_offset, size_t size)
{
    to->used = to->was_used = true;
    fpv_prepare_to_write(to, to_offset + size);
    for (size_t byte = 0; byte < size; byte++) {
        const FpvMark stored = from->marks[from_offset + byte];
        const bool starts = fpv_mark_is_real(stored) && (byte == 0 || stored & FPV_PIECE_START);
        if (starts)
            copy_cell(to, to_offset + byte, from, from_offset + byte);
        to->marks[to_offset + byte] = stored | (starts ? FPV_PIECE_START : 0);
    }
}

static const FpvReal *read_piece(FpvPool *pool, const FpvShadow *shadow, size_t offset)
{
    const size_t index = cell_of_piece(shadow, offset);
    FpvReal *value = fpv_pool_take(pool);
    *value = get_cell(shadow, index);
    if (pool->tier->fine_words)
        read_interval(value->fine, shadow, index, value->origin);
    value->origin &= ~FPV_HAS_INTERVAL;
    return value;
}

void fpv_shadow_read(FpvBytes *bytes, FpvPool *pool, const FpvShadow *shadow, size_t offset, unsigned size)
{
    const FpvReal *value = NULL;
    for (unsigned byte = 0; byte < size; byte++) {
        const FpvMark stored = shadow->marks[offset + byte];
        if (fpv_mark_is_real(stored) && (!value || stored & FPV_PIECE_START))
            value = read_piece(pool, shadow, offset + byte);
        bytes->marks[byte] = stored & ~FPV_PIECE_START;
        bytes->values[byte] = value;
    }
}

/* Whether one piece can hold a byte with this mark right after one with that. */
static bool may_follow(FpvMark mark, FpvMark below)
{
    return fpv_mark_is_derived(mark) ? below == mark : fpv_mark_byte(mark) > 0 && below == mark - 1;
}

/* Whether a byte about to be written at `offset` is the next one of the value stored just below it. */
static bool extends_piece(const FpvShadow *shadow, size_t offset, FpvMark mark, const FpvReal *value)
{
    if (offset == 0 || fpv_mark_is_derived(mark) ||
        !may_follow(mark, shadow->marks[offset - 1] & ~FPV_PIECE_START))
        return false;
    const FpvReal below = get_cell(shadow, cell_of_piece(shadow, offset - 1));
    return fpv_same_magnitude(&below, value);
}

void fpv_shadow_write(FpvShadow *shadow, size_t offset, unsigned size, const FpvBytes *bytes,
                      const FpvTier *tier, uint32_t origin)
{
    fpv_shadow_note_use(shadow);
    fpv_prepare_to_write(shadow, offset + size);
    for (unsigned byte = 0; byte < size; byte++) {
        const FpvMark mark = bytes->marks[byte];
        const FpvReal *value = bytes->values[byte];
        const size_t at = offset + byte;
        shadow->marks[at] = mark;
        if (!fpv_mark_is_real(mark) ||
            (byte > 0 && may_follow(mark, bytes->marks[byte - 1]) && bytes->values[byte - 1] == value))
            continue;
        if (!extends_piece(shadow, at, mark, value))
            shadow->marks[at] |= FPV_PIECE_START;
        /* A piece's cell is that of its highest byte, which may be the one with the sign. */
        const size_t index = cell_of_piece(shadow, at);
        put_cell(shadow, index, value,
                 tier->fine_words ? write_interval(shadow, index, value->fine, origin) : origin);
    }
}

FpvShadowLoad fpv_shadow_load(FpvRow *row, uint32_t origins[], const FpvTier *tier, const FpvShadow *shadow,
                              size_t start, const uint32_t offsets[], FpvType type, FpvLanes lanes)
{
    const size_t size = fpv_types[type].size_bytes;
    const uint64_t within = UINT64_MAX >> (64 - 8 * size), wanted = fpv_whole_marks(type) & within;
    FpvShadowLoad found = { 0 };
    FPV_EACH_LANE(lane, lanes) {
        const size_t offset = start + offsets[lane];
        uint64_t marks = 0;
        memcpy(&marks, shadow->marks + offset, sizeof marks);
        if ((marks & within) != wanted) {
            found.other |= (FpvLanes)((marks & within) != 0) << lane;
            continue;
        }
        const size_t index = fpv_cell_index(shadow, (unsigned)__builtin_ctzll(offset | size), offset);
        const FpvReal cell = get_cell(shadow, index);
        row->hi[lane] = cell.ball.hi;
        row->lo[lane] = cell.ball.lo;
        row->radius[lane] = cell.ball.radius;
        row->name[lane] = cell.name;
        row->tag[lane] = cell.tag;
        origins[lane] = cell.origin & ~FPV_HAS_INTERVAL;
        if (tier->fine_words)
            read_interval(row->fine + lane * tier->fine_words, shadow, index, cell.origin);
        found.whole |= fpv_lane_bit(lane);
    }
    return found;
}

void fpv_shadow_store(FpvShadow *shadow, size_t start, const uint32_t offsets[], FpvType type,
                      const FpvRow *row, FpvLanes lanes, const FpvTier *tier, uint32_t origin)
{
    const uint64_t marks = fpv_whole_marks(type);
    const size_t size = fpv_types[type].size_bytes;
    fpv_shadow_note_use(shadow);
    FPV_EACH_LANE(lane, lanes) {
        const size_t offset = start + offsets[lane];
        fpv_prepare_to_write(shadow, offset + size);
        if (size == sizeof(float))
            memcpy(shadow->marks + offset, &marks, sizeof(float));
        else
            memcpy(shadow->marks + offset, &marks, size);
        const size_t index = fpv_cell_index(shadow, (unsigned)__builtin_ctzll(offset | size), offset);
        const FpvReal value = { fpv_row_ball(row, lane), row->name[lane], .tag = row->tag[lane] };
        put_cell(shadow, index, &value,
                 tier->fine_words ? write_interval(shadow, index, row->fine + lane * tier->fine_words, origin)
                                  : origin);
    }
}
