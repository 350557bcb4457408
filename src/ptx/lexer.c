#include "ptx/lexer.h"

#include <string.h>

static bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

static const char *skip_blanks(const char *at, int *line)
{
    for (;;) {
        if (*at == '\n')
            ++*line;
        if (g_ascii_isspace(*at)) {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/'); at++)
                *line += *at == '\n';
            at += *at ? 2 : 0;
        } else {
            return at;
        }
    }
}

static const char *end_of_name(const char *at, bool takes_dots)
{
    for (at++;; at++) {
        if (at[0] == ':' && at[1] == ':')
            at++;
        else if (!is_name_character(*at) && !(takes_dots && *at == '.'))
            return at;
    }
}

static const char *end_of_number(const char *at)
{
    bool is_decimal = !(at[0] == '0' && g_ascii_isalpha(at[1]) && g_ascii_tolower(at[1]) != 'e');
    while (g_ascii_isalnum(*at) || *at == '.' ||
           (is_decimal && (*at == '+' || *at == '-') && g_ascii_tolower(at[-1]) == 'e'))
        at++;
    return at;
}

/* NULL if the string is still open at the end of its line. */
static const char *end_of_string(const char *at)
{
    for (at++; *at != '"'; at++) {
        at += *at == '\\';
        if (!*at || *at == '\n')
            return NULL;
    }
    return at + 1;
}

FpvToken fpv_lex_next(FpvLexer *lexer)
{
    FpvToken current = lexer->token, *token = &lexer->token;
    if (lexer->error)
        return current;
    const char *at = skip_blanks(token->text + token->length, &token->line), *end = at + 1;
    token->text = at;
    if (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1]))) {
        token->kind = FPV_TOKEN_NUMBER;
        end = end_of_number(at);
    } else if (is_name_character(*at) || *at == '%') {
        token->kind = FPV_TOKEN_WORD;
        end = end_of_name(at, true);
    } else if (*at == '.') {
        token->kind = FPV_TOKEN_DIRECTIVE;
        end = end_of_name(at, false);
    } else if (*at == '"') {
        token->kind = FPV_TOKEN_STRING;
        end = end_of_string(at);
    } else if (!*at) {
        token->kind = FPV_TOKEN_END;
        end = at;
    } else {
        token->kind = FPV_TOKEN_MARK;
    }
    if (!end)
        fpv_lex_fail(lexer, FPV_ERROR_INPUT, "a string has no closing quote");
    else if (*at && !g_ascii_isgraph(*at))
        fpv_lex_fail(lexer, FPV_ERROR_INPUT, "the byte 0x%02x is not PTX", (unsigned char)*at);
    else
        token->length = end - at;
    return current;
}

FpvLexer fpv_lexer_start(const char *file_name, const char *text)
{
    FpvLexer lexer = { .token = { .line = 1, .text = text }, .file_name = file_name };
    fpv_lex_next(&lexer);
    return lexer;
}

bool fpv_lex_fail(FpvLexer *lexer, FpvErrorCode code, const char *format, ...)
{
    if (lexer->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FpvPlace place = lexer->place.file ? lexer->place : (FpvPlace){ lexer->file_name, lexer->token.line };
    lexer->token.kind = FPV_TOKEN_END;
    lexer->token.length = 0;
    return fpv_fail(&lexer->error, code, "%s:%d: %s", place.file, place.line, cause);
}

bool fpv_lex_expected(FpvLexer *lexer, const char *what)
{
    if (lexer->token.kind == FPV_TOKEN_END)
        return fpv_lex_fail(lexer, FPV_ERROR_INPUT, "expected %s, but the PTX ends", what);
    g_autofree char *found = g_utf8_make_valid(lexer->token.text, MIN(lexer->token.length, 200));
    return fpv_lex_fail(lexer, FPV_ERROR_INPUT, "expected %s in the PTX, not '%s'", what, found);
}

bool fpv_token_is(FpvToken token, const char *text)
{
    return *token.text == *text && strlen(text) == token.length && !memcmp(token.text, text, token.length);
}

bool fpv_lex_accept(FpvLexer *lexer, const char *text)
{
    if (!fpv_token_is(lexer->token, text))
        return false;
    fpv_lex_next(lexer);
    return true;
}

bool fpv_lex_expect(FpvLexer *lexer, const char *text)
{
    if (fpv_lex_accept(lexer, text))
        return true;
    g_autofree char *quoted = g_strdup_printf("'%s'", text);
    return fpv_lex_expected(lexer, quoted);
}

FpvToken fpv_lex_word(FpvLexer *lexer)
{
    if (lexer->token.kind != FPV_TOKEN_WORD)
        fpv_lex_expected(lexer, "a name");
    return fpv_lex_next(lexer);
}

void fpv_lex_skip_past(FpvLexer *lexer, const char *mark)
{
    while (lexer->token.kind != FPV_TOKEN_END && !fpv_lex_at(lexer, *mark))
        fpv_lex_next(lexer);
    fpv_lex_expect(lexer, mark);
}
