/* Float instructions that give truth values. */
#include "emu/ops/relation.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

typedef struct {
    FpvLanes may_hold, may_fail;
} LaneTruths;

static LaneTruths truth_of(FpvOrdering order, unsigned relations)
{
    const FpvLanes outcomes[] = { order.less, order.equal, order.greater, order.unordered };
    LaneTruths truth = { 0 };
    for (unsigned index = 0; index < G_N_ELEMENTS(outcomes); index++)
        *(relations >> index & 1 ? &truth.may_hold : &truth.may_fail) |= outcomes[index];
    return truth;
}

static LaneTruths test_class(FpvWarpOperation *operation, FpvLanes lanes)
{
    static const unsigned to_infinity[] = {
        [FPV_TEST_FINITE] = FPV_LESS,
        [FPV_TEST_INFINITE] = FPV_EQUAL,
        [FPV_TEST_NUMBER] = FPV_LESS | FPV_EQUAL,
        [FPV_TEST_NAN] = FPV_UNORDERED,
    };
    FpvWorker *worker = operation->worker;
    fpv_absolute(worker, operation->out, operation->in[0], lanes);
    return truth_of(fpv_real_compare(worker->tier, (FpvInput){ .row = operation->out },
                                     fpv_constant(worker, INFINITY), lanes),
                    to_infinity[operation->step->instruction->variant]);
}

static LaneTruths decide(FpvWarpOperation *operation)
{
    const FpvInstruction *instruction = operation->step->instruction;
    const FpvLanes lanes = fpv_decided_lanes(operation);
    if (instruction->opcode == FPV_OP_TESTP)
        return test_class(operation, lanes);
    return truth_of(fpv_history_compare(&operation->worker->history, operation->worker->tier,
                                        operation->in[0], operation->in[1], lanes),
                    fpv_compare_relations(instruction->variant));
}

/* Where a comparison of estimates is open, it still goes the way of their midpoints. Returns those lanes. */
static FpvLanes follow_midpoints(FpvLanes *holds, const FpvWarpOperation *operation, FpvLanes open)
{
    FpvTier *tier = operation->worker->tier;
    if (!open || !tier->estimates || operation->part->count < 2)
        return 0;
    const LaneTruths truth =
        truth_of(fpv_real_compare_midpoints(tier, operation->in[0], operation->in[1], open),
                 fpv_compare_relations(operation->step->instruction->variant));
    *holds &= ~truth.may_fail;
    return truth.may_hold | truth.may_fail;
}

static void observe(FpvWarpOperation *operation, LaneTruths truth)
{
    if (!operation->worker->observe || operation->part->count < 2)
        return;
    FpvObservation *observation = &operation->observation;
    fpv_operation_show_operands(operation);
    const unsigned relations = fpv_compare_relations(operation->step->instruction->variant);
    FpvLanes holds = 0;
    FPV_EACH_LANE(lane, operation->lanes) {
        const double a = observation->operands[0].computed[lane], b = observation->operands[1].computed[lane];
        holds |= (FpvLanes)((FPV_RELATION(a, b) & relations) != 0) << lane;
    }
    observation->is_comparison = true;
    observation->flipped = operation->lanes & ~((holds & truth.may_hold) | (~holds & truth.may_fail));
    operation->worker->observe(operation->worker->observer, observation);
}

/* holds[] has each half of a packed comparison, or else the comparison and its opposite. */
static void write_outcomes(FpvWarp *warp, const FpvStep *step, const FpvLanes holds[2], FpvLanes lanes)
{
    const FpvInstruction *instruction = step->instruction;
    if (instruction->opcode != FPV_OP_SET) {
        for (unsigned index = 0; index < instruction->destination_count; index++)
            fpv_write_predicate(warp, step->destinations[index], holds[index], lanes);
        return;
    }
    const bool is_float = fpv_types[instruction->type].is_float;
    const uint64_t yes =
        is_float ? fpv_float_from_double(instruction->type, 1, FPV_ROUND_NEAREST) : UINT64_MAX;
    FPV_EACH_LANE(lane, lanes) {
        const uint64_t low = holds[0] >> lane & 1 ? yes : 0, high = holds[1] >> lane & 1 ? yes : 0;
        fpv_set_destination(warp, step, 0, lane,
                            fpv_plan(step)->part_count == 2 ? (low & UINT16_MAX) | high << 16 : low);
    }
}

void fpv_exact_compare(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvPlan *plan = fpv_plan(step);
    const bool in_lock_step = fpv_worker(warp)->mode == FPV_MODE_LOCK_STEP;
    const bool bits_will_do = plan->exact_on_bits || plan->policy == FPV_POLICY_ROUNDED;
    const FpvLanes lanes = bits_will_do && !in_lock_step ? active & fpv_shadowed_sources(warp, step) : active;
    FpvTaint taint = { 0 };
    FpvLanes holds[2] = { 0 }, answered = in_lock_step ? 0 : lanes;
    for (unsigned part = 0; lanes && part < plan->part_count; part++) {
        FpvWarpOperation operation;
        fpv_operation_begin(&operation, warp, step, &plan->parts[part], 0, lanes);
        fpv_operation_read(&operation);
        const LaneTruths truth = decide(&operation);
        if (in_lock_step) {
            observe(&operation, truth);
            continue;
        }
        const FpvLanes open = truth.may_hold & truth.may_fail;
        if (open)
            fpv_note(step, FPV_NOTE_COMPARISON);
        taint = fpv_taint_union(taint, operation.taint);
        taint.undecided |= open;
        holds[part] = truth.may_hold;
        answered &= ~(operation.taint.undecided | open) | follow_midpoints(&holds[part], &operation, open);
        holds[1] = part ? holds[1] : ~holds[0];
    }
    if (instruction->combine != FPV_COMBINE_NONE) {
        taint = fpv_taint_union(taint, fpv_source_shadow(warp, step, 2)->taint);
        for (unsigned index = 0; index < 2; index++)
            holds[index] =
                fpv_combine_truths(instruction->combine, holds[index], fpv_source_predicate(warp, step, 2));
    }
    if (active & ~answered)
        fpv_run_bits(warp, step, active & ~answered);
    write_outcomes(warp, step, holds, answered);
    fpv_set_destination_taints(warp, step, active, taint);
}
