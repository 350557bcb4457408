/* Gives each step that can meet a real or undecided value a handler that knows about them. */
#include "tools/reals/handlers.h"
#include "tools/reals/shadow_runs.h"

/* FpvPlanOptions.integer_bases for the launch at hand, on which binding depends through these bytes alone. */
static GBytes *find_integer_bases(const FpvMachine *machine, const FpvProgram *program)
{
    GByteArray *bases = g_byte_array_new();
    const uint8_t *parameters = machine->regions[FPV_REGION_PARAMETERS]->data;
    const size_t words = program->parameter_bytes / sizeof(uint64_t);
    for (size_t index = 0; index < words + program->variables->len; index++) {
        const size_t offset = index * sizeof(uint64_t);
        const uint64_t address = index < words
                                     ? fpv_read_bytes(parameters + offset, sizeof address)
                                     : g_array_index(program->variables, FpvVariable, index - words).address;
        const uint64_t base =
            index < words ? fpv_region_start(FPV_REGION_PARAMETERS) + offset : fpv_address_base(address);
        const FpvRegion *region = fpv_machine_region_near(machine, address);
        const FpvBuffer *buffer = region ? fpv_region_buffer(machine, region) : NULL;
        if (buffer && !fpv_types[buffer->initial->type].is_float)
            g_byte_array_append(bases, (const guint8 *)&base, sizeof base);
    }
    return g_byte_array_free_to_bytes(bases);
}

static void attach_plans(FpvExactCode *exact, FpvCode *code)
{
    size_t count = 0;
    FPV_EACH_STEP(step, code)
        count += step->instruction->destination_count + step->instruction->source_count;
    uint32_t *registers = exact->registers = g_new(uint32_t, count + 1);
    exact->steps = g_new(FpvExactStep, code->step_count);
    FPV_EACH_STEP(step, code) {
        const FpvPlan *plan = &exact->analysis->plans[step->index];
        g_assert(plan->instruction == step->instruction);
        FpvExactStep *bound = step->extra = &exact->steps[step->index];
        *bound = (FpvExactStep){ .plan = plan,
                                 .bits = step->run,
                                 .destinations = registers,
                                 .sources = registers + plan->instruction->destination_count,
                                 .guard_register = fpv_shadow_register(plan->guard),
                                 .notes = plan->adds_large_constant ? FPV_NOTE_LARGE_CONSTANT : 0 };
        bound->kept_notes = bound->notes;
        for (unsigned index = 0; index < plan->instruction->destination_count; index++)
            *registers++ = fpv_is_shadowed(plan->destinations[index])
                               ? fpv_shadow_register(plan->destinations[index])
                               : FPV_SINK_REGISTER;
        for (unsigned index = 0; index < plan->instruction->source_count; index++)
            *registers++ = fpv_shadow_register(plan->sources[index]);
    }
}

static bool writes_shadows(const FpvStep *step)
{
    for (unsigned index = 0; index < step->instruction->destination_count; index++) {
        if (fpv_exact_step(step)->destinations[index] != FPV_SINK_REGISTER)
            return true;
    }
    return false;
}

static FpvHandler handler_of(const FpvStep *step)
{
    const FpvPlan *plan = fpv_plan(step);
    const FpvHandler bits = step->run, on_integers = writes_shadows(step) ? fpv_exact_integer : bits;
    switch (step->instruction->opcode) {
    case FPV_OP_ST: return plan->clears_bytes ? fpv_exact_clear : bits;
    case FPV_OP_LD:
    case FPV_OP_BARRIER: return bits;
    case FPV_OP_ATOM: return fpv_exact_atomic;
    case FPV_OP_MMA: return fpv_exact_matrix_product;
    case FPV_OP_TEX: return fpv_exact_texture;
    case FPV_OP_SHFL: return fpv_exact_shuffle;
    case FPV_OP_VOTE:
    case FPV_OP_MATCH:
    case FPV_OP_REDUX:
    case FPV_OP_ELECT: return fpv_exact_collective;
    case FPV_OP_ENLIST: return fpv_exact_enlist;
    case FPV_OP_ACTIVEMASK: return fpv_exact_active_mask;
    case FPV_OP_SETP:
    case FPV_OP_SET:
    case FPV_OP_TESTP: return plan->part_count ? fpv_exact_compare : on_integers;
    case FPV_OP_MOV: return writes_shadows(step) ? fpv_exact_move : bits;
    case FPV_OP_SELP: return writes_shadows(step) ? fpv_exact_select : bits;
    default: return plan->part_count ? fpv_exact_float : on_integers;
    }
}

static bool may_negate(const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    if (!fpv_plan(step)->part_count)
        return instruction->opcode == FPV_OP_XOR && instruction->sources[0].bits > 1 && writes_shadows(step);
    for (unsigned index = 0; index < instruction->source_count; index++) {
        const FpvOperand *operand = &instruction->sources[index];
        if (operand->bits > 1 && operand->negated)
            return true;
        if (instruction->opcode == FPV_OP_FMA && fpv_is_immediate(*operand) &&
            operand->value >> (operand->bits - 1))
            return true;
    }
    return instruction->opcode == FPV_OP_SUB || instruction->opcode == FPV_OP_NEG;
}

bool fpv_exact_bind(void *context, FpvMachine *machine, FpvCode *code, GError **error)
{
    FpvReals *reals = context;
    g_autoptr(GBytes) integer_bases = find_integer_bases(machine, code->program);
    FpvPlanOptions planning = reals->options.planning;
    planning.proves = reals->options.mode == FPV_MODE_PROVE;
    planning.integer_bases = integer_bases;
    FpvAnalysis *analysis = fpv_analysis_new(code->program, &planning, error);
    if (!analysis)
        return false;
    FpvExactCode *exact = code->tool[FPV_SLOT_REALS] = g_new0(FpvExactCode, 1);
    exact->analysis = analysis;
    exact->idle_workers = g_async_queue_new_full(fpv_idle_worker_free);
    exact->integer_bases = g_steal_pointer(&integer_bases);
    attach_plans(exact, code);
    FPV_EACH_STEP(step, code) {
        step->run = handler_of(step);
        if (step->instruction->opcode == FPV_OP_ST)
            step->moved = fpv_exact_stored;
        if (step->instruction->opcode == FPV_OP_LD && writes_shadows(step))
            step->moved = fpv_plan(step)->marks_floats                ? fpv_exact_loaded_floats
                          : step->instruction->destination_count == 1 ? fpv_exact_loaded_one
                                                                      : fpv_exact_loaded;
        exact->float_steps += fpv_plan(step)->part_count > 0;
        if (reals->options.mode != FPV_MODE_LOCK_STEP)
            step->moved = FPV_SIMD_PICK(fpv_mover_in_runs)(step);
        exact->subtracts |= may_negate(step);
    }
    if (planning.proves)
        fpv_bind_sums(code, reals->options.estimates);
    fpv_watch_control(code);
    g_ptr_array_add(reals->codes, exact);
    return true;
}

bool fpv_exact_suits(G_GNUC_UNUSED void *context, const FpvMachine *machine, const FpvCode *code)
{
    g_autoptr(GBytes) integer_bases = find_integer_bases(machine, code->program);
    return g_bytes_equal(integer_bases, fpv_exact_code(code)->integer_bases);
}

void fpv_exact_unbind(void *context, FpvCode *code)
{
    FpvExactCode *exact = fpv_exact_code(code);
    if (!exact)
        return;
    g_ptr_array_remove(((FpvReals *)context)->codes, exact);
    g_async_queue_unref(exact->idle_workers);
    g_bytes_unref(exact->integer_bases);
    fpv_analysis_free(exact->analysis);
    g_free(exact->steps);
    g_free(exact->registers);
    g_free(exact);
}
