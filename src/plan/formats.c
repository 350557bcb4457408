/* Whether a kernel takes what it loads and stores for f32 or for f64. Only arithmetic tells, since any type
 * of access may copy any data. A set of formats is their sizes in bytes, or-ed. */
#include "plan/plan.h"

static uint8_t format_of(FpvType type)
{
    return type == FPV_F32 || type == FPV_TF32 || type == FPV_F64 ? (uint8_t)fpv_types[type].size_bytes : 0;
}

/* `read_as` is by web. */
static uint8_t of_destinations(const FpvGraph *graph, const uint8_t *read_as, const FpvStep *step)
{
    uint8_t formats = 0;
    for (unsigned index = 0; index < step->instruction->destination_count; index++) {
        const uint32_t web = fpv_operand_web(graph, step, index);
        formats |= web == FPV_NOWHERE ? 0 : read_as[web];
    }
    return formats;
}

static uint8_t of_operand(const FpvStep *step, unsigned source)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvPlan *plan = fpv_plan(step);
    if (instruction->opcode == FPV_OP_MMA)
        return format_of(source < instruction->matrix.a_count + instruction->matrix.b_count
                             ? instruction->source_type
                             : instruction->type);
    if (instruction->opcode == FPV_OP_ATOM)
        return source > 0 && instruction->variant == FPV_ATOMIC_ADD ? format_of(instruction->type) : 0;
    for (unsigned index = 0; plan->part_count && index < plan->parts->count; index++) {
        if (plan->parts->in[index].operand == source)
            return format_of(plan->parts->in[index].type);
    }
    return 0;
}

/* Whatever is staged in shared or local memory is read as anything there is. */
static uint8_t of_staged(const FpvAnalysis *analysis, const uint8_t *read_as)
{
    uint8_t formats = 0;
    FPV_EACH_STEP(step, analysis->graph->code) {
        if (step->instruction->opcode == FPV_OP_LD && fpv_untyped_spaces(analysis, step))
            formats |= of_destinations(analysis->graph, read_as, step);
    }
    return formats;
}

static bool spread_reads(uint8_t *read_as, const FpvAnalysis *analysis, uint8_t staged)
{
    const FpvGraph *graph = analysis->graph;
    bool changed = false;
    for (unsigned index = graph->code->step_count; index-- > 0;) {
        const FpvStep *step = &graph->code->steps[index];
        const FpvInstruction *instruction = step->instruction;
        const bool stages = instruction->opcode == FPV_OP_ST && fpv_untyped_spaces(analysis, step);
        for (unsigned source = stages; source < instruction->source_count; source++) {
            const uint32_t web = fpv_source_web(graph, step, source);
            const uint8_t formats = stages ? staged
                                    : source < fpv_copied_sources(step)
                                        ? of_destinations(graph, read_as, step)
                                        : of_operand(step, source);
            if (web == FPV_NOWHERE || !(formats & ~read_as[web]))
                continue;
            read_as[web] |= formats;
            changed = true;
        }
    }
    return changed;
}

static uint8_t of_stored(const FpvAnalysis *analysis, const FpvStep *step)
{
    const uint32_t web = fpv_source_web(analysis->graph, step, 1);
    return web == FPV_NOWHERE ? 0 : format_of(analysis->float_types[web]);
}

void fpv_plan_formats(const FpvAnalysis *analysis, FpvCode *code)
{
    g_autofree uint8_t *read_as = g_malloc0(analysis->graph->webs->len + 1);
    for (bool changed = true; changed;)
        changed = spread_reads(read_as, analysis, of_staged(analysis, read_as));
    FPV_EACH_STEP(step, code) {
        const FpvOpcode opcode = step->instruction->opcode;
        step->formats = opcode == FPV_OP_LD     ? of_destinations(analysis->graph, read_as, step)
                        : opcode == FPV_OP_ST   ? of_stored(analysis, step)
                        : opcode == FPV_OP_ATOM ? of_operand(step, 1)
                                                : 0;
    }
}
