/* The one architecture that a build is for, out of all that its flags and its source may name. */
#pragma once

#include "nvcc/source.h"
#include "nvcc/words.h"

/* The lists end with NULL. If the build's words name any target, the shared ones name none. The caller frees
 * the result. */
char *fpv_choose_arch(const FpvSource *source, char *const *shared_words, char *const *build_words,
                      GError **error);
