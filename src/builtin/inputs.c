#include "builtin/inputs.h"

#include "num/ulp.h"

const char *const fpv_input_names[FPV_INPUT_COUNT] = { "uniform", "positive",   "normal",
                                                       "wide",    "cancelling", "ones" };

bool fpv_input_fill(FpvArray *array, FpvNamedInput input, uint64_t seed, unsigned threads, GError **error)
{
    const char *distribution = fpv_input_names[input == FPV_INPUT_CANCELLING ? FPV_INPUT_UNIFORM : input];
    /* Far wider than the precision, and yet no product overflows or underflows. */
    const int reach =
        MIN(fpv_types[array->type].size_bytes == 8 ? 50 : 20, -fpv_types[array->type].min_exponent);
    g_autofree char *wide = g_strdup_printf("wide(%d,%d)", -reach, reach);
    if (input == FPV_INPUT_WIDE)
        distribution = wide;
    return fpv_array_generate(array, distribution, seed, threads, error);
}

static double noise_size(FpvType type)
{
    return fpv_power_of_two(-fpv_types[type].precision / 2);
}

void fpv_input_cancel_product(FpvArray *a, FpvArray *b)
{
    const size_t depth = b->shape[0], half = depth / 2, width = b->shape[1];
    for (size_t row = 0; row < a->count; row += depth)
        for (size_t k = 0; k < half; k++)
            fpv_array_set_bits(a, row + half + k, fpv_array_bits(a, row + k));
    for (size_t i = half * width; i < b->count; i++) {
        const double partner = i < 2 * half * width ? fpv_array_get(b, i - half * width) : 0;
        fpv_array_set(b, i, noise_size(b->type) * fpv_array_get(b, i) - partner);
    }
}

void fpv_input_cancel_stencil(FpvArray *u)
{
    static const double stripes[3] = { 0.9, -0.2, -0.7 };
    const size_t nx = u->shape[1];
    for (size_t i = 0; i < u->count; i++)
        fpv_array_set(u, i, stripes[(i / nx + i % nx) % 3] + noise_size(u->type) * fpv_array_get(u, i));
}

void fpv_input_near_zero(FpvArray *rows, uint64_t seed)
{
    const size_t n = rows->shape[1];
    for (size_t i = 0; i < n; i++) {
        const double a = fpv_array_get(rows, i), b = fpv_array_get(rows, n + i),
                     c = fpv_array_get(rows, 2 * n + i);
        const uint64_t bits = fpv_random_bits(seed, i), kind = bits % 8;
        if (kind == 0 || c == 0) {
            fpv_array_set(rows, 2 * n + i, b);
            fpv_array_set(rows, 3 * n + i, a);
            continue;
        }
        /* Half are as near to zero as d allows, and the rest up to 256 ULP of d further. */
        const double d = a * b / c, ulps = kind <= 4 ? 0 : ldexp(bits & 8 ? 1 : -1, (int)((bits >> 4) % 9));
        fpv_array_set(rows, 3 * n + i, d + ulps * fpv_ulp(rows->type, (FpvValue){ d, 0, 0 }));
    }
}

void fpv_input_cancel_zero(FpvArray *rows, uint64_t seed)
{
    const size_t n = rows->shape[1];
    for (size_t i = 0; i < n; i++) {
        const uint64_t bits = fpv_random_bits(seed, i);
        const double x = fpv_array_get(rows, i),
                     t = (double)(bits % 8) * fpv_ulp(rows->type, (FpvValue){ x, 0, 0 });
        const double values[4] = { x + t, x - t, x, x };
        for (size_t row = 0; row < 4; row++)
            fpv_array_set(rows, row * n + i, values[bits & 8 ? row : 3 - row]);
    }
}
