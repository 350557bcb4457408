/* Each alloca has a local variable of its own, as large as a GPU's usual stack, and fills it from the top. So
 * running off the end of what it first gives is a stray access. */
#include "ptx/linker.h"

enum { ROOM_BYTES = 1024, DEFAULT_ALIGN_BYTES = 8 };

void fpv_decode_alloca(FpvLinker *linker, FpvDraft *draft)
{
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    FpvEmitter *out = &linker->out;
    if (!fpv_suffixes_take(&suffixes, "u64") || suffixes.count) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    const FpvOperand result = fpv_read_destination(linker, 64, false);
    fpv_lex_expect(&linker->lexer, ",");
    const FpvOperand size = fpv_read_source(linker, FPV_U64, 64, false);
    const uint64_t align_bytes =
        fpv_lex_accept(&linker->lexer, ",") ? fpv_lex_integer(&linker->lexer) : DEFAULT_ALIGN_BYTES;
    if (__builtin_popcountll(align_bytes) != 1 || align_bytes > ROOM_BYTES) {
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "alloca aligns to a power of two, up to %d",
                     ROOM_BYTES);
        return;
    }
    const FpvOperand base = fpv_linker_add_local(linker, ROOM_BYTES);
    out->code = linker->body->prologue;
    const FpvOperand left = FPV_EMIT_VALUE(out, FPV_OP_MOV, FPV_U64, fpv_immediate(ROOM_BYTES, 64));
    out->code = linker->body->code;

    const FpvOperand end = fpv_emit_skip_unless(out, draft->instruction.guard);
    const FpvOperand overflows = fpv_emit_compare(out, FPV_CMP_GT, FPV_U64, size, left);
    FpvInstruction *trap = fpv_emit_trap(out, "an alloca past the stack of 1 KiB");
    trap->guard = overflows;
    trap->variant = FPV_TRAP_OUT_OF_STACK;
    FPV_EMIT(out, FPV_OP_SUB, FPV_U64, left, left, size);
    FPV_EMIT(out, FPV_OP_AND, FPV_U64, left, left, fpv_immediate(-align_bytes, 64));
    FPV_EMIT(out, FPV_OP_ADD, FPV_U64, result, base, left);
    if (fpv_is_guarded(&draft->instruction))
        fpv_emit_label(out, end);
}
