/* Lets a reference program load and store at any address. Its variables lie where no build's do, and it keeps
 * wide accesses that an optimiser would narrow, so only a build's own run can tell whether a GPU traps.
 *
 * A build's constants at fixed addresses need only be words too. The first misaligned access of an
 * instruction retries the launch, with that instruction in pieces. */
#pragma once

#include "emu/machine.h"

/* False if no access of the program can lead to a retry. */
bool fpv_may_realign(const FpvProgram *program);
/* Has the launch retried with narrower accesses. Returns false if this one must be aligned. */
bool fpv_realign_later(FpvWarp *warp, const FpvStep *step, uint64_t address);
/* Splits the accesses of a lowered program that have been seen misaligned. */
void fpv_realign(FpvProgram *program, const FpvMachine *machine);
