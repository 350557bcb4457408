/* Questions to a parsed module. */
#include "ptx/syntax.h"

#include <string.h>

const GPtrArray *fpv_module_entries(const FpvModule *module)
{
    return module->entries;
}

const GPtrArray *fpv_module_variables(const FpvModule *module)
{
    return module->variables;
}

/* Among structs whose first member is their name. */
static const void *find_by_name(const GPtrArray *items, const char *name)
{
    for (unsigned i = 0; i < items->len; i++)
        if (!strcmp(*(char **)items->pdata[i], name))
            return items->pdata[i];
    return NULL;
}

const FpvEntry *fpv_module_find_entry(const FpvModule *module, const char *name)
{
    return find_by_name(module->entries, name);
}

const FpvModuleVariable *fpv_module_find_variable(const FpvModule *module, const char *name)
{
    return find_by_name(module->variables, name);
}

const FpvRoutine *fpv_module_routine(const FpvModule *module, const char *name)
{
    const char *aliased = g_hash_table_lookup(module->aliases, name);
    return g_hash_table_lookup(module->routines, aliased ? aliased : name);
}

char *fpv_module_normalised_text(const FpvModule *module)
{
    GString *text = g_string_new(NULL);
    const char *start = module->text;
    for (unsigned i = 0; i < module->breaks->len; i++) {
        const char *end = g_array_index(module->breaks, const char *, i);
        g_string_append_c(g_string_append_len(text, start, end - start), '\n');
        start = end;
    }
    return g_string_free(g_string_append(text, start), FALSE);
}

int fpv_module_normalised_line(const FpvModule *module, FpvToken token)
{
    unsigned low = 0, high = module->breaks->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(module->breaks, const char *, middle) <= token.text)
            low = middle + 1;
        else
            high = middle;
    }
    return token.line + (int)low;
}
