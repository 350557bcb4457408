/* The entries of a module's debug information: DWARF 2 to 4, as PTX spells it in `.section` blocks. */
#pragma once

#include "ptx/module.h"

/* The attributes that describe functions, variables and their types. Those that are absent are 0 or NULL. */
typedef struct FpvDwarfEntry {
    unsigned tag;
    const char *name, *linkage_name;
    char *symbol; /* the first PTX name in its location */
    const struct FpvDwarfEntry *type, *first_child, *next_sibling;
    uint64_t size_bytes, encoding, count, member_offset_bytes, file, line;
    bool is_declaration, is_bit_field;
    size_t type_offset; /* private */
} FpvDwarfEntry;

typedef struct {
    GPtrArray *entries;  /* FpvDwarfEntry */
    GPtrArray *sections; /* private */
} FpvDwarf;

/* Where the information is missing or cannot be understood, there are no entries. A module that joins
 * several has their units, in one section or in one each. */
FpvDwarf *fpv_dwarf_read(const FpvModule *module);
void fpv_dwarf_free(FpvDwarf *dwarf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvDwarf, fpv_dwarf_free)
