/* Which handler and flow each instruction gets. */
#include "emu/approx/approx.h"
#include "emu/bulk/bulk.h"
#include "emu/heap.h"
#include "emu/ops/handlers.h"
#include "emu/printf.h"
#include "emu/tensor/tensor.h"
#include "emu/texture/texture.h"
#include "emu/tool.h"

static void run_nothing(G_GNUC_UNUSED FpvWarp *warp, G_GNUC_UNUSED const FpvStep *step,
                        G_GNUC_UNUSED FpvLanes active)
{
}

static void run_ordering(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FPV_TELL_TOOLS(warp->block->machine, ordering, warp, step, active);
}

/* Opcodes that have one handler whatever their type. Those of control have none. */
static const struct {
    FpvHandler run;
    FpvFlow flow;
} fixed[FPV_OP_COUNT] = {
    [FPV_OP_TESTP] = { fpv_run_compare, FPV_FLOW_NEXT },
    [FPV_OP_SETP] = { fpv_run_compare, FPV_FLOW_NEXT },
    [FPV_OP_SET] = { fpv_run_compare, FPV_FLOW_NEXT },
    [FPV_OP_SLCT] = { fpv_run_compare, FPV_FLOW_NEXT },
    [FPV_OP_PACK] = { fpv_run_pack, FPV_FLOW_NEXT },
    [FPV_OP_UNPACK] = { fpv_run_unpack, FPV_FLOW_NEXT },
    [FPV_OP_CVT] = { fpv_run_convert, FPV_FLOW_NEXT },
    [FPV_OP_ATOM] = { fpv_run_atomic, FPV_FLOW_NEXT },
    [FPV_OP_MBARRIER] = { fpv_run_mbarrier, FPV_FLOW_POLL },
    [FPV_OP_COPY_SYNC] = { run_ordering, FPV_FLOW_NEXT },
    [FPV_OP_ENLIST] = { fpv_run_enlist, FPV_FLOW_ENLIST },
    [FPV_OP_BOX] = { fpv_run_box, FPV_FLOW_NEXT },
    [FPV_OP_DISMISS] = { run_nothing, FPV_FLOW_NEXT },
    [FPV_OP_PRODUCT_SYNC] = { fpv_run_product_sync, FPV_FLOW_WAIT },
    [FPV_OP_CLUSTER_BARRIER] = { fpv_run_cluster_barrier, FPV_FLOW_WAIT },
    [FPV_OP_FENCE] = { run_ordering, FPV_FLOW_NEXT },
    [FPV_OP_FORGET] = { run_ordering, FPV_FLOW_NEXT },
    [FPV_OP_WARP_SYNC] = { fpv_run_warp_sync, FPV_FLOW_GATHER },
    [FPV_OP_SHFL] = { fpv_run_shuffle, FPV_FLOW_GATHER },
    [FPV_OP_VOTE] = { fpv_run_collective, FPV_FLOW_GATHER },
    [FPV_OP_MATCH] = { fpv_run_collective, FPV_FLOW_GATHER },
    [FPV_OP_REDUX] = { fpv_run_collective, FPV_FLOW_GATHER },
    [FPV_OP_ELECT] = { fpv_run_collective, FPV_FLOW_GATHER },
    [FPV_OP_MMA] = { fpv_run_mma, FPV_FLOW_GATHER },
    [FPV_OP_ACTIVEMASK] = { fpv_run_activemask, FPV_FLOW_NEXT },
    [FPV_OP_TEX] = { fpv_run_texture, FPV_FLOW_NEXT },
    [FPV_OP_SURFACE] = { fpv_run_surface, FPV_FLOW_NEXT },
    [FPV_OP_EXTENT] = { fpv_run_extent, FPV_FLOW_NEXT },
    [FPV_OP_PRINTF] = { fpv_run_printf, FPV_FLOW_NEXT },
    [FPV_OP_MALLOC] = { fpv_run_malloc, FPV_FLOW_NEXT },
    [FPV_OP_FREE] = { fpv_run_free, FPV_FLOW_NEXT },
    [FPV_OP_HEAP_WATCH] = { fpv_run_heap_watch, FPV_FLOW_NEXT },
    [FPV_OP_BRA] = { NULL, FPV_FLOW_BRANCH },
    [FPV_OP_CALL] = { NULL, FPV_FLOW_CALL },
    [FPV_OP_RET] = { NULL, FPV_FLOW_RETURN },
    [FPV_OP_EXIT] = { NULL, FPV_FLOW_EXIT },
    [FPV_OP_TRAP] = { NULL, FPV_FLOW_TRAP },
    [FPV_OP_BARRIER] = { NULL, FPV_FLOW_BARRIER },
};

static FpvHandler vector_handler(const FpvInstruction *instruction)
{
    if (instruction->opcode == FPV_OP_LD || instruction->opcode == FPV_OP_ST)
        return FPV_SIMD_PICK(fpv_memory_handler)(instruction);
    FpvHandler handler = FPV_SIMD_PICK(fpv_vector_integer_handler)(instruction);
    if (!handler)
        handler = FPV_SIMD_PICK(fpv_vector_float_handler)(instruction);
    if (!handler)
        handler = FPV_SIMD_PICK(fpv_vector_narrow_handler)(instruction);
    return handler ? handler : FPV_SIMD_PICK(fpv_vector_compare_handler)(instruction);
}

static FpvHandler general_handler(FpvCode *code, FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvOpcode opcode = instruction->opcode;
    if (opcode == FPV_OP_MMA) {
        step->detail = fpv_product_new(instruction, code->program->target);
        g_ptr_array_add(code->owned, (void *)step->detail);
    }
    if (fixed[opcode].run || fixed[opcode].flow != FPV_FLOW_NEXT || opcode == FPV_OP_LIBRARY)
        return fixed[opcode].run;
    if (fpv_is_approximate(instruction)) {
        const FpvApproxModel model = fpv_approx_model(instruction, code->program->target);
        step->detail = g_memdup2(&model, sizeof model);
        g_ptr_array_add(code->owned, (void *)step->detail);
        return model.apply ? fpv_run_float : NULL;
    }
    if (instruction->destinations[0].bits == 1 && opcode != FPV_OP_ISSPACEP)
        return fpv_run_predicate_logic;
    return fpv_types[instruction->type].is_float && fpv_op_has(opcode, FPV_COMPUTES) ? fpv_run_float
                                                                                     : fpv_run_integer;
}

static unsigned access_bytes(const FpvInstruction *instruction)
{
    const unsigned size = (unsigned)fpv_element_bytes(instruction);
    switch (instruction->opcode) {
    case FPV_OP_LD:
    case FPV_OP_ST: return size * fpv_element_count(instruction);
    case FPV_OP_ATOM:
        return instruction->variant == FPV_ATOMIC_CAS ? size : size * (instruction->source_count - 1);
    case FPV_OP_MBARRIER: return sizeof(uint64_t);
    default: return 0;
    }
}

void fpv_choose_handler(FpvCode *code, FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    step->run = vector_handler(instruction);
    if (!step->run)
        step->run = general_handler(code, step);
    step->access_bytes = (uint8_t)access_bytes(instruction);
    step->flow = fpv_is_poll(instruction) ? FPV_FLOW_POLL : fixed[instruction->opcode].flow;
}
