#pragma once

#include "ir/program.h"

/* Copies into the kernel each call of a function that is not recursive, until the kernel has grown past
 * a limit, and drops the functions that are no longer called. Copies share their registers. */
void fpv_inline_calls(FpvProgram *program);

void fpv_drop_uncalled(FpvProgram *program);
