#include "ptx/declared.h"

#include "ptx/dwarf_type.h"
#include "ptx/syntax.h"

FpvDeclared *fpv_declared_new(const FpvModule *module, const FpvDwarf *dwarf, const char *ptx_name,
                              size_t size_bytes)
{
    const FpvDwarfEntry *variable = NULL;
    FPV_EACH(const FpvDwarfEntry, entry, dwarf->entries)
        if (!variable && entry->tag == FPV_TAG_VARIABLE && g_strcmp0(entry->symbol, ptx_name) == 0)
            variable = entry;
    if (!variable)
        return NULL;
    g_autoptr(FpvDeclared) declared = g_new(FpvDeclared, 1);
    *declared = (FpvDeclared){ g_array_new(false, false, sizeof(size_t)),
                               NULL,
                               { g_hash_table_lookup(module->files, GUINT_TO_POINTER(variable->file)),
                                 (int)variable->line } };
    const FpvDwarfEntry *type = fpv_dwarf_element_type(declared->dimensions, variable->type);
    if (type && fpv_dwarf_array_bytes(declared->dimensions, type) == size_bytes && size_bytes)
        declared->element = fpv_dwarf_byte_kinds(type);
    return declared->element ? g_steal_pointer(&declared) : NULL;
}

void fpv_declared_free(FpvDeclared *declared)
{
    if (!declared)
        return;
    g_array_unref(declared->dimensions);
    g_clear_pointer(&declared->element, g_byte_array_unref);
    g_free(declared);
}

bool fpv_declared_has_value(const FpvDeclared *declared, const char *identity, const char *const lines[])
{
    enum { MOST_LINES = 4 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; lines[i] && i < declared->place.line - 1 + MOST_LINES; i++)
        if (i >= declared->place.line - 1)
            g_string_append_printf(text, "%.*s ", (int)strcspn(lines[i], "/"), lines[i]);
    g_autofree char *scoped = g_strndup(identity, strcspn(identity, "<"));
    const char *scope = g_strrstr(scoped, "::");
    g_autofree char *name = g_regex_escape_string(scope ? scope + strlen("::") : scoped, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b\\s*(?:\\[[^]]*\\]\\s*)*([={(;,])", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *next =
        regex && g_regex_match(regex, text->str, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return next && !strchr(";,", *next);
}
