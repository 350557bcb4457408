#include "base/demangle.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* The C++ ABI's, from libstdc++, whose header is not C. */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

/* "__nv_static_21__c10822b0_4_a_cu_main_table" gives the length of its mark. */
const char *fpv_after_static_prefix(const char *name)
{
    static const char prefix[] = "__nv_static_";
    if (!g_str_has_prefix(name, prefix))
        return name;
    char *mark;
    const size_t length = strtoul(name + strlen(prefix), &mark, 10);
    return length < strlen(name) && length + 2 < strlen(mark) ? mark + length + 2 : name;
}

char *fpv_demangle_whole(const char *ptx_name)
{
    /* What is private to a file gets a prefix or a namespace from nvcc, which differs in each compilation. */
    const char *mangled = fpv_after_static_prefix(ptx_name);
    char *plain = g_str_has_prefix(mangled, "_Z") ? __cxa_demangle(mangled, NULL, NULL, NULL) : NULL;
    if (!plain)
        return NULL;
    g_autoptr(GRegex) noise = g_regex_new("^void |\\b_INTERNAL_[0-9a-f]{8}_\\w+::", G_REGEX_RAW, 0, NULL);
    char *text = g_regex_replace_literal(noise, plain, -1, 0, "", 0, NULL);
    free(plain);
    return text;
}

char *fpv_demangle(const char *ptx_name)
{
    g_autofree char *whole = fpv_demangle_whole(ptx_name);
    if (!whole)
        return NULL;
    GString *text = g_string_new(whole);
    g_string_replace(text, "(anonymous namespace)::", "", 0);
    return g_string_free(text, false);
}

bool fpv_variable_is_named(const char *ptx_name, const char *name)
{
    g_autofree char *plain = fpv_demangle(ptx_name), *scoped = g_strconcat("::", name, NULL);
    return g_str_equal(ptx_name, name) || g_str_equal(fpv_after_static_prefix(ptx_name), name) ||
           (plain && (g_str_equal(plain, name) || g_str_has_suffix(plain, scoped)));
}

char *fpv_plain_variable_name(const char *name)
{
    g_autofree char *scoped = fpv_demangle(name);
    return g_strdup(!scoped ? name : strrchr(scoped, ':') ? strrchr(scoped, ':') + 1 : scoped);
}

/* nvcc puts what has internal linkage into a namespace whose name differs from one build to the next. */
char *fpv_variable_identity(const char *ptx_name)
{
    g_autofree char *plain = fpv_demangle(ptx_name);
    const char *scope = plain && g_str_has_prefix(plain, "_INTERNAL_") ? strstr(plain, "::") : NULL;
    return g_strdup(scope ? scope + strlen("::") : plain ? plain : fpv_after_static_prefix(ptx_name));
}

char **fpv_split_parameters(const char *list)
{
    g_autoptr(GStrvBuilder) types = g_strv_builder_new();
    const char *start = list + 1;
    int depth = 0;
    for (const char *c = list; *c; c++) {
        depth += (strchr("(<[", *c) != NULL) - (strchr(")>]", *c) != NULL);
        if (c > start && ((*c == ',' && depth == 1) || c[1] == '\0')) {
            g_autofree char *type = g_strndup(start, c - start);
            g_strv_builder_add(types, g_strstrip(type));
            start = c + 1;
        }
    }
    return g_strv_builder_end(types);
}
