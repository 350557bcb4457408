/* The shape of what the fusion pass makes. tests/cli/test_fuzz.py holds its bits to a GPU's. */
#include "explain/fusion.h"
#include "ir/settled.h"
#include "ptxas/contraction.h"
#include "ptxas/ptxas.h"
#include "ptxas/sass.h"
#include "tests/compile/fixture.h"

static FpvProgram *program_of_ptx(const char *body, const char *build)
{
    g_autofree char *text = g_strdup_printf(
        ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 p, .param .u32 count) {\n"
        ".reg .f32 a, b, c, d, e, r; .reg .u64 x; .reg .u32 n; .reg .pred q;\n"
        "ld.param.u64 x, [p]; ld.param.u32 n, [count]; ld.global.v4.f32 {a, b, c, d}, [x];\n"
        "%s\nst.global.f32 [x], r; ret; }\n",
        body);
    g_autoptr(FpvCompilation) compilation = compile_ok(ONE_FILE("k.ptx", text), NULL, build);
    return fpv_binary_program(binary_at(compilation, 0), 0, NULL);
}

/* Each fused instruction as the signs of its product and addend, each neg or abs that keeps a NaN, and each
 * doubt. */
static char *summary_of(const FpvProgram *program)
{
    GString *summary = g_string_new(NULL);
    const GArray *code = ((FpvFunction *)program->functions->pdata[program->functions->len - 1])->code;
    for (unsigned i = 0; i < code->len; i++) {
        const FpvInstruction *instruction = fpv_code_at(code, i);
        const FpvOperand *sources = instruction->sources;
        if (instruction->modifiers & FPV_MOD_FUSED)
            g_string_append_printf(summary, "[%c%c]", sources[0].negated != sources[1].negated ? '-' : '+',
                                   sources[2].negated ? '-' : '+');
        if ((instruction->opcode == FPV_OP_NEG || instruction->opcode == FPV_OP_ABS) && instruction->variant)
            g_string_append_printf(summary, "[%s %s]", fpv_ops[instruction->opcode].name,
                                   instruction->variant == FPV_NAN_AS_BITS ? "of bits" : "of numbers");
        if (instruction->doubt)
            g_string_append(summary, instruction->doubt);
    }
    return g_string_free(summary, false);
}

#define DIFFERENCE "mul.f32 e, a, b; sub.f32 r, e, c;"
#define UNSETTLED "ptxas may have kept or replaced the bits of a NaN here"
#define UNFLUSHED "ptxas may compare this subnormal without flushing it"
#define SELECT(first) "setp.lt.f32 q, c, d; selp.f32 r, " first ", b, q;"
#define WIDEN ".reg .f64 w; cvt.f64.f32 w, e; st.global.f64 [x+8], w; mov.f32 r, b;"

static const struct {
    const char *body, *build, *summary;
} sums[] = {
    { DIFFERENCE, "fmad-on", "[+-]" },
    { DIFFERENCE, "fmad-off", "" },
    { DIFFERENCE, "debug", "" },
    { DIFFERENCE, "literal=-O0", "" },
    { DIFFERENCE, "later=-arch=sm_100", "[+-]" },
    { "mul.rn.f32 e, a, b; sub.f32 r, e, c;", "fmad-on", "" },
    { "mul.f32 e, a, b; sub.f32 r, c, e;", "fmad-on", "[-+]" },
    { "mul.f32 e, a, b; neg.f32 d, e; sub.f32 r, c, d;", "fmad-on", "[++]" },
    { DIFFERENCE "st.global.f32 [x+4], e;", "fmad-on", "" },
    /* The first product is stored, so the second is the one to fuse. */
    { "mul.f32 e, a, b; mul.f32 c, c, d; sub.f32 r, e, c; st.global.f32 [x+4], e;", "fmad-on", "[-+]" },
    /* ptxas computes the repeated difference once. */
    { DIFFERENCE "mul.f32 d, b, a; sub.f32 d, d, c; st.global.f32 [x+4], d;", "fmad-on", "[+-][+-]" },
    { "mul.f32 e, a, b; mul.f32 d, e, 1.0; sub.f32 r, d, c;", "fmad-on", "[+-]" },
    { "sin.approx.f32 e, a; sin.approx.ftz.f32 d, a; min.f32 r, e, b; st.global.f32 [x+4], d;", "fmad-on",
      "" },
    { "mul.f32 r, a, 1.0;", "fmad-on", UNSETTLED },

    /* A sign is applied by arithmetic, by the read of a selection or a conversion, or not at all. */
    { "neg.f32 r, a;", "fmad-on", "" },
    { "mul.f32 e, a, b; neg.f32 r, e;", "fmad-on", "" },
    { "neg.f32 e, a;" SELECT("e"), "fmad-on", "[neg of bits]" },
    { "neg.f32 e, a;" SELECT("e"), "debug", "" },
    { "neg.f32 e, a;" SELECT("e"), "later=-arch=sm_100", "[neg of bits]" },
    { "abs.f32 e, a; neg.f32 r, e;" WIDEN, "fmad-on", "[abs of numbers]" },
    { "neg.f32 e, a; neg.f32 r, e;", "fmad-on", UNSETTLED },
    { ".reg .f32 s; add.f32 s, a, b; neg.f32 e, s; neg.f32 r, e;", "fmad-on", "" },
    { "mul.f32 c, a, 1.0; neg.f32 e, c;" WIDEN, "fmad-on", UNSETTLED "[neg of numbers]" },
    { ".reg .b16 h, g, m; .reg .b32 i, j; mov.b32 {h, g}, a; neg.f16 m, g;"
      "mov.b32 i, {h, m}; neg.f16x2 j, i; mov.b32 r, j;",
      "fmad-on", UNSETTLED UNSETTLED /* one for each half */ },

    /* What ptxas gets wrong. */
    { ".reg .b64 l; cvt.s64.u32 l, n; shl.b64 l, l, 1; st.global.b64 [x+8], l; mov.f32 r, a;", "fmad-on",
      "ptxas has been seen to extend the sign of such an unsigned operand" },
    { ".reg .b16 h; mov.b32 {h, _}, a; neg.s16 h, h; cvt.s32.s16 n, h; mov.b32 r, n;", "fmad-on",
      "ptxas has been seen to negate -32768 in more than 16 bits" },
    { "add.f32 e, c, d; setp.gt.ftz.f32 q, e, 0.0; selp.f32 r, a, b, q;", "fmad-on",
      "ptxas may compare the terms of this tiny sum, and flush those" },
    { "div.approx.f32 e, a, b; .reg .f64 w; cvt.ftz.f64.f32 w, e; st.global.f64 [x+8], w; mov.f32 r, a;",
      "fmad-on", "ptxas may have moved its .ftz to the factors of the product before it" },

    /* ptxas knows that d is 1, and we do not. */
    { "set.leu.f32.f32 d, a, a; mul.f32 e, a, b; mul.f32 e, e, d; sub.f32 r, c, e;", "fmad-on",
      "ptxas merged this product into an instruction that could not be traced[-+]" },
    { "neg.f32 e, a; setp.lt.f32 q, b, c; selp.f32 e, e, b, q; add.f32 r, e, d;", "fmad-on", "" },
    { "mov.f32 d, 3.0; setp.ge.f32 q, d, 8.0; selp.f32 d, 0.75, d, q; div.approx.f32 r, a, d;", "fmad-on",
      "" },
    { ".reg .b16 h, g; mov.b32 {h, _}, a; cvt.rz.bf16.f16 g, h; mov.b32 r, {g, g};", "fmad-on", "" },
    { ".reg .b16 h, g; mov.b32 {h, _}, a; cvt.rz.bf16.f16 g, h; cvt.rzi.s32.bf16 n, g; mov.b32 r, n;",
      "fmad-on", "ptxas removed this conversion, which it has been seen to do wrongly" },
    { ".reg .s32 i; mov.b32 i, a; sub.s32 n, n, i; add.sat.s32 n, n, i; mov.b32 r, n;", "fmad-on",
      "ptxas has been seen to drop the saturation of such a sum" },
    { "div.full.f32 e, a, b; add.f32 r, e, c;", "fmad-on", "[++]" },
    { "div.approx.f32 e, a, 3.0; sub.f32 r, e, c;", "fmad-on", "[+-]" },
    { "rcp.approx.ftz.f32 e, a; rcp.approx.ftz.f32 r, e;", "fmad-on",
      "ptxas computed or removed this approximation while it compiled"
      "ptxas computed or removed this approximation while it compiled" },
    { "mov.f32 r, c; L: add.f32 r, r, a; mul.f32 a, r, b; sub.u32 n, n, 1; setp.gt.s32 q, n, 0; @q bra L;",
      "fmad-on", "ptxas fused it in only some of its unrolled copies" },
};

START_TEST(ptxas_tells_what_it_fused)
{
    g_autoptr(FpvProgram) program = program_of_ptx(sums[_i].body, sums[_i].build);
    g_autofree char *summary = summary_of(program);
    ck_assert_str_eq(summary, sums[_i].summary);
}
END_TEST

START_TEST(product_takes_the_flush_of_a_conversion)
{
    g_autoptr(FpvProgram) program = program_of_ptx(
        "mul.f32 e, a, b; .reg .f64 w; cvt.ftz.f64.f32 w, e; st.global.f64 [x+8], w; mov.f32 r, a;",
        "fmad-on");
    const GArray *code = ((FpvFunction *)program->functions->pdata[0])->code;
    unsigned flushing_products = 0;
    for (unsigned i = 0; i < code->len; i++)
        flushing_products +=
            fpv_code_at(code, i)->opcode == FPV_OP_MUL && fpv_code_at(code, i)->modifiers & FPV_MOD_FTZ;
    ck_assert_uint_eq(flushing_products, 1);
}
END_TEST

START_TEST(library_leaves_no_doubt_about_nans)
{
    const char *text = "__global__ void k(float *x, double *y) {\n"
                       "x[0] = logf(fabsf(x[1])); x[2] = -(x[3] * x[4]); x[5] = logf(fabsf((float)y[0]));\n"
                       "y[1] = -y[2]; y[3] = y[4] / y[5] + y[6]; y[7] = y[8] - y[9] * y[10]; }\n";
    g_autoptr(FpvCompilation) compilation = compile_ok(ONE_FILE("k.cu", text), NULL, "fmad-on");
    g_autoptr(FpvProgram) program = fpv_binary_program(binary_at(compilation, 0), 0, NULL);
    unsigned ordered = 0;
    FPV_EACH_INSTRUCTION(instruction, program) {
        ck_assert_msg(!instruction->doubt, "line %d: %s", instruction->ptx_line, instruction->doubt);
        if (instruction->type != FPV_F64 ||
            (instruction->opcode != FPV_OP_ADD && instruction->opcode != FPV_OP_FMA))
            continue;
        ck_assert_int_ne(instruction->variant, FPV_OPERANDS_UNKNOWN);
        ordered++;
    }
    ck_assert_uint_eq(ordered, 2);
}
END_TEST

START_TEST(comparison_within_a_branch_may_lose_its_flush)
{
    const char *text = "__global__ void k(float *x) { x += threadIdx.x; float r = x[128];\n"
                       "if (x[0] < x[32]) { float a = x[64], b = x[96]; r = a < b ? -(a * b) : b * b; }\n"
                       "x[160] = r + r; }\n";
    g_autoptr(FpvCompilation) compilation = compile_ok(ONE_FILE("k.cu", text), NULL, "fast-math");
    g_autoptr(FpvProgram) program = fpv_binary_program(binary_at(compilation, 0), 0, NULL);
    g_autofree char *summary = summary_of(program);
    ck_assert_str_eq(summary, UNFLUSHED UNFLUSHED);
}
END_TEST

START_TEST(unreadable_cubin_leaves_a_doubt)
{
    g_autoptr(FpvProgram) program = program_of_ptx(DIFFERENCE, "debug");
    g_autoptr(GBytes) cubin = g_bytes_new_static("\177ELF", 4);
    fpv_fusion_apply(program, cubin);
    g_autofree char *summary = summary_of(program);
    ck_assert_str_eq(summary, "the cubin does not tell what ptxas fused");
}
END_TEST

START_TEST(integer_add_of_sm_120_is_no_half_arithmetic)
{
    static const char text[] = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 p) {\n"
                               ".reg .u64 x, a, b; ld.param.u64 x, [p]; ld.global.v2.u64 {a, b}, [x];\n"
                               "add.s64 a, a, b; st.global.u64 [x], a; ret; }";
    g_autoptr(FpvCompilation) compilation = compile_ok(ONE_FILE("k.ptx", text), NULL, "new=-arch=sm_120");
    g_autoptr(FpvSass) sass = fpv_sass_read(binary_at(compilation, 0)->cubin, "k", 120);
    for (int line = 1; line < 12; line++)
        ck_assert(sass && fpv_sass_line_is_empty(fpv_sass_line(sass, line, true)));
}
END_TEST

static void assert_fused_lines(const FpvProgram *program, const char *expected)
{
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    g_ptr_array_add(programs, (void *)program);
    g_autoptr(GArray) places = fpv_code_places(programs, fpv_is_fused);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (unsigned i = 0; i < places->len; i++)
        g_string_append_printf(lines, "%d ", g_array_index(places, FpvPlace, i).line);
    ck_assert_str_eq(lines->str, expected);
}

START_TEST(contraction_is_told_from_what_the_source_asks_for)
{
    const char *text = "__global__ void k(volatile float *x) {\n"
                       "x[0] = x[1] * x[2] + x[3];\n"
                       "x[0] = fmaf(x[1], x[2], x[3]);\n"
                       "x[0] = logf(x[1]);\n"
                       "x[0] = x[3] - x[1] * x[2]; }\n";
    g_autoptr(FpvCompilation) compilation = compile_ok(ONE_FILE("k.cu", text), NULL, "fmad-on,fmad-off");
    g_autoptr(FpvProgram) program = fpv_binary_program_unoptimised(binary_at(compilation, 0), 0, NULL);
    g_autoptr(FpvProgram) baseline = fpv_binary_program_unoptimised(binary_at(compilation, 1), 0, NULL);
    assert_fused_lines(program, "5 ");
    fpv_contraction_mark(program, baseline);
    assert_fused_lines(program, "2 5 ");
    fpv_contraction_undo(program, &(FpvPlace){ g_intern_string("k.cu"), 5 }, 1);
    assert_fused_lines(program, "2 ");
}
END_TEST

FPV_TESTS(fusion)
{
    tcase_add_loop_test(tests, ptxas_tells_what_it_fused, 0, G_N_ELEMENTS(sums));
    tcase_add_test(tests, product_takes_the_flush_of_a_conversion);
    tcase_add_test(tests, library_leaves_no_doubt_about_nans);
    tcase_add_test(tests, comparison_within_a_branch_may_lose_its_flush);
    tcase_add_test(tests, integer_add_of_sm_120_is_no_half_arithmetic);
    tcase_add_test(tests, unreadable_cubin_leaves_a_doubt);
    tcase_add_test(tests, contraction_is_told_from_what_the_source_asks_for);
}
