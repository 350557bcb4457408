/* Lets the checker see the use of a variable that was never given a value.
 *
 * Such a variable is a register that is live where the kernel starts. It and its copies each get a flag
 * that says whether they hold a value, and like any register a flag starts as zero. An operation that finds
 * the flag down first loads its operand from a local cell that nothing writes. */
#include "optimise/graph.h"

enum { CELL_BYTES = 8 };

typedef struct {
    FpvCfg *graph;
    FpvOperand *flags; /* by register; FPV_OPERAND_NONE if it always holds a value */
} Watcher;

static FpvOperand flag_of(const Watcher *watcher, FpvOperand operand)
{
    return fpv_is_register(operand) ? watcher->flags[operand.value] : FPV_NO_OPERAND;
}

static void give_flag(Watcher *watcher, GArray *flagged, unsigned number)
{
    FpvProgram *program = watcher->graph->program;
    const FpvOperand variable = fpv_program_register(program, number);
    if (fpv_is_register(watcher->flags[number]) || fpv_is_pinned(watcher->graph, variable) ||
        variable.bits == 1)
        return;
    watcher->flags[number] = fpv_program_new_register(program, 1);
    g_array_append_val(flagged, number);
}

static bool give_flags(Watcher *watcher, unsigned register_count)
{
    g_autoptr(FpvLiveness) liveness = fpv_liveness_of_registers(watcher->graph);
    g_autoptr(GArray) flagged = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (unsigned number = 0; number < register_count; number++) {
        fpv_liveness_find(liveness, number);
        if (fpv_is_live_in(liveness, 0))
            give_flag(watcher, flagged, number);
    }
    for (unsigned next = 0; next < flagged->len; next++) {
        FPV_EACH_MENTION(mention, liveness, g_array_index(flagged, unsigned, next)) {
            if (!mention->is_write && mention->instruction && fpv_is_copy(mention->instruction))
                give_flag(watcher, flagged, (unsigned)mention->instruction->destinations[0].value);
        }
    }
    return flagged->len;
}

/* Ends `node` with the test of a variable's flag, and returns the node that goes on. */
static FpvNode *test_flag(const Watcher *watcher, FpvNode *node, FpvOperand variable,
                          const FpvInstruction *use)
{
    FpvNode *after = fpv_cfg_add_node(watcher->graph, NULL);
    fpv_node_end_like(after, node);
    node->condition = flag_of(watcher, variable);
    node->branch = *use;
    node->next[0] = after;
    node->next[1] = fpv_cfg_add_node(watcher->graph, after);
    variable.negated = false;
    FpvEmitter out = fpv_cfg_emitter(watcher->graph, node->next[1], use);
    const FpvOperand cell = fpv_program_new_register(out.program, 64);
    fpv_emit_local(&out, cell, CELL_BYTES);
    fpv_emit_forget(&out, cell, CELL_BYTES);
    fpv_emit_load(&out, FPV_SPACE_LOCAL, &variable, 1, cell, 0)->spelling = "ld.local";
    return after;
}

/* Moving, selecting and shuffling are no use: `base = __shfl_sync(mask, base, 0)` needs it in one lane only.
 */
static bool uses_operands(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    return fpv_op_has(opcode, FPV_COMPUTES | FPV_STORES) && !fpv_op_has(opcode, FPV_CROSSES_LANES);
}

static void watch_node(const Watcher *watcher, FpvNode *node)
{
    g_autoptr(GPtrArray) code = fpv_node_take_code(node);
    FPV_EACH(FpvInstruction, instruction, code) {
        for (unsigned k = 0; k < instruction->source_count && uses_operands(instruction); k++)
            if (fpv_is_register(flag_of(watcher, instruction->sources[k])))
                node = test_flag(watcher, node, instruction->sources[k], instruction);
        g_ptr_array_add(node->code, instruction);
        FpvOperand is_set =
            fpv_is_copy(instruction) ? flag_of(watcher, instruction->sources[0]) : FPV_NO_OPERAND;
        is_set = fpv_is_register(is_set) ? is_set : fpv_immediate(1, 1);
        for (unsigned k = 0; k < instruction->destination_count; k++) {
            const FpvOperand flag = flag_of(watcher, instruction->destinations[k]);
            if (fpv_is_register(flag))
                fpv_cfg_add_move(watcher->graph, node, flag, is_set, instruction);
        }
    }
}

void fpv_cfg_watch_unset(FpvCfg *graph)
{
    fpv_cfg_order(graph);
    const unsigned register_count = graph->program->register_bits->len, node_count = graph->nodes->len;
    g_autofree FpvOperand *flags = g_new0(FpvOperand, register_count);
    Watcher watcher = { graph, flags };
    for (unsigned n = give_flags(&watcher, register_count) ? 0 : node_count; n < node_count; n++)
        watch_node(&watcher, FPV_NODE(graph, n));
}
