/* Lets registers that are never live together be one, so that a warp's registers stay in the cache.
 * The two sides of a copy are merged first, which removes the copy. */
#include "optimise/graph.h"

enum { MAX_MERGED_SPANS = 1024 };

typedef struct {
    unsigned start, end; /* positions, both included */
} LiveSpan;

typedef struct RegisterGroup {
    struct RegisterGroup *merged_into, *next_free;
    GArray *spans; /* in order; NULL for a register that is unused, pinned or merged */
    unsigned bits, number;
    bool may_be_real; /* kept apart from the results of integer work, which the exact run need not follow */
} RegisterGroup;

typedef struct {
    FpvCfg *graph;
    RegisterGroup *groups;      /* by register */
    unsigned *starts;           /* by node, and one more: its first position */
    unsigned *mentioned_stamps; /* by node */
    GArray *bits;               /* of the new registers */
} Allocator;

static int by_start(const void *first, const void *second)
{
    const LiveSpan *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static void append_span(GArray *spans, LiveSpan span)
{
    LiveSpan *last = spans->len ? &g_array_index(spans, LiveSpan, spans->len - 1) : NULL;
    if (last && span.start <= last->end + 1)
        last->end = MAX(last->end, span.end);
    else
        g_array_append_val(spans, span);
}

/* Where it is mentioned: from each write or the node's start, to the last read or the node's end. */
static void add_mentioned_spans(Allocator *allocator, const FpvLiveness *liveness, unsigned number,
                                GArray *pieces)
{
    unsigned node = FPV_NOWHERE;
    FPV_EACH_MENTION(mention, liveness, number) {
        if (mention->is_write || mention->node != node) {
            LiveSpan span = { mention->is_write ? mention->position : allocator->starts[mention->node], 0 };
            g_array_append_val(pieces, span);
        }
        node = mention->node;
        const FpvMention *next = fpv_mention_at(liveness, mention->next);
        bool lives_on = false;
        FPV_EACH_NEIGHBOUR(after, liveness->graph, node, FPV_FORWARD)
            lives_on |= (!next || next->node != node) && fpv_is_live_in(liveness, *after);
        g_array_index(pieces, LiveSpan, pieces->len - 1).end =
            lives_on ? allocator->starts[node + 1] - 1 : mention->position;
        allocator->mentioned_stamps[node] = number + 1;
        allocator->groups[number].may_be_real |= mention->is_write && !fpv_is_copy(mention->instruction) &&
                                                 !fpv_is_integer_work(mention->instruction);
    }
}

static void find_spans(Allocator *allocator, FpvLiveness *liveness, unsigned number, GArray *pieces)
{
    const unsigned count = fpv_liveness_find(liveness, number);
    g_array_set_size(pieces, 0);
    add_mentioned_spans(allocator, liveness, number, pieces);
    for (unsigned i = 0; i < count; i++) {
        unsigned index = liveness->live[i];
        LiveSpan whole = { allocator->starts[index], allocator->starts[index + 1] - 1 };
        if (allocator->mentioned_stamps[index] != number + 1)
            g_array_append_val(pieces, whole);
    }
    g_array_sort(pieces, by_start);
    GArray *spans = allocator->groups[number].spans = g_array_new(FALSE, FALSE, sizeof(LiveSpan));
    for (unsigned i = 0; i < pieces->len; i++)
        append_span(spans, g_array_index(pieces, LiveSpan, i));
}

static RegisterGroup *group_of(Allocator *allocator, uint64_t number)
{
    RegisterGroup *group = &allocator->groups[number];
    for (; group->merged_into; group = group->merged_into)
        if (group->merged_into->merged_into)
            group->merged_into = group->merged_into->merged_into;
    return group;
}

/* NULL if they overlap. */
static GArray *interleave(const GArray *a, const GArray *b)
{
    g_autoptr(GArray) both = g_array_sized_new(FALSE, FALSE, sizeof(LiveSpan), a->len + b->len);
    for (unsigned i = 0, k = 0; i < a->len || k < b->len;) {
        bool takes_a = k == b->len || (i < a->len && g_array_index(a, LiveSpan, i).start <
                                                         g_array_index(b, LiveSpan, k).start);
        LiveSpan span = takes_a ? g_array_index(a, LiveSpan, i++) : g_array_index(b, LiveSpan, k++);
        if (both->len && span.start <= g_array_index(both, LiveSpan, both->len - 1).end)
            return NULL;
        append_span(both, span);
    }
    return g_steal_pointer(&both);
}

static void merge_copies(Allocator *allocator, const FpvNode *node)
{
    FPV_EACH(const FpvInstruction, copy, node->code) {
        if (!fpv_is_copy(copy) || !fpv_is_register(copy->sources[0]))
            continue;
        RegisterGroup *a = group_of(allocator, copy->destinations[0].value),
                      *b = group_of(allocator, copy->sources[0].value);
        bool may_merge = a != b && a->spans && b->spans && a->spans->len + b->spans->len <= MAX_MERGED_SPANS;
        GArray *both = may_merge ? interleave(a->spans, b->spans) : NULL;
        if (!both)
            continue;
        g_array_unref(a->spans);
        g_clear_pointer(&b->spans, g_array_unref);
        a->spans = both;
        a->may_be_real |= b->may_be_real;
        b->merged_into = a;
    }
}

static int deepest_first(const void *a, const void *b)
{
    return (int)fpv_loop_depth(*(FpvNode *const *)b) - (int)fpv_loop_depth(*(FpvNode *const *)a);
}

static unsigned new_number(Allocator *allocator, unsigned bits)
{
    uint8_t width = bits;
    return g_array_append_val(allocator->bits, width)->len - 1;
}

static int by_first_span(const void *a, const void *b)
{
    return by_start((*(RegisterGroup *const *)a)->spans->data, (*(RegisterGroup *const *)b)->spans->data);
}

static unsigned end_of(const RegisterGroup *group)
{
    return g_array_index(group->spans, LiveSpan, group->spans->len - 1).end;
}

static int by_end(const void *first, const void *second)
{
    unsigned a = end_of(*(RegisterGroup *const *)first), b = end_of(*(RegisterGroup *const *)second);
    return (a > b) - (a < b);
}

/* A linear scan, in which the register freed last is the first to be used again. */
static void assign_numbers(Allocator *allocator, GPtrArray *starting)
{
    RegisterGroup *free_lists[2][65] = { 0 };
    g_autoptr(GPtrArray) ending = g_ptr_array_copy(starting, NULL, NULL);
    g_ptr_array_sort(starting, by_first_span);
    g_ptr_array_sort(ending, by_end);
    for (unsigned i = 0, ended = 0; i < starting->len; i++) {
        RegisterGroup *group = starting->pdata[i];
        for (; end_of(ending->pdata[ended]) < g_array_index(group->spans, LiveSpan, 0).start; ended++) {
            RegisterGroup *done = ending->pdata[ended], **list = &free_lists[done->may_be_real][done->bits];
            done->next_free = *list;
            *list = done;
        }
        RegisterGroup **list = &free_lists[group->may_be_real][group->bits];
        group->number = *list ? (*list)->number : new_number(allocator, group->bits);
        *list = *list ? (*list)->next_free : NULL;
    }
}

static void renumber(Allocator *allocator, FpvOperand *operands, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (fpv_is_register(operands[i]))
            operands[i].value = group_of(allocator, operands[i].value)->number;
}

static void renumber_instruction(Allocator *allocator, FpvInstruction *instruction)
{
    renumber(allocator, &instruction->guard, 1);
    renumber(allocator, instruction->destinations, instruction->destination_count);
    renumber(allocator, instruction->sources, instruction->source_count);
}

static void renumber_program(Allocator *allocator)
{
    FpvProgram *program = allocator->graph->program;
    FPV_EACH(FpvNode, node, allocator->graph->nodes) {
        g_autoptr(GPtrArray) code = fpv_node_take_code(node);
        renumber(allocator, &node->condition, 1);
        FPV_EACH(FpvInstruction, instruction, code) {
            renumber_instruction(allocator, instruction);
            if (!fpv_is_copy(instruction) ||
                !fpv_same_operand(instruction->destinations[0], instruction->sources[0]))
                g_ptr_array_add(node->code, instruction);
        }
    }
    for (unsigned f = 0; f + 1 < program->functions->len; f++)
        FPV_EACH_IN(FpvInstruction, instruction, fpv_function_code(program, f))
            renumber_instruction(allocator, instruction);
    g_array_unref(program->register_bits);
    program->register_bits = g_array_ref(allocator->bits);
}

static void make_groups(Allocator *allocator)
{
    FpvCfg *graph = allocator->graph;
    g_autoptr(FpvLiveness) liveness = fpv_liveness_of_registers(graph);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(LiveSpan));
    for (unsigned n = 0; n < graph->nodes->len; n++)
        allocator->starts[n + 1] = allocator->starts[n] + 2 * (FPV_NODE(graph, n)->code->len + 1);
    for (unsigned number = 0; number < graph->program->register_bits->len; number++) {
        FpvOperand operand = fpv_program_register(graph->program, number);
        allocator->groups[number].bits = operand.bits;
        if (fpv_is_pinned(graph, operand))
            allocator->groups[number].number = new_number(allocator, operand.bits);
        else if (liveness->first[number])
            find_spans(allocator, liveness, number, pieces);
    }
}

void fpv_cfg_allocate(FpvCfg *graph)
{
    unsigned count = graph->program->register_bits->len;
    g_autofree RegisterGroup *groups = g_new0(RegisterGroup, count);
    g_autofree unsigned *starts = g_new0(unsigned, graph->nodes->len + 1);
    g_autofree unsigned *mentioned_stamps = g_new0(unsigned, graph->nodes->len);
    g_autoptr(GArray) bits = g_array_new(FALSE, FALSE, sizeof(uint8_t));
    Allocator allocator = { graph, groups, starts, mentioned_stamps, bits };
    make_groups(&allocator);

    g_autoptr(GPtrArray) hottest = g_ptr_array_copy(graph->nodes, NULL, NULL);
    g_ptr_array_sort(hottest, deepest_first);
    for (unsigned n = 0; n < hottest->len; n++)
        merge_copies(&allocator, hottest->pdata[n]);

    g_autoptr(GPtrArray) remaining = g_ptr_array_new();
    for (unsigned number = 0; number < count; number++)
        if (groups[number].spans)
            g_ptr_array_add(remaining, &groups[number]);
    assign_numbers(&allocator, remaining);
    if (!fpv_cfg_is_spent(graph))
        renumber_program(&allocator);
    FPV_EACH(RegisterGroup, group, remaining)
        g_array_unref(group->spans);
}
