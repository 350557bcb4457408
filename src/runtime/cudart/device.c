/* Choosing, setting up, waiting for and resetting the one device. */
#include "runtime/cudart/internal_calls.h"
#include "runtime/cudart/work.h"

#include <stdio.h>

typedef struct {
    size_t limits[cudaLimitPersistingL2CacheSize + 1];
    unsigned flags;
    enum cudaFuncCache cache;
} DeviceSettings;

#define DEFAULT_SETTINGS                                                                                     \
    {                                                                                                        \
        .limits = { [cudaLimitStackSize] = 1024,                                                             \
                    [cudaLimitPrintfFifoSize] = 8650752,                                                     \
                    [cudaLimitMallocHeapSize] = 8 << 20,                                                     \
                    [cudaLimitDevRuntimeSyncDepth] = 2,                                                      \
                    [cudaLimitDevRuntimePendingLaunchCount] = 2048,                                          \
                    [cudaLimitMaxL2FetchGranularity] = 64 },                                                 \
    }

static DeviceSettings device_settings = DEFAULT_SETTINGS;

bool fpv_is_limit_raised(enum cudaLimit limit)
{
    return device_settings.limits[limit] > (DeviceSettings)DEFAULT_SETTINGS.limits[limit];
}

static cudaError_t check_device(int device)
{
    FPV_ENTER_ALWAYS;
    FPV_REQUIRE_OR(device == 0, cudaErrorInvalidDevice);
    return cudaSuccess;
}

static cudaError_t tell_number(int *place, int value)
{
    FPV_ENTER_ALWAYS;
    FPV_REQUIRE(place);
    *place = value;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return tell_number(count, 1);
}

cudaError_t cudaGetDevice(int *device)
{
    return tell_number(device, 0);
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *prop)
{
    FPV_REQUIRE(prop);
    return tell_number(device, 0);
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    return tell_number(driverVersion, CUDART_VERSION);
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    return tell_number(runtimeVersion, CUDART_VERSION);
}

cudaError_t cudaSetDevice(int device)
{
    return check_device(device);
}

cudaError_t cudaSetValidDevices(int *device_arr, int len)
{
    FPV_REQUIRE(len == 0 || (len == 1 && device_arr));
    return check_device(len ? device_arr[0] : 0);
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    FPV_ENTER_ALWAYS;
    FPV_REQUIRE(!(flags & ~cudaDeviceMask));
    device_settings.flags = flags;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    FPV_ENTER_ALWAYS;
    FPV_REQUIRE(flags);
    *flags = device_settings.flags | cudaDeviceMapHost;
    return cudaSuccess;
}

cudaError_t cudaInitDevice(int device, unsigned deviceFlags, unsigned flags)
{
    FPV_TRY(check_device(device));
    return flags & cudaInitDeviceFlagsAreValid ? cudaSetDeviceFlags(deviceFlags) : cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *pciBusId, int len, int device)
{
    FPV_ENTER_ALWAYS;
    FPV_TRY(check_device(device));
    const struct cudaDeviceProp *own = fpv_properties();
    FPV_REQUIRE(
        pciBusId && len > 0 &&
        snprintf(pciBusId, len, "%04X:%02X:%02X.0", own->pciDomainID, own->pciBusID, own->pciDeviceID) < len);
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice)
{
    FPV_TRY(check_device(device | peerDevice));
    return tell_number(canAccessPeer, false);
}

/* A device is not its own peer, and there is no other. */

cudaError_t cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attr, int srcDevice, int dstDevice)
{
    (void)attr, (void)srcDevice, (void)dstDevice;
    return fpv_error(value ? cudaErrorInvalidDevice : cudaErrorInvalidValue);
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned flags)
{
    FPV_REQUIRE(!flags);
    return fpv_error(peerDevice ? cudaErrorInvalidDevice : cudaErrorPeerAccessUnsupported);
}

cudaError_t cudaDeviceDisablePeerAccess(int peerDevice)
{
    return fpv_error(peerDevice ? cudaErrorInvalidDevice : cudaErrorPeerAccessNotEnabled);
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    FPV_ENTER;
    FPV_REQUIRE(limit < FPV_COUNT(device_settings.limits));
    device_settings.limits[limit] = value;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *pValue, enum cudaLimit limit)
{
    FPV_ENTER;
    FPV_REQUIRE(pValue && limit < FPV_COUNT(device_settings.limits));
    *pValue = device_settings.limits[limit];
    return cudaSuccess;
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache cacheConfig)
{
    FPV_ENTER;
    FPV_REQUIRE(cacheConfig <= cudaFuncCachePreferEqual);
    device_settings.cache = cacheConfig;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *pCacheConfig)
{
    FPV_ENTER;
    FPV_REQUIRE(pCacheConfig);
    *pCacheConfig = device_settings.cache;
    return cudaSuccess;
}

/* Banks have had one width since before any device that we emulate. */
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig config)
{
    FPV_REQUIRE(config <= cudaSharedMemBankSizeEightByte);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *pConfig)
{
    FPV_REQUIRE(pConfig);
    *pConfig = cudaSharedMemBankSizeFourByte;
    return cudaSuccess;
}

cudaError_t cudaCtxResetPersistingL2Cache(void)
{
    return check_device(0);
}

cudaError_t cudaProfilerStart(void)
{
    return check_device(0);
}

cudaError_t cudaProfilerStop(void)
{
    return check_device(0);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    FPV_ENTER;
    FpvReply reply;
    FPV_TRY(fpv_ask(&reply, &(FpvAsk){ .kind = FPV_ASK_DEVICE }, NULL, NULL, 0));
    if (free)
        *free = reply.device.memory_bytes - reply.device.used_bytes;
    if (total)
        *total = reply.device.memory_bytes;
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    FPV_ENTER;
    cudaStream_t stream;
    FPV_EACH(stream, fpv_streams)
        if (stream->capture)
            return fpv_capture_fail(stream->capture, cudaErrorStreamCaptureUnsupported);
    return fpv_wait_for(FPV_TIMELINE_ALL);
}

cudaError_t cudaDeviceReset(void)
{
    FPV_ENTER_ALWAYS;
    /* It tells nothing of a launch that failed before it. */
    fpv_thread.is_in_library = true;
    fpv_wait_for(FPV_TIMELINE_ALL);
    FpvAsk ask = { .kind = FPV_ASK_RESET };
    fpv_find_callers(ask.callers);
    fpv_ask(NULL, &ask, NULL, NULL, 0);
    fpv_thread.is_in_library = false;
    fpv_sticky_error = cudaSuccess;
    device_settings = (DeviceSettings)DEFAULT_SETTINGS;
    fpv_captures_reset();
    fpv_streams_reset();
    fpv_views_reset();
    fpv_registered_reset();
    fpv_memory_reset();
    fpv_pools_reset();
    fpv_handles_reset();
    fpv_registry_reset();
    return cudaSuccess;
}

#if !FPV_HAS_CUDA(13, 0)
cudaError_t cudaThreadSynchronize(void)
{
    return cudaDeviceSynchronize();
}

cudaError_t cudaThreadExit(void)
{
    return cudaDeviceReset();
}

cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache cacheConfig)
{
    return cudaDeviceSetCacheConfig(cacheConfig);
}

cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value)
{
    return cudaDeviceSetLimit(limit, value);
}
#endif
