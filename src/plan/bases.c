/* Which parameter or variable each pointer comes from. */
#include "plan/passes.h"

static uint64_t either_base(uint64_t a, uint64_t b)
{
    return a == 0 || a == b ? b : b == 0 ? a : FPV_ANY_BASE;
}

static uint64_t source_base(const FpvPlan *plan, unsigned source)
{
    const FpvOperand *operand = &plan->instruction->sources[source];
    const uint64_t region = operand->value >> FPV_REGION_SHIFT;
    if (plan->sources[source])
        return plan->sources[source]->base;
    const bool is_address = operand->kind == FPV_OPERAND_IMMEDIATE && region > 0 && region < 1 << 20;
    return !is_address                       ? 0
           : region == FPV_REGION_PARAMETERS ? FPV_ANY_BASE
                                             : fpv_address_base(operand->value);
}

uint64_t fpv_loaded_parameter(const FpvInstruction *load)
{
    if (load->opcode != FPV_OP_LD || load->sources[0].kind != FPV_OPERAND_IMMEDIATE ||
        load->destination_count != 1 || load->destinations[0].bits != 8 * fpv_element_bytes(load))
        return 0;
    const uint64_t address = load->sources[0].value + (uint64_t)load->offset;
    return address >> FPV_REGION_SHIFT == FPV_REGION_PARAMETERS ? address : 0;
}

static uint64_t result_base(const FpvPlan *plan)
{
    const uint64_t parameter = fpv_loaded_parameter(plan->instruction);
    switch (plan->instruction->opcode) {
    case FPV_OP_MUL:
    case FPV_OP_SHL:
    case FPV_OP_CVT: return 0;
    case FPV_OP_MAD: return source_base(plan, 2);
    case FPV_OP_MOV: return source_base(plan, 0);
    case FPV_OP_ADD:
    case FPV_OP_SUB:
    case FPV_OP_AND:
    case FPV_OP_OR:
    case FPV_OP_SELP: return either_base(source_base(plan, 0), source_base(plan, 1));
    default: return parameter ? parameter : FPV_ANY_BASE;
    }
}

static bool spread_base(const FpvPlan *plan)
{
    bool changed = false;
    for (unsigned index = 0; index < plan->instruction->destination_count; index++) {
        FpvWeb *web = plan->destinations[index];
        if (!web || plan->instruction->destinations[index].bits != 64)
            continue;
        const uint64_t base = either_base(web->base, result_base(plan));
        changed |= base != web->base;
        web->base = base;
    }
    return changed;
}

void fpv_plan_bases(const FpvAnalysis *analysis)
{
    for (bool changed = true; changed;) {
        changed = false;
        FPV_EACH_PLAN(plan, analysis)
            changed |= spread_base(plan);
    }
}

uint64_t fpv_access_base(const FpvPlan *access)
{
    return access->sources[0] ? access->sources[0]->base : access->instruction->sources[0].value;
}

unsigned fpv_untyped_spaces(const FpvPlan *access)
{
    const unsigned untyped = 1U << FPV_SPACE_SHARED | 1U << FPV_SPACE_LOCAL;
    if (access->instruction->space != FPV_SPACE_GENERIC)
        return 1U << access->instruction->space & untyped;
    const uint64_t base = fpv_access_base(access);
    return base != FPV_ANY_BASE && base >> FPV_REGION_SHIFT >= FPV_REGION_PARAMETERS ? 0 : untyped;
}
