/* What a device has to show once a recording has been replayed on it. */
#pragma once

#include "array/array.h"
#include "ir/program.h"

/* What a remark is about, where code goes by that. */
typedef enum {
    FPV_TOPIC_OTHER,
    FPV_TOPIC_IDLE_LANE, /* a shuffle or vote involves one. It lapses if no output depends on the result. */
    FPV_TOPIC_NO_FENCE,  /* order rests on an acquire that has none */
    FPV_TOPIC_STRAY,     /* an access is out of bounds */
    FPV_TOPIC_LEAK,      /* a kernel's malloc has no free */
} FpvTopic;

typedef struct {
    FpvPlace place;
    char *text;
    FpvTopic topic;
} FpvRemark;

typedef struct {
    unsigned repeats; /* 0: not timed */
    double median_seconds, min_seconds, max_seconds;
} FpvTiming;

typedef struct {
    GPtrArray *buffers; /* FpvArray, as fpv_device_contents gives them; NULL where freed */
    GArray *doubts;     /* FpvRemark: why the outputs may not be a GPU's, bit for bit */
    GArray *warnings;   /* FpvRemark */
    char *overrun;      /* of a GPU: the first sign that it wrote beside a buffer, or NULL */
    FpvTiming timing;
} FpvOutcome;

FpvOutcome *fpv_outcome_new(void);
void fpv_outcome_free(FpvOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvOutcome, fpv_outcome_free)

/* Borrowed. */
static inline FpvArray *fpv_outcome_buffer(const FpvOutcome *outcome, unsigned buffer)
{
    return outcome->buffers->pdata[buffer];
}

/* To an outcome's doubts or warnings. It copies `text` and drops repeats. */
void fpv_remarks_add(GArray *remarks, FpvPlace place, const char *text, FpvTopic topic);
void fpv_remarks_merge(GArray *remarks, const GArray *others);
void fpv_remarks_drop(GArray *remarks, FpvTopic topic);
