/* From words to a request. GOptionContext would read nvcc's -DNAME as five short options. */
#include "base/file.h"
#include "base/nearest.h"
#include "command/request.h"

#include <glib/gstdio.h>

enum { ARGS_DEPTH_LIMIT = 8, ARGS_LIMIT_BYTES = 1 << 20, SETTING_LIMIT = 1 << 16 };

/* Where words come from: the command line itself, or an --args file. */
typedef struct {
    const char *folder;
    int depth;
} Origin;

static bool add_line(FpvRequest *request, const char *line, Origin origin, GError **error);

static char *read_args_text(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) == 0 && status.st_size > ARGS_LIMIT_BYTES) {
        fpv_fail(error, FPV_ERROR_INPUT, "%s is larger than the 1 MiB limit of an --args file", path);
        return NULL;
    }
    g_autofree char *text = fpv_text_file_load(path, error);
    if (!text)
        return NULL;
    GString *lines = g_string_new(text);
    g_string_replace(lines, "\r\n", "\n", 0);
    return g_strdelimit(g_string_free(lines, false), "\r", '\n');
}

static bool add_args_file(FpvRequest *request, const char *path, int depth, GError **error)
{
    if (depth > ARGS_DEPTH_LIMIT)
        return fpv_fail(error, FPV_ERROR_INPUT, "--args files name each other more than %d deep",
                        ARGS_DEPTH_LIMIT);
    FpvLedger *outer = fpv_ledger_enter(request->ledger);
    g_autofree char *text = read_args_text(path, error);
    fpv_ledger_enter(outer);
    if (!text)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    if (add_line(request, text, (Origin){ folder, depth }, error))
        return true;
    if (depth == 1)
        g_prefix_error(error, "%s: ", path);
    return false;
}

/* nvcc and PyTorch have other words for these. */
static char *usual_spelling(const FpvOption *option, const char *value)
{
    if (option == &fpv_options[FPV_OPTION_FMAD] && g_ascii_strcasecmp(value, "true") == 0)
        return g_strdup("on");
    if (option == &fpv_options[FPV_OPTION_FMAD] && g_ascii_strcasecmp(value, "false") == 0)
        return g_strdup("off");
    if (option == &fpv_options[FPV_OPTION_DEVICE] && g_str_has_prefix(value, "cuda"))
        return g_strconcat("gpu", value + strlen("cuda"), NULL);
    return g_strdup(value);
}

static bool add_setting(FpvRequest *request, const FpvOption *option, const char *value, Origin origin,
                        GError **error)
{
    if (request->settings->len == SETTING_LIMIT)
        return fpv_fail(error, FPV_ERROR_INPUT, "more than the limit of %d options", SETTING_LIMIT);
    if (value && !fpv_option_check(option, value, error))
        return false;
    FpvSetting setting = { option - fpv_options, g_strdup(value), .args_folder = g_strdup(origin.folder) };
    if (option->kind == FPV_VALUE_PATH || option->kind == FPV_VALUE_NEW_FILE)
        setting.path = fpv_request_path(request, value);
    g_array_append_val(request->settings, setting);
    return setting.option != FPV_OPTION_ARGS || request->skips_args_files ||
           add_args_file(request, setting.path, origin.depth + 1, error);
}

/* Reads "--name", "--name=value", "-X" or "-Xvalue". As with nvcc, a name may have one dash, and _ for -. */
static const FpvOption *find_option(const char **attached_value, const char *word)
{
    const bool is_long = word[1] == '-';
    const char *start = word + 1 + is_long, *equals = strchr(start, '=');
    g_autofree char *name = g_strdelimit(g_strndup(start, strcspn(start, "=")), "_", '-');
    const FpvOption *named = fpv_option_find(name);
    if (is_long || (named && strlen(name) > 1)) {
        *attached_value = equals ? equals + 1 : NULL;
        return named;
    }
    *attached_value = word[2] ? word + 2 : NULL;
    for (int id = 0; id < FPV_OPTION_COUNT; id++)
        if (fpv_options[id].letter == word[1])
            return &fpv_options[id];
    return NULL;
}

static bool refuse_unknown_option(const char *word, GError **error)
{
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    const char *nearest = fpv_option_nearest(typed + strspn(typed, "-"), ~0U);
    if (nearest && strlen(typed) > 2)
        return fpv_fail(error, FPV_ERROR_INPUT, "unknown option %s; did you mean --%s?", typed, nearest);
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "unknown option %s; see --help, or give nvcc's with --build or --nvcc-flag", typed);
}

/* A forgotten value must not swallow the next option. nvcc shares some of our names. */
static bool is_value_of(const FpvOption *option, const char *word)
{
    const char *ignored;
    return word && (option == &fpv_options[FPV_OPTION_NVCC_FLAG] || !g_str_has_prefix(word, "--") ||
                    !find_option(&ignored, word));
}

/* Leaves *words at the option's last word. */
static bool add_option(FpvRequest *request, const char *const **words, Origin origin, GError **error)
{
    const char *word = **words, *value;
    const FpvOption *option = find_option(&value, word);
    if (!option)
        return refuse_unknown_option(word, error);
    if (option->kind == FPV_VALUE_NONE && value)
        return fpv_fail(error, FPV_ERROR_INPUT, "--%s takes no value", option->name);
    if (option->kind != FPV_VALUE_NONE && !value)
        value = is_value_of(option, (*words)[1]) ? *++*words : "";
    g_autofree char *spelled = value ? usual_spelling(option, value) : NULL;
    return add_setting(request, option, spelled, origin, error);
}

static bool add_words(FpvRequest *request, const char *const *words, Origin origin, GError **error)
{
    bool valid = true;
    for (bool operands_only = false; *words; words++) {
        const char *word = *words;
        if (operands_only || word[0] != '-' || !word[1])
            g_ptr_array_add(request->operands, g_strdup(word));
        else if (g_str_equal(word, "--"))
            operands_only = true;
        else if (!add_option(request, &words, origin, valid ? error : NULL))
            valid = false;
    }
    return valid;
}

static bool add_line(FpvRequest *request, const char *line, Origin origin, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) problem = NULL;
    if (g_shell_parse_argv(line, NULL, &words, &problem))
        return add_words(request, (const char *const *)words, origin, error);
    return g_error_matches(problem, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING) ||
           fpv_fail(error, FPV_ERROR_INPUT, "a quote is not closed, or the text ends in a backslash");
}

bool fpv_request_add_words(FpvRequest *request, const char *const *words, GError **error)
{
    return add_words(request, words, (Origin){ 0 }, error);
}

bool fpv_request_add_line(FpvRequest *request, const char *line, GError **error)
{
    return add_line(request, line, (Origin){ 0 }, error);
}

static const char *first_operand(const FpvRequest *request)
{
    return request->operands->len ? g_ptr_array_index(request->operands, 0) : NULL;
}

/* Takes the first operand, if it names a command no later than `last`. */
static bool take_command(FpvRequest *request, FpvCommand last)
{
    for (FpvCommand command = 0; command <= last; command++) {
        if (g_strcmp0(first_operand(request), fpv_command_names[command]) == 0) {
            request->command = command;
            g_ptr_array_remove_index(request->operands, 0);
            return true;
        }
    }
    return false;
}

static bool refuse_command(FpvRequest *request, GError **error)
{
    const char *word = first_operand(request);
    request->command = FPV_COMMAND_RUN;
    if (!word)
        return fpv_fail(error, FPV_ERROR_INPUT, "no command; try 'fpverify stencil' or 'fpverify --help'");
    if (g_regex_match_simple("\\.(cuh?|ptx)$", word, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return fpv_fail(error, FPV_ERROR_INPUT, "no command; did you mean 'fpverify run %s'?", word);
    const char *nearest = fpv_nearest_name(word, fpv_command_names);
    if (!nearest)
        return fpv_fail(error, FPV_ERROR_INPUT, "unknown command '%s'; see 'fpverify --help'", word);
    for (FpvCommand command = 0; command < FPV_COMMAND_COUNT; command++)
        if (g_str_equal(nearest, fpv_command_names[command]) && command != FPV_COMMAND_EXPLAIN)
            request->command = command;
    return fpv_fail(error, FPV_ERROR_INPUT, "unknown command '%s'; did you mean '%s'?", word, nearest);
}

static bool check_options_apply(const FpvRequest *request, GError **error)
{
    for (unsigned i = 0; i < request->settings->len; i++) {
        const FpvOption *option = &fpv_options[fpv_request_setting(request, i)->option];
        if (option->commands & fpv_request_commands(request))
            continue;
        g_autofree char *takers = fpv_commands_text(option->commands);
        return fpv_fail(error, FPV_ERROR_INPUT, "--%s does not apply to %s; it is for %s", option->name,
                        fpv_command_names[request->command], takers);
    }
    return true;
}

static bool check_operands(const FpvRequest *request, GError **error)
{
    static const struct {
        unsigned least, most;
        const char *wanted;
    } rules[FPV_COMMAND_COUNT] = {
        [FPV_COMMAND_RUN] = { 1, 1, "a .cu or .ptx file" },
        [FPV_COMMAND_LIST] = { 1, 1, "a .cu or .ptx file" },
        [FPV_COMMAND_COMPARE] = { 2, 2, "two arrays: the result, then the reference" },
        [FPV_COMMAND_SWEEP] = { 1, 2, "a function, such as expf" },
        [FPV_COMMAND_REGRESS] = { 1, 1, "a suite file" },
        [FPV_COMMAND_REPORT] = { 1, G_MAXUINT, "a result, as --json writes it" },
    };
    const char *name = request->explain ? "explain" : fpv_command_names[request->command];
    unsigned least = rules[request->command].least, most = rules[request->command].most;
    if (request->computed && request->command != FPV_COMMAND_COMPARE)
        return fpv_fail(error, FPV_ERROR_INPUT, "an array and its reference are for compare, not %s", name);
    if (request->computed)
        least = most = 0;
    if (fpv_request_has(request, FPV_OPTION_MERGE))
        most = G_MAXUINT;
    if (request->operands->len < least)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s needs %s%s", name,
                        request->explain ? "matmul, stencil, zero, or " : "", rules[request->command].wanted);
    if (request->operands->len > most)
        return fpv_fail(error, FPV_ERROR_INPUT, "unexpected '%s'; see 'fpverify %s --help'",
                        (char *)g_ptr_array_index(request->operands, most), name);
    return true;
}

bool fpv_request_finish(FpvRequest *request, GError **error)
{
    if (g_strcmp0(first_operand(request), "help") == 0) {
        g_ptr_array_remove_index(request->operands, 0);
        g_array_append_val(request->settings, ((FpvSetting){ .option = FPV_OPTION_HELP }));
    }
    const bool informs =
        fpv_request_has(request, FPV_OPTION_HELP) || fpv_request_has(request, FPV_OPTION_VERSION);
    if (!take_command(request, FPV_COMMAND_COUNT - 1))
        return (informs && !first_operand(request)) || refuse_command(request, error);
    request->explain = request->command == FPV_COMMAND_EXPLAIN;
    if (request->explain && !take_command(request, FPV_COMMAND_RUN))
        request->command = FPV_COMMAND_RUN;
    return informs || (check_options_apply(request, error) && check_operands(request, error));
}

FpvRequest *fpv_request_parse(const char *const *words, const char *base_directory, GError **error)
{
    g_autoptr(FpvRequest) request = fpv_request_new(base_directory);
    if (!fpv_request_add_words(request, words, error) || !fpv_request_finish(request, error))
        return NULL;
    return g_steal_pointer(&request);
}
