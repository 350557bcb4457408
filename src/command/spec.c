#include "command/spec.h"

#include "num/parse.h"

enum { MAX_NESTING = 64, LABEL_BYTES = 100 };

FpvSpec *fpv_spec_new(FpvSpecKind kind, const char *name)
{
    const FpvSpec spec = { kind, g_strdup(name), .members = fpv_spec_list_new() };
    return g_memdup2(&spec, sizeof spec);
}

void fpv_spec_free(FpvSpec *spec)
{
    g_free(spec->name);
    g_free(spec->label);
    g_free(spec->source);
    g_free(spec->placement.judged);
    g_free(spec->placement.variable);
    fpv_array_unref(spec->array);
    g_ptr_array_unref(spec->members);
    g_free(spec);
}

GPtrArray *fpv_spec_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)fpv_spec_free);
}

/* Ends `text` at its first `separator` and returns what follows, or NULL if there is none. */
static char *cut(char *text, char separator)
{
    char *at = text ? strchr(text, separator) : NULL;
    if (at)
        *at++ = '\0';
    return at;
}

/* Takes NAME= off the front of *text and returns NAME, or NULL. A name may go into a file name. */
static char *take_name(char **text)
{
    char *name = *text;
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    if (name[length + strspn(name + length, " ")] != '=' || !(g_ascii_isalpha(name[0]) || name[0] == '_'))
        return NULL;
    *text = g_strstrip(cut(name, '='));
    return g_strstrip(name);
}

static bool is_word(const char *text, const char *word)
{
    return g_ascii_strcasecmp(text, word) == 0;
}

/* FILE[:TYPE][:SHAPE], rand:TYPE:SHAPE[:DISTRIBUTION], or for an output TYPE:SHAPE. */
static bool parse_buffer(FpvSpec *spec, char *text, const char *folder, GError **error)
{
    spec->kind = spec->role == FPV_ROLE_OUT                                 ? FPV_SPEC_ZEROS
                 : g_ascii_strncasecmp(text, "rand:", strlen("rand:")) == 0 ? FPV_SPEC_GENERATED
                                                                            : FPV_SPEC_FILE;
    if (spec->kind == FPV_SPEC_FILE) {
        spec->source = fpv_array_parse_name(&spec->form, text, folder, error);
        spec->may_be_a_typo = spec->source && (strchr(spec->source, ':') || !strchr(text, '.'));
        return spec->source != NULL;
    }
    char *type = spec->kind == FPV_SPEC_GENERATED ? cut(text, ':') : text, *shape = cut(type, ':');
    if (spec->kind == FPV_SPEC_GENERATED)
        spec->source = g_strdup(cut(shape, ':'));
    if (!shape)
        return fpv_fail(error, FPV_ERROR_INPUT, "a type and a shape must follow, as in f32:64x64");
    if (!fpv_type_parse(&spec->form.type, type))
        return fpv_fail(error, FPV_ERROR_INPUT, "'%s' is not a type; there are %s", type,
                        fpv_spec_type_names());
    return fpv_shape_parse(&spec->form.rank, spec->form.shape, shape, error);
}

/* NAME[+ELEMENTS]. An offset that is no number is refused with those too large, by the buffer's length. */
static bool parse_pointer(FpvSpec *spec, char *text, GError **error)
{
    char *offset = cut(text, '+');
    spec->kind = FPV_SPEC_POINTER;
    spec->source = g_strdup(g_strstrip(text));
    if (offset && !g_ascii_string_to_unsigned(g_strstrip(offset), 10, 0, UINT64_MAX, &spec->value, NULL))
        spec->value = UINT64_MAX;
    return *text || fpv_fail(error, FPV_ERROR_INPUT, "use: needs the name of a buffer");
}

static bool parse_scalar(FpvSpec *spec, const char *text, GError **error)
{
    spec->kind = FPV_SPEC_SCALAR;
    spec->value = is_word(text, "true");
    const bool is_boolean = !fpv_types[spec->form.type].is_float && (spec->value || is_word(text, "false"));
    return is_boolean || fpv_number_parse(&spec->value, spec->form.type, text, error);
}

static bool parse_leaf(FpvSpec *spec, char *text, const char *folder, GError **error)
{
    static const char *const roles[] = {
        [FPV_ROLE_IN] = "in", [FPV_ROLE_INOUT] = "inout", [FPV_ROLE_OUT] = "out"
    };
    if (is_word(text, "null") || is_word(text, "nullptr"))
        return true;
    char *rest = cut(text, ':');
    if (rest && fpv_type_parse(&spec->form.type, text))
        return parse_scalar(spec, g_strstrip(rest), error);
    if (rest && is_word(text, "address"))
        return fpv_number_parse(&spec->value, FPV_U64, g_strstrip(rest), error);
    if (rest && is_word(text, "use"))
        return parse_pointer(spec, rest, error);
    for (; rest && spec->role < G_N_ELEMENTS(roles); spec->role++) {
        if (is_word(text, roles[spec->role]))
            return parse_buffer(spec, rest, folder, error);
    }
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "'%.60s' is not in:FILE, inout:FILE, out:TYPE:SHAPE, use:NAME, null, {...}, tex(...), "
                    "surf(...), map(...), or "
                    "TYPE:VALUE with a type among %s",
                    text, fpv_spec_type_names());
}

/* Like cut, at the first comma outside all brackets. */
static char *cut_member(char *text)
{
    int depth = 0;
    for (char *at = text; *at; at++) {
        depth += (*at == '{' || *at == '(') - (*at == '}' || *at == ')');
        if (*at == ',' && depth == 0)
            return cut(at, ',');
    }
    return NULL;
}

/* BUFFER[,WORD]...), after the opening bracket. */
static bool parse_view(FpvSpec *spec, FpvViewKind kind, char *text, const char *folder, GError **error)
{
    if (!g_str_has_suffix(text, ")"))
        return fpv_fail(error, FPV_ERROR_INPUT, "a %s must end with )", fpv_view_kinds[kind].name);
    text[strlen(text) - 1] = '\0';
    spec->kind = FPV_SPEC_VIEW;
    spec->view = kind;
    FpvSpec *buffer = fpv_spec_new(FPV_SPEC_NULL, spec->name);
    g_ptr_array_add(spec->members, buffer);
    char *next = cut_member(text);
    if (!parse_leaf(buffer, g_strstrip(text), folder, error))
        return false;
    if (buffer->kind == FPV_SPEC_NULL || buffer->kind == FPV_SPEC_SCALAR)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "a %s starts with its buffer: in:, inout:, out: or use:", fpv_view_kinds[kind].name);
    for (char *word = next; word; word = next) {
        next = cut_member(word);
        g_strstrip(word);
        if (!(fpv_is_tensor_map(kind) ? fpv_map_spec_add(&spec->map, word, error)
                                      : fpv_texture_spec_add(&spec->texture, kind, word, error)))
            return false;
    }
    return true;
}

static bool parse_value(FpvSpec *spec, char *text, const char *folder, unsigned depth, GError **error)
{
    static const char *const views[] = { [FPV_VIEW_TEXTURE] = "tex(",
                                         [FPV_VIEW_SURFACE] = "surf(",
                                         [FPV_VIEW_TENSOR_MAP] = "map(",
                                         [FPV_VIEW_MAP_POINTER] = "&map(" };
    g_strstrip(text);
    for (FpvViewKind kind = 0; kind < G_N_ELEMENTS(views); kind++)
        if (g_ascii_strncasecmp(text, views[kind], strlen(views[kind])) == 0)
            return parse_view(spec, kind, text + strlen(views[kind]), folder, error);
    if (text[0] != '{')
        return parse_leaf(spec, text, folder, error);
    if (depth >= MAX_NESTING)
        return fpv_fail(error, FPV_ERROR_INPUT, "structs are nested past the limit of %d", MAX_NESTING);
    if (!g_str_has_suffix(text, "}"))
        return fpv_fail(error, FPV_ERROR_INPUT, "a struct must end with }");
    text[strlen(text) - 1] = '\0';
    spec->kind = FPV_SPEC_STRUCT;
    for (char *next = g_strstrip(text + 1); next && *next;) {
        char *member_text = next;
        next = cut_member(member_text);
        g_strstrip(member_text);
        FpvSpec *member = fpv_spec_new(FPV_SPEC_NULL, take_name(&member_text));
        g_ptr_array_add(spec->members, member);
        if (!parse_value(member, member_text, folder, depth + 1, error))
            return false;
    }
    return true;
}

char *fpv_spec_label(const char *option, const char *text)
{
    return g_strdup_printf("%s %.*s%s", option, LABEL_BYTES, text, strlen(text) > LABEL_BYTES ? "..." : "");
}

/* Takes `label`. `text` is NULL if a name had to come before it, and none did. */
static FpvSpec *parse(char *label, const char *name, char *text, const char *folder, GError **error)
{
    g_autoptr(FpvSpec) spec = fpv_spec_new(FPV_SPEC_NULL, name);
    spec->label = label;
    if (text ? parse_value(spec, text, folder, 0, error)
             : fpv_fail(error, FPV_ERROR_INPUT, "write NAME=SPEC, as in weights=in:w.npy"))
        return g_steal_pointer(&spec);
    g_prefix_error(error, "%s: ", label);
    return NULL;
}

FpvSpec *fpv_spec_parse_argument(const char *text, const char *folder, GError **error)
{
    g_autofree char *copy = g_strstrip(g_strdup(text));
    char *value = copy;
    const char *name = take_name(&value);
    return parse(fpv_spec_label("--arg", text), name, value, folder, error);
}

FpvSpec *fpv_spec_parse_symbol(const char *text, const char *folder, GError **error)
{
    g_autofree char *name = g_strdup(text);
    char *value = cut(name, '=');
    g_strstrip(name);
    return parse(fpv_spec_label("--symbol", text), name, *name ? value : NULL, folder, error);
}

/* A variable's name may hold commas, so it takes all of *words. */
static bool parse_placement_word(FpvPlacement *placement, char **words, const char *folder, GError **error)
{
    char *key = *words, *value = cut(key, '=');
    g_strstrip(key);
    *words = NULL;
    if (value && (is_word(key, "variable") || is_word(key, "constant"))) {
        placement->variable = g_strdup(g_strstrip(value));
        placement->is_constant = is_word(key, "constant");
        return true;
    }
    *words = cut(value, ',');
    if (value && (is_word(key, "at") || is_word(key, "unset")))
        return fpv_number_parse(is_word(key, "at") ? &placement->address : &placement->unset_bytes, FPV_U64,
                                g_strstrip(value), error);
    if (!value || !is_word(key, "judged") || placement->judged)
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "'%.60s' is not at=ADDRESS, one judged=FILE, unset=BYTES, variable=NAME or constant=NAME", key);
    placement->judged = fpv_array_parse_name(&(FpvArrayHint){ 0 }, g_strstrip(value), folder, error);
    return placement->judged != NULL;
}

static bool parse_placed(FpvSpec *spec, char *text, const char *folder, GError **error)
{
    if (!text || !*spec->name || strpbrk(spec->name, "/+,(){}"))
        return fpv_fail(error, FPV_ERROR_INPUT, "write NAME=SPEC, with none of / + , ( ) { } in NAME");
    char *words = cut_member(text);
    if (is_word(g_strstrip(text), "freed"))
        spec->kind = FPV_SPEC_FREED;
    else if (!parse_value(spec, text, folder, 0, error))
        return false;
    if (spec->kind == FPV_SPEC_VIEW && !words && spec->texture.handle)
        return true;
    if (spec->kind != FPV_SPEC_FREED && spec->kind != FPV_SPEC_ZEROS && spec->kind != FPV_SPEC_GENERATED &&
        spec->kind != FPV_SPEC_FILE)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "it takes in:, inout:, out:, freed, or just a tex(...) or surf(...) with handle=N");
    while (words)
        if (!parse_placement_word(&spec->placement, &words, folder, error))
            return false;
    return spec->placement.address || (spec->kind != FPV_SPEC_FREED && !spec->placement.variable) ||
           fpv_fail(error, FPV_ERROR_INPUT, "a variable or a freed buffer needs at=ADDRESS");
}

FpvSpec *fpv_spec_parse_buffer(const char *text, const char *folder, GError **error)
{
    g_autofree char *name = g_strdup(text);
    char *value = cut(name, '=');
    g_autoptr(FpvSpec) spec = fpv_spec_new(FPV_SPEC_NULL, g_strstrip(name));
    spec->label = fpv_spec_label("--buffer", text);
    if (parse_placed(spec, value, folder, error))
        return g_steal_pointer(&spec);
    g_prefix_error(error, "%s: ", spec->label);
    return NULL;
}

bool fpv_dimensions_parse(unsigned dimensions[3], const char *option, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, ",xX", 4);
    unsigned count = g_strv_length(parts);
    bool valid = count >= 1 && count <= 3;
    for (unsigned axis = 0; valid && axis < 3; axis++) {
        guint64 length = 1;
        valid = axis >= count ||
                g_ascii_string_to_unsigned(g_strstrip(parts[axis]), 10, 1, G_MAXINT32, &length, NULL);
        dimensions[axis] = (unsigned)length;
    }
    return valid || fpv_fail(error, FPV_ERROR_INPUT, "%s: '%.60s' is not X[,Y[,Z]], each from 1 to 2^31 - 1",
                             option, text);
}
