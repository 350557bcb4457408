/* A plan is made from a program alone, with no machine. */
#include "plan/plan.h"

#include "tests/ptx/harness.h"

/* Stores the square of a float, if it is positive, through the second parameter. */
static const char square[] = PTX_HEADER ".entry k(.param .u64 x, .param .u64 y) {\n"
                                        ".reg .f32 v; .reg .u64 a, b; .reg .pred p;\n"
                                        "ld.param.u64 a, [x]; ld.param.u64 b, [y]; ld.global.f32 v, [a];\n"
                                        "setp.le.f32 p, v, 0f00000000; @p bra done;\n"
                                        "mul.f32 v, v, v;\n"
                                        "done: st.global.f32 [b], v; ret; }";

static const FpvPlan *first_plan(const FpvAnalysis *analysis, FpvOpcode opcode)
{
    FPV_EACH_PLAN(plan, analysis)
        if (plan->instruction->opcode == opcode && plan->instruction->space != FPV_SPACE_PARAM)
            return plan;
    ck_abort_msg("no %s", fpv_ops[opcode].name);
    return NULL;
}

START_TEST(formats_and_bases_need_no_options)
{
    g_autoptr(FpvProgram) program = link_text(square);
    g_autoptr(FpvAnalysis) analysis = fpv_analysis_new(program, NULL, NULL);
    g_autofree uint8_t *formats = fpv_find_formats(analysis);
    const FpvPlan *load = first_plan(analysis, FPV_OP_LD), *store = first_plan(analysis, FPV_OP_ST);
    ck_assert_uint_eq(formats[load->index], sizeof(float));
    ck_assert_uint_eq(formats[store->index], sizeof(float));
    ck_assert_uint_eq(fpv_access_base(load), fpv_region_start(FPV_REGION_PARAMETERS));
    ck_assert_uint_eq(fpv_access_base(store), fpv_region_start(FPV_REGION_PARAMETERS) + 8);
}
END_TEST

START_TEST(a_float_is_marked_only_if_it_is_stored_among_integers) /* _i: the parameter that leads to them */
{
    const uint64_t base = fpv_region_start(FPV_REGION_PARAMETERS) + 8 * (uint64_t)_i;
    g_autoptr(GBytes) bases = g_bytes_new(&base, sizeof base);
    g_autoptr(FpvProgram) program = link_text(square);
    g_autoptr(FpvAnalysis) analysis =
        fpv_analysis_new(program, &(FpvPlanOptions){ .integer_bases = bases }, NULL);
    ck_assert_int_eq(first_plan(analysis, FPV_OP_ST)->marks_floats, _i == 1);
}
END_TEST

START_TEST(a_choice_changes_what_is_live_where_its_paths_join)
{
    g_autoptr(FpvProgram) program = link_text(square);
    g_autoptr(FpvAnalysis) analysis = fpv_analysis_new(program, &(FpvPlanOptions){ .proves = true }, NULL);
    const FpvChoice *choice = first_plan(analysis, FPV_OP_BRA)->choice;
    const FpvPlan *store = first_plan(analysis, FPV_OP_ST);
    ck_assert_ptr_eq(choice->join, store);
    ck_assert_uint_eq(choice->changes->len, 1);
    ck_assert_ptr_eq(choice->changes->pdata[0], store->sources[1]);
    ck_assert(!fpv_is_shadowed(store->sources[0]));
}
END_TEST

START_TEST(a_library_function_without_a_true_value_is_refused_by_name)
{
    g_autoptr(FpvProgram) program = link_kernel(
        ".extern .func (.param .f32 y) __nv_zetaf(.param .f32 x);",
        ".reg .f32 v; ld.global.f32 v, [%in]; call (v), __nv_zetaf, (v); st.global.f32 [%out], v;");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(fpv_analysis_new(program, &(FpvPlanOptions){ 0 }, &error));
    fpv_assert_error(error, "the exact value of zetaf is not supported");
}
END_TEST

FPV_TESTS(plan)
{
    tcase_add_test(tests, a_library_function_without_a_true_value_is_refused_by_name);
    tcase_add_test(tests, formats_and_bases_need_no_options);
    tcase_add_loop_test(tests, a_float_is_marked_only_if_it_is_stored_among_integers, 0, 2);
    tcase_add_test(tests, a_choice_changes_what_is_live_where_its_paths_join);
}
