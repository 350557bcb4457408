#include "nvcc/omissions.h"

#include "base/each.h"
#include "base/error.h"
#include "nvcc/headers.h"
#include "nvcc/host_code.h"
#include "nvcc/host_headers.h"
#include "nvcc/translate.h"

#include <glib/gstdio.h>
#include <string.h>

/* Each takes a run of the compiler, which stops at the first missing header and at a hundred errors. */
enum { MOST_HEADERS = 32, MOST_ROUNDS = 16, MOST_NAMED = 6 };

/* Its macros differ from CUDA's functions on NaNs, and on operands of mixed types. */
#define MIN_AND_MAX_MARKER "fpverify_min_and_max_are_macros"
#define WINDOWS_STAND_IN "#ifndef NOMINMAX\nstruct " MIN_AND_MAX_MARKER ";\n#endif\n"

struct FpvOmissions {
    const FpvWorkspace *workspace;
    GPtrArray *headers, *cut; /* char *: "<conio.h>"; and as in FpvCutting */
    char *code, *first_log;   /* NULL until some is cut */
    unsigned rounds;
};

FpvOmissions *fpv_omissions_new(const FpvWorkspace *workspace)
{
    const FpvOmissions omissions = {
        workspace, g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free), NULL, NULL,
        0
    };
    return g_memdup2(&omissions, sizeof omissions);
}

void fpv_omissions_free(FpvOmissions *omissions)
{
    g_ptr_array_unref(omissions->headers);
    g_ptr_array_unref(omissions->cut);
    g_free(omissions->code);
    g_free(omissions->first_log);
    g_free(omissions);
}

/* As GCC and Clang say it. NULL if none is missing. */
static char *missing_header(const char *log)
{
    g_autoptr(GRegex) regex =
        g_regex_new(":\\d+: fatal error: (?|(\\S+): No such file or directory|'(\\S+)' file not found)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, log, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

bool fpv_omit_header(FpvOmissions *omissions, const char *log)
{
    g_autofree char *name = missing_header(log);
    if (!name || strstr(name, "..") || omissions->headers->len == MOST_HEADERS)
        return false;
    g_autofree char *bracketed = g_strdup_printf("<%s>", name);
    g_autofree char *include = strstr(log, bracketed) ? g_strdup(bracketed) : g_strdup_printf("\"%s\"", name);
    g_autofree char *file = g_build_filename(FPV_STAND_IN_FOLDER, name, NULL);
    g_autofree char *path = fpv_workspace_path(omissions->workspace, file),
                    *folder = g_path_get_dirname(path);
    const bool is_windows = g_ascii_strcasecmp(name, "windows.h") == 0;
    if (!fpv_host_header_macros(include) || g_file_test(path, G_FILE_TEST_EXISTS) ||
        g_mkdir_with_parents(folder, 0700) != 0 ||
        !fpv_workspace_write(omissions->workspace, file, is_windows ? WINDOWS_STAND_IN : "", -1, NULL))
        return false;
    g_ptr_array_add(omissions->headers, g_steal_pointer(&include));
    return true;
}

bool fpv_omit_code(FpvOmissions *omissions, GBytes *code, const char *toolkit_headers, const char *log)
{
    const FpvCutting cutting = { FPV_TRAILER_NAME, toolkit_headers, omissions->headers->len > 0,
                                 omissions->cut };
    g_autofree char *missing = missing_header(log);
    const char *before = omissions->code ? omissions->code : g_bytes_get_data(code, NULL);
    char *after =
        omissions->rounds++ < MOST_ROUNDS && !missing ? fpv_cut_host_code(&cutting, before, log) : NULL;
    if (!after)
        return false;
    g_free(omissions->code);
    omissions->code = after;
    omissions->first_log = omissions->first_log ? omissions->first_log : g_strdup(log);
    g_autofree char *path = fpv_workspace_path(omissions->workspace, FPV_CUT_FILE);
    g_unlink(path);
    return fpv_workspace_write(omissions->workspace, FPV_CUT_FILE, after, -1, NULL);
}

static bool check_conditionals(const FpvOmissions *omissions, const char *path, const char *text,
                               GError **error)
{
    FPV_EACH(const char, header, omissions->headers) {
        g_autofree char *macro = fpv_tested_macro(text, fpv_host_header_macros(header));
        if (macro)
            return fpv_fail(
                error, FPV_ERROR_COMPILER,
                "the header %s is missing, and cannot be left out: %s tests the macro %s, which it "
                "may define. Give its folder with -I",
                header, path, macro);
    }
    return true;
}

static bool check_min_and_max(GBytes *code, const char *toolkit_headers, GError **error)
{
    const char *text = g_bytes_get_data(code, NULL);
    return !strstr(text, MIN_AND_MAX_MARKER) ||
           !(fpv_device_code_calls(text, "min", toolkit_headers) ||
             fpv_device_code_calls(text, "max", toolkit_headers)) ||
           fpv_fail(
               error, FPV_ERROR_COMPILER,
               "the header <windows.h> is missing, and cannot be left out: it makes macros of min and max, "
               "which device code uses. To have CUDA's, give -D NOMINMAX");
}

bool fpv_omissions_check(const FpvOmissions *omissions, const GPtrArray *files, GBytes *code, GBytes *ptx,
                         const char *toolkit_headers, GError **error)
{
    if (omissions->code && ptx &&
        memmem(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), FPV_CUT_MARKER, strlen(FPV_CUT_MARKER)))
        return fpv_fail(error, FPV_ERROR_COMPILER, "%s", omissions->first_log);
    for (unsigned i = 0; omissions->headers->len && i < files->len; i++) {
        g_autofree char *folder = g_path_get_dirname(files->pdata[i]), *text = NULL;
        if (fpv_is_header_folder(folder, toolkit_headers) ||
            !g_file_get_contents(files->pdata[i], &text, NULL, NULL))
            continue;
        if (!check_conditionals(omissions, files->pdata[i], text, error))
            return false;
    }
    return !omissions->headers->len || check_min_and_max(code, toolkit_headers, error);
}

static void append_list(GString *text, const GPtrArray *items)
{
    for (unsigned i = 0; i < MIN(items->len, MOST_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)items->pdata[i]);
    if (items->len > MOST_NAMED)
        g_string_append_printf(text, " and %u more", items->len - MOST_NAMED);
}

char *fpv_omissions_note(const FpvOmissions *omissions)
{
    if (omissions->headers->len + omissions->cut->len == 0)
        return g_strdup("");
    GString *text = g_string_new("Host code that does not compile here was left out: ");
    if (omissions->headers->len)
        g_string_append_printf(text, "the missing header%s ", omissions->headers->len > 1 ? "s" : "");
    append_list(text, omissions->headers);
    g_string_append(text, omissions->headers->len && omissions->cut->len ? "; " : "");
    append_list(text, omissions->cut);
    g_autofree char *note = g_string_free(g_string_append_c(text, '.'), false);
    return g_utf8_make_valid(note, -1);
}

char *fpv_omissions_failure(const FpvOmissions *omissions, const char *log)
{
    GString *text = g_string_new(omissions->first_log ? omissions->first_log : log);
    g_autofree char *missing = missing_header(log);
    if (missing) {
        g_string_append_printf(text,
                               "\nDevice code may need %s: give its folder with -I. If only the host does, "
                               "an empty file will do.",
                               missing);
    } else if (omissions->headers->len) {
        g_string_append(text, "\nThat may be for want of ");
        append_list(text, omissions->headers);
        g_string_append(text, ", missing here. Only code that the device cannot depend on is left out.");
    }
    return g_string_free(text, false);
}
