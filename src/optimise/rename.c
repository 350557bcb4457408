/* Puts the graph in single-assignment form, and drops copies on the way. A register that is read before
 * it is written reads zero, as it does in the emulator. */
#include "optimise/graph.h"

enum { STEPS_PER_MOVE = 8 };

typedef struct {
    FpvOperand original, variable;
} Join;

typedef struct {
    FpvOperand value;
    const FpvNode *node;
    unsigned hidden; /* the binding before it, plus one */
} Binding;

typedef struct {
    FpvCfg *graph;
    const FpvGraph *frontiers; /* from each node to those of its dominance frontier */
    GArray **joins;            /* by node; NULL if empty */
    unsigned *joined_stamps;
    GArray *bindings;
    unsigned *latest; /* by register: its binding, plus one */
    bool *is_named;   /* by register: one of its values has kept its number */
} Renamer;

static FpvGraph *find_frontiers(FpvCfg *graph)
{
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(FpvEdge));
    g_autofree const FpvNode **last_join = g_new0(const FpvNode *, graph->nodes->len);
    for (unsigned i = 0; i < graph->nodes->len && !fpv_cfg_is_spent(graph); i++) {
        const FpvNode *join = FPV_NODE(graph, i);
        FPV_EACH(const FpvNode, node, join->previous) {
            for (; node != join->dominator && last_join[node->index] != join; node = node->dominator) {
                last_join[node->index] = join;
                fpv_add_edge(edges, node->index, i);
                graph->steps_left -= 4;
            }
        }
    }
    return fpv_graph_new(graph->nodes->len, edges);
}

static bool is_value(const FpvCfg *graph, const FpvLiveness *liveness, unsigned number)
{
    const FpvNode *definition = NULL;
    FPV_EACH_MENTION(mention, liveness, number) {
        const FpvNode *node = FPV_NODE(graph, mention->node);
        if (mention->is_write ? definition != NULL : !definition || !fpv_dominates(definition, node))
            return false;
        definition = mention->is_write ? node : definition;
    }
    return true;
}

static void place_joins(Renamer *renamer, FpvLiveness *liveness, unsigned number, GPtrArray *pending)
{
    FpvProgram *program = renamer->graph->program;
    FpvOperand original = fpv_program_register(program, number);
    if (fpv_is_pinned(renamer->graph, original) || is_value(renamer->graph, liveness, number) ||
        !fpv_liveness_find(liveness, number))
        return;
    FPV_EACH_MENTION(mention, liveness, number)
        if (mention->is_write)
            g_ptr_array_add(pending, FPV_NODE(renamer->graph, mention->node));
    while (pending->len && !fpv_cfg_is_spent(renamer->graph)) {
        const FpvNode *node = g_ptr_array_steal_index(pending, pending->len - 1);
        FPV_EACH_NEIGHBOUR(index, renamer->frontiers, node->index, FPV_FORWARD) {
            FpvNode *join = FPV_NODE(renamer->graph, *index);
            renamer->graph->steps_left--;
            if (renamer->joined_stamps[join->index] == number + 1 || !fpv_is_live_in(liveness, join->index))
                continue;
            renamer->joined_stamps[join->index] = number + 1;
            if (!renamer->joins[join->index])
                renamer->joins[join->index] = g_array_new(FALSE, FALSE, sizeof(Join));
            Join added = { original, fpv_program_new_register(program, original.bits) };
            g_array_append_val(renamer->joins[join->index], added);
            renamer->graph->steps_left -= STEPS_PER_MOVE * (1 + (int64_t)join->previous->len);
            g_ptr_array_add(pending, join);
        }
    }
}

static void bind(Renamer *renamer, const FpvNode *node, FpvOperand original, FpvOperand value)
{
    Binding binding = { value, node, renamer->latest[original.value] };
    g_array_append_val(renamer->bindings, binding);
    renamer->latest[original.value] = renamer->bindings->len;
}

/* Nodes come in preorder of the dominator tree, so a binding that does not dominate one is done with. */
static FpvOperand look_up(Renamer *renamer, const FpvNode *node, FpvOperand operand)
{
    if (!fpv_is_register(operand) || fpv_is_pinned(renamer->graph, operand))
        return operand;
    FpvOperand value = fpv_immediate(0, operand.bits);
    for (unsigned *latest = &renamer->latest[operand.value]; *latest;) {
        const Binding *binding = &g_array_index(renamer->bindings, Binding, *latest - 1);
        if (fpv_dominates(binding->node, node)) {
            value = binding->value;
            break;
        }
        *latest = binding->hidden;
    }
    value.negated = operand.negated;
    return value;
}

static FpvOperand define(Renamer *renamer, const FpvNode *node, FpvOperand original)
{
    if (!fpv_is_register(original) || fpv_is_pinned(renamer->graph, original))
        return original;
    FpvOperand value = original;
    if (renamer->is_named[original.value])
        value = fpv_program_new_register(renamer->graph->program, original.bits);
    renamer->is_named[original.value] = true;
    bind(renamer, node, original, value);
    return value;
}

static void rename_instruction(Renamer *renamer, FpvNode *node, FpvInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->source_count; i++)
        instruction->sources[i] = look_up(renamer, node, instruction->sources[i]);
    if (fpv_is_copy(instruction) && !fpv_is_pinned(renamer->graph, instruction->sources[0]) &&
        !fpv_is_pinned(renamer->graph, instruction->destinations[0])) {
        bind(renamer, node, instruction->destinations[0], instruction->sources[0]);
        return;
    }
    for (unsigned i = 0; i < instruction->destination_count; i++)
        instruction->destinations[i] = define(renamer, node, instruction->destinations[i]);
    g_ptr_array_add(node->code, instruction);
}

static void rename_node(Renamer *renamer, FpvNode *node)
{
    FpvCfg *graph = renamer->graph;
    g_autoptr(GPtrArray) code = fpv_node_take_code(node);
    const GArray *joins = renamer->joins[node->index];
    for (unsigned i = 0; joins && i < joins->len; i++) {
        Join join = g_array_index(joins, Join, i);
        const FpvInstruction *origin = code->len ? code->pdata[0] : &node->branch;
        fpv_cfg_add_move(graph, node, define(renamer, node, join.original), join.variable, origin);
    }
    for (unsigned i = 0; i < code->len; i++)
        rename_instruction(renamer, node, code->pdata[i]);
    node->condition = look_up(renamer, node, node->condition);
    joins = node->next[0] ? renamer->joins[node->next[0]->index] : NULL;
    for (unsigned i = 0; joins && i < joins->len; i++) {
        Join join = g_array_index(joins, Join, i);
        const FpvInstruction *origin = code->len ? code->pdata[code->len - 1] : &node->branch;
        fpv_cfg_add_move(graph, node, join.variable, look_up(renamer, node, join.original), origin);
    }
}

void fpv_cfg_rename(FpvCfg *graph)
{
    unsigned node_count = graph->nodes->len, register_count = graph->program->register_bits->len;
    g_autoptr(FpvGraph) frontiers = find_frontiers(graph);
    g_autofree GArray **joins = g_new0(GArray *, node_count);
    g_autofree unsigned *joined_stamps = g_new0(unsigned, node_count);
    g_autoptr(GArray) bindings = g_array_new(FALSE, FALSE, sizeof(Binding));
    g_autofree unsigned *latest = g_new0(unsigned, register_count);
    g_autofree bool *is_named = g_new0(bool, register_count);
    Renamer renamer = { graph, frontiers, joins, joined_stamps, bindings, latest, is_named };

    g_autoptr(FpvLiveness) liveness = fpv_liveness_of_registers(graph);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (unsigned number = 0; number < register_count; number++)
        place_joins(&renamer, liveness, number, pending);
    graph->first_join = register_count;
    graph->end_join = graph->program->register_bits->len;

    g_autofree FpvNode **preorder = g_new(FpvNode *, node_count);
    for (unsigned i = 0; i < node_count; i++)
        preorder[FPV_NODE(graph, i)->tree_index] = FPV_NODE(graph, i);
    for (unsigned i = 0; i < node_count; i++)
        rename_node(&renamer, preorder[i]);
    for (unsigned i = 0; i < node_count; i++)
        g_clear_pointer(&joins[i], g_array_unref);
}
