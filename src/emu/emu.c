#include "emu/emu.h"

#include "emu/bind.h"
#include "emu/control.h"
#include "emu/journal.h"
#include "emu/realign.h"
#include "emu/regions.h"
#include "tools/memcheck/hooks.h"

/* Launches of one program share its code, which `codes` owns. It is bound with the first one's parameters. */
static bool bind_launches(FpvMachine *machine, GPtrArray *codes, const FpvProgram *const programs[],
                          GError **error)
{
    for (unsigned launch = 0; launch < machine->job->launches->len; launch++) {
        for (unsigned earlier = 0; earlier < launch; earlier++) {
            if (programs[earlier] == programs[launch])
                machine->codes[launch] = machine->codes[earlier];
        }
        if (machine->codes[launch])
            continue;
        machine->launch = launch;
        fpv_regions_prepare_launch(machine, programs[launch]);
        if (!(machine->codes[launch] = fpv_code_new(machine, programs[launch], error)))
            return false;
        g_ptr_array_add(codes, machine->codes[launch]);
    }
    return true;
}

static void run_launch(FpvMachine *machine)
{
    const FpvLaunch *launch = fpv_job_launch(machine->job, machine->launch);
    memcpy(machine->grid, launch->grid, sizeof machine->grid);
    memcpy(machine->block, launch->block, sizeof machine->block);
    machine->block_threads = fpv_launch_block_threads(launch);
    machine->dynamic_shared_bytes = launch->shared_bytes;
    fpv_regions_prepare_launch(machine, machine->codes[machine->launch]->program);
    if (machine->options->checker)
        fpv_check_begin_launch(machine);
    FPV_CALL_HOOK(machine, begin_launch, machine);
    fpv_grid_run(machine);
    FPV_CALL_HOOK(machine, end_launch, machine);
}

static FpvArray *array_of(const FpvMachine *machine, const GPtrArray *arrays, unsigned storage)
{
    return arrays->pdata[fpv_storage_region(machine, storage) - machine->regions];
}

static void show_step(const FpvMachine *machine, const GPtrArray *arrays)
{
    const FpvRunOptions *options = &machine->options->run;
    if (!options->after_step)
        return;
    g_autofree const FpvArray **buffers = g_new(const FpvArray *, machine->job->buffers->len);
    for (unsigned buffer = 0; buffer < machine->job->buffers->len; buffer++)
        buffers[buffer] = array_of(machine, arrays, fpv_job_storage(machine->job, buffer, machine->step));
    options->after_step(options->after_step_context, machine->step, buffers);
}

/* Returns whether all of them ran. */
static bool run_steps(FpvMachine *machine, const GPtrArray *arrays, GError **error)
{
    for (unsigned step = 0; step < machine->job->steps; step++) {
        machine->step = step;
        for (unsigned launch = 0; launch < machine->job->launches->len; launch++) {
            machine->launch = launch;
            run_launch(machine);
            if (machine->journal->error)
                g_propagate_error(error, g_steal_pointer(&machine->journal->error));
            if (fpv_journal_is_stopped(machine->journal))
                return false;
        }
        show_step(machine, arrays);
    }
    return true;
}

static FpvOutcome *collect_outcome(const FpvMachine *machine, const GPtrArray *arrays)
{
    FpvOutcome *outcome = fpv_outcome_new(machine->job);
    for (unsigned storage = 0; storage < machine->job->buffers->len; storage++) {
        if (fpv_storage_region(machine, storage)->written)
            fpv_outcome_set_storage(outcome, machine->job, storage, array_of(machine, arrays, storage));
    }
    fpv_journal_publish(machine->journal, outcome);
    return outcome;
}

static void free_code(void *code)
{
    fpv_code_free(code);
}

/* NULL without an error: another pass is wanted. */
static FpvOutcome *run_pass(FpvMachine *machine, const FpvProgram *const programs[], GError **error)
{
    const FpvExtension *extension = machine->options->extension;
    g_autoptr(GPtrArray) arrays = fpv_regions_load(machine, programs, error);
    if (!arrays)
        return NULL;
    g_autoptr(GPtrArray) codes = g_ptr_array_new_with_free_func(free_code);
    bool finished =
        (!extension || !extension->begin_run || extension->begin_run(extension->context, machine, error)) &&
        bind_launches(machine, codes, programs, error);
    if (finished && machine->options->checker) {
        fpv_check_begin_pass(machine);
        finished = run_steps(machine, arrays, error);
        if (fpv_check_end_pass(machine, finished)) {
            g_clear_error(error);
            finished = false;
        }
    } else if (finished) {
        finished = run_steps(machine, arrays, error);
    }
    FPV_CALL_HOOK(machine, end_run, machine, finished);
    return finished ? collect_outcome(machine, arrays) : NULL;
}

FpvOutcome *fpv_emu_run(const FpvJob *job, const FpvProgram *const programs[], const FpvEmuOptions *options,
                        GError **error)
{
    g_autoptr(FpvRealigner) realigner = fpv_realigner_new();
    FpvOutcome *outcome = NULL;
    GError *failure = NULL;
    while (!outcome && !failure) {
        FpvMachine machine = { .job = job,
                               .options = options,
                               .codes = g_new0(FpvCode *, job->launches->len),
                               .journal = fpv_journal_new(),
                               .realigner = realigner };
        outcome = run_pass(&machine, programs, &failure);
        if (fpv_realigner_take_news(realigner))
            g_clear_error(&failure);
        fpv_journal_free(machine.journal);
        g_free(machine.codes);
        g_free(machine.regions);
    }
    if (failure)
        g_propagate_error(error, failure);
    return outcome;
}

static bool has_instruction(const FpvProgram *program, bool (*is_wanted)(const FpvInstruction *))
{
    for (unsigned number = 0; number < program->functions->len; number++) {
        const GArray *code = ((const FpvFunction *)program->functions->pdata[number])->code;
        for (unsigned index = 0; index < code->len; index++) {
            if (is_wanted(fpv_code_at(code, index)))
                return true;
        }
    }
    return false;
}

bool fpv_is_rounding_atomic(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_ATOM &&
           (instruction->variant == FPV_ATOMIC_CAS ||
            (instruction->variant == FPV_ATOMIC_ADD && fpv_types[instruction->type].is_float));
}

bool fpv_emu_has_float_atomics(const FpvProgram *program)
{
    return has_instruction(program, fpv_is_rounding_atomic);
}

static bool is_strong_access(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    return opcode == FPV_OP_ATOM || opcode == FPV_OP_MBARRIER ||
           ((opcode == FPV_OP_LD || opcode == FPV_OP_ST) && instruction->order != FPV_ORDER_WEAK);
}

bool fpv_emu_has_strong_accesses(const FpvProgram *program)
{
    return has_instruction(program, is_strong_access);
}

bool fpv_emu_has_polls(const FpvProgram *program)
{
    return has_instruction(program, fpv_is_poll);
}
