/* Buffers and a module's variables on the GPU. */
#include "base/demangle.h"
#include "gpu/device.h"

/* Guards hold zeros, which is what the emulator reads out of bounds. Many buffers get thin ones, to fit. */
enum { GUARD_BYTES = 64 << 10, THIN_GUARD_BYTES = 256, MOST_FULLY_GUARDED = 1024 };

static FpvGpuAllocation *allocation_of(const FpvDevice *device, unsigned allocation)
{
    return &g_array_index(((const FpvGpuDevice *)device)->allocations, FpvGpuAllocation, allocation);
}

static uint64_t address(const FpvDevice *device, unsigned allocation)
{
    return allocation_of(device, allocation)->address;
}

static bool upload(FpvGpuDevice *self, CuAddress to, const void *from, size_t size, GError **error)
{
    return size == 0 ||
           (fpv_gpu_drain(self, error) &&
            fpv_driver_check(self->driver->cuMemcpyHtoD_v2(to, from, size), "take its input", error));
}

static bool download(FpvGpuDevice *self, void *to, CuAddress from, size_t size, GError **error)
{
    return size == 0 ||
           (fpv_gpu_drain(self, error) &&
            fpv_driver_check(self->driver->cuMemcpyDtoH_v2(to, from, size), "return its output", error));
}

/* Memory that is only kept makes way. */
static bool find_room(FpvGpuAllocation *made, FpvGpuDevice *self, const FpvBuffer *buffer, GError **error)
{
    const size_t size = fpv_array_size_bytes(buffer->initial), total = size + 2 * made->guard_bytes;
    CuAddress start = 0;
    CuResult result = self->driver->cuMemAlloc_v2(&start, total);
    if (result == CU_ERROR_OUT_OF_MEMORY && fpv_gpu_drop_kept(self->gpu))
        result = self->driver->cuMemAlloc_v2(&start, total);
    made->address = start + made->guard_bytes;
    g_autofree char *amount = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *doing = g_strdup_printf("allocate %s for buffer %s", amount, buffer->name);
    return fpv_driver_check(result, doing, error);
}

static bool map_in_place(FpvGpuAllocation *made, FpvGpuDevice *self, const FpvBuffer *buffer, GError **error)
{
    made->address = buffer->address;
    made->mapping = fpv_gpu_map(self->gpu, buffer->address - made->guard_bytes,
                                fpv_array_size_bytes(buffer->initial) + 2 * made->guard_bytes, error);
    return made->mapping != NULL;
}

static bool reserve(FpvGpuAllocation *place, FpvGpuDevice *self, const FpvBuffer *buffer, GError **error)
{
    FpvGpuAllocation made = { .guard_bytes =
                                  self->held_count < MOST_FULLY_GUARDED ? GUARD_BYTES : THIN_GUARD_BYTES };
    if (!(buffer->address ? map_in_place : find_room)(&made, self, buffer, error))
        return false;
    *place = made;
    self->held_count++;
    return true;
}

/* The address stays, for a launch that is passed it. */
static void free_memory(FpvGpuDevice *self, FpvGpuAllocation *place)
{
    if (place->mapping)
        fpv_gpu_keep(self->gpu, g_steal_pointer(&place->mapping));
    else if (place->guard_bytes && !fpv_gpu_is_abandoned())
        self->driver->cuMemFree_v2(place->address - place->guard_bytes);
    self->held_count -= place->guard_bytes != 0;
    place->guard_bytes = 0;
}

static FpvGpuVariable *variable_of(const FpvGpuDevice *self, const FpvBuffer *buffer)
{
    FPV_EACH(FpvGpuVariable, variable, self->module->variables)
        if (buffer->variable && variable->size_bytes == fpv_array_size_bytes(buffer->initial) &&
            g_str_equal(variable->identity, buffer->variable))
            return variable;
    return NULL;
}

/* A variable that this build does not have is a buffer like any other, which nothing points to. A timed
 * replay finds the memory of the one before, since the first use of fresh memory is slower. */
static bool allocate(FpvDevice *device, unsigned allocation, GError **error)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    const FpvBuffer *buffer = fpv_device_buffer(device, allocation);
    const size_t size = fpv_array_size_bytes(buffer->initial);
    g_array_set_size(self->allocations, MAX(self->allocations->len, allocation + 1));
    FpvGpuAllocation *place = allocation_of(device, allocation);
    FpvGpuVariable *variable = variable_of(self, buffer);
    if (variable) {
        variable->may_differ = true;
        place->address = variable->address;
        return !buffer->address || upload(self, place->address, buffer->initial->data, size, error);
    }
    if (buffer->is_freed) {
        place->address = buffer->address;
        return true;
    }
    if (fpv_gpu_drain(self, error) && (place->guard_bytes || reserve(place, self, buffer, error)) &&
        fpv_driver_check(self->driver->cuMemsetD8_v2(place->address - place->guard_bytes, 0,
                                                     size + 2 * place->guard_bytes),
                         "clear a buffer", error) &&
        (buffer->role == FPV_ROLE_OUT || upload(self, place->address, buffer->initial->data, size, error)))
        return true;
    free_memory(self, place);
    place->address = 0;
    return false;
}

static bool check_guards(FpvGpuDevice *self, unsigned allocation, GError **error)
{
    const FpvBuffer *buffer = fpv_device_buffer(&self->device, allocation);
    const FpvGpuAllocation place = *allocation_of(&self->device, allocation);
    g_autofree uint8_t *guard = g_malloc(place.guard_bytes);
    for (int is_after = 0; is_after < 2 && place.guard_bytes && !self->overrun; is_after++) {
        const CuAddress start = is_after ? place.address + fpv_array_size_bytes(buffer->initial)
                                         : place.address - place.guard_bytes;
        if (!download(self, guard, start, place.guard_bytes, error))
            return false;
        if (!fpv_gpu_are_zeros(guard, place.guard_bytes))
            self->overrun = g_strdup_printf("on the GPU, a kernel wrote %s of buffer %s",
                                            is_after ? "past the end" : "before the start", buffer->name);
    }
    return true;
}

static bool release(FpvDevice *device, unsigned allocation, GError **error)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    if (!fpv_gpu_drain(self, error) || !check_guards(self, allocation, error))
        return false;
    fpv_gpu_free_array(self, allocation);
    free_memory(self, allocation_of(device, allocation));
    return true;
}

static bool write_bytes(FpvDevice *device, FpvPointer to, const void *data, size_t size_bytes, GError **error)
{
    fpv_gpu_outdate_array((FpvGpuDevice *)device, to.allocation);
    return upload((FpvGpuDevice *)device, address(device, to.allocation) + to.offset_bytes, data, size_bytes,
                  error);
}

static const FpvModuleVariable *find_variable(const FpvModule *module, const char *name)
{
    const FpvModuleVariable *found = fpv_module_find_variable(module, name);
    FPV_EACH(const FpvModuleVariable, variable, fpv_module_variables(module))
        if (!found && fpv_variable_is_named(variable->name, name))
            found = variable;
    return found;
}

static bool write_symbol(FpvDevice *device, const char *name, const FpvArray *data, GError **error)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    const FpvModuleVariable *variable = find_variable(self->binary->module, name);
    const size_t size = fpv_array_size_bytes(data);
    if (!variable)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--symbol %s: there is no such __constant__ or __device__ variable", name);
    if (size > variable->size_bytes)
        return fpv_fail(error, FPV_ERROR_INPUT, "--symbol %s: %zu bytes do not fit in its %zu", name, size,
                        variable->size_bytes);
    FPV_EACH(FpvGpuVariable, loaded, self->module->variables)
        if (g_str_equal(loaded->name, variable->name)) {
            loaded->may_differ = true;
            return upload(self, loaded->address, data->data, size, error);
        }
    return true;
}

static bool copy_bytes(FpvDevice *device, FpvPointer to, FpvPointer from, size_t size_bytes, GError **error)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    if (!self->driver->cuMemcpyDtoD_v2)
        return fpv_fail(error, FPV_ERROR_DEVICE, "NVIDIA's driver lacks cuMemcpyDtoD_v2");
    fpv_gpu_outdate_array(self, to.allocation);
    return fpv_gpu_drain(self, error) &&
           fpv_driver_check(self->driver->cuMemcpyDtoD_v2(
                                address(device, to.allocation) + to.offset_bytes,
                                address(device, from.allocation) + from.offset_bytes, size_bytes),
                            "copy its memory", error);
}

static bool read_bytes(FpvDevice *device, void *data, FpvPointer from, size_t size_bytes, GError **error)
{
    return download((FpvGpuDevice *)device, data, address(device, from.allocation) + from.offset_bytes,
                    size_bytes, error);
}

/* Inputs mostly stay as they are, and then need no second copy. */
static FpvArray *contents(FpvDevice *device, unsigned allocation, GError **error)
{
    const FpvBuffer *buffer = fpv_device_buffer(device, allocation);
    const size_t size = fpv_array_size_bytes(buffer->initial);
    g_autoptr(FpvArray) copy = fpv_array_new_like(buffer->initial->type, buffer->initial, error);
    if (!copy || !download((FpvGpuDevice *)device, copy->data, address(device, allocation), size, error))
        return NULL;
    const bool is_unchanged =
        buffer->role == FPV_ROLE_IN && memcmp(copy->data, buffer->initial->data, size) == 0;
    return fpv_array_ref(is_unchanged ? buffer->initial : copy);
}

static bool report(FpvDevice *device, FpvOutcome *outcome, GError **error)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    for (unsigned allocation = 0; allocation < device->buffers->len; allocation++)
        if (fpv_device_buffer(device, allocation) && !check_guards(self, allocation, error))
            return false;
    outcome->overrun = g_strdup(self->overrun);
    return true;
}

bool fpv_gpu_reset_memory(FpvGpuDevice *self, GError **error)
{
    fpv_gpu_free_views(self);
    g_ptr_array_set_size(self->device.views, 0);
    g_ptr_array_set_size(self->device.buffers, 0);
    return fpv_gpu_restore_variables(self, error);
}

static void finalise(FpvDevice *device)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    fpv_gpu_free_views(self);
    g_array_unref(self->views);
    g_ptr_array_unref(self->arrays);
    FPV_EACH_IN(FpvGpuAllocation, place, self->allocations)
        free_memory(self, place);
    g_array_unref(self->allocations);
    g_free(self->overrun);
    fpv_gpu_unload(self);
}

const FpvDeviceClass fpv_gpu_class = {
    .allocate = allocate,
    .release = release,
    .write = write_bytes,
    .write_symbol = write_symbol,
    .copy = copy_bytes,
    .launch = fpv_gpu_launch,
    .read = read_bytes,
    .address = address,
    .contents = contents,
    .report = report,
    .finalise = finalise,
    .make_view = fpv_gpu_make_view,
    .drop_view = fpv_gpu_drop_view,
    .view_bytes = fpv_gpu_view_bytes,
};
