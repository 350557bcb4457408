#include "tests/ptx/harness.h"

#define FIBONACCI                                                                                            \
    ".func (.param .b32 y) fib(.param .b32 x) { .reg .b32 n, a, b; .reg .pred small; .local .u32 kept;"      \
    "ld.param.u32 n, [x]; st.local.u32 [kept], n; setp.lt.u32 small, n, 2; mov.u32 a, n; @small bra done;"   \
    "sub.u32 n, n, 1; call (a), fib, (n); ld.local.u32 n, [kept]; sub.u32 n, n, 2; call (b), fib, (n);"      \
    "@!small add.u32 a, a, b; done: st.param.b32 [y], a; }"

/* Each leaves %r0, which thread 10 must find to be `expected`. */
static const struct {
    const char *declarations, *body;
    uint32_t expected;
} programs[] = {
    { "", "mov.u32 %r0, (0xf0 & 0xcc | 1 << 8) + 010 * 0b11 - -1U;", 0x1c0 + 24 + 1 },
    { "", "mov.f32 %r0, -1.5e-1;", 0xbe19999a },
    { "", "{ .reg .b32 %t; mov.u32 %t, WARP_SZ; mov.u32 %r0, %t; } add .u32 %r0, %r0, %t;", 42 },
    { "", "{ bra L; trap; L: } { bra L; trap; L: } mov.u16 %h0, %tid.x; cvt.u32.u16 %r0, %h0;", 10 },
    { "",
      ".reg .v2 .u32 v; mov.u32 v.x, 3; mov.u32 v.y, %t; mov.v2.u32 v, {v.y, v.x}; st.v2.u32 [%out], v;"
      "ld.u32 %r0, [%out]; sub.u32 %r0, %r0, v.y;",
      7 },
    { "", "add.cc.u32 %r1, %t, -5; addc.cc.u32 %r1, -1, 0; addc.u32 %r0, 6, 0;", 7 },
    { "",
      "list: .branchtargets A, B, C; rem.u32 %r1, %t, 3; brx.idx %r1, list;"
      "A: mov.u32 %r0, 1; bra D; B: mov.u32 %r0, 2; bra D; C: mov.u32 %r0, 3; D:",
      2 },
    { "", "vabsdiff4.u32.u32.u32.add %r0, 0x01ff0a10, 0x0200140f, %t;", 1 + 255 + 10 + 1 + 10 },
    { "", "vsub4.s32.s32.u32.sat %r0, 0x7f800510, 0x0001ff03, 0;", 0x7f80800d },
    { "", "vadd2.u32.u32.u32 %r0, 0xffff0001, 0x00020003, 0;", 0x00010004 },
    { FIBONACCI, "and.b32 %r1, %t, 15; call (%r0), fib, (%r1);", 55 },
    { ".func (.reg .b32 y) odd(.reg .b32 n);"
      ".func (.reg .b32 y) even(.reg .b32 n) { .reg .pred z; setp.eq.u32 z, n, 0; mov.u32 y, 0; @z ret;"
      ".reg .b32 m; sub.u32 m, n, 1; call (y), odd, (m); add.u32 y, y, n; }"
      ".func (.reg .b32 y) odd(.reg .b32 n) { call (y), even, (n); add.u32 y, y, 100; }",
      "call (%r0), even, (%t);", 1055 },
    /* The two sides cut the struct differently. */
    { ".func (.param .align 8 .b8 y[8]) f(.param .align 8 .b8 x[16]) { .reg .b32 a, b; .reg .b64 c;"
      "ld.param.s8 a, [x+5]; ld.param.u64 c, [x+8]; cvt.u32.u64 b, c; st.param.v2.b32 [y], {a, b}; }",
      "{ .param .align 8 .b8 p[16], q[8]; st.param.b64 [p], 0xfe0000000000; st.param.v2.b16 [p+8], {1, 2};"
      "call (q), f, (p); ld.param.b64 %rd0, [q]; } mov.b64 {%r0, %r1}, %rd0; add.u32 %r0, %r0, %r1;",
      0x1ffff },
    { ".func (.reg .b32 y) pick(.param .align 4 .b8 x[12], .reg .b32 i) { .reg .b64 a; mov.u64 a, x;"
      "mad.wide.u32 a, i, 4, a; ld.local.u32 y, [a]; }",
      "{ .param .align 4 .b8 p[12]; st.param.v2.b32 [p], {4, 5}; st.param.b32 [p+8], 6; rem.u32 %r1, %t, 3;"
      "call (%r0), pick, (p, %r1); }",
      5 },
    { ".func (.reg .b32 y) one { mov.u32 y, 1; } .func (.reg .b32 y) two { mov.u32 y, 2; }"
      ".global .u64 table[2] = {two, one};",
      "and.b32 %r1, %t, 1; mov.u64 %rd0, table; mad.wide.u32 %rd0, %r1, 8, %rd0; ld.global.u64 %rd0, [%rd0];"
      "shape: .callprototype (.reg .b32 _) _ (); call (%r0), %rd0, (), shape;",
      2 },
    { ".const .s16 c[2][2] = {{1, 2}, {-3, 4}}; .global .u64 p = generic(c) + 4;",
      "ld.global.u64 %rd0, [p]; ld.s16 %r0, [%rd0];", -3 },
    { ".global .u32 g[4] = {7, 8}; .global .align 8 .u8 p[8] = {0xFF(generic(g)+4), 0xFF00(generic(g)+4),"
      "0xFF0000(g+4), 0xFF000000(g+4), 0xFF00000000(g+4), 0xFF0000000000(g+4), 0xFF000000000000(g+4)};",
      "ld.u64 %rd0, [p]; ld.v2.u32 {%r1, %r2}, [%rd0+4]; ld.u32 %r0, [%rd0]; add.u32 %r0, %r0, %r2;", 8 },
    { ".extern .shared .u32 a[]; .extern .shared .u32 b[];",
      "mov.u32 %r1, a; mad.lo.u32 %r1, %t, 4, %r1; st.shared.u32 [%r1], %t; bar.sync 0; ld.u32 %r0, [b+12];",
      3 },
    { ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);",
      "mov.u32 %r0, 9; call (%r0), vprintf, (0, 0);", -1 },
    { "", "setp.lt.u32 %p0, %t, 40; bar.red.popc.u32 %r0, 1, 64, !%p0;", 24 },
    { ".shared .align 16 .b8 s[1024];",
      "mov.u32 %r1, s; mad.lo.u32 %r1, %t, 16, %r1; st.shared.u32 [%r1+4], 1; setp.eq.u32 %p0, %t, 10;"
      "createpolicy.fractional.L2::evict_last.b64 %rd0, 1.0; prefetch.global.L2 [%in];"
      "cp.async.cg.shared.global.L2::cache_hint [%r1], [%in+16], 16, %p0, %rd0; cp.async.wait_all;"
      "ld.shared.u32 %r0, [%r1+4];",
      0 },
};

START_TEST(programs_give_their_results)
{
    g_autofree char *body = g_strconcat(programs[_i].body, "st.u32 [%out], %r0;", NULL);
    g_autoptr(FpvProgram) program = link_kernel(programs[_i].declarations, body);
    g_autoptr(FpvArray) out = run_both(program);
    ck_assert_uint_eq(output_word(out, 10, 0), programs[_i].expected);
}
END_TEST

static const char *const traps[][3] = {
    { ".func f { call f; }", "call f;", "a stack overflow" },
    { ".extern .func __assertfail(.param .b64 a);", "call __assertfail, (0);", "a failed assert" },
    { "", "call %in, (), shape;", "a pointer to no function" },
    { "", "list: .branchtargets A; brx.idx %t, list; A:", "past the end of a jump table" },
};

START_TEST(traps_say_why)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvProgram) program = link_kernel(traps[_i][0], traps[_i][1]), faster = optimised(program);
    ck_assert_ptr_null(try_run(faster, NULL, 0, &error));
    fpv_assert_error(error, traps[_i][2]);
}
END_TEST

static bool is_half_function(const char *name)
{
    return strstr(name, "half");
}

START_TEST(library_functions_take_and_give_values)
{
    g_autofree char *text = kernel_text(
        ".extern .func (.param .b64 r) __nv_frexp(.param .b64 x, .param .b64 e);"
        ".func _Z5h2exp7__half2(.param .b64 r, .param .b64 x) { wgmma.fence.sync.aligned; }",
        _i ? "call _Z5h2exp7__half2, (%out, %in);" : "call (%rd0), __nv_frexp, (0d4000000000000000, %out);");
    g_autoptr(FpvProgram) program = try_link(text, &(FpvLinkOptions){ .is_library = is_half_function }, NULL);
    const FpvInstruction *call = find_opcode(program, FPV_OP_LIBRARY),
                         *store = find_opcode(program, FPV_OP_ST);
    ck_assert_str_eq(call->spelling, _i ? "_Z5h2exp7__half2" : "__nv_frexp");
    ck_assert_int_eq(call->type, _i ? FPV_F16 : FPV_F64);
    ck_assert_uint_eq(call->modifiers, _i ? FPV_MOD_PACKED : 0);
    ck_assert(call->source_count == 1 && call->sources[0].bits == (_i ? 32 : 64));
    ck_assert_uint_eq(call->destination_count, _i ? 1 : 2);
    ck_assert_uint_eq(store->sources[1].value, call->destinations[call->destination_count - 1].value);
    ck_assert_uint_eq(store->sources[1].bits, 32);
}
END_TEST

FPV_TESTS(link)
{
    tcase_add_loop_test(tests, programs_give_their_results, 0, G_N_ELEMENTS(programs));
    tcase_add_loop_test(tests, traps_say_why, 0, G_N_ELEMENTS(traps));
    tcase_add_loop_test(tests, library_functions_take_and_give_values, 0, 2);
}
