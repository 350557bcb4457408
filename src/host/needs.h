/* What an executable and its own libraries take from CUDA's, read from their files. */
#pragma once

#include "base/error.h"

/* The trees have strings as keys, so that they are in one order from run to run. */
typedef struct {
    GTree *libraries; /* CUDA's, by soname: a GTree of the versions that are asked of each */
    GTree *imports;   /* a function of theirs: the soname, or "" if only its name tells that it is one */
    GTree *exports;   /* functions with such names that the files define themselves */
    char *with_static_runtime; /* the path of a file that has CUDA's runtime linked in, or NULL */
    bool has_tag;
} FpvNeeds;

/* `name` is what errors call the executable, which will run in `folder`. */
FpvNeeds *fpv_needs_new(const char *path, const char *name, const char *folder, GError **error);
void fpv_needs_free(FpvNeeds *needs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvNeeds, fpv_needs_free)

/* These add to the imports, and take out of them, what a library defines. */
void fpv_needs_add_all(FpvNeeds *needs, const char *library);
void fpv_needs_meet(FpvNeeds *needs, const char *library);
