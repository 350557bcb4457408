/* Builds for several architectures that compute different things, as under __CUDA_ARCH__. Those of each
 * architecture are verified by themselves, against their own code, and the results are joined. */
#include "command/pipeline.h"
#include "nvcc/arch.h"
#include "result/schema.h"

typedef struct {
    int target;
    GPtrArray *builds; /* borrowed FpvBuild */
    char *exact_name;
    FpvVerifyOptions options;
    FpvVerification *verification;
} Group;

static void free_group(void *element)
{
    Group *group = element;
    fpv_verification_free(group->verification);
    g_ptr_array_unref(group->builds);
    g_free(group->exact_name);
    g_free(group);
}

static Group *group_of(GPtrArray *groups, int target, const FpvVerifyOptions *options)
{
    FPV_EACH(Group, group, groups)
        if (group->target == target)
            return group;
    Group *group = g_new(Group, 1);
    *group = (Group){ target, g_ptr_array_new(), groups->len ? g_strdup_printf("exact-sm_%d", target) : NULL,
                      *options, NULL };
    group->options.builds = group->builds;
    group->options.exact_name = group->exact_name;
    g_ptr_array_add(groups, group);
    return group;
}

static GPtrArray *group_builds(const FpvSource *source, const FpvVerifyOptions *options)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
    FPV_EACH(FpvBuild, build, options->builds) {
        g_autofree char *arch = fpv_build_arch(source, build, NULL);
        g_ptr_array_add(group_of(groups, arch ? fpv_arch_number(arch) : 0, options)->builds, build);
    }
    return groups;
}

bool fpv_builds_differ_in_architecture(const FpvSource *source, const FpvVerifyOptions *options)
{
    g_autoptr(GPtrArray) groups = group_builds(source, options);
    return groups->len > 1;
}

/* Every run of a result has the same outputs. */
static bool check_outputs(const FpvRunResult *first, const FpvRunResult *other, GError **error)
{
    for (unsigned index = 0; index < MAX(first->outputs->len, other->outputs->len); index++) {
        const FpvOutputResult *a = index < first->outputs->len ? first->outputs->pdata[index] : NULL,
                              *b = index < other->outputs->len ? other->outputs->pdata[index] : NULL;
        if (!a || !b || !g_str_equal(a->name, b->name) || a->stats.type != b->stats.type ||
            a->stats.count != b->stats.count)
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "the builds %s and %s see different code, which does not have the same outputs: "
                            "name those that "
                            "they share with --only, or check each in a run of its own",
                            first->build, other->build);
    }
    return true;
}

/* The first run against those of the other architectures, whose arrays begin at `from`. */
static void compare_with_first(FpvResult *result, const FpvResultArrays *arrays, unsigned from)
{
    const FpvRunResult *first = result->runs->pdata[0];
    for (unsigned index = from; index < arrays->computed->len; index++) {
        const FpvRunResult *run = result->runs->pdata[index / first->outputs->len];
        const unsigned place = index % first->outputs->len;
        const FpvOutputResult *output = first->outputs->pdata[place];
        *(FpvBuildDifference *)fpv_record_append(result->differences, &fpv_difference_schema) =
            (FpvBuildDifference){ g_strdup(output->name), g_strdup(first->build), g_strdup(run->build),
                                  output->stats.count,
                                  fpv_count_differing_in(arrays->computed->pdata[place],
                                                         arrays->computed->pdata[index],
                                                         arrays->exact->pdata[place], 1) };
    }
}

FpvResult *fpv_verify_each_architecture(FpvResultArrays *arrays, const FpvRequest *request,
                                        const FpvSource *source, const FpvJob *job,
                                        const FpvVerifyOptions *options, GError **error)
{
    g_autoptr(GPtrArray) groups = group_builds(source, options);
    const Group *first = groups->pdata[0];
    FPV_EACH(Group, group, groups) {
        group->verification = fpv_verify_job(source, job, &group->options, error);
        if (!group->verification || !check_outputs(first->verification->result->runs->pdata[0],
                                                   group->verification->result->runs->pdata[0], error))
            return NULL;
    }
    g_autoptr(FpvResult) result = NULL;
    unsigned first_count = 0;
    FPV_EACH(Group, group, groups) {
        g_autoptr(FpvResult) part =
            fpv_request_conclude(arrays, g_steal_pointer(&group->verification), request, error);
        if (!part)
            return NULL;
        fpv_result_name_builds_in_findings(part);
        if (result) {
            fpv_result_absorb(result, part);
        } else {
            result = g_steal_pointer(&part);
            first_count = arrays->computed->len;
        }
    }
    compare_with_first(result, arrays, first_count);
    fpv_strings_add(
        result->notes,
        "The code for %s does not compute one exact result, so each build is measured against its own.",
        result->arch);
    return g_steal_pointer(&result);
}
