#include "emu/undo.h"

#include <string.h>

/* Follows the bytes that it tells of, so that a log is read from its end. */
typedef struct {
    void *place;
    size_t size_bytes;
} Trailer;

FpvUndo *fpv_undo_new(unsigned workers)
{
    FpvUndo *undo = g_new0(FpvUndo, 1);
    g_mutex_init(&undo->lock);
    undo->changed = g_array_new(FALSE, FALSE, sizeof(FpvChange));
    undo->log_count = workers;
    undo->logs = g_aligned_alloc0(undo->log_count, sizeof(FpvUndoLog), _Alignof(FpvUndoLog));
    return undo;
}

void fpv_undo_trim(FpvUndo *undo)
{
    for (unsigned worker = 0; worker < undo->log_count; worker++) {
        g_free(undo->logs[worker].records);
        undo->logs[worker] = (FpvUndoLog){ 0 };
    }
}

void fpv_undo_free(FpvUndo *undo)
{
    fpv_undo_trim(undo);
    g_aligned_free(undo->logs);
    g_array_unref(undo->changed);
    g_mutex_clear(&undo->lock);
    g_free(undo);
}

void fpv_undo_begin(FpvUndo *undo)
{
    undo->attempt += 2;
    g_array_set_size(undo->changed, 0);
    for (unsigned worker = 0; worker < undo->log_count; worker++)
        undo->logs[worker].used_bytes = 0;
}

void fpv_undo_keep(FpvUndoLog *log, void *place, size_t size_bytes)
{
    const size_t end = log->used_bytes + size_bytes + sizeof(Trailer);
    if (end > log->capacity_bytes)
        log->records = g_realloc(log->records, log->capacity_bytes = end + end / 2);
    memcpy(log->records + log->used_bytes, place, size_bytes);
    memcpy(log->records + end - sizeof(Trailer), &(Trailer){ place, size_bytes }, sizeof(Trailer));
    log->used_bytes = end;
}

void fpv_undo_list(FpvUndo *undo, FpvRegion *region)
{
    if (__atomic_load_n(&region->attempt, __ATOMIC_ACQUIRE) == undo->attempt)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&undo->lock);
    if (region->attempt == undo->attempt)
        return;
    region->starts_blank &= !region->written && !region->host_wrote;
    g_array_append_vals(undo->changed, &(FpvChange){ region, region->written }, 1);
    __atomic_store_n(&region->attempt, undo->attempt, __ATOMIC_RELEASE);
}

/* The pages of a blank region take no memory until they are written, and reading them would change that. */
void fpv_undo_save_page(const FpvBlock *block, FpvRegion *region, size_t page)
{
    FpvUndo *undo = block->machine->undo;
    uint32_t *state = &region->page_attempts[page], seen = __atomic_load_n(state, __ATOMIC_ACQUIRE);
    if (seen >= undo->attempt - 1 || !__atomic_compare_exchange_n(state, &seen, undo->attempt - 1, false,
                                                                  __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
        while (__atomic_load_n(state, __ATOMIC_ACQUIRE) != undo->attempt)
            g_thread_yield();
        return;
    }
    fpv_undo_list(undo, region);
    const size_t offset = page * FPV_UNDO_PAGE_BYTES;
    const size_t size_bytes = MIN((size_t)FPV_UNDO_PAGE_BYTES, region->size_bytes - offset);
    if (!region->starts_blank)
        fpv_undo_keep(block->undo_log, region->data + offset, size_bytes);
    FPV_TELL_TOOLS(block->machine, save_page, block->undo_log, region, offset, size_bytes);
    __atomic_store_n(state, undo->attempt, __ATOMIC_RELEASE);
}

void fpv_undo_restore(FpvUndo *undo)
{
    for (FpvUndoLog *log = undo->logs; log < undo->logs + undo->log_count; log++) {
        while (log->used_bytes) {
            Trailer trailer;
            memcpy(&trailer, log->records + log->used_bytes - sizeof trailer, sizeof trailer);
            log->used_bytes -= sizeof trailer + trailer.size_bytes;
            memcpy(trailer.place, log->records + log->used_bytes, trailer.size_bytes);
        }
    }
    FPV_EACH_IN(const FpvChange, change, undo->changed) {
        change->region->written = change->was_written;
        if (change->region->starts_blank)
            memset(change->region->data, 0, change->region->size_bytes);
    }
}
