/* The values that some updates take as a run goes on, in a sample of the threads. Rounds are sampled ever
 * more thinly, so that memory grows only with the logarithm of their number. */
#pragma once

#include "explain/nudge.h"
#include "explain/updates.h"

enum { FPV_TRAILS = 256 };

typedef struct {
    double hi, lo;
    uint32_t round; /* how often the thread had made this update before, in all launches */
    uint32_t step;
} FpvCourseSample;

typedef struct {
    uint64_t rounds;
    GArray *samples; /* FpvCourseSample, or NULL. Every trail's sample number i is of the same round. */
} FpvCourseTrail;

typedef struct {
    const GArray *updates;  /* borrowed */
    FpvCourseTrail *trails; /* FPV_TRAILS for each update */
    unsigned launches_per_step;
    FpvExactRun *run;
} FpvCourse;

/* NULL if the kernel fails. */
FpvCourse *fpv_course_new(const FpvRunConfig *config, FpvNudge nudge, const GArray *updates);
void fpv_course_free(FpvCourse *course);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvCourse, fpv_course_free)

/* amplification.c */

typedef struct {
    double factor;        /* by which the distance between two courses grows in a step, or else in a round */
    bool is_by_step;      /* it takes several steps; if not, it is a loop's doing */
    uint64_t first, last; /* the steps or rounds over which it does, from 1 */
    double bits;          /* that it gains on the values themselves */
} FpvAmplification;

/* Whether two courses of an update part exponentially, and faster than its values grow. */
bool fpv_find_amplification(FpvAmplification *growth, const FpvCourse *plain, const FpvCourse *nudged,
                            unsigned update);
