/* The statements of a function: scopes, declarations, labels and source lines. */
#include "ptx/linker.h"

#include <stdlib.h>
#include <string.h>

/* Through symbolic links where the path exists, since a toolkit goes by several names. */
static char *resolve_path(const char *path)
{
    char *real = g_path_is_absolute(path) ? realpath(path, NULL) : NULL;
    return real ? real : g_canonicalize_filename(path, "/");
}

static bool is_header(FpvLinker *linker, const char *file)
{
    void *known;
    if (g_hash_table_lookup_extended(linker->is_header, file, NULL, &known))
        return known;
    g_autofree char *path = resolve_path(file);
    /* Triton, Numba and CuPy inline code from their own Python packages. */
    bool found = strstr(path, "/site-packages/") || strstr(path, "/dist-packages/");
    for (const char *const *folder = linker->options.header_folders; folder && *folder && !found; folder++) {
        g_autofree char *prefix = resolve_path(*folder);
        found = g_path_is_absolute(file) && g_str_has_prefix(path, prefix) && path[strlen(prefix)] == '/';
    }
    g_hash_table_insert(linker->is_header, (void *)file, GINT_TO_POINTER(found));
    return found;
}

/* Reads "file line column". *key names that position among the inlined ones. */
static FpvPlace read_position(FpvLinker *linker, char **key)
{
    unsigned numbers[3];
    for (int i = 0; i < 3; i++)
        numbers[i] = fpv_lex_count(&linker->lexer, G_MAXINT, "a position in .loc");
    *key = g_strdup_printf("%u %u %u", numbers[0], numbers[1], numbers[2]);
    const char *file = g_hash_table_lookup(linker->module->files, GUINT_TO_POINTER(numbers[0]));
    return (FpvPlace){ numbers[1] ? file : NULL, (int)numbers[1] };
}

static bool is_users(FpvLinker *linker, FpvPlace place)
{
    return place.file && !is_header(linker, place.file);
}

bool fpv_routine_is_users(FpvLinker *linker, const FpvRoutine *routine)
{
    FpvLexer ahead = routine->body;
    while (ahead.token.kind != FPV_TOKEN_END && !fpv_lex_at(&ahead, '}') && !fpv_lex_accept(&ahead, ".loc"))
        fpv_lex_next(&ahead);
    const unsigned number = (unsigned)fpv_lex_count(&ahead, G_MAXINT, "a file in .loc");
    const char *file =
        ahead.error ? NULL : g_hash_table_lookup(linker->module->files, GUINT_TO_POINTER(number));
    g_clear_error(&ahead.error);
    return is_users(linker, (FpvPlace){ .file = file });
}

/* What a position comes to, through inlining. */
typedef struct {
    FpvPlace place;
    bool is_of_generator;
} Resolved;

static Resolved resolve_alone(FpvLinker *linker, FpvPlace place)
{
    return (Resolved){ place, place.file && strstr(place.file, "/curand_") && is_header(linker, place.file) };
}

/* The user's line at which a header's code was inlined. A chain of inlining comes outermost first. */
static Resolved read_inlined_at(FpvLinker *linker)
{
    g_autofree char *key = NULL;
    FpvPlace caller = read_position(linker, &key);
    const Resolved *resolved = g_hash_table_lookup(linker->inlined_places, key);
    return is_users(linker, caller) || !resolved ? resolve_alone(linker, caller) : *resolved;
}

/* Line 0, and a header's line that names no caller, leave the user's last line in force. */
static void read_loc(FpvLinker *linker)
{
    FpvLexer *lexer = &linker->lexer;
    char *key;
    const FpvPlace own = read_position(linker, &key);
    Resolved resolved = resolve_alone(linker, own);
    while (fpv_lex_accept(lexer, ",")) {
        if (fpv_lex_accept(lexer, "inlined_at")) {
            const Resolved caller = read_inlined_at(linker);
            if (!is_users(linker, own))
                resolved = (Resolved){ caller.place, resolved.is_of_generator || caller.is_of_generator };
        } else if (fpv_lex_expect(lexer, "function_name")) {
            fpv_lex_next(lexer);
            if (fpv_lex_at(lexer, '+'))
                fpv_lex_integer(lexer);
        }
    }
    g_hash_table_insert(linker->inlined_places, key, g_memdup2(&resolved, sizeof resolved));
    const FpvPlace place = resolved.place;
    /* A kernel that lies in a header has no caller to stand in. */
    if (is_users(linker, place) ||
        (place.file && linker->body->routine->is_kernel && !linker->has_user_place))
        linker->statement.place = place;
    linker->has_user_place |= is_users(linker, place);
    linker->has_loc |= own.file != NULL;
    if (!own.file)
        return;
    linker->statement.is_of_groups = strstr(own.file, "/cooperative_groups") && is_header(linker, own.file);
    linker->statement.is_of_generator = resolved.is_of_generator;
}

static void read_declarations(FpvLinker *linker)
{
    FpvDeclaration head = fpv_read_declaration_head(&linker->lexer);
    do {
        FpvDeclaration declaration = fpv_read_declarator(&linker->lexer, &head);
        fpv_names_declare(linker, &declaration);
    } while (fpv_lex_accept(&linker->lexer, ","));
    fpv_lex_expect(&linker->lexer, ";");
}

static bool at_label(FpvLexer ahead)
{
    if (ahead.token.kind != FPV_TOKEN_WORD)
        return false;
    fpv_lex_next(&ahead);
    g_clear_error(&ahead.error);
    return fpv_lex_at(&ahead, ':');
}

static void read_label(FpvLinker *linker)
{
    FpvLexer *lexer = &linker->lexer;
    FpvToken name = fpv_lex_next(lexer);
    fpv_lex_next(lexer);
    if (fpv_lex_accept(lexer, ".callprototype") || fpv_lex_accept(lexer, ".calltargets")) {
        fpv_lex_skip_past(lexer, ";"); /* an indirect call may reach whatever fits its arguments */
    } else if (fpv_lex_accept(lexer, ".branchtargets")) {
        FpvPtxSymbol *symbol = fpv_names_add(linker, name, FPV_SYMBOL_LABEL_LIST);
        if (!lexer->error)
            symbol->list = *lexer;
        do
            fpv_lex_word(lexer);
        while (fpv_lex_accept(lexer, ","));
        fpv_lex_expect(lexer, ";");
    } else {
        FpvOperand label = fpv_program_new_label(linker->program);
        fpv_names_add(linker, name, FPV_SYMBOL_LABEL)->value = label;
        fpv_emit_label(&linker->out, label);
    }
}

/* Places what comes next, for instructions and for messages. */
static void note_position(FpvLinker *linker)
{
    FpvToken token = linker->lexer.token;
    FpvPlace in_ptx = { linker->module->file_name, token.line };
    if (!g_hash_table_size(linker->module->files) || (linker->body->routine->is_kernel && !linker->has_loc))
        linker->statement.place = in_ptx;
    linker->statement.ptx_line = fpv_module_normalised_line(linker->module, token);
    linker->lexer.place = linker->statement.place.file ? linker->statement.place : linker->body->call_place;
    if (!linker->lexer.place.file)
        linker->lexer.place = in_ptx;
}

static void read_block(FpvLinker *linker, bool is_from_module)
{
    FpvLexer *lexer = &linker->lexer;
    fpv_lex_expect(lexer, "{");
    while (lexer->token.kind != FPV_TOKEN_END && !fpv_lex_at(lexer, '}')) {
        if (is_from_module)
            note_position(linker);
        if (fpv_lex_at(lexer, '{')) {
            fpv_names_open(linker);
            read_block(linker, is_from_module);
            fpv_names_close(linker);
        } else if (fpv_lex_accept(lexer, ".loc")) {
            read_loc(linker);
        } else if (fpv_lex_accept(lexer, ".pragma")) {
            fpv_lex_skip_past(lexer, ";");
        } else if (lexer->token.kind == FPV_TOKEN_DIRECTIVE) {
            read_declarations(linker);
        } else if (at_label(*lexer)) {
            read_label(linker);
        } else if (!fpv_lex_accept(lexer, ";")) {
            fpv_decode_instruction(linker);
        }
    }
    fpv_lex_expect(lexer, "}");
}

void fpv_decode_text(FpvLinker *linker, const char *text)
{
    if (linker->lexer.error)
        return;
    FpvLexer outer = linker->lexer;
    linker->lexer = fpv_lexer_start(outer.file_name, text);
    linker->lexer.place = outer.place;
    read_block(linker, false);
    outer.error = linker->lexer.error;
    if (outer.error)
        outer.token = (FpvToken){ .text = "" };
    linker->lexer = outer;
}

static void declare_kernel_parameters(FpvLinker *linker, const GArray *declarations)
{
    for (unsigned i = 0; i < declarations->len; i++) {
        const FpvDeclaration *declaration = &g_array_index(declarations, FpvDeclaration, i);
        size_t offset_bytes = g_array_index(linker->program->parameters, FpvParameter, i).offset_bytes;
        FpvPtxSymbol *symbol = fpv_names_add(linker, declaration->name, FPV_SYMBOL_ADDRESS);
        symbol->declaration = *declaration;
        symbol->declaration.space = FPV_SPACE_PARAM;
        symbol->value = fpv_immediate(fpv_region_start(FPV_REGION_PARAMETERS) + offset_bytes, 64);
    }
}

static void declare_passed(FpvLinker *linker, GPtrArray *list, const GArray *declarations, bool are_results)
{
    FPV_EACH_IN(const FpvDeclaration, declaration, declarations) {
        FpvPtxSymbol *symbol = fpv_names_declare(linker, declaration);
        if (symbol->kind == FPV_SYMBOL_REGISTER && symbol->value.bits > 1 && declaration->lanes == 1) {
            symbol->passed = fpv_passed_new(linker, symbol->value.bits / 8);
            symbol->value = fpv_passed_piece(linker, symbol->passed, 0, symbol->value.bits, are_results);
        } else if (symbol->kind != FPV_SYMBOL_PASSED) {
            fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED,
                         "the parameter %.*s has a type that is not supported",
                         FPV_TOKEN_FORMAT(declaration->name));
        }
        symbol->is_formal = !are_results;
        g_ptr_array_add(list, symbol->passed);
    }
}

void fpv_decode_body(FpvLinker *linker, FpvBody *body)
{
    const FpvRoutine *routine = body->routine;
    linker->lexer = routine->body;
    linker->body = body;
    linker->out = (FpvEmitter){ linker->program, body->code, .original = &linker->statement };
    linker->statement.place = (FpvPlace){ 0 };
    linker->has_user_place = linker->has_loc = false;
    linker->statement.is_of_groups = linker->statement.is_of_generator = false;
    body->first_register = linker->program->register_bits->len;
    fpv_names_open(linker);
    if (routine->is_kernel) {
        declare_kernel_parameters(linker, routine->parameters);
    } else {
        declare_passed(linker, body->parameters, routine->parameters, false);
        declare_passed(linker, body->results, routine->results, true);
    }
    fpv_names_open(linker);
    read_block(linker, true);
    fpv_emit(&linker->out, routine->is_kernel ? FPV_OP_EXIT : FPV_OP_RET, FPV_U32, FPV_NO_OPERAND, 0, NULL);
    fpv_names_resolve_labels(linker);
    fpv_split_depot(linker, body);
    body->end_register = linker->program->register_bits->len;

    linker->names = NULL;
    g_ptr_array_set_size(linker->all_names, 0);
    g_array_set_size(linker->label_uses, 0);
    g_hash_table_remove_all(linker->inlined_places);
}
