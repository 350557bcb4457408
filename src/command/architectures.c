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

static const FpvBuffer *output_at(const FpvVerification *verification, unsigned place)
{
    const GArray *outputs = verification->outputs;
    return place < outputs->len ? fpv_job_buffer(verification->job, g_array_index(outputs, unsigned, place))
                                : NULL;
}

/* Every run of a result has the same outputs, though each may write other elements of them. */
static bool check_outputs(const FpvVerification *first, const FpvVerification *other, GError **error)
{
    for (unsigned place = 0; place < MAX(first->outputs->len, other->outputs->len); place++) {
        const FpvBuffer *a = output_at(first, place), *b = output_at(other, place);
        if (!a || !b || !g_str_equal(a->name, b->name) || a->initial->type != b->initial->type ||
            a->initial->count != b->initial->count)
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "the builds %s and %s see different code, which does not have the same outputs: "
                            "name those that they share with --only, or check each in a run of its own",
                            ((const FpvBuildRun *)first->runs->pdata[0])->name,
                            ((const FpvBuildRun *)other->runs->pdata[0])->name);
    }
    return true;
}

/* Over the elements that either code writes. */
static void compare_output(FpvBuildDifference *difference, const FpvResultArrays *arrays, unsigned run,
                           unsigned place, unsigned output_count)
{
    const FpvExact *a = arrays->exact->pdata[place],
                   *b = arrays->exact->pdata[g_array_index(arrays->first_exact, unsigned, run) + place];
    for (size_t i = 0; i < a->count; i++) {
        if (a->state[i] == FPV_EXACT_SKIPPED && b->state[i] == FPV_EXACT_SKIPPED)
            continue;
        difference->count++;
        difference->differing += fpv_element_differs(arrays->computed->pdata[place],
                                                     arrays->computed->pdata[run * output_count + place], i);
        difference->exact_differs |= !fpv_exact_elements_agree(a, b, i) || !fpv_exact_elements_agree(b, a, i);
    }
}

/* The first run against those of the other architectures, which begin at `from`. */
static void compare_with_first(FpvResult *result, const FpvResultArrays *arrays, unsigned from)
{
    const FpvRunResult *first = result->runs->pdata[0];
    for (unsigned run = from; run < result->runs->len; run++) {
        for (unsigned place = 0; place < first->outputs->len; place++) {
            FpvBuildDifference *difference = fpv_record_append(result->differences, &fpv_difference_schema);
            difference->output = g_strdup(((const FpvOutputResult *)first->outputs->pdata[place])->name);
            difference->first = g_strdup(first->build);
            difference->second = g_strdup(((const FpvRunResult *)result->runs->pdata[run])->build);
            compare_output(difference, arrays, run, place, first->outputs->len);
        }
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
        if (!group->verification || !check_outputs(first->verification, group->verification, error))
            return NULL;
    }
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_result_free);
    FpvRequest each = *request;
    FPV_EACH(Group, group, groups) {
        FpvResult *part = fpv_request_conclude(arrays, g_steal_pointer(&group->verification), &each, error);
        if (!part)
            return NULL;
        g_ptr_array_add(parts, part);
        each.explanation.with_lines = false;
    }
    FpvResult *result = fpv_results_join(parts);
    compare_with_first(result, arrays, first->builds->len);
    fpv_strings_add(result->notes,
                    "The code for %s differs in its exact result or its faults, so each build is measured "
                    "against its own.",
                    result->arch);
    return result;
}
