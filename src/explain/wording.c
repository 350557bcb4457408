/* What a finding says about a suspect. */
#include "explain/suspect.h"

#include "num/ulp.h"

static const char *wider_than(FpvType type)
{
    return fpv_types[type].precision < fpv_types[FPV_F32].precision ? "float" : "double";
}

static bool is_sum(const FpvWitness *seen)
{
    return seen->op == FPV_REAL_ADD || seen->op == FPV_REAL_SUB || seen->op == FPV_REAL_FMA ||
           seen->opcode == FPV_OP_MMA;
}

static bool is_exponential(const FpvWitness *seen)
{
    return seen->op == FPV_REAL_EXP || seen->op == FPV_REAL_EXP2 || seen->op == FPV_REAL_EXP10;
}

static bool is_logarithm(const FpvWitness *seen)
{
    return seen->op == FPV_REAL_LOG || seen->op == FPV_REAL_LOG2 || seen->op == FPV_REAL_LOG10;
}

static void say(FpvFinding *finding, char *message, char *remedy)
{
    finding->message = message;
    finding->remedy = remedy;
}

static void word_overflow(FpvFinding *finding, const FpvWitness *seen)
{
    const bool divides = seen->op == FPV_REAL_DIV || seen->op == FPV_REAL_RCP || seen->op == FPV_REAL_RSQRT;
    if ((divides || is_logarithm(seen)) && seen->operands[seen->count - 1] == 0)
        say(finding, g_strdup("An operand that rounding has made zero gives an infinity here."),
            g_strdup("Compute that operand in a form that does not cancel, or keep it away from zero."));
    else
        say(finding,
            g_strdup_printf("A result is too large for %s and becomes infinite.", fpv_types[seen->type].name),
            g_strdup(
                is_exponential(seen)
                    ? "Subtract the largest argument before taking exponentials, or work with logarithms."
                    : "Scale the operands down first, as hypot does, or use a type with a wider range."));
}

static void word_underflow(FpvFinding *finding, const FpvWitness *seen)
{
    const char *type = fpv_types[seen->type].name;
    if (strstr(seen->spelling, ".ftz") || seen->opcode == FPV_OP_ATOM)
        say(finding, g_strdup_printf("A value below the normal range of %s is flushed to zero.", type),
            g_strdup(seen->opcode == FPV_OP_ATOM
                         ? "Scale the terms up, since a float atomicAdd always flushes."
                         : "Scale the operands up first, or build without --use_fast_math and -ftz=true."));
    else
        say(finding,
            g_strdup_printf("A result is too small for %s, and %s.", type,
                            seen->computed == 0 ? "becomes zero" : "loses bits as a subnormal"),
            g_strdup("Scale the operands up first, work with logarithms, or use a type with a wider range."));
}

static void word_invalid(FpvFinding *finding, const FpvWitness *seen)
{
    bool has_infinity = false;
    for (unsigned i = 0; i < seen->count; i++)
        has_infinity |= isinf(seen->operands[i]);
    say(finding, g_strdup("A NaN is made here from operands that are not NaN."),
        g_strdup(has_infinity
                     ? "Treat the infinite operand as a case of its own, or use a large finite value."
                 : seen->op == FPV_REAL_DIV
                     ? "Treat a zero divisor as a case of its own."
                     : "Clamp the argument to the function's domain, as with fmaxf(x, 0)."));
}

static void word_flip(FpvFinding *finding, const FpvWitness *seen)
{
    if (seen->is_comparison)
        say(finding, g_strdup("Rounding makes this comparison go the other way than exact arithmetic would."),
            g_strdup(
                "Decide on integers or on values that are exact, or give both outcomes a sound result."));
    else
        say(finding, g_strdup("Rounding carries a value across a whole number, so another one is selected."),
            g_strdup("Compute the value exactly or in integers; if either neighbour will do, name the lines "
                     "that round it with --rounds."));
}

static void word_cancellation(FpvFinding *finding, const FpvWitness *seen)
{
    if (is_sum(seen))
        say(finding, g_strdup("Nearly equal values cancel here, which leaves little but earlier rounding."),
            g_strdup_printf("Rearrange the formula so that it takes the difference before anything rounds%s.",
                            seen->type == FPV_F64 ? "" : ", or compute its terms in a wider type"));
    else
        say(finding,
            g_strdup_printf("%s depends on a small part of its argument, and so magnifies earlier rounding.",
                            fpv_witness_name(seen)),
            g_strdup(is_logarithm(seen)
                         ? "Keep the argument's difference from 1, and use log1p."
                         : "Compute and reduce the argument in a wider type, or rearrange the formula."));
}

static void word_accumulation(FpvFinding *finding, const FpvWitness *seen)
{
    const char *type = fpv_types[seen->type].name;
    if (seen->opcode == FPV_OP_MMA)
        say(finding,
            g_strdup_printf("Tensor cores cut each partial sum short in %s, and the losses pile up.", type),
            g_strdup(
                fpv_types[seen->type].size_bytes == 2
                    ? "Use a float accumulator fragment."
                    : "Start a fresh fragment every few steps, and add the fragments with ordinary adds."));
    else if (!is_sum(seen) && seen->opcode != FPV_OP_CVT)
        say(finding, g_strdup_printf("Rounding piles up over a long chain of operations in %s.", type),
            g_strdup("Compute each value afresh rather than from the last, or use a wider type."));
    else
        say(finding, g_strdup_printf("Rounding piles up in a long sum in %s.", type),
            seen->type == FPV_F64
                ? g_strdup("Sum in pairs, or compensate as Kahan does.")
                : g_strdup_printf("Keep the sum in a %s, sum in pairs, or compensate as Kahan does.",
                                  wider_than(seen->type)));
}

static void word_approximation(FpvFinding *finding, const FpvSuspect *suspect, const FpvWitness *seen)
{
    if (suspect->is_library)
        say(finding, g_strdup("A math function on this line is inaccurate for these arguments."),
            g_strdup("Call its double form, or keep away from its zeros and from large arguments."));
    else
        say(finding,
            g_strdup_printf("The approximate instruction %s is inaccurate for these arguments.",
                            seen->spelling),
            g_strdup("Use the full function or operator rather than the intrinsic, and build without "
                     "--use_fast_math."));
}

static void word_truncation(FpvFinding *finding, const FpvWitness *seen)
{
    const char *type = fpv_types[seen->type].name;
    if (seen->type == FPV_TF32) {
        say(finding,
            g_strdup("Tensor cores take their factors as tf32, which keeps 11 of a float's 24 bits."),
            g_strdup("Split each factor into a high and a low tf32 and sum three products, or use plain "
                     "floats; if the rounding is meant, name the line with --rounds."));
        return;
    }
    say(finding,
        seen->opcode == FPV_OP_CVT
            ? g_strdup_printf(
                  "A value loses its low bits in a conversion from %s to %s, and is used further.",
                  fpv_types[seen->source_type].name, type)
            : g_strdup_printf("A value is computed in %s, which has fewer bits than the output.", type),
        g_strdup("Keep the wider type until the result is stored; if the rounding is meant, name the line "
                 "with --rounds."));
}

/* Errors of one sign add up in proportion to their number, and not to its square root. */
static void word_chopping(FpvFinding *finding, const FpvWitness *seen, FpvCause cause)
{
    say(finding,
        g_strdup_printf("An integer operation cuts off the low bits of an %s here, and %s.",
                        fpv_types[seen->source_type].name,
                        cause == FPV_CAUSE_ACCUMULATION ? "the losses pile up" : "it is used further"),
        g_strdup(
            "Round to nearest, as __float2bfloat16_rn does, since bits that are only cut off always err "
            "toward zero; or keep the wider type. If the rounding is meant, name the line with --rounds."));
}

static bool stems_from(const FpvWitness *seen, const FpvSuspect *suspect)
{
    return seen->spelling && seen->from && fpv_tag_site(seen->from) == suspect->site &&
           fpv_origin_cause(fpv_tag_origin(seen->from)) == suspect->cause;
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
    for (unsigned i = 0; i < suspect->magnifiers->len; i++)
        add_consequence(inquiry, finding, FPV_CAUSE_CANCELLATION,
                        fpv_place_at(trace->places, g_array_index(suspect->magnifiers, unsigned, i)));
    if (suspect->cause > FPV_CAUSE_INVALID && suspect->cause != FPV_CAUSE_TRUNCATION)
        return;
    for (unsigned site = 0; site < trace->places->len; site++) {
        for (FpvOrigin origin = FPV_ORIGIN_CANCELLATION; origin < FPV_ORIGIN_COUNT; origin++) {
            const FpvCause cause = fpv_origin_cause(origin);
            if (stems_from(&trace->lines[site].witnesses[origin], suspect) && cause != suspect->cause)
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
    switch (suspect->cause) {
    case FPV_CAUSE_OVERFLOW: word_overflow(finding, seen); break;
    case FPV_CAUSE_UNDERFLOW: word_underflow(finding, seen); break;
    case FPV_CAUSE_INVALID: word_invalid(finding, seen); break;
    case FPV_CAUSE_BRANCH_FLIP: word_flip(finding, seen); break;
    case FPV_CAUSE_CANCELLATION: word_cancellation(finding, seen); break;
    case FPV_CAUSE_APPROXIMATION: word_approximation(finding, suspect, seen); break;
    default:
        if (seen->chops)
            word_chopping(finding, seen, suspect->cause);
        else
            (suspect->cause == FPV_CAUSE_ACCUMULATION ? word_accumulation : word_truncation)(finding, seen);
    }
    if (!suspect->is_library) {
        fpv_witness_report(finding, seen);
        add_source_of_error(inquiry, finding, suspect, seen->from);
    }
    add_consequences(inquiry, finding, suspect);
    fpv_inquiry_name_builds(inquiry, finding, suspect->trace->config.job, suspect->elements);
    if (suspect->change)
        fpv_inquiry_set_experiment(inquiry, finding, suspect->change, suspect->effect);
}
