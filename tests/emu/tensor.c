/* The tensor-core model against what an H100 gave. */
#include "emu/tensor/tensor.h"
#include "tests/emu/tiles.h"

START_TEST(model_gives_the_recorded_bits)
{
    g_autoptr(Trial) trial = trial_of_tiles(recorded_kernels()[_i], RECORDED_TILES, 1);
    trial_run(trial, (FpvEmuOptions){ 0 }, true);
    const FpvArray *result = trial_result(trial);
    g_autofree char *hash =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, result->data, fpv_array_size_bytes(result));
    ck_assert_msg(g_str_has_suffix(recorded_kernels()[_i], hash), "%s: got %s", recorded_kernels()[_i], hash);
    ck_assert(trial->outcome->doubts->len == 0);
    ck_assert_uint_eq(fpv_checker_faults(trial->checker)->len, 0);
}
END_TEST

START_TEST(another_architecture_is_not_bit_exact)
{
    g_autoptr(Trial) trial = trial_of_tiles("mma_f16_k8", 1, 1);
    trial->program->target = 80;
    trial_run(trial, (FpvEmuOptions){ 0 }, false);
    ck_assert(trial->outcome->doubts->len > 0);
}
END_TEST

START_TEST(another_layout_changes_only_what_depends_on_it)
{
    g_autofree char *launch =
        g_strdup_printf("multiplies_tiles 1 32 in:rand:f16:256 inout:rand:f32:512 i32:16 i32:%d", _i);
    g_autoptr(Trial) trial = trial_new("../cli/faults.cu", "fmad-on", launch);
    trial_run(trial, (FpvEmuOptions){ 0 }, false);
    g_autoptr(FpvArray) usual = fpv_array_copy(trial_result(trial), NULL);
    ck_assert(fpv_scramble_fragments(trial->program));
    trial_run(trial, (FpvEmuOptions){ 0 }, false);
    for (size_t index = 0; index < usual->count; index++)
        ck_assert_int_eq(fpv_array_bits(usual, index) != fpv_array_bits(trial_result(trial), index),
                         _i && index >= 384 && index < 384 + FPV_WARP_SIZE);
}
END_TEST

START_TEST(a_fragment_of_another_architecture_is_not_bit_exact)
{
    g_autoptr(Trial) trial = trial_of_tiles("fragments", 1, 1);
    trial->program->target = 75;
    trial_run(trial, (FpvEmuOptions){ 0 }, false);
    ck_assert(trial->outcome->doubts->len > 0);
}
END_TEST

FPV_TESTS(tensor)
{
    tcase_add_loop_test(tests, model_gives_the_recorded_bits, 0, (int)g_strv_length(recorded_kernels()));
    tcase_add_test(tests, another_architecture_is_not_bit_exact);
    tcase_add_test(tests, a_fragment_of_another_architecture_is_not_bit_exact);
    tcase_add_loop_test(tests, another_layout_changes_only_what_depends_on_it, 0, 2);
}
