/* How an output's statistics are stored. */
#include "measure/measure.h"
#include "result/schema.h"
#include "result/words.h"

#include <math.h>

static const char *const verdict_names[] = { "measured",  "missed-zero", "non-finite",
                                             "undecided", "skipped",     NULL };

#define FPV_RECORD_TYPE FpvElementError
static const FpvMember element_fields[] = {
    FPV_MEMBER(COUNT, index, REQUIRED),
    FPV_MEMBER(COUNT, launch),
    FPV_MEMBER(CHOICE, verdict, .names = verdict_names),
    FPV_MEMBER(REAL, computed, REQUIRED),
    FPV_MEMBER(REAL, exact, REQUIRED),
    FPV_MEMBER_AS("ulp", REAL, error_ulps, REQUIRED),
};
static const FpvSchema element_schema = FPV_SCHEMA(element_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvCurvePoint
static const FpvMember curve_point_fields[] = {
    FPV_MEMBER_AS("ulp", REAL, error_ulps, REQUIRED),
    FPV_MEMBER(REAL, fraction, REQUIRED),
};
static const FpvSchema curve_point_schema = FPV_SCHEMA(curve_point_fields);
#undef FPV_RECORD_TYPE

typedef struct {
    double upto;
    uint64_t count;
} Bin;

#define FPV_RECORD_TYPE Bin
static const FpvMember bin_fields[] = {
    FPV_MEMBER(REAL, upto, REQUIRED),
    FPV_MEMBER(COUNT, count, REQUIRED),
};
static const FpvSchema bin_schema = FPV_SCHEMA(bin_fields);
#undef FPV_RECORD_TYPE

static json_t *write_array(const FpvSchema *schema, const void *elements, unsigned count)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < count; i++)
        json_array_append_new(array, fpv_record_to_json(schema, (const char *)elements + i * schema->size));
    return array;
}

static bool read_array(void *elements, unsigned *count, unsigned capacity, const FpvSchema *schema,
                       json_t *array, GError **error)
{
    if (!json_is_array(array) || json_array_size(array) > capacity)
        return fpv_fail(error, FPV_ERROR_INPUT, ": expected a list of at most %u", capacity);
    *count = json_array_size(array);
    for (unsigned i = 0; i < *count; i++)
        if (!fpv_record_from_json((char *)elements + i * schema->size, schema, json_array_get(array, i),
                                  error)) {
            g_prefix_error(error, "[%u]", i);
            return false;
        }
    return true;
}

static json_t *write_type(const void *record)
{
    return json_string(fpv_types[((const FpvStats *)record)->type].name);
}

static bool read_type(void *record, json_t *json, GError **error)
{
    const char *name = json ? json_string_value(json) : "f32";
    return (name && fpv_type_parse(&((FpvStats *)record)->type, name)) ||
           fpv_json_expected(error, "a type, such as f32");
}

static json_t *write_histogram(const void *record)
{
    const FpvStats *stats = record;
    Bin bins[FPV_HISTOGRAM_BINS];
    for (unsigned i = 0; i < stats->histogram_bins; i++)
        bins[i] = (Bin){ fpv_histogram_edge(i), stats->histogram[i] };
    return write_array(&bin_schema, bins, stats->histogram_bins);
}

static bool read_histogram(void *record, json_t *json, GError **error)
{
    FpvStats *stats = record;
    Bin bins[FPV_HISTOGRAM_BINS];
    unsigned count = 0;
    if (!read_array(bins, &count, FPV_HISTOGRAM_BINS, &bin_schema, json, error))
        return false;
    for (unsigned i = 0, bin = 0; i < count; i++) {
        while (bin < FPV_HISTOGRAM_BINS && fpv_histogram_edge(bin) != bins[i].upto)
            bin++;
        if (bin == FPV_HISTOGRAM_BINS)
            return fpv_fail(error, FPV_ERROR_INPUT, "[%u].upto: expected rising powers of two from 0.5", i);
        stats->histogram[bin] = bins[i].count;
        stats->histogram_bins = ++bin;
    }
    return true;
}

static json_t *write_curve(const void *record)
{
    const FpvStats *stats = record;
    return write_array(&curve_point_schema, stats->curve, stats->curve_points);
}

static bool read_curve(void *record, json_t *json, GError **error)
{
    FpvStats *stats = record;
    return read_array(stats->curve, &stats->curve_points, FPV_CURVE_POINTS, &curve_point_schema, json, error);
}

static json_t *write_worst(const void *record)
{
    const FpvStats *stats = record;
    return write_array(&element_schema, stats->worst, stats->worst_count);
}

static bool read_worst(void *record, json_t *json, GError **error)
{
    FpvStats *stats = record;
    return read_array(stats->worst, &stats->worst_count, FPV_WORST_COUNT, &element_schema, json, error);
}

/* The map is most of a result's bytes, and three digits are more than a colour can show. */
static json_t *write_map(const void *record)
{
    const FpvStats *stats = record;
    json_t *rows = stats->map_rows ? json_array() : NULL;
    for (unsigned r = 0; r < stats->map_rows; r++) {
        json_t *row = json_array();
        for (unsigned c = 0; c < stats->map_columns; c++) {
            const double error = stats->map[r * stats->map_columns + c];
            json_array_append_new(
                row, fpv_json_real(isinf(error) ? error : fmin(fpv_to_digits(error, 3), G_MAXDOUBLE)));
        }
        json_array_append_new(rows, row);
    }
    return rows;
}

static bool read_map(void *record, json_t *rows, GError **error)
{
    FpvStats *stats = record;
    const size_t height = json_array_size(rows), width = json_array_size(json_array_get(rows, 0));
    bool valid = width > 0 && width <= FPV_MAP_SIDE && height <= FPV_MAP_SIDE;
    for (size_t cell = 0; valid && cell < height * width; cell++) {
        json_t *row = json_array_get(rows, cell / width);
        valid = json_array_size(row) == width &&
                fpv_json_read_real(&stats->map[cell], json_array_get(row, cell % width), NULL);
    }
    if (!valid)
        return fpv_fail(error, FPV_ERROR_INPUT, ": expected equal rows of numbers, at most %d by %d",
                        FPV_MAP_SIDE, FPV_MAP_SIDE);
    stats->map_rows = height;
    stats->map_columns = width;
    return true;
}

static bool any_measured(const void *stats)
{
    return fpv_measured_count(stats) > 0;
}

static bool any_compared(const void *stats)
{
    return fpv_compared_count(stats) > 0;
}

#define FPV_RECORD_TYPE FpvStats
static const FpvMember stats_fields[] = {
    { .key = "type", .kind = FPV_MEMBER_CUSTOM, .write = write_type, .read = read_type, ALWAYS },
    FPV_MEMBER(COUNT, count, REQUIRED),
    FPV_MEMBER(COUNT, measured, ALWAYS),
    FPV_MEMBER(COUNT, missed_zeros, ALWAYS),
    FPV_MEMBER(COUNT, non_finite, ALWAYS),
    FPV_MEMBER(COUNT, undecided, ALWAYS),
    FPV_MEMBER(COUNT, input_nans, ALWAYS),
    FPV_MEMBER(COUNT, estimated, ALWAYS),
    FPV_MEMBER(COUNT, infinities),
    FPV_MEMBER(REAL, max_ulp, REQUIRED, .applies = any_measured),
    FPV_MEMBER(REAL, mean_ulp, REQUIRED, .applies = any_measured),
    FPV_MEMBER(REAL, bias_ulp, ALWAYS, .applies = any_measured),
    FPV_MEMBER(REAL, p50, ALWAYS, .applies = any_measured),
    FPV_MEMBER(REAL, p90, ALWAYS, .applies = any_measured),
    FPV_MEMBER(REAL, p99, ALWAYS, .applies = any_measured),
    FPV_MEMBER(REAL, p999, ALWAYS, .applies = any_measured),
    FPV_MEMBER(COUNT, correctly_rounded, ALWAYS, .applies = any_measured),
    FPV_MEMBER(REAL, max_scaled_ulp, ALWAYS, .applies = any_measured),
    FPV_MEMBER(REAL, max_magnitude, ALWAYS, .applies = any_compared),
    FPV_MEMBER(REAL, max_absolute, ALWAYS, .applies = any_compared),
    FPV_MEMBER(REAL, norm_relative, ALWAYS, .applies = any_compared),
    FPV_MEMBER(COUNT, differing, ALWAYS),
    FPV_MEMBER(COUNT, violations, ALWAYS),
    FPV_MEMBER_CODED("histogram", write_histogram, read_histogram),
    FPV_MEMBER_CODED("worst", write_worst, read_worst),
    FPV_MEMBER(RECORD, first_missed_zero, .schema = &element_schema),
    FPV_MEMBER(RECORD, first_non_finite, .schema = &element_schema),
    FPV_MEMBER(RECORD, first_undecided, .schema = &element_schema),
    FPV_MEMBER_CODED("curve", write_curve, read_curve),
    FPV_MEMBER_CODED("map", write_map, read_map),
};
const FpvSchema fpv_stats_schema = FPV_SCHEMA(stats_fields);
