/* Finds loops that retry a compare-and-swap until it succeeds: `do { ... } while (assumed != old)`. */
#include "plan/plan.h"

/* For each web, the fewest moves by which what `origin` writes gets there, or FPV_NOWHERE. */
static uint32_t *moves_from(const FpvGraph *graph, const FpvStep *origin)
{
    uint32_t *moves = g_new(uint32_t, graph->webs->len);
    memset(moves, 0xff, graph->webs->len * sizeof *moves);
    moves[fpv_operand_web(graph, origin, 0)] = 0;
    for (bool changed = true; changed;) {
        changed = false;
        FPV_EACH_STEP(step, graph->code) {
            if (step->instruction->opcode != FPV_OP_MOV)
                continue;
            const uint32_t to = fpv_operand_web(graph, step, 0), from = fpv_source_web(graph, step, 0);
            if (to != FPV_NOWHERE && from != FPV_NOWHERE && moves[from] != FPV_NOWHERE &&
                moves[from] + 1 < moves[to]) {
                moves[to] = moves[from] + 1;
                changed = true;
            }
        }
    }
    return moves;
}

static uint32_t moves_to(const FpvGraph *graph, const uint32_t *moves, const FpvStep *step, unsigned source)
{
    const uint32_t web = fpv_source_web(graph, step, source);
    return web == FPV_NOWHERE ? FPV_NOWHERE : moves[web];
}

/* Loops are laid out in one piece, so what follows the test and its branch is outside. */
static bool is_read_after(const FpvGraph *graph, const uint32_t *moves, const FpvStep *test)
{
    FPV_EACH_STEP(step, graph->code) {
        const bool counts = step > test && step->instruction->opcode != FPV_OP_MOV;
        for (unsigned source = 0; counts && source < step->instruction->source_count; source++) {
            if (moves_to(graph, moves, step, source) != FPV_NOWHERE)
                return true;
        }
    }
    return false;
}

/* The load in a loop that fetches afresh what the swap is to expect, or NULL. */
static const FpvStep *reloader(const FpvGraph *graph, const FpvStep *swap)
{
    const FpvStep *load = fpv_producer(graph, swap, 1);
    if (!load || load->instruction->opcode != FPV_OP_LD || load->instruction->space == FPV_SPACE_PARAM ||
        load->instruction->destination_count != 1)
        return NULL;
    g_autofree uint8_t *after = fpv_graph_reach(graph, graph->node_of_step[swap->index], FPV_NOWHERE);
    return after[graph->node_of_step[load->index]] ? load : NULL;
}

/* Of the two operands of the loop's test, the one just returned is the one fewer moves from the swap. */
static void plan_retry_loop(const FpvGraph *graph, const FpvStep *swap)
{
    g_autofree uint32_t *moves = moves_from(graph, swap);
    const FpvStep *feeder = moves_to(graph, moves, swap, 1) != FPV_NOWHERE ? swap : reloader(graph, swap);
    if (!feeder)
        return;
    /* A loop that tests the swap in some other way is still one that retries. */
    if (feeder == swap) {
        fpv_plan(swap)->retries = true;
        fpv_plan(swap)->returns = false;
    }
    g_autofree uint32_t *expected = moves_from(graph, feeder);
    FPV_EACH_STEP(test, graph->code) {
        FpvPlan *plan = fpv_plan(test);
        if (test->instruction->opcode != FPV_OP_SETP || plan->part_count ||
            test->instruction->variant > FPV_CMP_NE)
            continue;
        const uint32_t first = moves_to(graph, moves, test, 0), second = moves_to(graph, moves, test, 1);
        if (MIN(first, second) != FPV_NOWHERE &&
            moves_to(graph, expected, test, second >= first) != FPV_NOWHERE) {
            plan->retries = fpv_plan(swap)->retries = true;
            plan->returned = second < first;
            fpv_plan(swap)->returns = is_read_after(graph, moves, test);
        }
    }
}

void fpv_plan_retry_loops(const FpvAnalysis *analysis)
{
    const FpvGraph *graph = analysis->graph;
    FPV_EACH_STEP(step, graph->code) {
        const FpvInstruction *instruction = step->instruction;
        if (instruction->opcode != FPV_OP_ATOM)
            continue;
        for (unsigned index = 0; index < instruction->destination_count; index++) {
            const uint32_t web = fpv_operand_web(graph, step, index);
            fpv_plan(step)->returns |= web != FPV_NOWHERE && fpv_web(graph, web)->read_count;
        }
        if (instruction->variant == FPV_ATOMIC_CAS && fpv_plan(step)->returns)
            plan_retry_loop(graph, step);
    }
}
