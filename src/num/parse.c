#include "num/parse.h"

#include "num/float.h"
#include "num/integer.h"

#include <errno.h>
#include <math.h>
#include <mpfr.h>

/* Whether `rest`, which follows a number, is nothing or the f of a C constant. */
static bool ends_number(const char *rest)
{
    return rest[0] == '\0' || (g_ascii_tolower(rest[0]) == 'f' && rest[1] == '\0');
}

bool fpv_is_number(const char *text)
{
    char *end;
    g_ascii_strtod(text, &end);
    return end != text && ends_number(end);
}

/* The leading 64 bits of a finite number. Returns whether any were dropped. */
static bool read_truncated(long double *value, const char *text)
{
    MPFR_DECL_INIT(number, 64);
    bool inexact = mpfr_strtofr(number, text, NULL, 0, MPFR_RNDZ) != 0;
    *value = mpfr_get_ld(number, MPFR_RNDZ);
    return inexact || mpfr_cmp_ld(number, *value) != 0;
}

/* Rounding through a double goes wrong only if that double is a tie of the narrower type. */
static uint64_t round_once(FpvType type, double nearest, const char *text, unsigned *flags)
{
    double inner = fpv_bits_double(fpv_double_bits(nearest) - 1);
    if (type == FPV_F64 || !isnormal(nearest) ||
        fpv_float_from_double(type, inner, FPV_ROUND_NEAREST) ==
            fpv_float_from_double(type, nearest, FPV_ROUND_NEAREST_AWAY))
        return fpv_float_convert(type, FPV_F64, fpv_double_bits(nearest), FPV_ROUND_NEAREST, flags);
    long double truncated;
    bool sticky = read_truncated(&truncated, text);
    int exponent;
    uint64_t significand = (uint64_t)ldexpl(frexpl(fabsl(truncated), &exponent), 64);
    return fpv_float_round(type, nearest < 0, significand, exponent - 64, sticky, FPV_ROUND_NEAREST, flags);
}

static bool parse_integer(uint64_t *bits, FpvType type, double nearest, const char *text, GError **error)
{
    long double value = nearest;
    bool is_short_and_plain = fabs(nearest) < 0x1p53 && text[strspn(text, "+-0123456789")] == '\0';
    bool inexact = !is_short_and_plain && read_truncated(&value, text);
    if (!inexact && fpv_integer_from_real(bits, type, value))
        return true;
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "%.40s does not fit %s, which holds whole numbers from %s%" G_GUINT64_FORMAT
                    " to %" G_GUINT64_FORMAT,
                    text, fpv_types[type].name, fpv_types[type].is_signed ? "-" : "",
                    fpv_integer_limit(type, true), fpv_integer_limit(type, false));
}

bool fpv_number_parse(uint64_t *bits, FpvType type, const char *text, GError **error)
{
    char *end;
    double nearest = g_ascii_strtod(text, &end);
    bool written_as_infinity = isinf(nearest) && errno != ERANGE;
    if (end == text || !ends_number(end)) {
        g_autofree char *start = g_strndup(text, 40);
        g_autofree char *printable = g_utf8_make_valid(start, -1);
        return fpv_fail(error, FPV_ERROR_INPUT, "'%s' is not a number", printable);
    }
    if (!fpv_types[type].is_float)
        return parse_integer(bits, type, nearest, text, error);
    const FpvTypeInfo *format = &fpv_types[type];
    const bool has_infinity = format->specials == FPV_SPECIALS_IEEE;
    if ((written_as_infinity && !has_infinity) || (isnan(nearest) && format->specials == FPV_SPECIALS_NONE))
        return fpv_fail(error, FPV_ERROR_INPUT, "%s has no %.40s", format->name, text);
    unsigned flags = 0;
    *bits = round_once(type, nearest, text, &flags);
    if (flags & FPV_FLOAT_OVERFLOW || (isinf(nearest) && !written_as_infinity))
        return fpv_fail(error, FPV_ERROR_INPUT, "%.40s is too large for %s%s", text, format->name,
                        has_infinity ? "; write inf if that is meant" : "");
    return true;
}
