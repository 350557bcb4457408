#include "app/memory.h"

#include "base/memory_cap.h"
#include "emu/heap.h"
#include "emu/view.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE_BYTES = 16 << 10, MAPPING_ALIGN_BYTES = 64 << 10, GPU_PAGE_BYTES = 2 << 20 };
/* An allocation starts at least this far into its first lot, and ends as far from the end of its last. */
enum { MARGIN_BYTES = 32 << 20, STAGGERS = 61 };

#define FIRST_LOT ((uint64_t)FPV_REGION_FIRST_PLACED * FPV_LOTS_PER_REGION)
#define LOT_COUNT ((uint64_t)FPV_PLACED_REGIONS * FPV_LOTS_PER_REGION)

FpvMemory *fpv_memory_new(GError **error)
{
    const int file = memfd_create("fpverify", MFD_CLOEXEC);
    if (file < 0)
        return fpv_fail_null(error, FPV_ERROR_DEVICE, "cannot make memory to share with the program: %s",
                             g_strerror(errno));
    const FpvMemory memory = { file,
                               .lots = g_hash_table_new(NULL, NULL),
                               .all = g_ptr_array_new_with_free_func(g_free),
                               .mapped = g_ptr_array_new(),
                               .sites = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                              (GDestroyNotify)g_bytes_unref, NULL),
                               .views = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    return g_memdup2(&memory, sizeof memory);
}

void fpv_memory_free(FpvMemory *memory)
{
    g_ptr_array_set_size(memory->mapped, 0);
    FPV_EACH(FpvAllocation, allocation, memory->all)
        if (allocation->bytes)
            fpv_memory_release(memory, allocation);
    g_hash_table_unref(memory->lots);
    g_hash_table_unref(memory->views);
    g_hash_table_unref(memory->sites);
    g_ptr_array_unref(memory->all);
    g_ptr_array_unref(memory->mapped);
    close(memory->file);
    g_free(memory);
}

static FpvAllocation *owner_of(const FpvMemory *memory, uint64_t lot)
{
    return g_hash_table_lookup(memory->lots, GSIZE_TO_POINTER(lot));
}

/* Lots are taken in turn, so one is used again only after all the others. Starts are staggered, so that an
 * index which is wrong by a power of two does not land in another allocation. 0 if there is no room. */
static uint64_t take_lots(FpvMemory *memory, FpvAllocation *allocation)
{
    const uint64_t lead =
        MARGIN_BYTES + (uint64_t)(memory->all->len * 37 % STAGGERS) * GPU_PAGE_BYTES + MAPPING_ALIGN_BYTES;
    const uint64_t count = ((lead + allocation->size_bytes + MARGIN_BYTES) >> FPV_LOT_SHIFT) + 1;
    for (uint64_t tried = 0, found = 0; tried < LOT_COUNT + count; tried++) {
        const uint64_t lot = FIRST_LOT + memory->lots_taken++ % LOT_COUNT;
        const FpvAllocation *owner = owner_of(memory, lot);
        found = owner && owner->bytes ? 0 : lot == FIRST_LOT ? 1 : found + 1;
        if (found < count)
            continue;
        for (uint64_t i = 0; i < count; i++)
            g_hash_table_insert(memory->lots, GSIZE_TO_POINTER(lot - i), allocation);
        return ((lot + 1 - count) << FPV_LOT_SHIFT) + lead;
    }
    return 0;
}

static size_t page_count(const FpvAllocation *allocation)
{
    return allocation->size_bytes / PAGE_BYTES + 1;
}

bool fpv_memory_map(FpvMemory *memory, FpvAllocation *allocation, FpvMemoryKind kind)
{
    const size_t size_bytes = fpv_align_up(MAX(allocation->size_bytes, 1), MAPPING_ALIGN_BYTES);
    void *mapping = ftruncate(memory->file, (off_t)(memory->file_bytes + size_bytes)) == 0
                        ? mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory->file,
                               (off_t)memory->file_bytes)
                        : MAP_FAILED;
    if (mapping == MAP_FAILED)
        return false;
    allocation->kind = kind;
    allocation->mapping = mapping;
    allocation->file_offset = memory->file_bytes;
    memory->file_bytes += size_bytes;
    g_array_set_size(allocation->unset, 0);
    g_ptr_array_add(memory->mapped, allocation);
    return true;
}

FpvAllocation *fpv_memory_allocate(FpvMemory *memory, size_t size_bytes, FpvMemoryKind kind)
{
    uint8_t *bytes =
        size_bytes <= fpv_memory_cap().size_bytes ? fpv_memory_zeros(size_bytes + sizeof(uint64_t)) : NULL;
    if (!bytes)
        return NULL;
    FpvAllocation *allocation = g_new(FpvAllocation, 1);
    *allocation = (FpvAllocation){ .size_bytes = size_bytes,
                                   .kind = kind,
                                   .bytes = bytes,
                                   .unset = fpv_spans_of(0, size_bytes),
                                   .words = fpv_spans_new() };
    allocation->address = take_lots(memory, allocation);
    g_ptr_array_add(memory->all, allocation);
    memory->used_bytes += size_bytes;
    const bool is_mapped = kind == FPV_MEMORY_MANAGED || kind == FPV_MEMORY_PINNED;
    if (allocation->address && (!is_mapped || fpv_memory_map(memory, allocation, kind)))
        return allocation;
    fpv_memory_release(memory, allocation);
    return NULL;
}

void fpv_memory_release(FpvMemory *memory, FpvAllocation *allocation)
{
    if (allocation->mapping) {
        const size_t size_bytes = fpv_align_up(MAX(allocation->size_bytes, 1), MAPPING_ALIGN_BYTES);
        munmap(g_steal_pointer(&allocation->mapping), size_bytes);
        fallocate(memory->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)allocation->file_offset,
                  (off_t)size_bytes);
        g_ptr_array_remove(memory->mapped, allocation);
    }
    if (allocation == memory->heap) {
        memory->heap = NULL;
        g_clear_pointer(&memory->allotments, g_array_unref);
    }
    memory->used_bytes -= allocation->size_bytes;
    g_clear_pointer(&allocation->bytes, g_free);
    g_clear_pointer(&allocation->digests, g_free);
    g_clear_pointer(&allocation->unset, g_array_unref);
    g_clear_pointer(&allocation->blank, g_array_unref);
    g_clear_pointer(&allocation->read_blank, g_array_unref);
    g_clear_pointer(&allocation->words, g_array_unref);
    g_clear_pointer(&allocation->uses, g_ptr_array_unref);
}

const FpvCaller *fpv_memory_keep_site(FpvMemory *memory, const FpvCaller callers[FPV_CALLER_COUNT])
{
    g_autoptr(GBytes) site = g_bytes_new(callers, FPV_CALLER_COUNT * sizeof *callers);
    if (!g_hash_table_contains(memory->sites, site))
        g_hash_table_add(memory->sites, g_bytes_ref(site));
    return g_bytes_get_data(g_hash_table_lookup(memory->sites, site), NULL);
}

FpvAllocation *fpv_memory_near(const FpvMemory *memory, uint64_t address)
{
    FpvAllocation *owner = fpv_is_placed(address) ? owner_of(memory, address >> FPV_LOT_SHIFT) : NULL;
    return owner && address + MARGIN_BYTES - owner->address < owner->size_bytes + 2 * (uint64_t)MARGIN_BYTES
               ? owner
               : NULL;
}

FpvAllocation *fpv_memory_for_kernel(const FpvMemory *memory, uint64_t address)
{
    return fpv_is_heap_address(address) ? memory->heap : fpv_memory_near(memory, address);
}

FpvAllocation *fpv_memory_heap(FpvMemory *memory)
{
    if (memory->heap ||
        !(memory->heap = fpv_memory_allocate(memory, FPV_HEAP_REGION_BYTES, FPV_MEMORY_DEVICE)))
        return memory->heap;
    memory->heap->address = fpv_region_start(FPV_REGION_HEAP);
    memory->heap->name = g_intern_static_string("heap");
    memory->allotments = g_array_new(false, false, sizeof(FpvAllotment));
    return memory->heap;
}

FpvAllocation *fpv_memory_live(const FpvMemory *memory, uint64_t address)
{
    FpvAllocation *allocation = fpv_memory_near(memory, address);
    return allocation && allocation->bytes && address - allocation->address < MAX(allocation->size_bytes, 1)
               ? allocation
               : NULL;
}

FpvAppView *fpv_memory_add_view(FpvMemory *memory, FpvAllocation *allocation, const FpvView *view)
{
    FpvAppView *made = g_new(FpvAppView, 1);
    *made = (FpvAppView){ *view, .allocation = allocation };
    made->view.handle = fpv_view_handle(memory->views_made++);
    g_hash_table_insert(memory->views, GSIZE_TO_POINTER(made->view.handle), made);
    return made;
}

/* Its upper half tells, and in that width a search is vector code on any processor. */
static uint32_t may_lead_somewhere(const uint8_t *word)
{
    uint32_t upper;
    memcpy(&upper, word + sizeof upper, sizeof upper);
    return ((upper >> (FPV_REGION_SHIFT - 32)) - FPV_REGION_FIRST_PLACED < FPV_PLACED_REGIONS) |
           (upper == (uint32_t)(fpv_view_handle(0) >> 32)) |
           (upper == (uint32_t)(fpv_region_start(FPV_REGION_HEAP) >> 32));
}

static void find_words(FpvAllocation *allocation, FpvSpan hull)
{
    const size_t start = hull.start & ~(sizeof(uint64_t) - 1), end = fpv_align_up(hull.end, sizeof(uint64_t));
    g_autoptr(GArray) found = NULL;
    const uint8_t *bytes = allocation->bytes;
    uint32_t has_any = 0;
#pragma omp simd reduction(| : has_any)
    for (size_t word = start / sizeof(uint64_t); word < end / sizeof(uint64_t); word++)
        has_any |= may_lead_somewhere(bytes + word * sizeof(uint64_t));
    for (size_t at = start; has_any && at < end; at += sizeof(uint64_t))
        if (may_lead_somewhere(bytes + at))
            fpv_spans_append(found = found ? found : fpv_spans_new(), at, at + sizeof(uint64_t));
    if (allocation->words->len) {
        g_autoptr(GArray) searched = fpv_spans_of(start, end);
        fpv_spans_remove(allocation->words, searched);
    }
    if (found)
        fpv_spans_add(allocation->words, found);
}

/* Of bytes that have changed. */
static void forget(FpvAllocation *allocation, FpvSpan hull)
{
    for (size_t page = hull.start / PAGE_BYTES; allocation->digests && page * PAGE_BYTES < hull.end; page++)
        allocation->digests[page] = allocation->digests[page_count(allocation)] = (FpvDigest){ 0 };
    for (FpvMirrorKind kind = 0; kind < FPV_MIRROR_COUNT; kind++)
        fpv_span_widen(&allocation->mirrored[kind].stale, hull);
    fpv_span_widen(&allocation->used, hull);
    find_words(allocation, hull);
}

bool fpv_allocation_write(FpvAllocation *allocation, const GArray *spans, const uint8_t *source,
                          size_t origin)
{
    bool changes = fpv_spans_meet(allocation->unset, spans) != SIZE_MAX;
    if (changes)
        fpv_spans_remove(allocation->unset, spans);
    FpvSpan changed = { 0 };
    FPV_EACH_IN(const FpvSpan, span, spans) {
        const uint8_t *given = source + (span->start - origin);
        const size_t size = span->end - span->start;
        if (allocation->mapping && allocation->mapping != source)
            memcpy(allocation->mapping + span->start, given, size);
        if (memcmp(allocation->bytes + span->start, given, size) == 0)
            continue;
        memcpy(allocation->bytes + span->start, given, size);
        if (changed.end && span->start - changed.end > PAGE_BYTES) {
            forget(allocation, changed);
            changed.end = 0;
        }
        changed = (FpvSpan){ changed.end ? changed.start : span->start, span->end };
    }
    if (changed.end)
        forget(allocation, changed);
    return changes || changed.end;
}

GArray *fpv_allocation_differences(const FpvAllocation *allocation, const uint8_t *other)
{
    enum { STRIDE_BYTES = 1024 };
    GArray *spans = fpv_spans_new();
    for (size_t start = 0; start < allocation->size_bytes; start += STRIDE_BYTES) {
        const size_t end = MIN(start + STRIDE_BYTES, allocation->size_bytes);
        if (memcmp(allocation->bytes + start, other + start, end - start) == 0)
            continue;
        for (size_t at = start; at < end; at++) {
            const size_t first = at;
            while (at < end && allocation->bytes[at] != other[at])
                at++;
            if (at > first)
                fpv_spans_append(spans, first, at);
        }
    }
    return spans;
}

static bool is_known(FpvDigest digest)
{
    return digest.low64 || digest.high64;
}

FpvDigest fpv_allocation_digest(FpvAllocation *allocation)
{
    const size_t count = page_count(allocation);
    if (!allocation->bytes)
        return (FpvDigest){ .low64 = allocation->address };
    FpvDigest *digests = allocation->digests =
        allocation->digests ? allocation->digests : g_new0(FpvDigest, count + 1);
    if (is_known(digests[count]))
        return digests[count];
    for (size_t page = 0; page < count; page++)
        if (!is_known(digests[page]))
            digests[page] = XXH3_128bits(allocation->bytes + page * PAGE_BYTES,
                                         MIN(PAGE_BYTES, allocation->size_bytes - page * PAGE_BYTES));
    return digests[count] = XXH3_128bits_withSeed(digests, count * sizeof *digests, allocation->address);
}
