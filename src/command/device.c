#include "command/pipeline.h"
#include "nvcc/nvcc.h"

/* NULL if the GPU can run a build for `arch`. The caller frees it. */
static char *find_obstacle(const FpvGpu *gpu, const char *arch)
{
    if (!fpv_gpu_runs_arch(gpu, arch))
        return g_strdup_printf("the %s is %s, and cannot run %s", fpv_gpu_name(gpu), fpv_gpu_arch(gpu), arch);
    if (g_str_equal(arch, fpv_gpu_arch(gpu)) && fpv_nvcc_lacks_target(fpv_arch_number(arch)))
        return g_strdup_printf("the %s is %s, which this nvcc cannot build for", fpv_gpu_name(gpu), arch);
    return NULL;
}

bool fpv_request_open_gpu(FpvGpu **gpu, char **note, FpvSource *source, const FpvRequest *request,
                          GError **error)
{
    const FpvDeviceChoice device = request->device;
    if (device.place == FPV_RUN_ON_CPU || (device.place == FPV_RUN_ANYWHERE && fpv_gpu_count() == 0))
        return true;
    if (!(*gpu = fpv_gpu_open(device.gpu_index, error)))
        return false;
    source->gpu_arch = fpv_gpu_arch(*gpu);
    FPV_EACH(const FpvBuild, build, request->verify.builds) {
        g_autofree char *arch = fpv_build_arch(source, build, error);
        if (!arch)
            return false;
        g_autofree char *reason = find_obstacle(*gpu, arch);
        if (!reason)
            continue;
        if (device.place == FPV_RUN_ON_GPU)
            return fpv_fail(error, FPV_ERROR_INPUT, "%s: use --device cpu", reason);
        *note = g_strdup_printf("The emulator ran, since %s.", reason);
        source->gpu_arch = NULL;
        g_clear_pointer(gpu, fpv_gpu_close);
        break;
    }
    return true;
}
