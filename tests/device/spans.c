/* Sets of bytes, against the bits of a word. */
#include "base/spans.h"
#include "tests/support/test.h"

static GArray *spans_of(uint64_t bits)
{
    GArray *spans = fpv_spans_new();
    for (size_t byte = 0; byte < 64; byte++)
        if (bits >> byte & 1)
            fpv_spans_append(spans, byte, byte + 1);
    return spans;
}

static void assert_spans(const GArray *spans, uint64_t bits)
{
    g_autoptr(GArray) wanted = spans_of(bits);
    ck_assert_uint_eq(spans->len, (unsigned)__builtin_popcountll(bits & ~(bits << 1)));
    ck_assert_uint_eq(fpv_spans_bytes(spans), (unsigned)__builtin_popcountll(bits));
    for (unsigned i = 0; i < spans->len; i++)
        ck_assert_mem_eq(fpv_span_at(spans, i), fpv_span_at(wanted, i), sizeof(FpvSpan));
}

/* From empty, through a few long spans, to many short ones. */
static uint64_t random_bits(GRand *random)
{
    uint64_t bits = 0;
    for (int flips = g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 1, 6)); flips > 0; flips--)
        bits ^= UINT64_MAX << g_rand_int_range(random, 0, 64);
    return bits;
}

START_TEST(spans_combine_as_sets_do)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < fpv_test_rounds(500); round++) {
        const uint64_t a = random_bits(random), b = random_bits(random);
        g_autoptr(GArray) first = spans_of(a), second = spans_of(b), sum = spans_of(a), rest = spans_of(a);
        g_autoptr(GArray) common = fpv_spans_common(first, second);
        fpv_spans_add(sum, second);
        fpv_spans_remove(rest, second);
        assert_spans(common, a & b);
        assert_spans(sum, a | b);
        assert_spans(rest, a & ~b);
        ck_assert_uint_eq(fpv_spans_meet(first, second), a & b ? (size_t)__builtin_ctzll(a & b) : SIZE_MAX);
        ck_assert_int_eq(fpv_spans_cover(first, second), !(b & ~a));
    }
}
END_TEST

FPV_TESTS(spans)
{
    tcase_add_test(tests, spans_combine_as_sets_do);
}
