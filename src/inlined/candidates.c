/* Claims that may hold: each value shortly before a hallmark is tried as an origin, and each one after it as
 * a result. */
#include "inlined/passes.h"

enum { NEAR_VALUES = 1000, ORIGINS = 80, SECOND_ORIGINS = 24, EARLY_RESULTS = 64 };

typedef struct {
    const FpvFlowGraph *flow;
    const FpvSearchTools *tools;
    FpvType type;
    FpvRealOp ops[4];
    unsigned op_count;
    unsigned start;
    GArray *later;         /* unsigned: what depends on `start`, in order */
    GArray *around;        /* unsigned: those, and what they depend on most directly */
    GPtrArray *candidates; /* FpvMatch */
} CandidateSearch;

/* A claim without a result, and the function's value at the point in hand. */
typedef struct {
    FpvClaim claim;
    double value;
} Formula;

void fpv_match_free(void *data)
{
    FpvMatch *match = data;
    if (match)
        fpv_body_slice_free(match->slice);
    g_free(match);
}

/* A register has no type, so a value is taken for the function's unless the kernel converts it to that. */
static bool as_origin(const CandidateSearch *search, FpvClaimOrigin *origin, unsigned value)
{
    *origin = (FpvClaimOrigin){ value, NULL };
    const unsigned bits = fpv_value_bits(search->flow, value);
    FPV_EACH_NEIGHBOUR(use, search->flow->uses, value, FPV_FORWARD) {
        const FpvInstruction *user = search->flow->values[*use].instruction;
        if (user->opcode == FPV_OP_CVT && user->type == search->type &&
            fpv_type_bits(user->source_type) == bits &&
            !(user->modifiers & ~(FPV_MOD_ROUNDED | FPV_MOD_FTZ)) &&
            (!fpv_types[user->source_type].is_float || bits < fpv_type_bits(search->type)))
            origin->conversion = user;
    }
    return !search->tools->is_constant[value] && (origin->conversion || bits == fpv_type_bits(search->type));
}

static bool is_known(const CandidateSearch *search, unsigned value)
{
    uint64_t bits = 0;
    return fpv_probe_value(search->tools->probe, &bits, value);
}

/* Between them these lie in every function's domain, whichever way the argument's sign is turned. */
enum { SCREENING_POINTS = 3 };

static void start_at(const CandidateSearch *search, uint64_t point[2], const FpvClaimOrigins *origins,
                     unsigned turn)
{
    static const double floats[SCREENING_POINTS] = { 0.93, -0.93, 1.07 },
                        integers[SCREENING_POINTS] = { 3, -3, 2 };
    for (unsigned i = 0; i < origins->count; i++) {
        const bool is_float = fpv_types[fpv_origin_type(&origins->at[i], search->type)].is_float;
        point[i] =
            fpv_origin_bits(&origins->at[i], search->type, i ? 1.7 : (is_float ? floats : integers)[turn]);
    }
    fpv_probe_start(search->tools->probe, origins, point);
}

/* Each argument that is no constant may be x, -x, |x| or -|x|. */
static void add_form(const CandidateSearch *search, GArray *forms, FpvClaim claim, const uint64_t point[2])
{
    for (unsigned signs = 0; signs < 1U << 2 * fpv_real_op_operands(claim.op); signs++) {
        bool changes_constant = false;
        for (unsigned i = 0; i < 2; i++) {
            claim.arguments[i].is_negated = signs >> 2 * i & 1;
            claim.arguments[i].is_magnitude = signs >> 2 * i & 2;
            changes_constant |= signs >> 2 * i & 3 && claim.arguments[i].origin == FPV_CONSTANT_ARGUMENT;
        }
        const Formula form = { claim, changes_constant
                                          ? 0
                                          : fpv_claimed_value(search->tools->examiner, &claim, point).hi };
        if (isnormal(form.value))
            g_array_append_val(forms, form);
    }
}

static GArray *list_constants(const CandidateSearch *search)
{
    GArray *constants = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = 0; i < search->around->len; i++) {
        const FpvDefinition *value = &search->flow->values[FPV_VALUE_AT(search->around, i)];
        const bool reads_floats = fpv_types[value->instruction->source_type].is_float;
        for (unsigned k = 0; reads_floats && k < value->operands->len; k++) {
            const FpvOperand operand = FPV_OPERAND_AT(value, k);
            bool is_new = fpv_is_immediate(operand) && operand.bits == fpv_type_bits(search->type);
            for (unsigned old = 0; is_new && old < constants->len; old++)
                is_new = g_array_index(constants, uint64_t, old) != operand.value;
            if (is_new && is_known(search, FPV_VALUE_AT(search->around, i)))
                g_array_append_val(constants, operand.value);
        }
    }
    return constants;
}

/* With one origin, the other argument is that again, or a constant which the body still mentions. */
static void add_binary_forms(const CandidateSearch *search, GArray *forms, FpvClaim claim,
                             const uint64_t point[2])
{
    g_autoptr(GArray) constants = claim.origins.count == 1 ? list_constants(search) : NULL;
    for (unsigned first = 0; first < 2; first++) {
        claim.arguments[first] = (FpvClaimArgument){ .origin = 0 };
        claim.arguments[!first] = (FpvClaimArgument){ .origin = claim.origins.count - 1 };
        add_form(search, forms, claim, point);
        for (unsigned i = 0; constants && i < constants->len; i++) {
            claim.arguments[!first] = (FpvClaimArgument){ FPV_CONSTANT_ARGUMENT,
                                                          .constant = g_array_index(constants, uint64_t, i) };
            add_form(search, forms, claim, point);
        }
    }
}

static GArray *list_forms(const CandidateSearch *search, const FpvClaimOrigins *origins,
                          const uint64_t point[2])
{
    GArray *forms = g_array_new(FALSE, FALSE, sizeof(Formula));
    for (unsigned i = 0; i < search->op_count; i++) {
        const FpvClaim claim = { .op = search->ops[i], .type = search->type, .origins = *origins };
        if (fpv_real_op_operands(claim.op) == 2)
            add_binary_forms(search, forms, claim, point);
        else if (origins->count == 1)
            add_form(search, forms, claim, point);
    }
    return forms;
}

static void screen_result(const CandidateSearch *search, GArray *claims, const GArray *forms, unsigned result,
                          bool is_product)
{
    uint64_t bits = 0;
    if (!(is_product ? fpv_probe_product : fpv_probe_value)(search->tools->probe, &bits, result))
        return;
    const double computed = fpv_float_to_double(search->type, bits),
                 slack = ldexp(32, -fpv_types[search->type].precision);
    FPV_EACH_IN(const Formula, form, forms) {
        if (!(fabs(fabs(computed / form->value) - 1) < slack))
            continue;
        FpvClaim claim = form->claim;
        claim.result = result;
        claim.is_product = is_product;
        claim.is_negated = computed / form->value < 0;
        g_array_append_val(claims, claim);
    }
}

/* A product comes before the sum that it is fused into. */
static int by_result(const void *a, const void *b, void *flow)
{
    const FpvDefinition *values = ((const FpvFlowGraph *)flow)->values;
    const FpvClaim *first = a, *second = b;
    return 2 * ((int)values[first->result].position - (int)values[second->result].position) +
           second->is_product - first->is_product;
}

static void screen(CandidateSearch *search, const FpvClaimOrigins *origins)
{
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(FpvClaim));
    for (unsigned turn = 0; turn < SCREENING_POINTS; turn++) {
        uint64_t point[2] = { 0 };
        start_at(search, point, origins, turn);
        if (!is_known(search, search->start))
            continue;
        g_autoptr(GArray) forms = list_forms(search, origins, point);
        FPV_EACH_IN(const unsigned, result, search->later) {
            const FpvInstruction *instruction = search->flow->values[*result].instruction;
            if (instruction->opcode == FPV_OP_FMA && instruction->type == search->type)
                screen_result(search, claims, forms, *result, true);
            if (fpv_value_bits(search->flow, *result) == fpv_type_bits(search->type))
                screen_result(search, claims, forms, *result, false);
        }
    }
    g_array_sort_with_data(claims, by_result, (void *)search->flow);
    FPV_EACH_IN(const FpvClaim, claim, claims) {
        FpvMatch match = { *claim, .slice = fpv_body_slice_new(search->flow, claim) };
        if (!match.slice)
            continue;
        match.verdict = fpv_try_claim(search->tools->examiner, &match.claim, match.slice, false);
        if (match.verdict.holds)
            g_ptr_array_add(search->candidates, g_memdup2(&match, sizeof match));
        else
            fpv_body_slice_free(match.slice);
    }
}

/* What a second argument may be: the values behind those operands of the body that the first one leaves
 * unknown. If `is_dependent`, behind any, as when the exponent is computed from the base. */
static GArray *list_partners(const CandidateSearch *search, bool is_dependent)
{
    g_autoptr(GArray) strangers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (unsigned i = 0; i < MIN(search->later->len, EARLY_RESULTS) && (is_dependent || !strangers->len);
         i++) {
        FPV_EACH_NEIGHBOUR(operand, search->flow->uses, FPV_VALUE_AT(search->later, i), FPV_BACKWARD)
            if (is_dependent || !is_known(search, *operand))
                g_array_append_val(strangers, *operand);
    }
    return fpv_flow_walk(search->flow, FPV_BACKWARD, (const unsigned *)strangers->data, strangers->len,
                         strangers->len + SECOND_ORIGINS);
}

static void screen_with_partners(CandidateSearch *search, FpvClaimOrigins origins, bool is_dependent)
{
    uint64_t point[2] = { 0 };
    start_at(search, point, &origins, 0);
    if (is_dependent && !is_known(search, search->start))
        return;
    g_autoptr(GArray) partners = list_partners(search, is_dependent);
    origins.count = 2;
    FPV_EACH_IN(const unsigned, partner, partners)
        if (search->flow->values[*partner].leader != search->flow->values[origins.at[0].value].leader &&
            as_origin(search, &origins.at[1], *partner))
            screen(search, &origins);
}

/* Whether a candidate holds for either sign of its first argument, which the core of pow does not. */
static bool has_signed_candidate(const CandidateSearch *search)
{
    FPV_EACH(const FpvMatch, match, search->candidates) {
        const FpvClaimArgument *first = &match->claim.arguments[0];
        if (!first->is_magnitude &&
            !(match->verdict.excepted[0] & (1U << FPV_ARGUMENT_POSITIVE | 1U << FPV_ARGUMENT_NEGATIVE)))
            return true;
    }
    return false;
}

static void try_origins(CandidateSearch *search)
{
    g_autoptr(GArray) earlier = fpv_flow_walk(search->flow, FPV_BACKWARD, &search->start, 1, NEAR_VALUES);
    bool takes_two = false;
    for (unsigned i = 0; i < search->op_count; i++)
        takes_two |= fpv_real_op_operands(search->ops[i]) == 2;
    for (unsigned round = 0; round < 1U + takes_two && !has_signed_candidate(search); round++) {
        for (unsigned i = 0, tried = 0; i < earlier->len && tried < ORIGINS; i++) {
            FpvClaimOrigins origins = { .count = 1 };
            if (!fpv_flow_precedes(search->flow, FPV_VALUE_AT(earlier, i), search->start) ||
                !as_origin(search, origins.at, FPV_VALUE_AT(earlier, i)))
                continue;
            tried++;
            if (round == 0)
                screen(search, &origins);
            if (takes_two)
                screen_with_partners(search, origins, round == 1);
        }
    }
}

GPtrArray *fpv_find_candidates(const FpvSearchTools *tools, const FpvHallmark *hallmark, unsigned start)
{
    g_autoptr(GArray) later = fpv_flow_walk(tools->flow, FPV_FORWARD, &start, 1, NEAR_VALUES);
    g_autoptr(GArray) around =
        fpv_flow_walk(tools->flow, FPV_BACKWARD, (const unsigned *)later->data, later->len, 2 * later->len);
    CandidateSearch search = { tools->flow,
                               tools,
                               hallmark->type,
                               .start = start,
                               .later = later,
                               .around = around,
                               .candidates = g_ptr_array_new_with_free_func(fpv_match_free) };
    g_auto(GStrv) names = g_strsplit(hallmark->functions, " ", G_N_ELEMENTS(search.ops));
    for (; names[search.op_count]; search.op_count++)
        if (!fpv_real_op_find(&search.ops[search.op_count], names[search.op_count]))
            g_assert_not_reached();
    if (search.op_count)
        try_origins(&search);
    return search.candidates;
}
