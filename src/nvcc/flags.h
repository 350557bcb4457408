/* nvcc's flags, sorted by what they affect.
 *
 * nvcc hands its command lines to a shell. So whatever may hold a user's path or text goes to the
 * preprocessor in a response file, and the other flags are held to characters that a shell leaves alone. */
#pragma once

#include "nvcc/build.h"
#include "nvcc/source.h"

typedef struct {
    char *arch;              /* "sm_90" */
    GPtrArray *preprocessor; /* pairs of words for the host compiler: "-I", "/a/folder" */
    GPtrArray *compiler;     /* words for nvcc, each a flag with its value: "-Xptxas=-O1" */
    GString *dialect; /* those among them that may change what the same text means: all that we do not know */
    GPtrArray *files_read; /* char *: options files */
    bool is_debug, is_relocatable;
} FpvFlags;

typedef enum {
    FPV_FOR_BUILD,
    /* -G, and nothing that changes arithmetic. The source does not see that it is compiled so. */
    FPV_FOR_EXACT,
    FPV_FOR_EXACT_OF_DEBUG_CODE, /* it does: __CUDACC_DEBUG__ is defined */
} FpvPurpose;

/* Those of the environment (NVCC_PREPEND_FLAGS, NVCC_APPEND_FLAGS), the source and the build, which may be
 * NULL. */
FpvFlags *fpv_flags_new(const FpvSource *source, const FpvBuild *build, FpvPurpose purpose, GError **error);
/* Those of `words` and the build alone, with no architecture. */
FpvFlags *fpv_flags_of_words(const FpvSource *source, char *const *words, const FpvBuild *build,
                             FpvPurpose purpose, GError **error);
void fpv_flags_free(FpvFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvFlags, fpv_flags_free)

/* The flags of the environment and the source, a word each, as fpv_words_expand gives them. */
char **fpv_source_words(const FpvSource *source, GPtrArray *files_read, GError **error);

/* Appends an option to the text of a response file for the host compiler. */
void fpv_response_add(GString *options, const char *name, const char *value);

/* Fails on flags that a build may not hold. */
bool fpv_flags_check_build(char *const *words, GError **error);

/* Appends copies of the words that nvcc needs: the architecture, line information, flags->compiler. */
void fpv_flags_add_arguments(GPtrArray *arguments, const FpvFlags *flags);

/* As a user would type them. The caller frees it. */
char *fpv_flags_describe(const FpvFlags *flags);

/* targets.c: the lists end with NULL. If the build's words name any target, the shared ones name none. The
 * caller frees the result. */
char *fpv_choose_arch(const FpvSource *source, char *const *shared_words, char *const *build_words,
                      GError **error);
