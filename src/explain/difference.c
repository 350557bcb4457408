/* Builds that differ for more than their fusion. */
#include "explain/rules.h"

static bool is_inexact_by_flag(const FpvInstruction *instruction)
{
    return fpv_is_approximate(instruction) || instruction->modifiers & FPV_MOD_FTZ;
}

/* The lines with a kind of approximate or flushing instruction that the other build lacks there. */
static GArray *lines_of_own_arithmetic(const FpvSubject *subject, const FpvSubject *other)
{
    static const FpvInstructionTest tests[] = { fpv_is_approximate, is_inexact_by_flag };
    GArray *own = g_array_new(false, false, sizeof(FpvPlace));
    for (size_t i = 0; own->len == 0 && i < G_N_ELEMENTS(tests); i++) {
        g_autoptr(GArray) here = fpv_code_places(subject->programs, tests[i]),
                          there = fpv_code_places(other->programs, tests[i]);
        FPV_EACH_IN(FpvPlace, place, here)
            if (fpv_places_find(there, *place) < 0)
                g_array_append_val(own, *place);
    }
    return own;
}

static bool multiplies_float_matrices(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_MMA && fpv_has_float_type(instruction);
}

void fpv_note_other_difference(const FpvInquiry *inquiry, const FpvSubject *a, const FpvSubject *b)
{
    g_autoptr(GArray) products = fpv_code_places(a->programs, multiplies_float_matrices);
    if (products->len && a->run->binary->target != b->run->binary->target) {
        g_autofree char *lines = fpv_inquiry_places_text(inquiry, products);
        fpv_strings_add(
            inquiry->result->notes,
            "Fusion alone does not explain why %s and %s differ: each uses its own GPU's tensor cores at %s.",
            a->run->name, b->run->name, lines);
        return;
    }
    g_autoptr(GArray) of_a = lines_of_own_arithmetic(a, b), of_b = lines_of_own_arithmetic(b, a);
    const bool is_first = of_a->len > of_b->len;
    g_autofree char *places = fpv_inquiry_places_text(inquiry, is_first ? of_a : of_b);
    g_autofree char *hint = *places ? g_strdup_printf(": only %s approximates or flushes to zero at %s",
                                                      (is_first ? a : b)->run->name, places)
                                    : g_strdup("");
    fpv_strings_add(inquiry->result->notes, "Fusion alone does not explain why %s and %s differ%s.",
                    a->run->name, b->run->name, hint);
}
