#include "measure/fingerprint.h"

#include "tests/support/test.h"

static const FpvType float_types[] = { FPV_F16, FPV_BF16, FPV_F32, FPV_F64 };

enum { COUNT = 100003, PART = (COUNT + FPV_FINGERPRINT_PARTS - 1) / FPV_FINGERPRINT_PARTS, TRIALS = 12 };

/* Over every binade of the type and some on either side, with many powers of two and zeros. */
static FpvExact *wide_values(FpvType type, GRand *rng)
{
    const FpvTypeInfo *format = &fpv_types[type];
    FpvExact *exact = fpv_exact_new(type, COUNT, NULL);
    for (size_t i = 0; i < COUNT; i++) {
        const double mantissa = i % 7 == 0 ? 1 : i % 31 == 0 ? 0 : g_rand_double_range(rng, 1, 2);
        const int scale = g_rand_int_range(rng, format->min_exponent - 60, format->max_exponent + 4);
        fpv_exact_set(exact, i, (FpvValue){ g_rand_boolean(rng) ? mantissa : -mantissa, 0, scale });
    }
    return exact;
}

/* In MPFR, so that it shares nothing with the fingerprint's own arithmetic. */
static void move_by_ulps(FpvExact *exact, size_t index, double ulps)
{
    const FpvValue value = fpv_exact_get(exact, index);
    MPFR_DECL_INIT(number, 200);
    MPFR_DECL_INIT(step, 53);
    mpfr_set_d(number, value.hi, MPFR_RNDN);
    mpfr_add_d(number, number, value.lo, MPFR_RNDN);
    mpfr_mul_2si(number, number, value.scale, MPFR_RNDN);
    mpfr_set_d(step, ulps, MPFR_RNDN);
    mpfr_mul_2si(step, step, fpv_ulp_exponent(exact->type, value), MPFR_RNDN);
    mpfr_add(number, number, step, MPFR_RNDN);
    fpv_exact_set_mpfr(exact, index, number);
}

static FpvFingerprint fingerprint_of(const FpvExact *exact)
{
    FpvFingerprint fingerprint = { .elements = exact->count };
    fpv_fingerprint_add(&fingerprint, exact, NULL, 0);
    return fingerprint;
}

static FpvFingerprintMatch match_with(const FpvFingerprint *before, const FpvExact *exact)
{
    const FpvFingerprint now = fingerprint_of(exact);
    return fpv_fingerprint_match(before, &now);
}

static size_t index_in_range(const FpvExact *exact, GRand *rng)
{
    for (;;) {
        const size_t index = g_rand_int_range(rng, 0, COUNT);
        if (exact->hi[index] != 0 &&
            fpv_value_exponent(fpv_exact_get(exact, index)) < fpv_types[exact->type].max_exponent)
            return index;
    }
}

/* Every value is as far off as it may be: all the same way, or at random; proven, or estimated. */
START_TEST(doubt_alone_is_no_difference)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(_i);
    const bool is_biased = _i / 4 % 2;
    const FpvExactState state = _i / 8 ? FPV_EXACT_ESTIMATED : FPV_EXACT_PROVEN;
    g_autoptr(FpvExact) one = wide_values(float_types[_i % 4], rng),
                        other = fpv_exact_new(one->type, COUNT, NULL);
    for (size_t i = 0; i < COUNT; i++) {
        const double sign = is_biased || g_rand_boolean(rng) ? 1 : -1;
        fpv_exact_copy_element(other, i, one, i);
        move_by_ulps(one, i, sign * 0x1p-10);
        move_by_ulps(other, i, -sign * (_i / 8 ? 0x1p-8 : 0x1p-10));
        other->state[i] = state;
    }
    const FpvFingerprint before = fingerprint_of(one);
    const FpvFingerprintMatch match = match_with(&before, other);
    ck_assert(match.differing_parts == 0 && match.unmatched_elements == 0);
}
END_TEST

/* The header's bound for 3,126 proven elements is 4.6 ULP. */
START_TEST(one_element_of_any_magnitude_is_seen)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(_i);
    g_autoptr(FpvExact) exact = wide_values(float_types[_i], rng);
    const FpvFingerprint before = fingerprint_of(exact);
    for (int trial = 0; trial < TRIALS; trial++) {
        const size_t index = index_in_range(exact, rng);
        const FpvValue was = fpv_exact_get(exact, index);
        const FpvValue others[] = { { NAN, 0, 0 }, { INFINITY, 0, 0 } };
        if (trial < (int)G_N_ELEMENTS(others))
            fpv_exact_set(exact, index, others[trial]);
        else
            move_by_ulps(exact, index,
                         copysign(trial % 2 ? 4.6 : ldexp(1, fpv_types[exact->type].precision - 1), was.hi));
        const FpvFingerprintMatch match = match_with(&before, exact);
        ck_assert_msg(match.differing_parts == 1 && match.first <= index && index <= match.last &&
                          match.last - match.first < PART,
                      "trial %d: %a", trial, was.hi);
        fpv_exact_set(exact, index, was);
    }
}
END_TEST

START_TEST(neighbours_that_change_places_are_seen)
{
    g_autoptr(FpvExact) exact = fpv_exact_new(_i ? FPV_I64 : FPV_F32, COUNT, NULL);
    FpvFingerprint before;
    for (size_t swapped = 0; swapped <= TRIALS; swapped++) {
        for (size_t i = 0; i < COUNT; i++) {
            const size_t value = swapped > 0 && i / 2 == swapped ? i ^ 1 : i;
            if (_i)
                fpv_exact_set_integer(exact, i, INT64_MAX - value);
            else
                fpv_exact_set(exact, i, (FpvValue){ (double)value, 0, 0 });
        }
        if (swapped == 0)
            before = fingerprint_of(exact);
        ck_assert_uint_eq(match_with(&before, exact).differing_parts, swapped > 0);
    }
}
END_TEST

START_TEST(an_unknown_element_hides_only_its_own_part)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    g_autoptr(FpvExact) exact = wide_values(FPV_F32, rng);
    const FpvFingerprint known = fingerprint_of(exact);
    exact->state[5] = FPV_EXACT_UNDECIDED;
    const FpvFingerprint gapped = fingerprint_of(exact);
    FpvFingerprintMatch match = fpv_fingerprint_match(&known, &gapped);
    ck_assert(match.differing_parts == 0 && match.unmatched_elements == PART);

    fpv_exact_set(exact, 6, (FpvValue){ 42, 0, 0 });
    fpv_exact_set(exact, PART, (FpvValue){ 42, 0, 0 });
    match = match_with(&known, exact);
    ck_assert(match.differing_parts == 1 && match.first == PART);
    match = match_with(&gapped, exact);
    ck_assert(match.differing_parts == 2 && match.unmatched_elements == 0);
}
END_TEST

START_TEST(either_neighbour_of_a_tie_is_no_difference)
{
    FpvFingerprint fingerprints[2];
    for (unsigned first = 0; first < 2; first++) {
        g_autoptr(FpvExact) exact = fpv_exact_new(FPV_I32, 1, NULL);
        FpvExact *answers = fpv_exact_new(FPV_I32, 2, NULL);
        fpv_exact_set_integer(answers, first, 7);
        fpv_exact_set_integer(answers, 1 - first, 8);
        fpv_exact_set_either(exact, 0, answers);
        fingerprints[first] = fingerprint_of(exact);
    }
    const FpvFingerprintMatch match = fpv_fingerprint_match(&fingerprints[0], &fingerprints[1]);
    ck_assert(match.differing_parts == 0 && match.unmatched_elements == 0);
}
END_TEST

START_TEST(pieces_add_up_to_the_whole)
{
    enum { CUT = 40000 };
    g_autoptr(GRand) rng = g_rand_new_with_seed(2);
    g_autoptr(FpvExact) exact = wide_values(FPV_F64, rng), head = fpv_exact_new(FPV_F64, CUT, NULL),
                        tail = fpv_exact_new(FPV_F64, COUNT - CUT, NULL);
    exact->state[CUT - 1] = exact->state[CUT] = FPV_EXACT_UNDECIDED;
    for (size_t i = 0; i < COUNT; i++)
        fpv_exact_copy_element(i < CUT ? head : tail, i < CUT ? i : i - CUT, exact, i);
    FpvFingerprint total = { .elements = COUNT }, share = total;
    fpv_fingerprint_add(&total, tail, NULL, CUT);
    fpv_fingerprint_add(&share, head, NULL, 0);
    fpv_fingerprint_merge(&total, &share);
    const FpvFingerprint whole = fingerprint_of(exact);
    ck_assert_mem_eq(&total, &whole, sizeof whole);
}
END_TEST

FPV_TESTS(fingerprint)
{
    tcase_add_loop_test(tests, doubt_alone_is_no_difference, 0, 16);
    tcase_add_loop_test(tests, one_element_of_any_magnitude_is_seen, 0, G_N_ELEMENTS(float_types));
    tcase_add_loop_test(tests, neighbours_that_change_places_are_seen, 0, 2);
    tcase_add_test(tests, an_unknown_element_hides_only_its_own_part);
    tcase_add_test(tests, either_neighbour_of_a_tie_is_no_difference);
    tcase_add_test(tests, pieces_add_up_to_the_whole);
}
