/* What is done to memory outside the blocks: which elements are written, and whether zeros that stand in for
 * data are read. */
#include "emu/undo.h"
#include "tools/memcheck/heap.h"

enum { VARIABLE_GRANULE_BYTES = 4 };

static void clear_facts(void *facts)
{
    g_free(((FpvRegionFacts *)facts)->written);
}

void fpv_region_facts_unref(void *facts)
{
    if (facts)
        g_atomic_rc_box_release_full(facts, clear_facts);
}

void fpv_region_check_free(FpvRegionCheck *cells)
{
    fpv_region_facts_unref(cells->facts);
    g_free(cells->writes);
    g_free(cells->others);
    for (unsigned reader = 0; reader < FPV_CHUNK_READERS; reader++)
        g_free(cells->chunk_reads[reader]);
    g_free(cells->is_whole);
    g_free(cells->is_set);
    g_free(cells->is_given);
    g_free(cells);
}

void fpv_memcheck_add_region(void *context, FpvMachine *machine, FpvRegion *region)
{
    const FpvBuffer *buffer = fpv_region_buffer(machine, region);
    FpvRegionFacts *facts = g_atomic_rc_box_new0(FpvRegionFacts);
    facts->granule_bytes =
        buffer ? (unsigned)fpv_types[buffer->initial->type].size_bytes : VARIABLE_GRANULE_BYTES;
    const unsigned shift = (unsigned)__builtin_ctz(facts->granule_bytes);
    const size_t given_bytes = buffer && buffer->allotments ? region->size_bytes : 0;
    const FpvRegionCheck cells = { .facts = facts,
                                   .shift = shift,
                                   .element_shift = shift,
                                   .is_set = fpv_is_heap(region) ? fpv_heap_flags_new(given_bytes) : NULL,
                                   .unset_bytes = buffer ? buffer->unset_bytes : 0 };
    region->tool[FPV_SLOT_MEMCHECK] = g_memdup2(&cells, sizeof cells);
    if (buffer)
        g_ptr_array_insert(((FpvChecker *)context)->facts, region->allocation,
                           g_atomic_rc_box_acquire(facts));
}

void fpv_memcheck_drop_region(void *context, FpvMachine *machine, FpvRegion *region)
{
    fpv_region_check_free(fpv_region_check(region));
    if (region->allocation >= 0 && !machine->is_closing)
        g_clear_pointer(&((FpvChecker *)context)->facts->pdata[region->allocation], fpv_region_facts_unref);
}

/* Of each element that the bytes reach. */
static void set_flags(uint8_t *flags, const FpvRegionCheck *cells, size_t offset, size_t size_bytes,
                      uint8_t flag)
{
    const size_t first = offset >> cells->element_shift;
    memset(flags + first, flag, ((offset + size_bytes - 1) >> cells->element_shift) - first + 1);
}

void fpv_memcheck_host_wrote(void *context, FpvRegion *region, size_t offset, size_t size_bytes)
{
    FpvRegionCheck *cells = fpv_region_check(region);
    if (cells->facts->written && size_bytes)
        set_flags(cells->facts->written, cells, offset, size_bytes, 0);
    if (offset + size_bytes <= region->size_bytes - cells->unset_bytes)
        return;
    fpv_memcheck_allocate(context, &cells->is_given, region->size_bytes >> cells->element_shift, 1);
    set_flags(cells->is_given, cells, offset, size_bytes, true);
}

void fpv_memcheck_copied(void *context, FpvRegion *to, size_t to_offset, G_GNUC_UNUSED const FpvRegion *from,
                         G_GNUC_UNUSED size_t from_offset, size_t size_bytes)
{
    FpvRegionCheck *cells = fpv_region_check(to);
    fpv_memcheck_allocate(context, &cells->facts->written, to->size_bytes >> cells->element_shift, 1);
    set_flags(cells->facts->written, cells, to_offset, size_bytes, FPV_WRITTEN);
    cells->had_writes = true;
}

void fpv_memcheck_save_page(FpvUndoLog *log, const FpvRegion *region, size_t offset, size_t size_bytes)
{
    const FpvRegionCheck *cells = fpv_region_check(region);
    if (fpv_is_heap(region))
        fpv_undo_keep(log, cells->is_set + offset, size_bytes);
    if (cells->had_writes)
        fpv_undo_keep(log, cells->facts->written + (offset >> cells->element_shift),
                      size_bytes >> cells->element_shift);
}

static const FpvRegionFacts *facts_of(const FpvChecker *checker, unsigned allocation)
{
    static const FpvRegionFacts none;
    return allocation < checker->facts->len && checker->facts->pdata[allocation]
               ? checker->facts->pdata[allocation]
               : &none;
}

const uint8_t *fpv_checker_written(const FpvChecker *checker, unsigned allocation)
{
    return facts_of(checker, allocation)->written;
}

FpvAllocationUse fpv_checker_use(const FpvChecker *checker, unsigned allocation)
{
    return facts_of(checker, allocation)->use;
}

/* Blocks with atomics on global memory run one at a time. */
static void note_atomic(FpvAllocationUse *use, const FpvInstruction *atomic)
{
    const bool returns = atomic->destination_count > 0 && fpv_is_register(atomic->destinations[0]);
    use->has_atomics = true;
    use->is_ticket |= returns;
    use->is_lock |= returns && (atomic->variant == FPV_ATOMIC_CAS || atomic->variant == FPV_ATOMIC_EXCH);
}

void fpv_memcheck_note_write(FpvChecker *checker, const FpvStep *step, const FpvAccess *access)
{
    const FpvRegionCheck *cells = fpv_region_check(access->region);
    const unsigned shift = cells->element_shift;
    const uint8_t how = step->instruction->opcode == FPV_OP_ATOM ? FPV_WRITTEN_ATOMICALLY : FPV_WRITTEN;
    fpv_memcheck_allocate(checker, &cells->facts->written, access->region->size_bytes >> shift, 1);
    if (how == FPV_WRITTEN_ATOMICALLY)
        note_atomic(&cells->facts->use, step->instruction);
    const size_t count = MAX(step->access_bytes >> shift, 1);
    if (fpv_is_consecutive(access) && step->access_bytes >> shift) {
        memset(cells->facts->written + ((access->start + access->offset[0]) >> shift), how,
               count * FPV_WARP_SIZE);
        return;
    }
    FPV_EACH_LANE(lane, access->lanes) {
        uint8_t *flags = cells->facts->written + ((access->start + access->offset[lane]) >> shift);
        for (size_t element = 0; element < count; element++)
            flags[element] = how;
    }
}

static bool is_unset(const FpvRegion *region, size_t offset, size_t size_bytes)
{
    const FpvRegionCheck *cells = fpv_region_check(region);
    const uint8_t *written = __atomic_load_n(&cells->facts->written, __ATOMIC_ACQUIRE);
    const size_t first = MAX(offset, region->size_bytes - cells->unset_bytes) >> cells->element_shift;
    if (offset + size_bytes <= region->size_bytes - cells->unset_bytes)
        return false;
    const size_t end = ((offset + size_bytes - 1) >> cells->element_shift) + 1;
    if (!cells->is_given)
        return !written || memchr(written + first, 0, end - first);
    for (size_t element = first; element < end; element++)
        if (!cells->is_given[element] && !(written && written[element]))
            return true;
    return false;
}

static bool reads_unset(const FpvStep *step, const FpvAccess *access)
{
    if (fpv_is_consecutive(access))
        return is_unset(access->region, access->start + access->offset[0],
                        (size_t)step->access_bytes * FPV_WARP_SIZE);
    FPV_EACH_LANE(lane, access->lanes)
        if (is_unset(access->region, access->start + access->offset[lane], step->access_bytes))
            return true;
    return false;
}

/* The lowest line is kept, so that the order of the workers does not show. */
void fpv_memcheck_note_read(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvTouch touch)
{
    FpvAllocationUse *use = &fpv_region_check(access->region)->facts->use;
    const FpvPlace place = fpv_warp_place(warp, step, (unsigned)__builtin_ctz(access->lanes));
    const bool is_plain = touch == FPV_TOUCH_READ;
    if ((__atomic_load_n(is_plain ? &use->reads_unset_plainly : &use->reads_unset, __ATOMIC_ACQUIRE) &&
         place.line >= __atomic_load_n(&use->unset_read.line, __ATOMIC_RELAXED)) ||
        !reads_unset(step, access))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fpv_block_check(warp->block)->checker->lock);
    if (!use->reads_unset || place.line < use->unset_read.line) {
        use->unset_read.file = place.file;
        __atomic_store_n(&use->unset_read.line, place.line, __ATOMIC_RELAXED);
    }
    __atomic_store_n(&use->reads_unset, true, __ATOMIC_RELEASE);
    if (is_plain)
        __atomic_store_n(&use->reads_unset_plainly, true, __ATOMIC_RELEASE);
}
