/* Opens a GPU, and gives threads their turns on it. */
#include "gpu/device.h"

static GRecMutex turn; /* so that one job's times do not hold another's kernels */
static int is_abandoned;

void fpv_gpu_abandon(void)
{
    g_atomic_int_set(&is_abandoned, true);
}

bool fpv_gpu_is_abandoned(void)
{
    return g_atomic_int_get(&is_abandoned);
}

static bool check_usable(GError **error)
{
    return !fpv_gpu_is_abandoned() ||
           fpv_fail(error, FPV_ERROR_DEVICE,
                    "an earlier kernel faulted or hung, so this process can no longer use the GPU");
}

static bool count_devices(int *count, GError **error)
{
    const FpvDriver *driver = fpv_driver(error);
    return driver && fpv_driver_check(driver->cuDeviceGetCount(count), "be counted", error);
}

unsigned fpv_gpu_count(void)
{
    int count;
    return count_devices(&count, NULL) ? count : 0;
}

static bool read_attribute(int *value, const FpvGpu *gpu, int attribute, GError **error)
{
    return fpv_driver_check(gpu->driver->cuDeviceGetAttribute(value, attribute, gpu->device),
                            "describe itself", error);
}

static bool describe(FpvGpu *gpu, GError **error)
{
    int major, minor;
    if (!fpv_driver_check(gpu->driver->cuDeviceGetName(gpu->name, sizeof gpu->name, gpu->device),
                          "tell its name", error) ||
        !read_attribute(&major, gpu, CU_COMPUTE_CAPABILITY_MAJOR, error) ||
        !read_attribute(&minor, gpu, CU_COMPUTE_CAPABILITY_MINOR, error) ||
        !read_attribute(&gpu->max_shared_bytes, gpu, CU_MAX_SHARED_BYTES_OPT_IN, error) ||
        !read_attribute(&gpu->multiprocessors, gpu, CU_MULTIPROCESSOR_COUNT, error))
        return false;
    if (gpu->driver->cuDeviceTotalMem_v2 &&
        !fpv_driver_check(gpu->driver->cuDeviceTotalMem_v2(&gpu->memory_bytes, gpu->device),
                          "tell the size of its memory", error))
        return false;
    gpu->target = 10 * major + minor;
    g_snprintf(gpu->arch, sizeof gpu->arch, "sm_%d", gpu->target);
    return true;
}

FpvGpu *fpv_gpu_open(unsigned index, GError **error)
{
    int count;
    if (!check_usable(error) || !count_devices(&count, error))
        return NULL;
    if (index >= (unsigned)count)
        return fpv_fail_null(error, FPV_ERROR_DEVICE, "no GPU %u: this machine has %d, numbered from 0",
                             index, count);
    g_autofree FpvGpu *gpu = g_new0(FpvGpu, 1);
    const FpvDriver *driver = gpu->driver = fpv_driver(NULL);
    bool is_open =
        fpv_driver_check(driver->cuDeviceGet(&gpu->device, index), "be found", error) &&
        describe(gpu, error) &&
        fpv_driver_check(driver->cuDevicePrimaryCtxRetain(&gpu->context, gpu->device), "be opened", error);
    if (!is_open)
        return NULL;
    gpu->kept_by_key = g_hash_table_new(NULL, NULL);
    return g_steal_pointer(&gpu);
}

void fpv_gpu_close(FpvGpu *gpu)
{
    if (!gpu)
        return;
    const bool has_entered = fpv_gpu_enter(gpu, NULL);
    fpv_gpu_close_blas(gpu);
    fpv_gpu_drop_kept(gpu);
    fpv_gpu_free_addresses(gpu);
    if (has_entered)
        fpv_gpu_leave(gpu);
    if (!fpv_gpu_is_abandoned())
        gpu->driver->cuDevicePrimaryCtxRelease_v2(gpu->device);
    g_hash_table_unref(gpu->kept_by_key);
    g_free(gpu);
}

const char *fpv_gpu_name(const FpvGpu *gpu)
{
    return gpu->name;
}

const char *fpv_gpu_arch(const FpvGpu *gpu)
{
    return gpu->arch;
}

unsigned fpv_gpu_multiprocessors(const FpvGpu *gpu)
{
    return gpu->multiprocessors;
}

uint64_t fpv_gpu_memory_bytes(const FpvGpu *gpu)
{
    return gpu->memory_bytes;
}

bool fpv_gpu_runs_arch(const FpvGpu *gpu, const char *arch)
{
    return fpv_arch_runs_on(arch, gpu->target);
}

bool fpv_gpu_enter(FpvGpu *gpu, GError **error)
{
    g_rec_mutex_lock(&turn);
    if (check_usable(error) &&
        fpv_driver_check(gpu->driver->cuCtxPushCurrent_v2(gpu->context), "be used", error))
        return true;
    g_rec_mutex_unlock(&turn);
    return false;
}

void fpv_gpu_leave(FpvGpu *gpu)
{
    CuContext *context;
    gpu->driver->cuCtxPopCurrent_v2(&context);
    g_rec_mutex_unlock(&turn);
}
