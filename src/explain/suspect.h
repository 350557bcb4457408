/* A line and a cause that a trace points to, and the wrong elements that it stands accused of. */
#pragma once

#include "explain/inquiry.h"
#include "explain/trace.h"

typedef struct {
    const FpvTrace *trace;
    FpvCause cause;
    unsigned site;
    GArray *elements;
    size_t large;    /* the elements whose scaled error is past the limit */
    ptrdiff_t gain;  /* of those, how many more owe their error to its gain than to its making */
    ptrdiff_t cuts;  /* how many more elements owe it to a narrowing by integer code than to anything else */
    bool is_library; /* an approximation within a math function, whose instructions mean nothing to users */
    bool is_proven;
    char *change; /* of the experiment, if there is one */
    FpvEffect effect;
    GArray *magnifiers; /* unsigned: the sites of cancellations that only magnify its error */
} FpvSuspect;

FpvSuspect *fpv_suspect_new(const FpvTrace *trace, FpvCause cause, unsigned site);
void fpv_suspect_free(FpvSuspect *suspect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSuspect, fpv_suspect_free)

static inline FpvPlace fpv_suspect_place(const FpvSuspect *suspect)
{
    return fpv_place_at(suspect->trace->places, suspect->site);
}

/* What was seen on its line that best shows its cause. */
const FpvWitness *fpv_suspect_witness(const FpvSuspect *suspect);

/* suspect.c: groups the elements that have a tag, the most serious group first. The array owns them. */
GPtrArray *fpv_suspects_new(const FpvTrace *trace, const FpvCriterion *criterion, const GArray *elements);
/* Whether its errors are no more than what small results of large terms must expect. */
bool fpv_suspect_is_conditioning(const FpvSuspect *suspect, const FpvCriterion *criterion);

/* prove.c: tries each by experiment, in a number of runs that does not grow with theirs. */
void fpv_prove_suspects(GPtrArray *suspects, const FpvCriterion *criterion);
/* Proven suspects for the elements that are wrong because a decision went the other way. Decisions on the
 * `ignored` lines (FpvPlace, sorted; may be NULL) are passed over. */
GPtrArray *fpv_prove_flips(const FpvTrace *trace, const FpvCriterion *criterion, const GArray *elements,
                           const GArray *ignored);

/* wording.c: makes a finding of a proven suspect. */
void fpv_report_suspect(FpvInquiry *inquiry, const FpvSuspect *suspect);
