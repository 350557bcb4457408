/* Accesses by bulk copies and wgmma, which complete only when they have been waited for. */
#pragma once

#include "tools/memcheck/state.h"

/* Of a lane's access, whose instruction has one of FPV_MOD_IN_FLIGHT. */
FpvStamp fpv_flight_stamp(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvTouch touch);
/* Its channel is NULL if the block cannot have heard of it. */
FpvFlight fpv_flight_of(const FpvBlock *block, FpvStamp stamp);
/* The wait that would have completed an access in flight, as in "no wgmma.wait_group". */
const char *fpv_missing_wait(const FpvInstruction *instruction);
/* A step of FPV_OP_PRODUCT_SYNC, or of FPV_OP_COPY_SYNC for bulk copies. */
void fpv_flights_synchronise(FpvWarp *warp, const FpvStep *step, FpvLanes lanes);
/* The lanes' open flights complete with this phase of an mbarrier. Returns a stamp for one. */
FpvStamp fpv_flights_complete(FpvWarp *warp, const FpvStep *step, FpvLanes lanes, FpvChannel *mbarrier);
void fpv_flights_pass_barrier(const FpvBlock *block);

/* chunks.c: their accesses to shared memory. */
void fpv_chunks_read(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
/* For a store of 16 bytes a lane. */
void fpv_chunks_write(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
/* Compares a write of any kind with the reads in flight. */
void fpv_chunks_overwrite(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvTouch touch);
/* For any other access to a region that has `is_whole`. */
void fpv_chunks_disturb(const FpvAccess *access);
