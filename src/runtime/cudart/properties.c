/* The device's properties and attributes. Programs choose their grids by them, and so the order of their
 * sums.
 */
#include "runtime/cudart/device.h"

/* The usual GPU of a target. A row holds up to the next. */
typedef struct {
    int first_target, multiprocessors;
    int threads, blocks, shared_kib; /* of a multiprocessor */
    int l2_mib, bus_bits, clock_mhz, memory_clock_mhz, double_ratio;
} Model;

static const Model models[] = {
    { 0, 56, 2048, 32, 48, 4, 4096, 1480, 715, 2 },        /* P100 */
    { 70, 80, 2048, 32, 96, 6, 4096, 1530, 877, 2 },       /* V100 */
    { 75, 40, 1024, 16, 64, 4, 256, 1590, 5001, 32 },      /* T4 */
    { 80, 108, 2048, 32, 164, 40, 5120, 1410, 1593, 2 },   /* A100 */
    { 86, 82, 1536, 16, 100, 6, 384, 1695, 9751, 64 },     /* RTX 3090 */
    { 87, 16, 1536, 16, 164, 4, 256, 1300, 3200, 64 },     /* Orin */
    { 88, 128, 1536, 24, 100, 72, 384, 2520, 10501, 64 },  /* RTX 4090 */
    { 90, 132, 2048, 32, 228, 50, 5120, 1980, 2619, 2 },   /* H100 SXM */
    { 100, 148, 2048, 32, 228, 126, 7680, 1965, 3996, 2 }, /* B200 */
    { 110, 20, 1536, 24, 228, 32, 256, 1575, 4266, 64 },   /* Thor */
    { 120, 170, 1536, 24, 100, 96, 512, 2407, 14001, 64 }, /* RTX 5090 */
};

static struct {
    bool is_known;
    struct cudaDeviceProp properties;
    int attributes[cudaDevAttrMax];
    uint64_t first_address, end_address;
} the_device;

static void set_properties(int target, int multiprocessors)
{
    const Model *gpu = &models[FPV_COUNT(models) - 1];
    while (gpu->first_target > target)
        gpu--;
    multiprocessors = multiprocessors ? multiprocessors : gpu->multiprocessors;
    const int reserved_bytes = target >= 80 ? 1024 : 0;
#define ONLY(attribute, value) the_device.attributes[cudaDevAttr##attribute] = (value);
#define BOTH(attribute, field, value) the_device.properties.field = ONLY(attribute, value)
#if FPV_HAS_CUDA(13, 0)
#define OLD(attribute, field, value) ONLY(attribute, value)
#else
#define OLD BOTH
#endif
#include "runtime/cudart/attributes.def"
#undef ONLY
#undef BOTH
#undef OLD
}

const struct cudaDeviceProp *fpv_properties(void)
{
    if (!the_device.is_known) {
        FpvReply reply;
        fpv_ask(&reply, &(FpvAsk){ .kind = FPV_ASK_DEVICE }, NULL, NULL, 0);
        set_properties((int)reply.device.target, (int)reply.device.multiprocessors);
        memcpy(the_device.properties.name, reply.device.name, sizeof reply.device.name);
        the_device.properties.totalGlobalMem = reply.device.memory_bytes;
        the_device.first_address = reply.device.first_address;
        the_device.end_address = reply.device.end_address;
        the_device.is_known = true;
    }
    return &the_device.properties;
}

bool fpv_is_device_address(const void *pointer)
{
    fpv_properties();
    return (uintptr_t)pointer >= the_device.first_address && (uintptr_t)pointer < the_device.end_address;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    FPV_ENTER_ALWAYS;
    FPV_REQUIRE(prop);
    FPV_REQUIRE_OR(device == 0, cudaErrorInvalidDevice);
    *prop = *fpv_properties();
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    FPV_ENTER_ALWAYS;
    FPV_REQUIRE_OR(device == 0, cudaErrorInvalidDevice);
    FPV_REQUIRE(value && attr > 0 && attr < cudaDevAttrMax);
    fpv_properties();
    *value = the_device.attributes[attr];
    return cudaSuccess;
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *maxWidthInElements,
                                                 const struct cudaChannelFormatDesc *fmtDesc, int device)
{
    int width;
    FPV_REQUIRE(maxWidthInElements && fmtDesc);
    FPV_TRY(cudaDeviceGetAttribute(&width, cudaDevAttrMaxTexture1DLinearWidth, device));
    *maxWidthInElements = width;
    return cudaSuccess;
}
