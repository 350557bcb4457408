/* From words to a request. GOptionContext would read nvcc's -DNAME as five short options. */
#include "base/file.h"
#include "base/nearest.h"
#include "command/request.h"

#include <glib/gstdio.h>

enum { ARGS_DEPTH_LIMIT = 8, ARGS_LIMIT_BYTES = 1 << 20 };

const char *const fpv_command_names[FPV_COMMAND_COUNT + 1] = {
    "program", "build",   "exec",    "matmul", "stencil", "zero",   "run",
    "list",    "explain", "compare", "sweep",  "regress", "report", NULL,
};

char *fpv_commands_text(FpvCommands commands)
{
    GString *text = g_string_new(NULL);
    for (FpvCommand command = 0; command < FPV_COMMAND_COUNT; command++)
        if (commands >> command & 1)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", fpv_command_names[command]);
    return g_string_free(text, false);
}

static char *read_args_text(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) == 0 && status.st_size > ARGS_LIMIT_BYTES)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s is larger than the 1 MiB limit of an --args file",
                             path);
    g_autofree char *text = fpv_text_file_load(path, error);
    if (!text)
        return NULL;
    GString *lines = g_string_new(text);
    g_string_replace(lines, "\r\n", "\n", 0);
    return g_strdelimit(g_string_free(lines, false), "\r", '\n');
}

bool fpv_request_add_file(FpvRequest *request, const char *path, GError **error)
{
    if (request->args_depth == ARGS_DEPTH_LIMIT)
        return fpv_fail(error, FPV_ERROR_INPUT, "--args files name each other more than %d deep",
                        ARGS_DEPTH_LIMIT);
    FpvLedger *outer = fpv_ledger_enter(request->ledger);
    g_autofree char *text = read_args_text(path, error);
    fpv_ledger_enter(outer);
    if (!text)
        return false;
    const char *outer_folder = request->args_folder;
    request->args_folder = fpv_request_keep(request, g_path_get_dirname(path));
    request->args_depth++;
    const bool valid = fpv_request_add_line(request, text, error);
    request->args_depth--;
    request->args_folder = outer_folder;
    if (!valid && request->args_depth == 0)
        g_prefix_error(error, "%s: ", path);
    return valid;
}

const FpvOption *fpv_option_find(const char *name)
{
    g_autofree char *dashed = g_strdelimit(g_strdup(name), "_", '-');
    for (const FpvOption *option = fpv_options; option->name; option++)
        if (g_str_equal(option->name, dashed))
            return option;
    return NULL;
}

/* Reads "--name", "--name=value", "-X" or "-Xvalue". As with nvcc, a name may have one dash. */
static const FpvOption *find_option(const char **attached_value, const char *word)
{
    const bool is_long = word[1] == '-';
    const char *start = word + 1 + is_long, *equals = strchr(start, '=');
    g_autofree char *name = g_strndup(start, strcspn(start, "="));
    const FpvOption *named = fpv_option_find(name);
    if (is_long || (named && strlen(name) > 1)) {
        *attached_value = equals ? equals + 1 : NULL;
        return named;
    }
    *attached_value = word[2] ? word + 2 : NULL;
    for (const FpvOption *option = fpv_options; option->name; option++)
        if (option->letter == word[1])
            return option;
    return NULL;
}

bool fpv_option_refuse(const char *word, GError **error)
{
    g_autofree const char *const *names = NULL;
    for (const FpvOption *option = fpv_options; option->name; option++)
        fpv_texts_append(&names, option->name);
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    const char *nearest = fpv_nearest_name(typed + strspn(typed, "-"), names);
    if (nearest && strlen(typed) > 2)
        return fpv_fail(error, FPV_ERROR_INPUT, "unknown option %s; did you mean --%s?", typed, nearest);
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "unknown option %s; see --help, or give nvcc's with --build or --nvcc-flag", typed);
}

/* A forgotten value must not swallow the next option. nvcc shares some of our names. */
static bool is_value_of(const FpvOption *option, const char *word)
{
    const char *ignored;
    return word && (g_str_equal(option->name, "nvcc-flag") || !g_str_has_prefix(word, "--") ||
                    !find_option(&ignored, word));
}

/* Leaves *words at the option's last word. */
static bool add_option(FpvRequest *request, const char *const **words, GError **error)
{
    const char *value;
    const FpvOption *option = find_option(&value, **words);
    if (!option)
        return fpv_option_refuse(**words, error);
    if (option->value && !value && is_value_of(option, (*words)[1]))
        value = *++*words;
    return fpv_request_set(request, option, value, error);
}

bool fpv_request_add_words(FpvRequest *request, const char *const *words, GError **error)
{
    bool valid = true;
    for (bool operands_only = false; *words; words++) {
        const char *word = *words;
        if (operands_only)
            g_ptr_array_add(request->passed, g_strdup(word));
        else if (word[0] != '-' || !word[1])
            g_ptr_array_add(request->operands, g_strdup(word));
        else if (g_str_equal(word, "--"))
            operands_only = true;
        else if (!add_option(request, &words, valid ? error : NULL))
            valid = false;
    }
    return valid;
}

bool fpv_request_add_line(FpvRequest *request, const char *line, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) problem = NULL;
    if (g_shell_parse_argv(line, NULL, &words, &problem))
        return fpv_request_add_words(request, (const char *const *)words, error);
    return g_error_matches(problem, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING) ||
           fpv_fail(error, FPV_ERROR_INPUT, "a quote is not closed, or the text ends in a backslash");
}

static GPtrArray *leading_words(const FpvRequest *request)
{
    return request->operands->len ? request->operands : request->passed;
}

static const char *first_operand(const FpvRequest *request)
{
    return leading_words(request)->len ? g_ptr_array_index(leading_words(request), 0) : NULL;
}

/* Takes the first operand, if it names one of `commands`. */
static bool take_command(FpvRequest *request, FpvCommands commands)
{
    for (FpvCommand command = 0; command < FPV_COMMAND_COUNT; command++) {
        if (commands >> command & 1 && g_strcmp0(first_operand(request), fpv_command_names[command]) == 0) {
            request->command = command;
            g_ptr_array_remove_index(leading_words(request), 0);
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
    FPV_EACH(const FpvSetting, setting, request->settings) {
        const FpvOption *option = setting->option;
        if (option->commands & fpv_request_commands(request))
            continue;
        g_autofree char *takers = fpv_commands_text(option->commands);
        return fpv_fail(error, FPV_ERROR_INPUT, "--%s does not apply to %s; it is for %s", option->name,
                        fpv_command_names[request->command], takers);
    }
    return true;
}

static bool passes_command(const FpvRequest *request)
{
    return request->command == FPV_COMMAND_BUILD || request->command == FPV_COMMAND_EXEC;
}

/* For most commands "--" only ends the options, and a command that has none of its own can do without it. */
static void sort_words(FpvRequest *request)
{
    GPtrArray *operands = request->operands, *passed = request->passed;
    while (passes_command(request) && operands->len)
        g_ptr_array_insert(passed, 0, g_ptr_array_steal_index(operands, operands->len - 1));
    while (!passes_command(request) && request->command != FPV_COMMAND_PROGRAM && passed->len)
        g_ptr_array_add(operands, g_ptr_array_steal_index(passed, 0));
}

static bool check_operands(const FpvRequest *request, GError **error)
{
    static const struct {
        unsigned least, most;
        const char *wanted;
    } rules[FPV_COMMAND_COUNT] = {
        [FPV_COMMAND_PROGRAM] = { 1, G_MAXUINT, "the program's source files, and its arguments after --" },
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
    if (request->regress.merge)
        most = G_MAXUINT;
    if (request->operands->len < least)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s needs %s%s", name,
                        request->explain && request->command == FPV_COMMAND_RUN
                            ? "program, exec, matmul, stencil, zero, or "
                            : "",
                        rules[request->command].wanted);
    if (passes_command(request) && !request->passed->len)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s needs a command after --, as in 'fpverify %s'", name,
                        request->command == FPV_COMMAND_BUILD ? "build -- make" : "exec -- ./app");
    if (request->operands->len > most)
        return fpv_fail(error, FPV_ERROR_INPUT, "unexpected '%s'; see 'fpverify %s --help'",
                        (char *)g_ptr_array_index(request->operands, most), name);
    return true;
}

static bool place_operands(FpvRequest *request, GError **error)
{
    char **operands = (char **)request->operands->pdata;
    const unsigned count = request->operands->len;
    switch (request->command) {
    case FPV_COMMAND_RUN:
    case FPV_COMMAND_LIST: request->source.path = fpv_request_path(request, operands[0]); return true;
    case FPV_COMMAND_SWEEP:
        request->sweep.function = operands[0];
        request->source.path = count > 1 ? fpv_request_path(request, operands[1]) : NULL;
        return true;
    case FPV_COMMAND_COMPARE:
        return count == 0 || (fpv_request_name_array(request, &request->result, operands[0], error) &&
                              fpv_request_name_array(request, &request->reference, operands[1], error));
    case FPV_COMMAND_REGRESS:
        request->regress.suite = operands[0];
        for (unsigned i = 1; i < count; i++) /* a shell makes operands of `--merge *.json` */
            fpv_texts_append(&request->regress.merge, operands[i]);
        return true;
    default: return true;
    }
}

static gboolean has_name(const void *build, const void *name)
{
    return g_str_equal(((const FpvBuild *)build)->name, name);
}

/* The builds of --fmad come first, and --build adds to them. */
static void add_fmad_builds(GPtrArray *builds, FpvFmadChoice fmad)
{
    if (builds->len && fmad == FPV_FMAD_UNSAID)
        return;
    const char *const names[] = { fmad == FPV_FMAD_ON ? NULL : "fmad-off",
                                  fmad == FPV_FMAD_OFF ? NULL : "fmad-on" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && !g_ptr_array_find_with_equal_func(builds, names[i], has_name, NULL))
            g_ptr_array_insert(builds, 0, fpv_build_parse(names[i], NULL));
}

static bool find_command(FpvRequest *request, GError **error)
{
    if (g_strcmp0(first_operand(request), "help") == 0) {
        g_ptr_array_remove_index(leading_words(request), 0);
        request->help = true;
    }
    if (!take_command(request, FPV_COMMANDS_ALL))
        return ((request->help || request->version) && !first_operand(request)) ||
               refuse_command(request, error);
    request->explain = request->command == FPV_COMMAND_EXPLAIN;
    if (request->explain && !take_command(request, FPV_COMMANDS_OF_KERNELS | FPV_COMMANDS_OF_APPS))
        request->command = FPV_COMMAND_RUN;
    return true;
}

/* What can be known before a long run. A built-in's --arith multiplies its builds. */
static bool check_plot_options(const FpvRequest *request, GError **error)
{
    if (request->command == FPV_COMMAND_REPORT)
        return true;
    FPV_EACH(const FpvSetting, setting, request->settings)
        if (setting->option->shapes_plots && !request->plot)
            return fpv_fail(error, FPV_ERROR_INPUT, "--%s only chooses what to draw: add --plot FILE",
                            setting->option->name);
    if (!fpv_plot_names_check(&request->plots, error))
        return false;
    const unsigned names = request->plots.names ? g_strv_length((char **)request->plots.names) : 0;
    const unsigned builds = request->verify.builds->len;
    return names <= 1 || names == builds || request->builtin.ariths ||
           fpv_fail(error, FPV_ERROR_INPUT, "--names has %u names; give one, or one for each build (%u)",
                    names, builds);
}

bool fpv_request_finish(FpvRequest *request, GError **error)
{
    if (request->command == FPV_COMMAND_COUNT && !find_command(request, error))
        return false;
    if (request->help || request->version)
        return true;
    sort_words(request);
    if (!check_options_apply(request, error) || !check_operands(request, error))
        return false;
    if (request->bad_value) {
        g_propagate_error(error, g_steal_pointer(&request->bad_value));
        return false;
    }
    GPtrArray *builds = (GPtrArray *)request->verify.builds;
    if (fpv_request_commands(request) & FPV_COMMANDS_OF_APPS && !builds->len &&
        request->fmad == FPV_FMAD_UNSAID)
        fpv_build_parse_list(builds, "own=", NULL);
    add_fmad_builds(builds, request->fmad);
    return place_operands(request, error) && check_plot_options(request, error);
}
