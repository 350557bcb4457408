/* Scripts, which make a launch that comes round again cheaper.
 *
 * If memory has no say in a program's guards and addresses, two launches with the same shape and parameters
 * run the same steps in the same lanes, and reach the same bytes. So the second time that one comes, each
 * block writes down the steps that make its stored values, with their lanes and places. From then on only
 * those are played. Tools that merely watch would see nothing new, and are left out; nothing is retried, so
 * nothing is kept for undoing. What the host frees ends all scripts, and so as a rule does what it writes. */
#pragma once

#include "emu/access.h"

enum { FPV_MAX_SCRIPTS = 256 };

typedef struct FpvScripts FpvScripts;

FpvScripts *fpv_scripts_new(void);
void fpv_scripts_free(FpvScripts *scripts);
void fpv_scripts_forget(FpvScripts *scripts);

/* Around each attempt at a launch, outside the tools' hooks. The first sets FpvMachine.scripting. */
void fpv_script_begin(FpvMachine *machine);
void fpv_script_end(FpvMachine *machine);

/* Whether it has been written, so that it is played if the tools allow. */
bool fpv_script_is_ready(const struct FpvScript *script);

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
