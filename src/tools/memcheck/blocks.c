/* The state that the checker keeps for a block. */
#include "tools/memcheck/channel.h"

enum { MAX_GRANULE_BYTES = 8 };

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

static FpvRegionFacts *shared_facts(FpvChecker *checker, unsigned kernel, unsigned slot)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&checker->lock);
    void *key = GSIZE_TO_POINTER((size_t)kernel * FPV_SHARED_SLOTS + slot);
    FpvRegionFacts *facts = g_hash_table_lookup(checker->shared_facts, key);
    if (!facts)
        g_hash_table_insert(checker->shared_facts, key, facts = g_atomic_rc_box_new0(FpvRegionFacts));
    return g_atomic_rc_box_acquire(facts);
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

void fpv_memcheck_new_block(void *context, FpvBlock *block)
{
    FpvBlockCheck *check = block->tool[FPV_SLOT_MEMCHECK] = g_new0(FpvBlockCheck, 1);
    check->checker = context;
    check->steps = block->code->tool[FPV_SLOT_MEMCHECK];
    check->log = g_new(FpvLoggedRead, block->shared_count ? FPV_LOG_CAPACITY : 0);
    make_sets(check->known);
    check->stray_steps = g_hash_table_new(NULL, NULL);
    check->channels = g_hash_table_new(NULL, NULL);
    check->own_channels = g_ptr_array_new_with_free_func(fpv_channel_free);
    check->flights = g_array_new(FALSE, FALSE, sizeof(FpvFlight));
    check->search_queue = fpv_search_queue_new();
    check->landing = g_array_new(FALSE, FALSE, sizeof(FpvStamp));
    if (block->machine->cluster_blocks > 1)
        check->visits = g_new(FpvVisit, (size_t)block->machine->cluster_blocks * block->warp_count);
    check->repeats = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    check->queues = fpv_queues_new(block->code);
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
        const FpvRegionCheck cells = { .facts = shared_facts(check->checker, block->machine->kernel, slot),
                                       .shift = shift,
                                       .owner = block,
                                       .is_set = g_malloc((block->shared[slot].size_bytes >> shift) + 1) };
        block->shared[slot].tool[FPV_SLOT_MEMCHECK] = g_memdup2(&cells, sizeof cells);
    }
}

void fpv_memcheck_free_block(G_GNUC_UNUSED void *context, FpvBlock *block)
{
    FpvBlockCheck *check = fpv_block_check(block);
    for (unsigned slot = 0; slot < block->shared_count; slot++)
        fpv_region_check_free(fpv_region_check(&block->shared[slot]));
    for (unsigned index = 0; index < block->warp_count; index++) {
        each_set(check->warps[index].known, g_hash_table_unref);
        g_array_unref(check->warps[index].pending_copies);
        g_free(check->warps[index].local_is_set);
        g_free(check->warps[index].verdicts);
    }
    g_free(check->warps);
    g_free(check->log);
    g_free(check->visits);
    g_array_unref(check->flights);
    g_array_unref(check->landing);
    g_array_unref(check->search_queue);
    each_set(check->known, g_hash_table_unref);
    forget_fences(check);
    g_hash_table_unref(check->stray_steps);
    g_hash_table_unref(check->channels);
    g_hash_table_unref(check->repeats);
    g_clear_pointer(&check->queues, g_hash_table_unref);
    g_ptr_array_unref(check->own_channels);
    g_free(check);
}

static void empty(GHashTable *table)
{
    if (g_hash_table_size(table))
        g_hash_table_remove_all(table);
}

void fpv_memcheck_begin_block(G_GNUC_UNUSED void *context, FpvBlock *block)
{
    FpvBlockCheck *check = fpv_block_check(block);
    FpvChecker *checker = check->checker;
    const unsigned cluster_blocks = block->machine->cluster_blocks;
    check->cluster_serial =
        block->rank ? fpv_block_check(block->cluster[0])->serial
                    : __atomic_fetch_add(&checker->last_serial, cluster_blocks, __ATOMIC_RELAXED) + 1;
    check->serial = check->cluster_serial + block->rank;
    if (check->visits)
        memset(check->visits, 0, sizeof *check->visits * cluster_blocks * block->warp_count);
    if (checker->phase == FPV_PHASE_SEARCHING)
        g_array_append_val(checker->block_numbers, block->number);
    check->start_time = check->barrier_time = ++check->time;
    forget_fences(check);
    check->log_length = check->pending_copy_count = 0;
    check->flights->len = check->landing->len = 0;
    each_set(check->known, empty);
    empty(check->channels);
    empty(check->repeats);
    if (check->queues)
        empty(check->queues);
    g_ptr_array_set_size(check->own_channels, 0);
    for (unsigned index = 0; index < block->warp_count; index++) {
        FpvWarpCheck *warp = &check->warps[index];
        if (warp->knows_any)
            each_set(warp->known, empty);
        warp->knows_any = false;
        if (warp->has_flown)
            memset(warp->open_flights, 0, sizeof warp->open_flights);
        warp->has_flown = false;
        warp->went_round = warp->bulk_copiers = 0;
        warp->pending_copies->len = 0;
        memset(warp->ticket, 0, sizeof warp->ticket);
        memset(warp->local_is_set, 0, block->warps[index].local.size_bytes);
    }
    for (unsigned slot = 0; slot < block->shared_count; slot++) {
        FpvRegionCheck *cells = fpv_region_check(&block->shared[slot]);
        cells->unset_count =
            block->shared[slot].is_unset ? block->shared[slot].size_bytes >> cells->shift : 0;
        memset(cells->is_set, 0, cells->unset_count);
    }
}
