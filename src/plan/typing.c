/* Where plain bits must be known for a float's.
 *
 * A float that its type holds exactly has no marks, so its upper half looks just like the second of two
 * bf16. Wherever bits may later be dropped, such a float is given marks all the same: by the load, if its
 * buffer holds floats, or before a store clears part of it there, or by the first integer instruction or
 * store after the float instruction that made it. A buffer of integers forgets what it was given, so any
 * later launch may cut that. Bits that also go into an address, as for a table or a radix sort, are wanted
 * for what they are. */
#include "plan/passes.h"

/* What bits are used for. */
enum {
    FEEDS_CUT = 1,
    FEEDS_ADDRESS = 2,
    FEEDS_FLOAT = 4,     /* as they are */
    FEEDS_NARROWING = 8, /* likewise, by a conversion that drops their low bits */
    IS_NO_NUMBER =
        16 /* a cut takes part of an address from them, or their lower half is a float of its own */
};

typedef struct {
    const uint64_t *integer_bases;
    size_t integer_base_count;
    uint8_t *uses;         /* by web */
    unsigned staging;      /* a bit for each FpvSpace where floats are cut, or loaded for a cut */
    unsigned cleared;      /* and where a zero is stored that may be half a double */
    bool has_tf32_product; /* which drops the low bits of its factors itself */
    bool changed;
} UseSearch;

unsigned fpv_copied_sources(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    return opcode == FPV_OP_SELP ? 2 : opcode == FPV_OP_MOV || opcode == FPV_OP_SHFL;
}

/* A load's type says nothing of a buffer, since float4 is how any data is copied. */
static FpvType result_type(const FpvPlan *plan, unsigned destination)
{
    const FpvInstruction *instruction = plan->instruction;
    if (plan->part_count)
        return plan->parts[MIN(destination, plan->part_count - 1)].out.type;
    if (instruction->opcode == FPV_OP_MMA ||
        (instruction->opcode == FPV_OP_LD && instruction->space == FPV_SPACE_PARAM))
        return instruction->type;
    for (unsigned source = 0; source < fpv_copied_sources(plan->instruction); source++) {
        if (fpv_is_wide_float(fpv_float_type(plan->sources[source])))
            return fpv_float_type(plan->sources[source]);
    }
    return FPV_TYPE_COUNT;
}

static void spread_types(UseSearch *search, const FpvPlan *plan)
{
    for (unsigned index = 0; index < plan->instruction->destination_count; index++) {
        FpvWeb *web = plan->destinations[index];
        const FpvType type = result_type(plan, index);
        if (!web || !fpv_is_wide_float(type) || fpv_is_wide_float(web->float_type) ||
            plan->instruction->destinations[index].bits != 8 * fpv_types[type].size_bytes)
            continue;
        web->float_type = type;
        search->changed = true;
    }
}

static bool is_access(const FpvPlan *plan)
{
    return fpv_op_has(plan->instruction->opcode, FPV_LOADS | FPV_STORES);
}

bool fpv_narrows(const FpvPlan *plan)
{
    const FpvInstruction *cvt = plan->instruction;
    return cvt->opcode == FPV_OP_CVT && fpv_is_wide_float(cvt->source_type) &&
           fpv_types[cvt->type].is_float &&
           fpv_types[cvt->type].precision < fpv_types[cvt->source_type].precision;
}

static bool may_cut(const UseSearch *search, const FpvPlan *plan)
{
    const FpvInstruction *instruction = plan->instruction;
    switch (instruction->opcode) {
    case FPV_OP_LD: return fpv_element_bytes(instruction) <= 2;
    case FPV_OP_ADD:
        return !plan->part_count &&
               (search->has_tf32_product ||
                (plan->destinations[0] && search->uses[plan->destinations[0]->index] & FEEDS_NARROWING));
    case FPV_OP_DIV: return !plan->part_count;
    case FPV_OP_REM:
    case FPV_OP_LOP3:
    case FPV_OP_AND:
    case FPV_OP_SHR:
    case FPV_OP_SHF:
    case FPV_OP_BFE:
    case FPV_OP_BFI:
    case FPV_OP_PRMT:
    case FPV_OP_UNPACK: return true;
    default: return false;
    }
}

/* As with two bf16 that were loaded together. */
static bool uses_lower_half_as_float(const UseSearch *search, const FpvPlan *plan)
{
    const FpvInstruction *instruction = plan->instruction;
    const bool takes_lower_half =
        instruction->opcode == FPV_OP_UNPACK ||
        (instruction->opcode == FPV_OP_SHL && instruction->sources[1].kind == FPV_OPERAND_IMMEDIATE &&
         instruction->sources[1].value == 16);
    if (!takes_lower_half || instruction->sources[0].bits != 32)
        return false;
    const FpvPlan *producer = fpv_producer(plan, 0);
    const FpvWeb *web = plan->destinations[0];
    return producer && producer->instruction->opcode == FPV_OP_LD && fpv_only_writer(web) &&
           search->uses[web->index] & FEEDS_FLOAT;
}

static bool stores_among_integers(const UseSearch *search, const FpvPlan *plan)
{
    const FpvSpace space = plan->instruction->space;
    uint64_t base = space == FPV_SPACE_SHARED || space == FPV_SPACE_LOCAL ? 0 : fpv_access_base(plan);
    if (base >> FPV_REGION_SHIFT != FPV_REGION_PARAMETERS)
        base = fpv_address_base(base);
    for (size_t index = 0; index < search->integer_base_count; index++)
        if (search->integer_bases[index] == base)
            return true;
    return false;
}

/* Whether what a store leaves in memory may be cut there, or once it is loaded again. */
static bool stages_for_cut(const UseSearch *search, const FpvPlan *plan)
{
    const size_t size = fpv_element_bytes(plan->instruction);
    const unsigned spaces = search->staging | (size == sizeof(double) ? search->cleared : 0);
    return fpv_untyped_spaces(plan) & spaces ||
           (size >= sizeof(float) && stores_among_integers(search, plan));
}

/* What the data that an instruction reads is used for, as bits. A web of several writes may hold unrelated
 * values, so it passes on what may be so, and not what must. */
static unsigned uses_through(const UseSearch *search, const FpvPlan *plan)
{
    const FpvInstruction *instruction = plan->instruction;
    const bool stores = fpv_op_has(instruction->opcode, FPV_STORES);
    if (!stores && (plan->part_count || instruction->opcode == FPV_OP_MMA))
        return FEEDS_FLOAT | (fpv_narrows(plan) ? FEEDS_NARROWING : 0);
    unsigned uses = (stores && stages_for_cut(search, plan)) || may_cut(search, plan) ? FEEDS_CUT : 0;
    for (unsigned index = 0; index < instruction->destination_count; index++) {
        const FpvWeb *web = plan->destinations[index];
        if (web && instruction->destinations[index].bits > 1)
            uses |= search->uses[web->index] & (fpv_only_writer(web) ? ~0U : FEEDS_CUT | FEEDS_NARROWING);
    }
    const bool holds_index = uses & FEEDS_ADDRESS && may_cut(search, plan);
    uses &= fpv_copied_sources(plan->instruction) ? ~0U : ~(unsigned)(FEEDS_FLOAT | FEEDS_NARROWING);
    return holds_index || uses_lower_half_as_float(search, plan) ? uses | IS_NO_NUMBER : uses;
}

static bool needs_marks(unsigned uses)
{
    return uses & FEEDS_CUT && !(uses & IS_NO_NUMBER);
}

static bool clears_bytes(const FpvPlan *plan)
{
    const FpvInstruction *store = plan->instruction;
    if (store->opcode != FPV_OP_ST || store->source_count != 2 || fpv_element_bytes(store) > sizeof(float) ||
        plan->policy == FPV_POLICY_ROUNDED)
        return false;
    const FpvPlan *move = fpv_producer(plan, 1);
    const FpvOperand *value =
        move && move->instruction->opcode == FPV_OP_MOV ? move->instruction->sources : &store->sources[1];
    return value->kind == FPV_OPERAND_IMMEDIATE && value->value == 0;
}

static void spread_uses(UseSearch *search, const FpvPlan *plan)
{
    const unsigned through = uses_through(search, plan), staging = search->staging;
    if (is_access(plan) && plan->instruction->destination_count && needs_marks(through))
        search->staging |= fpv_untyped_spaces(plan);
    search->changed |= search->staging != staging;
    for (unsigned source = 0; source < plan->instruction->source_count; source++) {
        const FpvWeb *web = plan->sources[source];
        const unsigned uses = is_access(plan) && source == 0 ? FEEDS_ADDRESS : through;
        if (!web || !(uses & ~search->uses[web->index]))
            continue;
        search->uses[web->index] |= (uint8_t)uses;
        search->changed = true;
    }
}

static bool marks_floats(const UseSearch *search, const FpvPlan *plan)
{
    if (!needs_marks(uses_through(search, plan)) || fpv_copied_sources(plan->instruction))
        return false;
    if (plan->instruction->opcode == FPV_OP_ATOM)
        return true;
    if (plan->instruction->opcode == FPV_OP_LD)
        return plan->instruction->space != FPV_SPACE_PARAM && plan->instruction->space != FPV_SPACE_SHARED &&
               plan->instruction->space != FPV_SPACE_LOCAL;
    for (unsigned source = 0; source < plan->instruction->source_count; source++) {
        if (fpv_is_wide_float(fpv_float_type(plan->sources[source])))
            return true;
    }
    return false;
}

void fpv_plan_float_marks(const FpvAnalysis *analysis, GBytes *integer_bases)
{
    g_autofree uint8_t *uses = g_malloc0(analysis->webs->len + 1);
    size_t size_bytes = 0;
    const uint64_t *bases = integer_bases ? g_bytes_get_data(integer_bases, &size_bytes) : NULL;
    UseSearch search = { bases, size_bytes / sizeof *bases, uses, .changed = true };
    FPV_EACH_PLAN(plan, analysis) {
        search.has_tf32_product |=
            plan->instruction->opcode == FPV_OP_MMA && plan->instruction->source_type == FPV_TF32;
        plan->clears_bytes = clears_bytes(plan);
        const unsigned cleared = plan->clears_bytes ? fpv_untyped_spaces(plan) : 0;
        if (fpv_element_bytes(plan->instruction) < sizeof(float))
            search.staging |= cleared;
        else
            search.cleared |= cleared;
    }
    while (search.changed) {
        search.changed = false;
        for (unsigned index = 0; index < analysis->flat->count; index++) {
            spread_types(&search, &analysis->plans[index]);
            spread_uses(&search, &analysis->plans[analysis->flat->count - 1 - index]);
        }
    }
    FPV_EACH(FpvWeb, web, analysis->webs)
        if (uses[web->index] & IS_NO_NUMBER)
            web->float_type = FPV_TYPE_COUNT;
    FPV_EACH_PLAN(plan, analysis)
        plan->marks_floats = marks_floats(&search, plan);
}
