/* The PTX that nvcc makes of the units of an application, as one module.
 *
 * What is private to a unit has a name that differs in each compilation. Here kernels keep theirs, and a
 * variable is renamed if that is what it takes for it to have one fpv_variable_identity in every build, and
 * no other's. */
#pragma once

#include "ptx/module.h"

/* The .file numbers of each unit begin at a multiple of this. */
enum { FPV_FILES_PER_UNIT = 1 << 16 };

typedef struct {
    const char *path; /* of its source. Among several units, it names a private variable: "grid_cu::table". */
    GBytes *ptx;
} FpvPtxUnit;

/* *ptx gets the module's text. `texts`, unless it is NULL, gets for each unit what ptxas is to assemble, in
 * which each instruction is on its `ptx_line`. */
FpvModule *fpv_module_join(GBytes **ptx, GPtrArray *texts, const char *file_name, const FpvPtxUnit *units,
                           unsigned count, GError **error);

typedef struct {
    char *name; /* in the module */
    unsigned unit;
} FpvUnitSymbol;

/* The kernel or variable of a joined module that another compilation calls `name`, or NULL. `unit` counts
 * only if the name is one that differs. */
const FpvUnitSymbol *fpv_module_find_symbol(const FpvModule *module, const char *name, unsigned unit);
