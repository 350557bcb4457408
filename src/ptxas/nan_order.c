/* f64 arithmetic passes one of its NaN operands on, chosen by its position, and ptxas may swap two. */
#include "ptxas/encoding.h"
#include "ptxas/nans.h"

enum { MAY_BE_KEPT = FPV_FITS_FIRST, MAY_BE_SWAPPED = FPV_FITS_SECOND };

typedef struct {
    const FpvLineage *lineage;
    const FpvSass *sass;
    unsigned opcode;
    const FpvFacts *pair; /* whose first two sources are in question */
    unsigned seen;        /* machine instructions with that opcode */
    unsigned orders;      /* that any of them may have */
} OrderSearch;

/* A value's high word is followed, since some instructions make only that. */
static unsigned match_operand(const OrderSearch *search, unsigned index, unsigned number, bool is_second)
{
    const FpvOperand *sources = search->pair->instruction->sources;
    if (number == ZERO_REGISTER)
        return FPV_FITS_EITHER;
    const unsigned fits =
        fpv_lineage_match(search->lineage, fpv_sass_read_by(search->sass, index, number + 1),
                          sources[is_second], sources[!is_second]);
    /* A constant is loaded on any line. */
    const bool has_constant = search->pair->sources[0].is_constant || search->pair->sources[1].is_constant;
    return fits == 0 && has_constant ? FPV_FITS_EITHER : fits;
}

/* ZERO_REGISTER if it is in none. */
static unsigned second_register(FpvSassFields fields)
{
    if (fields.form == FORM_REGISTERS)
        return fields.opcode == DADD ? fields.c : fields.b;
    const bool is_addend_elsewhere = fields.form < FORM_IMMEDIATE_B || fields.form > FORM_UNIFORM_B;
    return fields.opcode == DFMA && is_addend_elsewhere ? fields.c : ZERO_REGISTER;
}

static void search_line(OrderSearch *search, int ptx_line)
{
    for (unsigned index = fpv_sass_first_of_line(search->sass, ptx_line); index != FPV_SASS_END;
         index = search->sass->next_of_line[index]) {
        const FpvSassFields fields = fpv_sass_fields_at(search->sass, index);
        if (fields.opcode != search->opcode || fpv_sass_is_f64_sign(fields))
            continue;
        const FpvTracedValue *sources = search->pair->sources;
        const unsigned orders = sources[0].number && sources[0].number == sources[1].number
                                    ? MAY_BE_KEPT
                                    : match_operand(search, index, fields.a, false) &
                                          match_operand(search, index, second_register(fields), true);
        search->orders |= orders ? orders : MAY_BE_KEPT | MAY_BE_SWAPPED;
        search->seen++;
    }
}

FpvOperandOrder fpv_find_operand_order(const FpvLineage *lineage, const FpvSass *sass, const FpvFacts *facts,
                                       const FpvFacts *product)
{
    enum { MOST_REPEATS = 16 };
    const FpvOpcode opcode = facts->instruction->opcode;
    OrderSearch search = { lineage, sass,
                           .opcode = product || opcode == FPV_OP_FMA ? DFMA
                                     : opcode == FPV_OP_MUL          ? DMUL
                                                                     : DADD,
                           .pair = product ? product : facts };
    search_line(&search, facts->instruction->ptx_line);
    const FpvFacts *repeat = search.seen ? NULL : facts->leader;
    for (unsigned count = 0; repeat; repeat = fpv_lineage_repeat(lineage, repeat)) {
        if (++count > MOST_REPEATS)
            return FPV_OPERANDS_UNKNOWN;
        search_line(&search, repeat->instruction->ptx_line);
    }
    return search.orders == MAY_BE_KEPT      ? FPV_OPERANDS_KEPT
           : search.orders == MAY_BE_SWAPPED ? FPV_OPERANDS_SWAPPED
                                             : FPV_OPERANDS_UNKNOWN;
}
