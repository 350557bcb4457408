/* Tensor-core instructions: their shapes, and how many registers each fragment takes. */
#include "ptx/linker.h"

typedef struct {
    bool is_wmma;
    FpvType type; /* of A and B; bf16 has the shapes of f16 */
    uint8_t m, n, k;
} MmaShape;

static const MmaShape shapes[] = {
    { false, FPV_F16, 16, 8, 8 },  { false, FPV_F16, 16, 8, 16 }, { false, FPV_TF32, 16, 8, 4 },
    { false, FPV_TF32, 16, 8, 8 }, { false, FPV_F64, 8, 8, 4 },   { false, FPV_F64, 16, 8, 4 },
    { false, FPV_F64, 16, 8, 8 },  { false, FPV_F64, 16, 8, 16 }, { true, FPV_F16, 16, 16, 16 },
    { true, FPV_F16, 8, 32, 16 },  { true, FPV_F16, 32, 8, 16 },  { true, FPV_TF32, 16, 16, 8 },
    { true, FPV_F64, 8, 8, 4 },
};

static bool has_shape(const FpvMatrixInfo *matrix, bool is_wmma, FpvType type)
{
    for (const MmaShape *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++)
        if (shape->is_wmma == is_wmma && shape->type == (type == FPV_BF16 ? FPV_F16 : type) &&
            shape->m == matrix->m && shape->n == matrix->n && shape->k == matrix->k)
            return true;
    return false;
}

static bool can_accumulate(FpvType accumulator, FpvType input)
{
    return input == FPV_F64 ? accumulator == FPV_F64
                            : accumulator == FPV_F32 || (accumulator == FPV_F16 && input == FPV_F16);
}

static unsigned row_count(const FpvMatrixInfo *matrix, FpvMatrixRole role)
{
    return role == FPV_MATRIX_B ? matrix->k : matrix->m;
}

static unsigned column_count(const FpvMatrixInfo *matrix, FpvMatrixRole role)
{
    return role == FPV_MATRIX_A ? matrix->k : matrix->n;
}

/* Returns the count of registers. */
static unsigned read_fragment(FpvLinker *linker, FpvDraft *draft, bool is_destination, FpvMatrixRole role,
                              FpvType type)
{
    const FpvMatrixInfo *matrix = &draft->instruction.matrix;
    unsigned register_bytes = type == FPV_F64 ? 8 : 4;
    unsigned count = row_count(matrix, role) * column_count(matrix, role) * fpv_types[type].size_bytes /
                     (32 * register_bytes);
    if (draft->instruction.modifiers & FPV_MOD_WMMA && type == FPV_F16 && role != FPV_MATRIX_C)
        count = 8; /* whatever the shape: elements repeat */
    if (draft->operands_read++)
        fpv_lex_expect(&linker->lexer, ",");
    fpv_read_vector(linker, draft, is_destination, count, type, 8 * register_bytes);
    return count;
}

void fpv_decode_mma(FpvLinker *linker, FpvDraft *draft)
{
    const FpvMnemonic *mnemonic = draft->mnemonic;
    FpvInstruction *instruction = &draft->instruction;
    FpvMatrixInfo *matrix = &instruction->matrix;
    bool is_wmma = mnemonic->row->variant;
    bool names_inputs = mnemonic->type_count == 4; /* wmma leaves out f16 */
    instruction->variant = 0;
    instruction->modifiers |= is_wmma ? FPV_MOD_WMMA : 0;
    instruction->source_type = names_inputs ? mnemonic->types[1]->type : FPV_F16;
    matrix->c_type = mnemonic->types[mnemonic->type_count - 1]->type;
    FpvType input = instruction->source_type;
    if ((names_inputs ? mnemonic->types[1] != mnemonic->types[2] : !is_wmma || mnemonic->type_count != 2) ||
        mnemonic->layout_count != 2 || (!is_wmma && (matrix->a_column_major || !matrix->b_column_major)) ||
        !has_shape(matrix, is_wmma, input) || !can_accumulate(instruction->type, input) ||
        !can_accumulate(matrix->c_type, input)) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    read_fragment(linker, draft, true, FPV_MATRIX_C, instruction->type);
    matrix->a_count = read_fragment(linker, draft, false, FPV_MATRIX_A, input);
    matrix->b_count = read_fragment(linker, draft, false, FPV_MATRIX_B, input);
    read_fragment(linker, draft, false, FPV_MATRIX_C, matrix->c_type);
    fpv_emit_draft(linker, draft);
}

void fpv_decode_wmma_access(FpvLinker *linker, FpvDraft *draft)
{
    FpvInstruction *instruction = &draft->instruction;
    FpvMatrixInfo *matrix = &instruction->matrix;
    FpvMatrixRole role = matrix->role = instruction->variant;
    instruction->variant = 0;
    instruction->modifiers |= FPV_MOD_WMMA;
    bool is_shaped = instruction->type == FPV_F32
                         ? has_shape(matrix, true, FPV_F16) || has_shape(matrix, true, FPV_TF32)
                         : has_shape(matrix, true, instruction->type);
    if (!is_shaped || draft->mnemonic->layout_count != 1) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    bool is_load = instruction->opcode == FPV_OP_WMMA_LOAD;
    if (is_load)
        read_fragment(linker, draft, true, role, instruction->type);
    fpv_read_operands(linker, draft, "a");
    fpv_draft_add_source(
        draft, fpv_immediate((matrix->a_column_major ? row_count : column_count)(matrix, role), 32));
    if (!is_load)
        read_fragment(linker, draft, false, role, instruction->type);
    if (fpv_lex_accept(&linker->lexer, ","))
        draft->sources[1] = fpv_read_source(linker, FPV_U32, 32, false);
    fpv_emit_draft(linker, draft);
}
