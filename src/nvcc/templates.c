#include "nvcc/templates.h"

#include <stdbool.h>

#define ARGUMENTS "(?<arguments><(?:[^<>();{}]++|(?&parameters)|(?&arguments))*+>)"
#define PARAMETERS "(?<parameters>\\((?:[^();{}]++|(?&parameters))*+\\))"
#define SPECIFIERS "(?:(?:static|inline|void|__launch_bounds__\\s*(?&parameters))\\s*)*+"

static char *replace(const char *text, gssize length, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return g_regex_replace_literal(regex, text, length, 0, replacement, 0, NULL);
}

GPtrArray *fpv_find_kernel_templates(GBytes *text)
{
    GPtrArray *templates = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *code = replace(g_bytes_get_data(text, NULL), g_bytes_get_size(text),
                                    "(?://[^\\n]*+|/\\*.*?(?:\\*/|\\z)|\\s++)++", " ");
    g_autoptr(GRegex) regex =
        g_regex_new("\\btemplate\\s*" ARGUMENTS "\\s*" SPECIFIERS "__global__\\s*" SPECIFIERS
                    "(?<name>\\w+)\\s*" PARAMETERS "\\s*\\{",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = code && g_regex_match(regex, code, 0, &match); found;
         found = g_match_info_next(match, NULL))
        g_ptr_array_add(templates, g_match_info_expand_references(
                                       match, "template \\g<arguments> \\g<name>\\g<parameters>", NULL));
    return templates;
}
