#include "ptxas/lineage.h"

enum { MOST_ANCESTORS = 128, MOST_COPIES = 256 };

struct FpvLineage {
    const FpvFacts *facts;
    unsigned count;
    const FpvSass *sass;
    GHashTable *writers; /* register -> GPtrArray of FpvFacts */
    GHashTable *lines;   /* PTX line -> the FpvFacts of its first instruction */
    const FpvFacts **repeats;
};

static const GPtrArray *writers_of(const FpvLineage *lineage, FpvOperand operand)
{
    return fpv_is_register(operand) ? g_hash_table_lookup(lineage->writers, GSIZE_TO_POINTER(operand.value))
                                    : NULL;
}

static void add_writer(FpvLineage *lineage, FpvOperand destination, const FpvFacts *writer)
{
    if (!fpv_is_register(destination))
        return;
    if (!writers_of(lineage, destination))
        g_hash_table_insert(lineage->writers, GSIZE_TO_POINTER(destination.value), g_ptr_array_new());
    g_ptr_array_add((GPtrArray *)writers_of(lineage, destination), (void *)writer);
}

FpvLineage *fpv_lineage_new(const FpvFacts *facts, unsigned count, const FpvSass *sass)
{
    FpvLineage lineage = { facts,
                           count,
                           sass,
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                           g_hash_table_new(NULL, NULL),
                           g_new0(const FpvFacts *, count) };
    for (unsigned i = count; i-- > 0;) {
        const FpvInstruction *instruction = facts[i].instruction;
        g_hash_table_insert(lineage.lines, GINT_TO_POINTER(instruction->ptx_line), (void *)&facts[i]);
        for (unsigned d = 0; d < instruction->destination_count; d++)
            add_writer(&lineage, instruction->destinations[d], &facts[i]);
        if (facts[i].leader != &facts[i]) {
            lineage.repeats[i] = lineage.repeats[facts[i].leader - facts];
            lineage.repeats[facts[i].leader - facts] = &facts[i];
        }
    }
    return g_memdup2(&lineage, sizeof lineage);
}

void fpv_lineage_free(FpvLineage *lineage)
{
    g_hash_table_unref(lineage->writers);
    g_hash_table_unref(lineage->lines);
    g_free(lineage->repeats);
    g_free(lineage);
}

const FpvFacts *fpv_lineage_line(const FpvLineage *lineage, int ptx_line)
{
    return g_hash_table_lookup(lineage->lines, GINT_TO_POINTER(ptx_line));
}

const FpvFacts *fpv_lineage_repeat(const FpvLineage *lineage, const FpvFacts *facts)
{
    return lineage->repeats[facts - lineage->facts];
}

const FpvFacts *fpv_lineage_only_writer(const FpvLineage *lineage, FpvOperand operand)
{
    const GPtrArray *writers = writers_of(lineage, operand);
    return writers && writers->len == 1 ? writers->pdata[0] : NULL;
}

/* The leaders of the instructions from which a value may come, by way of what passes it on. */
typedef struct {
    const FpvFacts *leaders[MOST_ANCESTORS];
    unsigned count;
} Ancestors;

/* Too many to list count as all. */
static bool includes(const Ancestors *ancestors, const FpvFacts *facts)
{
    for (unsigned i = 0; i < ancestors->count; i++)
        if (ancestors->leaders[i] == facts->leader)
            return true;
    return ancestors->count == MOST_ANCESTORS;
}

static void include(Ancestors *ancestors, const FpvFacts *facts)
{
    if (!includes(ancestors, facts))
        ancestors->leaders[ancestors->count++] = facts->leader;
}

static void include_writers(Ancestors *ancestors, const FpvLineage *lineage, FpvOperand operand)
{
    const GPtrArray *writers = writers_of(lineage, operand);
    for (unsigned i = 0; writers && i < writers->len && ancestors->count < MOST_ANCESTORS; i++)
        include(ancestors, writers->pdata[i]);
}

/* A call's results arrive by the moves that follow it. */
static void include_call(Ancestors *ancestors, const FpvLineage *lineage, const FpvFacts *move)
{
    while (move > lineage->facts && move->instruction->opcode == FPV_OP_MOV)
        move--;
    if (move->instruction->opcode == FPV_OP_CALL)
        include(ancestors, move);
}

static bool may_pass_on(const FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    return (fpv_op_has(instruction->opcode, FPV_PURE) && !fpv_op_has(instruction->opcode, FPV_COMPUTES)) ||
           instruction->opcode == FPV_OP_COPYSIGN || fpv_passed_source(facts) >= 0;
}

static void find_ancestors(Ancestors *ancestors, const FpvLineage *lineage, FpvOperand operand)
{
    ancestors->count = 0;
    include_writers(ancestors, lineage, operand);
    for (unsigned i = 0; i < ancestors->count; i++) {
        const FpvFacts *facts = ancestors->leaders[i];
        const FpvInstruction *instruction = facts->instruction;
        for (unsigned s = 0; may_pass_on(facts) && s < instruction->source_count; s++) {
            const FpvOperand source = instruction->sources[s];
            include_writers(ancestors, lineage, source);
            if (instruction->opcode == FPV_OP_MOV && fpv_is_register(source) && !writers_of(lineage, source))
                include_call(ancestors, lineage, facts);
        }
    }
}

static unsigned match_line(const FpvLineage *lineage, const Ancestors ancestors[2], int ptx_line)
{
    unsigned fits = 0;
    for (const FpvFacts *facts = fpv_lineage_line(lineage, ptx_line);
         facts && facts < lineage->facts + lineage->count && facts->instruction->ptx_line == ptx_line;
         facts++)
        fits |= includes(&ancestors[0], facts) * FPV_FITS_FIRST |
                includes(&ancestors[1], facts) * FPV_FITS_SECOND;
    return fits;
}

unsigned fpv_lineage_match(const FpvLineage *lineage, FpvSassRead read, FpvOperand first, FpvOperand second)
{
    Ancestors ancestors[2];
    find_ancestors(&ancestors[0], lineage, first);
    find_ancestors(&ancestors[1], lineage, second);
    for (unsigned copies = 0; copies < MOST_COPIES; copies++) {
        const FpvWriter writer = fpv_sass_step_back(lineage->sass, &read);
        if (writer == FPV_WRITER_UNKNOWN)
            break;
        const int line = fpv_sass_at(lineage->sass, read.index)->ptx_line;
        const unsigned fits = match_line(lineage, ancestors, line);
        if (writer == FPV_WRITER_MAKES)
            return fits;
        /* A copy that ptxas adds is credited to any line nearby, so only those of the PTX tell anything. */
        if (fits && fits != FPV_FITS_EITHER &&
            fpv_lineage_line(lineage, line)->instruction->opcode == FPV_OP_MOV)
            return fits;
    }
    return FPV_FITS_EITHER;
}
