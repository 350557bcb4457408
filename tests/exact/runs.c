/* Escalation and experiments, on small PTX kernels. Each thread takes x[i] to y[i]. */
#include "base/error.h"
#include "job/job.h"
#include "optimise/optimise.h"
#include "ptx/module.h"
#include "tests/support/test.h"
#include "tools/trace/tracer.h"
#include "truth/replay.h"

enum { BLOCKS = 8, THREADS = 4, COUNT = BLOCKS * THREADS, X = 0, Y = 1 };

/* `body` turns %x into %y. */
static FpvProgram *program_of(const char *body)
{
    g_autofree char *text = g_strdup_printf(
        ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 from, .param .u64 to) {\n"
        ".reg .f32 %%x, %%y, %%t; .reg .b32 %%i, %%j; .reg .b64 %%a, %%b, %%o; .reg .pred %%p;\n"
        "mov.u32 %%i, %%ctaid.x; mov.u32 %%j, %%tid.x; mad.lo.u32 %%i, %%i, %d, %%j; mul.wide.u32 %%o, %%i, "
        "4;\n"
        "ld.param.u64 %%a, [from]; add.u64 %%a, %%a, %%o; ld.global.f32 %%x, [%%a];\n%s\n"
        "ld.param.u64 %%b, [to]; add.u64 %%b, %%b, %%o; st.global.f32 [%%b], %%y; ret; }\n",
        THREADS, body);
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvModule) module = fpv_module_parse("k.ptx", text, strlen(text), &error);
    fpv_assert_ok(error);
    FpvProgram *program = fpv_module_link(module, "k", NULL, &error);
    fpv_assert_ok(error);
    fpv_program_optimise(program);
    return program;
}

/* x[i] is 3 (i + 1), but for x[odd_one], which is 1. */
static FpvJob *job_of(unsigned odd_one)
{
    FpvJob *job = fpv_job_new();
    fpv_job_add_launch(job, "k", (unsigned[]){ BLOCKS, 1, 1 }, (unsigned[]){ THREADS, 1, 1 }, 0);
    g_autoptr(FpvArray) x = fpv_array_new(FPV_F32, 1, (size_t[]){ COUNT }, NULL);
    g_autoptr(FpvArray) y = fpv_array_new_like(FPV_F32, x, NULL);
    for (unsigned i = 0; i < COUNT; i++)
        fpv_array_set(x, i, i == odd_one ? 1 : 3 * (i + 1));
    fpv_job_pass_buffer(job, "x", FPV_ROLE_INOUT, x);
    fpv_job_pass_buffer(job, "y", FPV_ROLE_OUT, y);
    return job;
}

static FpvExactRun *try_run(const FpvJob *job, const FpvProgram *first, const FpvProgram *second,
                            GError **error)
{
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    return fpv_reference_run(&fpv_derived_reference, recording, (const FpvProgram *[]){ first, second },
                             &(FpvExactOptions){ 0 }, error);
}

static FpvExactRun *run(const FpvJob *job, const FpvProgram *first, const FpvProgram *second)
{
    g_autoptr(GError) error = NULL;
    FpvExactRun *result = try_run(job, first, second, &error);
    fpv_assert_ok(error);
    return result;
}

/* With that tool alone. */
static FpvExactRun *run_with(FpvDevice **emulator, FpvReals *reals, const FpvJob *job,
                             const FpvProgram *program)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    *emulator = fpv_emulator_new(&program, 1,
                                 &(FpvEmuOptions){ .threads = 1, .tools = { fpv_reals_tool(reals) } }, NULL);
    FpvExactRun *result = fpv_replay_on_reals(recording, *emulator, reals, NULL, &error);
    fpv_assert_ok(error);
    return result;
}

static double value_at(const FpvExactRun *result, unsigned buffer, size_t index)
{
    const FpvExact *exact = result->buffers->pdata[buffer];
    ck_assert_int_eq(exact->state[index], FPV_EXACT_PROVEN);
    return exact->hi[index];
}

#define THIRD "div.rn.f32 %y, %x, 3.0;"
/* 3 x - 1 + 2^-100, which for a third needs more bits than a ball has. */
#define RESIDUE "fma.rn.f32 %t, %x, 3.0, -1.0; add.f32 %y, %t, 0f0D800000;"

START_TEST(only_the_blocks_behind_a_hard_element_escalate)
{
    g_autoptr(FpvProgram) third = program_of(THIRD), residue = program_of(RESIDUE);
    g_autoptr(FpvJob) job = job_of(13);
    fpv_job_add_launch(job, "k", (unsigned[]){ BLOCKS, 1, 1 }, (unsigned[]){ THREADS, 1, 1 }, 0);
    fpv_job_pass_pointer(job, Y, 0);
    fpv_job_pass_pointer(job, X, 0);
    g_autoptr(FpvExactRun) result = run(job, third, residue);
    ck_assert_double_eq(value_at(result, X, 13), 0x1p-100);
    ck_assert_double_eq(value_at(result, X, 20), 62);
    ck_assert_uint_eq(result->precision, 256);
    ck_assert_uint_eq(result->escalated_elements, 1);
    ck_assert_uint_eq(result->escalated_blocks, 2);
    ck_assert_uint_eq(result->blocks, 2 * BLOCKS);
}
END_TEST

/* No spelling decodes to such an instruction, so this one is made by hand. */
START_TEST(an_opcode_without_a_real_meaning_is_refused_on_floats)
{
    g_autoptr(FpvProgram) program = program_of(THIRD);
    const GArray *code = ((FpvFunction *)program->functions->pdata[0])->code;
    FpvInstruction *division = fpv_code_at(code, 0);
    while (division->opcode != FPV_OP_DIV)
        division++;
    division->opcode = FPV_OP_REM;
    division->spelling = "rem.f32";
    g_autoptr(FpvJob) job = job_of(0);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_run(job, program, NULL, &error));
    fpv_assert_error(error, "k.ptx:8: the exact value of rem.f32 is not supported");
    ck_assert_int_eq(error->code, FPV_ERROR_UNSUPPORTED);
}
END_TEST

START_TEST(an_undecided_guard_taints_what_it_guards)
{
    static const char *const guarded[] = { "mov.f32 %y, 5.0; @%p mov.f32 %y, 7.0;",
                                           "mov.f32 %y, 5.0; @%p exit;", "selp.f32 %y, 7.0, 5.0, %p;" };
    g_autofree char *body =
        g_strconcat(THIRD "mul.f32 %y, %y, 3.0; setp.gt.f32 %p, %y, %x;", guarded[_i], NULL);
    g_autoptr(FpvProgram) program = program_of(body);
    g_autoptr(FpvJob) job = job_of(6);
    g_autoptr(FpvExactRun) result = run(job, program, NULL);
    const FpvExact *y = result->buffers->pdata[Y];
    ck_assert_int_eq(y->state[6], FPV_EXACT_UNDECIDED);
    ck_assert_uint_eq(fpv_exact_count_state(y, FPV_EXACT_UNDECIDED), 1);
    ck_assert_double_eq(value_at(result, Y, 7), 5);
}
END_TEST

static FpvPolicy policy_by_opcode(void *policies, const FpvInstruction *instruction,
                                  FpvPolicy usual G_GNUC_UNUSED)
{
    return ((const FpvPolicy *)policies)[instruction->opcode];
}

START_TEST(policies_round_or_leave_out_single_instructions)
{
    static const struct {
        FpvOpcode opcode;
        FpvPolicy policy;
        double result;
    } cases[] = { { FPV_OP_DIV, FPV_POLICY_EXACT, 0 },
                  { FPV_OP_DIV, FPV_POLICY_ROUNDED, 0x1p-25 },
                  { FPV_OP_CVT, FPV_POLICY_LEFT_OUT, 1 / 3.0 } };
    g_autoptr(FpvProgram) program = program_of(
        THIRD
        "fma.rn.f32 %t, %y, 3.0, -1.0; cvt.rzi.s32.f32 %j, %y; cvt.rn.f32.s32 %y, %j; add.f32 %y, %y, %t;");
    g_autoptr(FpvJob) job = job_of(0);
    FpvPolicy policies[FPV_OP_COUNT] = { 0 };
    policies[cases[_i].opcode] = cases[_i].policy;
    g_autoptr(FpvReals) reals = fpv_reals_new(&(FpvRealsOptions){
        FPV_MODE_UNBOUNDED, .planning = { .policy = policy_by_opcode, .context = policies } });
    g_autoptr(FpvDevice) emulator = NULL;
    g_autoptr(FpvExactRun) result = run_with(&emulator, reals, job, program);
    ck_assert_double_eq_tol(value_at(result, Y, 0), cases[_i].result, 1e-16);
}
END_TEST

typedef struct {
    unsigned flips, tagged_count;
    size_t tagged_index;
} Seen;

static void *new_worker(void *seen)
{
    return seen;
}

static void keep_worker(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *worker)
{
}

static void observe(void *seen, FpvObservation *observation)
{
    if (observation->is_comparison) {
        ((Seen *)seen)->flips += (unsigned)__builtin_popcount(observation->flipped);
        return;
    }
    FPV_EACH_LANE(lane, observation->step->instruction->opcode == FPV_OP_DIV ? observation->lanes : 0) {
        if (observation->result.computed[lane] != observation->result.exact->hi[lane])
            observation->tags[lane] = 42;
    }
}

static void note_tag(void *context, size_t index, uint32_t tag)
{
    Seen *seen = context;
    seen->tagged_count += tag == 42;
    seen->tagged_index = index;
}

START_TEST(in_lock_step_bits_steer_and_tags_travel)
{
    g_autoptr(FpvProgram) program =
        program_of(THIRD "setp.eq.f32 %p, %y, 0f3EAAAAAB; @%p mul.f32 %y, %y, 6.0;");
    g_autoptr(FpvJob) job = job_of(9);
    Seen seen = { 0 };
    const FpvObserver observer = { &seen, new_worker, observe, keep_worker };
    g_autoptr(FpvReals) tracer = fpv_tracer_new(&(FpvPlanOptions){ 0 }, &observer);
    g_autoptr(FpvDevice) emulator = NULL;
    g_autoptr(FpvExactRun) result = run_with(&emulator, tracer, job, program);
    fpv_reals_each_tag(tracer, Y, note_tag, &seen);
    ck_assert_double_eq(value_at(result, Y, 9), 2);
    ck_assert_double_eq(fpv_array_get(fpv_outcome_buffer(result->outcome, Y), 10), 11);
    ck_assert_uint_eq(seen.flips, 1);
    ck_assert_uint_eq(seen.tagged_count, 1);
    ck_assert_uint_eq(seen.tagged_index, 9);
}
END_TEST

START_TEST(library_functions_are_known_by_name)
{
    static const char *const known[] = {
        "expf",
        "__expf",
        "erf",
        "__nv_fast_sincosf",
        "_Z4hexp6__half",
        "_ZN38_INTERNAL_d23d99a5_8_moves_cu_36001c996h2log2E14__nv_bfloat162",
        "_Z6__hdiv6__halfS_"
    };
    static const char *const others[] = {
        "add", "div", "min", "my_exp", "_Z3expf", "_Z5myexp6__half", "_ZN2my4hexpE6__half"
    };
    ck_assert(fpv_exact_is_library(known[_i]));
    ck_assert(!fpv_exact_is_library(others[_i]));
}
END_TEST

FPV_TESTS(runs)
{
    tcase_add_test(tests, only_the_blocks_behind_a_hard_element_escalate);
    tcase_add_test(tests, an_opcode_without_a_real_meaning_is_refused_on_floats);
    tcase_add_loop_test(tests, an_undecided_guard_taints_what_it_guards, 0, 3);
    tcase_add_loop_test(tests, policies_round_or_leave_out_single_instructions, 0, 3);
    tcase_add_test(tests, in_lock_step_bits_steer_and_tags_travel);
    tcase_add_loop_test(tests, library_functions_are_known_by_name, 0, 7);
}
