/* The entries of a module's debug information: DWARF 2 to 4, as PTX spells it in `.section` blocks. */
#pragma once

#include "ptx/module.h"

/* The attributes that describe variables and their types. Those that are absent are 0 or NULL. */
typedef struct FpvDwarfEntry {
    unsigned tag;
    const char *name;
    char *symbol; /* the first PTX name in its location */
    const struct FpvDwarfEntry *type, *first_child, *next_sibling;
    uint64_t size_bytes, encoding, count, member_offset_bytes, file, line;
    bool is_declaration;
    size_t type_offset; /* private */
} FpvDwarfEntry;

typedef struct {
    GPtrArray *entries; /* FpvDwarfEntry */
    GByteArray *bytes;  /* private */
} FpvDwarf;

/* Where the information is missing or cannot be understood, there are no entries. */
FpvDwarf *fpv_dwarf_read(const FpvModule *module);
void fpv_dwarf_free(FpvDwarf *dwarf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvDwarf, fpv_dwarf_free)
