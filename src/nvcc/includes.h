/* What the preprocessor found, and how to tell later that it would find the same. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* For each file that was read: its path, a stamp of its status, and the digest of its contents. For each
 * other that may have been looked for and is there: its path, a stamp, and where it leads. For each folder
 * that lacks some: its path, a stamp, and their paths. */
#define FPV_INCLUDES_TYPE "(a(ayss)a(aysay)a(aysaay))"

/* The paths in the make rule that the preprocessor writes for -MD. */
GPtrArray *fpv_includes_parse(const char *rule);

/* The folder of cuda_runtime.h, going by those paths. The caller frees it. */
char *fpv_includes_toolkit(const GPtrArray *files);

/* Takes out of *log what the preprocessor prints for -v, and returns the folders that it names. */
GPtrArray *fpv_includes_take_folders(char **log);

typedef struct {
    const GPtrArray *files, *folders; /* from the two above */
    const char *toolkit_headers;
    const GPtrArray *options; /* the preprocessor's words, which may name headers too */
    gint64 started_us;        /* g_get_real_time before it ran */
} FpvIncludes;

/* A floating reference. *will_tell is false if the record could miss a change: something changed while the
 * compiler ran, or the code asks for a header by a name that only the preprocessor knows. */
GVariant *fpv_includes_record(bool *will_tell, const FpvIncludes *includes);

bool fpv_includes_unchanged(GVariant *record);

/* The paths of the files that were read. */
GPtrArray *fpv_includes_files(GVariant *record);

/* Changes whenever the file does; empty if there is none. The caller frees it. */
char *fpv_file_stamp(const char *path);
