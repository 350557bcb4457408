/* Removes work whose result nothing needs. Accesses to memory stay, since they are checked, but for
 * loads that can neither stray nor race. */
#include "optimise/values.h"

typedef struct {
    bool *is_needed; /* by register */
    GArray *pending;
} Needs;

static void need(Needs *needs, const FpvOperand *operands, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (fpv_is_register(operands[i]) && !needs->is_needed[operands[i].value]) {
            needs->is_needed[operands[i].value] = true;
            g_array_append_vals(needs->pending, &operands[i].value, 1);
        }
    }
}

/* Unoptimised code passes an empty tag object by loading its one byte from a variable of its own. */
static bool loads_tag(const FpvProgram *program, const FpvInstruction *load)
{
    if (!fpv_is_immediate(load->sources[0]) || load->offset || load->destination_count != 1 ||
        fpv_types[load->type].size_bytes != 1 || load->order != FPV_ORDER_WEAK)
        return false;
    FPV_EACH_IN(const FpvVariable, variable, program->variables)
        if (variable->address == load->sources[0].value)
            return variable->size_bytes == 1 && variable->space != FPV_SPACE_SHARED;
    return false;
}

static bool has_effect(const FpvCfg *graph, const FpvInstruction *instruction)
{
    if (instruction->opcode == FPV_OP_LD)
        return !(instruction->modifiers & FPV_MOD_INSIDE) &&
               !fpv_is_parameter_load(graph->program, instruction) && !loads_tag(graph->program, instruction);
    /* A test of an mbarrier may fail, so it orders nothing unless its answer is looked at. */
    if (instruction->opcode == FPV_OP_MBARRIER && fpv_is_mbarrier_test(instruction->variant))
        return fpv_is_pinned(graph, instruction->destinations[0]);
    return !fpv_op_has(instruction->opcode, FPV_PURE) || !instruction->destination_count ||
           fpv_is_pinned(graph, instruction->destinations[0]);
}

static bool is_needed_result(const Needs *needs, FpvOperand result)
{
    return fpv_is_register(result) && needs->is_needed[result.value];
}

static bool has_needed_result(const Needs *needs, const FpvInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->destination_count; i++)
        if (is_needed_result(needs, instruction->destinations[i]))
            return true;
    return false;
}

void fpv_cfg_remove_dead(FpvCfg *graph)
{
    g_autofree bool *is_needed = g_new0(bool, graph->program->register_bits->len);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Needs needs = { is_needed, pending };
    FPV_EACH(const FpvNode, node, graph->nodes) {
        need(&needs, &node->condition, 1);
        FPV_EACH(FpvInstruction, instruction, node->code)
            if (has_effect(graph, instruction))
                need(&needs, instruction->sources, instruction->source_count);
    }
    g_autoptr(FpvLiveness) mentions = fpv_liveness_of_registers(graph);
    for (unsigned i = 0; i < pending->len; i++)
        FPV_EACH_MENTION(mention, mentions, g_array_index(pending, uint64_t, i))
            if (mention->is_write)
                need(&needs, mention->instruction->sources, mention->instruction->source_count);
    FPV_EACH(FpvNode, node, graph->nodes) {
        g_autoptr(GPtrArray) code = fpv_node_take_code(node);
        FPV_EACH(FpvInstruction, instruction, code) {
            bool is_used = has_needed_result(&needs, instruction);
            /* What an atomic returns depends on the order of threads, so it matters that nobody looks. */
            if (instruction->opcode == FPV_OP_ATOM && !is_used)
                instruction->destination_count = 0;
            if (instruction->opcode == FPV_OP_SHFL && instruction->destination_count > 1 &&
                !is_needed_result(&needs, instruction->destinations[1]))
                instruction->destination_count = 1;
            if (is_used || has_effect(graph, instruction))
                g_ptr_array_add(node->code, instruction);
        }
    }
}
