#include "ptx/outline.h"

#include "base/demangle.h"

#include <string.h>

static FpvLinkage read_linkage(FpvLexer *lexer)
{
    if (fpv_lex_accept(lexer, ".extern"))
        return FPV_LINKAGE_EXTERN;
    if (fpv_lex_accept(lexer, ".weak") || fpv_lex_accept(lexer, ".common"))
        return FPV_LINKAGE_WEAK;
    return fpv_lex_accept(lexer, ".visible") ? FPV_LINKAGE_VISIBLE : FPV_LINKAGE_PRIVATE;
}

static FpvStatementKind kind_of(FpvToken first)
{
    if (fpv_token_is(first, ".version") || fpv_token_is(first, ".target") ||
        fpv_token_is(first, ".address_size"))
        return FPV_STATEMENT_HEADER;
    if (fpv_token_is(first, ".func") || fpv_token_is(first, ".entry"))
        return FPV_STATEMENT_ROUTINE;
    return fpv_token_is(first, ".global") || fpv_token_is(first, ".const") || fpv_token_is(first, ".shared")
               ? FPV_STATEMENT_VARIABLE
               : FPV_STATEMENT_OTHER;
}

static void read_line(FpvStatement *statement, FpvLexer *lexer)
{
    for (const int line = lexer->token.line;
         lexer->token.kind != FPV_TOKEN_END && lexer->token.line == line;) {
        const FpvToken token = fpv_lex_next(lexer);
        statement->end = token.text + token.length;
    }
}

static void read_declaration(FpvStatement *statement, FpvLexer *lexer)
{
    const bool is_routine = statement->kind == FPV_STATEMENT_ROUTINE;
    for (int depth = 0; lexer->token.kind != FPV_TOKEN_END;) {
        const FpvToken token = fpv_lex_next(lexer);
        const char mark = token.kind == FPV_TOKEN_MARK ? *token.text : ' ';
        statement->end = token.text + token.length;
        depth += (mark == '(' || mark == '{') - (mark == ')' || mark == '}');
        if (depth > 0)
            continue;
        if (token.kind == FPV_TOKEN_WORD && !statement->name && statement->kind != FPV_STATEMENT_OTHER) {
            statement->name = g_strndup(token.text, token.length);
            statement->after_name = statement->end;
        } else if (is_routine && fpv_token_is(token, ".pragma")) {
            fpv_lex_skip_past(lexer, ";");
        } else if (mark == ';' || (is_routine && mark == '}')) {
            statement->is_definition =
                statement->name && (is_routine ? mark == '}' : statement->linkage != FPV_LINKAGE_EXTERN);
            return;
        }
    }
}

static void clear_statement(void *statement)
{
    g_free(((FpvStatement *)statement)->name);
}

GArray *fpv_ptx_outline(const char *text)
{
    GArray *statements = g_array_new(false, false, sizeof(FpvStatement));
    g_array_set_clear_func(statements, clear_statement);
    FpvLexer lexer = fpv_lexer_start("", text);
    while (lexer.token.kind != FPV_TOKEN_END && !fpv_token_is(lexer.token, ".section")) {
        FpvStatement statement = { .start = lexer.token.text, .end = lexer.token.text };
        statement.linkage = read_linkage(&lexer);
        statement.kind = kind_of(lexer.token);
        if (statement.kind == FPV_STATEMENT_HEADER || fpv_token_is(lexer.token, ".file") ||
            fpv_token_is(lexer.token, ".loc"))
            read_line(&statement, &lexer);
        else
            read_declaration(&statement, &lexer);
        g_array_append_val(statements, statement);
    }
    g_clear_error(&lexer.error);
    return statements;
}

/* Mangled namespaces. The units' names are ours and short, so the length has two digits, and a third before
 * them is the end of another name. */
static const struct {
    const char *start, *unmarked;
} namespaces[] = { { "_INTERNAL_", "20_INTERNAL_00000000_u" }, { "_GLOBAL__N__", "12_GLOBAL__N_1" } };

char *fpv_ptx_unmarked_name(const char *name)
{
    GString *unmarked = g_string_new(NULL);
    for (const char *c = fpv_after_static_prefix(name); *c;) {
        const size_t length =
            g_ascii_isdigit(c[0]) && g_ascii_isdigit(c[1]) ? 10 * (c[0] - '0') + c[1] - '0' : 0;
        const char *replacement = NULL;
        for (size_t i = 0; length && i < G_N_ELEMENTS(namespaces); i++)
            if (g_str_has_prefix(c + 2, namespaces[i].start) && strnlen(c + 2, length) == length)
                replacement = namespaces[i].unmarked;
        g_string_append_len(unmarked, replacement ? replacement : c, replacement ? -1 : 1);
        c += replacement ? 2 + length : 1;
    }
    return g_string_free(unmarked, false);
}
