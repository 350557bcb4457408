/* The instructions by which threads meet in memory, so that their order may matter. */
#pragma once

#include "ir/program.h"

bool fpv_program_has(const FpvProgram *program, bool (*is_wanted)(const FpvInstruction *instruction));

/* An atomic whose result may depend on the schedule through rounding, and whether a program holds one. */
bool fpv_is_rounding_atomic(const FpvInstruction *instruction);
bool fpv_emu_has_float_atomics(const FpvProgram *program);
/* Whether its threads can meet in memory without a race: by atomics, flags or mbarriers. */
bool fpv_emu_has_strong_accesses(const FpvProgram *program);
/* Whether it has a read on which a thread may act at such a meeting. */
bool fpv_emu_has_polls(const FpvProgram *program);
