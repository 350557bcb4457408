#include "ptxas/encoding.h"
#include "ptxas/writers.h"

/* There is no HFMA2.MMA from sm_100 on, and sm_120 gives its opcode to an integer add. */
enum { FIRST_TARGET_WITHOUT_MMA = 100 };

static bool has_register_addend(FpvSassFields fields)
{
    return fields.form == FORM_REGISTERS || fields.form == FORM_IMMEDIATE_B ||
           fields.form == FORM_CONSTANT_B || fields.form == FORM_UNIFORM_B;
}

static bool is_half(FpvSassFields fields)
{
    return fields.opcode == HADD2 || fields.opcode == HMUL2 || fields.opcode == HFMA2 ||
           fields.opcode == HFMA2_MMA;
}

static bool is_pair(FpvSassFields fields)
{
    return is_half(fields) && (fields.opcode == HFMA2_MMA || !fields.is_a_one_half);
}

static FpvSassLine classify_add(FpvSassFields fields, unsigned second_register)
{
    bool adds_zero =
        fields.a == ZERO_REGISTER || (fields.form == FORM_REGISTERS && second_register == ZERO_REGISTER);
    return (FpvSassLine){ .adds = !adds_zero, .zero_adds = adds_zero };
}

static FpvSassLine classify_f32_multiply(FpvSassFields fields)
{
    enum { TWO_TO_24 = 0x4b800000, QUARTER = 0x3e800000 };
    bool rescales =
        fields.form == FORM_IMMEDIATE_B && (fields.immediate == TWO_TO_24 || fields.immediate == QUARTER);
    return (FpvSassLine){ .multiplies = !rescales,
                          .rescalings = rescales,
                          .scaled_multiplies = fields.scale != UNSCALED,
                          .scaled_flushes = fields.scale != UNSCALED && fields.flushes };
}

/* HFMA2 also serves to load a constant, to add, and to multiply. */
static FpvSassLine classify_half_fma(FpvSassFields fields)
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

static FpvSassLine classify(FpvSassFields fields)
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

static int find_addend_line(const FpvSass *sass, unsigned fma)
{
    const FpvSassFields fields = fpv_sass_fields_at(sass, fma);
    FpvSassRead read = fpv_sass_read_by(sass, fma, has_register_addend(fields) ? fields.c : ZERO_REGISTER);
    FpvWriter kind = FPV_WRITER_COPIES;
    while (kind == FPV_WRITER_COPIES)
        kind = fpv_sass_step_back(sass, &read);
    const FpvSassFields writer = fpv_sass_fields_at(sass, read.index);
    if (kind != FPV_WRITER_MAKES || !fpv_sass_line_arithmetic(classify(writer)))
        return 0;
    return is_pair(fields) || !is_pair(writer) ? fpv_sass_at(sass, read.index)->ptx_line : 0;
}

/* What several instructions agree on, or 0. */
static int agreed_line(int so_far, unsigned count_so_far, int line, unsigned count)
{
    return count == 0 ? so_far : count_so_far == 0 || so_far == line ? line : 0;
}

void fpv_sass_line_merge(FpvSassLine *total, FpvSassLine line)
{
    total->addend_line = agreed_line(total->addend_line, total->fmas, line.addend_line, line.fmas);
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
    total->scaled_flushes += line.scaled_flushes;
}

static FpvSassLine look_up(const FpvSass *sass, int key)
{
    const FpvSassLine *line = sass ? g_hash_table_lookup(sass->lines, GINT_TO_POINTER(key)) : NULL;
    return line ? *line : (FpvSassLine){ 0 };
}

static void add_instruction(FpvSass *sass, unsigned index)
{
    const int ptx_line = fpv_sass_at(sass, index)->ptx_line;
    sass->next_of_line[index] = fpv_sass_first_of_line(sass, ptx_line);
    g_hash_table_insert(sass->first_of_line, GINT_TO_POINTER(ptx_line), GUINT_TO_POINTER(index + 1));
    const FpvSassFields fields = fpv_sass_fields_at(sass, index);
    FpvSassLine found = classify(fields);
    const bool is_unflushed_comparison = fields.opcode == FSETP && !fields.flushes;
    sass->traits.has_unflushed_comparisons |=
        is_unflushed_comparison && (fields.a_modifier || fields.b_modifier);
    sass->traits.has_unflushed_combinations |= is_unflushed_comparison && fields.predicate != ALWAYS;
    sass->traits.has_packed_multiplies |= is_pair(fields) && found.multiplies;
    sass->traits.has_packed_fmas |= is_pair(fields) && found.fmas;
    sass->traits.has_scalar_half_fmas |= is_half(fields) && !is_pair(fields) && found.fmas;
    if (fpv_sass_line_is_empty(found))
        return;
    int key = is_pair(fields) ? -ptx_line : ptx_line;
    found.flushes =
        (fields.opcode == FADD || fields.opcode == FMUL || fields.opcode == FFMA) && fields.flushes;
    found.half_negations = is_half(fields) && fields.negates_one_half;
    found.addend_line = found.fmas ? find_addend_line(sass, index) : 0;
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
        if (fpv_sass_fields(&code[i]).opcode == HFMA2_MMA)
            code[i].low |= NO_OPCODE;
    FpvSass *sass = g_new0(FpvSass, 1);
    sass->target = target;
    sass->code = g_steal_pointer(&table);
    sass->jumps = fpv_sass_find_jumps(sass);
    sass->next_of_line = g_new0(unsigned, sass->code->len);
    sass->first_of_line = g_hash_table_new(NULL, NULL);
    sass->lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned i = sass->code->len; i-- > 0;)
        if (code[i].ptx_line)
            add_instruction(sass, i);
    return sass;
}

void fpv_sass_free(FpvSass *sass)
{
    g_array_unref(sass->code);
    g_free(sass->jumps);
    g_free(sass->next_of_line);
    g_hash_table_unref(sass->first_of_line);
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

bool fpv_sass_line_loads(const FpvSass *sass, int ptx_line)
{
    for (unsigned index = fpv_sass_first_of_line(sass, ptx_line); index != FPV_SASS_END;
         index = sass->next_of_line[index]) {
        const unsigned opcode = fpv_sass_fields_at(sass, index).opcode;
        if (opcode >= LD && opcode <= LDS)
            return true;
    }
    return false;
}
