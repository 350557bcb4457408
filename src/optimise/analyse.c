/* Order, dominators, loops and the mentions of registers. */
#include "optimise/graph.h"

static unsigned old_position(const FpvNode *node)
{
    return node->is_new_edge ? 0 : node->index;
}

/* The successor that came later in the old order is visited first, which keeps that order where it can. */
static void link_nodes(FpvCfg *graph)
{
    g_autoptr(GArray) edges = g_array_sized_new(FALSE, FALSE, sizeof(FpvEdge), 2 * graph->nodes->len);
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        FpvNode *const *next = FPV_NODE(graph, i)->next;
        const bool swaps = next[1] && old_position(next[1]) > old_position(next[0]);
        for (int k = 0; k < 2 && next[k]; k++)
            fpv_add_edge(edges, i, next[k ^ swaps]->index);
    }
    g_clear_pointer(&graph->edges, fpv_graph_free);
    graph->edges = fpv_graph_new(graph->nodes->len, edges);
}

static void number_nodes(FpvCfg *graph)
{
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        FPV_NODE(graph, i)->index = i;
        FPV_NODE(graph, i)->is_new_edge = false;
        g_ptr_array_set_size(FPV_NODE(graph, i)->previous, 0);
    }
    link_nodes(graph);
    for (unsigned i = 0; i < graph->nodes->len; i++)
        FPV_EACH_NEIGHBOUR(previous, graph->edges, i, FPV_BACKWARD)
            g_ptr_array_add(FPV_NODE(graph, i)->previous, FPV_NODE(graph, *previous));
}

void fpv_cfg_order(FpvCfg *graph)
{
    unsigned count;
    link_nodes(graph);
    g_autofree unsigned *order = fpv_graph_order(graph->edges, 0, FPV_FORWARD, &count);
    g_autoptr(GPtrArray) left = graph->nodes;
    graph->nodes = g_ptr_array_sized_new(count);
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(graph->nodes, g_steal_pointer(&left->pdata[order[i]]));
    for (unsigned i = 0; i < left->len; i++)
        g_clear_pointer(&left->pdata[i], fpv_node_free);
    number_nodes(graph);
}

static void number_tree(FpvCfg *graph)
{
    unsigned count = graph->nodes->len;
    g_autofree unsigned *next_free = g_new(unsigned, count);
    for (unsigned i = 0; i < count; i++)
        FPV_NODE(graph, i)->tree_size = 1;
    for (unsigned i = count - 1; i > 0; i--)
        FPV_NODE(graph, i)->dominator->tree_size += FPV_NODE(graph, i)->tree_size;
    for (unsigned i = 0; i < count; i++) {
        FpvNode *node = FPV_NODE(graph, i);
        node->tree_index = i ? next_free[node->dominator->index] : 0;
        if (i)
            next_free[node->dominator->index] += node->tree_size;
        next_free[i] = node->tree_index + 1;
    }
}

/* Walks back from the nodes in `pending`, stepping over the inner loops, which are known already. */
static void gather_loop(FpvCfg *graph, FpvLoop *loop, GPtrArray *pending)
{
    while (pending->len) {
        FpvNode *node = g_ptr_array_steal_index(pending, pending->len - 1);
        FpvLoop *inner = node->loop;
        for (; inner && inner->outer; graph->steps_left--)
            inner = inner->outer;
        if (inner == loop)
            continue;
        if (inner) {
            inner->outer = loop;
            loop->has_inner = true;
            node = inner->header;
        } else {
            node->loop = loop;
        }
        loop->node_count += inner ? inner->node_count : 1;
        g_ptr_array_extend(pending, node->previous, NULL, NULL);
    }
}

static void find_loops(FpvCfg *graph)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_set_size(graph->loops, 0);
    FPV_EACH(FpvNode, node, graph->nodes)
        node->loop = NULL;
    for (unsigned i = graph->nodes->len; i-- > 0 && !fpv_cfg_is_spent(graph);) {
        FpvLoop found = { .header = FPV_NODE(graph, i), .node_count = 1 };
        FPV_EACH(FpvNode, previous, found.header->previous) {
            if (fpv_dominates(found.header, previous))
                g_ptr_array_add(pending, found.latch = previous);
            else
                found.preheader = previous;
        }
        if (!found.latch)
            continue;
        found.header->loop = g_memdup2(&found, sizeof found);
        g_ptr_array_add(graph->loops, found.header->loop);
        gather_loop(graph, found.header->loop, pending);
    }
}

/* The emulator runs the lanes with the lowest address first, so those that leave a loop must wait below it.
 */
static void gather_loops_in_order(FpvCfg *graph)
{
    g_autofree FpvNode **order = g_memdup2(graph->nodes->pdata, graph->nodes->len * sizeof *order);
    unsigned outside = 0;
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        FpvLoop *loop = order[i]->loop;
        if (loop && loop->header == order[i]) {
            unsigned *cursor = loop->outer ? &loop->outer->cursor : &outside;
            loop->depth = loop->outer ? loop->outer->depth + 1 : 1;
            loop->cursor = *cursor;
            *cursor += loop->node_count;
        }
        graph->nodes->pdata[loop ? loop->cursor++ : outside++] = order[i];
    }
    number_nodes(graph);
}

bool fpv_cfg_analyse(FpvCfg *graph)
{
    fpv_cfg_order(graph);
    g_autofree unsigned *dominators = fpv_graph_dominators(graph->edges, 0, FPV_FORWARD, &graph->steps_left);
    if (fpv_cfg_is_spent(graph))
        return false;
    for (unsigned i = 0; i < graph->nodes->len; i++)
        FPV_NODE(graph, i)->dominator = FPV_NODE(graph, dominators[i]);
    number_tree(graph);
    find_loops(graph);
    gather_loops_in_order(graph);
    return !fpv_cfg_is_spent(graph);
}

static void note_operands(FpvLiveness *liveness, const FpvOperand *operands, unsigned count,
                          FpvMention mention)
{
    for (unsigned i = 0; i < count; i++)
        if (fpv_is_register(operands[i]))
            fpv_liveness_note(liveness, operands[i].value, mention);
}

/* Others may be run as several steps, or watched by code that looks at the sources afterwards. */
static bool works_in_place(const FpvInstruction *instruction)
{
    static const bool in_place[FPV_OP_COUNT] = {
        [FPV_OP_ADD] = true, [FPV_OP_SUB] = true, [FPV_OP_MUL] = true,  [FPV_OP_MAD] = true,
        [FPV_OP_FMA] = true, [FPV_OP_DIV] = true, [FPV_OP_ABS] = true,  [FPV_OP_NEG] = true,
        [FPV_OP_MIN] = true, [FPV_OP_MAX] = true, [FPV_OP_AND] = true,  [FPV_OP_OR] = true,
        [FPV_OP_XOR] = true, [FPV_OP_NOT] = true, [FPV_OP_CNOT] = true, [FPV_OP_LOP3] = true,
        [FPV_OP_SHL] = true, [FPV_OP_SHR] = true, [FPV_OP_SELP] = true, [FPV_OP_MOV] = true,
    };
    return instruction->destination_count == 1 && in_place[instruction->opcode];
}

FpvLiveness *fpv_liveness_of_registers(FpvCfg *graph)
{
    FpvLiveness *liveness =
        fpv_liveness_new(graph->edges, graph->program->register_bits->len, &graph->steps_left);
    unsigned position = 0;
    for (unsigned n = 0; n < graph->nodes->len; n++, position += 2) {
        FpvNode *node = FPV_NODE(graph, n);
        for (unsigned i = 0; i < node->code->len; i++, position += 2) {
            FpvInstruction *instruction = FPV_INSTRUCTION(node, i);
            note_operands(liveness, instruction->sources, instruction->source_count,
                          (FpvMention){ instruction, n, position + !works_in_place(instruction), false, 0 });
            note_operands(liveness, instruction->destinations, instruction->destination_count,
                          (FpvMention){ instruction, n, position + 1, true, 0 });
        }
        note_operands(liveness, &node->condition, 1, (FpvMention){ NULL, n, position, false, 0 });
    }
    return liveness;
}
