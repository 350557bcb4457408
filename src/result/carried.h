/* What `explain` holds an output to where no limit is given, and what that means for carried error. */
#pragma once

#include "result/result.h"

/* 16 ULP are two binades of an e4m3. */
static inline double fpv_sound_ulps(FpvType type)
{
    return fpv_is_byte_float(type) ? 2 : 16;
}

typedef enum {
    FPV_CARRIED_SOUND,     /* or it is not for `explain` to say */
    FPV_CARRIED_BY_CHANCE, /* past the limit, but no more than so many launches' errors come to at random */
    FPV_CARRIED_ONE_WAY,   /* no more than their sum */
    FPV_CARRIED_MAGNIFIED,
    FPV_CARRIED_WRONG_INTEGERS,
} FpvCarriedGrowth;

/* It takes any output, and works from stored fields alone. */
FpvCarriedGrowth fpv_carried_growth(const FpvResult *result, const FpvOutputResult *output);

static inline bool fpv_carried_fails(const FpvResult *result, const FpvOutputResult *output)
{
    return fpv_carried_growth(result, output) > FPV_CARRIED_BY_CHANCE;
}

/* Why an output that is not FPV_CARRIED_SOUND is not, to follow its name. The caller frees it. */
char *fpv_carried_growth_text(const FpvResult *result, const FpvOutputResult *output);

/* Whether --carry was given, and left a build with no element to judge. */
bool fpv_carried_nothing(const FpvResult *result);
