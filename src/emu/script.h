/* Scripts, which make a launch that comes round again cheaper.
 *
 * If memory has no say in a program's guards and addresses, two launches with the same shape and parameters
 * run the same steps in the same lanes, and reach the same bytes. So the second time that one comes, each
 * block writes down the steps that make its stored values, with their lanes and places. From then on only
 * those are played. Tools that merely watch would see nothing new, and are left out; nothing is retried, so
 * nothing is kept for undoing. What the host writes or frees ends all scripts. */
#pragma once

#include "emu/access.h"

typedef struct FpvScripts FpvScripts;

FpvScripts *fpv_scripts_new(void);
void fpv_scripts_free(FpvScripts *scripts);
void fpv_scripts_forget(FpvScripts *scripts);

/* Around each attempt at a launch, outside the tools' hooks. The first sets FpvMachine.scripting. */
void fpv_script_begin(FpvMachine *machine);
void fpv_script_end(FpvMachine *machine);

/* Blocks with a script owe nothing to each other's order, so each launch starts where the last one ended, on
 * memory that is still in the cache. */
static inline bool fpv_script_plays_backward(const FpvMachine *machine)
{
    return machine->launch_number % 2;
}

/* The whole of a block that has started. */
void fpv_script_play(FpvBlock *block);
/* Once a block that was being written down has ended. */
void fpv_script_keep(FpvBlock *block);
