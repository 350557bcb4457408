/* Progress on standard error: a notice if the work will take long, and on a terminal, a line that is redrawn.
 */
#pragma once

#include <stddef.h>

void meter_start(void);
/* An FpvStepProgressFunction, which needs no context. */
void meter_report(void *context, const char *stage, double fraction_done, size_t step, size_t step_count);
/* An FpvPrintFunction, likewise, which keeps the text clear of the line. */
void meter_print(void *context, const char *text, size_t size_bytes);
/* Wipes the line. */
void meter_stop(void);
