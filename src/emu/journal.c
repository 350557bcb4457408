#include "emu/journal.h"

#include "emu/control.h"

typedef enum { DOUBT = 1, WARNING = 2 } Kind;

typedef struct {
    Kind kind;
    FpvTopic topic;
    FpvPlace place;
    const char *spelling, *text;
} Remark;

FpvJournal *fpv_journal_new(void)
{
    FpvJournal *journal = g_new0(FpvJournal, 1);
    g_mutex_init(&journal->lock);
    journal->entries = g_array_new(FALSE, FALSE, sizeof(Remark));
    return journal;
}

void fpv_journal_free(FpvJournal *journal)
{
    g_mutex_clear(&journal->lock);
    g_clear_error(&journal->error);
    g_array_unref(journal->entries);
    g_free(journal);
}

void fpv_journal_stop(FpvJournal *journal, GError *error, uint64_t block)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->lock);
    __atomic_store_n(&journal->stopped, 1, __ATOMIC_RELAXED);
    if (error && (!journal->error || block < journal->error_block)) {
        g_clear_error(&journal->error);
        journal->error = g_steal_pointer(&error);
        journal->error_block = block;
    }
    g_clear_error(&error);
}

static int compare_entries(const void *left, const void *right)
{
    const Remark *a = left, *b = right;
    int order = fpv_compare_places(a->place, b->place);
    if (!order)
        order = g_strcmp0(a->spelling, b->spelling);
    return order ? order : g_strcmp0(a->text, b->text);
}

static void note(FpvWarp *warp, const FpvStep *step, Kind kind, FpvTopic topic, const char *text)
{
    uint8_t *told = &warp->block->control->doubted[step->index];
    if (*told & kind)
        return;
    *told |= kind;
    const Remark entry = { kind, topic, fpv_warp_place(warp, step, fpv_warp_any_lane(warp)),
                           step->instruction->spelling, text };
    FpvJournal *journal = warp->block->machine->journal;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&journal->lock);
    FPV_EACH_IN(const Remark, known, journal->entries)
        if (known->kind == kind && compare_entries(known, &entry) == 0)
            return;
    g_array_append_val(journal->entries, entry);
}

void fpv_warp_doubt(FpvWarp *warp, const FpvStep *step, FpvTopic topic, const char *why)
{
    note(warp, step, DOUBT, topic, why);
}

void fpv_warp_warn(FpvWarp *warp, const FpvStep *step, FpvTopic topic, const char *text)
{
    note(warp, step, WARNING, topic, text);
}

void fpv_journal_publish(FpvJournal *journal, FpvOutcome *outcome)
{
    g_array_sort(journal->entries, compare_entries);
    FPV_EACH_IN(const Remark, entry, journal->entries) {
        if (entry->kind == WARNING) {
            fpv_remarks_add(outcome->warnings, entry->place, entry->text, entry->topic);
        } else {
            g_autofree char *text = g_strdup_printf("%s: %s", entry->spelling, entry->text);
            fpv_remarks_add(outcome->doubts, entry->place, text, entry->topic);
        }
    }
}

G_GNUC_PRINTF(6, 0)
static void fail_at(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvErrorCode code, FpvStopKind kind,
                    const char *format, va_list arguments)
{
    FpvBlock *block = warp->block;
    if (block->error)
        return;
    const FpvPlace place = fpv_warp_place(warp, step, lane);
    unsigned thread[3];
    fpv_split_index(thread, warp->index * FPV_WARP_SIZE + fpv_acting_lane(warp, lane), block->machine->block);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *what =
        g_strdup_printf("%s (block %u,%u,%u, thread %u,%u,%u)", message, block->coordinates[0],
                        block->coordinates[1], block->coordinates[2], thread[0], thread[1], thread[2]);
    fpv_fail(&block->error, code, "%s:%d: %s", place.file ? place.file : "PTX",
             place.file ? place.line : step->instruction->ptx_line, what);
    *fpv_error_stop(block->error) = (FpvStop){ kind, place.file, g_intern_string(what), place.line };
}

void fpv_warp_fail(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvErrorCode code, const char *format,
                   ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_at(warp, step, lane, code, FPV_STOP_TRAP, format, arguments);
    va_end(arguments);
}

void fpv_warp_stop(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvStopKind kind, const char *format,
                   ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_at(warp, step, lane, FPV_ERROR_DEVICE, kind, format, arguments);
    va_end(arguments);
}
