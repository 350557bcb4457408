/* From the kernel's code to a graph. */
#include "optimise/graph.h"

enum { BASE_STEPS = 30000000, STEPS_PER_INSTRUCTION = 300 };

FpvNode *fpv_cfg_add_node(FpvCfg *graph, FpvNode *next)
{
    FpvNode *node = g_new0(FpvNode, 1);
    node->code = g_ptr_array_new();
    node->previous = g_ptr_array_new();
    node->next[0] = next;
    node->index = graph->nodes->len;
    g_ptr_array_add(graph->nodes, node);
    return node;
}

void fpv_node_free(FpvNode *node)
{
    g_ptr_array_unref(node->code);
    g_ptr_array_unref(node->previous);
    g_free(node);
}

GPtrArray *fpv_node_take_code(FpvNode *node)
{
    GPtrArray *code = node->code;
    node->code = g_ptr_array_sized_new(code->len);
    return code;
}

void fpv_node_jump(FpvNode *node, FpvNode *to)
{
    node->condition = FPV_NO_OPERAND;
    node->next[0] = to;
    node->next[1] = NULL;
}

void fpv_node_end_like(FpvNode *node, const FpvNode *other)
{
    node->condition = other->condition;
    node->branch = other->branch;
    node->next[0] = other->next[0];
    node->next[1] = other->next[1];
}

FpvEmitter fpv_cfg_emitter(FpvCfg *graph, FpvNode *node, const FpvInstruction *origin)
{
    return (FpvEmitter){ graph->program, .original = origin, .owner = graph->instructions,
                         .list = node ? node->code : NULL, .position = node ? node->code->len : 0 };
}

FpvInstruction *fpv_cfg_add_copy(FpvCfg *graph, FpvNode *node, const FpvInstruction *original)
{
    FpvEmitter emitter = fpv_cfg_emitter(graph, node, original);
    return fpv_emit_copy(&emitter, original);
}

void fpv_cfg_add_move(FpvCfg *graph, FpvNode *node, FpvOperand to, FpvOperand from,
                      const FpvInstruction *origin)
{
    FpvEmitter emitter = fpv_cfg_emitter(graph, node, origin);
    fpv_emit_resize(&emitter, to, from, false);
}

static void pin(FpvCfg *graph, const FpvOperand *operands, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (fpv_is_register(operands[i]))
            graph->is_pinned[operands[i].value] = true;
}

/* Puts a fresh register in the place of a pinned one, and adds the mov between them. */
static void unpin(FpvCfg *graph, FpvNode *node, FpvOperand *operand, bool is_written,
                  const FpvInstruction *origin)
{
    if (!fpv_is_pinned(graph, *operand))
        return;
    FpvOperand pinned = fpv_program_register(graph->program, operand->value);
    FpvOperand value = fpv_program_new_register(graph->program, operand->bits);
    operand->value = value.value;
    fpv_cfg_add_move(graph, node, is_written ? pinned : value, is_written ? value : pinned, origin);
}

static void append(FpvCfg *graph, FpvNode *node, const FpvInstruction *original)
{
    FpvInstruction *instruction = fpv_cfg_add_copy(graph, NULL, original);
    instruction->guard = FPV_NO_OPERAND;
    for (unsigned i = 0; i < instruction->source_count; i++)
        unpin(graph, node, &instruction->sources[i], false, original);
    g_ptr_array_add(node->code, instruction);
    for (unsigned i = 0; i < instruction->destination_count; i++)
        unpin(graph, node, &instruction->destinations[i], true, original);
}

static FpvNode *labelled(FpvCfg *graph, FpvNode **by_label, const FpvInstruction *instruction)
{
    FpvNode **node = &by_label[instruction->sources[0].value];
    return *node ? *node : (*node = fpv_cfg_add_node(graph, NULL));
}

/* Ends `node` with a branch on the instruction's guard, to two new nodes. Returns the one where it holds. */
static FpvNode *branch_on_guard(FpvCfg *graph, FpvNode *node, const FpvInstruction *instruction,
                                FpvNode *after)
{
    FpvNode *taken = fpv_cfg_add_node(graph, after);
    node->condition = instruction->guard;
    node->condition.negated = false;
    unpin(graph, node, &node->condition, false, instruction);
    node->next[instruction->guard.negated] = taken;
    node->next[!instruction->guard.negated] = after;
    node->branch = *instruction;
    return taken;
}

/* Returns the node that goes on. */
static FpvNode *add_instruction(FpvCfg *graph, FpvNode *node, FpvNode **by_label,
                                const FpvInstruction *instruction)
{
    FpvOpcode opcode = instruction->opcode;
    if (opcode == FPV_OP_LABEL)
        return node->next[0] = labelled(graph, by_label, instruction);
    bool is_guarded = instruction->guard.kind != FPV_OPERAND_NONE;
    bool ends = opcode == FPV_OP_BRA || opcode == FPV_OP_EXIT || opcode == FPV_OP_TRAP;
    FpvNode *after = is_guarded || ends ? fpv_cfg_add_node(graph, NULL) : node;
    if (is_guarded)
        node = branch_on_guard(graph, node, instruction, after);
    if (ends)
        node->next[0] = opcode == FPV_OP_BRA ? labelled(graph, by_label, instruction) : NULL;
    if (opcode == FPV_OP_BRA)
        node->branch = *instruction;
    else
        append(graph, node, instruction);
    return after;
}

FpvCfg *fpv_cfg_new(FpvProgram *program)
{
    FpvCfg *graph = g_new0(FpvCfg, 1);
    graph->program = program;
    graph->nodes = g_ptr_array_new();
    graph->loops = g_ptr_array_new_with_free_func(g_free);
    graph->instructions = g_ptr_array_new_with_free_func(g_free);
    graph->pinned_count = program->register_bits->len;
    graph->is_pinned = g_new0(bool, graph->pinned_count);
    for (unsigned f = 0; f + 1 < program->functions->len; f++) {
        FPV_EACH_IN(const FpvInstruction, instruction, fpv_function_code(program, f)) {
            pin(graph, &instruction->guard, 1);
            pin(graph, instruction->destinations, instruction->destination_count);
            pin(graph, instruction->sources, instruction->source_count);
        }
    }

    const GArray *code = fpv_function_code(program, program->functions->len - 1);
    graph->steps_left = BASE_STEPS + (int64_t)STEPS_PER_INSTRUCTION * code->len;
    g_autofree FpvNode **by_label = g_new0(FpvNode *, program->label_count);
    FpvNode *node = fpv_cfg_add_node(graph, NULL);
    FPV_EACH_IN(FpvInstruction, instruction, code)
        node = add_instruction(graph, node, by_label, instruction);
    return graph;
}

void fpv_cfg_free(FpvCfg *graph)
{
    FPV_EACH(FpvNode, node, graph->nodes)
        fpv_node_free(node);
    g_ptr_array_unref(graph->nodes);
    g_clear_pointer(&graph->edges, fpv_graph_free);
    g_ptr_array_unref(graph->loops);
    g_ptr_array_unref(graph->instructions);
    g_free(graph->is_pinned);
    g_free(graph);
}
