/* What parsing leaves for linking: declarations, with bookmarks at bodies and initialisers. */
#pragma once

#include "ptx/lexer.h"
#include "ptx/module.h"

/* Types as PTX spells them. */
typedef enum {
    FPV_PTX_PRED,
    FPV_PTX_B8,
    FPV_PTX_B16,
    FPV_PTX_B32,
    FPV_PTX_B64,
    FPV_PTX_U8,
    FPV_PTX_U16,
    FPV_PTX_U32,
    FPV_PTX_U64,
    FPV_PTX_S8,
    FPV_PTX_S16,
    FPV_PTX_S32,
    FPV_PTX_S64,
    FPV_PTX_U16X2,
    FPV_PTX_S16X2,
    FPV_PTX_F16,
    FPV_PTX_F16X2,
    FPV_PTX_BF16,
    FPV_PTX_BF16X2,
    FPV_PTX_TF32,
    FPV_PTX_F32,
    FPV_PTX_F64,
    FPV_PTX_E4M3,
    FPV_PTX_E4M3X2,
    FPV_PTX_E5M2,
    FPV_PTX_E5M2X2,
    FPV_PTX_E2M3X2,
    FPV_PTX_E3M2X2,
    FPV_PTX_E2M1X2,
    FPV_PTX_UE8M0X2,
    FPV_PTX_TYPE_COUNT
} FpvPtxTypeId;

typedef struct {
    const char *name;
    FpvType type;
    unsigned bits;
    uint64_t modifiers; /* FPV_MOD_UNTYPED or FPV_MOD_PACKED */
} FpvPtxType;

extern const FpvPtxType fpv_ptx_types[FPV_PTX_TYPE_COUNT];

/* `name` has no dot. NULL if it is not a type that we know. */
const FpvPtxType *fpv_ptx_type_find(const char *name, size_t length);

enum { FPV_PARAMETER_LIMIT_BYTES = 32764 };

typedef struct {
    FpvToken name;
    FpvSpace space;         /* FPV_SPACE_GENERIC for .reg */
    const FpvPtxType *type; /* NULL for one that we do not model, such as .texref or .b128 */
    unsigned lanes;         /* of .v2 and .v4; else 1 */
    unsigned range;         /* 8 for %r<8>; else 0 */
    bool is_array, is_unsized, is_extern;
    size_t size_bytes, align_bytes;
    bool has_initialiser;
    FpvLexer initialiser;
    unsigned number; /* among the module's variables */
} FpvDeclaration;

bool fpv_at_declaration(const FpvLexer *lexer);
/* Reads the space, alignment and type, which the names after them share. */
FpvDeclaration fpv_read_declaration_head(FpvLexer *lexer);
/* Reads one name with its dimensions, and skims its initialiser. */
FpvDeclaration fpv_read_declarator(FpvLexer *lexer, const FpvDeclaration *head);

/* A kernel or a function. */
typedef struct {
    char *name;
    unsigned number;
    bool is_kernel, has_body;
    GArray *results, *parameters; /* FpvDeclaration */
    FpvLexer body;                /* at its opening brace */
    unsigned max_threads, required_threads[3];
    FpvClusterRule clusters;
    FpvToken refused; /* a directive of its heading that we do not model, or of length 0 */
} FpvRoutine;

struct FpvModule {
    const char *file_name; /* interned */
    char *text;
    int target;
    bool is_nvcc_debug; /* nvcc or NVRTC made it, with -G */
    GPtrArray *entries, *variables;
    GHashTable *routines;     /* name -> FpvRoutine */
    GHashTable *aliases;      /* name -> name */
    GHashTable *declarations; /* name -> FpvDeclaration */
    GHashTable *files;        /* number -> interned path */
    GHashTable *symbols;      /* NULL, or what fpv_module_find_symbol finds */
    GArray *breaks;           /* const char *: where the normalised text starts a new line, in order */
};

const FpvRoutine *fpv_module_routine(const FpvModule *module, const char *name);
int fpv_module_normalised_line(const FpvModule *module, FpvToken token);
