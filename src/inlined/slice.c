#include "inlined/slice.h"

enum { LARGEST_SLICE = 4000 };

typedef struct {
    const FpvFlowGraph *flow;
    const FpvClaim *claim;
    FpvBodySlice *slice;
    GArray *pending;   /* unsigned: the members in the order met, which numbers them */
    GHashTable *nodes; /* those of the regions, numbered likewise from 1 */
    GArray *shape;     /* uint64_t */
    bool is_open;
} Slicer;

#define DESCRIBE(slicer, ...)                                                                                \
    g_array_append_vals((slicer)->shape, (uint64_t[]){ __VA_ARGS__ },                                        \
                        G_N_ELEMENTS(((uint64_t[]){ __VA_ARGS__ })))

static unsigned node_number(const Slicer *slicer, const FpvNode *node)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(slicer->nodes, node));
}

static unsigned value_number(Slicer *slicer, unsigned value)
{
    const FpvClaimOrigins *origins = &slicer->claim->origins;
    const int origin = fpv_origin_index(slicer->flow, origins, value);
    if (origin >= 0)
        return (unsigned)origin;
    if (!fpv_body_slice_has(slicer->slice, value)) {
        g_hash_table_insert(slicer->slice->members, GUINT_TO_POINTER(value),
                            GUINT_TO_POINTER(slicer->pending->len));
        g_array_append_val(slicer->pending, value);
    }
    return origins->count +
           GPOINTER_TO_UINT(g_hash_table_lookup(slicer->slice->members, GUINT_TO_POINTER(value)));
}

static void add_operand(Slicer *slicer, FpvOperand operand)
{
    if (fpv_is_immediate(operand))
        g_array_append_val(slicer->slice->immediates, operand);
    else if (fpv_flow_is_value(slicer->flow, operand))
        operand.value = value_number(slicer, operand.value);
    else
        slicer->is_open |= operand.kind != FPV_OPERAND_NONE;
    DESCRIBE(slicer, operand.kind, operand.bits, operand.negated, operand.value);
}

static void add_instruction(Slicer *slicer, const FpvInstruction *instruction, const FpvNode *node)
{
    const bool is_access = instruction->opcode == FPV_OP_LD || instruction->opcode == FPV_OP_ST;
    unsigned order = 0;
    if (is_access)
        g_ptr_array_find(node->code, instruction, &order);
    slicer->is_open |= is_access
                           ? instruction->space == FPV_SPACE_PARAM || instruction->space == FPV_SPACE_SHARED
                           : !fpv_op_has(instruction->opcode, FPV_PURE);
    const int fused = fpv_fused_origin(slicer->flow, &slicer->claim->origins, instruction);
    DESCRIBE(slicer, instruction->opcode, instruction->type, instruction->source_type, instruction->rounding,
             instruction->space, instruction->modifiers, instruction->variant, instruction->combine,
             instruction->offset, instruction->source_count, instruction->destination_count, fused,
             node_number(slicer, node), order);
    for (unsigned i = fused < 0 ? 0 : 2; i < instruction->source_count; i++)
        add_operand(slicer, instruction->sources[i]);
}

static void add_fork(Slicer *slicer, const FpvNode *node, const FpvNode *join)
{
    for (unsigned i = 0; i < 2; i++)
        DESCRIBE(slicer, node->next[i] == join ? UINT64_MAX : node_number(slicer, node->next[i]));
    add_operand(slicer, node->condition);
}

static void add_region(Slicer *slicer, FpvNode *join)
{
    const GPtrArray *region = fpv_flow_region(slicer->flow, join);
    slicer->is_open |= !region;
    if (!region || g_ptr_array_find(slicer->slice->joins, join, NULL))
        return;
    g_ptr_array_add(slicer->slice->joins, join);
    for (unsigned n = 0; n < region->len; n++)
        g_hash_table_insert(slicer->nodes, region->pdata[n],
                            GUINT_TO_POINTER(g_hash_table_size(slicer->nodes) + 1));
    add_fork(slicer, join->dominator, join);
    FPV_EACH(const FpvNode, node, region) {
        add_fork(slicer, node, join);
        FPV_EACH(FpvInstruction, instruction, node->code)
            if (fpv_may_store_locally(instruction))
                add_instruction(slicer, instruction, node);
    }
}

static void add_value(Slicer *slicer, unsigned value)
{
    const FpvDefinition *definition = &slicer->flow->values[value];
    const FpvInstruction *instruction = definition->instruction;
    for (unsigned i = 0; i < instruction->destination_count; i++)
        DESCRIBE(slicer, instruction->destinations[i].bits, instruction->destinations[i].value == value);
    if (instruction->opcode == FPV_OP_SETP)
        g_array_append_val(slicer->slice->comparisons, value);
    if (!fpv_flow_is_join(slicer->flow, instruction)) {
        add_instruction(slicer, instruction, definition->node);
        return;
    }
    if (!node_number(slicer, definition->node))
        add_region(slicer, definition->node);
    for (unsigned i = 0; i < definition->node->previous->len; i++) {
        DESCRIBE(slicer, FPV_OP_COUNT, node_number(slicer, definition->node->previous->pdata[i]));
        add_operand(slicer, FPV_OPERAND_AT(definition, i));
    }
}

static void add_claim(Slicer *slicer)
{
    const FpvClaim *claim = slicer->claim;
    DESCRIBE(slicer, claim->op, claim->type, claim->is_product, claim->is_negated, claim->origins.count);
    for (unsigned i = 0; i < 2; i++)
        DESCRIBE(slicer, fpv_origin_type(&claim->origins.at[i], claim->type), claim->arguments[i].origin,
                 claim->arguments[i].is_magnitude, claim->arguments[i].is_negated,
                 claim->arguments[i].constant);
    for (unsigned i = 0; claim->is_product && i < 2; i++)
        add_operand(slicer, FPV_OPERAND_AT(&slicer->flow->values[claim->result], i));
    if (!claim->is_product)
        value_number(slicer, claim->result);
}

FpvBodySlice *fpv_body_slice_new(const FpvFlowGraph *flow, const FpvClaim *claim)
{
    g_autoptr(FpvBodySlice) slice = g_new(FpvBodySlice, 1);
    *slice = (FpvBodySlice){ g_hash_table_new(NULL, NULL), g_array_new(FALSE, FALSE, sizeof(unsigned)),
                             g_array_new(FALSE, FALSE, sizeof(FpvOperand)), g_ptr_array_new(), NULL };
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(unsigned)),
                      shape = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    Slicer slicer = { flow, claim, slice, pending, nodes, shape, false };
    add_claim(&slicer);
    for (unsigned done = 0; done < pending->len && !slicer.is_open; done++) {
        add_value(&slicer, FPV_VALUE_AT(pending, done));
        slicer.is_open |= done == LARGEST_SLICE;
    }
    for (unsigned i = 0; i < claim->origins.count; i++) {
        const unsigned origin = claim->origins.at[i].value;
        slicer.is_open |= !fpv_flow_precedes(flow, origin, claim->result) ||
                          node_number(&slicer, flow->values[origin].node);
    }
    slice->shape = g_bytes_new(shape->data, shape->len * sizeof(uint64_t));
    return slicer.is_open ? NULL : g_steal_pointer(&slice);
}

void fpv_body_slice_free(FpvBodySlice *slice)
{
    g_hash_table_unref(slice->members);
    g_array_unref(slice->comparisons);
    g_array_unref(slice->immediates);
    g_ptr_array_unref(slice->joins);
    g_bytes_unref(slice->shape);
    g_free(slice);
}
