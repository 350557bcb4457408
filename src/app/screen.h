/* What the two parts of the screen share. */
#pragma once

#include "app/state.h"
#include "verify/noise.h"

/* One portion of the launch in hand. The exact mirror has one for each, in the order of `reached`. */
typedef struct {
    FpvExact *exact;
    FpvArray *computed;
    FpvNoiseBand band;
} FpvReading;

/* reorder.c. Once the readings have their exact values: runs the build in the other orders that the pipeline
 * would, and fills their bands, for which it borrows `computed`. Returns false if the pipeline would find
 * anything more. */
bool fpv_screen_other_orders(FpvApp *app, const FpvAppLaunch *launch);
