#include "measure/measure.h"

#include "base/simd.h"
#include "measure/sign.h"
#include "measure/tally.h"
#include "tests/support/test.h"

#include <stdlib.h>

enum { ROWS = 211, COLUMNS = 307, COUNT = ROWS * COLUMNS };

typedef struct {
    FpvArray *computed;
    FpvExact *exact;
} Output;

static void clear_output(Output *output)
{
    fpv_array_unref(output->computed);
    fpv_exact_free(output->exact);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, clear_output)

static Output new_output(FpvType type, size_t rows, size_t columns)
{
    return (Output){ fpv_array_new(type, 2, (size_t[]){ rows, columns }, NULL),
                     fpv_exact_new(type, rows * columns, NULL) };
}

/* Pairs of (computed, exact). */
static Output output_of(FpvType type, size_t count, const double pairs[][2])
{
    Output output = new_output(type, 1, count);
    for (size_t i = 0; i < count; i++) {
        fpv_array_set(output.computed, i, pairs[i][0]);
        fpv_exact_set(output.exact, i, (FpvValue){ pairs[i][1], 0, 0 });
    }
    return output;
}

/* By `kind`: correctly rounded; errors over 30 orders of magnitude; mostly exact, with many equal errors. */
static Output random_output(int kind)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(kind);
    Output output = new_output(FPV_F32, ROWS, COLUMNS);
    for (size_t i = 0; i < COUNT; i++) {
        double truth = ldexp(g_rand_double_range(rng, -1, 1), g_rand_int_range(rng, -9, 9)), computed = truth;
        if (kind == 1)
            computed += ldexp(truth, g_rand_int_range(rng, -30, 80));
        if (kind == 2) {
            truth = 1.5;
            computed = truth + 0x1p-23 * MAX(0, g_rand_int_range(rng, -6, 4));
        }
        fpv_array_set(output.computed, i, computed);
        fpv_exact_set(output.exact, i, (FpvValue){ truth, 0, 0 });
    }
    return output;
}

static double plain_difference(Output output, size_t index)
{
    return fpv_array_get(output.computed, index) - output.exact->hi[index];
}

static double plain_error(Output output, size_t index)
{
    return ldexp(plain_difference(output, index), 23 - ilogb(output.exact->hi[index]));
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static size_t count_up_to(const double *sorted, double limit)
{
    size_t count = 0;
    while (count < COUNT && sorted[count] <= limit)
        count++;
    return count;
}

START_TEST(distribution_matches_a_sorted_list)
{
    g_auto(Output) output = random_output(_i);
    g_autoptr(FpvStats) stats = fpv_measure(output.computed, output.exact, NULL, 1);
    g_autofree double *sorted = g_new(double, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        sorted[i] = fabs(plain_error(output, i));
    qsort(sorted, COUNT, sizeof *sorted, ascending);
    ck_assert_double_eq(stats->max_ulp, sorted[COUNT - 1]);
    ck_assert_double_eq(stats->p50, sorted[(size_t)ceil(0.5 * COUNT) - 1]);
    ck_assert_double_eq(stats->p90, sorted[(size_t)ceil(0.9 * COUNT) - 1]);
    ck_assert_double_eq(stats->p99, sorted[(size_t)ceil(0.99 * COUNT) - 1]);
    ck_assert_double_eq(stats->p999, sorted[(size_t)ceil(0.999 * COUNT) - 1]);
    ck_assert_uint_eq(stats->correctly_rounded, count_up_to(sorted, 0.5));
    size_t seen = 0;
    for (unsigned bin = 0; bin < stats->histogram_bins; bin++) {
        seen += stats->histogram[bin];
        ck_assert_uint_eq(seen, count_up_to(sorted, fpv_histogram_edge(bin)));
    }
    ck_assert(seen == COUNT && stats->histogram[stats->histogram_bins - 1] > 0);
    ck_assert_uint_ge(stats->curve_points, _i == 2 ? 4 : 30);
    for (unsigned i = 0; i < stats->curve_points; i++)
        ck_assert_double_eq(stats->curve[i].fraction,
                            (double)count_up_to(sorted, stats->curve[i].error_ulps) / COUNT);
    ck_assert_uint_eq(stats->worst_count, FPV_WORST_COUNT);
    for (unsigned i = 0; i < FPV_WORST_COUNT; i++)
        ck_assert_double_eq(fabs(plain_error(output, stats->worst[i].index)), sorted[COUNT - 1 - i]);
}
END_TEST

START_TEST(sums_and_map_match_plain_loops)
{
    g_auto(Output) output = random_output(_i);
    const FpvTolerance tolerance = { 1e-9, 2e-8 };
    g_autoptr(FpvStats) stats = fpv_measure(output.computed, output.exact, &tolerance, 1);
    double sum = 0, signed_sum = 0, squares = 0, norm = 0, absolute = 0, magnitude = 0;
    double map[FPV_MAP_SIDE][FPV_MAP_SIDE] = { { 0 } };
    size_t violations = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double error = plain_error(output, i), difference = fabs(plain_difference(output, i)),
               truth = fabs(output.exact->hi[i]);
        sum += fabs(error);
        signed_sum += error;
        squares += difference * difference;
        norm += truth * truth;
        absolute = fmax(absolute, difference);
        magnitude = fmax(magnitude, truth);
        violations += difference > tolerance.atol + tolerance.rtol * truth;
        double *cell = &map[i / COLUMNS * FPV_MAP_SIDE / ROWS][i % COLUMNS * FPV_MAP_SIDE / COLUMNS];
        *cell = fmax(*cell, fabs(error));
    }
    ck_assert_double_eq_tol(stats->mean_ulp, sum / COUNT, 1e-15 * sum);
    ck_assert_double_eq_tol(stats->bias_ulp, signed_sum / COUNT, 1e-15 * sum);
    ck_assert_double_eq_tol(stats->norm_relative / sqrt(squares / norm), 1, 1e-10);
    ck_assert_double_eq(stats->max_absolute, absolute);
    ck_assert_double_eq(stats->max_scaled_ulp, ldexp(absolute, 23 - ilogb(magnitude)));
    ck_assert_uint_eq(stats->violations, violations);
    ck_assert_mem_eq(stats->map, map, sizeof map);
}
END_TEST

static void assert_same_figures(const FpvStats *a, const FpvStats *b)
{
    ck_assert(a->count == b->count && a->max_ulp == b->max_ulp && a->mean_ulp == b->mean_ulp &&
              a->bias_ulp == b->bias_ulp);
    ck_assert(a->norm_relative == b->norm_relative && a->max_scaled_ulp == b->max_scaled_ulp);
    ck_assert_mem_eq(a->histogram, b->histogram, sizeof a->histogram);
}

START_TEST(threads_and_order_change_nothing)
{
    g_auto(Output) output = random_output(_i);
    g_autoptr(FpvStats) alone = fpv_measure(output.computed, output.exact, NULL, 1);
    g_autoptr(FpvStats) threaded = fpv_measure(output.computed, output.exact, NULL, 3);
    assert_same_figures(alone, threaded);
    ck_assert(alone->p50 == threaded->p50 && alone->p999 == threaded->p999);
    ck_assert_mem_eq(alone->map, threaded->map, sizeof alone->map);

    const size_t cut = 8192, offset = 1000000;
    g_autofree double *errors = g_new(double, COUNT);
    g_autoptr(FpvTally) tally = fpv_tally_new(FPV_F32, NULL);
    fpv_tally_add(tally, errors + cut,
                  (FpvPiece){ output.computed, output.exact, cut, COUNT - cut, .index_offset = offset });
    fpv_tally_add(tally, errors, (FpvPiece){ output.computed, output.exact, 0, cut, .index_offset = offset });
    g_autoptr(FpvStats) backwards = fpv_tally_finish(tally);
    assert_same_figures(alone, backwards);
    ck_assert(backwards->p99 >= alone->p99 && backwards->p99 <= alone->p99 * 33 / 32);
    for (unsigned i = 0; i < FPV_WORST_COUNT; i++) {
        ck_assert_uint_eq(threaded->worst[i].index, alone->worst[i].index);
        ck_assert_uint_eq(backwards->worst[i].index, alone->worst[i].index + offset);
        ck_assert_double_eq(errors[alone->worst[i].index], alone->worst[i].error_ulps);
    }
}
END_TEST

static void label_launch(FpvElementError *element, const void *launch)
{
    element->launch = *(const uint64_t *)launch;
}

/* The large errors cancel in the bias, and leave the small one only if no bit of the sum is lost. */
START_TEST(sums_are_exact_and_the_first_launch_comes_first)
{
    static const double pairs[][2] = { { 0x1p120, 1 }, { 1 + 0x1p-23, 1 }, { -0x1p120, 1 }, { NAN, 1 } };
    g_auto(Output) output = output_of(FPV_F32, G_N_ELEMENTS(pairs), pairs);
    g_autoptr(FpvTally) tally = fpv_tally_new(FPV_F32, NULL);
    for (uint64_t launch = 10; launch > 0; launch--)
        for (size_t first = 0; first < G_N_ELEMENTS(pairs); first++)
            fpv_tally_add(tally, &(double){ 0 },
                          (FpvPiece){ output.computed, output.exact, first, 1, 0, label_launch, &launch });
    g_autoptr(FpvStats) stats = fpv_tally_finish(tally);
    ck_assert_double_eq_tol(stats->bias_ulp, 1.0 / 3, 1e-12);
    ck_assert_uint_eq(stats->first_non_finite.launch, 1);
    for (unsigned i = 0; i < FPV_WORST_COUNT; i++)
        ck_assert(stats->worst[i].launch == 1 + i / 2 && stats->worst[i].index == 2 * (i % 2));
}
END_TEST

/* Exact values crowd at powers of two, from below the type's subnormals to past its largest value. */
static Output output_at_binade_edges(FpvType type)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(type);
    Output output = new_output(type, 1, 5003);
    int reach = MIN(fpv_types[type].max_exponent + 30, 390);
    for (size_t i = 0; i < output.exact->count; i++) {
        double hi = ldexp(g_rand_int_range(rng, -4, 5), g_rand_int_range(rng, -reach, reach));
        fpv_exact_set(output.exact, i, (FpvValue){ hi, hi * 0x1p-60 * g_rand_int_range(rng, -1, 2), 0 });
        fpv_array_set_bits(output.computed, i, fpv_float_from_double(type, hi * 0.999, FPV_ROUND_ZERO));
    }
    return output;
}

START_TEST(every_vector_level_gives_the_scalar_errors)
{
    g_auto(Output) output = output_at_binade_edges(_i);
    size_t count = output.exact->count;
    g_autofree double *errors = g_new(double, count);
    g_autoptr(FpvStats) widest = fpv_measure(output.computed, output.exact, NULL, 1);
    for (int level = FPV_SIMD_AVX512; level >= FPV_SIMD_BASELINE; level--) {
        fpv_simd_limit(level);
        g_autoptr(FpvTally) tally = fpv_tally_new(_i, NULL);
        fpv_tally_add(tally, errors, (FpvPiece){ output.computed, output.exact, .count = count });
        for (size_t i = 0; i < count; i++) {
            if (errors[i] != fpv_measure_element(output.computed, output.exact, i).error_ulps)
                ck_abort_msg("level %d: %a + %a", level, output.exact->hi[i], output.exact->lo[i]);
        }
        g_autoptr(FpvStats) stats = fpv_tally_finish(tally);
        assert_same_figures(widest, stats);
    }
    output.exact->scale = g_new0(int32_t, count); /* which rules the vector code out */
    g_autoptr(FpvStats) scalar = fpv_measure(output.computed, output.exact, NULL, 1);
    ck_assert(scalar->p90 == widest->p90 && scalar->max_magnitude == widest->max_magnitude);
    ck_assert_double_eq_tol(scalar->mean_ulp / widest->mean_ulp, 1, 1e-12);
    ck_assert_double_eq_tol(scalar->max_scaled_ulp / widest->max_scaled_ulp, 1, 1e-12);
    ck_assert_double_eq_tol(scalar->norm_relative / widest->norm_relative, 1, 1e-12);
}
END_TEST

START_TEST(special_elements_are_counted_apart)
{
    static const double pairs[][2] = {
        { 1 + 0x1p-22, 1 },       { 0, 0 },   { 0.5, 0 }, { NAN, 1 }, { INFINITY, 1 },
        { -INFINITY, -INFINITY }, { NAN, 0 }, { 1, 0 },   { 9, 0 },   { 9, 0 }
    };
    g_auto(Output) output = output_of(FPV_F32, G_N_ELEMENTS(pairs), pairs);
    memcpy(output.exact->state + 6,
           (uint8_t[]){ FPV_EXACT_INPUT_NAN, FPV_EXACT_INPUT_NAN, FPV_EXACT_UNDECIDED, FPV_EXACT_SKIPPED },
           4);
    g_autoptr(FpvStats) stats = fpv_measure(output.computed, output.exact, &(FpvTolerance){ 0.25, 0 }, 0);
    ck_assert(stats->count == 9 && stats->measured == 3 && stats->input_nans == 1 &&
              stats->correctly_rounded == 2);
    ck_assert(stats->missed_zeros == 1 && stats->non_finite == 3 && stats->undecided == 1 &&
              stats->violations == 5);
    ck_assert(stats->first_missed_zero.index == 2 && stats->first_non_finite.index == 3 &&
              stats->first_undecided.index == 8);
    ck_assert(stats->max_ulp == 2 && stats->mean_ulp == 2.0 / 3 && stats->max_scaled_ulp == 2 &&
              stats->max_absolute == 0.5);
    ck_assert(stats->worst_count == 1 && stats->map[0] == 2 && stats->map[2] == INFINITY &&
              stats->map[8] == -1);
}
END_TEST

/* On the vector path and, with a NaN beside them, on the general one. */
START_TEST(estimated_elements_are_measured_and_counted)
{
    g_auto(Output) output = random_output(1);
    if (_i)
        fpv_array_set(output.computed, 1, NAN);
    g_autoptr(FpvStats) proven = fpv_measure(output.computed, output.exact, &(FpvTolerance){ 0, 1e-6 }, 1);
    size_t count = 0;
    for (size_t i = 0; i < COUNT; i += 3, count++)
        output.exact->state[i] = FPV_EXACT_ESTIMATED;
    g_autoptr(FpvStats) estimated = fpv_measure(output.computed, output.exact, &(FpvTolerance){ 0, 1e-6 }, 2);
    ck_assert(proven->estimated == 0 && estimated->estimated == count);
    ck_assert(estimated->measured == proven->measured && estimated->violations == proven->violations);
    ck_assert(estimated->max_ulp == proven->max_ulp && estimated->mean_ulp == proven->mean_ulp);
    ck_assert(estimated->p99 == proven->p99 && estimated->norm_relative == proven->norm_relative);
    ck_assert(fpv_measure_element(output.computed, output.exact, 0).exact == output.exact->hi[0]);
}
END_TEST

START_TEST(figures_stay_finite_at_the_ends_of_f64)
{
    static const double huge[][2] = { { DBL_MAX, 1e-300 }, { DBL_MAX, 1e-300 }, { DBL_MAX, 1e-300 } };
    g_auto(Output) wrong = output_of(FPV_F64, 3, huge);
    g_autoptr(FpvStats) stats = fpv_measure(wrong.computed, wrong.exact, NULL, 1);
    ck_assert(stats->max_ulp == DBL_MAX && stats->p50 == DBL_MAX && stats->norm_relative == DBL_MAX);
    ck_assert_double_eq_tol(stats->mean_ulp / DBL_MAX, 1, 1e-15);
    ck_assert(stats->histogram_bins == FPV_HISTOGRAM_BINS && stats->histogram[FPV_HISTOGRAM_BINS - 1] == 3);

    g_auto(Output) tiny = output_of(FPV_F64, 1, (const double[][2]){ { 2 * DBL_TRUE_MIN, 0 } });
    fpv_exact_set(tiny.exact, 0, (FpvValue){ 1.25, 0, -1074 });
    g_autoptr(FpvStats) fine = fpv_measure(tiny.computed, tiny.exact, NULL, 1);
    ck_assert(fine->max_ulp == 0.75 && fine->max_scaled_ulp == 0.75 && fine->norm_relative == 0.6);
}
END_TEST

START_TEST(nothing_measured_gives_zeros)
{
    g_auto(Output) output = new_output(FPV_F16, _i, 3);
    g_autoptr(FpvStats) stats = fpv_measure(output.computed, output.exact, NULL, 0);
    ck_assert(stats->count == 0 && stats->mean_ulp == 0 && stats->norm_relative == 0 &&
              stats->histogram_bins == 0);
}
END_TEST

START_TEST(integers_differ_even_beyond_a_double)
{
    g_auto(Output) output = new_output(FPV_I64, 1, 4);
    memcpy(output.computed->data, (int64_t[]){ INT64_MAX, -5, 7, 1 }, 4 * sizeof(int64_t));
    fpv_exact_set_integer(output.exact, 0, INT64_MAX - 1);
    fpv_exact_set_integer(output.exact, 1, 5);
    fpv_exact_set_integer(output.exact, 2, 7);
    g_autoptr(FpvStats) stats = fpv_measure(output.computed, output.exact, NULL, 0);
    ck_assert(stats->count == 3 && stats->differing == 2 && stats->max_absolute == 10);
    ck_assert(stats->worst[0].index == 1 && stats->worst[1].error_ulps == 1);
}
END_TEST

START_TEST(builds_are_compared_element_by_element)
{
    static const double pairs[][2] = { { 1, 1 }, { 2, 1 }, { 3, 1 }, { NAN, 1 }, { NAN, 1 }, { 0, 0 } };
    g_auto(Output) output = output_of(FPV_F32, 6, pairs);
    const float values[] = { 1, 3, 2, -NAN, 9, -0.0F };
    g_autoptr(FpvArray) other = fpv_array_new_from_data(FPV_F32, 1, &(size_t){ 6 }, values, NULL);
    output.exact->state[1] = FPV_EXACT_SKIPPED;
    ck_assert_uint_eq(fpv_count_differing_in(output.computed, other, output.exact, 0), 3);
    ck_assert_uint_eq(fpv_count_differing(output.computed, other), 4);
}
END_TEST

START_TEST(the_safe_epsilon_is_the_smallest)
{
    static const double pairs[][2] = { { 4, 4 }, { -0.5, 0.25 },   { 0, -0.125 }, { 0.25, 0 },
                                       { 0, 0 }, { 0.375, 0.375 }, { NAN, 1 } };
    g_auto(Output) output = output_of(FPV_F32, G_N_ELEMENTS(pairs), pairs);
    FpvSignTable plain = fpv_measure_signs(output.computed, NULL, output.exact, 0);
    ck_assert(plain.flipped == 1 && plain.false_zeros == 1 && plain.missed_zeros == 1 &&
              plain.unsigned_count == 1);
    ck_assert(plain.table[FPV_SIGN_POSITIVE][FPV_SIGN_NEGATIVE] == 1 && plain.safe_epsilon == 0.5);
    ck_assert(plain.worst_count == 3 && plain.worst[0] == 1 && plain.worst[1] == 3 && plain.worst[2] == 2);

    FpvSignTable safe = fpv_measure_signs(output.computed, NULL, output.exact, plain.safe_epsilon);
    ck_assert(safe.flipped + safe.missed_zeros == 0 && safe.false_zeros == plain.zeros_at_safe_epsilon);
    ck_assert_uint_eq(fpv_measure_signs(output.computed, NULL, output.exact, nextafter(0.5, 0)).flipped, 1);

    g_autoptr(FpvArray) all_zero = fpv_array_new_like(FPV_I8, output.computed, NULL);
    ck_assert_uint_eq(fpv_measure_signs(output.computed, all_zero, output.exact, 0).false_zeros, 4);
}
END_TEST

FPV_TESTS(measure)
{
    tcase_add_loop_test(tests, distribution_matches_a_sorted_list, 0, 3);
    tcase_add_loop_test(tests, sums_and_map_match_plain_loops, 0, 3);
    tcase_add_loop_test(tests, threads_and_order_change_nothing, 0, 3);
    tcase_add_test(tests, sums_are_exact_and_the_first_launch_comes_first);
    tcase_add_loop_test(tests, every_vector_level_gives_the_scalar_errors, 0, FPV_F64 + 1);
    tcase_add_test(tests, special_elements_are_counted_apart);
    tcase_add_loop_test(tests, estimated_elements_are_measured_and_counted, 0, 2);
    tcase_add_test(tests, figures_stay_finite_at_the_ends_of_f64);
    tcase_add_loop_test(tests, nothing_measured_gives_zeros, 0, 2);
    tcase_add_test(tests, integers_differ_even_beyond_a_double);
    tcase_add_test(tests, builds_are_compared_element_by_element);
    tcase_add_test(tests, the_safe_epsilon_is_the_smallest);
}
