/* What the workers of the launches have to tell: doubts, warnings, and the reason to stop. Thread-safe. */
#pragma once

#include "emu/machine.h"

typedef struct FpvJournal {
    int stopped; /* atomic */
    GMutex lock;
    GError *error;
    uint64_t error_block;
    GArray *entries;
} FpvJournal;

FpvJournal *fpv_journal_new(void);
void fpv_journal_free(FpvJournal *journal);

static inline bool fpv_journal_is_stopped(const FpvJournal *journal)
{
    return __atomic_load_n(&journal->stopped, __ATOMIC_RELAXED);
}

/* Takes the error, which is NULL when the launch is to be retried. That of the lowest block stands. */
void fpv_journal_stop(FpvJournal *journal, GError *error, uint64_t block);

/* As fpv_warp_doubt, for something that the user should know but that leaves the bits certain. */
void fpv_warp_warn(FpvWarp *warp, const FpvStep *step, FpvTopic topic, const char *text);

/* Adds the doubts and warnings, in an order that does not depend on the workers. */
void fpv_journal_publish(FpvJournal *journal, FpvOutcome *outcome);
