#include "explain/code.h"

bool fpv_is_float_work(const FpvInstruction *instruction)
{
    return fpv_op_has(instruction->opcode, FPV_COMPUTES) && fpv_has_float_type(instruction);
}

/* A header's converter is one conversion to the exact run, and integer code to a build. */
bool fpv_is_library_call(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_LIBRARY ||
           (instruction->opcode == FPV_OP_CVT && g_str_has_prefix(instruction->spelling, "__nv_"));
}

static int compare_places(const void *a, const void *b)
{
    return fpv_compare_places(*(const FpvPlace *)a, *(const FpvPlace *)b);
}

GArray *fpv_code_places(const GPtrArray *programs, FpvInstructionTest test)
{
    GArray *places = g_array_new(false, false, sizeof(FpvPlace));
    FPV_EACH_IN_CODE(instruction, programs)
        if (test(instruction))
            g_array_append_val(places, instruction->place);
    g_array_sort(places, compare_places);
    unsigned kept = 0;
    for (unsigned i = 0; i < places->len; i++)
        if (kept == 0 || !fpv_same_place(fpv_place_at(places, i), fpv_place_at(places, kept - 1)))
            g_array_index(places, FpvPlace, kept++) = fpv_place_at(places, i);
    return g_array_set_size(places, kept);
}

int fpv_places_find(const GArray *places, FpvPlace place)
{
    const FpvPlace *first = (const void *)places->data;
    const FpvPlace *found = first ? bsearch(&place, first, places->len, sizeof place, compare_places) : NULL;
    return found ? (int)(found - first) : -1;
}

/* A header's function has one PTX line, and takes the place of each call that it is inlined into. */
void *fpv_instruction_key(const FpvInstruction *instruction)
{
    return GSIZE_TO_POINTER((size_t)instruction->ptx_line * 0x100000001 + (size_t)instruction->place.line);
}

GHashTable *fpv_instruction_set_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

void fpv_instruction_set_add(GHashTable *set, const FpvInstruction *instruction)
{
    g_hash_table_add(set, fpv_instruction_key(instruction));
}

bool fpv_instruction_set_has(GHashTable *set, const FpvInstruction *instruction)
{
    return g_hash_table_contains(set, fpv_instruction_key(instruction));
}
