/* From a host's return addresses to a line of its source. */
#pragma once

#include "ir/program.h"
#include "runtime/protocol.h"

/* fpv_host_locate, with `paths` by FpvCaller.file. It asks addr2line, and knows nothing without it. */
FpvPlace fpv_locate_callers(GHashTable *paths, const FpvCaller callers[FPV_CALLER_COUNT]);
