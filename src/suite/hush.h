/* Keeps a program that a case runs away from the suite's standard input, output and error. */
#pragma once

#include "base/error.h"

typedef struct FpvHush FpvHush;

/* Until it is freed, this process and its children read nothing, and what they print goes to a file. */
FpvHush *fpv_hush_new(GError **error);
void fpv_hush_free(FpvHush *hush);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvHush, fpv_hush_free)

/* The last few lines that were printed, joined into one; NULL if there are none. The caller frees it. */
char *fpv_hush_last_words(const FpvHush *hush);
