/* A launch: its blocks on all cores, or one at a time where they interact. */
#include "base/crew.h"
#include "base/interrupt.h"
#include "emu/control.h"
#include "emu/journal.h"
#include "emu/ops/order.h"
#include "emu/script.h"

#include <stdlib.h>

/* No more threads are resident on an H100, so a kernel that needs more at once hangs there too. */
enum { MAX_RESIDENT_THREADS = 132 * 2048, YIELD_COST = 64, CHUNKS_PER_WORKER = 64, MAX_CHUNK = 256 };
enum { MOST_WAITING_OUT_OF_ORDER = 64, SEATS = 8, WAITS_IN_SEAT = 16 };

/* Less work than this is done before a second thread could make much of it. */
enum { LEAST_SHARED_US = 1000 };

/* Seconds of the exact run, and enough besides for one thread to work through all the data. */
enum { BASE_BUDGET = 1 << 26, BUDGET_PER_ELEMENT = 64 };

uint64_t fpv_instruction_budget(const FpvMachine *machine)
{
    const uint64_t given = machine->options.max_instructions;
    return given ? MIN(given, (uint64_t)INT64_MAX)
                 : BASE_BUDGET + BUDGET_PER_ELEMENT * machine->element_count;
}

static uint64_t turn_count(const FpvMachine *machine)
{
    const GArray *sample = machine->options.blocks;
    return sample ? sample->len : machine->block_count;
}

static uint64_t index_of_turn(const FpvMachine *machine, uint64_t turn)
{
    const unsigned schedule = machine->options.schedule;
    if (machine->scripting == FPV_SCRIPTING_PLAYS)
        return fpv_script_plays_backward(machine) ? machine->block_count - 1 - turn : turn;
    return schedule == FPV_SCHEDULE_INTERLEAVED && machine->code->blocks_poll
               ? turn
               : fpv_order_turn(schedule, 0, turn, turn_count(machine));
}

static int compare_numbers(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* A cluster runs whole, in the turn of the first of its blocks that is to run. */
static bool leads_cluster(const FpvMachine *machine, uint64_t number)
{
    const GArray *sample = machine->options.blocks;
    for (unsigned rank = 0;; rank++) {
        const uint64_t member = fpv_cluster_member(machine, number, rank);
        if (member == number)
            return true;
        if (!sample || bsearch(&member, sample->data, sample->len, sizeof member, compare_numbers))
            return false;
    }
}

/* Whether the block with that index among those of the launch, or of the sample, should start a cluster. */
static bool block_at(uint64_t *number, const FpvMachine *machine, uint64_t index)
{
    const GArray *sample = machine->options.blocks;
    *number = sample ? g_array_index(sample, uint64_t, index) : index;
    if (!leads_cluster(machine, *number))
        return false;
    FPV_EACH_TOOL(tool, machine)
        if (tool->wants_block && !tool->wants_block(tool->context, machine, *number))
            return false;
    return true;
}

static void report_progress(const FpvMachine *machine, uint64_t turn)
{
    fpv_progress(machine->device.progress,
                 machine->options.activity ? machine->options.activity : "emulating",
                 (double)turn / (double)turn_count(machine));
}

/* Starts a cluster in *slot, which is made on first use. Returns false if the run is to stop. */
static bool start(FpvBlock **slot, FpvMachine *machine, unsigned worker, uint64_t number)
{
    GError *error = NULL;
    if (fpv_interruption())
        fpv_fail(&error, FPV_ERROR_DEVICE, "interrupted");
    if (error || (!*slot && !(*slot = fpv_cluster_new(machine, worker, &error)))) {
        fpv_journal_stop(machine->journal, error, number);
        return false;
    }
    fpv_cluster_start(*slot, number);
    return true;
}

static FpvBlockStatus resume(FpvBlock *block, unsigned others_waiting)
{
    /* So that the time to give up on a deadlock does not grow with the number of blocks in it. */
    block->control->yield_cost = YIELD_COST * (1 + others_waiting);
    return fpv_cluster_resume(block);
}

/* Independent blocks, which workers take in chunks. Unless the last launch has shown that to pay, the calling
 * thread begins alone, since waking another costs more than a small launch does. */
typedef struct FpvSharing {
    FpvMachine *machine;
    unsigned workers;
    uint64_t count, chunk, next; /* turns; the last is atomic */
    /* The first worker's. */
    gint64 start_us;
    uint64_t begun;
    FpvCrew crew; /* of size 0 until it is called */
} FpvSharing;

static void take_turns(void *context, unsigned worker)
{
    FpvSharing *sharing = context;
    FpvMachine *machine = sharing->machine;
    FpvBlock *block = NULL;
    for (uint64_t first = 0;
         !fpv_journal_is_stopped(machine->journal) &&
         (first = __atomic_fetch_add(&sharing->next, sharing->chunk, __ATOMIC_RELAXED)) < sharing->count;) {
        report_progress(machine, first);
        for (uint64_t turn = first, number = 0; turn < MIN(first + sharing->chunk, sharing->count); turn++) {
            if (!block_at(&number, machine, index_of_turn(machine, turn)))
                continue;
            if (!start(&block, machine, worker, number))
                break;
            if (worker == 0 && !sharing->begun++) {
                block->control->sharing = sharing;
                sharing->start_us = g_get_monotonic_time();
            }
            if (resume(block, 0) == FPV_BLOCK_STOPPED)
                break;
            fpv_grid_consider_help(block->control->sharing);
        }
    }
    fpv_cluster_free(block);
}

static void call_help_if_worthwhile(FpvSharing *sharing, uint64_t left)
{
    if (sharing->machine->code->block_us * (double)left < LEAST_SHARED_US)
        return;
    sharing->crew = (FpvCrew){ take_turns, sharing, .size = (unsigned)MIN(sharing->workers - 1, left) };
    fpv_crew_call(&sharing->crew);
}

void fpv_grid_consider_help(FpvSharing *sharing)
{
    if (!sharing || sharing->workers == 1)
        return;
    sharing->machine->code->block_us =
        (double)(g_get_monotonic_time() - sharing->start_us) / (double)sharing->begun;
    if (!sharing->crew.size && sharing->next < sharing->count)
        call_help_if_worthwhile(sharing, sharing->count - sharing->next);
}

static int by_number(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return compare_numbers(&((const FpvBlock *)a)->number, &((const FpvBlock *)b)->number);
}

/* In order, so that one round ends a chain in which each block waits for the one before. */
static void resume_waiting_blocks(GQueue *waiting)
{
    g_queue_sort(waiting, by_number, NULL);
    for (unsigned left = waiting->length; left > 0; left--) {
        FpvBlock *block = g_queue_pop_head(waiting);
        FpvBlockStatus status = FPV_BLOCK_PAUSED;
        while (status == FPV_BLOCK_PAUSED)
            status = resume(block, waiting->length);
        if (status == FPV_BLOCK_WAITING)
            g_queue_push_tail(waiting, block);
        else
            fpv_cluster_free(block);
    }
}

/* The blocks that have yet to start. A GPU starts them roughly in order, and chained scans rely on that. So
 * once a schedule has left many waiting, the rest come in order. */
typedef struct {
    uint64_t turn;
    GHashTable *started; /* NULL, or the indices that the schedule had chosen by then */
    uint64_t cursor;
} Starter;

static uint64_t next_index(Starter *starter, const FpvMachine *machine, unsigned waiting)
{
    if (!starter->started && waiting >= MOST_WAITING_OUT_OF_ORDER) {
        starter->started = g_hash_table_new(NULL, NULL);
        for (uint64_t turn = 0; turn < starter->turn; turn++)
            g_hash_table_add(starter->started, GSIZE_TO_POINTER(index_of_turn(machine, turn)));
    }
    const uint64_t turn = starter->turn++;
    if (!starter->started)
        return index_of_turn(machine, turn);
    while (g_hash_table_contains(starter->started, GSIZE_TO_POINTER(starter->cursor)))
        starter->cursor++;
    return starter->cursor++;
}

/* The blocks that take turns. With several seats, one that waits goes on as soon as it can, and so shows
 * whether it has waited for all that it needs. */
typedef struct {
    /* Those that have not ended come first, by age; the rest are for reuse, or NULL. */
    FpvBlock *blocks[SEATS];
    unsigned count, taken;
} Seats;

static void give_turn(Seats *seats, unsigned seat, GQueue *waiting)
{
    FpvBlock *block = seats->blocks[seat];
    const FpvBlockStatus status = resume(block, 0);
    if (status == FPV_BLOCK_PAUSED ||
        (status == FPV_BLOCK_WAITING && seats->count > 1 && block->control->waits < WAITS_IN_SEAT))
        return;
    if (status == FPV_BLOCK_WAITING)
        g_queue_push_tail(waiting, g_steal_pointer(&block));
    for (seats->taken--; seat < seats->taken; seat++)
        seats->blocks[seat] = seats->blocks[seat + 1];
    seats->blocks[seats->taken] = block;
}

/* A block that waits long for another is set aside. Those get their turns when no others can. */
static void run_in_turn(FpvMachine *machine)
{
    const uint64_t count = turn_count(machine);
    const bool mingles = machine->options.schedule != FPV_SCHEDULE_FORWARD && machine->code->blocks_poll;
    GQueue waiting = G_QUEUE_INIT;
    Seats seats = { .count = mingles ? SEATS : 1 };
    Starter starter = { 0 };
    while ((starter.turn < count || seats.taken || waiting.length) &&
           !fpv_journal_is_stopped(machine->journal)) {
        const unsigned older = seats.taken;
        if (starter.turn < count && seats.taken < seats.count &&
            (waiting.length + seats.taken + 1) * machine->cluster_blocks * machine->block_threads <=
                MAX_RESIDENT_THREADS) {
            report_progress(machine, starter.turn);
            uint64_t number = 0;
            if (block_at(&number, machine, next_index(&starter, machine, waiting.length)) &&
                start(&seats.blocks[seats.taken], machine, 0, number))
                give_turn(&seats, seats.taken++, &waiting);
        } else if (!seats.taken) {
            resume_waiting_blocks(&waiting);
        }
        /* The youngest first, so that each takes a step between that step and the next of the one before. */
        for (unsigned seat = older; seat-- > 0 && !fpv_journal_is_stopped(machine->journal);)
            give_turn(&seats, seat, &waiting);
    }
    g_clear_pointer(&starter.started, g_hash_table_unref);
    for (unsigned seat = 0; seat < seats.count; seat++)
        fpv_cluster_free(seats.blocks[seat]);
    g_queue_clear_full(&waiting, (GDestroyNotify)fpv_cluster_free);
}

void fpv_grid_run(FpvMachine *machine)
{
    if (machine->one_block_at_a_time || machine->code->blocks_interact) {
        run_in_turn(machine);
        return;
    }
    const uint64_t count = turn_count(machine);
    const unsigned workers = machine->options.threads;
    FpvSharing sharing = { machine, workers, count,
                           .chunk = CLAMP(count / workers / CHUNKS_PER_WORKER, 1, MAX_CHUNK) };
    call_help_if_worthwhile(&sharing, count - MIN(count, 1));
    take_turns(&sharing, 0);
    fpv_crew_dismiss(&sharing.crew);
}
