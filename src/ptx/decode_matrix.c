/* Tensor-core instructions: their shapes and types, and how many registers each fragment takes. */
#include "ptx/linker.h"

#include <stdio.h>

enum { WARPGROUP_ROWS = 64, WARP_ROWS = 16, MOST_COLUMNS = 256 };

typedef struct {
    FpvType type;
    unsigned bits;
} Element;

static const char *const element_names[] = { "f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2",
                                             "s32", "s8",   "u8",   "s4",  "u4",  "b1",   NULL };
static const Element elements[] = { { FPV_F16, 16 }, { FPV_BF16, 16 }, { FPV_TF32, 32 }, { FPV_F32, 32 },
                                    { FPV_F64, 64 }, { FPV_E4M3, 8 },  { FPV_E5M2, 8 },  { FPV_I32, 32 },
                                    { FPV_I8, 8 },   { FPV_U8, 8 },    { FPV_I8, 4 },    { FPV_U8, 4 },
                                    { FPV_U8, 1 } };

/* With no bits if there is none. */
static Element take_element(FpvSuffixes *suffixes)
{
    const int index = fpv_suffixes_choose(suffixes, element_names);
    return index < 0 ? (Element){ 0 } : elements[index];
}

static bool take_shape(FpvMatrixInfo *matrix, FpvSuffixes *suffixes, unsigned element_bits)
{
    for (unsigned index = 0; index < suffixes->count; index++) {
        char digits[3][4];
        int length = 0;
        if (sscanf(suffixes->left[index].text, "m%3[0-9]n%3[0-9]k%3[0-9]%n", digits[0], digits[1], digits[2],
                   &length) != 3 ||
            (size_t)length != suffixes->left[index].length)
            continue;
        const uint64_t m = g_ascii_strtoull(digits[0], NULL, 10), n = g_ascii_strtoull(digits[1], NULL, 10),
                       k_bits = g_ascii_strtoull(digits[2], NULL, 10) * MIN(element_bits, 8);
        matrix->m = (uint8_t)m;
        matrix->n = (uint16_t)n;
        matrix->k = (uint8_t)(k_bits / 8);
        fpv_suffixes_drop(suffixes, index);
        return matrix->m == m && 8U * matrix->k == k_bits;
    }
    return false;
}

static bool take_layout(bool *is_column_major, FpvSuffixes *suffixes)
{
    const int layout = FPV_SUFFIXES_CHOOSE(suffixes, "row", "col");
    *is_column_major = layout == 1;
    return layout >= 0;
}

static FpvSuffixes matrix_suffixes(const FpvDraft *draft)
{
    FpvSuffixes suffixes = fpv_draft_suffixes(draft);
    fpv_suffixes_take(&suffixes, "sync");
    fpv_suffixes_take(&suffixes, "aligned");
    return suffixes;
}

static bool are_factors(Element a, Element b)
{
    const bool is_float = fpv_types[a.type].is_float;
    return a.bits && a.bits == b.bits && a.type != FPV_F32 && a.type != FPV_I32 &&
           (a.type == b.type || (a.bits <= 8 && is_float == fpv_types[b.type].is_float));
}

static bool can_accumulate(Element sum, FpvType factor)
{
    if (factor == FPV_F64 || !fpv_types[factor].is_float)
        return sum.bits && sum.type == (factor == FPV_F64 ? FPV_F64 : FPV_I32);
    return sum.bits &&
           (sum.type == FPV_F32 || (sum.type == FPV_F16 && factor != FPV_BF16 && factor != FPV_TF32));
}

/* What mma, wmma.mma and wgmma have in common, once their types are known. */
static bool take_product(FpvInstruction *product, FpvSuffixes *suffixes, Element d, Element a, Element b,
                         Element c)
{
    FpvMatrixInfo *matrix = &product->matrix;
    product->variant = 0;
    product->type = d.type;
    product->source_type = a.type;
    matrix->b_type = b.type;
    matrix->c_type = c.type;
    const int sparsity = FPV_SUFFIXES_CHOOSE(suffixes, "sp", "sp::ordered_metadata");
    matrix->is_sparse = sparsity >= 0;
    matrix->is_ordered = sparsity == 1;
    matrix->byte_product = a.bits == 4 ? FPV_BYTES_NIBBLES : FPV_BYTES_WHOLE;
    if (a.bits == 1) {
        const int operation = FPV_SUFFIXES_CHOOSE(suffixes, "and", "xor");
        if (operation < 0 || !fpv_suffixes_take(suffixes, "popc") || matrix->is_sparse)
            return false;
        matrix->byte_product = operation ? FPV_BYTES_XOR_COUNT : FPV_BYTES_AND_COUNT;
    } else if (d.type == FPV_I32 && fpv_suffixes_take(suffixes, "satfinite")) {
        product->modifiers |= FPV_MOD_SATFINITE;
    } else if (d.type == FPV_F64) {
        static const FpvRounding roundings[] = { FPV_ROUND_NEAREST, FPV_ROUND_NEAREST, FPV_ROUND_ZERO,
                                                 FPV_ROUND_DOWN, FPV_ROUND_UP };
        product->rounding = roundings[1 + FPV_SUFFIXES_CHOOSE(suffixes, "rn", "rz", "rm", "rp")];
    }
    return are_factors(a, b) && can_accumulate(d, a.type) && can_accumulate(c, a.type) &&
           take_shape(matrix, suffixes, a.bits);
}

/* Of a row of A, as it is stored. */
static size_t row_bytes(const FpvInstruction *product)
{
    return fpv_product_depth(&product->matrix) * fpv_types[product->source_type].size_bytes;
}

static bool is_mma_shape(const FpvInstruction *mma)
{
    const FpvMatrixInfo *matrix = &mma->matrix;
    const size_t bytes = row_bytes(mma);
    if (matrix->n != 8)
        return false;
    if (mma->type == FPV_F64)
        return !matrix->is_sparse &&
               (matrix->m == 8 ? matrix->k == 4
                               : matrix->m == 16 && (bytes == 32 || bytes == 64 || bytes == 128));
    if (matrix->m == 8)
        return mma->type == FPV_I32 && !matrix->is_sparse && bytes == 16;
    return matrix->m == 16 && (bytes == 16 || bytes == 32) && matrix->k % 2 == 0;
}

/* `type` is that of A and B. */
static bool is_wmma_shape(const FpvMatrixInfo *matrix, FpvType type)
{
    const unsigned m = matrix->m, n = matrix->n, k = matrix->k;
    if (type == FPV_TF32 || type == FPV_F64)
        return m == n && m == 2 * k && m == (type == FPV_F64 ? 8 : 16);
    return (type == FPV_F16 || type == FPV_BF16 || type == FPV_I8 || type == FPV_U8) && k == 16 &&
           m * n == 256 && m >= 8 && n >= 8;
}

static unsigned row_count(const FpvMatrixInfo *matrix, FpvMatrixRole role)
{
    return role == FPV_MATRIX_B ? matrix->k : matrix->m;
}

static unsigned column_count(const FpvMatrixInfo *matrix, FpvMatrixRole role)
{
    return role == FPV_MATRIX_A ? fpv_product_depth(matrix) : matrix->n;
}

/* Returns the count of registers. */
static uint8_t read_fragment(FpvLinker *linker, FpvDraft *draft, bool is_destination, FpvMatrixRole role,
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
    return (uint8_t)count;
}

/* A constant that is one of `count` from `first`, `step` apart. Returns which. */
static uint8_t read_choice(FpvLinker *linker, const FpvDraft *draft, int first, int step, int count,
                           const char *what)
{
    fpv_lex_expect(&linker->lexer, ",");
    const int32_t value = (int32_t)fpv_lex_integer(&linker->lexer);
    for (int choice = 0; choice < count; choice++)
        if (value == first + choice * step)
            return (uint8_t)choice;
    fpv_lex_fail(&linker->lexer, FPV_ERROR_INPUT, "%s cannot take %d for %s", draft->instruction.spelling,
                 value, what);
    return 0;
}

/* Returns the metadata. There are two bits of it for each byte of A, or for each two of a wider type. */
static FpvOperand read_sparsity(FpvLinker *linker, FpvDraft *draft)
{
    FpvInstruction *product = &draft->instruction;
    fpv_lex_expect(&linker->lexer, ",");
    const FpvOperand metadata = fpv_read_source(linker, FPV_U32, 32, false);
    const size_t lanes = row_bytes(product) / (fpv_types[product->source_type].size_bytes == 1 ? 8 : 16);
    product->matrix.selector = read_choice(linker, draft, 0, 1, 4 / (int)lanes, "its sparsity selector");
    return metadata;
}

void fpv_decode_mma(FpvLinker *linker, FpvDraft *draft)
{
    FpvInstruction *mma = &draft->instruction;
    FpvMatrixInfo *matrix = &mma->matrix;
    const bool is_wmma = mma->variant;
    mma->modifiers |= is_wmma ? FPV_MOD_WMMA : 0;
    FpvSuffixes suffixes = matrix_suffixes(draft);
    const Element d = take_element(&suffixes);
    Element a = take_element(&suffixes), b = take_element(&suffixes), c = take_element(&suffixes);
    if (is_wmma && !b.bits) { /* it leaves out f16 */
        c = a;
        a = b = elements[0];
    }
    if (!take_product(mma, &suffixes, d, a, b, c) || !take_layout(&matrix->a_column_major, &suffixes) ||
        !take_layout(&matrix->b_column_major, &suffixes) || suffixes.count ||
        !(is_wmma ? !matrix->is_sparse && a.bits >= 8 && is_wmma_shape(matrix, a.type)
                  : !matrix->a_column_major && matrix->b_column_major && is_mma_shape(mma))) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    read_fragment(linker, draft, true, FPV_MATRIX_C, d.type);
    matrix->a_count = read_fragment(linker, draft, false, FPV_MATRIX_A, a.type);
    matrix->b_count = read_fragment(linker, draft, false, FPV_MATRIX_B, b.type);
    read_fragment(linker, draft, false, FPV_MATRIX_C, c.type);
    if (matrix->is_sparse)
        fpv_draft_add_source(draft, read_sparsity(linker, draft));
    fpv_emit_draft(linker, draft);
}

/* D is C too, unless a predicate says to start from zero. */
static void read_addend(FpvLinker *linker, FpvDraft *draft)
{
    fpv_lex_expect(&linker->lexer, ",");
    FpvOperand is_fresh = fpv_read_source(linker, FPV_U8, 1, false);
    const unsigned count = draft->instruction.destination_count;
    const bool is_always_fresh = fpv_is_immediate(is_fresh) && !is_fresh.value;
    for (unsigned index = 0; index < count; index++)
        fpv_draft_add_source(draft, is_always_fresh ? fpv_word(0) : draft->destinations[index]);
    if (!fpv_is_register(is_fresh) || linker->lexer.error)
        return;
    is_fresh.negated = !is_fresh.negated;
    const FpvOperand unless_run = fpv_emit_skip_unless(&linker->out, draft->instruction.guard),
                     unless_fresh = fpv_emit_skip_unless(&linker->out, is_fresh);
    for (unsigned index = 0; index < count; index++)
        FPV_EMIT(&linker->out, FPV_OP_MOV, FPV_U32, draft->destinations[index], fpv_word(0));
    fpv_emit_label(&linker->out, unless_fresh);
    fpv_emit_label(&linker->out, unless_run);
}

static void read_wgmma_operands(FpvLinker *linker, FpvDraft *draft)
{
    FpvInstruction *wgmma = &draft->instruction;
    FpvMatrixInfo *matrix = &wgmma->matrix;
    read_fragment(linker, draft, true, FPV_MATRIX_C, wgmma->type);
    fpv_lex_expect(&linker->lexer, ",");
    draft->operands_read = 0;
    const bool is_described = !fpv_lex_at(&linker->lexer, '{');
    matrix->a_count =
        is_described ? 1 : read_fragment(linker, draft, false, FPV_MATRIX_A, wgmma->source_type);
    matrix->b_count = 1;
    fpv_read_operands(linker, draft, is_described ? "ll" : "l");
    const FpvOperand metadata = matrix->is_sparse ? read_sparsity(linker, draft) : FPV_NO_OPERAND;
    read_addend(linker, draft);
    if (matrix->is_sparse)
        fpv_draft_add_source(draft, metadata);
    for (unsigned factor = 0; wgmma->type != FPV_I32 && factor < 2; factor++)
        matrix->is_negated ^= read_choice(linker, draft, 1, -2, 2, "a factor's sign");
    const bool may_transpose = fpv_types[wgmma->source_type].size_bytes == 2;
    for (FpvMatrixRole role = is_described ? FPV_MATRIX_A : FPV_MATRIX_B; role != FPV_MATRIX_C; role++)
        matrix->forms[role] = may_transpose && read_choice(linker, draft, 0, 1, 2, "a transposition")
                                  ? FPV_FACTOR_ACROSS_K
                                  : FPV_FACTOR_ALONG_K;
}

/* Its descriptors stay one source each until fpv_load_described_factors. */
void fpv_decode_wgmma(FpvLinker *linker, FpvDraft *draft)
{
    FpvInstruction *wgmma = &draft->instruction;
    FpvMatrixInfo *matrix = &wgmma->matrix;
    FpvSuffixes suffixes = matrix_suffixes(draft);
    const Element d = take_element(&suffixes), a = take_element(&suffixes), b = take_element(&suffixes);
    if (!take_product(wgmma, &suffixes, d, a, b, d) || suffixes.count || a.bits == 4 || a.bits == 64 ||
        matrix->m != WARPGROUP_ROWS || row_bytes(wgmma) != 32 || matrix->k % 2 || matrix->n % 8 ||
        !matrix->n || matrix->n > MOST_COLUMNS) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    matrix->m = WARP_ROWS;
    read_wgmma_operands(linker, draft);
    fpv_emit_draft(linker, draft);
}

static bool is_wmma_fragment(const FpvMatrixInfo *matrix, FpvType type)
{
    if (matrix->role != FPV_MATRIX_C || type == FPV_F16 || type == FPV_F64)
        return is_wmma_shape(matrix, type);
    return (type == FPV_F32 || type == FPV_I32) &&
           (is_wmma_shape(matrix, FPV_F16) || (type == FPV_F32 && is_wmma_shape(matrix, FPV_TF32)));
}

void fpv_decode_wmma_access(FpvLinker *linker, FpvDraft *draft)
{
    static const FpvSpace spaces[] = { FPV_SPACE_GENERIC, FPV_SPACE_GLOBAL, FPV_SPACE_SHARED,
                                       FPV_SPACE_SHARED };
    FpvInstruction *access = &draft->instruction;
    FpvMatrixInfo *matrix = &access->matrix;
    FpvSuffixes suffixes = matrix_suffixes(draft);
    const Element element = take_element(&suffixes);
    const FpvMatrixRole role = matrix->role = access->variant;
    access->variant = 0;
    access->modifiers |= FPV_MOD_WMMA;
    access->type = access->source_type = element.type;
    access->space = spaces[1 + FPV_SUFFIXES_CHOOSE(&suffixes, "global", "shared", "shared::cta")];
    if (element.bits < 8 || !take_shape(matrix, &suffixes, element.bits) ||
        !take_layout(&matrix->a_column_major, &suffixes) || suffixes.count ||
        !is_wmma_fragment(matrix, element.type)) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    const bool is_load = access->opcode == FPV_OP_WMMA_LOAD;
    if (is_load)
        read_fragment(linker, draft, true, role, element.type);
    fpv_read_operands(linker, draft, "a");
    fpv_draft_add_source(draft, fpv_word((matrix->a_column_major ? row_count : column_count)(matrix, role)));
    if (!is_load)
        read_fragment(linker, draft, false, role, element.type);
    if (fpv_lex_accept(&linker->lexer, ","))
        draft->sources[1] = fpv_read_source(linker, FPV_U32, 32, false);
    fpv_emit_draft(linker, draft);
}
