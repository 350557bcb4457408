/* The text that the preprocessor hands to the compiler. A NUL follows it. */
#pragma once

#include <glib.h>

/* The same for two compilations that see the same code, whatever flags or macros led to it. Line markers do
 * not count, and neither does `own_folder`, where __FILE__ names it. The caller frees it. */
char *fpv_preprocessed_digest(GBytes *code, const char *own_folder);

/* "ns::reduce" for each kernel or kernel template that it declares, once. Namespaces that have no name are
 * left out. The text is only skimmed, so these are names to try on the compiler. The caller frees them. */
char **fpv_preprocessed_kernel_names(GBytes *code);

/* The last character of the literal, line marker, word or number that starts at `c`; else `c` itself. */
const char *fpv_preprocessed_token_end(const char *c);
