/* One result out of several, for the same job in other builds. */
#include "result/result.h"

static void move_all(GPtrArray *to, GPtrArray *from)
{
    while (from->len)
        g_ptr_array_add(to, g_ptr_array_steal_index(from, 0));
}

static void add_all(GPtrArray *strings, const GPtrArray *more)
{
    FPV_EACH(const char, text, more)
        fpv_strings_add(strings, "%s", text);
}

static char *build_names(const FpvResult *result)
{
    GString *names = g_string_new(NULL);
    FPV_EACH(const FpvRunResult, run, result->runs)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", run->build);
    return g_string_free(names, FALSE);
}

static bool all_warn(const GPtrArray *parts, const char *warning)
{
    FPV_EACH(const FpvResult, part, parts)
        if (!g_ptr_array_find_with_equal_func(part->warnings, warning, g_str_equal, NULL))
            return false;
    return true;
}

/* What held for all the builds of one part may not hold for the others. */
static void name_builds(FpvResult *part, GPtrArray *warnings, const GPtrArray *parts)
{
    g_autofree char *names = build_names(part);
    FPV_EACH(FpvFinding, finding, part->findings)
        finding->build = finding->build ? finding->build : g_strdup(names);
    FPV_EACH(const char, warning, part->warnings)
        if (all_warn(parts, warning))
            fpv_strings_add(warnings, "%s", warning);
        else
            fpv_strings_add(warnings, "%s (%s)", warning, names);
}

static int by_rank(const void *left, const void *right)
{
    return fpv_causes[(*(FpvFinding *const *)left)->cause].rank -
           fpv_causes[(*(FpvFinding *const *)right)->cause].rank;
}

static void merge_reference(FpvReferenceInfo *reference, FpvReferenceInfo *other)
{
    if (other->precision_bits > reference->precision_bits) {
        reference->precision_bits = other->precision_bits;
        g_free(reference->method);
        reference->method = g_steal_pointer(&other->method);
    }
    reference->escalated += other->escalated;
    if (other->undecided_from_step &&
        (!reference->undecided_from_step || other->undecided_from_step < reference->undecided_from_step))
        reference->undecided_from_step = other->undecided_from_step;
}

static void absorb(FpvResult *result, FpvResult *other)
{
    g_autofree char *arch = result->arch;
    result->arch = g_strconcat(arch, ", ", other->arch, NULL);
    FPV_EACH(FpvAnswer, answer, other->answers) {
        g_autofree char *output = answer->output;
        answer->output = g_strdup_printf("%s for %s", output, other->arch);
    }
    merge_reference(&result->reference, &other->reference);
    add_all(result->unset_symbols, other->unset_symbols);
    add_all(result->unjudged_outputs, other->unjudged_outputs);
    add_all(result->order_dependent, other->order_dependent);
    add_all(result->notes, other->notes);
    move_all(result->runs, other->runs);
    move_all(result->differences, other->differences);
    move_all(result->answers, other->answers);
    move_all(result->findings, other->findings);
    g_ptr_array_sort(result->findings, by_rank);
    move_all(result->fusion_lines, other->fusion_lines);
    result->lacks_fence |= other->lacks_fence;
    result->holds_for_one_order |= other->holds_for_one_order;
    result->unexplained += other->unexplained;
    result->seconds = (FpvSeconds){ result->seconds.compile + other->seconds.compile,
                                    result->seconds.execute + other->seconds.execute,
                                    result->seconds.reference + other->seconds.reference,
                                    result->seconds.explain + other->seconds.explain };
}

FpvResult *fpv_results_join(GPtrArray *parts)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(FpvResult, part, parts)
        name_builds(part, warnings, parts);
    FpvResult *result = g_ptr_array_steal_index(parts, 0);
    g_ptr_array_set_size(result->warnings, 0);
    move_all(result->warnings, warnings);
    FPV_EACH(FpvResult, part, parts)
        absorb(result, part);
    return result;
}
