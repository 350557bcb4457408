#include "verify/given.h"

enum { SPARE_BITS = 10, DOUBLE_DOUBLE_BITS = 106, LEAST_TELLING_COUNT = 16 };

FpvStats *fpv_measure_within(const FpvArray *computed, const FpvExact *exact, const FpvResultLimits *limits,
                             unsigned threads)
{
    const bool tolerant = !isnan(limits->atol) || !isnan(limits->rtol);
    const FpvTolerance tolerance = { fmax(limits->atol, 0), fmax(limits->rtol, 0) };
    return fpv_measure(computed, exact, tolerant ? &tolerance : NULL, threads);
}

void fpv_run_measure_output(FpvRunResult *run, const char *name, const FpvArray *computed,
                            const FpvExact *exact, const FpvResultLimits *limits, unsigned threads)
{
    g_autoptr(FpvStats) stats = fpv_measure_within(computed, exact, limits, threads);
    FpvOutputResult *output = fpv_run_add_output(run, name, stats);
    output->hash = fpv_array_hash(computed, threads);
    if (computed->rank >= 2 && computed->count) {
        output->columns = computed->shape[computed->rank - 1];
        output->rows = computed->count / output->columns;
    }
}

/* Whether an array looks as if it was computed in `type` and widened: all its values fit that type,
 * and enough of them use its last bit that they are not just small whole numbers. */
static bool was_widened_from(FpvType type, const FpvArray *array)
{
    const int last_bit = type == FPV_TF32 ? fpv_types[FPV_F32].precision - fpv_types[type].precision : 0;
    size_t odd = 0;
    for (size_t i = 0; i < array->count; i++) {
        const double value = fpv_array_get(array, i);
        const uint64_t bits = fpv_float_from_double(type, value, FPV_ROUND_NEAREST);
        if (isfinite(value) && fpv_float_to_double(type, bits) != value)
            return false;
        odd += isfinite(value) && bits >> last_bit & 1 &&
               (fpv_types[type].size_bytes > 1 || value != rint(value));
    }
    return odd >= LEAST_TELLING_COUNT;
}

/* NumPy has no bfloat16 or 8-bit floats, and people widen what they save. The ULPs are then thousands of
 * times too small. */
static void warn_if_widened(FpvResult *result, const FpvArray *computed)
{
    static const FpvType narrower[] = { FPV_E5M2, FPV_E4M3, FPV_BF16, FPV_F16, FPV_F32 };
    const FpvTypeInfo *own = &fpv_types[computed->type];
    for (size_t i = 0; i < G_N_ELEMENTS(narrower); i++) {
        const FpvTypeInfo *narrow = &fpv_types[narrower[i]];
        if (narrow->precision < own->precision && was_widened_from(narrower[i], computed))
            fpv_strings_add(
                result->warnings,
                "Every value of the result fits %s, but the ULPs are those of %s. If it was widened, "
                "give it as FILE:%s.",
                narrow->name, own->name, narrow->name);
    }
}

FpvResult *fpv_measure_given(const char *name, const FpvArray *computed, const FpvExact *exact,
                             const FpvResultLimits *limits, unsigned threads)
{
    FpvResult *result = fpv_result_new();
    result->device = g_strdup("none");
    result->limits = *limits;
    fpv_run_measure_output(fpv_result_add_run(result, "given"), name, computed, exact, limits, threads);
    warn_if_widened(result, computed);
    return result;
}

static bool holds_rows_of(const FpvArray *reference, const FpvArray *computed)
{
    return fpv_types[computed->type].is_float && reference->count == 2 * computed->count &&
           fpv_array_holds_exact_rows(reference);
}

/* A flat array fits any shape of its size, but two matrices must agree, or one is probably transposed. */
static bool check_shapes(const FpvArray *computed, const FpvArray *reference, GError **error)
{
    const bool both_shaped = computed->rank > 1 && computed->rank == reference->rank;
    if (computed->count == reference->count &&
        (!both_shaped || memcmp(computed->shape, reference->shape, computed->rank * sizeof(size_t)) == 0))
        return true;
    g_autofree char *ours = fpv_shape_text(computed->rank, computed->shape);
    g_autofree char *theirs = fpv_shape_text(reference->rank, reference->shape);
    return fpv_fail(error, FPV_ERROR_INPUT, "the result has shape %s, but the reference %s", ours, theirs);
}

static void warn_if_coarse(FpvResult *result, FpvType type, const FpvArray *reference)
{
    const FpvTypeInfo *measured = &fpv_types[type], *given = &fpv_types[reference->type];
    if (!measured->is_float || !given->is_float)
        return;
    const int spare_bits = given->precision - measured->precision;
    if (spare_bits < SPARE_BITS)
        fpv_strings_add(
            result->warnings,
            "The reference is too coarse to measure fractions of an ULP: rounding to %s alone moves "
            "it by up to %g ULP of %s.",
            given->name, ldexp(0.5, -spare_bits), measured->name);
    else if (was_widened_from(type, reference))
        fpv_strings_add(
            result->warnings,
            "Every value of the reference fits %s. If it was rounded to that, it is too coarse to "
            "measure fractions of an ULP.",
            measured->name);
}

FpvResult *fpv_compare_arrays(GPtrArray *exacts, const FpvArray *computed, const FpvArray *reference,
                              const FpvResultLimits *limits, unsigned threads, GError **error)
{
    const bool in_rows = holds_rows_of(reference, computed);
    if (!in_rows && !check_shapes(computed, reference, error))
        return NULL;
    FpvExact *exact = in_rows ? fpv_exact_new_from_rows(computed->type, reference, error)
                              : fpv_exact_new_from_array(computed->type, reference, error);
    if (!exact)
        return NULL;
    g_ptr_array_add(exacts, exact);
    FpvResult *result = fpv_measure_given("0", computed, exact, limits, threads);
    const FpvTypeInfo *given = &fpv_types[reference->type];
    result->reference = (FpvReferenceInfo){
        .kind = g_strdup("given"),
        .method = in_rows ? g_strdup("pairs of doubles") : g_strdup_printf("an array of %s", given->name),
        .precision_bits = in_rows ? DOUBLE_DOUBLE_BITS : given->precision,
    };
    result->input_hash = fpv_array_hash(reference, threads);
    if (!in_rows)
        warn_if_coarse(result, computed->type, reference);
    return result;
}
