/* The sources of what runs in a host, as fpverify carries them. */
#pragma once

#include "nvcc/source.h"

/* By their paths under src, "runtime/protocol.h". They end with a NULL name. */
extern const FpvEmbeddedFile fpv_runtime_files[];
