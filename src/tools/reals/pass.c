#include "tools/reals/pass.h"

static bool begin_run(void *context, FpvMachine *machine, GError **error G_GNUC_UNUSED)
{
    FpvPass *pass = context;
    pass->first_block = pass->hard = 0;
    fpv_escalation_begin(pass->escalation);
    for (FpvRegion *region = machine->regions; region < machine->regions + machine->region_count; region++) {
        const bool is_writable = region->size_bytes && region->space == FPV_SPACE_GLOBAL;
        region->extra = is_writable ? fpv_shadow_new(region->size_bytes, pass->fine_words) : NULL;
    }
    return true;
}

static bool bind(void *context, FpvMachine *machine, FpvCode *code, GError **error)
{
    FpvPass *pass = context;
    g_autoptr(GBytes) integer_bases = fpv_find_integer_bases(machine, code->program);
    FpvExactCode *exact = fpv_exact_bind(code, pass->options, integer_bases, error);
    if (exact)
        g_ptr_array_add(pass->codes, exact);
    return exact != NULL;
}

static void show_step(FpvPass *pass, const FpvMachine *machine)
{
    const FpvExactOptions *options = pass->options;
    if (!options->on_step || pass->error ||
        (options->wants_step && !options->wants_step(options->step_context, machine->step)))
        return;
    uint64_t hard = 0;
    g_autoptr(GPtrArray) buffers = fpv_collect(pass, machine, &hard, &pass->error);
    if (buffers)
        options->on_step(options->step_context, machine->step, (const FpvExact *const *)buffers->pdata);
}

static void end_launch(void *context, FpvMachine *machine)
{
    FpvPass *pass = context;
    for (FpvRegion *region = machine->regions; region < machine->regions + machine->region_count; region++) {
        if (region->extra)
            fpv_shadow_settle(region->extra);
    }
    fpv_contention_forget_visits(pass->contention);
    pass->first_block += fpv_launch_block_count(fpv_job_launch(machine->job, machine->launch));
    if (machine->launch + 1 == machine->job->launches->len)
        show_step(pass, machine);
}

static const char *note_text(FpvNote note)
{
    switch (note) {
    case FPV_NOTE_INTEGER_USE:
        return "an integer operation reads the bits of a value that is not exact, so what depends on them is "
               "undecided unless it is a rounding of the value; if the bits are meant, name this line or the "
               "one that computes the value with --rounds";
    case FPV_NOTE_COMPARISON:
        return "a comparison cannot be decided, since its sides may be equal, so what depends on it is "
               "undecided";
    case FPV_NOTE_ROUNDING:
        return "a rounding cannot be decided, since the value may lie on its boundary, so what depends on it "
               "is undecided";
    case FPV_NOTE_SINGULARITY:
        return "an operand may lie on a pole or on the edge of a function's domain, as a divisor that may be "
               "zero does, so what depends on the result is undecided";
    case FPV_NOTE_UNRECOGNISED: return FPV_DOUBT_UNRECOGNISED ", so what depends on it is undecided";
    case FPV_NOTE_IDLE_LANE:
        return "this involves a lane that takes no part, so what depends on its result is undecided";
    case FPV_NOTE_ATOMIC_RETURN:
        return "what this atomic returns depends on the order of threads, so what depends on it is undecided";
    default:
        return "a large constant is added and taken off again, which does nothing in exact arithmetic; "
               "if this rounding is meant, name the line with --rounds";
    }
}

size_t fpv_count_undecided(const FpvExactRun *run)
{
    size_t count = 0;
    for (unsigned buffer = 0; buffer < run->buffers->len; buffer++) {
        if (run->buffers->pdata[buffer])
            count += fpv_exact_count_state(run->buffers->pdata[buffer], FPV_EXACT_UNDECIDED);
    }
    return count;
}

/* Why values became undecided matters only if an output did. */
static void gather_warnings(const FpvPass *pass)
{
    const unsigned shown = fpv_count_undecided(pass->result) ? ~0U : FPV_NOTE_LARGE_CONSTANT;
    for (unsigned index = 0; index < pass->codes->len; index++) {
        const FpvExactCode *exact = pass->codes->pdata[index];
        FPV_EACH_PLAN(plan, exact->analysis) {
            for (unsigned notes = exact->steps[plan->index].notes & shown; notes; notes &= notes - 1)
                ((notes & -notes) == FPV_NOTE_LARGE_CONSTANT ? fpv_outcome_add_warning
                                                             : fpv_outcome_add_doubt)(
                    pass->result->outcome, plan->instruction->place, note_text(notes & -notes));
        }
    }
}

static void end_run(void *context, FpvMachine *machine, bool finished)
{
    FpvPass *pass = context;
    if (finished && !pass->error &&
        (pass->result->buffers = fpv_collect(pass, machine, &pass->hard, &pass->error))) {
        gather_warnings(pass);
        fpv_report_tags(pass, machine);
    }
    for (FpvRegion *region = machine->regions; region < machine->regions + machine->region_count; region++)
        fpv_shadow_free(g_steal_pointer(&region->extra));
    g_ptr_array_set_size(pass->codes, 0);
    fpv_contention_forget_visits(pass->contention);
}

bool fpv_pass_run(FpvPass *pass, const FpvJob *job, const FpvProgram *const programs[], GError **error)
{
    const FpvExactOptions *options = pass->options;
    const FpvExtension extension = {
        .context = pass,
        .begin_run = begin_run,
        .bind = bind,
        .new_block = fpv_worker_new,
        .begin_block = fpv_worker_begin,
        .end_block = fpv_worker_end,
        .free_block = fpv_worker_free,
        .end_launch = end_launch,
        .end_run = end_run,
    };
    FpvEmuOptions emulation = { .run = options->run, .extension = &extension, .checker = pass->checker };
    emulation.run.after_step = NULL;
    emulation.schedule = options->experiment ? options->experiment->schedule : FPV_SCHEDULE_FORWARD;
    emulation.one_block_at_a_time = options->experiment && options->experiment->one_block_at_a_time;

    g_autoptr(GPtrArray) codes = pass->codes =
        g_ptr_array_new_with_free_func((GDestroyNotify)fpv_exact_code_free);
    g_mutex_init(&pass->lock);
    g_autoptr(FpvOutcome) outcome = fpv_emu_run(job, programs, &emulation, error);
    g_mutex_clear(&pass->lock);
    if (outcome && pass->error) {
        g_propagate_error(error, pass->error);
        return false;
    }
    g_clear_error(&pass->error);
    for (unsigned index = 0; outcome && index < outcome->warnings->len; index++) {
        const FpvRemark *warning = &g_array_index(outcome->warnings, FpvRemark, index);
        fpv_outcome_add_warning(pass->result->outcome, warning->place, warning->text);
    }
    if (outcome && options->experiment) {
        GPtrArray *none = pass->result->outcome->buffers;
        pass->result->outcome->buffers = outcome->buffers;
        outcome->buffers = none;
    }
    return outcome != NULL;
}
