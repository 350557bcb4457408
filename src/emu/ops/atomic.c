/* Atomics. No two workers reach one location: blocks that interact run one at a time. */
#include "emu/access.h"
#include "emu/control.h"
#include "emu/ops/handlers.h"
#include "emu/ops/order.h"

/* Where warps pause, one that may have taken a lock holds it until others have tried twice, and every other
 * one that draws a ticket is overtaken by those that draw after it. */
enum { TURNS_WITH_LOCK = 3, TURNS_WITH_TICKET = 8 };

uint64_t fpv_combine_integers(FpvAtomic operation, FpvType type, uint64_t old, uint64_t operand)
{
    const bool is_less = fpv_types[type].is_signed
                             ? (int64_t)fpv_extend_type(old, type) < (int64_t)fpv_extend_type(operand, type)
                             : old < operand;
    switch (operation) {
    case FPV_ATOMIC_ADD: return old + operand;
    case FPV_ATOMIC_MIN: return is_less ? old : operand;
    case FPV_ATOMIC_MAX: return is_less ? operand : old;
    case FPV_ATOMIC_AND: return old & operand;
    case FPV_ATOMIC_OR: return old | operand;
    case FPV_ATOMIC_XOR: return old ^ operand;
    case FPV_ATOMIC_INC: return is_less ? old + 1 : 0;
    case FPV_ATOMIC_DEC: return old == 0 || old > operand ? operand : old - 1;
    default: return operand; /* exch */
    }
}

/* The memory system's f32 adder flushes subnormals; shared memory goes through the ordinary one. */
static uint64_t combine_floats(const FpvInstruction *atomic, FpvSpace space, uint64_t old, uint64_t operand)
{
    FpvOperand plain[2] = { 0 };
    const FpvInstruction arithmetic = {
        .opcode = atomic->variant == FPV_ATOMIC_ADD   ? FPV_OP_ADD
                  : atomic->variant == FPV_ATOMIC_MIN ? FPV_OP_MIN
                                                      : FPV_OP_MAX,
        .type = atomic->type,
        .modifiers =
            atomic->type == FPV_F32 && space != FPV_SPACE_SHARED && !(atomic->modifiers & FPV_MOD_NO_FTZ)
                ? FPV_MOD_FTZ
                : 0,
        .source_count = 2,
        .sources = plain,
    };
    const char *doubt = NULL; /* a float atomic is doubted already */
    if (!(atomic->modifiers & FPV_MOD_PACKED))
        return fpv_float_element(&arithmetic, (uint64_t[3]){ old, operand }, &doubt);
    return fpv_float_element(&arithmetic, (uint64_t[3]){ old & 0xffff, operand & 0xffff }, &doubt) |
           fpv_float_element(&arithmetic, (uint64_t[3]){ old >> 16, operand >> 16 }, &doubt) << 16;
}

static uint64_t new_value(const FpvWarp *warp, const FpvStep *step, FpvSpace space, unsigned element,
                          unsigned lane, uint64_t old)
{
    const FpvInstruction *instruction = step->instruction;
    const uint64_t operand = fpv_source(warp, step, 1 + element, lane);
    if (instruction->variant == FPV_ATOMIC_CAS)
        return old == operand ? fpv_source(warp, step, 2, lane) : old;
    if (fpv_types[instruction->type].is_float && instruction->variant != FPV_ATOMIC_EXCH)
        return combine_floats(instruction, space, old, operand);
    return fpv_combine_integers(instruction->variant, instruction->type, old, operand);
}

static unsigned turns_to_idle(const FpvWarp *warp, const FpvInstruction *atomic)
{
    if (atomic->variant == FPV_ATOMIC_CAS)
        return TURNS_WITH_LOCK;
    const bool draws = atomic->destination_count && !fpv_types[atomic->type].is_float &&
                       (atomic->variant == FPV_ATOMIC_ADD || atomic->variant == FPV_ATOMIC_INC ||
                        atomic->variant == FPV_ATOMIC_DEC);
    return draws && (warp->block->number + warp->index) % 2 == 0 ? TURNS_WITH_TICKET : 0;
}

void fpv_atomic_apply(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned lane)
{
    if (access->region && access->region->space != FPV_SPACE_GLOBAL &&
        access->region->space != FPV_SPACE_SHARED)
        fpv_warp_fail(warp, step, lane, FPV_ERROR_DEVICE,
                      "an atomic must be in global or shared memory, and %s is on %s",
                      step->instruction->spelling,
                      access->region == &warp->local ? "a local variable" : "a constant");
    const size_t size = fpv_element_bytes(step->instruction);
    uint64_t olds[8] = { 0 };
    for (unsigned element = 0; access->region && element * size < step->access_bytes; element++) {
        uint8_t *bytes = fpv_access_bytes(access, lane) + element * size;
        olds[element] = fpv_read_bytes(bytes, size);
        const uint64_t value = new_value(warp, step, access->region->space, element, lane, olds[element]);
        memcpy(bytes, &value, size);
        if (warp->control->pauses_left && value != olds[element])
            warp->control->idle_turns = turns_to_idle(warp, step->instruction);
        fpv_region_mark_written(access->region);
    }
    for (unsigned element = 0; element < step->instruction->destination_count; element++)
        fpv_set_destination(warp, step, element, lane, olds[element]);
}

unsigned fpv_atomic_turn(const FpvWarp *warp, unsigned turn)
{
    const FpvBlock *block = warp->block;
    return (unsigned)fpv_order_turn(block->machine->options.schedule, block->number << 5 | warp->index, turn,
                                    FPV_WARP_SIZE);
}

void fpv_run_atomic(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    for (FpvLanes left = active; left;) {
        FpvAccess access;
        fpv_access_next(&access, warp, step, &left);
        FPV_ALL_LANES(turn) {
            const unsigned lane = fpv_atomic_turn(warp, turn);
            if (access.lanes & fpv_lane_bit(lane))
                fpv_atomic_apply(warp, step, &access, lane);
        }
    }
}
