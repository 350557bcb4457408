/* Headers that are known to hold nothing for the device, so that an empty file may stand in for a missing
 * one. */
#pragma once

#include <glib.h>

/* `include` is as the source spells it: "<conio.h>". NULL for a header that is not known. Otherwise a regular
 * expression for the macros that it may define. */
const char *fpv_host_header_macros(const char *include);

/* The first of those macros that a conditional in `source` asks about, or NULL. The caller frees it. */
char *fpv_tested_macro(const char *source, const char *macros);
