#include "command/request.h"

#include "base/path.h"
#include "command/help.h"
#include "num/parse.h"
#include "nvcc/words.h"

#include <inttypes.h>

enum { DEFAULT_SEED = 1, SETTING_LIMIT = 1 << 16 };

static void *field_of(FpvRequest *request, const FpvOption *option)
{
    return (char *)request + option->offset;
}

static void free_launch(void *launch)
{
    g_ptr_array_unref(((FpvLaunchRequest *)launch)->arguments);
    g_free(launch);
}

FpvRequest *fpv_request_new(const char *base_directory)
{
    FpvRequest *request = g_new(FpvRequest, 1);
    *request = (FpvRequest){ .command = FPV_COMMAND_COUNT,
                             .operands = g_ptr_array_new_with_free_func(g_free),
                             .passed = g_ptr_array_new_with_free_func(g_free),
                             .verify = { .builds = fpv_build_array_new(), .seed = DEFAULT_SEED },
                             .earlier_launches = g_ptr_array_new_with_free_func(free_launch),
                             .launch.arguments = fpv_spec_list_new(),
                             .buffers = fpv_spec_list_new(),
                             .symbols = fpv_spec_list_new(),
                             .swaps = g_ptr_array_new_with_free_func(g_free),
                             .regress.shard_count = 1,
                             .exact = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_exact_free),
                             .base_directory = g_strdup(base_directory),
                             .settings = g_ptr_array_new_with_free_func(g_free),
                             .ledger = fpv_ledger_new(),
                             .kept = g_ptr_array_new_with_free_func(g_free) };
    for (const FpvOption *option = fpv_options; option->name; option++)
        if (option->kind == FPV_VALUE_LIMIT)
            *(double *)field_of(request, option) = NAN;
    return request;
}

void fpv_request_free(FpvRequest *request)
{
    if (!request)
        return;
    for (const FpvOption *option = fpv_options; option->name; option++)
        if (option->kind == FPV_VALUE_TEXTS || option->kind == FPV_VALUE_NAMES)
            g_free(*(void **)field_of(request, option));
    g_ptr_array_unref(request->operands);
    g_ptr_array_unref(request->passed);
    g_ptr_array_unref((GPtrArray *)request->verify.builds);
    g_ptr_array_unref(request->earlier_launches);
    g_ptr_array_unref(request->launch.arguments);
    g_ptr_array_unref(request->buffers);
    g_ptr_array_unref(request->symbols);
    g_ptr_array_unref(request->swaps);
    g_ptr_array_unref(request->settings);
    g_ptr_array_unref(request->kept);
    g_ptr_array_unref(request->exact);
    g_free((void *)request->verify.truth.rounds);
    fpv_array_unref(request->computed);
    fpv_array_unref(request->expected);
    g_free(request->base_directory);
    fpv_ledger_free(request->ledger);
    g_clear_error(&request->bad_value);
    g_free(request);
}

void *fpv_request_keep(FpvRequest *request, void *memory)
{
    g_ptr_array_add(request->kept, memory);
    return memory;
}

const char *fpv_request_path(FpvRequest *request, const char *path)
{
    const char *base = request->base_directory;
    return fpv_request_keep(request,
                            base && !g_str_equal(path, "-") ? fpv_path_under(base, path) : g_strdup(path));
}

bool fpv_request_name_array(FpvRequest *request, FpvArrayName *name, const char *text, GError **error)
{
    FpvArrayHint hint = { 0 };
    char *path = fpv_array_parse_name(&hint, text, request->base_directory, error);
    *name =
        (FpvArrayName){ fpv_request_keep(request, g_strdup(text)), fpv_request_keep(request, path), hint };
    return path != NULL;
}

static bool exists_under(const char *folder, const char *file)
{
    g_autofree char *path = g_build_filename(folder ? folder : ".", file, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* An --args file may name arrays that lie beside it, where the usual folder has none of that name. */
const char *fpv_request_array_folder(const FpvRequest *request, const char *spec)
{
    if (!request->args_folder)
        return request->base_directory;
    g_auto(GStrv) words = g_strsplit_set(spec, ":,{}", -1);
    for (char **word = words; *word; word++)
        if (strchr(*word, '.') && !exists_under(request->base_directory, *word) &&
            exists_under(request->args_folder, *word))
            return request->args_folder;
    return request->base_directory;
}

void fpv_texts_append(const char *const **texts, const char *text)
{
    const size_t count = *texts ? g_strv_length((char **)*texts) : 0;
    const char **longer = g_renew(const char *, (void *)*texts, count + 2);
    longer[count] = text;
    longer[count + 1] = NULL;
    *texts = longer;
}

const FpvSetting *fpv_request_record(FpvRequest *request, const FpvOption *option, const char *text)
{
    FpvSetting *setting = g_new(FpvSetting, 1);
    *setting = (FpvSetting){ option, fpv_request_keep(request, g_strdup(text)),
                             option->path ? fpv_request_path(request, text) : NULL, request->args_folder };
    g_ptr_array_add(request->settings, setting);
    return setting;
}

/* The number that a text stands for in this option, or NaN. A long double holds all of both kinds. */
static long double number_in(const FpvOption *option, const char *text)
{
    uint64_t bits;
    if (option->kind == FPV_VALUE_WHOLE && fpv_number_parse(&bits, FPV_U64, text, NULL))
        return bits;
    if (option->kind == FPV_VALUE_LIMIT && fpv_number_parse(&bits, FPV_F64, text, NULL))
        return fpv_bits_double(bits);
    g_auto(GStrv) choices = option->kind == FPV_VALUE_CHOICE ? g_strsplit(option->value, "|", -1) : NULL;
    for (unsigned i = 0; choices && choices[i]; i++)
        if (g_ascii_strcasecmp(text, choices[i]) == 0)
            return option->least + i;
    return NAN;
}

static bool check_value(const FpvOption *option, const char *text, long double number, GError **error)
{
    const char *name = option->name;
    if (!option->value)
        return !text || fpv_fail(error, FPV_ERROR_INPUT, "--%s takes no value", name);
    if (!text || !*text)
        return fpv_fail(error, FPV_ERROR_INPUT, "--%s needs a value: %s", name,
                        fpv_help_expand(option->value));
    if (option->kind == FPV_VALUE_CHOICE && isnan(number))
        return fpv_fail(error, FPV_ERROR_INPUT, "--%s takes %s, not '%s'", name, option->value, text);
    if (option->kind == FPV_VALUE_WHOLE &&
        (number != floorl(number) || number < option->least || number > option->most))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
                        option->least, option->most, text);
    if (option->kind == FPV_VALUE_LIMIT && (!isfinite(number) || number < 0))
        return fpv_fail(error, FPV_ERROR_INPUT, "--%s takes a number that is not negative, not '%s'", name,
                        text);
    return true;
}

/* A backslash keeps a comma inside a name. */
static bool append_names(FpvRequest *request, const FpvOption *option, const char *text, GError **error)
{
    g_auto(GStrv) names = g_regex_split_simple("(?<!\\\\),", text, G_REGEX_RAW, 0);
    for (char **each = names; *each; each++) {
        if (!*g_strstrip(*each))
            return fpv_fail(error, FPV_ERROR_INPUT, "--%s has an empty name in '%s'", option->name, text);
        GString *name = g_string_new(*each);
        g_string_replace(name, "\\,", ",", 0);
        fpv_texts_append(field_of(request, option), fpv_request_keep(request, g_string_free(name, false)));
    }
    return true;
}

static bool store(FpvRequest *request, const FpvOption *option, const char *text, long double number,
                  GError **error)
{
    if (request->settings->len >= SETTING_LIMIT)
        return fpv_fail(error, FPV_ERROR_INPUT, "more than the limit of %d options", SETTING_LIMIT);
    if (!check_value(option, text, number, error))
        return false;
    const FpvSetting *setting = fpv_request_record(request, option, text);
    const char *value = setting->path ? setting->path : setting->text;
    void *field = field_of(request, option);
    GError **later = request->bad_value ? NULL : &request->bad_value;
    switch (option->kind) {
    case FPV_VALUE_FLAG: *(bool *)field = true; break;
    case FPV_VALUE_WHOLE:
    case FPV_VALUE_CHOICE: memcpy(field, &(uint64_t){ (uint64_t)number }, option->size); break;
    case FPV_VALUE_LIMIT: *(double *)field = fmin(*(double *)field, (double)number); break;
    case FPV_VALUE_TEXT: *(const char **)field = value; break;
    case FPV_VALUE_TEXTS: fpv_texts_append(field, value); break;
    case FPV_VALUE_NAMES: return append_names(request, option, value, error);
    case FPV_VALUE_ARRAY: fpv_request_name_array(request, field, value, later); break;
    case FPV_VALUE_ARGS: return request->skips_args_files || fpv_request_add_file(request, value, error);
    case FPV_VALUE_OTHER: option->read(request, value, later); break;
    }
    return true;
}

/* nvcc and PyTorch have other words for these. */
static char *usual_spelling(const FpvOption *option, const char *text)
{
    if (FPV_OPTION_FILLS(option, fmad) && g_ascii_strcasecmp(text, "true") == 0)
        return g_strdup("on");
    if (FPV_OPTION_FILLS(option, fmad) && g_ascii_strcasecmp(text, "false") == 0)
        return g_strdup("off");
    if (FPV_OPTION_FILLS(option, device) && g_str_has_prefix(text, "cuda"))
        return g_strconcat("gpu", text + strlen("cuda"), NULL);
    return g_strdup(text);
}

bool fpv_request_set(FpvRequest *request, const FpvOption *option, const char *text, GError **error)
{
    g_autofree char *spelled = text ? usual_spelling(option, text) : NULL;
    return store(request, option, spelled, text ? number_in(option, spelled) : NAN, error);
}

bool fpv_request_set_number(FpvRequest *request, const FpvOption *option, double number, GError **error)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return store(request, option, g_ascii_dtostr(digits, sizeof digits, number),
                 option->kind == FPV_VALUE_CHOICE ? NAN : number, error);
}

const FpvSetting *fpv_request_given(const FpvRequest *request, const FpvOption *option)
{
    const FpvSetting *last = NULL;
    FPV_EACH(const FpvSetting, setting, request->settings)
        last = setting->option == option ? setting : last;
    return last;
}

static void append_word(GString *line, const char *word)
{
    g_autofree char *quoted = fpv_shell_word(word);
    g_string_append_printf(line, " %s", quoted);
}

char *fpv_request_command_line(const FpvRequest *request)
{
    GString *line = g_string_new(request->explain ? "fpverify explain" : "fpverify");
    if (!request->explain || request->command != FPV_COMMAND_RUN)
        append_word(line, fpv_command_names[request->command]);
    FPV_EACH(const char, operand, request->operands)
        append_word(line, operand);
    FPV_EACH(const FpvSetting, setting, request->settings) {
        const FpvOption *option = setting->option;
        if (setting->args_folder || option->path == FPV_PATH_WRITTEN || option->path == FPV_PATH_SAVED_INTO ||
            option->shapes_plots)
            continue;
        g_string_append_printf(line, " --%s", option->name);
        if (setting->text)
            append_word(line, setting->text);
    }
    g_string_append(line, request->passed->len ? " --" : "");
    FPV_EACH(const char, word, request->passed)
        append_word(line, word);
    return g_string_free(line, false);
}
