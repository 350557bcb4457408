/* Making, freeing and writing records. */
#include "result/record.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const FpvSchema *schema;
    max_align_t record[];
} Allocation;

static void initialise(char *record, const FpvSchema *schema)
{
    for (const FpvMember *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        void *member = record + field->offset;
        if (field->kind == FPV_MEMBER_STRINGS)
            *(GPtrArray **)member = g_ptr_array_new_with_free_func(g_free);
        else if (field->kind == FPV_MEMBER_LIST)
            *(GPtrArray **)member = g_ptr_array_new_with_free_func(fpv_record_free);
        else if (field->kind == FPV_MEMBER_RECORD)
            initialise(member, field->schema);
        else if (field->presence == FPV_OPTIONAL)
            *(double *)member = NAN;
    }
}

static void clear(char *record, const FpvSchema *schema)
{
    for (const FpvMember *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        void *member = record + field->offset;
        if (field->kind == FPV_MEMBER_TEXT)
            g_free(*(char **)member);
        else if (field->kind == FPV_MEMBER_STRINGS || field->kind == FPV_MEMBER_LIST)
            g_ptr_array_unref(*(GPtrArray **)member);
        else if (field->kind == FPV_MEMBER_RECORD)
            clear(member, field->schema);
    }
}

void *fpv_record_new(const FpvSchema *schema)
{
    Allocation *allocation = g_malloc0(sizeof(Allocation) + schema->size);
    allocation->schema = schema;
    initialise((char *)allocation->record, schema);
    return allocation->record;
}

void fpv_record_free(void *record)
{
    if (!record)
        return;
    Allocation *allocation = (Allocation *)((char *)record - offsetof(Allocation, record));
    clear(record, allocation->schema);
    g_free(allocation);
}

void *fpv_record_append(GPtrArray *list, const FpvSchema *schema)
{
    void *record = fpv_record_new(schema);
    g_ptr_array_add(list, record);
    return record;
}

json_t *fpv_json_real(double value)
{
    return isfinite(value) ? json_real(value)
                           : json_string(isnan(value) ? "nan"
                                         : value > 0  ? "inf"
                                                      : "-inf");
}

json_t *fpv_json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return json_string(valid);
}

/* Jansson's integers are signed, so the top half of the range is stored as digits. */
static json_t *count_to_json(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_sprintf("%" PRIu64, count);
}

static bool is_set(const FpvMember *field, const char *record)
{
    const char *member = record + field->offset;
    if (field->presence == FPV_GUARDED)
        return *(const bool *)(record + field->guard_offset);
    if (field->presence == FPV_OPTIONAL)
        return !isnan(*(const double *)member);
    if (field->kind == FPV_MEMBER_STRINGS || field->kind == FPV_MEMBER_LIST)
        return (*(GPtrArray *const *)member)->len > 0;
    if (field->kind == FPV_MEMBER_RECORD) {
        for (size_t i = 0; i < field->schema->field_count; i++)
            if (is_set(&field->schema->fields[i], member))
                return true;
        return false;
    }
    for (size_t i = 0; i < field->size; i++)
        if (member[i])
            return true;
    return false;
}

static json_t *sequence_to_json(const FpvMember *field, const void *member)
{
    json_t *array = json_array();
    if (field->kind == FPV_MEMBER_COUNTS) {
        for (size_t i = 0; i < field->size / sizeof(uint64_t); i++)
            json_array_append_new(array, count_to_json(((const uint64_t *)member)[i]));
        return array;
    }
    const GPtrArray *list = *(GPtrArray *const *)member;
    for (guint i = 0; i < list->len; i++)
        json_array_append_new(array, field->schema ? fpv_record_to_json(field->schema, list->pdata[i])
                                                   : fpv_json_text(list->pdata[i]));
    return array;
}

static json_t *field_to_json(const FpvMember *field, const char *record)
{
    if (field->applies && !field->applies(record))
        return NULL;
    if (field->kind == FPV_MEMBER_CUSTOM)
        return field->write(record);
    if (field->presence != FPV_ALWAYS && field->presence != FPV_REQUIRED && !is_set(field, record))
        return NULL;
    const void *member = record + field->offset;
    switch (field->kind) {
    case FPV_MEMBER_TEXT: return fpv_json_text(*(char *const *)member);
    case FPV_MEMBER_FLAG: return json_boolean(*(const bool *)member);
    case FPV_MEMBER_COUNT: return count_to_json(*(const uint64_t *)member);
    case FPV_MEMBER_REAL: return fpv_json_real(*(const double *)member);
    case FPV_MEMBER_CHOICE: return json_string(field->names[*(const unsigned *)member]);
    case FPV_MEMBER_RECORD: return fpv_record_to_json(field->schema, member);
    default: return sequence_to_json(field, member);
    }
}

json_t *fpv_record_to_json(const FpvSchema *schema, const void *record)
{
    json_t *object = json_object();
    for (const FpvMember *field = schema->fields; field < schema->fields + schema->field_count; field++) {
        json_t *value = field_to_json(field, record);
        if (value && field->key)
            json_object_set_new(object, field->key, value);
        else if (value)
            json_object_update_new(object, value);
    }
    return object;
}
