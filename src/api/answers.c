/* Reading a check that has run. */
#include "api/check.h"
#include "api/environment.h"
#include "result/program.h"
#include "result/schema.h"

const char *fpv_check_text(const FpvCheck *check)
{
    return check->error ? check->error->message : check->text ? check->text : "";
}

const char *fpv_check_json(const FpvCheck *check)
{
    return check->json;
}

static bool is_named(const char *name, const char *wanted)
{
    return !wanted || g_str_equal(name, wanted);
}

/* Only its whole label asks for an output of cuBLAS, which is not judged. */
static bool is_wanted(const FpvResult *result, const FpvOutputResult *output, const char *wanted)
{
    g_autofree char *label = fpv_output_label(result, output);
    return g_strcmp0(label, wanted) == 0 || (!output->is_library && is_named(output->name, wanted));
}

/* By the table that writes the JSON, so that the names are the documented ones and new ones need no code. NaN
 * where that leaves the number out. */
static double number_named(const FpvSchema *schema, const void *record, const char *key)
{
    double number = NAN;
    for (const FpvMember *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        const void *member = (const char *)record + field->offset;
        if (!field->key)
            number = fmax(number, number_named(field->schema, member, key));
        else if (!g_str_equal(field->key, key) || (field->applies && !field->applies(record)))
            continue;
        else if (field->kind == FPV_MEMBER_REAL)
            number = *(const double *)member;
        else if (field->kind == FPV_MEMBER_COUNT &&
                 (field->presence != FPV_IF_SET || *(const uint64_t *)member))
            number = (double)*(const uint64_t *)member;
    }
    return number;
}

double fpv_check_figure(const FpvCheck *check, const char *build, const char *output, const char *figure)
{
    double largest = NAN;
    if (!check->result || !figure)
        return NAN;
    FPV_EACH(const FpvRunResult, run, check->result->runs)
        FPV_EACH(const FpvOutputResult, each, run->outputs) {
            if (!is_named(run->build, build) || !is_wanted(check->result, each, output))
                continue;
            const double number = number_named(&fpv_output_schema, each, figure);
            if (isnan(number) && each->stats.count > 0) /* it was written, and nothing was measured */
                return NAN;
            largest = fmax(largest, number);
        }
    return largest;
}

const char *fpv_check_finding(const FpvCheck *check, size_t index, int *line)
{
    if (!check->result || index >= check->result->findings->len)
        return NULL;
    const FpvFinding *finding = g_ptr_array_index(check->result->findings, index);
    if (line)
        *line = (int)finding->line;
    return fpv_cause_names[finding->cause];
}

const char *fpv_check_build_name(const FpvCheck *check, size_t index)
{
    const GPtrArray *runs = check->result ? check->result->runs : NULL;
    return runs && index < runs->len ? ((const FpvRunResult *)runs->pdata[index])->build : NULL;
}

const char *fpv_check_output_name(const FpvCheck *check, size_t index)
{
    const GPtrArray *labels = check->output_labels;
    return labels && index < labels->len ? labels->pdata[index] : NULL;
}

/* NULL if there is none. Sets *place to that of its exact values. */
static const FpvArray *find_computed(unsigned *place, const FpvCheck *check, const char *build,
                                     const char *output)
{
    const FpvResultArrays *arrays = &check->arrays;
    for (unsigned index = 0; check->result && index < arrays->computed->len; index++) {
        const unsigned count = arrays->computed->len / check->result->runs->len, run = index / count;
        if (!is_named(fpv_check_build_name(check, run), build) ||
            !is_named(fpv_check_output_name(check, index % count), output))
            continue;
        *place = index % count +
                 (arrays->first_exact->len ? g_array_index(arrays->first_exact, unsigned, run) : 0);
        return arrays->computed->pdata[index];
    }
    return NULL;
}

int fpv_check_computed(const FpvCheck *check, const char *build, const char *output, FpvHostArray *array)
{
    unsigned place;
    const FpvArray *computed = find_computed(&place, check, build, output);
    if (!computed)
        return false;
    *array = (FpvHostArray){ FPV_FLOAT32, computed->rank, computed->shape, computed->data }; /* holds tf32 */
    for (FpvElementType type = 0; type < fpv_element_type_count; type++)
        array->type = fpv_element_types[type] == computed->type ? type : array->type;
    return true;
}

static const FpvElementState state_for_caller[] = {
    [FPV_EXACT_SKIPPED] = FPV_ELEMENT_SKIPPED,     [FPV_EXACT_PROVEN] = FPV_ELEMENT_PROVEN,
    [FPV_EXACT_UNDECIDED] = FPV_ELEMENT_UNDECIDED, [FPV_EXACT_INPUT_NAN] = FPV_ELEMENT_INPUT_NAN,
    [FPV_EXACT_ESTIMATED] = FPV_ELEMENT_ESTIMATED,
};

int fpv_check_elements(const FpvCheck *check, const char *build, const char *output, double *exact,
                       double *error_ulp, FpvElementState *state)
{
    g_auto(FpvCallerEnvironment) callers = fpv_environment_enter();
    unsigned place;
    const FpvArray *computed = find_computed(&place, check, build, output);
    if (!computed)
        return false;
    const FpvExact *truth = check->arrays.exact->pdata[place];
    for (size_t i = 0; truth && i < computed->count; i++) {
        const FpvElementError element = fpv_measure_element(computed, truth, i);
        const bool is_wrong =
            element.verdict == FPV_VERDICT_MISSED_ZERO || element.verdict == FPV_VERDICT_NON_FINITE;
        if (exact)
            exact[i] = element.exact;
        if (error_ulp)
            error_ulp[i] = element.verdict == FPV_VERDICT_MEASURED ? element.error_ulps
                           : is_wrong                              ? INFINITY
                                                                   : NAN;
        if (state)
            state[i] = state_for_caller[truth->state[i]];
    }
    return truth != NULL;
}
