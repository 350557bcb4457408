/* The unit of FPV_BLAS_TAG: the kernels that stand for cuBLAS's routines. */
#pragma once

#include "host/tag.h"

FpvTaggedUnit *fpv_blas_unit_new(GError **error);

/* The same builds (FpvBuild) with no flags, since a program's flags do not reach into a library. */
GPtrArray *fpv_blas_builds(const GPtrArray *builds);
