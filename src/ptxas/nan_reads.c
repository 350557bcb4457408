/* ptxas makes a neg or an abs part of the instructions that read its result, where they can apply one. A
 * selection and a conversion to f64 then keep the payload of a NaN, which the neg or abs alone would replace.
 * This finds each such read in the machine code, and the source in the PTX that it stands for. */
#include "ir/settled.h"
#include "ptxas/encoding.h"
#include "ptxas/nans.h"

enum { LONGEST_CHAIN = 16 };

/* An operand as the machine code may have it: a register read with a neg or an abs. */
typedef struct {
    FpvOperand root;
    FpvSassModifier modifier;
    const FpvFacts *first_sign; /* the neg or abs of the root */
} SignedRead;

typedef struct {
    FpvNanReads *reads;
    FpvProgram *program;
    const FpvLineage *lineage;
    const FpvSass *sass;
    const unsigned *write_counts;
} ReadFinder;

static const FpvFacts *only_writer(const ReadFinder *finder, FpvOperand operand)
{
    const FpvFacts *writer = fpv_lineage_only_writer(finder->lineage, operand);
    return writer && finder->write_counts[operand.value] == 1 && !fpv_is_guarded(writer->instruction) ? writer
                                                                                                      : NULL;
}

/* The link before a register in a chain of copies and signs, or NULL. */
static const FpvFacts *chain_link(const ReadFinder *finder, FpvOperand operand, FpvType type)
{
    const FpvFacts *link = only_writer(finder, operand);
    if (!link || link->instruction->opcode == FPV_OP_MOV)
        return link && fpv_is_register(link->instruction->sources[0]) ? link : NULL;
    const FpvInstruction *instruction = link->instruction;
    return (instruction->opcode == FPV_OP_NEG || instruction->opcode == FPV_OP_ABS) &&
                   instruction->type == type && !(instruction->modifiers & FPV_MOD_PACKED)
               ? link
               : NULL;
}

static FpvType read_type(const FpvInstruction *reader)
{
    return reader->opcode == FPV_OP_CVT ? reader->source_type : FPV_F32;
}

static SignedRead signed_read(const ReadFinder *finder, const FpvInstruction *reader, unsigned source)
{
    SignedRead read = { .root = reader->sources[source] };
    const FpvFacts *link = chain_link(finder, read.root, read_type(reader));
    for (int length = 0; link && length < LONGEST_CHAIN; length++) {
        const FpvInstruction *instruction = link->instruction;
        if (instruction->opcode != FPV_OP_MOV) {
            if (!(read.modifier & FPV_READS_MAGNITUDE))
                read.modifier ^= instruction->opcode == FPV_OP_ABS ? FPV_READS_MAGNITUDE : FPV_READS_NEGATED;
            read.root = instruction->sources[0];
            read.first_sign = link;
        }
        link = chain_link(finder, instruction->sources[0], read_type(reader));
    }
    return read;
}

/* The machine instruction that would keep a NaN's payload for it, or NO_OPCODE. */
static unsigned keeping_opcode(const FpvInstruction *reader)
{
    if (reader->opcode == FPV_OP_SELP || reader->opcode == FPV_OP_SLCT)
        return reader->destinations[0].bits == 32 ? FSEL : NO_OPCODE;
    const bool widens = reader->opcode == FPV_OP_CVT && reader->type == FPV_F64 &&
                        reader->source_type != FPV_F64 && fpv_types[reader->source_type].is_float;
    return widens ? F2F_64 : NO_OPCODE;
}

static unsigned value_count(const FpvInstruction *reader)
{
    return reader->opcode == FPV_OP_CVT ? 1 : MIN(reader->source_count, 2);
}

static bool keeps_payload(FpvSassFields fields)
{
    return fields.opcode == FSEL || fields.opcode == UFSEL ||
           (fields.opcode == F2F_64 && fields.result_size == SIZE_64_BITS);
}

/* Of an instruction that keeps payloads: 0 for a, and 1 for b, which is a conversion's only one. */
static FpvSassModifier modifier_of(FpvSassFields fields, unsigned operand)
{
    const bool is_zero = operand ? fields.form == FORM_REGISTERS && fields.b == ZERO_REGISTER
                                 : fields.a == ZERO_REGISTER || fields.opcode == F2F_64;
    return is_zero ? FPV_READS_AS_IS : operand ? fields.b_modifier : fields.a_modifier;
}

/* The set of the reader's sources, of the first two, that an operand with a modifier may be. */
static unsigned match_operand(const ReadFinder *finder, const FpvInstruction *reader, unsigned index,
                              unsigned operand)
{
    const FpvSassFields fields = fpv_sass_fields_at(finder->sass, index);
    const unsigned number = !operand ? fields.a : fields.form == FORM_REGISTERS ? fields.b : ZERO_REGISTER;
    FpvOperand roots[2] = { FPV_NO_OPERAND, FPV_NO_OPERAND };
    unsigned candidates = 0;
    for (unsigned s = 0; s < value_count(reader); s++) {
        const SignedRead read = signed_read(finder, reader, s);
        roots[s] = read.root;
        candidates |= (read.modifier == modifier_of(fields, operand)) << s;
    }
    if (!candidates || fields.opcode == UFSEL)
        return 0;
    return candidates & fpv_lineage_match(finder->lineage, fpv_sass_read_by(finder->sass, index, number),
                                          roots[0], roots[1]);
}

enum { UNEXPLAINED = 4 };

/* The set of the reader's sources to which a machine instruction applies a neg or an abs, or UNEXPLAINED. */
static unsigned match_instruction(const ReadFinder *finder, const FpvInstruction *reader, unsigned index)
{
    const FpvSassFields fields = fpv_sass_fields_at(finder->sass, index);
    unsigned sources = 0, count = 0;
    for (unsigned operand = 0; operand < 2; operand++) {
        if (modifier_of(fields, operand) == FPV_READS_AS_IS)
            continue;
        const unsigned fits = reader ? match_operand(finder, reader, index, operand) : 0;
        sources |= fits ? fits : UNEXPLAINED;
        count++;
    }
    return sources & UNEXPLAINED || count != (sources & 1) + (sources >> 1) ? UNEXPLAINED : sources;
}

/* ptxas has not been seen to do a neg or an abs in this way, but it is the one that is left. */
static bool masks_signs(FpvSassFields fields)
{
    const uint32_t mask = fields.immediate & 1 ? ~fields.immediate : fields.immediate;
    return (fields.opcode == LOP3 || fields.opcode == ULOP3) && fields.form == FORM_IMMEDIATE_B &&
           (mask == 0x80000000 || mask == 0x80008000 || mask == 0x8000 || mask == 0xffff8000);
}

/* Whether the PTX on a line gives no reason for masks. */
static bool only_moves_floats(const FpvFacts *facts)
{
    const FpvOpcode opcode = facts ? facts->instruction->opcode : FPV_OP_MOV;
    return opcode == FPV_OP_MOV || opcode == FPV_OP_ST || opcode == FPV_OP_NEG || opcode == FPV_OP_ABS;
}

static FpvOperand lasting_root(const ReadFinder *finder, SignedRead read)
{
    if (!fpv_is_register(read.root) || finder->write_counts[read.root.value] == 1)
        return read.root;
    GHashTable *copies = finder->reads->copies;
    if (!g_hash_table_contains(copies, read.first_sign))
        g_hash_table_insert(
            copies, (void *)read.first_sign,
            GSIZE_TO_POINTER(fpv_program_new_register(finder->program, read.root.bits).value));
    return fpv_program_register(finder->program,
                                GPOINTER_TO_SIZE(g_hash_table_lookup(copies, read.first_sign)));
}

static void add_reader(const ReadFinder *finder, const FpvFacts *reader, unsigned sources)
{
    FpvKeptSource *kept = g_new0(FpvKeptSource, 2);
    for (unsigned s = 0; s < 2; s++) {
        if (!(sources >> s & 1))
            continue;
        const SignedRead read = signed_read(finder, reader->instruction, s);
        g_hash_table_add(finder->reads->signs, (void *)read.first_sign);
        kept[s] = (FpvKeptSource){ read.root, lasting_root(finder, read), read.modifier & FPV_READS_MAGNITUDE,
                                   read.modifier & FPV_READS_NEGATED };
    }
    g_hash_table_insert(finder->reads->readers, (void *)reader, kept);
}

static void read_line(const ReadFinder *finder, int ptx_line)
{
    const FpvFacts *facts = fpv_lineage_line(finder->lineage, ptx_line);
    const FpvInstruction *reader = facts ? facts->instruction : NULL;
    unsigned seen = 0, agreed = 0;
    for (unsigned index = fpv_sass_first_of_line(finder->sass, ptx_line); index != FPV_SASS_END;
         index = finder->sass->next_of_line[index]) {
        const FpvSassFields fields = fpv_sass_fields_at(finder->sass, index);
        finder->reads->has_masks |= masks_signs(fields) && only_moves_floats(facts);
        if (!keeps_payload(fields))
            continue;
        const unsigned sources = match_instruction(finder, reader, index);
        const bool is_own = reader && fields.opcode == keeping_opcode(reader);
        /* An approximation selects how to scale its operand, and then makes a NaN of its own. */
        const bool is_harmless = sources == 0 || (sources != UNEXPLAINED && fpv_is_approximate(reader));
        if (is_own)
            agreed = seen++ && sources != agreed ? UNEXPLAINED : sources;
        else
            finder->reads->has_unexplained |= !is_harmless;
    }
    /* Of unrolled copies, some may have become guarded adds. */
    if (agreed == UNEXPLAINED || (agreed && facts->machine.zero_adds))
        finder->reads->has_unexplained = true;
    else if (seen)
        add_reader(finder, facts, agreed);
}

static bool has_sign(const ReadFinder *finder, const FpvInstruction *reader)
{
    for (unsigned s = 0; keeping_opcode(reader) != NO_OPCODE && s < value_count(reader); s++)
        if (signed_read(finder, reader, s).modifier != FPV_READS_AS_IS)
            return true;
    return false;
}

/* A reader with no such instruction on its line may share that of another which reads the same value. */
static void find_shared_reads(const ReadFinder *finder, const FpvFacts *facts, unsigned count)
{
    GHashTable *readers = finder->reads->readers;
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    for (const FpvFacts *reader = facts; reader < facts + count; reader++) {
        const FpvKeptSource *kept = g_hash_table_lookup(readers, reader);
        for (unsigned s = 0; kept && s < 2; s++)
            if (kept[s].root.kind != FPV_OPERAND_NONE)
                g_hash_table_add(values, GUINT_TO_POINTER(reader->sources[s].number));
    }
    for (const FpvFacts *reader = facts; g_hash_table_size(values) && reader < facts + count; reader++) {
        if (g_hash_table_contains(readers, reader) || !has_sign(finder, reader->instruction))
            continue;
        for (unsigned s = 0; s < value_count(reader->instruction); s++)
            finder->reads->has_unexplained |=
                g_hash_table_contains(values, GUINT_TO_POINTER(reader->sources[s].number));
    }
}

/* A line between two of its instructions may have machine code too. */
static void read_function(const ReadFinder *finder, const FpvTracedFunction *function)
{
    int first = INT_MAX, last = 0;
    for (unsigned i = 0; i < function->count; i++) {
        const int line = function->facts[i].instruction->ptx_line;
        first = line ? MIN(first, line) : first;
        last = MAX(last, line);
    }
    for (int line = first; line <= last; line++)
        read_line(finder, line);
    find_shared_reads(finder, function->facts, function->count);
}

FpvNanReads *fpv_nan_reads_find(FpvProgram *program, const FpvTracedFunction *functions, const FpvSass *sass,
                                const unsigned *write_counts)
{
    FpvNanReads *reads = g_new0(FpvNanReads, 1);
    reads->readers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    reads->signs = g_hash_table_new(NULL, NULL);
    reads->copies = g_hash_table_new(NULL, NULL);
    for (unsigned f = 0; f < program->functions->len; f++)
        read_function(&(ReadFinder){ reads, program, functions[f].lineage, sass, write_counts },
                      &functions[f]);
    return reads;
}

void fpv_nan_reads_free(FpvNanReads *reads)
{
    g_hash_table_unref(reads->readers);
    g_hash_table_unref(reads->signs);
    g_hash_table_unref(reads->copies);
    g_free(reads);
}

/* A selection changes the sign bit of a NaN like any other, and a conversion leaves it. */
static FpvOperand emit_sign(FpvEmitter *emitter, FpvOpcode opcode, FpvOperand value)
{
    const FpvInstruction *reader = emitter->original;
    const FpvOperand result = FPV_EMIT_VALUE(emitter, opcode, read_type(reader), value);
    emitter->last->variant = reader->opcode == FPV_OP_CVT ? FPV_NAN_UNTOUCHED : FPV_NAN_AS_BITS;
    return result;
}

void fpv_emit_with_nan_reads(FpvEmitter *emitter, const FpvFacts *facts, const FpvNanReads *reads)
{
    void *copy;
    if (g_hash_table_lookup_extended(reads->copies, facts, NULL, &copy))
        FPV_EMIT_LIKE(emitter, FPV_OP_MOV, fpv_program_register(emitter->program, GPOINTER_TO_SIZE(copy)),
                      emitter->original->sources[0]);
    const FpvKeptSource *kept = g_hash_table_lookup(reads->readers, facts);
    FpvInstruction reader =
        kept ? fpv_program_copy_instruction(emitter->program, emitter->original) : *emitter->original;
    for (unsigned s = 0; kept && s < 2; s++) {
        if (kept[s].root.kind == FPV_OPERAND_NONE)
            continue;
        const FpvOperand root = kept[s].lasting_root;
        const FpvOperand value = kept[s].is_magnitude ? emit_sign(emitter, FPV_OP_ABS, root) : root;
        reader.sources[s] = kept[s].is_negated ? emit_sign(emitter, FPV_OP_NEG, value) : value;
    }
    fpv_emit_made(emitter, reader);
}
