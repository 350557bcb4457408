/* One replay of a recording on real numbers. */
#pragma once

#include "tools/reals/reals.h"
#include "truth/reference.h"

/* `emulator` is new, and has `reals` among its tools, and `checker` unless that is NULL. The run's outcome
 * has the bits too, its `escalated_elements` are those that more precision might prove, and it has no
 * checker. */
FpvExactRun *fpv_replay_on_reals(const FpvRecording *recording, FpvDevice *emulator, FpvReals *reals,
                                 const FpvChecker *checker, const FpvMarkListener *listener, GError **error);
