/* A shuffle moves a word, so a double goes as two halves, and the exact run then follows it byte by byte.
 * This makes one shuffle of such a pair. Lanes at different shuffles of one mode may meet, so it is done to
 * all of a mode or to none, and only if they send their halves in one order. */
#include "optimise/graph.h"

typedef struct {
    FpvInstruction *first, *second;
    const FpvInstruction *unpack;
} Pair;

/* The instruction that made a shuffle's operand as half of a long word, or NULL. */
static const FpvInstruction *unpack_of(const FpvLiveness *mentions, const FpvInstruction *shuffle)
{
    if (!fpv_is_register(shuffle->sources[0]) || !fpv_is_register(shuffle->destinations[0]) ||
        shuffle->destination_count > 1)
        return NULL;
    FPV_EACH_MENTION(mention, mentions, shuffle->sources[0].value) {
        const FpvInstruction *maker = mention->instruction;
        if (mention->is_write && maker->opcode == FPV_OP_UNPACK && maker->destination_count == 2 &&
            maker->sources[0].bits == 64)
            return maker;
    }
    return NULL;
}

static bool complete_pair(Pair *pair, const FpvLiveness *mentions)
{
    const FpvInstruction *first = pair->first, *second = pair->second;
    if (!second || second->opcode != FPV_OP_SHFL || second->variant != first->variant ||
        fpv_same_operand(first->sources[0], second->sources[0]))
        return false;
    for (unsigned i = 1; i < first->source_count; i++)
        if (!fpv_same_operand(first->sources[i], second->sources[i]))
            return false;
    pair->unpack = unpack_of(mentions, first);
    return pair->unpack && pair->unpack == unpack_of(mentions, second);
}

static bool sends_low_first(const Pair *pair)
{
    return fpv_same_operand(pair->first->sources[0], pair->unpack->destinations[0]);
}

/* Each mode has a bit in these. */
typedef struct {
    unsigned alone, low_first, high_first;
} Modes;

static void find_pairs(GArray *pairs, Modes *modes, const FpvNode *node, const FpvLiveness *mentions)
{
    for (unsigned i = 0; i < node->code->len; i++) {
        Pair pair = { .first = FPV_INSTRUCTION(node, i) };
        if (pair.first->opcode != FPV_OP_SHFL)
            continue;
        unsigned next = i + 1;
        while (next < node->code->len && fpv_op_has(FPV_INSTRUCTION(node, next)->opcode, FPV_PURE))
            next++;
        pair.second = next < node->code->len ? FPV_INSTRUCTION(node, next) : NULL;
        const unsigned mode = 1U << pair.first->variant;
        if (!complete_pair(&pair, mentions)) {
            modes->alone |= mode;
            continue;
        }
        *(sends_low_first(&pair) ? &modes->low_first : &modes->high_first) |= mode;
        g_array_append_val(pairs, pair);
        i = next;
    }
}

/* The halves are taken from the new result, which the simplifier undoes where they are only put together. */
static void join(FpvCfg *graph, FpvNode *node, const Pair *pair)
{
    FpvInstruction *first = pair->first;
    FpvOperand halves[2];
    halves[!sends_low_first(pair)] = first->destinations[0];
    halves[sends_low_first(pair)] = pair->second->destinations[0];
    first->type = first->source_type = FPV_U64;
    first->sources[0] = pair->unpack->sources[0];
    first->destinations[0] = fpv_program_new_register(graph->program, 64);
    g_ptr_array_add(node->code, first);
    FpvEmitter out = fpv_cfg_emitter(graph, node, first);
    fpv_emit_instruction(&out, FPV_OP_UNPACK, FPV_U64, halves, 2, first->destinations, 1);
}

bool fpv_cfg_join_shuffles(FpvCfg *graph)
{
    Modes modes = { 0 };
    for (unsigned function = 0; function + 1 < graph->program->functions->len; function++)
        FPV_EACH_IN(const FpvInstruction, instruction, fpv_function_code(graph->program, function))
            modes.alone |= instruction->opcode == FPV_OP_SHFL ? 1U << instruction->variant : 0;
    g_autoptr(FpvLiveness) mentions = fpv_liveness_of_registers(graph);
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(Pair));
    FPV_EACH(const FpvNode, node, graph->nodes)
        find_pairs(pairs, &modes, node, mentions);
    const unsigned joined = (modes.low_first ^ modes.high_first) & ~modes.alone;
    if (!joined)
        return false;
    const Pair *pair = (const void *)pairs->data, *end = pair + pairs->len;
    FPV_EACH(FpvNode, node, graph->nodes) {
        g_autoptr(GPtrArray) code = fpv_node_take_code(node);
        FPV_EACH(FpvInstruction, instruction, code) {
            if (instruction->opcode != FPV_OP_SHFL || !(joined >> instruction->variant & 1))
                g_ptr_array_add(node->code, instruction);
            else if (instruction == pair->first)
                join(graph, node, pair);
            pair += pair < end && instruction == pair->second;
        }
    }
    return true;
}
