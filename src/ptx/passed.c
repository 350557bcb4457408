/* Arguments and results in registers. Caller and callee may cut one .param differently, as when a bool
 * is stored as a word and loaded as a byte, so a transfer packs and unpacks. */
#include "ptx/linker.h"

FpvPassed *fpv_passed_new(FpvLinker *linker, size_t size_bytes)
{
    FpvPassed *passed = g_new(FpvPassed, 1);
    *passed = (FpvPassed){ size_bytes, g_array_new(FALSE, FALSE, sizeof(FpvPassedPiece)),
                           g_hash_table_new(NULL, NULL) };
    g_ptr_array_add(linker->passed, passed);
    if (size_bytes > FPV_PARAMETER_LIMIT_BYTES)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "a parameter passes the limit of %d bytes",
                     FPV_PARAMETER_LIMIT_BYTES);
    return passed;
}

void fpv_passed_free(void *passed)
{
    g_array_unref(((FpvPassed *)passed)->pieces);
    g_hash_table_unref(((FpvPassed *)passed)->by_range);
    g_free(passed);
}

static void *range_key(size_t offset_bytes, unsigned bits)
{
    return GSIZE_TO_POINTER(offset_bytes * 128 + bits);
}

static FpvPassedPiece *find_piece(const FpvPassed *passed, size_t offset_bytes, unsigned bits)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(passed->by_range, range_key(offset_bytes, bits)));
    return number ? &g_array_index(passed->pieces, FpvPassedPiece, number - 1) : NULL;
}

/* Whether writing or reading this piece would have to show in another. */
static bool conflicts(const FpvPassed *passed, const FpvPassedPiece *piece)
{
    size_t start = piece->offset_bytes, end = start + piece->value.bits / 8;
    for (size_t size = 1; size <= 8; size *= 2) {
        for (size_t offset = start / size * size; offset < end; offset += size) {
            const FpvPassedPiece *other = find_piece(passed, offset, 8 * size);
            if (other && other != piece && (other->is_written || piece->is_written))
                return true;
        }
    }
    return false;
}

FpvOperand fpv_passed_piece(FpvLinker *linker, FpvPassed *passed, size_t offset_bytes, unsigned bits,
                            bool is_written)
{
    if (offset_bytes > passed->size_bytes || bits / 8 > passed->size_bytes - offset_bytes ||
        offset_bytes % (bits / 8)) {
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "an access to a parameter is misaligned or outside it");
        return fpv_immediate(0, bits);
    }
    if (!find_piece(passed, offset_bytes, bits)) {
        FpvPassedPiece piece = { offset_bytes, fpv_program_new_register(linker->program, bits), false };
        g_array_append_val(passed->pieces, piece);
        g_hash_table_insert(passed->by_range, range_key(offset_bytes, bits),
                            GUINT_TO_POINTER(passed->pieces->len));
    }
    FpvPassedPiece *piece = find_piece(passed, offset_bytes, bits);
    piece->is_written |= is_written;
    if (conflicts(passed, piece))
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED,
                     "writing a parameter in overlapping parts of different sizes is not supported");
    return piece->value;
}

void fpv_passed_access(FpvLinker *linker, const FpvDraft *draft)
{
    const FpvInstruction *access = &draft->instruction;
    bool is_store = access->opcode == FPV_OP_ST;
    unsigned bits = draft->mnemonic->types[0]->bits;
    for (unsigned i = 0; i < draft->mnemonic->lanes; i++) {
        FpvOperand piece =
            fpv_passed_piece(linker, draft->passed->passed, access->offset + i * bits / 8, bits, is_store);
        bool is_signed = fpv_types[access->type].is_signed && !fpv_types[access->type].is_float;
        FpvInstruction *move = is_store
                                   ? fpv_emit_resize(&linker->out, piece, draft->sources[1 + i], false)
                                   : fpv_emit_resize(&linker->out, draft->destinations[i], piece, is_signed);
        move->guard = access->guard;
    }
}

FpvOperand fpv_passed_address(FpvLinker *linker, FpvPtxSymbol *symbol)
{
    if (symbol->value.kind != FPV_OPERAND_NONE)
        return symbol->value;
    size_t size_bytes = symbol->passed->size_bytes, step = MIN(symbol->declaration.align_bytes, 8);
    while (size_bytes % step)
        step /= 2;
    symbol->value = fpv_linker_add_local(linker, size_bytes);
    linker->out.code = linker->body->prologue;
    for (size_t offset = 0; offset < size_bytes; offset += step) {
        FpvOperand piece = fpv_passed_piece(linker, symbol->passed, offset, 8 * step, false);
        fpv_emit_store(&linker->out, FPV_SPACE_LOCAL, &piece, 1, symbol->value, (int64_t)offset)->modifiers =
            FPV_MOD_SPILL;
    }
    linker->out.code = linker->body->code;
    return symbol->value;
}

static bool is_within_written(const FpvPassed *from, size_t offset_bytes, unsigned bits)
{
    for (; bits <= 64; bits *= 2) {
        const FpvPassedPiece *piece = find_piece(from, offset_bytes / (bits / 8) * (bits / 8), bits);
        if (piece && piece->is_written)
            return true;
    }
    return false;
}

/* Bytes that nobody wrote are padding, and read as zero. */
static FpvOperand gather(FpvLinker *linker, const FpvPassed *from, size_t offset_bytes, unsigned bits)
{
    const FpvPassedPiece *piece = find_piece(from, offset_bytes, bits);
    if (piece && piece->is_written)
        return piece->value;
    if (is_within_written(from, offset_bytes, bits)) {
        FpvOperand whole = gather(linker, from, offset_bytes / (bits / 4) * (bits / 4), 2 * bits);
        FpvOperand halves[] = { fpv_program_new_register(linker->program, bits),
                                fpv_program_new_register(linker->program, bits) };
        fpv_emit_unpack(&linker->out, halves[0], halves[1], whole);
        return halves[offset_bytes / (bits / 8) % 2];
    }
    if (bits == 8)
        return fpv_immediate(0, 8);
    FpvOperand low = gather(linker, from, offset_bytes, bits / 2);
    FpvOperand high = gather(linker, from, offset_bytes + bits / 16, bits / 2);
    if (low.kind == FPV_OPERAND_IMMEDIATE && high.kind == FPV_OPERAND_IMMEDIATE)
        return fpv_immediate(0, bits);
    FpvOperand whole = fpv_program_new_register(linker->program, bits);
    FPV_EMIT(&linker->out, FPV_OP_PACK, fpv_integer_type(bits, false), whole, low, high);
    return whole;
}

void fpv_passed_transfer(FpvLinker *linker, const FpvPassed *to, const FpvPassed *from)
{
    FPV_EACH_IN(const FpvPassedPiece, piece, to->pieces)
        fpv_emit_resize(&linker->out, piece->value,
                        gather(linker, from, piece->offset_bytes, piece->value.bits), false);
}

FpvOperand fpv_passed_value(FpvLinker *linker, const FpvPassed *from)
{
    return gather(linker, from, 0, from->size_bytes == 8 ? 64 : from->size_bytes == 2 ? 16 : 32);
}

/* The pieces that the caller will load are not known yet, so this too waits for lowering. */
void fpv_passed_give(FpvLinker *linker, FpvPassed *to, FpvOperand value)
{
    FpvPtxCall *call = fpv_call_new(linker);
    FpvPassed *from = fpv_passed_new(linker, value.bits / 8);
    fpv_emit_resize(&linker->out, fpv_passed_piece(linker, from, 0, value.bits, true), value, false);
    g_ptr_array_add(call->results, to);
    call->given = from;
    fpv_emit_call(linker, call);
}
