/* Estimates, held after every step to a proof in MPFI that shares no code with the emulator.
 *
 * A scheme is a formula in reverse Polish over l, c and r, an element and its neighbours on a ring; o, its
 * value a step before; and p, a seeded coefficient. Most run past the step at which estimates give out, since
 * a wrong one would be found there. */
#include "base/mpfr_range.h"
#include "job/job.h"
#include "ptx/module.h"
#include "real/interval.h"
#include "tests/support/test.h"
#include "truth/ladder.h"

enum { COUNT = 32, DEPTH = 8, U = 0, V = 1 };

typedef struct {
    const char *name, *formula;
    double least_p, most_p;
    unsigned steps;
    double bits_per_step; /* that the proof loses */
    bool lasts;           /* in the fast tier, to the last step */
    bool needs_f32;       /* since PTX has its functions for no other type */
} Scheme;

#define LAPLACE "l r + 2 c * -"
#define HEAT "c p " LAPLACE " * +"
#define BIG "0x1p70 3 /"
#define HUGE_THIRD "0x1p120 3 / 0x1p100 *"

static const Scheme schemes[] = {
    { "stable", HEAT, 0.1, 0.4, 600, 1.5, true, false },
    { "stable, with a quotient and a root", HEAT " c 1 + sqrt c 2 + / 0.01 * +", 0.1, 0.4, 300, 1.6, true,
      false },
    { "stable, with an obstacle", HEAT " 0.001 - 0.3 max", 0.1, 0.4, 300, 1.5, true, false },
    { "stable, with a choice", HEAT " r c - r c - 0 ? 0.1 * + l c - l c - 0 ? 0.05 * +", 0.1, 0.3, 300, 2,
      true, false },
    { "stable, with choices once it is flat", "c 0.5 - p * l r - l r - r l - ? 0.1 * + 0.3 +", 0.2, 0.3, 300,
      1, true, false },
    { "marginal wave", "2 c * o - p " LAPLACE " * +", 0.2, 1, 800, 2.7, true, false },
    { "marginal oscillator", "2 c * o - p c c * c * * -", 0.001, 0.01, 800, 1.5, true, false },
    { "stiff, at the limit of its step", HEAT, 0.499, 0.5, 600, 1.7, true, false },
    { "stiff relaxation", "c l sin 0.001 * 1 + c - p * +", 1.9, 1.99, 300, 1.7, true, true },
    { "stiff, implicit", "c p l r + * + 1 2 p * + /", 1e3, 1e6, 300, 0.1, true, false },
    { "chaotic logistic map", "p c * 1 c - *", 3.9, 4, 250, 3, false, false },
    { "chaotic lattice", "p c * 1 c - * 0.9 * l r + 0.05 * +", 3.9, 4, 400, 3, false, false },
    { "chaotic tent map", "c 1 c - min p *", 1.7, 1.99, 200, 1, false, false },
    { "chaotic standard map", "2 c * o - p c sin * +", 5, 9, 120, 5, false, true },
    { "chaotic, by exponentials", "c 1 c - p * ex2 *", 4.2, 5, 400, 6, false, true },
    { "absorbed by a large sum", BIG " c 0.5 * p + + " BIG " -", 1e-9, 1e-3, 20, 1, false, false },
    { "absorbed many times", BIG " c + p + p + p + p + p + " BIG " -", 1e-14, 1e-12, 100, 0, false, false },
    { "absorbed by the errors too",
      HUGE_THIRD " c + " HUGE_THIRD " - " HUGE_THIRD " p + " HUGE_THIRD " - - 1 +", 0.1, 0.9, 4, 0, false,
      false },
    { "absorbed into an exact sum", "0x1p100 0x1p40 + c + 0x1p100 - 0x1p40 - p * 1 +", 0.1, 0.9, 40, 0, false,
      false },
    { "absorbed, and then magnified", "c 3 / p + c 3 / - p / c *", 1e-30, 1e-20, 4, 110, false, false },
};

static const struct {
    const char *word, *opcode;
    int (*unary)(mpfi_ptr, mpfi_srcptr);
    int (*binary)(mpfi_ptr, mpfi_srcptr, mpfi_srcptr);
    int (*by_ends)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
} operations[] = {
    { "+", "add", .binary = mpfi_add },          { "-", "sub", .binary = mpfi_sub },
    { "*", "mul", .binary = mpfi_mul },          { "/", "div.rn", .binary = mpfi_div },
    { "sqrt", "sqrt.rn", .unary = mpfi_sqrt },   { "sin", "sin.approx", .unary = mpfi_sin },
    { "ex2", "ex2.approx", .unary = mpfi_exp2 }, { "min", "min", .by_ends = mpfr_min },
    { "max", "max", .by_ends = mpfr_max },
};

static int find_operation(const char *word)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(operations); i++)
        if (g_str_equal(operations[i].word, word))
            return i;
    return -1;
}

typedef struct {
    const Scheme *scheme;
    char **words;
    FpvType type;
    double p;
    unsigned seed;
    mpfi_t u[COUNT], v[COUNT], stack[DEPTH];
    size_t estimated; /* after the latest step */
} Trial;

static double constant_of(const Trial *trial, const char *word)
{
    const double value = g_str_equal(word, "p") ? trial->p : g_ascii_strtod(word, NULL);
    return trial->type == FPV_F32 ? (float)value : value;
}

static void emit_word(GString *ptx, const Trial *trial, const char *word, int *top)
{
    const char *type = fpv_types[trial->type].name;
    const int operation = find_operation(word), at = *top;
    if (operation >= 0 && operations[operation].unary) {
        g_string_append_printf(ptx, "%s.%s %%s%d, %%s%d;\n", operations[operation].opcode, type, at, at);
    } else if (operation >= 0) {
        g_string_append_printf(ptx, "%s.%s %%s%d, %%s%d, %%s%d;\n", operations[operation].opcode, type,
                               at - 1, at - 1, at);
        --*top;
    } else if (*word == '?') {
        g_string_append_printf(ptx, "setp.gt.%s %%q, %%s%d, 0.0; selp.%s %%s%d, %%s%d, %%s%d, %%q;\n", type,
                               at - 2, type, at - 2, at - 1, at);
        *top -= 2;
    } else if (strchr("lcro", *word)) {
        g_string_append_printf(ptx, "ld.global.%s %%s%d, [%%%s];\n", type, ++*top, word);
    } else {
        g_string_append_printf(ptx, "mov.%s %%s%d, 0d%016" G_GINT64_MODIFIER "X;\n", type, ++*top,
                               fpv_double_bits(constant_of(trial, word)));
    }
}

static FpvProgram *program_of(const Trial *trial)
{
    const char *type = fpv_types[trial->type].name;
    const size_t size = fpv_types[trial->type].size_bytes;
    g_autoptr(GString) ptx = g_string_new(NULL);
    g_string_printf(
        ptx,
        ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 u, .param .u64 v) {\n"
        ".reg .%s %%s<%d>; .reg .b32 %%i, %%j; .reg .b64 %%u, %%l, %%c, %%r, %%o; .reg .pred %%q;\n"
        "mov.u32 %%i, %%tid.x; ld.param.u64 %%u, [u]; ld.param.u64 %%o, [v];\n"
        "mad.wide.u32 %%o, %%i, %zu, %%o; mad.wide.u32 %%c, %%i, %zu, %%u;\n"
        "add.u32 %%j, %%i, 31; and.b32 %%j, %%j, 31; mad.wide.u32 %%l, %%j, %zu, %%u;\n"
        "add.u32 %%j, %%i, 1; and.b32 %%j, %%j, 31; mad.wide.u32 %%r, %%j, %zu, %%u;\n",
        type, DEPTH, size, size, size, size);
    int top = -1;
    for (char **word = trial->words; *word; word++)
        emit_word(ptx, trial, *word, &top);
    ck_assert_int_eq(top, 0);
    g_string_append_printf(ptx, "st.global.%s [%%o], %%s0; ret; }\n", type);
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvModule) module = fpv_module_parse("k.ptx", ptx->str, ptx->len, &error);
    fpv_assert_ok(error);
    FpvProgram *program = fpv_module_link(module, "k", NULL, &error);
    fpv_assert_ok(error);
    return program;
}

static void prove_word(Trial *trial, const char *word, unsigned index, mpfi_t **top)
{
    const int operation = find_operation(word);
    mpfi_t *at = *top;
    if (operation >= 0 && operations[operation].unary) {
        operations[operation].unary(*at, *at);
    } else if (operation >= 0 && operations[operation].binary) {
        operations[operation].binary(at[-1], at[-1], *at);
        --*top;
    } else if (operation >= 0) {
        operations[operation].by_ends(&at[-1]->left, &at[-1]->left, &(*at)->left, MPFR_RNDD);
        operations[operation].by_ends(&at[-1]->right, &at[-1]->right, &(*at)->right, MPFR_RNDU);
        --*top;
    } else if (*word == '?') {
        mpfi_union(at[-2], at[mpfr_sgn(&at[-2]->left) > 0 ? -1 : 0],
                   at[mpfr_sgn(&at[-2]->right) > 0 ? -1 : 0]);
        *top -= 2;
    } else if (*word == 'o') {
        mpfi_set(*++*top, trial->v[index]);
    } else if (strchr("lcr", *word)) {
        mpfi_set(*++*top, trial->u[(index + (*word == 'l' ? COUNT - 1 : *word == 'r')) % COUNT]);
    } else {
        mpfi_set_d(*++*top, constant_of(trial, word));
    }
}

/* Leaves the result in `u`. */
static void prove_step(Trial *trial)
{
    for (unsigned index = 0; index < COUNT; index++) {
        mpfi_t *top = trial->stack; /* the first is never used */
        for (char **word = trial->words; *word; word++)
            prove_word(trial, *word, index, &top);
        mpfi_set(trial->v[index], *top);
    }
    for (unsigned index = 0; index < COUNT; index++)
        mpfi_swap(trial->u[index], trial->v[index]);
}

static bool wants_every_step(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint64_t mark)
{
    return true;
}

static void compare_step(void *context, uint64_t mark, FpvExact **buffers)
{
    Trial *trial = context;
    FPV_WIDEST_MPFR_RANGE;
    prove_step(trial);
    const FpvExact *exact = buffers[V];
    trial->estimated = fpv_exact_count_state(exact, FPV_EXACT_ESTIMATED);
    for (unsigned index = 0; index < COUNT; index++) {
        if (exact->state[index] == FPV_EXACT_UNDECIDED)
            continue;
        const FpvValue value = fpv_exact_get(exact, index);
        MPFR_DECL_INIT(farthest, 64);
        mpfi_mul_2si(trial->stack[0], trial->u[index], -value.scale);
        mpfi_sub_d(trial->stack[0], trial->stack[0], value.hi);
        mpfi_sub_d(trial->stack[0], trial->stack[0], value.lo);
        mpfi_mag(farthest, trial->stack[0]);
        mpfr_mul_2si(farthest, farthest, value.scale - fpv_ulp_exponent(trial->type, value), MPFR_RNDU);
        const double error_ulps = mpfr_get_d(farthest, MPFR_RNDU);
        if (!(error_ulps <= 0x1p-8))
            ck_abort_msg("%s, %s, seed %u: element %u after step %" G_GUINT64_FORMAT
                         " is %a, up to %g ULP off",
                         trial->scheme->name, fpv_types[trial->type].name, trial->seed, index, mark + 1,
                         value.hi, error_ulps);
    }
}

/* Every other seed has flat stretches, which are full of ties. */
static FpvJob *job_of(Trial *trial, GRand *rng, unsigned steps)
{
    FpvJob *job = fpv_job_new();
    fpv_job_add_launch(job, "k", (unsigned[]){ 1, 1, 1 }, (unsigned[]){ COUNT, 1, 1 }, 0);
    g_autoptr(FpvArray) u = fpv_array_new(trial->type, 1, (size_t[]){ COUNT }, NULL);
    double value = 0;
    for (unsigned i = 0; i < COUNT; i++) {
        value = trial->seed / 2 % 2 && i % 8 ? value : g_rand_double_range(rng, 0.1, 0.9);
        fpv_array_set(u, i, value);
        mpfi_set_d(trial->u[i], fpv_array_get(u, i));
        mpfi_set(trial->v[i], trial->u[i]);
    }
    g_autoptr(FpvArray) v = fpv_array_copy(u, NULL);
    fpv_job_pass_buffer(job, "u", FPV_ROLE_INOUT, u);
    fpv_job_pass_buffer(job, "v", FPV_ROLE_INOUT, v);
    fpv_job_add_swap(job, "u", "v", NULL);
    job->steps = steps;
    return job;
}

/* Returns how many elements were estimated after the last step. */
static size_t try_scheme(const Scheme *scheme, unsigned seed, unsigned precision, unsigned steps)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(seed);
    g_auto(GStrv) words = g_strsplit(scheme->formula, " ", -1);
    Trial trial = { scheme, words, seed % 2 && !scheme->needs_f32 ? FPV_F64 : FPV_F32,
                    g_rand_double_range(rng, scheme->least_p, scheme->most_p), .seed = seed };
    mpfi_t *const all[] = { trial.u, trial.v, trial.stack };
    for (unsigned i = 0; i < 2 * COUNT + DEPTH; i++)
        mpfi_init2(all[i / COUNT][i % COUNT], (mpfr_prec_t)(400 + scheme->bits_per_step * steps));
    g_autoptr(FpvProgram) program = program_of(&trial);
    g_autoptr(FpvJob) job = job_of(&trial, rng, steps);
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    const FpvExactOptions options = { .emulation.threads = 1,
                                      .listener =
                                          &(FpvMarkListener){ wants_every_step, compare_step, &trial } };
    g_auto(FpvLadder) ladder = fpv_ladder_new(&options.truth, true, precision);
    g_autoptr(FpvExactRun) run = NULL;
    g_autoptr(GError) error = NULL;
    fpv_ladder_replay(&run, &ladder, recording, (const FpvProgram *[]){ program }, &options, false, &error);
    fpv_assert_ok(error);
    for (unsigned i = 0; i < 2 * COUNT + DEPTH; i++)
        mpfi_clear(all[i / COUNT][i % COUNT]);
    return trial.estimated;
}

START_TEST(fast_estimates_are_right_for_as_long_as_they_are_given)
{
    const Scheme *scheme = &schemes[_i % G_N_ELEMENTS(schemes)];
    const size_t estimated = try_scheme(scheme, _i / G_N_ELEMENTS(schemes) * 3, 0, scheme->steps);
    if (scheme->lasts)
        ck_assert_uint_ge(estimated, COUNT - 1); /* one may be passing through zero */
    if (g_str_has_prefix(scheme->name, "chaotic"))
        ck_assert_uint_lt(estimated, COUNT);
}
END_TEST

/* The lesser precision gives out on the way in a chaotic scheme, and the greater is enough for all. */
START_TEST(fine_estimates_are_right_and_go_further)
{
    const Scheme *scheme = &schemes[_i % G_N_ELEMENTS(schemes)];
    const unsigned seed = _i / G_N_ELEMENTS(schemes) * 2 + _i % 4, steps = MIN(scheme->steps, 100);
    try_scheme(scheme, seed, 160, steps);
    ck_assert_uint_eq(try_scheme(scheme, seed, 512, steps), COUNT);
}
END_TEST

FPV_TESTS(estimates)
{
    const int count = G_N_ELEMENTS(schemes);
    tcase_add_loop_test(tests, fast_estimates_are_right_for_as_long_as_they_are_given, 0,
                        count * fpv_test_rounds(2));
    tcase_add_loop_test(tests, fine_estimates_are_right_and_go_further, 0, count * fpv_test_rounds(1));
}
