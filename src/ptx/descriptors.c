/* The factors that a wgmma finds in shared memory, as ordinary loads by each warp.
 *
 * A factor is made of core matrices: 8 rows of 16 bytes, which stand for 8 of its lines over 16 bytes' worth
 * of k. They are numbered along k first. Lanes 8 j to 8 j + 7 of load i take the rows of number 4 i + j. */
#include "ptx/linker.h"

enum {
    ROW_BYTES = 16,
    ROW_WORDS = 4,
    CORE_LINES = 8,
    CORES_PER_LOAD = 4,
    GROUP_WARPS = 4,
    ADDRESS_MASK = (1 << 18) - 1,
    MOST_FACTOR_WORDS = 128,
};

#define APPLY(opcode, ...) FPV_EMIT_VALUE(out, FPV_OP_##opcode, FPV_U32, __VA_ARGS__)

/* A descriptor, taken apart. Sizes are in bytes. */
typedef struct {
    FpvOperand start, leading, stride, phase, telltale;
    FpvOperand swizzle; /* log2 of the 16-byte pieces that it permutes, from 0 to 3 */
} Descriptor;

static FpvOperand field(FpvEmitter *out, FpvOperand word, unsigned first, unsigned bits)
{
    return APPLY(BFE, word, fpv_word(first), fpv_word(bits));
}

static FpvOperand offset_field(FpvEmitter *out, FpvOperand word, unsigned first)
{
    return APPLY(SHL, field(out, word, first, 14), fpv_word(4));
}

static Descriptor read_descriptor(FpvEmitter *out, FpvOperand whole)
{
    const FpvOperand low = fpv_program_new_register(out->program, 32),
                     high = fpv_program_new_register(out->program, 32);
    fpv_emit_unpack(out, low, high, whole);
    return (Descriptor){ .start = offset_field(out, low, 0),
                         .leading = offset_field(out, low, 16),
                         .stride = offset_field(out, high, 0),
                         .telltale = field(out, low, FPV_SHARED_TELLTALE_BIT - 4, 1),
                         .phase = field(out, high, 17, 3),
                         .swizzle =
                             APPLY(AND, APPLY(SUB, fpv_word(4), field(out, high, 30, 2)), fpv_word(3)) };
}

static bool is_placed_by_user(const FpvVariable *variable)
{
    return variable->space == FPV_SPACE_SHARED && !variable->initial;
}

/* The high bits of the address of the last variable that begins at or before `start`, or else of the first.
 */
static FpvOperand variable_bits(FpvEmitter *out, FpvOperand start)
{
    FpvOperand bits = fpv_word(0);
    for (uint64_t floor = 0;;) {
        const FpvVariable *next = NULL;
        FPV_EACH_IN(const FpvVariable, variable, out->program->variables)
            if (is_placed_by_user(variable) && (variable->address & ADDRESS_MASK) >= floor &&
                (!next || (variable->address & ADDRESS_MASK) < (next->address & ADDRESS_MASK)))
                next = variable;
        if (!next)
            return bits;
        const FpvOperand own = fpv_word(next->address & ~(uint64_t)ADDRESS_MASK);
        const FpvOperand offset = fpv_word(next->address & ADDRESS_MASK);
        bits =
            floor ? APPLY(SELP, own, bits, fpv_emit_compare(out, FPV_CMP_GE, FPV_U32, start, offset)) : own;
        floor = offset.value + 1;
    }
}

/* Swizzled rows are as long as the swizzle, and hold several core matrices side by side: along k, or across
 * it. The descriptor's two offsets lead from one such block to the next. */
static FpvOperand row_offset(FpvEmitter *out, const Descriptor *descriptor, FpvFactorForm form,
                             FpvOperand row, FpvOperand along_k, FpvOperand across_k)
{
    const bool is_along = form == FPV_FACTOR_ALONG_K;
    const FpvOperand is_swizzled =
        fpv_emit_compare(out, FPV_CMP_NE, FPV_U32, descriptor->swizzle, fpv_word(0));
    const FpvOperand side_by_side = is_along ? along_k : across_k, below = is_along ? across_k : along_k;
    const FpvOperand block = APPLY(SHR, side_by_side, descriptor->swizzle);
    const FpvOperand piece = APPLY(SUB, side_by_side, APPLY(SHL, block, descriptor->swizzle));
    const FpvOperand block_step =
        is_along ? descriptor->leading : APPLY(SELP, descriptor->leading, descriptor->stride, is_swizzled);
    const FpvOperand down_step =
        is_along ? descriptor->stride : APPLY(SELP, descriptor->stride, descriptor->leading, is_swizzled);
    const FpvOperand within = APPLY(MAD, APPLY(ADD, APPLY(SHL, row, descriptor->swizzle), piece),
                                    fpv_word(ROW_BYTES), descriptor->start);
    return APPLY(MAD, block, block_step, APPLY(MAD, below, down_step, within));
}

/* Bits 7 to 9 of an address, less the phase, flip bits 4 to 6. */
static FpvOperand swizzled(FpvEmitter *out, const Descriptor *descriptor, FpvOperand offset)
{
    const FpvOperand line = APPLY(SUB, APPLY(SHR, offset, fpv_word(7)), descriptor->phase);
    return APPLY(XOR, offset, APPLY(SHL, APPLY(BFE, line, fpv_word(0), descriptor->swizzle), fpv_word(4)));
}

/* A shared address has bits above the 18 of a GPU's, and unless the kernel masks them as PTX asks, they land
 * in the leading offset. That is harmless where the layout does not use it. */
static void require_masked_address(FpvEmitter *out, const Descriptor *descriptor, FpvFactorForm form,
                                   unsigned deep, unsigned wide)
{
    const FpvOperand end = fpv_emit_skip_unless(
        out, fpv_emit_compare(out, FPV_CMP_NE, FPV_U32, descriptor->telltale, fpv_word(0)));
    Descriptor without = *descriptor;
    without.leading = fpv_word(0);
    const FpvOperand row = fpv_word(0), along_k = fpv_word(deep - 1), across_k = fpv_word(wide - 1);
    const FpvOperand last = row_offset(out, descriptor, form, row, along_k, across_k);
    const FpvOperand matters = fpv_emit_compare(out, FPV_CMP_NE, FPV_U32, last,
                                                row_offset(out, &without, form, row, along_k, across_k));
    fpv_emit_trap(out, "a wgmma descriptor made of a whole shared address, which is unsupported: take "
                       "(address & 0x3ffff) >> 4")
        ->guard = matters;
    fpv_emit_label(out, end);
}

/* Returns the count of words. Lanes that are left over take the last core matrices again. */
static unsigned load_factor(FpvEmitter *out, FpvOperand words[], FpvMatrixRole role, FpvOperand whole)
{
    const FpvMatrixInfo *matrix = &out->original->matrix;
    const bool is_a = role == FPV_MATRIX_A;
    const unsigned deep = !is_a && matrix->is_sparse ? 4 : 2,
                   wide = (is_a ? matrix->m : matrix->n) / CORE_LINES;
    const Descriptor descriptor = read_descriptor(out, whole);
    const FpvOperand high_bits = variable_bits(out, descriptor.start),
                     lane = fpv_emit_special(out, FPV_SPECIAL_LANEID);
    require_masked_address(out, &descriptor, matrix->forms[role], deep, is_a ? GROUP_WARPS * wide : wide);
    const FpvOperand row = field(out, lane, 0, 3), along_k = field(out, lane, 3, deep / 2);
    const FpvOperand first_across = field(out, lane, 3 + deep / 2, 2);
    unsigned count = 0;
    for (unsigned done = 0; done < wide; done += CORES_PER_LOAD / deep, count += ROW_WORDS) {
        const FpvOperand across_k =
            is_a ? APPLY(MAD, field(out, fpv_emit_special(out, FPV_SPECIAL_WARPID), 0, 2), fpv_word(wide),
                         first_across)
                 : APPLY(MIN, APPLY(ADD, first_across, fpv_word(done)), fpv_word(wide - 1));
        const FpvOperand offset = row_offset(out, &descriptor, matrix->forms[role], row, along_k, across_k);
        const FpvOperand address = APPLY(ADD, swizzled(out, &descriptor, offset), high_bits);
        for (unsigned word = 0; word < ROW_WORDS; word++)
            words[count + word] = fpv_program_new_register(out->program, 32);
        fpv_emit_load(out, FPV_SPACE_SHARED, words + count, ROW_WORDS, address, 0)->modifiers |=
            FPV_MOD_IN_PRODUCT_GROUP;
    }
    return count;
}

static void require_whole_group(FpvEmitter *out)
{
    const FpvOperand threads = APPLY(
        MUL, APPLY(MUL, fpv_emit_special(out, FPV_SPECIAL_NTID_X), fpv_emit_special(out, FPV_SPECIAL_NTID_Y)),
        fpv_emit_special(out, FPV_SPECIAL_NTID_Z));
    const FpvOperand last_warp =
        APPLY(OR, fpv_emit_special(out, FPV_SPECIAL_WARPID), fpv_word(GROUP_WARPS - 1));
    const FpvOperand is_short =
        fpv_emit_compare(out, FPV_CMP_GE, FPV_U32, last_warp, APPLY(SHR, threads, fpv_word(5)));
    fpv_emit_trap(out, "a wgmma by fewer than the 128 threads of a warpgroup")->guard = is_short;
}

static bool is_wgmma(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_MMA && fpv_is_warpgroup_product(&instruction->matrix);
}

static void load_factors(FpvEmitter *out, G_GNUC_UNUSED const void *context)
{
    if (!is_wgmma(out->original)) {
        fpv_emit_original(out);
        return;
    }
    FpvInstruction product = *out->original;
    const FpvOperand end = fpv_emit_skip_unless(out, product.guard);
    require_whole_group(out);
    FPV_EMIT(out, FPV_OP_WARP_SYNC, FPV_U32, FPV_NO_OPERAND, fpv_word(UINT32_MAX));
    FpvOperand sources[FPV_MAX_OPERANDS + MOST_FACTOR_WORDS];
    const FpvOperand *given = product.sources + product.matrix.a_count;
    if (product.matrix.forms[FPV_MATRIX_A] == FPV_FACTOR_FRAGMENT)
        memcpy(sources, product.sources, product.matrix.a_count * sizeof *sources);
    else
        product.matrix.a_count = (uint8_t)load_factor(out, sources, FPV_MATRIX_A, product.sources[0]);
    unsigned count = product.matrix.a_count;
    count += product.matrix.b_count = (uint8_t)load_factor(out, sources + count, FPV_MATRIX_B, *given++);
    while (given < product.sources + product.source_count)
        sources[count++] = *given++;
    product.sources = sources;
    product.source_count = count;
    product.guard = FPV_NO_OPERAND;
    fpv_emit_copy(out, &product);
    fpv_emit_label(out, end);
}

void fpv_load_described_factors(FpvProgram *program)
{
    if (fpv_program_has(program, is_wgmma))
        fpv_emit_anew(program, load_factors, NULL);
}
