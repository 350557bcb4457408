/* What a check takes from the caller's memory: launches, their arguments, and arrays to compare. */
#include "api/check.h"
#include "api/environment.h"
#include "num/integer.h"

enum { CALLBACK_PRECISION_BITS = 256 };

const FpvType fpv_element_types[] = {
    [FPV_FLOAT16] = FPV_F16,      [FPV_BFLOAT16] = FPV_BF16,    [FPV_FLOAT32] = FPV_F32,
    [FPV_FLOAT64] = FPV_F64,      [FPV_INT8] = FPV_I8,          [FPV_UINT8] = FPV_U8,
    [FPV_INT16] = FPV_I16,        [FPV_UINT16] = FPV_U16,       [FPV_INT32] = FPV_I32,
    [FPV_UINT32] = FPV_U32,       [FPV_INT64] = FPV_I64,        [FPV_UINT64] = FPV_U64,
    [FPV_FLOAT8_E4M3] = FPV_E4M3, [FPV_FLOAT8_E5M2] = FPV_E5M2,
};
const size_t fpv_element_type_count = G_N_ELEMENTS(fpv_element_types);

/* Whether the check is still being put together, and `holds`. If not, that is its mistake. */
static bool require(FpvCheck *check, bool holds, const char *mistake)
{
    return check->request && !check->error &&
           (holds || fpv_fail(&check->error, FPV_ERROR_INPUT, "%s", mistake));
}

/* Puts into the recorded command the option that would have done the same. */
G_GNUC_PRINTF(3, 4) static void record(FpvCheck *check, const char *option, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fpv_request_record(check->request, fpv_option_find(option), text);
}

void fpv_check_launch(FpvCheck *check, const char *kernel, const unsigned grid[3], const unsigned block[3],
                      size_t shared_bytes)
{
    if (!require(check, grid && block && grid[0] && grid[1] && grid[2] && block[0] && block[1] && block[2],
                 "a grid and a block each have three lengths, from 1"))
        return;
    FpvLaunchRequest *launch = &check->request->launch;
    if (launch->grid[0])
        fpv_check_set_flag(check, "then");
    if (kernel)
        fpv_check_set_text(check, "kernel", kernel);
    memcpy(launch->grid, grid, sizeof launch->grid);
    memcpy(launch->block, block, sizeof launch->block);
    record(check, "grid", "%u,%u,%u", grid[0], grid[1], grid[2]);
    record(check, "block", "%u,%u,%u", block[0], block[1], block[2]);
    if (shared_bytes)
        fpv_check_set_number(check, "shared", (double)shared_bytes);
}

/* A copy, or zeros where no data is needed. NULL after any mistake. */
static FpvArray *copy_of(FpvCheck *check, const FpvHostArray *array, bool needs_data)
{
    static const char empty[] = "an array is empty or NULL";
    size_t count;
    if (!require(check, array && (array->shape || array->rank == 0) && (array->data || !needs_data), empty))
        return NULL;
    if ((size_t)array->type >= fpv_element_type_count)
        return fpv_fail_null(&check->error, FPV_ERROR_INPUT, "%d is not an FpvElementType", (int)array->type);
    const FpvType type = fpv_element_types[array->type];
    const size_t *shape = array->rank ? array->shape : &count;
    if (!fpv_shape_count(&count, array->rank, shape, &check->error) || !require(check, count > 0, empty))
        return NULL;
    return needs_data ? fpv_array_new_from_data(type, array->rank, shape, array->data, &check->error)
                      : fpv_array_new(type, array->rank, shape, &check->error);
}

static FpvSpec *add_argument(FpvCheck *check, FpvSpecKind kind, const char *name)
{
    FpvSpec *spec = fpv_spec_new(kind, name);
    g_ptr_array_add(check->request->launch.arguments, spec);
    return spec;
}

void fpv_check_buffer(FpvCheck *check, const char *name, FpvBufferUse use, const FpvHostArray *array)
{
    require(check, (unsigned)use <= FPV_WRITE, "a buffer's use is FPV_READ, FPV_READ_WRITE or FPV_WRITE");
    FpvArray *copy = copy_of(check, array, use != FPV_WRITE);
    if (!copy)
        return;
    FpvSpec *spec = add_argument(check, FPV_SPEC_ARRAY, name);
    spec->array = copy;
    spec->role = use == FPV_READ ? FPV_ROLE_IN : use == FPV_WRITE ? FPV_ROLE_OUT : FPV_ROLE_INOUT;
    record(check, "arg", "(in memory)");
}

void fpv_check_input(FpvCheck *check, const char *name, FpvElementType type, const void *data, size_t count)
{
    fpv_check_buffer(check, name, FPV_READ, &(FpvHostArray){ type, 1, &count, data });
}

void fpv_check_inout(FpvCheck *check, const char *name, FpvElementType type, const void *data, size_t count)
{
    fpv_check_buffer(check, name, FPV_READ_WRITE, &(FpvHostArray){ type, 1, &count, data });
}

void fpv_check_output(FpvCheck *check, const char *name, FpvElementType type, size_t count)
{
    fpv_check_buffer(check, name, FPV_WRITE, &(FpvHostArray){ type, 1, &count, NULL });
}

void fpv_check_scalar(FpvCheck *check, FpvElementType type, const void *value)
{
    g_auto(FpvCallerEnvironment) callers = fpv_environment_enter();
    g_autoptr(FpvArray) scalar = copy_of(check, &(FpvHostArray){ .type = type, .data = value }, true);
    if (!scalar)
        return;
    FpvSpec *spec = add_argument(check, FPV_SPEC_SCALAR, NULL);
    spec->form.type = scalar->type;
    spec->value = fpv_array_bits(scalar, 0);
    const FpvTypeInfo *info = &fpv_types[scalar->type];
    if (info->is_float)
        record(check, "arg", "%s:%a", info->name, fpv_array_get(scalar, 0));
    else if (info->is_signed)
        record(check, "arg", "%s:%lld", info->name, (long long)fpv_integer_value(scalar->type, spec->value));
    else
        record(check, "arg", "%s:%llu", info->name, (unsigned long long)spec->value);
}

void fpv_check_pointer(FpvCheck *check, const char *name, size_t offset_elements)
{
    if (!require(check, name || offset_elements == 0, "the null pointer takes no offset"))
        return;
    FpvSpec *spec = add_argument(check, name ? FPV_SPEC_POINTER : FPV_SPEC_NULL, NULL);
    spec->source = g_strdup(name);
    spec->value = offset_elements;
    if (name)
        record(check, "arg", "use:%s+%zu", name, offset_elements);
    else
        record(check, "arg", "null");
}

void fpv_check_symbol(FpvCheck *check, const char *name, const FpvHostArray *array)
{
    require(check, name != NULL, "a symbol needs its name");
    FpvArray *copy = copy_of(check, array, true);
    if (!copy)
        return;
    FpvSpec *spec = fpv_spec_new(FPV_SPEC_ARRAY, name);
    spec->array = copy;
    g_ptr_array_add(check->request->symbols, spec);
    record(check, "symbol", "%s=(in memory)", name);
}

static bool set_computed(FpvCheck *check, const FpvHostArray *computed)
{
    g_autoptr(FpvArray) array = copy_of(check, computed, true);
    if (!array ||
        !require(check, !check->request->computed, "a check compares one array; make another for the next") ||
        !require(check, fpv_types[array->type].is_float, "the array to compare must hold floats"))
        return false;
    check->request->computed = g_steal_pointer(&array);
    return true;
}

void fpv_check_against(FpvCheck *check, const FpvHostArray *computed, const FpvHostArray *reference)
{
    if (set_computed(check, computed))
        check->request->expected = copy_of(check, reference, true);
}

void fpv_check_against_doubles(FpvCheck *check, FpvElementType type, const void *computed,
                               const double *reference, size_t count)
{
    fpv_check_against(check, &(FpvHostArray){ type, 1, &count, computed },
                      &(FpvHostArray){ FPV_FLOAT64, 1, &count, reference });
}

void fpv_check_against_mpfr(FpvCheck *check, FpvElementType type, const void *computed,
                            FpvExactFunction *exact, void *context, size_t count)
{
    if (!set_computed(check, &(FpvHostArray){ type, 1, &count, computed }))
        return;
    FpvExact *values = fpv_exact_new(check->request->computed->type, count, &check->error);
    g_auto(FpvCallerEnvironment) callers = fpv_environment_enter();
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
    g_ptr_array_add(check->request->exact, values);
}
