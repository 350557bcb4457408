/* One launch of an application, as a job. */
#include "app/state.h"

#include "emu/access.h"

unsigned fpv_pass_count(const FpvAppLaunch *launch)
{
    unsigned count = 1;
    FPV_EACH(const FpvReached, reached, launch->reached)
        while (fpv_portion_type(reached, count) != FPV_TYPE_COUNT)
            count++;
    return count;
}

FpvArray *fpv_typed_zeros(size_t size_bytes, FpvType type, GError **error)
{
    const size_t size = fpv_types[type].size_bytes, count = (size_bytes + size - 1) / size;
    return fpv_array_new(type, 1, &count, error);
}

static void mark(FpvArray *judged, FpvType type, const GArray *spans, bool is_judged)
{
    const size_t size = fpv_types[type].size_bytes;
    FPV_EACH_IN(const FpvSpan, span, spans)
        memset((uint8_t *)judged->data + span->start / size, is_judged,
               (span->end + size - 1) / size - span->start / size);
}

/* The first pass also has what only the exact run writes, as far as that is of its type. In the heap that may
 * be scratch. */
static bool choose_judged(FpvBuffer *buffer, const FpvReached *reached, unsigned pass, GError **error)
{
    const FpvType type = buffer->initial->type;
    const bool is_mixed = reached->portions->len && fpv_has_mixed_layout(reached);
    const bool takes_more = pass == 0 && !reached->allotments;
    if (takes_more && !is_mixed && !reached->unjudged && fpv_portion_type(reached, 1) == FPV_TYPE_COUNT)
        return true;
    if (!(buffer->judged = fpv_array_new_like(FPV_U8, buffer->initial, error)))
        return false;
    for (size_t i = 0; takes_more && i < buffer->judged->count; i++)
        fpv_array_set_bits(buffer->judged, i,
                           !is_mixed || fpv_is_declared_as(reached, i * fpv_types[type].size_bytes, type));
    if (reached->unjudged)
        mark(buffer->judged, type, reached->unjudged, false);
    for (int is_own = false; is_own <= true; is_own++)
        FPV_EACH_IN(const FpvPortion, portion, reached->portions)
            if ((portion->type == fpv_portion_type(reached, pass)) == is_own)
                mark(buffer->judged, type, portion->spans, is_own);
    return true;
}

/* That of the way by which it is written, if it is. */
static char *distinct_name(GHashTable *taken, const FpvReached *reached)
{
    const char *name = (reached->portions->len ? g_array_index(reached->portions, FpvPortion, 0).way
                                               : &g_array_index(reached->ways, FpvWay, 0))
                           ->name;
    const unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(taken, name)) + 1;
    g_hash_table_insert(taken, (void *)name, GUINT_TO_POINTER(count));
    return count == 1 ? g_strdup(name) : g_strdup_printf("%s#%u", name, count);
}

static bool add_buffer(FpvJob *job, const FpvReached *reached, const char *name, unsigned pass,
                       GError **error)
{
    const FpvAllocation *allocation = reached->allocation;
    const FpvType type = fpv_portion_type(reached, pass);
    g_autoptr(FpvArray) initial =
        fpv_typed_zeros(reached->size_bytes, type == FPV_TYPE_COUNT ? reached->type : type, error);
    if (!initial)
        return false;
    if (allocation->bytes)
        memcpy(initial->data, allocation->bytes, reached->size_bytes);
    const bool is_output = type != FPV_TYPE_COUNT && reached->portions->len;
    FpvBuffer *buffer =
        fpv_job_buffer(job, fpv_job_add_buffer(job, name, is_output ? FPV_ROLE_INOUT : FPV_ROLE_IN, initial));
    buffer->variable = g_strdup(allocation->variable);
    buffer->address = allocation->address;
    buffer->is_constant = allocation->is_constant;
    buffer->allotments = reached->allotments ? g_bytes_ref(reached->allotments) : NULL;
    buffer->is_freed = !allocation->bytes;
    return choose_judged(buffer, reached, pass, error);
}

static bool describe_word(FpvField *field, uint64_t word, const FpvAppLaunch *launch, const FpvApp *app)
{
    const FpvAppView *view = fpv_memory_view(app->memory, word);
    const FpvAllocation *allocation = view ? view->allocation : fpv_memory_near(app->memory, word);
    if (!allocation || (view && !allocation->bytes))
        return false;
    *field = (FpvField){ view ? FPV_FIELD_VIEW : FPV_FIELD_POINTER, field->offset_bytes, FPV_U64, sizeof word,
                         .target = { (unsigned)fpv_find_reached(launch, allocation),
                                     view ? view->view.start.offset_bytes : word - allocation->address } };
    FPV_EACH(const FpvAppView, other, launch->views) {
        if (other == view)
            break;
        field->view += view && other->allocation->bytes;
    }
    return true;
}

/* A GPU has its own handles and its own variables, so those must be fields. So are the scalars that are
 * declared. */
static void add_fields(FpvArgument *argument, const FpvParameter *parameter, const FpvAppLaunch *launch,
                       const FpvApp *app)
{
    argument->is_struct = parameter->is_aggregate;
    for (size_t at = 0, size = 1; at < parameter->size_bytes; at += size) {
        const uint8_t kind = launch->kernel->kinds->data[parameter->offset_bytes + at];
        const bool is_word = (parameter->offset_bytes + at) % sizeof(uint64_t) == 0 &&
                             at + sizeof(uint64_t) <= parameter->size_bytes;
        const uint64_t word = is_word ? fpv_read_bytes(argument->bytes->data + at, sizeof word) : 0;
        const FpvType type = kind < FPV_TYPE_COUNT                                           ? kind
                             : is_word && (kind == FPV_BYTE_ADDRESS || !argument->is_struct) ? FPV_U64
                             : argument->is_struct                                           ? FPV_U8
                                                   : parameter->type;
        FpvField field = { kind == FPV_BYTE_ADDRESS && !word ? FPV_FIELD_NULL : FPV_FIELD_SCALAR, at, type,
                           .align_bytes = fpv_types[type].size_bytes };
        const bool has_target = is_word && describe_word(&field, word, launch, app);
        size = field.align_bytes;
        if ((has_target || kind != FPV_BYTE_PADDING) && at + size <= parameter->size_bytes)
            g_array_append_val(argument->fields, field);
    }
}

FpvJob *fpv_launch_job(const FpvAppLaunch *launch, unsigned pass, const FpvApp *app, GError **error)
{
    g_autoptr(FpvJob) job = fpv_job_new();
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    FPV_EACH(const FpvReached, reached, launch->reached) {
        g_autofree char *name = distinct_name(names, reached);
        if (!add_buffer(job, reached, name, pass, error))
            return NULL;
    }
    FPV_EACH(const FpvAppView, known, launch->views) {
        FpvView view = known->view;
        view.start.allocation = (unsigned)fpv_find_reached(launch, known->allocation);
        if (known->allocation->bytes)
            g_array_append_val(job->views, view);
    }
    FpvLaunch *described = fpv_launch_copy(launch->kernel->launch);
    g_ptr_array_add(job->launches, described);
    const GArray *parameters = launch->kernel->programs[FPV_MIRROR_BUILD]->parameters;
    for (unsigned i = 0; i < parameters->len; i++)
        add_fields(described->arguments->pdata[i], &g_array_index(parameters, FpvParameter, i), launch, app);
    return g_steal_pointer(&job);
}

FpvVerification *fpv_verify_launch(const FpvJob *job, const FpvAppKernel *kernel,
                                   const FpvCompilation *compiled, const FpvVerifyOptions *options,
                                   GError **error)
{
    return fpv_verify(&(FpvTask){ *kernel->code->source, &job, 1, .reference = fpv_derived_reference,
                                  .compiled = compiled },
                      options, error);
}
