/* Which true function each library function stands for. */
#include "plan/passes.h"

#define NO_OP FPV_REAL_OP_COUNT

typedef struct {
    const char *name;
    FpvRealOp results[2];
    unsigned integer_operands, integer_results; /* bit sets */
} Meaning;

/* Beside these, every operation of real.h under its own name. */
static const Meaning meanings[] = {
    { "sincos", { FPV_REAL_SIN, FPV_REAL_COS }, 0, 0 },
    { "sincospi", { FPV_REAL_SINPI, FPV_REAL_COSPI }, 0, 0 },
    { "modf", { FPV_REAL_FRACTION, FPV_REAL_TRUNC }, 0, 0 },
    { "frexp", { FPV_REAL_MANTISSA, FPV_REAL_EXPONENT }, 0, 2 },
    { "remquo", { FPV_REAL_REMAINDER, FPV_REAL_QUOTIENT }, 0, 2 },
    { "ldexp", { FPV_REAL_LDEXP, NO_OP }, 2, 0 },
    { "scalbn", { FPV_REAL_LDEXP, NO_OP }, 2, 0 },
    { "powi", { FPV_REAL_POW, NO_OP }, 2, 0 },
    { "jn", { FPV_REAL_JN, NO_OP }, 1, 0 },
    { "yn", { FPV_REAL_YN, NO_OP }, 1, 0 },
    { "ilogb", { FPV_REAL_LOGB, NO_OP }, 0, 1 },
    { "lround", { FPV_REAL_ROUND, NO_OP }, 0, 1 },
    { "llround", { FPV_REAL_ROUND, NO_OP }, 0, 1 },
    { "fdivide", { FPV_REAL_DIV, NO_OP }, 0, 0 },
    { "tanh_approx", { FPV_REAL_TANH, NO_OP }, 0, 0 },
};

static bool find_by_stem(Meaning *meaning, const char *stem)
{
    for (size_t index = 0; index < G_N_ELEMENTS(meanings); index++) {
        *meaning = meanings[index];
        if (strcmp(meaning->name, stem) == 0)
            return true;
    }
    *meaning = (Meaning){ .results[1] = NO_OP };
    return fpv_real_op_find(&meaning->results[0], stem);
}

static const char *after(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

/* expf, __expf, __nv_exp, __nv_fast_expf. */
static bool find_c_function(Meaning *meaning, const char *name)
{
    const char *bare = after(after(after(name, "__"), "nv_"), "fast_");
    g_autofree char *stem = g_strndup(bare, strlen(bare) - g_str_has_suffix(bare, "f"));
    /* These are operators in C, and their names are free for the user's functions. */
    static const char *const operators[] = { "add", "sub", "mul", "div", "rcp", NULL };
    return (find_by_stem(meaning, bare) || find_by_stem(meaning, stem)) && !g_strv_contains(operators, stem);
}

/* The headers' hexp, h2exp, __hdiv and their kin, whose mangled names may carry a file's own namespace. */
static bool find_half_function(Meaning *meaning, const char *name)
{
    static const char pattern[] =
        "^_Z(?:L|N\\d+_INTERNAL_\\w*?)?\\d+(?:__)?h2?(exp|exp2|exp10|log|log2|log10|sin|cos|sqrt|"
        "rsqrt|rcp|tanh|tanh_approx|div)E?(?:6__half|7__half2|13__nv_bfloat16|14__nv_bfloat162)(?:S\\d*_)?$";
    if (!strstr(name, "__half") && !strstr(name, "__nv_bfloat16"))
        return false;
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, name, 0, &match))
        return false;
    g_autofree char *stem = g_match_info_fetch(match, 1);
    return find_by_stem(meaning, stem);
}

static bool find_function(Meaning *meaning, const char *name)
{
    return g_str_has_prefix(name, "_Z") ? find_half_function(meaning, name) : find_c_function(meaning, name);
}

bool fpv_exact_is_library(const char *function_name)
{
    Meaning meaning;
    return find_function(&meaning, function_name);
}

static FpvType operand_type(const FpvInstruction *call, const FpvOperand *operand, bool is_integer)
{
    return !is_integer ? call->type : operand->bits == 64 ? FPV_I64 : FPV_I32;
}

static bool fits(const FpvInstruction *call, const Meaning *meaning)
{
    const bool is_packed = call->modifiers & FPV_MOD_PACKED;
    const unsigned results = meaning->results[1] == NO_OP ? 1 : 2;
    if (!fpv_types[call->type].is_float || call->source_count != fpv_real_op_operands(meaning->results[0]) ||
        call->destination_count != results || (is_packed && results > 1))
        return false;
    for (unsigned index = 0; index < call->source_count; index++) {
        const FpvType type =
            operand_type(call, &call->sources[index], meaning->integer_operands >> index & 1);
        if (call->sources[index].bits < 8 * fpv_types[type].size_bytes << is_packed)
            return false;
    }
    return true;
}

bool fpv_plan_library_call(FpvPlan *plan, const FpvInstruction *call)
{
    Meaning meaning;
    if (!find_function(&meaning, call->spelling) || !fits(call, &meaning))
        return false;
    for (unsigned result = 0; result < call->destination_count; result++) {
        FpvPart part = { .op = meaning.results[result],
                         .count = call->source_count,
                         .out.operand = (uint8_t)result };
        part.out.type =
            operand_type(call, &call->destinations[result], meaning.integer_results >> result & 1);
        for (unsigned index = 0; index < part.count; index++)
            part.in[index].type =
                operand_type(call, &call->sources[index], meaning.integer_operands >> index & 1);
        fpv_plan_add_parts(plan, part);
    }
    return true;
}
