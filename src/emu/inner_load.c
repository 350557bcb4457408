#include "emu/inner_load.h"

#include "ir/emit.h"

enum { MOST_SOURCES = 8 };

static bool has_inner_loads(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_TEX || instruction->opcode == FPV_OP_PRINTF;
}

static void add_loads(FpvEmitter *emitter, G_GNUC_UNUSED const void *context)
{
    static const FpvType types[FPV_INNER_COUNT] = { FPV_U8, FPV_I8, FPV_U16, FPV_I16, FPV_U32 };
    FpvInstruction user = *emitter->original;
    if (!has_inner_loads(&user)) {
        fpv_emit_original(emitter);
        return;
    }
    /* It starts outside shared and local memory, so that no plan takes these for loads that cut floats there.
     */
    const FpvOperand address =
        FPV_EMIT_VALUE(emitter, FPV_OP_MOV, FPV_U64, fpv_immediate(fpv_function_address(0), 64));
    const FpvOperand loaded = FPV_EMIT_VALUE(emitter, FPV_OP_MOV, FPV_U32, fpv_word(0));
    for (unsigned index = FPV_INNER_COUNT; index-- > 0;) {
        FpvInstruction *load = FPV_EMIT(emitter, FPV_OP_LD, types[index], loaded, address);
        load->spelling = user.spelling;
        load->space = user.space;
        load->modifiers = user.opcode == FPV_OP_TEX ? FPV_MOD_READ_ONLY : 0;
        load->guard = fpv_immediate(false, 1);
    }
    FpvOperand sources[MOST_SOURCES];
    g_assert(user.source_count < MOST_SOURCES);
    memcpy(sources, user.sources, user.source_count * sizeof *sources);
    sources[user.source_count++] = loaded;
    user.sources = sources;
    fpv_emit_copy(emitter, &user);
}

void fpv_add_inner_loads(FpvProgram *program)
{
    if (fpv_program_has(program, has_inner_loads))
        fpv_emit_anew(program, add_loads, NULL);
}

const uint32_t *fpv_inner_load(FpvWarp *warp, const FpvStep *step, FpvInnerLoad load,
                               const uint64_t addresses[FPV_WARP_SIZE], FpvLanes lanes)
{
    const FpvStep *inner = step - 1 - load;
    FPV_EACH_LANE(lane, lanes)
        fpv_long_words(warp, inner->a)[lane] = addresses[lane];
    if (lanes)
        inner->run(warp, inner, lanes);
    return fpv_words(warp, inner->d);
}
