/* What each access means to the checker, by its space and kind. */
#include "emu/journal.h"
#include "emu/lower.h"
#include "plan/plan.h"
#include "tools/memcheck/flights.h"
#include "tools/memcheck/heap.h"

/* How far to look for the instruction that gives a load its meaning. */
enum { LOOK_AHEAD = 48, SWAP_LOOP_STEPS = 256 };

/* The access that follows a load closely and before any barrier, or NULL. */
static const FpvStep *next_access(const FpvCode *code, const FpvStep *load)
{
    const FpvStep *end = code->steps + MIN(load->index + LOOK_AHEAD, code->step_count);
    for (const FpvStep *step = load + 1; step < end && step->flow != FPV_FLOW_BARRIER; step++) {
        if (step->access_bytes)
            return step;
    }
    return NULL;
}

/* A compare-and-swap loop starts from a plain read, and corrects it if it was stale. */
static bool seeds_swap_loop(const FpvCode *code, const FpvStep *load)
{
    const FpvOperand address = load->instruction->sources[0];
    for (const FpvStep *next = next_access(code, load), *step = next;
         step && step->index < load->index + SWAP_LOOP_STEPS; step = next_access(code, step)) {
        const FpvInstruction *swap = step->instruction;
        if (swap->opcode == FPV_OP_ATOM && swap->variant == FPV_ATOMIC_CAS &&
            (step == next ||
             (swap->sources[0].kind == address.kind && swap->sources[0].value == address.value &&
              swap->offset == load->instruction->offset)))
            return true;
    }
    return false;
}

static FpvTouch touch_of(const FpvCode *code, const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    switch (instruction->opcode) {
    case FPV_OP_LD:
        if (instruction->modifiers & FPV_MOD_IN_FLIGHT)
            return FPV_TOUCH_READ;
        return instruction->order != FPV_ORDER_WEAK || seeds_swap_loop(code, step) ? FPV_TOUCH_ATOMIC_READ
                                                                                   : FPV_TOUCH_READ;
    case FPV_OP_ST: return fpv_is_atomic_order(instruction->order) ? FPV_TOUCH_ATOMIC_WRITE : FPV_TOUCH_WRITE;
    default: return FPV_TOUCH_ATOMIC_WRITE;
    }
}

/* 1 + the parameter that holds this address among them, or 0. */
static uint8_t parameter_at(const FpvProgram *program, uint64_t address)
{
    const uint64_t offset = address - fpv_region_start(FPV_REGION_PARAMETERS);
    for (unsigned index = 0; index < MIN(program->parameters->len, UINT8_MAX); index++) {
        const FpvParameter *parameter = &g_array_index(program->parameters, FpvParameter, index);
        if (offset - parameter->offset_bytes < parameter->size_bytes)
            return (uint8_t)(index + 1);
    }
    return 0;
}

/* Only a reference program still has the source's pointers and types. */
bool fpv_memcheck_bind(G_GNUC_UNUSED void *context, G_GNUC_UNUSED FpvMachine *machine, FpvCode *code,
                       G_GNUC_UNUSED GError **error)
{
    FpvStepCheck *known = code->tool[FPV_SLOT_MEMCHECK] = g_new0(FpvStepCheck, code->step_count);
    g_ptr_array_add(code->owned, known);
    g_autoptr(FpvAnalysis) analysis =
        code->program->is_reference ? fpv_analysis_new(code->program, NULL, NULL) : NULL;
    g_autofree uint8_t *formats = analysis ? fpv_find_formats(analysis) : NULL;
    for (const FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        if (!step->access_bytes)
            continue;
        const FpvWeb *address = analysis ? analysis->plans[step->index].sources[0] : NULL;
        known[step->index] =
            (FpvStepCheck){ touch_of(code, step), address ? parameter_at(code->program, address->base) : 0,
                            formats ? formats[step->index] : 0 };
    }
    return true;
}

static void report_unset(FpvWarp *warp, const FpvStep *step, FpvAccess *access, unsigned lane, size_t offset)
{
    access->suspect |= fpv_lane_bit(lane);
    fpv_memcheck_report(warp, FPV_FAULT_UNINITIALISED, fpv_stamp_now(warp, step, lane, FPV_TOUCH_READ), NULL,
                        access->region, (int64_t)offset);
}

/* An element of which some bytes are set is a struct with padding, or a word being assembled. */
uint32_t fpv_unset_elements(const uint8_t *is_set, const FpvStep *step)
{
    const size_t element_bytes = fpv_element_bytes(step->instruction);
    uint32_t unset = 0;
    for (size_t start = 0; start < step->access_bytes; start += element_bytes) {
        if (!is_set[start] && !memchr(is_set + start, 1, element_bytes))
            unset |= ((1U << element_bytes) - 1) << start;
    }
    return unset;
}

static void watch_local(FpvWarp *warp, const FpvStep *step, FpvAccess *access)
{
    const size_t thread_bytes = warp->local.size_bytes / FPV_WARP_SIZE;
    FPV_EACH_LANE(lane, access->lanes) {
        const size_t offset = access->offset[lane];
        if (step->instruction->opcode != FPV_OP_LD) {
            memset(fpv_warp_check(warp)->local_is_set + offset, 1, step->access_bytes);
        } else {
            const uint32_t unset = fpv_unset_elements(fpv_warp_check(warp)->local_is_set + offset, step);
            if (unset && !(step->instruction->modifiers & FPV_MOD_SPILL))
                report_unset(warp, step, access, lane, offset % thread_bytes + (size_t)__builtin_ctz(unset));
        }
    }
}

uint32_t fpv_memcheck_unset_bytes(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                                  unsigned lane)
{
    const FpvRegion *region = access->region;
    const size_t offset = access->offset[lane];
    if (region && region->space == FPV_SPACE_LOCAL)
        return fpv_unset_elements(fpv_warp_check(warp)->local_is_set + offset, step);
    if (region && fpv_is_heap(region))
        return fpv_heap_unset_bytes(warp, step, access, lane);
    if (!region || region->space != FPV_SPACE_SHARED)
        return 0;
    const FpvRegionCheck *cells = fpv_region_check(region);
    if (!cells->unset_count ||
        (cells->facts->racy && memchr(cells->facts->racy + offset, 1, step->access_bytes)))
        return 0;
    uint32_t unset = 0;
    for (unsigned byte = 0; byte < step->access_bytes; byte++)
        unset |= (uint32_t)!cells->is_set[(offset + byte) >> cells->shift] << byte;
    return unset;
}

static void watch_unset_shared(FpvWarp *warp, const FpvStep *step, FpvAccess *access)
{
    FpvRegionCheck *cells = fpv_region_check(access->region);
    const FpvOpcode opcode = step->instruction->opcode;
    const bool reads =
        opcode == FPV_OP_LD || (opcode == FPV_OP_ATOM && (step->instruction->variant != FPV_ATOMIC_EXCH ||
                                                          step->instruction->destination_count));
    const size_t granules = step->access_bytes >> cells->shift;
    FPV_EACH_LANE(lane, access->lanes) {
        uint8_t *is_set = cells->is_set + (access->offset[lane] >> cells->shift);
        for (size_t part = 0; part < granules; part++) {
            if (is_set[part])
                continue;
            if (reads && !(access->suspect & fpv_lane_bit(lane)))
                report_unset(warp, step, access, lane, access->offset[lane] + (part << cells->shift));
            if (opcode != FPV_OP_LD) {
                is_set[part] = 1;
                cells->unset_count--;
            }
        }
    }
}

static void log_read(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    FpvBlockCheck *block = fpv_block_check(warp->block);
    if (block->log_length == FPV_LOG_CAPACITY)
        fpv_memcheck_stamp_logged_reads(warp->block);
    FpvLoggedRead *read = &block->log[block->log_length++];
    memcpy(read->offset, access->offset, sizeof read->offset);
    read->region = access->region;
    read->stamp = fpv_stamp_now(warp, step, 0, FPV_TOUCH_READ);
    read->lanes = access->lanes;
    fpv_region_check(access->region)->log_time = block->time;
}

/* In a cluster, other blocks write without regard to this one's barriers. */
static bool is_unwritten_since_barrier(const FpvBlockCheck *block, const FpvRegionCheck *cells)
{
    return cells->write_time < block->barrier_time && !block->pending_copy_count && !block->landing->len &&
           !block->visits;
}

/* Returns whether a read that is in no race so far can do without the log. */
static bool skip_log(const FpvBlockCheck *block, FpvRegionCheck *cells)
{
    cells->log_time = block->time;
    return !__atomic_load_n(&cells->facts->logs_reads, __ATOMIC_RELAXED);
}

bool fpv_memcheck_ignores_read(const FpvBlock *block, const FpvRegion *region)
{
    FpvRegionCheck *cells = fpv_region_check(region);
    return !cells->unset_count && !cells->facts->racy &&
           is_unwritten_since_barrier(fpv_block_check(block), cells) &&
           skip_log(fpv_block_check(block), cells);
}

/* Returns whether the access is to be stamped now. */
static bool watch_shared(FpvWarp *warp, const FpvStep *step, FpvAccess *access, FpvTouch touch)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    FpvRegionCheck *cells = fpv_region_check(access->region);
    if (cells->unset_count)
        watch_unset_shared(warp, step, access);
    if (step->instruction->opcode == FPV_OP_MBARRIER)
        return false;
    const bool is_in_flight = step->instruction->modifiers & FPV_MOD_IN_FLIGHT;
    if (G_UNLIKELY(cells->owner != warp->block) && !is_in_flight)
        fpv_note_visit(warp, access,
                       fpv_stamp_now(warp, step, (unsigned)__builtin_ctz(access->lanes), touch));
    if (G_UNLIKELY(is_in_flight) && touch == FPV_TOUCH_READ) {
        fpv_chunks_read(warp, step, access);
        return false;
    }
    const bool writes_chunks =
        warp->served && touch == FPV_TOUCH_WRITE && step->access_bytes == 1 << FPV_CHUNK_SHIFT;
    if (G_UNLIKELY(cells->is_whole) && !writes_chunks)
        fpv_chunks_disturb(access);
    if (touch == FPV_TOUCH_READ && is_unwritten_since_barrier(block, cells)) {
        if (!skip_log(block, cells))
            log_read(warp, step, access);
        return false;
    }
    if (fpv_touch_writes(touch)) {
        cells->write_time = block->time;
        if (G_UNLIKELY(cells->has_chunk_reads))
            fpv_chunks_overwrite(warp, step, access, touch);
        if (cells->log_time >= block->barrier_time) {
            if (!__atomic_exchange_n(&cells->facts->logs_reads, 1, __ATOMIC_RELAXED))
                fpv_machine_retry(warp->block->machine);
            fpv_memcheck_stamp_logged_reads(warp->block);
        }
    }
    if (step->instruction->modifiers & FPV_MOD_ASYNCHRONOUS)
        fpv_copies_begin(warp, step, access);
    if (writes_chunks)
        fpv_chunks_write(warp, step, access);
    return !writes_chunks;
}

/* Raises a flag that workers share, and returns whether another is up. Of two workers that raise one each,
 * at least one sees the other's. */
static bool raise_and_look(int *own, const int *other)
{
    if (!__atomic_load_n(own, __ATOMIC_SEQ_CST))
        __atomic_store_n(own, 1, __ATOMIC_SEQ_CST);
    return __atomic_load_n(other, __ATOMIC_SEQ_CST);
}

/* Returns whether the access is to be stamped now. */
static bool watch_global(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvTouch touch)
{
    FpvMachine *machine = warp->block->machine;
    FpvChecker *checker = fpv_block_check(warp->block)->checker;
    FpvRegion *region = access->region;
    FpvRegionCheck *cells = fpv_region_check(region);
    const bool writes = fpv_touch_writes(touch);
    if (G_UNLIKELY(cells->unset_bytes) && !writes)
        fpv_memcheck_note_read(warp, step, access, touch);
    if (region->space != FPV_SPACE_GLOBAL)
        return false;
    if (G_UNLIKELY(__atomic_load_n(&cells->attempt, __ATOMIC_ACQUIRE) != checker->attempt))
        fpv_memcheck_touch(checker, machine, region);
    if (writes && region->allocation >= 0)
        fpv_memcheck_note_write(checker, step, access);
    const bool is_read_only = step->instruction->modifiers & FPV_MOD_READ_ONLY;
    if (is_read_only && *cells->tracks_reads == FPV_USE_READ_AND_WRITTEN) {
        __atomic_fetch_or(cells->tracks_reads, FPV_USE_READ_ONLY_LOADS, __ATOMIC_RELAXED);
        fpv_machine_retry(machine);
    }
    if (!*cells->tracks_reads) {
        if (writes ? raise_and_look(&cells->was_written, &cells->was_read)
                   : raise_and_look(&cells->was_read, &cells->was_written))
            fpv_machine_retry(machine);
        if (!writes)
            return false;
    }
    if (step->access_bytes >> cells->shift) {
        if (G_UNLIKELY(cells->restricted || *cells->tracks_reads & FPV_USE_READ_ONLY_LOADS))
            fpv_memcheck_aliases(warp, step, access, touch);
        return true;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->lock);
    cells->facts->granule_bytes = MIN(cells->facts->granule_bytes, step->access_bytes);
    fpv_machine_retry(machine);
    return false;
}

static void mark_racy_lanes(const FpvStep *step, FpvAccess *access, const uint8_t *racy)
{
    FPV_EACH_LANE(lane, access->lanes) {
        if (memchr(racy + access->start + access->offset[lane], 1, step->access_bytes))
            access->suspect |= fpv_lane_bit(lane);
    }
}

void fpv_memcheck_access(FpvWarp *warp, const FpvStep *step, FpvAccess *access)
{
    const FpvRegion *region = access->region;
    if (region->space == FPV_SPACE_LOCAL) {
        watch_local(warp, step, access);
        return;
    }
    const FpvStepCheck known = fpv_block_check(warp->block)->steps[step->index];
    const FpvTouch touch = known.touch;
    const FpvInstruction *instruction = step->instruction;
    if (fpv_touch_writes(touch) && warp->control->path_count && !warp->served)
        fpv_masks_note_write(warp, step, access->lanes);
    if (G_UNLIKELY(fpv_is_heap(region)))
        fpv_watch_heap(warp, step, access, touch);
    if (region->space == FPV_SPACE_SHARED ? watch_shared(warp, step, access, touch)
                                          : watch_global(warp, step, access, touch)) {
        if (G_UNLIKELY(touch == FPV_TOUCH_ATOMIC_READ || touch == FPV_TOUCH_ATOMIC_WRITE))
            fpv_memcheck_take_total(warp, step, access);
        /* A volatile store after a fence raises a flag. Without one it is lanes trusting to move in step. */
        const bool is_volatile_store = touch == FPV_TOUCH_WRITE && instruction->order == FPV_ORDER_VOLATILE;
        const FpvLanes flagging = is_volatile_store ? fpv_releasing_lanes(warp, access) : 0;
        if (flagging)
            fpv_memcheck_stamp(warp, step, access, flagging, FPV_TOUCH_ATOMIC_WRITE);
        fpv_memcheck_stamp(warp, step, access, access->lanes & ~flagging, touch);
    }
    if (instruction->order != FPV_ORDER_WEAK && instruction->opcode != FPV_OP_MBARRIER &&
        !(instruction->modifiers & FPV_MOD_IN_FLIGHT))
        fpv_memcheck_synchronise(warp, step, access);
    FpvRegionFacts *facts = fpv_region_check(region)->facts;
    if (G_UNLIKELY(known.formats & ~__atomic_load_n(&facts->use.formats, __ATOMIC_RELAXED)))
        __atomic_fetch_or(&facts->use.formats, known.formats, __ATOMIC_RELAXED);
    if (G_UNLIKELY(facts->racy))
        mark_racy_lanes(step, access, facts->racy);
}

void fpv_memcheck_out_of_bounds(FpvWarp *warp, const FpvStep *step, unsigned lane, const FpvRegion *region,
                                int64_t offset)
{
    const FpvTouch touch = fpv_block_check(warp->block)->steps[step->index].touch;
    fpv_memcheck_report(warp, FPV_FAULT_OUT_OF_BOUNDS, fpv_stamp_now(warp, step, lane, touch), NULL, region,
                        offset);
}
