/* Putting a check together, and running it. */
#include "api/check.h"

#include "api/environment.h"
#include "command/outputs.h"

enum { CALLBACK_PRECISION_BITS = 256 };

const char *fpv_version(void)
{
    return PACKAGE_VERSION;
}

FpvCheck *fpv_check_new_from_words(const char *const *words)
{
    FpvCheck *check = g_new0(FpvCheck, 1);
    check->request = fpv_request_new(NULL);
    fpv_request_add_words(check->request, words, &check->error);
    return check;
}

FpvCheck *fpv_check_new(const char *command)
{
    FpvCheck *check = fpv_check_new_from_words((const char *const[]){ NULL });
    fpv_request_add_line(check->request, command ? command : "", &check->error);
    return check;
}

void fpv_check_free(FpvCheck *check)
{
    if (!check)
        return;
    fpv_request_free(check->request);
    g_clear_error(&check->error);
    g_clear_pointer(&check->result, fpv_result_free);
    g_free(check->text);
    g_free(check->json);
    g_free(check);
}

static bool is_open(const FpvCheck *check)
{
    return check->request && !check->error;
}

void fpv_check_add(FpvCheck *check, const char *format, ...)
{
    const FpvCallerEnvironment callers = fpv_environment_enter();
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (check->request)
        fpv_request_add_line(check->request, line, check->error ? NULL : &check->error);
    fpv_environment_leave(&callers);
}

/* A copy of `data`, or zeros where none is needed. NULL after any mistake. */
static FpvArray *array_of(FpvCheck *check, FpvElementType type, const void *data, bool needs_data,
                          size_t count)
{
    static const FpvType types[] = {
        [FPV_FLOAT16] = FPV_F16, [FPV_BFLOAT16] = FPV_BF16, [FPV_FLOAT32] = FPV_F32, [FPV_FLOAT64] = FPV_F64,
        [FPV_INT8] = FPV_I8,     [FPV_UINT8] = FPV_U8,      [FPV_INT16] = FPV_I16,   [FPV_UINT16] = FPV_U16,
        [FPV_INT32] = FPV_I32,   [FPV_UINT32] = FPV_U32,    [FPV_INT64] = FPV_I64,   [FPV_UINT64] = FPV_U64,
    };
    if (!is_open(check))
        return NULL;
    if ((size_t)type >= G_N_ELEMENTS(types))
        fpv_fail(&check->error, FPV_ERROR_INPUT, "%d is not an FpvElementType", (int)type);
    else if (count == 0 || (needs_data && !data))
        fpv_fail(&check->error, FPV_ERROR_INPUT, "an array is empty or NULL");
    else if (needs_data)
        return fpv_array_new_from_data(types[type], 1, &count, data, &check->error);
    else
        return fpv_array_new(types[type], 1, &count, &check->error);
    return NULL;
}

static void add_buffer(FpvCheck *check, const char *name, FpvRole role, FpvElementType type, const void *data,
                       size_t count)
{
    g_autoptr(FpvArray) array = array_of(check, type, data, role != FPV_ROLE_OUT, count);
    if (array)
        fpv_request_add_buffer(check->request, name, role, array);
}

void fpv_check_input(FpvCheck *check, const char *name, FpvElementType type, const void *data, size_t count)
{
    add_buffer(check, name, FPV_ROLE_IN, type, data, count);
}

void fpv_check_inout(FpvCheck *check, const char *name, FpvElementType type, const void *data, size_t count)
{
    add_buffer(check, name, FPV_ROLE_INOUT, type, data, count);
}

void fpv_check_output(FpvCheck *check, const char *name, FpvElementType type, size_t count)
{
    add_buffer(check, name, FPV_ROLE_OUT, type, NULL, count);
}

static bool set_computed(FpvCheck *check, FpvElementType type, const void *computed, size_t count)
{
    g_autoptr(FpvArray) array = array_of(check, type, computed, true, count);
    if (!array)
        return false;
    if (check->request->computed)
        return fpv_fail(&check->error, FPV_ERROR_INPUT,
                        "a check compares one array; make another for the next");
    if (!fpv_types[array->type].is_float)
        return fpv_fail(&check->error, FPV_ERROR_INPUT, "the array to compare must hold floats");
    check->request->computed = g_steal_pointer(&array);
    return true;
}

void fpv_check_against_doubles(FpvCheck *check, FpvElementType type, const void *computed,
                               const double *reference, size_t count)
{
    if (set_computed(check, type, computed, count))
        check->request->reference = array_of(check, FPV_FLOAT64, reference, true, count);
}

void fpv_check_against_mpfr(FpvCheck *check, FpvElementType type, const void *computed,
                            FpvExactFunction *exact, void *context, size_t count)
{
    if (!set_computed(check, type, computed, count))
        return;
    FpvExact *values = fpv_exact_new(check->request->computed->type, count, &check->error);
    const FpvCallerEnvironment callers = fpv_environment_enter();
    mpfr_t value;
    mpfr_init2(value, CALLBACK_PRECISION_BITS);
    for (size_t i = 0; values && i < count; i++) {
        mpfr_set_nan(value);
        exact(value, i, context);
        if (mpfr_nan_p(value))
            values->state[i] = FPV_EXACT_INPUT_NAN;
        else
            fpv_exact_set_mpfr(values, i, value);
    }
    mpfr_clear(value);
    fpv_environment_leave(&callers);
    check->request->exact = values;
}

void fpv_check_set_progress(FpvCheck *check, FpvProgressFunction *report, void *context)
{
    check->progress = (FpvProgress){ report, context };
}

void fpv_check_set_terminal(FpvCheck *check, int colour, int columns)
{
    check->style = (FpvTextStyle){ colour != 0, columns };
}

static bool prints_json(const FpvRequest *request)
{
    g_autofree const char **paths = fpv_request_list(request, FPV_OPTION_JSON);
    return g_strv_contains(paths, "-");
}

static void run_request(FpvCheck *check)
{
    const FpvCallerEnvironment callers = fpv_environment_enter();
    FpvLedger *outer = fpv_ledger_enter(check->request->ledger);
    fpv_request_finish(check->request, check->error ? NULL : &check->error);
    if (check->error || !fpv_check_dispatch(check, &check->error)) {
        fpv_request_withdraw_reports(check->request);
    } else if (check->json && prints_json(check->request)) {
        g_free(check->text);
        check->text = g_strdup(check->json);
    }
    fpv_ledger_enter(outer);
    fpv_environment_leave(&callers);
}

FpvStatus fpv_check_run(FpvCheck *check)
{
    if (check->request)
        run_request(check);
    g_clear_pointer(&check->request, fpv_request_free);
    if (!check->error)
        return check->passed ? FPV_PASSED : FPV_FAILED;
    const bool is_tool = g_error_matches(check->error, FPV_ERROR, FPV_ERROR_COMPILER) ||
                         g_error_matches(check->error, FPV_ERROR, FPV_ERROR_DEVICE);
    return is_tool ? FPV_TOOL_FAILED : FPV_BAD_INPUT;
}
