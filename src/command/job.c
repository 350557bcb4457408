/* The job of `run`, with its buffers read or generated. */
#include "job/job.h"
#include "array/generate.h"
#include "command/pipeline.h"

enum { MAX_ARGUMENT_BYTES = 32764 }; /* CUDA's limit for all of a kernel's parameters */

/* One whole argument, while it is made. */
typedef struct {
    FpvJob *job;
    const char *name;
    uint64_t seed;
    unsigned threads;
    unsigned first_buffer; /* buffers from this one on are its own */
} ArgumentMaker;

static FpvArray *contents_of(const FpvSpec *spec, GError **error)
{
    if (spec->kind == FPV_SPEC_ARRAY)
        return fpv_array_ref(spec->array);
    if (spec->kind == FPV_SPEC_FREED)
        return fpv_array_new(FPV_U8, 1, &(size_t){ 0 }, error);
    if (spec->kind != FPV_SPEC_FILE)
        return fpv_array_new(spec->form.type, spec->form.rank, spec->form.shape, error);
    if (!spec->may_be_a_typo || g_file_test(spec->source, G_FILE_TEST_EXISTS))
        return fpv_array_load(spec->source, &spec->form, error);
    return fpv_fail_null(
        error, FPV_ERROR_INPUT,
        "there is no file %s; write FILE[:TYPE][:SHAPE] or rand:TYPE:SHAPE[:zeros|ones|normal|...], "
        "with a type among %s",
        spec->source, fpv_spec_type_names());
}

/* A buffer with no name of its own is called after its argument, by name_buffers. A generated one is filled
 * last, so that a job beyond memory is refused before it takes any. */
static bool add_buffer(FpvArgument *argument, const ArgumentMaker *maker, const FpvSpec *spec, GError **error)
{
    g_autoptr(FpvArray) contents = contents_of(spec, error);
    if (!contents)
        return false;
    const unsigned buffer =
        fpv_job_add_buffer(maker->job, spec->name ? spec->name : "", spec->role, contents);
    const uint64_t seed = fpv_random_bits(maker->seed, buffer - maker->first_buffer);
    fpv_argument_add_pointer(argument, (FpvPointer){ .allocation = buffer });
    return fpv_job_check_memory(maker->job, 1, error) &&
           (spec->kind != FPV_SPEC_GENERATED ||
            fpv_array_generate(contents, spec->source, seed, maker->threads, error));
}

static bool add_pointer(FpvArgument *argument, const FpvJob *job, const FpvSpec *spec, GError **error)
{
    unsigned buffer;
    if (!fpv_job_require_buffer(&buffer, job, spec->source, error))
        return false;
    const FpvArray *array = fpv_job_buffer(job, buffer)->initial;
    if (spec->value > array->count)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "the offset must be from 0 to %zu elements, the length of '%s'", array->count,
                        spec->source);
    fpv_argument_add_pointer(argument,
                             (FpvPointer){ buffer, spec->value * fpv_types[array->type].size_bytes });
    return true;
}

static bool fill(FpvArgument *argument, const ArgumentMaker *maker, const FpvSpec *spec, GError **error);

static bool add_view(FpvArgument *argument, const ArgumentMaker *maker, const FpvSpec *spec, GError **error)
{
    g_autoptr(FpvArgument) pointer = fpv_argument_new(maker->name);
    if (!fill(pointer, maker, spec->members->pdata[0], error))
        return false;
    FpvView view = { spec->view, .start = g_array_index(pointer->fields, FpvField, 0).target };
    const FpvArray *buffer = fpv_job_buffer(maker->job, view.start.allocation)->initial;
    return (fpv_is_tensor_map(view.kind) ? fpv_map_spec_apply(&view, &spec->map, buffer, error)
                                         : fpv_texture_spec_apply(&view, &spec->texture, buffer, error)) &&
           fpv_job_add_view(maker->job, argument, &view, error);
}

static bool fill(FpvArgument *argument, const ArgumentMaker *maker, const FpvSpec *spec, GError **error)
{
    switch (spec->kind) {
    case FPV_SPEC_SCALAR: fpv_argument_add_scalar(argument, spec->form.type, spec->value); return true;
    case FPV_SPEC_NULL:
        fpv_argument_add_null(argument);
        memcpy(argument->bytes->data, &spec->value, sizeof spec->value);
        return true;
    case FPV_SPEC_POINTER: return add_pointer(argument, maker->job, spec, error);
    case FPV_SPEC_VIEW: return add_view(argument, maker, spec, error);
    case FPV_SPEC_STRUCT: break;
    default: return add_buffer(argument, maker, spec, error);
    }
    FPV_EACH(const FpvSpec, member_spec, spec->members) {
        g_autoptr(FpvArgument) member = fpv_job_new_argument(maker->job, maker->name);
        if (!fill(member, maker, member_spec, error))
            return false;
        fpv_argument_add_member(argument, member);
        if (argument->bytes->len > MAX_ARGUMENT_BYTES)
            return fpv_fail(error, FPV_ERROR_INPUT, "the struct is past CUDA's limit of %d bytes",
                            MAX_ARGUMENT_BYTES);
    }
    fpv_argument_close_struct(argument);
    return true;
}

/* An argument's only buffer takes its name. Several are NAME.K, where K counts the struct's fields. */
static void name_buffers(const ArgumentMaker *maker, const FpvArgument *argument)
{
    bool is_only_buffer = maker->job->buffers->len == maker->first_buffer + 1;
    for (unsigned i = 0; i < argument->fields->len; i++) {
        const FpvField *field = &g_array_index(argument->fields, FpvField, i);
        FpvBuffer *buffer =
            fpv_field_has_target(field) ? fpv_job_buffer(maker->job, field->target.allocation) : NULL;
        if (buffer && buffer->name[0] == '\0') {
            g_free(buffer->name);
            buffer->name = is_only_buffer ? g_strdup(maker->name) : g_strdup_printf("%s.%u", maker->name, i);
        }
    }
}

static FpvArgument *make_argument(FpvJob *job, const FpvSpec *spec, uint64_t seed, unsigned threads,
                                  GError **error)
{
    g_autoptr(FpvArgument) argument = fpv_job_new_argument(job, spec->name);
    const ArgumentMaker maker = { job, argument->name, seed, threads, job->buffers->len };
    if (!fill(argument, &maker, spec, error))
        return NULL;
    name_buffers(&maker, argument);
    return g_steal_pointer(&argument);
}

static bool fail_in(const char *label, GError **error)
{
    if (label)
        g_prefix_error(error, "%s: ", label);
    return false;
}

bool fpv_job_pass_spec(FpvJob *job, const FpvSpec *spec, uint64_t seed, unsigned threads, GError **error)
{
    FpvArgument *argument =
        make_argument(job, spec, fpv_random_bits(seed, fpv_job_argument_count(job)), threads, error);
    if (argument)
        fpv_job_pass(job, argument);
    return argument || fail_in(spec->label, error);
}

/* A struct whose fields are all of one type is an array of it; any other is bytes. */
static FpvArray *argument_as_array(const FpvArgument *argument, GError **error)
{
    FpvType type = argument->fields->len ? g_array_index(argument->fields, FpvField, 0).type : FPV_U8;
    FPV_EACH_IN(const FpvField, field, argument->fields)
        type = field->type == type ? type : FPV_U8;
    size_t count = argument->bytes->len / fpv_types[type].size_bytes;
    return fpv_array_new_from_data(type, 1, &count, argument->bytes->data, error);
}

static FpvArray *symbol_data(const FpvSpec *spec, uint64_t seed, unsigned threads, GError **error)
{
    g_autoptr(FpvJob) scratch = fpv_job_new();
    const uint64_t stream = ~(uint64_t)g_str_hash(spec->name); /* apart from those of the arguments */
    g_autoptr(FpvArgument) argument =
        make_argument(scratch, spec, fpv_random_bits(seed, stream), threads, error);
    if (!argument)
        return NULL;
    if (scratch->buffers->len == 0)
        return argument_as_array(argument, error);
    if (!argument->is_struct && scratch->views->len == 0 && spec->role == FPV_ROLE_IN)
        return fpv_array_ref(fpv_job_buffer(scratch, 0)->initial);
    return fpv_fail_null(error, FPV_ERROR_INPUT, "a symbol takes in:..., a scalar, or a struct of scalars");
}

bool fpv_job_set_symbol(FpvJob *job, const FpvSpec *spec, uint64_t seed, unsigned threads, GError **error)
{
    FPV_EACH(const FpvSymbol, symbol, job->symbols)
        if (g_str_equal(symbol->name, spec->name)) {
            fpv_fail(error, FPV_ERROR_INPUT, "'%s' is already set", spec->name);
            return fail_in(spec->label, error);
        }
    g_autoptr(FpvArray) data = symbol_data(spec, seed, threads, error);
    if (data)
        fpv_job_add_symbol(job, spec->name, data);
    return data || fail_in(spec->label, error);
}

static bool place(FpvBuffer *buffer, const FpvSpec *spec, GError **error)
{
    const FpvPlacement *placement = &spec->placement;
    buffer->address = placement->address;
    buffer->is_freed = spec->kind == FPV_SPEC_FREED;
    buffer->variable = g_strdup(placement->variable);
    buffer->is_constant = placement->is_constant;
    buffer->unset_bytes = MAX(buffer->unset_bytes, placement->unset_bytes);
    if (buffer->unset_bytes > fpv_array_size_bytes(buffer->initial))
        return fpv_fail(error, FPV_ERROR_INPUT, "unset= is more than its %zu bytes",
                        fpv_array_size_bytes(buffer->initial));
    if (placement->judged &&
        !(buffer->judged =
              fpv_array_load(placement->judged, &(FpvArrayHint){ .has_type = true, .type = FPV_U8 }, error)))
        return false;
    return !buffer->judged || buffer->judged->count == buffer->initial->count ||
           fpv_fail(error, FPV_ERROR_INPUT, "it has %zu elements, and %s has %zu", buffer->initial->count,
                    placement->judged, buffer->judged->count);
}

bool fpv_job_add_spec(FpvJob *job, const FpvSpec *spec, uint64_t seed, unsigned threads, GError **error)
{
    const uint64_t stream = ~(uint64_t)g_str_hash(spec->name);
    g_autoptr(FpvArgument) unused = make_argument(job, spec, fpv_random_bits(seed, stream), threads, error);
    return (unused && (spec->kind == FPV_SPEC_VIEW ||
                       place(fpv_job_buffer(job, job->buffers->len - 1), spec, error))) ||
           fail_in(spec->label, error);
}

static bool add_launch(FpvJob *job, const FpvLaunchRequest *launch, const FpvVerifyOptions *options,
                       GError **error)
{
    FpvLaunch *added =
        fpv_job_add_launch(job, launch->kernel, launch->grid, launch->block, launch->shared_bytes);
    memcpy(added->cluster, launch->cluster, sizeof added->cluster);
    FPV_EACH(const FpvSpec, spec, launch->arguments)
        if (!fpv_job_pass_spec(job, spec, options->seed, options->threads, error))
            return false;
    return true;
}

static bool check_dimensions_given(const FpvJob *job, GError **error)
{
    for (unsigned i = 0; i < job->launches->len; i++) {
        const FpvLaunch *launch = fpv_job_launch(job, i);
        const char *missing = launch->grid[0]    ? "--block"
                              : launch->block[0] ? "--grid"
                                                 : "--grid and --block";
        if (launch->grid[0] && launch->block[0])
            continue;
        if (job->launches->len > 1)
            return fpv_fail(error, FPV_ERROR_INPUT, "launch %u of %u needs its own %s", i + 1,
                            job->launches->len, missing);
        return fpv_fail(error, FPV_ERROR_INPUT, "the launch needs %s, as in kernel<<<grid, block>>>",
                        missing);
    }
    return true;
}

FpvJob *fpv_request_job(const FpvRequest *request, GError **error)
{
    const FpvVerifyOptions *options = &request->verify;
    g_autoptr(FpvJob) job = fpv_job_new();
    job->steps = MAX(request->steps, 1);
    FPV_EACH(const FpvSpec, buffer, request->buffers)
        if (!fpv_job_add_spec(job, buffer, options->seed, options->threads, error))
            return NULL;
    FPV_EACH(const FpvLaunchRequest, launch, request->earlier_launches)
        if (!add_launch(job, launch, options, error))
            return NULL;
    if (!add_launch(job, &request->launch, options, error))
        return NULL;
    FPV_EACH(const FpvSpec, symbol, request->symbols)
        if (!fpv_job_set_symbol(job, symbol, options->seed, options->threads, error))
            return NULL;
    FPV_EACH(const FpvSwapRequest, swap, request->swaps)
        if (!fpv_job_add_swap(job, swap->a, swap->b, error)) {
            fail_in(swap->label, error);
            return NULL;
        }
    return check_dimensions_given(job, error) ? g_steal_pointer(&job) : NULL;
}
