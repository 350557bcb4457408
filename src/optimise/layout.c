/* From the graph back to code, with as few branches as we can. Registers are allocated already. */
#include "optimise/graph.h"

enum { MAX_GUARDED = 2, MAX_ROTATED = 4 };

/* Whether it matters to no other lane when and where this one runs it. */
static bool is_private(const FpvInstruction *instruction)
{
    return fpv_op_has(instruction->opcode, FPV_PURE) || instruction->opcode == FPV_OP_LD ||
           instruction->opcode == FPV_OP_ST || instruction->opcode == FPV_OP_EXIT ||
           instruction->opcode == FPV_OP_TRAP;
}

static bool is_short(const FpvNode *node, unsigned limit, FpvOperand unwritten)
{
    for (unsigned i = 0; i < node->code->len && i < limit; i++) {
        const FpvInstruction *instruction = FPV_INSTRUCTION(node, i);
        if (!is_private(instruction) || fpv_is_guarded(instruction))
            return false;
        for (unsigned k = 0; k < instruction->destination_count; k++)
            if (fpv_same_operand(instruction->destinations[k], unwritten))
                return false;
    }
    return node->code->len <= limit;
}

static bool can_guard(const FpvNode *node, const FpvNode *arm)
{
    return arm->previous->len == 1 && !arm->next[1] && is_short(arm, MAX_GUARDED, node->condition);
}

static void take_arm(FpvNode *node, int side)
{
    const FpvNode *arm = node->next[side];
    FPV_EACH(FpvInstruction, instruction, arm->code) {
        instruction->guard = node->condition;
        instruction->guard.negated = side;
        g_ptr_array_add(node->code, instruction);
    }
}

/* Short arms that meet again, or one that ends the thread, become guarded instructions. */
static void guard_arms(FpvNode *node)
{
    bool fits[] = { can_guard(node, node->next[0]), can_guard(node, node->next[1]) };
    for (int side = 0; side < 2; side++) {
        FpvNode *after = node->next[side]->next[0], *other = node->next[!side];
        bool takes_both = fits[!side] && after && other->next[0] == after;
        if (!fits[side] || (after && after != other && !takes_both))
            continue;
        take_arm(node, side);
        if (takes_both)
            take_arm(node, !side);
        fpv_node_jump(node, takes_both ? after : other);
        return;
    }
}

/* A latch repeats a short test at the top of its loop, which saves the jump to it. */
static void rotate(FpvCfg *graph, FpvNode *latch)
{
    const FpvNode *header = latch->next[0];
    if (header == latch || !header->next[1] || !is_short(header, MAX_ROTATED, FPV_NO_OPERAND) ||
        fpv_loop_holds(latch->loop, header->next[0]) == fpv_loop_holds(latch->loop, header->next[1]))
        return;
    FPV_EACH(FpvInstruction, instruction, header->code)
        fpv_cfg_add_copy(graph, latch, instruction);
    fpv_node_end_like(latch, header);
    for (int k = 0; k < 2; k++)
        g_ptr_array_add(latch->next[k]->previous, latch);
}

/* A latch that is empty, and follows a branch that is the only way to it, is left out. */
static void shorten_way_round(FpvCfg *graph, const FpvLoop *loop)
{
    FpvNode *latch = loop->latch, *before = latch->previous->pdata[0];
    if (latch->next[1] || latch->loop != loop)
        return;
    if (latch->code->len || latch->previous->len > 1 || !before->next[1]) {
        rotate(graph, latch);
        return;
    }
    before->next[before->next[1] == latch] = loop->header;
    latch->next[0] = NULL;
}

/* `labels` is by node. */
static void write_node(FpvEmitter *out, const FpvOperand *labels, const FpvNode *node,
                       const FpvNode *following)
{
    out->original = &node->branch;
    fpv_emit_label(out, labels[node->index]);
    FPV_EACH(FpvInstruction, instruction, node->code)
        g_array_append_vals(out->code, instruction, 1);
    const FpvNode *last = node->next[0];
    if (node->next[1]) {
        FpvOperand guard = node->condition;
        guard.negated =
            node->next[0] == following || (node->next[1] != following && node->next[1]->index <= node->index);
        fpv_emit_branch(out, guard, labels[node->next[guard.negated]->index]);
        last = node->next[!guard.negated];
    }
    if (last && last != following)
        fpv_emit_branch(out, FPV_NO_OPERAND, labels[last->index]);
}

void fpv_cfg_lay_out(FpvCfg *graph)
{
    graph->steps_left = G_MAXINT64; /* there is no way back, and the graph has been analysed before */
    fpv_cfg_merge_nodes(graph);
    fpv_cfg_order(graph);
    FPV_EACH(FpvNode, node, graph->nodes)
        if (node->next[1])
            guard_arms(node);
    fpv_cfg_merge_nodes(graph);
    fpv_cfg_analyse(graph);
    for (unsigned l = 0; l < graph->loops->len; l++)
        shorten_way_round(graph, graph->loops->pdata[l]);

    FpvProgram *program = graph->program;
    FpvFunction *kernel = program->functions->pdata[program->functions->len - 1];
    g_autofree FpvOperand *labels = g_new(FpvOperand, graph->nodes->len);
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    for (unsigned n = 0; n < graph->nodes->len; n++) {
        labels[n] = fpv_program_new_label(program);
        if (FPV_NODE(graph, n)->code->len || FPV_NODE(graph, n)->next[0]) /* else it was left out */
            g_ptr_array_add(written, FPV_NODE(graph, n));
    }
    FpvEmitter out = { program, .code = g_array_set_size(kernel->code, 0) };
    for (unsigned n = 0; n < written->len; n++)
        write_node(&out, labels, written->pdata[n], n + 1 < written->len ? written->pdata[n + 1] : NULL);
}
