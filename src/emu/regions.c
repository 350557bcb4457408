#include "emu/regions.h"

#include "emu/heap.h"
#include "emu/script.h"
#include "emu/undo.h"

uint64_t fpv_allocation_region_number(unsigned allocation)
{
    uint64_t number = FPV_REGION_FIRST_BUFFER + (uint64_t)allocation;
    number += number < FPV_REGION_FIRST_PLACED ? 0 : FPV_PLACED_REGIONS;
    return number < FPV_REGION_FIRST_VARIABLE ? number : number + FPV_MAX_VARIABLES;
}

FpvRegion *fpv_machine_allocation(const FpvMachine *machine, unsigned allocation)
{
    FpvRegion *region = fpv_machine_region(machine, fpv_allocation_region_number(allocation));
    if (!region && machine->heap && machine->regions[FPV_REGION_HEAP]->allocation == (int)allocation)
        return machine->regions[FPV_REGION_HEAP];
    for (unsigned i = 0; !region; i++)
        if (((FpvRegion *)machine->variables->pdata[i])->allocation == (int)allocation)
            region = machine->variables->pdata[i];
    return region;
}

void fpv_region_fill(FpvMachine *machine, FpvRegion *region, FpvArray *array)
{
    region->array = array;
    region->data = array->data;
    region->size_bytes = fpv_array_size_bytes(array);
    machine->element_count += region->allocation < 0 ? 0 : array->count;
    if (machine->undo)
        region->page_attempts = g_new0(uint32_t, region->size_bytes / FPV_UNDO_PAGE_BYTES + 1);
    FPV_CALL_TOOLS(machine, add_region, machine, region);
}

void fpv_region_empty(FpvMachine *machine, FpvRegion *region)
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

FpvRegion *fpv_machine_add_region(FpvMachine *machine, FpvRegion model, FpvArray *array)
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
    fpv_region_fill(machine, region, array);
    set_lots(machine, region, region);
    return region;
}

void fpv_machine_drop_region(FpvMachine *machine, size_t number)
{
    set_lots(machine, machine->regions[number], NULL);
    fpv_region_empty(machine, machine->regions[number]);
    g_clear_pointer(&machine->regions[number], g_free);
}

FpvRegion *fpv_machine_add_bytes(FpvMachine *machine, uint64_t address, size_t size_bytes, FpvSpace space,
                                 const char *name, GError **error)
{
    return fpv_machine_add_region(machine,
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
        FpvRegion *region = fpv_machine_add_bytes(machine, variable->address, variable->size_bytes,
                                                  variable->space, variable->name, error);
        if (!region)
            return false;
        if (variable->initial && variable->size_bytes)
            memcpy(region->data, g_bytes_get_data(variable->initial, NULL), variable->size_bytes);
        g_ptr_array_add(machine->variables, region);
    }
    return true;
}

bool fpv_machine_renew_heap(FpvMachine *machine, int allocation, GError **error)
{
    const FpvBuffer *buffer =
        allocation < 0 ? NULL : fpv_device_buffer(&machine->device, (unsigned)allocation);
    FpvArray *array = !buffer ? fpv_array_new(FPV_U8, 1, &(size_t){ FPV_HEAP_REGION_BYTES }, error)
                      : buffer->role == FPV_ROLE_OUT
                          ? fpv_array_new_like(buffer->initial->type, buffer->initial, error)
                          : fpv_array_copy(buffer->initial, error);
    if (!array)
        return false;
    if (machine->heap) {
        fpv_scripts_forget(machine->scripts);
        fpv_heap_free(machine->heap);
        fpv_machine_drop_region(machine, FPV_REGION_HEAP);
    }
    const FpvRegion model = { .address = fpv_region_start(FPV_REGION_HEAP),
                              .space = FPV_SPACE_GLOBAL,
                              .name = "the heap",
                              .allocation = allocation,
                              .number = FPV_REGION_HEAP };
    machine->heap =
        fpv_heap_new(fpv_machine_add_region(machine, model, array), buffer ? buffer->allotments : NULL);
    return true;
}

bool fpv_machine_add_needs(FpvMachine *machine, const FpvProgram *program, GError **error)
{
    return add_variables(machine, program, error) &&
           (machine->heap || !fpv_program_has(program, fpv_uses_heap) ||
            fpv_machine_renew_heap(machine, -1, error));
}
