/* Drives CUDA's runtime, and checks what it answers. With no argument it passes on a real GPU too; an
 * argument names a scenario that goes wrong on purpose. */
#include "faults.cuh"
#include "memory.cuh"
#include "order.cuh"

#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

__global__ void say(int number)
{
    printf("kernel %d\n", number);
}

static void device()
{
    cudaDeviceProp properties;
    cudaFuncAttributes attributes;
    int count, blocks;
    size_t free_bytes, total_bytes, stack_bytes;
    OK(cudaGetDeviceProperties(&properties, 0));
    OK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    HOLDS(count == properties.multiProcessorCount && properties.warpSize == 32);
    if (properties.major == 9)
        HOLDS(properties.sharedMemPerBlockOptin == 232448 && properties.maxThreadsPerMultiProcessor == 2048);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, shift, 256, 0));
    HOLDS(blocks * 256 == properties.maxThreadsPerMultiProcessor);
    OK(cudaFuncGetAttributes(&attributes, bounded));
    HOLDS(attributes.maxThreadsPerBlock == 64 && attributes.maxDynamicSharedSizeBytes == 48 << 10);
    OK(cudaMemGetInfo(&free_bytes, &total_bytes));
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    OK(cudaDeviceGetLimit(&stack_bytes, cudaLimitStackSize));
    HOLDS(free_bytes > 0 && free_bytes <= total_bytes && stack_bytes == 4096);

    HOLDS(cudaSetDevice(99) == cudaErrorInvalidDevice && cudaDeviceSynchronize() == cudaSuccess);
    HOLDS(cudaPeekAtLastError() == cudaErrorInvalidDevice && cudaGetLastError() == cudaErrorInvalidDevice);
    HOLDS(cudaGetLastError() == cudaSuccess);
    HOLDS(!strcmp(cudaGetErrorName(cudaErrorAssert), "cudaErrorAssert"));
    HOLDS(!strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
}

static void launches()
{
    const cudaError_t bad_shape =
        CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
    float *values = device_ramp(), step = 1;
    void *arguments[] = { &values, &values, &step };
    LAUNCH_GIVES(bad_shape, shift<<<1, 1025>>>(values, values, 1));
    LAUNCH_GIVES(bad_shape, shift<<<0, N>>>(values, values, 1));
    LAUNCH_GIVES(bad_shape, shift<<<dim3(1, 65536), N>>>(values, values, 1));
    LAUNCH_GIVES(bad_shape, shift<<<1, dim3(32, 32, 2)>>>(values, values, 1));
    LAUNCH_GIVES(cudaErrorInvalidValue, bounded<<<1, 65, 512>>>(values));
    LAUNCH_GIVES(cudaErrorInvalidValue, bounded<<<1, N, 50000>>>(values));
    GIVES(cudaErrorInvalidValue,
          cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    OK(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 50000));
    LAUNCH_GIVES(cudaSuccess, bounded<<<1, N, 50000>>>(values));

    cudaLaunchConfig_t config = {};
    config.blockDim = N;
    config.gridDim = 1;
    OK(cudaLaunchKernelEx(&config, shift, values, values, 1));
    OK(cudaLaunchKernel(shift, 1, N, arguments));
    OK(cudaLaunchCooperativeKernel(shift, 1, N, arguments));
    GIVES(cudaErrorCooperativeLaunchTooLarge, cudaLaunchCooperativeKernel(shift, 100000, N, arguments));
    GIVES(cudaErrorInvalidResourceHandle, cudaLaunchKernel((void *)device, 1, N, arguments));
    HOLDS(holds_ramp_from(3, values));
}

static void children()
{
    int status;
    float *values = device_ramp();
    fflush(stdout);
    const pid_t child = fork();
    if (!child)
        _exit(cudaMemset(values, 0, BYTES) != cudaSuccess);
    HOLDS(waitpid(child, &status, 0) == child && status != 0);
    HOLDS(system("! grep -q libcudart /proc/self/maps") == 0 && holds_ramp_from(0, values));
}

static void printing()
{
    say<<<1, 1>>>(1);
    printf("host 1\n");
    OK(cudaDeviceSynchronize());
    printf("host 2\n");
}

static void reset()
{
    float *values = device_ramp();
    OK(cudaDeviceReset());
    HOLDS(type_of(values) == cudaMemoryTypeUnregistered);
    default_streams();
}

int main(int argc, char **argv)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (argc == 1)
        for (auto scenario : { device,
                               plain_memory,
                               pitched_memory,
                               textures,
                               pools,
                               launches,
                               default_streams,
                               events,
                               threads,
                               captured_graphs,
                               spoiled_captures,
                               built_graphs,
                               printing,
                               symbols,
                               mapped_memory,
                               callbacks,
                               queries,
                               halves,
                               flags,
                               tile_states,
                               reset,
                               children })
            scenario();
    const struct {
        const char *name;
        void (*play)();
    } wrongs[] = { { "failed-launch", failed_launch },
                   { "faults", faults },
                   { "staged-upload", staged_upload },
                   { "unserved", unserved },
                   { "dropped-errors", dropped_errors },
                   { "taken-error", taken_error },
                   { "early-reads", early_reads },
                   { "no-waits", no_waits },
                   { "heard-of", heard_of },
                   { "plain-launch", plain_launch },
                   { "blank-constants", blank_constants },
                   { "own-crash", own_crash },
                   { "deep-calls", deep_calls },
                   { "more-stack", more_stack },
                   { "more-heap", more_heap } };
    for (const auto &wrong : wrongs)
        if (argc > 1 && !strcmp(argv[1], wrong.name))
            wrong.play();
    printf("%d failures\n", failures);
    return failures != 0;
}
