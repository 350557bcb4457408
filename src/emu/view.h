/* The handles by which kernels name views. */
#pragma once

#include "emu/machine.h"

/* Far from every address and every small number, so that neither passes for one. */
static inline uint64_t fpv_view_handle(unsigned view)
{
    return UINT64_C(0x7e57) << 48 | view;
}

/* NULL unless the handle is a live view's. */
static inline const FpvView *fpv_machine_view(const FpvMachine *machine, uint64_t handle)
{
    return g_hash_table_lookup(machine->views, GSIZE_TO_POINTER(handle));
}
