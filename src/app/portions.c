/* Memory has no type, so what a launch wrote is given one: by the pointer that leads there, and by the store.
 * Where both mislead, the exact run knows better, and examine.c mends it. */
#include "app/state.h"

/* Of bytes that are no result: padding and addresses. */
#define NO_TYPE FPV_TYPE_COUNT

static void clear_portion(void *portion)
{
    g_array_unref(((FpvPortion *)portion)->spans);
}

GArray *fpv_portions_new(void)
{
    GArray *portions = g_array_new(false, false, sizeof(FpvPortion));
    g_array_set_clear_func(portions, clear_portion);
    return portions;
}

FpvType fpv_word_type(const FpvAllocation *allocation)
{
    return allocation->size_bytes % 4 == 0 ? FPV_U32 : allocation->size_bytes % 2 == 0 ? FPV_U16 : FPV_U8;
}

static GArray *spans_for(GArray *portions, const FpvWay *way, FpvType type)
{
    FPV_EACH_IN(FpvPortion, portion, portions)
        if (portion->way == way && portion->type == type)
            return portion->spans;
    const FpvPortion portion = { way, type, fpv_spans_new() };
    g_array_append_val(portions, portion);
    return portion.spans;
}

/* The nearest pointer at or below a byte, among those that it can be written through; and where the next
 * begins. */
static const FpvWay *writer_of(size_t *end, const FpvReached *reached, size_t offset)
{
    bool has_writable = false;
    FPV_EACH_IN(const FpvWay, way, reached->ways)
        has_writable |= !way->is_const;
    const FpvWay *found = NULL;
    *end = SIZE_MAX;
    FPV_EACH_IN(const FpvWay, way, reached->ways) {
        if ((has_writable && way->is_const) || (found && way->offset_bytes == found->offset_bytes))
            continue;
        if (found && way->offset_bytes > (int64_t)offset) {
            *end = (size_t)way->offset_bytes;
            break;
        }
        found = way;
    }
    return found;
}

void fpv_add_portions(GArray *portions, const FpvReached *reached, FpvType type, const GArray *spans)
{
    g_autoptr(GArray) added = fpv_portions_new();
    FPV_EACH_IN(const FpvSpan, span, spans)
        for (size_t at = span->start, end = 0; at < span->end; at = end) {
            const FpvWay *way = writer_of(&end, reached, at);
            end = end < span->end ? fpv_align_up(end, fpv_types[type].size_bytes) : span->end;
            fpv_spans_append(spans_for(added, way, type), at, end);
        }
    FPV_EACH_IN(const FpvPortion, portion, added)
        fpv_spans_add(spans_for(portions, portion->way, type), portion->spans);
}

static bool is_float(uint8_t kind)
{
    return kind < FPV_TYPE_COUNT && fpv_types[kind].is_float;
}

static bool is_uniform(const FpvLayout *layout)
{
    return !layout || memcmp(layout->kinds->data, layout->kinds->data + 1, layout->kinds->len - 1) == 0;
}

static uint8_t declared_kind(const FpvWay *way, size_t offset)
{
    if (!way->layout)
        return FPV_BYTE_AMBIGUOUS;
    const int64_t size = way->layout->kinds->len;
    return way->layout->kinds->data[(((int64_t)offset - way->offset_bytes) % size + size) % size];
}

/* Floats are stored as words, and pointers to bytes lead to anything. */
static FpvType choose_type(uint8_t declared, FpvType stored)
{
    if (is_float(declared))
        return declared;
    if (declared == FPV_BYTE_ADDRESS || (declared == FPV_BYTE_PADDING && !is_float(stored)))
        return NO_TYPE;
    const bool tells = declared < FPV_TYPE_COUNT && fpv_types[declared].size_bytes > 1;
    if (is_float(stored) && !(tells && fpv_types[declared].size_bytes != fpv_types[stored].size_bytes))
        return fpv_real_type(stored);
    return tells || (declared < FPV_TYPE_COUNT && fpv_types[stored].size_bytes == 1) ? declared : stored;
}

/* Types some bytes from `at` on, and returns their end. `run` is all that is written there without a gap. */
static size_t type_bytes(FpvReached *reached, const FpvStore *store, size_t at, FpvSpan run)
{
    size_t way_end;
    const FpvWay *way = writer_of(&way_end, reached, at);
    const uint8_t declared = !way->layout && is_float(reached->type) ? reached->type : declared_kind(way, at);
    FpvType type = choose_type(declared, store->type);
    size_t size = type == NO_TYPE ? 1 : fpv_types[type].size_bytes;
    if (at % size || at + size > run.end)
        type = FPV_U8, size = 1;
    const bool is_like_the_rest = is_uniform(way->layout) && type == choose_type(declared, store->type);
    const size_t end =
        is_like_the_rest ? MAX(MIN(store->span.end, way_end) / size * size, at + size) : at + size;
    if (type == NO_TYPE && !reached->unjudged)
        reached->unjudged = fpv_spans_new();
    fpv_spans_append(type == NO_TYPE ? reached->unjudged : spans_for(reached->portions, way, type), at, end);
    return end;
}

static void type_stores(FpvReached *reached)
{
    const GArray *written = reached->track->written;
    size_t at = 0;
    unsigned run = 0;
    FPV_EACH_IN(const FpvStore, store, reached->track->stores) {
        while (fpv_span_at(written, run)->end < store->span.end)
            run++;
        for (at = MAX(at, store->span.start); at < store->span.end;)
            at = type_bytes(reached, store, at, *fpv_span_at(written, run));
    }
}

static bool is_wanted(FpvApp *app, const FpvKernelRow *kernel, const char *name)
{
    const char *const *only = app->of_all_builds->only;
    g_autofree char *whole = only ? g_strconcat(kernel->bare_name, ".", name, NULL) : NULL;
    bool is_named = false;
    for (; only && *only; only++) {
        if (!g_str_equal(*only, name) && !g_str_equal(*only, whole))
            continue;
        g_hash_table_add(app->summary->met_names, (void *)*only);
        is_named = true;
    }
    if (whole && !is_named)
        fpv_strings_add(app->summary->result->unjudged_outputs, "%s", whole);
    return is_named || !whole;
}

static void drop_unwanted(FpvReached *reached, FpvApp *app, const FpvKernelRow *kernel)
{
    for (unsigned i = reached->portions->len; i-- > 0;) {
        const FpvPortion *portion = &g_array_index(reached->portions, FpvPortion, i);
        if (is_wanted(app, kernel, portion->way->name))
            continue;
        reached->unjudged = reached->unjudged ? reached->unjudged : fpv_spans_new();
        fpv_spans_add(reached->unjudged, portion->spans);
        g_array_remove_index(reached->portions, i);
    }
}

/* The exact run treats integer code on a buffer of floats as a trick on their bits, so any float comes first.
 */
static void choose_main_type(FpvReached *reached)
{
    FpvType chosen = NO_TYPE;
    size_t most_bytes = 0;
    FPV_EACH_IN(const FpvPortion, portion, reached->portions) {
        const size_t bytes = fpv_spans_bytes(portion->spans);
        if (is_float(portion->type) != is_float(chosen) ? is_float(portion->type) : bytes > most_bytes)
            chosen = portion->type, most_bytes = bytes;
    }
    for (unsigned i = 0; !reached->portions->len && i < reached->ways->len; i++) {
        const FpvLayout *layout = g_array_index(reached->ways, FpvWay, i).layout;
        for (unsigned k = 0; layout && k < layout->leaves->len && !is_float(chosen); k++) {
            const uint8_t kind = g_array_index(layout->leaves, FpvLeaf, k).kind;
            chosen = is_float(kind) ||
                             (kind < FPV_TYPE_COUNT && is_uniform(layout) && fpv_types[kind].size_bytes > 1)
                         ? kind
                         : chosen;
        }
    }
    const bool fits =
        chosen != NO_TYPE &&
        (reached->portions->len || reached->allocation->size_bytes % fpv_types[chosen].size_bytes == 0);
    reached->type = fits ? chosen : reached->type;
}

void fpv_find_portions(FpvAppLaunch *launch, FpvApp *app)
{
    FPV_EACH(FpvReached, reached, launch->reached) {
        if (launch->footprint && !reached->allotments)
            reached->track = fpv_footprint_find(launch->footprint, reached->allocation->address);
        reached->portions = fpv_portions_new();
        if (reached->track)
            type_stores(reached);
        drop_unwanted(reached, app, launch->kernel->row);
        choose_main_type(reached);
    }
}

/* Returns whether they had any of it. */
static bool take_from_portions(FpvReached *reached, const GArray *spans)
{
    bool has_taken = false;
    for (unsigned i = reached->portions->len; i-- > 0;) {
        GArray *own = g_array_index(reached->portions, FpvPortion, i).spans;
        has_taken |= fpv_spans_meet(own, spans) != SIZE_MAX;
        fpv_spans_remove(own, spans);
        if (!own->len)
            g_array_remove_index(reached->portions, i);
    }
    return has_taken;
}

bool fpv_leave_unjudged(FpvReached *reached, const GArray *spans)
{
    if (!take_from_portions(reached, spans))
        return false;
    reached->unjudged = reached->unjudged ? reached->unjudged : fpv_spans_new();
    fpv_spans_add(reached->unjudged, spans);
    return true;
}

bool fpv_retype_portions(FpvReached *reached, FpvType type, const GArray *spans)
{
    const size_t size = fpv_types[type].size_bytes;
    g_autoptr(GArray) whole = fpv_spans_new();
    FPV_EACH_IN(const FpvSpan, span, spans)
        if (fpv_align_up(span->start, size) < span->end / size * size)
            fpv_spans_append(whole, fpv_align_up(span->start, size), span->end / size * size);
    take_from_portions(reached, whole);
    fpv_add_portions(reached->portions, reached, type, whole);
    choose_main_type(reached);
    return whole->len > 0;
}

FpvType fpv_portion_type(const FpvReached *reached, unsigned index)
{
    uint32_t others = 0;
    FPV_EACH_IN(const FpvPortion, portion, reached->portions)
        others |= (uint32_t)(portion->type != reached->type) << portion->type;
    for (; index > 1 && others; index--)
        others &= others - 1;
    return index == 0 ? reached->type : others ? (FpvType)__builtin_ctz(others) : FPV_TYPE_COUNT;
}

bool fpv_has_mixed_layout(const FpvReached *reached)
{
    FPV_EACH_IN(const FpvWay, way, reached->ways)
        if (way->layout && (!is_uniform(way->layout) ||
                            (reached->ways->len > 1 && way->layout->kinds->data[0] != reached->type)))
            return true;
    return false;
}

bool fpv_is_declared_as(const FpvReached *reached, size_t offset, FpvType type)
{
    return declared_kind(writer_of(&(size_t){ 0 }, reached, offset), offset) == type;
}
