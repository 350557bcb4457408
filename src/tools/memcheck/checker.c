/* The checker as a tool, and the phases through which it takes a launch. */
#include "tools/memcheck/channel.h"
#include "tools/memcheck/heap.h"

void fpv_memcheck_allocate_once(FpvChecker *checker, void **array, size_t count, size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->lock);
    if (!*array)
        __atomic_store_n(array, g_malloc0_n(count + 1, size), __ATOMIC_RELEASE);
}

/* What a kernel did through a parameter, it is likely to do again, whichever buffer that points to. */
static uint8_t *find_tracking(FpvChecker *checker, const FpvMachine *machine, const FpvRegion *region)
{
    const uint8_t *parameters = machine->regions[FPV_REGION_PARAMETERS]->data;
    uint64_t way = 2 * (uint64_t)region->number;
    for (size_t word = machine->code->program->parameter_bytes / sizeof(uint64_t); word-- > 0;)
        if (fpv_machine_region_near(
                machine, fpv_read_bytes(parameters + word * sizeof(uint64_t), sizeof(uint64_t))) == region)
            way = 2 * word + 1;
    void *key = GSIZE_TO_POINTER((uint64_t)machine->kernel << 32 | way);
    uint8_t *tracking = g_hash_table_lookup(checker->tracks_reads, key);
    if (!tracking)
        g_hash_table_insert(checker->tracks_reads, key, tracking = g_new0(uint8_t, 1));
    return tracking;
}

void fpv_memcheck_touch(FpvChecker *checker, const FpvMachine *machine, FpvRegion *region)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->lock);
    FpvRegionCheck *cells = fpv_region_check(region);
    if (cells->attempt == checker->attempt)
        return;
    cells->tracks_reads = find_tracking(checker, machine, region);
    cells->was_read = cells->was_written = 0;
    fpv_aliases_begin_launch(machine, region);
    g_ptr_array_add(checker->touched, region);
    __atomic_store_n(&cells->attempt, checker->attempt, __ATOMIC_RELEASE);
}

/* Stamps need no undoing: those of an attempt count as an earlier launch's. */
static void begin_launch(void *context, FpvMachine *machine)
{
    FpvChecker *checker = context;
    if (!checker->has_begun)
        checker->next_phase = g_hash_table_contains(checker->faulty, GUINT_TO_POINTER(machine->kernel))
                                  ? FPV_PHASE_SEARCHING
                                  : FPV_PHASE_HOPEFUL;
    checker->has_begun = true;
    checker->phase = checker->next_phase;
    machine->one_block_at_a_time |= checker->phase != FPV_PHASE_HOPEFUL;
    checker->attempt++;
    checker->launch_serial = checker->last_serial + 1;
    g_array_set_size(checker->block_numbers, 0);
    g_hash_table_remove_all(checker->channels);
    g_ptr_array_set_size(checker->own_channels, 0);
    g_array_set_size(checker->flights, 0);
}

static void review_launch(void *context, FpvMachine *machine)
{
    FpvChecker *checker = context;
    if (checker->phase == FPV_PHASE_SEARCHING && checker->racy->len && !machine->retries &&
        !machine->has_failed) {
        checker->next_phase = FPV_PHASE_MARKING;
        fpv_machine_retry(machine);
    } else if (checker->phase == FPV_PHASE_MARKING) {
        checker->next_phase = FPV_PHASE_SEARCHING; /* if another asks for a retry, it may take other paths */
    }
}

static void drop_stamps(FpvRegionCheck *cells)
{
    g_clear_pointer(&cells->writes, g_free);
    g_clear_pointer(&cells->others, g_free);
}

static void trim(G_GNUC_UNUSED void *context, FpvMachine *machine)
{
    for (size_t number = 0; number < machine->region_count; number++)
        if (machine->regions[number])
            drop_stamps(fpv_region_check(machine->regions[number]));
}

static void leave_region(FpvRegionCheck *cells, bool is_undone)
{
    if (cells->was_read && cells->was_written)
        *cells->tracks_reads |= FPV_USE_READ_AND_WRITTEN;
    g_clear_pointer(&cells->aliases, g_free);
    if (is_undone && !cells->had_writes)
        g_clear_pointer(&cells->facts->written, g_free);
    cells->had_writes = cells->facts->written != NULL;
    if (cells->facts->granule_bytes >> cells->shift)
        return;
    cells->shift = (unsigned)__builtin_ctz(cells->facts->granule_bytes);
    drop_stamps(cells);
}

static void end_launch(void *context, FpvMachine *machine)
{
    FpvChecker *checker = context;
    FPV_EACH(const FpvRegion, region, checker->touched)
        leave_region(fpv_region_check(region), machine->retries);
    g_ptr_array_set_size(checker->touched, 0);
    fpv_draws_end_launch(checker, machine->retries);
    if (machine->retries && checker->next_phase == FPV_PHASE_MARKING)
        return;
    if (!machine->retries) {
        checker->has_begun = false;
        if (checker->new_faults->len) {
            g_hash_table_add(checker->faulty, GUINT_TO_POINTER(machine->kernel));
            fpv_machine_refuse_script(machine);
        } else {
            g_hash_table_remove(checker->faulty, GUINT_TO_POINTER(machine->kernel));
        }
        fpv_faults_settle(checker);
    }
    g_array_set_size(checker->new_faults, 0);
    FPV_EACH(FpvRegionFacts, facts, checker->racy)
        g_clear_pointer(&facts->racy, g_free);
    g_ptr_array_set_size(checker->racy, 0);
}

/* Unordered writes of equal bits are no race, but in the next launch the bits may differ. */
static void end_block(G_GNUC_UNUSED void *context, FpvBlock *block)
{
    fpv_check_visits(block);
    if (g_hash_table_size(fpv_block_check(block)->repeats))
        fpv_machine_refuse_script(block->machine);
}

/* The same accesses in the same order have the same faults, and write the elements that they wrote before.
 * But which of those an atomic wrote last would not be kept up. */
static bool allows_script(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const FpvCode *code,
                          const GPtrArray *written)
{
    FPV_EACH(const FpvRegion, region, written)
        if (fpv_region_check(region)->facts->use.has_atomics)
            return false;
    return true;
}

FpvChecker *fpv_checker_new(void)
{
    FpvChecker *checker = g_new(FpvChecker, 1);
    *checker = (FpvChecker){
        .tool = { .context = checker,
                  .slot = FPV_SLOT_MEMCHECK,
                  .may_retry = true,
                  .add_region = fpv_memcheck_add_region,
                  .drop_region = fpv_memcheck_drop_region,
                  .host_wrote = fpv_memcheck_host_wrote,
                  .copied = fpv_memcheck_copied,
                  .bind = fpv_memcheck_bind,
                  .begin_launch = begin_launch,
                  .new_block = fpv_memcheck_new_block,
                  .begin_block = fpv_memcheck_begin_block,
                  .save_page = fpv_memcheck_save_page,
                  .end_block = end_block,
                  .free_block = fpv_memcheck_free_block,
                  .review_launch = review_launch,
                  .end_launch = end_launch,
                  .allows_script = allows_script,
                  .trim = trim,
                  .access = fpv_memcheck_access,
                  .ignores_read = fpv_memcheck_ignores_read,
                  .unset_bytes = fpv_memcheck_unset_bytes,
                  .out_of_bounds = fpv_memcheck_out_of_bounds,
                  .ordering = fpv_memcheck_ordering,
                  .mbarrier = fpv_memcheck_mbarrier,
                  .heap_changed = fpv_memcheck_heap_changed,
                  .exchange = fpv_memcheck_exchange,
                  .stray_lane = fpv_memcheck_stray_lane,
                  .counted_arrival = fpv_memcheck_counted_arrival,
                  .barrier = fpv_memcheck_barrier },
        .faults = fpv_faults_new(),
        .lane_faults = fpv_faults_new(),
        .facts = g_ptr_array_new_with_free_func(fpv_region_facts_unref),
        .shared_facts = g_hash_table_new_full(NULL, NULL, NULL, fpv_region_facts_unref),
        .tracks_reads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .faulty = g_hash_table_new(NULL, NULL),
        .new_faults = fpv_faults_new(),
        .touched = g_ptr_array_new(),
        .racy = g_ptr_array_new(),
        .block_numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .channels = g_hash_table_new(NULL, NULL),
        .flights = g_array_new(FALSE, FALSE, sizeof(FpvFlight)),
        .queues = g_hash_table_new(NULL, NULL),
        .own_channels = g_ptr_array_new_with_free_func(fpv_channel_free),
    };
    g_mutex_init(&checker->lock);
    return checker;
}

void fpv_checker_free(FpvChecker *checker)
{
    if (!checker)
        return;
    g_array_unref(checker->faults);
    g_array_unref(checker->lane_faults);
    g_ptr_array_unref(checker->facts);
    g_hash_table_unref(checker->shared_facts);
    g_hash_table_unref(checker->tracks_reads);
    g_hash_table_unref(checker->faulty);
    g_array_unref(checker->new_faults);
    g_ptr_array_unref(checker->touched);
    g_ptr_array_unref(checker->racy);
    g_array_unref(checker->block_numbers);
    g_hash_table_unref(checker->channels);
    g_ptr_array_unref(checker->own_channels);
    g_hash_table_unref(checker->queues);
    g_array_unref(checker->flights);
    g_mutex_clear(&checker->lock);
    g_free(checker);
}

const FpvTool *fpv_checker_tool(const FpvChecker *checker)
{
    return checker ? &checker->tool : NULL;
}

const GArray *fpv_checker_faults(const FpvChecker *checker)
{
    return checker->faults;
}

const GArray *fpv_checker_lane_faults(const FpvChecker *checker)
{
    return checker->lane_faults;
}

void fpv_checker_forget_launches(FpvChecker *checker)
{
    checker->draws = checker->new_draws = (FpvDraws){ 0 };
    g_array_set_size(checker->faults, 0);
    g_array_set_size(checker->lane_faults, 0);
}
