/* A NaN that is a constant of the kernel is made by no operation, so no trace leads to it. */
#include "explain/rules.h"

/* Moves are often untyped, and a small negative integer has the bits of a NaN too. */
static bool is_nan_constant(const FpvOperand *operand)
{
    if (operand->kind != FPV_OPERAND_IMMEDIATE || operand->bits < 16)
        return false;
    const FpvType type = operand->bits == 64 ? FPV_F64 : operand->bits == 32 ? FPV_F32 : FPV_F16;
    return fpv_float_classify(type, operand->value) == FPV_CLASS_NAN &&
           !(operand->value & fpv_float_sign_bit(type) && operand->value >> operand->bits / 2 & 1);
}

static bool uses_nan_constant(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    const bool moves = opcode == FPV_OP_MOV || opcode == FPV_OP_SELP || opcode == FPV_OP_ST;
    for (unsigned i = 0; (moves || fpv_is_float_work(instruction)) && i < instruction->source_count; i++)
        if (is_nan_constant(&instruction->sources[i]))
            return true;
    return false;
}

void fpv_find_constant_nans(FpvInquiry *inquiry, const FpvSubject *subject, GArray *open)
{
    g_autoptr(GArray) elements = fpv_elements_new();
    FPV_EACH_IN(FpvElement, element, open)
        if (fpv_is_own_nan(inquiry->verification, element->buffer, element->index))
            g_array_append_val(elements, *element);
    if (elements->len == 0)
        return;
    fpv_elements_remove(open, elements);
    g_autoptr(GArray) lines = fpv_code_places(subject->exact_programs, uses_nan_constant);
    FpvFinding *finding = fpv_inquiry_add_finding(
        inquiry, FPV_CAUSE_INVALID, lines->len == 1 ? fpv_place_at(lines, 0) : (FpvPlace){ 0 }, elements);
    if (!finding)
        return;
    g_autofree char *places = fpv_inquiry_places_text(inquiry, lines),
                    *where =
                        lines->len > 1 ? g_strdup_printf(" There are such constants at %s.", places) : NULL;
    finding->message =
        g_strconcat("A NaN that is a constant of the kernel reaches an output, and no NaN among the "
                    "inputs accounts for it.",
                    where, NULL);
    finding->remedy =
        g_strdup("If it marks what was never set, set that before it is read; if it stands for "
                 "a case with no answer, keep that case out of the inputs or give it a number.");
    fpv_inquiry_name_builds(inquiry, finding, subject->run->job, elements);
}
