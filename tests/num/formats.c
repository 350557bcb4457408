/* Holds every value of each float of a byte or less to its definition in the OCP's 8-bit and microscaling
 * specifications. */
#include "array/generate.h"
#include "array/reader.h"
#include "num/parse.h"
#include "num/ulp.h"
#include "tests/support/test.h"

typedef struct {
    FpvType type;
    int fraction_bits, bias;
    unsigned largest_code, sign;
    double largest, beyond; /* the second is what an overflow gives */
} Definition;

static const Definition definitions[] = {
    { FPV_E4M3, 3, 7, 0x7e, 0x80, 448, NAN }, { FPV_E5M2, 2, 15, 0x7b, 0x80, 57344, INFINITY },
    { FPV_E2M3, 3, 1, 0x1f, 0x20, 7.5, 7.5 }, { FPV_E3M2, 2, 3, 0x1f, 0x20, 28, 28 },
    { FPV_E2M1, 1, 1, 0x7, 0x8, 6, 6 },
};
enum { ARRAY_TYPES = 2 }; /* the first of those */

/* Past the largest code, as if the exponent had no bound. */
static double magnitude_of(const Definition *format, unsigned code)
{
    const unsigned hidden = 1U << format->fraction_bits, biased = code / hidden;
    return ldexp(code % hidden + (biased ? hidden : 0),
                 (int)MAX(biased, 1) - format->bias - format->fraction_bits);
}

static double value_of(const Definition *format, unsigned code, bool negative)
{
    return (negative ? -1 : 1) * (code > format->largest_code ? format->beyond : magnitude_of(format, code));
}

static bool same(double a, double b)
{
    return fpv_double_bits(a) == fpv_double_bits(b) || (isnan(a) && isnan(b));
}

START_TEST(every_code_has_its_value_class_and_ulp)
{
    const Definition *format = &definitions[_i];
    ck_assert(magnitude_of(format, format->largest_code) == format->largest);
    for (unsigned bits = 0; bits < 2 * format->sign; bits++) {
        const unsigned code = bits % format->sign;
        const double value = code > format->largest_code + 1 ? NAN : value_of(format, code, bits != code);
        ck_assert_msg(same(fpv_float_to_double(format->type, bits), value), "%#x", bits);
        ck_assert_int_eq(fpv_float_classify(format->type, bits), isnan(value)   ? FPV_CLASS_NAN
                                                                 : isinf(value) ? FPV_CLASS_INFINITE
                                                                 : code == 0    ? FPV_CLASS_ZERO
                                                                 : code >> format->fraction_bits
                                                                     ? FPV_CLASS_NORMAL
                                                                     : FPV_CLASS_SUBNORMAL);
        if (isfinite(value))
            ck_assert(fpv_ulp(format->type, (FpvValue){ .hi = value }) ==
                      magnitude_of(format, code + 1) - fabs(value));
    }
}
END_TEST

/* Rounds the point that lies some quarters of the way from a code to the next. */
static void check_rounding(const Definition *format, unsigned code, int quarters, bool negative,
                           FpvRounding mode)
{
    const double low = magnitude_of(format, code),
                 x = low + (magnitude_of(format, code + 1) - low) * quarters / 4;
    const bool is_outward = mode == FPV_ROUND_NEAREST ? quarters + (int)(code % 2) > 2
                            : mode == FPV_ROUND_NEAREST_AWAY
                                ? quarters >= 2
                                : quarters && mode == (negative ? FPV_ROUND_DOWN : FPV_ROUND_UP);
    const bool saturates = mode == FPV_ROUND_ZERO || mode == (negative ? FPV_ROUND_UP : FPV_ROUND_DOWN);
    const unsigned rounded = code + is_outward;
    const double wanted =
        value_of(format, saturates ? MIN(rounded, format->largest_code) : rounded, negative);
    unsigned flags = 0;
    const uint64_t bits =
        fpv_float_convert(format->type, FPV_F64, fpv_double_bits(negative ? -x : x), mode, &flags);
    const bool overflows = rounded > format->largest_code;
    if (!same(fpv_float_to_double(format->type, bits), wanted) ||
        !(flags & FPV_FLOAT_OVERFLOW) == overflows || !(flags & FPV_FLOAT_INEXACT) == (overflows || quarters))
        ck_abort_msg("%a, negative %d, mode %d: %#lx, flags %u", x, negative, mode, bits, flags);
}

START_TEST(every_gap_rounds_in_every_mode)
{
    const Definition *format = &definitions[_i];
    for (unsigned code = 0; code < format->largest_code + 20; code++)
        for (FpvRounding mode = 0; mode <= FPV_ROUND_NEAREST_AWAY; mode++)
            for (int point = 0; point < 8; point++)
                check_rounding(format, code, point / 2, point % 2, mode);
    const uint64_t infinity = fpv_float_from_double(format->type, -INFINITY, FPV_ROUND_ZERO);
    ck_assert(same(fpv_float_to_double(format->type, infinity), -format->beyond));
}
END_TEST

START_TEST(text_beyond_a_format_is_refused)
{
    static const struct {
        FpvType type;
        const char *text, *refusal;
        uint64_t bits;
    } cases[] = {
        { FPV_E4M3, "464", .bits = 0x7e },         { FPV_E4M3, "464.00000000000000000001", "too large", 0 },
        { FPV_E4M3, "nan", .bits = 0x7f },         { FPV_E4M3, "inf", "e4m3 has no inf", 0 },
        { FPV_E5M2, "-inf", .bits = 0xfc },        { FPV_E5M2, "61440", "write inf", 0 },
        { FPV_E2M1, "-6.9", .bits = 0xf },         { FPV_E2M1, "7", "too large", 0 },
        { FPV_E2M1, "nan", "e2m1 has no nan", 0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        uint64_t bits = 0;
        if (fpv_number_parse(&bits, cases[i].type, cases[i].text, &error) && !cases[i].refusal)
            ck_assert_uint_eq(bits, cases[i].bits);
        else
            fpv_assert_error(error, cases[i].refusal ? cases[i].refusal : "no refusal");
    }
}
END_TEST

START_TEST(generators_stay_in_range)
{
    const Definition *format = &definitions[_i];
    g_autoptr(FpvArray) array = fpv_array_new(format->type, 1, (size_t[]){ 1000 }, NULL);
    g_autofree char *highest = g_strdup_printf("wide(0,%d)", ilogb(format->largest));
    const char *const distributions[] = { "uniform", "wide", highest };
    for (size_t k = 0; k < G_N_ELEMENTS(distributions); k++) {
        ck_assert(fpv_array_generate(array, distributions[k], 1, 1, NULL));
        for (size_t i = 0; i < array->count; i++)
            ck_assert(isfinite(fpv_array_get(array, i)));
    }
    ck_assert(!fpv_array_generate(array, "uniform(0,1e5)", 1, 1, NULL));
}
END_TEST

START_TEST(every_code_survives_a_file)
{
    const Definition *format = &definitions[_i];
    g_autoptr(FpvArray) array = fpv_array_new(format->type, 1, (size_t[]){ 2 * format->sign }, NULL);
    for (size_t i = 0; i < array->count; i++)
        fpv_array_set_bits(array, i, i);
    g_autoptr(GString) file = fpv_npy_write(array);
    g_autoptr(FpvArray) again = fpv_npy_read(file->str, file->len, &(FpvArrayHint){ 0 }, NULL);
    ck_assert_int_eq(again->type, format->type);
    ck_assert_mem_eq(again->data, array->data, array->count);
}
END_TEST

FPV_TESTS(formats)
{
    tcase_add_loop_test(tests, every_code_has_its_value_class_and_ulp, 0, G_N_ELEMENTS(definitions));
    tcase_add_loop_test(tests, every_gap_rounds_in_every_mode, 0, G_N_ELEMENTS(definitions));
    tcase_add_test(tests, text_beyond_a_format_is_refused);
    tcase_add_loop_test(tests, generators_stay_in_range, 0, ARRAY_TYPES);
    tcase_add_loop_test(tests, every_code_survives_a_file, 0, ARRAY_TYPES);
}
