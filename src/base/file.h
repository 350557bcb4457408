/* Whole files in and out, by way of the ledger. Errors name the file. */
#pragma once

#include "base/error.h"

#define FPV_MAX_TEXT_BYTES ((size_t)256 << 20)

/* UTF-8 text of at most FPV_MAX_TEXT_BYTES, less any byte-order mark. The caller frees it. */
char *fpv_text_file_load(const char *path, GError **error);

/* How many bytes at the start of `text` are UTF-8's byte order mark. */
size_t fpv_byte_order_mark_length(const char *text, size_t size);

/* The contents of an ordinary file, which does not become an input by that. NULL if there are none. */
GBytes *fpv_file_peek(const char *path);

/* Whatever happens, the file holds either its old contents or all of the new (length -1: up to the NUL).
 * A link stays a link, and a device or a pipe is written to rather than replaced. Fails, and writes nothing,
 * if fpv_ledger_check does: so list all outputs first. */
bool fpv_file_replace(const char *path, const void *contents, gssize length, GError **error);

/* Removes a file that fpv_file_replace is to write again, with the same permissions and links to it. */
void fpv_file_withdraw(const char *path);

/* Held while a file is read and then replaced, it keeps out other processes that do the same. The file need
 * not exist. */
typedef struct FpvFileLock FpvFileLock;
FpvFileLock *fpv_file_lock(const char *path, GError **error);
void fpv_file_unlock(FpvFileLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvFileLock, fpv_file_unlock)
