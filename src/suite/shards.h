/* What ties a shard to its data. A merge runs nothing, so it takes a case's figures only if the command and
 * every file that it read are still the same. */
#pragma once

#include "suite/verdict.h"

typedef struct {
    char *folder;       /* of the suite, resolved: paths are relative to it */
    GHashTable *hashes; /* path to SHA-256, or to NULL for no file */
    GPtrArray *loaded;  /* FpvRegression */
    GHashTable *cases;  /* name to FpvCaseVerdict, in those */
    bool lacks_files;   /* one of them does not say which files its cases read */
} FpvShards;

FpvShards fpv_shards_new(const char *folder);
void fpv_shards_clear(FpvShards *shards);

/* Gives a case each of `inputs` that is the user's, and not a header of the compiler's, and the hash of all.
 */
void fpv_shards_hash_files(FpvShards *shards, FpvCaseVerdict *verdict, const GPtrArray *inputs);

/* Reads `paths`, which may be NULL, and fails on one that was not made from `cases` as they are now, or not
 * from the suite and with the options of `merged`. */
bool fpv_shards_load(FpvShards *shards, const char *const *paths, const FpvRegression *merged,
                     const GPtrArray *cases, GError **error);
