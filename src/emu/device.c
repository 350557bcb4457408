/* The machine as a device: what the host does with it and with its memory. */
#include "base/demangle.h"
#include "base/threads.h"
#include "emu/control.h"
#include "emu/heap.h"
#include "emu/journal.h"
#include "emu/realign.h"
#include "emu/regions.h"
#include "emu/script.h"
#include "emu/undo.h"
#include "emu/view.h"

enum { GRID_WORKSPACE_BYTES = 64, MAX_POINTED_MAPS = 1024 };

/* The variable keeps its bytes and gains a type. */
static bool name_variable(FpvMachine *machine, FpvRegion *region, unsigned allocation, GError **error)
{
    const FpvArray *model = fpv_device_buffer(&machine->device, allocation)->initial;
    FpvArray *typed = fpv_array_new_from_data(model->type, model->rank, model->shape, region->data, error);
    if (!typed)
        return false;
    fpv_region_empty(machine, region);
    region->allocation = (int)allocation;
    fpv_region_fill(machine, region, typed);
    return true;
}

/* A variable that these programs do not reach gets a region like any buffer, which nothing points to. */
static bool allocate(FpvDevice *device, unsigned allocation, GError **error)
{
    FpvMachine *machine = (FpvMachine *)device;
    const FpvBuffer *buffer = fpv_device_buffer(device, allocation);
    g_assert(!buffer->variable || buffer->address || machine->launch_number == 0);
    if (fpv_allocation_region_number(allocation) >> (64 - FPV_REGION_SHIFT))
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                        "the emulator has no addresses left after %u allocations", allocation);
    if (fpv_is_heap_address(buffer->address))
        return fpv_machine_renew_heap(machine, (int)allocation, error);
    FPV_EACH(FpvRegion, variable, machine->variables)
        if (!buffer->address && fpv_buffer_is_variable(buffer, variable->name, variable->size_bytes))
            return name_variable(machine, variable, allocation, error);
    const FpvRegion model = { .address = buffer->address
                                             ? buffer->address
                                             : fpv_region_start(fpv_allocation_region_number(allocation)),
                              .number = (uint32_t)fpv_allocation_region_number(allocation),
                              .space = buffer->is_constant ? FPV_SPACE_CONST : FPV_SPACE_GLOBAL,
                              .name = buffer->name,
                              .allocation = (int)allocation,
                              .starts_blank = buffer->role == FPV_ROLE_OUT };
    return fpv_machine_add_region(machine, model,
                                  model.starts_blank
                                      ? fpv_array_new_like(buffer->initial->type, buffer->initial, error)
                                      : fpv_array_copy(buffer->initial, error));
}

static bool release(FpvDevice *device, unsigned allocation, GError **error)
{
    if (fpv_is_heap_address(fpv_device_buffer(device, allocation)->address))
        return fpv_machine_renew_heap((FpvMachine *)device, -1, error);
    fpv_scripts_forget(((FpvMachine *)device)->scripts);
    fpv_machine_drop_region((FpvMachine *)device, fpv_allocation_region_number(allocation));
    return true;
}

static void write_region(FpvMachine *machine, FpvRegion *region, size_t offset, const void *data,
                         size_t size_bytes)
{
    memcpy(region->data + offset, data, size_bytes);
    region->host_wrote = true;
    if (!machine->options.scripts_outlast_writes || region->space == FPV_SPACE_CONST)
        fpv_scripts_forget(machine->scripts);
    FPV_CALL_TOOLS(machine, host_wrote, region, offset, size_bytes);
}

static bool write_bytes(FpvDevice *device, FpvPointer to, const void *data, size_t size_bytes,
                        G_GNUC_UNUSED GError **error)
{
    FpvMachine *machine = (FpvMachine *)device;
    write_region(machine, fpv_machine_allocation(machine, to.allocation), to.offset_bytes, data, size_bytes);
    return true;
}

/* One that these programs do not reach is of no account. */
static bool write_symbol(FpvDevice *device, const char *name, const FpvArray *data, GError **error)
{
    FpvMachine *machine = (FpvMachine *)device;
    const size_t size_bytes = fpv_array_size_bytes(data);
    FPV_EACH(FpvRegion, region, machine->variables) {
        if (!fpv_variable_is_named(region->name, name))
            continue;
        if (size_bytes > region->size_bytes)
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "--symbol %s: the data has %zu bytes, but the variable holds %zu", name,
                            size_bytes, region->size_bytes);
        write_region(machine, region, 0, data->data, size_bytes);
    }
    return true;
}

static bool copy_bytes(FpvDevice *device, FpvPointer to, FpvPointer from, size_t size_bytes,
                       G_GNUC_UNUSED GError **error)
{
    FpvMachine *machine = (FpvMachine *)device;
    FpvRegion *target = fpv_machine_allocation(machine, to.allocation);
    const FpvRegion *source = fpv_machine_allocation(machine, from.allocation);
    memcpy(target->data + to.offset_bytes, source->data + from.offset_bytes, size_bytes);
    target->written = true;
    if (target->space == FPV_SPACE_CONST)
        fpv_scripts_forget(machine->scripts);
    FPV_CALL_TOOLS(machine, copied, target, to.offset_bytes, source, from.offset_bytes, size_bytes);
    return true;
}

static bool read_bytes(FpvDevice *device, void *data, FpvPointer from, size_t size_bytes,
                       G_GNUC_UNUSED GError **error)
{
    memcpy(data, fpv_machine_allocation((FpvMachine *)device, from.allocation)->data + from.offset_bytes,
           size_bytes);
    return true;
}

static uint64_t address(const FpvDevice *device, unsigned allocation)
{
    return fpv_device_buffer(device, allocation)
               ? fpv_machine_allocation((const FpvMachine *)device, allocation)->address
               : fpv_region_start(fpv_allocation_region_number(allocation));
}

static FpvArray *contents(FpvDevice *device, unsigned allocation, G_GNUC_UNUSED GError **error)
{
    const FpvRegion *region = fpv_machine_allocation((FpvMachine *)device, allocation);
    return fpv_array_ref(region->written || region->host_wrote
                             ? region->array
                             : fpv_device_buffer(device, allocation)->initial);
}

/* Exact values are read next, and take the room. */
static bool report(FpvDevice *device, FpvOutcome *outcome, G_GNUC_UNUSED GError **error)
{
    FpvMachine *machine = (FpvMachine *)device;
    fpv_journal_publish(machine->journal, outcome);
    if (machine->heap)
        fpv_heap_report(machine->heap, outcome);
    fpv_scripts_forget(machine->scripts);
    if (machine->undo)
        fpv_undo_trim(machine->undo);
    FPV_CALL_TOOLS(machine, trim, machine);
    return true;
}

static void finalise(FpvDevice *device)
{
    FpvMachine *machine = (FpvMachine *)device;
    machine->is_closing = true;
    for (size_t number = 0; number < machine->region_count; number++)
        if (machine->regions[number])
            fpv_machine_drop_region(machine, number);
    for (unsigned kernel = 0; kernel < device->kernel_count; kernel++) {
        FPV_EACH(FpvCode, code, machine->codes[kernel])
            fpv_code_free(machine, code);
        g_ptr_array_unref(machine->codes[kernel]);
    }
    g_clear_pointer(&machine->heap, fpv_heap_free);
    g_clear_pointer(&machine->undo, fpv_undo_free);
    g_hash_table_unref(machine->piece_bytes);
    fpv_scripts_free(machine->scripts);
    fpv_journal_free(machine->journal);
    g_ptr_array_unref(machine->variables);
    g_hash_table_unref(machine->views);
    for (unsigned i = 0; i < FPV_PLACED_REGIONS; i++)
        g_free(machine->lots[i]);
    g_free(machine->regions);
    g_free(machine->codes);
    g_free(machine->programs);
    g_free(machine->tools);
}

static void write_tensor_map(void *bytes, const FpvDevice *device, const FpvView *view)
{
    FpvTensorMap map = view->map;
    map.address = address(device, view->start.allocation) + view->start.offset_bytes;
    memset(bytes, 0, FPV_TENSOR_MAP_BYTES);
    memcpy(bytes, &map, sizeof map);
}

static uint64_t handle_of(const FpvDevice *device, unsigned number)
{
    const FpvView *view = fpv_device_view(device, number);
    return view && view->handle ? view->handle : fpv_view_handle(number);
}

static bool drop_view(FpvDevice *device, unsigned number, G_GNUC_UNUSED GError **error)
{
    g_hash_table_remove(((FpvMachine *)device)->views, GSIZE_TO_POINTER(handle_of(device, number)));
    return true;
}

/* The tensor maps that kernels get pointers to lie in one region, by their views' numbers. */
static bool make_view(FpvDevice *device, unsigned number, GError **error)
{
    FpvMachine *machine = (FpvMachine *)device;
    const FpvView *view = fpv_device_view(device, number);
    if (view->kind != FPV_VIEW_MAP_POINTER) {
        g_hash_table_insert(machine->views, GSIZE_TO_POINTER(handle_of(device, number)), (void *)view);
        return true;
    }
    if (number >= MAX_POINTED_MAPS)
        return fpv_fail(error, FPV_ERROR_INPUT, "a pointer to a tensor map must be among the first %d views",
                        MAX_POINTED_MAPS);
    FpvRegion *maps = fpv_machine_region(machine, FPV_REGION_TENSOR_MAPS);
    if (!maps && !(maps = fpv_machine_add_bytes(machine, fpv_region_start(FPV_REGION_TENSOR_MAPS),
                                                (size_t)MAX_POINTED_MAPS * FPV_TENSOR_MAP_BYTES,
                                                FPV_SPACE_GLOBAL, "the tensor maps", error)))
        return false;
    write_tensor_map(maps->data + (size_t)number * FPV_TENSOR_MAP_BYTES, device, view);
    return true;
}

static void view_bytes(const FpvDevice *device, unsigned number, void *bytes)
{
    const FpvView *view = fpv_device_view(device, number);
    uint64_t word = handle_of(device, number);
    if (view && view->kind == FPV_VIEW_MAP_POINTER)
        word = fpv_region_start(FPV_REGION_TENSOR_MAPS) + (uint64_t)number * FPV_TENSOR_MAP_BYTES;
    if (view && view->kind == FPV_VIEW_TENSOR_MAP)
        write_tensor_map(bytes, device, view);
    else
        memcpy(bytes, &word, sizeof word);
}

static const FpvDeviceClass emulator_class = {
    .allocate = allocate,
    .release = release,
    .write = write_bytes,
    .write_symbol = write_symbol,
    .copy = copy_bytes,
    .launch = fpv_machine_launch,
    .read = read_bytes,
    .address = address,
    .contents = contents,
    .report = report,
    .finalise = finalise,
    .make_view = make_view,
    .drop_view = drop_view,
    .view_bytes = view_bytes,
};

/* Returns whether any may retry. */
static bool list_tools(FpvMachine *machine)
{
    bool may_retry = false;
    machine->tools = g_new(FpvTool, FPV_MAX_TOOLS);
    for (unsigned i = 0; i < FPV_MAX_TOOLS; i++) {
        const FpvTool *tool = machine->options.tools[i];
        if (!tool)
            continue;
        FPV_EACH_TOOL(other, machine)
            g_assert(other->slot != tool->slot && !(other->takes_steps && tool->takes_steps));
        machine->tools[machine->tool_count++] = *tool;
        may_retry |= tool->may_retry;
    }
    return may_retry;
}

FpvDevice *fpv_emulator_new(const FpvProgram *const programs[], unsigned program_count,
                            const FpvEmuOptions *options, GError **error)
{
    FpvMachine *machine = g_new(FpvMachine, 1);
    *machine = (FpvMachine){ .options = *options,
                             .programs = g_memdup2(programs, program_count * sizeof(FpvProgram *)),
                             .codes = g_new(GPtrArray *, program_count),
                             .variables = g_ptr_array_new(),
                             .views = g_hash_table_new(NULL, NULL),
                             .scripts = fpv_scripts_new(),
                             .journal = fpv_journal_new(),
                             .piece_bytes = g_hash_table_new(NULL, NULL) };
    g_autoptr(FpvDevice) device = &machine->device;
    fpv_device_init(device, &emulator_class, program_count);
    device->progress = options->progress;
    machine->options.threads = (unsigned)fpv_thread_count(options->threads);
    bool may_retry = list_tools(machine);
    size_t parameter_bytes = 0;
    for (unsigned kernel = 0; kernel < program_count; kernel++) {
        machine->codes[kernel] = g_ptr_array_new();
        parameter_bytes = MAX(parameter_bytes, programs[kernel]->parameter_bytes);
        may_retry |= fpv_may_realign(programs[kernel]);
    }
    machine->undo = may_retry ? fpv_undo_new(machine->options.threads) : NULL;
    bool is_ready =
        fpv_machine_add_bytes(machine, fpv_region_start(FPV_REGION_PARAMETERS), parameter_bytes,
                              FPV_SPACE_PARAM, "the kernel's parameters", error) &&
        fpv_machine_add_bytes(machine, fpv_region_start(FPV_REGION_GRID_WORKSPACE), GRID_WORKSPACE_BYTES,
                              FPV_SPACE_GLOBAL, "the grid's barrier", error);
    for (unsigned kernel = 0; is_ready && kernel < program_count; kernel++)
        is_ready = fpv_machine_add_needs(machine, programs[kernel], error);
    return is_ready ? g_steal_pointer(&device) : NULL;
}

bool fpv_emulator_add_program(unsigned *kernel, FpvDevice *emulator, const FpvProgram *program,
                              GError **error)
{
    FpvMachine *machine = (FpvMachine *)emulator;
    g_assert(machine->undo);
    *kernel = emulator->kernel_count++;
    machine->programs = g_renew(const FpvProgram *, machine->programs, emulator->kernel_count);
    machine->codes = g_renew(GPtrArray *, machine->codes, emulator->kernel_count);
    machine->programs[*kernel] = program;
    machine->codes[*kernel] = g_ptr_array_new();
    FpvRegion *parameters = machine->regions[FPV_REGION_PARAMETERS];
    if (program->parameter_bytes > parameters->size_bytes) {
        FpvArray *larger = fpv_array_new(FPV_U8, 1, &program->parameter_bytes, error);
        if (!larger)
            return false;
        fpv_region_empty(machine, parameters);
        fpv_region_fill(machine, parameters, larger);
    }
    return fpv_machine_add_needs(machine, program, error);
}

FpvOutcome *fpv_emulate(const FpvRecording *recording, const FpvProgram *const programs[],
                        const FpvEmuOptions *options, const FpvReplayOptions *replay, GError **error)
{
    g_autoptr(FpvDevice) device = fpv_emulator_new(programs, recording->kernel_count, options, error);
    return device ? fpv_replay(recording, device, replay, error) : NULL;
}
