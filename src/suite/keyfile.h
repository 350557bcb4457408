/* A key file as people type it. */
#pragma once

#include "base/error.h"

/* GKeyFile knows no line numbers, and lets a repeated group or key silently replace the first. */
typedef struct {
    const char *path;  /* borrowed */
    GKeyFile *keys;    /* with key names in lower case, and '-' for '_' */
    GHashTable *lines; /* private */
} FpvKeyFile;

FpvKeyFile *fpv_key_file_load(const char *path, GError **error);
void fpv_key_file_free(FpvKeyFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvKeyFile, fpv_key_file_free)

/* As fpv_fail, at the line of a key, or of its group if `key` is NULL. */
bool fpv_key_file_fail(GError **error, const FpvKeyFile *file, const char *group, const char *key,
                       const char *format, ...) G_GNUC_PRINTF(5, 6);
