#include "optimise/liveness.h"

FpvLiveness *fpv_liveness_new(FpvCfg *graph, unsigned count)
{
    FpvLiveness *liveness = g_new0(FpvLiveness, 1);
    liveness->graph = graph;
    liveness->mentions = g_array_new(FALSE, FALSE, sizeof(FpvMention));
    liveness->first = g_new0(unsigned, count);
    liveness->last = g_new0(unsigned, count);
    liveness->live_stamps = g_new0(unsigned, graph->nodes->len);
    liveness->written_stamps = g_new0(unsigned, graph->nodes->len);
    liveness->live = g_ptr_array_new();
    return liveness;
}

void fpv_liveness_free(FpvLiveness *liveness)
{
    g_array_unref(liveness->mentions);
    g_free(liveness->first);
    g_free(liveness->last);
    g_free(liveness->live_stamps);
    g_free(liveness->written_stamps);
    g_ptr_array_unref(liveness->live);
    g_free(liveness);
}

void fpv_liveness_note(FpvLiveness *liveness, unsigned number, FpvMention mention)
{
    g_array_append_val(liveness->mentions, mention);
    unsigned last = liveness->last[number];
    liveness->last[number] = liveness->mentions->len;
    if (last)
        g_array_index(liveness->mentions, FpvMention, last - 1).next = liveness->mentions->len;
    else
        liveness->first[number] = liveness->mentions->len;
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
    FpvLiveness *liveness = fpv_liveness_new(graph, graph->program->register_bits->len);
    unsigned position = 0;
    for (unsigned n = 0; n < graph->nodes->len; n++, position += 2) {
        FpvNode *node = FPV_NODE(graph, n);
        for (unsigned i = 0; i < node->code->len; i++, position += 2) {
            FpvInstruction *instruction = FPV_INSTRUCTION(node, i);
            note_operands(
                liveness, instruction->sources, instruction->source_count,
                (FpvMention){ node, instruction, position + !works_in_place(instruction), false, 0 });
            note_operands(liveness, instruction->destinations, instruction->destination_count,
                          (FpvMention){ node, instruction, position + 1, true, 0 });
        }
        note_operands(liveness, &node->condition, 1, (FpvMention){ node, NULL, position, false, 0 });
    }
    return liveness;
}

static void reach(FpvLiveness *liveness, FpvNode *node)
{
    if (liveness->written_stamps[node->index] == liveness->stamp || fpv_is_live_in(liveness, node))
        return;
    liveness->live_stamps[node->index] = liveness->stamp;
    g_ptr_array_add(liveness->live, node);
}

const GPtrArray *fpv_liveness_find(FpvLiveness *liveness, unsigned number)
{
    liveness->stamp++;
    g_ptr_array_set_size(liveness->live, 0);
    FPV_EACH_MENTION(mention, liveness, number) {
        if (mention->is_write)
            liveness->written_stamps[mention->node->index] = liveness->stamp;
        else
            reach(liveness, mention->node);
    }
    for (unsigned i = 0; i < liveness->live->len && !fpv_cfg_is_spent(liveness->graph); i++) {
        const GPtrArray *previous = ((FpvNode *)liveness->live->pdata[i])->previous;
        liveness->graph->steps_left -= previous->len;
        for (unsigned k = 0; k < previous->len; k++)
            reach(liveness, previous->pdata[k]);
    }
    return liveness->live;
}
