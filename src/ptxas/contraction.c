#include "ptxas/contraction.h"

#include "ir/emit.h"
#include "ptxas/values.h"

#include <inttypes.h>

/* The fmas that the source asks for, as inside expf, are in both builds with the same constants, though not
 * always in the same order. So they are matched by line, type, rounding and constants. */
static char *fma_key(const FpvInstruction *fma, const FpvFacts *facts)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%s:%d %d %d", fma->place.file ? fma->place.file : "", fma->place.line, fma->type,
                    fma->rounding);
    uint64_t bits[FPV_TRACED_SOURCES];
    for (unsigned s = 0; s < FPV_TRACED_SOURCES; s++)
        bits[s] = facts->sources[s].has_bits ? facts->sources[s].bits : 0;
    g_string_append_printf(key, " %" PRIx64 " %" PRIx64, bits[0] ^ bits[1], bits[2]); /* factors may swap */
    return g_string_free(key, false);
}

/* Key -> GPtrArray of the program's fmas that are not known to be fused, in order. */
static GHashTable *group_fmas(const FpvProgram *program)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autofree unsigned *write_counts = fpv_count_writes(program);
    FPV_EACH(const FpvFunction, function, program->functions) {
        const GArray *code = function->code;
        g_autofree FpvFacts *facts = fpv_trace_values(code, write_counts, NULL);
        for (unsigned i = 0; i < code->len; i++) {
            FpvInstruction *fma = fpv_code_at(code, i);
            if (fma->opcode != FPV_OP_FMA || fma->modifiers & FPV_MOD_FUSED)
                continue;
            g_autofree char *key = fma_key(fma, &facts[i]);
            if (!g_hash_table_contains(groups, key))
                g_hash_table_insert(groups, g_strdup(key), g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(groups, key), fma);
        }
    }
    return groups;
}

void fpv_contraction_mark(FpvProgram *program, const FpvProgram *baseline)
{
    g_autoptr(GHashTable) groups = group_fmas(program), asked_for = group_fmas(baseline);
    GHashTableIter each;
    g_hash_table_iter_init(&each, groups);
    for (void *key, *group; g_hash_table_iter_next(&each, &key, &group);) {
        const GPtrArray *fmas = group, *counterparts = g_hash_table_lookup(asked_for, key);
        /* Where a line has both kinds, a call's result usually feeds the contracted sum, which comes last. */
        for (unsigned i = counterparts ? counterparts->len : 0; i < fmas->len; i++)
            ((FpvInstruction *)fmas->pdata[i])->modifiers |= FPV_MOD_FUSED;
    }
}

static void emit_unfused(FpvEmitter *emitter)
{
    const FpvInstruction *fma = emitter->original;
    FpvOperand a = fma->sources[0], b = fma->sources[1], c = fma->sources[2];
    bool subtracts_product = a.negated != b.negated, subtracts_addend = c.negated;
    a.negated = b.negated = c.negated = false;
    FpvOperand product = fpv_emitter_temporary(emitter);
    FPV_EMIT_LIKE(emitter, FPV_OP_MUL, product, a, b)->modifiers |= FPV_MOD_ROUNDED;
    if (subtracts_product) {
        FpvOperand positive = product;
        product = fpv_emitter_temporary(emitter);
        FPV_EMIT_LIKE(emitter, FPV_OP_NEG, product, positive);
    }
    FPV_EMIT_LIKE(emitter, subtracts_addend ? FPV_OP_SUB : FPV_OP_ADD, fma->destinations[0], product, c)
        ->modifiers = (fma->modifiers & ~FPV_MOD_FUSED) | FPV_MOD_ROUNDED;
}

typedef struct {
    const FpvPlace *at;
    size_t count;
} Places;

static void undo_at(FpvEmitter *emitter, const void *context)
{
    const Places *places = context;
    const FpvInstruction *instruction = emitter->original;
    bool is_chosen = false;
    for (size_t i = 0; instruction->modifiers & FPV_MOD_FUSED && i < places->count; i++)
        is_chosen |= fpv_same_place(places->at[i], instruction->place);
    if (is_chosen)
        emit_unfused(emitter);
    else
        fpv_emit_original(emitter);
}

void fpv_contraction_undo(FpvProgram *program, const FpvPlace *places, size_t place_count)
{
    fpv_emit_anew(program, undo_at, &(Places){ places, place_count });
}
