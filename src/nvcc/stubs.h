/* Which parameters of a kernel are __restrict__. Neither PTX, its debug information nor a mangled name tells,
 * but the host's launch stubs, which the compiler writes on request, repeat each signature without typedefs.
 */
#pragma once

#include "ir/program.h"

/* The lines of a stub file that declare a kernel with such a parameter. The caller frees them. */
char *fpv_stubs_keep_restricted(GBytes *stub_file);

/* Sets `is_restricted` among a program's parameters, from those lines. */
void fpv_stubs_mark_restricted(FpvProgram *program, const char *stubs);
