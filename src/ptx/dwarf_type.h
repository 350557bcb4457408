/* What debug information says of a type. */
#pragma once

#include "ptx/dwarf.h"

enum {
    FPV_TAG_ARRAY = 0x01,
    FPV_TAG_CLASS = 0x02,
    FPV_TAG_ENUMERATION = 0x04,
    FPV_TAG_PARAMETER = 0x05,
    FPV_TAG_MEMBER = 0x0d,
    FPV_TAG_POINTER = 0x0f,
    FPV_TAG_REFERENCE = 0x10,
    FPV_TAG_STRUCT = 0x13,
    FPV_TAG_FUNCTION_TYPE = 0x15,
    FPV_TAG_TYPEDEF = 0x16,
    FPV_TAG_UNION = 0x17,
    FPV_TAG_INHERITANCE = 0x1c,
    FPV_TAG_BASE = 0x24,
    FPV_TAG_CONST = 0x26,
    FPV_TAG_FUNCTION = 0x2e,
    FPV_TAG_VARIABLE = 0x34,
    FPV_TAG_VOLATILE = 0x35,
    FPV_TAG_RESTRICT = 0x37,
    FPV_TAG_RVALUE_REFERENCE = 0x42,
};

/* Without typedefs and qualifiers. NULL for void, which it accepts. */
const FpvDwarfEntry *fpv_dwarf_unqualified(const FpvDwarfEntry *type);
/* Takes the arrays off a type too, appends their `dimensions` (size_t), and returns the type of their
 * elements. */
const FpvDwarfEntry *fpv_dwarf_element_type(GArray *dimensions, const FpvDwarfEntry *type);
/* Whether a typedef says more than what it stands for, as size_t does and a template's `type` does not. */
bool fpv_dwarf_is_telling(const FpvDwarfEntry *alias);
/* As C++ would write it. The caller frees it. */
char *fpv_dwarf_type_name(const FpvDwarfEntry *type);

/* These take what fpv_dwarf_element_type gives. */
size_t fpv_dwarf_size_bytes(const FpvDwarfEntry *type);
/* SIZE_MAX if it overflows. */
size_t fpv_dwarf_array_bytes(const GArray *dimensions, const FpvDwarfEntry *element);
/* As in ptx/declared.h. FPV_BYTE_PADDING for a type that is made of members. */
uint8_t fpv_dwarf_scalar_kind(const FpvDwarfEntry *type);
/* What each byte is part of. NULL if it has none, or is not understood. */
GByteArray *fpv_dwarf_byte_kinds(const FpvDwarfEntry *element);

/* Whether a class's child takes room in its objects: a field or a base. */
bool fpv_dwarf_is_stored_member(const FpvDwarfEntry *child);
