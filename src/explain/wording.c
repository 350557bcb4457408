/* What a finding says about a suspect. */
#include "explain/suspect.h"

#include <math.h>

/* As in causes.def. NULL leaves the usual one. */
typedef struct {
    const char *message, *remedy;
} Wording;

static bool is_sum(const FpvWitness *seen)
{
    return fpv_real_op_adds(seen->op) || seen->opcode == FPV_OP_MMA;
}

static bool is_logarithm(const FpvWitness *seen)
{
    return seen->op == FPV_REAL_LOG || seen->op == FPV_REAL_LOG2 || seen->op == FPV_REAL_LOG10;
}

static const char scaling_remedy[] =
    "Scale the values by their largest magnitude before they are converted, in smaller groups if they differ "
    "widely; or use a type with a wider range. If the conversion is meant to lose them, name the line with "
    "--rounds.";

static bool converts_to_byte(const FpvWitness *seen)
{
    return seen->opcode == FPV_OP_CVT && fpv_types[seen->type].size_bytes == 1;
}

static Wording word_overflow(const FpvWitness *seen)
{
    if (seen->opcode == FPV_OP_CVT && !isinf(seen->computed))
        return (Wording){
            isnan(seen->computed)
                ? "A value is too large for {type}, which has no infinity, and becomes a NaN."
                : "A value is too large for {type}, and the conversion saturates at the largest one.",
            scaling_remedy
        };
    if (converts_to_byte(seen))
        return (Wording){ NULL, scaling_remedy };
    const bool divides = seen->op == FPV_REAL_DIV || seen->op == FPV_REAL_RCP || seen->op == FPV_REAL_RSQRT;
    if ((divides || is_logarithm(seen)) && seen->operands[seen->count - 1] == 0)
        return (Wording){ "An operand that rounding has made zero gives an infinity here.",
                          "Compute that operand in a form that does not cancel, or keep it away from zero." };
    if (seen->op == FPV_REAL_EXP || seen->op == FPV_REAL_EXP2 || seen->op == FPV_REAL_EXP10)
        return (Wording){
            NULL, "Subtract the largest argument before taking exponentials, or work with logarithms."
        };
    return (Wording){ 0 };
}

static Wording word_underflow(const FpvWitness *seen)
{
    if (strstr(seen->spelling, ".ftz") || seen->opcode == FPV_OP_ATOM)
        return (
            Wording){ "A value below the normal range of {type} is flushed to zero.",
                      seen->opcode == FPV_OP_ATOM
                          ? "Scale the terms up, since a float atomicAdd always flushes."
                          : "Scale the operands up first, or build without --use_fast_math and -ftz=true." };
    return (Wording){ seen->computed == 0
                          ? NULL
                          : "A result is too small for {type}, and loses bits as a subnormal.",
                      converts_to_byte(seen) ? scaling_remedy : NULL };
}

static Wording word_invalid(const FpvWitness *seen)
{
    for (unsigned i = 0; i < seen->count; i++)
        if (isinf(seen->operands[i]))
            return (Wording){
                NULL, "Treat the infinite operand as a case of its own, or use a large finite value."
            };
    return (Wording){ NULL, seen->op == FPV_REAL_DIV ? "Treat a zero divisor as a case of its own." : NULL };
}

static Wording word_flip(const FpvWitness *seen)
{
    if (seen->is_comparison)
        return (Wording){ 0 };
    return (Wording){ "Rounding carries a value across a whole number, so another one is selected.",
                      "Compute the value exactly or in integers; if either neighbour will do, name the lines "
                      "that round it with --rounds." };
}

static Wording word_cancellation(const FpvWitness *seen)
{
    if (!is_sum(seen))
        return (Wording){
            "{operation} depends on a small part of its argument, and so magnifies earlier rounding.",
            is_logarithm(seen) ? "Keep the argument's difference from 1, and use log1p."
                               : "Compute and reduce the argument in a wider type, or rearrange the formula."
        };
    if (seen->type == FPV_F64)
        return (Wording){ NULL,
                          "Rearrange the formula so that it takes the difference before anything rounds." };
    return (Wording){ 0 };
}

/* Errors of one sign add up in proportion to their number, and not to its square root. */
static const char chopping_remedy[] =
    "Round to nearest, as __float2bfloat16_rn does, since bits that are only cut off always err toward zero; "
    "or keep the wider type. If the rounding is meant, name the line with --rounds.";

static Wording word_accumulation(const FpvWitness *seen)
{
    if (seen->chops)
        return (Wording){
            "An integer operation cuts off the low bits of an {source_type} here, and the losses pile up.",
            chopping_remedy
        };
    if (seen->sum_precision)
        return (Wording){
            "These tensor cores keep only {sum_bits} of an f32's 24 bits in each partial sum of "
            "{source_type} products, and the losses pile up.",
            "Promote to f32 more often: start from zero after fewer instructions than now, or at each, and "
            "add the partial sums with ordinary adds. In Triton, lower max_num_imprecise_acc; in CUTLASS, "
            "use a schedule without FastAccum. To lose less within an instruction, widen the factors to f16."
        };
    if (seen->opcode == FPV_OP_MMA)
        return (Wording){
            "Tensor cores cut each partial sum short in {type}, and the losses pile up.",
            fpv_is_narrow_float(seen->type)
                ? "Use a float accumulator fragment."
                : "Start a fresh fragment every few steps, and add the fragments with ordinary adds."
        };
    if (!is_sum(seen) && seen->opcode != FPV_OP_CVT)
        return (Wording){ "Rounding piles up over a long chain of operations in {type}.",
                          "Compute each value afresh rather than from the last, or use a wider type." };
    if (fpv_types[seen->type].precision < fpv_types[FPV_F32].precision)
        return (Wording){ NULL, "Keep the sum in a float, sum in pairs, or compensate as Kahan does." };
    return (Wording){ NULL, seen->type == FPV_F64 ? "Sum in pairs, or compensate as Kahan does." : NULL };
}

static Wording word_truncation(const FpvWitness *seen)
{
    if (seen->chops)
        return (Wording){
            "An integer operation cuts off the low bits of an {source_type} here, and it is used further.",
            chopping_remedy
        };
    if (seen->type == FPV_TF32)
        return (Wording){ "Tensor cores take their factors as tf32, which keeps 11 of a float's 24 bits.",
                          "Split each factor into a high and a low tf32 and sum three products, or use plain "
                          "floats; if the rounding is meant, name the line with --rounds." };
    if (seen->opcode != FPV_OP_CVT)
        return (Wording){ "A value is computed in {type}, which has fewer bits than the output.", NULL };
    return (Wording){ 0 };
}

static Wording word_approximation(const FpvWitness *seen)
{
    if (seen->opcode != FPV_OP_TEX)
        return (Wording){ 0 };
    return (
        Wording){ "The texture filter rounds its coordinates, its weights to 256ths, and its result to the "
                  "precision of its texels or to 16 bits.",
                  "Interpolate in arithmetic from point samples at the texels' centres; if the rounding is "
                  "meant, name the line with --rounds." };
}

static Wording special_wording(const FpvSuspect *suspect, const FpvWitness *seen)
{
    if (suspect->is_library)
        return (Wording){ "A math function on this line is inaccurate for these arguments.",
                          "Call its double form, or keep away from its zeros and from large arguments." };
    switch (suspect->cause) {
    case FPV_CAUSE_OVERFLOW: return word_overflow(seen);
    case FPV_CAUSE_UNDERFLOW: return word_underflow(seen);
    case FPV_CAUSE_INVALID: return word_invalid(seen);
    case FPV_CAUSE_BRANCH_FLIP: return word_flip(seen);
    case FPV_CAUSE_CANCELLATION: return word_cancellation(seen);
    case FPV_CAUSE_ACCUMULATION: return word_accumulation(seen);
    case FPV_CAUSE_APPROXIMATION: return word_approximation(seen);
    case FPV_CAUSE_TRUNCATION: return word_truncation(seen);
    default: return (Wording){ 0 };
    }
}

static char *fill_in(const char *text, const FpvWitness *seen)
{
    GString *filled = g_string_new(text);
    g_autofree char *sum_bits = g_strdup_printf("%d", seen->sum_precision);
    g_string_replace(filled, "{sum_bits}", sum_bits, 0);
    g_string_replace(filled, "{type}", fpv_types[seen->type].name, 0);
    g_string_replace(filled, "{source_type}", fpv_types[seen->source_type].name, 0);
    g_string_replace(filled, "{operation}", seen->spelling ? fpv_witness_name(seen) : "It", 0);
    g_string_replace(filled, "{instruction}", seen->spelling ? seen->spelling : "here", 0);
    return g_string_free(filled, false);
}

static void add_consequence(const FpvInquiry *inquiry, FpvFinding *finding, FpvCause cause, FpvPlace place)
{
    g_autofree char *text = fpv_inquiry_place_text(inquiry, place);
    fpv_strings_add(finding->consequences, "%s at %s", fpv_cause_names[cause], text);
}

/* Only what leaves the range or is narrowed keeps its tag through later events. */
static void add_consequences(const FpvInquiry *inquiry, FpvFinding *finding, const FpvSuspect *suspect)
{
    const FpvTrace *trace = suspect->trace;
    FPV_EACH_IN(unsigned, site, suspect->magnifiers)
        add_consequence(inquiry, finding, FPV_CAUSE_CANCELLATION, fpv_place_at(trace->places, *site));
    if (!fpv_cause_has(suspect->cause, FPV_TRAIT_OUT_OF_RANGE | FPV_TRAIT_OF_FORMAT))
        return;
    for (unsigned site = 0; site < trace->places->len; site++) {
        for (FpvGradedOrigin origin = FPV_ORIGIN_CANCELLATION; origin < FPV_ORIGIN_COUNT; origin++) {
            const FpvCause cause = fpv_origin_cause(origin);
            const FpvWitness *seen = &trace->lines[site].witnesses[origin];
            const bool stems_from_it = seen->spelling && seen->from &&
                                       fpv_tag_site(seen->from) == suspect->site &&
                                       fpv_origin_cause(fpv_tag_origin(seen->from)) == suspect->cause;
            if (stems_from_it && cause != suspect->cause)
                add_consequence(inquiry, finding, cause, fpv_place_at(trace->places, site));
        }
    }
}

static void add_source_of_error(const FpvInquiry *inquiry, FpvFinding *finding, const FpvSuspect *suspect,
                                FpvTag from)
{
    if (!from || fpv_tag_site(from) == suspect->site)
        return;
    g_autofree char *first = finding->message,
                    *place = fpv_inquiry_place_text(inquiry,
                                                    fpv_place_at(suspect->trace->places, fpv_tag_site(from)));
    finding->message = g_strdup_printf("%s The operand's error is mostly from %s.", first, place);
}

void fpv_report_suspect(FpvInquiry *inquiry, const FpvSuspect *suspect)
{
    FpvFinding *finding =
        fpv_inquiry_add_finding(inquiry, suspect->cause, fpv_suspect_place(suspect), suspect->elements);
    if (!finding)
        return;
    const FpvWitness *seen = fpv_suspect_witness(suspect);
    const Wording special = special_wording(suspect, seen);
    finding->message = fill_in(special.message ? special.message : fpv_causes[suspect->cause].message, seen);
    finding->remedy = fill_in(special.remedy ? special.remedy : fpv_causes[suspect->cause].remedy, seen);
    if (!suspect->is_library) {
        fpv_witness_report(finding, seen);
        add_source_of_error(inquiry, finding, suspect, seen->from);
    }
    add_consequences(inquiry, finding, suspect);
    fpv_inquiry_name_builds(inquiry, finding, suspect->trace->config.run->job, suspect->elements);
    if (suspect->change)
        fpv_inquiry_set_experiment(inquiry, finding, suspect->change, suspect->effect);
}
