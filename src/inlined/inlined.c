#include "inlined/inlined.h"

#include "inlined/passes.h"

static void replace_bodies(const FpvFlowGraph *flow)
{
    g_autoptr(GPtrArray) matches = fpv_find_bodies(flow);
    for (unsigned i = 0; i < matches->len; i++)
        fpv_call_true_function(flow, matches->pdata[i]);
    fpv_prune_bodies(flow, matches);
}

static GArray *all_after(const FpvFlowGraph *flow, const GArray *values)
{
    return fpv_flow_walk(flow, FPV_FORWARD, (const unsigned *)values->data, values->len, flow->value_count);
}

/* By value: whether it comes from memory or from floats, and not just from indices and flags. */
static bool *find_data(const FpvFlowGraph *flow)
{
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (unsigned value = 0; value < flow->value_count; value++) {
        const FpvInstruction *instruction = flow->values[value].instruction;
        if (instruction &&
            (fpv_types[instruction->source_type].is_float || instruction->opcode == FPV_OP_UNPACK ||
             (!fpv_op_has(instruction->opcode, FPV_PURE) && instruction->space != FPV_SPACE_PARAM)))
            g_array_append_val(sources, value);
    }
    bool *is_data = g_new0(bool, flow->value_count);
    g_autoptr(GArray) data = all_after(flow, sources);
    for (unsigned i = 0; i < data->len; i++)
        is_data[FPV_VALUE_AT(data, i)] = true;
    return is_data;
}

static bool chooses_by_data(const FpvFlowGraph *flow, unsigned value, const bool *is_data)
{
    const FpvDefinition *definition = &flow->values[value];
    for (unsigned i = fpv_first_condition(flow, value); i < definition->operands->len; i++)
        if (fpv_flow_is_value(flow, FPV_OPERAND_AT(definition, i)) &&
            is_data[FPV_OPERAND_AT(definition, i).value])
            return true;
    return false;
}

/* A body can pass over its polynomial, as tanh does where it saturates, and nothing shows where the body
 * ends. So every later choice that may be its own is undecided too. */
static void distrust_bodies(const FpvFlowGraph *flow, const GArray *marked)
{
    g_autofree bool *is_data = find_data(flow);
    g_autofree const FpvInstruction **causes = g_new0(const FpvInstruction *, flow->value_count);
    g_autoptr(GArray) later = all_after(flow, marked);
    FPV_EACH_IN(const unsigned, value, later) {
        const FpvDefinition *definition = &flow->values[*value];
        const bool is_marked = fpv_value_hallmark(definition);
        causes[*value] = is_marked ? definition->instruction : NULL;
        FPV_EACH_NEIGHBOUR(operand, flow->uses, *value, FPV_BACKWARD)
            if (!causes[*value])
                causes[*value] = causes[*operand];
        if (causes[*value] && (is_marked || chooses_by_data(flow, *value, is_data)))
            fpv_distrust_unless(flow, *value, fpv_immediate(0, 1), causes[*value]);
    }
}

/* A function of constants is folded, as the compiler would have done if it knew the approximate instructions.
 */
static void settle_other_bodies(const FpvFlowGraph *flow)
{
    g_autoptr(FpvProbe) probe = fpv_probe_new(flow);
    g_autoptr(GArray) constant = g_array_new(FALSE, FALSE, sizeof(unsigned)),
                      variable = g_array_copy(constant);
    uint64_t bits = 0;
    for (unsigned value = 0; value < flow->value_count; value++)
        if (fpv_value_hallmark(&flow->values[value]))
            g_array_append_val(fpv_probe_value(probe, &bits, value) ? constant : variable, value);
    g_autoptr(GArray) later = all_after(flow, constant);
    for (unsigned i = 0; i < later->len; i++) /* all are computed before any is changed */
        fpv_probe_value(probe, &bits, FPV_VALUE_AT(later, i));
    for (unsigned i = 0; i < later->len; i++)
        if (fpv_probe_value(probe, &bits, FPV_VALUE_AT(later, i)))
            fpv_make_constant(flow, FPV_VALUE_AT(later, i), bits);
    distrust_bodies(flow, variable);
}

/* Each step leaves the flow out of date. */
static void recognise(FpvCfg *graph)
{
    static void (*const steps[])(const FpvFlowGraph *) = { fpv_test_sums_instead, replace_bodies,
                                                           settle_other_bodies };
    for (unsigned i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(FpvFlowGraph) flow = fpv_flow_new(graph);
        if (flow)
            steps[i](flow);
    }
}

static const FpvInstruction *first_hallmarked(const FpvFunction *function)
{
    FPV_EACH_IN(const FpvInstruction, instruction, function->code)
        for (unsigned k = 0; k < instruction->source_count; k++)
            if (fpv_hallmark_of(instruction->sources[k]))
                return instruction;
    return NULL;
}

/* Where there is no graph to search, any float of a function that holds a body may be part of it. */
static void distrust_floats(FpvEmitter *emitter, const void *cause)
{
    const FpvInstruction *instruction = emitter->original;
    fpv_emit_original(emitter);
    if (!fpv_op_has(instruction->opcode, FPV_PURE) || !fpv_types[instruction->type].is_float ||
        instruction->destinations[0].bits < 32)
        return;
    const FpvOperand result = instruction->destinations[0];
    FpvEmitter blamed = { emitter->program, emitter->code, .original = cause };
    fpv_emit_distrust(&blamed, result, result, fpv_immediate(0, 1))->guard = instruction->guard;
}

void fpv_program_optimise_recognising(FpvProgram *program)
{
    bool has_bodies = false;
    for (unsigned i = 0; i < program->functions->len; i++)
        has_bodies |= first_hallmarked(program->functions->pdata[i]) != NULL;
    const bool kernel_is_done = fpv_run_passes(program, false, has_bodies ? recognise : NULL);
    for (unsigned i = 0; has_bodies && i < program->functions->len - kernel_is_done; i++) {
        const FpvInstruction *cause = first_hallmarked(program->functions->pdata[i]);
        if (cause)
            fpv_emit_function_anew(program, program->functions->pdata[i], distrust_floats, cause);
    }
}
