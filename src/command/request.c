#include "command/request.h"

#include "base/path.h"
#include "num/parse.h"

static void clear_setting(void *element)
{
    FpvSetting *setting = element;
    g_free(setting->value);
    g_free(setting->path);
    g_free(setting->args_folder);
    fpv_array_unref(setting->buffer);
}

FpvRequest *fpv_request_new(const char *base_directory)
{
    FpvRequest *request = g_new0(FpvRequest, 1);
    request->base_directory = g_strdup(base_directory);
    request->settings = g_array_new(false, true, sizeof(FpvSetting));
    g_array_set_clear_func(request->settings, clear_setting);
    request->operands = g_ptr_array_new_with_free_func(g_free);
    request->ledger = fpv_ledger_new();
    request->command = FPV_COMMAND_COUNT;
    return request;
}

void fpv_request_free(FpvRequest *request)
{
    if (!request)
        return;
    g_free(request->base_directory);
    g_array_unref(request->settings);
    g_ptr_array_unref(request->operands);
    fpv_ledger_free(request->ledger);
    fpv_array_unref(request->computed);
    fpv_array_unref(request->reference);
    g_clear_pointer(&request->exact, fpv_exact_free);
    g_free(request);
}

void fpv_request_add_buffer(FpvRequest *request, const char *name, FpvRole role, FpvArray *buffer)
{
    FpvSetting setting = { FPV_OPTION_ARG, g_strdup(name), .buffer = fpv_array_ref(buffer), .role = role };
    g_array_append_val(request->settings, setting);
}

static const FpvSetting *last_setting(const FpvRequest *request, FpvOptionId option)
{
    for (unsigned i = request->settings->len; i-- > 0;)
        if (fpv_request_setting(request, i)->option == option)
            return fpv_request_setting(request, i);
    return NULL;
}

static const char *setting_text(const FpvSetting *setting)
{
    return setting->path ? setting->path : setting->value;
}

bool fpv_request_has(const FpvRequest *request, FpvOptionId option)
{
    return last_setting(request, option) != NULL;
}

const char *fpv_request_text(const FpvRequest *request, FpvOptionId option)
{
    const FpvSetting *setting = last_setting(request, option);
    return setting ? setting_text(setting) : NULL;
}

uint64_t fpv_request_whole(const FpvRequest *request, FpvOptionId option, uint64_t otherwise)
{
    const char *text = fpv_request_text(request, option);
    uint64_t value;
    return text && fpv_number_parse(&value, FPV_U64, text, NULL) ? value : otherwise;
}

double fpv_request_limit(const FpvRequest *request, FpvOptionId option)
{
    g_autofree const char **texts = fpv_request_list(request, option);
    double least = NAN;
    uint64_t bits;
    for (const char **text = texts; *text; text++)
        if (fpv_number_parse(&bits, FPV_F64, *text, NULL))
            least = fmin(least, fpv_bits_double(bits));
    return least;
}

bool fpv_request_chose(const FpvRequest *request, FpvOptionId option, const char *choice)
{
    const char *text = fpv_request_text(request, option);
    return text && g_ascii_strcasecmp(text, choice) == 0;
}

const char **fpv_request_list(const FpvRequest *request, FpvOptionId option)
{
    const char **values = g_new0(const char *, request->settings->len + 1);
    size_t count = 0;
    for (unsigned i = 0; i < request->settings->len; i++)
        if (fpv_request_setting(request, i)->option == option)
            values[count++] = setting_text(fpv_request_setting(request, i));
    return values;
}

char *fpv_request_path(const FpvRequest *request, const char *path)
{
    const char *base = request->base_directory;
    return base && !g_str_equal(path, "-") ? fpv_path_under(base, path) : g_strdup(path);
}

static void append_word(GString *line, const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=:,./@%";
    g_autofree char *quoted = word[strspn(word, plain)] || !*word ? g_shell_quote(word) : g_strdup(word);
    g_string_append_printf(line, " %s", quoted);
}

static bool only_writes(FpvOptionId option)
{
    return fpv_options[option].kind == FPV_VALUE_NEW_FILE || option == FPV_OPTION_SAVE ||
           option == FPV_OPTION_PLOTS;
}

char *fpv_request_command_line(const FpvRequest *request)
{
    GString *line = g_string_new(request->explain ? "fpverify explain" : "fpverify");
    if (!request->explain || request->command != FPV_COMMAND_RUN)
        append_word(line, fpv_command_names[request->command]);
    for (unsigned i = 0; i < request->operands->len; i++)
        append_word(line, g_ptr_array_index(request->operands, i));
    for (unsigned i = 0; i < request->settings->len; i++) {
        const FpvSetting *setting = fpv_request_setting(request, i);
        if (setting->args_folder || only_writes(setting->option))
            continue;
        g_string_append_printf(line, " --%s", fpv_options[setting->option].name);
        if (setting->buffer)
            append_word(line, "(in memory)");
        else if (setting->value)
            append_word(line, setting->value);
    }
    return g_string_free(line, false);
}
