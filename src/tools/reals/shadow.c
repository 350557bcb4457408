/* A run of consecutive bytes of one value is a piece, and has a cell at its first byte. Cells are grouped in
 * eight planes by offset mod 8, so that an array of any one type fills its pages and touches no others. */
#include "tools/reals/shadow.h"

#include "emu/undo.h"

enum { PAGE_CELLS = 64, PIECE_START = 8 };
#define HAS_INTERVAL (UINT32_C(1) << 31) /* in a cell's origin */

static size_t page_count(const FpvShadow *shadow)
{
    return 8 * shadow->plane_cells / PAGE_CELLS + 1;
}

FpvShadow *fpv_shadow_new(size_t size_bytes, size_t fine_words)
{
    if (!size_bytes)
        return NULL;
    FpvShadow *shadow = g_new(FpvShadow, 1);
    *shadow = (FpvShadow){ .size_bytes = size_bytes,
                           .fine_words = fine_words,
                           .marks = g_malloc0(size_bytes + 8),
                           .plane_cells = size_bytes / 8 + 1 };
    shadow->ball_pages = g_new0(uint8_t *, page_count(shadow));
    shadow->fine_pages = fine_words ? g_new0(uint8_t *, page_count(shadow)) : NULL;
    return shadow;
}

void fpv_shadow_free(FpvShadow *shadow)
{
    if (!shadow)
        return;
    for (size_t page = 0; page < page_count(shadow); page++) {
        g_free(shadow->ball_pages[page]);
        g_free(shadow->fine_pages ? shadow->fine_pages[page] : NULL);
    }
    g_free(shadow->ball_pages);
    g_free(shadow->fine_pages);
    g_free(shadow->marks);
    g_free(shadow->pending);
    g_free(shadow);
}

static uint8_t *make_page(uint8_t **entry, size_t size_bytes)
{
    uint8_t *fresh = g_malloc0(size_bytes), *present = NULL;
    if (__atomic_compare_exchange_n(entry, &present, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    g_free(fresh);
    return present;
}

static inline size_t cell_index(const FpvShadow *shadow, size_t offset)
{
    return offset % 8 * shadow->plane_cells + offset / 8;
}

/* Readers make pages too, since in a kernel with a race a mark may be seen before its cell. */
static inline void *find_cell(const FpvShadow *shadow, uint8_t **pages, size_t cell_bytes, size_t offset)
{
    const size_t index = cell_index(shadow, offset);
    uint8_t *page = __atomic_load_n(&pages[index / PAGE_CELLS], __ATOMIC_ACQUIRE);
    if (G_UNLIKELY(!page))
        page = make_page(&pages[index / PAGE_CELLS], PAGE_CELLS * cell_bytes);
    return page + index % PAGE_CELLS * cell_bytes;
}

static inline FpvReal *ball_cell(const FpvShadow *shadow, size_t offset)
{
    return find_cell(shadow, shadow->ball_pages, sizeof(FpvReal), offset);
}

static uint64_t *fine_cell(const FpvShadow *shadow, size_t offset)
{
    return find_cell(shadow, shadow->fine_pages, shadow->fine_words * sizeof(uint64_t), offset);
}

static void read_interval(uint64_t *fine, const FpvShadow *shadow, size_t offset, uint32_t origin)
{
    if (origin & HAS_INTERVAL)
        memcpy(fine, fine_cell(shadow, offset), shadow->fine_words * sizeof *fine);
    else
        fine[0] = 0;
}

/* Returns the origin to go with it. */
static uint32_t write_interval(FpvShadow *shadow, size_t offset, const uint64_t *fine, uint32_t origin)
{
    if (!fine[0])
        return origin;
    memcpy(fine_cell(shadow, offset), fine, shadow->fine_words * sizeof *fine);
    return origin | HAS_INTERVAL;
}

static bool continues_piece(FpvMark stored)
{
    return fpv_mark_is_real(stored) && !(stored & PIECE_START);
}

static size_t piece_start(const FpvShadow *shadow, size_t offset)
{
    while (offset > 0 && continues_piece(shadow->marks[offset]))
        offset--;
    return offset;
}

/* Gives a byte the cell of the piece that another lies in. */
static void copy_cell(FpvShadow *to, size_t to_offset, const FpvShadow *from, size_t from_offset)
{
    const size_t start = piece_start(from, from_offset);
    const FpvReal *cell = ball_cell(from, start);
    if (cell->origin & HAS_INTERVAL)
        write_interval(to, to_offset, fine_cell(from, start), 0);
    *ball_cell(to, to_offset) = *cell;
}

/* Before the bytes below `end` are overwritten, gives the rest of their piece a cell of its own. */
static inline void prepare_to_write(FpvShadow *shadow, size_t end)
{
    if (G_LIKELY(!continues_piece(shadow->marks[end])))
        return;
    copy_cell(shadow, end, shadow, end);
    shadow->marks[end] |= PIECE_START;
}

static void note_use(FpvShadow *shadow)
{
    if (!fpv_shadow_is_used(shadow))
        __atomic_store_n(&shadow->used, true, __ATOMIC_RELAXED);
}

void fpv_shadow_fill(FpvShadow *shadow, size_t offset, size_t size, FpvMark mark)
{
    if (mark != FPV_MARK_PLAIN)
        note_use(shadow);
    prepare_to_write(shadow, offset + size);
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

void fpv_shadow_add_pending(FpvShadow *shadow, size_t offset, size_t size, FpvMark mark)
{
    note_use(shadow);
    FpvMark *pending = __atomic_load_n(&shadow->pending, __ATOMIC_ACQUIRE);
    pending = pending ? pending : make_page(&shadow->pending, shadow->size_bytes);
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

static void save_cells(FpvUndoLog *log, const FpvShadow *shadow, uint8_t **pages, size_t cell_bytes,
                       size_t offset, size_t size)
{
    const size_t first = cell_index(shadow, offset), end = first + (size + 7) / 8;
    for (size_t index = first, count = 0; index < end; index += count) {
        uint8_t *page = __atomic_load_n(&pages[index / PAGE_CELLS], __ATOMIC_ACQUIRE);
        count = MIN(end - index, PAGE_CELLS - index % PAGE_CELLS);
        if (page)
            fpv_undo_keep(log, page + index % PAGE_CELLS * cell_bytes, count * cell_bytes);
    }
}

void fpv_shadow_save(FpvUndoLog *log, const FpvShadow *shadow, size_t offset, size_t size)
{
    if (!shadow->was_used)
        return;
    fpv_undo_keep(log, shadow->marks + offset, size);
    uint64_t planes = 0; /* a byte of marks for each, or-ed */
    for (size_t at = offset; at < offset + size; at += sizeof planes) {
        uint64_t marks = 0;
        memcpy(&marks, shadow->marks + at, sizeof marks);
        planes |= marks;
    }
    for (unsigned plane = 0; plane < MIN(8, size); plane++) {
        if (!(planes >> 8 * plane & PIECE_START))
            continue;
        save_cells(log, shadow, shadow->ball_pages, sizeof(FpvReal), offset + plane, size - plane);
        if (shadow->fine_words)
            save_cells(log, shadow, shadow->fine_pages, shadow->fine_words * sizeof(uint64_t), offset + plane,
                       size - plane);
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
    prepare_to_write(to, to_offset + size);
    for (size_t byte = 0; byte < size; byte++) {
        const FpvMark stored = from->marks[from_offset + byte];
        const bool starts = fpv_mark_is_real(stored) && (byte == 0 || stored & PIECE_START);
        if (starts)
            copy_cell(to, to_offset + byte, from, from_offset + byte);
        to->marks[to_offset + byte] = stored | (starts ? PIECE_START : 0);
    }
}

static const FpvReal *read_piece(FpvPool *pool, const FpvShadow *shadow, size_t offset)
{
    const size_t start = piece_start(shadow, offset);
    FpvReal *value = fpv_pool_take(pool);
    *value = *ball_cell(shadow, start);
    if (pool->tier->fine_words)
        read_interval(value->fine, shadow, start, value->origin);
    value->origin &= ~HAS_INTERVAL;
    return value;
}

void fpv_shadow_read(FpvBytes *bytes, FpvPool *pool, const FpvShadow *shadow, size_t offset, unsigned size)
{
    const FpvReal *value = NULL;
    for (unsigned byte = 0; byte < size; byte++) {
        const FpvMark stored = shadow->marks[offset + byte];
        if (fpv_mark_is_real(stored) && (!value || stored & PIECE_START))
            value = read_piece(pool, shadow, offset + byte);
        bytes->marks[byte] = stored & ~PIECE_START;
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
    return offset > 0 && !fpv_mark_is_derived(mark) &&
           may_follow(mark, shadow->marks[offset - 1] & ~PIECE_START) &&
           fpv_same_magnitude(ball_cell(shadow, piece_start(shadow, offset - 1)), value);
}

void fpv_shadow_write(FpvShadow *shadow, size_t offset, unsigned size, const FpvBytes *bytes,
                      const FpvTier *tier, uint32_t origin)
{
    note_use(shadow);
    prepare_to_write(shadow, offset + size);
    for (unsigned byte = 0; byte < size; byte++) {
        const FpvMark mark = bytes->marks[byte];
        const FpvReal *value = bytes->values[byte];
        const size_t at = offset + byte;
        shadow->marks[at] = mark;
        if (!fpv_mark_is_real(mark) ||
            (byte > 0 && may_follow(mark, bytes->marks[byte - 1]) && bytes->values[byte - 1] == value))
            continue;
        if (!extends_piece(shadow, at, mark, value))
            shadow->marks[at] |= PIECE_START;
        /* A piece's cell is that of its highest byte, which may be the one with the sign. */
        const size_t start = piece_start(shadow, at);
        FpvReal *cell = ball_cell(shadow, start);
        *cell = *value;
        cell->origin = tier->fine_words ? write_interval(shadow, start, value->fine, origin) : origin;
    }
}

/* The marks of a whole value, as a little-endian word. */
static uint64_t whole_marks(FpvType type)
{
    uint64_t marks = PIECE_START;
    for (unsigned byte = 0; byte < fpv_types[type].size_bytes; byte++)
        marks |= (uint64_t)fpv_mark(type, byte) << 8 * byte;
    return marks;
}

FpvShadowLoad fpv_shadow_load(FpvRow *row, uint32_t origins[], const FpvTier *tier, const FpvShadow *shadow,
                              size_t start, const uint32_t offsets[], FpvType type, FpvLanes lanes)
{
    const uint64_t wanted = whole_marks(type), within = UINT64_MAX >> (64 - 8 * fpv_types[type].size_bytes);
    FpvShadowLoad found = { 0 };
    FPV_EACH_LANE(lane, lanes) {
        const size_t offset = start + offsets[lane];
        uint64_t marks = 0;
        memcpy(&marks, shadow->marks + offset, sizeof marks);
        if ((marks & within) != wanted) {
            found.other |= (FpvLanes)((marks & within) != 0) << lane;
            continue;
        }
        const FpvReal *cell = ball_cell(shadow, offset);
        row->hi[lane] = cell->ball.hi;
        row->lo[lane] = cell->ball.lo;
        row->radius[lane] = cell->ball.radius;
        row->name[lane] = cell->name;
        row->tag[lane] = cell->tag;
        origins[lane] = cell->origin & ~HAS_INTERVAL;
        if (tier->fine_words)
            read_interval(row->fine + lane * tier->fine_words, shadow, offset, cell->origin);
        found.whole |= fpv_lane_bit(lane);
    }
    return found;
}

void fpv_shadow_store(FpvShadow *shadow, size_t start, const uint32_t offsets[], FpvType type,
                      const FpvRow *row, FpvLanes lanes, const FpvTier *tier, uint32_t origin)
{
    const uint64_t marks = whole_marks(type);
    const size_t size = fpv_types[type].size_bytes;
    note_use(shadow);
    FPV_EACH_LANE(lane, lanes) {
        const size_t offset = start + offsets[lane];
        prepare_to_write(shadow, offset + size);
        if (size == sizeof(float))
            memcpy(shadow->marks + offset, &marks, sizeof(float));
        else
            memcpy(shadow->marks + offset, &marks, size);
        *ball_cell(shadow, offset) = (FpvReal){
            .ball = fpv_row_ball(row, lane),
            .name = row->name[lane],
            .tag = row->tag[lane],
            .origin = tier->fine_words
                          ? write_interval(shadow, offset, row->fine + lane * tier->fine_words, origin)
                          : origin,
        };
    }
}
