/* From a spelling such as "add.rn.f32" to its row in the table of instructions. */
#pragma once

#include "ptx/syntax.h"

/* A row allows modifiers by family. One word may belong to several, as .hi does. */
/* clang-format off */
#define FPV_FAMILIES(F) \
    F(RN) F(RZ) F(DIRECTED) F(RNA) F(INTEGRAL) F(FTZ) F(SAT) F(SATFINITE) F(RELU) F(APPROX) F(FULL) \
    F(NAN) F(XORSIGN) F(ABS) F(HALF) F(WIDE) F(CARRY) F(SHIFTAMT) F(CLAMP) F(DIRECTION) F(EQUALITY) \
    F(ORDERING) F(UNSIGNED) F(UNORDERED) F(COMBINE) F(TEST) F(PERMUTE) F(TO) F(GLOBAL) F(SHARED) \
    F(LOCAL) F(CONST) F(PARAM) F(ORDER) F(SCOPE) F(HINT) F(POLICY) F(VECTOR) F(ATOM_ADD) F(ATOM_MIN) \
    F(ATOM_BITS) F(ATOM_WRAP) F(ATOM_EXCH) F(ATOM_CAS) F(SHUFFLE) F(VOTE) F(UNI) F(BALLOT) F(SYNC) \
    F(ARRIVE) F(POPC) F(REDUCE) F(CTA) F(COUNT) F(TRANSPOSE) F(RS)
/* clang-format on */

#define FPV_FAMILY_INDEX(name) FPV_FAMILY_##name,
enum { FPV_FAMILIES(FPV_FAMILY_INDEX) };
#define FPV_FAMILY(name) (UINT64_C(1) << FPV_FAMILY_##name)

/* Instructions whose operands a pattern cannot describe, or that become other instructions. */
typedef enum {
    FPV_FORM_PLAIN,
    FPV_FORM_CARRY_IN,
    FPV_FORM_MOVE,
    FPV_FORM_CVTA,
    FPV_FORM_CVT_PACK,
    FPV_FORM_STOCHASTIC,
    FPV_FORM_NARROW,
    FPV_FORM_ACCESS,
    FPV_FORM_COPY,
    FPV_FORM_BARRIER,
    FPV_FORM_VIDEO,
    FPV_FORM_BRANCH,
    FPV_FORM_BRANCH_TABLE,
    FPV_FORM_CALL,
    FPV_FORM_POLICY,
    FPV_FORM_HINT,
    FPV_FORM_OWN,
} FpvForm;

struct FpvLinker;
struct FpvDraft;

/* Operand patterns, a letter each.
 * Destinations: d of the type; D at least as wide; w twice as wide; i of 32 bits; p a predicate; ! a `|p`,
 * and | one that may be missing; V a vector of the type; R a vector of words.
 * Sources: s of the type; W twice as wide; t of the second type; T at least as wide; u of 32 bits; l of 64;
 * k a constant; x one that is dropped; q a predicate; c one if there is a .and, .or or .xor; a an address;
 * v and r as V and R. After ? the rest may be missing. */
typedef struct {
    const char *name;
    const char *operands;
    uint32_t types, second_types; /* sets of FpvPtxTypeId; the second serves every later type */
    uint64_t allowed;             /* families */
    uint64_t required;            /* one of these families must appear; they are allowed too */
    FpvForm form;
    int variant;
    /* FPV_FORM_OWN: the row takes every spelling that starts with its name, and this reads the rest. */
    void (*decode)(struct FpvLinker *linker, struct FpvDraft *draft);
} FpvInstructionRow;

/* Each list ends with a row that has no name. */
extern const FpvInstructionRow *const fpv_instruction_rows[FPV_OP_COUNT];

typedef struct {
    const FpvInstructionRow *row;
    FpvInstruction instruction; /* all but the operands and the place */
    const FpvPtxType *types[4];
    unsigned type_count;
    unsigned lanes;    /* of .v2 or .x2; else 1 */
    uint64_t families; /* those that appeared */
} FpvMnemonic;

/* Fails by name if no row takes the spelling. */
bool fpv_mnemonic_parse(FpvMnemonic *mnemonic, const char *spelling, FpvLexer *lexer);
