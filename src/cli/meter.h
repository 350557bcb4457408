/* A line of progress on standard error, for work that takes over a second. */
#pragma once

/* It shows only if standard error is a terminal. */
void meter_start(void);
/* An FpvProgressFunction, which needs no context. */
void meter_report(void *context, const char *stage, double fraction_done);
/* Wipes the line. */
void meter_stop(void);
