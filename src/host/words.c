#include "host/words.h"

#include "base/each.h"
#include "nvcc/code.h"

#include <string.h>

static bool matches(const char *pattern, const char *word)
{
    return g_regex_match_simple(pattern, word, G_REGEX_RAW, 0);
}

bool fpv_item_is(const FpvItem *item, ...)
{
    bool is_found = false;
    va_list names;
    va_start(names, item);
    for (const char *name; (name = va_arg(names, const char *));)
        is_found |= g_str_equal(name, item->flag.short_name ? item->flag.short_name : item->flag.name);
    va_end(names);
    return is_found;
}

/* A word that is no file is the value of a flag that we do not know. */
static FpvItemRole role_of_word(const char *word, bool is_all_cuda)
{
    if (matches("\\.(o|obj|a|lib|so(\\.[0-9]+)*|cubin|fatbin|ptx)$", word))
        return FPV_ITEM_OBJECT;
    if (matches("\\.(c|cc|cpp|cxx)$", word))
        return is_all_cuda ? FPV_ITEM_CUDA : FPV_ITEM_SOURCE;
    return g_str_has_suffix(word, ".cu") ||
                   (is_all_cuda && strchr(word, '.') && g_file_test(word, G_FILE_TEST_IS_REGULAR))
               ? FPV_ITEM_CUDA
               : FPV_ITEM_COMPILE;
}

static FpvItemRole role_of(const FpvItem *item, bool is_all_cuda)
{
    const FpvFlag *flag = &item->flag;
    if (*flag->name != '-')
        return role_of_word(flag->name, is_all_cuda);
    if (fpv_item_is(item, "-L", "-l", "-Xlinker", "-Xnvlink", "-cudart", "-cudadevrt", "-shared", "--shared",
                    "-rdynamic", NULL) ||
        (!flag->short_name && matches("^-(l(?!dir\\b|ink$|toir$)|Wl,)", flag->name)))
        return FPV_ITEM_LINK;
    return flag->kind == FPV_FLAG_IGNORED || flag->kind == FPV_FLAG_LANGUAGE ||
                   fpv_item_is(item, "-run", "--run", "-link", "--link", "-dlink", "--device-link",
                               "-res-usage", "--resource-usage", NULL)
               ? FPV_ITEM_STEERING
               : FPV_ITEM_COMPILE;
}

GArray *fpv_items_read(char *const *words)
{
    GArray *items = g_array_new(false, false, sizeof(FpvItem));
    bool is_all_cuda = false;
    while (*words) {
        FpvItem item = { .start = words };
        item.flag = fpv_next_flag(&words, false);
        item.end = words;
        is_all_cuda =
            item.flag.kind == FPV_FLAG_LANGUAGE ? g_strcmp0(item.flag.value, "cu") == 0 : is_all_cuda;
        g_array_append_val(items, item);
    }
    FPV_EACH_IN(FpvItem, item, items)
        item->role = role_of(item, is_all_cuda);
    return items;
}

void fpv_item_append(GPtrArray *words, const FpvItem *item)
{
    for (char *const *word = item->start; word < item->end; word++)
        g_ptr_array_add(words, g_strdup(*word));
}

void fpv_words_append(GPtrArray *words, ...)
{
    va_list more;
    va_start(more, words);
    for (const char *word; (word = va_arg(more, const char *));)
        g_ptr_array_add(words, g_strdup(word));
    va_end(more);
}

static char **end_words(GPtrArray *words)
{
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

char **fpv_words_for_device(char *const *words, const char *device)
{
    GPtrArray *result = g_ptr_array_new();
    g_autoptr(GArray) items = fpv_items_read(words);
    if (!fpv_words_name_code(words))
        fpv_words_append(result, "-arch", device, NULL);
    FPV_EACH_IN(const FpvItem, item, items) {
        if (item->flag.kind == FPV_FLAG_ARCH && item->flag.value && fpv_arch_is_any(item->flag.value))
            fpv_words_append(result, "-arch", device, NULL);
        else
            fpv_item_append(result, item);
    }
    return end_words(result);
}

char *fpv_absolute_path(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    if (g_path_is_absolute(path))
        return g_strdup(path);
    /* With a link on the way, "a/../b" need not be "b". */
    return strstr(path, "..") ? g_build_filename(here, path, NULL) : g_canonicalize_filename(path, here);
}

static void add_escaped(GPtrArray *words, const char *name, const char *value)
{
    GString *escaped = g_string_new(value);
    g_string_replace(escaped, ",", "\\,", 0);
    g_ptr_array_add(words, g_strdup(name));
    g_ptr_array_add(words, g_string_free(escaped, false));
}

static void add_macros(GPtrArray *words, const FpvFlag *flag, bool drops_backslashes)
{
    g_auto(GStrv) macros = fpv_split_macros(flag->value);
    g_autoptr(GRegex) escape = g_regex_new("\\\\(.)", G_REGEX_RAW, 0, NULL);
    for (char **macro = macros; *macro; macro++) {
        g_autofree char *bare =
            drops_backslashes ? g_regex_replace(escape, *macro, -1, 0, "\\1", 0, NULL) : NULL;
        add_escaped(words, flag->short_name, bare ? bare : *macro);
    }
}

/* A header that is not here is one to look for. */
static void add_paths(GPtrArray *words, const char *name, char **paths)
{
    for (char **path = paths; *path; path++) {
        const bool is_here = !g_str_equal(name, "-include") || g_file_test(*path, G_FILE_TEST_EXISTS);
        g_autofree char *absolute = is_here ? fpv_absolute_path(*path) : g_strdup(*path);
        add_escaped(words, name, absolute);
    }
    g_strfreev(paths);
}

static void add_host_compiler(GPtrArray *words, const char *name)
{
    fpv_words_append(words, "-ccbin", NULL);
    g_ptr_array_add(words, strchr(name, '/') ? fpv_absolute_path(name) : g_strdup(name));
}

/* Folders among them become flags of nvcc's own, which may hold any path. */
static void add_host_options(GPtrArray *words, const char *list)
{
    g_autoptr(GRegex) regex =
        g_regex_new("(?:^|[ ,]+)(?:(-I)|(-isystem)[ ,]+)([^ ,\"']+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, list, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_expand_references(match, "\\1\\2", NULL);
        g_autofree char *folder = g_match_info_fetch(match, 3);
        add_paths(words, name, fpv_split_paths(folder));
    }
    g_autofree char *others = g_regex_replace_literal(regex, list, -1, 0, "", 0, NULL);
    const char *start = others + strspn(others, " ,");
    if (*start)
        fpv_words_append(words, "-Xcompiler", start, NULL);
}

static void add_search_path(GPtrArray *words, const char *name, const char *variable)
{
    const char *list = g_getenv(variable);
    if (list && *list)
        add_paths(words, name, g_strsplit(list, ":", -1));
}

char **fpv_items_unit_words(const GArray *items, bool drops_backslashes)
{
    GPtrArray *words = g_ptr_array_new();
    bool names_host_compiler = false;
    FPV_EACH_IN(const FpvItem, item, items) {
        const FpvFlag *flag = &item->flag;
        names_host_compiler |= fpv_item_is(item, "-ccbin", NULL);
        if (item->role != FPV_ITEM_COMPILE)
            continue;
        if (flag->value && flag->kind == FPV_FLAG_MACRO)
            add_macros(words, flag, drops_backslashes);
        else if (flag->value && (flag->kind == FPV_FLAG_FOLDER || flag->kind == FPV_FLAG_HEADER))
            add_paths(words, flag->short_name, fpv_split_paths(flag->value));
        else if (flag->value && fpv_item_is(item, "-ccbin", NULL))
            add_host_compiler(words, flag->value);
        else if (flag->value && fpv_item_is(item, "-Xcompiler", NULL))
            add_host_options(words, flag->value);
        else if (fpv_item_is(item, "-dc", NULL))
            fpv_words_append(words, "-rdc=true", NULL);
        else
            fpv_item_append(words, item);
    }
    const char *host_compiler = g_getenv("NVCC_CCBIN");
    if (!names_host_compiler && host_compiler && *host_compiler)
        add_host_compiler(words, host_compiler);
    add_search_path(words, "-I", "CPATH");
    add_search_path(words, "-isystem", "CPLUS_INCLUDE_PATH");
    return end_words(words);
}
