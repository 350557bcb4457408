/* Which roundings are meant. */
#include "plan/passes.h"

static bool names_file(const char *path, const char *tail)
{
    while (g_str_has_prefix(tail, "./"))
        tail += 2;
    const size_t length = strlen(path), tail_length = strlen(tail);
    if (tail_length > length)
        return names_file(tail, path);
    return g_str_has_suffix(path, tail) && (length == tail_length || path[length - tail_length - 1] == '/');
}

bool fpv_exact_names_place(FpvPlace listed, FpvPlace place)
{
    return place.file && listed.line == place.line && names_file(place.file, listed.file);
}

static bool is_listed(FpvPlace place, const FpvPlanOptions *options)
{
    for (size_t index = 0; index < options->round_count; index++) {
        if (fpv_exact_names_place(options->rounds[index], place))
            return true;
    }
    return false;
}

/* A source's value if it is a constant, and otherwise 0. */
static double constant_of(const FpvPlan *plan, unsigned source)
{
    const FpvOperand *operand = &plan->instruction->sources[source];
    const FpvPlan *writer = fpv_producer(plan, source);
    if (writer && writer->instruction->opcode == FPV_OP_MOV)
        operand = &writer->instruction->sources[0];
    return fpv_is_immediate(*operand) ? fpv_float_to_double(plan->instruction->type, operand->value) : 0;
}

/* The constant that an instruction adds, or 0. */
static double addend(const FpvPlan *plan)
{
    if (!plan || plan->part_count != 1)
        return 0;
    switch (plan->instruction->opcode) {
    case FPV_OP_ADD: return constant_of(plan, 0) + constant_of(plan, 1);
    case FPV_OP_SUB: return constant_of(plan, 0) - constant_of(plan, 1);
    case FPV_OP_FMA: return constant_of(plan, 2) * (plan->instruction->sources[2].negated ? -1 : 1);
    default: return 0;
    }
}

/* Adding a constant whose unit in the last place is 1 rounds to a whole number. An inlined library function
 * that goes on to use the sum's bits relies on that. */
static void keep_roundings_to_whole(const FpvAnalysis *analysis)
{
    FPV_EACH_PLAN(plan, analysis) {
        const FpvOpcode opcode = plan->instruction->opcode;
        if (opcode != FPV_OP_SHL && opcode != FPV_OP_UNPACK && opcode != FPV_OP_AND && opcode != FPV_OP_CVT &&
            opcode != FPV_OP_MAD && opcode != FPV_OP_ADD)
            continue;
        for (unsigned source = 0; !plan->part_count && source < plan->instruction->source_count; source++) {
            FpvPlan *sum = fpv_producer(plan, source);
            const double constant = addend(sum);
            if (constant != 0 && ilogb(constant) == fpv_types[sum->instruction->type].precision - 1)
                sum->policy = FPV_POLICY_ROUNDED;
        }
    }
}

static void note_large_constant(const FpvPlan *plan)
{
    const double constant = addend(plan);
    const int precision = fpv_types[plan->instruction->type].precision;
    if (!isfinite(constant) || fabs(constant) < ldexp(1, MAX(precision / 2, 7)) ||
        plan->instruction->opcode == FPV_OP_FMA)
        return;
    for (unsigned source = 0; source < 2; source++) {
        FpvPlan *sum = fpv_producer(plan, source);
        if (addend(sum) == -constant && sum->policy == FPV_POLICY_EXACT)
            sum->adds_large_constant = true;
    }
}

void fpv_plan_policies(const FpvAnalysis *analysis, const FpvPlanOptions *options)
{
    if (options->has_library_bodies)
        keep_roundings_to_whole(analysis);
    FPV_EACH_PLAN(plan, analysis) {
        if (is_listed(plan->instruction->place, options))
            plan->policy = FPV_POLICY_ROUNDED;
        if (options->policy)
            plan->policy = options->policy(options->context, plan->instruction, plan->policy);
        if (plan->policy == FPV_POLICY_LEFT_OUT &&
            (plan->instruction->opcode != FPV_OP_CVT || !plan->part_count))
            plan->policy = FPV_POLICY_EXACT;
    }
    FPV_EACH_PLAN(plan, analysis)
        note_large_constant(plan);
}
