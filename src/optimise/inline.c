#include "optimise/graph.h"

enum { INLINED_LIMIT = 250000, DEPTH_LIMIT = 256 };

typedef struct {
    FpvProgram *program;
    GArray *code;
    bool *is_recursive;
    unsigned *labels; /* for each original label, its number in the copy being made */
} Inliner;

/* A call that does not go to an earlier function closes a cycle. The functions of a cycle lie together,
 * and each lies between the ends of such a call. */
static bool *find_recursive(const FpvProgram *program)
{
    bool *is_recursive = g_new0(bool, program->functions->len);
    int64_t cycle_end = -1;
    for (unsigned function = 0; function < program->functions->len; function++) {
        FPV_EACH_IN(const FpvInstruction, instruction, fpv_function_code(program, function))
            if (instruction->opcode == FPV_OP_CALL)
                cycle_end = MAX(cycle_end, (int64_t)instruction->sources[0].value);
        is_recursive[function] = cycle_end >= function;
    }
    return is_recursive;
}

static void expand(Inliner *inliner, const GArray *code, const FpvInstruction *call, int depth)
{
    FpvProgram *program = inliner->program;
    FpvOperand end = fpv_program_new_label(program);
    FPV_EACH_IN(FpvInstruction, instruction, code)
        if (instruction->opcode == FPV_OP_LABEL)
            inliner->labels[instruction->sources[0].value] = fpv_program_new_label(program).value;
    FPV_EACH_IN(const FpvInstruction, original, code) {
        FpvInstruction placed = *original;
        placed.place = original->place.file ? original->place : call->place;
        placed.is_of_generator |= call->is_of_generator && !original->place.file;
        placed.caller = call->place;
        placed.call_path = call->call_path * 65599 + (unsigned)call->ptx_line;
        FpvEmitter out = { program, inliner->code, .original = &placed };
        if (original->opcode == FPV_OP_CALL && !inliner->is_recursive[original->sources[0].value] &&
            inliner->code->len < INLINED_LIMIT && depth < DEPTH_LIMIT)
            expand(inliner, fpv_function_code(program, original->sources[0].value), &placed, depth + 1);
        else if (original->opcode == FPV_OP_RET)
            fpv_emit_branch(&out, original->guard, end);
        else if (original->opcode == FPV_OP_LABEL || original->opcode == FPV_OP_BRA)
            fpv_emit_copy(&out, original)->sources[0].value = inliner->labels[original->sources[0].value];
        else
            fpv_emit_copy(&out, original);
    }
    if (depth)
        fpv_emit_label(&(FpvEmitter){ program, inliner->code, .original = &(FpvInstruction){ 0 } }, end);
}

void fpv_drop_uncalled(FpvProgram *program)
{
    unsigned count = program->functions->len, kept = 0;
    g_autofree unsigned *numbers = g_new0(unsigned, count); /* first: whether it is called */
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_autofree unsigned *pending = g_new(unsigned, count);
    unsigned pending_count = 1;
    pending[0] = count - 1;
    numbers[count - 1] = true;
    while (pending_count) {
        const GArray *code = fpv_function_code(program, pending[--pending_count]);
        FPV_EACH_IN(FpvInstruction, instruction, code) {
            if (instruction->opcode != FPV_OP_CALL)
                continue;
            FpvOperand *callee = instruction->sources;
            g_ptr_array_add(calls, callee);
            if (!numbers[callee->value])
                pending[pending_count++] = callee->value;
            numbers[callee->value] = true;
        }
    }
    void **functions = program->functions->pdata;
    for (unsigned i = 0; i < count; i++) {
        if (!numbers[i])
            continue;
        void *function = functions[i];
        functions[i] = functions[kept];
        functions[kept] = function;
        numbers[i] = kept++;
    }
    g_ptr_array_set_size(program->functions, (int)kept);
    FPV_EACH(FpvOperand, callee, calls)
        callee->value = numbers[callee->value];
}

void fpv_inline_calls(FpvProgram *program)
{
    FpvFunction *kernel = program->functions->pdata[program->functions->len - 1];
    g_autofree bool *is_recursive = find_recursive(program);
    g_autofree unsigned *labels = g_new(unsigned, program->label_count);
    Inliner inliner = { program, g_array_new(FALSE, FALSE, sizeof(FpvInstruction)), is_recursive, labels };
    expand(&inliner, kernel->code, &(FpvInstruction){ 0 }, 0);
    g_array_unref(kernel->code);
    kernel->code = inliner.code;
    fpv_drop_uncalled(program);
}
