/* Values for a kernel's parameters and variables, by their types and names. */
#include "command/guess.h"

#include "base/demangle.h"
#include "ir/texture.h"

/* Trials have buffers of LARGE_ELEMENTS, which hold three axes of 32 or five of 8. */
enum { LARGE_ELEMENTS = 1 << 16, MOST_FIELDS = 256, LARGEST_INDEX = 31 };

typedef struct {
    const FpvGuessed *kernel;
    const FpvGuess *guess;
    FpvGuessText text;
    GString *spec;
    GHashTable *names; /* of buffers */
} Writer;

static bool is_like(const char *name, const char *pattern)
{
    return g_regex_match_simple(pattern, name, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static void give_up(Writer *writer, const char *name, const char *why)
{
    if (!writer->text.obstacle)
        writer->text.obstacle = g_strdup_printf("%s %s", name, why);
}

/* Names as they are commonly meant. Any other integer is taken for a size. */
static const char *usual_value(const char *name, bool is_float)
{
    static const struct {
        bool is_float;
        const char *names, *value;
    } usual[] = {
        { true, "eps|tol", "1e-4" },
        { true, "(^|[._])(dt|lr)$|rate|decay", "0.01" },
        { true, "", "0.3" },
        { false, "offset|start|begin|first|(^|[._])(base|lo|mode|axis|flags?|kind|type|op)$|pad|shift", "0" },
        { false, "(^|\\.)(stride|step|dilation|inc_?[xy]?)$|seed|radius|halo|groups", "1" },
        { false, "iter|steps|repeat|(^|[._])reps|batch|heads", "2" },
        { false, "(kernel|filter|mask|window)_?(size|[wh]|width|height)$|ksize|taps", "3" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (usual[i].is_float == is_float && is_like(name, usual[i].names))
            return usual[i].value;
    return NULL;
}

static void write_scalar(Writer *writer, const FpvLeaf *leaf, const char *name)
{
    const FpvTypeInfo *type = &fpv_types[leaf->kind];
    const bool is_number =
        type->is_float || (type->size_bytes > 1 && is_like(leaf->type_name, "\\b(int|long|short)\\b|_t$"));
    const char *value = is_number                              ? usual_value(name, type->is_float)
                        : g_str_equal(leaf->type_name, "bool") ? "true"
                                                               : "0";
    writer->text.size_count += !value;
    if (value)
        g_string_append_printf(writer->spec, "%s:%s", type->name, value);
    else
        g_string_append_printf(writer->spec, "%s:%u", type->name, writer->guess->extent);
}

static bool has_pointers(const FpvLayout *layout)
{
    return memchr(layout->kinds->data, FPV_BYTE_ADDRESS, layout->kinds->len);
}

/* That of its first float, or else of its first integer. What is not known is taken for floats. */
static FpvType element_type(const FpvLayout *layout)
{
    int found = -1;
    for (unsigned i = 0; layout && i < layout->leaves->len; i++) {
        const uint8_t kind = g_array_index(layout->leaves, FpvLeaf, i).kind;
        if (kind < FPV_TYPE_COUNT && (found < 0 || (fpv_types[kind].is_float && !fpv_types[found].is_float)))
            found = kind;
    }
    return found < 0 ? FPV_F32 : (FpvType)found;
}

static void write_distribution(Writer *writer, FpvType type, const FpvLayout *layout, const char *name)
{
    const FpvGuess *guess = writer->guess;
    const bool may_count = fpv_types[type].size_bytes >= sizeof(uint32_t);
    writer->text.has_integer_buffers |= !fpv_types[type].is_float;
    if (fpv_types[type].is_float)
        g_string_append(writer->spec, guess->is_positive ? ":positive" : "");
    else if (guess->integers == FPV_INTEGERS_ZERO)
        g_string_append(writer->spec, ":zeros");
    else if (may_count &&
             (guess->integers == FPV_INTEGERS_COUNTING || is_like(name, "ptrs?$|offsets?$|starts?$")))
        g_string_append(writer->spec, ":iota");
    else
        g_string_append_printf(writer->spec, ":integers(0,%u)",
                               g_str_equal(layout->name, "bool") ? 1 : MIN(guess->extent - 1, LARGEST_INDEX));
}

/* Whole elements of the declared type. One that nearly reaches a power of two has an untouched edge, or is
 * indexed by random numbers. */
static size_t cut_length(const Writer *writer, const FpvBufferUse *use, FpvType type, const FpvLayout *layout)
{
    const size_t size_bytes = fpv_types[type].size_bytes,
                 whole_bytes = layout ? layout->kinds->len : size_bytes;
    size_t count =
        use->reach_bytes ? (use->reach_bytes + whole_bytes - 1) / whole_bytes : writer->guess->extent;
    const size_t rounded = (size_t)1 << g_bit_storage(count - 1);
    if (count > 1 && (rounded - count <= rounded / 8))
        count = rounded;
    return (count * whole_bytes + size_bytes - 1) / size_bytes;
}

static void write_buffer(Writer *writer, const FpvLeaf *leaf, const char *name)
{
    const FpvGuess *guess = writer->guess;
    const FpvType type = element_type(leaf->target);
    const unsigned index = g_hash_table_size(writer->names) - 1;
    const FpvBufferUse *use = guess->uses ? &g_array_index(guess->uses, FpvBufferUse, index) : NULL;
    const size_t length = use ? cut_length(writer, use, type, leaf->target) : LARGE_ELEMENTS;
    const bool is_result = use && use->written_elements && !use->is_read;
    const bool is_out = is_result && use->written_elements == length;
    g_string_append_printf(writer->spec, "%s:%s:",
                           is_out                          ? "out"
                           : use && !use->written_elements ? "in:rand"
                                                           : "inout:rand",
                           fpv_types[type].name);
    if (length == (size_t)guess->extent * guess->extent)
        g_string_append_printf(writer->spec, "%ux%u", guess->extent, guess->extent);
    else
        g_string_append_printf(writer->spec, "%zu", length);
    if (is_result)
        g_string_append(writer->spec, is_out ? "" : ":zeros");
    else
        write_distribution(writer, type, leaf->target, name);
}

/* All of a kernel's textures and surfaces get the form of its first access to one. */
static void write_view(Writer *writer, bool is_surface)
{
    const FpvInstruction *access = NULL;
    FPV_EACH_INSTRUCTION(instruction, writer->kernel->program)
        if (!access && instruction->opcode == (is_surface ? FPV_OP_SURFACE : FPV_OP_TEX))
            access = instruction;
    const FpvTexelForm form = access ? fpv_texel_form(access->variant) : (FpvTexelForm){ .rank = 1 };
    const bool is_integer = access && !is_surface && !fpv_types[access->type].is_float;
    g_string_append_printf(writer->spec, "%s:rand:%s:%s", is_surface ? "surf(inout" : "tex(in",
                           is_integer ? "i32" : "f32", form.is_layered ? "4x" : "");
    for (unsigned axis = 0; axis < form.rank; axis++)
        g_string_append_printf(writer->spec, "%s%u", axis ? "x" : "",
                               form.rank > 1 ? MIN(writer->guess->extent, 128) : writer->guess->extent);
    const bool is_fetch = access && !is_surface && form.rank == 1 && !form.is_layered &&
                          !fpv_types[access->source_type].is_float;
    g_string_append_printf(writer->spec, "%s)", form.is_layered ? ",layered" : is_fetch ? ",fetch" : "");
}

static void write_buffer_name(Writer *writer, const char *name)
{
    GString *plain = g_string_new(name);
    g_strcanon(plain->str, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    while (g_hash_table_contains(writer->names, plain->str))
        g_string_append_c(plain, '_');
    g_string_append_printf(writer->spec, "%s=", plain->str);
    g_hash_table_add(writer->names, g_string_free(plain, false));
}

static void write_leaf(Writer *writer, const FpvLeaf *leaf, const char *whole, bool is_argument)
{
    g_autofree char *name = g_strconcat(whole, leaf->path, NULL);
    const bool is_view = leaf->kind == FPV_U64 && is_like(leaf->type_name, "^(cuda|CU)(tex|surf)\\w*Object");
    const bool is_function = leaf->kind == FPV_BYTE_ADDRESS && g_str_has_prefix(leaf->type_name, "function ");
    if (is_function || g_str_has_prefix(leaf->type_name, "const CUtensorMap") ||
        g_str_has_prefix(leaf->type_name, "CUtensorMap"))
        give_up(writer, name, is_function ? "is a function" : "is a tensor map");
    else if (leaf->target && has_pointers(leaf->target))
        give_up(writer, name, "leads to more pointers");
    if (is_view || leaf->kind == FPV_BYTE_ADDRESS)
        write_buffer_name(writer, name);
    else if (is_argument && !*leaf->path)
        g_string_append_printf(writer->spec, "%s=", name);
    if (is_view)
        write_view(writer, is_like(leaf->type_name, "surf"));
    else if (leaf->kind == FPV_BYTE_ADDRESS)
        write_buffer(writer, leaf, name);
    else
        write_scalar(writer, leaf, name);
}

static void write_separator(Writer *writer)
{
    g_string_append(writer->spec, g_str_has_suffix(writer->spec->str, "{") ? "" : ",");
}

/* Zeros for what C would not skip by itself on the way to `end`. */
static void write_padding(Writer *writer, size_t offset, size_t end, size_t align_bytes)
{
    while (fpv_align_up(offset, align_bytes) < end) {
        const bool is_word = (offset | end) % sizeof(uint32_t) == 0;
        write_separator(writer);
        g_string_append(writer->spec, is_word ? "u32:0" : "u8:0");
        offset += is_word ? sizeof(uint32_t) : 1;
    }
}

static void write_value(Writer *writer, const FpvLayout *layout, const char *name, bool is_argument)
{
    const FpvLeaf *first = layout->leaves->len ? &g_array_index(layout->leaves, FpvLeaf, 0) : NULL;
    if (first && !*first->path && first->kind != FPV_BYTE_AMBIGUOUS) {
        write_leaf(writer, first, name, is_argument);
        return;
    }
    if (g_str_has_prefix(layout->name, "CUtensorMap") ||
        layout->kinds->len > MOST_FIELDS * sizeof(uint32_t)) {
        give_up(writer, name,
                g_str_has_prefix(layout->name, "CUtensorMap") ? "is a tensor map"
                                                              : "is too large to spell out");
        return;
    }
    g_string_append_printf(writer->spec, "%s%s{", is_argument ? name : "", is_argument ? "=" : "");
    size_t offset = 0, align_bytes = 1;
    FPV_EACH_IN(const FpvLeaf, leaf, layout->leaves) {
        if (leaf->kind == FPV_BYTE_AMBIGUOUS)
            continue;
        const size_t size_bytes =
            leaf->kind == FPV_BYTE_ADDRESS ? sizeof(uint64_t) : fpv_types[leaf->kind].size_bytes;
        write_padding(writer, offset, leaf->offset_bytes, size_bytes);
        write_separator(writer);
        write_leaf(writer, leaf, name, is_argument);
        offset = leaf->offset_bytes + size_bytes;
        align_bytes = MAX(align_bytes, size_bytes);
    }
    if (offset || layout->kinds->len > 1)
        write_padding(writer, offset, layout->kinds->len, align_bytes);
    g_string_append_c(writer->spec, '}');
}

/* Integers in global memory are more often counters and locks, which must start at zero. */
static void write_symbol(Writer *writer, const FpvVariable *variable)
{
    const FpvLayout *layout = fpv_signatures_variable(writer->kernel->signatures, variable->name);
    g_autofree char *name = fpv_variable_identity(variable->name);
    if (!layout || !layout->leaves->len || variable->initial || variable->space == FPV_SPACE_SHARED ||
        has_pointers(layout) || strpbrk(name, "(="))
        return;
    const FpvType type = element_type(layout);
    if (variable->space == FPV_SPACE_GLOBAL && !fpv_types[type].is_float)
        return;
    g_string_printf(writer->spec, "%s=", name);
    if (variable->size_bytes == layout->kinds->len && layout->kinds->len <= MOST_FIELDS) {
        write_value(writer, layout, name, false);
    } else {
        g_string_append_printf(writer->spec, "in:rand:%s:%zu", fpv_types[type].name,
                               variable->size_bytes / fpv_types[type].size_bytes);
        write_distribution(writer, type, layout, name);
    }
    g_ptr_array_add(writer->text.symbols, g_strdup(writer->spec->str));
}

FpvGuessText fpv_guess_text(const FpvGuessed *kernel, const FpvGuess *guess)
{
    g_autoptr(GString) spec = g_string_new(NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Writer writer = { kernel,
                      guess,
                      { g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free), 0,
                        false, NULL },
                      spec,
                      names };
    for (unsigned i = 0; i < kernel->parameters->len; i++) {
        const FpvDeclaredParameter *parameter = &g_array_index(kernel->parameters, FpvDeclaredParameter, i);
        g_autofree char *name = parameter->name ? g_strdup(parameter->name) : g_strdup_printf("_%u", i);
        g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
        g_string_truncate(spec, 0);
        if (parameter->layout)
            write_value(&writer, parameter->layout, name, true);
        else if (!writer.text.obstacle)
            writer.text.obstacle = g_strdup_printf("no debug information gives the type of parameter %u", i);
        g_ptr_array_add(writer.text.arguments, g_strdup(spec->str));
    }
    FPV_EACH_IN(const FpvVariable, variable, kernel->program->variables)
        write_symbol(&writer, variable);
    return writer.text;
}

void fpv_guess_text_clear(FpvGuessText *text)
{
    g_ptr_array_unref(text->arguments);
    g_ptr_array_unref(text->symbols);
    g_free(text->obstacle);
}
