#include "ptx/declared.h"

#include "ptx/syntax.h"

#include <string.h>

enum {
    TAG_ARRAY = 0x01,
    TAG_CLASS = 0x02,
    TAG_ENUMERATION = 0x04,
    TAG_MEMBER = 0x0d,
    TAG_POINTER = 0x0f,
    TAG_REFERENCE = 0x10,
    TAG_STRUCT = 0x13,
    TAG_TYPEDEF = 0x16,
    TAG_UNION = 0x17,
    TAG_INHERITANCE = 0x1c,
    TAG_BASE = 0x24,
    TAG_CONST = 0x26,
    TAG_VARIABLE = 0x34,
    TAG_VOLATILE = 0x35,
    TAG_RESTRICT = 0x37,
};

enum { ENCODING_FLOAT = 4, ENCODING_SIGNED = 5, ENCODING_SIGNED_CHAR = 6 };

/* Types may refer to themselves in a file that no compiler wrote, so the work is bounded. */
enum { MOST_ELEMENT_BYTES = 64 << 20, MOST_VISITS = 1 << 16, ADDRESS_BYTES = 8 };

static const FpvDwarfEntry *unqualified(const FpvDwarfEntry *type)
{
    for (int depth = 0; type && depth < FPV_PTX_NESTING_LIMIT; depth++, type = type->type)
        if (type->tag != TAG_TYPEDEF && type->tag != TAG_CONST && type->tag != TAG_VOLATILE &&
            type->tag != TAG_RESTRICT)
            return type;
    return NULL;
}

/* Takes the arrays off a type, and returns that of their elements. */
static const FpvDwarfEntry *element_type(GArray *dimensions, const FpvDwarfEntry *type)
{
    for (int depth = 0; (type = unqualified(type)) && depth < FPV_PTX_NESTING_LIMIT; depth++) {
        if (type->tag != TAG_ARRAY)
            return type;
        for (const FpvDwarfEntry *range = type->first_child; range; range = range->next_sibling)
            g_array_append_val(dimensions, (size_t){ range->count });
        type = type->type;
    }
    return NULL;
}

static bool is_address(const FpvDwarfEntry *type)
{
    return type->tag == TAG_POINTER || type->tag == TAG_REFERENCE;
}

static size_t size_of(const FpvDwarfEntry *type)
{
    return is_address(type) ? ADDRESS_BYTES : type->size_bytes;
}

/* SIZE_MAX if it overflows. */
static size_t total_bytes(const GArray *dimensions, const FpvDwarfEntry *element)
{
    size_t total = size_of(element);
    for (unsigned i = 0; i < dimensions->len; i++)
        if (!g_size_checked_mul(&total, total, g_array_index(dimensions, size_t, i)))
            return SIZE_MAX;
    return total;
}

/* DWARF gives a name without its namespace. CUDA's own has kin, such as __half_raw, and
 * __nv_fp8x2_e4m3, whose one member is an integer. */
static bool is_class_of(const FpvTypeInfo *format, const FpvDwarfEntry *type)
{
    if (g_str_has_prefix(type->name, "__nv_fp8x") && g_str_has_suffix(type->name, format->name))
        return true;
    if (!format->cuda_header || format->size_bytes != type->size_bytes)
        return false;
    for (const char *const *name = format->cuda_names; *name; name++) {
        const char *colon = strrchr(*name, ':');
        if (g_str_equal(type->name, colon ? colon + 1 : *name))
            return true;
    }
    return g_str_has_prefix(type->name, format->cuda_names[0]) ||
           g_strcmp0(type->name, format->builtin_name) == 0;
}

/* FPV_BYTE_PADDING for a type that is made of members. */
static uint8_t scalar_kind(const FpvDwarfEntry *type)
{
    if (is_address(type))
        return FPV_BYTE_ADDRESS;
    const size_t size = type->size_bytes;
    const FpvTypeList floats = fpv_type_list(FPV_LIST_CUDA_ONLY);
    for (unsigned i = 0; type->name && i < floats.count; i++) {
        if (is_class_of(&fpv_types[floats.at[i]], type))
            return floats.at[i];
    }
    if (type->tag == TAG_STRUCT || type->tag == TAG_CLASS || type->tag == TAG_UNION)
        return FPV_BYTE_PADDING;
    if ((type->tag != TAG_BASE && type->tag != TAG_ENUMERATION) || size > 8 || __builtin_popcountl(size) != 1)
        return FPV_BYTE_AMBIGUOUS;
    if (type->encoding == ENCODING_FLOAT)
        return size == 8 ? FPV_F64 : size == 4 ? FPV_F32 : FPV_F16;
    return fpv_integer_type(8 * size,
                            type->encoding == ENCODING_SIGNED || type->encoding == ENCODING_SIGNED_CHAR);
}

typedef struct {
    unsigned depth, visits;
} Effort;

static bool describe_element(uint8_t *kinds, const FpvDwarfEntry *type, Effort *effort);

/* Lays a member over what the others of a union have left there. */
static bool add_member(uint8_t *kinds, size_t room_bytes, const FpvDwarfEntry *member, Effort *effort)
{
    g_autoptr(GArray) dimensions = g_array_new(false, false, sizeof(size_t));
    const FpvDwarfEntry *type = element_type(dimensions, member->type);
    if (!type || member->member_offset_bytes > room_bytes || size_of(type) > room_bytes)
        return false;
    const size_t total = total_bytes(dimensions, type);
    g_autofree uint8_t *own = g_malloc(size_of(type) + 1);
    if (total > room_bytes - member->member_offset_bytes || !describe_element(own, type, effort))
        return false;
    for (size_t i = 0; i < total; i++) {
        uint8_t *kind = &kinds[member->member_offset_bytes + i];
        const uint8_t added = own[i % size_of(type)];
        if (added != FPV_BYTE_PADDING)
            *kind = *kind == FPV_BYTE_PADDING || *kind == added ? added : FPV_BYTE_AMBIGUOUS;
    }
    return true;
}

static bool describe_element(uint8_t *kinds, const FpvDwarfEntry *type, Effort *effort)
{
    const uint8_t kind = scalar_kind(type);
    memset(kinds, kind, size_of(type));
    if (kind != FPV_BYTE_PADDING)
        return true;
    bool understood = ++effort->depth <= FPV_PTX_NESTING_LIMIT && ++effort->visits <= MOST_VISITS;
    for (const FpvDwarfEntry *child = type->first_child; understood && child; child = child->next_sibling)
        if ((child->tag == TAG_MEMBER || child->tag == TAG_INHERITANCE) && !child->is_declaration)
            understood = add_member(kinds, size_of(type), child, effort);
    effort->depth--;
    return understood;
}

FpvDeclared *fpv_declared_new(const FpvModule *module, const FpvDwarf *dwarf, const char *ptx_name,
                              size_t size_bytes)
{
    const FpvDwarfEntry *variable = NULL;
    FPV_EACH(const FpvDwarfEntry, entry, dwarf->entries)
        if (!variable && entry->tag == TAG_VARIABLE && g_strcmp0(entry->symbol, ptx_name) == 0)
            variable = entry;
    if (!variable)
        return NULL;
    g_autoptr(FpvDeclared) declared = g_new(FpvDeclared, 1);
    *declared = (FpvDeclared){ g_array_new(false, false, sizeof(size_t)),
                               g_byte_array_new(),
                               { g_hash_table_lookup(module->files, GUINT_TO_POINTER(variable->file)),
                                 (int)variable->line } };
    const FpvDwarfEntry *type = element_type(declared->dimensions, variable->type);
    if (!type || !size_bytes || size_of(type) > MOST_ELEMENT_BYTES ||
        total_bytes(declared->dimensions, type) != size_bytes)
        return NULL;
    g_byte_array_set_size(declared->element, size_of(type));
    return describe_element(declared->element->data, type, &(Effort){ 0 }) ? g_steal_pointer(&declared)
                                                                           : NULL;
}

void fpv_declared_free(FpvDeclared *declared)
{
    if (!declared)
        return;
    g_array_unref(declared->dimensions);
    g_byte_array_unref(declared->element);
    g_free(declared);
}
