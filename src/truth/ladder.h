/* Replays of one kind, proofs or estimates, at rising precision: what each has shown, and what the next
 * should be and would cost. */
#pragma once

#include "truth/replay.h"

typedef struct {
    FpvRealsOptions reals; /* of the latest replay; the ladder owns its escalation */
    FpvHardness hardness;  /* that it left */
    FpvGrowth growth;
    bool has_stalled; /* it had more precision than the one before, and did no better */
    double work;      /* of a whole replay, as fpv_reals_work counts it */
} FpvLadder;

/* Its first replay runs every block in MPFR, unless `precision` is 0. */
FpvLadder fpv_ladder_new(const FpvTruthOptions *truth, bool estimates, unsigned precision);
void fpv_ladder_clear(FpvLadder *ladder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvLadder, fpv_ladder_clear)

static inline bool fpv_ladder_has_stopped(const FpvLadder *ladder)
{
    return ladder->growth.stops && ladder->growth.runaway_step;
}

/* Sets *run, or leaves it NULL if `may_stop` and the errors ran away. */
bool fpv_ladder_replay(FpvExactRun **run, FpvLadder *ladder, const FpvRecording *recording,
                       const FpvProgram *const programs[], const FpvExactOptions *options, bool may_stop,
                       GError **error);

/* The precision that would last for all the steps, going by how errors ran away; or 0 if they did not. */
double fpv_ladder_forecast(const FpvLadder *ladder, uint64_t step_count);
/* Chooses the blocks for a finer replay. Returns its cost, in float instructions of a warp proven at 256
 * bits, which take about 20 microseconds each. */
double fpv_ladder_prepare(FpvLadder *ladder, unsigned precision);
void fpv_ladder_raise(FpvLadder *ladder, unsigned precision);
