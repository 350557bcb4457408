#include "ir/remote.h"

#define WORD(opcode, ...) FPV_EMIT_VALUE(emitter, FPV_OP_##opcode, FPV_U32, __VA_ARGS__)

static FpvOperand emit_is_remote(FpvEmitter *emitter, FpvOperand address)
{
    return fpv_emit_compare(emitter, FPV_CMP_LT, FPV_I32, address, fpv_word(0));
}

/* By sums, so that an address a little outside its variable still comes back to it. */
FpvOperand fpv_emit_remote(FpvEmitter *emitter, FpvOperand address, FpvOperand rank)
{
    const FpvOperand slot = WORD(SHR, address, fpv_word(FPV_SHARED_SHIFT));
    const FpvOperand offset =
        WORD(SUB, WORD(AND, address, fpv_word((1U << FPV_SHARED_SHIFT) - 1)), fpv_word(fpv_shared_start(0)));
    const FpvOperand from_own = WORD(MAD, slot, fpv_word(1U << FPV_REMOTE_SLOT_SHIFT), offset);
    const FpvOperand from_remote = WORD(AND, address, fpv_word((1U << FPV_REMOTE_RANK_SHIFT) - 1));
    const FpvOperand within = WORD(SELP, from_remote, from_own, emit_is_remote(emitter, address));
    const FpvOperand block = WORD(ADD, rank, fpv_word(FPV_MAX_CLUSTER_BLOCKS));
    const FpvOperand remote = WORD(MAD, block, fpv_word(1U << FPV_REMOTE_RANK_SHIFT), within);
    return WORD(SELP, remote, fpv_word(0),
                fpv_emit_compare(emitter, FPV_CMP_LT, FPV_U32, rank, fpv_word(FPV_MAX_CLUSTER_BLOCKS)));
}

FpvOperand fpv_emit_rank_of(FpvEmitter *emitter, FpvOperand address)
{
    const FpvOperand own = fpv_emit_special(emitter, FPV_SPECIAL_CLUSTER_CTARANK);
    const FpvOperand named = WORD(BFE, address, fpv_word(FPV_REMOTE_RANK_SHIFT), fpv_word(4));
    return WORD(SELP, named, own, emit_is_remote(emitter, address));
}

FpvInstruction *fpv_emit_completion(FpvEmitter *emitter, FpvSpace space, FpvOperand mbarrier,
                                    FpvOperand bytes)
{
    FpvInstruction *completion = FPV_EMIT(emitter, FPV_OP_MBARRIER, FPV_U64, FPV_NO_OPERAND, mbarrier, bytes);
    completion->variant = FPV_MBARRIER_COMPLETE;
    completion->space = space;
    completion->order = FPV_ORDER_RELAXED;
    completion->modifiers = FPV_MOD_ON_MBARRIER;
    return completion;
}
