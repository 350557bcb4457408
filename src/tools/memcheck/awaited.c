/* A word that is its own flag, as in a chained scan: one thread stores it as volatile, and another loads it
 * until it has come. To PTX both are relaxed accesses, which do not race. They order nothing else. */
#include "tools/memcheck/state.h"

/* Of a loop that only waits, even unoptimised. */
enum { MOST_STEPS = 64 };

/* Registers that depend on the load. */
typedef struct {
    uint64_t numbers[MOST_STEPS];
    unsigned count;
} Dependents;

static bool depends(const Dependents *dependents, FpvOperand operand)
{
    for (unsigned i = 0; fpv_is_register(operand) && i < dependents->count; i++)
        if (dependents->numbers[i] == operand.value)
            return true;
    return false;
}

static void add_results(Dependents *dependents, const FpvInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->destination_count && dependents->count < MOST_STEPS; i++)
        if (fpv_is_register(instruction->destinations[i]))
            dependents->numbers[dependents->count++] = instruction->destinations[i].value;
}

static bool writes_memory(const FpvInstruction *instruction)
{
    return fpv_op_has(instruction->opcode, FPV_STORES) && instruction->space != FPV_SPACE_LOCAL;
}

static bool writes_between(const FpvStep *first, const FpvStep *last)
{
    for (const FpvStep *step = first; step < last; step++)
        if (writes_memory(step->instruction))
            return true;
    return false;
}

/* Whether it lies in a short loop that writes nothing, and whose end depends on what it loads. */
static bool waits(const FpvCode *code, const FpvStep *load)
{
    Dependents dependents = { .count = 0 };
    bool steers = false;
    add_results(&dependents, load->instruction);
    for (const FpvStep *step = load + 1; step < code->steps + MIN(load->index + MOST_STEPS, code->step_count);
         step++) {
        const FpvInstruction *instruction = step->instruction;
        steers |= step->flow == FPV_FLOW_BRANCH && depends(&dependents, instruction->guard);
        if (step->flow == FPV_FLOW_BRANCH && step->target <= load)
            return steers && step - step->target <= MOST_STEPS && !writes_between(step->target, step);
        for (unsigned source = 0; source < instruction->source_count; source++)
            if (depends(&dependents, instruction->sources[source])) {
                add_results(&dependents, instruction);
                break;
            }
    }
    return false;
}

bool fpv_is_awaited(const FpvCode *code, FpvStamp a, FpvStamp b)
{
    const FpvStep *store = &code->steps[(fpv_touch_writes(a.touch) ? a : b).step],
                  *load = &code->steps[(fpv_touch_writes(a.touch) ? b : a).step];
    return a.block != b.block && store->instruction->opcode == FPV_OP_ST &&
           store->instruction->order == FPV_ORDER_VOLATILE && load->instruction->opcode == FPV_OP_LD &&
           load->instruction->order == FPV_ORDER_VOLATILE && load->access_bytes == store->access_bytes &&
           waits(code, load);
}
