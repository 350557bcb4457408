/* Where a clock has a say in what a program does. A wait that backs off reads one only to choose how long
 * to sleep, which is nothing here. */
#include "plan/passes.h"

typedef struct {
    const FpvAnalysis *analysis;
    const unsigned *joins; /* by node */
    bool *is_timed;        /* by web */
    bool has_changed;
} TimeSearch;

static bool reads_clock(const FpvInstruction *instruction)
{
    return instruction->source_count && instruction->sources[0].kind == FPV_OPERAND_SPECIAL &&
           instruction->sources[0].value == FPV_SPECIAL_CLOCK;
}

static bool is_timed(const TimeSearch *search, const FpvWeb *web)
{
    return web && search->is_timed[web->index];
}

/* For an instruction that the clock has a say in. Returns false if it does more than write registers. */
static bool time_results(TimeSearch *search, const FpvPlan *plan)
{
    for (unsigned index = 0; index < plan->instruction->destination_count; index++) {
        const FpvWeb *web = plan->destinations[index];
        if (web && !search->is_timed[web->index])
            search->has_changed = search->is_timed[web->index] = true;
    }
    return fpv_op_has(plan->instruction->opcode, FPV_PURE) || plan->instruction->opcode == FPV_OP_BRA;
}

static bool time_paths(TimeSearch *search, const FpvPlan *branch)
{
    const FpvFlatCode *flat = search->analysis->flat;
    g_autofree bool *controls = fpv_graph_reach(flat->graph, branch->node, search->joins[branch->node]);
    FPV_EACH_PLAN(plan, search->analysis)
        if (controls[plan->node] && !time_results(search, plan))
            return false;
    return true;
}

static bool reads_timed(const TimeSearch *search, const FpvPlan *plan)
{
    bool reads = is_timed(search, plan->guard);
    for (unsigned index = 0; index < plan->instruction->source_count; index++)
        reads |= is_timed(search, plan->sources[index]);
    return reads;
}

static bool compares(const FpvPlan *plan)
{
    return plan->instruction->opcode == FPV_OP_SETP;
}

/* Follows what is timed. Returns whether it reaches memory or other threads, or decides whether anything
 * does. */
static bool escapes(TimeSearch *search, bool passes_comparisons)
{
    for (search->has_changed = true; search->has_changed;) {
        search->has_changed = false;
        FPV_EACH_PLAN(plan, search->analysis)
            if (reads_timed(search, plan) && (passes_comparisons || !compares(plan)) &&
                !(plan->instruction->opcode == FPV_OP_BRA ? time_paths : time_results)(search, plan))
                return true;
    }
    return false;
}

void fpv_narrow_clock_doubts(FpvProgram *program)
{
    if (!fpv_program_has(program, reads_clock))
        return;
    g_autoptr(FpvAnalysis) analysis = fpv_analysis_new(program, NULL, NULL);
    int64_t work_left = INT64_MAX;
    g_autofree unsigned *joins =
        fpv_graph_dominators(analysis->flat->graph, analysis->flat->end_node, FPV_BACKWARD, &work_left);
    g_autofree bool *timed = g_new0(bool, analysis->webs->len + 1);
    TimeSearch times = { analysis, joins, timed, false };
    const char *doubt = NULL;
    FPV_EACH_PLAN(plan, analysis) {
        if (!reads_clock(plan->instruction))
            continue;
        doubt = plan->instruction->doubt;
        time_results(&times, plan);
    }
    if (escapes(&times, false))
        return;
    FPV_EACH_PLAN(plan, analysis) {
        FpvInstruction *instruction = (FpvInstruction *)plan->instruction; /* the program's own */
        if (reads_clock(instruction))
            instruction->doubt = NULL;
        if (!compares(plan) || !reads_timed(&times, plan))
            continue;
        g_autofree bool *decided = g_new0(bool, analysis->webs->len + 1);
        TimeSearch outcome = { analysis, joins, decided, false };
        time_results(&outcome, plan);
        if (escapes(&outcome, true))
            instruction->doubt = doubt;
    }
}
