/* Finds loops that retry a compare-and-swap until it succeeds: `do { ... } while (assumed != old)`. */
#include "plan/passes.h"

/* For each web, the fewest moves by which what `origin` writes gets there, or FPV_NOWHERE. */
static unsigned *moves_from(const FpvAnalysis *analysis, const FpvPlan *origin)
{
    unsigned *moves = g_new(unsigned, analysis->webs->len);
    memset(moves, 0xff, analysis->webs->len * sizeof *moves);
    moves[origin->destinations[0]->index] = 0;
    for (bool changed = true; changed;) {
        changed = false;
        FPV_EACH_PLAN(plan, analysis) {
            if (plan->instruction->opcode != FPV_OP_MOV)
                continue;
            const FpvWeb *to = plan->destinations[0], *from = plan->sources[0];
            if (to && from && moves[from->index] != FPV_NOWHERE &&
                moves[from->index] + 1 < moves[to->index]) {
                moves[to->index] = moves[from->index] + 1;
                changed = true;
            }
        }
    }
    return moves;
}

static unsigned moves_to(const unsigned *moves, const FpvPlan *plan, unsigned source)
{
    const FpvWeb *web = plan->sources[source];
    return web ? moves[web->index] : FPV_NOWHERE;
}

/* Loops are laid out in one piece, so what follows the test and its branch is outside. */
static bool is_read_after(const FpvAnalysis *analysis, const unsigned *moves, const FpvPlan *test)
{
    FPV_EACH_PLAN(plan, analysis) {
        const bool counts = plan > test && plan->instruction->opcode != FPV_OP_MOV;
        for (unsigned source = 0; counts && source < plan->instruction->source_count; source++) {
            if (moves_to(moves, plan, source) != FPV_NOWHERE)
                return true;
        }
    }
    return false;
}

/* The load in a loop that fetches afresh what the swap is to expect, or NULL. */
static const FpvPlan *reloader(const FpvAnalysis *analysis, const FpvPlan *swap)
{
    const FpvPlan *load = fpv_producer(swap, 1);
    if (!load || load->instruction->opcode != FPV_OP_LD || load->instruction->space == FPV_SPACE_PARAM ||
        load->instruction->destination_count != 1)
        return NULL;
    g_autofree bool *after = fpv_graph_reach(analysis->flat->graph, swap->node, FPV_NOWHERE);
    return after[load->node] ? load : NULL;
}

/* Of the two operands of the loop's test, the one just returned is the one fewer moves from the swap. */
static void plan_retry_loop(const FpvAnalysis *analysis, FpvPlan *swap)
{
    g_autofree unsigned *moves = moves_from(analysis, swap);
    const FpvPlan *feeder = moves_to(moves, swap, 1) != FPV_NOWHERE ? swap : reloader(analysis, swap);
    if (!feeder)
        return;
    /* A loop that tests the swap in some other way is still one that retries. */
    if (feeder == swap) {
        swap->retries = true;
        swap->returns = false;
    }
    g_autofree unsigned *expected = moves_from(analysis, feeder);
    FPV_EACH_PLAN(test, analysis) {
        if (test->instruction->opcode != FPV_OP_SETP || test->part_count ||
            (test->instruction->variant != FPV_CMP_EQ && test->instruction->variant != FPV_CMP_NE))
            continue;
        const unsigned first = moves_to(moves, test, 0), second = moves_to(moves, test, 1);
        if (MIN(first, second) != FPV_NOWHERE && moves_to(expected, test, second >= first) != FPV_NOWHERE) {
            test->retries = swap->retries = true;
            test->returned = second < first;
            swap->returns = is_read_after(analysis, moves, test);
        }
    }
}

void fpv_plan_retry_loops(const FpvAnalysis *analysis)
{
    FPV_EACH_PLAN(plan, analysis) {
        const FpvInstruction *instruction = plan->instruction;
        if (instruction->opcode != FPV_OP_ATOM)
            continue;
        for (unsigned index = 0; index < instruction->destination_count; index++)
            plan->returns |= plan->destinations[index] && plan->destinations[index]->read_count;
        if (instruction->variant == FPV_ATOMIC_CAS && plan->returns)
            plan_retry_loop(analysis, plan);
    }
}
