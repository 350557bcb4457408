/* The checker's private state.
 *
 * Memory is divided into granules no larger than any access. Each has the stamp of its last plain write,
 * and two stamps of reads or atomics by threads as far apart as have been seen. A new access races with a
 * stamp that conflicts with it and is not ordered before it. Stamps are real accesses, so no race is made
 * up; a third reader may be forgotten, but the location is still found through another. */
#pragma once

#include "emu/access.h"
#include "emu/control.h"
#include "tools/memcheck/checker.h"
#include "tools/slots.h"

/* A scale: each conflicts with all that those below it do, or hides it. */
typedef enum {
    FPV_TOUCH_READ = 0,
    FPV_TOUCH_ATOMIC_READ = 1,
    FPV_TOUCH_ATOMIC_WRITE = 2,
    FPV_TOUCH_WRITE = 3,
    FPV_TOUCH_REPEATED_WRITE = 4, /* of the bits that an unordered write had put there */
    FPV_TOUCH_REWRITE = 5,        /* over other bits that the thread had just written, whose stamp it hides */
} FpvTouch;

static inline bool fpv_touch_writes(FpvTouch touch)
{
    return touch != FPV_TOUCH_READ && touch != FPV_TOUCH_ATOMIC_READ;
}

/* The time of a cp.async that has not been waited for: it is ordered before nothing. */
#define FPV_TIME_PENDING UINT32_MAX
/* Other asynchronous accesses have for a time this plus the number of their flight: see flights.c. */
#define FPV_FIRST_FLIGHT UINT32_C(0xf0000000)

typedef struct {
    uint32_t block; /* a serial number that grows through the run; 0: no access */
    uint32_t time;  /* the block's clock, which ticks at each synchronisation */
    uint32_t thread : 10, touch : 3, step : FPV_STEP_INDEX_BITS;
} FpvStamp;

static inline bool fpv_same_stamp(const FpvStamp *a, const FpvStamp *b)
{
    return a->time == b->time && a->block == b->block && a->thread == b->thread && a->touch == b->touch &&
           a->step == b->step;
}

static inline bool fpv_is_in_flight(FpvStamp stamp)
{
    return stamp.time >= FPV_FIRST_FLIGHT && stamp.time != FPV_TIME_PENDING;
}

/* Asynchronous reads of shared memory are stamped by the 16 bytes, for each of this many warpgroups. */
enum { FPV_CHUNK_SHIFT = 4, FPV_CHUNK_READERS = 4 };

/* What is known of a region, beyond its stamps. Reference-counted with g_atomic_rc_box. */
typedef struct {
    unsigned granule_bytes;
    uint8_t *racy;    /* in this launch: by byte, or NULL */
    uint8_t *written; /* by element of a buffer, or NULL */
    FpvAllocationUse use;
    int logs_reads; /* atomic; shared only: it has been seen read and then written between two barriers */
} FpvRegionFacts;

/* What a launch does to a global region, as earlier attempts and launches of its kernel have found. */
enum { FPV_USE_READ_AND_WRITTEN = 1, FPV_USE_READ_ONLY_LOADS = 2 };

/* A global or shared region. Arrays are made on first use. */
typedef struct {
    FpvRegionFacts *facts;
    unsigned shift; /* log2 of the granule's size */
    FpvStamp *writes, (*others)[2];

    /* Global. Reads are not stamped until a launch is seen both to read and to write the region. */
    uint32_t attempt;          /* atomic: the last that touched it, for which the next few are set */
    uint8_t *tracks_reads;     /* FPV_USE_* */
    int was_read, was_written; /* atomic */
    unsigned element_shift;
    bool had_writes;    /* facts->written stood before this attempt */
    size_t unset_bytes; /* as in FpvBuffer */
    uint8_t *is_given;  /* by element, or NULL: the host has written it since */
    /* A bit for each parameter that points here, if several do and some are restricted, and those. */
    uint32_t pointers, restricted;
    struct FpvAliasCell *aliases;

    /* Shared. */
    FpvBlock *owner;
    FpvStamp *chunk_reads[FPV_CHUNK_READERS];
    uint8_t
        *is_whole; /* by chunk, or NULL: a copy has written all of it, and no thread has touched it since */
    bool has_chunk_reads, has_atomics;
    uint8_t *is_set; /* by granule */
    size_t unset_count;
    uint32_t write_time; /* of the latest write */
    uint32_t log_time;   /* of the latest read that is only in the log */
} FpvRegionCheck;

/* A read of shared memory that nothing has written since the last barrier. It cannot race unless a write
 * follows before the next, so it is stamped only then. Until that has happened to a region, which
 * retries the launch, its reads are not even logged. */
typedef struct {
    uint32_t offset[FPV_WARP_SIZE];
    FpvRegion *region;
    FpvStamp stamp; /* of lane 0 */
    FpvLanes lanes;
} FpvLoggedRead;

typedef struct {
    FpvLoggedRead where;
    uint32_t group[FPV_WARP_SIZE];
} FpvPendingCopy;

typedef struct FpvChannel FpvChannel;

/* Asynchronous accesses that complete together. They are ordered before whoever has acquired `length` of the
 * channel, which is NULL until an mbarrier has been named. */
typedef struct {
    FpvChannel *channel;
    unsigned length;
} FpvFlight;

/* The ways in which flights complete. */
typedef enum {
    FPV_STREAM_PRODUCTS,    /* wgmma.wait_group */
    FPV_STREAM_BULK_READS,  /* cp.async.bulk.wait_group, with .read or without */
    FPV_STREAM_BULK_WRITES, /* likewise, without */
    FPV_STREAM_MBARRIER,
    FPV_STREAM_COUNT
} FpvStream;

/* Whether a stamp is ordered before a thread, which holds until the access in hand is over. */
typedef struct {
    FpvStamp earlier;
    unsigned thread;
    bool is_ordered;
} FpvAnswer;

/* A warp's latest access to the shared memory of another block. */
typedef struct {
    FpvWarp *warp; /* NULL for none */
    FpvStamp stamp;
    const FpvRegion *region;
    size_t offset;
} FpvVisit;

/* The times before which a lane's own accesses, its warp's and its block's were when it last fenced. */
typedef struct {
    uint32_t own, warp, block;
} FpvFence;

/* The fences that a block's warps made before one of its barriers. Reference-counted with g_rc_box. */
typedef struct {
    uint32_t barrier_time;
    struct {
        FpvLanes lanes;
        FpvFence latest;
    } warps[];
} FpvPublication;

/* A scale of how well a thread knows of the releases that it has read from. */
typedef enum {
    FPV_OBSERVED = 0, /* by a relaxed load, which orders nothing until a fence follows */
    FPV_ASSUMED = 1, /* by an atomic or volatile load with no fence after it, or acquired in the block only */
    FPV_ACQUIRED = 2,
    FPV_KNOWLEDGE_COUNT = 3
} FpvKnowledge;

typedef struct {
    const void *place;
    FpvFence fences[FPV_SCOPE_COUNT];
} FpvLastRelease;

typedef struct {
    uint32_t synced_time; /* all lanes met then */
    /* [a][b]: what lane b did before this time is ordered before what lane a does now. */
    uint32_t partly_synced[FPV_WARP_SIZE][FPV_WARP_SIZE];
    FpvFence fences[FPV_SCOPE_COUNT][FPV_WARP_SIZE];
    const void *ticket[FPV_WARP_SIZE];      /* where the lane's last atomic with a result went */
    FpvLastRelease releases[FPV_WARP_SIZE]; /* a releasing write is a fence for its own place alone */
    GHashTable *known[FPV_KNOWLEDGE_COUNT]; /* sets of acquisitions: see channel.h */
    bool knows_any;                         /* false: they are empty */
    struct FpvVerdict *verdicts;            /* a cache, or NULL */
    FpvAnswer last_answer;

    FpvLanes went_round; /* they wrote after a shuffle or vote that was waiting, and have joined none since */
    GArray *pending_copies;                                 /* FpvPendingCopy */
    uint32_t committed[FPV_WARP_SIZE];                      /* groups of copies */
    uint32_t bulk_groups[FPV_WARP_SIZE];                    /* committed */
    uint32_t open_flights[FPV_STREAM_COUNT][FPV_WARP_SIZE]; /* their times, or 0 */
    bool has_flown;                                         /* false: those are all 0 */
    FpvLanes bulk_copiers;                                  /* that have had a flight in a group */
    uint8_t *local_is_set;                                  /* by byte */
} FpvWarpCheck;

typedef struct {
    uint8_t touch;     /* FpvTouch */
    uint8_t parameter; /* 1 + the one that its address comes from; 0: unknown */
    uint8_t formats;   /* as in FpvAllocationUse */
} FpvStepCheck;

typedef struct {
    FpvChecker *checker;
    const FpvStepCheck *steps;
    uint32_t serial, time;
    uint32_t cluster_serial; /* of its first block; those of the others follow */
    uint32_t start_time;     /* the clock runs on from block to block, so that nothing needs clearing */
    uint32_t barrier_time;   /* what any thread did before is ordered before what any does now */
    /* The fences for the whole device so far, and those before the last barrier or NULL. */
    FpvPublication *fenced, *published;
    bool has_fenced; /* since the last barrier */
    FpvWarpCheck *warps;
    FpvLoggedRead *log;
    unsigned log_length, pending_copy_count;
    GHashTable *known[FPV_KNOWLEDGE_COUNT]; /* by the whole block */
    GHashTable *channels;                   /* a barrier or a place in shared memory -> FpvChannel */
    GPtrArray *own_channels;
    GArray *flights;     /* FpvFlight. Like the two above, the cluster uses its first block's. */
    GArray *landing;     /* FpvStamp: flights into shared memory that the whole block may not know of */
    uint32_t proxy_time; /* of the latest fence.proxy.async by any thread */
    FpvVisit *visits;    /* by the visitor's rank and warp; NULL without clusters */
    GArray *search_queue;
    GHashTable *stray_steps; /* those of which this worker has told */
    GHashTable *repeats;     /* a granule's place -> the threads that wrote its bits again */
    GHashTable *queues;      /* of atomics in shared memory; NULL if the code draws nothing */
} FpvBlockCheck;

typedef enum {
    FPV_PHASE_HOPEFUL,   /* blocks in parallel; the first fault ends it */
    FPV_PHASE_SEARCHING, /* one block at a time, listing faults */
    FPV_PHASE_MARKING,   /* likewise, with the racy places known */
} FpvCheckPhase;

enum { FPV_LOCK_COUNT = 256, FPV_LOG_CAPACITY = 4096 };

struct FpvChecker {
    FpvTool tool;
    GArray *faults, *lane_faults;
    GPtrArray *facts;         /* FpvRegionFacts, by allocation; NULL once freed */
    GHashTable *shared_facts; /* kernel and slot -> FpvRegionFacts */
    GHashTable *tracks_reads; /* a kernel and its way to a region -> uint8_t */
    GHashTable *faulty;       /* the kernels whose latest launch had faults */
    FpvDraws draws;
    bool follows_races;

    /* Of the launch, and of the attempt at it. */
    bool has_begun;
    FpvCheckPhase phase, next_phase;
    uint32_t attempt;
    GArray *new_faults;
    GPtrArray *touched; /* FpvRegion */
    GPtrArray *racy;    /* FpvRegionFacts */
    GMutex lock;
    uint32_t last_serial, launch_serial; /* blocks of this launch have serials from launch_serial on */
    GArray *block_numbers;               /* while searching: uint64_t, by serial - launch_serial */
    GHashTable *channels;                /* a place in global memory -> FpvChannel */
    GPtrArray *own_channels;
    GArray *flights;    /* FpvFlight, where blocks interact */
    GHashTable *queues; /* of atomics in global memory */
    FpvDraws new_draws;
    unsigned search_mark;
    struct {
        int held;
        char own_cache_line[60];
    } locks[FPV_LOCK_COUNT];
};

static inline FpvBlockCheck *fpv_block_check(const FpvBlock *block)
{
    return block->tool[FPV_SLOT_MEMCHECK];
}

static inline FpvRegionCheck *fpv_region_check(const FpvRegion *region)
{
    return region->tool[FPV_SLOT_MEMCHECK];
}

static inline FpvWarpCheck *fpv_warp_check(const FpvWarp *warp)
{
    return &fpv_block_check(warp->block)->warps[warp->index];
}

/* Whether a block's serial is that of one in the same cluster. */
static inline bool fpv_is_in_cluster(const FpvBlock *block, uint32_t serial)
{
    return serial - fpv_block_check(block)->cluster_serial < block->machine->cluster_blocks;
}

static inline FpvStamp fpv_stamp_now(const FpvWarp *warp, const FpvStep *step, unsigned lane, FpvTouch touch)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    return (FpvStamp){ block->serial, block->time, warp->index * FPV_WARP_SIZE + fpv_acting_lane(warp, lane),
                       touch, step->index };
}

/* checker.c */
/* Allocates *array once, zeroed, whichever worker comes first. */
void fpv_memcheck_allocate_once(FpvChecker *checker, void **array, size_t count, size_t size);
#define fpv_memcheck_allocate(checker, array, count, size)                                                   \
    (__atomic_load_n(array, __ATOMIC_ACQUIRE)                                                                \
         ? (void)0                                                                                           \
         : fpv_memcheck_allocate_once(checker, (void **)(array), count, size))

/* Readies a global region for this attempt, whichever worker comes first. */
void fpv_memcheck_touch(FpvChecker *checker, const FpvMachine *machine, FpvRegion *region);

/* awaited.c. Whether two accesses of different blocks are a volatile store and a wait for it. */
bool fpv_is_awaited(const FpvCode *code, FpvStamp a, FpvStamp b);

/* blocks.c */
void fpv_memcheck_new_block(void *context, FpvBlock *block);
void fpv_memcheck_begin_block(void *context, FpvBlock *block);
void fpv_memcheck_free_block(void *context, FpvBlock *block);

/* watch.c */
bool fpv_memcheck_bind(void *context, FpvMachine *machine, FpvCode *code, GError **error);
void fpv_memcheck_access(FpvWarp *warp, const FpvStep *step, FpvAccess *access);
uint32_t fpv_memcheck_unset_bytes(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                                  unsigned lane);
bool fpv_memcheck_ignores_read(const FpvBlock *block, const FpvRegion *region);
void fpv_memcheck_out_of_bounds(FpvWarp *warp, const FpvStep *step, unsigned lane, const FpvRegion *region,
                                int64_t offset);

/* regions.c */
void fpv_memcheck_add_region(void *context, FpvMachine *machine, FpvRegion *region);
void fpv_memcheck_drop_region(void *context, FpvMachine *machine, FpvRegion *region);
void fpv_memcheck_host_wrote(void *context, FpvRegion *region, size_t offset, size_t size_bytes);
void fpv_memcheck_copied(void *context, FpvRegion *to, size_t to_offset, const FpvRegion *from,
                         size_t from_offset, size_t size_bytes);
void fpv_memcheck_save_page(FpvUndoLog *log, const FpvRegion *region, size_t offset, size_t size_bytes);
void fpv_region_facts_unref(void *facts); /* accepts NULL */
void fpv_region_check_free(FpvRegionCheck *cells);
/* For a region that is an allocation. Reads matter only where it has unset bytes. */
void fpv_memcheck_note_write(FpvChecker *checker, const FpvStep *step, const FpvAccess *access);
void fpv_memcheck_note_read(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvTouch touch);

/* aliasing.c */
void fpv_aliases_begin_launch(const FpvMachine *machine, FpvRegion *region);
void fpv_memcheck_aliases(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvTouch touch);

/* fault.c. `offset` is from the start of the region; `other` is the earlier access of a race. */
void fpv_memcheck_report(FpvWarp *warp, FpvFaultKind kind, FpvStamp access, const FpvStamp *other,
                         const FpvRegion *region, int64_t offset);
/* A race that is ordered in all but the one way that `missing` names, such as "no fence.proxy.async". */
void fpv_memcheck_report_missing(FpvWarp *warp, FpvStamp access, FpvStamp other, const FpvRegion *region,
                                 int64_t offset, const char *missing);
/* Nothing keeps the region's block from exiting before the visit. */
void fpv_memcheck_report_visit(const FpvVisit *visit);
/* Adds those of a launch that stands to the rest. */
void fpv_faults_settle(FpvChecker *checker);

/* draws.c */
GHashTable *fpv_queues_new(const FpvCode *code);
void fpv_memcheck_draw(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
/* Before a strong access is stamped: warns if it reads a sum that is not known to be complete. */
void fpv_memcheck_take_total(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
void fpv_draws_end_launch(FpvChecker *checker, bool is_undone);

/* masks.c */
void fpv_memcheck_stray_lane(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvLaneFault how);
void fpv_masks_note_write(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes);
void fpv_masks_note_exchange(FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* race.c */
void fpv_memcheck_stamp(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvLanes lanes,
                        FpvTouch touch);
void fpv_memcheck_stamp_logged_reads(FpvBlock *block);

/* ordering.c */
void fpv_memcheck_ordering(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_memcheck_exchange(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_memcheck_counted_arrival(FpvWarp *warp, unsigned id, FpvLanes lanes);
void fpv_memcheck_barrier(FpvBlock *block, unsigned id, const FpvLanes waited[]);
void fpv_memcheck_mbarrier(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, bool ends_phase);
/* The acquiring and releasing that an atomic or volatile access does. */
void fpv_memcheck_synchronise(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
/* The lanes for which a write that is not weak would complete a release. */
FpvLanes fpv_releasing_lanes(const FpvWarp *warp, const FpvAccess *access);

/* knowledge.c */
/* `region` is NULL for a barrier or a stream. */
GHashTable *fpv_channels_of(const FpvBlock *block, const FpvRegion *region);
FpvChannel *fpv_open_channel(const FpvWarp *warp, const FpvRegion *region, const void *place);
void fpv_acquire(const FpvWarp *warp, FpvChannel *channel, unsigned length, FpvKnowledge how, FpvLanes lanes);
bool fpv_knows_channel(const FpvWarp *warp, const FpvChannel *channel, FpvKnowledge at_least);
bool fpv_has_acquired(const FpvWarp *warp, const FpvRegion *region, const void *place);
bool fpv_is_ordered_by_channel(FpvWarp *warp, FpvStamp earlier, FpvStamp now, FpvSpace space);
/* Whether every thread of a block knows of an access, and whether any has heard of it at all. */
bool fpv_block_knows(const FpvBlock *block, FpvStamp earlier);
bool fpv_block_has_heard(const FpvBlock *block, FpvStamp earlier);

/* visits.c */
void fpv_note_visit(FpvWarp *warp, const FpvAccess *access, FpvStamp stamp);
void fpv_check_visits(const FpvBlock *block);

/* copies.c */
void fpv_copies_begin(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
void fpv_copies_synchronise(FpvWarp *warp, FpvCopySync operation, uint32_t groups_left, FpvLanes lanes);
