#include "tools/memcheck/garbage.h"

#include "emu/access.h"
#include "emu/control.h"
#include "tools/slots.h"

/* Repeated, they are the three numbers in any float type. The last is even, so that predicates vary too. */
static const uint8_t garbage_bytes[] = { 0xff, 0x7b, 0xfa };

/* Those equal nothing, so an exchange is also tried with what a GPU is likeliest to give. */
enum { GIVES_ZERO = G_N_ELEMENTS(garbage_bytes), GIVES_OWN_OPERAND, KIND_COUNT };

typedef struct {
    const FpvFault *const *faults;
    size_t count;
    uint64_t garbage;
    bool gives_own_operand;
} GarbageTrial;

bool fpv_fault_may_be_harmless(const FpvFault *fault)
{
    switch (fault->kind) {
    case FPV_FAULT_RACE: return !fault->other.writes;
    case FPV_FAULT_UNINITIALISED: return !fault->access.atomic && !fault->access.uses_mbarrier;
    case FPV_FAULT_WARP_MASK: return !fault->lanes.is_certain;
    default: return false;
    }
}

static const GarbageTrial *trial_of(const FpvWarp *warp)
{
    return warp->block->code->tool[FPV_SLOT_EXPERIMENT];
}

/* A fault on the step's line that is being tried, or NULL. */
static const FpvFault *tried_at(const FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    const GarbageTrial *trial = trial_of(warp);
    const FpvPlace here = fpv_warp_place(warp, step, lane);
    for (size_t index = 0; index < trial->count; index++) {
        const FpvFault *fault = trial->faults[index];
        const FpvPlace place = fault->kind == FPV_FAULT_RACE ? fault->other.place : fault->access.place;
        if ((fault->kind == FPV_FAULT_WARP_MASK) == (step->instruction->opcode != FPV_OP_LD) &&
            (!place.file || fpv_same_place(place, here)))
            return fault;
    }
    return NULL;
}

static FpvLanes lanes_to_corrupt(const FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvLanes strays = fpv_stray_lanes(warp, step, active);
    FpvLanes corrupted = 0;
    FPV_EACH_LANE(lane, strays || active != FPV_EVERY_LANE ? active : 0) {
        const FpvFault *fault = tried_at(warp, fpv_lane_step(warp, step, lane), lane);
        if (fault && (strays & fpv_lane_bit(lane) || (fault->lanes.trouble == FPV_LANE_GOES_ROUND &&
                                                      fpv_member_mask(warp, step, lane) & ~active)))
            corrupted |= fpv_lane_bit(lane);
    }
    return corrupted;
}

static void exchange(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvLanes corrupted = lanes_to_corrupt(warp, step, active);
    uint64_t garbage[FPV_WARP_SIZE];
    FPV_EACH_LANE(lane, corrupted)
        garbage[lane] = trial_of(warp)->gives_own_operand
                            ? fpv_source(warp, fpv_lane_step(warp, step, lane), 0, lane)
                            : trial_of(warp)->garbage;
    (*(const FpvHandler *)step->extra)(warp, step, active);
    FPV_EACH_LANE(lane, corrupted) {
        const FpvStep *own = fpv_lane_step(warp, step, lane);
        /* A shuffle's predicate says only whether its source was in range. */
        const unsigned count =
            own->instruction->opcode == FPV_OP_SHFL ? 1 : own->instruction->destination_count;
        for (unsigned result = 0; result < count; result++)
            fpv_set_destination(warp, own, result, lane, garbage[lane]);
    }
}

static void loaded(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvTypeInfo *type = &fpv_types[instruction->type];
    const size_t size = fpv_element_bytes(instruction);
    FPV_EACH_LANE(lane, access->region ? access->suspect : 0) {
        if (!tried_at(warp, step, lane))
            continue;
        const uint32_t unset = fpv_tools_unset_bytes(warp, step, access, lane);
        uint8_t bytes[UINT8_MAX];
        for (unsigned byte = 0; byte < step->access_bytes; byte++)
            bytes[byte] = !unset || unset >> byte & 1 ? (uint8_t)trial_of(warp)->garbage
                                                      : fpv_access_bytes(access, lane)[byte];
        for (unsigned element = 0; element < instruction->destination_count; element++)
            fpv_set_destination(warp, step, element, lane,
                                fpv_extend(fpv_read_bytes(bytes + element * size, size), 8 * size,
                                           type->is_signed && !type->is_float));
    }
}

static bool bind(void *context, G_GNUC_UNUSED FpvMachine *machine, FpvCode *code,
                 G_GNUC_UNUSED GError **error)
{
    code->tool[FPV_SLOT_EXPERIMENT] = context;
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        if (step->instruction->opcode == FPV_OP_LD)
            step->moved = loaded;
        if (step->flow != FPV_FLOW_GATHER || step->instruction->opcode == FPV_OP_MMA)
            continue;
        step->extra = g_memdup2(&step->run, sizeof step->run);
        g_ptr_array_add(code->owned, step->extra);
        step->run = exchange;
    }
    return true;
}

static bool have_same_buffers(const FpvOutcome *first, const FpvOutcome *second)
{
    for (unsigned buffer = 0; buffer < first->buffers->len; buffer++) {
        const FpvArray *a = fpv_outcome_buffer(first, buffer), *b = fpv_outcome_buffer(second, buffer);
        if (a != b && memcmp(a->data, b->data, fpv_array_size_bytes(a)) != 0)
            return false;
    }
    return true;
}

bool fpv_garbage_matters(const FpvFaultyRun *run, const FpvFault *const faults[], size_t count)
{
    GarbageTrial trial = { .faults = faults, .count = count };
    const FpvTool tool = { &trial, FPV_SLOT_EXPERIMENT, .takes_steps = true, .bind = bind };
    size_t kinds = 0;
    for (size_t index = 0; index < count; index++)
        kinds =
            MAX(kinds, faults[index]->kind == FPV_FAULT_WARP_MASK ? KIND_COUNT : G_N_ELEMENTS(garbage_bytes));
    for (size_t kind = 0; kind < kinds; kind++) {
        trial.garbage = kind < GIVES_ZERO ? garbage_bytes[kind] * (UINT64_MAX / UINT8_MAX) : 0;
        trial.gives_own_operand = kind == GIVES_OWN_OPERAND;
        /* Without faults of memory there is nothing for a checker to mark, and no race to keep repeatable. */
        g_autoptr(FpvChecker) checker = fpv_checker_faults(run->checker)->len ? fpv_checker_new() : NULL;
        FpvEmuOptions options = run->options;
        options.tools[0] = &tool;
        options.tools[1] = fpv_checker_tool(checker);
        g_autoptr(FpvOutcome) outcome = fpv_emulate(run->recording, run->programs, &options, NULL, NULL);
        if (!outcome || !have_same_buffers(run->outcome, outcome))
            return true;
    }
    return false;
}
