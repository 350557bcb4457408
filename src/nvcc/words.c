#include "nvcc/words.h"

#include "base/file.h"
#include "nvcc/source.h"

#include <string.h>

enum { DEEPEST_OPTIONS_FILE = 8 };

/* Other flags are passed on word by word, which suits those with a value too. */
static const struct {
    const char *name, *long_name;
    FpvFlagValue takes;
    FpvFlagKind kind;
} known_flags[] = {
    { "-D", "--define-macro", FPV_LIST_VALUE, FPV_FLAG_MACRO },
    { "-U", "--undefine-macro", FPV_LIST_VALUE, FPV_FLAG_MACRO },
    { "-I", "--include-path", FPV_LIST_VALUE, FPV_FLAG_FOLDER },
    { "-isystem", "--system-include", FPV_LIST_VALUE, FPV_FLAG_FOLDER },
    { "-include", "--pre-include", FPV_LIST_VALUE, FPV_FLAG_HEADER },
    { "-arch", "--gpu-architecture", FPV_ONE_VALUE, FPV_FLAG_ARCH },
    { "-gencode", "--generate-code", FPV_LIST_VALUE, FPV_FLAG_GENCODE },
    { "-code", "--gpu-code", FPV_LIST_VALUE, FPV_FLAG_REAL_ARCH },
    { "-G", "--device-debug", FPV_NO_VALUE, FPV_FLAG_CODE },
    { "-lineinfo", "--generate-line-info", FPV_NO_VALUE, FPV_FLAG_CODE },
    { "-dopt", "--dopt", FPV_ONE_VALUE, FPV_FLAG_CODE },
    { "-fmad", "--fmad", FPV_ONE_VALUE, FPV_FLAG_CODE },
    { "-maxrregcount", "--maxrregcount", FPV_ONE_VALUE, FPV_FLAG_CODE },
    { "-Xptxas", "--ptxas-options", FPV_LIST_VALUE, FPV_FLAG_CODE },
    { "-use_fast_math", "--use_fast_math", FPV_NO_VALUE, FPV_FLAG_CODE },
    { "-Ofc", "--Ofast-compile", FPV_ONE_VALUE, FPV_FLAG_CODE },
    { "-ftz", "--ftz", FPV_ONE_VALUE, FPV_FLAG_CUDA_ONLY },
    { "-prec-div", "--prec-div", FPV_ONE_VALUE, FPV_FLAG_CUDA_ONLY },
    { "-prec-sqrt", "--prec-sqrt", FPV_ONE_VALUE, FPV_FLAG_CUDA_ONLY },
    { "-Xcicc", "--cicc-options", FPV_LIST_VALUE, FPV_FLAG_CUDA_ONLY },
    { "-Xcompiler", "--compiler-options", FPV_LIST_VALUE, FPV_FLAG_OTHER },
    { "-Xcudafe", "--cudafe-options", FPV_LIST_VALUE, FPV_FLAG_OTHER },
    { "-ccbin", "--compiler-bindir", FPV_ONE_VALUE, FPV_FLAG_OTHER },
    { "-e", "--entries", FPV_LIST_VALUE, FPV_FLAG_OTHER },
    { "-diag-suppress", "--diag-suppress", FPV_LIST_VALUE, FPV_FLAG_OTHER },
    { "-diag-warn", "--diag-warn", FPV_LIST_VALUE, FPV_FLAG_OTHER },
    { "-optf", "--options-file", FPV_LIST_VALUE, FPV_FLAG_OPTIONS_FILE },
    { "-rdc", "--relocatable-device-code", FPV_ONE_VALUE, FPV_FLAG_RELOCATABLE },
    { "-x", "--x", FPV_ONE_VALUE, FPV_FLAG_LANGUAGE },
    { "-dc", "--device-c", FPV_NO_VALUE, FPV_FLAG_RELOCATABLE },
    { "-dlto", "--dlink-time-opt", FPV_NO_VALUE, FPV_FLAG_LINK_TIME },
    { "-lto", "--lto", FPV_NO_VALUE, FPV_FLAG_LINK_TIME },
    { "-c", "--compile", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-dw", "--device-w", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-ptx", "--ptx", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-cubin", "--cubin", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-fatbin", "--fatbin", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-lib", "--lib", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-o", "--output-file", FPV_ONE_VALUE, FPV_FLAG_IGNORED },
    { "-odir", "--output-directory", FPV_ONE_VALUE, FPV_FLAG_IGNORED },
    { "-MD", "--generate-dependencies-with-compile", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-MMD", "--generate-nonsystem-dependencies-with-compile", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-MP", "--generate-dependency-targets", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-MF", "--dependency-output", FPV_ONE_VALUE, FPV_FLAG_IGNORED },
    { "-MT", "--dependency-target-name", FPV_ONE_VALUE, FPV_FLAG_IGNORED },
    { "-keep", "--keep", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-save-temps", "--save-temps", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-keep-dir", "--keep-dir", FPV_ONE_VALUE, FPV_FLAG_IGNORED },
    { "-time", "--time", FPV_ONE_VALUE, FPV_FLAG_IGNORED },
    { "-v", "--verbose", FPV_NO_VALUE, FPV_FLAG_IGNORED },
    { "-L", "--library-path", FPV_LIST_VALUE, FPV_FLAG_IGNORED },
    { "-l", "--library", FPV_LIST_VALUE, FPV_FLAG_IGNORED },
    { "-cudart", "--cudart", FPV_ONE_VALUE, FPV_FLAG_IGNORED },
    { "-cudadevrt", "--cudadevrt", FPV_ONE_VALUE, FPV_FLAG_IGNORED },
    { "-t", "--threads", FPV_ONE_VALUE, FPV_FLAG_IGNORED },
    { "-Xlinker", "--linker-options", FPV_LIST_VALUE, FPV_FLAG_IGNORED },
    { "-Xnvlink", "--nvlink-options", FPV_LIST_VALUE, FPV_FLAG_IGNORED },
    { "-Xarchive", "--archive-options", FPV_LIST_VALUE, FPV_FLAG_IGNORED },
    { "-Xfatbin", "--fatbin-options", FPV_LIST_VALUE, FPV_FLAG_IGNORED },
    { "-opt-info", "--optimization-info", FPV_LIST_VALUE, FPV_FLAG_IGNORED },
    /* The warning may be about a flag of ours, or about one that a build overrides. */
    { "-Werror", "--Werror", FPV_LIST_VALUE, FPV_FLAG_IGNORED },
    { "-diag-error", "--diag-error", FPV_LIST_VALUE, FPV_FLAG_IGNORED },
};

/* What follows `name` in `word`, without the equals sign, or NULL if the word is another flag. */
static const char *after_name(const char *word, const char *name, FpvFlagValue takes)
{
    if (!g_str_has_prefix(word, name))
        return NULL;
    const char *rest = word + strlen(name);
    if (*rest == '\0')
        return rest;
    if (takes == FPV_NO_VALUE)
        return NULL;
    if (*rest == '=')
        return rest + 1;
    bool value_may_be_attached = strlen(name) == 2 && g_ascii_isupper(name[1]);
    return value_may_be_attached ? rest : NULL;
}

/* For a PTX file the same words are left to ptxas. */
static bool is_for_nvcc_alone(FpvFlagKind kind)
{
    return kind == FPV_FLAG_LANGUAGE || kind == FPV_FLAG_RELOCATABLE || kind == FPV_FLAG_LINK_TIME ||
           kind == FPV_FLAG_IGNORED;
}

FpvFlag fpv_next_flag(char *const **words, bool is_ptx)
{
    const char *word = *(*words)++;
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(known_flags); i++) {
        FpvFlag flag = { known_flags[i / 2].name,
                         i % 2 ? known_flags[i / 2].long_name : known_flags[i / 2].name,
                         known_flags[i / 2].kind, known_flags[i / 2].takes, NULL };
        flag.value = after_name(word, flag.name, flag.takes);
        if (!flag.value || (is_ptx && is_for_nvcc_alone(flag.kind)))
            continue;
        if (g_str_equal(word, flag.name))
            flag.value = flag.takes != FPV_NO_VALUE && **words ? *(*words)++ : NULL;
        return flag;
    }
    return (FpvFlag){ .name = word };
}

char **fpv_words_split(const char *text, GError **error)
{
    char **split = NULL;
    g_autoptr(GError) cause = NULL;
    /* A shell would drop this backslash, and nvcc needs it. */
    g_autoptr(GRegex) escaped_comma = g_regex_new(
        "(?:'[^']*+'|\"(?:[^\"\\\\]|\\\\.)*+\"|\\\\[^,])(*SKIP)(*FAIL)|\\\\,", G_REGEX_RAW, 0, NULL);
    g_autofree char *kept = g_regex_replace_literal(escaped_comma, text ? text : "", -1, 0, "\\\\,", 0, NULL);
    if (g_shell_parse_argv(kept, NULL, &split, &cause) || cause->code == G_SHELL_ERROR_EMPTY_STRING)
        return split ? split : g_new0(char *, 1);
    return fpv_fail_null(error, FPV_ERROR_INPUT, "the nvcc flags '%s' have an unmatched quote", text);
}

static bool expand(GStrvBuilder *expanded, char *const *words, GPtrArray *files_read, int depth,
                   GError **error);

static bool expand_file(GStrvBuilder *expanded, const char *path, GPtrArray *files_read, int depth,
                        GError **error)
{
    if (depth == DEEPEST_OPTIONS_FILE)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s: options files name each other without end", path);
    g_autoptr(GBytes) bytes = fpv_source_read(&(FpvSource){ .path = path }, error);
    if (!bytes)
        return false;
    g_ptr_array_add(files_read, g_strdup(path));
    g_autoptr(GString) text = g_string_new(g_bytes_get_data(bytes, NULL));
    g_string_erase(text, 0, (gssize)fpv_byte_order_mark_length(text->str, text->len));
    g_string_replace(text, "\r", "", 0);
    g_auto(GStrv) words = fpv_words_split(text->str, NULL);
    if (!words)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s has an unmatched quote", path);
    return expand(expanded, words, files_read, depth + 1, error);
}

static bool expand(GStrvBuilder *expanded, char *const *words, GPtrArray *files_read, int depth,
                   GError **error)
{
    while (*words) {
        char *const *start = words;
        const FpvFlag flag = fpv_next_flag(&words, false);
        g_auto(GStrv) paths =
            flag.kind == FPV_FLAG_OPTIONS_FILE && flag.value ? fpv_split_paths(flag.value) : NULL;
        for (; !paths && start < words; start++)
            g_strv_builder_add(expanded, *start);
        for (char **path = paths; path && *path; path++)
            if (!expand_file(expanded, *path, files_read, depth, error))
                return false;
    }
    return true;
}

char **fpv_words_expand(char *const *words, GPtrArray *files_read, GError **error)
{
    g_autoptr(GStrvBuilder) expanded = g_strv_builder_new();
    return expand(expanded, words, files_read, 0, error) ? g_strv_builder_end(expanded) : NULL;
}

static char **split(const char *list, const char *separator)
{
    g_auto(GStrv) items = g_regex_split_simple(separator, list, G_REGEX_RAW | G_REGEX_DOTALL, 0);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **item = items; *item; item++) {
        g_autoptr(GString) text = g_string_new(*item);
        g_string_replace(text, "\\,", ",", 0);
        if (text->len > 0)
            g_strv_builder_add(kept, text->str);
    }
    return g_strv_builder_end(kept);
}

char **fpv_split_paths(const char *list)
{
    return g_file_test(list, G_FILE_TEST_EXISTS) ? g_strdupv((char *[]){ (char *)list, NULL })
                                                 : split(list, "(?<!\\\\),");
}

#define QUOTED "\"(?:[^\"\\\\]|\\\\.)*+\"|'(?:[^'\\\\]|\\\\.)'"
#define BRACKETED "([({[](?:[^][(){}]++|(?-1))*+[])}])"
#define TEMPLATE_ARGUMENTS "(<(?:[^<>=]++|(?-1))*+>)" /* "A=1<2,B=4>3" has none */
#define MACRO_FOLLOWS "(?=\\s*+(?:$|[A-Za-z_]\\w*+(?:,|$|(?:\\([\\w\\s,.]*+\\))?=(?!=))))"

char **fpv_split_macros(const char *list)
{
    return split(list, "(?:\\\\,|" QUOTED "|" BRACKETED "|" TEMPLATE_ARGUMENTS
                       ")(*SKIP)(*FAIL)|," MACRO_FOLLOWS "\\s*");
}

bool fpv_is_shell_safe(const char *text)
{
    return !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-+_=.,/:@%")];
}
