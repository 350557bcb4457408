/* Kernels' names: what users type, what C++ calls them, and what the PTX does. */
#include "compile/binary.h"

#include "base/demangle.h"
#include "nvcc/translate.h"

#include <string.h>

#define POINTER_NAME "fpv_kernel_%zu"

/* The parenthesis that opens the parameter list at the end of `text`, or NULL. */
static const char *find_parameter_list(const char *text)
{
    int depth = 0;
    if (!g_str_has_suffix(text, ")"))
        return NULL;
    for (size_t i = strlen(text); i-- > 0;) {
        depth += (text[i] == ')') - (text[i] == '(');
        if (depth == 0)
            return text + i;
    }
    return NULL;
}

static char *ptx_signature(const FpvEntry *entry)
{
    GString *text = g_string_append_c(g_string_new(entry->name), '(');
    for (unsigned i = 0; i < entry->parameters->len; i++) {
        const FpvParameter *parameter = &g_array_index(entry->parameters, FpvParameter, i);
        g_string_append(text, i ? ", " : "");
        if (parameter->is_aggregate)
            g_string_append_printf(text, "%zu bytes", parameter->size_bytes);
        else
            g_string_append(text, fpv_types[parameter->type].name);
    }
    return g_string_free(g_string_append_c(text, ')'), false);
}

FpvKernel *fpv_kernel_new(const FpvEntry *entry)
{
    FpvKernel *kernel = g_new0(FpvKernel, 1);
    g_autofree char *demangled = fpv_demangle(entry->name);
    const char *list = demangled ? find_parameter_list(demangled) : NULL;
    kernel->entry = g_strdup(entry->name);
    kernel->name = list ? g_strndup(demangled, list - demangled) : g_strdup(entry->name);
    kernel->signature = list ? g_strdup(demangled) : ptx_signature(entry);
    kernel->parameter_types = list ? fpv_split_parameters(list) : NULL;
    if (list && g_strv_length(kernel->parameter_types) != entry->parameters->len)
        g_clear_pointer(&kernel->parameter_types, g_strfreev);
    return kernel;
}

void fpv_kernel_free(FpvKernel *kernel)
{
    g_clear_pointer(&kernel->ready, fpv_program_free);
    g_free(kernel->entry);
    g_free(kernel->name);
    g_free(kernel->signature);
    g_strfreev(kernel->parameter_types);
    g_free(kernel);
}

/* A kernel in a namespace without a name may have the signature of one outside it. */
static void tell_namesakes_apart(GPtrArray *kernels)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) namesakes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FPV_EACH(const FpvKernel, kernel, kernels)
        if (!g_hash_table_add(seen, g_strdup(kernel->signature)))
            g_hash_table_add(namesakes, g_strdup(kernel->signature));
    FPV_EACH(FpvKernel, kernel, kernels) {
        char *whole =
            g_hash_table_contains(namesakes, kernel->signature) ? fpv_demangle_whole(kernel->entry) : NULL;
        if (whole) {
            g_free(kernel->signature);
            kernel->signature = whole;
        }
    }
}

GPtrArray *fpv_kernels_of(const FpvModule *module)
{
    GPtrArray *kernels = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_kernel_free);
    FPV_EACH(const FpvEntry, entry, fpv_module_entries(module))
        g_ptr_array_add(kernels, fpv_kernel_new(entry));
    tell_namesakes_apart(kernels);
    return kernels;
}

static char *without_spaces(const char *text)
{
    GString *copy = g_string_new(text);
    g_string_replace(copy, " ", "", 0);
    return g_string_free(copy, false);
}

/* How well a name fits a kernel: a scale, from worst to best. */
typedef enum { FIT_NONE, FIT_TEMPLATE, FIT_UNQUALIFIED, FIT_WHOLE } FitRank;

static FitRank fit_of_spelling(const char *spelling, const char *wanted)
{
    g_autofree char *compact = without_spaces(spelling), *scoped = g_strconcat("::", wanted, NULL);
    if (g_str_equal(compact, g_str_has_prefix(wanted, "::") ? wanted + 2 : wanted))
        return FIT_WHOLE;
    return g_str_has_suffix(compact, scoped) ? FIT_UNQUALIFIED : FIT_NONE;
}

static FitRank fit_of(const FpvKernel *kernel, const char *name)
{
    if (!name || g_str_equal(kernel->entry, name))
        return FIT_WHOLE;
    g_autofree char *wanted = without_spaces(name);
    if (strstr(wanted, "(anonymousnamespace)")) {
        g_autofree char *whole = fpv_demangle_whole(kernel->entry);
        const char *list = whole && !find_parameter_list(wanted) ? find_parameter_list(whole) : NULL;
        if (list)
            whole[list - whole] = '\0';
        return whole ? fit_of_spelling(whole, wanted) : FIT_NONE;
    }
    g_autofree char *template_name = g_strndup(kernel->name, strcspn(kernel->name, "<"));
    FitRank fit = fit_of_spelling(find_parameter_list(wanted) ? kernel->signature : kernel->name, wanted);
    return fit == FIT_NONE && fit_of_spelling(template_name, wanted) != FIT_NONE ? FIT_TEMPLATE : fit;
}

GPtrArray *fpv_kernels_matching(const GPtrArray *kernels, const char *name)
{
    GPtrArray *matches = g_ptr_array_new();
    FitRank best = FIT_TEMPLATE;
    FPV_EACH(FpvKernel, kernel, kernels) {
        FitRank fit = fit_of(kernel, name);
        if (fit > best)
            g_ptr_array_set_size(matches, 0);
        best = MAX(best, fit);
        if (fit == best)
            g_ptr_array_add(matches, kernel);
    }
    return matches;
}

void fpv_kernel_instantiate(GString *trailer, const char *scope, const char *name, size_t launch)
{
    const char *list = find_parameter_list(name);
    g_string_append(trailer, "#line 1 \"" FPV_TRAILER_NAME "\"\n");
    if (*scope) /* its arguments may leave that out too */
        g_string_append_printf(trailer, "namespace %s { extern \"C\" { ", scope);
    g_string_append_printf(trailer, "__device__ void *" POINTER_NAME " = (void *)", launch);
    if (list)
        g_string_append_printf(trailer, "static_cast<void (*)%s>(&%.*s);", list, (int)(list - name), name);
    else
        g_string_append_printf(trailer, "&%s;", name);
    g_string_append(trailer, *scope ? " } }\n" : "\n");
}

const FpvEntry *fpv_kernel_instantiated(const FpvModule *module, size_t launch)
{
    g_autofree char *name = g_strdup_printf(POINTER_NAME, launch);
    const FpvModuleVariable *pointer = fpv_module_find_variable(module, name);
    return pointer && pointer->points_to ? fpv_module_find_entry(module, pointer->points_to) : NULL;
}

#define ARGUMENTS "(?<arguments><(?:[^<>();{}]++|(?&parameters)|(?&arguments))*+>)"
#define PARAMETERS "(?<parameters>\\((?:[^();{}]++|(?&parameters))*+\\))"
#define SPECIFIERS "(?:(?:static|inline|void|__launch_bounds__\\s*(?&parameters))\\s*)*+"

GPtrArray *fpv_find_kernel_templates(GBytes *text)
{
    GPtrArray *templates = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) gaps =
        g_regex_new("(?://[^\\n]*+|/\\*.*?(?:\\*/|\\z)|\\s++)++", G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autofree char *code =
        g_regex_replace_literal(gaps, g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, " ", 0, NULL);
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
