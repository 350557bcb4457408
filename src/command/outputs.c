#include "command/outputs.h"

#include "base/file.h"
#include "base/path.h"
#include "report/report.h"
#include "result/document.h"

#include <errno.h>
#include <unistd.h>

static bool is_file_output(const FpvSetting *setting)
{
    return setting->option->path == FPV_PATH_WRITTEN && !g_str_equal(setting->path, "-");
}

/* Most inputs are listed as they are opened. Those named here may themselves be reports, and cannot wait. */
static void list_files(const FpvRequest *request)
{
    for (unsigned i = request->command == FPV_COMMAND_SWEEP; i < request->operands->len; i++) {
        g_autofree char *path = fpv_path_under(request->base_directory ? request->base_directory : ".",
                                               request->operands->pdata[i]);
        fpv_ledger_add_input(path, NULL);
    }
    FPV_EACH(const FpvSetting, setting, request->settings) {
        if (FPV_OPTION_FILLS(setting->option, regress.baseline) && request->regress.update)
            fpv_ledger_add_updated(setting->path, "--update");
        else if (setting->option->path == FPV_PATH_READ)
            fpv_ledger_add_input(setting->path, NULL);
    }
    FPV_EACH(const FpvSetting, setting, request->settings) {
        g_autofree char *writer = g_strconcat("--", setting->option->name, NULL);
        if (is_file_output(setting))
            (FPV_OPTION_FILLS(setting->option, regress.history)
                 ? fpv_ledger_add_updated
                 : fpv_ledger_add_output)(setting->path, writer);
    }
}

/* The kind of the document that a file starts with, or NULL. */
static char *document_kind(GBytes *contents)
{
    gsize size;
    const char *text = g_bytes_get_data(contents, &size);
    const size_t start = fpv_byte_order_mark_length(text, size);
    g_autoptr(json_t) first = json_loadb(text + start, size - start, JSON_DISABLE_EOF_CHECK, NULL);
    return json_object_get(first, "format") ? g_strdup(json_string_value(json_object_get(first, "kind")))
                                            : NULL;
}

/* Whether it is one of ours that gives a verdict. A picture or a table gives none. */
static bool is_report(GBytes *contents)
{
    static const char openings[] =
        "\\A(# .*\n\n\\*\\*(PASS|MEASURED|STORED|FAIL):\\*\\* "
        "|(.+\n)+\n(PASS|MEASURED|STORED|FAIL): "
        "|<!DOCTYPE html>\n(.*\n){0,80}<p class=\"verdict "
        "|<\\?xml .*\n<testsuites>\n  <testsuite name=(.*\n){0,200}command: fpverify )";
    enum { OPENING_BYTES = 1 << 16 };
    gsize size;
    const char *text = g_bytes_get_data(contents, &size);
    g_autofree char *kind = document_kind(contents), *opening = g_strndup(text, MIN(size, OPENING_BYTES));
    return kind ? g_str_equal(kind, "result") || g_str_equal(kind, "regression")
                : g_regex_match_simple(openings, opening, G_REGEX_RAW, 0);
}

bool fpv_is_own_output(GBytes *contents)
{
    static const char *const openings[] = { "\x93NUMPY",        "\x89PNG",           "%PDF-",
                                            "<?xml ",           "<!DOCTYPE html>\n", "title,kernel,device,",
                                            "plot,series,x,y\n" };
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++)
        if (size >= strlen(openings[i]) && memcmp(bytes, openings[i], strlen(openings[i])) == 0)
            return true;
    return is_report(contents);
}

void fpv_request_withdraw_reports(const FpvRequest *request)
{
    FpvLedger *outer = fpv_ledger_enter(request->ledger);
    list_files(request);
    FPV_EACH(const FpvSetting, setting, request->settings) {
        /* In `report --json FILE`, the file was meant to be read. */
        const bool applies = setting->option->commands & fpv_request_commands(request);
        if (!applies || !is_file_output(setting) || fpv_ledger_has_input(setting->path))
            continue;
        g_autoptr(GBytes) contents = fpv_file_peek(setting->path);
        if (contents && is_report(contents))
            fpv_file_withdraw(setting->path);
    }
    fpv_ledger_enter(outer);
}

static bool check_writable(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fpv_fail(error, FPV_ERROR_INPUT, "cannot write %s: it is a folder", path);
    /* A file is replaced through a new one beside it, and a device is written to as it is. */
    g_autofree char *target = fpv_path_resolve(path), *folder = g_path_get_dirname(target);
    g_autofree char *place = fpv_path_is_special(path) ? g_strdup(path) : g_strconcat(folder, "/", NULL);
    return access(place, W_OK) == 0 ||
           fpv_fail(error, FPV_ERROR_INPUT, "cannot write %s: %s", path, g_strerror(errno));
}

/* No run can make these again, whichever suite they belong to. */
static bool check_not_kept(const FpvSetting *setting, GError **error)
{
    g_autoptr(GBytes) contents =
        FPV_OPTION_FILLS(setting->option, regress.history) ? NULL : fpv_file_peek(setting->path);
    g_autofree char *kind = contents ? document_kind(contents) : NULL;
    if (kind && (g_str_equal(kind, "baseline") || g_str_equal(kind, "history")))
        return fpv_fail(error, FPV_ERROR_INPUT, "--%s cannot write %s: it is a %s", setting->option->name,
                        setting->path, kind);
    return true;
}

static bool check_output(const FpvSetting *setting, GError **error)
{
    const FpvOption *option = setting->option;
    if (option->path != FPV_PATH_WRITTEN)
        return true;
    if (!is_file_output(setting))
        return FPV_OPTION_FILLS(option, json) ||
               fpv_fail(error, FPV_ERROR_INPUT, "--%s needs a file; only --json takes -", option->name);
    const bool has_format = FPV_OPTION_FILLS(option, plot) || FPV_OPTION_FILLS(option, output);
    return (!has_format || fpv_report_check_path(setting->path, error)) &&
           check_writable(setting->path, error) && check_not_kept(setting, error);
}

bool fpv_request_prepare_outputs(const FpvRequest *request, GError **error)
{
    const char *folder = request->save;
    fpv_request_withdraw_reports(request);
    if (!fpv_ledger_check(error))
        return false;
    if (folder && (g_mkdir_with_parents(folder, 0777) != 0 || access(folder, W_OK) != 0))
        return fpv_fail(error, FPV_ERROR_INPUT, "cannot save into %s: %s", folder, g_strerror(errno));
    FPV_EACH(const FpvSetting, setting, request->settings)
        if (!check_output(setting, error))
            return false;
    return true;
}
