/* Addresses of shared memory that name a block of the cluster, as mapa makes them.
 *
 * From the top, their 32 bits are a 1, the block's rank, the variable's slot, and the same low bits as in the
 * block's own address for that byte. */
#pragma once

#include "ir/emit.h"

enum { FPV_MAX_CLUSTER_BLOCKS = 16, FPV_REMOTE_RANK_SHIFT = 27, FPV_REMOTE_SLOT_SHIFT = 18 };

static inline bool fpv_is_remote(uint64_t address)
{
    return address >> 31 == 1;
}

static inline unsigned fpv_remote_rank(uint64_t address)
{
    return (address >> FPV_REMOTE_RANK_SHIFT) % FPV_MAX_CLUSTER_BLOCKS;
}

/* The same byte's address in the block that has it. */
static inline uint64_t fpv_remote_at_home(uint64_t address)
{
    return fpv_shared_start((address >> FPV_REMOTE_SLOT_SHIFT) % FPV_SHARED_SLOTS) +
           fpv_low_bits(address, FPV_REMOTE_SLOT_SHIFT);
}

/* These take and give words. An address may be remote already, and a rank past the limit gives null. */
FpvOperand fpv_emit_remote(FpvEmitter *emitter, FpvOperand address, FpvOperand rank);
FpvOperand fpv_emit_rank_of(FpvEmitter *emitter, FpvOperand address);

/* Tells an mbarrier of the bytes that the thread's accesses with FPV_MOD_ON_MBARRIER have brought. */
FpvInstruction *fpv_emit_completion(FpvEmitter *emitter, FpvSpace space, FpvOperand mbarrier,
                                    FpvOperand bytes);
