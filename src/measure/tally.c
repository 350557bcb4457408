#include "measure/tally.h"

#include "measure/ordinary.h"

#define VERDICTS (FPV_VERDICT_SKIPPED + 1)
/* A chunk's errors are summed at this scale, at which the largest stay finite. */
#define SUM_SCALE 0x1p-16

typedef enum { ERRORS, SIGNED_ERRORS, SQUARED_DIFFERENCES, SQUARED_VALUES, SUMS } SumKind;

struct FpvTally {
    FpvType type;
    const FpvTolerance *tolerance;
    size_t total, violations, differing, input_nans, infinities, estimated;
    size_t apart[VERDICTS];
    FpvElementError firsts[VERDICTS];
    mpfr_t sums[SUMS];
    long double max_difference, max_missed_zero, max_magnitude;
    int scale_exponent; /* log2 of the largest ULP of an exact value */
    /* Those four are of the part in hand, as is the next. These are of all that have ended. */
    double max_ulp;
    FpvPartFigures ended;
    long double ended_absolute, ended_magnitude;
    FpvWorst worst;
    FpvBuckets buckets;
};

FpvTally *fpv_tally_new(FpvType type, const FpvTolerance *tolerance)
{
    FpvTally *tally = g_new0(FpvTally, 1);
    tally->type = type;
    tally->tolerance = tolerance;
    tally->scale_exponent = DBL_MIN_EXP - DBL_MANT_DIG;
    fpv_buckets_init(&tally->buckets);
    for (int verdict = 0; verdict < VERDICTS; verdict++)
        tally->firsts[verdict] = (FpvElementError){ .index = SIZE_MAX, .launch = UINT64_MAX };
    for (SumKind sum = 0; sum < SUMS; sum++) {
        mpfr_init2(tally->sums[sum], LDBL_MANT_DIG);
        mpfr_set_zero(tally->sums[sum], 1);
    }
    return tally;
}

void fpv_tally_free(FpvTally *tally)
{
    if (!tally)
        return;
    for (SumKind sum = 0; sum < SUMS; sum++)
        mpfr_clear(tally->sums[sum]);
    fpv_buckets_clear(&tally->buckets);
    g_free(tally);
}

/* Sums are exact, so that the order of the chunks does not matter. One gains bits as it needs them. */
static void add_exactly(mpfr_t sum, const mpfr_t term)
{
    mpfr_prec_t bits = mpfr_get_prec(term);
    if (mpfr_regular_p(sum) && mpfr_regular_p(term)) {
        const mpfr_exp_t own = mpfr_get_exp(sum), other = mpfr_get_exp(term);
        bits = MAX(own, other) + 1 - MIN(own - mpfr_min_prec(sum), other - mpfr_min_prec(term));
    }
    if (bits > mpfr_get_prec(sum))
        mpfr_prec_round(sum, bits, MPFR_RNDN);
    mpfr_add(sum, sum, term, MPFR_RNDN);
}

static void add_to(FpvTally *tally, SumKind sum, long double term)
{
    MPFR_DECL_INIT(exact_term, LDBL_MANT_DIG);
    mpfr_set_ld(exact_term, term, MPFR_RNDN);
    add_exactly(tally->sums[sum], exact_term);
}

static long double sum_of(const FpvTally *tally, SumKind sum)
{
    return mpfr_get_ld(tally->sums[sum], MPFR_RNDN);
}

static FpvElementError describe(const FpvPiece *piece, size_t index)
{
    FpvElementError element = fpv_measure_element(piece->computed, piece->exact, index);
    element.index += piece->index_offset;
    if (piece->relabel)
        piece->relabel(&element, piece->context);
    return element;
}

static void keep_first(FpvElementError *first, FpvElementError element)
{
    if (fpv_element_precedes(&element, first))
        *first = element;
}

/* `met` has a bit for each verdict that the chunk has had. */
static void count_apart(FpvTally *tally, unsigned *met, FpvVerdict verdict, const FpvPiece *chunk,
                        size_t index)
{
    tally->apart[verdict]++;
    if (!(*met >> verdict & 1))
        keep_first(&tally->firsts[verdict], describe(chunk, index));
    *met |= 1U << verdict;
}

/* Once a tie has lost, so will the chunk's later ones, until the list changes. */
static void add_worst(FpvTally *tally, const double *errors, const FpvPiece *chunk)
{
    const FpvElementError *least =
        &tally->worst.items[FPV_WORST_COUNT - 1]; /* zeros until the list is full */
    double largest = tally->max_ulp;
    bool may_win_tie = true;
    for (size_t i = 0; i < chunk->count; i++) {
        largest = MAX(largest, errors[i]);
        if (errors[i] > least->error_ulps || (may_win_tie && errors[i] == least->error_ulps && errors[i] > 0))
            may_win_tie = fpv_worst_offer(&tally->worst, describe(chunk, chunk->first + i));
    }
    tally->max_ulp = largest;
}

static void add_errors(FpvTally *tally, double *errors, const double *values, const FpvPiece *chunk)
{
    const FpvExact exact = *chunk->exact; /* a copy, which the stores below cannot alias */
    const size_t first = chunk->first, count = chunk->count;
    double sum = 0, signed_sum = 0;
    unsigned met = 0;
    for (size_t i = 0; i < count; i++) {
        double error;
        FpvVerdict verdict = fpv_judge(&error, values[i], &exact, first + i);
        if (G_UNLIKELY(verdict != FPV_VERDICT_MEASURED)) {
            errors[i] = FPV_NOT_MEASURED;
            if (verdict == FPV_VERDICT_SKIPPED && exact.state[first + i] == FPV_EXACT_INPUT_NAN)
                tally->input_nans++;
            else
                count_apart(tally, &met, verdict, chunk, first + i);
            continue;
        }
        errors[i] = fabs(error);
        tally->infinities += isinf(values[i]) != 0;
        sum += fabs(error) * SUM_SCALE;
        signed_sum += error * SUM_SCALE;
        fpv_buckets_add(&tally->buckets, fabs(error));
    }
    add_to(tally, ERRORS, (long double)sum / SUM_SCALE);
    add_to(tally, SIGNED_ERRORS, (long double)signed_sum / SUM_SCALE);
}

static bool has_finite_value(const FpvExact *exact, size_t index)
{
    return fpv_exact_has_value(exact, index) && isfinite(exact->hi[index]);
}

static bool violates(const FpvTolerance *tolerance, long double difference, long double magnitude)
{
    return tolerance && difference > tolerance->atol + tolerance->rtol * magnitude;
}

/* The figures that are not in each element's own ULPs. long double spares them any overflow. */
static void add_sizes(FpvTally *tally, const double *values, const FpvPiece *chunk)
{
    const FpvExact *exact = chunk->exact;
    long double squared_differences = 0, squared_values = 0;
    for (size_t i = 0; i < chunk->count; i++) {
        if (!has_finite_value(exact, chunk->first + i))
            continue;
        FpvValue value = fpv_exact_get(exact, chunk->first + i);
        long double magnitude = fpv_scale_wide(fabs(value.hi), value.scale);
        if (magnitude >= tally->max_magnitude) {
            tally->max_magnitude = magnitude;
            tally->scale_exponent = MAX(tally->scale_exponent, fpv_ulp_exponent(exact->type, value));
        }
        if (!isfinite(values[i]))
            continue;
        long double difference = fabsl(fpv_difference(values[i], value));
        long double *largest = value.hi == 0 ? &tally->max_missed_zero : &tally->max_difference;
        if (difference > *largest)
            *largest = difference;
        squared_differences += difference * difference;
        squared_values += magnitude * magnitude;
        tally->violations += violates(tally->tolerance, difference, magnitude);
    }
    add_to(tally, SQUARED_DIFFERENCES, squared_differences);
    add_to(tally, SQUARED_VALUES, squared_values);
}

static void add_ordinary(FpvTally *tally, double *errors, const FpvOrdinary *ordinary, const FpvPiece *chunk)
{
    const double *hi = chunk->exact->hi + chunk->first;
    const size_t count = chunk->count;
    const double max_ulp = FPV_SIMD_PICK(fpv_ordinary_count)(errors, &tally->buckets, ordinary, count);
    tally->max_ulp = MAX(tally->max_ulp, max_ulp);
    if (max_ulp > 0 && max_ulp >= tally->worst.items[FPV_WORST_COUNT - 1].error_ulps)
        add_worst(tally, errors, chunk);
    for (size_t i = 0; tally->tolerance && i < count; i++)
        tally->violations += violates(tally->tolerance, ordinary->differences[i], fabs(hi[i]));
    FpvOrdinarySums sums = FPV_SIMD_PICK(fpv_ordinary_sums)(ordinary, hi, count);
    add_to(tally, ERRORS, sums.errors);
    add_to(tally, SIGNED_ERRORS, sums.signed_errors);
    add_to(tally, SQUARED_DIFFERENCES, sums.squared_differences);
    add_to(tally, SQUARED_VALUES, sums.squared_values);
    tally->max_difference = MAX(tally->max_difference, ordinary->max_difference);
    tally->max_magnitude = MAX(tally->max_magnitude, ordinary->max_magnitude);
    tally->scale_exponent = MAX(tally->scale_exponent, ordinary->max_ulp_exponent);
}

static void add_floats(FpvTally *tally, double *errors, const FpvPiece *chunk)
{
    double values[FPV_CHUNK];
    FpvOrdinary ordinary;
    fpv_array_get_range(values, chunk->computed, chunk->first, chunk->count);
    if (FPV_SIMD_PICK(fpv_ordinary_errors)(&ordinary, values, chunk->exact, chunk->first, chunk->count)) {
        add_ordinary(tally, errors, &ordinary, chunk);
    } else {
        add_errors(tally, errors, values, chunk);
        add_sizes(tally, values, chunk);
        add_worst(tally, errors, chunk);
    }
}

static void add_integers(FpvTally *tally, double *errors, const FpvPiece *chunk)
{
    double squared_differences = 0, squared_values = 0;
    unsigned met = 0;
    for (size_t i = 0; i < chunk->count; i++) {
        FpvElementError element = fpv_measure_element(chunk->computed, chunk->exact, chunk->first + i);
        if (element.verdict != FPV_VERDICT_MEASURED) {
            errors[i] = FPV_NOT_MEASURED;
            count_apart(tally, &met, element.verdict, chunk, element.index);
            continue;
        }
        double distance = errors[i] = element.error_ulps, magnitude = fabs(element.exact);
        tally->differing += distance > 0;
        tally->violations += violates(tally->tolerance, distance, magnitude);
        tally->max_difference = MAX(tally->max_difference, distance);
        tally->max_magnitude = MAX(tally->max_magnitude, magnitude);
        squared_differences += distance * distance;
        squared_values += magnitude * magnitude;
    }
    add_to(tally, SQUARED_DIFFERENCES, squared_differences);
    add_to(tally, SQUARED_VALUES, squared_values);
    add_worst(tally, errors, chunk);
}

void fpv_tally_add(FpvTally *tally, double *errors, FpvPiece piece)
{
    g_assert(piece.computed->type == tally->type && piece.exact->type == tally->type);
    tally->total += piece.count;
    tally->estimated += fpv_count_state(piece.exact->state + piece.first, piece.count, FPV_EXACT_ESTIMATED);
    for (size_t done = 0; done < piece.count; done += FPV_CHUNK) {
        FpvPiece chunk = piece;
        chunk.first += done;
        chunk.count = MIN(FPV_CHUNK, piece.count - done);
        if (piece.exact->integers)
            add_integers(tally, errors + done, &chunk);
        else
            add_floats(tally, errors + done, &chunk);
    }
}

void fpv_tally_merge(FpvTally *total, const FpvTally *part)
{
    for (int verdict = 0; verdict < VERDICTS; verdict++) {
        total->apart[verdict] += part->apart[verdict];
        keep_first(&total->firsts[verdict], part->firsts[verdict]);
    }
    for (SumKind sum = 0; sum < SUMS; sum++)
        add_exactly(total->sums[sum], part->sums[sum]);
    total->total += part->total;
    total->violations += part->violations;
    total->differing += part->differing;
    total->input_nans += part->input_nans;
    total->infinities += part->infinities;
    total->estimated += part->estimated;
    total->max_difference = MAX(total->max_difference, part->max_difference);
    total->max_missed_zero = MAX(total->max_missed_zero, part->max_missed_zero);
    total->max_magnitude = MAX(total->max_magnitude, part->max_magnitude);
    total->scale_exponent = MAX(total->scale_exponent, part->scale_exponent);
    for (unsigned i = 0; i < part->worst.count; i++)
        fpv_worst_offer(&total->worst, part->worst.items[i]);
    fpv_buckets_merge(&total->buckets, &part->buckets);
}

static size_t count_violations(const FpvTally *tally)
{
    return tally->tolerance ? tally->violations + tally->apart[FPV_VERDICT_NON_FINITE] +
                                  tally->apart[FPV_VERDICT_UNDECIDED]
                            : 0;
}

FpvPartFigures fpv_tally_end_part(FpvTally *tally)
{
    const size_t wrong = tally->apart[FPV_VERDICT_NON_FINITE] + tally->differing,
                 undecided = tally->apart[FPV_VERDICT_UNDECIDED], violations = count_violations(tally);
    FpvPartFigures part = { .wrong = wrong - tally->ended.wrong,
                            .undecided = undecided - tally->ended.undecided,
                            .violations = violations - tally->ended.violations };
    if (fpv_types[tally->type].is_float) {
        part.max_ulp = tally->max_ulp;
        part.max_scaled_ulp =
            (double)MIN(fpv_scale_wide(tally->max_difference, -tally->scale_exponent), part.max_ulp);
        part.missed_zero_scaled_ulp =
            fpv_saturate(fpv_scale_wide(tally->max_missed_zero, -tally->scale_exponent));
    }
    tally->ended = (FpvPartFigures){ .max_scaled_ulp = MAX(tally->ended.max_scaled_ulp, part.max_scaled_ulp),
                                     .wrong = wrong,
                                     .undecided = undecided,
                                     .violations = violations };
    tally->ended_absolute = MAX(tally->ended_absolute, MAX(tally->max_difference, tally->max_missed_zero));
    tally->ended_magnitude = MAX(tally->ended_magnitude, tally->max_magnitude);
    tally->max_difference = tally->max_missed_zero = tally->max_magnitude = tally->max_ulp = 0;
    tally->scale_exponent = DBL_MIN_EXP - DBL_MANT_DIG;
    return part;
}

static size_t report_apart(FpvElementError *first, const FpvTally *tally, FpvVerdict verdict)
{
    if (tally->apart[verdict] > 0)
        *first = tally->firsts[verdict];
    return tally->apart[verdict];
}

static void fill_counts(FpvStats *stats, const FpvTally *tally)
{
    stats->count = tally->total - tally->apart[FPV_VERDICT_SKIPPED];
    stats->missed_zeros = report_apart(&stats->first_missed_zero, tally, FPV_VERDICT_MISSED_ZERO);
    stats->non_finite = report_apart(&stats->first_non_finite, tally, FPV_VERDICT_NON_FINITE);
    stats->undecided = report_apart(&stats->first_undecided, tally, FPV_VERDICT_UNDECIDED);
    stats->input_nans = tally->input_nans;
    stats->infinities = tally->infinities;
    stats->estimated = tally->estimated;
    stats->measured = fpv_measured_count(stats);
    stats->differing = tally->differing;
    stats->violations = count_violations(tally);
}

static void fill_sizes(FpvStats *stats, const FpvTally *tally)
{
    stats->max_magnitude = fpv_saturate(MAX(tally->max_magnitude, tally->ended_magnitude));
    stats->max_absolute =
        fpv_saturate(MAX(MAX(tally->max_difference, tally->max_missed_zero), tally->ended_absolute));
    long double difference_norm = sqrtl(sum_of(tally, SQUARED_DIFFERENCES));
    if (difference_norm > 0)
        stats->norm_relative = fpv_saturate(difference_norm / sqrtl(sum_of(tally, SQUARED_VALUES)));
}

/* The clamps keep the last bit of a rounded sum from putting a mean above the maximum. */
static void fill_ulps(FpvStats *stats, const FpvTally *tally)
{
    long double mean = sum_of(tally, ERRORS) / stats->measured;
    long double bias = sum_of(tally, SIGNED_ERRORS) / stats->measured;
    long double scaled = fpv_scale_wide(tally->max_difference, -tally->scale_exponent);
    stats->max_ulp = tally->worst.items[0].error_ulps;
    stats->mean_ulp = (double)MIN(mean, stats->max_ulp);
    stats->bias_ulp = (double)CLAMP(bias, -stats->mean_ulp, stats->mean_ulp);
    stats->max_scaled_ulp = MAX((double)MIN(scaled, stats->max_ulp), tally->ended.max_scaled_ulp);
}

FpvStats *fpv_tally_finish(const FpvTally *tally)
{
    FpvStats *stats = g_new0(FpvStats, 1);
    stats->type = tally->type;
    stats->worst_count = tally->worst.count;
    memcpy(stats->worst, tally->worst.items, sizeof stats->worst);
    fill_counts(stats, tally);
    fill_sizes(stats, tally);
    if (!fpv_types[tally->type].is_float) {
        stats->correctly_rounded = stats->measured - stats->differing;
    } else if (stats->measured > 0) {
        fill_ulps(stats, tally);
        fpv_describe_distribution(stats, &tally->buckets);
    }
    return stats;
}

const FpvBuckets *fpv_tally_buckets(const FpvTally *tally)
{
    return &tally->buckets;
}
