/* An application's kernels and variables, compiled and linked when its host first asks for them. */
#include "app/state.h"

#include "base/clock.h"
#include "base/demangle.h"
#include "emu/heap.h"
#include "emu/tensor/tensor.h"
#include "verify/noise.h"

FpvAppImage *fpv_app_image_new(const char *tags, size_t size_bytes)
{
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (const char *tag = tags; tag < tags + size_bytes; tag += strlen(tag) + 1)
        g_strv_builder_add(list, tag);
    const FpvAppImage image = { g_strv_builder_end(list),
                                .variables = g_hash_table_new(g_str_hash, g_str_equal),
                                .tables =
                                    g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref) };
    return g_memdup2(&image, sizeof image);
}

void fpv_app_image_free(FpvAppImage *image)
{
    g_strfreev(image->tags);
    g_clear_pointer(&image->signatures, fpv_signatures_free);
    g_clear_pointer(&image->image, fpv_image_free);
    g_clear_pointer(&image->of_all_builds, fpv_image_free);
    g_hash_table_unref(image->variables);
    g_ptr_array_unref(image->tables);
    g_free(image);
}

/* Literals differ from build to build, so they and what points to them are each module's own. */
static bool is_common(const FpvModule *module, const FpvModuleVariable *variable)
{
    const FpvModuleVariable *target =
        variable->points_to ? fpv_module_find_variable(module, variable->points_to) : NULL;
    return variable->size_bytes > 0 && !strchr(variable->name, '$') && !(target && strchr(target->name, '$'));
}

/* NULL for a variable that is the module's own. `made` gains those that are new. */
static FpvAllocation *find_allocation(GPtrArray *made, FpvApp *app, FpvAppImage *image,
                                      const FpvModule *module, const FpvModuleVariable *variable)
{
    if (!is_common(module, variable))
        return NULL;
    g_autofree char *identity = fpv_variable_identity(variable->name);
    FpvAllocation *allocation = g_hash_table_lookup(image->variables, identity);
    if (allocation)
        return allocation->size_bytes == variable->size_bytes ? allocation : NULL;
    if (!(allocation = fpv_memory_allocate(app->memory, variable->size_bytes, FPV_MEMORY_DEVICE)))
        return NULL;
    allocation->name = allocation->variable = g_intern_string(identity);
    allocation->is_constant = variable->space == FPV_SPACE_CONST;
    g_array_set_size(allocation->unset, 0);
    g_hash_table_insert(image->variables, (void *)allocation->variable, allocation);
    g_ptr_array_add(made, (void *)variable);
    return allocation;
}

static bool start_variable(FpvApp *app, const FpvBinary *binary, const char *name, GError **error)
{
    FpvAllocation *allocation =
        fpv_memory_near(app->memory, GPOINTER_TO_SIZE(g_hash_table_lookup(binary->variable_addresses, name)));
    if (!allocation)
        return true;
    g_autoptr(GBytes) initial = fpv_module_initial_bytes(
        binary->module, name, &(FpvLinkOptions){ .variable_addresses = binary->variable_addresses }, error);
    if (!initial)
        return false;
    if (allocation->is_constant && !g_bytes_get_size(initial) && !allocation->blank) {
        allocation->blank = fpv_spans_of(0, allocation->size_bytes);
        allocation->read_blank = fpv_spans_new();
    }
    g_autofree uint8_t *zeros = g_bytes_get_size(initial) ? NULL : g_malloc0(allocation->size_bytes);
    g_autoptr(GArray) all = fpv_spans_of(0, allocation->size_bytes);
    if (fpv_allocation_write(allocation, all, zeros ? zeros : g_bytes_get_data(initial, NULL), 0))
        fpv_carry_write(app->carry, allocation, all);
    return true;
}

static bool place_variables(FpvApp *app, FpvAppImage *image, FpvBinary *binary, GError **error)
{
    g_autoptr(GPtrArray) made = g_ptr_array_new();
    g_ptr_array_add(image->tables, binary->variable_addresses = g_hash_table_new(g_str_hash, g_str_equal));
    FPV_EACH(const FpvModuleVariable, variable, fpv_module_variables(binary->module)) {
        const FpvAllocation *allocation = find_allocation(made, app, image, binary->module, variable);
        if (!allocation && app->variable_regions == FPV_MAX_VARIABLES)
            return fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                            "a program may have at most %d literals in its device code", FPV_MAX_VARIABLES);
        const uint64_t address = allocation
                                     ? allocation->address
                                     : fpv_region_start(FPV_REGION_FIRST_VARIABLE + app->variable_regions++);
        g_hash_table_insert(binary->variable_addresses, variable->name, GSIZE_TO_POINTER(address));
    }
    FPV_EACH(const FpvModuleVariable, variable, made)
        if (!start_variable(app, binary, variable->name, error))
            return false;
    return true;
}

static FpvImage *compile(FpvApp *app, FpvAppImage *image, const GPtrArray *builds, GError **error)
{
    const gint64 start = g_get_monotonic_time();
    g_autoptr(FpvImage) made =
        fpv_image_new((const char *const *)image->tags, builds, app->options->arch, error);
    app->summary->result->seconds.compile += fpv_seconds_since(start);
    const FpvCompilation *compilation = made ? fpv_image_compilation(made) : NULL;
    if (!made || !place_variables(app, image, compilation->exact, error))
        return NULL;
    const GPtrArray *lists[] = { compilation->binaries, compilation->other_exact };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        FPV_EACH(FpvBinary, binary, lists[i])
            if (!place_variables(app, image, binary, error))
                return NULL;
    return g_steal_pointer(&made);
}

/* The first unit of the user's speaks for the build. */
static void record_provenance(FpvApp *app, const FpvAppImage *image)
{
    const FpvCompilation *compilation = fpv_image_compilation(image->image);
    const FpvBinary *binary = compilation->binaries->pdata[0];
    FpvResult *result = app->summary->result;
    FpvRunResult *run = fpv_summary_run(app->summary, app->run);
    if (!result->nvcc_version)
        result->nvcc_version = g_strdup(compilation->compiler_version);
    if (g_str_equal(image->tags[0], FPV_BLAS_TAG))
        return;
    if (!run->flags)
        run->flags = g_strdup(binary->flags);
    if (app->run == 0 && binary->code_digest)
        g_checksum_update(app->summary->code, (const guchar *)binary->code_digest, -1);
}

static bool load(FpvApp *app, FpvAppImage *image, GError **error)
{
    if (image->image)
        return true;
    if (!(image->image = compile(app, image, app->verify.builds, error)))
        return false;
    image->signatures = fpv_signatures_new(fpv_image_compilation(image->image)->exact->module);
    record_provenance(app, image);
    return true;
}

FpvAllocation *fpv_app_variable(FpvApp *app, FpvAppImage *image, const char *name, GError **error)
{
    const char *identity = load(app, image, error) ? fpv_image_variable(image->image, name, error) : NULL;
    FpvAllocation *allocation = identity ? g_hash_table_lookup(image->variables, identity) : NULL;
    if (identity && !allocation)
        fpv_fail(
            error, FPV_ERROR_UNSUPPORTED,
            "the host uses the variable %s, which holds the address of a literal, and each build has its own",
            identity);
    return allocation;
}

bool fpv_app_restart_variables(FpvApp *app, GError **error)
{
    FPV_EACH(const FpvAppImage, image, app->images) {
        const FpvBinary *exact = image->image ? fpv_image_compilation(image->image)->exact : NULL;
        for (unsigned i = 0; exact && i < fpv_module_variables(exact->module)->len; i++)
            if (!start_variable(
                    app, exact,
                    ((const FpvModuleVariable *)fpv_module_variables(exact->module)->pdata[i])->name, error))
                return false;
    }
    return true;
}

const FpvCompilation *fpv_app_all_builds(FpvApp *app, const FpvAppKernel *kernel, GError **error)
{
    FpvAppImage *image = kernel->image;
    if (app->of_all_builds->builds->len == 1)
        return kernel->code->compilation;
    if (!image->of_all_builds &&
        !(image->of_all_builds = compile(app, image, app->of_all_builds->builds, error)))
        return NULL;
    const FpvImageKernel *code = fpv_image_kernel(image->of_all_builds, kernel->registered_name, error);
    return code ? code->compilation : NULL;
}

static bool link_programs(FpvAppKernel *kernel, GError **error)
{
    const FpvCompilation *compilation = kernel->code->compilation;
    const FpvBinary *binary = compilation->binaries->pdata[0];
    FpvKernel *built = binary->kernels->pdata[0], *exact = compilation->exact->kernels->pdata[0];
    if (!built->ready && !(built->ready = fpv_binary_program(binary, 0, error)))
        return false;
    g_autoptr(GError) failure = NULL;
    if (!exact->ready && !(exact->ready = fpv_exact_kernel_program(compilation->exact, 0, &failure)))
        kernel->why_no_exact = g_strdup(failure->message);
    kernel->programs[FPV_MIRROR_BUILD] = built->ready;
    kernel->programs[FPV_MIRROR_EXACT] = exact->ready;
    return true;
}

static void add_variables(FpvAppKernel *kernel, const FpvApp *app, const FpvProgram *program)
{
    FPV_EACH_IN(const FpvVariable, variable, program->variables) {
        FpvAllocation *allocation =
            variable->space == FPV_SPACE_SHARED ? NULL : fpv_memory_near(app->memory, variable->address);
        bool is_new = allocation != NULL;
        FPV_EACH_IN(const FpvVariableWay, known, kernel->variables)
            is_new &= known->allocation != allocation;
        if (!is_new)
            continue;
        g_autofree char *name = fpv_plain_variable_name(variable->name);
        const FpvVariableWay way = { allocation,
                                     { g_intern_string(name),
                                       fpv_signatures_variable(kernel->image->signatures, variable->name),
                                       .is_const = allocation->is_constant } };
        g_array_append_val(kernel->variables, way);
        kernel->names_functions |= g_str_has_prefix(variable->name, "_ZTV"); /* a table of virtual ones */
    }
}

static bool names_function(const FpvInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (fpv_is_immediate(instruction->sources[i]) &&
            fpv_is_function_address(instruction->sources[i].value))
            return true;
    return false;
}

static bool seeks_function(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_SETP && names_function(instruction);
}

static bool may_round(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    return fpv_has_float_type(instruction) &&
           (fpv_op_has(opcode, FPV_COMPUTES) || opcode == FPV_OP_MMA || opcode == FPV_OP_ATOM) &&
           opcode != FPV_OP_SETP && opcode != FPV_OP_MIN && opcode != FPV_OP_MAX && opcode != FPV_OP_ABS &&
           opcode != FPV_OP_NEG;
}

static bool is_product(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_MMA;
}

/* The IR has no scope wider than the device. */
static bool may_signal_host(const FpvInstruction *instruction)
{
    return (instruction->spelling && strstr(instruction->spelling, ".sys")) ||
           (instruction->opcode == FPV_OP_ST && fpv_is_strong_access(instruction) &&
            instruction->space != FPV_SPACE_SHARED && instruction->space != FPV_SPACE_LOCAL);
}

static void study(FpvAppKernel *kernel, const FpvApp *app)
{
    const FpvProgram *built = kernel->programs[FPV_MIRROR_BUILD];
    kernel->prints = fpv_program_has(built, fpv_is_printf);
    kernel->uses_heap = fpv_program_has(built, fpv_uses_heap);
    kernel->calls_by_address = fpv_program_has(built, seeks_function);
    kernel->names_functions |= fpv_program_has(built, names_function);
    kernel->may_signal_host = fpv_program_has(built, may_signal_host);
    kernel->can_round = fpv_program_has(built, may_round);
    kernel->needs_pipeline =
        built->target < FPV_FIRST_KNOWN_FRAGMENT_TARGET && fpv_program_has(built, is_product);
    for (size_t kind = G_N_ELEMENTS(kernel->programs); kind-- > 0;) {
        const FpvProgram *program = kernel->programs[kind];
        kernel->needs_pipeline |= !program || fpv_program_has(program, fpv_uses_heap);
        kernel->meets_in_memory |= program && fpv_program_has(program, fpv_is_strong_access);
        if (program)
            add_variables(kernel, app, program);
    }
    kernel->draws_tickets = kernel->meets_in_memory && !kernel->needs_pipeline &&
                            fpv_program_draws_tickets(kernel->programs[FPV_MIRROR_EXACT]);
}

static bool is_selected(const FpvAppOptions *options, const FpvKernel *kernel, const char *bare_name)
{
    g_autofree char *scoped = g_strndup(kernel->name, strcspn(kernel->name, "<"));
    for (const char *const *pattern = options->kernels; pattern && *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, kernel->name) || g_pattern_match_simple(*pattern, scoped) ||
            g_pattern_match_simple(*pattern, bare_name) || g_str_equal(*pattern, kernel->signature) ||
            g_str_equal(*pattern, kernel->entry))
            return true;
    return !options->kernels;
}

FpvAppKernel *fpv_app_add_kernel(FpvApp *app, FpvAppImage *image, const char *name, GError **error)
{
    const FpvImageKernel *code = load(app, image, error) ? fpv_image_kernel(image->image, name, error) : NULL;
    if (!code)
        return NULL;
    FpvAppKernel *kernel = g_new(FpvAppKernel, 1);
    *kernel = (FpvAppKernel){ image, g_strdup(name), code,
                              .variables = g_array_new(false, false, sizeof(FpvVariableWay)),
                              .was_read = g_byte_array_new() };
    g_ptr_array_add(app->kernels, kernel);
    const FpvKernel *built = fpv_built_kernel(kernel);
    const gint64 start = g_get_monotonic_time();
    if (!link_programs(kernel, error)) {
        g_prefix_error(error, "%s: ", built->name);
        return NULL;
    }
    const FpvBinary *exact = code->compilation->exact;
    kernel->declared = fpv_signatures_parameters(
        image->signatures,
        fpv_module_find_entry(exact->module, ((const FpvKernel *)exact->kernels->pdata[0])->entry));
    app->summary->result->seconds.compile += fpv_seconds_since(start);
    kernel->row = fpv_summary_kernel(app->summary, built, code->source->path);
    kernel->row->use.is_library = code->is_library;
    kernel->is_selected = is_selected(app->options, built, kernel->row->bare_name);
    study(kernel, app);
    fpv_describe_parameters(kernel);
    return kernel;
}

void fpv_app_kernel_free(FpvAppKernel *kernel)
{
    g_free(kernel->registered_name);
    g_free(kernel->why_no_exact);
    g_clear_pointer(&kernel->word_ways, g_array_unref);
    g_clear_pointer(&kernel->kinds, g_byte_array_unref);
    g_clear_pointer(&kernel->launch, fpv_launch_free);
    g_clear_pointer(&kernel->worst, fpv_worst_launches_free);
    g_array_unref(kernel->variables);
    g_byte_array_unref(kernel->was_read);
    g_free(kernel);
}
