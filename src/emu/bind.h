/* From a program to steps. */
#pragma once

#include "emu/machine.h"

/* Lowers and binds a copy of the program, and lets the machine's extension rebind it. */
FpvCode *fpv_code_new(FpvMachine *machine, const FpvProgram *program, GError **error);
void fpv_code_free(const FpvMachine *machine, FpvCode *code);
