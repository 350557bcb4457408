/* The error that device memory carries from launch to launch.
 *
 * The run is recorded, and the reference replays it with real values that last. What the host reads back is
 * copied aside in the recording, and measured there at the end. What it writes or passes is an input. */
#include "app/state.h"

#include "base/clock.h"
#include "emu/heap.h"

#include <inttypes.h>

/* Bytes that one output of one kernel left. */
typedef struct {
    FpvKernelRow *kernel;
    const char *name;
    FpvType type;
    uint64_t launch;
    GArray *spans;
    bool is_of_library; /* none of the program's own kernels has had a say in them */
} Origin;

/* An allocation in the recording. */
struct FpvCarried {
    unsigned number, call; /* the second is where it is allocated */
    size_t size_bytes;
    bool is_typed;
    bool has_own_work; /* one of the program's own kernels has had a say in some of it */
    Origin origin;
    GPtrArray *readings; /* Reading */
};
typedef struct FpvCarried Carried;

/* The last that the host read of each byte from one origin. */
typedef struct {
    unsigned number;
    Origin origin;
    FpvArray *computed;
} Reading;

struct FpvCarry {
    FpvRecording *recording;
    unsigned allocation_count;
    GPtrArray *carried;  /* Carried */
    GPtrArray *programs; /* the exact ones, by the recording's numbers */
    GHashTable *views;   /* the handles that it has made */
    GHashTable *blocks;  /* by 64 bits of digest: FpvArray, so that equal data is kept once */
    uint64_t inputs;     /* that the host wrote after the first launch */
    bool has_heap;
    char *obstacle;
};

static void free_reading(void *element)
{
    Reading *reading = element;
    g_array_unref(reading->origin.spans);
    fpv_array_unref(reading->computed);
    g_free(reading);
}

static void free_carried(void *element)
{
    Carried *carried = element;
    g_array_unref(carried->origin.spans);
    g_ptr_array_unref(carried->readings);
    g_free(carried);
}

FpvCarry *fpv_carry_new(void)
{
    const FpvCarry carry = { fpv_recording_new(), .carried = g_ptr_array_new_with_free_func(free_carried),
                             .programs = g_ptr_array_new(), .views = g_hash_table_new(NULL, NULL),
                             .blocks = g_hash_table_new(NULL, NULL) };
    return g_memdup2(&carry, sizeof carry);
}

void fpv_carry_free(FpvCarry *carry)
{
    fpv_recording_free(carry->recording);
    g_ptr_array_unref(carry->carried);
    g_ptr_array_unref(carry->programs);
    g_hash_table_unref(carry->views);
    g_hash_table_unref(carry->blocks);
    g_free(carry->obstacle);
    g_free(carry);
}

static void give_up(FpvCarry *carry, const char *reason)
{
    carry->obstacle = carry->obstacle ? carry->obstacle : g_strdup(reason);
}

static bool is_recording(const FpvCarry *carry)
{
    return carry && !carry->obstacle;
}

/* The replay has a heap of its own, with other addresses. */
static void check_host_data(FpvCarry *carry, const uint8_t *bytes, size_t size_bytes)
{
    if (carry->has_heap && fpv_holds_word(bytes, size_bytes, fpv_is_heap_address))
        give_up(carry, "the host passes on an address that a kernel got from malloc or new");
}

static FpvArray *zeros_for(FpvCarry *carry, size_t size_bytes, FpvType type)
{
    FpvArray *zeros = fpv_typed_zeros(size_bytes, type, NULL);
    if (!zeros)
        give_up(carry, "an allocation is too large");
    return zeros ? zeros : fpv_array_new(type, 0, NULL, NULL);
}

static unsigned allocate(FpvCarry *carry, FpvBuffer buffer, size_t size_bytes, FpvType type)
{
    g_autoptr(FpvArray) zeros = buffer.initial = zeros_for(carry, size_bytes, type);
    fpv_recording_add(carry->recording, &(FpvCall){ FPV_CALL_ALLOCATE, .buffer = &buffer });
    return carry->allocation_count++;
}

static Carried *find(FpvCarry *carry, FpvAllocation *allocation)
{
    if (allocation->carried)
        return allocation->carried;
    const unsigned call = carry->recording->calls->len;
    const FpvBuffer buffer = { (char *)"memory", FPV_ROLE_OUT, .address = allocation->address,
                               .is_constant = allocation->is_constant };
    const Carried carried = { allocate(carry, buffer, allocation->size_bytes, fpv_word_type(allocation)),
                              call, allocation->size_bytes, .origin.spans = fpv_spans_new(),
                              .readings = g_ptr_array_new_with_free_func(free_reading) };
    g_ptr_array_add(carry->carried, allocation->carried = g_memdup2(&carried, sizeof carried));
    return allocation->carried;
}

static void record_write(FpvCarry *carry, const FpvAllocation *allocation, FpvSpan span)
{
    const size_t size_bytes = span.end - span.start;
    const uint8_t *bytes = allocation->bytes + span.start;
    check_host_data(carry, bytes, size_bytes);
    void *key = GSIZE_TO_POINTER(XXH3_64bits(bytes, size_bytes));
    FpvArray *known = g_hash_table_lookup(carry->blocks, key);
    const bool is_known = known && known->count == size_bytes && memcmp(known->data, bytes, size_bytes) == 0;
    g_autoptr(FpvArray) data =
        is_known ? fpv_array_ref(known) : fpv_array_new_from_data(FPV_U8, 1, &size_bytes, bytes, NULL);
    if (!data) {
        give_up(carry, "the host writes too much at once");
        return;
    }
    g_hash_table_insert(carry->blocks, key, data);
    fpv_recording_add(
        carry->recording,
        &(FpvCall){ FPV_CALL_WRITE, .to = { allocation->carried->number, span.start }, .data = data });
}

/* Writes to mapped memory are known by the bytes that changed, which may be only some of a value's. */
void fpv_carry_write(FpvCarry *carry, FpvAllocation *allocation, const GArray *spans)
{
    if (!is_recording(carry))
        return;
    Carried *carried = find(carry, allocation);
    const size_t unit = !allocation->mapping     ? 1
                        : carried->origin.kernel ? fpv_types[carried->origin.type].size_bytes
                                                 : sizeof(double);
    g_autoptr(GArray) whole = fpv_spans_new();
    FPV_EACH_IN(const FpvSpan, span, spans)
        fpv_spans_append(whole, span->start / unit * unit,
                         MIN(fpv_align_up(span->end, unit), allocation->size_bytes));
    FPV_EACH_IN(const FpvSpan, span, whole)
        record_write(carry, allocation, *span);
    fpv_spans_remove(carried->origin.spans, whole);
    carry->inputs += carry->recording->launch_count > 0;
}

static void set_origin(Carried *carried, Origin origin)
{
    Origin *own = &carried->origin;
    if (own->type != origin.type)
        g_array_set_size(own->spans, 0);
    fpv_spans_add(own->spans, origin.spans);
    origin.spans = own->spans;
    *own = origin;
}

void fpv_carry_copy(FpvCarry *carry, FpvAllocation *to, size_t to_offset, FpvAllocation *from, FpvSpan span)
{
    if (!is_recording(carry))
        return;
    Carried *target = find(carry, to), *source = find(carry, from);
    g_autoptr(GArray) written = fpv_spans_of(to_offset, to_offset + span.end - span.start),
                      read = fpv_spans_of(span.start, span.end);
    if (to == from && fpv_spans_meet(written, read) != SIZE_MAX) {
        fpv_carry_write(carry, to, written);
        return;
    }
    fpv_recording_add(carry->recording, &(FpvCall){ FPV_CALL_COPY, .to = { target->number, to_offset },
                                                    .from = { source->number, span.start },
                                                    .size_bytes = span.end - span.start });
    g_autoptr(GArray) moved = fpv_spans_common(source->origin.spans, read);
    Origin origin = source->origin;
    target->has_own_work |= source->has_own_work;
    fpv_spans_remove(target->origin.spans, written);
    if (!moved->len || (to_offset - span.start) % fpv_types[origin.type].size_bytes)
        return;
    FPV_EACH_IN(FpvSpan, each, moved)
        *each = (FpvSpan){ each->start + to_offset - span.start, each->end + to_offset - span.start };
    origin.spans = moved;
    set_origin(target, origin);
}

static bool has_own_work(const FpvAppLaunch *launch)
{
    FPV_EACH(const FpvReached, reached, launch->reached)
        if (reached->track && reached->track->read->len && reached->allocation->carried &&
            reached->allocation->carried->has_own_work)
            return true;
    return !launch->kernel->code->is_library;
}

/* The first float that an allocation is taken for is its type from the start. */
static void note_reached(FpvCarry *carry, const FpvAppLaunch *launch, const FpvReached *reached)
{
    Carried *carried = find(carry, reached->allocation);
    if (!carried->is_typed && fpv_types[reached->type].is_float) {
        FpvBuffer *buffer = g_array_index(carry->recording->calls, FpvCall, carried->call).buffer;
        fpv_array_unref(buffer->initial);
        buffer->initial = zeros_for(carry, carried->size_bytes, reached->type);
        carried->is_typed = true;
    }
    if (reached->track)
        fpv_spans_remove(carried->origin.spans, reached->track->written);
    carried->has_own_work |= reached->portions->len && has_own_work(launch);
    FPV_EACH_IN(const FpvPortion, portion, reached->portions)
        if (portion->type == reached->type)
            set_origin(carried,
                       (Origin){ launch->kernel->row, portion->way->name, portion->type, launch->number,
                                 portion->spans, .is_of_library = !carried->has_own_work });
}

void fpv_carry_launch(FpvCarry *carry, const FpvAppLaunch *launch)
{
    const FpvProgram *program = launch->kernel->programs[FPV_MIRROR_EXACT];
    if (carry && !program)
        give_up(carry, launch->kernel->why_no_exact);
    if (!is_recording(carry))
        return;
    check_host_data(carry, launch->parameters, launch->kernel->kinds->len);
    carry->has_heap |= launch->kernel->uses_heap;
    FPV_EACH(const FpvReached, reached, launch->reached)
        if (reached->allocation->bytes && !reached->allotments)
            note_reached(carry, launch, reached);
    FPV_EACH(const FpvAppView, known, launch->views) {
        FpvView view = known->view;
        if (!known->allocation->bytes || !g_hash_table_add(carry->views, GSIZE_TO_POINTER(view.handle)))
            continue;
        view.start.allocation = known->allocation->carried->number;
        fpv_recording_add(carry->recording, &(FpvCall){ FPV_CALL_MAKE_VIEW, .view = &view });
    }
    unsigned kernel = carry->programs->len;
    if (!g_ptr_array_find(carry->programs, program, &kernel))
        g_ptr_array_add(carry->programs, (void *)program);
    fpv_recording_add(carry->recording,
                      &(FpvCall){ FPV_CALL_LAUNCH, .kernel = kernel, .launch = launch->kernel->launch });
    fpv_recording_add(carry->recording, &(FpvCall){ .kind = FPV_CALL_MARK });
}

static Reading *find_reading(FpvCarry *carry, Carried *carried)
{
    const Origin *origin = &carried->origin;
    FPV_EACH(Reading, reading, carried->readings)
        if (reading->origin.kernel == origin->kernel && reading->origin.name == origin->name &&
            reading->origin.type == origin->type)
            return reading;
    Reading reading = { allocate(carry, (FpvBuffer){ (char *)origin->name, .role = FPV_ROLE_OUT },
                                 carried->size_bytes, origin->type),
                        *origin, zeros_for(carry, carried->size_bytes, origin->type) };
    reading.origin.spans = fpv_spans_new();
    g_ptr_array_add(carried->readings, g_memdup2(&reading, sizeof reading));
    return carried->readings->pdata[carried->readings->len - 1];
}

void fpv_carry_read(FpvCarry *carry, FpvAllocation *allocation, const GArray *spans)
{
    Carried *carried = is_recording(carry) ? allocation->carried : NULL;
    g_autoptr(GArray) results = carried ? fpv_spans_common(carried->origin.spans, spans) : NULL;
    if (!results || !results->len)
        return;
    Reading *reading = find_reading(carry, carried);
    FPV_EACH_IN(const FpvSpan, span, results) {
        if (!is_recording(carry))
            return;
        fpv_recording_add(carry->recording, &(FpvCall){ FPV_CALL_COPY, .to = { reading->number, span->start },
                                                        .from = { carried->number, span->start },
                                                        .size_bytes = span->end - span->start });
        memcpy((uint8_t *)reading->computed->data + span->start, allocation->bytes + span->start,
               span->end - span->start);
    }
    fpv_spans_add(reading->origin.spans, results);
    reading->origin.launch = carried->origin.launch;
    reading->origin.is_of_library &= carried->origin.is_of_library;
}

/* The host reads mapped memory unseen, and is taken to read it last of all. */
void fpv_carry_release(FpvCarry *carry, FpvAllocation *allocation)
{
    Carried *carried = is_recording(carry) ? allocation->carried : NULL;
    if (!carried)
        return;
    if (allocation->mapping)
        fpv_carry_read(carry, allocation, carried->origin.spans);
    fpv_recording_add(carry->recording,
                      &(FpvCall){ FPV_CALL_RELEASE, .to = { .allocation = carried->number } });
}

static void label(FpvElementError *element, const void *reading)
{
    element->launch = ((const Reading *)reading)->origin.launch;
}

static void measure(FpvApp *app, const Reading *reading, FpvExact *exact)
{
    const Origin *origin = &reading->origin;
    const size_t size = fpv_types[origin->type].size_bytes;
    size_t judged_to = 0;
    FPV_EACH_IN(const FpvSpan, span, origin->spans) {
        const size_t first = MAX(fpv_align_up(span->start, size) / size, judged_to);
        memset(exact->state + judged_to, FPV_EXACT_SKIPPED, first - judged_to);
        judged_to = MAX(span->end / size, first);
    }
    memset(exact->state + judged_to, FPV_EXACT_SKIPPED, exact->count - judged_to);
    FpvOutputSum *output =
        fpv_summary_output(app->summary, origin->kernel,
                           (FpvOutputSum){ origin->name, origin->type, true, true, .run = app->run });
    output->is_of_library &= origin->is_of_library;
    const FpvPartFigures figures = fpv_add_to_output(
        output, (FpvPiece){ reading->computed, exact, .relabel = label, .context = reading });
    output->launches = app->carry->recording->launch_count;
    output->worst_launch = origin->launch;
    if (figures.wrong && exact->integers)
        fpv_strings_add(app->summary->result->warnings,
                        "With carried values the host would have read other integers from %s, so its later "
                        "launches may not fit them.",
                        origin->name);
}

bool fpv_carry_measure(FpvApp *app, GError **error)
{
    FpvCarry *carry = app->carry;
    FpvResult *result = app->summary->result;
    result->program.carries = true;
    FPV_EACH(FpvAllocation, allocation, app->memory->all)
        if (allocation->bytes)
            fpv_app_release(app, allocation);
    if (carry->obstacle)
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "--carry cannot follow this program: %s",
                        carry->obstacle);
    const gint64 start = g_get_monotonic_time();
    const FpvExactOptions options = { app->verify.truth,
                                      { app->verify.threads, app->verify.progress,
                                        .max_instructions = app->verify.max_instructions },
                                      .unchecked = !result->findings->len };
    g_autoptr(FpvExactRun) run =
        fpv_reference_run(&fpv_derived_reference, carry->recording,
                          (const FpvProgram *const *)carry->programs->pdata, &options, error);
    result->seconds.reference += fpv_seconds_since(start);
    if (!run) {
        g_prefix_error(error, "with --carry: ");
        return false;
    }
    unsigned count = 0;
    FPV_EACH(const Carried, carried, carry->carried)
        FPV_EACH(const Reading, reading, carried->readings) {
            measure(app, reading, run->buffers->pdata[reading->number]);
            count++;
        }
    if (fpv_exact_run_undecided(run))
        fpv_add_placed_remarks(result->warnings, run->outcome->doubts);
    if (!count)
        fpv_strings_add(
            result->warnings,
            "The host reads back nothing that a kernel wrote, so there is no carried error to measure.");
    else if (app->run == 0 && carry->inputs == 0)
        fpv_strings_add(result->notes,
                        "Carried error is that of what the host last read. Arguments count as exact.");
    else if (app->run == 0)
        fpv_strings_add(result->notes,
                        "Carried error is that of what the host last read. Arguments count as exact, "
                        "and so does the data of the %" PRIu64
                        " %s that the host made after the first launch.",
                        carry->inputs, carry->inputs == 1 ? "write" : "writes");
    return true;
}
