#include "tests/ptx/harness.h"

enum { SEEDS_PER_TEST = 50 };

START_TEST(random_kernels_keep_their_results)
{
    for (unsigned seed = _i * SEEDS_PER_TEST; seed < (_i + 1U) * SEEDS_PER_TEST; seed++) {
        g_autofree char *text = random_kernel(seed), *context = g_strdup_printf("seed %u", seed);
        g_autoptr(FpvProgram) plain = link_text(text), faster = optimised(plain), again = optimised(faster);
        g_autoptr(FpvArray) expected = try_run(plain, NULL, 0, NULL);
        g_autoptr(FpvArray) once = try_run(faster, NULL, 0, NULL), twice = try_run(again, NULL, 0, NULL);
        ck_assert_msg(expected && once && twice, "%s did not run", context);
        assert_same_words(expected, once, context);
        assert_same_words(expected, twice, context);
    }
}
END_TEST

static FpvProgram *optimise_kernel(const char *declarations, const char *body)
{
    g_autoptr(FpvProgram) plain = link_kernel(declarations, body);
    return optimised(plain);
}

START_TEST(a_tile_loop_is_left_with_loads_and_arithmetic)
{
    g_autoptr(FpvProgram) program = optimise_kernel(
        ".shared .align 4 .b8 tile[1600];",
        "mov.u32 %r0, 0; mov.f32 %r1, 0.0; top: setp.lt.s32 %p0, %r0, 20; not.pred %p1, %p0; @%p1 bra end;"
        "mov.u32 %r2, tile; cvt.u64.u32 %rd0, %r2; cvta.shared.u64 %rd0, %rd0; cvt.s64.s32 %rd1, %r0;"
        "mul.lo.s64 %rd1, %rd1, 80; add.s64 %rd0, %rd0, %rd1; cvt.s64.s32 %rd1, %t; shl.b64 %rd1, %rd1, 2;"
        "add.s64 %rd0, %rd0, %rd1; ld.f32 %r3, [%rd0]; add.f32 %r1, %r1, %r3; add.s32 %r0, %r0, 1; bra top;"
        "end: st.f32 [%out], %r1;");
    const GArray *code = ((const FpvFunction *)program->functions->pdata[0])->code;
    unsigned shared_loads = 0;
    for (unsigned i = 0; i < code->len; i++)
        shared_loads +=
            fpv_code_at(code, i)->space == FPV_SPACE_SHARED && fpv_code_at(code, i)->sources[0].bits == 32;
    ck_assert_uint_eq(shared_loads, 20);
    ck_assert_uint_eq(count_opcode(program, FPV_OP_BRA), 0);
    ck_assert_uint_le(code->len, 2 * 20 + 8);
    ck_assert_uint_le(program->register_bits->len, 8);
}
END_TEST

START_TEST(float_work_is_neither_folded_nor_shared)
{
    g_autoptr(FpvProgram) program = optimise_kernel(
        "",
        "mul.f32 %r0, 0.1, 3.0; mul.f32 %r1, 0.1, 3.0; mul.f32 %r2, %r0, 1.0; cvt.rn.f32.s32 %r3, 16777217;"
        "st.v4.f32 [%out], {%r0, %r1, %r2, %r3};");
    ck_assert_uint_eq(count_opcode(program, FPV_OP_MUL), 3);
    ck_assert_uint_eq(count_opcode(program, FPV_OP_CVT), 1);
}
END_TEST

#define SPLIT "ld.u64 %rd0, [%in]; mov.b64 {%r0, %r1}, %rd0;"
#define LOW(mode) "shfl.sync." mode ".b32 %r2|%p1, %r0, 3, 31, -1;"
#define HIGH(mode) "shfl.sync." mode ".b32 %r3|%p2, %r1, 3, 31, -1;"
#define JOIN "mov.b64 %rd1, {%r2, %r3}; st.u64 [%out], %rd1;"
#define EITHER(odd, even)                                                                                    \
    "and.b32 %r4, %t, 1; setp.eq.u32 %p0, %r4, 1; @%p0 bra odd;" even "bra end; odd:" odd "end:"

static const struct {
    const char *body;
    unsigned shuffles; /* that are left */
} long_shuffles[] = {
    { SPLIT HIGH("down") LOW("down") JOIN, 1 },
    { SPLIT LOW("idx") HIGH("idx") "st.v2.u32 [%out], {%r3, %r2};", 1 },
    { SPLIT LOW("down") HIGH("down") LOW("bfly") JOIN, 2 },
    { SPLIT LOW("down") HIGH("bfly") JOIN, 2 },
    { SPLIT LOW("down") HIGH("down") "@%p2 mov.u32 %r3, 0;" JOIN, 2 },
    /* Odd lanes meet even ones at other instructions. */
    { SPLIT EITHER(LOW("bfly") HIGH("bfly"), LOW("bfly") HIGH("bfly")) JOIN, 2 },
    { SPLIT EITHER(LOW("bfly") HIGH("bfly"), HIGH("bfly") LOW("bfly")) JOIN, 4 },
    { SPLIT EITHER(LOW("bfly") HIGH("bfly"), "not.b32 %r1, %r1;" LOW("bfly") HIGH("bfly")) JOIN, 4 },
};

START_TEST(the_halves_of_a_long_word_are_shuffled_as_one)
{
    g_autoptr(FpvProgram) plain = link_kernel("", long_shuffles[_i].body), program = optimised(plain);
    fpv_array_unref(run_both(plain));
    ck_assert_uint_eq(count_opcode(program, FPV_OP_SHFL), long_shuffles[_i].shuffles);
}
END_TEST

START_TEST(references_on_the_stack_become_registers)
{
    g_autoptr(FpvProgram) program =
        optimise_kernel(".func bump(.reg .b64 %x) { .local .align 8 .b8 frame[8]; .reg .b64 %y; .reg .b32 %v;"
                        "st.local.u64 [frame], %x; ld.local.u64 %y, [frame]; ld.u32 %v, [%y]; add.u32 %v, "
                        "%v, 1; st.u32 [%y], %v; }",
                        ".local .align 8 .b8 frame[16]; cvta.local.u64 %rd0, frame; st.u32 [%rd0+8], %t; "
                        "add.u64 %rd1, %rd0, 8;"
                        "st.u64 [%rd0], %rd1; ld.u64 %rd2, [%rd0]; call bump, (%rd2); ld.u32 %r0, [%rd0+8]; "
                        "st.u32 [%out], %r0;");
    ck_assert_uint_eq(program->functions->len, 1);
    ck_assert_uint_eq(program->local_bytes, 0);
    g_autoptr(FpvArray) out = try_run(program, NULL, 0, NULL);
    ck_assert_uint_eq(output_word(out, 9, 0), 10);
}
END_TEST

static const struct {
    FpvFaultKind kind;
    const char *declarations, *body;
} faults[] = {
    { FPV_FAULT_UNINITIALISED, "",
      ".local .u32 x; setp.lt.u32 %p0, %t, 5; @%p0 st.local.u32 [x], 1;\n"
      "ld.local.u32 %r0, [x]; add.u32 %r0, %r0, 1; st.u32 [%out], %r0;" },
    /* The second call reads what only the first one wrote. */
    { FPV_FAULT_UNINITIALISED,
      ".func (.reg .b32 %y) f(.reg .b32 %n) { .local .u32 x; .reg .pred %q;\n"
      "setp.eq.u32 %q, %n, 0; @%q st.local.u32 [x], 1;\nld.local.u32 %y, [x]; }",
      "call (%r0), f, (0); call (%r1), f, (1); add.u32 %r0, %r0, %r1; st.u32 [%out], %r0;" },
    { FPV_FAULT_OUT_OF_BOUNDS, "", "\nld.u32 %r0, [%in+128];" },
    { FPV_FAULT_OUT_OF_BOUNDS, "", ".local .u32 x[2], y[8];\nst.local.u32 [x+8], 1;" },
    { FPV_FAULT_RACE, ".shared .u32 s;", "cvta.shared.u64 %rd0, s;\nst.u32 [%rd0], %t;" },
};

START_TEST(faults_survive_on_their_lines)
{
    g_autoptr(FpvProgram) program = optimise_kernel(faults[_i].declarations, faults[_i].body);
    g_autoptr(FpvChecker) checker = fpv_checker_new();
    g_autoptr(FpvArray) out = try_run(program, checker, 0, NULL);
    ck_assert_ptr_nonnull(out);
    ck_assert_uint_eq(fpv_checker_faults(checker)->len, 1);
    const FpvFault *fault = &g_array_index(fpv_checker_faults(checker), FpvFault, 0);
    ck_assert_int_eq(fault->kind, faults[_i].kind);
    ck_assert_int_eq(fault->access.place.line, 6);
}
END_TEST

/* Passing an empty struct by value, and setting a bit field, in a frame that also holds an indexed array. */
START_TEST(moving_unwritten_bytes_is_no_fault)
{
    g_autoptr(FpvProgram) program =
        optimise_kernel("", ".local .align 4 .b8 frame[128], copy[1]; mov.u64 %rd0, frame; mad.wide.u32 "
                            "%rd0, %t, 1, %rd0; st.local.u8 [%rd0], 1;"
                            "ld.local.u8 %h0, [frame+100]; st.local.u8 [copy], %h0;"
                            "ld.local.u32 %r0, [frame+120]; and.b32 %r0, %r0, -256; or.b32 %r0, %r0, %t; "
                            "st.local.u32 [frame+120], %r0;");
    g_autoptr(FpvChecker) checker = fpv_checker_new();
    g_autoptr(FpvArray) out = try_run(program, checker, 0, NULL);
    ck_assert_ptr_nonnull(out);
    ck_assert_uint_eq(fpv_checker_faults(checker)->len, 0);
}
END_TEST

START_TEST(only_results_that_are_used_raise_doubts)
{
    g_autoptr(FpvProgram) program =
        optimise_kernel("", "mov.u32 %r0, %clock; mov.u32 %r2, %warpid; atom.add.u32 %r1, [%out], %r0;");
    ck_assert_uint_eq(find_opcode(program, FPV_OP_ATOM)->destination_count, 0);
    const GArray *code = ((const FpvFunction *)program->functions->pdata[0])->code;
    unsigned doubts = 0;
    for (unsigned i = 0; i < code->len; i++)
        doubts += fpv_code_at(code, i)->doubt != NULL;
    ck_assert_uint_eq(doubts, 1);
}
END_TEST

/* The text puts the way out of the loop, and one arm of its branch, before the rest of it. */
START_TEST(lanes_meet_again_after_a_loop)
{
    g_autoptr(FpvProgram) program =
        optimise_kernel("", "and.b32 %r0, %t, 7; bra top; end: activemask.b32 %r1; st.u32 [%out], %r1; exit;"
                            "top: setp.eq.u32 %p0, %r0, 0; @%p0 bra end; sub.u32 %r0, %r0, 1; bra top;");
    g_autoptr(FpvArray) out = try_run(program, NULL, 0, NULL);
    for (unsigned thread = 0; thread < THREADS; thread++)
        ck_assert_uint_eq(output_word(out, thread, 0), UINT32_MAX);
}
END_TEST

/* Inlined whole, this would be 2^40 copies. */
START_TEST(inlining_stops_at_its_limit)
{
    g_autoptr(GString) functions = g_string_new(".func f0 { membar.cta; }\n");
    for (int i = 1; i <= 40; i++)
        g_string_append_printf(functions, ".func f%d { call f%d; call f%d; }\n", i, i - 1, i - 1);
    g_autoptr(FpvProgram) program = optimise_kernel(functions->str, "call f40;");
    ck_assert_uint_gt(count_opcode(program, FPV_OP_CALL), 0);
    ck_assert_uint_lt(count_opcode(program, FPV_OP_FENCE), 250000);
}
END_TEST

START_TEST(a_kernel_too_tangled_to_optimise_still_runs)
{
    enum { COUNT = 5000 };
    g_autoptr(GString) body = g_string_new(".reg .b32 %v<5000>; mov.u32 %r0, 0;");
    for (int i = 0; i < COUNT; i++)
        g_string_append_printf(body, "add.u32 %%v%d, %%t, %d;", i, i);
    for (int i = 0; i < COUNT; i++)
        g_string_append_printf(body, "setp.eq.u32 %%p0, %%t, %d; @%%p0 st.u32 [%%out], %%v%d;", i % THREADS,
                               i);
    g_autoptr(FpvProgram) plain = link_kernel("", body->str), program = optimised(plain);
    ck_assert_uint_eq(count_opcode(program, FPV_OP_SETP), COUNT); /* sharing would have left 64 */
    g_autoptr(FpvArray) out = try_run(program, NULL, 0, NULL);
    ck_assert_uint_eq(output_word(out, 7, 0), 7 + 4999);
}
END_TEST

FPV_TESTS(optimise)
{
    tcase_add_loop_test(tests, random_kernels_keep_their_results, 0, fpv_test_rounds(4));
    tcase_add_test(tests, a_tile_loop_is_left_with_loads_and_arithmetic);
    tcase_add_test(tests, float_work_is_neither_folded_nor_shared);
    tcase_add_loop_test(tests, the_halves_of_a_long_word_are_shuffled_as_one, 0, G_N_ELEMENTS(long_shuffles));
    tcase_add_test(tests, references_on_the_stack_become_registers);
    tcase_add_loop_test(tests, faults_survive_on_their_lines, 0, G_N_ELEMENTS(faults));
    tcase_add_test(tests, moving_unwritten_bytes_is_no_fault);
    tcase_add_test(tests, only_results_that_are_used_raise_doubts);
    tcase_add_test(tests, lanes_meet_again_after_a_loop);
    tcase_add_test(tests, inlining_stops_at_its_limit);
    tcase_add_test(tests, a_kernel_too_tangled_to_optimise_still_runs);
}
