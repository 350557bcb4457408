/* Numbers and users' text, as every report shows them. Nothing here depends on the locale. */
#pragma once

#include "num/type.h"

#include <glib.h>
#include <stdint.h>

/* A short string by value, so that `fpv_figure(x).text` can be an argument with nothing to free. */
typedef struct {
    char text[48];
} FpvWord;

FpvWord fpv_printed(const char *format, ...) G_GNUC_PRINTF(1, 2);
FpvWord fpv_formatted(const char *format, double value); /* by one conversion, such as %.3f */
FpvWord fpv_figure(double value);                        /* three digits: 0.498, 31,207, 1.19e-07 */
FpvWord fpv_digits(double value, int significant);       /* as %g */
FpvWord fpv_shortest(double value);                      /* reads back as the same double */
double fpv_to_digits(double value, int significant);     /* rounded, as it would read back */
FpvWord fpv_hex(double value);                           /* as %a */
FpvWord fpv_value(double value, FpvType type);           /* enough digits to tell it from its neighbours */
FpvWord fpv_count(uint64_t count);                       /* 1,440,000 */
FpvWord fpv_counted(uint64_t count, const char *noun);   /* "1 output", "2 outputs" */
FpvWord fpv_share(uint64_t part, uint64_t whole);        /* 0% only for none, and 100% only for all */
FpvWord fpv_duration(double seconds);

/* Valid UTF-8 that a terminal, an XML parser and Cairo all take for plain text: invalid bytes and control
 * characters are spelled out as \x1b, and tabs become spaces. NULL gives "". The caller frees it. */
char *fpv_text_clean(const char *text);
/* The same, but line breaks stay. */
char *fpv_text_clean_lines(const char *text);

/* Appends HTML or XML. Each '@' stands for the next argument, which is cleaned, keeping line breaks, and
 * escaped. */
void fpv_markup(GString *out, const char *pattern, ...);

/* Starts an item of a list that is being joined in `out`. */
void fpv_append_item(GString *out, const char *separator, const char *format, ...) G_GNUC_PRINTF(3, 4);
