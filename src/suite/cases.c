#include "suite/cases.h"

#include "base/nearest.h"
#include "suite/keyfile.h"

#include <math.h>

#define FPV_RECORD_TYPE FpvCaseOption
static const FpvMember option_fields[] = { FPV_MEMBER(TEXT, name, REQUIRED), FPV_MEMBER(TEXT, value) };
const FpvSchema fpv_case_option_schema = FPV_SCHEMA(option_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvCase
static const FpvMember case_fields[] = {
    FPV_MEMBER(TEXT, name, REQUIRED),
    FPV_MEMBER(TEXT, group),
    FPV_MEMBER(TEXT, command),
    FPV_MEMBER(TEXT, line, ALWAYS),
    FPV_MEMBER(LIST, options, .schema = &fpv_case_option_schema),
    FPV_MEMBER(REAL, timeout_seconds),
};
const FpvSchema fpv_case_schema = FPV_SCHEMA(case_fields);
#undef FPV_RECORD_TYPE

static const FpvDrift default_drift = { .max = 0.05, .p99 = 0.05, .mean = 0.05, .ulp = 0.01 };

/* In this order, so that a key for one figure overrides the key for all three. */
static const struct {
    const char *key;
    size_t offset;
    bool is_fraction;
} number_keys[] = {
    { "tolerance", offsetof(FpvCase, drift.max), true },
    { "tolerance", offsetof(FpvCase, drift.p99), true },
    { "tolerance", offsetof(FpvCase, drift.mean), true },
    { "tolerance-max", offsetof(FpvCase, drift.max), true },
    { "tolerance-p99", offsetof(FpvCase, drift.p99), true },
    { "tolerance-mean", offsetof(FpvCase, drift.mean), true },
    { "tolerance-ulp", offsetof(FpvCase, drift.ulp), false },
    { "tolerance-count", offsetof(FpvCase, drift.count), false },
    { "timeout", offsetof(FpvCase, timeout_seconds), false },
};

/* One group, while it is read. */
typedef struct {
    const FpvKeyFile *file;
    const char *name;
    GPtrArray *cases; /* FpvCase: multiplied by each list so far */
    size_t room;      /* for how many cases the suite still has */
} CaseGroup;

#define fail_at(error, group, ...) fpv_key_file_fail(error, (group)->file, (group)->name, __VA_ARGS__)

void fpv_case_options_add(GPtrArray *options, const char *name, const char *value)
{
    *(FpvCaseOption *)fpv_record_append(options, &fpv_case_option_schema) =
        (FpvCaseOption){ g_strdup(name), g_strdup(value) };
}

static FpvCase *add_copy(GPtrArray *cases, const FpvCase *model)
{
    FpvCase *entry = fpv_record_append(cases, &fpv_case_schema);
    entry->name = g_strdup(model->name);
    entry->group = g_strdup(model->group);
    entry->command = g_strdup(model->command);
    entry->line = g_strdup(model->line);
    FPV_EACH(const FpvCaseOption, option, model->options)
        fpv_case_options_add(entry->options, option->name, option->value);
    entry->drift = model->drift;
    entry->timeout_seconds = model->timeout_seconds;
    return entry;
}

static bool is_case_option(const FpvOption *option)
{
    return option->commands & FPV_COMMANDS_THAT_MEASURE && !FPV_OPTION_FILLS(option, help) &&
           !FPV_OPTION_FILLS(option, version) && !FPV_OPTION_FILLS(option, earlier_launches);
}

static bool check_keys(const CaseGroup *group, char **keys, GError **error)
{
    g_autofree const char *const *known = NULL;
    fpv_texts_append(&known, "command");
    for (size_t i = 0; i < G_N_ELEMENTS(number_keys); i++)
        fpv_texts_append(&known, number_keys[i].key);
    for (const FpvOption *option = fpv_options; option->name; option++)
        if (is_case_option(option))
            fpv_texts_append(&known, option->name);
    for (char **key = keys; *key; key++) {
        if (g_strv_contains(known, *key))
            continue;
        const char *nearest = fpv_nearest_name(*key, known);
        return nearest
                   ? fail_at(error, group, *key, "unknown key '%s'; the nearest known one is '%s'", *key,
                             nearest)
                   : fail_at(error, group, *key,
                             "unknown key '%s'; a key is command, tolerance, timeout or a long option", *key);
    }
    return true;
}

/* Without the quotes around it, if it is one quoted word. NULL if the key is absent. */
static char *read_value(const CaseGroup *group, const char *key)
{
    g_autofree char *text = g_key_file_get_value(group->file->keys, group->name, key, NULL);
    g_auto(GStrv) words = NULL;
    const bool is_quoted =
        text && (*text == '"' || *text == '\'') && g_shell_parse_argv(text, NULL, &words, NULL) && !words[1];
    return g_strdup(is_quoted ? words[0] : text);
}

static bool read_numbers(FpvCase *entry, const CaseGroup *group, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(number_keys); i++) {
        const char *key = number_keys[i].key;
        g_autofree char *text = read_value(group, key);
        if (!text)
            continue;
        char *end;
        const double number = g_ascii_strtod(text, &end);
        const bool is_percent = number_keys[i].is_fraction && g_str_equal(end + strspn(end, " "), "%");
        if (end == text || (*end && !is_percent) || !isfinite(number) || number < 0)
            return fail_at(error, group, key, "%s is '%s', and must be one number, such as %s", key, text,
                           number_keys[i].is_fraction ? "0.05 or 5%" : "2");
        *(double *)((char *)entry + number_keys[i].offset) = is_percent ? number / 100 : number;
    }
    return true;
}

/* The values of a list, trimmed, without empty ones, and without the quotes that a shell would take off. */
static GPtrArray *read_list(const CaseGroup *group, const char *key, GError **error)
{
    g_autoptr(GError) syntax = NULL;
    g_auto(GStrv) items = g_key_file_get_string_list(group->file->keys, group->name, key, NULL, &syntax);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    for (char **item = items; !syntax && *item; item++)
        if (*g_strstrip(*item))
            g_ptr_array_add(values,
                            strchr("'\"", **item) ? g_shell_unquote(*item, &syntax) : g_strdup(*item));
    if (!syntax && values->len > 0)
        return g_steal_pointer(&values);
    fail_at(error, group, key, "%s: %s", key, syntax ? syntax->message : "it has no value");
    return NULL;
}

/* Puts " KEY=VALUE" into a text, with `dashes` before the key. The value may be NULL. */
static void insert_key(char **text, size_t at, const char *dashes, const char *key, const char *value)
{
    g_autofree char *old = *text;
    *text = g_strdup_printf("%.*s %s%s%s%s%s", (int)at, old, dashes, key, value ? "=" : "",
                            value ? value : "", old + at);
}

/* What follows a bare "--" is another program's. */
static size_t end_of_options(const char *command)
{
    for (const char *at = command; (at = strstr(at, "--")); at++) {
        if (at == command || !g_ascii_isspace(at[-1]) || (at[2] && !g_ascii_isspace(at[2])))
            continue;
        g_autofree char *start = g_strndup(command, (size_t)(at - command) - 1);
        if (g_shell_parse_argv(start, NULL, NULL, NULL)) /* so it is not within quotes */
            return strlen(start);
    }
    return strlen(command);
}

static bool add_option(FpvCase *entry, const CaseGroup *group, const FpvOption *option, const char *value,
                       GError **error)
{
    if (!option->value && g_ascii_strcasecmp(value, "true") != 0)
        return g_ascii_strcasecmp(value, "false") == 0 ||
               fail_at(error, group, option->name, "%s must be true or false", option->name);
    const bool is_plain = !value[strspn(value, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+,-./:=_")];
    g_autofree char *quoted = is_plain ? g_strdup(value) : g_shell_quote(value);
    insert_key(&entry->command, end_of_options(entry->command), "--", option->name,
               option->value ? quoted : NULL);
    fpv_case_options_add(entry->options, option->name, option->value ? value : NULL);
    return true;
}

/* A list of causes to allow means all of them together; any other list means a case for each value. */
static bool multiply(CaseGroup *group, const FpvOption *option, GError **error)
{
    g_autoptr(GPtrArray) values = read_list(group, option->name, error);
    if (!values)
        return false;
    const guint per_case = FPV_OPTION_FILLS(option, allowed) ? values->len : 1;
    if ((size_t)group->cases->len * (values->len / per_case) > group->room)
        return fail_at(error, group, option->name, "the suite is past the limit of %d cases", FPV_MAX_CASES);
    g_autoptr(GPtrArray) before = g_steal_pointer(&group->cases);
    group->cases = g_ptr_array_new_with_free_func(fpv_record_free);
    FPV_EACH(const FpvCase, entry, before)
        for (guint first = 0; first < values->len; first += per_case) {
            FpvCase *copy = add_copy(group->cases, entry);
            for (guint i = first; i < first + per_case; i++)
                if (!add_option(copy, group, option, values->pdata[i], error))
                    return false;
            if (values->len > per_case)
                insert_key(&copy->name, strlen(copy->name), "", option->name, values->pdata[first]);
        }
    return true;
}

/* In the recorded command, a comment would swallow the options that the keys add. */
static bool has_comment(const char *command)
{
    g_autofree char *extended = g_strconcat(command, " last", NULL);
    int count = 0, extended_count = 0;
    return g_shell_parse_argv(command, &count, NULL, NULL) &&
           g_shell_parse_argv(extended, &extended_count, NULL, NULL) && extended_count == count;
}

static bool read_group(CaseGroup *group, GError **error)
{
    g_auto(GStrv) keys = g_key_file_get_keys(group->file->keys, group->name, NULL, NULL);
    FpvCase *entry = fpv_record_append(group->cases, &fpv_case_schema);
    entry->drift = default_drift;
    if (!check_keys(group, keys, error) || !read_numbers(entry, group, error))
        return false;
    g_autofree char *command = read_value(group, "command");
    if (!command || !*command)
        return fail_at(error, group, NULL, "it needs a line such as: command = stencil --size 64");
    if (has_comment(command))
        return fail_at(error, group, "command", "a # comment needs a line of its own");
    if (group->room == 0)
        return fail_at(error, group, NULL, "the suite is past the limit of %d cases", FPV_MAX_CASES);
    const char *program = "fpverify ";
    entry->name = g_strdup(group->name);
    entry->group = g_strdup(group->name);
    entry->command = g_strdup(command + (g_str_has_prefix(command, program) ? strlen(program) : 0));
    entry->line = g_strdup(entry->command);

    /* In alphabetical order, so that moving a line renames no case. */
    g_autoptr(GList) options = NULL;
    for (char **key = keys; *key; key++)
        if (fpv_option_find(*key))
            options = g_list_insert_sorted(options, *key, (GCompareFunc)strcmp);
    for (const GList *key = options; key; key = key->next)
        if (!multiply(group, fpv_option_find(key->data), error))
            return false;
    return true;
}

GPtrArray *fpv_cases_load(const char *path, GError **error)
{
    g_autoptr(FpvKeyFile) file = fpv_key_file_load(path, error);
    if (!file)
        return NULL;
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(fpv_record_free);
    g_auto(GStrv) names = g_key_file_get_groups(file->keys, NULL);
    for (char **name = names; *name; name++) {
        CaseGroup group = { file, *name, g_ptr_array_new_with_free_func(fpv_record_free),
                            FPV_MAX_CASES - cases->len };
        const bool read = read_group(&group, error);
        g_ptr_array_extend_and_steal(cases, group.cases);
        if (!read)
            return NULL;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FPV_EACH(const FpvCase, entry, cases)
        if (!g_hash_table_add(seen, entry->name)) {
            fpv_key_file_fail(error, file, entry->group, NULL, "two cases are called '%s'", entry->name);
            return NULL;
        }
    return cases->len ? g_steal_pointer(&cases)
                      : fpv_fail_null(error, FPV_ERROR_INPUT, "%s has no cases", path);
}

bool fpv_case_fill_request(FpvRequest *request, const FpvCase *entry, GError **error)
{
    bool valid = fpv_request_add_line(request, entry->line, error);
    FPV_EACH(const FpvCaseOption, option, entry->options)
        valid &= fpv_request_set(request, fpv_option_find(option->name), option->value, valid ? error : NULL);
    return fpv_request_finish(request, valid ? error : NULL) && valid;
}
