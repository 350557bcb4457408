/* Unrolls short innermost loops whose trips we can count. It peels that many trips off and leaves the loop
 * behind them, for the simplifier to find unreachable, so a wrong count could cost only time. */
#include "optimise/graph.h"

enum {
    MAX_TRIPS = 64,
    MAX_UNROLLED = 1536,
    MAX_GROWTH = 20000,
    MAX_COUNTERS = 8,
    MAX_DEPTH = 6,
    MAX_SOURCES = 4
};

/* A value that the header joins, and that starts as a constant. */
typedef struct {
    FpvOperand value, now, next;
} Counter;

typedef struct {
    const FpvLiveness *mentions;
    Counter counters[MAX_COUNTERS];
    unsigned count;
} TripCounter;

static const FpvInstruction *written_in(const FpvLiveness *mentions, FpvOperand operand, const FpvNode *node)
{
    FPV_EACH_MENTION(mention, mentions, operand.value)
        if (mention->is_write && (!node || mention->node == node->index))
            return mention->instruction;
    return NULL;
}

/* An immediate, or no operand. */
static FpvOperand evaluate(const TripCounter *trial, FpvOperand operand, int depth)
{
    if (!fpv_is_register(operand))
        return fpv_is_immediate(operand) ? operand : FPV_NO_OPERAND;
    for (unsigned i = 0; i < trial->count; i++)
        if (fpv_same_operand(trial->counters[i].value, operand))
            return trial->counters[i].now;
    const FpvInstruction *definition = written_in(trial->mentions, operand, NULL);
    if (depth == MAX_DEPTH || !definition || fpv_is_copy(definition) || !fpv_is_plain(definition) ||
        definition->source_count > MAX_SOURCES)
        return FPV_NO_OPERAND;
    FpvOperand sources[MAX_SOURCES], result = fpv_immediate(0, operand.bits);
    for (unsigned i = 0; i < definition->source_count; i++)
        if (!fpv_is_immediate(sources[i] = evaluate(trial, definition->sources[i], depth + 1)))
            return FPV_NO_OPERAND;
    return fpv_fold_integers(&result.value, definition, sources) ? result : FPV_NO_OPERAND;
}

static void find_counters(TripCounter *trial, const FpvCfg *graph, const FpvLoop *loop)
{
    for (unsigned i = 0; i < loop->header->code->len && trial->count < MAX_COUNTERS; i++) {
        const FpvInstruction *read = FPV_INSTRUCTION(loop->header, i);
        if (!fpv_is_copy(read) || !fpv_is_join(graph, read->sources[0]))
            continue;
        const FpvInstruction *first = written_in(trial->mentions, read->sources[0], loop->preheader);
        const FpvInstruction *again = written_in(trial->mentions, read->sources[0], loop->latch);
        if (!first || !again || !fpv_is_immediate(first->sources[0]))
            continue;
        trial->counters[trial->count++] =
            (Counter){ read->destinations[0], first->sources[0], again->sources[0] };
        if (!fpv_is_immediate(evaluate(trial, again->sources[0], 0)))
            trial->count--;
    }
}

/* How often the header runs before `test` leaves the loop; 0 if we cannot tell. */
static unsigned count_trips(TripCounter trial, const FpvLoop *loop, const FpvNode *test)
{
    for (unsigned trips = 1; trips <= MAX_TRIPS + 1; trips++) {
        FpvOperand holds = evaluate(&trial, test->condition, 0);
        if (!fpv_is_immediate(holds))
            return 0;
        if (!fpv_loop_holds(loop, test->next[!holds.value]))
            return trips;
        const TripCounter before = trial;
        for (unsigned i = 0; i < trial.count; i++)
            trial.counters[i].now = evaluate(&before, before.counters[i].next, 0);
    }
    return 0;
}

static unsigned trips_of(const FpvCfg *graph, const FpvLiveness *mentions, const FpvLoop *loop)
{
    TripCounter trial = { .mentions = mentions };
    find_counters(&trial, graph, loop);
    unsigned trips = 0;
    for (const FpvNode *test = loop->latch; !trips && test != loop->header;) {
        test = test->dominator;
        trips = count_trips(trial, loop, test);
    }
    return trips;
}

/* Returns the header of a copy whose way round leads to `after`. */
static FpvNode *copy_loop(FpvCfg *graph, const FpvLoop *loop, FpvNode *after)
{
    unsigned first = graph->nodes->len, start = loop->header->index;
    for (unsigned n = 0; n < loop->node_count; n++)
        fpv_cfg_add_node(graph, NULL);
    for (unsigned n = 0; n < loop->node_count; n++) {
        const FpvNode *original = FPV_NODE(graph, start + n);
        FpvNode *copy = FPV_NODE(graph, first + n);
        FPV_EACH(FpvInstruction, instruction, original->code)
            fpv_cfg_add_copy(graph, copy, instruction);
        fpv_node_end_like(copy, original);
        for (int k = 0; k < 2 && original->next[k]; k++) {
            FpvNode *next = original->next[k];
            copy->next[k] = next == loop->header         ? after
                            : fpv_loop_holds(loop, next) ? FPV_NODE(graph, first + next->index - start)
                                                         : next;
        }
    }
    return FPV_NODE(graph, first);
}

bool fpv_cfg_unroll(FpvCfg *graph)
{
    g_autoptr(FpvLiveness) mentions = fpv_liveness_of_registers(graph);
    unsigned growth = 0;
    for (unsigned l = 0; l < graph->loops->len && growth < MAX_GROWTH; l++) {
        const FpvLoop *loop = graph->loops->pdata[l];
        unsigned size = 0;
        for (unsigned n = 0; n < loop->node_count && !loop->has_inner; n++)
            size += FPV_NODE(graph, loop->header->index + n)->code->len + 1;
        unsigned trips = size && size <= MAX_UNROLLED ? trips_of(graph, mentions, loop) : 0;
        if (!trips || (trips - 1) * size > MAX_UNROLLED)
            continue;
        for (unsigned i = 0; i < trips; i++)
            loop->preheader->next[0] = copy_loop(graph, loop, loop->preheader->next[0]);
        growth += trips * size;
    }
    return growth > 0;
}
