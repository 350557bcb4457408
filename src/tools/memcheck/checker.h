/* Finds accesses out of bounds, races, aliasing, reads of memory never written, misused warp masks, and
 * outputs left unwritten.
 *
 * Give a new checker to fpv_emu_run, which starts the job again by itself where the checker needs it:
 * once races are found it runs one block at a time, so that they are found the same way on any machine,
 * and marks the accesses that take part as suspect. A later run of the same job and programs with the
 * same checker marks the same accesses, and adds no faults. */
#pragma once

#include "emu/machine.h"

typedef enum {
    FPV_FAULT_OUT_OF_BOUNDS,
    FPV_FAULT_RACE,
    FPV_FAULT_ALIASING,
    FPV_FAULT_UNINITIALISED,
    FPV_FAULT_WARP_MASK,
} FpvFaultKind;

/* Of several on one line, the last of these is kept. */
typedef enum {
    FPV_LANE_READS_IDLE,
    FPV_LANE_GOES_ROUND, /* only in a reference program, since an optimiser merges early exits with the end */
    FPV_LANE_OUTSIDE_MASK,
    FPV_LANE_WAITS_IN_VAIN,
} FpvLaneTrouble;

typedef struct {
    FpvLaneTrouble trouble;
    const char *spelling;
    uint32_t mask;
    unsigned lane;   /* the one that takes no part */
    bool is_certain; /* a fault even if no result is used: a wait without end, or a __syncwarp */
} FpvLaneFault;

typedef struct {
    FpvPlace place;
    unsigned launch;
    unsigned block[3], thread[3];
    bool writes, atomic;
    bool pending;   /* an asynchronous copy that was not waited for */
    bool read_only; /* as by __ldg */
} FpvFaultAccess;

/* One for each kind and line, or pair of lines, with its first instance. */
typedef struct {
    FpvFaultKind kind;
    FpvFaultAccess access; /* of a race or of aliasing, the write */
    FpvFaultAccess other;  /* of those two only */
    FpvLaneFault lanes;    /* of a warp mask, which has no region */
    FpvSpace space;
    char *region;         /* a buffer's or a variable's name; NULL for an address near none */
    int buffer;           /* among the job's, or -1 */
    int64_t offset_bytes; /* from the start of the region, or the address itself */
    size_t access_bytes, region_bytes;
    uint64_t count;        /* accesses of single threads */
    uint64_t block_number; /* of a warp mask */
} FpvFault;

/* The warning of a run in which order rests on an acquire that has no fence. */
#define FPV_WARNING_NO_FENCE                                                                                 \
    "this reads what another block wrote, with no fence since the flag or ticket that told of it, so a "     \
    "cache may give an old value; put __threadfence() between the two"

FpvChecker *fpv_checker_new(void);
void fpv_checker_free(FpvChecker *checker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvChecker, fpv_checker_free)

/* FpvFault, by kind and then by first instance. Borrowed. */
const GArray *fpv_checker_faults(const FpvChecker *checker);

/* FpvFault: those of warp masks, by line. They are apart because most are sound, as when a reduction drops
 * what it read from an idle lane: see garbage.h. Borrowed. */
const GArray *fpv_checker_lane_faults(const FpvChecker *checker);

/* For when no output turned out to depend on a suspect value. Reading unset memory is then no use of it:
 * compilers do so to set a bit field, and kernels for threads whose results they drop. Those faults go, and
 * the ones in shared memory become warnings of `outcome`. */
void fpv_checker_excuse_unset_reads(FpvChecker *checker, FpvOutcome *outcome, bool in_shared_too);

enum { FPV_WRITTEN = 1, FPV_WRITTEN_ATOMICALLY };

/* A byte for each element of a storage (FpvRegion.buffer): 0, or how some launch last wrote to it. NULL if
 * none did. Borrowed. */
const uint8_t *fpv_checker_written(const FpvChecker *checker, unsigned storage);

typedef struct {
    /* Some of its unset bytes (see FpvBuffer) were read before anything wrote them; and so by a load that is
     * neither volatile nor part of an atomic update. */
    bool reads_unset, reads_unset_plainly;
    FpvPlace unset_read;
    uint8_t formats; /* of the steps that touched it: see FpvStep */
    bool has_atomics;
    bool is_ticket; /* an atomic on it returns something to its thread */
    bool is_lock;   /* one that does is an exchange or a compare-and-swap */
} FpvStorageUse;

FpvStorageUse fpv_checker_use(const FpvChecker *checker, unsigned storage);

/* Tells which parameter a step's address comes from, given where among the parameters it was loaded. */
void fpv_checker_note_origin(FpvStep *step, const FpvProgram *program, uint64_t parameter_address);

/* A variable's name in the PTX as the source has it. The caller frees it. */
char *fpv_plain_variable_name(const char *name);

/* One sentence on what happened, with blocks, threads and offsets. The caller frees it. */
char *fpv_fault_describe(const FpvFault *fault);
