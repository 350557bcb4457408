#include "emu/lower.h"
#include "emu/bulk/bulk.h"
#include "ir/remote.h"

#include <string.h>

enum { CHUNK_WORDS = FPV_CHUNK_BYTES / 4, MAX_BULK_BYTES = 1 << FPV_REMOTE_SLOT_SHIFT };

/* A copy that is being written out. Its operands are the enlisted warp's own. */
typedef struct {
    FpvEmitter *out;
    const FpvInstruction *original;
    FpvSpace from_space, to_space;
    uint64_t flight; /* the modifier of its accesses */
    unsigned rank;   /* 0 unless it is of a tensor */
    FpvOperand to, from, bytes, mbarrier, blocks;
    FpvOperand box[FPV_BOX_COORDINATES + FPV_TENSOR_MAX_RANK];
    FpvOperand type, fill; /* of a tensor */
} Copy;

/* What a copy does with its elements. */
typedef struct {
    FpvType type; /* in which it reduces them, or FPV_TF32 if it rounds them; FPV_TYPE_COUNT: it cannot */
    uint64_t modifiers; /* of its atomics */
} Treatment;

/* A lane's 16 bytes. */
typedef struct {
    FpvOperand to, from;
    FpvOperand exists; /* a predicate: the copy reaches this far */
    FpvOperand inside; /* how many lie within the tensor */
} Chunk;

static FpvOperand fresh(const Copy *copy, unsigned bits)
{
    return fpv_program_new_register(copy->out->program, bits);
}

static FpvOperand compare(const Copy *copy, FpvOperand value, FpvCompare relation, uint32_t constant)
{
    return fpv_emit_compare(copy->out, relation, FPV_U32, value, fpv_word(constant));
}

#define WORD(opcode, ...) FPV_EMIT_VALUE(copy->out, FPV_OP_##opcode, FPV_U32, __VA_ARGS__)

static void in_flight(const Copy *copy, FpvInstruction *access, FpvOperand guard)
{
    access->modifiers |= copy->flight;
    access->guard = guard;
}

static void load(const Copy *copy, const Chunk *chunk, const FpvOperand *values, unsigned count,
                 unsigned offset, FpvOperand guard)
{
    in_flight(copy, fpv_emit_load(copy->out, copy->from_space, values, count, chunk->from, offset), guard);
}

/* Whether from `least` to `most` of the chunk's bytes are inside. */
static FpvOperand has_inside(const Copy *copy, const Chunk *chunk, unsigned least, unsigned most)
{
    return compare(copy, WORD(SUB, chunk->inside, fpv_word(least)), FPV_CMP_LE, most - least);
}

static void split_word(const Copy *copy, FpvOperand *parts, unsigned count, FpvOperand word)
{
    for (unsigned part = 0; part < count; part++)
        parts[part] = fresh(copy, 32 / count);
    fpv_emit_instruction(copy->out, FPV_OP_UNPACK, FPV_U32, parts, count, &word, 1);
}

/* Where the tensor ends within a chunk, whole words are loaded as such, and the last by its bytes. */
static void load_part(const Copy *copy, const Chunk *chunk, const FpvOperand words[CHUNK_WORDS])
{
    const FpvOperand end = fpv_emit_skip_unless(copy->out, has_inside(copy, chunk, 1, FPV_CHUNK_BYTES - 1));
    for (unsigned word = 0; word < CHUNK_WORDS; word++) {
        const unsigned start = 4 * word;
        if (word + 1 < CHUNK_WORDS)
            load(copy, chunk, &words[word], 1, start,
                 has_inside(copy, chunk, start + 4, FPV_CHUNK_BYTES - 1));
        const FpvOperand is_cut = has_inside(copy, chunk, start + 1, start + 3),
                         next = fpv_emit_skip_unless(copy->out, is_cut);
        FpvOperand bytes[4];
        split_word(copy, bytes, 4, copy->fill);
        for (unsigned byte = 0; byte < 3; byte++)
            load(copy, chunk, &bytes[byte], 1, start + byte,
                 has_inside(copy, chunk, start + byte + 1, start + 3));
        fpv_emit_instruction(copy->out, FPV_OP_PACK, FPV_U32, &words[word], 1, bytes, 4)->guard = is_cut;
        fpv_emit_label(copy->out, next);
    }
    fpv_emit_label(copy->out, end);
}

static FpvOperand is_whole(const Copy *copy, const Chunk *chunk)
{
    return compare(copy, chunk->inside, FPV_CMP_EQ, FPV_CHUNK_BYTES);
}

static void round_to_tf32(const Copy *copy, const Chunk *chunk, const FpvOperand words[CHUNK_WORDS])
{
    for (unsigned word = 0; word < CHUNK_WORDS; word++) {
        const FpvOperand is_inside = compare(copy, chunk->inside, FPV_CMP_GT, 4 * word);
        FpvInstruction *rounding = FPV_EMIT(copy->out, FPV_OP_CVT, FPV_TF32, words[word], words[word]);
        rounding->source_type = FPV_F32;
        rounding->rounding = FPV_ROUND_NEAREST;
        rounding->modifiers = FPV_MOD_ROUNDED;
        rounding->guard = is_inside;
    }
}

static void move_chunk(const Copy *copy, const Chunk *chunk, Treatment treatment)
{
    const bool fills = copy->rank && copy->to_space == FPV_SPACE_SHARED;
    const FpvOperand is_read = is_whole(copy, chunk);
    FpvOperand words[CHUNK_WORDS];
    for (unsigned word = 0; word < CHUNK_WORDS; word++)
        words[word] = fills ? WORD(MOV, copy->fill) : fresh(copy, 32);
    load(copy, chunk, words, CHUNK_WORDS, 0, is_read);
    if (fills)
        load_part(copy, chunk, words);
    if (treatment.type == FPV_TF32)
        round_to_tf32(copy, chunk, words);
    in_flight(copy, fpv_emit_store(copy->out, copy->to_space, words, CHUNK_WORDS, chunk->to, 0),
              fills ? chunk->exists : is_read);
}

static void reduce_chunk(const Copy *copy, const Chunk *chunk, Treatment treatment)
{
    const FpvType type = treatment.type;
    const unsigned size = (unsigned)fpv_types[type].size_bytes, loaded = FPV_CHUNK_BYTES / MAX(size, 4);
    FpvOperand words[CHUNK_WORDS], elements[FPV_CHUNK_BYTES / 2];
    for (unsigned word = 0; word < loaded; word++)
        elements[word] = words[word] = fresh(copy, 8 * MAX(size, 4));
    const FpvOperand is_inside = is_whole(copy, chunk);
    load(copy, chunk, words, loaded, 0, is_inside);
    for (size_t word = 0; size == 2 && word < loaded; word++)
        split_word(copy, &elements[2 * word], 2, words[word]);
    for (unsigned start = 0; start < FPV_CHUNK_BYTES; start += size) {
        FpvInstruction *atomic =
            FPV_EMIT(copy->out, FPV_OP_ATOM, type, FPV_NO_OPERAND, chunk->to, elements[start / size]);
        atomic->variant = copy->original->variant;
        atomic->space = copy->to_space;
        atomic->order = FPV_ORDER_RELAXED;
        atomic->offset = start;
        atomic->modifiers = treatment.modifiers;
        atomic->doubt = fpv_atomic_doubt(atomic);
        in_flight(copy, atomic, is_inside);
    }
}

static void emit_box(const Copy *copy, FpvBoxStep step, const FpvOperand results[3], FpvOperand first_byte)
{
    FpvOperand sources[G_N_ELEMENTS(copy->box)];
    memcpy(sources, copy->box, sizeof sources);
    sources[FPV_BOX_SHARED] = copy->to_space == FPV_SPACE_SHARED ? copy->to : copy->from;
    sources[FPV_BOX_FIRST_BYTE] = first_byte;
    FpvInstruction *box = fpv_emit_instruction(copy->out, FPV_OP_BOX, FPV_U32, results, 3, sources,
                                               FPV_BOX_COORDINATES + copy->rank);
    box->variant = (int)step;
    box->space = copy->to_space;
}

static FpvOperand advanced(const Copy *copy, FpvOperand address, FpvOperand offset)
{
    return FPV_EMIT_VALUE(copy->out, FPV_OP_ADD, fpv_integer_type(address.bits, false), address,
                          fpv_emit_resized(copy->out, offset, address.bits));
}

static Chunk locate_chunk(const Copy *copy, FpvOperand first_byte)
{
    const FpvOperand offset =
        WORD(MAD, fpv_emit_special(copy->out, FPV_SPECIAL_LANEID), fpv_word(FPV_CHUNK_BYTES), first_byte);
    const FpvOperand exists = fpv_emit_compare(copy->out, FPV_CMP_LT, FPV_U32, offset, copy->bytes);
    if (!copy->rank) {
        const FpvOperand to = advanced(copy, copy->to, offset), from = advanced(copy, copy->from, offset);
        return (Chunk){ to, from, exists, WORD(SELP, fpv_word(FPV_CHUNK_BYTES), fpv_word(0), exists) };
    }
    const FpvOperand place[3] = { fresh(copy, 64), fresh(copy, 32), fresh(copy, 32) };
    emit_box(copy, FPV_BOX_PLACE, place, first_byte);
    const bool loads = copy->to_space == FPV_SPACE_SHARED;
    return (Chunk){ place[loads], place[!loads], exists, place[2] };
}

static bool reduces(const Copy *copy)
{
    return copy->original->variant != FPV_ATOMIC_EXCH;
}

static void emit_chunks(const Copy *copy, Treatment treatment)
{
    const FpvOperand first_byte = WORD(MOV, fpv_word(0)), again = fpv_program_new_label(copy->out->program);
    fpv_emit_label(copy->out, again);
    const Chunk chunk = locate_chunk(copy, first_byte);
    (reduces(copy) ? reduce_chunk : move_chunk)(copy, &chunk, treatment);
    FPV_EMIT(copy->out, FPV_OP_ADD, FPV_U32, first_byte, first_byte,
             fpv_word((uint64_t)FPV_WARP_SIZE * FPV_CHUNK_BYTES));
    fpv_emit_branch(copy->out, fpv_emit_compare(copy->out, FPV_CMP_LT, FPV_U32, first_byte, copy->bytes),
                    again);
}

static Treatment treatment_of(const Copy *copy, FpvTensorType type)
{
    const bool is_tf32 = type == FPV_TENSOR_TF32 || type == FPV_TENSOR_TF32_FTZ;
    if (!reduces(copy))
        return (Treatment){ is_tf32 && copy->to_space == FPV_SPACE_SHARED ? FPV_TF32 : FPV_U32, 0 };
    return (Treatment){ fpv_reduction_type(copy->original->variant, type),
                        type == FPV_TENSOR_F32 || type == FPV_TENSOR_TF32 ? FPV_MOD_NO_FTZ : 0 };
}

/* A bit for each type of tensor. */
static uint32_t types_treated(const Copy *copy, Treatment treatment)
{
    uint32_t types = 0;
    for (FpvTensorType type = 0; type < FPV_TENSOR_TYPE_COUNT; type++) {
        const Treatment own = treatment_of(copy, type);
        types |= (uint32_t)(own.type == treatment.type && own.modifiers == treatment.modifiers) << type;
    }
    return types;
}

/* A tensor's type is known only as the copy runs, so there is a loop for each treatment. */
static void emit_by_type(const Copy *copy)
{
    const FpvOperand type_bit = WORD(SHL, fpv_word(1), copy->type);
    for (uint32_t left = (1U << FPV_TENSOR_TYPE_COUNT) - 1; left;) {
        const Treatment treatment = treatment_of(copy, (FpvTensorType)__builtin_ctz(left));
        const uint32_t types = types_treated(copy, treatment);
        const FpvOperand next = fpv_emit_skip_unless(
            copy->out, compare(copy, WORD(AND, type_bit, fpv_word(types)), FPV_CMP_NE, 0));
        if (treatment.type == FPV_TYPE_COUNT)
            fpv_emit_trap(copy->out, "a reduction that the type of its tensor map does not have");
        else
            emit_chunks(copy, treatment);
        fpv_emit_label(copy->out, next);
        left &= ~types;
    }
}

static void emit_transfer(const Copy *copy)
{
    if (copy->rank)
        emit_by_type(copy);
    else
        emit_chunks(copy, (Treatment){ copy->original->type, FPV_MOD_NO_FTZ });
    if (copy->to_space != FPV_SPACE_SHARED)
        return;
    const FpvOperand is_first = compare(copy, fpv_emit_special(copy->out, FPV_SPECIAL_LANEID), FPV_CMP_EQ, 0);
    fpv_emit_completion(copy->out, FPV_SPACE_SHARED, copy->mbarrier, copy->bytes)->guard = is_first;
}

static void emit_multicast(const Copy *copy)
{
    FpvEmitter *out = copy->out;
    const FpvOperand again = fpv_program_new_label(out->program);
    const FpvOperand end = fpv_emit_skip_unless(copy->out, compare(copy, copy->blocks, FPV_CMP_NE, 0));
    fpv_emit_label(out, again);
    const FpvOperand rank = WORD(BFIND, copy->blocks);
    Copy one = *copy;
    one.to = fpv_emit_remote(out, copy->to, rank);
    one.mbarrier = fpv_emit_remote(out, copy->mbarrier, rank);
    emit_transfer(&one);
    FPV_EMIT(out, FPV_OP_XOR, FPV_U32, copy->blocks, copy->blocks, WORD(SHL, fpv_word(1), rank));
    fpv_emit_branch(out, compare(copy, copy->blocks, FPV_CMP_NE, 0), again);
    fpv_emit_label(out, end);
}

/* The issuing thread reads the map itself, as it issues the copy. */
static void read_map(Copy *copy, FpvOperand address)
{
    const FpvOperand low_bits =
        WORD(AND, fpv_emit_resized(copy->out, address, 32), fpv_word(FPV_TENSOR_MAP_ALIGN_BYTES - 1));
    const FpvOperand is_misaligned = compare(copy, low_bits, FPV_CMP_NE, 0);
    fpv_emit_trap(copy->out, "a tensor map whose address is not a multiple of 64")->guard = is_misaligned;
    const FpvOperand is_global = fresh(copy, 1);
    FPV_EMIT(copy->out, FPV_OP_ISSPACEP, FPV_U64, is_global, address)->space = FPV_SPACE_GLOBAL;
    FpvOperand is_astray = is_global;
    is_astray.negated = true;
    fpv_emit_trap(copy->out, "a tensor map in local or shared memory; as a parameter it must be "
                             "const __grid_constant__")
        ->guard = is_astray;
    for (unsigned word = 0; word < FPV_TENSOR_MAP_WORDS; word++) {
        copy->box[word] = fresh(copy, 64);
        fpv_emit_load(copy->out, FPV_SPACE_GENERIC, &copy->box[word], 1, address,
                      (int64_t)(word * sizeof(uint64_t)))
            ->modifiers = FPV_MOD_UNCACHED;
    }
}

static void check_size(const Copy *copy)
{
    const FpvOperand odd_bits =
        WORD(AND, copy->bytes, fpv_word(~(uint32_t)(MAX_BULK_BYTES - FPV_CHUNK_BYTES)));
    const FpvOperand is_odd = compare(copy, odd_bits, FPV_CMP_NE, 0);
    fpv_emit_trap(copy->out, "a bulk copy whose size is not a multiple of 16, or exceeds shared memory")
        ->guard = is_odd;
}

static void enlist(Copy *copy)
{
    FpvOperand *operands[G_N_ELEMENTS(copy->box) + 5] = { &copy->to, &copy->from, &copy->bytes,
                                                          &copy->mbarrier, &copy->blocks };
    unsigned count = 5;
    for (unsigned index = 0; index < G_N_ELEMENTS(copy->box); index++)
        if (copy->box[index].kind != FPV_OPERAND_NONE)
            operands[count++] = &copy->box[index];
    FpvOperand given[G_N_ELEMENTS(operands)], taken[G_N_ELEMENTS(operands)];
    for (unsigned index = 0; index < count; index++) {
        given[index] = *operands[index];
        *operands[index] = taken[index] = fresh(copy, given[index].bits);
    }
    fpv_emit_instruction(copy->out, FPV_OP_ENLIST, FPV_U32, taken, count, given, count)->variant =
        copy->to_space == FPV_SPACE_GLOBAL && !reduces(copy);
}

void fpv_lower_bulk_copy(FpvEmitter *emitter)
{
    const FpvInstruction *original = emitter->original;
    const FpvOperand *sources = original->sources;
    const bool loads = original->space == FPV_SPACE_SHARED;
    Copy copy = { emitter,
                  original,
                  .from_space = loads && !(original->modifiers & FPV_MOD_BETWEEN_BLOCKS) ? FPV_SPACE_GLOBAL
                                                                                         : FPV_SPACE_SHARED,
                  .to_space = original->space,
                  .flight = loads ? FPV_MOD_ON_MBARRIER : FPV_MOD_IN_BULK_GROUP,
                  .rank = original->source_count - FPV_BULK_COORDINATES,
                  .bytes = sources[FPV_BULK_BYTES] };
    copy.to = fpv_emit_resized(emitter, sources[FPV_BULK_TO], loads ? 32 : 64);
    copy.from =
        fpv_emit_resized(emitter, sources[FPV_BULK_FROM], copy.from_space == FPV_SPACE_SHARED ? 32 : 64);
    copy.mbarrier = fpv_emit_resized(emitter, sources[FPV_BULK_MBARRIER], 32);
    copy.blocks = fpv_emit_resized(emitter, sources[FPV_BULK_BLOCKS], 32);
    for (unsigned axis = 0; axis < copy.rank; axis++)
        copy.box[FPV_BOX_COORDINATES + axis] = sources[FPV_BULK_COORDINATES + axis];
    if (copy.rank)
        read_map(&copy, loads ? copy.from : copy.to);
    else
        check_size(&copy);
    enlist(&copy);
    if (copy.rank) {
        const FpvOperand measures[3] = { copy.bytes = fresh(&copy, 32), copy.type = fresh(&copy, 32),
                                         copy.fill = fresh(&copy, 32) };
        emit_box(&copy, FPV_BOX_MEASURE, measures, fpv_word(0));
    }
    (original->modifiers & FPV_MOD_MULTICAST ? emit_multicast : emit_transfer)(&copy);
    fpv_emit(emitter, FPV_OP_DISMISS, FPV_U32, FPV_NO_OPERAND, 0, NULL);
}
