/* Finds webs by union-find. An item is a write, or a register's value on entry to a node; entries are made
 * only as reads call for them, so they also say what is live. */
#include "plan/graph.h"

typedef struct {
    uint32_t parent, number;
    uint32_t entry_node; /* FPV_NOWHERE for a write */
} Item;

typedef struct {
    FpvGraph *graph;
    GArray *items;
    GHashTable *entries, *last_writes; /* (node, register) -> item + 1 */
} Finder;

static Item *item_at(const Finder *finder, uint32_t index)
{
    return &g_array_index(finder->items, Item, index);
}

static uint32_t add_item(Finder *finder, uint32_t number, uint32_t entry_node)
{
    const Item item = { finder->items->len, number, entry_node };
    g_array_append_val(finder->items, item);
    return item.parent;
}

static uint32_t root_of(const Finder *finder, uint32_t index)
{
    while (item_at(finder, index)->parent != index) {
        Item *item = item_at(finder, index);
        index = item->parent = item_at(finder, item->parent)->parent;
    }
    return index;
}

static void unite(Finder *finder, uint32_t a, uint32_t b)
{
    item_at(finder, root_of(finder, a))->parent = root_of(finder, b);
}

/* GLib hashes a pointer by its low 32 bits, so the node is mixed into those too. */
static void *key(uint32_t node, uint32_t number)
{
    return GSIZE_TO_POINTER((uint64_t)node << 32 | (uint32_t)(number + node * 0x9e3779b1U));
}

/* The register's latest write in the node so far, or else its value on entry. */
static uint32_t latest(Finder *finder, uint32_t node, uint32_t number)
{
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(finder->last_writes, key(node, number)));
    if (!found)
        found = GPOINTER_TO_UINT(g_hash_table_lookup(finder->entries, key(node, number)));
    if (!found) {
        found = add_item(finder, number, node) + 1;
        g_hash_table_insert(finder->entries, key(node, number), GUINT_TO_POINTER(found));
    }
    return found - 1;
}

/* Leaves items in operand_webs. A guarded write may keep the old value, and so joins its web. */
static void scan_step(Finder *finder, const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    const uint32_t node = finder->graph->node_of_step[step->index];
    uint32_t *items = finder->graph->operand_webs + finder->graph->first_operand[step->index];
    for (unsigned source = 0; source <= instruction->source_count; source++) {
        const FpvOperand *operand =
            source < instruction->source_count ? &instruction->sources[source] : &instruction->guard;
        items[instruction->destination_count + source] = operand->kind == FPV_OPERAND_REGISTER
                                                             ? latest(finder, node, (uint32_t)operand->value)
                                                             : FPV_NOWHERE;
    }
    for (unsigned index = 0; index < instruction->destination_count; index++) {
        items[index] = FPV_NOWHERE;
        if (instruction->destinations[index].kind != FPV_OPERAND_REGISTER)
            continue;
        const uint32_t number = (uint32_t)instruction->destinations[index].value;
        items[index] = add_item(finder, number, FPV_NOWHERE);
        if (instruction->guard.kind != FPV_OPERAND_NONE)
            unite(finder, items[index], latest(finder, node, number));
        g_hash_table_insert(finder->last_writes, key(node, number), GUINT_TO_POINTER(items[index] + 1));
    }
}

static void connect_entries(Finder *finder)
{
    for (uint32_t index = 0; index < finder->items->len; index++) {
        const Item item = *item_at(finder, index);
        if (item.entry_node == FPV_NOWHERE)
            continue;
        const GArray *predecessors = finder->graph->nodes[item.entry_node].predecessors;
        for (unsigned edge = 0; edge < predecessors->len; edge++)
            unite(finder, index, latest(finder, g_array_index(predecessors, uint32_t, edge), item.number));
    }
}

/* Returns each item's web. */
static uint32_t *number_webs(const Finder *finder)
{
    FpvGraph *graph = finder->graph;
    uint32_t *webs = g_new(uint32_t, finder->items->len + 1);
    for (uint32_t index = 0; index < finder->items->len; index++) {
        if (root_of(finder, index) == index) {
            webs[index] = graph->webs->len;
            const FpvWeb web = { .number = item_at(finder, index)->number, .first_write = FPV_NOWHERE };
            g_array_append_val(graph->webs, web);
        }
    }
    for (uint32_t index = 0; index < finder->items->len; index++) {
        webs[index] = webs[root_of(finder, index)];
        if (item_at(finder, index)->entry_node != FPV_NOWHERE)
            g_array_append_val(graph->nodes[item_at(finder, index)->entry_node].live, webs[index]);
    }
    return webs;
}

static void record_operands(FpvGraph *graph, const FpvStep *step, const uint32_t *webs)
{
    uint32_t *operands = graph->operand_webs + graph->first_operand[step->index];
    for (unsigned position = 0; position <= fpv_guard_position(step); position++) {
        if (operands[position] == FPV_NOWHERE)
            continue;
        operands[position] = webs[operands[position]];
        FpvWeb *web = fpv_web(graph, operands[position]);
        if (position >= step->instruction->destination_count) {
            web->read_count++;
            continue;
        }
        const FpvWrite write = { step, web->first_write };
        web->first_write = graph->writes->len;
        g_array_append_val(graph->writes, write);
    }
}

void fpv_graph_find_webs(FpvGraph *graph)
{
    uint32_t operand_count = 0;
    graph->first_operand = g_new(uint32_t, graph->code->step_count);
    FPV_EACH_STEP(step, graph->code) {
        graph->first_operand[step->index] = operand_count;
        operand_count += fpv_guard_position(step) + 1;
    }
    graph->operand_webs = g_new(uint32_t, operand_count);
    graph->webs = g_array_new(FALSE, FALSE, sizeof(FpvWeb));
    graph->writes = g_array_new(FALSE, FALSE, sizeof(FpvWrite));

    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL), last_writes = g_hash_table_new(NULL, NULL);
    Finder finder = { graph, items, entries, last_writes };
    FPV_EACH_STEP(step, graph->code)
        scan_step(&finder, step);
    connect_entries(&finder);
    g_autofree uint32_t *webs = number_webs(&finder);
    FPV_EACH_STEP(step, graph->code)
        record_operands(graph, step, webs);
}

const FpvStep *fpv_only_writer(const FpvGraph *graph, uint32_t web)
{
    const FpvWrite *write = web == FPV_NOWHERE ? NULL : fpv_write(graph, fpv_web(graph, web)->first_write);
    const bool is_alone =
        write && write->next == FPV_NOWHERE && write->step->instruction->guard.kind == FPV_OPERAND_NONE;
    return is_alone ? write->step : NULL;
}

bool fpv_is_written_within(const FpvGraph *graph, uint32_t web, const uint8_t *nodes)
{
    FPV_EACH_WRITE(write, graph, web) {
        if (nodes[graph->node_of_step[write->step->index]])
            return true;
    }
    return false;
}

const FpvStep *fpv_producer(const FpvGraph *graph, const FpvStep *step, unsigned source)
{
    enum { MAX_MOVES = 16 };
    const FpvStep *writer = fpv_only_writer(graph, fpv_source_web(graph, step, source));
    for (unsigned moves = 0; moves < MAX_MOVES && writer && writer->instruction->opcode == FPV_OP_MOV &&
                             writer->instruction->sources[0].kind == FPV_OPERAND_REGISTER;
         moves++)
        writer = fpv_only_writer(graph, fpv_source_web(graph, writer, 0));
    return writer;
}
