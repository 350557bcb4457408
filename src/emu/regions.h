/* Makes and drops a machine's memory outside the blocks, and tells the tools. */
#pragma once

#include "emu/tool.h"

/* No number is used twice, so that a stale pointer leads nowhere. */
uint64_t fpv_allocation_region_number(unsigned allocation);
void fpv_region_fill(FpvMachine *machine, FpvRegion *region, FpvArray *array);
void fpv_region_empty(FpvMachine *machine, FpvRegion *region);
/* Takes the array, and gives NULL if that is NULL. */
FpvRegion *fpv_machine_add_region(FpvMachine *machine, FpvRegion model, FpvArray *array);
void fpv_machine_drop_region(FpvMachine *machine, size_t number);
FpvRegion *fpv_machine_add_bytes(FpvMachine *machine, uint64_t address, size_t size_bytes, FpvSpace space,
                                 const char *name, GError **error);
/* In place of any that there is. `allocation` is -1, or the one that it is. */
bool fpv_machine_renew_heap(FpvMachine *machine, int allocation, GError **error);
/* The variables that a program reaches, and the heap if it calls for one, unless they are there. */
bool fpv_machine_add_needs(FpvMachine *machine, const FpvProgram *program, GError **error);
