/* Bulk and tensor copies, and the instructions that make a tensor map. */
#include "ir/tensor_map.h"
#include "ptx/decode_async.h"

#include <string.h>

/* The FpvCopySync of a group's instruction, or -1. */
static int take_group_operation(FpvSuffixes *suffixes)
{
    if (fpv_suffixes_take(suffixes, "commit_group"))
        return FPV_COPY_BULK_COMMIT;
    if (!fpv_suffixes_take(suffixes, "wait_group"))
        return -1;
    return fpv_suffixes_take(suffixes, "read") ? FPV_COPY_BULK_WAIT_READ : FPV_COPY_BULK_WAIT;
}

static void skip_operands(FpvLinker *linker)
{
    while (linker->lexer.token.kind != FPV_TOKEN_END && !linker->lexer.error &&
           !fpv_lex_at(&linker->lexer, ';'))
        fpv_lex_next(&linker->lexer);
}

static FpvSpace take_space(FpvSuffixes *suffixes)
{
    const int choice = FPV_SUFFIXES_CHOOSE(suffixes, "global", "shared::cta", "shared::cluster", "shared");
    return choice < 0 ? FPV_SPACE_GENERIC : choice ? FPV_SPACE_SHARED : FPV_SPACE_GLOBAL;
}

/* [map, {coordinates}]. Those become the last sources. */
static FpvOperand read_box(FpvLinker *linker, FpvDraft *draft, unsigned rank)
{
    FpvLexer *lexer = &linker->lexer;
    if (draft->operands_read)
        fpv_lex_expect(lexer, ",");
    fpv_lex_expect(lexer, "[");
    draft->operands_read = 0;
    const FpvOperand map = fpv_read_whole_address(linker, draft, FPV_SPACE_GENERIC);
    fpv_lex_expect(lexer, ",");
    fpv_read_vector(linker, draft, false, rank, FPV_I32, 32);
    fpv_lex_expect(lexer, "]");
    return map;
}

static FpvOperand read_next(FpvLinker *linker, unsigned bits)
{
    fpv_lex_expect(&linker->lexer, ",");
    return fpv_read_source(linker, fpv_integer_type(bits, false), bits, false);
}

/* A tensor's type is in its map. Returns whether the words fit. */
static bool take_reduction(FpvInstruction *instruction, FpvSuffixes *suffixes, bool is_tensor, FpvSpace to)
{
    const FpvAtomic operation = instruction->variant = fpv_suffixes_take_reduction(suffixes);
    instruction->order = FPV_ORDER_RELAXED;
    if (instruction->variant < 0 || is_tensor)
        return instruction->variant >= 0 && to == FPV_SPACE_GLOBAL;
    fpv_suffixes_take(suffixes, "noftz");
    const FpvPtxType *type = fpv_suffixes_take_type(suffixes);
    if (!type || type->modifiers & FPV_MOD_PACKED)
        return false;
    instruction->type = instruction->source_type = type->type;
    if (!fpv_types[type->type].is_float)
        return type->bits >= 32;
    const bool is_half = type->type == FPV_F16 || type->type == FPV_BF16;
    return to == FPV_SPACE_GLOBAL &&
           (is_half ? operation <= FPV_ATOMIC_MAX
                    : operation == FPV_ATOMIC_ADD && (type->type == FPV_F32 || type->type == FPV_F64));
}

static void decode_copy(FpvLinker *linker, FpvDraft *draft, FpvSuffixes *suffixes)
{
    FpvInstruction *instruction = &draft->instruction;
    const bool is_tensor = fpv_suffixes_take(suffixes, "tensor");
    const unsigned rank =
        is_tensor ? (unsigned)(FPV_SUFFIXES_CHOOSE(suffixes, "1d", "2d", "3d", "4d", "5d") + 1) : 0;
    const FpvSpace to = take_space(suffixes), from = take_space(suffixes);
    const bool multicasts = fpv_suffixes_take(suffixes, "multicast::cluster");
    const bool has_policy = fpv_suffixes_take(suffixes, "L2::cache_hint");
    if (is_tensor) {
        fpv_suffixes_take(suffixes, "tile");
        fpv_suffixes_take(suffixes, "cta_group::1");
    }
    if (!fpv_suffixes_take(suffixes,
                           to == FPV_SPACE_SHARED ? "mbarrier::complete_tx::bytes" : "bulk_group") ||
        (instruction->variant != FPV_ATOMIC_EXCH && !take_reduction(instruction, suffixes, is_tensor, to)) ||
        suffixes->count || to == FPV_SPACE_GENERIC || from == FPV_SPACE_GENERIC || is_tensor != (rank > 0) ||
        (to == from && (to == FPV_SPACE_GLOBAL || is_tensor)) || (multicasts && from != FPV_SPACE_GLOBAL)) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    FpvOperand *sources = draft->sources;
    instruction->source_count = FPV_BULK_COORDINATES;
    for (unsigned side = FPV_BULK_TO; side <= FPV_BULK_FROM; side++) {
        const FpvSpace space = side == FPV_BULK_TO ? to : from;
        sources[side] = is_tensor && space == FPV_SPACE_GLOBAL ? read_box(linker, draft, rank)
                                                               : fpv_read_whole_address(linker, draft, space);
    }
    sources[FPV_BULK_BYTES] = is_tensor ? fpv_word(0) : read_next(linker, 32);
    sources[FPV_BULK_MBARRIER] =
        to == FPV_SPACE_SHARED ? fpv_read_whole_address(linker, draft, to) : fpv_word(0);
    sources[FPV_BULK_BLOCKS] = multicasts ? read_next(linker, 16) : fpv_word(0);
    if (has_policy)
        read_next(linker, 64);
    instruction->space = to;
    instruction->modifiers = (multicasts ? FPV_MOD_MULTICAST : 0) | (to == from ? FPV_MOD_BETWEEN_BLOCKS : 0);
    fpv_emit_draft(linker, draft);
}

void fpv_decode_bulk_copy(FpvLinker *linker, FpvDraft *draft)
{
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    if (fpv_suffixes_take(&suffixes, "prefetch")) {
        skip_operands(linker);
        return;
    }
    const int operation = take_group_operation(&suffixes);
    if (operation < 0) {
        decode_copy(linker, draft, &suffixes);
        return;
    }
    draft->instruction.opcode = FPV_OP_COPY_SYNC;
    draft->instruction.variant = operation;
    if (suffixes.count)
        fpv_draft_refuse(linker, draft);
    fpv_read_operands(linker, draft, operation == FPV_COPY_BULK_COMMIT ? "" : "k");
    fpv_emit_draft(linker, draft);
}

/* Only what lets copies and wgmma see shared memory is of interest: there are no caches here. */
void fpv_decode_proxy_fence(FpvLinker *linker, FpvDraft *draft)
{
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    skip_operands(linker);
    if (FPV_SUFFIXES_CHOOSE(&suffixes, "async", "async::generic") >= 0 &&
        !fpv_suffixes_take(&suffixes, "global"))
        fpv_emit_draft(linker, draft);
}

typedef struct {
    const char *word;
    size_t offset_bytes;
    unsigned bits;
    unsigned count; /* of a field for each axis; else 0 */
    unsigned limit; /* of one that takes a constant: the first that is not supported; else 0 */
} MapField;

static const MapField map_fields[] = {
    { "global_address", offsetof(FpvTensorMap, address), 64, 0, 0 },
    { "rank", offsetof(FpvTensorMap, last_axis), 32, 0, 0 },
    { "global_stride", offsetof(FpvTensorMap, stride_bytes), 64, FPV_TENSOR_MAX_RANK - 1, 0 },
    { "global_dim", offsetof(FpvTensorMap, size), 32, FPV_TENSOR_MAX_RANK, 0 },
    { "box_dim", offsetof(FpvTensorMap, box), 32, FPV_TENSOR_MAX_RANK, 0 },
    { "element_stride", offsetof(FpvTensorMap, step), 32, FPV_TENSOR_MAX_RANK, 0 },
    { "elemtype", offsetof(FpvTensorMap, type), 32, 0, FPV_TENSOR_TYPE_COUNT },
    { "interleave_layout", offsetof(FpvTensorMap, interleave), 32, 0, 1 },
    { "swizzle_mode", offsetof(FpvTensorMap, swizzle), 32, 0, 4 },
    { "fill_mode", offsetof(FpvTensorMap, fills_with_nan), 32, 0, 2 },
};

void fpv_decode_map_field(FpvLinker *linker, FpvDraft *draft)
{
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    const MapField *field = map_fields, *end = map_fields + G_N_ELEMENTS(map_fields);
    while (field < end && !fpv_suffixes_take(&suffixes, field->word))
        field++;
    const FpvSpace space = take_space(&suffixes);
    if (field == end || !fpv_suffixes_take(&suffixes, "b1024") ||
        !fpv_suffixes_take(&suffixes, field->bits == 64 ? "b64" : "b32") || suffixes.count) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    const FpvOperand map = fpv_read_whole_address(linker, draft, space);
    const uint64_t axis =
        field->count && fpv_lex_expect(&linker->lexer, ",") ? fpv_lex_integer(&linker->lexer) : 0;
    const FpvOperand value = read_next(linker, field->bits);
    if (axis >= FPV_TENSOR_MAX_RANK)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "a tensor map has %d axes", FPV_TENSOR_MAX_RANK);
    else if (field->limit && (!fpv_is_immediate(value) || value.value >= field->limit))
        fpv_lex_fail(&linker->lexer, FPV_ERROR_UNSUPPORTED, "%s is supported only with a constant below %u",
                     draft->instruction.spelling, field->limit);
    else if (!field->count || axis < field->count)
        fpv_emit_store(&linker->out, space, &value, 1, map,
                       (int64_t)(field->offset_bytes + axis * field->bits / 8))
            ->guard = draft->instruction.guard;
}

/* The warp copies a word to a lane. */
void fpv_decode_map_copy(FpvLinker *linker, FpvDraft *draft)
{
    FpvEmitter *out = &linker->out;
    const FpvOperand to = fpv_read_whole_address(linker, draft, FPV_SPACE_GLOBAL);
    const FpvOperand from = fpv_read_whole_address(linker, draft, FPV_SPACE_SHARED);
    fpv_read_operands(linker, draft, "k");
    if (draft->sources[0].value != FPV_TENSOR_MAP_BYTES)
        fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "a tensor map has %d bytes", FPV_TENSOR_MAP_BYTES);
    const FpvOperand end = fpv_emit_skip_unless(out, draft->instruction.guard);
    const FpvOperand lane = fpv_emit_special(out, FPV_SPECIAL_LANEID);
    FpvOperand places[2];
    for (unsigned side = 0; side < 2; side++) {
        const FpvOperand start = side ? from : to;
        places[side] = fpv_program_new_register(out->program, start.bits);
        FPV_EMIT(out, FPV_OP_MAD, FPV_U32, places[side], lane, fpv_word(4), start)->modifiers =
            start.bits == 64 ? FPV_MOD_WIDE : 0;
    }
    const FpvOperand word = fpv_program_new_register(out->program, 32);
    FPV_EMIT(out, FPV_OP_WARP_SYNC, FPV_U32, FPV_NO_OPERAND, fpv_word(UINT32_MAX));
    fpv_emit_load(out, FPV_SPACE_SHARED, &word, 1, places[1], 0);
    fpv_emit_store(out, FPV_SPACE_GLOBAL, &word, 1, places[0], 0);
    FPV_EMIT(out, FPV_OP_WARP_SYNC, FPV_U32, FPV_NO_OPERAND, fpv_word(UINT32_MAX));
    FpvInstruction *fence = fpv_emit(out, FPV_OP_FENCE, FPV_U32, FPV_NO_OPERAND, 0, NULL);
    fence->order = FPV_ORDER_RELEASE;
    fence->scope = strstr(draft->instruction.spelling, ".cta.")       ? FPV_SCOPE_BLOCK
                   : strstr(draft->instruction.spelling, ".cluster.") ? FPV_SCOPE_CLUSTER
                                                                      : FPV_SCOPE_DEVICE;
    fpv_emit_label(out, end);
}
