/* Vector handlers for a setp with one destination and nothing to combine. */
#include "emu/ops/relation.h"
#include "emu/ops/vector.h"

FPV_INLINE FpvLanes lanes_if(unsigned condition, FpvLanes lanes)
{
    return condition ? lanes : 0;
}

#define COMPARISON(name, Type)                                                                               \
    static void name(FpvWarp *warp, const FpvStep *step, FpvLanes active)                                    \
    {                                                                                                        \
        const Type *a = fpv_slot(warp, step->a), *b = fpv_slot(warp, step->b);                               \
        const FpvLanes at_most = FPV_LANES_WHERE(a[lane] <= b[lane]);                                        \
        const FpvLanes at_least = FPV_LANES_WHERE(a[lane] >= b[lane]);                                       \
        const unsigned wanted = fpv_compare_relations(step->instruction->variant);                           \
        const FpvLanes holds = lanes_if(wanted & FPV_LESS, at_most & ~at_least) |                            \
                               lanes_if(wanted & FPV_EQUAL, at_most & at_least) |                            \
                               lanes_if(wanted & FPV_GREATER, ~at_most & at_least) |                         \
                               lanes_if(wanted & FPV_UNORDERED, ~at_most & ~at_least);                       \
        fpv_write_predicate(warp, step->d, holds, active);                                                   \
    }

// clang-format off
COMPARISON(compare_i32, int32_t)
COMPARISON(compare_u32, uint32_t)
COMPARISON(compare_i64, int64_t)
COMPARISON(compare_u64, uint64_t)
COMPARISON(compare_f32, float)
COMPARISON(compare_f64, double)

static const FpvHandler handlers[FPV_TYPE_COUNT] = {
    [FPV_I32] = compare_i32, [FPV_U32] = compare_u32, [FPV_U16] = compare_u32, [FPV_I64] = compare_i64,
    [FPV_U64] = compare_u64, [FPV_F32] = compare_f32, [FPV_F64] = compare_f64,
};
// clang-format on

FpvHandler FPV_SIMD_NAME(fpv_vector_compare_handler)(const FpvInstruction *instruction)
{
    const bool is_simple = instruction->opcode == FPV_OP_SETP && instruction->destination_count == 1 &&
                           instruction->combine == FPV_COMBINE_NONE &&
                           !(instruction->modifiers & (FPV_MOD_FTZ | FPV_MOD_PACKED));
    return is_simple ? handlers[instruction->type] : NULL;
}
