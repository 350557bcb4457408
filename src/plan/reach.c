/* Which registers real or undecided values can reach, and what a choice that depends on them controls.
 * Whatever is computed from indices, parameters and constants alone runs on the machine's own handlers. */
#include "emu/access.h"
#include "plan/plan.h"

static bool is_shadowed(const FpvAnalysis *analysis, uint32_t web)
{
    return web != FPV_NOWHERE && analysis->shadowed[web];
}

/* Other threads reach registers through memory and across the warp. */
static bool is_source_of_shadows(const FpvStep *step)
{
    switch (step->instruction->opcode) {
    case FPV_OP_LD: return step->instruction->space != FPV_SPACE_PARAM;
    case FPV_OP_SELP: return step->instruction->doubt || fpv_plan(step)->marks_floats;
    case FPV_OP_ATOM:
    case FPV_OP_SHFL:
    case FPV_OP_VOTE:
    case FPV_OP_MATCH:
    case FPV_OP_REDUX:
    case FPV_OP_ELECT:
    case FPV_OP_ACTIVEMASK:
    case FPV_OP_MMA:
    case FPV_OP_BARRIER: return true;
    default: return fpv_plan(step)->part_count > 0 || fpv_plan(step)->marks_floats;
    }
}

static bool shadow_web(FpvAnalysis *analysis, uint32_t web)
{
    if (web == FPV_NOWHERE || analysis->shadowed[web])
        return false;
    return analysis->shadowed[web] = true;
}

/* A bit for each FpvFlow among the steps of these nodes. */
static unsigned flows_within(const FpvGraph *graph, const uint8_t *nodes)
{
    unsigned flows = 0;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        for (uint32_t index = graph->nodes[node].first; nodes[node] && index < graph->nodes[node].end;
             index++)
            flows |= 1U << graph->code->steps[index].flow;
    }
    return flows;
}

bool fpv_is_nudge(const FpvGraph *graph, const FpvStep *step)
{
    enum { SIGN_AND_EXPONENT_BITS = 9 };
    const FpvInstruction *add = step->instruction;
    return add->opcode == FPV_OP_ADD && !fpv_plan(step)->part_count && add->destination_count == 1 &&
           add->source_count == 2 && fpv_operand_web(graph, step, 0) == fpv_source_web(graph, step, 0) &&
           add->sources[1].kind == FPV_OPERAND_IMMEDIATE && add->sources[1].bits > SIGN_AND_EXPONENT_BITS &&
           add->sources[1].value >> (add->sources[1].bits - SIGN_AND_EXPONENT_BITS) == 0;
}

/* One of a web's writes among these nodes, if they are all nudges. */
static const FpvStep *only_nudge(const FpvGraph *graph, uint32_t web, const uint8_t *nodes)
{
    const FpvStep *nudge = NULL;
    FPV_EACH_WRITE(write, graph, web) {
        if (!nodes[graph->node_of_step[write->step->index]])
            continue;
        if (!fpv_is_nudge(graph, write->step))
            return NULL;
        nudge = write->step;
    }
    return nudge;
}

/* There is no join across a call, where it might be reached in another frame. Nor is there one across a step
 * at which threads meet, since a thread that did or did not wait there is out of step with the others. */
static void plan_branch(FpvAnalysis *analysis, const FpvStep *step, FpvChoice *choice)
{
    const unsigned calls = 1U << FPV_FLOW_CALL | 1U << FPV_FLOW_RETURN,
                   meetings = 1U << FPV_FLOW_GATHER | 1U << FPV_FLOW_BARRIER;
    const FpvGraph *graph = analysis->graph;
    const uint32_t node = graph->node_of_step[step->index];
    uint32_t join = step->instruction->opcode == FPV_OP_BRA ? graph->nodes[node].join : FPV_NOWHERE;
    choice->controls = fpv_graph_reach(graph, node, join);
    if (join != FPV_NOWHERE && flows_within(graph, choice->controls) & (calls | meetings)) {
        g_free(choice->controls);
        choice->controls = fpv_graph_reach(graph, node, join = FPV_NOWHERE);
    }
    choice->controls[node] |= (1U << step->flow & meetings) != 0;
    choice->waits = flows_within(graph, choice->controls) & (meetings | 1U << FPV_FLOW_POLL);
    if (join == FPV_NOWHERE)
        return;
    choice->join = &graph->code->steps[graph->nodes[join].first];
    const GArray *live = graph->nodes[join].live;
    for (unsigned index = 0; index < live->len; index++) {
        const uint32_t web = g_array_index(live, uint32_t, index);
        if (fpv_is_written_within(graph, web, choice->controls)) {
            shadow_web(analysis, web);
            const uint32_t number = fpv_shadow_register(analysis, web);
            const FpvStep *nudge = only_nudge(graph, web, choice->controls);
            if (nudge)
                g_ptr_array_add(choice->nudges, (void *)nudge);
            else
                g_array_append_val(choice->registers, number);
        }
    }
}

static bool spread(FpvAnalysis *analysis, const FpvStep *step, bool proves)
{
    const FpvGraph *graph = analysis->graph;
    const unsigned destination_count = step->instruction->destination_count, guard = fpv_guard_position(step);
    bool reads_shadows = is_source_of_shadows(step), changed = false;
    for (unsigned position = destination_count; position < guard + proves; position++)
        reads_shadows |= is_shadowed(analysis, fpv_operand_web(graph, step, position));
    for (unsigned position = 0; reads_shadows && position < destination_count; position++)
        changed |= shadow_web(analysis, fpv_operand_web(graph, step, position));

    FpvPlan *plan = fpv_plan(step);
    if (!proves || plan->choice || !is_shadowed(analysis, fpv_operand_web(graph, step, guard)))
        return changed;
    plan->choice = g_new0(FpvChoice, 1);
    plan->choice->registers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    plan->choice->nudges = g_ptr_array_new();
    if (!fpv_step_just_runs(step))
        plan_branch(analysis, step, plan->choice);
    return true;
}

static uint64_t either_base(uint64_t a, uint64_t b)
{
    return a == 0 || a == b ? b : b == 0 ? a : FPV_ANY_BASE;
}

static uint64_t source_base(const FpvAnalysis *analysis, const FpvStep *step, unsigned source)
{
    const FpvOperand *operand = &step->instruction->sources[source];
    const uint64_t region = operand->value >> FPV_REGION_SHIFT;
    if (operand->kind == FPV_OPERAND_REGISTER)
        return analysis->bases[fpv_source_web(analysis->graph, step, source)];
    const bool is_address = operand->kind == FPV_OPERAND_IMMEDIATE && region > 0 && region < 1 << 20;
    return !is_address ? 0 : region == FPV_REGION_PARAMETERS ? FPV_ANY_BASE : fpv_region_start(region);
}

uint64_t fpv_loaded_parameter(const FpvStep *step)
{
    const FpvInstruction *load = step->instruction;
    if (load->opcode != FPV_OP_LD || load->sources[0].kind != FPV_OPERAND_IMMEDIATE ||
        load->destination_count != 1 || load->destinations[0].bits != 8 * step->access_bytes)
        return 0;
    const uint64_t address = load->sources[0].value + (uint64_t)load->offset;
    return address >> FPV_REGION_SHIFT == FPV_REGION_PARAMETERS ? address : 0;
}

static uint64_t result_base(const FpvAnalysis *analysis, const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    switch (instruction->opcode) {
    case FPV_OP_LD: return fpv_loaded_parameter(step) ? fpv_loaded_parameter(step) : FPV_ANY_BASE;
    case FPV_OP_MUL:
    case FPV_OP_SHL:
    case FPV_OP_CVT: return 0;
    case FPV_OP_MAD: return source_base(analysis, step, 2);
    case FPV_OP_MOV: return source_base(analysis, step, 0);
    case FPV_OP_ADD:
    case FPV_OP_SUB:
    case FPV_OP_AND:
    case FPV_OP_OR:
    case FPV_OP_SELP: return either_base(source_base(analysis, step, 0), source_base(analysis, step, 1));
    default: return FPV_ANY_BASE;
    }
}

static bool spread_base(FpvAnalysis *analysis, const FpvStep *step)
{
    bool changed = false;
    for (unsigned index = 0; index < step->instruction->destination_count; index++) {
        const uint32_t web = fpv_operand_web(analysis->graph, step, index);
        if (web == FPV_NOWHERE || step->instruction->destinations[index].bits != 64)
            continue;
        const uint64_t base = either_base(analysis->bases[web], result_base(analysis, step));
        changed |= base != analysis->bases[web];
        analysis->bases[web] = base;
    }
    return changed;
}

void fpv_plan_bases(FpvAnalysis *analysis)
{
    analysis->bases = g_new0(uint64_t, analysis->graph->webs->len + 1);
    for (bool changed = true; changed;) {
        changed = false;
        FPV_EACH_STEP(step, analysis->graph->code)
            changed |= spread_base(analysis, step);
    }
}

uint64_t fpv_access_base(const FpvAnalysis *analysis, const FpvStep *step)
{
    const uint32_t web = fpv_source_web(analysis->graph, step, 0);
    return web == FPV_NOWHERE ? step->instruction->sources[0].value : analysis->bases[web];
}

uint64_t fpv_parameter_at(const FpvMachine *machine, uint64_t address, size_t size)
{
    const FpvRegion *parameters = &machine->regions[FPV_REGION_PARAMETERS];
    const uint64_t offset = address - fpv_region_start(FPV_REGION_PARAMETERS);
    const bool is_inside = offset < parameters->size_bytes && size <= parameters->size_bytes - offset;
    return is_inside ? fpv_read_bytes(parameters->data + offset, size) : 0;
}

uint64_t fpv_target_region(const FpvMachine *machine, const FpvAnalysis *analysis, const FpvStep *step)
{
    const FpvSpace space = step->instruction->space;
    if (space == FPV_SPACE_SHARED || space == FPV_SPACE_LOCAL)
        return space == FPV_SPACE_SHARED ? FPV_REGION_SHARED_WINDOW : FPV_REGION_LOCAL_WINDOW;
    uint64_t base = fpv_access_base(analysis, step);
    if (base >> FPV_REGION_SHIFT == FPV_REGION_PARAMETERS)
        base = fpv_parameter_at(machine, base, sizeof base);
    return base == FPV_ANY_BASE ? 0 : base >> FPV_REGION_SHIFT;
}

void fpv_plan_shadows(FpvAnalysis *analysis, bool proves)
{
    analysis->shadowed = g_new0(bool, analysis->graph->webs->len + 1);
    for (bool changed = true; changed;) {
        changed = false;
        FPV_EACH_STEP(step, analysis->graph->code)
            changed |= spread(analysis, step, proves);
    }
}
