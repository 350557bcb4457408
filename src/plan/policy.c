/* Which roundings are meant. */
#include "plan/plan.h"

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

static bool is_listed(FpvPlace place, const FpvExactOptions *options)
{
    for (const FpvPlace *listed = options->rounds; listed < options->rounds + options->round_count;
         listed++) {
        if (fpv_exact_names_place(*listed, place))
            return true;
    }
    return false;
}

/* A source's value if it is a constant, and otherwise 0. */
static double constant_of(const FpvGraph *graph, const FpvStep *step, unsigned source)
{
    const FpvOperand *operand = &step->instruction->sources[source];
    const FpvStep *writer = fpv_producer(graph, step, source);
    if (writer && writer->instruction->opcode == FPV_OP_MOV)
        operand = &writer->instruction->sources[0];
    return operand->kind == FPV_OPERAND_IMMEDIATE
               ? fpv_float_to_double(step->instruction->type, operand->value)
               : 0;
}

/* The constant that a step adds, or 0. */
static double addend(const FpvGraph *graph, const FpvStep *step)
{
    if (!step || fpv_plan(step)->part_count != 1)
        return 0;
    switch (step->instruction->opcode) {
    case FPV_OP_ADD: return constant_of(graph, step, 0) + constant_of(graph, step, 1);
    case FPV_OP_SUB: return constant_of(graph, step, 0) - constant_of(graph, step, 1);
    case FPV_OP_FMA: return constant_of(graph, step, 2) * (step->instruction->sources[2].negated ? -1 : 1);
    default: return 0;
    }
}

/* Adding a constant whose unit in the last place is 1 rounds to a whole number. An inlined library function
 * that goes on to use the sum's bits relies on that. */
static void keep_roundings_to_whole(const FpvGraph *graph)
{
    FPV_EACH_STEP(step, graph->code) {
        const FpvOpcode opcode = step->instruction->opcode;
        if (opcode != FPV_OP_SHL && opcode != FPV_OP_UNPACK && opcode != FPV_OP_AND && opcode != FPV_OP_CVT &&
            opcode != FPV_OP_MAD && opcode != FPV_OP_ADD)
            continue;
        for (unsigned source = 0; !fpv_plan(step)->part_count && source < step->instruction->source_count;
             source++) {
            const FpvStep *sum = fpv_producer(graph, step, source);
            const double constant = addend(graph, sum);
            if (constant != 0 && ilogb(constant) == fpv_types[sum->instruction->type].precision - 1)
                fpv_plan(sum)->policy = FPV_POLICY_ROUNDED;
        }
    }
}

static void note_large_constant(const FpvGraph *graph, const FpvStep *step)
{
    const double constant = addend(graph, step);
    const int precision = fpv_types[step->instruction->type].precision;
    if (!isfinite(constant) || fabs(constant) < ldexp(1, MAX(precision / 2, 7)) ||
        step->instruction->opcode == FPV_OP_FMA)
        return;
    for (unsigned source = 0; source < 2; source++) {
        const FpvStep *sum = fpv_producer(graph, step, source);
        if (addend(graph, sum) == -constant && fpv_plan(sum)->policy == FPV_POLICY_EXACT)
            fpv_plan(sum)->notes |= FPV_NOTE_LARGE_CONSTANT;
    }
}

void fpv_plan_policies(const FpvAnalysis *analysis, const FpvExactOptions *options)
{
    const FpvGraph *graph = analysis->graph;
    const FpvExperiment *experiment = options->experiment;
    if (options->has_library_bodies)
        keep_roundings_to_whole(graph);
    FPV_EACH_STEP(step, graph->code) {
        FpvPlan *plan = fpv_plan(step);
        if (is_listed(step->instruction->place, options))
            plan->policy = FPV_POLICY_ROUNDED;
        if (experiment && experiment->policy)
            plan->policy = experiment->policy(experiment->context, step->instruction, plan->policy);
        if (plan->policy == FPV_POLICY_LEFT_OUT &&
            (step->instruction->opcode != FPV_OP_CVT || !plan->part_count))
            plan->policy = FPV_POLICY_EXACT;
    }
    FPV_EACH_STEP(step, graph->code)
        note_large_constant(graph, step);
}
