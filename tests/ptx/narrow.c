/* The conversions of narrow floats that need a later ptxas than the tests have, and those that are refused.
 */
#include "tests/ptx/harness.h"

/* Converts 16 pairs a thread directly, and again by way of f32. */
static void check_against_f32(const char *to, const char *from, const char *relu)
{
    g_autoptr(GString) body = g_string_new(".reg .b32 pair, low, high, direct, widened; .reg .b16 l, h;");
    for (int word = 0; word < WORDS_PER_THREAD; word += 2)
        g_string_append_printf(body,
                               "ld.global.b32 pair, [%%in+%d]; and.b32 pair, pair, 0xc3ffbfff;"
                               "cvt.rn.satfinite%s.%sx2.%sx2 direct, pair; mov.b32 {l, h}, pair;"
                               "cvt.f32.%s low, l; cvt.f32.%s high, h;"
                               "cvt.rn.satfinite%s.%sx2.f32 widened, high, low;"
                               "st.global.v2.b32 [%%out+%d], {direct, widened};",
                               4 * word, relu, to, from, from, from, relu, to, 4 * word);
    g_autoptr(FpvProgram) program = link_kernel("", body->str);
    g_autoptr(FpvArray) out = run_both(program);
    uint32_t seen = 0;
    for (size_t i = 0; i < out->count; i += 2) {
        ck_assert_uint_eq(fpv_array_bits(out, i), fpv_array_bits(out, i + 1));
        seen |= (uint32_t)fpv_array_bits(out, i);
    }
    ck_assert_int_ge(__builtin_popcount(seen), 5);
}

START_TEST(pairs_of_halves_convert_as_their_floats_do)
{
    static const char *const types[] = { "e4m3", "e5m2", "e2m3", "e3m2", "e2m1" };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        check_against_f32(types[i], _i % 2 ? "bf16" : "f16", _i / 2 ? ".relu" : "");
}
END_TEST

START_TEST(a_guarded_conversion_leaves_other_lanes_alone)
{
    g_autoptr(FpvProgram) program =
        link_kernel("", ".reg .b16 pair; .reg .pred is_first; mov.b16 pair, 7; setp.eq.u32 is_first, %t, 0;"
                        "@is_first cvt.rn.satfinite.e4m3x2.f32 pair, 1.0, -1e9; st.global.b16 [%out], pair;");
    g_autoptr(FpvArray) out = run_both(program);
    ck_assert_uint_eq(output_word(out, 0, 0), 0x38fe);
    ck_assert_uint_eq(output_word(out, 1, 0), 7);
}
END_TEST

START_TEST(forms_that_the_isa_lacks_or_leaves_open_are_refused)
{
    static const char *const spellings[] = { "cvt.rn.e4m3x2.f32",           "cvt.rz.satfinite.e5m2x2.f32",
                                             "cvt.rm.ue8m0x2.f32",          "cvt.rn.satfinite.e4m3.f32",
                                             "cvt.rs.satfinite.e4m3x4.f32", "cvt.rn.satfinite.s2f6x2.f32" };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *body = g_strdup_printf(".reg .b16 d; %s d, 1.0, 2.0;", spellings[i]),
                        *text = kernel_text("", body),
                        *refusal = g_strdup_printf("%s is not supported", spellings[i]);
        g_autoptr(GError) error = NULL;
        ck_assert_ptr_null(try_link(text, NULL, &error));
        fpv_assert_error(error, refusal);
    }
}
END_TEST

FPV_TESTS(narrow)
{
    tcase_add_loop_test(tests, pairs_of_halves_convert_as_their_floats_do, 0, 4);
    tcase_add_test(tests, a_guarded_conversion_leaves_other_lanes_alone);
    tcase_add_test(tests, forms_that_the_isa_lacks_or_leaves_open_are_refused);
}
