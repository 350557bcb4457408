/* Whether a kernel takes what it loads and stores for f32 or for f64. Only arithmetic tells, since any type
 * of access may copy any data. A set of formats is their sizes in bytes, or-ed. */
#include "plan/passes.h"

static uint8_t format_of(FpvType type)
{
    return type == FPV_F32 || type == FPV_TF32 || type == FPV_F64 ? (uint8_t)fpv_types[type].size_bytes : 0;
}

/* `read_as` is by web. */
static uint8_t of_destinations(const uint8_t *read_as, const FpvPlan *plan)
{
    uint8_t formats = 0;
    for (unsigned index = 0; index < plan->instruction->destination_count; index++)
        formats |= plan->destinations[index] ? read_as[plan->destinations[index]->index] : 0;
    return formats;
}

static uint8_t of_operand(const FpvPlan *plan, unsigned source)
{
    const FpvInstruction *instruction = plan->instruction;
    if (instruction->opcode == FPV_OP_MMA)
        return format_of(
            source < instruction->matrix.a_count + instruction->matrix.b_count   ? instruction->source_type
            : source + instruction->matrix.is_sparse < instruction->source_count ? instruction->matrix.c_type
                                                                                 : FPV_U32);
    if (instruction->opcode == FPV_OP_ATOM)
        return source > 0 && instruction->variant == FPV_ATOMIC_ADD ? format_of(instruction->type) : 0;
    for (unsigned index = 0; plan->part_count && index < plan->parts->count; index++) {
        if (plan->parts->in[index].operand == source)
            return format_of(plan->parts->in[index].type);
    }
    return 0;
}

/* Whatever is staged in shared or local memory is read as anything there is. */
static bool spread_reads(uint8_t *read_as, const FpvAnalysis *analysis)
{
    uint8_t staged = 0;
    FPV_EACH_PLAN(plan, analysis)
        if (plan->instruction->opcode == FPV_OP_LD && fpv_untyped_spaces(plan))
            staged |= of_destinations(read_as, plan);
    bool changed = false;
    for (unsigned index = analysis->flat->count; index-- > 0;) {
        const FpvPlan *plan = &analysis->plans[index];
        const FpvInstruction *instruction = plan->instruction;
        const bool stages = instruction->opcode == FPV_OP_ST && fpv_untyped_spaces(plan);
        for (unsigned source = stages; source < instruction->source_count; source++) {
            const FpvWeb *web = plan->sources[source];
            const uint8_t formats = stages ? staged
                                    : source < fpv_copied_sources(plan->instruction)
                                        ? of_destinations(read_as, plan)
                                        : of_operand(plan, source);
            if (!web || !(formats & ~read_as[web->index]))
                continue;
            read_as[web->index] |= formats;
            changed = true;
        }
    }
    return changed;
}

uint8_t *fpv_find_formats(const FpvAnalysis *analysis)
{
    g_autofree uint8_t *read_as = g_malloc0(analysis->webs->len + 1);
    for (bool changed = true; changed;)
        changed = spread_reads(read_as, analysis);
    uint8_t *formats = g_malloc(analysis->flat->count);
    FPV_EACH_PLAN(plan, analysis) {
        const FpvOpcode opcode = plan->instruction->opcode;
        formats[plan->index] = opcode == FPV_OP_LD     ? of_destinations(read_as, plan)
                               : opcode == FPV_OP_ST   ? format_of(fpv_float_type(plan->sources[1]))
                               : opcode == FPV_OP_ATOM ? of_operand(plan, 1)
                                                       : 0;
    }
    return formats;
}
