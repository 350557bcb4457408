#include "tests/ptx/harness.h"

#include "optimise/optimise.h"

char *kernel_text(const char *declarations, const char *body)
{
    return g_strdup_printf(PTX_HEADER
                           "%s.entry k(.param .u64 in, .param .u64 out) {"
                           ".reg .b32 %%t, %%r<32>; .reg .b16 %%h<8>; .reg .b64 %%in, %%out, %%rd<16>;"
                           ".reg .pred %%p<8>; ld.param.u64 %%in, [in]; ld.param.u64 %%out, [out];"
                           "mov.u32 %%t, %%tid.x; mad.wide.u32 %%in, %%t, %d, %%in;"
                           "mad.wide.u32 %%out, %%t, %d, %%out;\n%s\nret;\n}\n",
                           declarations, 4 * WORDS_PER_THREAD, 4 * WORDS_PER_THREAD, body);
}

FpvProgram *try_link(const char *text, const FpvLinkOptions *options, GError **error)
{
    g_autoptr(FpvModule) module = fpv_module_parse("k.ptx", text, strlen(text), error);
    return module ? fpv_module_link(module, "k", options, error) : NULL;
}

FpvProgram *link_text(const char *text)
{
    g_autoptr(GError) error = NULL;
    FpvProgram *program = try_link(text, NULL, &error);
    fpv_assert_ok(error);
    return program;
}

FpvProgram *link_kernel(const char *declarations, const char *body)
{
    g_autofree char *text = kernel_text(declarations, body);
    return link_text(text);
}

FpvProgram *optimised(const FpvProgram *program)
{
    FpvProgram *copy = fpv_program_copy(program);
    fpv_program_optimise(copy);
    return copy;
}

uint32_t input_word(unsigned index)
{
    uint32_t mixed = (index + 1) * UINT32_C(0x9e3779b1);
    return (mixed ^ mixed >> 15) * UINT32_C(0x85ebca6b);
}

uint32_t output_word(const FpvArray *out, unsigned thread, unsigned index)
{
    return ((const uint32_t *)out->data)[thread * WORDS_PER_THREAD + index];
}

FpvArray *try_run(const FpvProgram *program, FpvChecker *checker, uint64_t budget, GError **error)
{
    g_autoptr(FpvArray) in = fpv_array_new(FPV_U32, 1, (size_t[]){ WORDS }, NULL);
    g_autoptr(FpvArray) out = fpv_array_new_like(FPV_U32, in, NULL);
    for (unsigned i = 0; i < WORDS; i++)
        ((uint32_t *)in->data)[i] = input_word(i);
    g_autoptr(FpvJob) job = fpv_job_new();
    FpvLaunch *launch =
        fpv_job_add_launch(job, "k", (unsigned[]){ 1, 1, 1 }, (unsigned[]){ THREADS, 1, 1 }, 1024);
    fpv_job_pass_buffer(job, "in", FPV_ROLE_IN, in);
    fpv_job_pass_buffer(job, "out", FPV_ROLE_OUT, out);
    if (!fpv_launch_check(job, launch, "k", program, NULL, NULL, error))
        return NULL;
    const FpvEmuOptions options = { .threads = 1,
                                    .max_instructions = budget,
                                    .tools = { fpv_checker_tool(checker) } };
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    g_autoptr(FpvOutcome) outcome = fpv_emulate(recording, &program, &options, NULL, error);
    return outcome ? fpv_array_ref(fpv_outcome_buffer(outcome, 1)) : NULL;
}

void assert_same_words(const FpvArray *a, const FpvArray *b, const char *context)
{
    const uint32_t *first = a->data, *second = b->data;
    for (unsigned i = 0; i < WORDS; i++)
        if (first[i] != second[i])
            ck_abort_msg("%s: word %u of thread %u is %#x and %#x", context, i % WORDS_PER_THREAD,
                         i / WORDS_PER_THREAD, first[i], second[i]);
}

FpvArray *run_both(const FpvProgram *program)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvProgram) faster = optimised(program);
    FpvArray *plain = try_run(program, NULL, 0, &error);
    fpv_assert_ok(error);
    g_autoptr(FpvArray) other = try_run(faster, NULL, 0, &error);
    fpv_assert_ok(error);
    assert_same_words(plain, other, "plain and optimised");
    return plain;
}

static GPtrArray *with_opcode(const FpvProgram *program, FpvOpcode opcode)
{
    GPtrArray *found = g_ptr_array_new();
    for (unsigned f = 0; f < program->functions->len; f++) {
        const GArray *code = ((const FpvFunction *)program->functions->pdata[f])->code;
        for (unsigned i = 0; i < code->len; i++)
            if (fpv_code_at(code, i)->opcode == opcode)
                g_ptr_array_add(found, fpv_code_at(code, i));
    }
    return found;
}

unsigned count_opcode(const FpvProgram *program, FpvOpcode opcode)
{
    g_autoptr(GPtrArray) found = with_opcode(program, opcode);
    return found->len;
}

const FpvInstruction *find_opcode(const FpvProgram *program, FpvOpcode opcode)
{
    g_autoptr(GPtrArray) found = with_opcode(program, opcode);
    ck_assert_uint_gt(found->len, 0);
    return found->pdata[0];
}
