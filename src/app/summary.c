#include "app/summary.h"

#include "result/schema.h"
#include "verify/verify.h"

#include <float.h>
#include <inttypes.h>

static void free_output(void *element)
{
    FpvOutputSum *output = element;
    fpv_tally_free(output->tally);
    XXH3_freeState(output->hash);
    g_free(output);
}

static void free_kernel(void *element)
{
    FpvKernelRow *kernel = element;
    g_free(kernel->name);
    g_free(kernel->signature);
    g_free(kernel->bare_name);
    g_free(kernel->file);
    g_free(kernel->use.name);
    g_ptr_array_unref(kernel->outputs);
    g_free(kernel);
}

static XXH3_state_t *new_hash(void)
{
    XXH3_state_t *hash = XXH3_createState();
    XXH3_128bits_reset(hash);
    return hash;
}

char *fpv_hash_text(const XXH3_state_t *hash)
{
    const FpvDigest digest = XXH3_128bits_digest(hash);
    return g_strdup_printf("%016" PRIx64 "%016" PRIx64, (uint64_t)digest.high64, (uint64_t)digest.low64);
}

FpvSummary *fpv_summary_new(const GPtrArray *builds, const FpvResultLimits *limits)
{
    FpvSummary *summary = g_new(FpvSummary, 1);
    *summary =
        (FpvSummary){ fpv_result_new(),
                      { fmax(limits->atol, 0), fmax(limits->rtol, 0) },
                      g_ptr_array_new_with_free_func(free_kernel),
                      g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      fpv_source_cache_new(),
                      builds->len > 1 ? g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref) : NULL,
                      new_hash(),
                      g_checksum_new(G_CHECKSUM_SHA256),
                      .met_names = g_hash_table_new(NULL, NULL) };
    summary->result->limits = *limits;
    summary->result->is_of_program = true;
    FPV_EACH(const FpvBuild, build, builds) {
        fpv_result_add_run(summary->result, build->name);
        if (summary->courses)
            g_ptr_array_add(summary->courses, g_array_new(false, false, sizeof(FpvCourseStep)));
    }
    return summary;
}

void fpv_summary_free(FpvSummary *summary)
{
    g_clear_pointer(&summary->result, fpv_result_free);
    g_clear_pointer(&summary->courses, g_ptr_array_unref);
    g_ptr_array_unref(summary->kernels);
    g_hash_table_unref(summary->sources);
    g_hash_table_unref(summary->texts);
    g_hash_table_unref(summary->met_names);
    XXH3_freeState(summary->inputs);
    g_checksum_free(summary->code);
    g_free(summary->export_note);
    g_free(summary);
}

FpvKernelRow *fpv_summary_kernel(FpvSummary *summary, const FpvKernel *kernel, const char *file)
{
    FPV_EACH(FpvKernelRow, row, summary->kernels)
        if (g_str_equal(row->signature, kernel->signature) && g_str_equal(row->file, file))
            return row;
    g_autofree char *scoped = g_strndup(kernel->name, strcspn(kernel->name, "<"));
    const char *scope = g_strrstr(scoped, "::");
    const FpvKernelRow row = { g_strdup(kernel->name), g_strdup(kernel->signature), g_strdup(file),
                               g_strdup(scope ? scope + strlen("::") : scoped),
                               .outputs = g_ptr_array_new_with_free_func(free_output) };
    g_ptr_array_add(summary->kernels, g_memdup2(&row, sizeof row));
    return summary->kernels->pdata[summary->kernels->len - 1];
}

static bool are_twins(const FpvOutputSum *a, const FpvOutputSum *b)
{
    return a->name == b->name && a->type == b->type && a->is_carried == b->is_carried;
}

FpvOutputSum *fpv_summary_output(FpvSummary *summary, FpvKernelRow *kernel, FpvOutputSum model)
{
    FPV_EACH(FpvOutputSum, output, kernel->outputs)
        if (are_twins(output, &model) && output->run == model.run)
            return output;
    const FpvResultLimits *limits = &summary->result->limits;
    model.tally =
        fpv_tally_new(model.type, isnan(limits->atol) && isnan(limits->rtol) ? NULL : &summary->tolerance);
    model.hash = new_hash();
    g_ptr_array_add(kernel->outputs, g_memdup2(&model, sizeof model));
    return kernel->outputs->pdata[kernel->outputs->len - 1];
}

static int compare_numbers(double a, double b)
{
    return (a > b) - (a < b);
}

static double times_past(double error, double limit)
{
    return error > limit ? error / MAX(limit, FLT_MIN) : 0;
}

double fpv_figures_breach(const FpvResultLimits *limits, const FpvPartFigures *figures)
{
    const bool is_in_ulps = !isnan(limits->max_ulp) || !isnan(limits->max_scaled_ulp);
    if (is_in_ulps && figures->wrong)
        return INFINITY;
    const bool has_no_figure = (is_in_ulps && figures->undecided) ||
                               (!isnan(limits->max_ulp) && figures->missed_zero_scaled_ulp > 0);
    const double scaled = MAX(figures->max_scaled_ulp, figures->missed_zero_scaled_ulp);
    return fmax(
        fmax(times_past(figures->max_ulp, limits->max_ulp), times_past(scaled, limits->max_scaled_ulp)),
        fmax((double)figures->violations, has_no_figure));
}

int fpv_compare_figures(const FpvResultLimits *limits, const FpvPartFigures *a, const FpvPartFigures *b)
{
    int order = compare_numbers(fpv_figures_breach(limits, a), fpv_figures_breach(limits, b));
    order = order ? order : compare_numbers(a->wrong > 0, b->wrong > 0);
    order = order ? order : compare_numbers(a->max_scaled_ulp, b->max_scaled_ulp);
    order = order ? order : compare_numbers(a->undecided > 0, b->undecided > 0);
    return order ? order : compare_numbers(a->max_ulp, b->max_ulp);
}

void fpv_figures_widen(FpvPartFigures *worst, const FpvPartFigures *other)
{
    *worst = (FpvPartFigures){ MAX(worst->max_ulp, other->max_ulp),
                               MAX(worst->max_scaled_ulp, other->max_scaled_ulp),
                               MAX(worst->missed_zero_scaled_ulp, other->missed_zero_scaled_ulp),
                               worst->wrong + other->wrong,
                               worst->undecided + other->undecided,
                               worst->violations + other->violations };
}

/* Overloads take their parameters, and namesakes in two files those. */
static char *distinct_name(const FpvSummary *summary, const FpvKernelRow *kernel)
{
    bool has_overload = false, has_namesake = false;
    FPV_EACH(const FpvKernelRow, other, summary->kernels) {
        if (other == kernel || !g_str_equal(other->name, kernel->name))
            continue;
        has_overload |= g_str_equal(other->file, kernel->file);
        has_namesake |= !g_str_equal(other->file, kernel->file);
    }
    const char *name = has_overload ? kernel->signature : kernel->name;
    return has_namesake ? g_strdup_printf("%s in %s", name, kernel->file) : g_strdup(name);
}

/* Of the types that one parameter leads to, the widest float goes by its name alone. */
static char *output_name(const FpvKernelRow *kernel, const FpvOutputSum *output)
{
    const FpvTypeInfo *own = &fpv_types[output->type];
    FPV_EACH(const FpvOutputSum, other, kernel->outputs) {
        const FpvTypeInfo *rival = &fpv_types[other->type];
        const bool precedes = rival->is_float != own->is_float       ? rival->is_float
                              : rival->size_bytes != own->size_bytes ? rival->size_bytes > own->size_bytes
                                                                     : rival < own;
        if (other->name == output->name && other->is_carried == output->is_carried && precedes)
            return g_strconcat(output->name, ":", own->name, NULL);
    }
    return g_strdup(output->name);
}

static void add_output(FpvSummary *summary, const FpvKernelRow *kernel, const FpvOutputSum *sum)
{
    g_autoptr(FpvStats) stats = fpv_tally_finish(sum->tally);
    /* A limit holds a missed zero to the scale of its own launch, which no other figure keeps. */
    if (sum->missed_zero_scaled_ulp > summary->result->limits.max_scaled_ulp)
        stats->max_scaled_ulp = MAX(stats->max_scaled_ulp, sum->missed_zero_scaled_ulp);
    g_autofree char *name = output_name(kernel, sum);
    FpvOutputResult *output = fpv_run_add_output(fpv_summary_run(summary, sum->run), name, stats);
    output->kernel = g_strdup(kernel->use.name);
    output->launches = sum->launches;
    output->worst_launch = sum->worst_launch;
    output->is_carried = sum->is_carried;
    output->is_library = sum->is_carried ? sum->is_of_library : kernel->use.is_library;
    output->hash = fpv_hash_text(sum->hash);
    output->noise = sum->noise;
    output->worst_order = sum->worst_order;
}

/* Every run gets each output that any has, in one order. */
static void add_outputs(FpvSummary *summary, FpvKernelRow *kernel)
{
    for (unsigned i = 0, count = kernel->outputs->len; i < count; i++) {
        const FpvOutputSum *output = kernel->outputs->pdata[i];
        unsigned first = 0;
        while (!are_twins(kernel->outputs->pdata[first], output))
            first++;
        for (unsigned run = 0; first == i && run < summary->result->runs->len; run++)
            add_output(summary, kernel,
                       fpv_summary_output(summary, kernel,
                                          (FpvOutputSum){ output->name, output->type, output->is_carried,
                                                          output->is_of_library, .run = run }));
    }
}

static void add_use(FpvHostResult *program, const FpvKernelRow *kernel)
{
    FpvKernelUse *use = fpv_record_append(program->kernels, &fpv_kernel_use_schema);
    *use = kernel->use;
    use->name = g_strdup(kernel->use.name);
    use->is_plain = kernel->has_floats && !kernel->has_rounded;
    program->launches += use->launches;
    program->checked += use->checked;
    program->repeated += use->repeated;
}

FpvResult *fpv_summary_finish(FpvSummary *summary)
{
    FpvResult *result = summary->result;
    FPV_EACH(FpvKernelRow, kernel, summary->kernels)
        kernel->use.name = distinct_name(summary, kernel);
    FPV_EACH(FpvKernelRow, kernel, summary->kernels) {
        if (kernel->use.launches || kernel->outputs->len)
            add_use(&result->program, kernel);
        add_outputs(summary, kernel);
    }
    if (summary->export_note)
        g_ptr_array_add(summary->is_exported ? result->notes : result->warnings,
                        g_steal_pointer(&summary->export_note));
    fpv_summary_compare_courses(summary);
    fpv_summary_finish_findings(summary);
    FPV_EACH(FpvRunResult, run, result->runs)
        run->bit_exact = run->doubts->len == 0;
    const uint64_t covered = result->program.checked + result->program.repeated;
    if (covered < result->program.launches)
        result->sampling = (FpvSampling){ covered, result->program.launches, g_strdup("launches") };
    result->source_hash = g_strdup(g_checksum_get_string(summary->code));
    return g_steal_pointer(&summary->result);
}
