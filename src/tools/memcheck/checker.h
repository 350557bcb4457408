/* Finds accesses out of bounds, races, aliasing, reads of memory never written, misused warp masks, and
 * outputs left unwritten.
 *
 * A launch is first tried with its blocks in parallel. If that shows a fault, it is retried one block at a
 * time, so that faults are found the same way on any machine, and after a race once more, with the accesses
 * that take part marked as suspect. */
#pragma once

#include "emu/tool.h"

typedef struct FpvChecker FpvChecker;

/* Faults are listed by these numbers. */
typedef enum {
    FPV_FAULT_OUT_OF_BOUNDS = 0,
    FPV_FAULT_RACE = 1,
    FPV_FAULT_ALIASING = 2,
    FPV_FAULT_UNINITIALISED = 3,
    FPV_FAULT_WARP_MASK = 4,
} FpvFaultKind;

typedef struct {
    FpvPlace place;
    unsigned kernel;
    unsigned block[3], thread[3];
    bool writes, atomic, frees, uses_mbarrier;
    bool pending;      /* an asynchronous copy that was not waited for */
    bool read_only;    /* as by __ldg */
    const char *means; /* static: "a wgmma" or "an asynchronous copy", or NULL if the thread does it itself */
} FpvFaultAccess;

/* One for each kind and line, or pair of lines, with its first instance. */
typedef struct {
    FpvFaultKind kind;
    FpvFaultAccess access;  /* of a race or of aliasing, the write */
    FpvFaultAccess other;   /* of those two only */
    const char *missing;    /* static, of a race: the wait or fence that it lacks, as "no ...", or NULL */
    bool may_outlive_block; /* a race with the exit of `other.block`, whose shared memory it is */
    FpvLaneFault lanes;     /* of a warp mask, which has no region */
    FpvSpace space;
    char *region; /* a buffer's or a variable's name; NULL for an address near none */
    bool is_buffer, is_freed;
    int malloc_line, free_line; /* in the heap; else 0, as the second is until then */
    int64_t offset_bytes;       /* from the start of the region, or the address itself */
    size_t access_bytes, region_bytes;
    uint64_t block_number; /* of a warp mask */
} FpvFault;

/* A list of FpvFault that owns their names, and a copy of one for its end. */
GArray *fpv_faults_new(void);
void fpv_faults_add(GArray *faults, const FpvFault *fault);

FpvChecker *fpv_checker_new(void);
void fpv_checker_free(FpvChecker *checker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvChecker, fpv_checker_free)

/* Races are still listed, but make no access suspect. */
void fpv_checker_follow_races(FpvChecker *checker);

/* For the list of one emulator. What the checker has found outlasts that. NULL gives NULL. */
const FpvTool *fpv_checker_tool(const FpvChecker *checker);

/* FpvFault, by kind and then by first instance. Borrowed. */
const GArray *fpv_checker_faults(const FpvChecker *checker);

/* FpvFault: those of warp masks, by line. They are apart because most are sound, as when a reduction drops
 * what it read from an idle lane: see garbage.h. Borrowed. */
const GArray *fpv_checker_lane_faults(const FpvChecker *checker);

/* Between launches: empties both lists, and starts the draws again. */
void fpv_checker_forget_launches(FpvChecker *checker);

/* For when no output turned out to depend on a suspect value. Reading unset memory is then no use of it:
 * compilers do so to set a bit field, and kernels for threads whose results they drop. Those faults go, and
 * the ones in shared memory become warnings of `outcome`. */
void fpv_checker_excuse_unset_reads(FpvChecker *checker, FpvOutcome *outcome, bool in_shared_too);

enum { FPV_WRITTEN = 1, FPV_WRITTEN_ATOMICALLY };

/* A byte for each element of an allocation: 0, or how a launch or a copy last wrote to it. NULL if
 * none did. Borrowed. */
const uint8_t *fpv_checker_written(const FpvChecker *checker, unsigned allocation);

typedef struct {
    /* Some of its unset bytes (see FpvBuffer) were read before anything wrote them; and so by a load that is
     * neither volatile nor part of an atomic update. */
    bool reads_unset, reads_unset_plainly;
    FpvPlace unset_read;
    uint8_t formats; /* the sizes, or-ed, of the f32 and f64 that its data is taken for */
    bool has_atomics;
    bool is_ticket; /* an atomic on it returns something to its thread */
    bool is_lock;   /* one that does is an exchange or a compare-and-swap */
} FpvAllocationUse;

FpvAllocationUse fpv_checker_use(const FpvChecker *checker, unsigned allocation);

typedef enum {
    FPV_DRAW_TICKET, /* a number from a counter, or the head of a list */
    FPV_DRAW_CLAIM,  /* anything else, as a lock or a slot of a hash table */
    FPV_DRAW_KINDS
} FpvDrawKind;

/* The atomics of a run that return something. Runs with equal digests had the same threads come to each
 * place in the same order, whichever build they are of. */
typedef struct {
    uint64_t digests[FPV_DRAW_KINDS];
    unsigned contended; /* a bit for each kind with which threads met at one place in one launch */
} FpvDraws;

FpvDraws fpv_checker_draws(const FpvChecker *checker);

/* One sentence on what happened, with blocks, threads and offsets. The caller frees it. */
char *fpv_fault_describe(const FpvFault *fault);
