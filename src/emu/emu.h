/* The CPU as a device: a warp at a time, blocks on all cores. */
#pragma once

#include "device/recording.h"

typedef struct FpvTool FpvTool;

enum { FPV_MAX_TOOLS = 4 };

/* The order in which blocks, warps and lanes reach atomics. Any is one that a GPU might take. */
typedef enum {
    FPV_SCHEDULE_FORWARD = 0, /* block order, then thread order */
    FPV_SCHEDULE_BACKWARD = 1,
    FPV_SCHEDULE_SHUFFLED = 2, /* the number seeds the shuffle, so results depend on it */
    /* Also lets other warps and blocks in, around each read of what they may write. Blocks that make such
     * reads start in order. */
    FPV_SCHEDULE_INTERLEAVED = 3,
} FpvSchedule;

typedef struct {
    unsigned threads;            /* 0 for all cores */
    const FpvProgress *progress; /* may be NULL */
    const char *activity;        /* what progress calls the work; NULL for "emulating" */
    uint64_t max_instructions;   /* of a block; 0 for the default */
    /* NULL for every block. Otherwise those of each launch to run: uint64_t, ascending, x + X * (y + Y * z).
     */
    const GArray *blocks;
    unsigned schedule;        /* FpvSchedule */
    bool one_block_at_a_time; /* makes even a racy kernel repeatable */
    /* The tools need not hear again of a launch that repeats its accesses, whatever the host has written. */
    bool scripts_outlast_writes;
    const FpvTool *tools[FPV_MAX_TOOLS]; /* see tool.h; any may be NULL */
} FpvEmuOptions;

/* Kernel i is programs[i]. They come from one module, and must outlive the device, as must the tools.
 *
 * An access out of bounds reads zeros, writes nothing and leaves a doubt. A trap, a deadlock, a spent budget
 * or a build's misaligned access fails the launch with FPV_ERROR_DEVICE. */
FpvDevice *fpv_emulator_new(const FpvProgram *const programs[], unsigned program_count,
                            const FpvEmuOptions *options, GError **error);

/* One more kernel, between launches, for an emulator with a tool that may retry. It may come from another
 * module, if their variables have other addresses. */
bool fpv_emulator_add_program(unsigned *kernel, FpvDevice *emulator, const FpvProgram *program,
                              GError **error);

/* Replays a recording on a new emulator. */
FpvOutcome *fpv_emulate(const FpvRecording *recording, const FpvProgram *const programs[],
                        const FpvEmuOptions *options, const FpvReplayOptions *replay, GError **error);
