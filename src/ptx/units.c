#include "ptx/units.h"

#include "base/demangle.h"
#include "ptx/outline.h"
#include "ptx/syntax.h"

#include <string.h>

typedef struct {
    char *text, *scope;
    GArray *statements;  /* FpvStatement */
    GHashTable *renamed; /* name -> name */
} Unit;

typedef struct {
    Unit *units;
    unsigned count;
    GHashTable *chosen;   /* a name that units share -> the FpvStatement that defines it for all */
    GHashTable *repeated; /* those of them with more definitions */
    GHashTable *taken;    /* names of functions, and identities of variables */
    GHashTable *symbols;  /* as in FpvModule */
} Joining;

static void clear_joining(Joining *joining)
{
    for (Unit *unit = joining->units; unit < joining->units + joining->count; unit++) {
        g_free(unit->text);
        g_free(unit->scope);
        g_array_unref(unit->statements);
        g_hash_table_unref(unit->renamed);
    }
    g_free(joining->units);
    g_hash_table_unref(joining->chosen);
    g_hash_table_unref(joining->repeated);
    g_hash_table_unref(joining->taken);
    g_hash_table_unref(joining->symbols);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Joining, clear_joining)

static void free_symbol(void *symbol)
{
    g_free(((FpvUnitSymbol *)symbol)->name);
    g_free(symbol);
}

static char *symbol_key(const char *name, unsigned unit)
{
    g_autofree char *unmarked = fpv_ptx_unmarked_name(name);
    return g_str_equal(unmarked, name) ? g_strdup(name) : g_strdup_printf("%u %s", unit, unmarked);
}

const FpvUnitSymbol *fpv_module_find_symbol(const FpvModule *module, const char *name, unsigned unit)
{
    g_autofree char *key = symbol_key(name, unit);
    return module->symbols ? g_hash_table_lookup(module->symbols, key) : NULL;
}

/* As a linker does: the first that is not weak, or else the first. */
static void choose_definitions(Joining *joining, const Unit *unit)
{
    FPV_EACH_IN(FpvStatement, statement, unit->statements) {
        if (!statement->is_definition || statement->linkage == FPV_LINKAGE_PRIVATE)
            continue;
        const FpvStatement *earlier = g_hash_table_lookup(joining->chosen, statement->name);
        if (earlier)
            g_hash_table_add(joining->repeated, statement->name);
        if (!earlier || (earlier->linkage == FPV_LINKAGE_WEAK && statement->linkage != FPV_LINKAGE_WEAK))
            g_hash_table_insert(joining->chosen, statement->name, statement);
    }
}

static bool is_superseded(const Joining *joining, const FpvStatement *statement)
{
    return statement->is_definition && statement->linkage == FPV_LINKAGE_WEAK &&
           g_hash_table_lookup(joining->chosen, statement->name) != statement;
}

/* The mangled name of `identity` within a namespace, with all that cannot be in a name made plain. */
static char *name_in_scope(const char *scope, const char *identity)
{
    g_autofree char *scoped = g_strconcat(scope, "::", identity, NULL);
    g_auto(GStrv) parts = g_strsplit(scoped, "::", -1);
    GString *name = g_string_new("_ZN");
    for (char **part = parts; *part; part++) {
        const char *lead = !**part || g_ascii_isdigit(**part) ? "_" : "";
        g_strcanon(*part, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
        g_string_append_printf(name, "%zu%s%s", strlen(lead) + strlen(*part), lead, *part);
    }
    return g_string_free(g_string_append_c(name, 'E'), false);
}

/* `attempt` counts the names that were taken. */
static char *propose_name(const Joining *joining, const Unit *unit, const FpvStatement *statement,
                          unsigned attempt)
{
    /* A dollar is nvcc's, for strings and constant temporaries, which each build numbers in its own way. */
    if (statement->kind == FPV_STATEMENT_ROUTINE || strchr(statement->name, '$'))
        return attempt ? g_strdup_printf("%s$%u", statement->name, attempt) : g_strdup(statement->name);
    g_autofree char *unmarked = fpv_ptx_unmarked_name(statement->name);
    g_autofree char *identity = fpv_variable_identity(unmarked),
                    *own = fpv_variable_identity(statement->name);
    if (attempt == 0 && (joining->count == 1 || statement->linkage != FPV_LINKAGE_PRIVATE))
        return g_strdup(g_str_equal(identity, own) ? statement->name : unmarked);
    g_autofree char *scope = attempt ? g_strdup_printf("%s_%u", unit->scope, attempt + 1) : NULL;
    return name_in_scope(scope ? scope : unit->scope, identity);
}

/* Units know a name that they share by its spelling, so that stays. */
static void name_definitions(Joining *joining, unsigned number, bool are_private)
{
    const Unit *unit = &joining->units[number];
    FPV_EACH_IN(const FpvStatement, statement, unit->statements) {
        if (!statement->is_definition || is_superseded(joining, statement) ||
            (statement->linkage == FPV_LINKAGE_PRIVATE) != are_private)
            continue;
        const bool is_fixed =
            !are_private && (joining->count > 1 || statement->kind == FPV_STATEMENT_ROUTINE);
        g_autofree char *name = NULL;
        for (unsigned attempt = 0; !name; attempt++) {
            name = is_fixed ? g_strdup(statement->name) : propose_name(joining, unit, statement, attempt);
            char *claim =
                statement->kind == FPV_STATEMENT_ROUTINE ? g_strdup(name) : fpv_variable_identity(name);
            if (!g_hash_table_add(joining->taken, claim) && !is_fixed)
                g_clear_pointer(&name, g_free);
        }
        const FpvUnitSymbol symbol = { g_strdup(name), number };
        g_hash_table_insert(joining->symbols, symbol_key(statement->name, number),
                            g_memdup2(&symbol, sizeof symbol));
        if (!g_str_equal(name, statement->name))
            g_hash_table_insert(unit->renamed, statement->name, g_steal_pointer(&name));
    }
}

static void append_line_breaks(GString *out, const char *start, const char *end)
{
    for (const char *c = start; c < end; c++)
        if (*c == '\n')
            g_string_append_c(out, '\n');
}

/* Copies text from `start`, which is between tokens, to `end`, or to its end if that is NULL. */
static void append_renamed(GString *out, const Unit *unit, const char *start, const char *end,
                           unsigned first_file)
{
    g_autoptr(GString) word = g_string_new(NULL);
    FpvLexer lexer = fpv_lexer_start("", first_file || g_hash_table_size(unit->renamed) ? start : "");
    for (bool file_follows = false; lexer.token.kind != FPV_TOKEN_END && (!end || lexer.token.text < end);) {
        const FpvToken token = fpv_lex_next(&lexer);
        const char *replacement = NULL;
        if (token.kind == FPV_TOKEN_WORD) {
            g_string_append_len(g_string_truncate(word, 0), token.text, (gssize)token.length);
            replacement = g_hash_table_lookup(unit->renamed, word->str);
        } else if (token.kind == FPV_TOKEN_NUMBER && file_follows) {
            g_string_printf(word, "%" G_GUINT64_FORMAT, first_file + g_ascii_strtoull(token.text, NULL, 10));
            replacement = word->str;
        }
        if (replacement) {
            g_string_append(g_string_append_len(out, start, token.text - start), replacement);
            start = token.text + token.length;
        }
        file_follows =
            fpv_token_is(token, ".loc") || fpv_token_is(token, ".file") || fpv_token_is(token, "inlined_at");
    }
    g_clear_error(&lexer.error);
    g_string_append_len(out, start, end ? end - start : -1);
}

/* Appends a unit with the lines that it had. Among the others it loses what they say already. On its own it
 * keeps all, and nvlink takes the definitions that we chose because those are no longer weak. */
static void append_unit(GString *out, const Joining *joining, unsigned number, bool is_among_others)
{
    const Unit *unit = &joining->units[number];
    const unsigned first_file = is_among_others ? number * FPV_FILES_PER_UNIT : 0;
    const char *start = unit->text;
    FPV_EACH_IN(const FpvStatement, statement, unit->statements) {
        const FpvStatement *chosen = statement->name && statement->linkage == FPV_LINKAGE_WEAK &&
                                             g_hash_table_contains(joining->repeated, statement->name)
                                         ? g_hash_table_lookup(joining->chosen, statement->name)
                                         : NULL;
        const bool is_chosen_here =
            chosen && chosen >= (FpvStatement *)(void *)unit->statements->data && chosen < statement_end;
        if (is_among_others &&
            (is_superseded(joining, statement) || (number && statement->kind == FPV_STATEMENT_HEADER))) {
            append_renamed(out, unit, start, statement->start, first_file);
            append_line_breaks(out, statement->start, statement->end);
            start = statement->end;
        } else if (!is_among_others && is_chosen_here && g_str_has_prefix(statement->start, ".weak")) {
            append_renamed(out, unit, start, statement->start, first_file);
            g_string_append(out, ".visible");
            start = statement->start + strlen(".weak");
        }
    }
    append_renamed(out, unit, start, NULL, first_file);
    g_string_append_c(out, '\n');
}

/* Lines must not move once the units are joined, so each of several is normalised before. */
static char *unit_text(const char *file_name, GBytes *ptx, bool normalises, GError **error)
{
    const char *text = g_bytes_get_data(ptx, NULL);
    if (!normalises)
        return g_strndup(text ? text : "", g_bytes_get_size(ptx));
    g_autoptr(FpvModule) module = fpv_module_parse(file_name, text, g_bytes_get_size(ptx), error);
    return module ? fpv_module_normalised_text(module) : NULL;
}

FpvModule *fpv_module_join(GBytes **ptx, GPtrArray *texts, const char *file_name, const FpvPtxUnit *units,
                           unsigned count, GError **error)
{
    g_auto(Joining)
        joining = { .units = g_new(Unit, count),
                    .chosen = g_hash_table_new(g_str_hash, g_str_equal),
                    .repeated = g_hash_table_new(g_str_hash, g_str_equal),
                    .taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                    .symbols = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_symbol) };
    for (unsigned i = 0; i < count; i++) {
        char *text = unit_text(file_name, units[i].ptx, texts && count > 1, error);
        if (!text)
            return NULL;
        joining.units[joining.count++] =
            (Unit){ text, g_path_get_basename(units[i].path), fpv_ptx_outline(text),
                    g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free) };
        choose_definitions(&joining, &joining.units[i]);
    }
    for (unsigned i = 0; i < 2 * count; i++)
        name_definitions(&joining, i % count, i >= count);
    GString *joined = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        if (texts && count > 1) {
            GString *own = g_string_new(NULL);
            append_line_breaks(own, joined->str, joined->str + joined->len);
            append_unit(own, &joining, i, false);
            g_ptr_array_add(texts, g_string_free(own, false));
        }
        append_unit(joined, &joining, i, true);
    }
    FpvModule *module = fpv_module_parse(file_name, joined->str, joined->len, error);
    *ptx = g_string_free_to_bytes(joined);
    if (module)
        module->symbols = g_hash_table_ref(joining.symbols);
    if (module && texts && count == 1)
        g_ptr_array_add(texts, fpv_module_normalised_text(module));
    return module;
}
