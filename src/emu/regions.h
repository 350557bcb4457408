/* The machine's global memory: buffers, variables and parameters. */
#pragma once

#include "emu/machine.h"

/* Gives every region its first contents. Returns the arrays behind them, by region number and NULL where
 * there is none; they must outlive the run. */
GPtrArray *fpv_regions_load(FpvMachine *machine, const FpvProgram *const programs[], GError **error);

/* The region that holds one of the job's storages. */
FpvRegion *fpv_storage_region(const FpvMachine *machine, unsigned storage);

/* Fills in the parameters of the current launch and step. */
void fpv_regions_prepare_launch(FpvMachine *machine, const FpvProgram *program);
