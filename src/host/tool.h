/* How `fpverify build` and the processes that stand in for its tools speak to each other. */
#pragma once

/* fpverify OPTION ARCH NVCC TOOL NAME ARGUMENT...: TOOL is a linker or an nvcc, and NAME its argv[0]. */
#define FPV_TOOL_OPTION "--in-place-of"

/* In the environment: a file that grows by a byte with each CUDA unit. */
#define FPV_TOOL_TALLY "FPVERIFY_BUILD_TALLY"
