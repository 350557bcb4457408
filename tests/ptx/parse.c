#include "tests/ptx/harness.h"

#include "base/error.h"
#include "tests/ptx/dump.h"

static FpvModule *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    FpvModule *module = fpv_module_parse("k.ptx", text, strlen(text), &error);
    fpv_assert_ok(error);
    return module;
}

START_TEST(entries_and_variables_are_listed)
{
    g_autoptr(FpvModule) module = parse(
        PTX_HEADER
        ".entry k(.param .u8 a);\n"
        ".global .align 8 .u64 chosen = k;\n.const .f32 weights[] = {1.0, 2.0, 3.0};\n"
        ".visible .entry k(.param .u8 a, .param .align 8 .b8 s[12], .param .u64 .ptr .global .align 1 p,"
        ".param .b32 x) .maxntid 128, 2 { ret; }\n.func f { ret; }");
    ck_assert_uint_eq(fpv_module_entries(module)->len, 1);
    const FpvParameter *parameters =
        (const FpvParameter *)(void *)fpv_module_find_entry(module, "k")->parameters->data;
    ck_assert(parameters[1].is_aggregate && parameters[1].offset_bytes == 8 &&
              parameters[1].size_bytes == 12);
    ck_assert(parameters[2].offset_bytes == 24 && !parameters[2].is_untyped && parameters[3].is_untyped);
    ck_assert_str_eq(fpv_module_find_variable(module, "chosen")->points_to, "k");
    ck_assert_uint_eq(fpv_module_find_variable(module, "weights")->size_bytes, 12);
    g_autoptr(FpvProgram) program = fpv_module_link(module, "k", NULL, NULL);
    ck_assert_uint_eq(program->max_threads, 256);
    ck_assert_uint_eq(program->variables->len, 0);
}
END_TEST

START_TEST(statements_get_lines_of_their_own)
{
    g_autoptr(FpvModule) module = parse(PTX_HEADER ".entry k {\n{.reg .f32 a; mul.f32 a, a, a; } /* ; */ {\n"
                                                   ".reg .f32 a;\nsub.f32 a, a, a; // ; \n}}\n");
    g_autofree char *text = fpv_module_normalised_text(module);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    g_autoptr(FpvProgram) program = fpv_module_link(module, "k", NULL, NULL);
    const FpvInstruction *mul = find_opcode(program, FPV_OP_MUL), *sub = find_opcode(program, FPV_OP_SUB);
    ck_assert_str_eq(lines[mul->ptx_line - 1], "mul.f32 a, a, a; } /* ; */ ");
    ck_assert(g_str_has_prefix(lines[sub->ptx_line - 1], "sub.f32"));
    ck_assert_int_eq(mul->place.line, 5);
    ck_assert_int_eq(sub->place.line, 7);
}
END_TEST

static char *dump_of(const char *text, size_t length)
{
    g_autoptr(FpvModule) module = fpv_module_parse("k.ptx", text, length, NULL);
    ck_assert_ptr_nonnull(module);
    g_autoptr(FpvProgram) program = fpv_module_link(module, "k", NULL, NULL);
    return fpv_program_dump(program);
}

START_TEST(a_file_saved_on_windows_reads_the_same)
{
    g_autofree char *clean = kernel_text("", "setp.eq.u32 %p0, %t, 0; // why\n@!%p0 st.u32 [%out+-4], 7;");
    g_autoptr(GString) saved = g_string_prepend(g_string_new(clean), "\xef\xbb\xbf");
    g_string_replace(saved, "\n", "\r\n", 0);
    g_autofree char *expected = dump_of(clean, strlen(clean)), *found = dump_of(saved->str, saved->len + 1);
    ck_assert_str_eq(found, expected);
    ck_assert_ptr_nonnull(strstr(found, " 7 -4  ; k.ptx:6"));
}
END_TEST

START_TEST(header_lines_give_way_to_the_users)
{
    g_autofree char *text = kernel_text(
        ".file 1 \"/home/k.cu\"\n.file 2 \"/cuda/bin/../include/half.h\"\n.file 3 \"/cuda-user/h.cuh\"\n"
        ".func f { .reg .f32 x;\n.loc 2 900 1\nsqrt.rn.f32 x, x; st.f32 [0], x; }",
        ".loc 1 10 3\n.loc 2 50 1, function_name $a, inlined_at 1 10 3\n"
        ".loc 2 70 1, function_name $b+4, inlined_at 2 50 1\nmin.f32 %r0, %r0, %r0;\n"
        ".loc 3 20 1, function_name $c, inlined_at 1 10 3\nmax.f32 %r0, %r0, %r0;\n"
        ".loc 1 12 1\n.loc 1 0 1\n.loc 2 80 1\ncall f;");
    FpvLinkOptions options = { .header_folders = (const char *const[]){ "/cuda/", NULL } };
    g_autoptr(FpvProgram) program = try_link(text, &options, NULL), faster = optimised(program);
    ck_assert_int_eq(find_opcode(program, FPV_OP_MIN)->place.line, 10);
    ck_assert_str_eq(find_opcode(program, FPV_OP_MAX)->place.file, "/cuda-user/h.cuh");
    ck_assert_ptr_null(find_opcode(program, FPV_OP_SQRT)->place.file);
    ck_assert_str_eq(find_opcode(faster, FPV_OP_SQRT)->place.file, "/home/k.cu");
    ck_assert_int_eq(find_opcode(faster, FPV_OP_SQRT)->place.line, 12);
}
END_TEST

static const struct {
    const char *declarations, *body, *message;
} refusals[] = {
    { "", "tcgen05.fence::after_thread_sync;",
      "k.ptx:5: the PTX instruction tcgen05.fence::after_thread_sync is not supported" },
    { "", "cp.async.bulk.commit_group.read;", "cp.async.bulk.commit_group.read is not supported" },
    { "", "add.fast.f32 %r0, %r0, %r0;", "add.fast.f32 is not supported" },
    { "", "add.rn.rz.f32 %r0, %r0, %r0;", "add.rn.rz.f32 is not supported" },
    { "", "div.f32 %r0, %r0, %r0;", "div.f32 is not supported" },
    { "", "cvt.f32.f64 %r0, %rd0;", "cvt.f32.f64 is not supported" },
    { "", "barrier.cluster.sync;", "barrier.cluster.sync is not supported" },
    { "", "mma.sync.aligned.m16n8k4.row.col.f32.f16.f16.f32 {%r0}, {%r0}, {%r0}, {%r0};", "m16n8k4" },
    { "", "max.f32 %r0, %r0, %r0, %r0;", "max.f32 is not supported with so many operands" },
    { "", "min.abs.f32 %r0, %r0, %r0, %r0;", "min.abs.f32 is not supported" },
    { "", "lop3.b32 %r0, %r0, %r0, %r0, 1, %r0;", "lop3.b32 is not supported with so many operands" },
    { "", "ld.global.u32 %r0, [%rd0].unified;", "ld.global.u32 is not supported with .unified" },
    { "", "add.f32 %r0, %rd0, %r0;", "%rd0 has 64 bits, where the instruction takes 32" },
    { "", "add.f32 %r0, %r0;", "expected ','" },
    { "", "add.f32 %r0, %r0, 1;", "an integer constant stands where a float must" },
    { "", "add.u32 %r32, %r0, 1;", "%r32 is neither declared" },
    { "", "mov.u32 %r0, %cluster_ctaid.w;", "%cluster_ctaid.w" },
    { "", "ld.v4.u32 {%r0, %r1}, [%in];", "expected ','" },
    { "", "{ inner: } bra inner;", "k.ptx:5: there is no label inner" },
    { "", ".local .b8 big[600000];", "limit of 512 KiB" },
    { ".shared .u32 s;", "ld.global.u32 %r0, [s];", "s is not in the space" },
    { ".global .texref t;", "mov.u64 %rd0, t;", "t has a type or a space that is not supported" },
    { ".global .u32 g[2] = {1, 2, 3};", "ld.u32 %r0, [g];", "too many initial values" },
    { ".func f(.param .b32 x) { ret; }", "call f;", "does not fit the declaration of f" },
    { ".extern .func (.param .b64 p) calloc(.param .b64 n);", "call (%rd0), calloc, (8);",
      "external function calloc" },
    { ".file 1 \"k.cu\"", ".loc 1 33 1\nsured.b.add.1d.u32.trap;", "k.cu:33: the PTX instruction sured" },
};

START_TEST(what_cannot_run_is_refused_by_name)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = kernel_text(refusals[_i].declarations, refusals[_i].body);
    ck_assert_ptr_null(try_link(text, NULL, &error));
    fpv_assert_error(error, refusals[_i].message);
}
END_TEST

START_TEST(what_the_kernel_does_not_reach_does_no_harm)
{
    g_autoptr(FpvProgram) program =
        link_kernel(".func f { wgmma.fence.sync.aligned; } .entry other { call f; }", "");
    ck_assert_uint_eq(program->functions->len, 1);
}
END_TEST

START_TEST(a_headers_function_is_refused_only_where_a_thread_goes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvProgram) program =
        link_kernel(".file 1 \"k.cu\"\n.func f(.reg .b32 n) { .reg .pred p; setp.gt.u32 p, n, 63; @p "
                    "sured.b.add.1d.u32.trap; }",
                    _i ? ".loc 1 33 1\ncall f, (64);" : ".loc 1 33 1\ncall f, (%t);");
    g_autoptr(FpvArray) out = try_run(program, NULL, 0, &error);
    ck_assert_int_eq(!out, _i);
    if (_i) {
        fpv_assert_error(error, "k.cu:33: ");
        fpv_assert_error(error, "the PTX instruction sured.b.add.1d.u32.trap is not supported");
    }
}
END_TEST

START_TEST(limits_are_named)
{
    g_autoptr(GError) size_error = NULL, nesting_error = NULL, expression_error = NULL;
    g_autofree char *huge = g_malloc(FPV_PTX_LIMIT_BYTES + 1);
    ck_assert_ptr_null(fpv_module_parse("k.ptx", huge, FPV_PTX_LIMIT_BYTES + 1, &size_error));
    fpv_assert_error(size_error, "64 MiB");
    g_autofree char *braces = g_strnfill(100000, '{'), *nested = kernel_text("", braces);
    ck_assert_ptr_null(try_link(nested, NULL, &nesting_error));
    fpv_assert_error(nesting_error, "limit of 64");
    g_autofree char *signs = g_strnfill(100000, '-'), *move = g_strconcat("mov.u32 %r0,", signs, "1;", NULL);
    g_autofree char *negated = kernel_text("", move);
    ck_assert_ptr_null(try_link(negated, NULL, &expression_error));
    fpv_assert_error(expression_error, "limit of 64");
}
END_TEST

FPV_TESTS(parse)
{
    tcase_add_test(tests, entries_and_variables_are_listed);
    tcase_add_test(tests, statements_get_lines_of_their_own);
    tcase_add_test(tests, a_file_saved_on_windows_reads_the_same);
    tcase_add_test(tests, header_lines_give_way_to_the_users);
    tcase_add_loop_test(tests, what_cannot_run_is_refused_by_name, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, what_the_kernel_does_not_reach_does_no_harm);
    tcase_add_loop_test(tests, a_headers_function_is_refused_only_where_a_thread_goes, 0, 2);
    tcase_add_test(tests, limits_are_named);
}
