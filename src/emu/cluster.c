/* The blocks of a cluster, and their warps, taking turns. */
#include "emu/control.h"
#include "emu/cues.h"
#include "emu/journal.h"
#include "emu/ops/order.h"

enum { YIELDS_BEFORE_WAITING = 4, PAUSES = 16 };

FpvBlock *fpv_cluster_new(FpvMachine *machine, unsigned worker, GError **error)
{
    FpvBlock **cluster = g_new0(FpvBlock *, machine->cluster_blocks + 1);
    for (unsigned rank = 0; rank < machine->cluster_blocks; rank++) {
        if ((cluster[rank] = fpv_block_new(machine, worker, cluster, rank, error)))
            continue;
        while (rank-- > 0)
            fpv_block_free(cluster[rank]);
        g_free(cluster);
        return NULL;
    }
    return cluster[0];
}

void fpv_cluster_free(FpvBlock *first)
{
    g_autofree FpvBlock **cluster = first ? first->cluster : NULL;
    for (unsigned rank = 0; cluster && cluster[rank]; rank++)
        fpv_block_free(cluster[rank]);
}

uint64_t fpv_cluster_member(const FpvMachine *machine, uint64_t number, unsigned rank)
{
    if (machine->cluster_blocks == 1)
        return number;
    unsigned at[3], within[3];
    fpv_split_index(at, number, machine->grid);
    fpv_split_index(within, rank, machine->cluster);
    uint64_t member = 0;
    for (unsigned axis = 3; axis-- > 0;)
        member = member * machine->grid[axis] + at[axis] - at[axis] % machine->cluster[axis] + within[axis];
    return member;
}

static void allow_pauses(FpvBlock *block)
{
    const bool interleaves = block->machine->options.schedule == FPV_SCHEDULE_INTERLEAVED;
    for (unsigned index = 0; interleaves && index < block->warp_count; index++)
        block->warps[index].control->pauses_left = PAUSES;
}

void fpv_cluster_start(FpvBlock *first, uint64_t number)
{
    FPV_EACH_IN_CLUSTER(block, first) {
        fpv_block_start(block, fpv_cluster_member(block->machine, number, block->rank));
        allow_pauses(block);
    }
}

/* A mask that names lanes which cannot come is a fault of its own, and the run goes on to report it. */
static bool forsake_members(FpvBlock *block)
{
    for (unsigned index = 0; index < block->warp_count; index++) {
        if (fpv_warp_forsake(&block->warps[index]))
            return true;
    }
    return false;
}

/* Blames a wait for lanes, if there is one, since that is what keeps the others from their barrier. Returns
 * false if the block has ended. */
static bool report_deadlock(FpvBlock *block)
{
    FpvWarp *blamed_warp = NULL;
    const FpvPath *blamed = NULL;
    for (FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        for (unsigned index = 0; index < warp->control->path_count; index++) {
            const FpvPath *path = &warp->control->paths[index];
            if (!blamed || (path->state == FPV_PATH_GATHERING && blamed->state != FPV_PATH_GATHERING)) {
                blamed = path;
                blamed_warp = warp;
            }
        }
    }
    if (!blamed)
        return false;
    fpv_warp_fail(blamed_warp, blamed->at, (unsigned)__builtin_ctz(blamed->lanes), FPV_ERROR_DEVICE,
                  blamed->state == FPV_PATH_GATHERING
                      ? "deadlock: %s waits for lanes of its warp that never reach it"
                      : "deadlock: %s waits at a barrier for threads that never reach it",
                  blamed->at->instruction->spelling);
    return true;
}

static FpvWarp *warp_of_turn(FpvBlock *block, unsigned turn)
{
    return &block->warps[fpv_order_turn(block->machine->options.schedule, block->number, turn,
                                        block->warp_count)];
}

/* Where it waits for memory to change, or NULL. */
static const FpvStep *spinning_at(const FpvWarp *warp)
{
    for (unsigned index = 0; index < warp->control->path_count; index++)
        if (warp->control->paths[index].state == FPV_PATH_YIELDED)
            return warp->control->paths[index].at;
    return NULL;
}

/* Warps that wait only for each other, as those of a tile do, go on before later warps have their turn. In
 * step with those they would seem to be ordered with them, wherever all meet at one flag. */
static void run_ahead(FpvBlock *block, unsigned last_turn)
{
    struct FpvBlockControl *control = block->control;
    const unsigned yields = control->yields;
    for (bool has_moved = true; has_moved && !block->error;) {
        has_moved = false;
        for (unsigned turn = 0; turn <= last_turn && control->runs_ahead_left && !block->error; turn++) {
            FpvWarp *warp = warp_of_turn(block, turn);
            const FpvStep *before = spinning_at(warp);
            if (!before)
                continue;
            control->runs_ahead_left--;
            fpv_warp_run(warp);
            has_moved |= spinning_at(warp) != before;
        }
    }
    control->yields = yields;
}

/* What a turn for each warp of a cluster has shown. */
typedef struct {
    bool has_moved, lives, has_paused;
    unsigned yields;
} Round;

/* Returns false if the run is to stop. */
static bool give_turns(Round *round, FpvBlock *block)
{
    for (unsigned turn = 0; turn < block->warp_count; turn++) {
        FpvWarp *warp = warp_of_turn(block, turn);
        round->has_moved |= warp->alive && fpv_warp_run(warp);
        if (G_UNLIKELY(block->control->yields))
            run_ahead(block, turn);
        if (block->error || fpv_journal_is_stopped(block->machine->journal))
            return false;
    }
    bool lives = false;
    for (unsigned index = 0; index < block->warp_count; index++)
        lives |= block->warps[index].alive != 0;
    round->lives |= lives;
    round->has_moved |= lives && fpv_barriers_release(block);
    round->has_paused |= block->control->has_paused;
    round->yields += block->control->yields;
    return true;
}

static bool any_block(FpvBlock *first, bool (*succeeds)(FpvBlock *block))
{
    FPV_EACH_IN_CLUSTER(block, first)
        if (succeeds(block))
            return true;
    return false;
}

static FpvBlockStatus run_warps(FpvBlock *first)
{
    const FpvMachine *machine = first->machine;
    const unsigned size = machine->cluster_blocks;
    FPV_EACH_IN_CLUSTER(block, first) {
        block->control->yields = 0;
        block->control->has_paused = block->control->has_polled = false;
    }
    for (;;) {
        Round round = { 0 };
        for (unsigned turn = 0; turn < size; turn++) {
            const uint64_t rank =
                size == 1 ? 0 : fpv_order_turn(machine->options.schedule, first->number, turn, size);
            if (!give_turns(&round, first->cluster[rank]))
                return FPV_BLOCK_STOPPED;
        }
        if (!round.lives)
            return FPV_BLOCK_FINISHED;
        if (!round.has_moved && !any_block(first, forsake_members)) {
            any_block(first, report_deadlock);
            return FPV_BLOCK_STOPPED;
        }
        if (!first->code->blocks_interact)
            continue;
        if (round.has_paused)
            return FPV_BLOCK_PAUSED;
        if (first->control->has_polled && round.yields > YIELDS_BEFORE_WAITING * first->warp_count * size) {
            first->control->waits++;
            FPV_EACH_IN_CLUSTER(block, first)
                allow_pauses(block);
            return FPV_BLOCK_WAITING;
        }
    }
}

FpvBlockStatus fpv_cluster_resume(FpvBlock *first)
{
    const FpvMachine *machine = first->machine;
    FpvBlockStatus status = FPV_BLOCK_FINISHED;
    if (machine->scripting == FPV_SCRIPTING_PLAYS)
        fpv_script_play(first);
    else
        status = run_warps(first);
    if (status == FPV_BLOCK_FINISHED && machine->scripting == FPV_SCRIPTING_RECORDS)
        fpv_script_keep(first);
    FPV_EACH_IN_CLUSTER(block, first) {
        if (status == FPV_BLOCK_FINISHED)
            FPV_CALL_TOOLS(machine, end_block, block);
        if (block->error) {
            fpv_journal_stop(machine->journal, g_steal_pointer(&block->error), block->number);
            status = FPV_BLOCK_STOPPED;
        }
    }
    return status;
}
