/* Decodes calls. Those to functions with a body stay one instruction until lowering. */
#include "ptx/linker.h"

FpvPtxCall *fpv_call_new(const FpvLinker *linker)
{
    FpvPtxCall *call = g_new(FpvPtxCall, 1);
    *call = (FpvPtxCall){ .arguments = g_ptr_array_new(),
                          .results = g_ptr_array_new(),
                          .callees = g_ptr_array_new(),
                          .place = linker->lexer.place };
    return call;
}

void fpv_emit_call(FpvLinker *linker, FpvPtxCall *call)
{
    fpv_emit(&linker->out, FPV_OP_CALL, FPV_U32, FPV_NO_OPERAND, 0, NULL)->variant =
        (int)linker->body->calls->len;
    g_ptr_array_add(linker->body->calls, call);
}

void fpv_call_free(void *data)
{
    FpvPtxCall *call = data;
    g_ptr_array_unref(call->arguments);
    g_ptr_array_unref(call->results);
    g_ptr_array_unref(call->callees);
    g_free(call);
}

static bool sizes_agree(const GPtrArray *passed, const GArray *declarations)
{
    if (passed->len != declarations->len)
        return false;
    /* A scalar narrower than a word is passed as one by some compilers and as it is by others. */
    for (unsigned i = 0; i < passed->len; i++)
        if (MAX(((FpvPassed *)passed->pdata[i])->size_bytes, 4) !=
            MAX(g_array_index(declarations, FpvDeclaration, i).size_bytes, 4))
            return false;
    return true;
}

bool fpv_call_fits(const FpvPtxCall *call, const FpvRoutine *routine)
{
    return !routine->is_kernel && sizes_agree(call->arguments, routine->parameters) &&
           sizes_agree(call->results, routine->results);
}

/* A register or a constant stands for a .param of its own. `late_moves` gets pairs: register, piece. */
static FpvPassed *read_passed(FpvLinker *linker, const FpvDeclaration *formal, GArray *late_moves)
{
    FpvLexer *lexer = &linker->lexer;
    const FpvPtxSymbol *symbol =
        lexer->token.kind == FPV_TOKEN_WORD ? fpv_names_find(linker, lexer->token) : NULL;
    if (symbol && symbol->kind == FPV_SYMBOL_PASSED) {
        fpv_lex_next(lexer);
        return symbol->passed;
    }
    const FpvPtxType *type = symbol && symbol->kind == FPV_SYMBOL_REGISTER ? symbol->declaration.type
                             : formal                                      ? formal->type
                                                                           : NULL;
    if (!type || type->bits == 1) {
        fpv_lex_expected(lexer, "a .param or a register");
        return NULL;
    }
    FpvPassed *passed = fpv_passed_new(linker, type->bits / 8);
    FpvOperand piece = fpv_passed_piece(linker, passed, 0, type->bits, !late_moves);
    if (late_moves)
        g_array_append_vals(late_moves,
                            (FpvOperand[]){ fpv_read_destination(linker, type->bits, false), piece }, 2);
    else
        fpv_emit_resize(&linker->out, piece, fpv_read_source(linker, type->type, type->bits, false), false);
    return passed;
}

static void read_list(FpvLinker *linker, GPtrArray *list, const GArray *formals, GArray *late_moves)
{
    if (fpv_lex_accept(&linker->lexer, ")"))
        return;
    do {
        bool has_formal = formals && list->len < formals->len;
        g_ptr_array_add(
            list, read_passed(linker, has_formal ? &g_array_index(formals, FpvDeclaration, list->len) : NULL,
                              late_moves));
    } while (fpv_lex_accept(&linker->lexer, ","));
    fpv_lex_expect(&linker->lexer, ")");
}

static void read_call(FpvLinker *linker, FpvPtxCall *call, GArray *late_moves)
{
    FpvLexer *lexer = &linker->lexer;
    if (fpv_lex_accept(lexer, "(")) {
        read_list(linker, call->results, NULL, late_moves);
        fpv_lex_expect(lexer, ",");
    }
    call->routine = fpv_module_routine(linker->module, fpv_linker_string(linker, lexer->token));
    if (call->routine)
        fpv_lex_next(lexer);
    else
        call->pointer = fpv_read_source(linker, FPV_U64, 64, false);
    while (fpv_lex_accept(lexer, ",")) {
        if (!call->arguments->len && fpv_lex_accept(lexer, "("))
            read_list(linker, call->arguments, call->routine ? call->routine->parameters : NULL, NULL);
        else
            fpv_lex_word(lexer); /* a prototype or a list of targets */
    }
    if (!lexer->error && call->routine && !fpv_call_fits(call, call->routine))
        fpv_lex_fail(lexer, FPV_ERROR_INPUT, "a call does not fit the declaration of %.200s",
                     call->routine->name);
}

void fpv_decode_call(FpvLinker *linker, FpvDraft *draft)
{
    FpvPtxCall *call = fpv_call_new(linker);
    g_autoptr(GArray) late_moves = g_array_new(FALSE, FALSE, sizeof(FpvOperand));
    FpvOperand after = fpv_emit_skip_unless(&linker->out, draft->instruction.guard);
    read_call(linker, call, late_moves);
    if (linker->lexer.error ||
        (call->routine && (fpv_emit_converter_call(linker, call) || fpv_emit_libdevice_call(linker, call) ||
                           fpv_emit_library_call(linker, call))))
        fpv_call_free(call);
    else
        fpv_emit_call(linker, call);
    const FpvOperand *moves = (const FpvOperand *)(void *)late_moves->data;
    for (unsigned i = 0; i < late_moves->len; i += 2)
        fpv_emit_resize(&linker->out, moves[i], moves[i + 1], false);
    if (draft->instruction.guard.kind != FPV_OPERAND_NONE)
        fpv_emit_label(&linker->out, after);
}
