/* Each build feeds its host other bits, so the hosts may go different ways. Launches are compared until then.
 */
#include "app/summary.h"

#include <inttypes.h>

static const FpvCourseStep *step_at(const GArray *course, unsigned index)
{
    return index < course->len ? &g_array_index(course, FpvCourseStep, index) : NULL;
}

static char *describe_parting(const FpvCourseStep *const steps[2], const char *const builds[2],
                              unsigned index)
{
    if (steps[0] && steps[1] && steps[0]->kernel == steps[1]->kernel)
        return g_strdup_printf("launch %u has another grid, block or integer argument", index + 1);
    if (steps[0] && steps[1])
        return g_strdup_printf("launch %u is of %s in %s, and of %s in %s", index + 1,
                               steps[0]->kernel->use.name, builds[0], steps[1]->kernel->use.name, builds[1]);
    return g_strdup_printf("%s ends after %u %s, and %s goes on", builds[!steps[1]], index,
                           index == 1 ? "launch" : "launches", builds[!steps[0]]);
}

static void compare(FpvSummary *summary, unsigned run)
{
    const GArray *courses[] = { summary->courses->pdata[0], summary->courses->pdata[run] };
    const char *const builds[] = { fpv_summary_run(summary, 0)->build, fpv_summary_run(summary, run)->build };
    static const char other_inputs[] =
        " The builds may not be the cause: the host had given them different data, as it does with random "
        "numbers, or a file that the first run wrote.";
    bool has_differed = false, is_hosts_doing = false;
    for (unsigned index = 0; index < MAX(courses[0]->len, courses[1]->len); index++) {
        const FpvCourseStep *const steps[] = { step_at(courses[0], index), step_at(courses[1], index) };
        if (steps[0] && steps[1] && steps[0]->kernel == steps[1]->kernel &&
            steps[0]->shape == steps[1]->shape) {
            if (has_differed || steps[0]->results == steps[1]->results)
                continue;
            has_differed = true;
            is_hosts_doing = steps[0]->inputs != steps[1]->inputs;
            fpv_strings_add(summary->result->notes,
                            "%s and %s first give different bits in launch %u, of %s.%s", builds[0],
                            builds[1], index + 1, steps[0]->kernel->use.name,
                            is_hosts_doing ? other_inputs : "");
            continue;
        }
        g_autofree char *how = describe_parting(steps, builds, index);
        FpvFinding *finding = fpv_finding_at(FPV_CAUSE_HOST_DIVERGENCE, (FpvPlace){ 0 });
        finding->message = g_strdup_printf(
            "The hosts of %s and %s part ways: %s. %s%s", builds[0], builds[1], how,
            has_differed ? "From there on, only each kernel's worst figures can be compared."
                         : "No launch had given different bits, so the host does not do the same each time.",
            is_hosts_doing ? other_inputs : "");
        finding->remedy = g_strdup(fpv_causes[finding->cause].remedy);
        fpv_summary_add_finding(
            summary, finding,
            (FpvSighting){ steps[!steps[0]]->kernel, index + 1, run, .is_afterwards = true });
        return;
    }
    if (!has_differed && courses[0]->len)
        fpv_strings_add(summary->result->notes, "%s and %s give the same bits in every launch.", builds[0],
                        builds[1]);
}

void fpv_summary_compare_courses(FpvSummary *summary)
{
    for (unsigned run = 1;
         summary->courses && !summary->result->program.interrupted && run < summary->courses->len; run++)
        compare(summary, run);
}
