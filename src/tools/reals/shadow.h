/* Real values beside the machine's bits.
 *
 * Bits are always there, and are their value's nearest. A byte, of a register or of memory, is one of:
 *   plain      its bits are the truth;
 *   real       it is one byte of a value, mostly one that its type cannot hold;
 *   derived    integer code has made it from the bits of one such f32 or f64, and it counts as real;
 *   blended    it is the exclusive or of two others, and counts as real: see blend.c;
 *   undecided  and either open, if more precision may settle it, or hopeless. */
#pragma once

#include "emu/machine.h"
#include "real/real.h"

/* 0 for plain. For real, its type's first mark plus which byte of the value it is. Floats are real, upright
 * or inverted, and so are integers whose conversion was left out. Undecided marks are highest. */
typedef uint8_t FpvMark;
enum { FPV_MARK_PLAIN = 0, FPV_MARK_OPEN = 0xe0, FPV_MARK_HOPELESS = 0xf0 };
/* Open, and in the table: see world_table.h. It stays in its place in memory, and is read as open. */
enum { FPV_MARK_LISTED = FPV_MARK_OPEN + 1 };

/* Each type has a run of marks, aligned to its size and clear of bit 3, which cells.h uses. */
#define FPV_ALIGNED_MARK(mark, size) (((mark) + (size)-1) / (size) * (size))
#define FPV_MARK_RUN(id, size)                                                                               \
    id##_FREE_MARK,                                                                                          \
        id##_FIRST_MARK =                                                                                    \
            FPV_ALIGNED_MARK(id##_FREE_MARK, size) + (FPV_ALIGNED_MARK(id##_FREE_MARK, size) & 8),           \
        id##_LAST_MARK = id##_FIRST_MARK + (size)-1,
enum {
    FPV_LAST_DERIVED_MARK = 0xf,
#define FPV_MARKED_TYPE FPV_MARK_RUN
#include "tools/reals/marked_types.def"
    FPV_REAL_MARKS_END
};
G_STATIC_ASSERT((int)FPV_REAL_MARKS_END <= FPV_MARK_OPEN);

static const FpvMark fpv_first_marks[FPV_TYPE_COUNT] = {
#define FPV_MARKED_TYPE(id, size) [id] = id##_FIRST_MARK,
#include "tools/reals/marked_types.def"
};

static const uint8_t fpv_marked_types[UINT8_MAX + 1] = {
#define FPV_MARKED_TYPE(id, size) [id##_FIRST_MARK... id##_LAST_MARK] = (id),
#include "tools/reals/marked_types.def"
};

static inline FpvType fpv_uninverted(FpvType type)
{
    return type == FPV_INVERTED_F32 ? FPV_F32 : type == FPV_INVERTED_F64 ? FPV_F64 : type;
}

static inline FpvMark fpv_mark(FpvType type, unsigned byte)
{
    return (FpvMark)(fpv_first_marks[type] + byte);
}

static inline bool fpv_mark_is_undecided(FpvMark mark)
{
    return mark >= FPV_MARK_OPEN;
}

static inline bool fpv_mark_is_real(FpvMark mark)
{
    return mark != FPV_MARK_PLAIN && !fpv_mark_is_undecided(mark);
}

/* Derived marks lie below the others. They are cut once bits of the float may have been dropped, as they
 * have not where something was only added to it. The tail of an f32 is all but its top byte. */
enum { FPV_MARK_FROM_F32 = 1, FPV_MARK_FROM_F64 = 2, FPV_MARK_FROM_F32_TAIL = 3, FPV_MARK_CUT = 4 };

static inline FpvMark fpv_derived_mark(FpvType type)
{
    return type == FPV_F32 ? FPV_MARK_FROM_F32 : FPV_MARK_FROM_F64;
}

static inline bool fpv_mark_is_derived(FpvMark mark)
{
    return mark != FPV_MARK_PLAIN && mark <= FPV_LAST_DERIVED_MARK;
}

static inline bool fpv_mark_is_cut(FpvMark mark)
{
    return fpv_mark_is_derived(mark) && mark & FPV_MARK_CUT;
}

static inline FpvType fpv_mark_type(FpvMark mark)
{
    return !fpv_mark_is_derived(mark) ? (FpvType)fpv_marked_types[mark]
           : mark & FPV_MARK_FROM_F32 ? FPV_F32
                                      : FPV_F64;
}

static inline bool fpv_mark_is_blend(FpvMark mark)
{
    return fpv_marked_types[mark] == FPV_BLENDED;
}

/* Whether it is a byte of an f32 or f64, or is derived from one. */
static inline bool fpv_mark_is_of_wide_float(FpvMark mark)
{
    return fpv_mark_is_real(mark) && (fpv_mark_type(mark) == FPV_F32 || fpv_mark_type(mark) == FPV_F64);
}

/* 0 for a derived one. */
static inline unsigned fpv_mark_byte(FpvMark mark)
{
    return fpv_mark_is_derived(mark) ? 0 : (unsigned)(mark - fpv_first_marks[fpv_marked_types[mark]]);
}

/* Whether it is the byte of a real float whose top bit is the sign. */
static inline bool fpv_mark_has_sign(FpvMark mark)
{
    return fpv_mark_is_real(mark) && fpv_mark_byte(mark) + 1 == fpv_types[fpv_mark_type(mark)].size_bytes &&
           !fpv_is_sub_byte(fpv_mark_type(mark));
}

typedef struct {
    FpvLanes undecided, hopeless; /* the second are among the first */
} FpvTaint;

static inline FpvTaint fpv_taint_union(FpvTaint a, FpvTaint b)
{
    return (FpvTaint){ a.undecided | b.undecided, a.hopeless | b.hopeless };
}

static inline FpvTaint fpv_taint_within(FpvTaint taint, FpvLanes lanes)
{
    return (FpvTaint){ taint.undecided & lanes, taint.hopeless & lanes };
}

static inline FpvTaint fpv_taint_of(FpvMark mark, FpvLanes lanes)
{
    return (FpvTaint){ fpv_mark_is_undecided(mark) ? lanes : 0, mark == FPV_MARK_HOPELESS ? lanes : 0 };
}

/* The worst among some lanes. */
static inline FpvMark fpv_taint_mark(FpvTaint taint, FpvLanes lanes)
{
    return taint.hopeless & lanes    ? FPV_MARK_HOPELESS
           : taint.undecided & lanes ? FPV_MARK_OPEN
                                     : FPV_MARK_PLAIN;
}

/* One lane of a register, or an element of memory, taken apart. A value and its negative differ only in
 * the byte with the sign, so the other bytes may point to either. */
typedef struct {
    uint64_t bits;
    FpvMark marks[8];
    const FpvReal *values[8]; /* of the real bytes */
} FpvBytes;

static inline bool fpv_same_magnitude(const FpvReal *a, const FpvReal *b)
{
    return ((a->name ^ b->name) & ~FPV_NAME_NEGATED) == 0;
}

static inline uint8_t fpv_byte_of(const FpvBytes *bytes, unsigned byte)
{
    return (uint8_t)(bytes->bits >> 8 * byte);
}

static inline bool fpv_bytes_are_plain(const FpvBytes *bytes)
{
    static const FpvMark plain[sizeof bytes->marks] = { 0 };
    return memcmp(bytes->marks, plain, sizeof plain) == 0;
}

/* Copies marks and values, and not bits. */
void fpv_bytes_take(FpvBytes *out, unsigned to, const FpvBytes *in, unsigned from, unsigned count);
/* The first `size` bytes as one undecided or plain run. */
FpvBytes fpv_bytes_marked(uint64_t bits, FpvMark mark, unsigned size);
FpvBytes fpv_bytes_derived(uint64_t bits, FpvMark mark, const FpvReal *value, unsigned size);
void fpv_bytes_set_real(FpvBytes *bytes, unsigned offset, FpvType type, const FpvReal *value);
/* The worst undecided mark among `size` bytes from `offset`, or else a real one, or else plain. */
FpvMark fpv_bytes_worst(const FpvBytes *bytes, unsigned offset, unsigned size);
/* The value of `type` that lies whole at `offset`, or NULL. A bf16 above two zero bytes is an f32, and an
 * e5m2 above one is an f16. */
const FpvReal *fpv_bytes_whole(const FpvBytes *bytes, unsigned offset, FpvType type);
/* What they stand for when used as a number: that, or the float of which they are a rounding. */
const FpvReal *fpv_bytes_value(const FpvBytes *bytes, unsigned offset, FpvType type);

/* Plain if a real byte's bits are the truth after all, as a NaN's are. Open if they may be. */
FpvMark fpv_value_as_integer(const FpvReal *value, FpvMark mark);

/* Short-lived values. One lasts until FPV_POOL_VALUES more have been taken. */
enum { FPV_POOL_VALUES = 512 };
typedef struct {
    const FpvTier *tier;
    uint8_t *values;
    size_t stride_bytes;
    unsigned next;
} FpvPool;

static inline FpvReal *fpv_pool_take(FpvPool *pool)
{
    return (FpvReal *)(pool->values + pool->stride_bytes * (pool->next++ % FPV_POOL_VALUES));
}

/* The shadow of a range of bytes. Only real values take room, a ball for each and an interval for those
 * that the fine tier wrote. Threads may write different bytes at the same time. */
typedef struct {
    size_t size_bytes, fine_words;
    FpvMark *marks, *allocation; /* private, as are the pages: see cells.h */
    size_t plane_cells;
    struct FpvCellPage **ball_pages;
    uint8_t **fine_pages;
    bool used;        /* false: every byte is plain */
    bool was_used;    /* when it last settled */
    FpvMark poison;   /* the caller's */
    FpvMark *pending; /* private; NULL until there is some */
} FpvShadow;

/* `fine_words` is that of the finest tier that will use it. NULL for no bytes. */
FpvShadow *fpv_shadow_new(size_t size_bytes, size_t fine_words);
void fpv_shadow_free(FpvShadow *shadow);

static inline bool fpv_shadow_is_used(const FpvShadow *shadow)
{
    return shadow && __atomic_load_n(&shadow->used, __ATOMIC_RELAXED);
}

/* Makes a range plain or undecided. */
void fpv_shadow_fill(FpvShadow *shadow, size_t offset, size_t size, FpvMark mark);
void fpv_shadow_reset(FpvShadow *shadow);
/* Makes a range plain, in a shadow that has settled. That may leave it unused, and so quicker to load from.
 */
void fpv_shadow_erase(FpvShadow *shadow, size_t offset, size_t size);

/* Notes that a range may yet be overwritten with something undecided, whatever is stored there meanwhile. */
void fpv_shadow_add_pending(FpvShadow *shadow, size_t offset, size_t size, FpvMark mark);
/* The worst that is pending in a range. */
FpvMark fpv_shadow_pending(const FpvShadow *shadow, size_t offset, size_t size);
/* Takes what is pending, and the poison, as written. */
void fpv_shadow_settle(FpvShadow *shadow);
/* Logs an aligned range as it was when the shadow last settled; and with the log put back, returns to that.
 */
void fpv_shadow_save(FpvUndoLog *log, const FpvShadow *shadow, size_t offset, size_t size);
void fpv_shadow_revert(FpvShadow *shadow);
/* Between two that have settled, and have the same `fine_words`. */
void fpv_shadow_copy(FpvShadow *to, size_t to_offset, const FpvShadow *from, size_t from_offset, size_t size);

/* These move marks and values, and not bits. `origin` is below 2^31, and comes back in the values. */
void fpv_shadow_read(FpvBytes *bytes, FpvPool *pool, const FpvShadow *shadow, size_t offset, unsigned size);
void fpv_shadow_write(FpvShadow *shadow, size_t offset, unsigned size, const FpvBytes *bytes,
                      const FpvTier *tier, uint32_t origin);

/* The same for whole values of `type`, between rows and start + offsets[lane]. */
typedef struct {
    FpvLanes whole, other; /* the rest are plain */
} FpvShadowLoad;
FpvShadowLoad fpv_shadow_load(FpvRow *row, uint32_t origins[], const FpvTier *tier, const FpvShadow *shadow,
                              size_t start, const uint32_t offsets[], FpvType type, FpvLanes lanes);
void fpv_shadow_store(FpvShadow *shadow, size_t start, const uint32_t offsets[], FpvType type,
                      const FpvRow *row, FpvLanes lanes, const FpvTier *tier, uint32_t origin);
