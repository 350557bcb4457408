#include "inlined/trial.h"

#include "emu/ops/handlers.h"
#include "num/ulp.h"

enum { QUICK_POINTS = 48, THOROUGH_POINTS = 2000, SIGN_PATTERNS = 4 };

struct FpvExaminer {
    FpvProbe *probe;
    FpvTier *tier;
    FpvRow *rows[3];
    GHashTable *truths;      /* an operation and its arguments, as bytes, to their FpvBall */
    GHashTable *verdicts[2]; /* by is_thorough: a shape to its FpvClaimVerdict */
};

typedef struct {
    uint64_t bits[2];
} TestPoint;

/* A point at which a comparison found less, and one at which it found greater. */
typedef struct {
    TestPoint sides[2];
    bool has_side[2];
} Bracket;

typedef struct {
    FpvExaminer *examiner;
    const FpvClaim *claim;
    const FpvBodySlice *slice;
    Bracket *brackets; /* for each comparison, and each pattern of the origins' signs */
    unsigned failed[FPV_ARGUMENT_CLASSES][FPV_ARGUMENT_CLASSES]; /* a bit for each pattern of signs */
    bool passed[2][2]; /* among positive and negative numbers, with a result that says something */
} ClaimTrial;

static const double specials[] = { 0, 1, INFINITY, NAN, 0.5, 2, 3, 0x1p-140, 0x1p-1060, 0x1p100 };

uint64_t fpv_origin_bits(const FpvClaimOrigin *origin, FpvType type, double number)
{
    type = fpv_origin_type(origin, type);
    if (fpv_types[type].is_float)
        return fpv_float_from_double(type, number, FPV_ROUND_NEAREST);
    return fpv_low_bits(fpv_float_to_int(type, FPV_F64, fpv_double_bits(number), FPV_ROUND_NEAREST),
                        fpv_type_bits(type));
}

static void find_arguments(double arguments[2], const FpvClaim *claim, const uint64_t point[2])
{
    arguments[1] = 2; /* an ordinary number, for a function of one argument */
    for (unsigned i = 0; i < MIN(fpv_real_op_operands(claim->op), 2); i++) {
        const FpvClaimArgument *argument = &claim->arguments[i];
        uint64_t bits = argument->constant;
        if (argument->origin != FPV_CONSTANT_ARGUMENT) {
            const FpvInstruction *conversion = claim->origins.at[argument->origin].conversion;
            bits = conversion ? fpv_convert_element(conversion, point[argument->origin])
                              : point[argument->origin];
        }
        const double number = fpv_float_to_double(claim->type, bits);
        arguments[i] = (argument->is_magnitude ? fabs(number) : number) * (argument->is_negated ? -1 : 1);
    }
}

static FpvBall true_value(FpvExaminer *examiner, FpvRealOp op, const double arguments[2])
{
    g_autoptr(GBytes) key = g_bytes_new((double[]){ op, arguments[0], arguments[1] }, 3 * sizeof(double));
    const FpvBall *known = g_hash_table_lookup(examiner->truths, key);
    if (known)
        return *known;
    FpvInput in[2];
    for (unsigned i = 0; i < 2; i++) {
        fpv_row_put_ball(examiner->tier, examiner->rows[i], 0, (FpvBall){ arguments[i], 0, 0 });
        in[i] = (FpvInput){ examiner->rows[i], true };
    }
    fpv_real_apply(examiner->tier, examiner->rows[2], op, in, 1);
    const FpvBall value = fpv_row_ball(examiner->rows[2], 0);
    g_hash_table_insert(examiner->truths, g_steal_pointer(&key), g_memdup2(&value, sizeof value));
    return value;
}

FpvBall fpv_claimed_value(FpvExaminer *examiner, const FpvClaim *claim, const uint64_t point[2])
{
    double arguments[2] = { 0 };
    find_arguments(arguments, claim, point);
    return true_value(examiner, claim->op, arguments);
}

static FpvArgumentRank class_of(FpvType type, double x)
{
    if (!isfinite(x))
        return isnan(x) ? FPV_ARGUMENT_NAN : FPV_ARGUMENT_INFINITE;
    if (x == 0 || fabs(x) == 1)
        return x == 0 ? FPV_ARGUMENT_ZERO : FPV_ARGUMENT_UNIT;
    return ilogb(x) < fpv_types[type].min_exponent ? FPV_ARGUMENT_SUBNORMAL
           : x < 0                                 ? FPV_ARGUMENT_NEGATIVE
                                                   : FPV_ARGUMENT_POSITIVE;
}

/* An infinity counts as the first number past the format's range. An f32 result may have been flushed. */
static bool is_close(const FpvClaim *claim, double computed, FpvBall truth)
{
    if (isnan(computed) || isnan(truth.hi))
        return isnan(computed) && isnan(truth.hi);
    const FpvTypeInfo *format = &fpv_types[claim->type];
    const long double end = ldexpl(1, format->max_exponent + 1);
    const long double wanted = (long double)truth.hi + truth.lo;
    const long double gap = fabsl(CLAMP(computed, -end, end) - CLAMP(wanted, -end, end));
    const double unit = fpv_ulp(claim->type, (FpvValue){ fmin(fabs(truth.hi), DBL_MAX), 0, 0 });
    const double flushed = claim->type == FPV_F32 && computed == 0 ? FLT_MIN : 0;
    return gap <= fpv_library_tolerance_ulps(claim->op, claim->type, truth.hi) * unit + flushed +
                      (fpv_ball_is_known(truth) && fabsl(wanted) < end ? truth.radius : 0);
}

/* A subnormal f32 argument may have been flushed too. */
static bool agrees(const ClaimTrial *trial, double computed, const double arguments[2])
{
    for (unsigned flushed = 0; flushed < (trial->claim->type == FPV_F32 ? 4 : 1); flushed++) {
        double seen[2];
        for (unsigned i = 0; i < 2; i++)
            seen[i] = arguments[i] * !(flushed >> i & 1 && fabs(arguments[i]) < FLT_MIN);
        if (is_close(trial->claim, computed, true_value(trial->examiner, trial->claim->op, seen)))
            return true;
    }
    return false;
}

static unsigned origin_bit_count(const FpvClaim *claim, unsigned origin)
{
    return 8 * fpv_types[fpv_origin_type(&claim->origins.at[origin], claim->type)].size_bytes;
}

static void note_relations(ClaimTrial *trial, TestPoint point)
{
    unsigned signs = 0;
    for (unsigned i = 0; i < trial->claim->origins.count; i++)
        signs |= (point.bits[i] >> (origin_bit_count(trial->claim, i) - 1)) << i;
    for (unsigned i = 0; trial->brackets && i < trial->slice->comparisons->len; i++) {
        const FpvRelation found =
            fpv_probe_relation(trial->examiner->probe, FPV_VALUE_AT(trial->slice->comparisons, i));
        Bracket *bracket = &trial->brackets[i * SIGN_PATTERNS + signs];
        const bool side = found == FPV_GREATER;
        if (found & (FPV_LESS | FPV_GREATER) && !bracket->has_side[side]) {
            bracket->sides[side] = point;
            bracket->has_side[side] = true;
        }
    }
}

static void try_point(ClaimTrial *trial, TestPoint point)
{
    const FpvClaim *claim = trial->claim;
    double arguments[2] = { 0 };
    find_arguments(arguments, claim, point.bits);
    unsigned classes[2];
    for (unsigned i = 0; i < 2; i++)
        classes[i] =
            claim->arguments[i].origin == FPV_CONSTANT_ARGUMENT ? 0 : class_of(claim->type, arguments[i]);
    fpv_probe_start(trial->examiner->probe, &claim->origins, point.bits);
    unsigned *failed = &trial->failed[classes[0]][classes[1]];
    const unsigned signs = (arguments[0] < 0) + 2U * (arguments[1] < 0);
    if (*failed >> signs & 1)
        return;
    uint64_t bits = 0;
    const bool is_known = (claim->is_product ? fpv_probe_product : fpv_probe_value)(trial->examiner->probe,
                                                                                    &bits, claim->result);
    const double computed = fpv_float_to_double(claim->type, bits) * (claim->is_negated ? -1 : 1);
    *failed |= (unsigned)(!is_known || !agrees(trial, computed, arguments)) << signs;
    if (MAX(classes[0], classes[1]) <= FPV_ARGUMENT_NEGATIVE)
        trial->passed[classes[0]][classes[1]] |= isnormal(computed);
    note_relations(trial, point);
}

static TestPoint point_at(const FpvClaim *claim, double first, double second)
{
    return (TestPoint){ { fpv_origin_bits(&claim->origins.at[0], claim->type, first),
                          fpv_origin_bits(&claim->origins.at[1], claim->type, second) } };
}

static void try_specials(ClaimTrial *trial)
{
    const unsigned count = 2 * G_N_ELEMENTS(specials);
    for (unsigned i = 0; i < count; i++)
        for (unsigned k = 0; k < (trial->claim->origins.count == 2 ? count : 1); k++)
            try_point(trial, point_at(trial->claim, specials[i / 2] * (i % 2 ? -1 : 1),
                                      specials[k / 2] * (k % 2 ? -1 : 1)));
}

static double random_number(GRand *random, FpvType type)
{
    const FpvTypeInfo *format = &fpv_types[type];
    const double significand = g_rand_double_range(random, 1, 2) * (g_rand_boolean(random) ? -1 : 1);
    switch (g_rand_int_range(random, 0, 8)) {
    case 0:
    case 1:
        return ldexp(significand, g_rand_int_range(random, format->min_exponent - format->precision,
                                                   format->max_exponent + 1));
    case 2: return ldexp(significand, g_rand_int_range(random, -64, 64));
    case 3: return 1 + ldexp(significand, -g_rand_int_range(random, 2, format->precision));
    case 4: return g_rand_int_range(random, -64, 64) / 2.0;
    default: return ldexp(significand, g_rand_int_range(random, -5, 10));
    }
}

static void try_random_points(ClaimTrial *trial, unsigned count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < count; i++) {
        const double first = random_number(random, trial->claim->type);
        try_point(trial, point_at(trial->claim, first, random_number(random, trial->claim->type)));
    }
}

/* A test of the bits for a narrow range subtracts its start, or from the upper word of a double. */
static void try_immediates(ClaimTrial *trial)
{
    for (unsigned i = 0; i < 2 * trial->slice->immediates->len; i++) {
        const FpvOperand constant = g_array_index(trial->slice->immediates, FpvOperand, i / 2);
        for (unsigned origin = 0; origin < trial->claim->origins.count; origin++) {
            const unsigned width = origin_bit_count(trial->claim, origin);
            TestPoint point = point_at(trial->claim, 1.5, 1.5);
            point.bits[origin] = fpv_low_bits(
                (i % 2 ? -constant.value : constant.value) << (width - MIN(constant.bits, width)), width);
            try_point(trial, point);
        }
    }
}

/* Halves the bracket, as integers, until the comparison finds its sides equal or no point lies between. */
static void try_threshold(ClaimTrial *trial, unsigned comparison, Bracket bracket)
{
    for (unsigned turn = 0; turn < 64 && bracket.has_side[0] && bracket.has_side[1]; turn++) {
        TestPoint middle;
        for (unsigned i = 0; i < 2; i++) {
            const uint64_t a = bracket.sides[0].bits[i], b = bracket.sides[1].bits[i];
            middle.bits[i] = (a & b) + (a ^ b) / 2;
        }
        try_point(trial, middle);
        const FpvRelation found = fpv_probe_relation(trial->examiner->probe, comparison);
        TestPoint *side = &bracket.sides[found == FPV_GREATER];
        if (!(found & (FPV_LESS | FPV_GREATER)) || memcmp(side, &middle, sizeof middle) == 0)
            return;
        *side = middle;
    }
}

/* To except a sign is to except every number that has it. */
static bool is_excepted(const FpvClaimVerdict *verdict, unsigned first, unsigned second, unsigned signs)
{
    const unsigned classes[2] = { first, second };
    for (unsigned i = 0; i < 2; i++) {
        const bool has_sign = classes[i] != FPV_ARGUMENT_ZERO && classes[i] != FPV_ARGUMENT_NAN;
        const unsigned sign = signs >> i & 1 ? FPV_ARGUMENT_NEGATIVE : FPV_ARGUMENT_POSITIVE;
        if (verdict->excepted[i] & (1U << classes[i] | (unsigned)has_sign << sign))
            return true;
    }
    return false;
}

/* A pair of classes that fails is blamed on the more special one, unless an earlier pair accounts for it. */
static FpvClaimVerdict conclude(const ClaimTrial *trial)
{
    FpvClaimVerdict verdict = { 0 };
    for (unsigned higher = 0; higher < FPV_ARGUMENT_CLASSES; higher++) {
        for (unsigned turn = 0; turn <= 2 * higher; turn++) {
            const unsigned blamed = turn % 2, first = blamed ? turn / 2 : higher,
                           second = blamed ? higher : turn / 2;
            for (unsigned left = trial->failed[first][second]; left; left &= left - 1) {
                verdict.failures++;
                if (!is_excepted(&verdict, first, second, __builtin_ctz(left)))
                    verdict.excepted[blamed] |= 1U << higher;
            }
        }
    }
    for (unsigned pair = 0; pair < 4; pair++)
        verdict.holds |= trial->passed[pair / 2][pair % 2] &&
                         !((verdict.excepted[0] >> pair / 2 | verdict.excepted[1] >> pair % 2) & 1);
    return verdict;
}

FpvClaimVerdict fpv_try_claim(FpvExaminer *examiner, const FpvClaim *claim, const FpvBodySlice *slice,
                              bool is_thorough)
{
    const FpvClaimVerdict *known = g_hash_table_lookup(examiner->verdicts[is_thorough], slice->shape);
    if (known)
        return *known;
    const unsigned bracket_count = is_thorough ? slice->comparisons->len * SIGN_PATTERNS : 0;
    g_autofree Bracket *brackets = g_new0(Bracket, bracket_count);
    ClaimTrial trial = { examiner, claim, slice, .brackets = brackets };
    try_random_points(&trial, is_thorough ? THOROUGH_POINTS : QUICK_POINTS);
    try_specials(&trial);
    if (is_thorough)
        try_immediates(&trial);
    for (unsigned i = bracket_count; i-- > 0;)
        try_threshold(&trial, FPV_VALUE_AT(slice->comparisons, i / SIGN_PATTERNS), brackets[i]);
    const FpvClaimVerdict verdict = conclude(&trial);
    g_hash_table_insert(examiner->verdicts[is_thorough], g_bytes_ref(slice->shape),
                        g_memdup2(&verdict, sizeof verdict));
    return verdict;
}

static GHashTable *new_table_by_bytes(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
}

FpvExaminer *fpv_examiner_new(FpvProbe *probe)
{
    FpvExaminer *examiner = g_new(FpvExaminer, 1);
    *examiner = (FpvExaminer){ probe, fpv_tier_new(0), .truths = new_table_by_bytes(),
                               .verdicts = { new_table_by_bytes(), new_table_by_bytes() } };
    for (unsigned i = 0; i < G_N_ELEMENTS(examiner->rows); i++)
        examiner->rows[i] = fpv_row_new(examiner->tier);
    return examiner;
}

void fpv_examiner_free(FpvExaminer *examiner)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(examiner->rows); i++)
        fpv_row_free(examiner->rows[i]);
    for (unsigned i = 0; i < G_N_ELEMENTS(examiner->verdicts); i++)
        g_hash_table_unref(examiner->verdicts[i]);
    g_hash_table_unref(examiner->truths);
    fpv_tier_free(examiner->tier);
    g_free(examiner);
}
