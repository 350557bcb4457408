#include "result/carried.h"

#include "num/ulp.h"
#include "result/words.h"

#include <math.h>

/* Of a random walk, in its longest steps: the farthest of many elements seldom gets so far. */
static const double chance_spread = 4;

static double scaled_error(const FpvOutputResult *output)
{
    const FpvStats *stats = &output->stats;
    if (!fpv_types[stats->type].is_float || stats->missed_zeros == 0)
        return stats->max_scaled_ulp;
    return fmax(stats->max_scaled_ulp,
                stats->max_absolute / fpv_ulp(stats->type, (FpvValue){ .hi = stats->max_magnitude }));
}

/* The most that one launch adds, in scaled ULP. Some may not have been measured, so it is at least 1. */
static double step_of(const FpvResult *result)
{
    double most = 1;
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            most = output->is_carried ? most : fmax(most, fpv_output_worst(output).max_scaled_ulp);
    return most;
}

FpvCarriedGrowth fpv_carried_growth(const FpvResult *result, const FpvOutputResult *output)
{
    if (!output->is_carried || output->is_library || !result->explained || fpv_result_has_limits(result))
        return FPV_CARRIED_SOUND;
    if (output->stats.differing > 0)
        return FPV_CARRIED_WRONG_INTEGERS;
    const double error = scaled_error(output), launches = (double)output->launches, step = step_of(result);
    return error <= fpv_sound_ulps(output->stats.type)      ? FPV_CARRIED_SOUND
           : error <= chance_spread * sqrt(launches) * step ? FPV_CARRIED_BY_CHANCE
           : error <= launches * step                       ? FPV_CARRIED_ONE_WAY
                                                            : FPV_CARRIED_MAGNIFIED;
}

char *fpv_carried_growth_text(const FpvResult *result, const FpvOutputResult *output)
{
    static const char *const accounts[] = {
        [FPV_CARRIED_BY_CHANCE] = "may come to that by chance",
        [FPV_CARRIED_ONE_WAY] = "come to that only if they go one way, as in a long sum, or are magnified",
        [FPV_CARRIED_MAGNIFIED] =
            "do not add up to that, so something magnifies them, as an unstable step or a "
            "difference of earlier results does",
    };
    const FpvCarriedGrowth growth = fpv_carried_growth(result, output);
    if (growth == FPV_CARRIED_WRONG_INTEGERS)
        return g_strdup_printf("with nothing rounded in any launch, %s would differ",
                               fpv_counted(output->stats.differing, "integer").text);
    return g_strdup_printf(
        "max scaled ULP %s is past %g. The errors of %s %s %s. If an error of this size will "
        "do, say so with --max-scaled-ulp",
        fpv_figure(scaled_error(output)).text, fpv_sound_ulps(output->stats.type),
        fpv_count(output->launches).text, output->launches == 1 ? "launch" : "launches", accounts[growth]);
}

bool fpv_carried_nothing(const FpvResult *result)
{
    FPV_EACH(const FpvRunResult, run, result->runs) {
        bool has_any = false;
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            has_any |= output->is_carried && !output->is_library && output->stats.count > 0;
        if (result->program.carries && !has_any)
            return true;
    }
    return false;
}
