/* One replay of a recording on real numbers. */
#pragma once

#include "truth/growth.h"
#include "truth/reference.h"

typedef struct {
    const FpvChecker *checker; /* among the emulator's tools */
    const FpvMarkListener *listener;
    FpvGrowth *growth;
    FpvHardness *hardness; /* gains that of the values returned, */
    const bool *unjudged;  /* but for these buffers */
} FpvRealsReplay;

/* `emulator` is new, and has `reals` among its tools. `how` and each of its parts may be NULL. The run's
 * outcome has the bits too, and it has no checker. It is NULL with no error if `growth` stopped the replay.
 */
FpvExactRun *fpv_replay_on_reals(const FpvRecording *recording, FpvDevice *emulator, FpvReals *reals,
                                 const FpvRealsReplay *how, GError **error);
