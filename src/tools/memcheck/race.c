/* Stamping granules, and comparing a new access with the stamps that are there. */
#include "emu/lower.h"
#include "tools/memcheck/flights.h"
#include "tools/memcheck/order.h"

enum { LOCK_SHIFT = 12 };

/* From that of lane 0, a word at a time: the thread is the lowest field of the last. A stamp that is put
 * together in narrower or wider stores stalls the next copy of it. */
static inline void put_stamp(FpvStamp *to, const FpvStamp *first, unsigned lane)
{
    const size_t last = 2 * sizeof(uint32_t);
    const uint32_t word = (uint32_t)fpv_read_bytes((const uint8_t *)first + last, sizeof word) + lane;
    memcpy(to, first, last);
    memcpy((uint8_t *)to + last, &word, sizeof word);
}

static bool is_atomic(FpvStamp stamp)
{
    return stamp.touch == FPV_TOUCH_ATOMIC_READ || stamp.touch == FPV_TOUCH_ATOMIC_WRITE;
}

static FpvScope scope_of(const RegionVisit *visit, FpvStamp stamp)
{
    return visit->warp->block->code->steps[stamp.step].instruction->scope;
}

static bool conflicts(const RegionVisit *visit, FpvStamp earlier, FpvStamp now)
{
    if (!fpv_touch_writes(earlier.touch) && !fpv_touch_writes(now.touch))
        return false;
    if (!is_atomic(earlier) || !is_atomic(now))
        return true;
    return earlier.block != now.block &&
           MAX(scope_of(visit, earlier), scope_of(visit, now)) >
               (fpv_is_in_cluster(visit->warp->block, earlier.block) ? FPV_SCOPE_CLUSTER : FPV_SCOPE_DEVICE);
}

/* A thread that has drawn the last ticket from a counter may reset it: the other draws came first. */
static bool follows_atomic(const RegionVisit *visit, FpvStamp earlier, FpvStamp now, const uint8_t *place)
{
    return is_atomic(earlier) && !is_atomic(now) &&
           (fpv_warp_check(visit->warp)->ticket[now.thread % FPV_WARP_SIZE] == place ||
            fpv_has_acquired(visit->warp, visit->region, place));
}

static const uint8_t *place_of(const RegionVisit *visit, size_t granule)
{
    return visit->region->data + (granule << visit->cells->shift);
}

static inline void compare_with_others(const RegionVisit *visit, const FpvStamp others[2], FpvStamp now,
                                       size_t granule)
{
    for (unsigned slot = 0; slot < 2; slot++) {
        const FpvStamp earlier = others[slot];
        if (!is_plainly_ordered(visit, earlier, now) && conflicts(visit, earlier, now) &&
            !is_ordered_otherwise(visit, earlier, now) &&
            !follows_atomic(visit, earlier, now, place_of(visit, granule)) &&
            !fpv_is_awaited(visit->warp->block->code, earlier, now))
            report(visit, earlier, now, granule);
    }
}

static inline unsigned distance(FpvStamp a, FpvStamp b)
{
    return a.block != b.block                                     ? 3
           : a.thread / FPV_WARP_SIZE != b.thread / FPV_WARP_SIZE ? 2
                                                                  : a.thread != b.thread;
}

/* An atomic write conflicts with more than a read does, so a thread's read does not displace its own. */
static inline void keep_among_others(const RegionVisit *visit, FpvStamp others[2], FpvStamp now)
{
    const bool hides_write = others[0].touch > now.touch && others[0].block == now.block &&
                             others[0].time >= visit->block->barrier_time;
    if (is_plainly_ordered(visit, others[0], now) && !hides_write)
        others[0] = now;
    else if (is_plainly_ordered(visit, others[1], now) ||
             distance(now, others[0]) >= distance(others[1], others[0]))
        others[1] = now;
}

/* The threads of this block that repeated the write `first`, and when each warp began to. */
typedef struct {
    FpvStamp first;
    struct {
        FpvLanes lanes;
        uint32_t time;
    } warps[];
} Repeats;

static Repeats *repeats_of(const RegionVisit *visit, size_t granule)
{
    const FpvStamp write = visit->cells->writes[granule];
    Repeats *repeats = g_hash_table_lookup(visit->block->repeats, place_of(visit, granule));
    return repeats && repeats->first.block == write.block && repeats->first.time == write.time ? repeats
                                                                                               : NULL;
}

static void note_repeat(const RegionVisit *visit, FpvStamp now, size_t granule)
{
    visit->cells->writes[granule].touch = FPV_TOUCH_REPEATED_WRITE;
    Repeats *repeats = repeats_of(visit, granule);
    if (!repeats) {
        repeats = g_malloc0(sizeof *repeats + visit->warp->block->warp_count * sizeof *repeats->warps);
        repeats->first = visit->cells->writes[granule];
        g_hash_table_insert(visit->block->repeats, (void *)place_of(visit, granule), repeats);
    }
    if (!repeats->warps[visit->warp->index].lanes)
        repeats->warps[visit->warp->index].time = now.time;
    repeats->warps[visit->warp->index].lanes |= fpv_lane_bit(now.thread % FPV_WARP_SIZE);
}

/* Writes of equal bits are harmless to each other, but a reader must still come after one of them. */
static bool follows_repeat(const RegionVisit *visit, FpvStamp now, size_t granule)
{
    const Repeats *repeats = repeats_of(visit, granule);
    if (repeats && repeats->warps[visit->warp->index].lanes & fpv_lane_bit(now.thread % FPV_WARP_SIZE))
        return true;
    for (unsigned warp = 0; repeats && warp < visit->warp->block->warp_count; warp++) {
        FPV_EACH_LANE(lane, repeats->warps[warp].lanes) {
            const FpvStamp repeat = { now.block, repeats->warps[warp].time,
                                      .thread = warp * FPV_WARP_SIZE + lane, .touch = FPV_TOUCH_WRITE };
            if (is_ordered(visit, repeat, now))
                return true;
        }
    }
    return false;
}

static inline void stamp_other(const RegionVisit *visit, FpvStamp now, size_t granule)
{
    const FpvStamp write = visit->cells->writes[granule];
    /* An atomic changes the bits, so that a repeat which comes late undoes it. */
    if (write.touch >= FPV_TOUCH_WRITE && !is_ordered(visit, write, now) &&
        (write.touch != FPV_TOUCH_REPEATED_WRITE || now.touch == FPV_TOUCH_ATOMIC_WRITE ||
         !follows_repeat(visit, now, granule)) &&
        !fpv_is_awaited(visit->warp->block->code, write, now))
        report(visit, write, now, granule);
    compare_with_others(visit, visit->cells->others[granule], now, granule);
    keep_among_others(visit, visit->cells->others[granule], now);
}

/* Puts the bytes in place too, so that the next lane or block compares its own with them. */
static inline void stamp_write(const RegionVisit *visit, FpvStamp now, size_t granule, const uint8_t *bytes,
                               FpvStamp (*others)[2])
{
    FpvStamp *write = &visit->cells->writes[granule];
    const size_t size = (size_t)1 << visit->cells->shift;
    uint8_t *place = visit->region->data + granule * size;
    if (!is_ordered(visit, *write, now)) {
        if (write->touch != FPV_TOUCH_REWRITE && memcmp(place, bytes, size) == 0) {
            note_repeat(visit, now, granule);
            return;
        }
        report(visit, *write, now, granule);
    }
    if (others)
        compare_with_others(visit, others[granule], now, granule);
    /* A pipeline has no barrier to make room for the readers of each turn. */
    if (others && fpv_is_in_flight(now))
        memset(others[granule], 0, sizeof *others);
    if (write->block == now.block && write->time == now.time && write->thread == now.thread &&
        (write->touch == FPV_TOUCH_REWRITE || memcmp(place, bytes, size) != 0))
        now.touch = FPV_TOUCH_REWRITE;
    *write = now;
    if (size == sizeof(uint32_t))
        memcpy(place, bytes, sizeof(uint32_t));
    else
        memcpy(place, bytes, size);
}

/* Writes eight bytes for each element, the later ones over the excess of the earlier. */
static inline void stored_bytes(uint8_t *bytes, const FpvWarp *warp, const FpvStep *step, unsigned lane,
                                size_t element_bytes)
{
    for (unsigned source = 1; source < step->instruction->source_count; source++) {
        const uint64_t value = fpv_source(warp, step, source, lane);
        memcpy(bytes + (source - 1) * element_bytes, &value, sizeof value);
    }
}

/* Lets go of the lock that is held, if it is another, and takes `wanted`. Either may be NULL. */
static inline int *switch_lock(int *held, int *wanted)
{
    if (held == wanted)
        return held;
    if (held)
        __atomic_store_n(held, 0, __ATOMIC_RELEASE);
    while (wanted && __atomic_exchange_n(wanted, 1, __ATOMIC_ACQUIRE))
        g_thread_yield();
    return wanted;
}

static inline bool is_harmless(const RegionVisit *visit, FpvStamp earlier, FpvStamp now)
{
    return is_plainly_ordered(visit, earlier, now) ||
           !(fpv_touch_writes(earlier.touch) || fpv_touch_writes(now.touch));
}

/* What workers may share has a lock for each stretch of it. */
static inline int *lock_of(const RegionVisit *visit, size_t offset)
{
    const bool is_shared =
        visit->region->space == FPV_SPACE_GLOBAL && visit->warp->block->machine->options.threads > 1;
    return is_shared ? &visit->block->checker->locks[(offset >> LOCK_SHIFT) % FPV_LOCK_COUNT].held : NULL;
}

/* The usual accesses: a granule for each lane, last written before the launch or the latest barrier. `values`
 * are those stored, of `size` bytes, or NULL for a read. Takes lanes in order while they are such, and
 * returns the rest. */
static inline __attribute__((always_inline)) FpvLanes stamp_fresh(const RegionVisit *visit,
                                                                  const FpvAccess *access,
                                                                  const uint8_t *values, size_t size,
                                                                  FpvStamp first, FpvLanes lanes)
{
    FpvStamp *writes = visit->cells->writes;
    uint8_t *data = visit->region->data;
    const uint32_t barrier_time = visit->block->barrier_time, first_serial = visit->first_serial;
    const bool has_locks = lock_of(visit, 0);
    int *lock = NULL;
    for (; lanes; lanes &= lanes - 1) {
        const unsigned lane = (unsigned)__builtin_ctz(lanes);
        const size_t offset = access->start + access->offset[lane], granule = offset / size;
        if (has_locks)
            lock = switch_lock(lock, lock_of(visit, offset));
        FpvStamp now;
        put_stamp(&now, &first, lane);
        if (writes[granule].block >= first_serial &&
            (writes[granule].block != now.block || writes[granule].time >= barrier_time))
            break;
        FpvStamp(*others)[2] = __atomic_load_n(&visit->cells->others, __ATOMIC_ACQUIRE);
        if (others &&
            !(is_harmless(visit, others[granule][0], now) && is_harmless(visit, others[granule][1], now)))
            break;
        if (values) {
            put_stamp(&writes[granule], &first, lane);
            memcpy(data + offset, values + lane * size, size);
        } else {
            keep_among_others(visit, others[granule], now);
        }
    }
    switch_lock(lock, NULL);
    return lanes;
}

/* The same where no other worker comes and no read has been stamped, as for most stores. */
static inline __attribute__((always_inline)) FpvLanes stamp_lone_writes(const RegionVisit *visit,
                                                                        const FpvAccess *access,
                                                                        const uint8_t *values, size_t size,
                                                                        FpvStamp first, FpvLanes lanes)
{
    FpvStamp *writes = visit->cells->writes + access->start / size;
    uint8_t *data = visit->region->data + access->start;
    const uint32_t barrier_time = visit->block->barrier_time, first_serial = visit->first_serial;
    for (; lanes; lanes &= lanes - 1) {
        const unsigned lane = (unsigned)__builtin_ctz(lanes), offset = access->offset[lane];
        FpvStamp *write = &writes[offset / size];
        if (write->block == first.block ? write->time >= barrier_time : write->block >= first_serial)
            break;
        put_stamp(write, &first, lane);
        memcpy(data + offset, values + lane * size, size);
    }
    return lanes;
}

static __attribute__((noinline)) FpvLanes stamp_usual(const RegionVisit *visit, const FpvStep *step,
                                                      const FpvAccess *access, FpvStamp first, FpvLanes lanes)
{
    const FpvInstruction *instruction = step->instruction;
    const unsigned size = step->access_bytes;
    if (size != 1U << visit->cells->shift || (size != 4 && size != 8))
        return lanes;
    if (first.touch == FPV_TOUCH_READ)
        return size == 4 ? stamp_fresh(visit, access, NULL, 4, first, lanes)
                         : stamp_fresh(visit, access, NULL, 8, first, lanes);
    if (first.touch != FPV_TOUCH_WRITE || instruction->source_count != 2 ||
        instruction->sources[1].bits != 8 * size)
        return lanes;
    const uint8_t *values = visit->warp->registers + step->b;
    if (!lock_of(visit, 0) && !visit->cells->others)
        return size == 4 ? stamp_lone_writes(visit, access, values, 4, first, lanes)
                         : stamp_lone_writes(visit, access, values, 8, first, lanes);
    return size == 4 ? stamp_fresh(visit, access, values, 4, first, lanes)
                     : stamp_fresh(visit, access, values, 8, first, lanes);
}

void fpv_memcheck_stamp(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvLanes lanes,
                        FpvTouch touch)
{
    const RegionVisit visit = visit_of(warp, access->region);
    FpvChecker *checker = visit.block->checker;
    const unsigned shift = visit.cells->shift;
    const size_t granule_count = (access->region->size_bytes >> shift) + 1,
                 granules = step->access_bytes >> shift;
    fpv_memcheck_allocate(checker, &visit.cells->writes, granule_count, sizeof *visit.cells->writes);
    if (touch != FPV_TOUCH_WRITE)
        fpv_memcheck_allocate(checker, &visit.cells->others, granule_count, sizeof *visit.cells->others);
    if (touch == FPV_TOUCH_ATOMIC_WRITE && access->region->space == FPV_SPACE_SHARED)
        visit.cells->has_atomics = true;

    const size_t element_bytes = fpv_element_bytes(step->instruction);
    FpvStamp of_lane_0 = fpv_stamp_now(warp, step, 0, touch);
    if (step->instruction->modifiers & FPV_MOD_ASYNCHRONOUS)
        of_lane_0.time = FPV_TIME_PENDING;
    const bool is_in_flight = step->instruction->modifiers & FPV_MOD_IN_FLIGHT;
    if (!is_in_flight)
        lanes = stamp_usual(&visit, step, access, of_lane_0, lanes);
    int *lock = NULL;
    FPV_EACH_LANE(lane, lanes) {
        const size_t offset = access->start + access->offset[lane], first = offset >> shift;
        lock = switch_lock(lock, lock_of(&visit, offset));
        FpvStamp now;
        if (is_in_flight)
            now = fpv_flight_stamp(warp, step, lane, touch);
        else
            put_stamp(&now, &of_lane_0, lane);
        if (touch != FPV_TOUCH_WRITE) {
            for (size_t part = 0; part < granules; part++)
                stamp_other(&visit, now, first + part);
            continue;
        }
        uint8_t bytes[UINT8_MAX + sizeof(uint64_t)];
        stored_bytes(bytes, warp, step, lane, element_bytes);
        FpvStamp(*others)[2] = __atomic_load_n(&visit.cells->others, __ATOMIC_ACQUIRE);
        for (size_t part = 0; part < granules; part++)
            stamp_write(&visit, now, first + part, bytes + (part << shift), others);
    }
    switch_lock(lock, NULL);
}

void fpv_memcheck_stamp_logged_reads(FpvBlock *block)
{
    FpvBlockCheck *check = fpv_block_check(block);
    for (const FpvLoggedRead *read = check->log; read < check->log + check->log_length; read++) {
        const RegionVisit visit = visit_of(&block->warps[read->stamp.thread / FPV_WARP_SIZE], read->region);
        const unsigned shift = visit.cells->shift;
        const size_t granules = block->code->steps[read->stamp.step].access_bytes >> shift;
        fpv_memcheck_allocate(check->checker, &visit.cells->others, (read->region->size_bytes >> shift) + 1,
                              sizeof *visit.cells->others);
        visit.cells->log_time = 0;
        FPV_EACH_LANE(lane, read->lanes) {
            FpvStamp stamp;
            put_stamp(&stamp, &read->stamp, lane);
            for (size_t part = 0; part < granules; part++)
                keep_among_others(&visit, visit.cells->others[(read->offset[lane] >> shift) + part], stamp);
        }
    }
    check->log_length = 0;
}
