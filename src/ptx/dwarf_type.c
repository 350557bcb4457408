#include "ptx/dwarf_type.h"

#include "base/demangle.h"
#include "ptx/declared.h"

#include <string.h>

enum { ENCODING_FLOAT = 4, ENCODING_SIGNED = 5, ENCODING_SIGNED_CHAR = 6 };

/* Types may refer to themselves in a file that no compiler wrote, so the work is bounded. */
enum { MOST_ELEMENT_BYTES = 64 << 20, MOST_VISITS = 1 << 16, ADDRESS_BYTES = 8 };

const FpvDwarfEntry *fpv_dwarf_unqualified(const FpvDwarfEntry *type)
{
    for (int depth = 0; type && depth < FPV_PTX_NESTING_LIMIT; depth++, type = type->type)
        if (type->tag != FPV_TAG_TYPEDEF && type->tag != FPV_TAG_CONST && type->tag != FPV_TAG_VOLATILE &&
            type->tag != FPV_TAG_RESTRICT)
            return type;
    return NULL;
}

const FpvDwarfEntry *fpv_dwarf_element_type(GArray *dimensions, const FpvDwarfEntry *type)
{
    for (int depth = 0; (type = fpv_dwarf_unqualified(type)) && depth < FPV_PTX_NESTING_LIMIT; depth++) {
        if (type->tag != FPV_TAG_ARRAY)
            return type;
        for (const FpvDwarfEntry *range = type->first_child; range; range = range->next_sibling)
            g_array_append_val(dimensions, (size_t){ range->count });
        type = type->type;
    }
    return NULL;
}

static bool is_address(const FpvDwarfEntry *type)
{
    return type->tag == FPV_TAG_POINTER || type->tag == FPV_TAG_REFERENCE ||
           type->tag == FPV_TAG_RVALUE_REFERENCE;
}

size_t fpv_dwarf_size_bytes(const FpvDwarfEntry *type)
{
    return is_address(type) ? ADDRESS_BYTES : type->size_bytes;
}

size_t fpv_dwarf_array_bytes(const GArray *dimensions, const FpvDwarfEntry *element)
{
    size_t total = fpv_dwarf_size_bytes(element);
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

uint8_t fpv_dwarf_scalar_kind(const FpvDwarfEntry *type)
{
    if (is_address(type))
        return FPV_BYTE_ADDRESS;
    const size_t size = type->size_bytes;
    const FpvTypeList floats = fpv_type_list(FPV_LIST_CUDA_ONLY);
    for (unsigned i = 0; type->name && i < floats.count; i++) {
        if (is_class_of(&fpv_types[floats.at[i]], type))
            return floats.at[i];
    }
    if (type->tag == FPV_TAG_STRUCT || type->tag == FPV_TAG_CLASS || type->tag == FPV_TAG_UNION)
        return FPV_BYTE_PADDING;
    if ((type->tag != FPV_TAG_BASE && type->tag != FPV_TAG_ENUMERATION) || size > 8 ||
        __builtin_popcountl(size) != 1)
        return FPV_BYTE_AMBIGUOUS;
    if (type->encoding == ENCODING_FLOAT)
        return size == 8 ? FPV_F64 : size == 4 ? FPV_F32 : FPV_F16;
    return fpv_integer_type(8 * size,
                            type->encoding == ENCODING_SIGNED || type->encoding == ENCODING_SIGNED_CHAR);
}

bool fpv_dwarf_is_stored_member(const FpvDwarfEntry *child)
{
    return (child->tag == FPV_TAG_MEMBER || child->tag == FPV_TAG_INHERITANCE) && !child->is_declaration;
}

typedef struct {
    unsigned depth, visits;
} Effort;

static bool describe_element(uint8_t *kinds, const FpvDwarfEntry *type, Effort *effort);

/* Lays a member over what the others of a union have left there. */
static bool add_member(uint8_t *kinds, size_t room_bytes, const FpvDwarfEntry *member, Effort *effort)
{
    g_autoptr(GArray) dimensions = g_array_new(false, false, sizeof(size_t));
    const FpvDwarfEntry *type = fpv_dwarf_element_type(dimensions, member->type);
    if (!type || member->member_offset_bytes > room_bytes || fpv_dwarf_size_bytes(type) > room_bytes)
        return false;
    const size_t total = fpv_dwarf_array_bytes(dimensions, type);
    g_autofree uint8_t *own = g_malloc(fpv_dwarf_size_bytes(type) + 1);
    if (total > room_bytes - member->member_offset_bytes || !describe_element(own, type, effort))
        return false;
    for (size_t i = 0; i < total; i++) {
        uint8_t *kind = &kinds[member->member_offset_bytes + i];
        const uint8_t added = own[i % fpv_dwarf_size_bytes(type)];
        if (added != FPV_BYTE_PADDING)
            *kind = *kind == FPV_BYTE_PADDING || *kind == added ? added : FPV_BYTE_AMBIGUOUS;
    }
    return true;
}

static bool describe_element(uint8_t *kinds, const FpvDwarfEntry *type, Effort *effort)
{
    const uint8_t kind = fpv_dwarf_scalar_kind(type);
    memset(kinds, kind, fpv_dwarf_size_bytes(type));
    if (kind != FPV_BYTE_PADDING)
        return true;
    bool understood = ++effort->depth <= FPV_PTX_NESTING_LIMIT && ++effort->visits <= MOST_VISITS;
    for (const FpvDwarfEntry *child = type->first_child; understood && child; child = child->next_sibling)
        if (fpv_dwarf_is_stored_member(child))
            understood = add_member(kinds, fpv_dwarf_size_bytes(type), child, effort);
    effort->depth--;
    return understood;
}

GByteArray *fpv_dwarf_byte_kinds(const FpvDwarfEntry *element)
{
    const size_t size_bytes = fpv_dwarf_size_bytes(element);
    if (!size_bytes || size_bytes > MOST_ELEMENT_BYTES)
        return NULL;
    g_autoptr(GByteArray) kinds = g_byte_array_set_size(g_byte_array_new(), size_bytes);
    return describe_element(kinds->data, element, &(Effort){ 0 }) ? g_steal_pointer(&kinds) : NULL;
}

/* nvcc gives a lambda's class, or one with no name, its mangled name. */
static char *own_name(const FpvDwarfEntry *type)
{
    if (!type || !type->name)
        return g_strdup(!type ? "void" : type->tag == FPV_TAG_FUNCTION_TYPE ? "function" : "(unnamed)");
    char *demangled = fpv_demangle(type->name);
    return demangled ? demangled : g_strdup(type->name);
}

bool fpv_dwarf_is_telling(const FpvDwarfEntry *alias)
{
    return alias->name && alias->name[0] != '_' && g_str_has_suffix(alias->name, "_t");
}

static char *name_within(const FpvDwarfEntry *type, int depth)
{
    if (type && type->tag == FPV_TAG_TYPEDEF && !fpv_dwarf_is_telling(type) && depth < FPV_PTX_NESTING_LIMIT)
        return name_within(type->type, depth + 1);
    if (!type || type->name || depth == FPV_PTX_NESTING_LIMIT || type->tag == FPV_TAG_FUNCTION_TYPE)
        return own_name(type);
    g_autofree char *inner = name_within(type->type, depth + 1);
    const bool is_of_pointer = g_str_has_suffix(inner, "*");
    switch (type->tag) {
    case FPV_TAG_CONST:
        return is_of_pointer ? g_strconcat(inner, "const", NULL) : g_strconcat("const ", inner, NULL);
    case FPV_TAG_POINTER: return g_strconcat(inner, is_of_pointer ? "*" : " *", NULL);
    case FPV_TAG_REFERENCE:
    case FPV_TAG_RVALUE_REFERENCE: return g_strconcat(inner, is_of_pointer ? "&" : " &", NULL);
    case FPV_TAG_VOLATILE:
    case FPV_TAG_RESTRICT: return g_steal_pointer(&inner);
    case FPV_TAG_ARRAY: {
        GString *name = g_string_new(inner);
        for (const FpvDwarfEntry *range = type->first_child; range; range = range->next_sibling)
            g_string_append_printf(name, "[%" G_GUINT64_FORMAT "]", range->count);
        return g_string_free(name, false);
    }
    default: return own_name(type);
    }
}

char *fpv_dwarf_type_name(const FpvDwarfEntry *type)
{
    return name_within(type, 0);
}
