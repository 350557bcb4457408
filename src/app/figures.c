/* Adds what a launch wrote to the outputs of its kernel. */
#include "app/state.h"

#include "emu/access.h"

void fpv_gather(FpvArray *array, const FpvPortion *portion, const uint8_t *bytes)
{
    uint8_t *to = array->data;
    FPV_EACH_IN(const FpvSpan, span, portion->spans)
        to = mempcpy(to, bytes + span->start, span->end - span->start);
}

static FpvArray *gather_computed(const FpvPortion *portion, const uint8_t *bytes, GError **error)
{
    FpvArray *array = fpv_array_new(portion->type, 1, &(size_t){ fpv_portion_count(portion) }, error);
    if (array)
        fpv_gather(array, portion, bytes);
    return array;
}

typedef struct {
    const FpvPortion *portion;
    uint64_t launch;
} Label;

/* An index counts from where the pointer points, unless the element lies before that. */
static void relabel(FpvElementError *element, const void *context)
{
    const Label *label = context;
    const size_t size = fpv_types[label->portion->type].size_bytes;
    size_t offset = element->index * size;
    const FpvSpan *span = fpv_span_at(label->portion->spans, 0);
    for (; offset >= span->end - span->start; span++)
        offset -= span->end - span->start;
    const int64_t origin =
        MIN(label->portion->way->offset_bytes, (int64_t)fpv_span_at(label->portion->spans, 0)->start);
    element->index = (size_t)((int64_t)(span->start + offset) - origin) / size;
    element->launch = label->launch;
}

/* Any other launch's inputs depend on how those before it rounded, and its exact result with them. */
static bool has_given_inputs(const FpvAppLaunch *launch)
{
    FPV_EACH(const FpvReached, reached, launch->reached)
        if (reached->allocation->is_computed && reached->track && reached->track->read->len)
            return false;
    return true;
}

static void record_answer(const FpvApp *app, const FpvAppLaunch *launch, const char *name,
                          const FpvExact *exact)
{
    FpvFingerprint fingerprint = { .elements = exact->count };
    fpv_fingerprint_add(&fingerprint, exact, NULL, 0);
    const char *kernel = launch->kernel->row->bare_name;
    g_autofree char *label =
        g_strdup_printf("%s in %s, launch %" G_GUINT64_FORMAT, name, kernel, launch->number);
    fpv_answers_add(app->summary->result->answers, label, fpv_types[exact->type].name, 1, &fingerprint)
        ->inputs = fpv_hash_text(app->summary->inputs);
}

FpvPartFigures fpv_add_to_output(FpvOutputSum *output, FpvPiece piece)
{
    enum { PIECE_ELEMENTS = 1 << 12 };
    const FpvArray *computed = piece.computed;
    g_autoptr(FpvExact) nearest = piece.exact->ties ? fpv_exact_new_nearest(piece.exact, computed) : NULL;
    double errors[PIECE_ELEMENTS];
    piece.exact = nearest ? nearest : piece.exact;
    for (piece.first = 0; piece.first < computed->count; piece.first += PIECE_ELEMENTS) {
        piece.count = MIN(computed->count - piece.first, PIECE_ELEMENTS);
        fpv_tally_add(output->tally, errors, piece);
    }
    XXH3_128bits_update(output->hash, computed->data, fpv_array_size_bytes(computed));
    return fpv_tally_end_part(output->tally);
}

FpvOutputSum *fpv_measure_portion(FpvApp *app, FpvAppLaunch *launch, const FpvPortion *portion,
                                  const FpvArray *computed, const FpvExact *exact)
{
    FpvKernelRow *row = launch->kernel->row;
    FpvOutputSum *output = fpv_summary_output(
        app->summary, row, (FpvOutputSum){ portion->way->name, portion->type, .run = app->run });
    const FpvPartFigures figures =
        fpv_add_to_output(output, (FpvPiece){ computed, exact, .relabel = relabel,
                                              .context = &(Label){ portion, launch->number } });
    if (app->of_all_builds->with_answers && app->run == 0 && !output->launches && has_given_inputs(launch))
        record_answer(app, launch, portion->way->name, exact);
    if (!output->launches || fpv_compare_figures(&app->verify.limits, &figures, &output->worst) > 0) {
        output->worst = figures;
        output->worst_launch = launch->number;
    }
    output->launches += output->last_launch != launch->number;
    output->last_launch = launch->number;
    output->missed_zero_scaled_ulp = MAX(output->missed_zero_scaled_ulp, figures.missed_zero_scaled_ulp);
    fpv_figures_widen(&launch->figures, &figures);
    fpv_figures_widen(&row->worst, &figures);
    row->has_floats |= fpv_types[portion->type].is_float;
    return output;
}

void fpv_add_other_orders(FpvAppLaunch *launch, FpvOutputSum *sum, FpvNoise noise, const FpvWorstOrder *worst)
{
    fpv_figures_widen(&launch->figures, &(FpvPartFigures){ worst->max_ulp, worst->max_scaled_ulp,
                                                           .wrong = worst->non_finite + worst->differing,
                                                           .violations = worst->violations });
    const FpvNoise a = sum->noise, b = noise;
    sum->noise = (FpvNoise){ MAX(a.runs, b.runs), MAX(a.max_ulp, b.max_ulp), MAX(a.p99, b.p99),
                             MAX(a.mean_ulp, b.mean_ulp), MAX(a.max_scaled_ulp, b.max_scaled_ulp) };
    fpv_worst_order_add(&sum->worst_order, &(FpvStats){ .max_ulp = worst->max_ulp,
                                                        .max_scaled_ulp = worst->max_scaled_ulp,
                                                        .max_absolute = worst->max_absolute,
                                                        .missed_zeros = worst->missed_zeros,
                                                        .non_finite = worst->non_finite,
                                                        .differing = worst->differing,
                                                        .violations = worst->violations });
}

static FpvExact *gather_exact(const FpvPortion *portion, const FpvExact *whole, size_t count, GError **error)
{
    const size_t size = fpv_types[portion->type].size_bytes;
    FpvExact *exact = fpv_exact_new(portion->type, count, error);
    size_t slot = 0;
    FPV_EACH_IN(const FpvSpan, span, portion->spans)
        for (size_t index = span->start / size; exact && index < span->end / size; index++)
            fpv_exact_copy_element(exact, slot++, whole, index);
    return exact;
}

/* Unoptimised code stores the whole of a struct, where a build leaves the fields that stay as they were. */
static void drop_unchanged(GArray *spans, const FpvReached *reached, const FpvArray *computed,
                           const FpvExact *exact)
{
    const size_t size = fpv_types[exact->type].size_bytes;
    g_autoptr(GArray) unwritten = g_array_copy(spans), unchanged = fpv_spans_new();
    if (reached->track)
        fpv_spans_remove(unwritten, reached->track->written);
    FPV_EACH_IN(const FpvSpan, span, unwritten)
        for (size_t i = fpv_align_up(span->start, size) / size; i < span->end / size; i++) {
            const FpvElementError element = fpv_measure_element(computed, exact, i);
            if (element.verdict == FPV_VERDICT_MEASURED ? element.error_ulps == 0
                                                        : exact->state[i] == FPV_EXACT_INPUT_NAN)
                fpv_spans_append(unchanged, i * size, (i + 1) * size);
        }
    fpv_spans_remove(spans, unchanged);
}

bool fpv_measure_buffer(FpvApp *app, FpvAppLaunch *launch, const FpvReached *reached,
                        const FpvArray *computed, const FpvExact *exact, const FpvOutputResult *whole,
                        GError **error)
{
    const size_t size = fpv_types[exact->type].size_bytes;
    g_autoptr(GArray) spans = fpv_spans_new(), portions = fpv_portions_new();
    for (size_t first = 0, end = 0; first < exact->count; first = end + 1) {
        const uint8_t *gap = memchr(exact->state + first, FPV_EXACT_SKIPPED, exact->count - first);
        end = gap ? (size_t)(gap - exact->state) : exact->count;
        if (end > first)
            fpv_spans_append(spans, first * size, end * size);
    }
    drop_unchanged(spans, reached, computed, exact);
    fpv_add_portions(portions, reached, exact->type, spans);
    FPV_EACH_IN(const FpvPortion, portion, portions) {
        const bool is_all = fpv_spans_bytes(portion->spans) == exact->count * size;
        g_autoptr(FpvArray) own = is_all ? NULL : gather_computed(portion, computed->data, error);
        g_autoptr(FpvExact) own_exact = own ? gather_exact(portion, exact, own->count, error) : NULL;
        if (!is_all && !own_exact)
            return false;
        FpvOutputSum *sum =
            fpv_measure_portion(app, launch, portion, is_all ? computed : own, is_all ? exact : own_exact);
        if (whole)
            fpv_add_other_orders(launch, sum, whole->noise, &whole->worst_order);
    }
    return true;
}

bool fpv_leave_undecided(FpvApp *app, FpvAppLaunch *launch, const char *reason, GError **error)
{
    const char *name = launch->kernel->row->bare_name;
    const FpvMirror *mirror = &app->mirrors[FPV_MIRROR_BUILD];
    FPV_EACH(const FpvReached, reached, launch->reached)
        FPV_EACH_IN(const FpvPortion, portion, reached->portions) {
            g_autoptr(FpvArray) computed =
                gather_computed(portion, fpv_mirror_bytes(mirror, reached->allocation), error);
            g_autoptr(FpvExact) exact =
                computed ? fpv_exact_new(portion->type, computed->count, error) : NULL;
            if (!exact)
                return false;
            memset(exact->state, FPV_EXACT_UNDECIDED, exact->count);
            fpv_measure_portion(app, launch, portion, computed, exact);
        }
    g_autofree char *text = g_strdup_printf("What %s writes is undecided, since %s.", name, reason);
    fpv_add_remark(app->summary->result->warnings, text);
    return true;
}
