/* The commands that judge arrays made elsewhere: `compare`, and `matmul --result`. */
#include "array/file.h"
#include "base/clock.h"
#include "builtin/task.h"
#include "command/pipeline.h"
#include "verify/given.h"

static bool check_type(const FpvRequest *request, GError **error)
{
    return request->form.type != FPV_TYPE_COUNT ||
           fpv_fail(error, FPV_ERROR_INPUT, "--type takes %s, i8 ... u64, not '%s'",
                    fpv_type_names(0, ", ", ", "), request->type_name);
}

/* What a file's name says, and for the rest what `otherwise` does. */
static FpvArrayHint hint_for(const FpvArrayName *name, FpvArrayHint otherwise, FpvTextMargins *margins)
{
    FpvArrayHint hint = name->hint;
    hint.margins = margins;
    if (!hint.has_type) {
        hint.has_type = otherwise.has_type;
        hint.type = otherwise.type;
        hint.is_default = otherwise.is_default;
    }
    if (hint.rank == 0) {
        hint.rank = otherwise.rank;
        memcpy(hint.shape, otherwise.shape, sizeof hint.shape);
    }
    return hint;
}

static FpvArray *load(const FpvArrayName *name, FpvArrayHint otherwise, FpvTextMargins *margins,
                      GError **error)
{
    const FpvArrayHint hint = hint_for(name, otherwise, margins);
    return fpv_array_load(name->path, &hint, error);
}

/* For a file that has no type, where nothing else gives one. */
static FpvArrayHint by_default(FpvType type)
{
    return (FpvArrayHint){ .has_type = true, .type = type, .is_default = true };
}

static FpvResult *compare_with_function(FpvResultArrays *arrays, const FpvRequest *request)
{
    FpvResult *result = fpv_measure_given("0", request->computed, request->exact->pdata[0],
                                          &request->verify.limits, request->verify.threads);
    result->title = g_strdup("an array against the caller's function");
    result->reference = (FpvReferenceInfo){ .kind = g_strdup("given"), .method = g_strdup("MPFR") };
    g_ptr_array_add(arrays->computed, fpv_array_ref(request->computed));
    g_ptr_array_unref(arrays->exact);
    arrays->exact = g_ptr_array_ref(request->exact);
    return result;
}

FpvResult *fpv_request_compare(FpvResultArrays *arrays, const FpvRequest *request, GError **error)
{
    if (request->exact->len)
        return compare_with_function(arrays, request);
    if (!check_type(request, error))
        return NULL;
    const char *const names[] = { request->computed ? "an array" : request->result.text,
                                  request->computed ? "the caller's" : request->reference.text };
    FpvTextMargins margins[2] = { 0 };
    const FpvArrayHint hint = hint_for(&request->result, request->form, &margins[0]);
    g_autofree char *warning = NULL;
    FpvArray *computed = request->computed
                             ? fpv_array_ref(request->computed)
                             : fpv_array_load_result(&warning, request->result.path, &hint, error);
    if (!computed)
        return NULL;
    g_ptr_array_add(arrays->computed, computed);
    /* As f64, a long whole number would lose digits. */
    const FpvArrayHint usual =
        fpv_types[computed->type].is_float ? (FpvArrayHint){ 0 } : by_default(computed->type);
    g_autoptr(FpvArray) reference = request->expected ? fpv_array_ref(request->expected)
                                                      : load(&request->reference, usual, &margins[1], error);
    if (!reference || !fpv_text_margins_check(margins, names, error))
        return NULL;
    FpvResult *result = fpv_compare_arrays(arrays->exact, computed, reference, &request->verify.limits,
                                           request->verify.threads, error);
    if (result)
        result->title = g_strdup_printf("%s against %s", names[0], names[1]);
    if (result && warning)
        g_ptr_array_add(result->warnings, g_steal_pointer(&warning));
    return result;
}

static bool check_product_options(const FpvRequest *request, GError **error)
{
    static const char *const of_kernels[] = { "size", "variant", "arith", "input", "fmad", "build" };
    if (request->explain)
        return fpv_fail(error, FPV_ERROR_INPUT, "explain needs a kernel, and with --result none is run");
    if (!request->builtin.a.path || !request->builtin.b.path)
        return fpv_fail(error, FPV_ERROR_INPUT, "--result needs the two factors, as --a FILE --b FILE");
    for (size_t i = 0; i < G_N_ELEMENTS(of_kernels); i++)
        if (fpv_request_given(request, fpv_option_find(of_kernels[i])))
            return fpv_fail(error, FPV_ERROR_INPUT, "--%s does not apply with --result, which runs no kernel",
                            of_kernels[i]);
    return check_type(request, error);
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

FpvResult *fpv_request_judge_product(FpvResultArrays *arrays, const FpvRequest *request,
                                     const FpvProgress *progress, GError **error)
{
    if (!check_product_options(request, error))
        return NULL;
    const char *file = request->result.text, *folder = request->save;
    g_autofree char *warning = NULL;
    FpvTextMargins margins[2] = { 0 }; /* of the two that must have the same rows */
    const FpvArrayHint named = hint_for(&request->result, request->form, &margins[0]);
    FpvArray *product = fpv_array_load_result(&warning, request->result.path, &named, error);
    if (!product)
        return NULL;
    g_ptr_array_add(arrays->computed, product);
    const FpvArrayHint usual =
        request->form.has_type ? request->form : by_default(named.has_type ? named.type : product->type);
    g_autoptr(FpvArray) a = load(&request->builtin.a, usual, &margins[1], error);
    g_autoptr(FpvArray) b = a ? load(&request->builtin.b, usual, NULL, error) : NULL;
    if (!b || !check_product(product, a, b, error) ||
        !fpv_text_margins_check(margins, (const char *[]){ file, request->builtin.a.text }, error))
        return NULL;

    const FpvReferenceOptions how = { request->verify.truth.method == FPV_TRUTH_MPFR, request->verify.threads,
                                      progress };
    const gint64 start = g_get_monotonic_time();
    FpvReferenceEffort effort = { 0 };
    FpvExact *exact = fpv_reference_matmul(product->type, a, b, &how, &effort, error);
    g_ptr_array_add(arrays->exact, exact);
    const double seconds = fpv_seconds_since(start);
    if (!exact || (folder && !fpv_save_exact(exact, folder, "2", error)))
        return NULL;

    FpvResult *result = fpv_measure_given("2", product, exact, &request->verify.limits, how.threads);
    result->title = g_strdup_printf("matmul %zux%zux%zu, %s, from %s", a->shape[0], b->shape[1], a->shape[1],
                                    fpv_types[product->type].name, file);
    result->reference =
        (FpvReferenceInfo){ g_strdup("definition"), g_strdup(fpv_definition_method(&how, effort)),
                            effort.mpfr_bits, .escalated = effort.mpfr_elements };
    result->seconds.reference = seconds;
    if (warning)
        g_ptr_array_add(result->warnings, g_steal_pointer(&warning));
    return result;
}
