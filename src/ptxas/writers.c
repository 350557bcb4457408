#include "ptxas/writers.h"

#include "ptxas/encoding.h"

enum { LONGEST_SEARCH = 1024, FIRST_TARGET_WITH_SPLIT_OFFSETS = 90 };

/* By the calling convention, a result starts at R4, and R16 is the first above it that a call preserves. */
enum { FIRST_RESULT_REGISTER = 4, FIRST_PRESERVED_REGISTER = 16 };

enum { WRITES_UNKNOWN = -1, WIDEST_RESULT_REGISTERS = 8 };

static int loaded_registers(const FpvMachineInstruction *load)
{
    enum { LOADS_64_BITS = 5, LOADS_128_BITS };
    const unsigned size = load->high >> 9 & 7;
    return size < LOADS_64_BITS ? 1 : size == LOADS_64_BITS ? 2 : size == LOADS_128_BITS ? 4 : WRITES_UNKNOWN;
}

/* How many registers from `d` on it writes. */
static int written_registers(const FpvMachineInstruction *instruction)
{
    const FpvSassFields fields = fpv_sass_fields(instruction);
    /* clang-format off */
    switch (fields.opcode) {
    case 0x04: case 0x0b: case 0x0c: case 0x1c: case 0x1f: case 0x2a: case 0x34: case 0x102: /* predicates */
    case 0x82 ... 0xca: case 0x1ac: case 0x1c3:                                       /* uniform registers */
    case 0x118: case 0x11a: case 0x11d: case 0x141: case 0x142: case 0x145: case 0x148: /* waits */
    case BRA: case EXIT: case RET: case 0x15c:
    case 0x185 ... 0x188: case 0x18e: case 0x192: case 0x1ab: case 0x1ae: case 0x1af: /* stores, fences */
        return 0;
    case 0x03: case 0x06 ... 0x0a: case 0x10 ... 0x14: case 0x16: case 0x17: case 0x19 ... 0x1b:
    case FMUL: case FADD: case FFMA: case IMAD: case 0x26: case 0x27: case HADD2 ... 0x33: case HFMA2_MMA:
    case 0x36: case 0x38: case 0x39: case 0x3e: case 0x40: case 0x45 ... 0x48:
    case 0x100: case 0x101: case F2F ... 0x109: case 0x119: case 0x189:
        return 1;
    case 0x05: case 0x25: case DMUL: case DADD: case DFMA:
        return 2;
    case MOV: return 1 + (instruction->high >> 16 & 1);
    case F2F_64 ... 0x113: return fields.result_size == SIZE_64_BITS ? 2 : 1;
    case LD ... LDS: return loaded_registers(instruction);
    default: return WRITES_UNKNOWN;
    }
    /* clang-format on */
}

typedef enum { LEAVES, WRITES, MAY_WRITE } Effect;

/* Of an instruction that is not listed above. */
static bool may_write(FpvSassFields fields, unsigned number)
{
    switch (fields.opcode) {
    case CALL_ABSOLUTE:
    case CALL_RELATIVE:
    case 0x160 ... 0x17f: return true;               /* a texture fetch has two destinations */
    case 0x1f0 ... 0x1f3: return number >= fields.d; /* wgmma */
    default: return number >= fields.d && number < fields.d + WIDEST_RESULT_REGISTERS;
    }
}

static Effect effect_on(const FpvMachineInstruction *instruction, unsigned number)
{
    const unsigned first = fpv_sass_fields(instruction).d;
    const int count = written_registers(instruction);
    if (count == WRITES_UNKNOWN)
        return may_write(fpv_sass_fields(instruction), number) ? MAY_WRITE : LEAVES;
    return number >= first && number < first + count ? WRITES : LEAVES;
}

/* Of a branch or a relative call. It is past the end of the code if it lies outside. */
static uint64_t target_of(const FpvSass *sass, unsigned index)
{
    const uint64_t low = fpv_sass_at(sass, index)->low;
    const int64_t upper = (int32_t)(low >> 32 & ~UINT64_C(3)) / 4;
    const int64_t words =
        sass->target < FIRST_TARGET_WITH_SPLIT_OFFSETS ? upper : upper * 256 + (int64_t)(low >> 16 & 0xff);
    return (uint64_t)(index + 1 + words / 4);
}

/* A routine ends at the first return that none of its branches passes. */
static Effect effect_of_routine(const FpvSass *sass, uint64_t start, unsigned number)
{
    uint64_t farthest = start;
    for (uint64_t at = start; at < sass->code->len && at - start < LONGEST_SEARCH; at++) {
        const unsigned opcode = fpv_sass_fields_at(sass, at).opcode;
        const Effect effect = effect_on(fpv_sass_at(sass, at), number);
        if (effect != LEAVES || (opcode == RET && at >= farthest))
            return effect;
        if (opcode == BRA)
            farthest = MAX(farthest, target_of(sass, at));
    }
    return MAY_WRITE;
}

static Effect effect_at(const FpvSass *sass, unsigned index, unsigned number)
{
    switch (fpv_sass_fields_at(sass, index).opcode) {
    case CALL_RELATIVE: return effect_of_routine(sass, target_of(sass, index), number);
    case CALL_ABSOLUTE:
        return number >= FIRST_RESULT_REGISTER && number < FIRST_PRESERVED_REGISTER ? WRITES : LEAVES;
    default: return effect_on(fpv_sass_at(sass, index), number);
    }
}

unsigned *fpv_sass_find_jumps(const FpvSass *sass)
{
    unsigned *jumps = g_new0(unsigned, sass->code->len);
    for (unsigned index = 0; index < sass->code->len; index++) {
        const uint64_t target = fpv_sass_fields_at(sass, index).opcode == BRA ? target_of(sass, index) : 0;
        if (target > index && target < sass->code->len)
            jumps[target] = index + 1;
    }
    return jumps;
}

/* One more than the index of an instruction that may run just before, or 0. */
static unsigned predecessor(const FpvSass *sass, unsigned index)
{
    if (index == 0)
        return 0;
    const FpvSassFields above = fpv_sass_fields_at(sass, index - 1);
    const bool jumps_away = above.opcode == BRA || above.opcode == EXIT || above.opcode == RET;
    return jumps_away && above.guard == ALWAYS && above.predicate == ALWAYS ? sass->jumps[index] : index;
}

/* The register from which an instruction copies, or ZERO_REGISTER. */
static unsigned copied_register(FpvSassFields fields)
{
    if (fields.form != FORM_REGISTERS)
        return ZERO_REGISTER;
    if (fields.opcode == MOV)
        return fields.b;
    const bool passes_c =
        (fields.opcode == IMAD && fields.a == ZERO_REGISTER) || fpv_sass_is_f64_sign(fields);
    return passes_c ? fields.c : ZERO_REGISTER;
}

FpvSassRead fpv_sass_read_by(const FpvSass *sass, unsigned index, unsigned number)
{
    return (FpvSassRead){ index, number, fpv_sass_fields_at(sass, index).guard };
}

FpvWriter fpv_sass_step_back(const FpvSass *sass, FpvSassRead *read)
{
    for (unsigned steps = 0; steps < LONGEST_SEARCH && read->number != ZERO_REGISTER; steps++) {
        const unsigned after = predecessor(sass, read->index);
        if (!after)
            break;
        read->index = after - 1;
        const FpvSassFields fields = fpv_sass_fields_at(sass, read->index);
        const Effect effect =
            fields.guard == (read->guard ^ INVERTED) ? LEAVES : effect_at(sass, read->index, read->number);
        if (effect == MAY_WRITE)
            break;
        if (effect == LEAVES)
            continue;
        const unsigned copied = copied_register(fields);
        if (copied == ZERO_REGISTER)
            return FPV_WRITER_MAKES;
        read->number += copied - fields.d;
        read->guard = fields.guard == ALWAYS ? read->guard : fields.guard;
        return FPV_WRITER_COPIES;
    }
    return FPV_WRITER_UNKNOWN;
}
