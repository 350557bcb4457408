/* The commands that judge arrays made elsewhere: `compare`, and `matmul --result`. */
#include "array/file.h"
#include "base/clock.h"
#include "command/setup.h"
#include "verify/given.h"

/* What --type and --shape say. */
static bool read_hint(FpvArrayHint *hint, const FpvRequest *request, GError **error)
{
    const char *type = fpv_request_text(request, FPV_OPTION_TYPE);
    const char *shape = fpv_request_text(request, FPV_OPTION_SHAPE);
    *hint = (FpvArrayHint){ .has_type = type != NULL };
    if (type && !fpv_type_parse(&hint->type, type))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--type takes f16, bf16, tf32, f32, f64, i8 ... u64, not '%s'", type);
    return !shape || fpv_shape_parse(&hint->rank, hint->shape, shape, error);
}

/* Reads FILE[:TYPE][:SHAPE]. */
static FpvArray *load_array(const FpvRequest *request, const char *text, FpvArrayHint hint, GError **error)
{
    g_autofree char *path = fpv_array_parse_name(&hint, text, request->base_directory, error);
    return path ? fpv_array_load(path, &hint, error) : NULL;
}

/* The array that is to be judged. Adds to `hint` what its name says. */
static FpvArray *load_result(char **warning, const FpvRequest *request, const char *text, FpvArrayHint *hint,
                             GError **error)
{
    g_autofree char *path = fpv_array_parse_name(hint, text, request->base_directory, error);
    return path ? fpv_array_load_result(warning, path, hint, error) : NULL;
}

/* For a file that has no type, where nothing else gives one. */
static FpvArrayHint by_default(FpvType type)
{
    return (FpvArrayHint){ .has_type = true, .type = type, .is_default = true };
}

static FpvResult *compare_in_memory(const FpvRequest *request, const FpvResultLimits *limits,
                                    unsigned threads)
{
    FpvResult *result = fpv_measure_given("0", request->computed, request->exact, limits, threads);
    result->title = g_strdup("an array against the caller's function");
    result->reference = (FpvReferenceInfo){ .kind = g_strdup("given"), .method = g_strdup("MPFR") };
    return result;
}

FpvResult *fpv_request_compare(const FpvRequest *request, GError **error)
{
    const FpvResultLimits limits = fpv_request_limits(request);
    const unsigned threads = fpv_request_whole(request, FPV_OPTION_THREADS, 0);
    if (request->exact)
        return compare_in_memory(request, &limits, threads);

    const char *const in_memory[] = { "an array", "the caller's" };
    const char *const *names = request->computed ? in_memory : (const char *const *)request->operands->pdata;
    FpvArrayHint hint;
    if (!read_hint(&hint, request, error))
        return NULL;
    FpvTextMargins margins[2] = { 0 };
    hint.margins = &margins[0];
    g_autofree char *warning = NULL;
    g_autoptr(FpvArray) computed = request->computed ? fpv_array_ref(request->computed)
                                                     : load_result(&warning, request, names[0], &hint, error);
    if (!computed)
        return NULL;
    /* As f64, a long whole number would lose digits. */
    hint = fpv_types[computed->type].is_float ? (FpvArrayHint){ 0 } : by_default(computed->type);
    hint.margins = &margins[1];
    g_autoptr(FpvArray) reference =
        request->reference ? fpv_array_ref(request->reference) : load_array(request, names[1], hint, error);
    if (!reference || !fpv_text_margins_check(margins, names, error))
        return NULL;
    FpvResult *result = fpv_compare_arrays(computed, reference, &limits, threads, error);
    if (result)
        result->title = g_strdup_printf("%s against %s", names[0], names[1]);
    if (result && warning)
        g_ptr_array_add(result->warnings, g_steal_pointer(&warning));
    return result;
}

static bool check_product_options(const FpvRequest *request, GError **error)
{
    static const FpvOptionId of_kernels[] = { FPV_OPTION_SIZE,  FPV_OPTION_VARIANT, FPV_OPTION_ARITH,
                                              FPV_OPTION_INPUT, FPV_OPTION_FMAD,    FPV_OPTION_BUILD };
    if (request->explain)
        return fpv_fail(error, FPV_ERROR_INPUT, "explain needs a kernel, and with --result none is run");
    if (!fpv_request_has(request, FPV_OPTION_A) || !fpv_request_has(request, FPV_OPTION_B))
        return fpv_fail(error, FPV_ERROR_INPUT, "--result needs the two factors, as --a FILE --b FILE");
    for (size_t i = 0; i < G_N_ELEMENTS(of_kernels); i++)
        if (fpv_request_has(request, of_kernels[i]))
            return fpv_fail(error, FPV_ERROR_INPUT, "--%s does not apply with --result, which runs no kernel",
                            fpv_options[of_kernels[i]].name);
    return true;
}

static bool check_product(const FpvArray *product, const FpvArray *a, const FpvArray *b, GError **error)
{
    if (!fpv_types[product->type].is_float)
        return fpv_fail(error, FPV_ERROR_INPUT, "--result holds %s, and must hold floats",
                        fpv_types[product->type].name);
    if (a->rank != 2 || b->rank != 2)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--a and --b must be matrices; give a shape, as in FILE:f32:64x1");
    const size_t rows = a->shape[0], columns = b->shape[1];
    if (product->count == rows * columns && (product->rank != 2 || product->shape[0] == rows))
        return true;
    g_autofree char *shape = fpv_shape_text(product->rank, product->shape);
    return fpv_fail(error, FPV_ERROR_INPUT, "--result is %s, but the product of --a and --b is %zux%zu",
                    shape, rows, columns);
}

FpvResult *fpv_request_judge_product(const FpvRequest *request, const FpvProgress *progress, GError **error)
{
    FpvArrayHint hint;
    if (!check_product_options(request, error) || !read_hint(&hint, request, error))
        return NULL;
    const char *file = fpv_request_text(request, FPV_OPTION_RESULT);
    const char *left = fpv_request_text(request, FPV_OPTION_A),
               *right = fpv_request_text(request, FPV_OPTION_B);
    g_autofree char *warning = NULL;
    FpvTextMargins margins[2] = { 0 }; /* of the two that must have the same rows */
    FpvArrayHint named = hint;
    named.margins = &margins[0];
    g_autoptr(FpvArray) product = load_result(&warning, request, file, &named, error);
    if (!product)
        return NULL;
    if (!hint.has_type)
        hint = by_default(named.has_type ? named.type : product->type);
    hint.margins = &margins[1];
    g_autoptr(FpvArray) a = load_array(request, left, hint, error);
    hint.margins = NULL;
    g_autoptr(FpvArray) b = a ? load_array(request, right, hint, error) : NULL;
    if (!b || !check_product(product, a, b, error) ||
        !fpv_text_margins_check(margins, (const char *[]){ file, left }, error))
        return NULL;

    const FpvReferenceOptions how = { fpv_request_chose(request, FPV_OPTION_REFERENCE, "mpfr"),
                                      fpv_request_whole(request, FPV_OPTION_THREADS, 0), progress };
    const char *folder = fpv_request_text(request, FPV_OPTION_SAVE);
    const gint64 start = g_get_monotonic_time();
    FpvReferenceEffort effort = { 0 };
    g_autoptr(FpvExact) exact = fpv_reference_matmul(product->type, a, b, &how, &effort, error);
    const double seconds = fpv_seconds_since(start);
    if (!exact || (folder && !fpv_save_exact(exact, folder, "2", error)))
        return NULL;

    const FpvResultLimits limits = fpv_request_limits(request);
    FpvResult *result = fpv_measure_given("2", product, exact, &limits, how.threads);
    result->title = g_strdup_printf("matmul %zux%zux%zu, %s, from %s", a->shape[0], b->shape[1], a->shape[1],
                                    fpv_types[product->type].name, file);
    result->reference = fpv_describe_definition(&how, effort);
    result->seconds.reference = seconds;
    if (warning)
        g_ptr_array_add(result->warnings, g_steal_pointer(&warning));
    return result;
}
