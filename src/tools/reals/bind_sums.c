/* Chooses the steps that sums.c runs. A product whose only use is the next step's sum goes with that sum. */
#include "tools/reals/handlers.h"

static bool is_sum(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_ADD || instruction->opcode == FPV_OP_SUB;
}

static bool is_exact_sum_or_product(const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvPlan *plan = fpv_plan(step);
    return plan->part_count == 1 &&
           (is_sum(instruction) || instruction->opcode == FPV_OP_MUL || instruction->opcode == FPV_OP_FMA) &&
           plan->policy == FPV_POLICY_EXACT && fpv_is_wide_float(instruction->type) &&
           !(instruction->modifiers & (FPV_MOD_SAT | FPV_MOD_RELU));
}

static FpvSumOperand source_of(const FpvStep *step, unsigned source)
{
    const bool is_subtracted = step->instruction->opcode == FPV_OP_SUB && source == 1;
    return (FpvSumOperand){ step->sources[source], fpv_exact_step(step)->sources[source],
                            step->instruction->sources[source].negated != is_subtracted ? INT64_MIN : 0 };
}

/* Which operand of the next step absorbs this one's product, or -1. */
static int absorbing_source(const FpvStep *step)
{
    const FpvStep *next = step + 1;
    const FpvWeb *product = fpv_plan(step)->destinations[0];
    if (step->instruction->opcode != FPV_OP_MUL || fpv_only_writer(product) != fpv_plan(step) ||
        product->read_count != 1 || fpv_plan(next)->node != fpv_plan(step)->node ||
        !is_exact_sum_or_product(next) || !is_sum(next->instruction) ||
        next->instruction->type != step->instruction->type || fpv_is_guarded(next->instruction))
        return -1;
    return fpv_plan(next)->sources[0] == product ? 0 : fpv_plan(next)->sources[1] == product ? 1 : -1;
}

static void done_already(FpvWarp *warp G_GNUC_UNUSED, const FpvStep *step G_GNUC_UNUSED,
                         FpvLanes active G_GNUC_UNUSED)
{
}

void fpv_bind_sums(FpvCode *code, bool estimates)
{
    FPV_EACH_STEP(step, code) {
        if (!is_exact_sum_or_product(step) || step->run == done_already)
            continue;
        FpvSum *sum = &fpv_exact_step(step)->sum;
        FpvRealOp op = fpv_plan(step)->parts->op == FPV_REAL_SUB ? FPV_REAL_ADD : fpv_plan(step)->parts->op;
        for (unsigned source = 0; source < step->instruction->source_count; source++)
            sum->in[source] = source_of(step, source);
        const int absorbing = absorbing_source(step);
        sum->step_count = absorbing < 0 ? 1 : 2;
        FpvStep *last = step + sum->step_count - 1;
        if (absorbing >= 0) {
            op = FPV_REAL_FMA;
            sum->in[0].sign ^= source_of(last, (unsigned)absorbing).sign;
            sum->in[2] = source_of(last, (unsigned)(1 - absorbing));
            last->run = done_already;
        }
        sum->out = (FpvSumOperand){ .slot = last->d, .shadow = fpv_exact_step(last)->destinations[0] };
        step->run = FPV_SIMD_PICK(fpv_sum_handler)(sum, op, step->instruction->type,
                                                   fpv_exact_code(code)->subtracts, estimates);
    }
}
