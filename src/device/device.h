/* What the emulator and a GPU both offer: memory that lasts, and one launch at a time.
 *
 * A device is made for some kernels, which a launch picks by number. Each call has finished when it returns.
 * After a launch has failed, the device can only be freed. A device is for one thread. */
#pragma once

#include "array/array.h"
#include "base/progress.h"
#include "device/outcome.h"
#include "device/view.h"

typedef enum { FPV_ROLE_IN, FPV_ROLE_INOUT, FPV_ROLE_OUT } FpvRole;

/* An allocation, with what it holds at first. */
typedef struct {
    char *name;
    FpvRole role;
    FpvArray *initial;  /* never NULL. For FPV_ROLE_OUT, zeros that take no memory, and are not copied. */
    size_t unset_bytes; /* at its end: zeros that nobody asked for */
    /* NULL, or the fpv_variable_identity of the module's variable that this is. It must be allocated before
     * the first launch. The device fills it from its initialiser and symbol, which `initial` repeats. */
    char *variable;
    /* 0 leaves it to the device. Otherwise it is placed (see ir/address.h), and if it is a variable, it
     * starts as `initial` and only a GPU has it elsewhere. */
    uint64_t address;
    bool is_constant; /* of a placed variable */
    bool is_freed;    /* it has no bytes, and stands where some were, so that a fault can name them */
    FpvArray
        *judged; /* NULL for all, or a byte for each element: 0 if it is of another type, and no result */
    GBytes *allotments; /* NULL unless it is the heap, whose address it then has: see emu/heap.h */
} FpvBuffer;

FpvBuffer *fpv_buffer_copy(const FpvBuffer *buffer);
void fpv_buffer_free(FpvBuffer *buffer);
/* Whether it is this variable of some build. */
bool fpv_buffer_is_variable(const FpvBuffer *buffer, const char *ptx_name, size_t size_bytes);

typedef struct FpvDevice FpvDevice;
typedef struct FpvRecording FpvRecording;

/* What a kind of device does. It is asked only about live allocations, and within their bounds. */
typedef struct {
    bool (*allocate)(FpvDevice *device, unsigned allocation, GError **error);
    bool (*release)(FpvDevice *device, unsigned allocation, GError **error);
    bool (*write)(FpvDevice *device, FpvPointer to, const void *data, size_t size_bytes, GError **error);
    bool (*write_symbol)(FpvDevice *device, const char *name, const FpvArray *data, GError **error);
    bool (*copy)(FpvDevice *device, FpvPointer to, FpvPointer from, size_t size_bytes, GError **error);
    bool (*launch)(FpvDevice *device, unsigned kernel, const FpvLaunch *launch, GError **error);
    bool (*read)(FpvDevice *device, void *data, FpvPointer from, size_t size_bytes, GError **error);
    uint64_t (*address)(const FpvDevice *device, unsigned allocation);
    /* As fpv_device_contents. */
    FpvArray *(*contents)(FpvDevice *device, unsigned allocation, GError **error);
    /* Adds what there is to say of the launches so far. */
    bool (*report)(FpvDevice *device, FpvOutcome *outcome, GError **error);
    void (*finalise)(FpvDevice *device);
    /* Both may be NULL, for a kind that only looks at `views`. */
    bool (*make_view)(FpvDevice *device, unsigned view, GError **error);
    bool (*drop_view)(FpvDevice *device, unsigned view, GError **error);
    /* As fpv_device_view_bytes. */
    void (*view_bytes)(const FpvDevice *device, unsigned view, void *bytes);
} FpvDeviceClass;

/* The first member of each kind's own struct. */
struct FpvDevice {
    const FpvDeviceClass *class;
    unsigned kernel_count;
    GPtrArray *buffers; /* FpvBuffer, by allocation; NULL once freed */
    GPtrArray *views;   /* FpvView, by number; NULL once dropped */
    /* The caller may set these. */
    const FpvProgress *progress; /* told how far the launch is */
    FpvRecording *recording;     /* gets each call that succeeds, but for reads */
};

void fpv_device_init(FpvDevice *device, const FpvDeviceClass *class, unsigned kernel_count);
void fpv_device_free(FpvDevice *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvDevice, fpv_device_free)

static inline const FpvBuffer *fpv_device_buffer(const FpvDevice *device, unsigned allocation)
{
    return device->buffers->pdata[allocation];
}

static inline const FpvView *fpv_device_view(const FpvDevice *device, unsigned view)
{
    return device->views->pdata[view];
}

/* Each fails with FPV_ERROR_INPUT on a freed allocation or beyond its end. A launch may be passed a freed
 * one, and its kernel then faults if it goes there. A recording shares the arrays, so they must not change.
 */

bool fpv_device_allocate(unsigned *allocation, FpvDevice *device, const FpvBuffer *buffer, GError **error);
bool fpv_device_release(FpvDevice *device, unsigned allocation, GError **error);
bool fpv_device_write(FpvDevice *device, FpvPointer to, FpvArray *data, GError **error);
/* To the start of a __constant__ or __device__ variable, named as in fpv_variable_is_named. */
bool fpv_device_write_symbol(FpvDevice *device, const char *name, FpvArray *data, GError **error);
/* The ranges must not overlap. */
bool fpv_device_copy(FpvDevice *device, FpvPointer to, FpvPointer from, size_t size_bytes, GError **error);
/* The launch must suit the kernel's parameters and CUDA's limits. */
bool fpv_device_launch(FpvDevice *device, unsigned kernel, const FpvLaunch *launch, GError **error);
bool fpv_device_read(FpvDevice *device, void *data, FpvPointer from, size_t size_bytes, GError **error);

/* The views of one allocation as an array must agree on its texels. Kernels reach an array by its surfaces or
 * by a pointer among a launch's fields, but not both ways in one launch. A view may outlive its allocation,
 * and a launch may be passed a dropped one: its kernel then faults if it uses it. */
bool fpv_device_make_view(unsigned *number, FpvDevice *device, const FpvView *view, GError **error);
bool fpv_device_drop_view(FpvDevice *device, unsigned view, GError **error);
/* What a kernel is given for it: for a texture or a surface, a handle of 64 bits that is never 0. It may be
 * kept anywhere, but a recording knows it for a view only as a field of an argument. */
void fpv_device_view_bytes(const FpvDevice *device, unsigned view, void *bytes);

/* All of an allocation, in the type and shape of its `initial`, which it may be if nothing has changed. It
 * may be the device's own memory, which later calls write to. The caller unrefs it. */
FpvArray *fpv_device_contents(FpvDevice *device, unsigned allocation, GError **error);

/* For the kinds: writes each argument at its parameter's offset in `block`, which holds zeros. */
void fpv_device_fill_parameters(void *block, const FpvDevice *device, const FpvLaunch *launch,
                                const GArray *parameters);
