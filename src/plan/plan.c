#include "plan/passes.h"

FpvAnalysis *fpv_analysis_new(const FpvProgram *program, const FpvPlanOptions *options, GError **error)
{
    g_autoptr(FpvAnalysis) analysis = g_new0(FpvAnalysis, 1);
    const FpvFlatCode *flat = analysis->flat = fpv_flat_code_new(program);
    analysis->plans = g_new(FpvPlan, flat->count);
    for (unsigned index = 0; index < flat->count; index++)
        analysis->plans[index] = (FpvPlan){ flat->instructions[index], index, .node = flat->nodes[index] };
    fpv_plan_webs(analysis, program->register_bits->len);
    FPV_EACH_PLAN(plan, analysis) {
        if (!fpv_plan_parts(plan, plan->instruction, options ? error : NULL) && options)
            return NULL;
    }
    fpv_plan_bases(analysis);
    if (options)
        fpv_plan_policies(analysis, options);
    fpv_plan_retry_loops(analysis);
    fpv_plan_float_marks(analysis, options ? options->integer_bases : NULL);
    if (options)
        fpv_plan_shadows(analysis, options->proves);
    return g_steal_pointer(&analysis);
}

void fpv_analysis_free(FpvAnalysis *analysis)
{
    FPV_EACH_PLAN(plan, analysis) {
        if (!plan->choice)
            continue;
        g_free(plan->choice->controls);
        g_ptr_array_unref(plan->choice->changes);
        g_ptr_array_unref(plan->choice->nudges);
        g_free(plan->choice);
    }
    for (unsigned node = 0; node < analysis->flat->graph->node_count; node++)
        g_ptr_array_unref(analysis->live[node]);
    g_free(analysis->live);
    g_ptr_array_unref(analysis->webs);
    g_free(analysis->operands);
    g_free(analysis->plans);
    fpv_flat_code_free(analysis->flat);
    g_free(analysis);
}
