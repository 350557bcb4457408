/* What an atomic returns depends on order if another thread's atomic reaches the same location in the same
 * launch. The first of them cannot know that, so an attempt that finds new contention is retried. Nothing is
 * recorded for a program that reads no atomic's return. */
#include "tools/reals/state.h"

struct FpvContention {
    GMutex lock;
    GHashTable *contended; /* locations, with their kernel */
    GHashTable *visits;    /* location in global memory -> the first thread there, plus 1 */
    bool has_news;
};

FpvContention *fpv_contention_new(void)
{
    FpvContention *contention = g_new0(FpvContention, 1);
    g_mutex_init(&contention->lock);
    contention->contended = g_hash_table_new(NULL, NULL);
    contention->visits = g_hash_table_new(NULL, NULL);
    return contention;
}

void fpv_contention_free(FpvContention *contention)
{
    g_mutex_clear(&contention->lock);
    g_hash_table_unref(contention->contended);
    g_hash_table_unref(contention->visits);
    g_free(contention);
}

void fpv_contention_forget_visits(FpvContention *contention)
{
    g_hash_table_remove_all(contention->visits);
}

bool fpv_contention_take_news(FpvContention *contention)
{
    const bool had_news = contention->has_news;
    contention->has_news = false;
    return had_news;
}

bool fpv_contention_visit(const FpvWarp *warp, const FpvRegion *region, size_t offset, unsigned lane)
{
    const FpvBlock *block = warp->block;
    FpvWorker *worker = fpv_worker(warp);
    FpvContention *contention = worker->reals->contention;
    if (region->space == FPV_SPACE_LOCAL)
        return false;
    const bool is_shared = region->space == FPV_SPACE_SHARED;
    if (!is_shared && block->machine->options.blocks) /* a block that is not run may come here too */
        return true;
    const uint64_t number = region->address >> (is_shared ? FPV_SHARED_SHIFT : FPV_REGION_SHIFT);
    /* Locations that these bits fail to tell apart are merely taken for contended together. */
    void *location =
        GSIZE_TO_POINTER((uint64_t)block->machine->kernel << 52 ^ (number * 2 + is_shared) << 36 ^ offset);
    void *thread = GSIZE_TO_POINTER((block->number << 10 | warp->index * FPV_WARP_SIZE | lane) + 1);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&contention->lock);
    if (g_hash_table_contains(contention->contended, location))
        return true;
    GHashTable *visits = is_shared ? worker->visits : contention->visits;
    const void *first = g_hash_table_lookup(visits, location);
    if (!first || first == thread) {
        g_hash_table_insert(visits, location, thread);
        return false;
    }
    g_hash_table_add(contention->contended, location);
    return contention->has_news = true;
}
