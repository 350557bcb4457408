/* Which registers real or undecided values can reach, and what a choice that depends on them controls.
 * Whatever is computed from indices, parameters and constants alone needs only its bits. */
#include "plan/passes.h"

/* Other threads reach registers through memory and across the warp. */
static bool is_source_of_shadows(const FpvPlan *plan)
{
    switch (plan->instruction->opcode) {
    case FPV_OP_LD: return plan->instruction->space != FPV_SPACE_PARAM;
    case FPV_OP_SELP: return plan->instruction->doubt || plan->marks_floats;
    case FPV_OP_ATOM: return true;
    default:
        return plan->part_count || plan->marks_floats ||
               fpv_op_has(plan->instruction->opcode, FPV_CROSSES_LANES);
    }
}

static bool meets(const FpvInstruction *instruction)
{
    return fpv_op_has(instruction->opcode, FPV_CROSSES_LANES) && instruction->opcode != FPV_OP_ACTIVEMASK;
}

bool fpv_just_runs(const FpvInstruction *instruction)
{
    return !meets(instruction) && !fpv_op_has(instruction->opcode, FPV_STEERS);
}

/* There is no join across a call, where it might be reached in another frame. Nor is there one where threads
 * meet, since a thread that did or did not wait there is out of step with the others. */
static bool prevents_join(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_CALL || instruction->opcode == FPV_OP_RET || meets(instruction);
}

static bool may_wait(const FpvInstruction *instruction)
{
    return meets(instruction) || fpv_is_poll(instruction) || instruction->opcode == FPV_OP_MBARRIER;
}

static bool any_within(const FpvFlatCode *flat, const bool *nodes, bool (*test)(const FpvInstruction *))
{
    for (unsigned node = 0; node < flat->end_node; node++)
        for (unsigned index = flat->starts[node]; nodes[node] && index < flat->starts[node + 1]; index++)
            if (test(flat->instructions[index]))
                return true;
    return false;
}

bool fpv_is_nudge(const FpvPlan *plan)
{
    enum { SIGN_AND_EXPONENT_BITS = 9 };
    const FpvInstruction *add = plan->instruction;
    return add->opcode == FPV_OP_ADD && !plan->part_count && add->destination_count == 1 &&
           add->source_count == 2 && plan->destinations[0] == plan->sources[0] &&
           add->sources[1].kind == FPV_OPERAND_IMMEDIATE && add->sources[1].bits > SIGN_AND_EXPONENT_BITS &&
           add->sources[1].value >> (add->sources[1].bits - SIGN_AND_EXPONENT_BITS) == 0;
}

/* One of a web's writers among these nodes, if they are all nudges. */
static FpvPlan *only_nudge(const FpvWeb *web, const bool *nodes)
{
    FpvPlan *nudge = NULL;
    for (const GSList *link = web->writers; link; link = link->next) {
        FpvPlan *writer = link->data;
        if (!nodes[writer->node])
            continue;
        if (!fpv_is_nudge(writer))
            return NULL;
        nudge = writer;
    }
    return nudge;
}

/* `join` is the first node that all paths from it pass through, or FPV_NOWHERE. */
static void plan_branch(const FpvAnalysis *analysis, const FpvPlan *plan, unsigned join)
{
    const FpvFlatCode *flat = analysis->flat;
    FpvChoice *choice = plan->choice;
    if (plan->instruction->opcode != FPV_OP_BRA || join == flat->end_node)
        join = FPV_NOWHERE;
    choice->controls = fpv_graph_reach(flat->graph, plan->node, join);
    if (join != FPV_NOWHERE && any_within(flat, choice->controls, prevents_join)) {
        g_free(choice->controls);
        choice->controls = fpv_graph_reach(flat->graph, plan->node, join = FPV_NOWHERE);
    }
    choice->controls[plan->node] |= meets(plan->instruction);
    choice->waits = any_within(flat, choice->controls, may_wait);
    if (join == FPV_NOWHERE)
        return;
    choice->join = &analysis->plans[flat->starts[join]];
    FPV_EACH(FpvWeb, web, analysis->live[join]) {
        if (!fpv_is_written_within(web, choice->controls))
            continue;
        web->is_shadowed = true;
        FpvPlan *nudge = only_nudge(web, choice->controls);
        if (nudge)
            g_ptr_array_add(choice->nudges, nudge);
        else
            g_ptr_array_add(choice->changes, web);
    }
}

/* `joins` is by node, and NULL unless it is for a proof. */
static bool spread(const FpvAnalysis *analysis, FpvPlan *plan, const unsigned *joins)
{
    const bool chooses = joins && fpv_is_shadowed(plan->guard);
    bool reads_shadows = chooses || is_source_of_shadows(plan), changed = false;
    for (unsigned index = 0; index < plan->instruction->source_count; index++)
        reads_shadows |= fpv_is_shadowed(plan->sources[index]);
    for (unsigned index = 0; reads_shadows && index < plan->instruction->destination_count; index++) {
        FpvWeb *web = plan->destinations[index];
        if (web && !web->is_shadowed)
            changed = web->is_shadowed = true;
    }
    if (!chooses || plan->choice)
        return changed;
    plan->choice = g_new0(FpvChoice, 1);
    plan->choice->changes = g_ptr_array_new();
    plan->choice->nudges = g_ptr_array_new();
    if (!fpv_just_runs(plan->instruction))
        plan_branch(analysis, plan, joins[plan->node]);
    return true;
}

void fpv_plan_shadows(const FpvAnalysis *analysis, bool proves)
{
    const FpvFlatCode *flat = analysis->flat;
    int64_t work_left = INT64_MAX;
    g_autofree unsigned *joins =
        proves ? fpv_graph_dominators(flat->graph, flat->end_node, FPV_BACKWARD, &work_left) : NULL;
    for (bool changed = true; changed;) {
        changed = false;
        FPV_EACH_PLAN(plan, analysis)
            changed |= spread(analysis, plan, joins);
    }
}
