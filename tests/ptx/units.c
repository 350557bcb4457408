#include "ptx/units.h"
#include "base/demangle.h"
#include "tests/support/test.h"

#include <string.h>

/* A unit as nvcc writes one under -rdc. The marks in its names are those of one compilation. */
static GBytes *unit_text(const char *mark, const char *own_lines)
{
    g_autoptr(GString) text = g_string_new(".version 8.0\n.target sm_90\n.address_size 64\n"
                                           ".global .b8 __nv_static_12_MARK_table[4] = {1};\n"
                                           ".const .b8 _ZN2v123_GLOBAL__N_MARK5scaleE[4];\n"
                                           ".global .b8 $str[1];\n"
                                           ".weak .global .u32 shared_count;\n"
                                           ".func helper() { ret; }\n"
                                           ".weak .func inlined()\n{ ret; }\n"
                                           ".entry __nv_static_12_MARK__Z6updatev() {\n"
                                           ".reg .b32 %r;\n"
                                           ".loc 1 7 0\n"
                                           "ld.global.b32 %r, [__nv_static_12_MARK_table];\n"
                                           "call helper; call inlined; ret; }\n");
    g_string_append(text, own_lines);
    g_string_replace(text, "MARK", mark, 0);
    return g_bytes_new(text->str, text->len);
}

static FpvModule *join_two(GPtrArray *texts)
{
    g_autoptr(GBytes) first = unit_text("_0000aaaa_1a", "\t.file\t1 \"/x/a.cu\"\n"),
                      second = unit_text("_0000bbbb_1b", "\t.file\t1 \"/x/b.cu\"\n"), ptx = NULL;
    g_autoptr(GError) error = NULL;
    const FpvPtxUnit units[] = { { "/x/a.cu", first }, { "/x/b.cu", second } };
    FpvModule *module = fpv_module_join(&ptx, texts, "joined", units, 2, &error);
    fpv_assert_ok(error);
    return module;
}

static void assert_identity(const FpvModule *module, const char *name, unsigned unit, const char *wanted)
{
    const FpvUnitSymbol *symbol = fpv_module_find_symbol(module, name, unit);
    ck_assert_msg(symbol && fpv_module_find_variable(module, symbol->name), "%s is not found", name);
    g_autofree char *identity = fpv_variable_identity(symbol->name);
    ck_assert_str_eq(identity, wanted);
}

START_TEST(private_variables_are_found_under_other_marks_and_kept_apart)
{
    g_autoptr(FpvModule) module = join_two(NULL);
    assert_identity(module, "__nv_static_14__1234abcd_host_table", 0, "a_cu::table");
    assert_identity(module, "__nv_static_14__1234abcd_host_table", 1, "b_cu::table");
    assert_identity(module, "_ZN2v125_GLOBAL__N__1234abcd_host5scaleE", 1, "b_cu::v1::scale");
    assert_identity(module, "shared_count", 1, "shared_count");
    ck_assert_ptr_null(fpv_module_find_symbol(module, "__nv_static_14__1234abcd_host_other", 0));
    ck_assert_uint_eq(fpv_module_variables(module)->len, 7);
}
END_TEST

START_TEST(a_kernel_has_its_own_file_and_is_on_the_lines_that_ptxas_sees)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(FpvModule) module = join_two(texts);
    const FpvUnitSymbol *kernel =
        fpv_module_find_symbol(module, "__nv_static_14__1234abcd_host__Z6updatev", _i);
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvProgram) program = fpv_module_link(module, kernel->name, NULL, &error);
    fpv_assert_ok(error);
    g_auto(GStrv) lines = g_strsplit(texts->pdata[_i], "\n", -1);
    unsigned loads = 0;
    FPV_EACH_INSTRUCTION(instruction, program) {
        if (instruction->opcode != FPV_OP_LD)
            continue;
        loads++;
        ck_assert_str_eq(instruction->place.file, _i ? "/x/b.cu" : "/x/a.cu");
        ck_assert_str_eq(lines[instruction->ptx_line - 1], _i ? "ld.global.b32 %r, [_ZN4b_cu5tableE];"
                                                              : "ld.global.b32 %r, [_ZN4a_cu5tableE];");
    }
    ck_assert_uint_eq(loads, 1);
    ck_assert_ptr_nonnull(strstr(texts->pdata[_i], _i ? ".weak .func inlined" : ".visible .func inlined"));
}
END_TEST

START_TEST(a_mark_may_end_in_a_mangled_name)
{
    g_autofree char *plain = fpv_demangle("__nv_static_24__187c81b7_4_a_cu__Z3runv__Z6updatePf");
    ck_assert_str_eq(plain, "update(float*)");
}
END_TEST

FPV_TESTS(units)
{
    tcase_add_test(tests, a_mark_may_end_in_a_mangled_name);
    tcase_add_test(tests, private_variables_are_found_under_other_marks_and_kept_apart);
    tcase_add_loop_test(tests, a_kernel_has_its_own_file_and_is_on_the_lines_that_ptxas_sees, 0, 2);
}
