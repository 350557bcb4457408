/* The handlers on bits. Each family has a general one that works a lane at a time, and the common
 * spellings have vector ones that give the same bits. */
#pragma once

#include "base/simd.h"
#include "emu/machine.h"
#include "emu/ops/relation.h"
#include "num/float.h"

void fpv_run_integer(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_float(FpvWarp *warp, const FpvStep *step, FpvLanes active); /* detail: FpvApproxModel, or NULL */
void fpv_run_convert(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_compare(FpvWarp *warp, const FpvStep *step, FpvLanes active); /* setp, set, slct, testp */
void fpv_run_pack(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_unpack(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_predicate_logic(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_atomic(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_mbarrier(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_cluster_barrier(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_product_sync(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_warp_sync(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_shuffle(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_collective(FpvWarp *warp, const FpvStep *step, FpvLanes active); /* vote, match, redux, elect */
void fpv_run_activemask(FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* A vector handler for arithmetic, moves and comparisons, or NULL where there is none. */
FPV_SIMD_DECLARE(FpvHandler, fpv_vector_integer_handler, const FpvInstruction *instruction);
FPV_SIMD_DECLARE(FpvHandler, fpv_vector_float_handler, const FpvInstruction *instruction);
FPV_SIMD_DECLARE(FpvHandler, fpv_vector_narrow_handler, const FpvInstruction *instruction);
FPV_SIMD_DECLARE(FpvHandler, fpv_vector_compare_handler, const FpvInstruction *instruction);
FPV_SIMD_DECLARE(FpvHandler, fpv_memory_handler, const FpvInstruction *instruction); /* ld and st */
/* What that handler does with each group once it is resolved. NULL where it reads no address register. */
FPV_SIMD_DECLARE(FpvMover, fpv_memory_mover, const FpvInstruction *instruction);
FPV_SIMD_DECLARE(void, fpv_resolve, FpvAccess *access, FpvWarp *warp, const FpvStep *step, FpvLanes *left);

/* Sets a step's handler and flow from its instruction. */
void fpv_choose_handler(FpvCode *code, FpvStep *step);

static inline uint64_t fpv_extend_type(uint64_t value, FpvType type)
{
    return fpv_extend(value, fpv_type_bits(type), fpv_types[type].is_signed && !fpv_types[type].is_float);
}

/* An atomic's or a reduction's new value, for the integer operations. */
uint64_t fpv_combine_integers(FpvAtomic operation, FpvType type, uint64_t old, uint64_t operand);

/* One element of a float instruction other than a conversion or a comparison, as the GPU gives it.
 * Sets *doubt where those bits are not known. */
uint64_t fpv_float_element(const FpvInstruction *instruction, const uint64_t operands[3], const char **doubt);

/* One lane of an instruction that fpv_run_integer runs: its result and its carry. Returns a doubt, or NULL.
 */
const char *fpv_integer_element(uint64_t results[2], const FpvInstruction *instruction,
                                const uint64_t sources[]);

/* What a comparison finds of one pair of elements, and whether a testp holds. */
FpvRelation fpv_relation(const FpvInstruction *instruction, uint64_t a, uint64_t b);
bool fpv_passes_test(FpvTest test, FpvFloatClass class);

/* One element of a cvt, as the GPU gives it. An integer result is extended to 64 bits. */
uint64_t fpv_convert_element(const FpvInstruction *instruction, uint64_t a);
