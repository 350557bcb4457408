/* What the machine tells the checker. Hooks on a block are called only where block->check is set. */
#pragma once

#include "tools/memcheck/checker.h"

void fpv_check_begin_pass(FpvMachine *machine);
/* Returns whether the job must run again. */
bool fpv_check_end_pass(FpvMachine *machine, bool finished);
void fpv_check_ask_for_another_pass(const FpvMachine *machine);
bool fpv_check_needs_block_order(const FpvChecker *checker);
void fpv_check_begin_launch(FpvMachine *machine);

void fpv_check_new_block(FpvBlock *block);
void fpv_check_begin_block(FpvBlock *block);
void fpv_check_free_block(FpvBlock *block);

/* Adds to access->suspect. */
void fpv_check_access(FpvWarp *warp, const FpvStep *step, FpvAccess *access);
/* Of a lane that a load left suspect: a bit for each byte that nothing has written, or 0 if the fault is
 * another. */
uint32_t fpv_check_unset_bytes(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                               unsigned lane);
/* In place of fpv_check_access, for a weak read of shared memory that is in bounds: true if the checker
 * has no need to know which bytes are read, and none of them can be suspect. */
bool fpv_check_quiet_read(const FpvBlock *block, const FpvRegion *region);
void fpv_check_out_of_bounds(FpvWarp *warp, const FpvStep *step, unsigned lane, const FpvRegion *region,
                             int64_t offset);

/* The handler of the instructions that mean nothing but to the checker: fences, waits for copies and
 * the start of a frame. It does nothing without one. */
void fpv_check_ordering(FpvWarp *warp, const FpvStep *step, FpvLanes active);
/* Lanes run a __syncwarp, a shuffle or a vote together. */
void fpv_check_exchange(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_check_stray_lane(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvLaneFault how);
/* Lanes reach a barrier that counts its threads. */
void fpv_check_counted_arrival(FpvWarp *warp, unsigned id, FpvLanes lanes);
/* A barrier lets go of waited[w], the lanes of warp w that waited at it. */
void fpv_check_barrier(FpvBlock *block, unsigned id, const FpvLanes waited[]);
