/* A unit's tag: the identifier of its fat binary, which says all that it takes to compile its device code
 * again. So a program describes itself, through libraries, links, copies and `strip`. */
#pragma once

#include "compile/units.h"
#include "host/words.h"

/* What a look at a source finds before it is compiled for the host. */
typedef struct {
    GVariant *includes; /* as in nvcc/includes.h */
    bool will_tell;     /* likewise */
    char *tag;          /* NULL unless it is CUDA */
    GPtrArray *words;   /* char *: for nvcc, besides the project's own */
} FpvFirstPass;

/* `words` are from fpv_items_unit_words. Those of the result name a file in the workspace, so each source
 * needs its own. */
FpvFirstPass *fpv_first_pass_new(FpvNvcc *nvcc, const FpvWorkspace *workspace, const char *path, bool is_cuda,
                                 char *const *words, GError **error);
void fpv_first_pass_free(FpvFirstPass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvFirstPass, fpv_first_pass_free)

/* Whether a flag would make nvcc write its own identifier over a tag. The host's compile must leave it out.
 */
bool fpv_item_hides_tag(const FpvItem *item);
/* Whether it is from a first pass. */
bool fpv_item_gives_tag(const FpvItem *item);

typedef struct {
    FpvUnit unit;
    char *nvcc, *version; /* that compiled it */
    char *mark;           /* which the host's names hold for what is private to this unit */
} FpvTaggedUnit;

/* Refuses a tag that is not ours, or whose sources have changed. */
FpvTaggedUnit *fpv_tagged_unit_new(const char *tag, GError **error);
void fpv_tagged_unit_free(FpvTaggedUnit *tagged);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvTaggedUnit, fpv_tagged_unit_free)
