/* mbarriers, and what blocks of a cluster do to each other. */
#include "ir/remote.h"
#include "ptx/decode_async.h"

#include <string.h>

FpvOperand fpv_read_whole_address(FpvLinker *linker, FpvDraft *draft, FpvSpace space)
{
    if (draft->operands_read++)
        fpv_lex_expect(&linker->lexer, ",");
    draft->instruction.space = space;
    const FpvOperand address = fpv_read_address(linker, draft);
    const int64_t offset = draft->instruction.offset;
    draft->instruction.offset = 0;
    return fpv_emit_offset(&linker->out, address, offset);
}

int fpv_suffixes_take_reduction(FpvSuffixes *suffixes)
{
    static const char *const words[] = {
        [FPV_ATOMIC_ADD] = "add", [FPV_ATOMIC_MIN] = "min", [FPV_ATOMIC_MAX] = "max",
        [FPV_ATOMIC_AND] = "and", [FPV_ATOMIC_OR] = "or",   [FPV_ATOMIC_XOR] = "xor",
        [FPV_ATOMIC_INC] = "inc", [FPV_ATOMIC_DEC] = "dec", [FPV_ATOMIC_EXCH] = NULL,
    };
    return fpv_suffixes_choose(suffixes, words);
}

static FpvSpace take_shared_space(FpvSuffixes *suffixes)
{
    return FPV_SUFFIXES_CHOOSE(suffixes, "shared", "shared::cta", "shared::cluster") < 0 ? FPV_SPACE_GENERIC
                                                                                         : FPV_SPACE_SHARED;
}

static FpvOrder take_order(FpvSuffixes *suffixes)
{
    return FPV_SUFFIXES_CHOOSE(suffixes, "relaxed", "acquire", "release") == 0 ? FPV_ORDER_RELAXED
                                                                               : FPV_ORDER_ACQ_REL;
}

static const char *mbarrier_operands(FpvMbarrier operation, bool expects)
{
    switch (operation) {
    case FPV_MBARRIER_ARRIVE:
    case FPV_MBARRIER_ARRIVE_DROP: return expects ? "dau" : "da?u";
    case FPV_MBARRIER_TEST: return "pas?x";
    case FPV_MBARRIER_TEST_PARITY: return "pau?x";
    case FPV_MBARRIER_INVAL:
    case FPV_MBARRIER_COPY_ARRIVE:
    case FPV_MBARRIER_COPY_ARRIVE_NOINC: return "a";
    default: return "au";
    }
}

void fpv_decode_mbarrier(FpvLinker *linker, FpvDraft *draft)
{
    FpvInstruction *instruction = &draft->instruction;
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    const bool arrives =
        instruction->variant == FPV_MBARRIER_ARRIVE || instruction->variant == FPV_MBARRIER_ARRIVE_DROP;
    const bool expects = arrives && FPV_SUFFIXES_CHOOSE(&suffixes, "expect_tx", "noComplete") == 0;
    if (instruction->variant == FPV_MBARRIER_TEST && fpv_suffixes_take(&suffixes, "parity"))
        instruction->variant = FPV_MBARRIER_TEST_PARITY;
    if (instruction->variant == FPV_MBARRIER_COPY_ARRIVE && fpv_suffixes_take(&suffixes, "noinc"))
        instruction->variant = FPV_MBARRIER_COPY_ARRIVE_NOINC;
    instruction->space = take_shared_space(&suffixes);
    instruction->order = take_order(&suffixes);
    instruction->scope =
        FPV_SUFFIXES_CHOOSE(&suffixes, "cluster", "cta") == 0 ? FPV_SCOPE_CLUSTER : FPV_SCOPE_BLOCK;
    instruction->type = instruction->source_type = FPV_U64;
    if (!fpv_suffixes_take(&suffixes, "b64") || suffixes.count)
        fpv_draft_refuse(linker, draft);
    FpvMnemonic typed = *draft->mnemonic;
    typed.types[0] = &fpv_ptx_types[FPV_PTX_B64];
    const FpvMnemonic *untyped = draft->mnemonic;
    draft->mnemonic = &typed;
    fpv_read_operands(linker, draft, mbarrier_operands(instruction->variant, expects));
    draft->mnemonic = untyped;
    if (expects) {
        fpv_draft_add_source(draft, draft->sources[1]);
        draft->sources[1] = fpv_word(1);
    }
    fpv_emit_draft(linker, draft);
}

static void give(FpvLinker *linker, const FpvDraft *draft, FpvOperand destination, FpvOperand value)
{
    fpv_emit_resize(&linker->out, destination, value, false)->guard = draft->instruction.guard;
}

void fpv_decode_pending_count(FpvLinker *linker, FpvDraft *draft)
{
    fpv_read_operands(linker, draft, "il");
    give(linker, draft, draft->destinations[0],
         FPV_EMIT_VALUE(&linker->out, FPV_OP_SHR, FPV_U64, draft->sources[0],
                        fpv_word(FPV_MBARRIER_PENDING_SHIFT)));
}

void fpv_decode_cluster_barrier(FpvLinker *linker, FpvDraft *draft)
{
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    draft->instruction.order = take_order(&suffixes);
    fpv_suffixes_take(&suffixes, "aligned");
    if (suffixes.count)
        fpv_draft_refuse(linker, draft);
    fpv_emit_draft(linker, draft);
}

/* These order less than a whole fence does, which only makes the checker more lenient. */
void fpv_decode_cluster_fence(FpvLinker *linker, FpvDraft *draft)
{
    draft->instruction.order = (FpvOrder)draft->instruction.variant;
    draft->instruction.variant = 0;
    draft->instruction.scope = FPV_SCOPE_CLUSTER;
    fpv_emit_draft(linker, draft);
}

/* And getctarank, whose variant is 0. */
void fpv_decode_mapa(FpvLinker *linker, FpvDraft *draft)
{
    FpvEmitter *out = &linker->out;
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    const bool maps = draft->instruction.variant,
               is_generic = !fpv_suffixes_take(&suffixes, "shared::cluster");
    const int width = FPV_SUFFIXES_CHOOSE(&suffixes, "u32", "u64");
    if (width < 0 || (is_generic && !width) || suffixes.count)
        fpv_draft_refuse(linker, draft);
    const FpvOperand result = fpv_read_destination(linker, maps && width ? 64 : 32, false);
    draft->operands_read++;
    fpv_read_operands(linker, draft, width ? "l" : "u");
    fpv_read_operands(linker, draft, maps ? "u" : "");
    const FpvOperand address = fpv_emit_resized(out, draft->sources[0], 32);
    FpvOperand value =
        maps ? fpv_emit_remote(out, address, draft->sources[1]) : fpv_emit_rank_of(out, address);
    if (maps && is_generic)
        value = fpv_emit_offset(out, fpv_emit_resized(out, value, 64), (int64_t)fpv_window(FPV_SPACE_SHARED));
    give(linker, draft, result, value);
}

/* st.async and red.async: a store or an atomic in flight, and the bytes that it brings to an mbarrier. */
void fpv_decode_remote_store(FpvLinker *linker, FpvDraft *draft)
{
    FpvInstruction *instruction = &draft->instruction;
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    const bool reduces = instruction->opcode == FPV_OP_ATOM;
    const FpvSpace space = take_shared_space(&suffixes);
    const FpvPtxType *type = fpv_suffixes_take_type(&suffixes);
    const unsigned count = reduces ? 1 : 1U << (FPV_SUFFIXES_CHOOSE(&suffixes, "v2", "v4") + 1);
    instruction->variant = reduces ? fpv_suffixes_take_reduction(&suffixes) : 0;
    fpv_suffixes_take(&suffixes, reduces ? "relaxed" : "weak");
    fpv_suffixes_take(&suffixes, "cluster");
    if (!fpv_suffixes_take(&suffixes, "mbarrier::complete_tx::bytes") || suffixes.count ||
        instruction->variant < 0 || !type || type->bits < 32 || type->bits * count > 128 ||
        type->modifiers & FPV_MOD_PACKED || (reduces && fpv_types[type->type].is_float)) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    instruction->type = instruction->source_type = type->type;
    instruction->modifiers = type->modifiers | FPV_MOD_ON_MBARRIER;
    instruction->scope = FPV_SCOPE_CLUSTER;
    fpv_draft_add_source(draft, fpv_read_whole_address(linker, draft, space));
    fpv_lex_expect(&linker->lexer, ",");
    fpv_read_vector(linker, draft, false, count, type->type, type->bits);
    const FpvOperand mbarrier = fpv_read_whole_address(linker, draft, space);
    fpv_emit_draft(linker, draft);
    fpv_emit_completion(&linker->out, space, mbarrier, fpv_word(count * type->bits / 8))->guard =
        instruction->guard;
}

FpvOperand fpv_read_cluster_special(FpvLinker *linker, FpvToken name)
{
    static const struct {
        const char *prefix;
        FpvOpcode opcode;
        FpvSpecial dividend;
    } quotients[] = { { "%clusterid.", FPV_OP_DIV, FPV_SPECIAL_CTAID_X },
                      { "%nclusterid.", FPV_OP_DIV, FPV_SPECIAL_NCTAID_X },
                      { "%cluster_ctaid.", FPV_OP_REM, FPV_SPECIAL_CTAID_X } };
    FpvEmitter *out = &linker->out;
    if (fpv_token_is(name, "%is_explicit_cluster"))
        return fpv_emit_compare(out, FPV_CMP_NE, FPV_U32,
                                fpv_emit_special(out, FPV_SPECIAL_IS_EXPLICIT_CLUSTER), fpv_word(0));
    for (unsigned row = 0; row < G_N_ELEMENTS(quotients); row++) {
        const size_t length = strlen(quotients[row].prefix);
        if (name.length != length + 1 || strncmp(name.text, quotients[row].prefix, length) != 0 ||
            name.text[length] < 'x' || name.text[length] > 'z')
            continue;
        const unsigned axis = (unsigned)(name.text[length] - 'x');
        const FpvOperand dividend = fpv_emit_special(out, quotients[row].dividend + axis);
        return FPV_EMIT_VALUE(out, quotients[row].opcode, FPV_U32, dividend,
                              fpv_emit_special(out, FPV_SPECIAL_CLUSTER_NCTAID_X + axis));
    }
    return FPV_NO_OPERAND;
}
