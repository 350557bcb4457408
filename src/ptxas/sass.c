#include "ptxas/sass.h"

/* The encoding is not documented. These fields were read off nvdisasm's listings. */
enum {
    MOV = 0x02,
    FSEL = 0x08,
    FSETP = 0x0b,
    FMUL = 0x20,
    FADD = 0x21,
    FFMA = 0x23,
    IMAD = 0x24,
    DMUL = 0x28,
    DADD = 0x29,
    DFMA = 0x2b,
    HADD2 = 0x30,
    HFMA2 = 0x31,
    HMUL2 = 0x32,
    HFMA2_MMA = 0x35,
    F2F = 0x104,
    MUFU = 0x108,
    F2F_64 = 0x110,
};

/* Which of the operands b and c of a * b + c are not registers. */
enum {
    FORM_REGISTERS = 1,
    FORM_IMMEDIATE_C,
    FORM_CONSTANT_C,
    FORM_IMMEDIATE_B,
    FORM_CONSTANT_B,
    FORM_UNIFORM_B
};

enum { ZERO_REGISTER = 255, UNSCALED = 4, LONGEST_SEARCH = 1024 };

typedef struct {
    unsigned opcode, form;
    unsigned d, a, b, c; /* registers */
    uint32_t immediate;
    unsigned scale;
    bool has_modifier;                                             /* a neg or an abs, on a or b */
    bool flushes;                                                  /* of the f32 instructions */
    bool negates_one_half, is_bfloat, is_c_negated, is_a_one_half; /* of the half-precision instructions */
} Fields;

/* There is no HFMA2.MMA from sm_100 on, and sm_120 gives its opcode to an integer add. */
enum { FIRST_TARGET_WITHOUT_MMA = 100, NO_OPCODE = 0x1ff };

static Fields fields_of(const FpvMachineInstruction *instruction)
{
    uint64_t low = instruction->low, high = instruction->high;
    return (Fields){ .opcode = low & 0x1ff,
                     .form = low >> 9 & 7,
                     .d = low >> 16 & 0xff,
                     .a = low >> 24 & 0xff,
                     .b = low >> 32 & 0xff,
                     .c = high & 0xff,
                     .immediate = low >> 32,
                     .scale = high >> 20 & 7,
                     .has_modifier = (high >> 8 & 3) || ((low >> 9 & 7) != FORM_IMMEDIATE_B && low >> 62),
                     .is_a_one_half = high >> 11 & 1,
                     .flushes = high >> 16 & 1,
                     .negates_one_half = high >> 22 & 1,
                     .is_c_negated = high >> 20 & 1,
                     .is_bfloat = high >> 21 & 1 };
}

static bool has_register_addend(Fields fields)
{
    return fields.form == FORM_REGISTERS || fields.form == FORM_IMMEDIATE_B ||
           fields.form == FORM_CONSTANT_B || fields.form == FORM_UNIFORM_B;
}

static bool is_half(Fields fields)
{
    return fields.opcode == HADD2 || fields.opcode == HMUL2 || fields.opcode == HFMA2 ||
           fields.opcode == HFMA2_MMA;
}

static bool is_pair(Fields fields)
{
    return is_half(fields) && (fields.opcode == HFMA2_MMA || !fields.is_a_one_half);
}

static FpvSassLine classify_add(Fields fields, unsigned second_register)
{
    bool adds_zero =
        fields.a == ZERO_REGISTER || (fields.form == FORM_REGISTERS && second_register == ZERO_REGISTER);
    return (FpvSassLine){ .adds = !adds_zero, .zero_adds = adds_zero };
}

static FpvSassLine classify_f32_multiply(Fields fields)
{
    enum { TWO_TO_24 = 0x4b800000, QUARTER = 0x3e800000 };
    bool rescales =
        fields.form == FORM_IMMEDIATE_B && (fields.immediate == TWO_TO_24 || fields.immediate == QUARTER);
    return (FpvSassLine){ .multiplies = !rescales,
                          .rescalings = rescales,
                          .scaled_multiplies = fields.scale != UNSCALED };
}

/* HFMA2 also serves to load a constant, to add, and to multiply. */
static FpvSassLine classify_half_fma(Fields fields)
{
    enum { HALF_ONES = 0x3c003c00, BFLOAT_ONES = 0x3f803f80, MAGNITUDES = 0x7fff7fff };
    if (fields.a == ZERO_REGISTER && fields.form == FORM_IMMEDIATE_C && fields.c == ZERO_REGISTER)
        return (FpvSassLine){ 0 };
    if (fields.a == ZERO_REGISTER)
        return (FpvSassLine){ .zero_adds = 1 };
    if (fields.form == FORM_IMMEDIATE_B &&
        (fields.immediate & MAGNITUDES) == (fields.is_bfloat ? BFLOAT_ONES : HALF_ONES))
        return (FpvSassLine){ .adds = fields.c != ZERO_REGISTER, .zero_adds = fields.c == ZERO_REGISTER };
    if (has_register_addend(fields) && fields.c == ZERO_REGISTER && fields.is_c_negated)
        return (FpvSassLine){ .multiplies = 1 };
    return (FpvSassLine){ .fmas = 1 };
}

static FpvSassLine classify(Fields fields)
{
    switch (fields.opcode) {
    case FADD:
    case HADD2: return classify_add(fields, fields.b);
    case DADD: return classify_add(fields, fields.c);
    case FMUL: return classify_f32_multiply(fields);
    case DMUL:
    case HMUL2: return (FpvSassLine){ .multiplies = 1 };
    case FFMA:
    case DFMA: return (FpvSassLine){ .fmas = 1 };
    case HFMA2:
    case HFMA2_MMA: return classify_half_fma(fields);
    case F2F: return (FpvSassLine){ .conversions = 1 };
    case MUFU: return (FpvSassLine){ .approximations = 1 };
    default: return (FpvSassLine){ 0 };
    }
}

/* The instruction that last wrote a register before `reader`, through copies, or NULL. One that writes no
 * register may seem to, and one that writes several is seen to write its first only. So the answer counts
 * only where it is one of a few that were expected. */
static const FpvMachineInstruction *find_writer(const FpvMachineInstruction *code, unsigned reader,
                                                unsigned wanted)
{
    for (unsigned back = 1; back <= MIN(reader, LONGEST_SEARCH); back++) {
        Fields earlier = fields_of(&code[reader - back]);
        if (earlier.d != wanted)
            continue;
        if (earlier.form == FORM_REGISTERS && earlier.opcode == MOV)
            wanted = earlier.b;
        else if (earlier.form == FORM_REGISTERS && earlier.opcode == IMAD && earlier.a == ZERO_REGISTER)
            wanted = earlier.c;
        else
            return &code[reader - back];
    }
    return NULL;
}

static int find_addend_line(const FpvMachineInstruction *code, unsigned fma)
{
    Fields fields = fields_of(&code[fma]);
    const FpvMachineInstruction *writer =
        has_register_addend(fields) ? find_writer(code, fma, fields.c) : NULL;
    if (!writer || !fpv_sass_line_arithmetic(classify(fields_of(writer))))
        return 0;
    return is_pair(fields) || !is_pair(fields_of(writer)) ? writer->ptx_line : 0;
}

static void find_operand_lines(int lines[2], const FpvMachineInstruction *code, unsigned index)
{
    Fields fields = fields_of(&code[index]);
    if (fields.form != FORM_REGISTERS ||
        (fields.opcode != DADD && fields.opcode != DMUL && fields.opcode != DFMA))
        return;
    const unsigned registers[] = { fields.a, fields.opcode == DADD ? fields.c : fields.b };
    for (int i = 0; i < 2; i++) {
        const FpvMachineInstruction *writer = find_writer(code, index, registers[i]);
        lines[i] = writer ? writer->ptx_line : 0;
    }
}

/* What several instructions agree on, or 0. */
static int agreed_line(int so_far, unsigned count_so_far, int line, unsigned count)
{
    return count == 0 ? so_far : count_so_far == 0 || so_far == line ? line : 0;
}

void fpv_sass_line_merge(FpvSassLine *total, FpvSassLine line)
{
    total->addend_line = agreed_line(total->addend_line, total->fmas, line.addend_line, line.fmas);
    for (int i = 0; i < 2; i++)
        total->operand_lines[i] = agreed_line(total->operand_lines[i], fpv_sass_line_arithmetic(*total),
                                              line.operand_lines[i], fpv_sass_line_arithmetic(line));
    total->adds += line.adds;
    total->zero_adds += line.zero_adds;
    total->multiplies += line.multiplies;
    total->rescalings += line.rescalings;
    total->fmas += line.fmas;
    total->conversions += line.conversions;
    total->flushes += line.flushes;
    total->half_negations += line.half_negations;
    total->approximations += line.approximations;
    total->scaled_multiplies += line.scaled_multiplies;
}

static FpvSassLine look_up(const FpvSass *sass, int key)
{
    const FpvSassLine *line = sass ? g_hash_table_lookup(sass->lines, GINT_TO_POINTER(key)) : NULL;
    return line ? *line : (FpvSassLine){ 0 };
}

static void add_instruction(FpvSass *sass, const FpvMachineInstruction *code, unsigned index)
{
    Fields fields = fields_of(&code[index]);
    FpvSassLine found = classify(fields);
    sass->traits.has_modified_moves |=
        (fields.opcode == FSEL || fields.opcode == F2F_64) && fields.has_modifier;
    sass->traits.has_unflushed_comparisons |=
        fields.opcode == FSETP && fields.has_modifier && !fields.flushes;
    sass->traits.has_packed_multiplies |= is_pair(fields) && found.multiplies;
    sass->traits.has_packed_fmas |= is_pair(fields) && found.fmas;
    sass->traits.has_scalar_half_fmas |= is_half(fields) && !is_pair(fields) && found.fmas;
    if (fpv_sass_line_is_empty(found))
        return;
    int key = is_pair(fields) ? -code[index].ptx_line : code[index].ptx_line;
    found.flushes =
        (fields.opcode == FADD || fields.opcode == FMUL || fields.opcode == FFMA) && fields.flushes;
    found.half_negations = is_half(fields) && fields.negates_one_half;
    found.addend_line = found.fmas ? find_addend_line(code, index) : 0;
    find_operand_lines(found.operand_lines, code, index);
    fpv_sass_line_merge(&found, look_up(sass, key));
    g_hash_table_insert(sass->lines, GINT_TO_POINTER(key), g_memdup2(&found, sizeof found));
}

FpvSass *fpv_sass_read(GBytes *cubin, const char *entry, int target)
{
    g_autoptr(GArray) table = fpv_line_table_read(cubin, entry);
    if (!table)
        return NULL;
    FpvMachineInstruction *code = &g_array_index(table, FpvMachineInstruction, 0);
    for (unsigned i = 0; target >= FIRST_TARGET_WITHOUT_MMA && i < table->len; i++)
        if (fields_of(&code[i]).opcode == HFMA2_MMA)
            code[i].low |= NO_OPCODE;
    FpvSass *sass = g_new0(FpvSass, 1);
    sass->lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned i = 0; i < table->len; i++)
        add_instruction(sass, code, i);
    return sass;
}

void fpv_sass_free(FpvSass *sass)
{
    g_hash_table_unref(sass->lines);
    g_free(sass);
}

FpvSassLine fpv_sass_line(const FpvSass *sass, int ptx_line, bool is_packed)
{
    FpvSassLine line = look_up(sass, ptx_line);
    if (is_packed)
        fpv_sass_line_merge(&line, look_up(sass, -ptx_line));
    return line;
}
