/* Resolving a warp's addresses, and the loads and stores. */
#include "emu/runs.h"
#include "emu/undo.h"

/* Offsets within a group stay below 2^31, so that they serve as signed gather indices. */
#define WINDOW_BYTES (UINT64_C(1) << 31)

typedef struct {
    FpvRegion *region; /* NULL where nothing lies near the address */
    uint64_t origin;   /* the address of its first byte, in the instruction's space */
    uint64_t size_bytes;
    size_t stored_at; /* of a local variable, within each thread's share of the region */
} AccessTarget;

FPV_INLINE AccessTarget target_at(FpvWarp *warp, FpvSpace space, uint64_t address)
{
    const FpvBlock *block = warp->block;
    const uint64_t number = address >> FPV_REGION_SHIFT;
    uint64_t window = 0;
    if (space == FPV_SPACE_GENERIC &&
        (number == FPV_REGION_SHARED_WINDOW || number == FPV_REGION_LOCAL_WINDOW)) {
        window = number << FPV_REGION_SHIFT;
        space = number == FPV_REGION_SHARED_WINDOW ? FPV_SPACE_SHARED : FPV_SPACE_LOCAL;
    }
    if (space == FPV_SPACE_SHARED) {
        uint64_t origin = 0;
        FpvRegion *region = fpv_shared_region(&origin, block, address - window);
        return region ? (AccessTarget){ region, window + origin, region->size_bytes, 0 }
                      : (AccessTarget){ 0 };
    }
    if (space == FPV_SPACE_LOCAL) {
        const FpvLocalVariable *variable = fpv_program_local(block->code->program, address - window);
        if (!variable)
            return (AccessTarget){ 0 };
        return (AccessTarget){ &warp->local, window + fpv_local_start((address - window) >> FPV_LOCAL_SHIFT),
                               variable->size_bytes, variable->offset_bytes };
    }
    FpvRegion *region = fpv_machine_region_near(block->machine, address);
    return region ? (AccessTarget){ region, region->address, region->size_bytes, 0 } : (AccessTarget){ 0 };
}

/* Sets each lane's offset, and gives the lanes whose offset is aligned as the first's and at most `last`. */
#define PLACE_LANES(Address)                                                                                 \
    ({                                                                                                       \
        const Address *addresses = fpv_slot(warp, step->a);                                                  \
        FPV_ALL_LANES(lane)                                                                                  \
            access->offset[lane] = (uint32_t)(addresses[lane] + (Address)shift);                             \
        FPV_LANES_WHERE(((Address)(addresses[lane] + (Address)shift) <= (Address)last) &                     \
                        (((access->offset[lane] ^ (uint32_t)offset) & (bytes - 1)) == 0));                   \
    })

FPV_INLINE void prepare_to_write(const FpvBlock *block, const FpvAccess *access, size_t bytes)
{
    FPV_EACH_RUN(run, &access->runs) {
        const uint32_t lowest = access->offset[__builtin_ctz(run->lanes)];
        fpv_will_change(block, access->region, access->start + lowest,
                        access->offset[fpv_last_lane(run->lanes)] + bytes - lowest);
    }
    FPV_EACH_LANE(lane, access->runs.count ? 0 : access->lanes)
        fpv_will_change(block, access->region, access->start + access->offset[lane], bytes);
}

/* The usual access: one run of long addresses, which is in bounds if its ends are. `offset` is the first
 * lane's, and in bounds. */
FPV_INLINE bool place_one_run(FpvAccess *access, const uint64_t *addresses, FpvLanes lanes, uint64_t offset,
                              unsigned bytes, uint64_t size_bytes)
{
    const unsigned first = (unsigned)__builtin_ctz(lanes), last = fpv_last_lane(lanes);
    const unsigned shift = (unsigned)__builtin_ctz(bytes);
    const uint64_t span = (last - first) << shift, start = addresses[first] - (first << shift);
    if (addresses[last] - addresses[first] != span || offset + span + bytes > MIN(size_bytes, WINDOW_BYTES) ||
        lanes & fpv_lanes_out_of_step(addresses, start, shift))
        return false;
    const uint32_t origin = (uint32_t)offset - (first << shift);
    FPV_ALL_LANES(lane)
        access->offset[lane] = origin + (lane << shift);
    access->start = 0;
    access->lanes = lanes;
    access->runs.count = 1;
    access->runs.each[0] = (FpvRun){ lanes, (int32_t)origin };
    return true;
}

FPV_INLINE void resolve(FpvAccess *access, FpvWarp *warp, const FpvStep *step, FpvLanes *left, bool writes)
{
    const FpvInstruction *instruction = step->instruction;
    const unsigned first = (unsigned)__builtin_ctz(*left), bytes = step->access_bytes;
    const bool is_long = instruction->sources[0].bits == 64;
    const uint64_t address = is_long ? fpv_long_words(warp, step->a)[first] + (uint64_t)instruction->offset
                                     : fpv_words(warp, step->a)[first] + (uint32_t)instruction->offset;
    const AccessTarget target = target_at(warp, instruction->space, address);
    const uint64_t offset = address - target.origin;
    if (G_UNLIKELY(offset >= target.size_bytes || offset + bytes > target.size_bytes ||
                   address & (bytes - 1))) {
        *access = (FpvAccess){ .lanes = fpv_lane_bit(first), .suspect = fpv_lane_bit(first) };
        *left &= ~access->lanes;
        fpv_access_stray(warp, step, first, target.region, address, (int64_t)offset, target.size_bytes);
        return;
    }

    access->region = target.region;
    access->suspect = 0;
    if (!is_long || target.region == &warp->local ||
        !place_one_run(access, fpv_long_words(warp, step->a), *left, offset, bytes, target.size_bytes)) {
        access->start = target.size_bytes <= WINDOW_BYTES ? 0 : offset & ~(WINDOW_BYTES / 2 - 1);
        const uint64_t shift = (uint64_t)instruction->offset - target.origin - access->start;
        const uint64_t last = MIN(target.size_bytes - access->start, WINDOW_BYTES) - bytes;
        access->lanes = *left & (is_long ? PLACE_LANES(uint64_t) : PLACE_LANES(uint32_t));
        if (target.region == &warp->local) {
            FPV_ALL_LANES(lane)
                access->offset[lane] +=
                    (uint32_t)target.stored_at + lane * (uint32_t)(warp->local.size_bytes / FPV_WARP_SIZE);
        }
        fpv_find_runs(&access->runs, access->offset, access->lanes, bytes);
    }
    *left &= ~access->lanes;
    if (access->lanes != FPV_EVERY_LANE) {
        static const _Alignas(64) uint32_t zeros[FPV_WARP_SIZE];
        fpv_keep_words(access->offset, zeros, ~access->lanes);
    }
    if (writes && target.region->page_attempts)
        prepare_to_write(warp->block, access, bytes);
    for (const FpvAccessHook *hook = warp->block->access_hooks; *hook; hook++)
        (*hook)(warp, step, access);
}

void FPV_SIMD_NAME(fpv_resolve)(FpvAccess *access, FpvWarp *warp, const FpvStep *step, FpvLanes *left)
{
    resolve(access, warp, step, left, step->instruction->opcode != FPV_OP_LD);
}

void FPV_SIMD_NAME(fpv_runs_of)(FpvRuns *runs, const uint32_t offsets[], FpvLanes lanes, unsigned bytes)
{
    fpv_find_runs(runs, offsets, lanes, bytes);
}

/* Idle lanes read offset 0, which is inside the region since an active lane's access is. */
FPV_INLINE void gather(void *result, const FpvAccess *access, size_t skip_bytes, size_t size)
{
    const uint8_t *data = access->region->data + access->start + skip_bytes;
    const uint32_t first = access->offset[__builtin_ctz(access->lanes)];
    if (fpv_lanes_holding(access->offset, first, access->lanes, sizeof first) == access->lanes) {
        fpv_fill_lanes(result, fpv_read_bytes(data + first, size), FPV_EVERY_LANE, size);
        return;
    }
#ifdef __AVX512F__
    __m512i *parts = result;
    for (unsigned part = 0; part < size / 2; part++) {
        parts[part] = size == 4 ? _mm512_i32gather_epi32(((const __m512i *)access->offset)[part], data, 1)
                                : _mm512_i32gather_epi64(((const __m256i *)access->offset)[part], data, 1);
    }
#else
    FPV_ALL_LANES(lane)
        memcpy((uint8_t *)result + lane * size, data + access->offset[lane], size);
#endif
}

/* Elements of any size into registers of any width, and the zeros of a load out of bounds. */
static void load_lane_by_lane(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const FpvInstruction *instruction = step->instruction;
    const size_t size = step->access_bytes / instruction->destination_count;
    const bool is_signed = fpv_types[instruction->type].is_signed && !fpv_types[instruction->type].is_float;
    for (unsigned element = 0; element < instruction->destination_count; element++) {
        FPV_EACH_LANE(lane, access->lanes) {
            const uint64_t value =
                access->region ? fpv_read_bytes(fpv_access_bytes(access, lane) + element * size, size) : 0;
            fpv_set_destination(warp, step, element, lane, fpv_extend(value, 8 * size, is_signed));
        }
    }
}

/* Words in several runs of a buffer are gathered sooner, since their misses then overlap. */
FPV_INLINE bool loads_by_runs(const FpvAccess *access, size_t size)
{
    return access->runs.count == 1 ||
           (access->runs.count && (size == 8 || access->region->space == FPV_SPACE_SHARED));
}

/* `size` is that of elements which fill their registers, or 0 for any other kind. */
FPV_INLINE void load(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, size_t size)
{
    if (!size || !access->region) {
        load_lane_by_lane(warp, step, access);
    } else if (step->access_bytes == size && loads_by_runs(access, size)) {
        FPV_EACH_RUN(run, &access->runs) {
            const uint8_t *from = access->region->data + access->start + run->origin;
            fpv_copy_lanes(fpv_slot(warp, step->d), from, run->lanes, size);
            if (access->runs.count == 1 && (uintptr_t)from % 64 == 0)
                fpv_prefetch_run(from + fpv_next_run_bytes(warp->block, size), size);
        }
    } else {
        for (unsigned element = 0; element * size < step->access_bytes; element++) {
            _Alignas(64) uint64_t result[FPV_WARP_SIZE];
            gather(result, access, element * size, size);
            (size == 8 ? fpv_keep_long_words : fpv_keep_words)(fpv_slot(warp, step->destinations[element]),
                                                               result, access->lanes);
        }
    }
    if (step->moved)
        step->moved(warp, step, access);
}

FPV_INLINE void scatter(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, size_t size)
{
    uint8_t *data = access->region->data + access->start;
    for (unsigned element = 0; element * size < step->access_bytes; element++) {
        const uint8_t *values = fpv_slot(warp, step->sources[1 + element]);
        const size_t stride = step->instruction->sources[1 + element].bits == 64 ? 8 : 4;
        if (access->runs.count && step->access_bytes == size && stride == size) {
            FPV_EACH_RUN(run, &access->runs) {
                fpv_copy_lanes(data + run->origin, values, run->lanes, size);
                fpv_prefetch_run(data + run->origin + fpv_next_run_bytes(warp->block, size), size);
            }
            return;
        }
        FPV_EACH_LANE(lane, access->lanes)
            memcpy(data + access->offset[lane] + element * size, values + lane * stride, size);
    }
}

FPV_INLINE void store(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, size_t size)
{
    if (access->region) {
        fpv_region_mark_written(access->region);
        scatter(warp, step, access, size);
    }
    if (step->moved)
        step->moved(warp, step, access);
}

#define SIZED(verb, size, writes)                                                                            \
    static void verb##_##size(FpvWarp *warp, const FpvStep *step, FpvLanes left)                             \
    {                                                                                                        \
        do {                                                                                                 \
            FpvAccess access;                                                                                \
            resolve(&access, warp, step, &left, writes);                                                     \
            verb(warp, step, &access, size);                                                                 \
        } while (G_UNLIKELY(left));                                                                          \
    }                                                                                                        \
    static void verb##_group_##size(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)             \
    {                                                                                                        \
        verb(warp, step, access, size);                                                                      \
    }
#define BOTH(verb, size)                                                                                     \
    {                                                                                                        \
        verb##_##size, verb##_group_##size                                                                   \
    }

typedef struct {
    FpvHandler run;
    FpvMover move;
} Sized;

// clang-format off
SIZED(load, 0, false) SIZED(load, 4, false) SIZED(load, 8, false)
SIZED(store, 1, true) SIZED(store, 2, true) SIZED(store, 4, true) SIZED(store, 8, true)

static const Sized loads[] = { [1] = BOTH(load, 0), [2] = BOTH(load, 0), [4] = BOTH(load, 4), [8] = BOTH(load, 8) };
static const Sized stores[] = { [1] = BOTH(store, 1), [2] = BOTH(store, 2), [4] = BOTH(store, 4), [8] = BOTH(store, 8) };
// clang-format on

/* Every warp begins with these, and they need no resolving. */
#define LOAD_PARAMETER(name, Word, general)                                                                  \
    static void name(FpvWarp *warp, const FpvStep *step, FpvLanes active)                                    \
    {                                                                                                        \
        FpvRegion *region = warp->block->machine->regions[FPV_REGION_PARAMETERS];                            \
        const uint64_t offset =                                                                              \
            *fpv_long_words(warp, step->a) + (uint64_t)step->instruction->offset - region->address;          \
        if (offset % sizeof(Word) || offset / sizeof(Word) >= region->size_bytes / sizeof(Word)) {           \
            general(warp, step, active);                                                                     \
            return;                                                                                          \
        }                                                                                                    \
        const Word value = (Word)fpv_read_bytes(region->data + offset, sizeof value);                        \
        FPV_COMPUTE_LANES(Word, Word, Word, Word, value)                                                     \
        FPV_KEEP_RESULT();                                                                                   \
        if (step->moved)                                                                                     \
            step->moved(warp, step, &(FpvAccess){ .start = offset, .region = region, .lanes = active });     \
    }

// clang-format off
LOAD_PARAMETER(load_parameter_4, uint32_t, load_4)
LOAD_PARAMETER(load_parameter_8, uint64_t, load_8)
// clang-format on

#ifdef __AVX512F__
/* The inner loop of most tiled kernels: a word of shared memory for each lane, all within a few cache lines
 * around the middle of the first lane's and the last's. Permuting those lines is several times faster than
 * a gather, and a word that lies in them is in bounds. */
static void load_nearby_shared_words(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    enum { NEAR_BYTES = 4 * sizeof(__m512i) };
    const uint32_t *addresses = fpv_words(warp, step->a), offset = (uint32_t)step->instruction->offset;
    const uint32_t middle =
        (addresses[__builtin_ctz(active)] + addresses[31 - __builtin_clz(active)]) / 2 + offset;
    const uint32_t slot = middle >> FPV_SHARED_SHIFT;
    FpvRegion *region = &warp->block->shared[slot < warp->block->shared_count ? slot : 0];
    const uint32_t origin = (uint32_t)region->address;
    const int32_t highest = (int32_t)region->size_bytes - NEAR_BYTES;
    const int32_t lowest = MAX(MIN((int32_t)(middle - origin) - NEAR_BYTES / 2 + 4, highest), 0) & ~3;
    const __m512i shift = _mm512_set1_epi32((int)(offset - origin - (uint32_t)lowest));
    const __m512i distances[2] = {
        _mm512_maskz_add_epi32((__mmask16)active, _mm512_load_si512(addresses), shift),
        _mm512_maskz_add_epi32((__mmask16)(active >> 16), _mm512_load_si512(addresses + 16), shift)
    };
    if (G_UNLIKELY(highest < 0 || origin % sizeof(uint32_t) ||
                   _mm512_test_epi32_mask(_mm512_or_si512(distances[0], distances[1]),
                                          _mm512_set1_epi32(~(NEAR_BYTES - 4))) ||
                   (warp->block->access_hooks[0] && !fpv_tools_ignore_read(warp->block, region)))) {
        load_4(warp, step, active);
        return;
    }
    const uint8_t *near = region->data + lowest;
    FpvAccess access;
    __m512i result[2];
    for (unsigned half = 0; half < 2; half++) {
        const __m512i words = _mm512_srli_epi32(distances[half], 2);
        result[half] = _mm512_mask_blend_epi32(
            _mm512_test_epi32_mask(words, _mm512_set1_epi32(32)),
            _mm512_permutex2var_epi32(_mm512_loadu_si512(near), words, _mm512_loadu_si512(near + 64)),
            _mm512_permutex2var_epi32(_mm512_loadu_si512(near + 128), words, _mm512_loadu_si512(near + 192)));
        ((__m512i *)access.offset)[half] = distances[half];
    }
    fpv_keep_words(fpv_slot(warp, step->d), result, active);
    if (!step->moved)
        return;
    access.start = (size_t)lowest;
    access.region = region;
    access.lanes = active;
    access.suspect = 0;
    access.runs.count = 0;
    step->moved(warp, step, &access);
}
#endif

static Sized sized_for(const FpvInstruction *instruction)
{
    const size_t size = fpv_element_bytes(instruction);
    if (instruction->opcode == FPV_OP_ST)
        return stores[size];
    for (unsigned element = 0; element < instruction->destination_count; element++) {
        if (instruction->destinations[element].bits != 8 * size)
            return loads[1];
    }
    return loads[size];
}

static bool loads_parameter(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_LD && instruction->space == FPV_SPACE_PARAM &&
           fpv_is_immediate(instruction->sources[0]) && instruction->sources[0].bits == 64;
}

FpvHandler FPV_SIMD_NAME(fpv_memory_handler)(const FpvInstruction *instruction)
{
    const FpvHandler general = sized_for(instruction).run;
    if ((general != load_4 && general != load_8) || instruction->destination_count != 1)
        return general;
    if (loads_parameter(instruction))
        return general == load_4 ? load_parameter_4 : load_parameter_8;
#ifdef __AVX512F__
    if (general == load_4 && instruction->space == FPV_SPACE_SHARED && instruction->sources[0].bits == 32 &&
        instruction->order == FPV_ORDER_WEAK)
        return load_nearby_shared_words;
#endif
    return general;
}

FpvMover FPV_SIMD_NAME(fpv_memory_mover)(const FpvInstruction *instruction)
{
    return loads_parameter(instruction) ? NULL : sized_for(instruction).move;
}
