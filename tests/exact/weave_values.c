/* Expressions and conditions. */
#include "tests/exact/loom.h"

#include <math.h>
#include <string.h>

unsigned loom_draw(Loom *loom, unsigned count)
{
    return (unsigned)g_rand_int_range(loom->rng, 0, (gint32)count);
}

void loom_emit(Loom *loom, const char *format, ...)
{
    if (loom->is_silent)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(loom->weave->ptx, format, arguments);
    va_end(arguments);
    g_string_append_c(loom->weave->ptx, '\n');
}

static unsigned new_register(Loom *loom)
{
    return loom->is_silent ? 0 : ++loom->registers;
}

Number *loom_number(Loom *loom)
{
    Number *number = g_new(Number, 1);
    EACH_THREAD(t)
        mpq_init(number->at[t]);
    number->reg = new_register(loom);
    g_ptr_array_add(loom->numbers, number);
    return number;
}

Truth loom_truth(Loom *loom)
{
    return (Truth){ .reg = new_register(loom) };
}

static const Number *constant(Loom *loom, float value)
{
    Number *out = loom_number(loom);
    guint32 bits;
    memcpy(&bits, &value, sizeof bits);
    loom_emit(loom, "mov.f32 %%f%u, 0f%08X;", out->reg, bits);
    EACH_THREAD(t)
        mpq_set_d(out->at[t], value);
    return out;
}

static void smaller(mpq_ptr out, mpq_srcptr a, mpq_srcptr b)
{
    mpq_set(out, mpq_cmp(a, b) < 0 ? a : b);
}

static void larger(mpq_ptr out, mpq_srcptr a, mpq_srcptr b)
{
    mpq_set(out, mpq_cmp(a, b) > 0 ? a : b);
}

typedef enum { ADD, SUB, MIN, MAX, MUL, DIV } Operator;

static const Number *combine(Loom *loom, Operator kind, const Number *a, const Number *b)
{
    static const struct {
        const char *name;
        void (*apply)(mpq_ptr, mpq_srcptr, mpq_srcptr);
    } operators[] = { [ADD] = { "add", mpq_add }, [SUB] = { "sub", mpq_sub }, [MIN] = { "min", smaller },
                      [MAX] = { "max", larger },  [MUL] = { "mul", mpq_mul }, [DIV] = { "div.rn", mpq_div } };
    Number *out = loom_number(loom);
    loom_emit(loom, "%s.f32 %%f%u, %%f%u, %%f%u;", operators[kind].name, out->reg, a->reg, b->reg);
    EACH_THREAD(t)
        operators[kind].apply(out->at[t], a->at[t], b->at[t]);
    return out;
}

/* A row of an input, at each thread's own place or at that of its block's first. */
static const Number *input(Loom *loom, WeaveBuffer buffer, unsigned row, bool is_uniform)
{
    Number *out = loom_number(loom);
    loom_emit(loom, "ld.global.f32 %%f%u, [%%%s%u+%u];", out->reg, is_uniform ? "first" : "mine", buffer,
              4 * WEAVE_THREADS * row);
    EACH_THREAD(t)
        mpq_set(out->at[t], loom->weave->arrays[buffer]
                                .values[row * WEAVE_THREADS + t - is_uniform * (t % WEAVE_BLOCK_THREADS)]);
    return out;
}

/* Each turns the float in %one into another there, with %two, %h and %up to spare. */
static const struct {
    const char *code;
    void (*apply)(mpq_ptr, mpq_srcptr);
} tricks[] = {
    { "xor.b32 %one, %one, 0x80000000;", mpq_neg },
    { "and.b32 %one, %one, 0x7fffffff;", mpq_abs },
    { "and.b32 %one, %one, 0x7fffe000;", mpq_abs },
    { "and.b32 %one, %one, 0xffff0000;", mpq_set },
    { "and.b32 %one, %one, 0xffffffe0;", mpq_set },
    { "shr.u32 %one, %one, 13; shl.b32 %one, %one, 13;", mpq_set },
    { "add.u32 %one, %one, 0x1000; and.b32 %one, %one, 0xffffe000;", mpq_set },
    { "prmt.b32 %one, %one, 0, 0x3244;", mpq_set },
    { "prmt.b32 %one, %one, 0, 0x0123; prmt.b32 %one, %one, 0, 0x0123;", mpq_set },
    { "mov.b32 {_, %h}, %one; cvt.f32.bf16 %one, %h;", mpq_set },
    { "cvt.rz.bf16.f32 %h, %one; mov.b32 %one, {0, %h};", mpq_set },
    { "bfe.u32 %two, %one, 16, 1; add.u32 %one, %one, %two; add.u32 %one, %one, 0x7fff; shr.u32 %one, %one, "
      "16;"
      "cvt.u16.u32 %h, %one; cvt.f32.bf16 %one, %h;",
      mpq_set },
    { "shr.u32 %two, %one, 16; and.b32 %one, %one, 0xffff; shl.b32 %two, %two, 16; or.b32 %one, %one, %two;",
      mpq_set },
    { "and.b32 %two, %one, 0x1fff; sub.u32 %one, %one, %two;", mpq_set },
    { "div.u32 %one, %one, 65536; mul.lo.u32 %one, %one, 65536;", mpq_set },
    { "and.b32 %two, %one, 0x7fe000; and.b32 %one, %one, 0xff800000; or.b32 %one, %one, %two;", mpq_set },
    { "and.b32 %two, %one, 0xffff; setp.gt.u32 %up, %two, 0x8000; and.b32 %one, %one, 0xffff0000;"
      "@%up add.u32 %one, %one, 0x10000;",
      mpq_set },
    { "and.b32 %one, %one, 0x7f800000;", NULL },
};

/* The power of two below a magnitude, or zero below the normal range of f32. mpq_get_d truncates. */
static void power_below(mpq_ptr out, mpq_srcptr a)
{
    const double magnitude = fabs(mpq_get_d(a));
    mpq_set_d(out, magnitude < 0x1p-126 ? 0 : ldexp(1, ilogb(magnitude)));
}

static const Number *trick(Loom *loom, const Number *a)
{
    const unsigned kind = loom_draw(loom, G_N_ELEMENTS(tricks));
    Number *out = loom_number(loom);
    loom_emit(loom, "mov.b32 %%one, %%f%u; %s mov.b32 %%f%u, %%one;", a->reg, tricks[kind].code, out->reg);
    EACH_THREAD(t)
        (tricks[kind].apply ? tricks[kind].apply : power_below)(out->at[t], a->at[t]);
    return out;
}

/* `base` by another route, plus the thread's nudge squared with its sign. Floats cannot tell it from `base`,
 * and for the smallest nudges no enclosure can. */
static const Number *near(Loom *loom, const Number *base, bool is_uniform)
{
    const Number *three = constant(loom, 3), *nudge = input(loom, WEAVE_NUDGES, 0, is_uniform);
    const Number *again = combine(loom, MUL, combine(loom, DIV, base, three), three);
    const Number *size = combine(loom, MAX, nudge, combine(loom, SUB, constant(loom, 0), nudge));
    return combine(loom, loom_draw(loom, 2) ? ADD : SUB, again, combine(loom, MUL, nudge, size));
}

static Truth compare(Loom *loom, const Number *a, const Number *b)
{
    static const struct {
        const char *name;
        bool less, equal, greater;
    } tests[] = { { "lt", true, false, false }, { "le", true, true, false },  { "gt", false, false, true },
                  { "ge", false, true, true },  { "eq", false, true, false }, { "ne", true, false, true } };
    const unsigned kind = loom_draw(loom, G_N_ELEMENTS(tests));
    Truth out = loom_truth(loom);
    loom_emit(loom, "setp.%s.f32 %%p%u, %%f%u, %%f%u;", tests[kind].name, out.reg, a->reg, b->reg);
    EACH_THREAD(t) {
        const int order = mpq_cmp(a->at[t], b->at[t]);
        out.at[t] = order < 0 ? tests[kind].less : order > 0 ? tests[kind].greater : tests[kind].equal;
    }
    return out;
}

static Truth close_call(Loom *loom, bool is_uniform)
{
    const Number *base = input(loom, WEAVE_DATA, loom_draw(loom, WEAVE_VARIABLES), is_uniform);
    return compare(loom, near(loom, base, is_uniform), base);
}

Truth loom_uniform_condition(Loom *loom)
{
    return close_call(loom, true);
}

Truth loom_thread_condition(Loom *loom)
{
    const unsigned limit = 1 + loom_draw(loom, WEAVE_BLOCK_THREADS);
    Truth out = loom_truth(loom);
    loom_emit(loom, "setp.lt.u32 %%p%u, %%thread, %u;", out.reg, limit);
    EACH_THREAD(t)
        out.at[t] = t % WEAVE_BLOCK_THREADS < limit;
    return out;
}

static Truth connect(Loom *loom)
{
    static const char *const names[] = { "and", "or", "xor" };
    const unsigned kind = loom_draw(loom, G_N_ELEMENTS(names));
    const Truth a = close_call(loom, false), b = loom_condition(loom);
    Truth out = loom_truth(loom);
    loom_emit(loom, "%s.pred %%p%u, %%p%u, %%p%u;", names[kind], out.reg, a.reg, b.reg);
    EACH_THREAD(t)
        out.at[t] = kind == 0 ? a.at[t] && b.at[t] : kind == 1 ? a.at[t] || b.at[t] : a.at[t] != b.at[t];
    return out;
}

Truth loom_condition(Loom *loom)
{
    switch (loom_draw(loom, 8)) {
    case 0: return loom_thread_condition(loom);
    case 1: return connect(loom);
    case 2:
    case 3: {
        const Number *a = loom_expression(loom, 1);
        return compare(loom, a, loom_expression(loom, 0));
    }
    default: return close_call(loom, false);
    }
}

static const Number *select_by(Loom *loom, Truth test, const Number *a, const Number *b)
{
    Number *out = loom_number(loom);
    loom_emit(loom, "selp.f32 %%f%u, %%f%u, %%f%u, %%p%u;", out->reg, a->reg, b->reg, test.reg);
    EACH_THREAD(t)
        mpq_set(out->at[t], test.at[t] ? a->at[t] : b->at[t]);
    return out;
}

static const Number *choose(Loom *loom, unsigned depth)
{
    const Truth test = loom_condition(loom);
    const Number *a = loom_expression(loom, depth), *b = loom_expression(loom, depth);
    return select_by(loom, test, a, b);
}

const Number *loom_twin(Loom *loom, const Number *value)
{
    return loom_draw(loom, 3) ? near(loom, value, false) : value;
}

static const Number *copy_sign(Loom *loom, const Number *sign, const Number *size)
{
    Number *out = loom_number(loom);
    loom_emit(loom, "copysign.f32 %%f%u, %%f%u, %%f%u;", out->reg, sign->reg, size->reg);
    EACH_THREAD(t) {
        mpq_abs(out->at[t], size->at[t]);
        if (mpq_sgn(sign->at[t]) < 0)
            mpq_neg(out->at[t], out->at[t]);
    }
    return out;
}

static const Number *floor_of(Loom *loom, const Number *a)
{
    Number *out = loom_number(loom);
    if (loom_draw(loom, 2))
        loom_emit(loom, "cvt.rmi.f32.f32 %%f%u, %%f%u;", out->reg, a->reg);
    else
        loom_emit(loom, "cvt.rmi.s32.f32 %%one, %%f%u; cvt.rn.f32.s32 %%f%u, %%one;", a->reg, out->reg);
    EACH_THREAD(t)
        mpz_fdiv_q(mpq_numref(out->at[t]), mpq_numref(a->at[t]), mpq_denref(a->at[t]));
    return out;
}

/* Van Leer's limiter, in a branch or selected, of two gaps that may be zero, equal or opposite. */
static const Number *harmonic_mean(Loom *loom, const Number *base, const Number *twin)
{
    const Number *x = combine(loom, SUB, twin, base),
                 *other = loom_draw(loom, 3) ? near(loom, twin, false) : base;
    const Number *y = combine(loom, SUB, other, twin), *product = combine(loom, MUL, x, y);
    const Truth test = loom_truth(loom);
    const bool branches = loom_draw(loom, 2);
    Number *out = loom_number(loom);
    loom_emit(loom, "setp.le.f32 %%p%u, %%f%u, 0f00000000;", test.reg, product->reg);
    if (branches)
        loom_emit(loom, "mov.f32 %%f%u, 0f00000000; @%%p%u bra L%u;", out->reg, test.reg, test.reg);
    const Number *top = combine(loom, MUL, combine(loom, ADD, x, x), y), *sum = combine(loom, ADD, x, y);
    loom_emit(loom, "div.rn.f32 %%f%u, %%f%u, %%f%u;", out->reg, top->reg, sum->reg);
    if (branches)
        loom_emit(loom, "L%u:", test.reg);
    else
        loom_emit(loom, "selp.f32 %%f%u, 0f00000000, %%f%u, %%p%u;", out->reg, out->reg, test.reg);
    EACH_THREAD(t) {
        if (mpq_sgn(product->at[t]) > 0)
            mpq_div(out->at[t], top->at[t], sum->at[t]);
    }
    return out;
}

/* A branch on the test that made a selection takes one of the two from it, so that it leaves zero or not. */
static const Number *chosen_twice(Loom *loom, Truth test, const Number *a, const Number *b)
{
    const Number *chosen = select_by(loom, test, a, b), *terms[] = { a, b };
    const unsigned swap = loom_draw(loom, 2);
    Number *out = loom_number(loom);
    loom_emit(loom, "@!%%p%u bra L%u;", test.reg, chosen->reg);
    for (unsigned side = 0; side < 2; side++) {
        const Number *gap = combine(loom, SUB, chosen, terms[side ^ swap]);
        const Number *value =
            combine(loom, DIV, combine(loom, ADD, gap, gap), constant(loom, (float)(3 + side)));
        loom_emit(loom, "mov.f32 %%f%u, %%f%u; bra L%u; L%u:", out->reg, value->reg, out->reg,
                  side ? out->reg : chosen->reg);
        EACH_THREAD(t) {
            if (test.at[t] != side)
                mpq_set(out->at[t], value->at[t]);
        }
    }
    return out;
}

const Number *loom_tie(Loom *loom)
{
    const Number *base = input(loom, WEAVE_DATA, loom_draw(loom, WEAVE_VARIABLES), false);
    const Number *twin = near(loom, base, false), *gap = combine(loom, SUB, twin, base);
    const Truth test = compare(loom, twin, base);
    const Number *a = loom_expression(loom, 0), *b = loom_expression(loom, 0);
    const Number *place = near(loom, constant(loom, (float)loom_draw(loom, 4)), false);
    switch (loom_draw(loom, 10)) {
    case 0: return select_by(loom, test, twin, base);
    case 1: /* magnified, so that a hull which leaves a side out shows */
        return combine(loom, MUL, combine(loom, SUB, select_by(loom, test, twin, base), base),
                       constant(loom, 0x1p127F));
    case 2: return combine(loom, ADD, base, combine(loom, MUL, select_by(loom, test, a, b), gap));
    case 3: return combine(loom, ADD, a, combine(loom, MUL, copy_sign(loom, gap, base), gap));
    case 4: {
        const Number *one = select_by(loom, test, a, b);
        return combine(loom, ADD, one,
                       select_by(loom, loom_draw(loom, 2) ? test : close_call(loom, false), b, a));
    }
    case 5: return combine(loom, MUL, floor_of(loom, place), base);
    case 6: return combine(loom, ADD, base, harmonic_mean(loom, base, twin));
    case 7: return combine(loom, MUL, harmonic_mean(loom, base, twin), constant(loom, 0x1p127F));
    case 8: return combine(loom, ADD, base, chosen_twice(loom, test, a, b));
    default: {
        const Number *whole = floor_of(loom, place), *part = combine(loom, SUB, place, whole);
        return combine(loom, ADD, combine(loom, MUL, part, base), combine(loom, MUL, whole, base));
    }
    }
}

unsigned loom_index(Loom *loom, unsigned count, unsigned at[WEAVE_THREADS])
{
    const Number *value = loom_draw(loom, 2)
                              ? near(loom, constant(loom, (float)(1 + loom_draw(loom, count))), false)
                              : loom_expression(loom, 0);
    const unsigned index = new_register(loom);
    loom_emit(loom, "cvt.rmi.s32.f32 %%r%u, %%f%u; and.b32 %%r%u, %%r%u, %u;", index, value->reg, index,
              index, count - 1);
    mpz_t whole;
    mpz_init(whole);
    EACH_THREAD(t) {
        mpz_fdiv_q(whole, mpq_numref(value->at[t]), mpq_denref(value->at[t]));
        const long saturated = mpz_fits_sint_p(whole) ? mpz_get_si(whole)
                               : mpz_sgn(whole) > 0   ? G_MAXINT
                                                      : G_MININT;
        at[t] = (unsigned)saturated & (count - 1);
    }
    mpz_clear(whole);
    return index;
}

unsigned loom_address(Loom *loom, const char *base, unsigned index)
{
    const unsigned address = new_register(loom);
    loom_emit(loom, "mad.wide.u32 %%a%u, %%r%u, 4, %s;", address, index, base);
    return address;
}

unsigned loom_own_address(Loom *loom, const Common *common, unsigned at[WEAVE_THREADS])
{
    const unsigned index = new_register(loom);
    loom_emit(loom, "xor.b32 %%r%u, %%thread, %u;", index, common->turn);
    EACH_THREAD(t)
        at[t] = t % WEAVE_BLOCK_THREADS ^ common->turn;
    return loom_address(loom, common->base, index);
}

static const Number *load_common(Loom *loom, const Common *common)
{
    unsigned at[WEAVE_THREADS];
    Common view = *common;
    view.turn = common->sharing == SHARING_READ ? loom_draw(loom, WEAVE_BLOCK_THREADS) : common->turn;
    const unsigned address = common->sharing == SHARING_READ && !loom->is_simple && loom_draw(loom, 2)
                                 ? loom_address(loom, common->base, loom_index(loom, WEAVE_BLOCK_THREADS, at))
                                 : loom_own_address(loom, &view, at);
    Number *out = loom_number(loom);
    loom_emit(loom, "ld%s.f32 %%f%u, [%%a%u];", common->space, out->reg, address);
    EACH_THREAD(t)
        mpq_set(out->at[t], loom_slot(common, t, at[t]));
    return out;
}

static const Number *load_private(Loom *loom)
{
    unsigned at[WEAVE_THREADS];
    const unsigned address = loom_address(loom, "%stack", loom_index(loom, LOOM_PRIVATES, at));
    Number *out = loom_number(loom);
    loom_emit(loom, "ld.local.f32 %%f%u, [%%a%u];", out->reg, address);
    EACH_THREAD(t)
        mpq_set(out->at[t], loom->privates[at[t]]->at[t]);
    return out;
}

static const Number *leaf(Loom *loom)
{
    const unsigned kind = loom_draw(loom, 12);
    const Common *common = &loom->commons[loom_draw(loom, LOOM_COMMONS)];
    if (kind < 4 && common->sharing != SHARING_ADD)
        return load_common(loom, common);
    if (kind == 4 && !loom->is_simple)
        return load_private(loom);
    if (kind == 5)
        return constant(loom, (float)loom_draw(loom, 16) / 4 - 2);
    const unsigned row = loom_draw(loom, WEAVE_VARIABLES);
    return kind < 8 ? input(loom, WEAVE_DATA, row, false) : loom->variables[row];
}

/* Factors are inputs and constants, which keeps the rationals short. */
const Number *loom_expression(Loom *loom, unsigned depth)
{
    const unsigned kind = depth ? loom_draw(loom, 11) : 0;
    if (kind == 0 || (kind == 1 && loom->is_simple))
        return leaf(loom);
    if (kind == 10)
        return loom_tie(loom);
    if (kind == 1)
        return choose(loom, depth - 1);
    const Number *a = loom_expression(loom, depth - 1);
    switch (kind) {
    case 2:
    case 3: return trick(loom, a);
    case 4: return combine(loom, DIV, a, constant(loom, (float)(3 + loom_draw(loom, 5))));
    case 5: return combine(loom, MUL, a, input(loom, WEAVE_DATA, loom_draw(loom, WEAVE_VARIABLES), false));
    default: return combine(loom, (Operator)(kind - 6), a, loom_expression(loom, depth - 1));
    }
}
