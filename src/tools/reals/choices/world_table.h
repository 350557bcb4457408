/* The worlds of listed values in memory. An entry counts only while its bytes have FPV_MARK_LISTED, which any
 * other write takes away. Thread-safe. */
#pragma once

#include "array/exact.h"
#include "tools/reals/choices/worlds.h"

FpvWorldTable *fpv_world_table_new(void);
void fpv_world_table_free(FpvWorldTable *table);

bool fpv_bytes_are_listed(const FpvBytes *bytes, unsigned size);

/* Enters a lane of `worlds` for these bytes, of which the caller then sets the marks. False if it is full. */
bool fpv_world_table_add(FpvWorldTable *table, const uint8_t *bytes, unsigned size, const FpvWorlds *worlds,
                         unsigned lane, uint64_t launch_number);
/* Fills in an unknown lane of `worlds`, if the bytes are listed and all belong to one entry. */
void fpv_world_table_find(FpvWorldTable *table, FpvWorlds *worlds, unsigned lane, const uint8_t *bytes,
                          unsigned size);

/* Marks can also arrive by a copy, or come back when a launch is undone, and are then not the entries'. */
void fpv_world_table_drop_range(FpvWorldTable *table, const uint8_t *bytes, size_t size);
void fpv_world_table_drop_launch(FpvWorldTable *table, uint64_t launch_number);

/* Sets an element of an output from its marks and its place in memory, if it is listed, hangs on ties alone
 * and is proven in each world. */
bool fpv_world_table_settle(FpvWorldTable *table, FpvExact *exact, size_t index, const FpvBytes *element,
                            const uint8_t *bytes);
