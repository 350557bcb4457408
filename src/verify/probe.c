/* The job's first step runs twice: as it is, and with other values in the buffer. Where an element is read
 * and then stored, the first store tells what became of its start. An accumulator leaves it, drops it, or
 * adds the same to it both times; what is done to the total afterwards does not matter. */
#include "verify/probe.h"

#include "emu/access.h"
#include "emu/regions.h"

enum { MOST_BLOCKS = 64, TELLING_PART = 4 };

typedef enum { UNTOUCHED, READ, STORED, IGNORED } Progress;

typedef struct {
    unsigned buffer;
    const FpvArray *start;
    FpvArray *first_stores;
    uint8_t *progress; /* Progress, by element */
} Trial;

static void trial_clear(Trial *trial)
{
    fpv_array_unref(trial->first_stores);
    g_free(trial->progress);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

static void moved(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const Trial *trial = warp->block->machine->extra;
    if (!access->region || access->region->space != FPV_SPACE_GLOBAL ||
        access->region->buffer != (int)trial->buffer)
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

static bool begin_run(void *context, FpvMachine *machine, G_GNUC_UNUSED GError **error)
{
    const Trial *trial = machine->extra = context;
    memcpy(fpv_storage_region(machine, trial->buffer)->data, trial->start->data,
           fpv_array_size_bytes(trial->start));
    return true;
}

static bool bind(G_GNUC_UNUSED void *context, G_GNUC_UNUSED FpvMachine *machine, FpvCode *code,
                 G_GNUC_UNUSED GError **error)
{
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++)
        if (step->instruction->opcode == FPV_OP_LD || step->instruction->opcode == FPV_OP_ST)
            step->moved = moved;
    return true;
}

/* A few blocks tell as much as all, unless others wait for them or read what they write. */
static bool wants_block(G_GNUC_UNUSED void *context, const FpvMachine *machine, uint64_t number)
{
    const uint64_t blocks = fpv_launch_block_count(fpv_job_launch(machine->job, machine->launch));
    return machine->launch + 1 < machine->job->launches->len || machine->options->run.blocks ||
           machine->codes[machine->launch]->blocks_interact || number % (blocks / MOST_BLOCKS | 1) == 0;
}

static bool run_trial(Trial *trial, const FpvVerification *verification, const GPtrArray *programs)
{
    FpvJob first_step = *verification->job;
    first_step.steps = 1;
    trial->progress = g_try_malloc0(trial->start->count + 1);
    trial->first_stores = fpv_array_new_like(trial->start->type, trial->start, NULL);
    if (!trial->progress || !trial->first_stores)
        return false;
    const FpvExtension extension = { trial, .begin_run = begin_run, .bind = bind,
                                     .wants_block = wants_block };
    const FpvEmuOptions how = { .run = fpv_verification_run_options(verification),
                                .one_block_at_a_time = true,
                                .extension = &extension };
    g_autoptr(FpvOutcome) outcome =
        fpv_emu_run(&first_step, (const FpvProgram *const *)programs->pdata, &how, NULL);
    return outcome != NULL;
}

/* Floats of both signs, large enough that the rounding of a sum hides little of them. Integers are small,
 * since they may count or index something. */
static FpvArray *other_start(const FpvBuffer *buffer, const Trial *plain)
{
    enum { SPREAD = 7 };
    const FpvTypeInfo *type = &fpv_types[buffer->initial->type];
    FpvArray *start = fpv_array_copy(buffer->initial, NULL);
    double scale = 1;
    for (size_t i = 0; type->is_float && i < buffer->initial->count; i++)
        if (plain->progress[i] == STORED && isfinite(fpv_array_get(plain->first_stores, i)))
            scale = fmax(scale, fabs(fpv_array_get(plain->first_stores, i)));
    scale = fmin(ldexp(scale, type->precision / 3), ldexp(1, type->max_exponent - 2));
    const size_t set_bytes = fpv_array_size_bytes(buffer->initial) - buffer->unset_bytes;
    for (size_t i = (set_bytes + type->size_bytes - 1) / type->size_bytes; start && i < start->count; i++) {
        const double place = (double)(i % SPREAD);
        const double sign = __builtin_parityl(i) ? -1 : 1;
        fpv_array_set(start, i, type->is_float ? sign * scale * (1 + place / SPREAD) : 3 + 2 * place);
    }
    return start;
}

typedef enum { DROPS_START, KEEPS_START, TRANSFORMS_START, FATE_COUNT } Fate;

/* `plain` was stored over zero, and `probed` over `start`. Terms may be absorbed, wholly or in part. */
static Fate fate_of_float(double plain, double start, double probed, int precision)
{
    const double slack = ldexp(fabs(start), -precision / 2);
    if (probed == plain || fabs(probed - plain) <= slack || (isnan(probed) && isnan(plain)))
        return DROPS_START;
    return probed >= start + fmin(plain, 0) - slack && probed <= start + fmax(plain, 0) + slack
               ? KEEPS_START
               : TRANSFORMS_START;
}

static Fate fate_of_integer(uint64_t plain, uint64_t start, uint64_t probed, unsigned bits)
{
    const bool merges_bits = (probed & ~(plain | start)) == 0 && (plain & start & ~probed) == 0;
    return merges_bits || probed == fpv_low_bits(plain + start, bits) || probed == (plain ^ start)
               ? KEEPS_START
               : TRANSFORMS_START;
}

static Fate fate_of(const Trial *plain, const Trial *probed, size_t i)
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

bool fpv_computes_in_place(const FpvVerification *verification, unsigned buffer)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    const FpvBuffer *declared = fpv_job_buffer(verification->job, buffer);
    const bool has_data = holds_data(fpv_outcome_buffer(run->outcome, run->job, buffer));
    if (verification->job->steps > 1 && has_data) /* a state that starts at rest: later steps test it */
        return false;
    g_autoptr(GPtrArray) programs = fpv_run_programs(run, NULL);
    g_auto(Trial) plain = { .buffer = buffer, .start = declared->initial };
    if (!programs || !run_trial(&plain, verification, programs))
        return false;
    g_autoptr(FpvArray) start = other_start(declared, &plain);
    g_auto(Trial) probed = { .buffer = buffer, .start = start };
    if (!start || !run_trial(&probed, verification, programs))
        return false;
    size_t fates[FATE_COUNT] = { 0 }, count = 0;
    for (size_t i = 0; i < start->count; i++) {
        /* Where zero won a maximum, other data wins over a lower start. The other elements tell. */
        const bool zero_may_have_won = has_data && fpv_array_get(plain.first_stores, i) == 0;
        if (plain.progress[i] == STORED && probed.progress[i] == STORED && !zero_may_have_won &&
            fpv_array_bits(start, i) != fpv_array_bits(declared->initial, i)) {
            fates[fate_of(&plain, &probed, i)]++;
            count++;
        }
    }
    /* The maximum with a constant keeps some and drops others, as that with data does. */
    const size_t clamped = has_data ? 0 : MIN(fates[DROPS_START], fates[KEEPS_START]);
    return count > 0 && TELLING_PART * (fates[TRANSFORMS_START] + clamped) >= count;
}
