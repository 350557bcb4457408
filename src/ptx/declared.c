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
