/* What ties a shard to its data. A merge runs nothing, so it takes a case's figures only if the command and
 * every file that it read are still the same. */
#pragma once

#include "suite/verdict.h"

typedef struct FpvShards FpvShards;

/* Paths are relative to `folder`, that of the suite. */
FpvShards *fpv_shards_new(const char *folder);
void fpv_shards_free(FpvShards *shards);

/* An FpvCaseFile for each of `inputs` that is the user's, and not a header of the compiler's. */
GPtrArray *fpv_shards_hash_files(FpvShards *shards, const GPtrArray *inputs);

/* Reads `paths`, which may be NULL, and fails on one that was not made from `cases` as they are now, or not
 * from the suite and with the options of `merged`. */
bool fpv_shards_load(FpvShards *shards, const char *const *paths, const FpvRegression *merged,
                     const GPtrArray *cases, GError **error);

/* NULL if no shard has it. */
const FpvCaseVerdict *fpv_shards_find(const FpvShards *shards, const char *name);

/* Whether all of them say which files their cases read. */
bool fpv_shards_list_files(const FpvShards *shards);
