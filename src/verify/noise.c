#include "verify/noise.h"

#include "verify/given.h"

static void widen(FpvNoiseBand *band, const FpvStats *stats)
{
    const FpvNoise seen = { FPV_NOISE_RUNS, stats->max_ulp, stats->p99, stats->mean_ulp,
                            stats->max_scaled_ulp };
    const FpvNoise least = fpv_noise_is_seen(band) ? band->least : seen, most = band->most;
    band->least =
        (FpvNoise){ FPV_NOISE_RUNS, MIN(least.max_ulp, seen.max_ulp), MIN(least.p99, seen.p99),
                    MIN(least.mean_ulp, seen.mean_ulp), MIN(least.max_scaled_ulp, seen.max_scaled_ulp) };
    band->most =
        (FpvNoise){ FPV_NOISE_RUNS, MAX(most.max_ulp, seen.max_ulp), MAX(most.p99, seen.p99),
                    MAX(most.mean_ulp, seen.mean_ulp), MAX(most.max_scaled_ulp, seen.max_scaled_ulp) };
    fpv_worst_order_add(&band->worst, stats);
}

void fpv_noise_add(FpvNoiseBand *band, const FpvArray *computed, const FpvExact *exact,
                   const FpvVerifyOptions *options)
{
    g_autoptr(FpvStats) stats = fpv_measure_within(computed, exact, &options->limits, options->threads);
    widen(band, stats);
}

void fpv_noise_describe(FpvNoise *noise, FpvWorstOrder *worst, FpvNoiseBand band, const FpvStats *first)
{
    widen(&band, first);
    const FpvNoise least = band.least, most = band.most;
    *worst = band.worst;
    if (first->measured > 0)
        *noise = (FpvNoise){ FPV_NOISE_RUNS, most.max_ulp - least.max_ulp, most.p99 - least.p99,
                             most.mean_ulp - least.mean_ulp, most.max_scaled_ulp - least.max_scaled_ulp };
}
