/* The machine as a device: its memory outside the blocks, and what the host does with it. */
#include "base/demangle.h"
#include "base/threads.h"
#include "emu/control.h"
#include "emu/heap.h"
#include "emu/journal.h"
#include "emu/realign.h"
#include "emu/script.h"
#include "emu/undo.h"
#include "emu/view.h"

enum { GRID_WORKSPACE_BYTES = 64, MAX_POINTED_MAPS = 1024 };

/* No number is used twice, so that a stale pointer leads nowhere. */
static uint64_t region_number(unsigned allocation)
{
    uint64_t number = FPV_REGION_FIRST_BUFFER + (uint64_t)allocation;
    number += number < FPV_REGION_FIRST_PLACED ? 0 : FPV_PLACED_REGIONS;
    return number < FPV_REGION_FIRST_VARIABLE ? number : number + FPV_MAX_VARIABLES;
}

FpvRegion *fpv_machine_allocation(const FpvMachine *machine, unsigned allocation)
{
    FpvRegion *region = fpv_machine_region(machine, region_number(allocation));
    for (unsigned i = 0; !region; i++)
        if (((FpvRegion *)machine->variables->pdata[i])->allocation == (int)allocation)
            region = machine->variables->pdata[i];
    return region;
}

static void fill_region(FpvMachine *machine, FpvRegion *region, FpvArray *array)
{
    region->array = array;
    region->data = array->data;
    region->size_bytes = fpv_array_size_bytes(array);
    machine->element_count += region->allocation < 0 ? 0 : array->count;
    if (machine->undo)
        region->page_attempts = g_new0(uint32_t, region->size_bytes / FPV_UNDO_PAGE_BYTES + 1);
    FPV_CALL_TOOLS(machine, add_region, machine, region);
}

static void empty_region(FpvMachine *machine, FpvRegion *region)
{
    FPV_CALL_TOOLS(machine, drop_region, machine, region);
    machine->element_count -= region->allocation < 0 ? 0 : region->array->count;
    fpv_array_unref(region->array);
    g_free(region->page_attempts);
}

static void set_lots(FpvMachine *machine, const FpvRegion *region, FpvRegion *owner)
{
    for (uint64_t lot = region->address >> FPV_LOT_SHIFT;
         fpv_is_placed(region->address) && lot <= (region->address + region->size_bytes) >> FPV_LOT_SHIFT;
         lot++) {
        FpvRegion ***lots = &machine->lots[lot / FPV_LOTS_PER_REGION - FPV_REGION_FIRST_PLACED];
        *lots = *lots ? *lots : g_new0(FpvRegion *, FPV_LOTS_PER_REGION);
        (*lots)[lot % FPV_LOTS_PER_REGION] = owner;
    }
}

/* Takes the array, and gives NULL if that is NULL. */
static FpvRegion *add_region(FpvMachine *machine, FpvRegion model, FpvArray *array)
{
    const size_t number = model.number, count = machine->region_count;
    if (!array)
        return NULL;
    if (number >= count) {
        machine->region_count = MAX(number + 1, 2 * count);
        machine->regions = g_renew(FpvRegion *, machine->regions, machine->region_count);
        memset(machine->regions + count, 0, (machine->region_count - count) * sizeof(FpvRegion *));
    }
    FpvRegion *region = machine->regions[number] = g_memdup2(&model, sizeof model);
    fill_region(machine, region, array);
    set_lots(machine, region, region);
    return region;
}

static void drop_region(FpvMachine *machine, size_t number)
{
    set_lots(machine, machine->regions[number], NULL);
    empty_region(machine, machine->regions[number]);
    g_clear_pointer(&machine->regions[number], g_free);
}

static FpvRegion *add_bytes(FpvMachine *machine, uint64_t address, size_t size_bytes, FpvSpace space,
                            const char *name, GError **error)
{
    return add_region(machine,
                      (FpvRegion){ .address = address,
                                   .space = space,
                                   .name = name,
                                   .allocation = -1,
                                   .number = (uint32_t)(address >> FPV_REGION_SHIFT) },
                      fpv_array_new(FPV_U8, 1, &size_bytes, error));
}

static bool add_variables(FpvMachine *machine, const FpvProgram *program, GError **error)
{
    FPV_EACH_IN(const FpvVariable, variable, program->variables) {
        if (variable->space == FPV_SPACE_SHARED || fpv_is_placed(variable->address) ||
            fpv_machine_region(machine, variable->address >> FPV_REGION_SHIFT))
            continue;
        FpvRegion *region = add_bytes(machine, variable->address, variable->size_bytes, variable->space,
                                      variable->name, error);
        if (!region)
            return false;
        if (variable->initial && variable->size_bytes)
            memcpy(region->data, g_bytes_get_data(variable->initial, NULL), variable->size_bytes);
        g_ptr_array_add(machine->variables, region);
    }
    return true;
}

static bool add_heap(FpvMachine *machine, const FpvProgram *program, GError **error)
{
    if (machine->heap || !fpv_program_has(program, fpv_uses_heap))
        return true;
    FpvRegion *region = add_bytes(machine, fpv_region_start(FPV_REGION_HEAP), FPV_HEAP_REGION_BYTES,
                                  FPV_SPACE_GLOBAL, "the heap", error);
    machine->heap = region ? fpv_heap_new(region) : NULL;
    return region != NULL;
}

/* The variable keeps its bytes and gains a type. */
static bool name_variable(FpvMachine *machine, FpvRegion *region, unsigned allocation, GError **error)
{
    const FpvArray *model = fpv_device_buffer(&machine->device, allocation)->initial;
    FpvArray *typed = fpv_array_new_from_data(model->type, model->rank, model->shape, region->data, error);
    if (!typed)
        return false;
    empty_region(machine, region);
    region->allocation = (int)allocation;
    fill_region(machine, region, typed);
    return true;
}

/* A variable that these programs do not reach gets a region like any buffer, which nothing points to. */
static bool allocate(FpvDevice *device, unsigned allocation, GError **error)
{
    FpvMachine *machine = (FpvMachine *)device;
    const FpvBuffer *buffer = fpv_device_buffer(device, allocation);
    g_assert(!buffer->variable || buffer->address || machine->launch_number == 0);
    if (region_number(allocation) >> (64 - FPV_REGION_SHIFT))
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                        "the emulator has no addresses left after %u allocations", allocation);
    FPV_EACH(FpvRegion, variable, machine->variables)
        if (!buffer->address && fpv_buffer_is_variable(buffer, variable->name, variable->size_bytes))
            return name_variable(machine, variable, allocation, error);
    const FpvRegion model = { .address = buffer->address ? buffer->address
                                                         : fpv_region_start(region_number(allocation)),
                              .number = (uint32_t)region_number(allocation),
                              .space = buffer->is_constant ? FPV_SPACE_CONST : FPV_SPACE_GLOBAL,
                              .name = buffer->name,
                              .allocation = (int)allocation,
                              .starts_blank = buffer->role == FPV_ROLE_OUT };
    return add_region(machine, model,
                      model.starts_blank ? fpv_array_new_like(buffer->initial->type, buffer->initial, error)
                                         : fpv_array_copy(buffer->initial, error));
}

static bool release(FpvDevice *device, unsigned allocation, G_GNUC_UNUSED GError **error)
{
    fpv_scripts_forget(((FpvMachine *)device)->scripts);
    drop_region((FpvMachine *)device, region_number(allocation));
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
               : fpv_region_start(region_number(allocation));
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
            drop_region(machine, number);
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
    if (!maps && !(maps = add_bytes(machine, fpv_region_start(FPV_REGION_TENSOR_MAPS),
                                    (size_t)MAX_POINTED_MAPS * FPV_TENSOR_MAP_BYTES, FPV_SPACE_GLOBAL,
                                    "the tensor maps", error)))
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
    bool is_ready = add_bytes(machine, fpv_region_start(FPV_REGION_PARAMETERS), parameter_bytes,
                              FPV_SPACE_PARAM, "the kernel's parameters", error) &&
                    add_bytes(machine, fpv_region_start(FPV_REGION_GRID_WORKSPACE), GRID_WORKSPACE_BYTES,
                              FPV_SPACE_GLOBAL, "the grid's barrier", error);
    for (unsigned kernel = 0; is_ready && kernel < program_count; kernel++)
        is_ready =
            add_variables(machine, programs[kernel], error) && add_heap(machine, programs[kernel], error);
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
        empty_region(machine, parameters);
        fill_region(machine, parameters, larger);
    }
    return add_variables(machine, program, error) && add_heap(machine, program, error);
}

FpvOutcome *fpv_emulate(const FpvRecording *recording, const FpvProgram *const programs[],
                        const FpvEmuOptions *options, const FpvReplayOptions *replay, GError **error)
{
    g_autoptr(FpvDevice) device = fpv_emulator_new(programs, recording->kernel_count, options, error);
    return device ? fpv_replay(recording, device, replay, error) : NULL;
}
