/* Refuses what CUDA would refuse, and arguments that the kernel would misread. */
#include "job/job.h"

#include "ptx/signature.h"

#define MAX_BLOCK_THREADS 1024

/* What an output element needs besides the builds' copies: its exact value, and the reference's work. */
enum { EXACT_BYTES_PER_ELEMENT = 48 };

static bool check_dimensions(const char *what, const unsigned size[3], const unsigned limit[3],
                             GError **error)
{
    for (int axis = 0; axis < 3; axis++) {
        if (size[axis] < 1 || size[axis] > limit[axis])
            return fpv_fail(error, FPV_ERROR_INPUT, "the %s is %u in %c, and CUDA allows 1 to %u", what,
                            size[axis], "xyz"[axis], limit[axis]);
    }
    return true;
}

static bool check_geometry(const FpvLaunch *launch, GError **error)
{
    if (!check_dimensions("grid", launch->grid, (unsigned[]){ G_MAXINT32, 65535, 65535 }, error) ||
        !check_dimensions("block", launch->block, (unsigned[]){ 1024, 1024, 64 }, error))
        return false;
    if (fpv_launch_block_threads(launch) > MAX_BLOCK_THREADS)
        return fpv_fail(error, FPV_ERROR_INPUT, "the block has %u threads, and CUDA allows %d",
                        fpv_launch_block_threads(launch), MAX_BLOCK_THREADS);
    if (launch->shared_bytes > fpv_most_shared_bytes())
        return fpv_fail(error, FPV_ERROR_INPUT, "%zu bytes of shared memory are past a block's limit of %zu",
                        launch->shared_bytes, fpv_most_shared_bytes());
    return true;
}

bool fpv_job_check_memory(const FpvJob *job, size_t run_count, GError **error)
{
    size_t bytes = 0;
    FPV_EACH(const FpvBuffer, buffer, job->buffers) {
        const size_t size = fpv_array_size_bytes(buffer->initial);
        bytes += size;
        if (buffer->role != FPV_ROLE_IN)
            bytes += run_count * size + EXACT_BYTES_PER_ELEMENT * buffer->initial->count;
    }
    return fpv_memory_check(bytes, "this job with its exact result", error);
}

bool fpv_job_check(const FpvJob *job, GError **error)
{
    if (job->launches->len == 0 || job->steps == 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "there must be at least one launch and one step");
    for (unsigned i = 0; i < job->launches->len; i++) {
        if (check_geometry(fpv_job_launch(job, i), error))
            continue;
        if (job->launches->len > 1)
            g_prefix_error(error, "launch %u: ", i + 1);
        return false;
    }
    for (unsigned i = 0; i < job->buffers->len; i++) {
        const FpvBuffer *buffer = fpv_job_buffer(job, i);
        if (fpv_job_find_buffer(job, buffer->name) != (int)i)
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "two buffers are named '%s'; to pass one again, write use:%s", buffer->name,
                            buffer->name);
    }
    return fpv_job_check_placement(job, error);
}

static bool check_bounds(const FpvLaunch *launch, const char *kernel, const FpvProgram *program,
                         GError **error)
{
    const unsigned *required = program->required_threads;
    if (!fpv_launch_find_cluster((unsigned[3]){ 0 }, launch, &program->clusters, error)) {
        g_prefix_error(error, "%s: ", kernel);
        return false;
    }
    if (program->max_threads && fpv_launch_block_threads(launch) > program->max_threads)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "the block has %u threads, and the launch bounds of %s allow %u",
                        fpv_launch_block_threads(launch), kernel, program->max_threads);
    for (int axis = 0; required[0] && axis < 3; axis++) {
        if (launch->block[axis] != MAX(required[axis], 1))
            return fpv_fail(error, FPV_ERROR_INPUT, "%s requires --block %u,%u,%u", kernel, required[0],
                            MAX(required[1], 1), MAX(required[2], 1));
    }
    return true;
}

/* What a C++ type says about its argument. */
typedef struct {
    bool is_pointer;
    bool is_known; /* `element` is the type, what it points to, or a vector's component */
    bool is_vector;
    FpvType element;
} CxxType;

/* __nv_fp8x2_e4m3 is to __nv_fp8_e4m3 as __half2 is to __half, and so becomes __nv_fp8_e4m32. */
static char *with_count_last(const char *text)
{
    g_autoptr(GRegex) packed = g_regex_new("(__nv_fp8)x([24])(_e\\dm\\d)", 0, 0, NULL);
    return g_regex_replace(packed, text, -1, 0, "\\1\\3\\2", 0, NULL);
}

static CxxType read_declared(const char *spelling)
{
    g_autofree char *text = spelling ? with_count_last(spelling) : NULL;
    CxxType declared = { .is_pointer = text && g_regex_match_simple("[*&][ a-z_]*$", text, 0, 0) };
    const FpvTypeList known = fpv_type_list(FPV_LIST_INTEGERS | FPV_LIST_CUDA_ONLY);
    for (unsigned i = 0; text && i < known.count; i++) {
        g_autofree char *names = g_strjoinv("|", (char **)fpv_types[known.at[i]].cuda_names);
        g_autofree char *pattern = g_strdup_printf(
            "^(?:const |volatile )*(?:%s)([1-4])?(?: const| volatile)* ?(?:[*&][ a-z_]*)?$", names);
        g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, text, 0, &match))
            return (CxxType){ declared.is_pointer, true, g_match_info_get_match_count(match) > 1,
                              known.at[i] };
    }
    return declared;
}

char *fpv_argument_pattern(const char *declared_type)
{
    const CxxType declared = read_declared(declared_type);
    const char *type = declared.is_known ? fpv_types[declared.element].name : "TYPE";
    if (declared_type && g_str_has_prefix(declared_type, "CUtensorMap"))
        return g_strdup(declared.is_pointer ? "'&map(BUFFER,box=SHAPE)'" : "'map(BUFFER,box=SHAPE)'");
    if (!declared.is_pointer)
        return declared.is_known && !declared.is_vector ? g_strconcat(type, ":VALUE", NULL)
                                                        : g_strdup("'{FIELDS}'");
    return strstr(declared_type, "const*") ? g_strconcat("in:FILE:", type, NULL)
                                           : g_strdup_printf("out:%s:SHAPE", type);
}

/* Integers that differ only in sign are alike. */
static bool alike(FpvType a, FpvType b)
{
    return a == b || (!fpv_types[a].is_float && !fpv_types[b].is_float &&
                      fpv_types[a].size_bytes == fpv_types[b].size_bytes);
}

/* NumPy has no floats of one byte, so their bits come as integers. */
static bool passes_as_bits(FpvType floats, FpvType integers)
{
    return fpv_is_byte_float(floats) && !fpv_types[integers].is_float;
}

/* Kernels move data of any type as integer vectors, narrow floats as float vectors, floats and integers of
 * 8 and 16 bits as unsigned words, and tf32 as the words that mma takes. */
static bool may_point_to(CxxType declared, FpvType buffer)
{
    const FpvTypeInfo *element = &fpv_types[declared.element];
    return !declared.is_known || alike(declared.element, buffer) ||
           passes_as_bits(declared.element, buffer) ||
           (fpv_types[buffer].padding_bits && declared.element == FPV_U32) ||
           (declared.is_vector && !element->is_float) ||
           (fpv_is_narrow_float(buffer) && declared.is_vector && declared.element == FPV_F32) ||
           (fpv_types[buffer].size_bytes <= 2 && !element->is_signed &&
            element->size_bytes >= fpv_types[buffer].size_bytes);
}

static const FpvField *first_field(const FpvArgument *argument)
{
    return &g_array_index(argument->fields, FpvField, 0);
}

static bool scalar_fits(FpvType given, const FpvParameter *parameter, CxxType declared)
{
    if (declared.is_known && !declared.is_vector)
        return alike(given, declared.element) || passes_as_bits(declared.element, given) ||
               passes_as_bits(given, declared.element);
    return parameter->is_aggregate || parameter->is_untyped || alike(given, parameter->type) ||
           (fpv_types[given].size_bytes <= 2 && parameter->size_bytes <= 2);
}

static bool argument_fits(const FpvJob *job, const FpvArgument *argument, const FpvParameter *parameter,
                          CxxType declared)
{
    if (argument->bytes->len != parameter->size_bytes)
        return false;
    if (argument->is_struct)
        return parameter->is_aggregate;
    const FpvField *field = first_field(argument);
    if (field->kind == FPV_FIELD_VIEW &&
        g_array_index(job->views, FpvView, field->view).kind == FPV_VIEW_MAP_POINTER)
        return !declared.is_known && !fpv_types[parameter->type].is_float;
    if (field->kind == FPV_FIELD_SCALAR || field->kind == FPV_FIELD_VIEW)
        return !declared.is_pointer && scalar_fits(field->type, parameter, declared);
    if (!declared.is_pointer)
        return !declared.is_known && !fpv_types[parameter->type].is_float;
    /* A buffer with an address has the bytes of a program's, which may have cast its pointer. */
    return field->kind == FPV_FIELD_NULL || fpv_job_buffer(job, field->target.allocation)->address ||
           may_point_to(declared, fpv_job_buffer(job, field->target.allocation)->initial->type);
}

static const FpvDeclaredParameter *source_of(const GArray *source, unsigned index)
{
    static const FpvDeclaredParameter unknown = { NULL, NULL };
    return source && index < source->len ? &g_array_index(source, FpvDeclaredParameter, index) : &unknown;
}

/* " {int rows, float *data}", or "" for a scalar. */
static char *describe_fields(const FpvLayout *layout)
{
    enum { MOST_FIELDS = 12 };
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; layout && i < MIN(layout->leaves->len, MOST_FIELDS); i++) {
        const FpvLeaf *leaf = &g_array_index(layout->leaves, FpvLeaf, i);
        g_autofree char *field = *leaf->path ? fpv_declaration_text(leaf->type_name, leaf->path + 1) : NULL;
        if (field)
            g_string_append_printf(text, "%s%s", text->len ? ", " : " {", field);
    }
    if (text->len)
        g_string_append(text, layout->leaves->len > MOST_FIELDS ? ", ...}" : "}");
    return g_string_free(text, false);
}

static char *describe_parameter(const FpvParameter *parameter, const char *declared_type,
                                const FpvLayout *layout)
{
    declared_type = declared_type || !layout ? declared_type : layout->name;
    if (parameter->is_aggregate)
        return g_strdup_printf("%s of %zu bytes", declared_type ? declared_type : "a struct",
                               parameter->size_bytes);
    if (declared_type)
        return g_strdup(declared_type);
    if (fpv_types[parameter->type].is_float)
        return g_strdup(fpv_types[parameter->type].name);
    return g_strdup_printf("%s%zu-bit %s",
                           parameter->size_bytes == 8   ? "a pointer or "
                           : parameter->size_bytes == 1 ? "an "
                                                        : "a ",
                           8 * parameter->size_bytes, parameter->is_untyped ? "scalar" : "integer");
}

static char *describe_argument(const FpvJob *job, const FpvArgument *argument, CxxType declared)
{
    if (argument->is_struct)
        return g_strdup_printf("a struct of %u bytes", argument->bytes->len);
    const FpvField *field = first_field(argument);
    if (field->kind == FPV_FIELD_NULL)
        return g_strdup("null");
    if (field->kind == FPV_FIELD_VIEW)
        return g_strconcat("a ", fpv_view_kinds[g_array_index(job->views, FpvView, field->view).kind].name,
                           NULL);
    bool is_buffer = field->kind == FPV_FIELD_POINTER;
    FpvType type = is_buffer ? fpv_job_buffer(job, field->target.allocation)->initial->type : field->type;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "a %s of %s", is_buffer ? "buffer" : "scalar", fpv_types[type].name);
    const char *wanted = fpv_types[declared.element].name;
    if (declared.is_known && declared.is_pointer && is_buffer)
        g_string_append_printf(text, "; give one of %s, as in in:FILE:%s or out:%s:SHAPE", wanted, wanted,
                               wanted);
    else if (declared.is_known && !declared.is_pointer && is_buffer && declared.element == FPV_U64)
        g_string_append(text,
                        "; write u64:VALUE, or for a texture or a surface object tex(...) or surf(...)");
    else if (declared.is_known && !declared.is_pointer && !declared.is_vector)
        g_string_append_printf(text, "; write %s:VALUE", wanted);
    return g_string_free(text, FALSE);
}

static bool fail_count(const FpvLaunch *launch, const char *kernel, const GArray *parameters,
                       const char *const *declared_types, const GArray *source, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < parameters->len; i++) {
        g_autofree char *text =
            describe_parameter(&g_array_index(parameters, FpvParameter, i),
                               declared_types ? declared_types[i] : NULL, source_of(source, i)->layout);
        const char *name = source_of(source, i)->name;
        g_string_append_printf(list, "%s%s%s%s", i ? ", " : "", name ? name : "", name ? ": " : "", text);
    }
    return fpv_fail(error, FPV_ERROR_INPUT, "%s takes %u argument%s (%s), and got %u", kernel,
                    parameters->len, parameters->len == 1 ? "" : "s", list->str, launch->arguments->len);
}

bool fpv_launch_check(const FpvJob *job, const FpvLaunch *launch, const char *kernel,
                      const FpvProgram *program, const char *const *declared_types, const GArray *source,
                      GError **error)
{
    const GArray *parameters = program->parameters;
    if (declared_types && g_strv_length((char **)declared_types) != parameters->len)
        declared_types = NULL;
    if (launch->arguments->len != parameters->len)
        return fail_count(launch, kernel, parameters, declared_types, source, error);
    for (unsigned i = 0; i < parameters->len; i++) {
        const FpvParameter *parameter = &g_array_index(parameters, FpvParameter, i);
        const FpvArgument *argument = g_ptr_array_index(launch->arguments, i);
        const char *declared_type = declared_types ? declared_types[i] : NULL;
        CxxType declared = read_declared(declared_type);
        if (argument_fits(job, argument, parameter, declared))
            continue;
        const FpvDeclaredParameter *own = source_of(source, i);
        const char *called = own->name || g_ascii_isdigit(argument->name[0]) ? own->name : argument->name;
        g_autofree char *wanted = describe_parameter(parameter, declared_type, own->layout);
        g_autofree char *fields = describe_fields(own->layout),
                        *given = describe_argument(job, argument, declared);
        g_autofree char *name = called ? g_strdup_printf(" (%s)", called) : g_strdup("");
        return fpv_fail(error, FPV_ERROR_INPUT, "parameter %u%s of %s is %s%s, and its argument is %s", i,
                        name, kernel, wanted, fields, given);
    }
    return check_bounds(launch, kernel, program, error);
}
