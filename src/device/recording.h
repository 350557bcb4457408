/* The calls made on a device, in order and with the data that the host wrote. Replaying them on another
 * device does the same work with no host. Once complete it is immutable, and threads may share it. */
#pragma once

#include "device/device.h"

typedef enum {
    FPV_CALL_ALLOCATE,     /* buffer */
    FPV_CALL_RELEASE,      /* to */
    FPV_CALL_WRITE,        /* to, data */
    FPV_CALL_WRITE_SYMBOL, /* symbol, data */
    FPV_CALL_COPY,         /* to, from, size_bytes */
    FPV_CALL_MAKE_VIEW,    /* view */
    FPV_CALL_DROP_VIEW,    /* dropped */
    FPV_CALL_LAUNCH,       /* kernel, launch */
    FPV_CALL_MARK,         /* shown. No call of a device: a moment at which results are worth a look. */
} FpvCallKind;

typedef struct {
    FpvCallKind kind;
    FpvBuffer *buffer;
    FpvPointer to, from;
    size_t size_bytes;
    const char *symbol; /* interned */
    FpvArray *data;
    FpvView *view;
    unsigned dropped;
    unsigned kernel;
    FpvLaunch *launch;
    /* unsigned: the allocation whose contents count as those of each. A host that exchanges two pointers
     * finds its result under one name, whichever allocation holds it. NULL: each its own. */
    GArray *shown;
} FpvCall;

struct FpvRecording {
    GArray *calls; /* FpvCall */
    /* After the last of them, those from `loop_start` on come round again, until `call_count` are made. */
    unsigned loop_start;
    uint64_t call_count, launch_count, mark_count;
    unsigned kernel_count; /* that a device must have */
};

FpvRecording *fpv_recording_new(void);
void fpv_recording_free(FpvRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvRecording, fpv_recording_free)

/* Keeps a copy, or a reference, of what the call points to. */
void fpv_recording_add(FpvRecording *recording, const FpvCall *call);
/* Ends a recording with `count` more calls, which go round those from `start` on. They take no memory. */
void fpv_recording_loop(FpvRecording *recording, unsigned start, uint64_t count);

static inline unsigned fpv_mark_shows(const FpvCall *mark, unsigned allocation)
{
    return mark && mark->shown && allocation < mark->shown->len
               ? g_array_index(mark->shown, unsigned, allocation)
               : allocation;
}

/* NULL if there is none. */
const FpvCall *fpv_recording_last_mark(const FpvRecording *recording);

typedef struct {
    uint64_t mark_limit; /* not 0: it ends at the last of so many marks */
    /* May be NULL. Marks are counted from 0. */
    bool (*at_mark)(void *context, FpvDevice *device, uint64_t number, const FpvCall *mark, GError **error);
    void *context;
} FpvReplayOptions;

/* Makes the calls on a new device, and gives what its memory then holds, as the last mark shows it.
 * The device's `progress` is told how far the whole is, and at which step.
 * `options` may be NULL. */
FpvOutcome *fpv_replay(const FpvRecording *recording, FpvDevice *device, const FpvReplayOptions *options,
                       GError **error);
/* The calls alone. */
bool fpv_replay_calls(const FpvRecording *recording, FpvDevice *device, GError **error);
