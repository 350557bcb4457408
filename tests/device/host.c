#include "tests/device/host.h"

#include "optimise/optimise.h"

Host *host_new(unsigned tools, const FpvTool *other)
{
    static const char *const kernels[KERNEL_COUNT] = { "third", "gap", "accumulate", "shift" };
    g_autoptr(GError) error = NULL;
    g_autofree char *path = fpv_test_source_path("tests/device/kernels.cu");
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    Host *host = g_new0(Host, 1);
    ck_assert(fpv_build_parse_list(builds, "fmad-off", NULL));
    host->compilation =
        fpv_compile(&(FpvSource){ .path = path }, kernels, KERNEL_COUNT, builds, true, &error);
    fpv_assert_ok(error);
    for (unsigned kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        host->programs[kernel] =
            fpv_binary_exact_program(host->compilation->exact, kernel, fpv_exact_is_library, &error);
        fpv_assert_ok(error);
        fpv_program_optimise_for_checking(host->programs[kernel]);
    }
    host->reals = tools & WITH_REALS ? fpv_reals_new(&(FpvRealsOptions){ FPV_MODE_PROVE }) : NULL;
    host->checker = tools & WITH_CHECKER ? fpv_checker_new() : NULL;
    const FpvEmuOptions options = { .tools = { other, host->reals ? fpv_reals_tool(host->reals) : NULL,
                                               fpv_checker_tool(host->checker) } };
    host->device =
        fpv_emulator_new((const FpvProgram *const *)host->programs, KERNEL_COUNT, &options, &error);
    fpv_assert_ok(error);
    return host;
}

void host_free(Host *host)
{
    fpv_device_free(host->device);
    fpv_checker_free(host->checker);
    g_clear_pointer(&host->reals, fpv_reals_free);
    for (unsigned kernel = 0; kernel < KERNEL_COUNT; kernel++)
        fpv_program_free(host->programs[kernel]);
    fpv_compilation_free(host->compilation);
    g_free(host);
}

unsigned host_allocate(Host *host, const char *name, size_t count, double value)
{
    g_autoptr(FpvArray) initial = fpv_array_new(FPV_F32, 1, &count, NULL);
    for (size_t i = 0; !isnan(value) && i < count; i++)
        fpv_array_set(initial, i, value);
    const FpvBuffer buffer = { (char *)name, isnan(value) ? FPV_ROLE_OUT : FPV_ROLE_INOUT, initial,
                               .unset_bytes = isnan(value) ? fpv_array_size_bytes(initial) : 0 };
    unsigned allocation = 0;
    if (!fpv_device_allocate(&allocation, host->device, &buffer, NULL))
        ck_abort_msg("cannot allocate %s", name);
    return allocation;
}

void host_launch(Host *host, unsigned kernel, unsigned from, unsigned to)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvLaunch) launch =
        fpv_launch_new(NULL, (unsigned[]){ BLOCKS, 1, 1 }, (unsigned[]){ THREADS, 1, 1 }, 0);
    fpv_argument_add_pointer(fpv_launch_add_argument(launch, "from"), (FpvPointer){ .allocation = from });
    fpv_argument_add_pointer(fpv_launch_add_argument(launch, "to"), (FpvPointer){ .allocation = to });
    fpv_device_launch(host->device, kernel, launch, &error);
    fpv_assert_ok(error);
}

float host_read(Host *host, unsigned allocation, size_t index)
{
    float value = NAN;
    ck_assert(fpv_device_read(host->device, &value, (FpvPointer){ allocation, index * sizeof value },
                              sizeof value, NULL));
    return value;
}

FpvExact *host_exact(Host *host, unsigned allocation)
{
    FpvExact *exact = NULL;
    const uint8_t *written = host->checker ? fpv_checker_written(host->checker, allocation) : NULL;
    ck_assert(fpv_reals_read(&exact, &(FpvHardness){ 0 }, host->reals, allocation, written, NULL) && exact);
    return exact;
}
