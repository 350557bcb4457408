/* In logf(i + 1) a compiler turns the body's test of its argument into one of i, so that the body seems to
 * have two. This has such tests take i back out of the sum, which changes no result. */
#include "inlined/passes.h"

static bool is_converted_to_float(const FpvFlowGraph *flow, unsigned value)
{
    FPV_EACH_NEIGHBOUR(use, flow->uses, value, FPV_FORWARD) {
        const FpvInstruction *user = flow->values[*use].instruction;
        if (user->opcode == FPV_OP_CVT && fpv_types[user->type].is_float &&
            !fpv_types[user->source_type].is_float)
            return true;
    }
    return false;
}

static bool is_offset_index(const FpvFlowGraph *flow, unsigned value)
{
    const FpvInstruction *add = flow->values[value].instruction;
    return add && add->opcode == FPV_OP_ADD && !fpv_types[add->type].is_float && !add->modifiers &&
           add->source_count == 2 && add->destination_count == 1 &&
           fpv_flow_is_value(flow, add->sources[0]) && fpv_is_immediate(add->sources[1]) &&
           is_converted_to_float(flow, value);
}

/* The sum that was converted last before a test, or NULL. */
static const FpvInstruction *nearest_sum(const FpvFlowGraph *flow, unsigned test)
{
    const FpvDefinition *nearest = NULL;
    FPV_EACH_NEIGHBOUR(use, flow->uses, flow->values[test].instruction->sources[0].value, FPV_FORWARD) {
        const FpvDefinition *sum = &flow->values[*use];
        if (is_offset_index(flow, *use) && fpv_flow_precedes(flow, *use, test) &&
            (!nearest || sum->position > nearest->position))
            nearest = sum;
    }
    return nearest ? nearest->instruction : NULL;
}

void fpv_test_sums_instead(const FpvFlowGraph *flow)
{
    FpvProgram *program = flow->graph->program;
    for (unsigned value = 0; value < flow->value_count; value++) {
        FpvInstruction *test = flow->values[value].instruction;
        if (!test || test->opcode != FPV_OP_SETP || !fpv_flow_is_value(flow, test->sources[0]) ||
            !fpv_is_immediate(test->sources[1]))
            continue;
        const FpvInstruction *sum = nearest_sum(flow, value);
        if (!sum)
            continue;
        test->sources[0] = fpv_program_new_register(program, test->sources[0].bits);
        FpvEmitter before = fpv_cfg_emitter(flow->graph, flow->values[value].node, test);
        g_ptr_array_find(before.list, test, &before.position);
        FPV_EMIT(&before, FPV_OP_SUB, sum->type, test->sources[0], sum->destinations[0], sum->sources[1]);
    }
}
