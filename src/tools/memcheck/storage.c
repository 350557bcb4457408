/* What is done to each of the job's storages: which elements are written, and whether zeros that stand in for
 * data are read. */
#include "tools/memcheck/state.h"

static const FpvRegionFacts *facts_of(const FpvChecker *checker, unsigned storage)
{
    static const FpvRegionFacts none;
    const size_t number = FPV_REGION_FIRST_BUFFER + storage;
    return number < checker->region_count ? &checker->facts[number] : &none;
}

const uint8_t *fpv_checker_written(const FpvChecker *checker, unsigned storage)
{
    return facts_of(checker, storage)->written;
}

FpvStorageUse fpv_checker_use(const FpvChecker *checker, unsigned storage)
{
    return facts_of(checker, storage)->use;
}

/* Blocks with atomics on global memory run one at a time. */
static void note_atomic(FpvStorageUse *use, const FpvInstruction *atomic)
{
    const bool returns =
        atomic->destination_count > 0 && atomic->destinations[0].kind == FPV_OPERAND_REGISTER;
    use->has_atomics = true;
    use->is_ticket |= returns;
    use->is_lock |= returns && (atomic->variant == FPV_ATOMIC_CAS || atomic->variant == FPV_ATOMIC_EXCH);
}

void fpv_check_note_write(FpvChecker *checker, const FpvStep *step, const FpvAccess *access)
{
    const FpvRegionCheck *cells = access->region->check;
    const unsigned shift = cells->element_shift;
    const uint8_t how = step->instruction->opcode == FPV_OP_ATOM ? FPV_WRITTEN_ATOMICALLY : FPV_WRITTEN;
    fpv_check_allocate(checker, &cells->facts->written, access->region->size_bytes >> shift, 1);
    if (how == FPV_WRITTEN_ATOMICALLY)
        note_atomic(&cells->facts->use, step->instruction);
    const size_t count = MAX(step->access_bytes >> shift, 1);
    if (access->consecutive && step->access_bytes >> shift) {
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
    const FpvRegionCheck *cells = region->check;
    const uint8_t *written = __atomic_load_n(&cells->facts->written, __ATOMIC_ACQUIRE);
    const size_t first = MAX(offset, region->size_bytes - cells->unset_bytes) >> cells->element_shift;
    if (offset + size_bytes <= region->size_bytes - cells->unset_bytes)
        return false;
    return !written ||
           memchr(written + first, 0, ((offset + size_bytes - 1) >> cells->element_shift) - first + 1);
}

static bool reads_unset(const FpvStep *step, const FpvAccess *access)
{
    if (access->consecutive)
        return is_unset(access->region, access->start + access->offset[0],
                        (size_t)step->access_bytes * FPV_WARP_SIZE);
    FPV_EACH_LANE(lane, access->lanes)
        if (is_unset(access->region, access->start + access->offset[lane], step->access_bytes))
            return true;
    return false;
}

/* The lowest line is kept, so that the order of the workers does not show. */
void fpv_check_note_read(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvTouch touch)
{
    FpvStorageUse *use = &((FpvRegionCheck *)access->region->check)->facts->use;
    const FpvPlace place = fpv_warp_place(warp, step, (unsigned)__builtin_ctz(access->lanes));
    const bool is_plain = touch == FPV_TOUCH_READ;
    if ((__atomic_load_n(is_plain ? &use->reads_unset_plainly : &use->reads_unset, __ATOMIC_ACQUIRE) &&
         place.line >= __atomic_load_n(&use->unset_read.line, __ATOMIC_RELAXED)) ||
        !reads_unset(step, access))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&warp->block->machine->options->checker->lock);
    if (!use->reads_unset || place.line < use->unset_read.line) {
        use->unset_read.file = place.file;
        __atomic_store_n(&use->unset_read.line, place.line, __ATOMIC_RELAXED);
    }
    __atomic_store_n(&use->reads_unset, true, __ATOMIC_RELEASE);
    if (is_plain)
        __atomic_store_n(&use->reads_unset_plainly, true, __ATOMIC_RELEASE);
}
