/* The state of a worker thread, and of the warps of the block that it runs. */
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"

/* All that may serve launch after launch of one code. */
static FpvWorker *idle_worker_new(FpvReals *reals, const FpvCode *code)
{
    FpvTier *(*new_tier)(unsigned) = reals->options.estimates ? fpv_tier_new_estimating : fpv_tier_new;
    FpvWorker *worker = g_new(FpvWorker, 1);
    *worker = (FpvWorker){
        .reals = reals,
        .mode = reals->options.mode,
        .tiers = { new_tier(0), reals->options.precision ? new_tier(reals->options.precision) : NULL },
        .kernels = FPV_SIMD_PICK(fpv_row_kernels)(),
        .pool.stride_bytes = sizeof(FpvReal) + reals->fine_words * sizeof(uint64_t),
        .matrix_rows = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_row_free),
        .register_count = FPV_FIRST_REGISTER + code->program->register_bits->len,
        .possible_bytes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .poisoned = g_hash_table_new(NULL, NULL),
    };
    worker->pool.values = g_malloc_n(FPV_POOL_VALUES, worker->pool.stride_bytes);
    const FpvTier *finest = worker->tiers[reals->options.precision != 0];
    for (unsigned index = 0; index < FPV_SCRATCH_ROWS; index++)
        worker->scratch[index] = fpv_row_new(finest);
    worker->constant = fpv_row_new(finest);
    fpv_history_init(&worker->history, &reals->serials, fpv_exact_code(code)->subtracts,
                     reals->options.numbers_values);
    return worker;
}

void fpv_worker_new(void *context, FpvBlock *block)
{
    FpvReals *reals = context;
    FpvWorker *worker = g_async_queue_try_pop(fpv_exact_code(block->code)->idle_workers);
    block->tool[FPV_SLOT_REALS] = worker = worker ? worker : idle_worker_new(reals, block->code);
    worker->block = block;
    worker->room = fpv_world_room_new();
    worker->dependencies =
        (FpvBlockDependencies){ reals->escalation, .edges = g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
    for (FpvRegion *region = block->shared; region < block->shared + block->shared_count; region++)
        region->tool[FPV_SLOT_REALS] = fpv_shadow_new(region->size_bytes, reals->fine_words);
    for (FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        FpvWarpShadow *shadow = warp->extra = g_new0(FpvWarpShadow, 1);
        shadow->worker = worker;
        shadow->registers = g_new0(FpvShadowRegister, worker->register_count);
        warp->local.tool[FPV_SLOT_REALS] = fpv_shadow_new(warp->local.size_bytes, reals->fine_words);
    }
}

/* Rows are as large as their tier needs. */
static void drop_rows(FpvBlock *block)
{
    FpvWorker *worker = fpv_block_worker(block);
    g_ptr_array_set_size(worker->matrix_rows, 0);
    for (FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        for (size_t number = 0; number < worker->register_count; number++)
            g_clear_pointer(&fpv_warp_shadow(warp)->registers[number].row, fpv_row_free);
    }
}

void fpv_worker_begin(G_GNUC_UNUSED void *context, FpvBlock *block)
{
    FpvWorker *worker = fpv_block_worker(block);
    /* The blocks of a cluster pass values to each other, so they escalate as one. */
    FpvTier *tier = worker->tiers[fpv_dependencies_begin(&worker->dependencies, block->cluster[0]->number) &&
                                  worker->tiers[1]];
    if (tier != worker->tier)
        drop_rows(block);
    worker->pool.tier = worker->tier = tier;
    worker->votes = FPV_MARK_PLAIN;
    worker->has_open_choice = false;
    if (worker->may_meet_poison)
        g_hash_table_remove_all(worker->poisoned);
    worker->may_meet_poison = block->code->blocks_interact;
    fpv_history_forget(&worker->history);
    worker->room->blocks++;
    for (FpvRegion *region = block->shared; region < block->shared + block->shared_count; region++)
        fpv_shadow_reset(fpv_region_shadow(region));
    for (FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        FpvWarpShadow *shadow = fpv_warp_shadow(warp);
        shadow->lost = (FpvTaint){ 0 };
        fpv_previews_drop(shadow);
        for (size_t number = 0; number < worker->register_count; number++)
            fpv_set_taint(&shadow->registers[number], FPV_EVERY_LANE, (FpvTaint){ 0 });
        fpv_shadow_reset(fpv_region_shadow(&warp->local));
    }
}

void fpv_worker_end(G_GNUC_UNUSED void *context, FpvBlock *block)
{
    FpvWorker *worker = fpv_block_worker(block);
    g_hash_table_foreach_remove(worker->possible_bytes, fpv_leave_possible_store, worker);
    fpv_dependencies_end(&worker->dependencies);
}

void fpv_worker_free(G_GNUC_UNUSED void *context, FpvBlock *block)
{
    FpvWorker *worker = fpv_block_worker(block);
    drop_rows(block);
    for (FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        FpvWarpShadow *shadow = fpv_warp_shadow(warp);
        fpv_warp_shadow_clear(shadow);
        g_free(shadow);
        fpv_shadow_free(fpv_region_shadow(&warp->local));
    }
    for (FpvRegion *region = block->shared; region < block->shared + block->shared_count; region++)
        fpv_shadow_free(fpv_region_shadow(region));

    fpv_world_room_free(worker->room);
    fpv_dependencies_clear(&worker->dependencies);
    g_hash_table_remove_all(worker->possible_bytes); /* of a block that was stopped */
    g_async_queue_push(fpv_exact_code(block->code)->idle_workers, worker);
}

void fpv_idle_worker_free(void *idle)
{
    FpvWorker *worker = idle;
    fpv_history_clear(&worker->history);
    for (unsigned index = 0; index < FPV_SCRATCH_ROWS; index++)
        fpv_row_free(worker->scratch[index]);
    fpv_row_free(worker->constant);
    fpv_blends_free(worker->blends);
    fpv_tier_free(worker->tiers[0]);
    fpv_tier_free(worker->tiers[1]);
    g_ptr_array_unref(worker->matrix_rows);
    g_free(worker->pool.values);
    g_hash_table_unref(worker->poisoned);
    g_hash_table_unref(worker->possible_bytes);
    g_free(worker);
}
