#include "nvcc/stubs.h"

#include "base/demangle.h"

#include <string.h>

#define STUB_PREFIX "__device_stub_"

char *fpv_stubs_keep_restricted(GBytes *stub_file)
{
    g_autofree char *text =
        g_utf8_make_valid(g_bytes_get_data(stub_file, NULL), (gssize)g_bytes_get_size(stub_file));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *kept = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        const char *name = strstr(*line, STUB_PREFIX "_Z");
        if (name && strstr(name, "__restrict__") && g_str_has_suffix(name, ");") && !strchr(*line, '{'))
            g_string_append_printf(kept, "%s\n", name + strlen(STUB_PREFIX));
    }
    return g_string_free(kept, FALSE);
}

/* The stub of an extern "C" kernel has the mangled name that the kernel lacks. */
static char *find_parameter_list(const char *stubs, const char *entry)
{
    g_autofree char *name = g_regex_escape_string(entry, -1);
    g_autofree char *pattern = g_str_has_prefix(entry, "_Z")
                                   ? g_strdup_printf("^%s(\\(.*\\));$", name)
                                   : g_strdup_printf("^_Z(?:%zu%s|N\\w*%zu%sE)\\w*(\\(.*\\));$",
                                                     strlen(entry), name, strlen(entry), name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return regex && g_regex_match(regex, stubs, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

void fpv_stubs_mark_restricted(FpvProgram *program, const char *stubs)
{
    g_autofree char *list = find_parameter_list(stubs, program->entry);
    g_auto(GStrv) types = list ? fpv_split_parameters(list) : NULL;
    /* The pointer itself, as in `float *__restrict__` and `float (*__restrict__)[4]`. */
    for (unsigned index = 0; types && types[index] && index < program->parameters->len; index++)
        g_array_index(program->parameters, FpvParameter, index).is_restricted =
            g_regex_match_simple("__restrict__[ a-z]*($|\\)\\[)", types[index], 0, 0);
}
