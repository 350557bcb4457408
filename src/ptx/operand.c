/* Reads operands, checking their kind and width. After an error they are well-formed but meaningless. */
#include "ptx/decode_async.h"

#include <string.h>

typedef struct {
    const char *name;
    FpvSpecial special;
    unsigned bits;
    const char *doubt;
} SpecialRow;

#define AXES(name, special)                                                                                  \
    { name ".x", special##_X, 32, NULL }, { name ".y", special##_Y, 32, NULL },                              \
    {                                                                                                        \
        name ".z", special##_Z, 32, NULL                                                                     \
    }

static const char clock_doubt[] = "it reads a clock";

static const SpecialRow specials[] = {
    AXES("%tid", FPV_SPECIAL_TID),
    AXES("%ntid", FPV_SPECIAL_NTID),
    AXES("%ctaid", FPV_SPECIAL_CTAID),
    AXES("%nctaid", FPV_SPECIAL_NCTAID),
    AXES("%cluster_nctaid", FPV_SPECIAL_CLUSTER_NCTAID),
    { "%cluster_ctarank", FPV_SPECIAL_CLUSTER_CTARANK, 32, NULL },
    { "%cluster_nctarank", FPV_SPECIAL_CLUSTER_NCTARANK, 32, NULL },
    { "%laneid", FPV_SPECIAL_LANEID, 32, NULL },
    { "%lanemask_eq", FPV_SPECIAL_LANEMASK_EQ, 32, NULL },
    { "%lanemask_le", FPV_SPECIAL_LANEMASK_LE, 32, NULL },
    { "%lanemask_lt", FPV_SPECIAL_LANEMASK_LT, 32, NULL },
    { "%lanemask_ge", FPV_SPECIAL_LANEMASK_GE, 32, NULL },
    { "%lanemask_gt", FPV_SPECIAL_LANEMASK_GT, 32, NULL },
    { "%dynamic_smem_size", FPV_SPECIAL_DYNAMIC_SMEM_SIZE, 32, NULL },
    { "%total_smem_size", FPV_SPECIAL_TOTAL_SMEM_SIZE, 32, NULL },
    { "%envreg1", FPV_SPECIAL_GRID_WORKSPACE_HIGH, 32, NULL },
    { "%envreg2", FPV_SPECIAL_GRID_WORKSPACE_LOW, 32, NULL },
    { "%warpid", FPV_SPECIAL_WARPID, 32, "it reads %warpid, which the GPU's scheduler chooses" },
    { "%clock", FPV_SPECIAL_CLOCK, 32, clock_doubt },
    { "%clock64", FPV_SPECIAL_CLOCK, 64, clock_doubt },
    { "%globaltimer", FPV_SPECIAL_CLOCK, 64, clock_doubt },
    { "%globaltimer_lo", FPV_SPECIAL_CLOCK, 32, clock_doubt },
};

/* The new register that holds a special one, or no operand. */
static FpvOperand read_special(FpvLinker *linker, FpvToken name)
{
    if (fpv_token_is(name, "WARP_SZ"))
        return fpv_word(32);
    if (fpv_token_is(name, "%reserved_smem_offset_1") || fpv_token_is(name, "%reserved_smem_offset_begin"))
        return fpv_immediate(fpv_linker_reserved_shared(linker), 32);
    for (const SpecialRow *row = specials; row < specials + G_N_ELEMENTS(specials); row++) {
        if (!fpv_token_is(name, row->name))
            continue;
        FpvOperand value = fpv_program_new_register(linker->program, row->bits);
        FpvOperand special = { FPV_OPERAND_SPECIAL, row->bits, false, row->special };
        fpv_emit_resize(&linker->out, value, special, false)->doubt = g_intern_static_string(row->doubt);
        return value;
    }
    return fpv_read_cluster_special(linker, name);
}

/* A name split at its dot, as in v.x. *lane is -1 without one, and 4 for one that is not a lane. */
static FpvPtxSymbol *find_symbol(FpvLinker *linker, FpvToken name, int *lane)
{
    static const char lanes[] = "xyzwrgba";
    const char *dot = memchr(name.text, '.', name.length);
    *lane = -1;
    if (dot) {
        const char *letter = dot + 2 == name.text + name.length ? strchr(lanes, dot[1]) : NULL;
        *lane = letter ? (int)(letter - lanes) % 4 : 4;
        name.length = dot - name.text;
    }
    return fpv_names_find(linker, name);
}

static FpvOperand refuse_name(FpvLinker *linker, FpvToken name, const FpvPtxSymbol *symbol, unsigned bits)
{
    if (symbol && symbol->kind == FPV_SYMBOL_UNSUPPORTED)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED,
                     "%.*s has a type or a space that is not supported", FPV_TOKEN_FORMAT(name));
    else if (symbol)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "%.*s cannot be this operand", FPV_TOKEN_FORMAT(name));
    else
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED,
                     "%.*s is neither declared nor a supported special register", FPV_TOKEN_FORMAT(name));
    return fpv_immediate(0, bits);
}

static FpvOperand as_register(FpvLinker *linker, FpvToken name, const FpvPtxSymbol *symbol, int lane,
                              unsigned bits, bool may_be_wider)
{
    if (!symbol || symbol->kind != FPV_SYMBOL_REGISTER || (lane < 0) != (symbol->declaration.lanes == 1) ||
        lane >= (int)symbol->declaration.lanes)
        return refuse_name(linker, name, symbol, bits);
    FpvOperand operand = symbol->value;
    operand.value += MAX(lane, 0);
    if (operand.bits == bits || (may_be_wider && operand.bits > bits))
        return operand;
    fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "%.*s has %u bits, where the instruction takes %u",
                 FPV_TOKEN_FORMAT(name), operand.bits, bits);
    return fpv_immediate(0, bits);
}

FpvOperand fpv_read_destination(FpvLinker *linker, unsigned bits, bool may_be_wider)
{
    FpvToken name = fpv_lex_word(&linker->lexer);
    if (fpv_token_is(name, "_"))
        return fpv_program_new_register(linker->program, bits);
    int lane;
    const FpvPtxSymbol *symbol = find_symbol(linker, name, &lane);
    return as_register(linker, name, symbol, lane, bits, may_be_wider);
}

/* What may follow a variable's name: +8, or [2] in elements. */
static int64_t read_displacement(FpvLexer *lexer, const FpvPtxSymbol *symbol)
{
    if (fpv_lex_at(lexer, '+') || fpv_lex_at(lexer, '-'))
        return (int64_t)fpv_lex_integer(lexer);
    if (!symbol || !symbol->declaration.is_array || !symbol->declaration.type || !fpv_lex_accept(lexer, "["))
        return 0;
    uint64_t index = fpv_lex_integer(lexer);
    fpv_lex_expect(lexer, "]");
    return (int64_t)(index * symbol->declaration.lanes * (symbol->declaration.type->bits / 8));
}

/* The address of a variable or a function, or a special register; else no operand. */
static FpvOperand read_other_name(FpvLinker *linker, FpvToken name, FpvPtxSymbol *symbol)
{
    if (symbol && symbol->kind == FPV_SYMBOL_ADDRESS)
        return fpv_emit_offset(&linker->out, symbol->value, read_displacement(&linker->lexer, symbol));
    if (symbol && symbol->kind == FPV_SYMBOL_PASSED && symbol->is_formal)
        return fpv_emit_offset(&linker->out, fpv_passed_address(linker, symbol),
                               read_displacement(&linker->lexer, symbol));
    if (symbol)
        return FPV_NO_OPERAND;
    const FpvRoutine *routine = fpv_module_routine(linker->module, fpv_linker_string(linker, name));
    return routine ? fpv_immediate(fpv_linker_function_address(linker, routine), 64)
                   : read_special(linker, name);
}

FpvOperand fpv_read_source(FpvLinker *linker, FpvType type, unsigned bits, bool may_be_wider)
{
    FpvLexer *lexer = &linker->lexer;
    if (bits == 1 && fpv_lex_accept(lexer, "!")) {
        FpvOperand negation = fpv_program_new_register(linker->program, 1);
        if (fpv_lex_at(lexer, '!'))
            fpv_lex_expected(lexer, "a predicate");
        FpvOperand predicate = fpv_read_source(linker, type, 1, false);
        FPV_EMIT(&linker->out, FPV_OP_NOT, FPV_U8, negation, predicate);
        return negation;
    }
    if (lexer->token.kind != FPV_TOKEN_WORD)
        return fpv_immediate(fpv_lex_value(lexer, type, bits), bits);
    FpvToken name = fpv_lex_next(lexer);
    int lane;
    FpvPtxSymbol *symbol = find_symbol(linker, name, &lane);
    if (symbol && symbol->kind == FPV_SYMBOL_REGISTER)
        return as_register(linker, name, symbol, lane, bits, may_be_wider);
    FpvOperand value = read_other_name(linker, name, symbol);
    if (value.kind == FPV_OPERAND_NONE || (bits == 1) != (value.bits == 1) || fpv_types[type].is_float)
        return refuse_name(linker, name, symbol, bits);
    if (fpv_is_immediate(value) || value.bits == bits)
        return fpv_is_immediate(value) ? fpv_immediate(value.value, bits) : value;
    FpvOperand resized = fpv_program_new_register(linker->program, bits);
    fpv_emit_resize(&linker->out, resized, value, false);
    return resized;
}

static FpvOperand read_named_address(FpvLinker *linker, FpvDraft *draft)
{
    FpvInstruction *instruction = &draft->instruction;
    FpvToken name = fpv_lex_next(&linker->lexer);
    int lane;
    FpvPtxSymbol *symbol = find_symbol(linker, name, &lane);
    instruction->offset = read_displacement(&linker->lexer, symbol);
    if (symbol && symbol->kind == FPV_SYMBOL_PASSED && instruction->space == FPV_SPACE_PARAM) {
        draft->passed = symbol;
        return fpv_immediate(0, 64);
    }
    if (!symbol || symbol->kind != FPV_SYMBOL_ADDRESS) {
        linker->has_short_local_address |=
            instruction->space == FPV_SPACE_LOCAL && symbol && symbol->value.bits == 32;
        bool may_be_short = instruction->space == FPV_SPACE_SHARED || instruction->space == FPV_SPACE_LOCAL;
        return as_register(linker, name, symbol, lane, may_be_short ? 32 : 64, true);
    }
    if (instruction->space == FPV_SPACE_GENERIC)
        return fpv_emit_offset(&linker->out, symbol->value, (int64_t)fpv_window(symbol->declaration.space));
    if (instruction->space != symbol->declaration.space)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "%.*s is not in the space that %s names",
                     FPV_TOKEN_FORMAT(name), instruction->spelling);
    return symbol->value;
}

FpvOperand fpv_read_address(FpvLinker *linker, FpvDraft *draft)
{
    FpvLexer *lexer = &linker->lexer;
    bool has_brackets = fpv_lex_accept(lexer, "[");
    draft->instruction.offset = 0;
    FpvOperand address = lexer->token.kind == FPV_TOKEN_WORD ? read_named_address(linker, draft)
                                                             : fpv_immediate(fpv_lex_integer(lexer), 64);
    if (has_brackets)
        fpv_lex_expect(lexer, "]");
    if (draft->instruction.offset != (int32_t)draft->instruction.offset) {
        address = fpv_emit_offset(&linker->out, address, draft->instruction.offset);
        draft->instruction.offset = 0;
    }
    return address;
}

void fpv_read_vector(FpvLinker *linker, FpvDraft *draft, bool is_destination, unsigned count, FpvType type,
                     unsigned bits)
{
    FpvLexer *lexer = &linker->lexer;
    bool may_be_wider = draft->mnemonic->row->form == FPV_FORM_ACCESS;
    bool is_listed = fpv_lex_accept(lexer, "{");
    FpvToken whole = is_listed || count == 1 ? (FpvToken){ 0 } : fpv_lex_word(lexer);
    for (unsigned i = 0; i < count; i++) {
        if (i && is_listed)
            fpv_lex_expect(lexer, ",");
        FpvOperand operand =
            whole.text ? as_register(linker, whole, fpv_names_find(linker, whole), (int)i, bits, may_be_wider)
            : is_destination ? fpv_read_destination(linker, bits, may_be_wider)
                             : fpv_read_source(linker, type, bits, may_be_wider);
        (is_destination ? fpv_draft_add_destination : fpv_draft_add_source)(draft, operand);
    }
    if (is_listed)
        fpv_lex_expect(lexer, "}");
}
