/* The heap of the kernels' malloc, as one more allocation. What is live when a launch starts is its input,
 * and what it writes to that which is live when it ends is its output. The rest is scratch, of which each
 * build has its own. */
#include "app/state.h"

#include "emu/access.h"
#include "emu/heap.h"

/* The second is for scratch that only unoptimised code has. */
enum { WORD_BYTES = sizeof(uint64_t), SPARE_BYTES = 1 << 20, PAGE_BYTES = 256 };

static FpvHeap *mirrored_heap(const FpvApp *app)
{
    return ((const FpvMachine *)app->mirrors[FPV_MIRROR_BUILD].device)->heap;
}

bool fpv_app_heap_has_run_out(const FpvApp *app)
{
    return app->mirrors[FPV_MIRROR_BUILD].device && mirrored_heap(app) &&
           fpv_heap_has_run_out(mirrored_heap(app));
}

void fpv_rewind_heap(FpvApp *app)
{
    const GArray *before = app->memory->allotments;
    g_autoptr(GBytes) bytes = g_bytes_new_static(before->data, before->len * sizeof(FpvAllotment));
    fpv_heap_load(mirrored_heap(app), bytes);
}

/* Of those that were made from `first_serial` on. */
static GArray *live_spans(const GArray *allotments, uint64_t first_serial)
{
    GArray *spans = fpv_spans_new();
    FPV_EACH_IN(const FpvAllotment, each, allotments)
        if (each->is_live && each->size_bytes && each->serial >= first_serial)
            fpv_spans_append(spans, each->offset_bytes, each->offset_bytes + each->size_bytes);
    return spans;
}

/* No layout tells an address from a number here, so its value does. */
static GArray *without_addresses(const FpvApp *app, const GArray *spans)
{
    const uint8_t *bytes = fpv_mirror_bytes(&app->mirrors[FPV_MIRROR_BUILD], app->memory->heap);
    g_autoptr(GArray) addresses = fpv_spans_new();
    FPV_EACH_IN(const FpvSpan, span, spans)
        for (size_t at = fpv_align_up(span->start, WORD_BYTES); at + WORD_BYTES <= span->end;
             at += WORD_BYTES) {
            const uint64_t word = fpv_read_bytes(bytes + at, WORD_BYTES);
            if (fpv_memory_for_kernel(app->memory, word) || fpv_is_function_address(word))
                fpv_spans_append(addresses, at, at + WORD_BYTES);
        }
    GArray *rest = g_array_copy((GArray *)spans);
    fpv_spans_remove(rest, addresses);
    return rest;
}

static GArray *stores_within(const GArray *stores, const GArray *spans)
{
    GArray *kept = g_array_new(false, false, sizeof(FpvStore));
    FPV_EACH_IN(const FpvStore, store, stores)
        for (unsigned i = fpv_spans_find(spans, store->span.start);
             i < spans->len && fpv_span_at(spans, i)->start < store->span.end; i++) {
            const FpvSpan *span = fpv_span_at(spans, i);
            const FpvStore part = { { MAX(span->start, store->span.start), MIN(span->end, store->span.end) },
                                    store->type };
            g_array_append_val(kept, part);
        }
    return kept;
}

static FpvTrack lasting_part(const FpvApp *app, const FpvTrack *whole, const GArray *before,
                             const GArray *after)
{
    GArray *written = fpv_spans_common(whole->written, after);
    g_autoptr(GArray) results = without_addresses(app, written);
    return (FpvTrack){ whole->address, fpv_spans_common(whole->read, before), written,
                       fpv_spans_common(whole->strong, after), stores_within(whole->stores, results) };
}

static void *request_key(const FpvAllotment *allotment)
{
    return GSIZE_TO_POINTER(allotment->thread * FPV_HEAP_BYTES + allotment->size_bytes);
}

/* A job gets those that were there, and a plan of the new ones of which a thread keeps any of the size. */
static void describe_for_job(FpvReached *reached, const FpvAppLaunch *launch, const GArray *before,
                             const GArray *after, uint64_t first_serial)
{
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    FPV_EACH_IN(const FpvAllotment, each, after)
        if (each->serial >= first_serial && each->is_live)
            g_hash_table_add(kept, request_key(each));
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(FpvAllotment));
    FPV_EACH_IN(const FpvAllotment, each, before)
        if (each->is_live || launch->is_given_heap)
            g_array_append_val(listed, *each);
    const FpvProgram *exact = launch->kernel->programs[FPV_MIRROR_EXACT];
    size_t end = 0, scratch_bytes = exact && fpv_program_has(exact, fpv_uses_heap) ? SPARE_BYTES : 0;
    FPV_EACH_IN(const FpvAllotment, each, after) {
        FpvAllotment planned = *each;
        planned.is_planned = true;
        if (each->serial >= first_serial && g_hash_table_contains(kept, request_key(each)))
            g_array_append_val(listed, planned);
        else if (each->serial >= first_serial)
            scratch_bytes += fpv_heap_room(each->size_bytes);
    }
    FPV_EACH_IN(const FpvAllotment, each, listed)
        end = MAX(end, each->offset_bytes + fpv_heap_room(each->size_bytes));
    reached->size_bytes = MIN(fpv_align_up(end + scratch_bytes + 1, PAGE_BYTES), FPV_HEAP_REGION_BYTES);
    reached->allotments = g_bytes_new(listed->data, listed->len * sizeof(FpvAllotment));
}

void fpv_settle_heap(FpvApp *app, FpvAppLaunch *launch)
{
    FpvAllocation *heap = app->memory->heap;
    const unsigned index = (unsigned)fpv_find_reached(launch, heap);
    g_autoptr(GArray) before = app->memory->allotments;
    const GArray *after = app->memory->allotments = fpv_heap_allotments(mirrored_heap(app));
    uint64_t first_serial = 0;
    FPV_EACH_IN(const FpvAllotment, each, before)
        first_serial = MAX(first_serial, each->serial + 1);
    g_autoptr(GArray) inputs = live_spans(before, 0), outputs = live_spans(after, 0),
                      fresh = live_spans(after, first_serial);
    const FpvTrack *whole = fpv_footprint_find(launch->footprint, heap->address);
    launch->is_given_heap |= whole && (fpv_spans_meet(whole->read, inputs) != SIZE_MAX ||
                                       fpv_spans_meet(whole->written, inputs) != SIZE_MAX);
    if (!launch->is_given_heap && !fresh->len) {
        heap->mirrored[FPV_MIRROR_BUILD].stale = (FpvSpan){ 0 };
        g_ptr_array_remove_index(launch->reached, index);
        return;
    }
    FpvReached *reached = launch->reached->pdata[index];
    fpv_spans_add(heap->unset, fresh);
    describe_for_job(reached, launch, before, after, first_serial);
    if (whole) {
        launch->heap_track = lasting_part(app, whole, inputs, outputs);
        reached->track = &launch->heap_track;
    }
}
