#include "emu/regions.h"

#include "base/demangle.h"
#include "emu/control.h"

enum { GRID_WORKSPACE_BYTES = 64 };

static void adopt(FpvMachine *machine, GPtrArray *arrays, size_t number, FpvArray *array, FpvSpace space,
                  const char *name)
{
    arrays->pdata[number] = array;
    machine->regions[number] = (FpvRegion){ .data = array->data,
                                            .size_bytes = fpv_array_size_bytes(array),
                                            .address = fpv_region_start(number),
                                            .space = space,
                                            .name = name,
                                            .buffer = -1 };
}

static bool add_bytes(FpvMachine *machine, GPtrArray *arrays, size_t number, size_t size_bytes,
                      FpvSpace space, const char *name, GError **error)
{
    FpvArray *array = fpv_array_new(FPV_U8, 1, &size_bytes, error);
    if (array)
        adopt(machine, arrays, number, array, space, name);
    return array;
}

FpvRegion *fpv_storage_region(const FpvMachine *machine, unsigned storage)
{
    const bool is_variable = fpv_job_buffer(machine->job, storage)->variable;
    for (size_t number = FPV_REGION_FIRST_VARIABLE; is_variable && number < machine->region_count; number++)
        if (machine->regions[number].data && machine->regions[number].buffer == (int)storage)
            return &machine->regions[number];
    return &machine->regions[FPV_REGION_FIRST_BUFFER + storage];
}

/* After the variables. One that these programs do not reach stays as it is, in a region that nothing names.
 */
static bool load_buffers(FpvMachine *machine, GPtrArray *arrays, GError **error)
{
    for (unsigned index = 0; index < machine->job->buffers->len; index++) {
        const FpvBuffer *buffer = fpv_job_buffer(machine->job, index);
        if (fpv_storage_region(machine, index)->data)
            continue;
        FpvArray *array = buffer->role == FPV_ROLE_OUT
                              ? fpv_array_new_like(buffer->initial->type, buffer->initial, error)
                              : fpv_array_copy(buffer->initial, error);
        if (!array)
            return false;
        adopt(machine, arrays, FPV_REGION_FIRST_BUFFER + index, array, FPV_SPACE_GLOBAL, buffer->name);
        machine->regions[FPV_REGION_FIRST_BUFFER + index].buffer = (int)index;
    }
    return true;
}

static bool set_symbols(FpvRegion *region, const FpvJob *job, GError **error)
{
    for (unsigned index = 0; index < job->symbols->len; index++) {
        const FpvSymbol *symbol = job->symbols->pdata[index];
        if (!fpv_variable_is_named(region->name, symbol->name))
            continue;
        const size_t size_bytes = fpv_array_size_bytes(symbol->data);
        if (size_bytes > region->size_bytes)
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "--symbol %s: the data has %zu bytes, but the variable holds %zu", symbol->name,
                            size_bytes, region->size_bytes);
        memcpy(region->data, symbol->data->data, size_bytes);
    }
    return true;
}

static bool load_variables(FpvMachine *machine, GPtrArray *arrays, const FpvProgram *program, GError **error)
{
    for (unsigned index = 0; index < program->variables->len; index++) {
        const FpvVariable *variable = &g_array_index(program->variables, FpvVariable, index);
        const size_t number = variable->address >> FPV_REGION_SHIFT;
        if (variable->space == FPV_SPACE_SHARED || arrays->pdata[number])
            continue;
        const int storage = fpv_job_find_variable(machine->job, variable->name, variable->size_bytes);
        const FpvArray *model =
            storage >= 0 ? fpv_job_buffer(machine->job, (unsigned)storage)->initial : NULL;
        FpvArray *array = model ? fpv_array_new_like(model->type, model, error)
                                : fpv_array_new(FPV_U8, 1, &variable->size_bytes, error);
        if (!array)
            return false;
        adopt(machine, arrays, number, array, variable->space, variable->name);
        FpvRegion *region = &machine->regions[number];
        region->buffer = storage;
        region->address = variable->address;
        if (variable->initial && variable->size_bytes)
            memcpy(region->data, g_bytes_get_data(variable->initial, NULL), variable->size_bytes);
        if (!set_symbols(region, machine->job, error))
            return false;
    }
    return true;
}

static void unref_array(void *array)
{
    fpv_array_unref(array);
}

GPtrArray *fpv_regions_load(FpvMachine *machine, const FpvProgram *const programs[], GError **error)
{
    const FpvJob *job = machine->job;
    if (job->buffers->len > FPV_REGION_FIRST_VARIABLE - FPV_REGION_FIRST_BUFFER) {
        fpv_fail(error, FPV_ERROR_INPUT, "a job may have at most %d buffers",
                 FPV_REGION_FIRST_VARIABLE - FPV_REGION_FIRST_BUFFER);
        return NULL;
    }
    size_t count = FPV_REGION_FIRST_BUFFER + job->buffers->len, parameter_bytes = 0;
    for (unsigned launch = 0; launch < job->launches->len; launch++) {
        const GArray *variables = programs[launch]->variables;
        for (unsigned index = 0; index < variables->len; index++)
            count =
                MAX(count, (g_array_index(variables, FpvVariable, index).address >> FPV_REGION_SHIFT) + 1);
        parameter_bytes = MAX(parameter_bytes, programs[launch]->parameter_bytes);
    }
    machine->regions = g_new0(FpvRegion, count);
    machine->region_count = count;
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func(unref_array);
    g_ptr_array_set_size(arrays, (int)count);
    bool loaded = add_bytes(machine, arrays, FPV_REGION_PARAMETERS, parameter_bytes, FPV_SPACE_PARAM,
                            "the kernel's parameters", error) &&
                  add_bytes(machine, arrays, FPV_REGION_GRID_WORKSPACE, GRID_WORKSPACE_BYTES,
                            FPV_SPACE_GLOBAL, "the grid's barrier", error);
    for (unsigned launch = 0; loaded && launch < job->launches->len; launch++)
        loaded = load_variables(machine, arrays, programs[launch], error);
    return loaded && load_buffers(machine, arrays, error) ? g_steal_pointer(&arrays) : NULL;
}

void fpv_regions_prepare_launch(FpvMachine *machine, const FpvProgram *program)
{
    const FpvJob *job = machine->job;
    g_autofree uint64_t *addresses = g_new(uint64_t, job->buffers->len);
    for (unsigned storage = 0; storage < job->buffers->len; storage++)
        addresses[storage] = fpv_region_start(FPV_REGION_FIRST_BUFFER + storage);
    FpvRegion *parameters = &machine->regions[FPV_REGION_PARAMETERS];
    memset(parameters->data, 0, parameters->size_bytes);
    fpv_job_fill_parameters(parameters->data, job, fpv_job_launch(job, machine->launch), machine->step,
                            program->parameters, addresses);
}
