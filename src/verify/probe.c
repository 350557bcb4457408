/* Tells a kernel that accumulates into a buffer from one that works on it in place, or reads it as data.
 *
 * The job's first step runs twice: as it is, and with other values in the buffer. Where an element is read
 * and then stored, the first store tells what became of its start. An accumulator leaves it, drops it, or
 * adds the same to it both times; what is done to the total afterwards does not matter.
 *
 * A mask also leaves some starts and drops others, and a table is read where it is never stored. What gives
 * these away is that the start shows in the results although nothing is added to any element. */
#include "emu/access.h"
#include "tools/slots.h"
#include "verify/stages.h"

enum { MOST_BLOCKS = 64, TELLING_PART = 4 };

/* STORED: after its start was read. IGNORED: written before that. */
typedef enum { UNTOUCHED, READ, STORED, IGNORED } ElementUse;

typedef struct {
    const FpvVerification *verification;
    const GPtrArray *programs;
    unsigned buffer;
    FpvArray *start;
    FpvOutcome *outcome;
    FpvArray *first_stores;
    uint8_t *progress; /* ElementUse, by element */
} ProbeRun;

static void trial_clear(ProbeRun *trial)
{
    fpv_array_unref(trial->start);
    g_clear_pointer(&trial->outcome, fpv_outcome_free);
    fpv_array_unref(trial->first_stores);
    g_free(trial->progress);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProbeRun, trial_clear)

static void moved(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const ProbeRun *trial = warp->block->code->tool[FPV_SLOT_EXPERIMENT];
    if (!access->region || access->region->space != FPV_SPACE_GLOBAL ||
        access->region->allocation != (int)trial->buffer)
        return;
    const size_t size = fpv_types[trial->start->type].size_bytes;
    const bool stores = step->instruction->opcode == FPV_OP_ST;
    FPV_EACH_LANE(lane, access->lanes) {
        const size_t offset = access->start + access->offset[lane];
        for (size_t i = offset / size; i * size < offset + step->access_bytes; i++) {
            const uint64_t bits = fpv_read_bytes(access->region->data + i * size, size);
            if (trial->progress[i] == UNTOUCHED) {
                trial->progress[i] = !stores && bits == fpv_array_bits(trial->start, i) ? READ : IGNORED;
            } else if (trial->progress[i] == READ && stores) {
                trial->progress[i] = step->access_bytes < size ? IGNORED : STORED;
                fpv_array_set_bits(trial->first_stores, i, bits);
            }
        }
    }
}

static bool bind(void *context, G_GNUC_UNUSED FpvMachine *machine, FpvCode *code,
                 G_GNUC_UNUSED GError **error)
{
    code->tool[FPV_SLOT_EXPERIMENT] = context;
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++)
        if (step->instruction->opcode == FPV_OP_LD || step->instruction->opcode == FPV_OP_ST)
            step->moved = moved;
    return true;
}

/* A few blocks tell as much as all, unless others wait for them or read what they write. */
static bool wants_block(void *context, const FpvMachine *machine, uint64_t number)
{
    return machine->kernel + 1 < ((const ProbeRun *)context)->programs->len || machine->options.blocks ||
           machine->code->blocks_interact || number % (machine->block_count / MOST_BLOCKS | 1) == 0;
}

static bool run_trial(ProbeRun *trial)
{
    const FpvVerification *verification = trial->verification;
    trial->progress = g_try_malloc0(trial->start->count + 1);
    trial->first_stores = fpv_array_new_like(trial->start->type, trial->start, NULL);
    if (!trial->progress || !trial->first_stores)
        return false;
    g_autoptr(FpvRecording) recording = fpv_recording_new();
    fpv_job_record_memory(recording, verification->job);
    fpv_recording_add(recording,
                      &(FpvCall){ FPV_CALL_WRITE, .to.allocation = trial->buffer, .data = trial->start });
    fpv_job_record_steps(recording, verification->job);
    FpvEmuOptions options = fpv_verification_emulation(verification);
    options.one_block_at_a_time = true;
    options.tools[0] = &(FpvTool){ trial, FPV_SLOT_EXPERIMENT, .takes_steps = true, .bind = bind,
                                   .wants_block = wants_block };
    trial->outcome = fpv_emulate(recording, (const FpvProgram *const *)trial->programs->pdata, &options,
                                 &(FpvReplayOptions){ .mark_limit = 1 }, NULL);
    return trial->outcome != NULL;
}

/* NULL if nothing has written to it. */
static const FpvArray *end_of(const ProbeRun *trial, unsigned buffer)
{
    const FpvArray *end = fpv_outcome_buffer(trial->outcome, buffer);
    return end == fpv_job_buffer(trial->verification->job, buffer)->initial ? NULL : end;
}

/* A field of another type than the buffer's might be an address or a length. */
static bool may_change(const ProbeRun *plain, size_t i)
{
    const FpvDeclared *declared = fpv_verification_declared(plain->verification, plain->buffer);
    const FpvBuffer *buffer = fpv_job_buffer(plain->verification->job, plain->buffer);
    const size_t size = fpv_types[plain->start->type].size_bytes;
    return i * size >= fpv_array_size_bytes(plain->start) - buffer->unset_bytes &&
           (!declared || declared->element->data[i * size % declared->element->len] == plain->start->type);
}

/* Large enough that the rounding of a sum hides little of it. */
static double large_scale(const ProbeRun *plain)
{
    const FpvTypeInfo *type = &fpv_types[plain->start->type];
    double scale = 1;
    for (size_t i = 0; type->is_float && i < plain->start->count; i++)
        if (plain->progress[i] == STORED && isfinite(fpv_array_get(plain->first_stores, i)))
            scale = fmax(scale, fabs(fpv_array_get(plain->first_stores, i)));
    return fmin(ldexp(scale, type->precision / 3), ldexp(1, type->max_exponent - 2));
}

/* With floats of both signs, about as large as `scale`. Integers are small, since they may count or index
 * something. */
static bool run_other_start(ProbeRun *trial, const ProbeRun *plain, double scale)
{
    enum { SPREAD = 7 };
    *trial = (ProbeRun){ plain->verification, plain->programs, plain->buffer,
                         .start = fpv_array_copy(plain->start, NULL) };
    for (size_t i = 0; trial->start && i < trial->start->count; i++) {
        const double place = (double)(i % SPREAD);
        const double sign = __builtin_parityl(i) ? -1 : 1;
        if (may_change(plain, i))
            fpv_array_set(trial->start, i,
                          fpv_types[plain->start->type].is_float
                              ? sign * scale * (1 + (place + 1) / (SPREAD + 2))
                              : 3 + 2 * place);
    }
    return trial->start && run_trial(trial);
}

typedef enum { DROPS_START, KEEPS_START, TRANSFORMS_START, FATE_COUNT } StartFate;

/* `plain` was stored over zero, and `probed` over `start`. Terms may be absorbed, wholly or in part. */
static StartFate fate_of_float(double plain, double start, double probed, int precision)
{
    const double slack = ldexp(fabs(start), -precision / 2);
    if (probed == plain || fabs(probed - plain) <= slack || (isnan(probed) && isnan(plain)))
        return DROPS_START;
    return probed >= start + fmin(plain, 0) - slack && probed <= start + fmax(plain, 0) + slack
               ? KEEPS_START
               : TRANSFORMS_START;
}

static StartFate fate_of_integer(uint64_t plain, uint64_t start, uint64_t probed, unsigned bits)
{
    const bool merges_bits = (probed & ~(plain | start)) == 0 && (plain & start & ~probed) == 0;
    return merges_bits || probed == fpv_low_bits(plain + start, bits) || probed == (plain ^ start)
               ? KEEPS_START
               : TRANSFORMS_START;
}

static StartFate fate_of(const ProbeRun *plain, const ProbeRun *probed, size_t i)
{
    const FpvTypeInfo *type = &fpv_types[plain->start->type];
    if (type->is_float)
        return fate_of_float(fpv_array_get(plain->first_stores, i), fpv_array_get(probed->start, i),
                             fpv_array_get(probed->first_stores, i), type->precision);
    return fate_of_integer(fpv_array_bits(plain->first_stores, i), fpv_array_bits(probed->start, i),
                           fpv_array_bits(probed->first_stores, i), 8 * type->size_bytes);
}

/* Whether any data of the job shows in the buffer. */
static bool holds_data(const FpvArray *array)
{
    for (size_t i = 1; i < array->count; i++)
        if (islessgreater(fpv_array_get(array, i), fpv_array_get(array, 0)))
            return true;
    return array->count == 1 && islessgreater(fpv_array_get(array, 0), 0);
}

static bool is_updated(const ProbeRun *plain, const ProbeRun *probed, size_t i)
{
    return plain->progress[i] == STORED && probed->progress[i] == STORED && may_change(plain, i);
}

static bool transforms_start(const ProbeRun *plain, const ProbeRun *probed, bool has_data)
{
    size_t fates[FATE_COUNT] = { 0 }, count = 0;
    for (size_t i = 0; i < plain->start->count; i++) {
        /* Where zero won a maximum, other data wins over a lower start. The other elements tell. */
        const bool zero_may_have_won = has_data && fpv_array_get(plain->first_stores, i) == 0;
        if (is_updated(plain, probed, i) && !zero_may_have_won) {
            fates[fate_of(plain, probed, i)]++;
            count++;
        }
    }
    /* The maximum with a constant keeps some and drops others, as that with data does. */
    const size_t clamped = has_data ? 0 : MIN(fates[DROPS_START], fates[KEEPS_START]);
    return count > 0 && TELLING_PART * (fates[TRANSFORMS_START] + clamped) >= count;
}

/* Whether some element keeps its start and gets more than a zero: at once, or from later terms. */
static bool accumulates(const ProbeRun *plain, const ProbeRun *probed)
{
    const FpvArray *stages[][2] = { { plain->first_stores, probed->first_stores },
                                    { end_of(plain, plain->buffer), end_of(probed, plain->buffer) } };
    for (size_t i = 0; i < plain->start->count; i++)
        for (size_t k = 0; is_updated(plain, probed, i) && k < G_N_ELEMENTS(stages); k++) {
            const double added = fpv_array_get(stages[k][0], i);
            if (added != 0 &&
                fate_of_float(added, fpv_array_get(probed->start, i), fpv_array_get(stages[k][1], i),
                              fpv_types[plain->start->type].precision) == KEEPS_START)
                return true;
        }
    return false;
}

/* The first term of a running mean, y += (x - y) / 1, drops the start but for a rounding error. */
static bool cancels_start(const ProbeRun *plain, const ProbeRun *probed)
{
    const int precision = fpv_types[plain->start->type].precision;
    for (size_t i = 0; i < plain->start->count; i++) {
        const double first = fpv_array_get(plain->first_stores, i);
        const double trace = fabs(fpv_array_get(probed->first_stores, i) - first);
        if (is_updated(plain, probed, i) && first != 0 && trace > 0 &&
            trace <= ldexp(fabs(fpv_array_get(probed->start, i)), 2 - precision))
            return true;
    }
    return false;
}

static bool differ(const FpvArray *a, const FpvArray *b, size_t i)
{
    const double left = fpv_array_get(a, i), right = fpv_array_get(b, i);
    return left != right && !(isnan(left) && isnan(right));
}

static bool is_written(const ProbeRun *trial, size_t i)
{
    return trial->progress[i] == STORED || trial->progress[i] == IGNORED;
}

static bool start_shows(const ProbeRun *plain, const ProbeRun *probed)
{
    for (unsigned buffer = 0; buffer < plain->outcome->buffers->len; buffer++) {
        const FpvArray *a = end_of(plain, buffer), *b = end_of(probed, buffer);
        for (size_t i = 0; a && b && i < a->count; i++)
            if ((buffer != plain->buffer || (is_written(plain, i) && is_written(probed, i))) &&
                differ(a, b, i))
                return true;
    }
    return false;
}

/* As when all that is added is zero. */
static bool leaves_start(const ProbeRun *probed)
{
    for (size_t i = 0; i < probed->start->count; i++)
        if (probed->progress[i] == IGNORED ||
            (probed->progress[i] == STORED && differ(probed->start, probed->first_stores, i)))
            return false;
    return true;
}

/* A quantiser changes only small numbers, and a clamp only large ones. */
static bool leaves_every_start(const ProbeRun *plain)
{
    const FpvTypeInfo *type = &fpv_types[plain->start->type];
    const double scales[] = { -ldexp(1, type->min_exponent / 2), 1, -ldexp(1, type->max_exponent - 1) };
    for (size_t k = 0; k < G_N_ELEMENTS(scales); k++) {
        g_auto(ProbeRun) probed = { 0 };
        if (run_other_start(&probed, plain, scales[k]) && !leaves_start(&probed))
            return false;
    }
    return true;
}

/* A maximum keeps only the starts of one sign, so each element gets both. */
static bool uses_floats(const ProbeRun *plain, const ProbeRun *probed)
{
    g_auto(ProbeRun) negated = { 0 };
    if (accumulates(plain, probed) || cancels_start(plain, probed) ||
        !run_other_start(&negated, plain, -large_scale(plain)) || accumulates(plain, &negated))
        return false;
    return (start_shows(plain, probed) || start_shows(plain, &negated)) && !leaves_every_start(plain);
}

/* Integers that are only ever raised to 1 are flags, which are meant to start at 0. */
static bool is_table_with_gaps(const ProbeRun *plain, const ProbeRun *probed)
{
    bool has_gap = false, has_entry = false;
    for (size_t i = 0; i < plain->start->count; i++) {
        if (plain->progress[i] == STORED)
            return false;
        has_gap |= plain->progress[i] == READ && may_change(plain, i);
        has_entry |= plain->progress[i] == IGNORED && fpv_array_bits(end_of(plain, plain->buffer), i) > 1;
    }
    return has_gap && has_entry && start_shows(plain, probed);
}

bool fpv_computes_with_start(const FpvVerification *verification, unsigned buffer)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    FpvArray *initial = fpv_job_buffer(verification->job, buffer)->initial;
    const bool has_data = holds_data(fpv_outcome_buffer(run->outcome, buffer));
    g_autoptr(GPtrArray) programs = fpv_run_programs(run, NULL);
    g_auto(ProbeRun) plain = { verification, programs, buffer, .start = fpv_array_ref(initial) },
                     probed = { 0 };
    if (!programs || !run_trial(&plain))
        return false;
    /* A state that starts at rest: later steps test it. */
    if (run->recording->mark_count > 1 && has_data &&
        (memchr(plain.progress, STORED, initial->count) || !memchr(plain.progress, IGNORED, initial->count)))
        return false;
    if (!run_other_start(&probed, &plain, large_scale(&plain)))
        return false;
    if (transforms_start(&plain, &probed, has_data))
        return true;
    return !fpv_checker_use(verification->checker, buffer).has_atomics &&
           (fpv_types[initial->type].is_float ? uses_floats : is_table_with_gaps)(&plain, &probed);
}
