/* The checker's passes, and the state that a pass, a launch and a block need. */
#include "emu/journal.h"
#include "tools/memcheck/channel.h"

enum { MAX_GRANULE_BYTES = 8, VARIABLE_GRANULE_BYTES = 4 };

static void clear_fault(void *fault)
{
    g_free(((FpvFault *)fault)->region);
}

static void clear_facts(FpvRegionFacts *facts)
{
    g_free(facts->racy);
    g_free(facts->written);
}

static void free_facts(void *facts)
{
    clear_facts(facts);
    g_free(facts);
}

FpvChecker *fpv_checker_new(void)
{
    FpvChecker *checker = g_new0(FpvChecker, 1);
    g_mutex_init(&checker->lock);
    checker->faults = g_array_new(FALSE, FALSE, sizeof(FpvFault));
    g_array_set_clear_func(checker->faults, clear_fault);
    checker->lane_faults = g_array_new(FALSE, FALSE, sizeof(FpvFault));
    checker->fault_index = g_hash_table_new_full(fpv_fault_key_hash, fpv_fault_key_equal, g_free, NULL);
    checker->shared_facts = g_hash_table_new_full(NULL, NULL, NULL, free_facts);
    checker->block_numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    checker->channels = g_hash_table_new(NULL, NULL);
    checker->own_channels = g_ptr_array_new_with_free_func(fpv_channel_free);
    return checker;
}

void fpv_checker_free(FpvChecker *checker)
{
    if (!checker)
        return;
    for (size_t number = 0; number < checker->region_count; number++)
        clear_facts(&checker->facts[number]);
    g_free(checker->facts);
    g_free(checker->tracks_reads);
    g_array_unref(checker->faults);
    g_array_unref(checker->lane_faults);
    g_hash_table_unref(checker->fault_index);
    g_hash_table_unref(checker->shared_facts);
    g_array_unref(checker->block_numbers);
    g_hash_table_unref(checker->channels);
    g_ptr_array_unref(checker->own_channels);
    g_mutex_clear(&checker->lock);
    g_free(checker);
}

const GArray *fpv_checker_faults(const FpvChecker *checker)
{
    return checker->faults;
}

const GArray *fpv_checker_lane_faults(const FpvChecker *checker)
{
    return checker->lane_faults;
}

bool fpv_check_needs_block_order(const FpvChecker *checker)
{
    return checker->pass != FPV_PASS_HOPEFUL;
}

void fpv_check_ask_for_another_pass(const FpvMachine *machine)
{
    if (g_atomic_int_compare_and_exchange(&machine->options->checker->wants_another_pass, 0, 1))
        fpv_journal_stop(machine->journal, NULL, 0);
}

void fpv_check_allocate_once(FpvChecker *checker, void **array, size_t count, size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->lock);
    if (!*array)
        __atomic_store_n(array, g_malloc0_n(count + 1, size), __ATOMIC_RELEASE);
}

int fpv_check_buffer_name(const FpvMachine *machine, const FpvRegion *region)
{
    for (unsigned name = 0; region->buffer >= 0 && name < machine->job->buffers->len; name++) {
        if (fpv_job_storage(machine->job, name, machine->step) == (unsigned)region->buffer)
            return (int)name;
    }
    return -1;
}

static unsigned element_bytes(const FpvMachine *machine, const FpvRegion *region)
{
    if (region->buffer < 0)
        return VARIABLE_GRANULE_BYTES;
    return (unsigned)fpv_types[fpv_job_buffer(machine->job, (unsigned)region->buffer)->initial->type]
        .size_bytes;
}

void fpv_check_begin_pass(FpvMachine *machine)
{
    FpvChecker *checker = machine->options->checker;
    if (!checker->facts) {
        checker->region_count = machine->region_count;
        checker->facts = g_new0(FpvRegionFacts, machine->region_count);
        checker->tracks_reads = g_malloc0_n(machine->job->launches->len, machine->region_count);
    }
    checker->wants_another_pass = checker->last_serial = 0;
    for (size_t number = 0; number < machine->region_count; number++) {
        FpvRegion *region = &machine->regions[number];
        if (!region->name)
            continue;
        const FpvBuffer *buffer =
            region->buffer >= 0 ? fpv_job_buffer(machine->job, (unsigned)region->buffer) : NULL;
        FpvRegionFacts *facts =
            &checker->facts[buffer ? FPV_REGION_FIRST_BUFFER + (size_t)region->buffer : number];
        /* What an earlier pass wrote would hide that this one reads it first. */
        g_clear_pointer(&facts->written, g_free);
        if (!facts->granule_bytes)
            facts->granule_bytes = element_bytes(machine, region);
        const FpvRegionCheck cells = { .facts = facts,
                                       .shift = (unsigned)__builtin_ctz(facts->granule_bytes),
                                       .element_shift =
                                           (unsigned)__builtin_ctz(element_bytes(machine, region)),
                                       .unset_bytes = buffer ? buffer->unset_bytes : 0 };
        region->check = g_memdup2(&cells, sizeof cells);
    }
    for (unsigned launch = 0; launch < machine->job->launches->len; launch++)
        fpv_check_prepare_code(machine->codes[launch]);
}

void fpv_check_begin_launch(FpvMachine *machine)
{
    FpvChecker *checker = machine->options->checker;
    checker->launch_serial = checker->last_serial + 1;
    g_array_set_size(checker->block_numbers, 0);
    g_hash_table_remove_all(checker->channels);
    g_ptr_array_set_size(checker->own_channels, 0);
    for (size_t number = 0; number < machine->region_count; number++) {
        FpvRegionCheck *cells = machine->regions[number].check;
        if (!cells)
            continue;
        const int name = fpv_check_buffer_name(machine, &machine->regions[number]);
        const size_t key = name < 0 ? number : FPV_REGION_FIRST_BUFFER + (size_t)name;
        cells->tracks_reads = &checker->tracks_reads[machine->launch * machine->region_count + key];
        cells->was_read = cells->was_written = 0;
        fpv_aliases_begin_launch(machine, &machine->regions[number]);
    }
}

static void free_cells(FpvRegion *region)
{
    FpvRegionCheck *cells = g_steal_pointer(&region->check);
    if (!cells)
        return;
    g_free(cells->writes);
    g_free(cells->others);
    g_free(cells->is_set);
    g_free(cells->aliases);
    g_free(cells);
}

/* A region that one launch both reads and writes is likely to be treated so by the later ones. Expecting
 * that saves starting a long job again for each. */
static void track_what_was_read_and_written(const FpvMachine *machine)
{
    for (size_t number = 0; number < machine->region_count; number++) {
        const FpvRegionCheck *cells = machine->regions[number].check;
        if (!cells || !cells->was_read || !cells->was_written)
            continue;
        for (size_t later = 0; later < machine->job->launches->len - machine->launch; later++)
            cells->tracks_reads[later * machine->region_count] |= FPV_USE_READ_AND_WRITTEN;
    }
}

static bool has_races(const FpvChecker *checker)
{
    for (unsigned index = 0; index < checker->faults->len; index++) {
        if (g_array_index(checker->faults, FpvFault, index).kind == FPV_FAULT_RACE)
            return true;
    }
    return false;
}

bool fpv_check_end_pass(FpvMachine *machine, bool finished)
{
    FpvChecker *checker = machine->options->checker;
    track_what_was_read_and_written(machine);
    for (size_t number = 0; number < machine->region_count; number++)
        free_cells(&machine->regions[number]);
    if (checker->wants_another_pass) {
        if (checker->pass != FPV_PASS_MARKING) {
            checker->pass = checker->has_seen_fault ? FPV_PASS_SEARCHING : FPV_PASS_HOPEFUL;
            g_array_set_size(checker->faults, 0);
            g_hash_table_remove_all(checker->fault_index);
        }
        return true;
    }
    if (checker->pass != FPV_PASS_SEARCHING)
        return false;
    fpv_faults_settle(checker);
    checker->pass = FPV_PASS_MARKING;
    return finished && has_races(checker);
}

static unsigned shared_granule_bytes(const FpvCode *code)
{
    unsigned bytes = MAX_GRANULE_BYTES;
    for (const FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        const FpvSpace space = step->instruction->space;
        if (step->access_bytes && (space == FPV_SPACE_SHARED || space == FPV_SPACE_GENERIC))
            bytes = MIN(bytes, step->access_bytes);
    }
    return bytes;
}

static FpvRegionFacts *shared_facts(FpvChecker *checker, unsigned launch, unsigned slot)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->lock);
    void *key = GSIZE_TO_POINTER((size_t)launch * FPV_SHARED_SLOTS + slot);
    FpvRegionFacts *facts = g_hash_table_lookup(checker->shared_facts, key);
    if (!facts)
        g_hash_table_insert(checker->shared_facts, key, facts = g_new0(FpvRegionFacts, 1));
    return facts;
}

static void make_sets(GHashTable *known[FPV_KNOWLEDGE_COUNT])
{
    for (FpvKnowledge how = 0; how < FPV_KNOWLEDGE_COUNT; how++)
        known[how] = g_hash_table_new(NULL, NULL);
}

static void each_set(GHashTable *known[FPV_KNOWLEDGE_COUNT], void (*action)(GHashTable *set))
{
    for (FpvKnowledge how = 0; how < FPV_KNOWLEDGE_COUNT; how++)
        action(known[how]);
}

static void forget_fences(FpvBlockCheck *check)
{
    check->has_fenced = false;
    g_clear_pointer(&check->fenced, g_rc_box_release);
    g_clear_pointer(&check->published, g_rc_box_release);
}

void fpv_check_new_block(FpvBlock *block)
{
    FpvBlockCheck *check = block->check = g_new0(FpvBlockCheck, 1);
    check->checker = block->machine->options->checker;
    check->log = g_new(FpvLoggedRead, block->shared_count ? FPV_LOG_CAPACITY : 0);
    make_sets(check->known);
    check->stray_steps = g_hash_table_new(NULL, NULL);
    check->channels = g_hash_table_new(NULL, NULL);
    check->own_channels = g_ptr_array_new_with_free_func(fpv_channel_free);
    check->repeats = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    check->warps = g_new0(FpvWarpCheck, block->warp_count);
    for (unsigned index = 0; index < block->warp_count; index++) {
        make_sets(check->warps[index].known);
        check->warps[index].pending_copies = g_array_new(FALSE, FALSE, sizeof(FpvPendingCopy));
        check->warps[index].local_is_set = g_malloc(block->warps[index].local.size_bytes + 1);
    }
    const unsigned granule_bytes = shared_granule_bytes(block->code);
    for (unsigned slot = 0; slot < block->shared_count; slot++) {
        /* Accesses are aligned by their addresses, and granules by the variable's start. */
        const unsigned shift = (unsigned)__builtin_ctzll(granule_bytes | block->shared[slot].address);
        const FpvRegionCheck cells = { .facts = shared_facts(check->checker, block->machine->launch, slot),
                                       .shift = shift,
                                       .is_set = g_malloc((block->shared[slot].size_bytes >> shift) + 1) };
        block->shared[slot].check = g_memdup2(&cells, sizeof cells);
    }
}

void fpv_check_free_block(FpvBlock *block)
{
    FpvBlockCheck *check = block->check;
    for (unsigned slot = 0; slot < block->shared_count; slot++)
        free_cells(&block->shared[slot]);
    for (unsigned index = 0; index < block->warp_count; index++) {
        each_set(check->warps[index].known, g_hash_table_unref);
        g_array_unref(check->warps[index].pending_copies);
        g_free(check->warps[index].local_is_set);
    }
    g_free(check->warps);
    g_free(check->log);
    each_set(check->known, g_hash_table_unref);
    forget_fences(check);
    g_hash_table_unref(check->stray_steps);
    g_hash_table_unref(check->channels);
    g_hash_table_unref(check->repeats);
    g_ptr_array_unref(check->own_channels);
    g_free(check);
}

static void empty(GHashTable *table)
{
    if (g_hash_table_size(table))
        g_hash_table_remove_all(table);
}

void fpv_check_begin_block(FpvBlock *block)
{
    FpvBlockCheck *check = block->check;
    FpvChecker *checker = check->checker;
    check->serial = __atomic_add_fetch(&checker->last_serial, 1, __ATOMIC_RELAXED);
    if (checker->pass == FPV_PASS_SEARCHING)
        g_array_append_val(checker->block_numbers, block->number);
    check->start_time = check->barrier_time = ++check->time;
    forget_fences(check);
    check->log_length = check->pending_copy_count = 0;
    each_set(check->known, empty);
    empty(check->channels);
    empty(check->repeats);
    g_ptr_array_set_size(check->own_channels, 0);
    for (unsigned index = 0; index < block->warp_count; index++) {
        FpvWarpCheck *warp = &check->warps[index];
        if (warp->knows_any)
            each_set(warp->known, empty);
        warp->knows_any = false;
        warp->went_round = 0;
        warp->pending_copies->len = 0;
        memset(warp->ticket, 0, sizeof warp->ticket);
        memset(warp->local_is_set, 0, block->warps[index].local.size_bytes);
    }
    for (unsigned slot = 0; slot < block->shared_count; slot++) {
        FpvRegionCheck *cells = block->shared[slot].check;
        cells->unset_count =
            block->shared[slot].is_unset ? block->shared[slot].size_bytes >> cells->shift : 0;
        memset(cells->is_set, 0, cells->unset_count);
    }
}
