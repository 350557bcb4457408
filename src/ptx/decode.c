/* One PTX instruction to one or more of ours. */
#include "ptx/decode_async.h"

#include <string.h>

void fpv_draft_add_source(FpvDraft *draft, FpvOperand operand)
{
    g_assert(draft->instruction.source_count < FPV_MAX_OPERANDS);
    draft->sources[draft->instruction.source_count++] = operand;
}

void fpv_draft_add_destination(FpvDraft *draft, FpvOperand operand)
{
    g_assert(draft->instruction.destination_count < FPV_MAX_OPERANDS);
    draft->destinations[draft->instruction.destination_count++] = operand;
}

FpvSuffixes fpv_draft_suffixes(const FpvDraft *draft)
{
    return fpv_suffixes_split(draft->instruction.spelling + strlen(draft->mnemonic->row->name));
}

void fpv_emit_draft(FpvLinker *linker, const FpvDraft *draft)
{
    FpvInstruction instruction = draft->instruction;
    instruction.destinations = (FpvOperand *)draft->destinations;
    instruction.sources = (FpvOperand *)draft->sources;
    fpv_emit_copy(&linker->out, &instruction);
}

bool fpv_draft_refuse(FpvLinker *linker, const FpvDraft *draft)
{
    return fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED, "the PTX instruction %s is not supported",
                        draft->instruction.spelling);
}

static FpvOperand read_scalar_source(FpvLinker *linker, FpvDraft *draft, char letter)
{
    const FpvPtxType *first = draft->mnemonic->types[0], *second = draft->mnemonic->types[1];
    switch (letter) {
    case 's': return fpv_read_source(linker, first->type, first->bits, false);
    case 'W': return fpv_read_source(linker, FPV_U64, 2 * first->bits, false);
    case 't':
    case 'T': return fpv_read_source(linker, second->type, second->bits, letter == 'T');
    case 'l': return fpv_read_source(linker, FPV_U64, 64, false);
    case 'k': return fpv_immediate(fpv_lex_integer(&linker->lexer), 32);
    case 'q':
    case 'c': return fpv_read_source(linker, FPV_U8, 1, false);
    case 'a': return fpv_read_address(linker, draft);
    default: return fpv_read_source(linker, FPV_U32, 32, false);
    }
}

static void read_operand(FpvLinker *linker, FpvDraft *draft, char letter)
{
    const FpvPtxType *type = draft->mnemonic->types[0];
    unsigned lanes = draft->mnemonic->lanes;
    if (strchr("dDwip", letter)) {
        unsigned bits = letter == 'i' ? 32 : letter == 'p' ? 1 : letter == 'w' ? 2 * type->bits : type->bits;
        fpv_draft_add_destination(draft, fpv_read_destination(linker, bits, letter == 'D'));
    } else if (letter == 'V' || letter == 'v') {
        fpv_read_vector(linker, draft, letter == 'V', lanes, type->type, type->bits);
    } else if (letter == 'R' || letter == 'r') {
        fpv_read_vector(linker, draft, letter == 'R', lanes, FPV_U32, 32);
    } else {
        FpvOperand source = read_scalar_source(linker, draft, letter);
        if (letter != 'x')
            fpv_draft_add_source(draft, source);
    }
}

void fpv_read_operands(FpvLinker *linker, FpvDraft *draft, const char *pattern)
{
    FpvLexer *lexer = &linker->lexer;
    for (; *pattern && !(*pattern == '?' && !fpv_lex_at(lexer, ',')); pattern++) {
        if (*pattern == '|' || *pattern == '!') {
            if (*pattern == '|' ? fpv_lex_accept(lexer, "|") : fpv_lex_expect(lexer, "|"))
                read_operand(linker, draft, 'p');
        } else if (*pattern != '?' && (*pattern != 'c' || draft->instruction.combine)) {
            if (draft->operands_read++)
                fpv_lex_expect(lexer, ",");
            read_operand(linker, draft, *pattern);
        }
    }
}

static void skip_policy(FpvLinker *linker, const FpvDraft *draft)
{
    if (draft->mnemonic->families & FPV_FAMILY(POLICY) && fpv_lex_expect(&linker->lexer, ","))
        fpv_read_source(linker, FPV_U64, 64, false);
}

static FpvOperand carry_flag(FpvLinker *linker)
{
    if (linker->body->carry.kind == FPV_OPERAND_NONE)
        linker->body->carry = fpv_program_new_register(linker->program, 1);
    return linker->body->carry;
}

static void decode_plain(FpvLinker *linker, FpvDraft *draft)
{
    const FpvMnemonic *mnemonic = draft->mnemonic;
    FpvInstruction *instruction = &draft->instruction;
    fpv_read_operands(linker, draft, mnemonic->row->operands);
    skip_policy(linker, draft);
    if (mnemonic->row->form == FPV_FORM_CARRY_IN)
        fpv_draft_add_source(draft, carry_flag(linker));
    if (mnemonic->families & FPV_FAMILY(CARRY))
        fpv_draft_add_destination(draft, carry_flag(linker));
    if (instruction->opcode == FPV_OP_RET && linker->body->routine->is_kernel)
        instruction->opcode = FPV_OP_EXIT;
    if (mnemonic->lanes * mnemonic->types[0]->bits > 256 ||
        (instruction->opcode == FPV_OP_ST && instruction->space == FPV_SPACE_PARAM && !draft->passed))
        fpv_draft_refuse(linker, draft);
    else if (draft->passed)
        fpv_passed_access(linker, draft);
    else
        fpv_emit_draft(linker, draft);
}

static unsigned count_commas(FpvLexer ahead, char end)
{
    unsigned count = 0;
    if (ahead.error)
        return 0;
    for (; ahead.token.kind != FPV_TOKEN_END && !fpv_lex_at(&ahead, end); fpv_lex_next(&ahead))
        count += fpv_lex_at(&ahead, ',');
    g_clear_error(&ahead.error);
    return count;
}

/* One side of a mov: the whole value, or its parts in braces. */
static void read_move_side(FpvLinker *linker, FpvDraft *draft, bool is_destination)
{
    const FpvPtxType *type = draft->mnemonic->types[0];
    unsigned parts = fpv_lex_at(&linker->lexer, '{') ? count_commas(linker->lexer, '}') + 1 : 1;
    if (parts > 1) {
        if ((parts != 2 && parts != 4) || type->bits < 8 * parts || draft->instruction.opcode != FPV_OP_MOV) {
            fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "%s cannot pack or unpack these %u parts",
                         draft->instruction.spelling, parts);
            return;
        }
        draft->instruction.opcode = is_destination ? FPV_OP_UNPACK : FPV_OP_PACK;
    }
    fpv_read_vector(linker, draft, is_destination, parts, parts > 1 ? FPV_U32 : type->type,
                    type->bits / parts);
}

static void decode_move(FpvLinker *linker, FpvDraft *draft)
{
    unsigned lanes = draft->mnemonic->lanes;
    if (lanes == 1) {
        read_move_side(linker, draft, true);
        fpv_lex_expect(&linker->lexer, ",");
        read_move_side(linker, draft, false);
        fpv_emit_draft(linker, draft);
        return;
    }
    /* Through copies, since the two vectors may share registers. */
    fpv_read_operands(linker, draft, "Vv");
    for (unsigned i = 0; i < lanes; i++) {
        const FpvOperand source = draft->sources[i];
        draft->sources[i] =
            FPV_EMIT_VALUE(&linker->out, FPV_OP_MOV, fpv_integer_type(source.bits, false), source);
    }
    for (unsigned i = 0; i < lanes; i++)
        fpv_emit_resize(&linker->out, draft->destinations[i], draft->sources[i], false)->guard =
            draft->instruction.guard;
}

static void decode_cvta(FpvLinker *linker, FpvDraft *draft)
{
    uint64_t window = fpv_window(draft->instruction.space);
    draft->instruction.space = FPV_SPACE_GENERIC;
    fpv_read_operands(linker, draft, "ds");
    if (window) {
        draft->instruction.opcode = FPV_OP_ADD;
        fpv_draft_add_source(
            draft, fpv_immediate(draft->mnemonic->families & FPV_FAMILY(TO) ? -window : window, 64));
    }
    fpv_emit_draft(linker, draft);
}

static void decode_cvt_pack(FpvLinker *linker, FpvDraft *draft)
{
    const FpvMnemonic *mnemonic = draft->mnemonic;
    unsigned field_bits = mnemonic->types[0]->bits;
    if (field_bits > 16 || mnemonic->type_count != (field_bits == 8 ? 3 : 2))
        fpv_draft_refuse(linker, draft);
    draft->instruction.variant = (int)field_bits;
    fpv_read_operands(linker, draft, field_bits == 8 ? "iuuu" : "iuu");
    fpv_emit_draft(linker, draft);
}

/* cvt.rs adds random bits to those that it drops, from the upper half of its last operand for the first
 * float. What is left converts exactly, unless it is subnormal in f16. */
static void decode_stochastic(FpvLinker *linker, FpvDraft *draft)
{
    fpv_read_operands(linker, draft, "dttu");
    const unsigned dropped =
        (unsigned)(fpv_types[FPV_F32].precision - fpv_types[draft->instruction.type].precision);
    FpvEmitter *out = &linker->out;
    for (unsigned index = 0; index < 2; index++) {
        const FpvOperand value = draft->sources[index];
        const FpvOperand noise = FPV_EMIT_VALUE(out, FPV_OP_BFE, FPV_U32, draft->sources[2],
                                                fpv_word(index ? 0 : 16), fpv_word(dropped));
        const FpvOperand sum = FPV_EMIT_VALUE(out, FPV_OP_ADD, FPV_U32, value, noise);
        const FpvOperand cut = FPV_EMIT_VALUE(out, FPV_OP_AND, FPV_U32, sum, fpv_word(UINT32_MAX << dropped));
        draft->sources[index] = FPV_EMIT_VALUE(out, FPV_OP_SELP, FPV_U32, value, cut,
                                               fpv_emit_compare(out, FPV_CMP_NAN, FPV_F32, value, value));
    }
    draft->instruction.source_count = 2;
    draft->instruction.doubt = g_intern_static_string("its bits have not been compared with a GPU's");
    fpv_emit_draft(linker, draft);
}

/* After cp.async's size may come the bytes to read, or a predicate that says to read none. */
static FpvOperand read_copied_size(FpvLinker *linker, const FpvDraft *draft, FpvOperand size)
{
    FpvLexer *lexer = &linker->lexer;
    if (!fpv_lex_accept(lexer, ","))
        return size;
    const FpvPtxSymbol *symbol =
        lexer->token.kind == FPV_TOKEN_WORD ? fpv_names_find(linker, lexer->token) : NULL;
    unsigned bits = symbol && symbol->kind == FPV_SYMBOL_REGISTER ? symbol->value.bits : 32;
    if (bits == 64 && draft->mnemonic->families & FPV_FAMILY(POLICY)) {
        fpv_lex_next(lexer);
        return size;
    }
    FpvOperand operand = fpv_read_source(linker, FPV_U32, bits == 1 ? 1 : 32, false);
    skip_policy(linker, draft);
    if (bits != 1)
        return operand;
    return FPV_EMIT_VALUE(&linker->out, FPV_OP_SELP, FPV_U32, fpv_word(0), size, operand);
}

static void decode_copy(FpvLinker *linker, FpvDraft *draft)
{
    fpv_draft_add_source(draft, fpv_read_whole_address(linker, draft, FPV_SPACE_SHARED));
    fpv_draft_add_source(draft, fpv_read_whole_address(linker, draft, FPV_SPACE_GLOBAL));
    fpv_lex_expect(&linker->lexer, ",");
    FpvOperand size = fpv_immediate(fpv_lex_integer(&linker->lexer), 32);
    if (size.value != 4 && size.value != 8 && size.value != 16)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "cp.async copies 4, 8 or 16 bytes");
    fpv_draft_add_source(draft, size);
    fpv_draft_add_source(draft, read_copied_size(linker, draft, size));
    draft->instruction.space = FPV_SPACE_SHARED;
    fpv_emit_draft(linker, draft);
}

static void decode_barrier(FpvLinker *linker, FpvDraft *draft)
{
    bool reduces = *draft->mnemonic->row->operands;
    const FpvBarrier kind = draft->instruction.variant;
    if (reduces == (kind == FPV_BARRIER_SYNC || kind == FPV_BARRIER_ARRIVE))
        fpv_draft_refuse(linker, draft);
    fpv_read_operands(linker, draft, draft->mnemonic->row->operands);
    fpv_read_operands(linker, draft, "u");
    if (draft->sources[0].kind == FPV_OPERAND_IMMEDIATE && draft->sources[0].value > 15)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "barriers are numbered from 0 to 15");
    if (count_commas(linker->lexer, ';') > reduces || draft->instruction.variant == FPV_BARRIER_ARRIVE)
        fpv_read_operands(linker, draft, "u");
    else
        fpv_draft_add_source(draft, FPV_NO_OPERAND);
    fpv_read_operands(linker, draft, reduces ? "q" : "");
    fpv_emit_draft(linker, draft);
}

static void branch_to_name(FpvLinker *linker, FpvOperand guard, FpvToken name)
{
    fpv_emit_branch(&linker->out, guard, (FpvOperand){ .kind = FPV_OPERAND_LABEL });
    FpvLabelUse use = { linker->out.last->sources, name, linker->names };
    g_array_append_val(linker->label_uses, use);
}

static void decode_branch_table(FpvLinker *linker, FpvDraft *draft)
{
    fpv_read_operands(linker, draft, "u");
    fpv_lex_expect(&linker->lexer, ",");
    const FpvPtxSymbol *table = fpv_names_find(linker, fpv_lex_word(&linker->lexer));
    if (!table || table->kind != FPV_SYMBOL_LABEL_LIST) {
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "brx.idx needs a .branchtargets list");
        return;
    }
    FpvOperand after = fpv_emit_skip_unless(&linker->out, draft->instruction.guard);
    FpvLexer list = table->list;
    unsigned index = 0;
    do {
        FpvOperand chosen =
            fpv_emit_compare(&linker->out, FPV_CMP_EQ, FPV_U32, draft->sources[0], fpv_word(index++));
        branch_to_name(linker, chosen, fpv_lex_next(&list));
    } while (fpv_lex_accept(&list, ","));
    g_clear_error(&list.error);
    fpv_emit_trap(&linker->out, "an index past the end of a jump table");
    fpv_emit_label(&linker->out, after);
}

static const FpvMnemonic *read_mnemonic(FpvLinker *linker)
{
    FpvLexer *lexer = &linker->lexer;
    fpv_linker_string(linker, fpv_lex_word(lexer));
    while (lexer->token.kind == FPV_TOKEN_DIRECTIVE) { /* blanks may stand between modifiers */
        FpvToken more = fpv_lex_next(lexer);
        g_string_append_len(linker->scratch, more.text, more.length);
    }
    FpvMnemonic *mnemonic = g_hash_table_lookup(linker->mnemonics, linker->scratch->str), parsed;
    if (mnemonic || !fpv_mnemonic_parse(&parsed, linker->scratch->str, lexer))
        return mnemonic;
    mnemonic = g_memdup2(&parsed, sizeof parsed);
    g_hash_table_insert(linker->mnemonics, (void *)parsed.instruction.spelling, mnemonic);
    return mnemonic;
}

static FpvOperand read_guard(FpvLinker *linker)
{
    if (!fpv_lex_accept(&linker->lexer, "@"))
        return FPV_NO_OPERAND;
    bool negated = fpv_lex_accept(&linker->lexer, "!");
    FpvOperand guard = fpv_read_source(linker, FPV_U8, 1, false);
    if (guard.kind != FPV_OPERAND_REGISTER)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "a guard must be a predicate register");
    guard.negated = negated;
    return guard;
}

static void decode_guarded(FpvLinker *linker, FpvOperand guard)
{
    FpvDraft draft = { .mnemonic = read_mnemonic(linker) };
    if (!draft.mnemonic)
        return;
    draft.instruction = draft.mnemonic->instruction;
    draft.instruction.guard = guard;
    switch (draft.mnemonic->row->form) {
    case FPV_FORM_PLAIN:
    case FPV_FORM_CARRY_IN:
    case FPV_FORM_ACCESS: decode_plain(linker, &draft); break;
    case FPV_FORM_MOVE: decode_move(linker, &draft); break;
    case FPV_FORM_CVTA: decode_cvta(linker, &draft); break;
    case FPV_FORM_STOCHASTIC: decode_stochastic(linker, &draft); break;
    case FPV_FORM_NARROW: fpv_decode_narrow_conversion(linker, &draft); break;
    case FPV_FORM_CVT_PACK: decode_cvt_pack(linker, &draft); break;
    case FPV_FORM_COPY: decode_copy(linker, &draft); break;
    case FPV_FORM_BARRIER: decode_barrier(linker, &draft); break;
    case FPV_FORM_VIDEO: fpv_decode_video(linker, &draft); break;
    case FPV_FORM_BRANCH: branch_to_name(linker, guard, fpv_lex_word(&linker->lexer)); break;
    case FPV_FORM_BRANCH_TABLE: decode_branch_table(linker, &draft); break;
    case FPV_FORM_CALL: fpv_decode_call(linker, &draft); break;
    case FPV_FORM_OWN: draft.mnemonic->row->decode(linker, &draft); break;
    case FPV_FORM_POLICY:
        fpv_emit_resize(&linker->out, fpv_read_destination(linker, 64, false), fpv_immediate(0, 64), false);
        G_GNUC_FALLTHROUGH;
    case FPV_FORM_HINT: fpv_lex_skip_past(&linker->lexer, ";"); return;
    }
    /* Later architectures give old instructions more operands, and operands suffixes. */
    const FpvToken next = linker->lexer.token;
    if (fpv_lex_at(&linker->lexer, ',') || fpv_lex_at(&linker->lexer, '|'))
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED,
                     "the PTX instruction %s is not supported with so many operands",
                     draft.instruction.spelling);
    else if (next.kind == FPV_TOKEN_DIRECTIVE && !fpv_token_is(next, ".loc"))
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED,
                     "the PTX instruction %s is not supported with %.*s after an operand",
                     draft.instruction.spelling, FPV_TOKEN_FORMAT(next));
    fpv_lex_expect(&linker->lexer, ";");
}

/* Unoptimised, a header's function keeps the arms for every case and architecture, most of which never
 * run. So there an instruction that we lack is refused only if a thread gets to it. */
static void refuse_when_run(FpvLinker *linker, FpvLexer start, FpvOperand guard)
{
    g_autoptr(GError) error = linker->lexer.error;
    FpvInstruction *trap = fpv_emit_trap(&linker->out, error->message);
    trap->guard = guard;
    trap->variant = FPV_TRAP_UNSUPPORTED;
    linker->lexer = start;
    fpv_lex_skip_past(&linker->lexer, ";");
}

void fpv_decode_instruction(FpvLinker *linker)
{
    FpvOperand guard = read_guard(linker);
    FpvLexer start = linker->lexer;
    decode_guarded(linker, guard);
    if (!linker->statement.place.file && !start.error &&
        g_error_matches(linker->lexer.error, FPV_ERROR, FPV_ERROR_UNSUPPORTED))
        refuse_when_run(linker, start, guard);
}
