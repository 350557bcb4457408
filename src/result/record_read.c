/* Reading records, with every value checked. */
#include "result/record.h"

#include <math.h>

bool fpv_json_expected(GError **error, const char *what)
{
    return fpv_fail(error, FPV_ERROR_INPUT, ": expected %s", what);
}

bool fpv_json_read_real(double *value, json_t *json, GError **error)
{
    const char *word = json_string_value(json);
    if (json_is_number(json))
        *value = json_number_value(json);
    else if (word && g_strv_contains((const char *[]){ "inf", "-inf", "nan", NULL }, word))
        *value = g_ascii_strtod(word, NULL);
    else
        return fpv_json_expected(error, "a number");
    return true;
}

static bool read_count(uint64_t *count, json_t *json, GError **error)
{
    const double value = json_number_value(json);
    if (json_is_integer(json) && value >= 0)
        *count = (uint64_t)json_integer_value(json);
    else if (json_is_real(json) && value >= 0 && value <= 0x1p53 && value == floor(value))
        *count = (uint64_t)value;
    else if (!json_is_string(json) ||
             !g_ascii_string_to_unsigned(json_string_value(json), 10, 0, UINT64_MAX, count, NULL))
        return fpv_json_expected(error, "a whole number that is not negative");
    return true;
}

static bool read_text(char **text, json_t *json, GError **error)
{
    if (!json_is_string(json))
        return fpv_json_expected(error, "text");
    *text = g_strdup(json_string_value(json));
    return true;
}

static bool read_choice(unsigned *choice, const char *const *names, json_t *json, GError **error)
{
    for (unsigned i = 0; names[i]; i++)
        if (g_strcmp0(names[i], json_string_value(json)) == 0) {
            *choice = i;
            return true;
        }
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return fpv_fail(error, FPV_ERROR_INPUT, ": expected one of %s", known);
}

static bool read_element(void *member, const FpvMember *field, size_t index, json_t *json, GError **error)
{
    if (field->kind == FPV_MEMBER_COUNTS)
        return read_count((uint64_t *)member + index, json, error);
    GPtrArray *list = *(GPtrArray **)member;
    if (field->kind == FPV_MEMBER_LIST)
        return fpv_record_from_json(fpv_record_append(list, field->schema), field->schema, json, error);
    g_ptr_array_add(list, NULL);
    return read_text((char **)&list->pdata[index], json, error);
}

static bool read_sequence(void *member, const FpvMember *field, json_t *json, GError **error)
{
    if (!json_is_array(json))
        return fpv_json_expected(error, "a list");
    const size_t fixed_length = field->size / sizeof(uint64_t);
    if (field->kind == FPV_MEMBER_COUNTS && json_array_size(json) != fixed_length)
        return fpv_fail(error, FPV_ERROR_INPUT, ": expected %zu numbers", fixed_length);
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!read_element(member, field, i, json_array_get(json, i), error)) {
            g_prefix_error(error, "[%zu]", i);
            return false;
        }
    return true;
}

static bool read_field(char *record, const FpvMember *field, json_t *json, GError **error)
{
    void *member = record + field->offset;
    if (!json && field->read && field->presence == FPV_ALWAYS)
        return field->read(record, NULL, error);
    if (!json || json_is_null(json))
        return field->presence != FPV_REQUIRED || (field->applies && !field->applies(record)) ||
               fpv_fail(error, FPV_ERROR_INPUT, " is missing");
    if (field->presence == FPV_GUARDED)
        *(bool *)(record + field->guard_offset) = true;
    switch (field->kind) {
    case FPV_MEMBER_TEXT: return read_text(member, json, error);
    case FPV_MEMBER_FLAG:
        *(bool *)member = json_is_true(json);
        return json_is_boolean(json) || fpv_json_expected(error, "true or false");
    case FPV_MEMBER_COUNT: return read_count(member, json, error);
    case FPV_MEMBER_REAL: return fpv_json_read_real(member, json, error);
    case FPV_MEMBER_CHOICE: return read_choice(member, field->names, json, error);
    case FPV_MEMBER_RECORD: return fpv_record_from_json(member, field->schema, json, error);
    case FPV_MEMBER_CUSTOM: return !field->read || field->read(record, json, error);
    default: return read_sequence(member, field, json, error);
    }
}

bool fpv_record_from_json(void *record, const FpvSchema *schema, json_t *object, GError **error)
{
    if (!json_is_object(object))
        return fpv_json_expected(error, "an object");
    for (const FpvMember *field = schema->fields; field < schema->fields + schema->field_count; field++)
        if (!read_field(record, field, field->key ? json_object_get(object, field->key) : object, error)) {
            if (field->key)
                g_prefix_error(error, ".%s", field->key);
            return false;
        }
    return true;
}
