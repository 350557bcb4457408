/* From a hallmark to the origins and results of the body that holds it. */
/* Of the candidates, the nearest win, so that whatever the kernel does before or after a body stays its own.
 */
#include "inlined/passes.h"

typedef struct {
    FpvSearchTools tools;
    bool *is_explained; /* by value: it lies in a body that was found */
    GPtrArray *matches;
    unsigned start; /* of the search in hand */
} MatchSearch;

const FpvHallmark *fpv_value_hallmark(const FpvDefinition *value)
{
    const FpvHallmark *found = NULL;
    for (unsigned i = 0; value->instruction && !found && i < value->operands->len; i++)
        found = fpv_hallmark_of(FPV_OPERAND_AT(value, i));
    return found;
}

/* Whether a value of a candidate's body would still use the hallmark once the results in `stops` were calls.
 */
static bool uses_hallmark(const MatchSearch *search, const FpvBodySlice *slice, unsigned value,
                          GHashTable *stops)
{
    if (!g_hash_table_add(stops, GUINT_TO_POINTER(value)))
        return false;
    bool uses = value == search->start;
    FPV_EACH_NEIGHBOUR(operand, search->tools.flow->uses, value, FPV_BACKWARD)
        uses = uses || (fpv_body_slice_has(slice, *operand) && uses_hallmark(search, slice, *operand, stops));
    return uses;
}

/* Whether matches already stand for the same call, at a stage before this result or after it. */
static bool is_taken(const MatchSearch *search, unsigned first_match, const FpvMatch *candidate)
{
    g_autoptr(GHashTable) stops = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < search->matches->len; i++) {
        const FpvMatch *match = search->matches->pdata[i];
        if (match->claim.result == candidate->claim.result)
            return true;
        if (i < first_match || match->claim.op != candidate->claim.op)
            continue;
        if (fpv_body_slice_has(match->slice, candidate->claim.result))
            return true;
        g_hash_table_add(stops, GUINT_TO_POINTER(match->claim.result));
    }
    return !uses_hallmark(search, candidate->slice, candidate->claim.result, stops);
}

/* Among equals, a magnitude loses: an odd function is that of the magnitude until it puts the sign back. */
static int demerits(const FpvMatch *match)
{
    return 3 * (int)match->verdict.failures + match->claim.arguments[0].is_magnitude +
           match->claim.arguments[1].is_magnitude;
}

static int by_demerits(const void *a, const void *b)
{
    return demerits(*(FpvMatch *const *)a) - demerits(*(FpvMatch *const *)b);
}

static void mark_explained(void *value, G_GNUC_UNUSED void *number, void *is_explained)
{
    ((bool *)is_explained)[GPOINTER_TO_UINT(value)] = true;
}

/* The sort is stable, so the nearest of those that hold for the most classes comes first. */
static void search_from(MatchSearch *search, const FpvDefinition *marked, unsigned start)
{
    g_autoptr(GPtrArray) candidates = fpv_find_candidates(&search->tools, fpv_value_hallmark(marked), start);
    search->start = start;
    const unsigned first_match = search->matches->len;
    g_ptr_array_sort(candidates, by_demerits);
    for (unsigned i = 0; i < candidates->len; i++) {
        FpvMatch *match = candidates->pdata[i];
        if (is_taken(search, first_match, match))
            continue;
        match->verdict = fpv_try_claim(search->tools.examiner, &match->claim, match->slice, true);
        if (!match->verdict.holds)
            continue;
        match->hallmarked = marked->instruction;
        g_hash_table_foreach(match->slice->members, mark_explained, search->is_explained);
        g_ptr_array_add(search->matches, g_steal_pointer(&candidates->pdata[i]));
    }
}

/* A power of a constant has a part that is constant too, so the search starts where the exponent comes in. */
static void search_after_constant(MatchSearch *search, unsigned value)
{
    const FpvDefinition *values = search->tools.flow->values;
    if (strcmp(fpv_value_hallmark(&values[value])->functions, "pow") != 0)
        return;
    g_autoptr(GArray) later =
        fpv_flow_walk(search->tools.flow, FPV_FORWARD, &value, 1, search->tools.flow->value_count);
    FPV_EACH_IN(const unsigned, start, later) {
        bool has_constant = false;
        FPV_EACH_IN(const FpvOperand, operand, values[*start].operands)
            has_constant |= fpv_is_register(*operand) && search->tools.is_constant[operand->value];
        if (values[*start].instruction->opcode == FPV_OP_MUL && !search->is_explained[*start] &&
            has_constant && !search->tools.is_constant[*start])
            search_from(search, &values[value], *start);
    }
}

GPtrArray *fpv_find_bodies(const FpvFlowGraph *flow)
{
    g_autoptr(FpvProbe) probe = fpv_probe_new(flow);
    g_autoptr(FpvExaminer) examiner = fpv_examiner_new(probe);
    g_autofree bool *is_constant = g_new(bool, flow->value_count),
                    *is_explained = g_new0(bool, flow->value_count);
    MatchSearch search = { { flow, probe, examiner, is_constant },
                           is_explained,
                           .matches = g_ptr_array_new_with_free_func(fpv_match_free) };
    g_autoptr(GArray) marked = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (unsigned value = 0; value < flow->value_count; value++) {
        uint64_t bits = 0;
        is_constant[value] = fpv_probe_value(probe, &bits, value);
        if (fpv_value_hallmark(&flow->values[value]))
            g_array_append_val(marked, value);
    }
    /* Just these, in order. */
    g_autoptr(GArray) ordered =
        fpv_flow_walk(flow, FPV_FORWARD, (const unsigned *)marked->data, marked->len, marked->len);
    FPV_EACH_IN(const unsigned, value, ordered) {
        if (is_constant[*value])
            search_after_constant(&search, *value);
        else if (!is_explained[*value])
            search_from(&search, &flow->values[*value], *value);
    }
    return search.matches;
}
