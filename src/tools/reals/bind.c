/* Gives each step that can meet a real or undecided value a handler that knows about them. */
#include "tools/reals/handlers.h"

static void plan_registers(FpvAnalysis *analysis)
{
    const FpvGraph *graph = analysis->graph;
    size_t count = 0;
    FPV_EACH_STEP(step, graph->code)
        count += fpv_guard_position(step);
    uint32_t *registers = analysis->plan_registers = g_new(uint32_t, count + 1);
    FPV_EACH_STEP(step, graph->code) {
        FpvPlan *plan = fpv_plan(step);
        const unsigned destination_count = step->instruction->destination_count,
                       guard = fpv_guard_position(step);
        plan->destinations = registers;
        plan->sources = registers + destination_count;
        for (unsigned position = 0; position < guard; position++) {
            const uint32_t number = fpv_shadow_register(analysis, fpv_operand_web(graph, step, position));
            *registers++ =
                number == FPV_PLAIN_REGISTER && position < destination_count ? FPV_SINK_REGISTER : number;
        }
        plan->guard_register = fpv_shadow_register(analysis, fpv_operand_web(graph, step, guard));
    }
}

static bool writes_shadows(const FpvStep *step)
{
    for (unsigned index = 0; index < step->instruction->destination_count; index++) {
        if (fpv_plan(step)->destinations[index] != FPV_SINK_REGISTER)
            return true;
    }
    return false;
}

static FpvHandler handler_of(const FpvStep *step)
{
    const FpvPlan *plan = fpv_plan(step);
    switch (step->instruction->opcode) {
    case FPV_OP_ST: return plan->clears_bytes ? fpv_exact_clear : plan->bits;
    case FPV_OP_LD:
    case FPV_OP_BARRIER: return plan->bits;
    case FPV_OP_ATOM: return fpv_exact_atomic;
    case FPV_OP_MMA: return fpv_exact_matrix_product;
    case FPV_OP_SHFL: return fpv_exact_shuffle;
    case FPV_OP_VOTE:
    case FPV_OP_MATCH:
    case FPV_OP_REDUX:
    case FPV_OP_ELECT: return fpv_exact_collective;
    case FPV_OP_ACTIVEMASK: return fpv_exact_active_mask;
    case FPV_OP_SETP:
    case FPV_OP_SET:
    case FPV_OP_TESTP:
        return plan->part_count ? fpv_exact_compare : writes_shadows(step) ? fpv_exact_integer : plan->bits;
    case FPV_OP_MOV: return writes_shadows(step) ? fpv_exact_move : plan->bits;
    case FPV_OP_SELP: return writes_shadows(step) ? fpv_exact_select : plan->bits;
    default:
        return plan->part_count ? fpv_exact_float : writes_shadows(step) ? fpv_exact_integer : plan->bits;
    }
}

static bool may_negate(const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    if (!fpv_plan(step)->part_count)
        return instruction->opcode == FPV_OP_XOR && instruction->sources[0].bits > 1 && writes_shadows(step);
    for (unsigned index = 0; index < instruction->source_count; index++) {
        const FpvOperand *operand = &instruction->sources[index];
        if (operand->bits > 1 && operand->negated)
            return true;
        if (instruction->opcode == FPV_OP_FMA && operand->kind == FPV_OPERAND_IMMEDIATE &&
            operand->value >> (operand->bits - 1))
            return true;
    }
    return instruction->opcode == FPV_OP_SUB || instruction->opcode == FPV_OP_NEG;
}

static bool plan_steps(FpvAnalysis *analysis, FpvCode *code, GError **error)
{
    FPV_EACH_STEP(step, code) {
        step->extra = &analysis->plans[step->index];
        fpv_plan(step)->bits = step->run;
        if (!fpv_plan_parts(fpv_plan(step), step->instruction, error))
            return false;
    }
    return true;
}

bool fpv_exact_bind(FpvCode *code, const FpvMachine *machine, const FpvExactOptions *options, GError **error)
{
    const FpvMode mode = fpv_exact_mode(options);
    FpvAnalysis *analysis = code->extra = g_new0(FpvAnalysis, 1);
    analysis->graph = fpv_graph_new(code);
    analysis->plans = g_new0(FpvPlan, code->step_count);
    analysis->step_count = code->step_count;
    if (!plan_steps(analysis, code, error))
        return false;
    fpv_plan_policies(analysis, options);
    fpv_plan_retry_loops(analysis);
    fpv_plan_bases(analysis);
    fpv_plan_float_marks(analysis, machine);
    fpv_plan_formats(analysis, code);
    fpv_plan_shadows(analysis, mode == FPV_MODE_PROVE);
    plan_registers(analysis);
    FPV_EACH_STEP(step, code) {
        step->run = handler_of(step);
        if (step->instruction->opcode == FPV_OP_ST)
            step->moved = fpv_exact_stored;
        if (step->instruction->opcode == FPV_OP_LD && writes_shadows(step))
            step->moved = fpv_plan(step)->marks_floats                ? fpv_exact_loaded_floats
                          : step->instruction->destination_count == 1 ? fpv_exact_loaded_one
                                                                      : fpv_exact_loaded;
        if (step->access_bytes && fpv_source_web(analysis->graph, step, 0) != FPV_NOWHERE)
            fpv_checker_note_origin(step, code->program,
                                    analysis->bases[fpv_source_web(analysis->graph, step, 0)]);
        analysis->subtracts |= may_negate(step);
        analysis->reads_returns |= fpv_plan(step)->returns;
    }
    if (mode == FPV_MODE_PROVE)
        fpv_plan_sums(analysis);
    fpv_watch_control(code);
    return true;
}

void fpv_analysis_free(FpvAnalysis *analysis)
{
    for (FpvPlan *plan = analysis->plans; plan < analysis->plans + analysis->step_count; plan++) {
        if (!plan->choice)
            continue;
        g_free(plan->choice->controls);
        g_array_unref(plan->choice->registers);
        g_ptr_array_unref(plan->choice->nudges);
        g_free(plan->choice);
    }
    fpv_graph_free(analysis->graph);
    g_free(analysis->shadowed);
    g_free(analysis->bases);
    g_free(analysis->float_types);
    g_free(analysis->plans);
    g_free(analysis->plan_registers);
    g_free(analysis);
}
