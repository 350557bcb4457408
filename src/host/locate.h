/* From a host's return addresses to a line of its source. */
#pragma once

#include "ir/program.h"
#include "runtime/protocol.h"

/* fpv_host_locate, by the path of the host's executable. It asks addr2line, and knows nothing without it. */
FpvPlace fpv_locate_callers(const char *executable, const uint32_t callers[FPV_CALLER_COUNT]);
