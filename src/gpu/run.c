#include "gpu/image.h"
#include "gpu/memory.h"
#include "gpu/stack.h"

#include <stdlib.h>

enum {
    DEFAULT_TIMEOUT_SECONDS = 60,
    DEFAULT_SHARED_BYTES = 48 << 10, /* a kernel must ask for more */
    /* Launching blocks once the driver's queue is full, and a hang would then go unnoticed. */
    MOST_QUEUED_LAUNCHES = 256,
    FEWEST_REPEATS = 3,
    TIMING_BUDGET_US = 2 * G_USEC_PER_SEC,
};

typedef struct {
    const FpvGpu *gpu;
    const FpvDriver *driver;
    const FpvJob *job;
    const FpvBinary *binary;
    double timeout_seconds;
    bool may_synchronise_grid;
    size_t usual_stack_bytes; /* 0 unless the limit was raised */
    CuModule *module;
    CuFunction **functions; /* by launch */
    CuEvent *start, *end;
    FpvGpuMemory *memory;
} Run;

static const char *kernel_name(const Run *run, unsigned launch)
{
    return ((FpvKernel *)run->binary->kernels->pdata[launch])->name;
}

static bool find_function(Run *run, unsigned launch, GError **error)
{
    const FpvKernel *kernel = run->binary->kernels->pdata[launch];
    size_t dynamic_bytes = fpv_job_launch(run->job, launch)->shared_bytes;
    size_t total_bytes = dynamic_bytes + kernel->resources.shared_bytes;
    if (total_bytes > (size_t)run->gpu->max_shared_bytes)
        return fpv_fail(error, FPV_ERROR_DEVICE, "%s needs %zu bytes of shared memory, and the %s has %d",
                        kernel->name, total_bytes, run->gpu->name, run->gpu->max_shared_bytes);
    if (!fpv_driver_check(
            run->driver->cuModuleGetFunction(&run->functions[launch], run->module, kernel->entry),
            "load the kernel", error))
        return false;
    /* All that there is, since another launch of this kernel may ask for another amount. */
    int most_bytes = run->gpu->max_shared_bytes - kernel->resources.shared_bytes;
    return total_bytes <= DEFAULT_SHARED_BYTES ||
           fpv_driver_check(run->driver->cuFuncSetAttribute(run->functions[launch],
                                                            CU_FUNCTION_MAX_DYNAMIC_SHARED_BYTES, most_bytes),
                            "grant the shared memory", error);
}

static bool prepare(Run *run, GError **error)
{
    const FpvDriver *driver = run->driver;
    if (!fpv_gpu_runs_arch(run->gpu, run->binary->arch))
        return fpv_fail(error, FPV_ERROR_DEVICE, "the %s is %s, and cannot run code for %s: use --device cpu",
                        run->gpu->name, run->gpu->arch, run->binary->arch);
    g_autoptr(GBytes) image = fpv_gpu_silent_image(run->binary->cubin);
    if (!fpv_driver_check(driver->cuModuleLoadData(&run->module, g_bytes_get_data(image, NULL)),
                          "load the code (is its driver older than nvcc?)", error))
        return false;
    for (unsigned i = 0; i < run->job->launches->len; i++)
        if (!find_function(run, i, error))
            return false;
    run->memory = fpv_gpu_memory_new(run->gpu, run->job, run->binary, run->module, error);
    return run->memory && fpv_gpu_grow_stack(&run->usual_stack_bytes, run->gpu, run->binary, error) &&
           fpv_driver_check(driver->cuEventCreate(&run->start, 0), "make an event", error) &&
           fpv_driver_check(driver->cuEventCreate(&run->end, 0), "make an event", error);
}

/* The results are in hand or the error is set, so a failure here has nothing to add. */
static void release(Run *run)
{
    g_clear_pointer(&run->memory, fpv_gpu_memory_free);
    if (fpv_gpu_is_abandoned())
        return;
    fpv_gpu_restore_stack(run->gpu, run->usual_stack_bytes);
    g_clear_pointer(&run->start, run->driver->cuEventDestroy_v2);
    g_clear_pointer(&run->end, run->driver->cuEventDestroy_v2);
    g_clear_pointer(&run->module, run->driver->cuModuleUnload);
}

static CuResult enqueue(const Run *run, unsigned index, void **arguments)
{
    const FpvLaunch *launch = fpv_job_launch(run->job, index);
    const unsigned *grid = launch->grid, *block = launch->block;
    if (run->may_synchronise_grid) {
        CuResult result =
            run->driver->cuLaunchCooperativeKernel(run->functions[index], grid[0], grid[1], grid[2], block[0],
                                                   block[1], block[2], launch->shared_bytes, NULL, arguments);
        /* The kernel may only ask about its grid. If it does synchronise it, it will trap. */
        if (result != CU_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
            return result;
    }
    return run->driver->cuLaunchKernel(run->functions[index], grid[0], grid[1], grid[2], block[0], block[1],
                                       block[2], launch->shared_bytes, NULL, arguments, NULL);
}

static bool launch_kernel(const Run *run, unsigned step, unsigned index, GError **error)
{
    const FpvKernel *kernel = run->binary->kernels->pdata[index];
    const GArray *parameters = fpv_module_find_entry(run->binary->module, kernel->entry)->parameters;
    const FpvParameter *parameter = (const void *)parameters->data;
    unsigned count = parameters->len;
    g_autofree char *block =
        g_malloc0(count ? parameter[count - 1].offset_bytes + parameter[count - 1].size_bytes : 0);
    g_autofree void **arguments = g_new(void *, count);
    fpv_job_fill_parameters(block, run->job, fpv_job_launch(run->job, index), step, parameters,
                            run->memory->addresses);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = block + parameter[i].offset_bytes;
    CuResult result = enqueue(run, index, arguments);
    if (result == CU_SUCCESS)
        return true;
    g_autofree char *doing = g_strdup_printf("launch %s", kernel->name);
    return fpv_driver_check(result, doing, error);
}

/* Polls for run->end, since the driver's own waits have no time limit. */
static bool wait_for_end(const Run *run, const char *what, GError **error)
{
    enum { LONGEST_PAUSE_US = 10000 };
    gint64 started_us = g_get_monotonic_time();
    CuResult result;
    while ((result = run->driver->cuEventQuery(run->end)) == CU_ERROR_NOT_READY) {
        gint64 waited_us = g_get_monotonic_time() - started_us;
        if (waited_us > run->timeout_seconds * G_USEC_PER_SEC) {
            fpv_gpu_abandon();
            return fpv_fail(error, FPV_ERROR_DEVICE,
                            "%s still runs on the GPU after %g s: --device cpu can tell why it hangs, and "
                            "FPVERIFY_GPU_TIMEOUT allows more seconds",
                            what, run->timeout_seconds);
        }
        g_usleep(MIN(waited_us / 8, LONGEST_PAUSE_US));
    }
    if (result == CU_SUCCESS)
        return true;
    fpv_gpu_abandon();
    g_autofree char *doing = g_strdup_printf("finish %s", what);
    return fpv_driver_check(result, doing, error);
}

static bool record(const Run *run, CuEvent *event, GError **error)
{
    return fpv_driver_check(run->driver->cuEventRecord(event, NULL), "record an event", error);
}

static bool report_step(const Run *run, const FpvRunOptions *options, unsigned step, GError **error)
{
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_array_unref);
    for (unsigned i = 0; i < run->job->buffers->len; i++) {
        FpvArray *contents = fpv_gpu_memory_read(run->memory, fpv_job_storage(run->job, i, step), error);
        if (!contents)
            return false;
        g_ptr_array_add(buffers, contents);
    }
    options->after_step(options->after_step_context, step, (const FpvArray *const *)buffers->pdata);
    return true;
}

/* Waits after each launch, so that a failure names its kernel. */
static bool run_for_outputs(const Run *run, const FpvRunOptions *options, GError **error)
{
    if (!fpv_gpu_memory_reset(run->memory, error))
        return false;
    for (unsigned step = 0; step < run->job->steps; step++) {
        fpv_progress(options->progress, "running on the GPU", (double)step / run->job->steps);
        for (unsigned i = 0; i < run->job->launches->len; i++)
            if (!launch_kernel(run, step, i, error) || !record(run, run->end, error) ||
                !wait_for_end(run, kernel_name(run, i), error))
                return false;
        if (options->after_step && !report_step(run, options, step, error))
            return false;
    }
    return true;
}

/* Launches are counted on through the steps. */
static bool time_launches(double *seconds, const Run *run, uint64_t first, uint64_t end, GError **error)
{
    unsigned per_step = run->job->launches->len;
    if (!record(run, run->start, error))
        return false;
    for (uint64_t i = first; i < end; i++)
        if (!launch_kernel(run, i / per_step, i % per_step, error))
            return false;
    float milliseconds;
    if (!record(run, run->end, error) || !wait_for_end(run, "a timed run", error) ||
        !fpv_driver_check(run->driver->cuEventElapsedTime(&milliseconds, run->start, run->end),
                          "tell the time", error))
        return false;
    *seconds += milliseconds / 1e3;
    return true;
}

static bool time_job(double *seconds, const Run *run, GError **error)
{
    uint64_t count = (uint64_t)run->job->steps * run->job->launches->len;
    if (!fpv_gpu_memory_reset(run->memory, error))
        return false;
    for (uint64_t first = 0; first < count; first += MOST_QUEUED_LAUNCHES)
        if (!time_launches(seconds, run, first, MIN(first + MOST_QUEUED_LAUNCHES, count), error))
            return false;
    return true;
}

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static bool measure_time(FpvTiming *timing, const Run *run, unsigned most_repeats, GError **error)
{
    g_autofree double *seconds = g_new0(double, most_repeats);
    gint64 deadline_us = g_get_monotonic_time() + TIMING_BUDGET_US;
    unsigned count = 0;
    while (count < most_repeats && (count < FEWEST_REPEATS || g_get_monotonic_time() < deadline_us))
        if (!time_job(&seconds[count++], run, error))
            return false;
    qsort(seconds, count, sizeof *seconds, ascending);
    *timing = (FpvTiming){ .repeats = count,
                           .median_seconds = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2,
                           .min_seconds = seconds[0],
                           .max_seconds = seconds[count - 1] };
    return true;
}

static double timeout_seconds(const FpvGpuOptions *options)
{
    const char *chosen = g_getenv("FPVERIFY_GPU_TIMEOUT");
    double seconds = options && options->timeout_seconds > 0 ? options->timeout_seconds
                     : chosen                                ? g_ascii_strtod(chosen, NULL)
                                                             : 0;
    return seconds > 0 ? seconds : DEFAULT_TIMEOUT_SECONDS;
}

/* Cooperative groups find a grid's barrier through these special registers. */
static bool reads_grid_workspace(GBytes *ptx)
{
    static const char name[] = "%envreg";
    return memmem(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), name, strlen(name)) != NULL;
}

FpvOutcome *fpv_gpu_run(FpvGpu *gpu, const FpvJob *job, const FpvBinary *binary, const FpvRunOptions *options,
                        const FpvGpuOptions *gpu_options, GError **error)
{
    static const FpvRunOptions no_options;
    if (!fpv_gpu_enter(gpu, error))
        return NULL;
    g_autofree CuFunction **functions = g_new0(CuFunction *, job->launches->len);
    Run run = { .gpu = gpu,
                .driver = gpu->driver,
                .job = job,
                .binary = binary,
                .timeout_seconds = timeout_seconds(gpu_options),
                .may_synchronise_grid = reads_grid_workspace(binary->ptx),
                .functions = functions };
    unsigned repeats = gpu_options ? gpu_options->timed_repeats : 0;
    g_autoptr(FpvOutcome) outcome = fpv_outcome_new(job);
    bool has_run = prepare(&run, error) && run_for_outputs(&run, options ? options : &no_options, error) &&
                   fpv_gpu_memory_collect(run.memory, outcome, error) &&
                   (repeats == 0 || measure_time(&outcome->timing, &run, repeats, error));
    release(&run);
    fpv_gpu_leave(gpu);
    return has_run ? g_steal_pointer(&outcome) : NULL;
}
