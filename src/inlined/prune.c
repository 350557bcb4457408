/* Removes the branches of bodies that have been replaced. Those test the bits of the argument, which the
 * exact run cannot decide, and the slow path of a sine also uses memory, so neither is dead in the usual
 * sense. */
#include "inlined/passes.h"

/* Bodies share their local memory, and may share it with the kernel's own arrays. */
static bool only_bodies_read_locals(const FpvFlowGraph *flow, const GPtrArray *matches)
{
    for (unsigned value = 0; value < flow->value_count; value++) {
        const FpvInstruction *load = flow->values[value].instruction;
        bool is_foreign = load && load->opcode == FPV_OP_LD && load->space == FPV_SPACE_LOCAL &&
                          fpv_neighbours(flow->uses, value, FPV_FORWARD) <
                              fpv_neighbours(flow->uses, value + 1, FPV_FORWARD);
        for (unsigned i = 0; is_foreign && i < matches->len; i++)
            is_foreign = !fpv_body_slice_has(((const FpvMatch *)matches->pdata[i])->slice, value);
        if (is_foreign)
            return false;
    }
    return true;
}

static bool has_effect(const FpvFlowGraph *flow, const FpvInstruction *instruction, const FpvBodySlice *slice,
                       bool stores_matter)
{
    if (instruction->opcode == FPV_OP_FORGET ||
        (instruction->opcode == FPV_OP_ST && instruction->space == FPV_SPACE_LOCAL))
        return stores_matter;
    for (unsigned i = 0; i < instruction->destination_count; i++) {
        if (fpv_is_pinned(flow->graph, instruction->destinations[i]))
            return true;
        if (fpv_body_slice_has(slice, instruction->destinations[i].value))
            return false;
    }
    return !fpv_op_has(instruction->opcode, FPV_PURE);
}

/* Whether every path from the join's dominator comes to it, and it makes no difference which. */
static bool is_idle(const FpvFlowGraph *flow, const FpvNode *join, const FpvBodySlice *slice,
                    bool stores_matter)
{
    FPV_EACH(FpvInstruction, instruction, join->code)
        if (fpv_flow_is_join(flow, instruction))
            return false;
    GPtrArray *region = flow->regions[join->index];
    for (unsigned n = 0; n <= region->len; n++) {
        const FpvNode *node = n < region->len ? region->pdata[n] : join->dominator;
        for (unsigned k = 0; k < 2 && node->next[k]; k++)
            if (node->next[k] != join && !g_ptr_array_find(region, node->next[k], NULL))
                return false;
        for (unsigned i = 0; n < region->len && i < node->code->len; i++)
            if (has_effect(flow, FPV_INSTRUCTION(node, i), slice, stores_matter))
                return false;
    }
    return true;
}

static bool prune(const FpvFlowGraph *flow, const FpvBodySlice *slice, bool stores_matter)
{
    bool has_pruned = false;
    FPV_EACH(FpvNode, join, slice->joins) {
        if (!join->dominator->next[1] || !is_idle(flow, join, slice, stores_matter))
            continue;
        const GPtrArray *region = fpv_flow_region(flow, join);
        FPV_EACH(FpvNode, node, region) {
            g_ptr_array_set_size(node->code, 0);
            fpv_node_jump(node, join);
        }
        fpv_node_jump(join->dominator, join);
        has_pruned = true;
    }
    return has_pruned;
}

void fpv_prune_bodies(const FpvFlowGraph *flow, const GPtrArray *matches)
{
    const bool stores_matter = !only_bodies_read_locals(flow, matches);
    for (bool has_pruned = true; has_pruned;) {
        fpv_cfg_remove_dead(flow->graph);
        has_pruned = false;
        for (unsigned i = 0; i < matches->len; i++)
            has_pruned |= prune(flow, ((const FpvMatch *)matches->pdata[i])->slice, stores_matter);
    }
}
