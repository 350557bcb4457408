/* What the parts of the linker share. Each function that the kernel reaches is decoded into a body, in
 * which a call is still one instruction; calls and frames are lowered once all bodies are known. */
#pragma once

#include "ir/emit.h"
#include "ptx/mnemonic.h"
#include "ptx/suffixes.h"

/* The most operands are those of a wgmma: 128 registers of sums, and a few more. */
enum { FPV_MAX_OPERANDS = 144, FPV_LOCAL_LIMIT_BYTES = 512 << 10 };

/* A .param of a function or of a call lives in registers: one for each range of bytes that is accessed. */
typedef struct {
    size_t offset_bytes;
    FpvOperand value;
    bool is_written;
} FpvPassedPiece;

typedef struct {
    size_t size_bytes;
    GArray *pieces;       /* FpvPassedPiece, each aligned to its size */
    GHashTable *by_range; /* private */
} FpvPassed;

typedef enum {
    FPV_SYMBOL_REGISTER,
    FPV_SYMBOL_REGISTER_RANGE, /* %r<8>, whose members appear when first used */
    FPV_SYMBOL_ADDRESS,
    FPV_SYMBOL_SHARED, /* not yet given an address */
    FPV_SYMBOL_PASSED,
    FPV_SYMBOL_LABEL,
    FPV_SYMBOL_LABEL_LIST,
    FPV_SYMBOL_UNSUPPORTED,
} FpvPtxSymbolKind;

typedef struct {
    FpvPtxSymbolKind kind;
    FpvDeclaration declaration;
    FpvOperand value; /* the first register, the address or the label */
    FpvPassed *passed;
    bool is_formal; /* one of the function's own parameters */
    FpvLexer list;  /* FPV_SYMBOL_LABEL_LIST */
} FpvPtxSymbol;

typedef struct FpvNames {
    struct FpvNames *outer;
    GHashTable *symbols; /* name -> FpvPtxSymbol; NULL while empty */
} FpvNames;

typedef struct {
    FpvOperand *operand;
    FpvToken name;
    FpvNames *names;
} FpvLabelUse;

typedef struct {
    FpvOperand base; /* the register that holds its local address */
    size_t size_bytes;
} FpvLocal;

/* An initialiser still to be read. */
typedef struct {
    const FpvDeclaration *declaration;
    unsigned index; /* among the program's variables */
} FpvUnread;

typedef struct FpvBody FpvBody;

typedef struct {
    FpvOperand pointer;             /* FPV_OPERAND_NONE for a direct call */
    GPtrArray *arguments, *results; /* FpvPassed */
    const FpvRoutine *routine;      /* of a direct call */
    GPtrArray *callees;             /* FpvBody */
    unsigned candidates_seen;       /* of those pointed to */
    FpvPassed *given;               /* not a call: this is the one result, as the library gave it */
    FpvPlace place;
} FpvPtxCall;

struct FpvBody {
    const FpvRoutine *routine;
    FpvPlace call_place;             /* stands in for its own lines in messages */
    GArray *code;                    /* an FPV_OP_CALL's variant is its index in `calls` */
    GArray *prologue;                /* runs once the locals have their addresses */
    GPtrArray *parameters, *results; /* FpvPassed */
    GPtrArray *calls;                /* FpvCall */
    GArray *locals;                  /* FpvLocal */
    FpvOperand carry;
    unsigned first_register, end_register;
    /* The call graph. Bodies that can call each other share a component. */
    unsigned index, component, visit, lowest_visit;
    bool is_ordered, is_recursive;
};

typedef struct FpvLinker {
    const FpvModule *module;
    FpvLinkOptions options;
    FpvProgram *program;
    FpvLexer lexer;
    GHashTable *mnemonics;     /* spelling -> FpvMnemonic */
    GHashTable *addresses;     /* a module's FpvDeclaration -> FpvPtxSymbol */
    GHashTable *is_header;     /* interned path -> bool */
    GPtrArray *bodies;         /* in the order reached */
    GHashTable *body_of;       /* FpvRoutine -> FpvBody */
    GPtrArray *passed;         /* owns every FpvPassed */
    GPtrArray *pointed_to;     /* FpvRoutine whose address is taken */
    GHashTable *is_pointed_to; /* the same, by address */
    GArray *unread;            /* FpvUnread */
    unsigned shared_slots;
    size_t shared_bytes, shared_span_bytes;   /* of the static variables: without padding, and with it */
    uint64_t dynamic_shared, reserved_shared; /* addresses, or 0 until used */
    FpvOperand stack_pointer, stack_limit;    /* for recursion */
    size_t stack_bytes;
    bool has_short_local_address;
    GString *scratch;

    /* The body being decoded. */
    FpvBody *body;
    FpvEmitter out;
    FpvNames *names;
    GPtrArray *all_names;
    GArray *label_uses;
    GHashTable *inlined_places; /* by "file line column": see body.c */
    bool has_user_place, has_loc;
    FpvInstruction statement; /* only where it comes from, for what is emitted */
} FpvLinker;

/* An instruction being decoded. */
typedef struct FpvDraft {
    const FpvMnemonic *mnemonic;
    FpvInstruction instruction;
    FpvOperand destinations[FPV_MAX_OPERANDS], sources[FPV_MAX_OPERANDS];
    unsigned operands_read;
    FpvPtxSymbol *passed; /* if its address names a function's or a call's .param */
} FpvDraft;

/* names.c */
void fpv_names_open(FpvLinker *linker);
void fpv_names_close(FpvLinker *linker);
FpvPtxSymbol *fpv_names_add(FpvLinker *linker, FpvToken name, FpvPtxSymbolKind kind);
FpvPtxSymbol *fpv_names_declare(FpvLinker *linker, const FpvDeclaration *declaration);
/* In the open scopes and then among the module's variables. NULL if it is not there. */
FpvPtxSymbol *fpv_names_find(FpvLinker *linker, FpvToken name);
void fpv_names_resolve_labels(FpvLinker *linker);
/* The token as a string, valid until the next call. */
const char *fpv_linker_string(FpvLinker *linker, FpvToken token);
FpvOperand fpv_linker_add_local(FpvLinker *linker, size_t size_bytes);

/* variable.c */
FpvPtxSymbol *fpv_linker_module_variable(FpvLinker *linker, const char *name);
void fpv_linker_place_shared(FpvLinker *linker, FpvPtxSymbol *symbol);
uint64_t fpv_linker_reserved_shared(FpvLinker *linker);
uint64_t fpv_linker_function_address(FpvLinker *linker, const FpvRoutine *routine);
void fpv_linker_read_initialisers(FpvLinker *linker);

/* operand.c. With `may_be_wider`, a register may have more than `bits`. */
FpvOperand fpv_read_destination(FpvLinker *linker, unsigned bits, bool may_be_wider);
FpvOperand fpv_read_source(FpvLinker *linker, FpvType type, unsigned bits, bool may_be_wider);
/* Sets the draft's offset, and its space where a variable's name tells it. */
FpvOperand fpv_read_address(FpvLinker *linker, FpvDraft *draft);
void fpv_read_vector(FpvLinker *linker, FpvDraft *draft, bool is_destination, unsigned count, FpvType type,
                     unsigned bits);

/* decode.c and its kin */
void fpv_decode_instruction(FpvLinker *linker);
void fpv_read_operands(FpvLinker *linker, FpvDraft *draft, const char *pattern);
void fpv_draft_add_source(FpvDraft *draft, FpvOperand operand);
void fpv_draft_add_destination(FpvDraft *draft, FpvOperand operand);
/* The words after the name of its row. */
FpvSuffixes fpv_draft_suffixes(const FpvDraft *draft);
void fpv_emit_draft(FpvLinker *linker, const FpvDraft *draft);
bool fpv_draft_refuse(FpvLinker *linker, const FpvDraft *draft);
void fpv_decode_narrow_conversion(FpvLinker *linker, FpvDraft *draft);
/* One element of such a conversion, whatever its guard. The type FPV_U8 stands for ue8m0. */
FpvOperand fpv_emit_narrow_element(FpvEmitter *out, const FpvInstruction *cvt, FpvOperand value);
void fpv_decode_alloca(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_video(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_mma(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_wgmma(FpvLinker *linker, FpvDraft *draft);
void fpv_decode_wmma_access(FpvLinker *linker, FpvDraft *draft);

/* body.c */
/* Whether the first line of its body is in one of the user's files. */
bool fpv_routine_is_users(FpvLinker *linker, const FpvRoutine *routine);
void fpv_decode_body(FpvLinker *linker, FpvBody *body);
/* Decodes a block in braces, from text of our own, as part of the current instruction. */
void fpv_decode_text(FpvLinker *linker, const char *text);

/* depot.c */
void fpv_split_depot(FpvLinker *linker, FpvBody *body);

/* passed.c */
FpvPassed *fpv_passed_new(FpvLinker *linker, size_t size_bytes);
void fpv_passed_free(void *passed);
FpvOperand fpv_passed_piece(FpvLinker *linker, FpvPassed *passed, size_t offset_bytes, unsigned bits,
                            bool is_written);
/* Emits an ld.param or st.param as moves. */
void fpv_passed_access(FpvLinker *linker, const FpvDraft *draft);
/* The local address of a copy, made when the function starts. */
FpvOperand fpv_passed_address(FpvLinker *linker, FpvPtxSymbol *symbol);
/* Emits what fills the pieces of `to` from those written in `from`. */
void fpv_passed_transfer(FpvLinker *linker, const FpvPassed *to, const FpvPassed *from);
/* For library functions: a whole scalar argument, and a whole scalar result. */
FpvOperand fpv_passed_value(FpvLinker *linker, const FpvPassed *from);
void fpv_passed_give(FpvLinker *linker, FpvPassed *to, FpvOperand value);

/* call.c */
FpvPtxCall *fpv_call_new(const FpvLinker *linker);
/* The body takes the call. */
void fpv_emit_call(FpvLinker *linker, FpvPtxCall *call);
void fpv_decode_call(FpvLinker *linker, FpvDraft *draft);
void fpv_call_free(void *data);
bool fpv_call_fits(const FpvPtxCall *call, const FpvRoutine *routine);

/* converters.c, library.c and libdevice.c. Each emits a direct call in place, or returns false if it is not
 * theirs. */
bool fpv_emit_converter_call(FpvLinker *linker, const FpvPtxCall *call);
bool fpv_emit_library_call(FpvLinker *linker, const FpvPtxCall *call);
bool fpv_emit_libdevice_call(FpvLinker *linker, const FpvPtxCall *call);

/* descriptors.c: makes loads of the descriptors of wgmma, once every shared variable has its place. */
void fpv_load_described_factors(FpvProgram *program);

/* lower.c: adds the bodies, which are in the program's order, to the program. */
void fpv_lower_bodies(FpvLinker *linker, const GPtrArray *bodies);
