/* Which product, if any, ptxas fused into an add or a sub. */
#include "ptxas/changes.h"

#include "num/float.h"

#include <math.h>

static const char mixed[] = "ptxas fused it in only some of its unrolled copies";
static const char hidden_product[] = "ptxas fused it with a product that could not be traced";
static const char either_product[] = "ptxas fused it with one of two products, and does not tell which";
static const char untold[] = "ptxas does not tell whether it fused it";

typedef struct {
    const FpvInstruction *add;
    const FpvTracedValue *sources;
    FpvSassLine machine;
    FpvSassTraits traits;
} AbsorbingAdd;

static bool is_half(const FpvInstruction *instruction)
{
    return fpv_types[instruction->type].size_bytes == 2;
}

/* Whether ptxas may have paired it with another, which leaves its line empty. */
static bool may_be_paired(const FpvInstruction *instruction)
{
    return is_half(instruction) && !(instruction->modifiers & FPV_MOD_PACKED);
}

/* ptxas fuses only what has no rounding suffix, and agrees on .ftz. It rounds a product of f32 or f64
 * constants. */
static bool is_product(const AbsorbingAdd *sum, int source)
{
    const FpvTracedValue *value = &sum->sources[source];
    if (!value->origin || (value->is_constant && !is_half(sum->add)) || sum->add->modifiers & FPV_MOD_ROUNDED)
        return false;
    const FpvInstruction *product = value->origin->instruction;
    return (product->opcode == FPV_OP_MUL || fpv_is_approximate_product(product)) &&
           product->type == sum->add->type && !(product->modifiers & (FPV_MOD_ROUNDED | FPV_MOD_SAT)) &&
           !((product->modifiers ^ sum->add->modifiers) & (FPV_MOD_FTZ | FPV_MOD_PACKED));
}

/* Whether ptxas could know an operand to be a product where we do not: it unrolls loops, promotes stack
 * slots, and decides some selections. */
static bool may_hide_product(const AbsorbingAdd *sum, int source)
{
    const FpvTracedValue *value = &sum->sources[source];
    if (!value->origin)
        return !value->is_constant;
    const FpvInstruction *origin = value->origin->instruction;
    switch (origin->opcode) {
    case FPV_OP_LD: return origin->space == FPV_SPACE_LOCAL || origin->space == FPV_SPACE_GENERIC;
    case FPV_OP_SELP:
    case FPV_OP_PACK:
    case FPV_OP_UNPACK: return true;
    default: return false;
    }
}

bool fpv_product_survives(const FpvFacts *product, FpvSassTraits traits)
{
    const FpvInstruction *instruction = product->instruction;
    FpvSassLine machine = product->machine;
    if ((may_be_paired(instruction) && traits.has_packed_multiplies) || fpv_find_scaling(product).factor != 0)
        return true;
    switch (instruction->opcode) {
    case FPV_OP_RCP: return machine.multiplies > machine.approximations; /* one scales the operand */
    case FPV_OP_DIV: return machine.multiplies + machine.adds > 0;
    default: return fpv_sass_line_arithmetic(machine) > 0;
    }
}

static bool survives(const AbsorbingAdd *sum, int source)
{
    return fpv_product_survives(sum->sources[source].origin, sum->traits);
}

static bool is_addend(const AbsorbingAdd *sum, int source)
{
    const FpvFacts *origin = sum->sources[source].origin;
    return origin && sum->machine.addend_line == origin->instruction->ptx_line;
}

static FpvAbsorption find_fused_product(const AbsorbingAdd *sum)
{
    if (is_product(sum, 0) && is_product(sum, 1)) {
        if (is_addend(sum, 0) != is_addend(sum, 1))
            return (FpvAbsorption){ is_addend(sum, 0), NULL };
        if (survives(sum, 0) != survives(sum, 1))
            return (FpvAbsorption){ survives(sum, 0), NULL };
        return (FpvAbsorption){ 0, either_product };
    }
    int source = is_product(sum, 1);
    if (!is_product(sum, source) || is_addend(sum, source))
        return (FpvAbsorption){ FPV_NOT_FUSED, hidden_product };
    return (FpvAbsorption){ source,
                            survives(sum, source) && may_hide_product(sum, !source) ? either_product : NULL };
}

/* The line left no arithmetic: it was merged with another, or was never needed. */
static FpvAbsorption guess(const AbsorbingAdd *sum)
{
    if (may_be_paired(sum->add) && !sum->traits.has_packed_fmas && !sum->traits.has_scalar_half_fmas)
        return (FpvAbsorption){ FPV_NOT_FUSED, NULL };
    for (int source = 0; source < 2; source++)
        if (is_product(sum, source) && !survives(sum, source))
            return (FpvAbsorption){ source, untold };
    return (FpvAbsorption){ FPV_NOT_FUSED, is_product(sum, 0) || is_product(sum, 1) ? untold : NULL };
}

/* Dividing one by something leaves no multiply. */
static bool is_reciprocal(const AbsorbingAdd *sum, int source)
{
    const FpvFacts *origin = sum->sources[source].origin;
    const FpvTracedValue *dividend = &origin->sources[0];
    return origin->instruction->opcode == FPV_OP_DIV && dividend->has_bits &&
           fabs(fpv_float_to_double(FPV_F32, dividend->bits)) == 1;
}

/* The line is a plain add, so its products must be there too. They are not where x - 2 * x became -x. */
static FpvAbsorption check_unfused(const AbsorbingAdd *sum)
{
    for (int source = 0; source < 2; source++)
        if (is_product(sum, source) && !survives(sum, source) && !is_reciprocal(sum, source))
            return (FpvAbsorption){ source, untold };
    return (FpvAbsorption){ FPV_NOT_FUSED, NULL };
}

FpvAbsorption fpv_find_absorption(const FpvFacts *add, FpvSassTraits traits)
{
    AbsorbingAdd sum = { add->instruction, add->sources, add->machine, traits };
    if (sum.machine.fmas == 0)
        return sum.machine.adds + sum.machine.zero_adds ? check_unfused(&sum) : guess(&sum);
    FpvAbsorption absorption = find_fused_product(&sum);

    if (sum.machine.adds)
        absorption.doubt = mixed;
    return absorption;
}
