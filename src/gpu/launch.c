/* Makes a device, launches its kernels and times them. */
#include "gpu/device.h"

#include <stdlib.h>

enum {
    DEFAULT_TIMEOUT_SECONDS = 60,
    DEFAULT_SHARED_BYTES = 48 << 10, /* a kernel must ask for more */
    /* Launching blocks once the driver's queue is full, and a hang would then go unnoticed. */
    MOST_QUEUED_LAUNCHES = 256,
    FEWEST_REPEATS = 3,
    MOST_REPEATS = 9,
    TIMING_BUDGET_US = 2 * G_USEC_PER_SEC,
};

static bool load(FpvGpuDevice *self, GError **error)
{
    const FpvDriver *driver = self->driver;
    if (!fpv_gpu_runs_arch(self->gpu, self->binary->arch))
        return fpv_fail(error, FPV_ERROR_DEVICE, "the %s is %s, and cannot run code for %s: use --device cpu",
                        self->gpu->name, self->gpu->arch, self->binary->arch);
    return fpv_gpu_load_module(self, error) && fpv_gpu_grow_stack(self, error) &&
           fpv_driver_check(driver->cuEventCreate(&self->start, 0), "make an event", error) &&
           fpv_driver_check(driver->cuEventCreate(&self->end, 0), "make an event", error);
}

/* The results are in hand or the error is set, so a failure here has nothing to add. */
void fpv_gpu_unload(FpvGpuDevice *self)
{
    if (!fpv_gpu_is_abandoned()) {
        if (self->usual_stack_bytes)
            self->driver->cuCtxSetLimit(CU_LIMIT_STACK_SIZE, self->usual_stack_bytes);
        g_clear_pointer(&self->start, self->driver->cuEventDestroy_v2);
        g_clear_pointer(&self->end, self->driver->cuEventDestroy_v2);
    }
    if (self->module)
        fpv_gpu_keep(self->gpu, &self->module->kept);
    fpv_gpu_leave(self->gpu);
}

static double timeout_seconds(void)
{
    const char *chosen = g_getenv("FPVERIFY_GPU_TIMEOUT");
    const double seconds = chosen ? g_ascii_strtod(chosen, NULL) : 0;
    return seconds > 0 ? seconds : DEFAULT_TIMEOUT_SECONDS;
}

FpvDevice *fpv_gpu_device_new(FpvGpu *gpu, const FpvBinary *binary, size_t first_kernel, GError **error)
{
    if (!fpv_gpu_enter(gpu, error))
        return NULL;
    const unsigned kernel_count = (unsigned)(binary->kernels->len - first_kernel);
    FpvGpuDevice *self = g_new(FpvGpuDevice, 1);
    *self = (FpvGpuDevice){ .gpu = gpu,
                            .driver = gpu->driver,
                            .binary = binary,
                            .kernels = (FpvKernel *const *)binary->kernels->pdata + first_kernel,
                            .allocations = g_array_new(false, true, sizeof(FpvGpuAllocation)),
                            .views = g_array_new(false, true, sizeof(FpvGpuView)),
                            .arrays = g_ptr_array_new_with_free_func(g_free),
                            .timeout_seconds = timeout_seconds() };
    g_autoptr(FpvDevice) device = &self->device;
    fpv_device_init(device, &fpv_gpu_class, kernel_count);
    return load(self, error) ? g_steal_pointer(&device) : NULL;
}

static CuFunction *function_of(const FpvGpuDevice *self, unsigned number)
{
    return fpv_gpu_kernel(self, self->kernels[number])->function;
}

static bool prepare_function(FpvGpuDevice *self, unsigned number, const FpvLaunch *launch, GError **error)
{
    const FpvKernel *kernel = self->kernels[number];
    CuFunction **function = &fpv_gpu_kernel(self, kernel)->function;
    const size_t total_bytes = launch->shared_bytes + kernel->resources.shared_bytes;
    if (total_bytes > (size_t)self->gpu->max_shared_bytes)
        return fpv_fail(error, FPV_ERROR_DEVICE, "%s needs %zu bytes of shared memory, and the %s has %d",
                        kernel->name, total_bytes, self->gpu->name, self->gpu->max_shared_bytes);
    if (!*function &&
        !fpv_driver_check(self->driver->cuModuleGetFunction(function, self->module->handle, kernel->entry),
                          "load the kernel", error))
        return false;
    /* All that there is, so that the warm-up's grant serves every timed launch. */
    const int most_bytes = self->gpu->max_shared_bytes - kernel->resources.shared_bytes;
    return total_bytes <= DEFAULT_SHARED_BYTES || self->is_timed ||
           fpv_driver_check(
               self->driver->cuFuncSetAttribute(*function, CU_FUNCTION_MAX_DYNAMIC_SHARED_BYTES, most_bytes),
               "grant the shared memory", error);
}

static bool prepare_clusters(const FpvGpuDevice *self, unsigned number, const FpvLaunch *launch,
                             GError **error)
{
    const FpvEntry *entry = fpv_module_find_entry(self->binary->module, self->kernels[number]->entry);
    unsigned cluster[3];
    if (!fpv_launch_find_cluster(cluster, launch, &entry->clusters, error))
        return false;
    if (launch->cluster[0] && !self->driver->cuLaunchKernelEx)
        return fpv_fail(error, FPV_ERROR_DEVICE, "NVIDIA's driver lacks cuLaunchKernelEx");
    return cluster[0] * cluster[1] * cluster[2] <= CU_PORTABLE_CLUSTER_BLOCKS ||
           fpv_driver_check(
               self->driver->cuFuncSetAttribute(function_of(self, number), CU_FUNCTION_LARGE_CLUSTERS, true),
               "allow so large a cluster", error);
}

static CuResult enqueue(const FpvGpuDevice *self, unsigned index, const FpvLaunch *launch, void **arguments)
{
    const unsigned *grid = launch->grid, *block = launch->block;
    CuFunction *function = function_of(self, index);
    if (launch->cluster[0]) {
        const CuLaunchAttribute size = { CU_LAUNCH_CLUSTER_DIMENSIONS,
                                         { launch->cluster[0], launch->cluster[1], launch->cluster[2] } };
        const CuLaunchConfig config = { { grid[0], grid[1], grid[2] },
                                        { block[0], block[1], block[2] },
                                        launch->shared_bytes,
                                        NULL,
                                        &size,
                                        1 };
        return self->driver->cuLaunchKernelEx(&config, function, arguments, NULL);
    }
    if (self->module->may_synchronise_grid && !launch->is_plain) {
        CuResult result =
            self->driver->cuLaunchCooperativeKernel(function, grid[0], grid[1], grid[2], block[0], block[1],
                                                    block[2], launch->shared_bytes, NULL, arguments);
        /* The kernel may only ask about its grid. If it does synchronise it, it will trap. */
        if (result != CU_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
            return result;
    }
    return self->driver->cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                        launch->shared_bytes, NULL, arguments, NULL);
}

static bool launch_kernel(FpvGpuDevice *self, unsigned index, const FpvLaunch *launch, GError **error)
{
    const FpvKernel *kernel = self->kernels[index];
    const FpvEntry *entry = fpv_module_find_entry(self->binary->module, kernel->entry);
    const GArray *parameters = entry->parameters;
    const FpvParameter *parameter = (const void *)parameters->data;
    unsigned count = parameters->len;
    g_autofree char *block =
        g_malloc0(count ? parameter[count - 1].offset_bytes + parameter[count - 1].size_bytes : 0);
    g_autofree void **arguments = g_new(void *, count);
    fpv_device_fill_parameters(block, &self->device, launch, parameters);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = block + parameter[i].offset_bytes;
    if (self->module->is_blas)
        return fpv_gpu_call_blas(self, entry, arguments, error);
    CuResult result = enqueue(self, index, launch, arguments);
    if (result == CU_SUCCESS)
        return true;
    g_autofree char *doing = g_strdup_printf("launch %s", kernel->name);
    return fpv_driver_check(result, doing, error);
}

/* Polls for self->end, since the driver's own waits have no time limit. */
static bool wait_for_end(const FpvGpuDevice *self, const char *what, GError **error)
{
    /* The shortest sleep takes some 50 us, which is several small kernels. */
    enum { BUSY_US = 200, LONGEST_PAUSE_US = 10000 };
    gint64 started_us = g_get_monotonic_time();
    CuResult result;
    while ((result = self->driver->cuEventQuery(self->end)) == CU_ERROR_NOT_READY) {
        gint64 waited_us = g_get_monotonic_time() - started_us;
        if (waited_us > self->timeout_seconds * G_USEC_PER_SEC) {
            fpv_gpu_abandon();
            return fpv_fail(error, FPV_ERROR_DEVICE,
                            "%s still runs on the GPU after %g s: --device cpu can tell why it hangs, and "
                            "FPVERIFY_GPU_TIMEOUT allows more seconds",
                            what, self->timeout_seconds);
        }
        if (waited_us > BUSY_US)
            g_usleep(MIN(waited_us / 8, LONGEST_PAUSE_US));
    }
    if (result == CU_SUCCESS)
        return true;
    fpv_gpu_abandon();
    g_autofree char *doing = g_strdup_printf("finish %s", what);
    return fpv_driver_check(result, doing, error);
}

static bool record(const FpvGpuDevice *self, CuEvent *event, GError **error)
{
    return fpv_driver_check(self->driver->cuEventRecord(event, NULL), "record an event", error);
}

bool fpv_gpu_drain(FpvGpuDevice *self, GError **error)
{
    float milliseconds = 0;
    if (!self->queued)
        return true;
    self->queued = 0;
    if (!record(self, self->end, error) || !wait_for_end(self, "a timed run", error) ||
        !fpv_driver_check(self->driver->cuEventElapsedTime(&milliseconds, self->start, self->end),
                          "tell the time", error))
        return false;
    self->seconds += milliseconds / 1e3;
    return true;
}

/* Unless it is timed, it waits, so that a failure names its kernel. */
static bool run_launch(FpvGpuDevice *self, unsigned kernel, const FpvLaunch *launch, GError **error)
{
    if (self->is_timed)
        return (self->queued++ || record(self, self->start, error)) &&
               launch_kernel(self, kernel, launch, error) &&
               (self->queued < MOST_QUEUED_LAUNCHES || fpv_gpu_drain(self, error));
    fpv_progress(self->device.progress, "running on the GPU", 0);
    return launch_kernel(self, kernel, launch, error) && record(self, self->end, error) &&
           wait_for_end(self, self->kernels[kernel]->name, error);
}

bool fpv_gpu_launch(FpvDevice *device, unsigned kernel, const FpvLaunch *launch, GError **error)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    FPV_EACH(FpvGpuVariable, variable, fpv_gpu_kernel(self, self->kernels[kernel])->variables)
        variable->may_differ = true;
    if (self->module->is_blas)
        return run_launch(self, kernel, launch, error);
    return prepare_function(self, kernel, launch, error) && prepare_clusters(self, kernel, launch, error) &&
           fpv_gpu_fill_arrays(self, error) && run_launch(self, kernel, launch, error) &&
           fpv_gpu_empty_arrays(self, launch, error);
}

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

bool fpv_gpu_time(FpvTiming *timing, FpvDevice *device, const FpvRecording *recording, GError **error)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    double seconds[MOST_REPEATS];
    const gint64 deadline_us = g_get_monotonic_time() + TIMING_BUDGET_US;
    unsigned count = 0;
    self->is_timed = true;
    while (count < MOST_REPEATS && (count < FEWEST_REPEATS || g_get_monotonic_time() < deadline_us)) {
        self->seconds = 0;
        if (!fpv_gpu_reset_memory(self, error) || !fpv_replay_calls(recording, device, error) ||
            !fpv_gpu_drain(self, error))
            return false;
        seconds[count++] = self->seconds;
    }
    self->is_timed = false;
    qsort(seconds, count, sizeof *seconds, ascending);
    *timing = (FpvTiming){ .repeats = count,
                           .median_seconds = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2,
                           .min_seconds = seconds[0],
                           .max_seconds = seconds[count - 1] };
    return true;
}
