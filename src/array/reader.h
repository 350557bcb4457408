/* The readers behind fpv_array_load, one for each format. Their errors do not name the file. */
#pragma once

#include "array/file.h"

bool fpv_is_npy(const char *bytes, size_t size);
/* In the file's own type and shape. */
FpvArray *fpv_npy_read(const char *bytes, size_t size, const FpvArrayHint *hint, GError **error);
/* A whole .npy file. */
GString *fpv_npy_write(const FpvArray *array);

/* The .npy file of that name within an archive. The error for a wrong or empty name lists those there are. */
GBytes *fpv_npz_member(GBytes *contents, const char *name, GError **error);

/* Whether they start with its byte order mark. */
bool fpv_is_utf16(const char *bytes, size_t size);
/* In the hint's type, or f64. Unless `rounded_line` is NULL, it is set to the first line with a number that
 * is not a value of that type, printed. */
FpvArray *fpv_text_read(const char *bytes, size_t size, const FpvArrayHint *hint, size_t *rounded_line,
                        GError **error);
