/* The files that a compilation read, and how to tell later that they are still the same. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* For each file: its path, a stamp of its status, and the digest of its contents. */
#define FPV_INCLUDES_TYPE "a(ayss)"

/* The absolute paths in the make rule that the preprocessor writes for -MD. */
GPtrArray *fpv_includes_parse(const char *rule);

/* Also notes the places in `search_folders` where a new header would hide one of `paths`. NULL if a file
 * has changed since `started_us` (g_get_real_time), as it is then unknown what the compiler saw. */
GVariant *fpv_includes_record(const GPtrArray *paths, const GPtrArray *search_folders, gint64 started_us);

bool fpv_includes_unchanged(GVariant *record);

/* The paths of the files that were read. */
GPtrArray *fpv_includes_files(GVariant *record);

/* Changes whenever the file does; empty if there is none. The caller frees it. */
char *fpv_file_stamp(const char *path);
