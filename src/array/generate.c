/* Element i comes from its own substream, through +, -, *, / and sqrt alone, which IEEE 754 fixes. */
#include "array/generate.h"

#include "base/threads.h"
#include "num/integer.h"
#include "num/parse.h"
#include "num/ulp.h"

typedef struct {
    FpvType type;
    double a, b;            /* the arguments, or what `prepare` made of them */
    double lowest, highest; /* results are clamped to these, so that rounding cannot leave the range */
} Parameters;

typedef struct {
    const char *name, *usage;
    unsigned argument_count;
    bool has_defaults;
    double a, b;
    /* May be NULL. Returns what is wrong with the arguments, or NULL. */
    const char *(*prepare)(Parameters *parameters);
    double (*draw)(const Parameters *parameters, uint64_t seed, size_t index);
} Distribution;

/* In [0, 1). */
static double unit(uint64_t bits)
{
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

static uint64_t below(uint64_t bits, uint64_t limit)
{
    return (uint64_t)((unsigned __int128)bits * limit >> 64);
}

/* Right to about 2^-50, for positive normal x: log m = 2 atanh((m - 1) / (m + 1)). */
static double portable_log(double x)
{
    static const double series[] = { 1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11,
                                     1.0 / 9,  1.0 / 7,  1.0 / 5,  1.0 / 3,  1 };
    int64_t exponent = (int64_t)(fpv_double_bits(x) - fpv_double_bits(G_SQRT2 / 2)) >> 52;
    double mantissa = fpv_bits_double(fpv_double_bits(x) - ((uint64_t)exponent << 52));
    double ratio = (mantissa - 1) / (mantissa + 1), sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(series); i++)
        sum = sum * (ratio * ratio) + series[i];
    return 2 * ratio * sum + (double)exponent * G_LN2;
}

static double portable_exp(double x)
{
    int exponent = (int)(x / G_LN2);
    double rest = x - exponent * G_LN2, sum = 1;
    for (int term = 16; term > 0; term--)
        sum = 1 + sum * (rest / term);
    return sum * fpv_power_of_two(MIN(exponent, DBL_MAX_EXP - 1));
}

static double rounded(FpvType type, double value, FpvRounding rounding)
{
    return fpv_float_to_double(type, fpv_float_from_double(type, value, rounding));
}

static const char *prepare_range(Parameters *parameters)
{
    FpvType type = fpv_types[parameters->type].is_float ? parameters->type : FPV_F64;
    parameters->lowest = rounded(type, parameters->a, FPV_ROUND_UP);
    parameters->highest = rounded(type, nextafter(parameters->b, -INFINITY), FPV_ROUND_DOWN);
    unsigned flags = 0;
    fpv_float_convert(type, FPV_F64, fpv_double_bits(fmax(fabs(parameters->a), fabs(parameters->b))),
                      FPV_ROUND_NEAREST, &flags);
    if (flags & FPV_FLOAT_OVERFLOW)
        return "the range is beyond the type's";
    return parameters->lowest <= parameters->highest ? NULL : "the type has no value from a up to b";
}

static double draw_uniform(const Parameters *parameters, uint64_t seed, size_t index)
{
    double u = unit(fpv_random_bits(seed, index));
    /* Uniform bits stop at 2^-53; the second draw fills the significand of a small f64 result. */
    double fine = unit(fpv_random_bits(~seed, index)) * 0x1p-53;
    double half_width = parameters->b / 2 - parameters->a / 2;
    return 2 * ((parameters->a / 2 + half_width * u) + half_width * fine);
}

static const char *prepare_positive(Parameters *parameters)
{
    parameters->lowest = fpv_ulp(parameters->type, (FpvValue){ 0, 0, 0 });
    return NULL;
}

static const char *prepare_integers(Parameters *parameters)
{
    FpvType type = fpv_types[parameters->type].is_float ? FPV_I64 : parameters->type;
    uint64_t bits;
    if (!fpv_integer_from_real(&bits, type, parameters->a) ||
        !fpv_integer_from_real(&bits, type, parameters->b))
        return "a and b must be whole numbers that the type holds";
    if (fabs(parameters->a) > 0x1p53 || fabs(parameters->b) > 0x1p53)
        return "a and b must be within 2^53 of zero";
    return parameters->a <= parameters->b ? NULL : "a must not exceed b";
}

static double draw_integers(const Parameters *parameters, uint64_t seed, size_t index)
{
    int64_t first = (int64_t)parameters->a, last = (int64_t)parameters->b;
    return (double)(first + (int64_t)below(fpv_random_bits(seed, index), (uint64_t)(last - first) + 1));
}

static const char *prepare_normal(Parameters *parameters)
{
    return parameters->b >= 0 ? NULL : "the deviation must not be negative";
}

/* Marsaglia's polar method. */
static double draw_normal(const Parameters *parameters, uint64_t seed, size_t index)
{
    uint64_t substream = fpv_random_bits(seed, index);
    for (uint64_t draw = 0;; draw += 2) {
        double x = 2 * unit(fpv_random_bits(substream, draw)) - 1;
        double y = 2 * unit(fpv_random_bits(substream, draw + 1)) - 1;
        double square = x * x + y * y;
        if (square > 0 && square < 1)
            return parameters->a + parameters->b * (x * sqrt(-2 * portable_log(square) / square));
    }
}

static const char *prepare_wide(Parameters *parameters)
{
    const FpvTypeInfo *format = &fpv_types[parameters->type];
    if (!format->is_float)
        return "it needs a float type";
    if (parameters->a < format->min_exponent - format->precision + 1 || parameters->b > format->max_exponent)
        return "the exponents are beyond the type's";
    parameters->highest = fpv_float_to_double(parameters->type, format->largest);
    parameters->lowest = -parameters->highest;
    return prepare_integers(parameters);
}

static double draw_wide(const Parameters *parameters, uint64_t seed, size_t index)
{
    uint64_t bits = fpv_random_bits(~seed, index);
    int spare_bits = DBL_MANT_DIG - fpv_types[parameters->type].precision;
    uint64_t fraction = bits >> (12 + spare_bits) << spare_bits;
    double significand = fpv_bits_double(bits << 63 | fpv_double_bits(1) | fraction);
    return significand * fpv_power_of_two((int)draw_integers(parameters, seed, index));
}

static const char *prepare_loguniform(Parameters *parameters)
{
    const char *problem = parameters->a < DBL_MIN ? "a must be positive" : prepare_range(parameters);
    if (!problem) {
        parameters->a = portable_log(parameters->a);
        parameters->b = portable_log(parameters->b);
    }
    return problem;
}

static double draw_loguniform(const Parameters *parameters, uint64_t seed, size_t index)
{
    return portable_exp(draw_uniform(parameters, seed, index));
}

static double draw_constant(const Parameters *parameters, G_GNUC_UNUSED uint64_t seed,
                            G_GNUC_UNUSED size_t index)
{
    return parameters->a;
}

static double draw_iota(const Parameters *parameters, G_GNUC_UNUSED uint64_t seed, size_t index)
{
    return parameters->a + parameters->b * (double)index;
}

static const Distribution distributions[] = {
    { "uniform", "uniform(a,b)", 2, true, -1, 1, prepare_range, draw_uniform },
    { "positive", "positive", 0, true, 0, 1, prepare_positive, draw_uniform },
    { "normal", "normal(mean,deviation)", 2, true, 0, 1, prepare_normal, draw_normal },
    { "wide", "wide(e0,e1)", 2, true, -20, 20, prepare_wide, draw_wide },
    { "loguniform", "loguniform(a,b)", 2, false, 0, 0, prepare_loguniform, draw_loguniform },
    { "integers", "integers(a,b)", 2, false, 0, 0, prepare_integers, draw_integers },
    { "ones", "ones", 0, true, 1, 0, NULL, draw_constant },
    { "zeros", "zeros", 0, true, 0, 0, NULL, draw_constant },
    { "constant", "constant(x)", 1, false, 0, 0, NULL, draw_constant },
    { "iota", "iota(start,step)", 2, true, 0, 1, NULL, draw_iota },
};

static const Distribution *find_distribution(const char *text, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    size_t length = strcspn(text, "(");
    for (size_t i = 0; i < G_N_ELEMENTS(distributions); i++) {
        const char *name = distributions[i].name;
        if (strlen(name) == length && g_ascii_strncasecmp(text, name, length) == 0)
            return &distributions[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", distributions[i].usage);
    }
    return fpv_fail_null(error, FPV_ERROR_INPUT, "'%s' is not a distribution; there are %s", text,
                         known->str);
}

static Distribution adapt_to_type(Distribution distribution, FpvType type)
{
    if (!fpv_types[type].is_float && distribution.draw == draw_uniform) {
        distribution.a = distribution.prepare == prepare_positive;
        distribution.b = 100;
        distribution.prepare = prepare_integers;
        distribution.draw = draw_integers;
    } else if (distribution.draw == draw_wide) {
        /* So that a product of two stays finite. */
        distribution.a = fmax(distribution.a, fpv_types[type].min_exponent >> 1);
        distribution.b = fmin(distribution.b, (fpv_types[type].max_exponent >> 1) - 1);
    }
    return distribution;
}

/* `text` is what follows the name. */
static bool parse_arguments(Parameters *parameters, const Distribution *distribution, const char *text)
{
    if (text[0] == '\0')
        return distribution->has_defaults;
    if (!g_str_has_suffix(text, ")"))
        return false;
    g_autofree char *inside = g_strndup(text + 1, strlen(text) - 2);
    g_auto(GStrv) arguments = g_strsplit(inside, ",", 3);
    if (g_strv_length(arguments) != distribution->argument_count)
        return false;
    for (unsigned i = 0; arguments[i]; i++) {
        uint64_t bits;
        if (!fpv_number_parse(&bits, FPV_F64, g_strstrip(arguments[i]), NULL))
            return false;
        *(i == 0 ? &parameters->a : &parameters->b) = fpv_bits_double(bits);
    }
    return distribution->draw == draw_constant || (isfinite(parameters->a) && isfinite(parameters->b));
}

bool fpv_array_generate(FpvArray *array, const char *distribution, uint64_t seed, unsigned threads,
                        GError **error)
{
    const char *text = distribution ? distribution : "uniform";
    const Distribution *found = find_distribution(text, error);
    if (!found)
        return false;
    Distribution chosen = adapt_to_type(*found, array->type);
    Parameters parameters = { array->type, chosen.a, chosen.b, -INFINITY, INFINITY };
    if (!parse_arguments(&parameters, &chosen, text + strlen(chosen.name)))
        return fpv_fail(error, FPV_ERROR_INPUT, "'%s' should be written %s", text, chosen.usage);
    const char *problem = chosen.prepare ? chosen.prepare(&parameters) : NULL;
    if (problem)
        return fpv_fail(error, FPV_ERROR_INPUT, "'%s' for %s: %s", text, fpv_types[array->type].name,
                        problem);

    /* Streams of nearby seeds must not be shifts of each other. */
    uint64_t stream = fpv_random_bits(seed, 0);
#pragma omp parallel for num_threads(fpv_thread_count(threads)) if (array->count > 65536)
    for (size_t i = 0; i < array->count; i++) {
        double value = chosen.draw(&parameters, stream, i);
        fpv_array_set(array, i, CLAMP(value, parameters.lowest, parameters.highest));
    }
    for (size_t i = 0; fpv_types[array->type].specials == FPV_SPECIALS_NAN && i < array->count; i++) {
        if (!fpv_array_check_range(array, i, chosen.draw(&parameters, stream, i), error)) {
            g_prefix_error(error, "'%s': ", text);
            return false;
        }
    }
    return true;
}
