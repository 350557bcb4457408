/* The words of a spelling after its name, for instructions whose decoder reads them itself: see OWN in
 * table.c. Each word is taken once, from wherever it stands. */
#pragma once

#include "ptx/syntax.h"

enum { FPV_MAX_SUFFIXES = 24 };

typedef struct {
    FpvToken left[FPV_MAX_SUFFIXES]; /* in their order */
    unsigned count;                  /* a decoder refuses the instruction unless this ends as 0 */
} FpvSuffixes;

/* Of a text such as ".sync.aligned", which must outlive the result. Past the limit, the last is all the rest.
 */
FpvSuffixes fpv_suffixes_split(const char *text);

bool fpv_suffixes_take(FpvSuffixes *suffixes, const char *word);

/* Takes the first that is among `words`, which end with NULL. Returns its index there, or -1. */
int fpv_suffixes_choose(FpvSuffixes *suffixes, const char *const words[]);
#define FPV_SUFFIXES_CHOOSE(suffixes, ...)                                                                   \
    fpv_suffixes_choose(suffixes, (const char *const[]){ __VA_ARGS__, NULL })

/* Takes the first that is a type. NULL if none is. */
const FpvPtxType *fpv_suffixes_take_type(FpvSuffixes *suffixes);

void fpv_suffixes_drop(FpvSuffixes *suffixes, unsigned index);
