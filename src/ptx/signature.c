#include "ptx/signature.h"

#include "ptx/dwarf_type.h"

#include <stdlib.h>

/* The work on one type is bounded, since nested arrays and classes multiply it. */
enum { MOST_SCALAR_LEAVES = 4096, MOST_STEPS = 1 << 22 };

/* A pointer whose target has no layout yet. */
typedef struct {
    FpvLayout *layout;
    size_t offset_bytes;
    const FpvDwarfEntry *target;
} OpenPointer;

struct FpvSignatures {
    FpvDwarf *dwarf;
    GHashTable *functions, *variables; /* PTX name -> FpvDwarfEntry */
    GHashTable *layouts;               /* FpvDwarfEntry -> FpvLayout, or NULL if it is not understood */
    GHashTable *type_names;            /* FpvDwarfEntry -> string */
    GHashTable *parameters;            /* an entry's name -> GArray */
    GArray *open_pointers; /* OpenPointer: a list, as chains of types may be too long for the stack */
};

static void free_layout(void *data)
{
    FpvLayout *layout = data;
    if (!layout)
        return;
    FPV_EACH_IN(FpvLeaf, leaf, layout->leaves)
        g_free(leaf->path);
    g_array_unref(layout->leaves);
    g_byte_array_unref(layout->kinds);
    g_free(layout->name);
    g_free(layout);
}

static void free_parameters(void *data)
{
    GArray *parameters = data;
    FPV_EACH_IN(FpvDeclaredParameter, parameter, parameters)
        g_free(parameter->name);
    g_array_unref(parameters);
}

FpvSignatures *fpv_signatures_new(const FpvModule *module)
{
    FpvSignatures *signatures = g_new(FpvSignatures, 1);
    *signatures = (FpvSignatures){
        .dwarf = fpv_dwarf_read(module),
        .functions = g_hash_table_new(g_str_hash, g_str_equal),
        .variables = g_hash_table_new(g_str_hash, g_str_equal),
        .layouts = g_hash_table_new_full(NULL, NULL, NULL, free_layout),
        .type_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_parameters),
        .open_pointers = g_array_new(false, false, sizeof(OpenPointer)),
    };
    FPV_EACH(FpvDwarfEntry, entry, signatures->dwarf->entries) {
        const char *name = entry->linkage_name ? entry->linkage_name : entry->name;
        if (entry->tag == FPV_TAG_FUNCTION && name && !entry->is_declaration)
            g_hash_table_insert(signatures->functions, (void *)name, entry);
        if (entry->tag == FPV_TAG_VARIABLE && entry->symbol)
            g_hash_table_insert(signatures->variables, entry->symbol, entry);
    }
    return signatures;
}

void fpv_signatures_free(FpvSignatures *signatures)
{
    if (!signatures)
        return;
    g_array_unref(signatures->open_pointers);
    g_hash_table_unref(signatures->parameters);
    g_hash_table_unref(signatures->type_names);
    g_hash_table_unref(signatures->layouts);
    g_hash_table_unref(signatures->variables);
    g_hash_table_unref(signatures->functions);
    fpv_dwarf_free(signatures->dwarf);
    g_free(signatures);
}

typedef char *OwnedName;

/* `names` points to strings, of which some may be NULL. Those that occur more than once get numbers. */
static void tell_apart(const GPtrArray *names)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FPV_EACH(OwnedName, name, names)
        if (*name)
            g_hash_table_insert(counts, g_strdup(*name),
                                GINT_TO_POINTER(g_hash_table_contains(counts, *name)));
    FPV_EACH(OwnedName, name, names) {
        if (!*name || !g_hash_table_lookup(counts, *name))
            continue;
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, *name));
        char *numbered = NULL;
        do {
            g_free(numbered);
            numbered = g_strdup_printf("%s%u", *name, number++);
        } while (g_hash_table_contains(counts, numbered));
        g_hash_table_insert(counts, g_strdup(numbered), NULL);
        g_hash_table_insert(numbers, *name, GUINT_TO_POINTER(number));
        *name = numbered;
    }
}

/* Takes off qualifiers, arrays, and the typedefs that tell nothing. */
static const FpvDwarfEntry *as_named(const FpvDwarfEntry *type)
{
    const FpvDwarfEntry *named = NULL;
    for (int depth = 0; type && depth < FPV_PTX_NESTING_LIMIT; depth++, type = type->type) {
        switch (type->tag) {
        case FPV_TAG_TYPEDEF: named = named || !fpv_dwarf_is_telling(type) ? named : type; break;
        case FPV_TAG_ARRAY: named = NULL; break;
        case FPV_TAG_CONST:
        case FPV_TAG_VOLATILE:
        case FPV_TAG_RESTRICT: break;
        default: return named ? named : type;
        }
    }
    return NULL;
}

static bool is_const(const FpvDwarfEntry *type)
{
    for (int depth = 0; type && depth < FPV_PTX_NESTING_LIMIT; depth++, type = type->type)
        if (type->tag != FPV_TAG_TYPEDEF && type->tag != FPV_TAG_ARRAY && type->tag != FPV_TAG_VOLATILE &&
            type->tag != FPV_TAG_RESTRICT)
            return type->tag == FPV_TAG_CONST;
    return false;
}

static const char *type_name(FpvSignatures *signatures, const FpvDwarfEntry *type)
{
    char *name = g_hash_table_lookup(signatures->type_names, type);
    if (!name)
        g_hash_table_insert(signatures->type_names, (void *)type, name = fpv_dwarf_type_name(type));
    return name;
}

/* It goes through a type whose bytes have their kinds, so that all members fit and nest to a bounded depth.
 */
typedef struct {
    FpvSignatures *signatures;
    FpvLayout *layout;
    GString *path;
    unsigned steps;
} LeafWalk;

static void add_leaves(LeafWalk *walk, const FpvDwarfEntry *type, size_t offset_bytes);

static void add_member_leaves(LeafWalk *walk, const FpvDwarfEntry *class, size_t offset_bytes)
{
    const size_t length = walk->path->len;
    for (const FpvDwarfEntry *member = class->first_child; member; member = member->next_sibling) {
        if (!fpv_dwarf_is_stored_member(member) || member->is_bit_field)
            continue;
        /* nvcc describes a base class as a member. */
        if (member->name && !g_str_has_prefix(member->name, "__b_"))
            g_string_append_printf(walk->path, ".%s", member->name);
        add_leaves(walk, member->type, offset_bytes + member->member_offset_bytes);
        g_string_truncate(walk->path, length);
        if (class->tag == FPV_TAG_UNION)
            break;
    }
}

static void add_element_leaves(LeafWalk *walk, const FpvDwarfEntry *named, size_t offset_bytes)
{
    const FpvDwarfEntry *type = fpv_dwarf_unqualified(named);
    GArray *leaves = walk->layout->leaves;
    const uint8_t kind = fpv_dwarf_scalar_kind(type);
    if (kind == FPV_BYTE_PADDING) {
        add_member_leaves(walk, type, offset_bytes);
    } else if (kind == FPV_BYTE_ADDRESS || leaves->len < MOST_SCALAR_LEAVES) {
        if (kind == FPV_BYTE_ADDRESS)
            g_array_append_val(walk->signatures->open_pointers,
                               ((OpenPointer){ walk->layout, offset_bytes, type->type }));
        const FpvLeaf leaf = { .path = g_strdup(walk->path->str),
                               .offset_bytes = offset_bytes,
                               .kind = kind,
                               .points_to_const = kind == FPV_BYTE_ADDRESS && is_const(type->type),
                               .type_name = type_name(walk->signatures, named) };
        g_array_append_val(leaves, leaf);
    }
}

static void append_indices(GString *path, const GArray *dimensions, size_t count, size_t index)
{
    FPV_EACH_IN(const size_t, dimension, dimensions) {
        count /= *dimension;
        g_string_append_printf(path, "[%zu]", index / count % *dimension);
    }
}

static void add_leaves(LeafWalk *walk, const FpvDwarfEntry *type, size_t offset_bytes)
{
    g_autoptr(GArray) dimensions = g_array_new(false, false, sizeof(size_t));
    const FpvDwarfEntry *element = fpv_dwarf_element_type(dimensions, type), *named = as_named(type);
    const size_t size_bytes = fpv_dwarf_size_bytes(element), length = walk->path->len;
    const size_t count = named && size_bytes ? fpv_dwarf_array_bytes(dimensions, element) / size_bytes : 0;
    for (size_t i = 0; i < count && walk->steps++ < MOST_STEPS; i++) {
        const unsigned earlier = walk->layout->leaves->len;
        append_indices(walk->path, dimensions, count, i);
        add_element_leaves(walk, named, offset_bytes + i * size_bytes);
        g_string_truncate(walk->path, length);
        if (walk->layout->leaves->len == earlier)
            break; /* nor would the other elements add any */
    }
}

static int compare_offsets(const void *a, const void *b)
{
    const size_t first = ((const FpvLeaf *)a)->offset_bytes, second = ((const FpvLeaf *)b)->offset_bytes;
    return (first > second) - (first < second);
}

/* Of the elements, if `type` is an array. Its pointers are left open. */
static const FpvLayout *open_layout(FpvSignatures *signatures, const FpvDwarfEntry *type)
{
    const FpvDwarfEntry *named = as_named(type);
    void *known = NULL;
    if (!named || g_hash_table_lookup_extended(signatures->layouts, named, NULL, &known))
        return known;
    GByteArray *kinds = fpv_dwarf_byte_kinds(fpv_dwarf_unqualified(named));
    FpvLayout *layout = kinds ? g_new(FpvLayout, 1) : NULL;
    g_hash_table_insert(signatures->layouts, (void *)named, layout);
    if (!layout)
        return NULL;
    *layout = (FpvLayout){ fpv_dwarf_type_name(named), kinds, g_array_new(false, false, sizeof(FpvLeaf)) };
    g_autoptr(GString) path = g_string_new(NULL);
    add_element_leaves(&(LeafWalk){ signatures, layout, path, 0 }, named, 0);
    g_array_sort(layout->leaves, compare_offsets);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    FPV_EACH_IN(FpvLeaf, leaf, layout->leaves)
        g_ptr_array_add(paths, (void *)&leaf->path);
    tell_apart(paths);
    return layout;
}

static const FpvLayout *layout_of(FpvSignatures *signatures, const FpvDwarfEntry *type)
{
    const FpvLayout *layout = open_layout(signatures, type);
    for (unsigned i = 0; i < signatures->open_pointers->len; i++) {
        const OpenPointer pointer = g_array_index(signatures->open_pointers, OpenPointer, i);
        const GArray *leaves = pointer.layout->leaves;
        FpvLeaf *leaf = bsearch(&(FpvLeaf){ .offset_bytes = pointer.offset_bytes }, leaves->data, leaves->len,
                                sizeof *leaf, compare_offsets);
        if (leaf && leaf->kind == FPV_BYTE_ADDRESS)
            leaf->target = open_layout(signatures, pointer.target);
    }
    g_array_set_size(signatures->open_pointers, 0);
    return layout;
}

static bool fits(const FpvDwarfEntry *described, const FpvEntry *entry, int index)
{
    const FpvDwarfEntry *type = fpv_dwarf_unqualified(described->type);
    return type &&
           fpv_dwarf_size_bytes(type) == g_array_index(entry->parameters, FpvParameter, index).size_bytes;
}

/* nvcc leaves out some parameters, such as large ones that are never copied. This is the position that sizes
 * allow `described[which]` if all are packed towards the first (`step` 1) or the last (-1). */
static int packed_position(const GPtrArray *described, int which, const FpvEntry *entry, int step)
{
    const int count = (int)entry->parameters->len;
    int at = step > 0 ? 0 : count - 1;
    for (int i = step > 0 ? 0 : (int)described->len - 1; at >= 0 && at < count; at += step) {
        if (!fits(described->pdata[i], entry, at))
            continue;
        if (i == which)
            return at;
        i += step;
    }
    return -1;
}

/* -1 if it is in doubt. */
static int position_of(const GPtrArray *described, int which, const FpvEntry *entry)
{
    if (described->len == entry->parameters->len)
        return which;
    const int earliest = packed_position(described, which, entry, 1);
    return earliest == packed_position(described, which, entry, -1) ? earliest : -1;
}

const GArray *fpv_signatures_parameters(FpvSignatures *signatures, const FpvEntry *entry)
{
    GArray *parameters = g_hash_table_lookup(signatures->parameters, entry->name);
    if (parameters)
        return parameters;
    parameters =
        g_array_set_size(g_array_new(false, true, sizeof(FpvDeclaredParameter)), entry->parameters->len);
    g_hash_table_insert(signatures->parameters, g_strdup(entry->name), parameters);
    const FpvDwarfEntry *function = g_hash_table_lookup(signatures->functions, entry->name);
    g_autoptr(GPtrArray) described = g_ptr_array_new(), names = g_ptr_array_new();
    for (const FpvDwarfEntry *child = function ? function->first_child : NULL; child;
         child = child->next_sibling)
        if (child->tag == FPV_TAG_PARAMETER)
            g_ptr_array_add(described, (void *)child);
    for (int i = 0; i < (int)described->len && described->len <= parameters->len; i++) {
        const FpvDwarfEntry *own = described->pdata[i];
        const int position = position_of(described, i, entry);
        if (position < 0)
            continue;
        FpvDeclaredParameter *parameter = &g_array_index(parameters, FpvDeclaredParameter, position);
        const FpvLayout *layout = layout_of(signatures, own->type);
        parameter->layout = fits(own, entry, position) ? layout : NULL;
        parameter->name = own->name && *own->name ? g_strdup(own->name) : NULL;
        g_ptr_array_add(names, (void *)&parameter->name);
    }
    tell_apart(names);
    return parameters;
}

const FpvLayout *fpv_signatures_variable(FpvSignatures *signatures, const char *ptx_name)
{
    const FpvDwarfEntry *variable = g_hash_table_lookup(signatures->variables, ptx_name);
    return variable ? layout_of(signatures, variable->type) : NULL;
}

const FpvLeaf *fpv_layout_leaf(const FpvLayout *layout, int64_t offset_bytes)
{
    if (!layout)
        return NULL;
    const int64_t size = layout->kinds->len;
    FPV_EACH_IN(const FpvLeaf, leaf, layout->leaves)
        if ((int64_t)leaf->offset_bytes == (offset_bytes % size + size) % size)
            return leaf;
    return NULL;
}

char *fpv_declaration_text(const char *type_name, const char *name)
{
    const bool is_joined = !name || g_str_has_suffix(type_name, "*") || g_str_has_suffix(type_name, "&");
    return g_strconcat(type_name, is_joined ? "" : " ", name, NULL);
}
