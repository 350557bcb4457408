#include "device/recording.h"

static void clear_call(void *element)
{
    FpvCall *call = element;
    fpv_buffer_free(call->buffer);
    fpv_array_unref(call->data);
    g_free(call->view);
    fpv_launch_free(call->launch);
    g_clear_pointer(&call->shown, g_array_unref);
}

FpvRecording *fpv_recording_new(void)
{
    FpvRecording *recording = g_new0(FpvRecording, 1);
    recording->calls = g_array_new(FALSE, FALSE, sizeof(FpvCall));
    g_array_set_clear_func(recording->calls, clear_call);
    return recording;
}

void fpv_recording_free(FpvRecording *recording)
{
    if (!recording)
        return;
    g_array_unref(recording->calls);
    g_free(recording);
}

static void count_call(FpvRecording *recording, const FpvCall *call, uint64_t times)
{
    recording->call_count += times;
    recording->launch_count += call->kind == FPV_CALL_LAUNCH ? times : 0;
    recording->mark_count += call->kind == FPV_CALL_MARK ? times : 0;
}

void fpv_recording_add(FpvRecording *recording, const FpvCall *call)
{
    g_assert(recording->call_count == recording->calls->len);
    FpvCall kept = *call;
    kept.buffer = call->buffer ? fpv_buffer_copy(call->buffer) : NULL;
    kept.data = call->data ? fpv_array_ref(call->data) : NULL;
    kept.view = call->view ? g_memdup2(call->view, sizeof *call->view) : NULL;
    kept.launch = call->launch ? fpv_launch_copy(call->launch) : NULL;
    kept.shown = call->shown ? g_array_ref(call->shown) : NULL;
    g_array_append_val(recording->calls, kept);
    count_call(recording, call, 1);
    if (call->launch)
        recording->kernel_count = MAX(recording->kernel_count, call->kernel + 1);
}

void fpv_recording_loop(FpvRecording *recording, unsigned start, uint64_t count)
{
    const unsigned length = recording->calls->len - start;
    recording->loop_start = start;
    for (unsigned i = 0; i < length; i++)
        count_call(recording, &g_array_index(recording->calls, FpvCall, start + i),
                   count / length + (i < count % length));
}

static const FpvCall *call_at(const FpvRecording *recording, uint64_t number)
{
    const unsigned start = recording->loop_start, end = recording->calls->len;
    return &g_array_index(recording->calls, FpvCall,
                          number < end ? number : start + (number - start) % (end - start));
}

const FpvCall *fpv_recording_last_mark(const FpvRecording *recording)
{
    for (uint64_t number = recording->call_count; recording->mark_count && number-- > 0;)
        if (call_at(recording, number)->kind == FPV_CALL_MARK)
            return call_at(recording, number);
    return NULL;
}

typedef struct {
    const FpvRecording *recording;
    FpvDevice *device;
    FpvReplayOptions options;
    const FpvProgress *progress; /* the device's own */
    uint64_t launches, marks;    /* so far */
    const FpvCall *mark;         /* the latest */
} Replay;

static void report_progress(void *context, FpvProgressPoint in_launch)
{
    const Replay *replay = context;
    const FpvRecording *recording = replay->recording;
    const uint64_t steps = recording->mark_count > 1 ? recording->mark_count : 0;
    fpv_progress_at(replay->progress,
                    (FpvProgressPoint){ in_launch.stage,
                                        ((double)replay->launches + in_launch.fraction_done) /
                                            (double)recording->launch_count,
                                        MIN(replay->marks + 1, steps), steps });
}

static bool make_call(Replay *replay, const FpvCall *call, GError **error)
{
    FpvDevice *device = replay->device;
    switch (call->kind) {
    case FPV_CALL_ALLOCATE: return fpv_device_allocate(&(unsigned){ 0 }, device, call->buffer, error);
    case FPV_CALL_RELEASE: return fpv_device_release(device, call->to.allocation, error);
    case FPV_CALL_WRITE: return fpv_device_write(device, call->to, call->data, error);
    case FPV_CALL_WRITE_SYMBOL: return fpv_device_write_symbol(device, call->symbol, call->data, error);
    case FPV_CALL_COPY: return fpv_device_copy(device, call->to, call->from, call->size_bytes, error);
    case FPV_CALL_MAKE_VIEW: return fpv_device_make_view(&(unsigned){ 0 }, device, call->view, error);
    case FPV_CALL_DROP_VIEW: return fpv_device_drop_view(device, call->dropped, error);
    case FPV_CALL_LAUNCH: return fpv_device_launch(device, call->kernel, call->launch, error);
    case FPV_CALL_MARK:
        replay->mark = call;
        return !replay->options.at_mark ||
               replay->options.at_mark(replay->options.context, device, replay->marks, call, error);
    }
    g_assert_not_reached();
}

static bool make_calls(Replay *replay, const FpvReplayOptions *options, GError **error)
{
    g_assert(replay->device->buffers->len == 0 && replay->device->views->len == 0);
    replay->options = options ? *options : (FpvReplayOptions){ 0 };
    const uint64_t mark_limit = replay->options.mark_limit ? replay->options.mark_limit : UINT64_MAX;
    replay->progress = replay->device->progress;
    const FpvProgress of_launch = { report_progress, replay };
    replay->device->progress = &of_launch;
    bool has_run = true;
    for (uint64_t number = 0; has_run && number < replay->recording->call_count && replay->marks < mark_limit;
         number++) {
        const FpvCall *call = call_at(replay->recording, number);
        has_run = make_call(replay, call, error);
        replay->launches += call->kind == FPV_CALL_LAUNCH;
        replay->marks += call->kind == FPV_CALL_MARK;
    }
    replay->device->progress = replay->progress;
    return has_run;
}

bool fpv_replay_calls(const FpvRecording *recording, FpvDevice *device, GError **error)
{
    return make_calls(&(Replay){ .recording = recording, .device = device }, NULL, error);
}

FpvOutcome *fpv_replay(const FpvRecording *recording, FpvDevice *device, const FpvReplayOptions *options,
                       GError **error)
{
    Replay replay = { .recording = recording, .device = device };
    if (!make_calls(&replay, options, error))
        return NULL;
    g_autoptr(FpvOutcome) outcome = fpv_outcome_new();
    for (unsigned buffer = 0; buffer < device->buffers->len; buffer++) {
        const unsigned allocation = fpv_mark_shows(replay.mark, buffer);
        FpvArray *contents = NULL;
        if (fpv_device_buffer(device, allocation) &&
            !(contents = fpv_device_contents(device, allocation, error)))
            return NULL;
        g_ptr_array_add(outcome->buffers, contents);
    }
    return device->class->report(device, outcome, error) ? g_steal_pointer(&outcome) : NULL;
}
