/* A kernel's printf. It always reads its format and its arguments, so that tools see them read, and makes
 * text only on a machine that has a printer. */
#pragma once

#include "emu/tool.h"

static inline bool fpv_is_printf(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_PRINTF;
}

void fpv_run_printf(FpvWarp *warp, const FpvStep *step, FpvLanes active);

typedef struct {
    /* Told the text of each launch as it ends, even if it has failed. */
    void (*hear)(void *context, const char *text, size_t size_bytes);
    void *context;
    size_t room_bytes; /* that are left. Text past that ends the run with an error, and sets `is_full`. */
    bool is_full;
    GString *text; /* private */
} FpvPrinter;

/* It runs blocks in order, so the text is the same on any machine. */
FpvTool fpv_printer_tool(FpvPrinter *printer, unsigned slot);
