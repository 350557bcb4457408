/* The exact run's handlers and hooks, by the file that holds them. */
#pragma once

#include "emu/access.h"
#include "tools/reals/state.h"

/* arithmetic.c, compare.c, matrix.c: floats. */
void fpv_exact_float(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_exact_compare(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_exact_matrix_product(FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* texture.c */
void fpv_exact_texture(FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* sums.c: for FPV_REAL_ADD, FPV_REAL_MUL and FPV_REAL_FMA, by FpvExactStep.sum. */
FPV_SIMD_DECLARE(FpvHandler, fpv_sum_handler, const FpvSum *sum, FpvRealOp op, FpvType type,
                 bool keeps_records, bool estimates);

/* moves.c */
void fpv_exact_move(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_exact_select(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_exact_shuffle(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_exact_collective(FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* integer.c: everything else. */
void fpv_exact_integer(FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* bytewise.c: integer operations that only move bytes or change a sign. Given the operands, and the bits
 * of the result in `out`, it fills in the rest. Returns false if the instruction is no such operation. */
bool fpv_follow_bytes(FpvBytes *out, const FpvBytes in[], FpvWorker *worker, const FpvStep *step,
                      unsigned destination);
/* Marks what a load or a conversion puts above the `size` bytes of a value. */
void fpv_extend_bytes(FpvBytes *bytes, const FpvWorker *worker, FpvType type);

/* logic.c: and, or, xor and lop3, likewise. */
void fpv_follow_logic(FpvBytes *out, const FpvBytes in[2], FpvWorker *worker, const FpvStep *step,
                      FpvOpcode opcode, unsigned size);
bool fpv_follow_truth_table(FpvBytes *out, const FpvBytes in[4], FpvWorker *worker, const FpvStep *step);
/* Inverts all but the top bit of 4 or 8 bytes. Returns whether they hold a real value, which has followed. */
bool fpv_invert_magnitude(FpvBytes *bytes, unsigned size);
/* What becomes of bits that depend on the top bit of a byte alone. */
FpvMark fpv_top_bit_mark(const FpvBytes *bytes, unsigned byte, FpvWorker *worker, const FpvStep *step);

/* blend.c */

/* The value for the blended bytes of in[0] ^ in[1]. */
const FpvReal *fpv_blend(const FpvBytes in[2], unsigned size, FpvWorker *worker, const FpvStep *step);
/* The two bytes, each as a word's first, of which one is blended. Returns false if they are not known. */
bool fpv_unblend(FpvBytes sides[2], const FpvBytes *bytes, unsigned byte, FpvWorker *worker);
void fpv_blends_free(FpvBlends *blends); /* accepts NULL */

/* rounding.c: integer operations that round a float. */

/* The derived mark, with its value, for what is made from these bytes of `count` operands. Plain unless all
 * of them that are not plain come from one f32 or f64. */
FpvMark fpv_derive(const FpvReal **value, const FpvBytes in[], unsigned count, unsigned offset,
                   unsigned size);
/* The float to whose bits less than a step of a narrower format has been added, if the step converts them to
 * that format and so completes a rounding. Otherwise NULL. */
const FpvReal *fpv_nudged_for_conversion(const FpvBytes *bytes, FpvSlice slice, const FpvStep *step);
/* Finishes one lane's result of an integer instruction. A rounding that it completes is kept if the policy is
 * to, and in lock step is observed. */
void fpv_follow_rounding(FpvBytes *out, const FpvBytes in[], FpvWarp *warp, const FpvStep *step,
                         unsigned destination, unsigned lane);

/* marking.c: marks on floats that would be plain. */

/* Leaves the bytes alone, and returns false, unless they are plain and `type` is f32 or f64. */
bool fpv_mark_float(FpvBytes *bytes, FpvType type, FpvWorker *worker);
/* As fpv_source_bytes and fpv_memory_read. */
FpvBytes fpv_typed_source_bytes(const FpvWarp *warp, const FpvStep *step, unsigned source, unsigned lane);
FpvBytes fpv_typed_memory_read(FpvWorker *worker, const FpvRegion *region, size_t offset, unsigned size,
                               FpvType type);
/* The `type` for that, or FPV_TYPE_COUNT if a load's region is not known to hold f32 or f64. */
FpvType fpv_loaded_float_type(const FpvWarp *warp, const FpvStep *step, const FpvRegion *region);

/* bit_order.c: floats compared through their bits. The marks that these return are plain or undecided. */

/* Sets *relation to an FpvRelation between integers of `type`. */
FpvMark fpv_order_bits(unsigned *relation, const FpvBytes in[2], FpvWorker *worker, const FpvStep *step,
                       FpvType type);
FpvBytes fpv_extreme_of_bits(const FpvBytes in[2], FpvWorker *worker, const FpvStep *step, FpvType type,
                             bool is_max);
/* Whether a compare-and-swap finds what it expects. If that cannot be shown, it fails and is tried again. */
bool fpv_bytes_match(const FpvBytes *found, const FpvBytes *expected, const FpvWorker *worker, unsigned size);
/* Whether the sign bit of a real value is right. */
FpvMark fpv_sign_of(const FpvReal *value, FpvWorker *worker, const FpvStep *step);

/* memory.c, atomic.c */
void fpv_exact_loaded(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
/* The same, and quicker, for a load of one element. */
void fpv_exact_loaded_one(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
/* The same, where the plan is to mark floats. */
void fpv_exact_loaded_floats(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
void fpv_exact_stored(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);
void fpv_exact_clear(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_exact_atomic(FpvWarp *warp, const FpvStep *step, FpvLanes active);
/* Lanes for which an access cannot be trusted, whatever is at its address. */
FpvTaint fpv_access_taint(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                          FpvTaint address);
/* Marks and values, and not bits. */
FpvBytes fpv_memory_read(FpvWorker *worker, const FpvRegion *region, size_t offset, unsigned size);
/* Comes before any change to a shadow in memory that no access has led to. */
void fpv_shadow_will_change(const FpvWorker *worker, const FpvRegion *region, size_t offset, size_t size);
/* For marks that no access accounts for. A NULL region is all the global ones. */
void fpv_note_stray_marks(const FpvWorker *worker, const FpvRegion *region);
void fpv_memory_write(FpvWorker *worker, const FpvRegion *region, size_t offset, unsigned size,
                      const FpvBytes *bytes);

/* each_world.c, world_memory.c: listed values. */

/* Runs `handler`, and does better than it where running `in_a_world` on each world of the operands can. */
void fpv_run_with_worlds(FpvWarp *warp, const FpvStep *step, FpvLanes active, FpvHandler handler,
                         FpvHandler in_a_world);
/* These follow the load or store of an element, for lanes that it has left open. */
void fpv_load_listed(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned element,
                     FpvLanes lanes);
void fpv_store_listed(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned element,
                      FpvLanes lanes);

/* control.c, undecided.c: choices that cannot be decided. */
void fpv_exact_enlist(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_exact_active_mask(FpvWarp *warp, const FpvStep *step, FpvLanes active);
/* Makes undecided all that a store or an atomic could reach, since its address is undecided. `choice` is
 * the one that it lies under, or NULL if it runs now. */
void fpv_taint_anywhere(FpvWarp *warp, const FpvStep *step, const FpvChoice *choice, FpvTaint taint);
/* Makes undecided all that could be written under a choice. */
void fpv_taint_controlled(FpvWarp *warp, const FpvChoice *choice, FpvTaint taint);
/* The same for one step, if it writes memory. Without a choice, its address register is ready. */
void fpv_taint_store(FpvWarp *warp, const FpvStep *step, const FpvChoice *choice, FpvTaint taint);
/* Adds to a store's taint the lanes that may race with such a write. */
FpvTaint fpv_overwrite_possible_stores(FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                                       FpvTaint taint);
/* For each of a worker's `possible_bytes` as its block ends, so that no other block's store decides it. */
gboolean fpv_leave_possible_store(void *place, void *entry, void *worker);
