/* The loads, stores and transposes of fragments, as plain instructions. */
#include "emu/tensor/layout.h"
#include "emu/tensor/tensor.h"

enum { LINES = 8, ROW_BYTES = 16, MOST_PARTS = 4 };

/* The lane as 4 line + part. */
typedef struct {
    FpvOperand line, part;
} LanePosition;

static LanePosition split_lane(FpvEmitter *emitter)
{
    const FpvOperand lane = fpv_emit_special(emitter, FPV_SPECIAL_LANEID);
    const FpvOperand line = FPV_EMIT_VALUE(emitter, FPV_OP_SHR, FPV_U32, lane, fpv_word(2));
    return (LanePosition){ line, FPV_EMIT_VALUE(emitter, FPV_OP_AND, FPV_U32, lane, fpv_word(3)) };
}

static FpvOperand scaled(FpvEmitter *emitter, FpvOperand value, uint32_t factor, FpvOperand addend)
{
    return FPV_EMIT_VALUE(emitter, FPV_OP_MAD, FPV_U32, value, fpv_word(factor), addend);
}

/* address + count * size_bytes */
static FpvOperand advanced(FpvEmitter *emitter, FpvOperand address, FpvOperand count, uint32_t size_bytes)
{
    if (address.bits == 32)
        return scaled(emitter, count, size_bytes, address);
    const FpvOperand result = fpv_program_new_register(emitter->program, 64);
    FPV_EMIT(emitter, FPV_OP_MAD, FPV_I32, result, count, fpv_word(size_bytes), address)->modifiers =
        FPV_MOD_WIDE;
    return result;
}

static void new_parts(FpvEmitter *emitter, FpvOperand parts[], unsigned count, unsigned bits)
{
    for (unsigned part = 0; part < count; part++)
        parts[part] = fpv_program_new_register(emitter->program, bits);
}

static FpvOperand from_lane(FpvEmitter *emitter, FpvOperand value, FpvOperand lane)
{
    const FpvOperand result = fpv_program_new_register(emitter->program, value.bits);
    if (value.bits == 32) {
        FPV_EMIT(emitter, FPV_OP_SHFL, FPV_U32, result, value, lane, fpv_word(31), fpv_word(FPV_EVERY_LANE))
            ->variant = FPV_SHUFFLE_IDX;
        return result;
    }
    FpvOperand halves[2];
    new_parts(emitter, halves, 2, 32);
    fpv_emit_instruction(emitter, FPV_OP_UNPACK, FPV_U64, halves, 2, &value, 1);
    for (unsigned half = 0; half < 2; half++)
        halves[half] = from_lane(emitter, halves[half], lane);
    fpv_emit_instruction(emitter, FPV_OP_PACK, FPV_U64, &result, 1, halves, 2);
    return result;
}

typedef struct {
    FpvOperand address;
    int64_t offset;
} Location;

/* Moves one register: whole, or in `count` equal parts, each to its place. */
static void transfer(FpvEmitter *emitter, FpvOperand value, const Location *places, unsigned count)
{
    const FpvInstruction *original = emitter->original;
    const bool loads = original->destination_count > 0;
    FpvOperand parts[MOST_PARTS] = { value };
    if (count > 1)
        new_parts(emitter, parts, count, 32 / count);
    if (count > 1 && !loads)
        fpv_emit_instruction(emitter, FPV_OP_UNPACK, FPV_U32, parts, count, &value, 1);
    for (unsigned part = 0; part < count; part++)
        (loads ? fpv_emit_load : fpv_emit_store)(emitter, original->space, &parts[part], 1,
                                                 places[part].address,
                                                 original->offset + places[part].offset);
    if (count > 1 && loads)
        fpv_emit_instruction(emitter, FPV_OP_PACK, FPV_U32, &value, 1, parts, count);
}

/* A cell as (which line of memory, how far along it). */
static FpvMatrixCell stored_cell(const FpvInstruction *instruction, unsigned lane, unsigned element)
{
    const FpvMatrixCell cell = fpv_fragment_cell(instruction, instruction->matrix.role, lane, element);
    return instruction->matrix.a_column_major ? (FpvMatrixCell){ cell.column, cell.row } : cell;
}

/* A GPU moves more at once than the pieces here do, which would not notice what it traps on. `stride_bytes`
 * is as wide as the address, and only lanes whose line is below `lines` are asked. */
static void trap_if_misaligned(FpvEmitter *emitter, LanePosition lane, unsigned lines,
                               FpvOperand stride_bytes, unsigned align_bytes)
{
    const FpvInstruction *original = emitter->original;
    const unsigned bits = original->sources[0].bits;
    if (emitter->program->is_reference)
        return;
    const FpvType type = fpv_integer_type(bits, false);
    const FpvOperand address = fpv_emit_offset(emitter, original->sources[0], original->offset);
    const FpvOperand either = FPV_EMIT_VALUE(emitter, FPV_OP_OR, type, address, stride_bytes);
    const FpvOperand excess =
        FPV_EMIT_VALUE(emitter, FPV_OP_AND, type, either, fpv_immediate(align_bytes - 1, bits));
    const FpvOperand is_asked = fpv_emit_compare(emitter, FPV_CMP_LT, FPV_U32, lane.line, fpv_word(lines));
    const FpvOperand is_misaligned = fpv_program_new_register(emitter->program, 1);
    FpvInstruction *test =
        FPV_EMIT(emitter, FPV_OP_SETP, type, is_misaligned, excess, fpv_immediate(0, bits), is_asked);
    test->variant = FPV_CMP_NE;
    test->combine = FPV_COMBINE_AND;
    g_autofree char *why =
        g_strdup_printf("a misaligned address: each row of %s must start at a multiple of %u bytes",
                        original->spelling, align_bytes);
    FpvInstruction *trap = fpv_emit_trap(emitter, why);
    trap->guard = is_misaligned;
    trap->variant = FPV_TRAP_MISALIGNED;
}

/* The widest access in the machine code of sm_80 and sm_90. PTX asks for more, which most code does without.
 */
static unsigned fragment_alignment(const FpvInstruction *access)
{
    const size_t size = fpv_types[access->type].size_bytes;
    if (size == 1)
        return stored_cell(access, 0, 1).row != 0 ? 1 : access->space == FPV_SPACE_SHARED ? ROW_BYTES : 4;
    if (size == 2)
        return access->space == FPV_SPACE_SHARED && access->matrix.role != FPV_MATRIX_C ? ROW_BYTES : 4;
    return size == 8 || (access->matrix.role == FPV_MATRIX_C && stored_cell(access, 0, 1).row == 0) ? 8 : 4;
}

/* Every layout is linear in a lane's line and part, so lanes 4 and 1 give the coefficients. */
static void lower_fragment(FpvEmitter *emitter, LanePosition lane)
{
    const FpvInstruction *original = emitter->original;
    const bool loads = original->opcode == FPV_OP_WMMA_LOAD;
    const FpvOperand *fragment = loads ? original->destinations : original->sources + 2;
    const unsigned count = loads ? original->destination_count : original->source_count - 2;
    const unsigned run = fpv_elements_per_register(original->type),
                   size = (unsigned)fpv_types[original->type].size_bytes;
    const unsigned distinct = fpv_fragment_length(original, original->matrix.role) / run;

    const FpvOperand stride = FPV_EMIT_VALUE(emitter, FPV_OP_MOV, FPV_U32, original->sources[1]);
    trap_if_misaligned(emitter, lane, LINES,
                       advanced(emitter, fpv_immediate(0, original->sources[0].bits), stride, size),
                       fragment_alignment(original));
    const FpvMatrixCell by_line = stored_cell(original, 4, 0), by_part = stored_cell(original, 1, 0);
    const FpvOperand row =
        scaled(emitter, lane.line, by_line.row, scaled(emitter, lane.part, by_part.row, fpv_word(0)));
    const FpvOperand column =
        scaled(emitter, lane.line, by_line.column, scaled(emitter, lane.part, by_part.column, fpv_word(0)));
    const FpvOperand first =
        advanced(emitter, original->sources[0],
                 FPV_EMIT_VALUE(emitter, FPV_OP_MAD, FPV_U32, row, stride, column), size);

    for (unsigned index = 0; index < MIN(count, distinct); index++) {
        const unsigned parts = stored_cell(original, 0, 1).row != 0 ? run : 1;
        Location places[MOST_PARTS];
        for (unsigned part = 0; part < parts; part++) {
            const FpvMatrixCell cell = stored_cell(original, 0, index * run + part);
            places[part] = (Location){ cell.row ? advanced(emitter, first, stride, cell.row * size) : first,
                                       (int64_t)cell.column * size };
        }
        transfer(emitter, fragment[index], places, parts);
    }
    for (unsigned index = distinct; index < count; index++)
        FPV_EMIT(emitter, FPV_OP_MOV, FPV_U32, fragment[index], fragment[index % distinct]);
}

/* Lanes 8 j to 8 j + 7 give the addresses of the rows of 8 by 8 matrix j. */
static void lower_rows(FpvEmitter *emitter, LanePosition lane)
{
    const FpvInstruction *original = emitter->original;
    const bool loads = original->opcode == FPV_OP_LDMATRIX,
               transposes = original->modifiers & FPV_MOD_TRANSPOSE;
    const FpvOperand *values = loads ? original->destinations : original->sources + 1;
    const unsigned count = loads ? original->destination_count : original->source_count - 1;
    const FpvOperand addresses = FPV_EMIT_VALUE(
        emitter, FPV_OP_MOV, fpv_integer_type(original->sources[0].bits, false), original->sources[0]);
    trap_if_misaligned(emitter, lane, 2 * count, fpv_immediate(0, addresses.bits), ROW_BYTES);
    for (unsigned matrix = 0; matrix < count; matrix++) {
        Location places[2] = { 0 };
        for (unsigned half = 0; half <= transposes; half++) {
            const FpvOperand holder = scaled(emitter, transposes ? lane.part : lane.line, 1 + transposes,
                                             fpv_word(8 * matrix + half));
            places[half].address = advanced(emitter, from_lane(emitter, addresses, holder),
                                            transposes ? lane.line : lane.part, transposes ? 2 : 4);
        }
        transfer(emitter, values[matrix], places, 1 + transposes);
    }
}

/* Cell (line, 2 part + h) comes from (2 part + h, line): half line % 2 of lane 8 part + 4 h + line / 2. */
static void lower_transpose(FpvEmitter *emitter, LanePosition lane)
{
    const FpvOperand source = emitter->original->sources[0];
    const FpvOperand holder =
        scaled(emitter, lane.part, 8, FPV_EMIT_VALUE(emitter, FPV_OP_SHR, FPV_U32, lane.line, fpv_word(1)));
    const FpvOperand low = from_lane(emitter, source, holder);
    const FpvOperand high =
        from_lane(emitter, source, FPV_EMIT_VALUE(emitter, FPV_OP_ADD, FPV_U32, holder, fpv_word(4)));
    const FpvOperand selector =
        scaled(emitter, FPV_EMIT_VALUE(emitter, FPV_OP_AND, FPV_U32, lane.line, fpv_word(1)), 0x2222,
               fpv_word(0x5410));
    FPV_EMIT(emitter, FPV_OP_PRMT, FPV_U32, emitter->original->destinations[0], low, high, selector);
}

/* The warp does these as one, which orders its lanes' accesses before and after. */
void fpv_lower_matrix_move(FpvEmitter *emitter)
{
    const FpvOpcode opcode = emitter->original->opcode;
    const FpvOperand everyone = fpv_word(FPV_EVERY_LANE);
    const LanePosition lane = split_lane(emitter);
    if (opcode == FPV_OP_MOVMATRIX) {
        lower_transpose(emitter, lane);
        return;
    }
    const bool is_fragment = opcode == FPV_OP_WMMA_LOAD || opcode == FPV_OP_WMMA_STORE;
    FpvInstruction *start = FPV_EMIT(emitter, FPV_OP_WARP_SYNC, FPV_U32, FPV_NO_OPERAND, everyone);
    start->doubt = is_fragment ? fpv_fragment_doubt(emitter->original, emitter->program->target) : NULL;
    (is_fragment ? lower_fragment : lower_rows)(emitter, lane);
    FPV_EMIT(emitter, FPV_OP_WARP_SYNC, FPV_U32, FPV_NO_OPERAND, everyone);
}
