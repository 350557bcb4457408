/* Numbers and constant expressions. */
#include "ptx/lexer.h"
#include "ptx/module.h"

#include <errno.h>
#include <string.h>

typedef union {
    float value;
    uint32_t bits;
} Single;

static FpvLiteral read_number(FpvLexer *lexer)
{
    FpvLiteral literal = { 0 };
    const char *text = lexer->token.text, *end = text + lexer->token.length;
    if (lexer->token.kind != FPV_TOKEN_NUMBER) {
        fpv_lex_expected(lexer, "a number");
        return literal;
    }
    char prefix = text[0] == '0' ? g_ascii_tolower(text[1]) : 0, *stop = NULL;
    errno = 0;
    if (prefix == 'f' || prefix == 'd') {
        literal.kind = prefix == 'f' ? FPV_LITERAL_SINGLE : FPV_LITERAL_DOUBLE;
        if (lexer->token.length == (prefix == 'f' ? 10 : 18))
            literal.bits = g_ascii_strtoull(text + 2, &stop, 16);
    } else if (prefix != 'x' && strchr(".eE", text[strspn(text, "0123456789")] ?: ' ')) {
        literal = (FpvLiteral){ FPV_LITERAL_DOUBLE, fpv_double_bits(g_ascii_strtod(text, &stop)) };
        errno = 0; /* a subnormal is no error */
    } else {
        literal.bits =
            prefix == 'b' ? g_ascii_strtoull(text + 2, &stop, 2) : g_ascii_strtoull(text, &stop, 0);
        stop += *stop == 'U';
    }
    if (stop != end || errno)
        fpv_lex_expected(lexer, "a number of at most 64 bits");
    fpv_lex_next(lexer);
    return literal;
}

uint64_t fpv_lex_count(FpvLexer *lexer, uint64_t limit, const char *what)
{
    FpvLiteral literal = read_number(lexer);
    if (literal.kind == FPV_LITERAL_INTEGER && literal.bits <= limit)
        return literal.bits;
    return fpv_lex_fail(lexer, FPV_ERROR_INPUT, "%s must be a whole number of at most %" G_GUINT64_FORMAT,
                        what, limit);
}

static uint64_t as_integer(FpvLexer *lexer, FpvLiteral literal)
{
    if (literal.kind != FPV_LITERAL_INTEGER)
        return fpv_lex_fail(lexer, FPV_ERROR_INPUT, "a floating-point constant stands where an integer must");
    return literal.bits;
}

static FpvLiteral read_expression(FpvLexer *lexer, int weakest, int depth);

static FpvLiteral read_unary(FpvLexer *lexer, int depth)
{
    if (depth > FPV_PTX_NESTING_LIMIT)
        fpv_lex_fail(lexer, FPV_ERROR_INPUT, "an expression nests deeper than the limit of %d",
                     FPV_PTX_NESTING_LIMIT);
    if (lexer->token.kind != FPV_TOKEN_MARK || !strchr("(+-~!", *lexer->token.text))
        return read_number(lexer);
    char mark = *fpv_lex_next(lexer).text;
    FpvLiteral literal = mark == '(' ? read_expression(lexer, 1, depth + 1) : read_unary(lexer, depth + 1);
    if (mark == '(')
        fpv_lex_expect(lexer, ")");
    else if (mark == '-' && literal.kind != FPV_LITERAL_INTEGER)
        literal.bits ^= UINT64_C(1) << (literal.kind == FPV_LITERAL_SINGLE ? 31 : 63);
    else if (mark == '-')
        literal.bits = -literal.bits;
    else if (mark != '+')
        literal.bits = mark == '~' ? ~as_integer(lexer, literal) : !as_integer(lexer, literal);
    return literal;
}

/* 0 if no binary operator comes next. */
static int precedence(const FpvLexer *lexer)
{
    static const char *const levels[] = { "|", "^", "&", "<>", "+-", "*/" };
    for (int i = 0; lexer->token.kind == FPV_TOKEN_MARK && i < (int)G_N_ELEMENTS(levels); i++)
        if (strchr(levels[i], *lexer->token.text))
            return i + 1;
    return 0;
}

static uint64_t apply(FpvLexer *lexer, char mark, uint64_t a, uint64_t b)
{
    /* Literals carry no signedness here, so the operators that need it take non-negative numbers only. */
    if ((mark == '/' && ((int64_t)(a | b) < 0 || !b)) || (mark == '>' && (int64_t)a < 0))
        return fpv_lex_fail(lexer, FPV_ERROR_UNSUPPORTED,
                            "a constant expression divides by zero, or "
                            "divides or shifts a negative number");
    switch (mark) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '<': return b < 64 ? a << b : 0;
    case '>': return b < 64 ? a >> b : 0;
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    default: return a / b;
    }
}

static FpvLiteral read_expression(FpvLexer *lexer, int weakest, int depth)
{
    FpvLiteral left = read_unary(lexer, depth);
    for (int level; (level = precedence(lexer)) >= weakest;) {
        char mark = *fpv_lex_next(lexer).text;
        if (mark == '<' || mark == '>')
            fpv_lex_expect(lexer, mark == '<' ? "<" : ">");
        uint64_t right = as_integer(lexer, read_expression(lexer, level + 1, depth));
        left.bits = apply(lexer, mark, as_integer(lexer, left), right);
    }
    return left;
}

FpvLiteral fpv_lex_literal(FpvLexer *lexer)
{
    return read_expression(lexer, 1, 0);
}

uint64_t fpv_lex_integer(FpvLexer *lexer)
{
    return as_integer(lexer, fpv_lex_literal(lexer));
}

uint64_t fpv_lex_value(FpvLexer *lexer, FpvType type, unsigned bits)
{
    FpvLiteral literal = fpv_lex_literal(lexer);
    if (literal.kind == FPV_LITERAL_INTEGER) {
        if (literal.bits && (type == FPV_F32 || type == FPV_F64))
            fpv_lex_fail(lexer, FPV_ERROR_INPUT, "an integer constant stands where a float must");
        return bits == 1 ? literal.bits != 0 : fpv_low_bits(literal.bits, bits);
    }
    if (literal.kind == FPV_LITERAL_DOUBLE && type == FPV_F32)
        return (Single){ (float)fpv_bits_double(literal.bits) }.bits;
    if (literal.kind == FPV_LITERAL_SINGLE && type == FPV_F64)
        return fpv_double_bits((Single){ .bits = literal.bits }.value);
    if (bits != (literal.kind == FPV_LITERAL_SINGLE ? 32 : 64))
        fpv_lex_fail(lexer, FPV_ERROR_INPUT, "a floating-point constant does not fit a %u-bit operand", bits);
    return fpv_low_bits(literal.bits, bits);
}
