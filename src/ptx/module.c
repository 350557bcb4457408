#include "base/file.h"
#include "ptx/syntax.h"

#include <string.h>

enum { BANNER_BYTES = 256 };

static void free_entry(void *data)
{
    FpvEntry *entry = data;
    g_free(entry->name);
    g_array_unref(entry->parameters);
    g_free(entry);
}

static void free_variable(void *data)
{
    FpvModuleVariable *variable = data;
    g_free(variable->name);
    g_free(variable->points_to);
    g_free(variable);
}

static void free_routine(void *data)
{
    FpvRoutine *routine = data;
    g_free(routine->name);
    g_array_unref(routine->results);
    g_array_unref(routine->parameters);
    g_free(routine);
}

void fpv_module_free(FpvModule *module)
{
    if (!module)
        return;
    g_free(module->text);
    g_ptr_array_unref(module->entries);
    g_ptr_array_unref(module->variables);
    g_hash_table_unref(module->routines);
    g_hash_table_unref(module->aliases);
    g_hash_table_unref(module->declarations);
    g_hash_table_unref(module->files);
    g_clear_pointer(&module->symbols, g_hash_table_unref);
    g_array_unref(module->breaks);
    g_free(module);
}

static char *token_text(FpvToken token)
{
    return g_strndup(token.text, token.length);
}

/* Passes over braces and what they hold, noting each statement that starts where another has ended. */
static void skim_block(FpvModule *module, FpvLexer *lexer)
{
    int depth = 1, ended_line = 0;
    for (fpv_lex_expect(lexer, "{"); depth > 0; fpv_lex_next(lexer)) {
        if (lexer->token.kind == FPV_TOKEN_END) {
            fpv_lex_expected(lexer, "'}'");
            return;
        }
        if (lexer->token.line == ended_line && !fpv_lex_at(lexer, '}')) {
            g_array_append_val(module->breaks, lexer->token.text);
            ended_line = 0;
        }
        if (fpv_lex_at(lexer, ';'))
            ended_line = lexer->token.line;
        depth += fpv_lex_at(lexer, '{') - fpv_lex_at(lexer, '}');
        if (depth > FPV_PTX_NESTING_LIMIT)
            fpv_lex_fail(lexer, FPV_ERROR_INPUT, "braces nest deeper than the limit of %d",
                         FPV_PTX_NESTING_LIMIT);
    }
}

static GArray *read_parameters(FpvLexer *lexer)
{
    GArray *parameters = g_array_new(FALSE, FALSE, sizeof(FpvDeclaration));
    if (!fpv_lex_accept(lexer, "(") || fpv_lex_accept(lexer, ")"))
        return parameters;
    do {
        FpvDeclaration head = fpv_read_declaration_head(lexer);
        FpvDeclaration parameter = fpv_read_declarator(lexer, &head);
        if (parameter.space != FPV_SPACE_PARAM && parameter.space != FPV_SPACE_GENERIC)
            fpv_lex_fail(lexer, FPV_ERROR_INPUT, "a parameter must be a .param or a .reg");
        g_array_append_val(parameters, parameter);
    } while (fpv_lex_accept(lexer, ","));
    fpv_lex_expect(lexer, ")");
    return parameters;
}

/* Whether a directive leaves what a kernel computes, and how it is launched, as they are. */
static bool only_tunes(FpvToken name)
{
    static const char *const names[] = { ".maxnreg",  ".minnctapersm", ".maxnctapersm",        ".pragma",
                                         ".noreturn", ".abi_preserve", ".abi_preserve_control" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (fpv_token_is(name, names[i]))
            return true;
    return false;
}

/* .maxntid and its kin: a name and up to three numbers. */
static void read_tuning(FpvLexer *lexer, FpvRoutine *routine)
{
    FpvToken name = fpv_lex_next(lexer);
    unsigned values[3] = { 1, 1, 1 };
    if (fpv_token_is(name, ".pragma"))
        fpv_lex_skip_past(lexer, ";");
    for (int i = 0; i < 3 && lexer->token.kind == FPV_TOKEN_NUMBER; i++) {
        values[i] = fpv_lex_count(lexer, G_MAXUINT16, "a launch bound");
        fpv_lex_accept(lexer, ",");
    }
    if (fpv_token_is(name, ".maxntid"))
        routine->max_threads = MIN((uint64_t)values[0] * values[1] * values[2], G_MAXINT);
    else if (fpv_token_is(name, ".reqntid"))
        memcpy(routine->required_threads, values, sizeof values);
    else if (fpv_token_is(name, ".reqnctapercluster"))
        memcpy(routine->clusters.required, values, sizeof values);
    else if (fpv_token_is(name, ".maxclusterrank"))
        routine->clusters.max_blocks = values[0];
    else if (fpv_token_is(name, ".explicitcluster"))
        routine->clusters.is_explicit = true;
    else if (!only_tunes(name))
        routine->refused = name;
}

static void add_entry(FpvModule *module, FpvLexer *lexer, const FpvRoutine *routine)
{
    FpvEntry *entry = g_new(FpvEntry, 1);
    *entry = (FpvEntry){ g_strdup(routine->name), fpv_parameters_new(), routine->clusters };
    g_ptr_array_add(module->entries, entry);
    size_t end_bytes = 0;
    FPV_EACH_IN(const FpvDeclaration, declared, routine->parameters) {
        FpvParameter parameter = {
            .name = token_text(declared->name),
            .offset_bytes = fpv_align_up(end_bytes, declared->align_bytes),
            .size_bytes = declared->size_bytes,
            .type = declared->type ? declared->type->type : FPV_U64,
            .is_aggregate = declared->is_array || declared->lanes > 1,
            .is_untyped = !declared->type || declared->type->modifiers & FPV_MOD_UNTYPED,
        };
        end_bytes = parameter.offset_bytes + parameter.size_bytes;
        g_array_append_val(entry->parameters, parameter);
    }
    if (end_bytes > FPV_PARAMETER_LIMIT_BYTES)
        fpv_lex_fail(lexer, FPV_ERROR_INPUT, "the parameters of %s pass the limit of %d bytes", routine->name,
                     FPV_PARAMETER_LIMIT_BYTES);
}

static void read_routine(FpvModule *module, FpvLexer *lexer, bool is_kernel)
{
    FpvRoutine *routine = g_new0(FpvRoutine, 1);
    routine->is_kernel = is_kernel;
    routine->results = read_parameters(lexer);
    routine->name = token_text(fpv_lex_word(lexer));
    routine->parameters = read_parameters(lexer);
    while (lexer->token.kind == FPV_TOKEN_DIRECTIVE)
        read_tuning(lexer, routine);

    const FpvRoutine *earlier = g_hash_table_lookup(module->routines, routine->name);
    routine->number = earlier ? earlier->number : g_hash_table_size(module->routines);
    routine->has_body = !fpv_lex_accept(lexer, ";") && !lexer->error;
    if (earlier && earlier->has_body) {
        if (routine->has_body)
            fpv_lex_fail(lexer, FPV_ERROR_INPUT, "%s is defined twice", routine->name);
        free_routine(routine);
        return;
    }
    g_hash_table_replace(module->routines, routine->name, routine);
    if (!routine->has_body)
        return;
    routine->body = *lexer;
    if (is_kernel)
        add_entry(module, lexer, routine);
    skim_block(module, lexer);
}

static char *first_name_in_initialiser(const FpvDeclaration *declaration)
{
    if (!declaration->has_initialiser)
        return NULL;
    FpvLexer lexer = declaration->initialiser;
    while (fpv_lex_accept(&lexer, "{") || fpv_lex_accept(&lexer, "generic") || fpv_lex_accept(&lexer, "("))
        continue;
    g_clear_error(&lexer.error);
    return lexer.token.kind == FPV_TOKEN_WORD ? token_text(lexer.token) : NULL;
}

static void add_variable(FpvModule *module, FpvLexer *lexer, FpvDeclaration declaration)
{
    g_autofree char *name = token_text(declaration.name);
    const FpvDeclaration *earlier = g_hash_table_lookup(module->declarations, name);
    if (earlier && declaration.is_extern)
        return;
    if (earlier && !earlier->is_extern)
        fpv_lex_fail(lexer, FPV_ERROR_INPUT, "%s is defined twice", name);
    declaration.number = earlier ? earlier->number : g_hash_table_size(module->declarations);
    g_hash_table_insert(module->declarations, g_strdup(name), g_memdup2(&declaration, sizeof declaration));
    if (declaration.is_extern ||
        (declaration.space != FPV_SPACE_GLOBAL && declaration.space != FPV_SPACE_CONST))
        return;
    FpvModuleVariable variable = {
        g_steal_pointer(&name),  declaration.space,
        declaration.size_bytes,  first_name_in_initialiser(&declaration),
        declaration.align_bytes, declaration.type ? declaration.type->type : FPV_U8
    };
    g_ptr_array_add(module->variables, g_memdup2(&variable, sizeof variable));
}

static void read_variables(FpvModule *module, FpvLexer *lexer, bool is_extern)
{
    FpvDeclaration head = fpv_read_declaration_head(lexer);
    head.is_extern = is_extern;
    do
        add_variable(module, lexer, fpv_read_declarator(lexer, &head));
    while (fpv_lex_accept(lexer, ","));
    fpv_lex_expect(lexer, ";");
}

static char *read_string(FpvLexer *lexer)
{
    if (lexer->token.kind != FPV_TOKEN_STRING) {
        fpv_lex_expected(lexer, "a string");
        return g_strdup("");
    }
    FpvToken token = fpv_lex_next(lexer);
    g_autofree char *escaped = g_strndup(token.text + 1, token.length - 2);
    return g_strcompress(escaped);
}

/* .file 1 "path" [, time, size], or with the folder and the name apart. */
static void read_file(FpvModule *module, FpvLexer *lexer)
{
    unsigned number = fpv_lex_count(lexer, G_MAXINT, "a file's number");
    g_autofree char *first = read_string(lexer);
    g_autofree char *second = lexer->token.kind == FPV_TOKEN_STRING ? read_string(lexer) : NULL;
    g_autofree char *path =
        second && g_path_is_absolute(second) ? g_strdup(second) : g_build_filename(first, second, NULL);
    g_hash_table_insert(module->files, GUINT_TO_POINTER(number), (void *)g_intern_string(path));
    while (fpv_lex_accept(lexer, ","))
        fpv_lex_next(lexer);
}

static void read_target(FpvModule *module, FpvLexer *lexer)
{
    do {
        FpvToken word = fpv_lex_word(lexer);
        module->is_nvcc_debug |=
            fpv_token_is(word, "debug") && g_strstr_len(module->text, BANNER_BYTES, "NVIDIA NVVM Compiler");
        if (word.length > 3 && !strncmp(word.text, "sm_", 3))
            module->target = MIN(g_ascii_strtoull(word.text + 3, NULL, 10), G_MAXINT);
    } while (fpv_lex_accept(lexer, ","));
}

static void read_alias(FpvModule *module, FpvLexer *lexer)
{
    char *alias = token_text(fpv_lex_word(lexer));
    fpv_lex_expect(lexer, ",");
    g_hash_table_insert(module->aliases, alias, token_text(fpv_lex_word(lexer)));
    fpv_lex_expect(lexer, ";");
}

static void read_statement(FpvModule *module, FpvLexer *lexer)
{
    bool is_extern = fpv_lex_accept(lexer, ".extern");
    while (fpv_lex_accept(lexer, ".visible") || fpv_lex_accept(lexer, ".weak") ||
           fpv_lex_accept(lexer, ".common"))
        continue;
    if (fpv_at_declaration(lexer)) {
        read_variables(module, lexer, is_extern);
    } else if (fpv_lex_accept(lexer, ".entry")) {
        read_routine(module, lexer, true);
    } else if (fpv_lex_accept(lexer, ".func")) {
        read_routine(module, lexer, false);
    } else if (fpv_lex_accept(lexer, ".file")) {
        read_file(module, lexer);
    } else if (fpv_lex_accept(lexer, ".target")) {
        read_target(module, lexer);
    } else if (fpv_lex_accept(lexer, ".alias")) {
        read_alias(module, lexer);
    } else if (fpv_lex_accept(lexer, ".pragma")) {
        fpv_lex_skip_past(lexer, ";");
    } else if (fpv_lex_accept(lexer, ".section")) {
        fpv_lex_next(lexer);
        skim_block(module, lexer);
    } else if (fpv_lex_accept(lexer, ".address_size")) {
        if (!fpv_lex_accept(lexer, "64"))
            fpv_lex_fail(lexer, FPV_ERROR_UNSUPPORTED, "only .address_size 64 is supported");
    } else if (fpv_token_is(lexer->token, ".loc")) {
        for (int line = lexer->token.line; lexer->token.kind != FPV_TOKEN_END && lexer->token.line == line;)
            fpv_lex_next(lexer);
    } else {
        fpv_lex_expected(lexer, "a kernel, a function or a variable");
    }
}

FpvModule *fpv_module_parse(const char *file_name, const char *text, size_t length, GError **error)
{
    if (length > FPV_PTX_LIMIT_BYTES)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s: the PTX is larger than the limit of 64 MiB",
                             file_name);
    while (length && !text[length - 1]) /* NVRTC counts the terminator, and people save it */
        length--;
    if (length && memchr(text, 0, length))
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "%s: not PTX text: it holds NUL bytes, as a cubin or UTF-16 does", file_name);
    size_t mark_bytes = fpv_byte_order_mark_length(text, length);
    g_autoptr(FpvModule) module = g_new0(FpvModule, 1);
    module->file_name = g_intern_string(file_name);
    module->text = g_strndup(length ? text + mark_bytes : "", length - mark_bytes);
    module->entries = g_ptr_array_new_with_free_func(free_entry);
    module->variables = g_ptr_array_new_with_free_func(free_variable);
    module->routines = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_routine);
    module->aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    module->declarations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    module->files = g_hash_table_new(NULL, NULL);
    module->breaks = g_array_new(FALSE, FALSE, sizeof(const char *));
    FpvLexer lexer = fpv_lexer_start(module->file_name, module->text);
    fpv_lex_expect(&lexer, ".version");
    fpv_lex_literal(&lexer);
    while (lexer.token.kind != FPV_TOKEN_END)
        read_statement(module, &lexer);
    if (lexer.error) {
        g_propagate_error(error, lexer.error);
        return NULL;
    }
    return g_steal_pointer(&module);
}
