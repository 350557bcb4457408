/* Finds webs by union-find, one register after another. The first items are its values where each node
 * starts, and the rest are the operands. */
#include "ir/liveness.h"
#include "plan/passes.h"

typedef struct {
    FpvAnalysis *analysis;
    FpvLiveness *liveness; /* a mention's position is its item */
    unsigned *parents;     /* by item */
    FpvWeb **webs;         /* by item */
    unsigned *latest;      /* by node: the item that the register holds so far */
} WebFinder;

static unsigned root_of(const WebFinder *finder, unsigned item)
{
    while (finder->parents[item] != item)
        item = finder->parents[item] = finder->parents[finder->parents[item]];
    return item;
}

static FpvWeb *web_of(const WebFinder *finder, unsigned item, unsigned number)
{
    FpvWeb **web = &finder->webs[root_of(finder, item)];
    if (!*web) {
        *web = g_new(FpvWeb, 1);
        **web = (FpvWeb){ finder->analysis->webs->len, number, .float_type = FPV_TYPE_COUNT };
        g_ptr_array_add(finder->analysis->webs, *web);
    }
    return *web;
}

static void find_webs(const WebFinder *finder, unsigned number)
{
    const unsigned count = fpv_liveness_find(finder->liveness, number), *live = finder->liveness->live;
    for (const unsigned *node = live; node < live + count; node++) {
        finder->parents[*node] = finder->latest[*node] = *node;
        finder->webs[*node] = NULL;
    }
    FPV_EACH_MENTION(mention, finder->liveness, number) {
        if (mention->is_write)
            finder->latest[mention->node] = mention->position;
        finder->parents[mention->position] = finder->latest[mention->node];
    }
    for (const unsigned *node = live; node < live + count; node++) {
        FPV_EACH_NEIGHBOUR(previous, finder->liveness->graph, *node, FPV_BACKWARD) {
            const unsigned root = root_of(finder, finder->latest[*previous]);
            finder->parents[root_of(finder, *node)] = root;
        }
    }
    FPV_EACH_MENTION(mention, finder->liveness, number)
        finder->webs[mention->position] = web_of(finder, mention->position, number);
    for (const unsigned *node = live; node < live + count; node++)
        g_ptr_array_add(finder->analysis->live[*node], web_of(finder, *node, number));
}

/* Returns the operands' place among the webs, and moves *item past them. */
static FpvWeb **note_operands(const WebFinder *finder, unsigned *item, const FpvOperand *operands,
                              unsigned count, FpvMention mention)
{
    for (const FpvOperand *operand = operands; operand < operands + count; operand++) {
        mention.position = (*item)++;
        if (operand->kind == FPV_OPERAND_REGISTER)
            fpv_liveness_note(finder->liveness, (unsigned)operand->value, mention);
    }
    return &finder->webs[*item - count];
}

/* A guarded write may keep the old value, and so joins its web as a read does. */
static void note_instruction(const WebFinder *finder, unsigned *item, FpvPlan *plan)
{
    const FpvInstruction *instruction = plan->instruction;
    FpvMention mention = { .node = plan->node };
    plan->sources = note_operands(finder, item, instruction->sources, instruction->source_count, mention);
    note_operands(finder, item, &instruction->guard, 1, mention);
    mention.is_write = !fpv_is_guarded(instruction);
    plan->destinations =
        note_operands(finder, item, instruction->destinations, instruction->destination_count, mention);
}

static void count_uses(FpvPlan *plan)
{
    plan->guard = plan->sources[plan->instruction->source_count];
    for (FpvWeb **web = plan->sources; web < plan->destinations; web++)
        if (*web)
            (*web)->read_count++;
    for (FpvWeb **web = plan->destinations; web < plan->destinations + plan->instruction->destination_count;
         web++)
        if (*web)
            (*web)->writers = g_slist_prepend((*web)->writers, plan);
}

static void free_web(void *web)
{
    g_slist_free(((FpvWeb *)web)->writers);
    g_free(web);
}

void fpv_plan_webs(FpvAnalysis *analysis, unsigned register_count)
{
    const FpvGraph *graph = analysis->flat->graph;
    unsigned item = graph->node_count, item_count = item;
    FPV_EACH_PLAN(plan, analysis)
        item_count += plan->instruction->source_count + 1 + plan->instruction->destination_count;
    analysis->operands = g_new0(FpvWeb *, item_count);
    analysis->webs = g_ptr_array_new_with_free_func(free_web);
    analysis->live = g_new(GPtrArray *, graph->node_count);
    for (unsigned node = 0; node < graph->node_count; node++)
        analysis->live[node] = g_ptr_array_new();

    int64_t work_left = INT64_MAX;
    g_autoptr(FpvLiveness) liveness = fpv_liveness_new(graph, register_count, &work_left);
    g_autofree unsigned *parents = g_new(unsigned, item_count), *latest = g_new(unsigned, graph->node_count);
    const WebFinder finder = { analysis, liveness, parents, analysis->operands, latest };
    FPV_EACH_PLAN(plan, analysis)
        note_instruction(&finder, &item, plan);
    for (unsigned number = 0; number < register_count; number++)
        find_webs(&finder, number);
    FPV_EACH_PLAN(plan, analysis)
        count_uses(plan);
}

FpvPlan *fpv_only_writer(const FpvWeb *web)
{
    FpvPlan *writer = web && web->writers && !web->writers->next ? web->writers->data : NULL;
    return writer && !fpv_is_guarded(writer->instruction) ? writer : NULL;
}

bool fpv_is_written_within(const FpvWeb *web, const bool *nodes)
{
    for (const GSList *writer = web->writers; writer; writer = writer->next)
        if (nodes[((const FpvPlan *)writer->data)->node])
            return true;
    return false;
}

FpvPlan *fpv_producer(const FpvPlan *plan, unsigned source)
{
    enum { MAX_MOVES = 16 };
    FpvPlan *writer = fpv_only_writer(plan->sources[source]);
    for (unsigned moves = 0;
         moves < MAX_MOVES && writer && writer->instruction->opcode == FPV_OP_MOV && writer->sources[0];
         moves++)
        writer = fpv_only_writer(writer->sources[0]);
    return writer;
}
