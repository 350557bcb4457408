/* Which output elements are wrong, and how much a change mends them. */
#pragma once

#include "explain/tag.h"
#include "verify/verify.h"

/* What outputs are held to. It borrows all but `scaled_ulp`. */
typedef struct {
    const FpvJob *job;
    const GArray *outputs;              /* unsigned: the buffers to look at */
    const GPtrArray *exact;             /* FpvExact, by buffer */
    double limit_ulps, byte_limit_ulps; /* the second is for floats of one byte */
    bool has_faults;                    /* so an undecided element may hold anything */
    double *scaled_ulp; /* by buffer: the ULP of its largest exact magnitude, or 0 for integers */
} FpvCriterion;

void fpv_criterion_init(FpvCriterion *criterion, const FpvVerification *verification, const GPtrArray *exact);
void fpv_criterion_clear(FpvCriterion *criterion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvCriterion, fpv_criterion_clear)

static inline double fpv_limit_for_type(const FpvCriterion *criterion, FpvType type)
{
    return fpv_is_byte_float(type) ? criterion->byte_limit_ulps : criterion->limit_ulps;
}

static inline double fpv_limit_ulps(const FpvCriterion *criterion, unsigned buffer)
{
    return fpv_limit_for_type(criterion, fpv_job_buffer(criterion->job, buffer)->initial->type);
}

typedef struct {
    double ulps;     /* infinite for what is counted apart, and for an integer that differs */
    double distance; /* |computed - exact|: infinite where either is not finite */
} FpvMiss;

typedef struct {
    unsigned buffer;
    FpvTag tag; /* 0 until traced */
    size_t index;
    FpvMiss miss;
} FpvElement;

/* An empty list. Lists are kept in order of buffer and index. */
GArray *fpv_elements_new(void);
FpvElement *fpv_elements_find(GArray *elements, unsigned buffer, size_t index);
void fpv_elements_sort(GArray *elements);
void fpv_elements_remove(GArray *elements, GArray *unwanted);

double fpv_element_value(const FpvOutcome *outcome, const FpvElement *element);
FpvMiss fpv_element_miss(const FpvCriterion *criterion, const FpvOutcome *outcome, const FpvElement *element);
GArray *fpv_wrong_elements(const FpvCriterion *criterion, const FpvOutcome *outcome);

/* Whether the scaled error is past the limit too. */
static inline bool fpv_element_is_large(const FpvCriterion *criterion, const FpvElement *element)
{
    return element->miss.distance >
           fpv_limit_ulps(criterion, element->buffer) * criterion->scaled_ulp[element->buffer];
}

bool fpv_has_large_error(const FpvCriterion *criterion, const GArray *elements);

/* How many bits of accuracy `after` has over `before`, from -64 to 64. */
double fpv_bits_gained(const FpvCriterion *criterion, unsigned buffer, FpvMiss before, FpvMiss after);

/* Some elements in two outcomes. */
typedef struct {
    double bits_gained; /* in all */
    size_t count;
    double max_ulps[2]; /* before and after */
    bool is_scaled;     /* those are ULPs of each output's largest value */
    size_t wrong[2];
} FpvEffect;

FpvEffect fpv_effect(const FpvCriterion *criterion, const GArray *elements, const FpvOutcome *before,
                     const FpvOutcome *after);

static inline double fpv_mean_gain(FpvEffect effect)
{
    return effect.count ? effect.bits_gained / (double)effect.count : 0;
}

/* Whether two outcomes have the same bits in every element that is measured. */
bool fpv_same_outputs(const FpvCriterion *criterion, const FpvOutcome *a, const FpvOutcome *b);
/* The first `most` elements in which they do not. */
GArray *fpv_differing_elements(const FpvCriterion *criterion, const FpvOutcome *a, const FpvOutcome *b,
                               size_t most);
