/* One launch, attempted until the machine and its tools are content. This is the only place that undoes one.
 */
#include "emu/control.h"
#include "emu/heap.h"
#include "emu/journal.h"
#include "emu/script.h"
#include "emu/undo.h"

static void describe_launch(FpvMachine *machine, unsigned kernel, const FpvLaunch *launch)
{
    machine->kernel = kernel;
    memcpy(machine->grid, launch->grid, sizeof machine->grid);
    memcpy(machine->block, launch->block, sizeof machine->block);
    machine->block_threads = fpv_launch_block_threads(launch);
    machine->block_count = fpv_launch_block_count(launch);
    machine->dynamic_shared_bytes = launch->shared_bytes;
    machine->is_plain_launch = launch->is_plain;
    FpvRegion *parameters = machine->regions[FPV_REGION_PARAMETERS];
    memset(parameters->data, 0, parameters->size_bytes);
    fpv_device_fill_parameters(parameters->data, &machine->device, launch,
                               machine->programs[kernel]->parameters);
    FPV_EACH_FIELD(field, launch)
        if (field->target_name && fpv_device_buffer(&machine->device, field->target.allocation))
            fpv_machine_allocation(machine, field->target.allocation)->name = field->target_name;
}

static bool describe_clusters(FpvMachine *machine, const FpvLaunch *launch, GError **error)
{
    unsigned cluster[3];
    if (!fpv_launch_find_cluster(cluster, launch, &machine->programs[machine->kernel]->clusters, error))
        return false;
    machine->has_clusters = cluster[0] != 0;
    machine->cluster_blocks = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        machine->cluster_blocks *= machine->cluster[axis] = MAX(cluster[axis], 1);
    return true;
}

static bool suits(const FpvMachine *machine, const FpvCode *code)
{
    FPV_EACH_TOOL(tool, machine)
        if (tool->suits && !tool->suits(tool->context, machine, code))
            return false;
    return code->realignments == machine->realignments;
}

static FpvCode *find_code(FpvMachine *machine, GError **error)
{
    GPtrArray *known = machine->codes[machine->kernel];
    for (unsigned i = known->len; i-- > 0;)
        if (suits(machine, known->pdata[i]))
            return known->pdata[i];
    FpvCode *code = fpv_code_new(machine, machine->programs[machine->kernel], error);
    if (code)
        g_ptr_array_add(known, code);
    return code;
}

void fpv_machine_retry(FpvMachine *machine)
{
    g_assert(machine->undo);
    if (g_atomic_int_compare_and_exchange(&machine->retries, false, true))
        fpv_journal_stop(machine->journal, NULL, 0);
}

/* Returns the error of an attempt that stands, or NULL. */
static GError *attempt(FpvMachine *machine)
{
    machine->retries = false;
    machine->one_block_at_a_time = machine->options.one_block_at_a_time;
    FpvJournal *journal = machine->journal;
    const unsigned earlier_entries = journal->entries->len;
    journal->stopped = false;
    if (machine->undo)
        fpv_undo_begin(machine->undo);
    fpv_script_begin(machine);
    FPV_CALL_TOOLS(machine, begin_launch, machine);
    fpv_grid_run(machine);
    machine->has_failed = journal->error != NULL;
    FPV_CALL_TOOLS(machine, review_launch, machine);
    if (machine->retries) {
        fpv_undo_restore(machine->undo);
        g_array_set_size(journal->entries, earlier_entries);
        g_clear_error(&journal->error);
    }
    FPV_CALL_TOOLS(machine, end_launch, machine);
    if (machine->heap)
        fpv_heap_end_attempt(machine->heap, machine->retries);
    fpv_script_end(machine);
    return g_steal_pointer(&journal->error);
}

bool fpv_machine_launch(FpvDevice *device, unsigned kernel, const FpvLaunch *launch, GError **error)
{
    FpvMachine *machine = (FpvMachine *)device;
    describe_launch(machine, kernel, launch);
    if (!describe_clusters(machine, launch, error))
        return false;
    GError *failure = NULL;
    do {
        if (!(machine->code = find_code(machine, error)))
            return false;
        failure = attempt(machine);
    } while (machine->retries);
    machine->launch_number++;
    if (!failure && machine->heap)
        fpv_heap_check_plan(machine->heap, &failure);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
