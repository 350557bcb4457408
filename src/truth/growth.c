#include "truth/growth.h"

#include <float.h>

/* No stable scheme widens its errors by this many bits in any run that could be waited for. */
enum { RUNAWAY_BITS = 32 };
/* Probes are a share of the steps so far apart, so their number grows with the logarithm of the steps. A
 * replay that stops has only to notice, and one that goes on has to name the step. */
enum { COARSE_SPACING = 8, FINE_SPACING = 64, COARSE_SAMPLE = 256, FINE_SAMPLE = 2048 };

bool fpv_growth_follow(FpvGrowth *growth, const FpvReals *reals, const FpvDevice *emulator, uint64_t step)
{
    if (step < growth->next_probe)
        return true;
    growth->next_probe = step + 1 + step / (growth->stops ? COARSE_SPACING : FINE_SPACING);
    FpvHardness hardness = { 0 };
    for (unsigned allocation = 0; allocation < emulator->buffers->len; allocation++)
        if (fpv_device_buffer(emulator, allocation))
            fpv_reals_probe(&hardness, reals, allocation, growth->stops ? COARSE_SAMPLE : FINE_SAMPLE);

    growth->hard_from = !hardness.count ? 0 : growth->hard_from ? growth->hard_from : step;
    /* An unstable scheme's errors may only keep pace with its values, and then no bits are lost. */
    const double share = hardness.largest != 0 ? MIN(hardness.widest / hardness.largest, DBL_MAX) : 0;
    if (growth->first_share == 0 && share != 0)
        growth->first_share = MAX(share, growth->least_share);
    growth->widest_share = MAX(growth->widest_share, share);
    const double bits = growth->first_share != 0 ? log2(growth->widest_share) - log2(growth->first_share) : 0;
    if (!growth->runaway_step && hardness.count && bits > RUNAWAY_BITS) {
        growth->runaway_step = step;
        growth->runaway_bits = bits;
    }
    return !(growth->stops && growth->runaway_step);
}

/* A ball shows a finer value's error only once that has outgrown its own. */
double fpv_growth_rate(const FpvGrowth *growth, unsigned precision)
{
    const unsigned hidden = MAX(precision, (unsigned)FPV_BALL_PRECISION) - FPV_BALL_PRECISION;
    return (hidden + growth->runaway_bits) / (double)growth->runaway_step;
}
