/* Values kept between runs, under a digest of all that they depend on.
 *
 * The cache only saves time, so nothing here fails: an entry that is missing or damaged is a miss, and
 * one that cannot be written is dropped. Entries appear atomically, so processes may share the folder.
 * Past $FPVERIFY_CACHE_MIB (512 unless set), those used longest ago are removed. */
#pragma once

#include <glib.h>

typedef GChecksum FpvCacheKey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvCacheKey, g_checksum_free)

/* `kind` names what the entry holds, and the version of its layout. */
FpvCacheKey *fpv_cache_key_new(const char *kind);
void fpv_cache_key_add(FpvCacheKey *key, const char *text); /* NULL counts as empty */
void fpv_cache_key_add_bytes(FpvCacheKey *key, GBytes *bytes);
void fpv_cache_key_add_words(FpvCacheKey *key, const GPtrArray *words);

/* NULL on a miss. Nothing can be added to a key once it has been used. */
GVariant *fpv_cache_load(FpvCacheKey *key, const char *type);
void fpv_cache_store(FpvCacheKey *key, GVariant *value);

/* It may not be there yet. Files that are not entries are never removed from it. The caller frees the path.
 */
char *fpv_cache_folder(void);
