/* A case reads what its words name, and what the preprocessor finds. Only a compilation that succeeds tells
 * the latter, so any file may be among it, but for those in the forms that we write. */
#include "array/file.h"
#include "base/file.h"
#include "command/outputs.h"
#include "suite/cases.h"

#include <errno.h>
#include <unistd.h>

#define MARKS "=:,{} "

/* A path may hold the marks that part a word, so every stretch from one to another is tried. */
static bool check_word(const char *word, const char *folder, const FpvCase *entry, GError **error)
{
    for (const char *start = word; *start; start += strcspn(start, MARKS), start += *start != '\0')
        for (const char *end = start; *end;) {
            end += 1 + strcspn(end + 1, MARKS);
            g_autofree char *name = g_strndup(start, (size_t)(end - start));
            g_autofree char *path = fpv_array_parse_name(&(FpvArrayHint){ 0 }, name, folder, NULL);
            const int failure = !path ? ENOENT : access(path, F_OK) == 0 ? 0 : errno;
            if (failure == ENAMETOOLONG)
                break;
            const char *writer = failure ? NULL : fpv_ledger_writer(path);
            if (writer)
                return fpv_fail(error, FPV_ERROR_INPUT, "%s cannot write %s: it is a file of the case '%s'",
                                writer, path, entry->name);
        }
    return true;
}

static bool check_named_files(const FpvCase *entry, const char *folder, GError **error)
{
    g_autoptr(FpvRequest) request = fpv_request_new(folder);
    fpv_case_fill_request(request, entry, NULL);
    FPV_EACH(const char, operand, request->operands)
        if (!check_word(operand, folder, entry, error))
            return false;
    FPV_EACH(const char, word, request->passed)
        if (!check_word(word, folder, entry, error))
            return false;
    FPV_EACH(const FpvSetting, setting, request->settings) {
        if (!setting->text || setting->option->path == FPV_PATH_WRITTEN)
            continue;
        if (!check_word(setting->text, folder, entry, error) ||
            (setting->args_folder && !check_word(setting->text, setting->args_folder, entry, error)))
            return false;
    }
    return true;
}

static bool check_not_code(const char *path, const FpvCase *entry, GError **error)
{
    g_autoptr(GBytes) contents = fpv_file_peek(path);
    return !contents || fpv_is_own_output(contents) ||
           fpv_fail(
               error, FPV_ERROR_INPUT,
               "%s cannot write %s: it is no output of fpverify's, and the case '%s', which is left out, "
               "did not finish or is a whole program, may read it; remove it, or choose another name",
               fpv_ledger_writer(path), path, entry->name);
}

bool fpv_check_unopened_files(const GPtrArray *cases, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) replaced = fpv_ledger_replaced_files();
    if (cases->len == 0 || replaced->len == 0)
        return true;
    FPV_EACH(const FpvCase, entry, cases)
        if (!check_named_files(entry, folder, error))
            return false;
    FPV_EACH(const char, path, replaced)
        if (!check_not_code(path, cases->pdata[0], error))
            return false;
    return true;
}
