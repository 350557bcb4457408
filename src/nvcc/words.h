/* nvcc's command line, read as nvcc reads it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    FPV_FLAG_OTHER,
    FPV_FLAG_MACRO,
    FPV_FLAG_FOLDER,
    FPV_FLAG_HEADER,
    FPV_FLAG_ARCH,
    FPV_FLAG_GENCODE,
    FPV_FLAG_REAL_ARCH,
    FPV_FLAG_CODE,      /* shapes the code in both of nvcc's stages; the exact build leaves it out */
    FPV_FLAG_CUDA_ONLY, /* likewise, but means nothing once there is PTX */
    FPV_FLAG_OPTIONS_FILE,
    FPV_FLAG_LANGUAGE,
    FPV_FLAG_RELOCATABLE,
    FPV_FLAG_LINK_TIME,
    FPV_FLAG_IGNORED, /* says which files to make or what to print, and changes no code */
} FpvFlagKind;

typedef enum { FPV_NO_VALUE, FPV_ONE_VALUE, FPV_LIST_VALUE } FpvFlagValue;

typedef struct {
    const char *short_name; /* NULL for a word that is not known */
    const char *name;       /* as it was spelled */
    FpvFlagKind kind;
    FpvFlagValue takes;
    const char *value; /* NULL where it has none, or where it is missing */
} FpvFlag;

/* Reads one flag, with its value if it has one, and steps past it. It borrows from the words. */
FpvFlag fpv_next_flag(char *const **words, bool is_ptx);

/* The words of `text`, which is quoted as for a shell, and may be NULL. The caller frees them. */
char **fpv_words_split(const char *text, GError **error);

/* `words`, with the contents of each --options-file in its place. Both lists end with NULL. The paths of
 * those files are added to `files_read`. */
char **fpv_words_expand(char *const *words, GPtrArray *files_read, GError **error);

/* The items of "a,b". `\,` is a comma, and a path that exists is one item. The caller frees them. */
char **fpv_split_paths(const char *list);

/* The items of "A=1,B". A comma stays in a value where no macro can start: in quotes or brackets, before a
 * number, or as `\,`. The caller frees them. */
char **fpv_split_macros(const char *list);

bool fpv_is_shell_safe(const char *text);

/* In quotes, if a shell needs them. The caller frees it. */
static inline char *fpv_shell_word(const char *text)
{
    return *text && fpv_is_shell_safe(text) ? g_strdup(text) : g_shell_quote(text);
}
