/* The kinds of finding. */
#pragma once

#include "base/error.h"

typedef enum {
#define CAUSE(id, ...) id,
#include "result/causes.def"
    FPV_CAUSE_COUNT
} FpvCause;

enum {
    FPV_TRAIT_MEMORY_FAULT = 1 << 0, /* it is not rounding, and a report puts it before any ULP figure */
    FPV_TRAIT_TAINTS = 1 << 1,       /* it accounts for elements whose exact value is not known */
    FPV_TRAIT_OUT_OF_RANGE = 1 << 2,
    FPV_TRAIT_EVIDENT = 1 << 3,      /* a trace shows it, with or without an experiment */
    FPV_TRAIT_OF_OPERANDS = 1 << 4,  /* its experiment makes the line's operands exact, and not the line */
    FPV_TRAIT_OF_FORMAT = 1 << 5,    /* it recurs on the next line that uses the format */
    FPV_TRAIT_OF_ROUNDINGS = 1 << 6, /* of ordinary ones, so that ill-conditioned data may account for it */
    FPV_TRAIT_NO_FAILURE = 1 << 7,   /* it is always allowed */
};

/* The last rank. Its findings are listed by how much their experiments mend. */
enum { FPV_RANK_BY_GAIN = 100 };

typedef struct {
    int rank; /* the lowest is listed first */
    unsigned traits;
    const char *message, *remedy;
} FpvCauseInfo;

extern const FpvCauseInfo fpv_causes[FPV_CAUSE_COUNT];

/* As users write them, "out-of-bounds" and so on, then NULL. */
extern const char *const fpv_cause_names[FPV_CAUSE_COUNT + 1];

/* Takes any letter case, and "uninitialized". The error lists the known names. */
bool fpv_cause_parse(FpvCause *cause, const char *name, GError **error);

/* Whether it has any of them. */
static inline bool fpv_cause_has(FpvCause cause, unsigned traits)
{
    return fpv_causes[cause].traits & traits;
}
