/* Links programs, and holds the job's arguments, symbols and lines to the exact ones. */
#include "base/demangle.h"
#include "base/nearest.h"
#include "inlined/inlined.h"
#include "optimise/optimise.h"
#include "plan/plan.h"
#include "verify/stages.h"

FpvProgram *fpv_exact_kernel_program(const FpvBinary *exact, size_t kernel, GError **error)
{
    FpvProgram *program = fpv_binary_exact_program(exact, kernel, fpv_exact_is_library, error);
    if (program)
        (exact->exact_kind == FPV_EXACT_PTX_AS_GIVEN ? fpv_program_optimise_recognising
                                                     : fpv_program_optimise_for_checking)(program);
    return program;
}

static GPtrArray *link_launches(const FpvBuildRun *run, const FpvBinary *binary,
                                FpvProgram *(*link)(const FpvBinary *, size_t, GError **), GError **error)
{
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_program_free);
    for (unsigned launch = 0; launch < run->job->launches->len; launch++) {
        const FpvKernel *kernel = binary->kernels->pdata[run->first_kernel + launch];
        FpvProgram *program =
            kernel->ready ? fpv_program_copy(kernel->ready) : link(binary, run->first_kernel + launch, error);
        if (!program)
            return NULL;
        g_ptr_array_add(programs, program);
    }
    return g_steal_pointer(&programs);
}

GPtrArray *fpv_run_programs(const FpvBuildRun *run, GError **error)
{
    return link_launches(run, run->binary, fpv_binary_program, error);
}

GPtrArray *fpv_run_exact_programs(const FpvVerification *verification, const FpvBuildRun *run, GError **error)
{
    return link_launches(run, verification->compilation->exact, fpv_exact_kernel_program, error);
}

GPtrArray *fpv_link_checked(const FpvVerification *verification, const FpvBinary *exact, const FpvJob *job,
                            const FpvBinary *named, FpvSignatures *signatures, GError **error)
{
    g_autoptr(GPtrArray) programs =
        link_launches(verification->runs->pdata[0], exact, fpv_exact_kernel_program, error);
    for (unsigned i = 0; programs && !verification->task.compiled && i < programs->len; i++) {
        const FpvKernel *kernel = named->kernels->pdata[i], *own = exact->kernels->pdata[i];
        const GArray *source =
            signatures
                ? fpv_signatures_parameters(signatures, fpv_module_find_entry(exact->module, own->entry))
                : NULL;
        if (!fpv_launch_check(job, fpv_job_launch(job, i), kernel->name, programs->pdata[i],
                              (const char *const *)kernel->parameter_types, source, error))
            return NULL;
    }
    return g_steal_pointer(&programs);
}

bool fpv_exact_programs_have(const FpvVerification *verification, bool (*is_wanted)(const FpvInstruction *))
{
    for (unsigned i = 0; verification->exact_programs && i < verification->exact_programs->len; i++)
        if (fpv_program_has(verification->exact_programs->pdata[i], is_wanted))
            return true;
    return false;
}

/* PTX keeps the type of a scalar, and of an array only the alignment, which still tells float from double. */
static bool check_symbol_data(FpvResult *result, const FpvSymbol *symbol, const FpvModuleVariable *variable,
                              GError **error)
{
    const FpvTypeInfo *given = &fpv_types[symbol->data->type], *declared = &fpv_types[variable->type];
    const size_t size_bytes = fpv_array_size_bytes(symbol->data);
    if (declared->is_float ? given != declared
                           : given->size_bytes == 4 && declared->size_bytes == 4 && given->is_float)
        return fpv_fail(error, FPV_ERROR_INPUT, "--symbol %s: the data is %s, but the variable is %s",
                        symbol->name, given->name, declared->is_float ? declared->name : "an integer");
    if (variable->align_bytes > 1 && given->size_bytes > variable->align_bytes)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--symbol %s: the data is %s, but the variable's elements have %zu bytes; give their "
                        "type, as in in:FILE:f32",
                        symbol->name, given->name, variable->align_bytes);
    if (size_bytes < variable->size_bytes)
        fpv_strings_add(result->warnings, "--symbol %s sets only the first %zu of its %zu bytes.",
                        symbol->name, size_bytes, variable->size_bytes);
    return true;
}

static bool check_symbol(FpvResult *result, const FpvModule *module, const FpvSymbol *symbol, GError **error)
{
    const char *name = symbol->name;
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(FpvModuleVariable, variable, fpv_module_variables(module)) {
        if (fpv_variable_is_named(variable->name, name))
            return check_symbol_data(result, symbol, variable, error);
        char *plain = fpv_demangle(variable->name);
        g_ptr_array_add(known, plain ? plain : g_strdup(variable->name));
    }
    g_ptr_array_add(known, NULL);
    const char *nearest = fpv_nearest_name(name, (const char *const *)known->pdata);
    if (nearest)
        return fpv_fail(error, FPV_ERROR_INPUT, "--symbol %s: no such variable; did you mean %s?", name,
                        nearest);
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "--symbol %s: there is no such __constant__ or __device__ variable", name);
}

static void warn_of_unused_rounds(const FpvVerification *verification)
{
    const FpvVerifyOptions *options = verification->options;
    for (size_t i = 0; i < options->truth.round_count; i++) {
        bool is_used = false;
        FPV_EACH(const FpvProgram, program, verification->exact_programs)
            FPV_EACH_INSTRUCTION(instruction, program)
                is_used = is_used || fpv_exact_names_place(options->truth.rounds[i], instruction->place);
        if (!is_used)
            fpv_strings_add(verification->result->warnings,
                            "--rounds %s:%d has no effect: the kernel has no code on that line.",
                            options->truth.rounds[i].file, options->truth.rounds[i].line);
    }
}

bool fpv_link_and_check(FpvVerification *verification, GError **error)
{
    const FpvBuildRun *run = g_ptr_array_index(verification->runs, 0);
    const FpvBinary *exact = verification->compilation->exact;
    g_autoptr(FpvSignatures) signatures =
        verification->task.compiled ? NULL : fpv_signatures_new(exact->module);
    verification->exact_programs =
        fpv_link_checked(verification, exact, run->job, run->binary, signatures, error);
    if (!verification->exact_programs)
        return false;
    if (signatures)
        fpv_name_parameters(verification, signatures);
    FPV_EACH(FpvSymbol, symbol, verification->job->symbols)
        if (!check_symbol(verification->result, exact->module, symbol, error))
            return false;
    warn_of_unused_rounds(verification);
    return true;
}
