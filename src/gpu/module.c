/* A cubin on the GPU. It stays loaded for later devices, each of which finds its variables as they began. */
#include "base/demangle.h"
#include "gpu/device.h"

static void free_variable(void *data)
{
    FpvGpuVariable *variable = data;
    g_free(variable->name);
    g_free(variable->identity);
    g_free(variable->initial);
    g_free(variable);
}

static void free_kernel(void *data)
{
    FpvGpuKernel *kernel = data;
    g_ptr_array_unref(kernel->variables);
    g_free(kernel);
}

static void destroy(FpvGpu *gpu, FpvGpuKept *kept)
{
    FpvGpuModule *module = (FpvGpuModule *)kept;
    if (module->handle && !fpv_gpu_is_abandoned())
        gpu->driver->cuModuleUnload(module->handle);
    g_hash_table_unref(module->kernels);
    g_ptr_array_unref(module->variables);
    g_bytes_unref(module->cubin);
    g_free(module);
}

/* ptxas drops those that nothing uses. */
static bool add_variable(FpvGpuModule *module, const FpvDriver *driver, const FpvModuleVariable *declared,
                         GError **error)
{
    const size_t size = declared->size_bytes;
    CuAddress address;
    const CuResult result = driver->cuModuleGetGlobal_v2(&address, NULL, module->handle, declared->name);
    if (result == CU_ERROR_NOT_FOUND || (result == CU_SUCCESS && size == 0))
        return true;
    g_autofree uint8_t *initial = g_malloc(size);
    if (!fpv_driver_check(result, "find a variable", error) ||
        !fpv_driver_check(driver->cuMemcpyDtoH_v2(initial, address, size), "read a variable", error))
        return false;
    const FpvGpuVariable variable = { .name = g_strdup(declared->name),
                                      .identity = fpv_variable_identity(declared->name),
                                      .address = address,
                                      .size_bytes = size,
                                      .initial =
                                          fpv_gpu_are_zeros(initial, size) ? NULL : g_steal_pointer(&initial),
                                      .is_constant = declared->space == FPV_SPACE_CONST };
    g_ptr_array_add(module->variables, g_memdup2(&variable, sizeof variable));
    module->kept.size_bytes += size;
    return true;
}

/* Cooperative groups find a grid's barrier through these special registers. */
static bool reads_grid_workspace(GBytes *ptx)
{
    static const char name[] = "%envreg";
    return memmem(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), name, strlen(name)) != NULL;
}

static FpvGpuModule *load(FpvGpu *gpu, const FpvBinary *binary, GError **error)
{
    FpvGpuModule *module = g_new(FpvGpuModule, 1);
    *module = (FpvGpuModule){ { .key = binary->cubin,
                                .size_bytes = FPV_GPU_PAGE_BYTES + g_bytes_get_size(binary->cubin),
                                .destroy = destroy },
                              .cubin = g_bytes_ref(binary->cubin),
                              .variables = g_ptr_array_new_with_free_func(free_variable),
                              .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_kernel),
                              .may_synchronise_grid = reads_grid_workspace(binary->ptx),
                              .is_blas = fpv_gpu_is_blas(binary) };
    g_autoptr(GBytes) image = fpv_gpu_silent_image(binary->cubin);
    bool is_loaded =
        fpv_driver_check(gpu->driver->cuModuleLoadData(&module->handle, g_bytes_get_data(image, NULL)),
                         "load the code (is its driver older than nvcc?)", error);
    FPV_EACH(const FpvModuleVariable, variable, fpv_module_variables(binary->module))
        is_loaded = is_loaded && add_variable(module, gpu->driver, variable, error);
    if (is_loaded)
        return module;
    destroy(gpu, &module->kept);
    return NULL;
}

bool fpv_gpu_restore_variables(FpvGpuDevice *self, GError **error)
{
    FPV_EACH(FpvGpuVariable, variable, self->module->variables) {
        if (variable->may_differ &&
            !fpv_driver_check(variable->initial
                                  ? self->driver->cuMemcpyHtoD_v2(variable->address, variable->initial,
                                                                  variable->size_bytes)
                                  : self->driver->cuMemsetD8_v2(variable->address, 0, variable->size_bytes),
                              "put a variable back", error))
            return false;
        variable->may_differ = false;
    }
    return true;
}

bool fpv_gpu_load_module(FpvGpuDevice *self, GError **error)
{
    self->module = (FpvGpuModule *)fpv_gpu_take(self->gpu, self->binary->cubin);
    if (!self->module)
        self->module = load(self->gpu, self->binary, error);
    return self->module && fpv_gpu_restore_variables(self, error);
}

/* One that we cannot link may reach anything. */
static bool reaches(const FpvProgram *program, const char *name)
{
    if (!program)
        return true;
    FPV_EACH_IN(const FpvVariable, variable, program->variables)
        if (g_str_equal(variable->name, name))
            return true;
    return false;
}

FpvGpuKernel *fpv_gpu_kernel(const FpvGpuDevice *self, const FpvKernel *compiled)
{
    FpvGpuModule *module = self->module;
    FpvGpuKernel *kernel = g_hash_table_lookup(module->kernels, compiled->entry);
    if (kernel)
        return kernel;
    g_autoptr(FpvProgram) program = module->variables->len || compiled->resources.call_frame_bytes
                                        ? fpv_module_link(self->binary->module, compiled->entry, NULL, NULL)
                                        : NULL;
    kernel = g_new(FpvGpuKernel, 1);
    *kernel = (FpvGpuKernel){ .stack_bytes = program ? fpv_gpu_stack_bytes(program, &compiled->resources) : 0,
                              .variables = g_ptr_array_new() };
    FPV_EACH(FpvGpuVariable, variable, module->variables)
        if (!variable->is_constant && reaches(program, variable->name))
            g_ptr_array_add(kernel->variables, variable);
    g_hash_table_insert(module->kernels, g_strdup(compiled->entry), kernel);
    return kernel;
}
