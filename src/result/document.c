#include "result/document.h"

#include "base/file.h"
#include "result/words.h"

enum { INDENT = 2, MAX_KEYS_ON_A_LINE = 4 };

static bool is_container(json_t *value)
{
    return json_is_array(value) || json_is_object(value);
}

/* Lists of numbers and small flat objects; Jansson's own layout would give each number a line. */
static bool fits_a_line(json_t *container)
{
    const char *key;
    size_t index;
    json_t *value;
    json_object_foreach(container, key, value)
        if (is_container(value))
            return false;
    json_array_foreach(container, index, value)
        if (!json_is_number(value))
            return false;
    return json_object_size(container) <= MAX_KEYS_ON_A_LINE;
}

/* A negative depth keeps everything on one line. */
static void append_separator(GString *text, bool first, int depth)
{
    if (!first)
        g_string_append(text, depth < 0 ? ", " : ",");
    if (depth >= 0)
        g_string_append_printf(text, "\n%*s", depth * INDENT, "");
}

static void append_value(GString *text, json_t *json, int depth)
{
    if (json_is_real(json)) {
        const FpvWord digits = fpv_shortest(json_real_value(json));
        /* The point keeps the sign of zero, which an integer would lose. */
        g_string_append_printf(text, strpbrk(digits.text, ".e") ? "%s" : "%s.0", digits.text);
        return;
    }
    if (!is_container(json)) {
        g_autofree char *encoded = json_dumps(json, JSON_ENCODE_ANY);
        g_string_append(text, encoded);
        return;
    }
    const int inner = depth < 0 || fits_a_line(json) ? -1 : depth + 1;
    const char *key;
    size_t index = 0;
    json_t *value;
    g_string_append_c(text, json_is_object(json) ? '{' : '[');
    json_object_foreach(json, key, value) {
        append_separator(text, index++ == 0, inner);
        g_string_append_printf(text, "\"%s\": ", key); /* keys are ours, and need no escaping */
        append_value(text, value, inner);
    }
    json_array_foreach(json, index, value) {
        append_separator(text, index == 0, inner);
        append_value(text, value, inner);
    }
    append_separator(text, true, inner < 0 ? -1 : depth);
    g_string_append_c(text, json_is_object(json) ? '}' : ']');
}

char *fpv_document_text(const FpvDocumentKind *kind, const void *record)
{
    g_autoptr(json_t) document = json_pack("{s:i, s:s}", "format", FPV_FORMAT, "kind", kind->name);
    json_object_update_new(document, fpv_record_to_json(kind->schema, record));
    GString *text = g_string_new(NULL);
    append_value(text, document, kind->one_line ? -1 : 0);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}

bool fpv_document_save(const FpvDocumentKind *kind, const void *record, const char *path, GError **error)
{
    g_autofree char *text = fpv_document_text(kind, record);
    return fpv_file_replace(path, text, -1, error);
}

static bool nests_beyond(json_t *json, int levels)
{
    const char *key;
    size_t index;
    json_t *value;
    if (is_container(json) && levels == 0)
        return true;
    json_object_foreach(json, key, value)
        if (nests_beyond(value, levels - 1))
            return true;
    json_array_foreach(json, index, value)
        if (nests_beyond(value, levels - 1))
            return true;
    return false;
}

static bool check_header(const FpvDocumentKind *kind, json_t *document, GError **error)
{
    json_t *format = json_object_get(document, "format");
    if (json_number_value(format) > FPV_FORMAT)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "it has format %g, and this release reads up to format %d: upgrade fpverify",
                        json_number_value(format), FPV_FORMAT);
    if (json_number_value(format) != FPV_FORMAT)
        return fpv_fail(error, FPV_ERROR_INPUT, "not an fpverify %s: it has no \"format\": %d", kind->name,
                        FPV_FORMAT);
    const char *name = json_string_value(json_object_get(document, "kind"));
    if (name && !g_str_equal(name, kind->name))
        return fpv_fail(error, FPV_ERROR_INPUT, "its kind is '%s', where '%s' is needed", name, kind->name);
    return true;
}

void *fpv_document_parse(const FpvDocumentKind *kind, const char *text, const char *path, size_t first_line,
                         GError **error)
{
    json_error_t syntax;
    g_autoptr(json_t) document = json_loads(text, JSON_REJECT_DUPLICATES, &syntax);
    if (document ? nests_beyond(document, FPV_MAX_JSON_DEPTH)
                 : json_error_code(&syntax) == json_error_stack_overflow)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s: JSON is nested past the limit of %d", path,
                             FPV_MAX_JSON_DEPTH);
    if (!document)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s:%zu:%d: not valid JSON: %s", path,
                             first_line + syntax.line - 1, syntax.column, syntax.text);
    void *record = fpv_record_new(kind->schema);
    if (check_header(kind, document, error) && fpv_record_from_json(record, kind->schema, document, error))
        return record;
    fpv_record_free(record);
    if (kind->one_line)
        g_prefix_error(error, "%s:%zu: ", path, first_line);
    else
        g_prefix_error(error, "%s: ", path);
    return NULL;
}

void *fpv_document_load(const FpvDocumentKind *kind, const char *path, GError **error)
{
    g_autofree char *text = fpv_text_file_load(path, error);
    return text ? fpv_document_parse(kind, text, path, 1, error) : NULL;
}

bool fpv_document_is(const FpvDocumentKind *kind, const char *path)
{
    /* A pipe can be read only once, and is left for whoever reads results. */
    g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fpv_text_file_load(path, NULL) : NULL;
    g_autoptr(json_t) first = text ? json_loads(text, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    return g_strcmp0(json_string_value(json_object_get(first, "kind")), kind->name) == 0;
}
