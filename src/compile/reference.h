/* Exact builds that see the code which the builds see.
 *
 * Flags define macros, and the source may ask for them. No list of such flags is relied on: each build's
 * preprocessed text is compared with that of the exact build. */
#pragma once

#include "compile/binary.h"

/* `compilation` has its binaries, and as `exact` that of the shared flags, or NULL if that did not compile.
 * Gives it an exact build for the code of each binary, and drops one that none needs. */
bool fpv_match_exact_builds(FpvCompilation *compilation, const FpvBinaryRequest *request, GError **error);
