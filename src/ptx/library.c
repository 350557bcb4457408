/* Calls of mathematical functions become FPV_OP_LIBRARY, whose operands are all values: what a function
 * takes or gives through a pointer is loaded before it or stored after it. */
#include "ptx/linker.h"

#include <string.h>

/* A letter for each parameter: v a value; o a pointer to a result of the function's type, and i to an int;
 * p a pointer to an argument. */
static const char *signature_of(const char *name)
{
    static const char *const exceptions[][2] = {
        { "sincos", "voo" }, { "sincospi", "voo" }, { "fast_sincos", "voo" }, { "__sincos", "voo" },
        { "frexp", "vi" },   { "modf", "vo" },      { "remquo", "vvi" },
    };
    name += g_str_has_prefix(name, "__nv_") ? 5 : 0;
    for (unsigned i = 0; i < G_N_ELEMENTS(exceptions); i++) {
        size_t length = strlen(exceptions[i][0]);
        if (!strncmp(name, exceptions[i][0], length) && (!name[length] || !strcmp(name + length, "f")))
            return exceptions[i][1];
    }
    return "vvvv";
}

static size_t size_at(const GPtrArray *list, unsigned index)
{
    return ((const FpvPassed *)list->pdata[index])->size_bytes;
}

static bool is_scalar(size_t size_bytes)
{
    return size_bytes == 2 || size_bytes == 4 || size_bytes == 8;
}

/* Sets the type from the name and the sizes, and returns the signature. */
static const char *describe(FpvInstruction *instruction, const FpvPtxCall *call)
{
    const char *name = call->routine->name;
    bool is_bfloat = strstr(name, "__nv_bfloat16");
    if (!call->arguments->len || call->results->len > 1)
        return NULL;
    if (is_bfloat || strstr(name, "__half")) {
        instruction->type = is_bfloat ? FPV_BF16 : FPV_F16;
        if (strstr(name, "7__half2") || strstr(name, "14__nv_bfloat162"))
            instruction->modifiers |= FPV_MOD_PACKED;
        /* References, and pairs, which have copy constructors, travel by address. */
        return size_at(call->arguments, 0) != 8 ? "vvvv" : call->results->len ? "pppp" : "oppp";
    }
    /* jn and yn take their order first. */
    bool is_double =
        size_at(call->arguments, 0) == 8 || (call->results->len && size_at(call->results, 0) == 8 &&
                                             (g_str_has_suffix(name, "jn") || g_str_has_suffix(name, "yn")));
    instruction->type = is_double ? FPV_F64 : FPV_F32;
    return signature_of(name);
}

static bool can_pass(const FpvPtxCall *call, const char *signature)
{
    if (!signature || call->arguments->len > strlen(signature) ||
        (call->results->len && !is_scalar(size_at(call->results, 0))))
        return false;
    for (unsigned i = 0; i < call->arguments->len; i++)
        if (signature[i] == 'v' ? !is_scalar(size_at(call->arguments, i)) : size_at(call->arguments, i) != 8)
            return false;
    return true;
}

static void emit_library(FpvLinker *linker, const FpvPtxCall *call, FpvDraft *draft, const char *signature)
{
    FpvInstruction *instruction = &draft->instruction;
    unsigned value_bits = instruction->modifiers & FPV_MOD_PACKED ? 32 : fpv_type_bits(instruction->type);
    FpvType stored = value_bits == 32 && instruction->type != FPV_F32 ? FPV_U32 : instruction->type;
    FpvOperand pointers[FPV_MAX_OPERANDS];
    FpvType types[FPV_MAX_OPERANDS];
    if (call->results->len)
        fpv_draft_add_destination(draft,
                                  fpv_program_new_register(linker->program, 8 * size_at(call->results, 0)));
    for (unsigned i = 0; i < call->arguments->len; i++) {
        FpvOperand argument = fpv_passed_value(linker, call->arguments->pdata[i]);
        if (signature[i] == 'v') {
            fpv_draft_add_source(draft, argument);
            continue;
        }
        FpvOperand value = fpv_program_new_register(linker->program, signature[i] == 'i' ? 32 : value_bits);
        if (signature[i] == 'p') {
            FPV_EMIT(&linker->out, FPV_OP_LD, stored, value, argument);
            fpv_draft_add_source(draft, value);
            continue;
        }
        pointers[instruction->destination_count] = argument;
        types[instruction->destination_count] = signature[i] == 'i' ? FPV_I32 : stored;
        fpv_draft_add_destination(draft, value);
    }
    instruction->source_type = instruction->type;
    fpv_emit_draft(linker, draft);
    if (call->results->len)
        fpv_passed_give(linker, call->results->pdata[0], draft->destinations[0]);
    for (unsigned i = call->results->len; i < instruction->destination_count; i++)
        FPV_EMIT(&linker->out, FPV_OP_ST, types[i], FPV_NO_OPERAND, pointers[i], draft->destinations[i]);
}

static bool takes_array(const FpvPtxCall *call)
{
    static const char *const names[] = { "__nv_norm", "__nv_normf", "__nv_rnorm", "__nv_rnormf", NULL };
    return g_strv_contains(names, call->routine->name) && call->arguments->len == 2 &&
           call->results->len == 1 && size_at(call->arguments, 0) == 4 && size_at(call->arguments, 1) == 8 &&
           (size_at(call->results, 0) == 4 || size_at(call->results, 0) == 8);
}

/* The norm of an array is a chain of hypots, which has its special cases too: an infinity wins over a NaN. */
static void emit_norm(FpvLinker *linker, const FpvPtxCall *call)
{
    FpvEmitter *out = &linker->out;
    const FpvType type = size_at(call->results, 0) == 8 ? FPV_F64 : FPV_F32;
    const FpvOperand zero = fpv_immediate(0, fpv_type_bits(type)),
                     left = FPV_EMIT_VALUE(out, FPV_OP_MOV, FPV_U32,
                                           fpv_passed_value(linker, call->arguments->pdata[0])),
                     address = FPV_EMIT_VALUE(out, FPV_OP_MOV, FPV_U64,
                                              fpv_passed_value(linker, call->arguments->pdata[1])),
                     norm = FPV_EMIT_VALUE(out, FPV_OP_MOV, type, zero),
                     element = fpv_program_new_register(linker->program, zero.bits),
                     next = fpv_program_new_label(linker->program),
                     done = fpv_program_new_label(linker->program);
    fpv_emit_label(out, next);
    fpv_emit_branch(out, fpv_emit_compare(out, FPV_CMP_LE, FPV_I32, left, fpv_word(0)), done);
    FPV_EMIT(out, FPV_OP_LD, type, element, address);
    FPV_EMIT(out, FPV_OP_LIBRARY, type, norm, norm, element)->spelling = g_intern_static_string("hypot");
    FPV_EMIT(out, FPV_OP_ADD, FPV_U64, address, address, fpv_immediate(fpv_types[type].size_bytes, 64));
    FPV_EMIT(out, FPV_OP_SUB, FPV_I32, left, left, fpv_word(1));
    fpv_emit_branch(out, FPV_NO_OPERAND, next);
    fpv_emit_label(out, done);
    if (g_str_has_prefix(call->routine->name, "__nv_r"))
        FPV_EMIT(out, FPV_OP_LIBRARY, type, norm, norm, zero)->spelling = g_intern_static_string("rhypot");
    fpv_passed_give(linker, call->results->pdata[0], norm);
}

/* A function of the driver's, whose arguments all have 64 bits. */
typedef struct {
    const char *name;
    FpvOpcode opcode;
    unsigned argument_count, result_bits;
} Service;

static const Service *service_of(const FpvPtxCall *call)
{
    static const Service services[] = {
        { "vprintf", FPV_OP_PRINTF, 2, 32 },
        { "malloc", FPV_OP_MALLOC, 1, 64 },
        { "__cuda_syscall_aligned_malloc", FPV_OP_MALLOC, 2, 64 },
        { "free", FPV_OP_FREE, 1, 0 },
    };
    for (const Service *service = services; service < services + G_N_ELEMENTS(services); service++) {
        bool fits = !strcmp(call->routine->name, service->name) &&
                    call->arguments->len == service->argument_count &&
                    call->results->len == (service->result_bits != 0) &&
                    (!call->results->len || 8 * size_at(call->results, 0) == service->result_bits);
        for (unsigned i = 0; fits && i < call->arguments->len; i++)
            fits = size_at(call->arguments, i) == 8;
        if (fits)
            return service;
    }
    return NULL;
}

static void emit_service(FpvLinker *linker, const FpvPtxCall *call, const Service *service)
{
    FpvOperand sources[] = { fpv_immediate(0, 64), fpv_immediate(0, 64) };
    for (unsigned i = 0; i < call->arguments->len; i++)
        sources[i] = fpv_passed_value(linker, call->arguments->pdata[i]);
    const FpvOperand result = service->result_bits
                                  ? fpv_program_new_register(linker->program, service->result_bits)
                                  : FPV_NO_OPERAND;
    fpv_emit(&linker->out, service->opcode, FPV_U64, result, service->opcode == FPV_OP_FREE ? 1 : 2, sources);
    if (service->result_bits)
        fpv_passed_give(linker, call->results->pdata[0], result);
}

bool fpv_emit_library_call(FpvLinker *linker, const FpvPtxCall *call)
{
    const FpvRoutine *routine = call->routine;
    bool is_named = linker->options.is_library && linker->options.is_library(routine->name) &&
                    !(routine->has_body && fpv_routine_is_users(linker, routine));
    if (routine->has_body && !is_named)
        return false;
    FpvDraft draft = { .instruction = { .opcode = FPV_OP_LIBRARY,
                                        .spelling = g_intern_string(routine->name) } };
    const char *signature = describe(&draft.instruction, call);
    if (!strcmp(routine->name, "__assertfail")) {
        fpv_emit_trap(&linker->out, "a failed assert")->variant = FPV_TRAP_ASSERT;
    } else if (service_of(call)) {
        emit_service(linker, call, service_of(call));
    } else if (takes_array(call)) {
        emit_norm(linker, call);
    } else if ((is_named || g_str_has_prefix(routine->name, "__nv_")) && can_pass(call, signature)) {
        emit_library(linker, call, &draft, signature);
    } else {
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED, "the %s function %.200s is not supported",
                     routine->has_body ? "library" : "external", routine->name);
    }
    return true;
}
