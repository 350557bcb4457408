/* The order in which threads reach each place with atomics, which is all that decides what those return. */
#include "emu/journal.h"
#include "emu/ops/order.h"
#include "tools/memcheck/state.h"

/* Of one place, in a hash table's pointer. Hashes stand for threads, and for what has come before. */
typedef union {
    void *pointer;
    struct {
        uint64_t history : 36, first_thread : 24, is_contended : 1, kinds : FPV_DRAW_KINDS;
    };
} Queue;

/* What a lock swaps in is the same for all, and what a list does is each thread's own. */
static FpvDrawKind kind_of(const FpvInstruction *atomic)
{
    const FpvAtomic kind = atomic->variant;
    return kind == FPV_ATOMIC_ADD || kind == FPV_ATOMIC_INC || kind == FPV_ATOMIC_DEC ||
                   (kind == FPV_ATOMIC_EXCH && !fpv_is_immediate(atomic->sources[1]))
               ? FPV_DRAW_TICKET
               : FPV_DRAW_CLAIM;
}

/* Cooperative groups draw only to make barriers. */
static bool draws(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_ATOM && instruction->destination_count > 0 &&
           fpv_is_register(instruction->destinations[0]) && !instruction->is_of_groups;
}

GHashTable *fpv_queues_new(const FpvCode *code)
{
    for (const FpvStep *step = code->steps; step < code->steps + code->step_count; step++)
        if (draws(step->instruction))
            return g_hash_table_new(NULL, NULL);
    return NULL;
}

static bool only_reads(const FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    const FpvInstruction *atomic = step->instruction;
    return (atomic->variant == FPV_ATOMIC_ADD || atomic->variant == FPV_ATOMIC_OR) &&
           !fpv_types[atomic->type].is_float && fpv_source(warp, step, 1, lane) == 0;
}

/* Places themselves are left out of the digests, since each build lays out its own memory. Blocks with
 * atomics on global memory run one at a time. */
void fpv_memcheck_draw(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const FpvBlock *block = warp->block;
    const FpvBlockCheck *check = fpv_block_check(block);
    const bool is_shared = access->region->space == FPV_SPACE_SHARED;
    if (!check->queues || (!is_shared && access->region->allocation < 0))
        return;
    GHashTable *queues = is_shared ? check->queues : check->checker->queues;
    FpvDraws *all = &check->checker->new_draws;
    const FpvDrawKind kind = kind_of(step->instruction);
    uint64_t digest = 0;
    unsigned contended = 0;
    FPV_ALL_LANES(turn) {
        const unsigned lane = fpv_atomic_turn(warp, turn);
        if (!(access->lanes & fpv_lane_bit(lane)) || only_reads(warp, step, lane))
            continue;
        void *place = fpv_access_bytes(access, lane);
        const uint64_t thread = fpv_mix_bits((block->number << 10 | warp->index * FPV_WARP_SIZE | lane) + 1);
        Queue queue = { 0 };
        if (!g_hash_table_lookup_extended(queues, place, NULL, &queue.pointer))
            queue.first_thread = thread >> 40;
        queue.is_contended |= queue.first_thread != thread >> 40;
        queue.history = fpv_mix_bits(queue.history + thread) >> 28;
        if (draws(step->instruction)) {
            queue.kinds |= 1U << kind;
            digest += fpv_mix_bits(queue.history + (block->machine->launch_number << 36));
        }
        contended |= queue.is_contended ? queue.kinds : 0;
        g_hash_table_insert(queues, place, queue.pointer);
    }
    __atomic_fetch_add(&all->digests[kind], digest, __ATOMIC_RELAXED);
    __atomic_fetch_or(&all->contended, contended, __ATOMIC_RELAXED);
}

/* A load, or an atomic that takes what is there and adds nothing to it. */
static bool takes_total(const FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    const FpvInstruction *read = step->instruction;
    return read->opcode == FPV_OP_LD ||
           (draws(read) && (read->variant == FPV_ATOMIC_EXCH ||
                            (read->variant == FPV_ATOMIC_ADD && fpv_source(warp, step, 1, lane) == 0)));
}

/* Atomics never race with each other, but a ticket says nothing of an addition that no fence has put before
 * it. */
void fpv_memcheck_take_total(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const FpvRegionCheck *cells = fpv_region_check(access->region);
    const uint32_t launch_serial = fpv_block_check(warp->block)->checker->launch_serial;
    FPV_EACH_LANE(lane, access->region->space == FPV_SPACE_GLOBAL && cells->others ? access->lanes : 0) {
        const FpvStamp now = fpv_stamp_now(warp, step, lane, FPV_TOUCH_ATOMIC_READ);
        const FpvStamp *others = cells->others[(access->start + access->offset[lane]) >> cells->shift];
        for (unsigned slot = 0; slot < 2 && takes_total(warp, step, lane); slot++) {
            const FpvStamp earlier = others[slot];
            if (earlier.block < launch_serial || earlier.block == now.block ||
                earlier.touch != FPV_TOUCH_ATOMIC_WRITE)
                continue;
            const FpvInstruction *addition = warp->block->code->steps[earlier.step].instruction;
            if (fpv_is_rounding_atomic(addition) && addition->variant == FPV_ATOMIC_ADD && !draws(addition) &&
                !fpv_is_ordered_by_channel(warp, earlier, now, FPV_SPACE_GLOBAL))
                fpv_warp_warn(
                    warp, step, FPV_TOPIC_NO_FENCE,
                    "this reads a total that another block's atomicAdd may not have reached yet; put "
                    "__threadfence() between that addition and the ticket or flag that tells of it");
        }
    }
}

void fpv_draws_end_launch(FpvChecker *checker, bool is_undone)
{
    if (is_undone)
        checker->new_draws = checker->draws;
    checker->draws = checker->new_draws;
    g_hash_table_remove_all(checker->queues);
}

FpvDraws fpv_checker_draws(const FpvChecker *checker)
{
    return checker->draws;
}
