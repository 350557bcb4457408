/* Makes each variable that the kernels reach a buffer of the job, so that what they leave in it is measured
 * like any other output. */
#include "base/demangle.h"
#include "verify/stages.h"

const FpvDeclared *fpv_verification_declared(const FpvVerification *verification, unsigned buffer)
{
    return buffer < verification->declared->len ? verification->declared->pdata[buffer] : NULL;
}

static const FpvSymbol *find_symbol(const FpvJob *job, const FpvVariable *variable)
{
    FPV_EACH(const FpvSymbol, symbol, job->symbols)
        if (fpv_variable_is_named(variable->name, symbol->name))
            return symbol;
    return NULL;
}

/* Words can be held to their exact values only where nothing rounded, and are undecided elsewhere. */
static FpvType word_type(size_t size_bytes)
{
    return size_bytes % 4 == 0 ? FPV_U32 : size_bytes % 2 == 0 ? FPV_U16 : FPV_U8;
}

/* That of its widest float, or else the one integer type that it is made of. */
static FpvType declared_type(const FpvDeclared *declared)
{
    const GByteArray *kinds = declared->element;
    int widest = -1;
    bool is_uniform = kinds->data[0] < FPV_TYPE_COUNT;
    for (unsigned byte = 0; byte < kinds->len; byte++) {
        const uint8_t kind = kinds->data[byte];
        is_uniform &= kind == kinds->data[0];
        if (kind < FPV_TYPE_COUNT && fpv_types[kind].is_float &&
            kinds->len % fpv_types[kind].size_bytes == 0 &&
            (widest < 0 || fpv_types[kind].size_bytes > fpv_types[widest].size_bytes))
            widest = kind;
    }
    return widest >= 0 ? (FpvType)widest : is_uniform ? kinds->data[0] : word_type(kinds->len);
}

static FpvArray *declared_array(const FpvDeclared *declared, size_t size_bytes, GError **error)
{
    const FpvType type = declared_type(declared);
    const size_t fields = declared->element->len / fpv_types[type].size_bytes;
    g_autoptr(GArray) shape = g_array_copy(declared->dimensions);
    if (fields > 1 || shape->len == 0)
        g_array_append_val(shape, fields);
    if (shape->len > FPV_MAX_RANK)
        return fpv_array_new(type, 1, &(size_t){ size_bytes / fpv_types[type].size_bytes }, error);
    return fpv_array_new(type, shape->len, (const size_t *)(void *)shape->data, error);
}

static FpvArray *undeclared_array(const FpvModuleVariable *variable, const FpvSymbol *symbol, GError **error)
{
    FpvType type = variable->type == FPV_U8 ? word_type(variable->size_bytes) : variable->type;
    if (symbol && variable->size_bytes % fpv_types[symbol->data->type].size_bytes == 0)
        type = symbol->data->type;
    return fpv_array_new(type, 1, &(size_t){ variable->size_bytes / fpv_types[type].size_bytes }, error);
}

static bool is_initialised_in_source(const FpvVerification *verification, const FpvDeclared *declared,
                                     const char *identity)
{
    return declared && declared->place.file && declared->place.line >= 1 &&
           fpv_declared_has_value(declared, identity,
                                  fpv_verification_lines(verification, declared->place.file));
}

static bool bind_variable(FpvVerification *verification, const FpvDwarf *dwarf, const FpvVariable *variable,
                          GError **error)
{
    const FpvModule *module = verification->compilation->exact->module;
    FpvJob *job = verification->extended_job;
    const FpvSymbol *symbol = find_symbol(job, variable);
    g_autofree char *identity = fpv_variable_identity(variable->name);
    g_autoptr(FpvDeclared) declared = fpv_declared_new(module, dwarf, variable->name, variable->size_bytes);
    g_autoptr(FpvArray) initial =
        declared ? declared_array(declared, variable->size_bytes, error)
                 : undeclared_array(fpv_module_find_variable(module, variable->name), symbol, error);
    if (!initial) {
        g_prefix_error(error, "variable %s: ", identity);
        return false;
    }
    const size_t given_bytes = symbol ? MIN(fpv_array_size_bytes(symbol->data), variable->size_bytes) : 0;
    if (variable->initial)
        memcpy(initial->data, g_bytes_get_data(variable->initial, NULL), variable->size_bytes);
    if (symbol)
        memcpy(initial->data, symbol->data->data, given_bytes);
    FpvBuffer *buffer = fpv_job_add_variable(
        job, identity, variable->space == FPV_SPACE_GLOBAL ? FPV_ROLE_INOUT : FPV_ROLE_IN, initial);
    if (!variable->initial && !is_initialised_in_source(verification, declared, identity))
        buffer->unset_bytes = variable->size_bytes - given_bytes;
    g_ptr_array_add(verification->declared, g_steal_pointer(&declared));
    return true;
}

/* nvcc's own: strings, and the values of constexpr temporaries, which are named FUNCTION$NUMBER. */
static bool is_literal(const FpvVariable *variable)
{
    return g_regex_match_simple("^\\$|\\$\\d+$", variable->name, G_REGEX_RAW, 0);
}

/* Literals, tables of constants, and the empty objects that C++ libraries pass around, which are each a byte
 * with a reserved name, can be neither outputs nor forgotten inputs. */
static bool needs_buffer(const FpvJob *job, const FpvVariable *variable)
{
    return variable->space != FPV_SPACE_SHARED && variable->size_bytes > 0 && !is_literal(variable) &&
           !(variable->space == FPV_SPACE_CONST && variable->initial) &&
           !(variable->size_bytes == 1 && g_str_has_prefix(variable->name, "_ZN")) &&
           fpv_job_find_variable(job, variable->name, variable->size_bytes) < 0;
}

void fpv_record_runs(FpvVerification *verification)
{
    FPV_EACH(FpvBuildRun, run, verification->runs) {
        fpv_recording_free(run->recording);
        run->job = verification->job;
        run->recording = fpv_job_record(run->job);
    }
}

bool fpv_bind_variables(FpvVerification *verification, GError **error)
{
    g_autoptr(FpvDwarf) dwarf = NULL;
    g_ptr_array_set_size(verification->declared, (int)verification->job->buffers->len);
    FPV_EACH(const FpvProgram, program, verification->exact_programs) {
        FPV_EACH_IN(const FpvVariable, variable, program->variables) {
            if (!needs_buffer(verification->job, variable))
                continue;
            if (!dwarf) {
                dwarf = fpv_dwarf_read(verification->compilation->exact->module);
                verification->job = verification->extended_job = fpv_job_copy(verification->job);
            }
            if (!bind_variable(verification, dwarf, variable, error))
                return false;
        }
    }
    g_ptr_array_set_size(verification->exact, (int)verification->job->buffers->len);
    fpv_record_runs(verification);
    return true;
}

static const FpvBuildRun *run_without(const FpvVerification *verification, unsigned buffer)
{
    FPV_EACH(const FpvBuildRun, run, verification->runs) {
        bool has_it = false;
        FPV_EACH(const FpvModuleVariable, variable, fpv_module_variables(run->binary->module))
            has_it |= fpv_job_find_variable(run->job, variable->name, variable->size_bytes) == (int)buffer;
        if (!has_it)
            return run;
    }
    return NULL;
}

static bool is_exact_in_every_run(const FpvVerification *verification, unsigned buffer, size_t index)
{
    FPV_EACH(const FpvBuildRun, run, verification->runs) {
        const FpvElementError element = fpv_measure_element(fpv_outcome_buffer(run->outcome, buffer),
                                                            verification->exact->pdata[buffer], index);
        if (element.verdict == FPV_VERDICT_UNDECIDED || element.error_ulps != 0)
            return false;
    }
    return true;
}

/* An address differs from one device to the next. A field of another type than the float that the variable is
 * measured in has no error in its ULPs: it is exact, or else undecided. */
static void set_other_fields_apart(FpvVerification *verification, unsigned buffer,
                                   const FpvDeclared *declared)
{
    FpvExact *exact = verification->exact->pdata[buffer];
    const size_t size = fpv_types[exact->type].size_bytes;
    for (size_t i = 0; i < exact->count; i++) {
        const uint8_t *kinds = declared->element->data + i * size % declared->element->len;
        if (exact->state[i] == FPV_EXACT_SKIPPED ||
            (kinds[0] == exact->type && kinds[size - 1] == exact->type))
            continue;
        if (memchr(kinds, FPV_BYTE_ADDRESS, size))
            exact->state[i] = FPV_EXACT_SKIPPED;
        else if (!exact->integers)
            exact->state[i] =
                is_exact_in_every_run(verification, buffer, i) ? FPV_EXACT_SKIPPED : FPV_EXACT_UNDECIDED;
    }
}

/* A lock or a ticket counter: what it ends as matters only through the outputs that depend on it. */
static bool only_orders_threads(const FpvVerification *verification, unsigned buffer)
{
    const FpvExact *exact = verification->exact->pdata[buffer];
    return exact->integers && fpv_checker_use(verification->checker, buffer).is_ticket &&
           fpv_exact_has_state(exact, FPV_EXACT_UNDECIDED);
}

/* NULL if it is an output. The caller frees it. */
static char *why_not_measured(FpvVerification *verification, unsigned buffer)
{
    const FpvExact *exact = verification->exact->pdata[buffer];
    const FpvDeclared *declared = fpv_verification_declared(verification, buffer);
    const FpvBuildRun *without = run_without(verification, buffer);
    if (without)
        return g_strdup_printf("%s optimises it away, so that nothing can read it afterwards", without->name);
    if (declared)
        set_other_fields_apart(verification, buffer, declared);
    if (fpv_exact_count_state(exact, FPV_EXACT_SKIPPED) == exact->count)
        return g_strdup("only addresses, and integers that are exact, are written to it");
    if (only_orders_threads(verification, buffer))
        return g_strdup("it is a lock or a counter whose value depends on the order of threads");
    return NULL;
}

bool fpv_variable_is_output(FpvVerification *verification, unsigned buffer)
{
    const FpvExact *exact = verification->exact->pdata[buffer];
    const char *name = fpv_job_buffer(verification->job, buffer)->name;
    if (!exact || fpv_exact_count_state(exact, FPV_EXACT_SKIPPED) == exact->count)
        return false;
    g_autofree char *reason = why_not_measured(verification, buffer);
    if (reason && fpv_checker_written(verification->checker, buffer))
        fpv_strings_add(verification->result->notes, "Variable %s is written but not measured: %s.", name,
                        reason);
    return !reason;
}
