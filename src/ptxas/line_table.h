/* A cubin's table from machine instructions to lines of the PTX: the section .nv_debug_line_sass. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high; /* its 128 bits */
    int ptx_line;
} FpvMachineInstruction;

/* FpvMachineInstruction, in address order: those of one kernel, and of the functions that kernels share.
 * NULL if the cubin has no table that we can read. */
GArray *fpv_line_table_read(GBytes *cubin, const char *entry);
