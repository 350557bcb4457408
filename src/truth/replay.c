#include "truth/replay.h"

typedef struct {
    FpvReals *reals;
    FpvRealsReplay how;
    uint64_t mark_count;
} Readers;

/* `hardness` may be NULL. */
static FpvExactRun *read_all(FpvHardness *hardness, const Readers *readers, const FpvDevice *emulator,
                             const FpvCall *mark, bool with_inputs, GError **error)
{
    g_autoptr(FpvExactRun) run = fpv_exact_run_new();
    for (unsigned buffer = 0; buffer < emulator->buffers->len; buffer++) {
        const unsigned allocation = fpv_mark_shows(mark, buffer);
        FpvExact *exact = NULL;
        FpvHardness unwanted = { 0 };
        const bool counts = hardness && !(readers->how.unjudged && readers->how.unjudged[buffer]);
        const FpvBuffer *named = fpv_device_buffer(emulator, buffer);
        const bool is_wanted = with_inputs || !named || named->role != FPV_ROLE_IN;
        if (is_wanted && fpv_device_buffer(emulator, allocation) &&
            !fpv_reals_read(
                &exact, counts ? hardness : &unwanted, readers->reals, allocation,
                readers->how.checker ? fpv_checker_written(readers->how.checker, allocation) : NULL, error))
            return NULL;
        g_ptr_array_add(run->buffers, exact);
    }
    return g_steal_pointer(&run);
}

static bool at_mark(void *context, FpvDevice *emulator, uint64_t number, const FpvCall *mark, GError **error)
{
    const Readers *readers = context;
    const FpvMarkListener *listener = readers->how.listener;
    if (readers->how.growth && number + 1 < readers->mark_count &&
        !fpv_growth_follow(readers->how.growth, readers->reals, emulator, number + 1))
        return false;
    if (!listener || !listener->wants(listener->context, number))
        return true;
    /* No listener follows an input, though a swap makes it as large a job as the output. */
    g_autoptr(FpvExactRun) so_far = read_all(NULL, readers, emulator, mark, false, error);
    if (so_far)
        listener->hear(listener->context, number, (FpvExact **)so_far->buffers->pdata);
    return so_far != NULL;
}

FpvExactRun *fpv_replay_on_reals(const FpvRecording *recording, FpvDevice *emulator, FpvReals *reals,
                                 const FpvRealsReplay *how, GError **error)
{
    Readers readers = { reals, how ? *how : (FpvRealsReplay){ 0 }, recording->mark_count };
    g_autoptr(FpvOutcome) bits = fpv_replay(
        recording, emulator, &(FpvReplayOptions){ .at_mark = at_mark, .context = &readers }, error);
    FpvExactRun *run = bits ? read_all(readers.how.hardness, &readers, emulator,
                                       fpv_recording_last_mark(recording), true, error)
                            : NULL;
    if (!run)
        return NULL;
    /* Why values became undecided matters only if an output did. */
    fpv_reals_report(reals, run->outcome, fpv_exact_run_undecided(run) > 0);
    fpv_remarks_merge(run->outcome->warnings, bits->warnings);
    g_ptr_array_extend_and_steal(run->outcome->buffers, g_steal_pointer(&bits->buffers));
    return run;
}
