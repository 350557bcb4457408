/* Runs a job on the CPU: a warp at a time, blocks on all cores. */
#pragma once

#include "ir/program.h"
#include "launch/outcome.h"

typedef struct FpvExtension FpvExtension;
typedef struct FpvChecker FpvChecker;

/* The order in which blocks, warps and lanes reach atomics. Any is one that a GPU might take. */
typedef enum {
    FPV_SCHEDULE_FORWARD, /* block order, then thread order */
    FPV_SCHEDULE_BACKWARD,
    FPV_SCHEDULE_SHUFFLED, /* this and every larger number: a different seeded shuffle */
    /* Also lets other warps and blocks in, around each read of what they may write. Blocks that make such
     * reads start in order. */
    FPV_SCHEDULE_INTERLEAVED,
} FpvSchedule;

typedef struct {
    FpvRunOptions run;
    unsigned schedule;             /* FpvSchedule */
    bool one_block_at_a_time;      /* makes even a racy kernel repeatable */
    const FpvExtension *extension; /* NULL: bits alone. See machine.h. */
    FpvChecker *checker;           /* NULL: no search for races and the like. See check/checker.h. */
} FpvEmuOptions;

/* `programs` has one for each launch of the job. An access out of bounds reads zeros, writes nothing and
 * leaves a doubt. A trap, a deadlock, a spent budget or a build's misaligned access is an FPV_ERROR_DEVICE.
 * With a checker or a reference program the job may start again from its first step, which hooks and
 * after_step then see. */
FpvOutcome *fpv_emu_run(const FpvJob *job, const FpvProgram *const programs[], const FpvEmuOptions *options,
                        GError **error);

/* An atomic whose result may depend on the schedule through rounding, and whether a program holds one. */
bool fpv_is_rounding_atomic(const FpvInstruction *instruction);
bool fpv_emu_has_float_atomics(const FpvProgram *program);
/* Whether its threads can meet in memory without a race: by atomics, flags or mbarriers. */
bool fpv_emu_has_strong_accesses(const FpvProgram *program);
/* Whether it has a read on which a thread may act at such a meeting. */
bool fpv_emu_has_polls(const FpvProgram *program);

/* The doubt about the result of a shuffle or a vote. It lapses if no output depends on that result. */
#define FPV_DOUBT_IDLE_LANE "it involves a lane that takes no part"
