/* Reading a check that has run. */
#include "api/check.h"

#include <jansson.h>

const char *fpv_check_text(const FpvCheck *check)
{
    return check->error ? check->error->message : check->text ? check->text : "";
}

const char *fpv_check_json(const FpvCheck *check)
{
    return check->json;
}

static bool is_named(const json_t *object, const char *key, const char *name)
{
    return !name || g_strcmp0(json_string_value(json_object_get(object, key)), name) == 0;
}

/* Figures are read from the JSON, so that their names are the documented ones and new ones need no code. */
double fpv_check_figure(const FpvCheck *check, const char *build, const char *output, const char *figure)
{
    json_t *result = check->json && figure ? json_loads(check->json, 0, NULL) : NULL, *run, *statistics;
    double largest = NAN;
    bool is_missing = false; /* in an output that was written, and of which nothing was measured */
    size_t i, j;
    json_array_foreach(json_object_get(result, "runs"), i, run) {
        json_array_foreach(json_object_get(run, "outputs"), j, statistics) {
            const json_t *value = json_object_get(statistics, figure);
            if (!is_named(run, "build", build) || !is_named(statistics, "name", output))
                continue;
            is_missing |= !value && json_number_value(json_object_get(statistics, "count")) > 0;
            if (json_is_number(value))
                largest = fmax(largest, json_number_value(value));
        }
    }
    json_decref(result);
    return is_missing ? NAN : largest;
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
