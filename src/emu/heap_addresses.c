/* An address in the heap is known by its value, wherever it has been kept. Moving it, adding to it, and going
 * there show nothing of it. */
#include "emu/heap.h"
#include "ir/emit.h"

enum { KNOWN_LOW_BITS = 0xf }; /* malloc's results are aligned to 16 on a GPU too */

static bool may_show(const FpvInstruction *instruction, unsigned source)
{
    const FpvOpcode opcode = instruction->opcode;
    if (!fpv_is_register(instruction->sources[source]) || instruction->sources[source].bits != 64)
        return false;
    if (fpv_op_has(opcode, FPV_STORES))
        return source > 0;
    return fpv_op_has(opcode, FPV_PURE) && opcode != FPV_OP_ADD && opcode != FPV_OP_MOV &&
           opcode != FPV_OP_SELP && opcode != FPV_OP_ISSPACEP && !(opcode == FPV_OP_MAD && source == 2) &&
           !fpv_types[instruction->source_type].is_float;
}

static void watch_instruction(FpvEmitter *emitter, G_GNUC_UNUSED const void *context)
{
    const FpvInstruction *instruction = emitter->original;
    bool is_watched = false;
    for (unsigned source = 0; source < instruction->source_count; source++)
        is_watched |= may_show(instruction, source);
    if (is_watched) {
        FpvInstruction *watch = fpv_emit(emitter, FPV_OP_HEAP_WATCH, FPV_U64, FPV_NO_OPERAND, 0, NULL);
        watch->guard = instruction->guard;
        watch->spelling = instruction->spelling;
    }
    fpv_emit_original(emitter);
}

void fpv_watch_heap_addresses(FpvProgram *program)
{
    fpv_emit_anew(program, watch_instruction, NULL);
}

/* NULL for a value that is no address in the heap. */
static const FpvAllotment *allotment_of(const FpvWarp *warp, uint64_t value)
{
    const uint64_t offset = value - fpv_region_start(FPV_REGION_HEAP);
    return offset < FPV_HEAP_REGION_BYTES ? fpv_heap_nearest(warp->block->machine->heap, offset) : NULL;
}

static bool stores_in_output(const FpvWarp *warp, const FpvStep *store, unsigned lane)
{
    const FpvMachine *machine = warp->block->machine;
    const uint64_t address = fpv_source(warp, store, 0, lane) + (uint64_t)store->instruction->offset;
    const FpvRegion *region = fpv_machine_region_near(machine, address);
    const FpvBuffer *buffer = region ? fpv_region_buffer(machine, region) : NULL;
    /* Addresses are not measured in a variable, or in an application's memory. */
    return buffer && buffer->role != FPV_ROLE_IN && !buffer->address &&
           (!buffer->variable || fpv_types[buffer->initial->type].is_float);
}

static bool shows(const FpvWarp *warp, const FpvStep *step, unsigned source, unsigned lane)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvAllotment *own = allotment_of(warp, fpv_source(warp, step, source, lane));
    if (!own || fpv_op_has(instruction->opcode, FPV_STORES))
        return own && stores_in_output(warp, step, lane);
    const uint64_t other =
        source < 2 && instruction->source_count > 1 ? fpv_source(warp, step, 1 - source, lane) : 0;
    const FpvAllotment *others = allotment_of(warp, other);
    switch (instruction->opcode) {
    case FPV_OP_SETP:
        return instruction->variant != FPV_CMP_EQ && instruction->variant != FPV_CMP_NE && other != 0 &&
               others != own;
    case FPV_OP_SUB: return others ? others != own : source == 1;
    case FPV_OP_AND: return other > KNOWN_LOW_BITS && ~other > KNOWN_LOW_BITS;
    case FPV_OP_OR: return other > KNOWN_LOW_BITS;
    default: return true;
    }
}

void fpv_run_heap_watch(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvStep *watched = step + 1;
    for (unsigned source = 0; source < watched->instruction->source_count; source++)
        FPV_EACH_LANE(lane, may_show(watched->instruction, source) ? active : 0)
            if (shows(warp, watched, source, lane))
                fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER,
                               "it depends on where in the heap malloc found room");
}
