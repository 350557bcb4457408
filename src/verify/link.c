/* Links the exact programs, and holds the job's arguments, symbols and lines to them. */
#include "base/demangle.h"
#include "base/nearest.h"
#include "plan/plan.h"
#include "verify/stages.h"

GArray *fpv_verification_places(const FpvVerification *verification)
{
    GArray *places = g_array_new(false, false, sizeof(FpvPlace));
    for (unsigned i = 0; verification->exact_programs && i < verification->exact_programs->len; i++) {
        const FpvProgram *program = g_ptr_array_index(verification->exact_programs, i);
        FPV_EACH(FpvFunction, function, program->functions)
            for (unsigned k = 0; k < function->code->len; k++)
                g_array_append_val(places, g_array_index(function->code, FpvInstruction, k).place);
    }
    return places;
}

static bool check_launches(const FpvVerification *verification, const FpvBuildRun *run, GError **error)
{
    for (unsigned i = 0; i < run->job->launches->len; i++) {
        const FpvKernel *kernel = g_ptr_array_index(run->binary->kernels, i);
        const FpvLaunch *launch = fpv_job_launch(run->job, i);
        const FpvProgram *program = g_ptr_array_index(verification->exact_programs, i);
        if (!fpv_launch_check(run->job, launch, kernel->name, program,
                              (const char *const *)kernel->parameter_types, error))
            return false;
    }
    return true;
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
    g_autoptr(GArray) places = fpv_verification_places(verification);
    for (size_t i = 0; i < options->truth.round_count; i++) {
        bool is_used = false;
        for (unsigned k = 0; k < places->len && !is_used; k++)
            is_used = fpv_exact_names_place(options->truth.rounds[i], g_array_index(places, FpvPlace, k));
        if (!is_used)
            fpv_strings_add(verification->result->warnings,
                            "--rounds %s:%d has no effect: the kernel has no code on that line.",
                            options->truth.rounds[i].file, options->truth.rounds[i].line);
    }
}

bool fpv_link_and_check(FpvVerification *verification, GError **error)
{
    const FpvBuildRun *run = g_ptr_array_index(verification->runs, 0);
    verification->exact_programs = fpv_run_exact_programs(verification, run, error);
    if (!verification->exact_programs || !check_launches(verification, run, error))
        return false;
    FPV_EACH(FpvSymbol, symbol, verification->job->symbols)
        if (!check_symbol(verification->result, verification->compilation->exact->module, symbol, error))
            return false;
    warn_of_unused_rounds(verification);
    return true;
}
