/* How error grows over the steps of a job.
 *
 * The builds and the exact result are computed one after the other. Whichever comes first leaves copies of
 * some steps here, as many as a share of memory holds, and the other is measured against them. */
#pragma once

#include "verify/verify.h"

typedef struct FpvStepTrack FpvStepTrack;

FpvStepTrack *fpv_step_track_new(const FpvVerification *verification);
void fpv_step_track_free(FpvStepTrack *track);

/* A step ends at each mark of a recording. These take those that the track wants, from the reference and from
 * the device of one run. The last is not among them, since it is measured anyway. */
FpvMarkListener fpv_step_track_listener(FpvStepTrack *track);
FpvReplayOptions fpv_step_track_follow(FpvStepTrack *track, unsigned run_index);

/* Gives each measured output its steps, the last one included. */
void fpv_step_track_report(const FpvStepTrack *track);
