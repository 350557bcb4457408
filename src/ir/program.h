/* A kernel, decoded and linked: what the emulator runs and what passes rewrite.
 *
 * Linking leaves a flat machine. Registers are numbered across the whole program, arguments and
 * results of calls travel in registers by plain moves, and each local variable has a fixed
 * address. Recursive functions share one, a stack, where a call saves its live registers with ordinary
 * instructions. Every variable is a constant address. A program is immutable while it runs, and threads share
 * it. */
#pragma once

#include "base/each.h"
#include "ir/address.h"
#include "ir/opcode.h"
#include "num/float.h"

#include <glib.h>
#include <stdint.h>

/* A line of source. `file` is interned (g_intern_string), and NULL where nothing is known. */
typedef struct {
    const char *file;
    int line;
} FpvPlace;

static inline bool fpv_same_place(FpvPlace a, FpvPlace b)
{
    return a.file == b.file && a.line == b.line;
}

/* By file name and then by line. */
static inline int fpv_compare_places(FpvPlace a, FpvPlace b)
{
    return a.file != b.file ? g_strcmp0(a.file, b.file) : a.line - b.line;
}

typedef enum {
    FPV_OPERAND_NONE,      /* absent, or the sink `_` */
    FPV_OPERAND_REGISTER,  /* value: its number */
    FPV_OPERAND_IMMEDIATE, /* value: its bits, zero-extended from `bits`; addresses too */
    FPV_OPERAND_SPECIAL,   /* value: an FpvSpecial */
    FPV_OPERAND_LABEL,     /* value: the number in an FPV_OP_LABEL, unique in the program */
} FpvOperandKind;

typedef struct {
    uint8_t kind; /* FpvOperandKind */
    uint8_t bits; /* 1 (a predicate), 8, 16, 32 or 64: the register's width, or the immediate's */
    bool negated; /* !p, for a predicate. For a float source of FPV_OP_FMA, its sign is flipped. */
    uint64_t value;
} FpvOperand;

/* Vectors are flattened, so `ld.v4` has four destinations. ops.def gives each opcode's operands.
 * An operand is as wide as its type, but for those of ld, st and cvt, which may be wider. */
typedef struct {
    FpvOpcode opcode;
    FpvType type;        /* .bN is unsigned with FPV_MOD_UNTYPED; .pred is FPV_U8 with 1-bit operands */
    FpvType source_type; /* cvt, set, slct, dp4a, dp2a; else equal to `type` */
    FpvRounding rounding;
    FpvSpace space;
    FpvOrder order;
    FpvScope scope;
    uint64_t modifiers; /* FPV_MOD_* */
    int variant;        /* the enum that ops.def names for this opcode */
    FpvCombine combine; /* setp, set */
    int64_t offset;     /* added to the address operand */
    FpvMatrixInfo matrix;

    FpvOperand guard; /* FPV_OPERAND_NONE: always */
    unsigned destination_count, source_count;
    FpvOperand *destinations, *sources; /* owned by the program: see fpv_program_copy_operands */

    /* The user's line: the innermost one outside the toolkit's headers, through inlining. Its file is
     * NULL in a header's function that is still called, where the caller's line stands in. A PTX file
     * without line information gives its own lines. */
    FpvPlace place;
    /* Of a copy that the optimiser inlined: the place of the call, and a hash of the calls that lead to it.
     */
    FpvPlace caller;
    unsigned call_path;
    int ptx_line;
    bool is_of_groups;    /* its own line is in a header of cooperative groups */
    bool is_of_generator; /* it is part of a function of cuRAND */
    const char *spelling; /* interned: "add.rn.f32", or for FPV_OP_LIBRARY the function: "__nv_expf" */
    /* Interned, or NULL. Why the GPU's bits for this instruction are not known, as a short clause.
     * Running it makes the outputs not bit-exact. */
    const char *doubt;
} FpvInstruction;

typedef struct {
    char *name;
    GArray *code; /* FpvInstruction; no path runs off its end */
} FpvFunction;

typedef struct {
    char *name;        /* as in the PTX */
    FpvSpace space;    /* global, const or shared */
    uint64_t address;  /* in its own space: see address.h */
    size_t size_bytes; /* 0 for dynamic shared memory; all extern arrays are that one variable */
    size_t align_bytes;
    /* Of shared variables, ascending: the kernel's own, the module's, then other functions', as declared. */
    uint64_t declaration_order;
    GBytes *initial; /* NULL without an initialiser, else size_bytes long with addresses filled in */
} FpvVariable;

typedef struct {
    char *name;
    size_t offset_bytes, size_bytes; /* in the parameter region */
    FpvType type;                    /* as declared */
    bool is_aggregate;               /* declared as an array, as structs are */
    bool is_untyped;                 /* declared .bN, so that `type` gives only its width */
    bool is_restricted;              /* __restrict__, which PTX does not tell: whoever knows sets it */
} FpvParameter;

/* Where a local variable is stored, among a thread's `local_bytes`. */
typedef struct {
    size_t offset_bytes, size_bytes;
} FpvLocalVariable;

/* What a kernel's heading says of clusters. */
typedef struct {
    unsigned required[3]; /* .reqnctapercluster, or zeros */
    unsigned max_blocks;  /* .maxclusterrank, or 0 */
    bool is_explicit;     /* it must be launched with a size */
} FpvClusterRule;

typedef struct {
    char *entry;           /* the kernel's name in the PTX */
    int target;            /* 90 for sm_90. The compiler sets the architecture that it built for. */
    GPtrArray *functions;  /* FpvFunction, callees before callers where there is an order; the kernel last */
    GArray *register_bits; /* uint8_t for each register: 1, 8, 16, 32 or 64 */
    /* FpvVariable: every global and const one that the kernel reaches, and its shared ones. An address
     * belongs to a name throughout a module, so that kernels of one file agree on it. */
    GArray *variables;
    GArray *parameters; /* FpvParameter */
    GArray *locals;     /* FpvLocalVariable, from slot 1 */
    size_t parameter_bytes, local_bytes;
    unsigned max_threads;         /* .maxntid's product, or 0 */
    unsigned required_threads[3]; /* .reqntid, or zeros */
    FpvClusterRule clusters;
    /* It gives the exact result and no GPU runs it, so where its variables lie is not the user's doing. */
    bool is_reference;
    unsigned label_count;
    GPtrArray *operand_store; /* private, as are the two below */
    FpvOperand *spare_operands;
    unsigned spare_operand_count;
} FpvProgram;

/* An empty array of FpvParameter that owns their names. */
GArray *fpv_parameters_new(void);

/* A program without functions, with a copy of the parameters. */
FpvProgram *fpv_program_new(const char *entry, const GArray *parameters);
FpvFunction *fpv_program_add_function(FpvProgram *program, const char *name);
FpvProgram *fpv_program_copy(const FpvProgram *program);
void fpv_program_free(FpvProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvProgram, fpv_program_free)

FpvOperand fpv_program_new_register(FpvProgram *program, unsigned bits);
/* A new local variable. Returns its address. */
FpvOperand fpv_program_add_local(FpvProgram *program, size_t size_bytes);
FpvOperand fpv_program_new_label(FpvProgram *program);
/* The copies live as long as the program. */
FpvOperand *fpv_program_copy_operands(FpvProgram *program, const FpvOperand *operands, unsigned count);

/* The same instruction with operands of its own, which `program` owns. */
FpvInstruction fpv_program_copy_instruction(FpvProgram *program, const FpvInstruction *instruction);

#define FPV_NO_OPERAND ((FpvOperand){ .kind = FPV_OPERAND_NONE })

FpvOperand fpv_program_register(const FpvProgram *program, unsigned number);

/* A predicate's is FPV_U8. */
FpvType fpv_integer_type(unsigned bits, bool is_signed);

/* The variable in whose slot a local address lies, or NULL. */
static inline FpvLocalVariable *fpv_program_local(const FpvProgram *program, uint64_t address)
{
    uint64_t index = (address >> FPV_LOCAL_SHIFT) - 1;
    return index < program->locals->len ? &g_array_index(program->locals, FpvLocalVariable, index) : NULL;
}

/* Where the byte at a local address is stored for a thread; SIZE_MAX outside every variable. */
size_t fpv_program_local_offset(const FpvProgram *program, uint64_t address);

/* Gives a variable the next free storage. */
void fpv_program_store_local(FpvProgram *program, FpvLocalVariable *variable);

static inline bool fpv_is_register(FpvOperand operand)
{
    return operand.kind == FPV_OPERAND_REGISTER;
}

static inline bool fpv_is_immediate(FpvOperand operand)
{
    return operand.kind == FPV_OPERAND_IMMEDIATE;
}

static inline bool fpv_same_operand(FpvOperand a, FpvOperand b)
{
    return a.kind == b.kind && a.value == b.value && a.bits == b.bits && a.negated == b.negated;
}

static inline bool fpv_is_guarded(const FpvInstruction *instruction)
{
    return instruction->guard.kind != FPV_OPERAND_NONE;
}

static inline bool fpv_has_float_type(const FpvInstruction *instruction)
{
    return fpv_types[instruction->type].is_float || fpv_types[instruction->source_type].is_float;
}

/* A read that may see what another thread writes meanwhile, without a race. */
static inline bool fpv_is_poll(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_LD
               ? instruction->order != FPV_ORDER_WEAK
               : instruction->opcode == FPV_OP_ATOM &&
                     (instruction->destination_count || instruction->variant == FPV_ATOMIC_CAS);
}

/* One by which threads can meet in memory without a race: an atomic, a flag or an mbarrier. */
static inline bool fpv_is_strong_access(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    return opcode == FPV_OP_ATOM || opcode == FPV_OP_MBARRIER ||
           ((opcode == FPV_OP_LD || opcode == FPV_OP_ST || opcode == FPV_OP_BULK_COPY) &&
            instruction->order != FPV_ORDER_WEAK);
}

/* An atomic whose result may depend on the schedule through rounding. */
static inline bool fpv_is_rounding_atomic(const FpvInstruction *instruction)
{
    if (instruction->opcode == FPV_OP_BULK_COPY) /* a tensor's type may be any */
        return instruction->variant == FPV_ATOMIC_ADD &&
               (fpv_types[instruction->type].is_float || instruction->source_count > FPV_BULK_COORDINATES);
    return instruction->opcode == FPV_OP_ATOM &&
           (instruction->variant == FPV_ATOMIC_CAS ||
            (instruction->variant == FPV_ATOMIC_ADD && fpv_types[instruction->type].is_float));
}

static inline bool fpv_is_approximate(const FpvInstruction *instruction)
{
    return instruction->modifiers & (FPV_MOD_APPROX | FPV_MOD_FULL);
}

/* For ld and st. */
static inline unsigned fpv_element_count(const FpvInstruction *access)
{
    return access->opcode == FPV_OP_LD ? access->destination_count : access->source_count - 1;
}

static inline size_t fpv_element_bytes(const FpvInstruction *access)
{
    return fpv_types[access->type].size_bytes * (access->modifiers & FPV_MOD_PACKED ? 2 : 1);
}

/* Of every function. `break` leaves only the function in hand. */
#define FPV_EACH_INSTRUCTION(instruction, program)                                                           \
    FPV_EACH(const FpvFunction, instruction##_function, (program)->functions)                                \
        FPV_EACH_IN(FpvInstruction, instruction, instruction##_function->code)

static inline bool fpv_program_has(const FpvProgram *program, bool (*is_wanted)(const FpvInstruction *))
{
    FPV_EACH_INSTRUCTION(instruction, program)
        if (is_wanted(instruction))
            return true;
    return false;
}

static inline FpvInstruction *fpv_code_at(const GArray *code, unsigned index)
{
    return &g_array_index(code, FpvInstruction, index);
}

static inline uint64_t fpv_low_bits(uint64_t value, unsigned bits)
{
    return bits >= 64 ? value : value & ((UINT64_C(1) << bits) - 1);
}

/* The low `bits` of `value`, extended to 64 with their sign or with zeros. */
static inline uint64_t fpv_extend(uint64_t value, unsigned bits, bool is_signed)
{
    const uint64_t sign = is_signed ? UINT64_C(1) << (bits - 1) : 0;
    return (fpv_low_bits(value, bits) ^ sign) - sign;
}

static inline FpvOperand fpv_immediate(uint64_t value, unsigned bits)
{
    return (FpvOperand){ FPV_OPERAND_IMMEDIATE, bits, false, fpv_low_bits(value, bits) };
}

static inline FpvOperand fpv_word(uint64_t value)
{
    return fpv_immediate(value, 32);
}

static inline FpvOperand fpv_float_immediate(FpvType type, double value)
{
    return fpv_immediate(fpv_float_from_double(type, value, FPV_ROUND_NEAREST), fpv_type_bits(type));
}
