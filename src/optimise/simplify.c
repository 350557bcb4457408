/* One walk that propagates constants, decides branches, shares integer work and hoists it out of loops. */
#include "optimise/values.h"

enum { MAX_LOOPS_LEFT = 16 };

FpvKnownValue *fpv_value_of(FpvValues *values, FpvOperand operand)
{
    if (operand.value >= values->values->len)
        g_array_set_size(values->values, values->graph->program->register_bits->len);
    return &g_array_index(values->values, FpvKnownValue, operand.value);
}

const FpvInstruction *fpv_made_by(FpvValues *values, FpvOperand operand, FpvOpcode opcode)
{
    const FpvInstruction *definition =
        fpv_is_register(operand) && !operand.negated ? fpv_value_of(values, operand)->definition : NULL;
    return definition && definition->opcode == opcode && fpv_is_plain(definition) ? definition : NULL;
}

static FpvOperand resolve(FpvValues *values, FpvOperand operand)
{
    if (!fpv_is_register(operand) || fpv_value_of(values, operand)->replacement.kind == FPV_OPERAND_NONE)
        return operand;
    FpvOperand replacement = fpv_value_of(values, operand)->replacement;
    replacement.negated = operand.negated;
    return replacement;
}

static unsigned hash_work(const void *key)
{
    const FpvInstruction *instruction = key;
    uint64_t hash = instruction->opcode + 64 * (uint64_t)instruction->offset;
    for (unsigned i = 0; i < instruction->source_count; i++)
        hash = (hash + instruction->sources[i].value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash >> 32;
}

static gboolean is_same_work(const void *first, const void *second)
{
    const FpvInstruction *a = first, *b = second;
    if (a->opcode != b->opcode || a->type != b->type || a->source_type != b->source_type ||
        a->modifiers != b->modifiers || a->variant != b->variant || a->combine != b->combine ||
        a->space != b->space || a->offset != b->offset || a->source_count != b->source_count ||
        a->destinations[0].bits != b->destinations[0].bits)
        return false;
    for (unsigned i = 0; i < a->source_count; i++)
        if (!fpv_same_operand(a->sources[i], b->sources[i]))
            return false;
    return true;
}

bool fpv_is_parameter_load(const FpvProgram *program, const FpvInstruction *instruction)
{
    if (instruction->opcode != FPV_OP_LD || instruction->destination_count != 1 || instruction->doubt ||
        instruction->space != FPV_SPACE_PARAM || !fpv_is_immediate(instruction->sources[0]))
        return false;
    uint64_t offset =
        instruction->sources[0].value + instruction->offset - fpv_region_start(FPV_REGION_PARAMETERS);
    size_t size_bytes = fpv_types[instruction->type].size_bytes;
    return !(instruction->modifiers & FPV_MOD_PACKED) && offset < program->parameter_bytes &&
           offset + size_bytes <= program->parameter_bytes && offset % size_bytes == 0;
}

static bool is_invariant(FpvValues *values, const FpvInstruction *instruction, const FpvLoop *loop)
{
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (fpv_is_register(instruction->sources[i]) &&
            fpv_loop_holds(loop, fpv_value_of(values, instruction->sources[i])->node))
            return false;
    return true;
}

/* A division stays put unless its divisor is known: the loop may be what keeps it from dividing by zero. */
static FpvNode *best_node(FpvValues *values, const FpvInstruction *instruction)
{
    FpvNode *node = values->node;
    if ((instruction->opcode == FPV_OP_DIV || instruction->opcode == FPV_OP_REM) &&
        !(fpv_is_immediate(instruction->sources[1]) && instruction->sources[1].value))
        return node;
    for (int i = 0; i < MAX_LOOPS_LEFT && node->loop && is_invariant(values, instruction, node->loop); i++)
        node = node->loop->preheader;
    return node;
}

static void add_to(FpvValues *values, FpvNode *node, FpvInstruction *instruction)
{
    g_ptr_array_add(node->code, instruction);
    for (unsigned i = 0; i < instruction->destination_count; i++)
        if (fpv_is_register(instruction->destinations[i]))
            *fpv_value_of(values, instruction->destinations[i]) =
                (FpvKnownValue){ .definition = fpv_is_copy(instruction) ? NULL : instruction, .node = node };
}

FpvOperand fpv_values_compute(FpvValues *values, FpvInstruction *instruction)
{
    FpvOperand same = fpv_apply_identities(values, instruction);
    if (same.kind != FPV_OPERAND_NONE)
        return same;
    FpvNode *node = best_node(values, instruction);
    const FpvInstruction *earlier = g_hash_table_lookup(values->computed, instruction);
    if (earlier && fpv_dominates(fpv_value_of(values, earlier->destinations[0])->node, values->node))
        return earlier->destinations[0];
    g_hash_table_add(values->computed, instruction);
    add_to(values, node, instruction);
    return instruction->destinations[0];
}

/* The one value that all paths still open bring to a join, or no operand. */
static FpvOperand joined_value(FpvValues *values, const FpvInstruction *read)
{
    FpvOperand same = FPV_NO_OPERAND;
    bool comes_from_above = false;
    FPV_EACH_MENTION(mention, values->mentions, read->sources[0].value) {
        bool is_above = mention->node < values->node->index;
        if (!mention->is_write || (is_above && !values->is_reached[mention->node]))
            continue;
        FpvOperand value = resolve(values, mention->instruction->sources[0]);
        if (fpv_same_operand(value, read->destinations[0]))
            continue;
        if (same.kind != FPV_OPERAND_NONE && !fpv_same_operand(value, same))
            return FPV_NO_OPERAND;
        same = value;
        comes_from_above |= is_above;
    }
    return comes_from_above ? same : FPV_NO_OPERAND;
}

static void replace(FpvValues *values, FpvOperand value, FpvOperand replacement)
{
    if (!fpv_same_operand(value, replacement))
        fpv_value_of(values, value)->replacement = replacement;
}

static bool undo_pack(FpvValues *values, const FpvInstruction *unpack)
{
    FpvOperand whole = unpack->sources[0];
    const FpvInstruction *pack = fpv_made_by(values, whole, FPV_OP_PACK);
    if (!fpv_is_immediate(whole) && !(pack && pack->source_count == unpack->destination_count))
        return false;
    for (unsigned i = 0; i < unpack->destination_count; i++) {
        FpvOperand part = unpack->destinations[i];
        replace(values, part,
                pack ? pack->sources[i] : fpv_immediate(whole.value >> (i * part.bits), part.bits));
    }
    return true;
}

/* Every copy that is left reads or writes a variable. */
static void simplify_copy(FpvValues *values, FpvInstruction *copy)
{
    FpvOperand same =
        fpv_is_join(values->graph, copy->sources[0]) ? joined_value(values, copy) : FPV_NO_OPERAND;
    if (same.kind != FPV_OPERAND_NONE)
        replace(values, copy->destinations[0], same);
    else
        add_to(values, values->node, copy);
}

/* Setting a bit field loads the word, masks it and stores it back, which is no use of the other fields. */
static void excuse_bit_field(FpvValues *values, const FpvInstruction *store)
{
    const FpvInstruction *merge = fpv_made_by(values, store->sources[1], FPV_OP_OR);
    const FpvInstruction *mask =
        fpv_made_by(values, merge ? merge->sources[0] : store->sources[1], FPV_OP_AND);
    if (!mask || !fpv_is_register(mask->sources[0]) || !fpv_is_immediate(mask->sources[1]))
        return;
    FpvInstruction *load = fpv_value_of(values, mask->sources[0])->definition;
    if (load && load->opcode == FPV_OP_LD && fpv_same_operand(load->sources[0], store->sources[0]) &&
        load->offset == store->offset)
        load->modifiers |= FPV_MOD_SPILL;
}

static void simplify_instruction(FpvValues *values, FpvInstruction *instruction, bool rewrites_addresses)
{
    FpvOpcode opcode = instruction->opcode;
    for (unsigned i = 0; i < instruction->source_count; i++)
        instruction->sources[i] = resolve(values, instruction->sources[i]);
    if (fpv_is_copy(instruction)) {
        simplify_copy(values, instruction);
    } else if (fpv_is_integer_work(instruction) ||
               fpv_is_parameter_load(values->graph->program, instruction)) {
        replace(values, instruction->destinations[0], fpv_values_compute(values, instruction));
    } else if (opcode == FPV_OP_SELP && fpv_is_immediate(instruction->sources[2]) && !instruction->doubt) {
        replace(values, instruction->destinations[0], instruction->sources[!instruction->sources[2].value]);
    } else if (opcode != FPV_OP_UNPACK || !undo_pack(values, instruction)) {
        if (opcode == FPV_OP_ST)
            excuse_bit_field(values, instruction);
        if (rewrites_addresses && (opcode == FPV_OP_LD || opcode == FPV_OP_ST || opcode == FPV_OP_ATOM))
            fpv_rewrite_address(values, instruction);
        add_to(values, values->node, instruction);
    }
}

/* Returns whether the branch is decided. */
static bool simplify_branch(FpvValues *values, FpvNode *node)
{
    node->condition = resolve(values, node->condition);
    const FpvInstruction *negation = fpv_made_by(values, node->condition, FPV_OP_NOT);
    if (negation) {
        FpvNode *taken = node->next[0];
        node->condition = negation->sources[0];
        node->next[0] = node->next[1];
        node->next[1] = taken;
    }
    if (!fpv_is_immediate(node->condition))
        return false;
    fpv_node_jump(node, node->next[!node->condition.value]);
    return true;
}

bool fpv_cfg_simplify(FpvCfg *graph, bool rewrites_addresses)
{
    g_autoptr(GArray) known = g_array_new(FALSE, TRUE, sizeof(FpvKnownValue));
    g_autoptr(GHashTable) computed = g_hash_table_new(hash_work, is_same_work);
    g_autoptr(FpvLiveness) mentions = fpv_liveness_of_registers(graph);
    g_autofree bool *is_reached = g_new0(bool, graph->nodes->len);
    FpvValues values = { graph, NULL, known, computed, mentions, is_reached };
    bool can_skip = true, has_decided = false;
    /* A cycle with two ways in can be entered from a node that we have yet to see. */
    FPV_EACH(const FpvNode, node, graph->nodes)
        FPV_EACH(const FpvNode, previous, node->previous)
            can_skip &= previous->index <= node->index || fpv_dominates(node, previous);
    for (unsigned n = 0; n < graph->nodes->len; n++) {
        FpvNode *node = values.node = FPV_NODE(graph, n);
        is_reached[n] |= n == 0 || !can_skip;
        if (!is_reached[n])
            continue;
        g_autoptr(GPtrArray) code = fpv_node_take_code(node);
        for (unsigned i = 0; i < code->len; i++)
            simplify_instruction(&values, code->pdata[i], rewrites_addresses);
        has_decided |= simplify_branch(&values, node);
        for (int k = 0; k < 2 && node->next[k]; k++)
            is_reached[node->next[k]->index] = true;
    }
    return has_decided;
}
