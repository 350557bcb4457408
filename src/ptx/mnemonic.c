#include "ptx/mnemonic.h"

#include <string.h>

typedef enum { NOTHING, FLAG, ROUNDING, VARIANT, COMBINE, SPACE, ORDER, SCOPE, LANES } SuffixField;

typedef struct {
    const char *word;
    uint64_t families;
    SuffixField field;
    uint64_t value;
} Modifier;

#define F FPV_FAMILY
#define HINT_ROW(word)                                                                                       \
    {                                                                                                        \
        word, F(HINT), NOTHING, 0                                                                            \
    }

/* clang-format off */
static const Modifier modifiers[] = {
    { "rn", F(RN), ROUNDING, FPV_ROUND_NEAREST },         { "rz", F(RZ), ROUNDING, FPV_ROUND_ZERO },
    { "rm", F(DIRECTED), ROUNDING, FPV_ROUND_DOWN },      { "rp", F(DIRECTED), ROUNDING, FPV_ROUND_UP },
    { "rni", F(INTEGRAL), ROUNDING, FPV_ROUND_NEAREST },  { "rzi", F(INTEGRAL), ROUNDING, FPV_ROUND_ZERO },
    { "rmi", F(INTEGRAL), ROUNDING, FPV_ROUND_DOWN },     { "rpi", F(INTEGRAL), ROUNDING, FPV_ROUND_UP },
    { "rna", F(RNA), ROUNDING, FPV_ROUND_NEAREST_AWAY }, { "rs", F(RS), ROUNDING, FPV_ROUND_NEAREST },
    { "ftz", F(FTZ), FLAG, FPV_MOD_FTZ },                 { "sat", F(SAT), FLAG, FPV_MOD_SAT },
    { "satfinite", F(SATFINITE), FLAG, FPV_MOD_SATFINITE }, { "relu", F(RELU), FLAG, FPV_MOD_RELU },
    { "approx", F(APPROX), FLAG, FPV_MOD_APPROX },        { "full", F(FULL), FLAG, FPV_MOD_FULL },
    { "NaN", F(NAN), FLAG, FPV_MOD_NAN },                 { "xorsign", F(XORSIGN), FLAG, FPV_MOD_XORSIGN },
    { "abs", F(ABS), NOTHING, 0 },                        { "cc", F(CARRY), NOTHING, 0 },
    { "lo", F(HALF), NOTHING, 0 },                        { "hi", F(HALF), FLAG, FPV_MOD_HI },
    { "wide", F(WIDE), FLAG, FPV_MOD_WIDE },              { "shiftamt", F(SHIFTAMT), FLAG, FPV_MOD_SHIFTAMT },
    { "clamp", F(CLAMP), FLAG, FPV_MOD_CLAMP },           { "wrap", F(CLAMP), NOTHING, 0 },
    { "l", F(DIRECTION), FLAG, FPV_MOD_LEFT },            { "r", F(DIRECTION), NOTHING, 0 },

    { "eq", F(EQUALITY), VARIANT, FPV_CMP_EQ },           { "ne", F(EQUALITY), VARIANT, FPV_CMP_NE },
    { "lt", F(ORDERING), VARIANT, FPV_CMP_LT },           { "le", F(ORDERING), VARIANT, FPV_CMP_LE },
    { "gt", F(ORDERING), VARIANT, FPV_CMP_GT },           { "ge", F(ORDERING), VARIANT, FPV_CMP_GE },
    { "lo", F(UNSIGNED), VARIANT, FPV_CMP_LT },           { "ls", F(UNSIGNED), VARIANT, FPV_CMP_LE },
    { "hi", F(UNSIGNED), VARIANT, FPV_CMP_GT },           { "hs", F(UNSIGNED), VARIANT, FPV_CMP_GE },
    { "equ", F(UNORDERED), VARIANT, FPV_CMP_EQU },        { "neu", F(UNORDERED), VARIANT, FPV_CMP_NEU },
    { "ltu", F(UNORDERED), VARIANT, FPV_CMP_LTU },        { "leu", F(UNORDERED), VARIANT, FPV_CMP_LEU },
    { "gtu", F(UNORDERED), VARIANT, FPV_CMP_GTU },        { "geu", F(UNORDERED), VARIANT, FPV_CMP_GEU },
    { "num", F(UNORDERED), VARIANT, FPV_CMP_NUM },        { "nan", F(UNORDERED), VARIANT, FPV_CMP_NAN },
    { "and", F(COMBINE), COMBINE, FPV_COMBINE_AND },      { "or", F(COMBINE), COMBINE, FPV_COMBINE_OR },
    { "xor", F(COMBINE), COMBINE, FPV_COMBINE_XOR },
    { "finite", F(TEST), VARIANT, FPV_TEST_FINITE },      { "infinite", F(TEST), VARIANT, FPV_TEST_INFINITE },
    { "number", F(TEST), VARIANT, FPV_TEST_NUMBER },      { "notanumber", F(TEST), VARIANT, FPV_TEST_NAN },
    { "normal", F(TEST), VARIANT, FPV_TEST_NORMAL },      { "subnormal", F(TEST), VARIANT, FPV_TEST_SUBNORMAL },
    { "f4e", F(PERMUTE), VARIANT, FPV_PERMUTE_F4E },      { "b4e", F(PERMUTE), VARIANT, FPV_PERMUTE_B4E },
    { "rc8", F(PERMUTE), VARIANT, FPV_PERMUTE_RC8 },      { "ecl", F(PERMUTE), VARIANT, FPV_PERMUTE_ECL },
    { "ecr", F(PERMUTE), VARIANT, FPV_PERMUTE_ECR },      { "rc16", F(PERMUTE), VARIANT, FPV_PERMUTE_RC16 },

    /* An address says by itself whether it is of another block: see remote.h. */
    { "to", F(TO), NOTHING, 0 },                          { "global", F(GLOBAL), SPACE, FPV_SPACE_GLOBAL },
    { "shared", F(SHARED), SPACE, FPV_SPACE_SHARED },     { "shared::cta", F(SHARED), SPACE, FPV_SPACE_SHARED },
    { "shared::cluster", F(SHARED), SPACE, FPV_SPACE_SHARED },
    { "local", F(LOCAL), SPACE, FPV_SPACE_LOCAL },        { "const", F(CONST), SPACE, FPV_SPACE_CONST },
    { "param", F(PARAM), SPACE, FPV_SPACE_PARAM },        { "param::entry", F(PARAM), SPACE, FPV_SPACE_PARAM },
    { "param::func", F(PARAM), SPACE, FPV_SPACE_PARAM },
    { "weak", F(ORDER), ORDER, FPV_ORDER_WEAK },          { "volatile", F(ORDER), ORDER, FPV_ORDER_VOLATILE },
    { "relaxed", F(ORDER), ORDER, FPV_ORDER_RELAXED },    { "acquire", F(ORDER), ORDER, FPV_ORDER_ACQUIRE },
    { "release", F(ORDER), ORDER, FPV_ORDER_RELEASE },    { "acq_rel", F(ORDER), ORDER, FPV_ORDER_ACQ_REL },
    { "sc", F(ORDER), ORDER, FPV_ORDER_ACQ_REL },
    { "cta", F(SCOPE), SCOPE, FPV_SCOPE_BLOCK },          { "cluster", F(SCOPE), SCOPE, FPV_SCOPE_CLUSTER },
    { "gpu", F(SCOPE), SCOPE, FPV_SCOPE_DEVICE },         { "sys", F(SCOPE), SCOPE, FPV_SCOPE_DEVICE },
    { "gl", F(SCOPE), SCOPE, FPV_SCOPE_DEVICE },          { "L2::cache_hint", F(POLICY), NOTHING, 0 },
    { "cg", F(HINT), FLAG, FPV_MOD_UNCACHED },            { "cv", F(HINT), FLAG, FPV_MOD_UNCACHED },
    { "nc", F(HINT), FLAG, FPV_MOD_READ_ONLY },
    HINT_ROW("ca"), HINT_ROW("cs"), HINT_ROW("lu"), HINT_ROW("wb"),
    HINT_ROW("wt"), HINT_ROW("mmio"), HINT_ROW("noftz"),
    HINT_ROW("L1::evict_normal"), HINT_ROW("L1::evict_unchanged"), HINT_ROW("L1::evict_first"),
    HINT_ROW("L1::evict_last"), HINT_ROW("L1::no_allocate"), HINT_ROW("L2::evict_normal"),
    HINT_ROW("L2::evict_first"), HINT_ROW("L2::evict_last"), HINT_ROW("L2::64B"), HINT_ROW("L2::128B"),
    HINT_ROW("L2::256B"),
    { "v2", F(VECTOR), LANES, 2 }, { "v4", F(VECTOR), LANES, 4 }, { "v8", F(VECTOR), LANES, 8 },

    { "add", F(ATOM_ADD), VARIANT, FPV_ATOMIC_ADD },      { "min", F(ATOM_MIN), VARIANT, FPV_ATOMIC_MIN },
    { "max", F(ATOM_MIN), VARIANT, FPV_ATOMIC_MAX },      { "and", F(ATOM_BITS), VARIANT, FPV_ATOMIC_AND },
    { "or", F(ATOM_BITS), VARIANT, FPV_ATOMIC_OR },       { "xor", F(ATOM_BITS), VARIANT, FPV_ATOMIC_XOR },
    { "inc", F(ATOM_WRAP), VARIANT, FPV_ATOMIC_INC },     { "dec", F(ATOM_WRAP), VARIANT, FPV_ATOMIC_DEC },
    { "exch", F(ATOM_EXCH), VARIANT, FPV_ATOMIC_EXCH },   { "cas", F(ATOM_CAS), VARIANT, FPV_ATOMIC_CAS },
    { "up", F(SHUFFLE), VARIANT, FPV_SHUFFLE_UP },        { "down", F(SHUFFLE), VARIANT, FPV_SHUFFLE_DOWN },
    { "bfly", F(SHUFFLE), VARIANT, FPV_SHUFFLE_BFLY },    { "idx", F(SHUFFLE), VARIANT, FPV_SHUFFLE_IDX },
    { "all", F(VOTE), VARIANT, FPV_VOTE_ALL },            { "any", F(VOTE), VARIANT, FPV_VOTE_ANY },
    { "uni", F(UNI), VARIANT, FPV_VOTE_UNI },             { "ballot", F(BALLOT), VARIANT, FPV_VOTE_BALLOT },
    { "sync", F(SYNC), NOTHING, 0 },                      { "aligned", F(SYNC), NOTHING, 0 },
    { "arrive", F(ARRIVE), VARIANT, FPV_BARRIER_ARRIVE }, { "red", F(POPC) | F(REDUCE), NOTHING, 0 },
    { "popc", F(POPC), VARIANT, FPV_BARRIER_POPC },       { "and", F(REDUCE), VARIANT, FPV_BARRIER_AND },
    { "or", F(REDUCE), VARIANT, FPV_BARRIER_OR },         { "cta", F(CTA), NOTHING, 0 },

    { "m8n8", F(COUNT) | F(TRANSPOSE), NOTHING, 0 },      { "trans", F(TRANSPOSE), FLAG, FPV_MOD_TRANSPOSE },
    { "x1", F(COUNT), LANES, 1 }, { "x2", F(COUNT), LANES, 2 }, { "x4", F(COUNT), LANES, 4 },
};
/* clang-format on */

static void apply(FpvMnemonic *mnemonic, const Modifier *modifier)
{
    FpvInstruction *instruction = &mnemonic->instruction;
    mnemonic->families |= modifier->families;
    switch (modifier->field) {
    case NOTHING: break;
    case FLAG: instruction->modifiers |= modifier->value; break;
    case ROUNDING:
        instruction->rounding = modifier->value;
        instruction->modifiers |= FPV_MOD_ROUNDED | (modifier->families & F(INTEGRAL) ? FPV_MOD_INTEGRAL : 0);
        break;
    case VARIANT: instruction->variant = (int)modifier->value; break;
    case COMBINE: instruction->combine = modifier->value; break;
    case SPACE: instruction->space = modifier->value; break;
    case ORDER: instruction->order = modifier->value; break;
    case SCOPE: instruction->scope = modifier->value; break;
    case LANES: mnemonic->lanes = modifier->value; break;
    }
}

static const Modifier *find_modifier(const char *word, uint64_t families)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(modifiers); i++)
        if (modifiers[i].families & families && !strcmp(modifiers[i].word, word))
            return &modifiers[i];
    return NULL;
}

static bool add_words(FpvMnemonic *mnemonic, char **words)
{
    unsigned fields_set = 0;
    for (; *words; words++) {
        const FpvPtxType *type = fpv_ptx_type_find(*words, strlen(*words));
        const uint32_t allowed = mnemonic->type_count ? mnemonic->row->second_types : mnemonic->row->types;
        if (type && mnemonic->type_count < G_N_ELEMENTS(mnemonic->types) &&
            allowed >> (type - fpv_ptx_types) & 1) {
            mnemonic->types[mnemonic->type_count++] = type;
            continue;
        }
        const Modifier *modifier = find_modifier(*words, mnemonic->row->allowed | mnemonic->row->required);
        if (!modifier || fields_set >> modifier->field & 1)
            return false;
        /* cp.async names two spaces. */
        bool repeats = modifier->field == NOTHING || modifier->field == FLAG ||
                       (modifier->field == SPACE && mnemonic->row->form == FPV_FORM_COPY);
        fields_set |= (unsigned)!repeats << modifier->field;
        apply(mnemonic, modifier);
    }
    return true;
}

static bool is_complete(const FpvMnemonic *mnemonic)
{
    const FpvInstructionRow *row = mnemonic->row;
    uint64_t families = mnemonic->families;
    uint64_t precisions = mnemonic->instruction.modifiers & (FPV_MOD_ROUNDED | FPV_MOD_APPROX | FPV_MOD_FULL);
    unsigned type_count = !!row->types + !!row->second_types;
    bool takes_more_types = row->form == FPV_FORM_CVT_PACK || row->form == FPV_FORM_VIDEO;
    return (mnemonic->type_count == type_count || (takes_more_types && mnemonic->type_count > type_count)) &&
           (!row->required || families & row->required) && !(families & F(XORSIGN)) == !(families & F(ABS)) &&
           !(families & F(HALF) && families & F(WIDE)) && !(precisions & (precisions - 1));
}

static void set_defaults(FpvMnemonic *mnemonic)
{
    FpvInstruction *instruction = &mnemonic->instruction;
    const FpvPtxType *first = mnemonic->types[0] ? mnemonic->types[0] : &fpv_ptx_types[FPV_PTX_U32];
    const FpvPtxType *second = mnemonic->types[1] ? mnemonic->types[1] : first;
    mnemonic->types[0] = first;
    mnemonic->types[1] = second;
    instruction->type = first->type;
    instruction->source_type = second->type;
    instruction->modifiers |= first->modifiers | (second->modifiers & FPV_MOD_PACKED);
    if (g_str_equal(mnemonic->row->name, "ldu"))
        instruction->modifiers |= FPV_MOD_READ_ONLY;
    if (instruction->opcode == FPV_OP_ATOM && !fpv_is_atomic_order(instruction->order))
        instruction->order = FPV_ORDER_RELAXED;
    if (instruction->opcode == FPV_OP_FENCE && !fpv_is_atomic_order(instruction->order))
        instruction->order = FPV_ORDER_ACQ_REL;
}

static bool match_row(FpvMnemonic *mnemonic, FpvOpcode opcode, const FpvInstructionRow *row,
                      const char *spelling)
{
    const size_t length = strlen(row->name);
    if (strncmp(spelling, row->name, length) != 0 || (spelling[length] && spelling[length] != '.'))
        return false;
    *mnemonic = (FpvMnemonic){ row, { .opcode = opcode, .variant = row->variant }, .lanes = 1 };
    g_auto(GStrv) words = g_strsplit(spelling + length + !!spelling[length], ".", 32);
    if (row->form != FPV_FORM_HINT && row->form != FPV_FORM_POLICY && row->form != FPV_FORM_OWN &&
        (!add_words(mnemonic, words) || !is_complete(mnemonic)))
        return false;
    set_defaults(mnemonic);
    mnemonic->instruction.spelling = g_intern_string(spelling);
    return true;
}

bool fpv_mnemonic_parse(FpvMnemonic *mnemonic, const char *spelling, FpvLexer *lexer)
{
    for (FpvOpcode opcode = 0; opcode < FPV_OP_COUNT; opcode++)
        for (const FpvInstructionRow *row = fpv_instruction_rows[opcode]; row->name; row++)
            if (match_row(mnemonic, opcode, row, spelling))
                return true;
    return fpv_lex_fail(lexer, FPV_ERROR_UNSUPPORTED, "the PTX instruction %.200s is not supported",
                        spelling);
}
