#include "gpu/memory.h"

#include "base/demangle.h"

/* On each side of a buffer. Guards hold zeros, which is what the emulator reads out of bounds. */
enum { GUARD_BYTES = 64 << 10 };

typedef struct {
    CuAddress address;
    GBytes *initial;
} Variable;

static void variable_clear(void *variable)
{
    g_bytes_unref(((Variable *)variable)->initial);
}

static size_t storage_bytes(const FpvGpuMemory *memory, unsigned storage)
{
    return fpv_array_size_bytes(fpv_job_buffer(memory->job, storage)->initial);
}

/* A variable has no guards, and is the module's to allocate and to fill. */
static bool is_variable(const FpvGpuMemory *memory, unsigned storage)
{
    return fpv_job_buffer(memory->job, storage)->variable != NULL;
}

static bool upload(const FpvGpuMemory *memory, CuAddress to, const void *from, size_t size, GError **error)
{
    return size == 0 ||
           fpv_driver_check(memory->driver->cuMemcpyHtoD_v2(to, from, size), "take its input", error);
}

static bool download(const FpvGpuMemory *memory, void *to, CuAddress from, size_t size, GError **error)
{
    return size == 0 ||
           fpv_driver_check(memory->driver->cuMemcpyDtoH_v2(to, from, size), "return its output", error);
}

static bool allocate_buffers(FpvGpuMemory *memory, GError **error)
{
    for (unsigned i = 0; i < memory->job->buffers->len; i++) {
        if (is_variable(memory, i))
            continue;
        size_t size = storage_bytes(memory, i);
        g_autofree char *amount = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
        g_autofree char *doing =
            g_strdup_printf("allocate %s for buffer %s", amount, fpv_job_buffer(memory->job, i)->name);
        CuAddress start;
        if (!fpv_driver_check(memory->driver->cuMemAlloc_v2(&start, size + 2 * GUARD_BYTES), doing, error))
            return false;
        memory->addresses[i] = start + GUARD_BYTES;
    }
    return true;
}

static const FpvModuleVariable *find_variable(const FpvModule *module, const char *name)
{
    const FpvModuleVariable *found = fpv_module_find_variable(module, name);
    const GPtrArray *variables = fpv_module_variables(module);
    for (unsigned i = 0; !found && i < variables->len; i++)
        if (fpv_variable_is_named(((FpvModuleVariable *)variables->pdata[i])->name, name))
            found = variables->pdata[i];
    return found;
}

static bool set_symbol(const FpvGpuMemory *memory, const FpvSymbol *symbol, const FpvBinary *binary,
                       CuModule *module, GError **error)
{
    const FpvModuleVariable *variable = find_variable(binary->module, symbol->name);
    size_t size = fpv_array_size_bytes(symbol->data);
    if (!variable)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--symbol %s: there is no such __constant__ or __device__ variable", symbol->name);
    if (size > variable->size_bytes)
        return fpv_fail(error, FPV_ERROR_INPUT, "--symbol %s: %zu bytes do not fit in its %zu", symbol->name,
                        size, variable->size_bytes);
    CuAddress address;
    return fpv_driver_check(memory->driver->cuModuleGetGlobal_v2(&address, NULL, module, variable->name),
                            "find a variable", error) &&
           upload(memory, address, symbol->data->data, size, error);
}

/* Kernels may write to a __device__ variable, so its contents are kept for the next run. */
static bool keep_variable(FpvGpuMemory *memory, const FpvModuleVariable *variable, CuModule *module,
                          GError **error)
{
    CuAddress address;
    size_t size;
    CuResult result = memory->driver->cuModuleGetGlobal_v2(&address, &size, module, variable->name);
    if (result == CU_ERROR_NOT_FOUND) /* ptxas drops those that nothing uses */
        return true;
    if (!fpv_driver_check(result, "find a variable", error))
        return false;
    const int storage = fpv_job_find_variable(memory->job, variable->name, size);
    if (storage >= 0)
        memory->addresses[storage] = address;
    void *contents = g_malloc(size);
    Variable kept = { address, g_bytes_new_take(contents, size) };
    g_array_append_val(memory->variables, kept);
    return download(memory, contents, address, size, error);
}

static bool prepare_variables(FpvGpuMemory *memory, const FpvBinary *binary, CuModule *module, GError **error)
{
    for (unsigned i = 0; i < memory->job->symbols->len; i++)
        if (!set_symbol(memory, memory->job->symbols->pdata[i], binary, module, error))
            return false;
    const GPtrArray *variables = fpv_module_variables(binary->module);
    for (unsigned i = 0; i < variables->len; i++) {
        const FpvModuleVariable *variable = variables->pdata[i];
        if (variable->space == FPV_SPACE_GLOBAL && !keep_variable(memory, variable, module, error))
            return false;
    }
    return true;
}

FpvGpuMemory *fpv_gpu_memory_new(const FpvGpu *gpu, const FpvJob *job, const FpvBinary *binary,
                                 CuModule *module, GError **error)
{
    FpvGpuMemory *memory = g_new(FpvGpuMemory, 1);
    *memory = (FpvGpuMemory){ gpu->driver, job, g_new0(CuAddress, job->buffers->len),
                              g_array_new(false, false, sizeof(Variable)) };
    g_array_set_clear_func(memory->variables, variable_clear);
    if (allocate_buffers(memory, error) && prepare_variables(memory, binary, module, error))
        return memory;
    fpv_gpu_memory_free(memory);
    return NULL;
}

void fpv_gpu_memory_free(FpvGpuMemory *memory)
{
    for (unsigned i = 0; i < memory->job->buffers->len; i++)
        if (memory->addresses[i] && !is_variable(memory, i) && !fpv_gpu_is_abandoned())
            memory->driver->cuMemFree_v2(memory->addresses[i] - GUARD_BYTES);
    g_free(memory->addresses);
    g_array_unref(memory->variables);
    g_free(memory);
}

bool fpv_gpu_memory_reset(const FpvGpuMemory *memory, GError **error)
{
    for (unsigned i = 0; i < memory->job->buffers->len; i++) {
        const FpvBuffer *buffer = fpv_job_buffer(memory->job, i);
        if (buffer->variable)
            continue;
        size_t size = storage_bytes(memory, i);
        CuResult cleared =
            memory->driver->cuMemsetD8_v2(memory->addresses[i] - GUARD_BYTES, 0, size + 2 * GUARD_BYTES);
        if (!fpv_driver_check(cleared, "clear a buffer", error))
            return false;
        if (buffer->role != FPV_ROLE_OUT &&
            !upload(memory, memory->addresses[i], buffer->initial->data, size, error))
            return false;
    }
    for (unsigned i = 0; i < memory->variables->len; i++) {
        const Variable *variable = &g_array_index(memory->variables, Variable, i);
        if (!upload(memory, variable->address, g_bytes_get_data(variable->initial, NULL),
                    g_bytes_get_size(variable->initial), error))
            return false;
    }
    return true;
}

FpvArray *fpv_gpu_memory_read(const FpvGpuMemory *memory, unsigned storage, GError **error)
{
    FpvArray *model = fpv_job_buffer(memory->job, storage)->initial;
    if (!memory->addresses[storage]) /* a constant, or a variable that this build does not have */
        return fpv_array_ref(model);
    g_autoptr(FpvArray) contents = fpv_array_new_like(model->type, model, error);
    if (!contents ||
        !download(memory, contents->data, memory->addresses[storage], fpv_array_size_bytes(model), error))
        return NULL;
    return g_steal_pointer(&contents);
}

static bool check_guard(const FpvGpuMemory *memory, unsigned storage, bool is_after, FpvOutcome *outcome,
                        GError **error)
{
    g_autofree uint8_t *guard = g_malloc(GUARD_BYTES);
    CuAddress start = memory->addresses[storage];
    if (!download(memory, guard, is_after ? start + storage_bytes(memory, storage) : start - GUARD_BYTES,
                  GUARD_BYTES, error))
        return false;
    if (outcome->overrun || (guard[0] == 0 && memcmp(guard, guard + 1, GUARD_BYTES - 1) == 0))
        return true;
    outcome->overrun = g_strdup_printf("on the GPU, a kernel wrote %s of buffer %s",
                                       is_after ? "past the end" : "before the start",
                                       fpv_job_buffer(memory->job, storage)->name);
    return true;
}

bool fpv_gpu_memory_collect(const FpvGpuMemory *memory, FpvOutcome *outcome, GError **error)
{
    for (unsigned i = 0; i < memory->job->buffers->len; i++) {
        const FpvBuffer *buffer = fpv_job_buffer(memory->job, i);
        g_autoptr(FpvArray) contents = fpv_gpu_memory_read(memory, i, error);
        if (!contents || (!buffer->variable && (!check_guard(memory, i, false, outcome, error) ||
                                                !check_guard(memory, i, true, outcome, error))))
            return false;
        if (buffer->role != FPV_ROLE_IN ||
            memcmp(contents->data, buffer->initial->data, storage_bytes(memory, i)) != 0)
            fpv_outcome_set_storage(outcome, memory->job, i, contents);
    }
    return true;
}
