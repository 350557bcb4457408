/* PTX text as tokens. The first error sticks and ends the text, so a parser need only check at the
 * head of its loops and when it is done. */
#pragma once

#include "base/error.h"
#include "ir/program.h"

typedef enum {
    FPV_TOKEN_END,
    FPV_TOKEN_WORD,      /* a name with whatever is dotted onto it: ld.shared::cta.f32, %tid.x */
    FPV_TOKEN_DIRECTIVE, /* one dotted word: .reg */
    FPV_TOKEN_NUMBER,
    FPV_TOKEN_STRING, /* with its quotes */
    FPV_TOKEN_MARK,   /* one character of punctuation */
} FpvTokenKind;

typedef struct {
    FpvTokenKind kind;
    int line;
    const char *text;
    size_t length;
} FpvToken;

/* A copy made while there is no error is a bookmark. */
typedef struct {
    FpvToken token; /* the next one to be read */
    const char *file_name;
    FpvPlace place; /* the user's line for messages, where known */
    GError *error;  /* the reader's to free */
} FpvLexer;

typedef enum { FPV_LITERAL_INTEGER, FPV_LITERAL_SINGLE, FPV_LITERAL_DOUBLE } FpvLiteralKind;

typedef struct {
    FpvLiteralKind kind;
    uint64_t bits;
} FpvLiteral;

/* `text` ends in a NUL and outlives the lexer. */
FpvLexer fpv_lexer_start(const char *file_name, const char *text);
/* Returns the current token and moves on. */
FpvToken fpv_lex_next(FpvLexer *lexer);

/* Both return false. */
bool fpv_lex_fail(FpvLexer *lexer, FpvErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool fpv_lex_expected(FpvLexer *lexer, const char *what);

bool fpv_token_is(FpvToken token, const char *text);
/* For "%.*s", cut to a length fit for a message. */
#define FPV_TOKEN_FORMAT(token) (int)MIN((token).length, 200), (token).text

static inline bool fpv_lex_at(const FpvLexer *lexer, char mark)
{
    return lexer->token.kind == FPV_TOKEN_MARK && *lexer->token.text == mark;
}

bool fpv_lex_accept(FpvLexer *lexer, const char *text);
bool fpv_lex_expect(FpvLexer *lexer, const char *text);
FpvToken fpv_lex_word(FpvLexer *lexer);
void fpv_lex_skip_past(FpvLexer *lexer, const char *mark);

/* One integer token of at most `limit`. */
uint64_t fpv_lex_count(FpvLexer *lexer, uint64_t limit, const char *what);
/* A constant expression. */
FpvLiteral fpv_lex_literal(FpvLexer *lexer);
uint64_t fpv_lex_integer(FpvLexer *lexer);
/* A constant expression as the bits of an operand. A float `type` converts float literals. */
uint64_t fpv_lex_value(FpvLexer *lexer, FpvType type, unsigned bits);
