/* What the host does to device memory: copies, fills and frees, and its own writes to what it has mapped. */
#include "app/state.h"

static void use(FpvApp *app, const FpvOperation *operation, FpvAllocation *allocation, GArray *read,
                GArray *written, bool changes)
{
    g_autoptr(GArray) none = fpv_spans_new();
    fpv_use_allocation(
        app, operation, allocation,
        &(FpvTrack){ .read = read ? read : none, .written = written ? written : none, .strong = none },
        changes);
}

static void note_input(FpvApp *app, FpvAllocation *allocation, const GArray *spans)
{
    for (unsigned i = 0; i < spans->len; i++)
        XXH3_128bits_update(app->summary->inputs, allocation->bytes + fpv_span_at(spans, i)->start,
                            fpv_span_at(spans, i)->end - fpv_span_at(spans, i)->start);
    fpv_carry_write(app->carry, allocation, spans);
}

static void take_writes(FpvApp *app, const FpvOperation *operation, FpvAllocation *allocation)
{
    g_autoptr(GArray) spans =
        allocation->mapping ? fpv_allocation_differences(allocation, allocation->mapping) : NULL;
    if (!spans || !spans->len)
        return;
    fpv_allocation_write(allocation, spans, allocation->mapping, 0);
    use(app, operation, allocation, NULL, spans, true);
    note_input(app, allocation, spans);
}

void fpv_refresh_mapped(FpvApp *app, FpvAllocation *allocation)
{
    take_writes(app, &(FpvOperation){ FPV_TIMELINE_HOST, .what = "the host" }, allocation);
}

void fpv_app_call_back(FpvApp *app, const FpvAsk *ask)
{
    FPV_EACH(FpvAllocation, allocation, app->memory->mapped)
        if (ask->has_returned)
            take_writes(app,
                        &(FpvOperation){ ask->timeline, .what = "a host function", .callers = ask->callers },
                        allocation);
        else
            fpv_refresh_mapped(app, allocation);
    fpv_order_inform(app->timelines, ask->timeline, FPV_HOST_TOLD);
}

FpvAllocation *fpv_app_allocate(FpvApp *app, const FpvAsk *ask)
{
    FpvAllocation *allocation =
        fpv_memory_allocate(app->memory, ask->allocate.size_bytes, ask->allocate.kind);
    if (!allocation) {
        g_autofree char *size = g_format_size_full(ask->allocate.size_bytes, G_FORMAT_SIZE_IEC_UNITS);
        g_autofree char *text = g_strdup_printf("An allocation of %s failed. Device memory is kept in this "
                                                "machine's own, so a GPU may have had room.",
                                                size);
        fpv_add_remark(app->summary->result->warnings, text);
    }
    if (allocation && ask->timeline != FPV_TIMELINE_HOST)
        use(app,
            &(FpvOperation){ ask->timeline, .what = "cudaMallocAsync", .callers = ask->callers,
                             .verb = "allocates" },
            allocation, NULL, allocation->unset, true);
    return allocation;
}

static void report_misuse(FpvApp *app, const FpvAsk *ask, const char *what, const FpvAllocation *allocation,
                          char *how)
{
    FpvFinding *finding = fpv_finding_at(FPV_CAUSE_OUT_OF_BOUNDS, fpv_host_locate(app->host, ask->callers));
    g_autofree char *name =
        allocation->name ? g_strdup_printf("buffer '%s'", allocation->name) : g_strdup("an allocation");
    g_autofree char *freed =
        allocation->bytes ? NULL : fpv_place_text(fpv_host_locate(app->host, allocation->freed_by));
    g_autofree char *state = allocation->bytes
                                 ? g_strdup_printf("has %zu bytes", allocation->size_bytes)
                                 : g_strconcat("has been freed", freed ? " at " : "", freed, NULL);
    finding->message =
        g_strdup_printf("%s %s %s, which %s. CUDA refuses that, and does nothing", what, how, name, state);
    finding->remedy = g_strdup(allocation->bytes ? "Give the size in bytes, both there and to cudaMalloc."
                                                 : "Free it once, after its last use.");
    fpv_summary_add_finding(app->summary, finding, (FpvSighting){ .run = app->run });
    g_free(how);
}

/* A side of a copy in device memory. */
typedef struct {
    FpvAllocation *allocation; /* NULL for the host's own memory */
    FpvCopySide rows;          /* from the start of the allocation */
} Side;

static FpvReplyStatus find_side(Side *side, FpvApp *app, const FpvAsk *ask, FpvCopySide rows,
                                const char *what)
{
    *side = (Side){ fpv_memory_near(app->memory, rows.address), rows };
    FpvAllocation *allocation = side->allocation;
    if (!allocation)
        return rows.address ? FPV_STATUS_INVALID : FPV_STATUS_OK;
    if ((ask->copy.rows > 1 && rows.row_pitch < ask->copy.row_bytes) ||
        (ask->copy.slices > 1 && rows.slice_pitch / ask->copy.rows <
                                     MAX(ask->copy.row_bytes, ask->copy.rows > 1 ? rows.row_pitch : 0)))
        return FPV_STATUS_INVALID;
    const uint64_t offset = side->rows.address -= allocation->address;
    const long double extent = (long double)(ask->copy.slices - 1) * rows.slice_pitch +
                               (long double)(ask->copy.rows - 1) * rows.row_pitch + ask->copy.row_bytes;
    if (allocation->bytes && offset <= allocation->size_bytes && extent <= allocation->size_bytes - offset) {
        fpv_refresh_mapped(app, allocation);
        return FPV_STATUS_OK;
    }
    report_misuse(
        app, ask, what, allocation,
        g_strdup_printf("of %.0Lf bytes starts at byte %" G_GINT64_FORMAT " of", extent, (int64_t)offset));
    return FPV_STATUS_MISUSED;
}

static FpvSpan row_of(const Side *side, const FpvAsk *ask, uint64_t row)
{
    const size_t start = side->rows.address + row / ask->copy.rows * side->rows.slice_pitch +
                         row % ask->copy.rows * side->rows.row_pitch;
    return (FpvSpan){ start, start + ask->copy.row_bytes };
}

static GArray *rows_of(const Side *side, const FpvAsk *ask)
{
    GArray *spans = fpv_spans_new();
    for (uint64_t row = 0; row < ask->copy.rows * ask->copy.slices; row++)
        fpv_spans_append(spans, row_of(side, ask, row).start, row_of(side, ask, row).end);
    return spans;
}

/* Its bytes are zeros here, and anything on a GPU. Whether the host uses them cannot be seen. */
static void warn_of_unset(FpvApp *app, const FpvAsk *ask, const FpvAllocation *allocation,
                          const GArray *spans)
{
    enum { LEAST_BYTES = 8 }; /* fewer in a row are taken for padding */
    g_autoptr(GArray) unset = fpv_spans_common(allocation->unset, spans);
    FPV_EACH_IN(const FpvSpan, span, unset) {
        if (span->end - span->start < LEAST_BYTES && span->end - span->start < fpv_spans_bytes(spans))
            continue;
        if (!g_hash_table_add(app->warned_copies,
                              GUINT_TO_POINTER(XXH32(ask->callers, sizeof ask->callers, 0))))
            return;
        g_autofree char *clause = g_strdup_printf(
            "the host copies %zu bytes of %s that nothing has written, from byte %zu on",
            fpv_spans_bytes(unset), allocation->name ? allocation->name : "an allocation", span->start);
        g_autofree char *text = fpv_placed_text(fpv_host_locate(app->host, ask->callers), clause);
        fpv_summary_reserve(app->summary, "the host reads back memory that nothing wrote", "%s", text);
        return;
    }
}

/* What is unset stays so in its new place. */
static void add_unset(GArray *unset, size_t start, const FpvAllocation *from, FpvSpan row)
{
    for (unsigned i = fpv_spans_find(from->unset, row.start);
         i < from->unset->len && fpv_span_at(from->unset, i)->start < row.end; i++)
        fpv_spans_append(unset, start + MAX(fpv_span_at(from->unset, i)->start, row.start) - row.start,
                         start + MIN(fpv_span_at(from->unset, i)->end, row.end) - row.start);
}

/* A copy onto itself changes nothing, in whatever order it goes. */
static void check_overlap(FpvApp *app, const FpvAsk *ask, const Side *to, const Side *from,
                          const GArray *read)
{
    g_autoptr(GArray) written = rows_of(to, ask);
    const size_t offset = fpv_spans_meet(read, written);
    if (offset == SIZE_MAX || memcmp(&to->rows, &from->rows, sizeof to->rows) == 0)
        return;
    FpvFinding *finding = fpv_finding_at(FPV_CAUSE_RACE, fpv_host_locate(app->host, ask->callers));
    finding->message = g_strdup_printf(
        "a copy both reads and writes byte %zu of an allocation, and CUDA does not say in which order",
        offset);
    finding->remedy = g_strdup("Copy through a second buffer: cudaMemcpy is no memmove.");
    fpv_summary_add_finding(app->summary, finding, (FpvSighting){ .run = app->run });
}

/* The rows go through a copy, in case they overlap. */
static void write_rows(FpvApp *app, const FpvAsk *ask, const FpvOperation *operation, const Side *to,
                       const Side *from, const uint8_t *rows)
{
    FpvAllocation *allocation = to->allocation;
    g_autoptr(GArray) spans = rows_of(to, ask), unset = fpv_spans_new();
    const FpvSpan hull = fpv_spans_hull(spans);
    const uint64_t count = ask->copy.rows * ask->copy.slices;
    g_autofree uint8_t *image =
        ask->kind == FPV_ASK_COPY && !from->allocation && count == 1 ? NULL : g_malloc(hull.end - hull.start);
    for (uint64_t row = 0; image && row < count; row++) {
        uint8_t *place = image + (row_of(to, ask, row).start - hull.start);
        if (ask->kind == FPV_ASK_FILL)
            memset(place, ask->copy.value, ask->copy.row_bytes);
        else
            memcpy(place,
                   from->allocation ? from->allocation->bytes + row_of(from, ask, row).start
                                    : rows + row * ask->copy.row_bytes,
                   ask->copy.row_bytes);
        if (from->allocation && !allocation->mapping)
            add_unset(unset, row_of(to, ask, row).start, from->allocation, row_of(from, ask, row));
    }
    const bool changes = fpv_allocation_write(allocation, spans, image ? image : rows, hull.start);
    fpv_spans_add(allocation->unset, unset);
    if (allocation->blank)
        fpv_spans_remove(allocation->blank, spans);
    if (from->allocation)
        allocation->is_computed |= from->allocation->is_computed;
    else if (fpv_spans_bytes(spans) == allocation->size_bytes)
        allocation->is_computed = false;
    use(app, operation, allocation, NULL, spans, changes);
    for (uint64_t row = 0; app->carry && from->allocation && row < count; row++)
        fpv_carry_copy(app->carry, allocation, row_of(to, ask, row).start, from->allocation,
                       row_of(from, ask, row));
    if (!from->allocation)
        note_input(app, allocation, spans);
}

FpvReplyStatus fpv_app_copy(FpvApp *app, const FpvAsk *ask, uint8_t *rows)
{
    const bool is_fill = ask->kind == FPV_ASK_FILL;
    FpvOperation operation = { ask->timeline, .what = is_fill ? "a memset" : "a copy",
                               .callers = ask->callers };
    Side to, from = { 0 };
    if (!ask->copy.row_bytes || !ask->copy.rows || !ask->copy.slices)
        return FPV_STATUS_OK;
    FpvReplyStatus status = find_side(&to, app, ask, ask->copy.to, operation.what);
    if (status || (!is_fill && (status = find_side(&from, app, ask, ask->copy.from, operation.what))))
        return status;
    operation.is_staged = !is_fill && !from.allocation;
    if (from.allocation) {
        g_autoptr(GArray) spans = rows_of(&from, ask);
        use(app, &operation, from.allocation, spans, NULL, false);
        if (to.allocation == from.allocation)
            check_overlap(app, ask, &to, &from, spans);
        if (!to.allocation || to.allocation->mapping)
            warn_of_unset(app, ask, from.allocation, spans);
        if (!to.allocation)
            fpv_carry_read(app->carry, from.allocation, spans);
    }
    if (to.allocation)
        write_rows(app, ask, &operation, &to, &from, rows);
    for (uint64_t row = 0; !to.allocation && from.allocation && row < ask->copy.rows * ask->copy.slices;
         row++)
        memcpy(rows + row * ask->copy.row_bytes, from.allocation->bytes + row_of(&from, ask, row).start,
               ask->copy.row_bytes);
    return FPV_STATUS_OK;
}

void fpv_app_release(FpvApp *app, FpvAllocation *allocation)
{
    fpv_refresh_mapped(app, allocation);
    fpv_carry_release(app->carry, allocation);
    GHashTableIter views;
    g_hash_table_iter_init(&views, app->memory->views);
    for (FpvAppView *view; g_hash_table_iter_next(&views, NULL, (void **)&view);)
        for (FpvMirrorKind kind = 0; view->allocation == allocation && kind < FPV_MIRROR_COUNT; kind++) {
            fpv_mirror_drop_view(&app->mirrors[kind], view);
            view->mirrored[kind].epoch = 0;
        }
    for (FpvMirrorKind kind = 0; kind < FPV_MIRROR_COUNT; kind++)
        fpv_mirror_release(&app->mirrors[kind], allocation);
    fpv_memory_release(app->memory, allocation);
}

FpvReplyStatus fpv_app_free(FpvApp *app, const FpvAsk *ask)
{
    FpvAllocation *allocation = fpv_memory_near(app->memory, ask->address);
    if (!allocation || allocation->address != ask->address || allocation->is_reset || allocation->variable)
        return FPV_STATUS_INVALID;
    if (!allocation->bytes) {
        report_misuse(app, ask, "a free", allocation, g_strdup("is given"));
        return FPV_STATUS_MISUSED;
    }
    g_autoptr(GArray) all = fpv_spans_of(0, allocation->size_bytes);
    use(app, &(FpvOperation){ ask->timeline, .what = "a free", .callers = ask->callers, .verb = "takes" },
        allocation, NULL, all, true);
    allocation->freed_by = fpv_memory_keep_site(app->memory, ask->callers);
    fpv_app_release(app, allocation);
    return FPV_STATUS_OK;
}
