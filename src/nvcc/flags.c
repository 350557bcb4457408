#include "nvcc/flags.h"

#include "base/error.h"
#include "nvcc/words.h"

#include <string.h>

static bool check_value(FpvFlag flag, GError **error)
{
    return flag.takes == FPV_NO_VALUE || flag.value || flag.kind == FPV_FLAG_IGNORED ||
           fpv_fail(error, FPV_ERROR_INPUT, "the nvcc flag %s needs a value", flag.name);
}

static bool is_for_preprocessor(FpvFlag flag)
{
    return flag.kind == FPV_FLAG_MACRO || flag.kind == FPV_FLAG_FOLDER || flag.kind == FPV_FLAG_HEADER;
}

bool fpv_flags_check_build(char *const *words, GError **error)
{
    while (*words) {
        FpvFlag flag = fpv_next_flag(&words, false);
        if (!check_value(flag, error))
            return false;
        if (is_for_preprocessor(flag) || g_strcmp0(flag.short_name, "-Xcompiler") == 0)
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "a build may not hold %s, since one exact result serves every build: "
                            "give it outside --build",
                            flag.name);
    }
    return true;
}

/* Paths become absolute, so that a cache key does not depend on the working folder. */
static void add_preprocessor_item(FpvFlags *flags, const char *name, const char *value, FpvFlagKind kind)
{
    bool is_path =
        kind == FPV_FLAG_FOLDER || (kind == FPV_FLAG_HEADER && g_file_test(value, G_FILE_TEST_EXISTS));
    g_autofree char *here = g_get_current_dir();
    g_ptr_array_add(flags->preprocessor, g_strdup(name));
    g_ptr_array_add(flags->preprocessor, is_path && !g_path_is_absolute(value)
                                             ? g_build_filename(here, value, NULL)
                                             : g_strdup(value));
}

static bool add_compiler_flag(FpvFlags *flags, FpvFlag flag, bool is_for_ptxas, GError **error)
{
    g_autoptr(GString) word = g_string_new(is_for_ptxas ? "-Xptxas=" : "");
    g_string_append_printf(word, "%s%s%s", flag.name, flag.value ? "=" : "", flag.value ? flag.value : "");
    /* Build systems quote each option of a tool once more, for nvcc's shell. */
    g_autoptr(GRegex) quoted = g_regex_new("(?<=[=, ])([\"'])(-[^\"']*)\\1(?=[, ]|$)", G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace(quoted, word->str, -1, 0, "\\2", 0, NULL);
    g_strdelimit(bare, " ", ','); /* nvcc reads either as the separator of a list */
    if (!fpv_is_shell_safe(bare))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "the nvcc flag '%s' holds a character that nvcc would hand to a shell", word->str);
    flags->is_debug |= g_str_equal(bare, "-G") || g_str_equal(bare, "--device-debug");
    g_ptr_array_add(flags->compiler, g_steal_pointer(&bare));
    return true;
}

static bool is_the_source(const char *word, const FpvSource *source)
{
    g_autofree char *name = g_path_get_basename(word),
                    *own = g_path_get_basename(source->path ? source->path : "");
    return *word != '-' && g_str_equal(name, own);
}

static bool add_flag(FpvFlags *flags, FpvFlag flag, const FpvSource *source, FpvPurpose purpose,
                     GError **error)
{
    const bool is_ptx = fpv_source_is_ptx(source);
    if (!check_value(flag, error))
        return false;
    if (is_for_preprocessor(flag)) {
        g_auto(GStrv) items = (flag.kind == FPV_FLAG_MACRO ? fpv_split_macros : fpv_split_paths)(flag.value);
        for (char **item = items; *item; item++)
            add_preprocessor_item(flags, flag.short_name, *item, flag.kind);
        return true;
    }
    if (is_ptx && flag.kind == FPV_FLAG_CUDA_ONLY)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "%s has no effect on a PTX file, whose builds are ptxas flags", flag.name);
    switch (flag.kind) {
    case FPV_FLAG_OTHER:
        if (is_the_source(flag.name, source))
            return true;
        g_string_append_printf(flags->dialect, " %s %s", flag.name, flag.value ? flag.value : "");
        return add_compiler_flag(flags, flag, is_ptx && !flag.short_name, error);
    case FPV_FLAG_CODE:
    case FPV_FLAG_CUDA_ONLY: return purpose != FPV_FOR_BUILD || add_compiler_flag(flags, flag, false, error);
    case FPV_FLAG_RELOCATABLE:
        flag = (FpvFlag){ .name = "-rdc", .value = flag.value ? flag.value : "true" };
        flags->is_relocatable = g_str_equal(flag.value, "true");
        return add_compiler_flag(flags, flag, false, error);
    case FPV_FLAG_LANGUAGE:
        return g_str_equal(flag.value, "cu") ||
               fpv_fail(error, FPV_ERROR_INPUT, "with -x %s nvcc compiles no kernels: leave it out",
                        flag.value);
    case FPV_FLAG_LINK_TIME:
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                        "with %s the machine code is made when a program is linked, which cannot be followed",
                        flag.name);
    default: return true;
    }
}

/* nvcc would read "A=1,B" as two macros, and a C compiler as one. */
static bool check_own_macro(const char *text, GError **error)
{
    g_auto(GStrv) items = fpv_split_macros(text);
    for (char **item = items; *item && item[1]; item++)
        if (strchr(item[0], '=') && !strchr(item[1], '='))
            return fpv_fail(
                error, FPV_ERROR_INPUT,
                "-D %s: is %s a macro, or part of the value before it? Give it a -D of its own, or "
                "write the comma as \\,",
                text, item[1]);
    return !g_regex_match_simple("=.*(?<!\\\\),\\s*$", text, G_REGEX_RAW, 0) ||
           fpv_fail(error, FPV_ERROR_INPUT,
                    "-D %s: is the last comma part of the value? Write it as \\, or leave it out", text);
}

/* An item is read as a shell would only if it is flags, and not a value that stands alone or is attached. */
static bool is_several_words(const char *item, const char *previous)
{
    if (g_regex_match_simple("^-X\\w+$|^--\\w+-options$", previous, G_REGEX_RAW, 0) ||
        (g_str_has_prefix(item, "-I") && g_file_test(item + 2, G_FILE_TEST_IS_DIR)))
        return false;
    return g_regex_match_simple("^\\s*([\"']-|-(?![DI]\\S)\\S*\\s|-.*\\s[\"']?--?[A-Za-z])", item,
                                G_REGEX_RAW, 0);
}

static bool add_words(GStrvBuilder *words, const char *text, GError **error)
{
    g_auto(GStrv) split = fpv_words_split(text, error);
    if (split)
        g_strv_builder_addv(words, (const char **)split);
    return split;
}

static bool add_source_words(GStrvBuilder *words, const FpvSource *source, GError **error)
{
    for (const char *const *item = source->nvcc_flags; item && *item; item++) {
        const char *previous = item > source->nvcc_flags ? item[-1] : "";
        if (g_str_equal(previous, "-D") && !check_own_macro(*item, error))
            return false;
        if (!is_several_words(*item, previous))
            g_strv_builder_add(words, *item);
        else if (!add_words(words, *item, error))
            return false;
    }
    for (const char *const *folder = source->include_dirs; folder && *folder; folder++)
        g_strv_builder_add_many(words, "-I", *folder, NULL);
    return true;
}

char **fpv_source_words(const FpvSource *source, GPtrArray *files_read, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    bool is_cuda = !fpv_source_is_ptx(source);
    if ((is_cuda && !add_words(words, g_getenv("NVCC_PREPEND_FLAGS"), error)) ||
        !add_source_words(words, source, error) ||
        (is_cuda && !add_words(words, g_getenv("NVCC_APPEND_FLAGS"), error)))
        return NULL;
    g_auto(GStrv) all = g_strv_builder_end(words);
    return fpv_words_expand(all, files_read, error);
}

static bool add_flags(FpvFlags *flags, char *const *words, const FpvSource *source, FpvPurpose purpose,
                      GError **error)
{
    while (*words)
        if (!add_flag(flags, fpv_next_flag(&words, fpv_source_is_ptx(source)), source, purpose, error))
            return false;
    return true;
}

/* *own gets the build's words. */
static FpvFlags *read_flags(char ***own, const FpvSource *source, char *const *shared, const FpvBuild *build,
                            FpvPurpose purpose, GError **error)
{
    g_autoptr(FpvFlags) flags = g_new0(FpvFlags, 1);
    flags->preprocessor = g_ptr_array_new_with_free_func(g_free);
    flags->compiler = g_ptr_array_new_with_free_func(g_free);
    flags->dialect = g_string_new(NULL);
    flags->files_read = g_ptr_array_new_with_free_func(g_free);
    *own = fpv_words_expand(build ? build->flags : (char *[]){ NULL }, flags->files_read, error);
    /* The last value wins, so a build is what its name says whatever the environment holds. */
    if (!*own || !add_flags(flags, shared, source, purpose, error) ||
        !add_flags(flags, *own, source, purpose, error))
        return NULL;
    const bool is_ptx = fpv_source_is_ptx(source);
    if (purpose != FPV_FOR_BUILD && !is_ptx)
        add_compiler_flag(flags, (FpvFlag){ .name = "-G" }, false, NULL);
    if (purpose == FPV_FOR_EXACT && !is_ptx)
        add_preprocessor_item(flags, "-U", "__CUDACC_DEBUG__", FPV_FLAG_MACRO);
    return g_steal_pointer(&flags);
}

FpvFlags *fpv_flags_of_words(const FpvSource *source, char *const *words, const FpvBuild *build,
                             FpvPurpose purpose, GError **error)
{
    g_auto(GStrv) own = NULL;
    return read_flags(&own, source, words, build, purpose, error);
}

FpvFlags *fpv_flags_new(const FpvSource *source, const FpvBuild *build, FpvPurpose purpose, GError **error)
{
    g_autoptr(GPtrArray) files_read = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) shared = fpv_source_words(source, files_read, error), own = NULL;
    g_autoptr(FpvFlags) flags = shared ? read_flags(&own, source, shared, build, purpose, error) : NULL;
    if (!flags)
        return NULL;
    g_ptr_array_extend_and_steal(flags->files_read, g_steal_pointer(&files_read));
    flags->arch = fpv_choose_arch(source, shared, own, error);
    return flags->arch ? g_steal_pointer(&flags) : NULL;
}

void fpv_flags_free(FpvFlags *flags)
{
    g_free(flags->arch);
    g_ptr_array_unref(flags->preprocessor);
    g_ptr_array_unref(flags->compiler);
    g_string_free(flags->dialect, true);
    g_ptr_array_unref(flags->files_read);
    g_free(flags);
}

/* In a response file, a backslash makes any character ordinary. */
void fpv_response_add(GString *options, const char *name, const char *value)
{
    g_string_append_printf(options, "%s ", name);
    for (const char *c = value; *c; c++)
        g_string_append_c(g_string_append_c(options, '\\'), *c);
    g_string_append_c(options, '\n');
}

void fpv_flags_add_arguments(GPtrArray *arguments, const FpvFlags *flags)
{
    g_ptr_array_add(arguments, g_strconcat("-arch=", flags->arch, NULL));
    for (unsigned i = 0; i < flags->compiler->len; i++)
        g_ptr_array_add(arguments, g_strdup(flags->compiler->pdata[i]));
    if (!flags->is_debug)
        g_ptr_array_add(arguments, g_strdup("-lineinfo"));
}

static void describe_preprocessor(GString *text, const GPtrArray *words, bool macros)
{
    for (unsigned i = 0; i < words->len; i += 2) {
        const char *name = words->pdata[i], *value = words->pdata[i + 1];
        g_autofree char *quoted = fpv_is_shell_safe(value) ? g_strdup(value) : g_shell_quote(value);
        if ((g_str_equal(name, "-D") || g_str_equal(name, "-U")) == macros)
            g_string_append_printf(text, " %s%s%s", name, strlen(name) == 2 ? "" : " ", quoted);
    }
}

char *fpv_flags_describe(const FpvFlags *flags)
{
    GString *text = g_string_new("-arch=");
    g_string_append(text, flags->arch);
    for (unsigned i = 0; i < flags->compiler->len; i++)
        g_string_append_printf(text, " %s", (char *)flags->compiler->pdata[i]);
    /* Paths, then macros: how the two are mixed means nothing, and must not look like a change. */
    describe_preprocessor(text, flags->preprocessor, false);
    describe_preprocessor(text, flags->preprocessor, true);
    return g_string_free(text, false);
}
