/* The device code of an application's unit, or of several that are linked together. */
#pragma once

#include "compile/compile.h"
#include "nvcc/code.h"
#include "nvcc/nvcc.h"

typedef struct {
    /* Each of its `nvcc_flags` is one word, and the environment adds none. Its architectures are in those. */
    FpvSource source;
    const char *folder; /* what __FILE__ leaves out of its paths, or NULL */
} FpvUnit;

/* With exact builds. Each binary has every kernel of its module, which is a joined one (ptx/units.h).
 * `device` is the architecture that is to run it. */
FpvCompilation *fpv_compile_units(FpvNvcc *nvcc, const FpvUnit *units, unsigned count,
                                  const GPtrArray *builds, const char *device, GError **error);

/* What the device takes of a unit, in a build, which may be NULL and may name other architectures. */
bool fpv_unit_code(FpvNvccCode *code, const FpvUnit *unit, const FpvBuild *build, const char *device,
                   GError **error);
