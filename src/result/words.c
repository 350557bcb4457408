#include "result/words.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

FpvWord fpv_printed(const char *format, ...)
{
    FpvWord result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    const char *valid_end; /* a long name may have been cut inside a character */
    g_utf8_validate(result.text, -1, &valid_end);
    result.text[valid_end - result.text] = '\0';
    return result;
}

FpvWord fpv_formatted(const char *format, double value)
{
    FpvWord result;
    g_ascii_formatd(result.text, sizeof result.text, format, isnan(value) ? NAN : value);
    return result;
}

FpvWord fpv_digits(double value, int significant)
{
    return fpv_formatted(fpv_printed("%%.%dg", significant).text, value);
}

double fpv_to_digits(double value, int significant)
{
    return g_ascii_strtod(fpv_digits(value, significant).text, NULL);
}

FpvWord fpv_shortest(double value)
{
    int digits = DBL_DIG;
    while (digits < DBL_DECIMAL_DIG && fpv_to_digits(value, digits) != value)
        digits++;
    return fpv_digits(value, digits);
}

FpvWord fpv_figure(double value)
{
    const double size = fabs(value);
    if (size == 0)
        return fpv_printed("0");
    if (size >= 99.95 && size < 999999.5)
        return fpv_printed("%s%s", value < 0 ? "-" : "", fpv_count((uint64_t)round(size)).text);
    return fpv_formatted(size >= 0.001 && size < 100 ? "%#.3g" : "%.2e", value);
}

FpvWord fpv_hex(double value)
{
    FpvWord result = fpv_printed("%a", value);
    g_strdelimit(result.text, ",", '.');
    return result;
}

FpvWord fpv_value(double value, FpvType type)
{
    const FpvTypeInfo *info = &fpv_types[type];
    if (!info->is_float)
        return fpv_formatted(fabs(value) < 1e20 ? "%.0f" : "%g", value);
    /* With fewer digits than an f16 gets, the e5m2 256 would be 2.6e+02. */
    return fpv_digits(
        value,
        (int)ceil(MAX(info->precision, info->size_bytes == 1 ? fpv_types[FPV_F16].precision : 0) * log10(2)) +
            1);
}

FpvWord fpv_count(uint64_t count)
{
    if (count < 1000)
        return fpv_printed("%" PRIu64, count);
    return fpv_printed("%s,%03" PRIu64, fpv_count(count / 1000).text, count % 1000);
}

FpvWord fpv_counted(uint64_t count, const char *noun)
{
    return fpv_printed("%s %s%s", fpv_count(count).text, noun, count == 1 ? "" : "s");
}

FpvWord fpv_share(uint64_t part, uint64_t whole)
{
    if (part == 0 || part >= whole)
        return fpv_printed(whole == 0 ? "-" : part == 0 ? "0%%" : "100%%");
    const double percent = 100.0 * (double)part / (double)whole;
    if (percent < 0.05 || percent >= 99.95)
        return fpv_printed(percent < 1 ? "<0.1%%" : ">99.9%%");
    return fpv_printed("%s%%", fpv_formatted("%.1f", percent).text);
}

FpvWord fpv_duration(double seconds)
{
    if (seconds >= 1 || seconds == 0)
        return fpv_printed("%s s", fpv_figure(seconds).text);
    return seconds >= 1e-3 ? fpv_printed("%s ms", fpv_figure(seconds * 1e3).text)
                           : fpv_printed("%s µs", fpv_figure(seconds * 1e6).text);
}

/* Controls, line separators, the marks that reorder text, and the two characters that XML forbids. */
static bool needs_spelling_out(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) ||
           (c >= 0xfdd0 && c <= 0xfdef) || (c & 0xfffe) == 0xfffe;
}

static char *clean(const char *text, bool keep_lines)
{
    GString *out = g_string_new(NULL);
    for (const char *at = text ? text : ""; *at;) {
        const gunichar c = g_utf8_get_char_validated(at, -1);
        if (!g_unichar_validate(c)) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*at++);
            continue;
        }
        at = g_utf8_next_char(at);
        if (c == '\t')
            g_string_append(out, "    ");
        else if (c == '\r' && (*at == '\n' || *at == '\0'))
            continue;
        else if (needs_spelling_out(c) && !(c == '\n' && keep_lines))
            g_string_append_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

char *fpv_text_clean(const char *text)
{
    return clean(text, false);
}

char *fpv_text_clean_lines(const char *text)
{
    return clean(text, true);
}

void fpv_markup(GString *out, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    for (; *pattern; pattern++) {
        g_autofree char *plain = *pattern == '@' ? clean(va_arg(arguments, const char *), true) : NULL;
        g_autofree char *escaped = plain ? g_markup_escape_text(plain, -1) : NULL;
        g_string_append_len(out, escaped ? escaped : pattern, escaped ? -1 : 1);
    }
    va_end(arguments);
}

void fpv_append_item(GString *out, const char *separator, const char *format, ...)
{
    if (out->len > 0)
        g_string_append(out, separator);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(out, format, arguments);
    va_end(arguments);
}
