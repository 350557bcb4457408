/* The order of the passes. Functions that are still called after inlining, which are the recursive ones
 * above all, stay as they are. */
#include "optimise/optimise.h"

#include "optimise/graph.h"

enum { SIMPLIFY_ROUNDS = 4, UNROLL_ROUNDS = 4, ROUNDS = 8 };

/* Leaves the graph in shape and in single-assignment form. */
static void settle(FpvCfg *graph, bool rewrites_addresses)
{
    for (int round = 0; fpv_cfg_shape(graph); round++) {
        fpv_cfg_rename(graph);
        if (fpv_cfg_is_spent(graph))
            return;
        bool has_decided = round < SIMPLIFY_ROUNDS && fpv_cfg_simplify(graph, rewrites_addresses);
        fpv_cfg_remove_dead(graph);
        if (!has_decided)
            return;
    }
}

static bool run_pass(FpvCfg *graph, bool (*pass)(FpvCfg *graph))
{
    bool has_changed = !fpv_cfg_is_spent(graph) && pass(graph);
    if (has_changed)
        settle(graph, false);
    return has_changed;
}

/* Takes away the storage of the local variables that have moved to registers. */
static void pack_locals(FpvProgram *program)
{
    g_autofree bool *is_used = g_new0(bool, program->locals->len);
    FPV_EACH_INSTRUCTION(instruction, program)
        if (instruction->modifiers & FPV_MOD_FRAME)
            is_used[(instruction->sources[0].value >> FPV_LOCAL_SHIFT) - 1] = true;
    program->local_bytes = 0;
    for (unsigned i = 0; i < program->locals->len; i++) {
        FpvLocalVariable *variable = &g_array_index(program->locals, FpvLocalVariable, i);
        variable->size_bytes = is_used[i] ? variable->size_bytes : 0;
        fpv_program_store_local(program, variable);
    }
}

bool fpv_run_passes(FpvProgram *program, bool watches_unset, void (*last_pass)(FpvCfg *graph))
{
    fpv_inline_calls(program);
    g_autoptr(FpvCfg) graph = fpv_cfg_new(program);
    if (watches_unset)
        fpv_cfg_watch_unset(graph);
    settle(graph, false);
    /* Promoted counters make trips countable, and unrolled loops index their arrays by constants. */
    for (int round = 0; round < ROUNDS; round++) {
        bool has_promoted = run_pass(graph, fpv_cfg_promote);
        if (!(round < UNROLL_ROUNDS && run_pass(graph, fpv_cfg_unroll)) && !has_promoted)
            break;
    }
    run_pass(graph, fpv_cfg_join_shuffles);
    if (last_pass && !fpv_cfg_is_spent(graph))
        last_pass(graph);
    settle(graph, true);
    if (!fpv_cfg_is_spent(graph))
        fpv_cfg_allocate(graph);
    if (fpv_cfg_is_spent(graph)) { /* the kernel's own code is as inlining left it */
        g_array_set_size(program->register_bits, graph->pinned_count);
        return false;
    }
    fpv_cfg_lay_out(graph);
    fpv_drop_uncalled(program);
    pack_locals(program);
    return true;
}

void fpv_program_optimise(FpvProgram *program)
{
    fpv_run_passes(program, false, NULL);
}

void fpv_program_optimise_for_checking(FpvProgram *program)
{
    fpv_run_passes(program, true, NULL);
}
