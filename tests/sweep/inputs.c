#include "sweep/inputs.h"
#include "command/request.h"
#include "tests/support/test.h"

#include <math.h>

static bool read_range(FpvRange *range, FpvType type, const char *text, GError **error)
{
    g_autoptr(FpvRequest) request = fpv_request_new(NULL);
    fpv_request_add_words(request, (const char *[]){ "sweep", "f", text ? "--range" : NULL, text, NULL },
                          NULL);
    return fpv_request_finish(request, error) &&
           fpv_range_between(range, type, text ? request->sweep.ends : NULL);
}

static FpvRange range_of(FpvType type, const char *text)
{
    FpvRange range;
    ck_assert(read_range(&range, type, text, NULL));
    return range;
}

/* Every input, in order. */
static GArray *values_of(const FpvInputs *inputs)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
    for (unsigned i = 0; i < inputs->chunks->len; i++) {
        const FpvChunk *chunk = &g_array_index(inputs->chunks, FpvChunk, i);
        g_autoptr(FpvArray) array = fpv_inputs_make(inputs, chunk, NULL);
        ck_assert_uint_eq(chunk->first_input, values->len);
        g_array_set_size(values, values->len + array->count);
        fpv_array_get_range(&g_array_index(values, double, chunk->first_input), array, 0, array->count);
    }
    return values;
}

START_TEST(a_range_holds_the_values_between_its_ends)
{
    ck_assert_uint_eq(fpv_range_count(range_of(FPV_F32, "1,2")), (1 << 23) + 1);
    ck_assert_uint_eq(fpv_range_count(range_of(FPV_F32, " -2 , -0x1p0")), (1 << 23) + 1);
    ck_assert_uint_eq(fpv_range_count(range_of(FPV_F32, "0,0")), 2);
    ck_assert_uint_eq(fpv_range_count(range_of(FPV_F32, "0.1,0.1")), 1);
    ck_assert_uint_eq(fpv_range_count(range_of(FPV_F16, "-1e10,1e10")), 2 * 31 * 1024);
    ck_assert_uint_eq(fpv_range_count(range_of(FPV_F16, "-inf,inf")), 2 * 31 * 1024 + 2);
    ck_assert_uint_eq(fpv_range_count(range_of(FPV_F32, NULL)), UINT64_C(1) << 32);
    ck_assert_uint_eq(fpv_range_count(range_of(FPV_F64, NULL)), 2 * (UINT64_C(2047) << 52) + 2);
    FpvRange tenths = range_of(FPV_F32, "0.1,0.2");
    ck_assert(fpv_range_value(FPV_F32, tenths.first) == 0.1F);
    ck_assert(fpv_range_value(FPV_F32, tenths.last) == nextafterf(0.2F, 0));
}
END_TEST

START_TEST(a_bad_range_says_why)
{
    static const char *const cases[][2] = { { "1", "two numbers" },     { "1,2,3", "two numbers" },
                                            { "2,1", "at most" },       { "nan,1", "at most" },
                                            { "1,x", "--range 1,x: " }, { "1e6,inf", NULL },
                                            { "1.0001,1.0002", NULL } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        ck_assert(!read_range(&(FpvRange){ 0 }, FPV_F16, cases[i][0], &error));
        if (cases[i][1]) /* the others are well written, and hold no finite value */
            fpv_assert_error(error, cases[i][1]);
    }
}
END_TEST

START_TEST(a_whole_type_is_each_pattern_once)
{
    g_autoptr(FpvInputs) inputs = fpv_inputs_new(range_of(_i, NULL), 1 << 16, 1, 100);
    g_autofree uint8_t *seen = g_new0(uint8_t, 1 << 16);
    for (unsigned i = 0; i < inputs->chunks->len; i++) {
        g_autoptr(FpvArray) array =
            fpv_inputs_make(inputs, &g_array_index(inputs->chunks, FpvChunk, i), NULL);
        ck_assert_uint_le(array->count, 100);
        for (size_t j = 0; j < array->count; j++)
            seen[fpv_array_bits(array, j)]++;
    }
    ck_assert_uint_eq(inputs->count, 1 << 16);
    ck_assert_ptr_null(memchr(seen, 0, 1 << 16));
}
END_TEST

static const struct {
    FpvType type;
    const char *range;
    unsigned limit;
    double from, to;
} samples[] = {
    { FPV_F32, NULL, 5000, -0x1.fffffep127, 0x1.fffffep127 },
    { FPV_F64, NULL, 5000, -0x1.fffffffffffffp1023, 0x1.fffffffffffffp1023 },
    { FPV_F64, "-10,10", 777, -10, 10 },
    { FPV_F32, "1e30,inf", 300, 1e30, 0x1.fffffep127 },
    { FPV_F16, "0.001,100", 16900, 0.001, 100 },
    { FPV_BF16, "1,2", 1, 1, 2 },
};

START_TEST(a_sample_has_its_size_and_ascends_within_the_range)
{
    g_autoptr(FpvInputs) inputs =
        fpv_inputs_new(range_of(samples[_i].type, samples[_i].range), samples[_i].limit, 7, 16);
    g_autoptr(GArray) values = values_of(inputs);
    const double *x = &g_array_index(values, double, 0);
    ck_assert_uint_eq(values->len, samples[_i].limit);
    ck_assert(x[0] >= samples[_i].from && x[values->len - 1] <= samples[_i].to);
    for (unsigned i = 0; i < values->len; i++)
        if ((i > 0 && x[i] <= x[i - 1]) || fpv_inputs_value(inputs, i) != x[i])
            ck_abort_msg("input %u is %a", i, x[i]);
}
END_TEST

START_TEST(a_sample_has_both_tiny_and_everyday_values_and_follows_its_seed)
{
    const FpvRange range = range_of(FPV_F64, _i ? "-10,10" : NULL);
    g_autoptr(FpvInputs) inputs = fpv_inputs_new(range, 10000, 1, 1000);
    g_autoptr(FpvInputs) reseeded = fpv_inputs_new(range, 10000, 2, 1000);
    g_autoptr(GArray) values = values_of(inputs);
    unsigned tiny = 0, everyday = 0;
    for (unsigned i = 0; i < values->len; i++) {
        double magnitude = fabs(g_array_index(values, double, i));
        tiny += magnitude < 1e-20;
        everyday += magnitude > 0.1 && magnitude < 10;
    }
    ck_assert_uint_gt(tiny, 2000);
    ck_assert_uint_gt(everyday, 4000);
    ck_assert(fpv_inputs_value(inputs, 123) != fpv_inputs_value(reseeded, 123));
}
END_TEST

FPV_TESTS(inputs)
{
    tcase_add_test(tests, a_range_holds_the_values_between_its_ends);
    tcase_add_test(tests, a_bad_range_says_why);
    tcase_add_loop_test(tests, a_whole_type_is_each_pattern_once, FPV_F16, FPV_BF16 + 1);
    tcase_add_loop_test(tests, a_sample_has_its_size_and_ascends_within_the_range, 0, G_N_ELEMENTS(samples));
    tcase_add_loop_test(tests, a_sample_has_both_tiny_and_everyday_values_and_follows_its_seed, 0, 2);
}
