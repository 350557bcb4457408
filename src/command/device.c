#include "command/pipeline.h"

/* Leaves *reason NULL if the GPU can run every build. The caller frees it. */
static bool find_obstacle(char **reason, const FpvGpu *gpu, const FpvSource *source, const GPtrArray *builds,
                          GError **error)
{
    for (unsigned i = 0; i < builds->len && !*reason; i++) {
        g_autofree char *arch = fpv_build_arch(source, builds->pdata[i], error);
        if (!arch)
            return false;
        if (!fpv_gpu_runs_arch(gpu, arch))
            *reason = g_strdup_printf("the %s is %s, and cannot run %s", fpv_gpu_name(gpu), fpv_gpu_arch(gpu),
                                      arch);
        else if (g_str_equal(arch, fpv_gpu_arch(gpu)) && fpv_compiler_lacks_target(fpv_arch_number(arch)))
            *reason =
                g_strdup_printf("the %s is %s, which this nvcc cannot build for", fpv_gpu_name(gpu), arch);
    }
    return true;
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
    g_autofree char *reason = NULL;
    if (!find_obstacle(&reason, *gpu, source, request->verify.builds, error))
        return false;
    if (!reason)
        return true;
    if (device.place == FPV_RUN_ON_GPU)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s: use --device cpu", reason);
    *note = g_strdup_printf("The emulator ran, since %s.", reason);
    source->gpu_arch = NULL;
    g_clear_pointer(gpu, fpv_gpu_close);
    return true;
}
