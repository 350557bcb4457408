/* Where each tool keeps its state on the machine: see emu/tool.h. */
#pragma once

#include "emu/tool.h"

enum {
    FPV_SLOT_MEMCHECK,
    FPV_SLOT_REALS,      /* or the tracer */
    FPV_SLOT_EXPERIMENT, /* a tool that is made for one question, and asked alone or with the checker */
    FPV_SLOT_FOOTPRINT,
};
G_STATIC_ASSERT(FPV_SLOT_FOOTPRINT < (int)FPV_MAX_TOOLS);
