#include "sweep/inputs.h"

#include "array/generate.h"
#include "base/each.h"

#include <math.h>

enum { FINITE_STRATA = 256 };

static uint64_t all_ones(FpvType type)
{
    return 2 * fpv_float_sign_bit(type) - 1;
}

static uint64_t bits_of_rank(FpvType type, uint64_t rank)
{
    uint64_t sign = fpv_float_sign_bit(type);
    return rank ^ (rank & sign ? sign : all_ones(type));
}

static uint64_t rank_of(FpvType type, double value, FpvRounding rounding)
{
    uint64_t bits = fpv_float_from_double(type, value, rounding), sign = fpv_float_sign_bit(type);
    return bits ^ (bits & sign ? all_ones(type) : sign);
}

double fpv_range_value(FpvType type, uint64_t rank)
{
    return fpv_float_to_double(type, bits_of_rank(type, rank));
}

uint64_t fpv_range_count(FpvRange range)
{
    return range.last - range.first + 1;
}

static FpvRange finite_part(FpvRange range)
{
    range.first = MAX(range.first, rank_of(range.type, -INFINITY, FPV_ROUND_NEAREST) + 1);
    range.last = MIN(range.last, rank_of(range.type, INFINITY, FPV_ROUND_NEAREST) - 1);
    return range;
}

bool fpv_range_between(FpvRange *range, FpvType type, const double *ends)
{
    static const double infinities[] = { -INFINITY, INFINITY };
    *range = (FpvRange){ type, 0, all_ones(type) };
    if (!ends && type != FPV_F64)
        return true;
    ends = ends ? ends : infinities;
    bool is_point = ends[0] == ends[1];
    range->first = rank_of(type, ends[0] == 0 ? -0.0 : ends[0], is_point ? FPV_ROUND_NEAREST : FPV_ROUND_UP);
    range->last = rank_of(type, ends[1] == 0 ? 0.0 : ends[1], is_point ? FPV_ROUND_NEAREST : FPV_ROUND_DOWN);
    FpvRange finite = finite_part(*range);
    return finite.first <= finite.last;
}

/* How much of a sample lies at or below a rank. Nearly all floats are tiny or huge, so by rank alone a sample
 * would miss the values that programs use. Half goes by value: evenly, or without two ends, by arctangent. */
static double share_up_to(FpvRange finite, bool is_bounded, uint64_t rank)
{
    const uint64_t ranks[] = { finite.first, rank, finite.last };
    double along[3];
    for (int i = 0; i < 3; i++) {
        double value = fpv_range_value(finite.type, ranks[i]);
        along[i] = is_bounded ? value / 2 : atan(value);
    }
    double by_rank = (double)(rank - finite.first + 1) / (double)fpv_range_count(finite);
    return along[2] > along[0] ? (by_rank + (along[1] - along[0]) / (along[2] - along[0])) / 2 : by_rank;
}

static void add_stratum(FpvInputs *inputs, uint64_t first, uint64_t last)
{
    FpvStratum stratum = { .range = { inputs->range.type, first, last } };
    g_array_append_val(inputs->strata, stratum);
}

static void add_finite_strata(FpvInputs *inputs, FpvRange finite)
{
    bool is_bounded = finite.first == inputs->range.first && finite.last == inputs->range.last;
    uint64_t first = finite.first;
    for (int stratum = 1; first <= finite.last; stratum++) {
        uint64_t low = stratum == FINITE_STRATA ? finite.last : first, high = finite.last;
        while (low < high) {
            uint64_t middle = low + (high - low) / 2;
            if (share_up_to(finite, is_bounded, middle) * FINITE_STRATA < stratum)
                low = middle + 1;
            else
                high = middle;
        }
        add_stratum(inputs, first, low);
        first = low + 1;
    }
}

static uint64_t room_in(const FpvStratum *stratum)
{
    return fpv_range_count(stratum->range) - stratum->input_count;
}

/* Equal shares, in rounds: what a small stratum cannot take goes to those that still have room. */
static void share_out(GArray *strata, uint64_t count)
{
    while (count) {
        uint64_t offered = count, takers = 0, served = 0;
        FPV_EACH_IN(FpvStratum, stratum, strata)
            takers += room_in(stratum) > 0;
        FPV_EACH_IN(FpvStratum, stratum, strata) {
            if (room_in(stratum) == 0)
                continue;
            uint64_t share = offered * (served + 1) / takers - offered * served / takers;
            share = MIN(share, room_in(stratum));
            stratum->input_count += share;
            count -= share;
            served++;
        }
    }
}

static void cut_into_chunks(FpvInputs *inputs, size_t chunk_limit)
{
    for (unsigned i = inputs->strata->len; i-- > 0;)
        if (g_array_index(inputs->strata, FpvStratum, i).input_count == 0)
            g_array_remove_index(inputs->strata, i);
    for (unsigned i = 0; i < inputs->strata->len; i++) {
        FpvStratum *stratum = &g_array_index(inputs->strata, FpvStratum, i);
        stratum->first_input = inputs->count;
        for (uint64_t done = 0; done < stratum->input_count; done += chunk_limit) {
            FpvChunk chunk = { i, inputs->count + done, MIN(chunk_limit, stratum->input_count - done) };
            g_array_append_val(inputs->chunks, chunk);
        }
        inputs->count += stratum->input_count;
    }
}

FpvInputs *fpv_inputs_new(FpvRange range, uint64_t limit, uint64_t seed, size_t chunk_limit)
{
    FpvInputs *inputs = g_new(FpvInputs, 1);
    *inputs = (FpvInputs){ .range = range,
                           .seed = seed,
                           .strata = g_array_new(FALSE, FALSE, sizeof(FpvStratum)),
                           .chunks = g_array_new(FALSE, FALSE, sizeof(FpvChunk)) };
    FpvRange finite = finite_part(range), taken = fpv_range_count(range) <= limit ? range : finite;
    if (taken.first < finite.first)
        add_stratum(inputs, taken.first, finite.first - 1);
    add_finite_strata(inputs, finite);
    if (taken.last > finite.last)
        add_stratum(inputs, finite.last + 1, taken.last);
    share_out(inputs->strata, MIN(limit, fpv_range_count(taken)));
    cut_into_chunks(inputs, chunk_limit);
    return inputs;
}

void fpv_inputs_free(FpvInputs *inputs)
{
    g_array_unref(inputs->strata);
    g_array_unref(inputs->chunks);
    g_free(inputs);
}

static inline uint64_t input_bits(const FpvStratum *stratum, uint64_t seed, uint64_t number)
{
    uint64_t size = fpv_range_count(stratum->range), offset = number - stratum->first_input;
    if (size > stratum->input_count) {
        uint64_t stretch = size / stratum->input_count, longer = size % stratum->input_count;
        offset = offset * stretch + MIN(offset, longer) +
                 fpv_random_bits(seed, number) % (stretch + (offset < longer));
    }
    return bits_of_rank(stratum->range.type, stratum->range.first + offset);
}

FpvArray *fpv_inputs_make(const FpvInputs *inputs, const FpvChunk *chunk, GError **error)
{
    const FpvStratum stratum = g_array_index(inputs->strata, FpvStratum, chunk->stratum);
    FpvArray *array = fpv_array_new(inputs->range.type, 1, &chunk->input_count, error);
    for (size_t i = 0; array && i < chunk->input_count; i++)
        fpv_array_set_bits(array, i, input_bits(&stratum, inputs->seed, chunk->first_input + i));
    return array;
}

double fpv_inputs_value(const FpvInputs *inputs, uint64_t number)
{
    const FpvStratum *stratum = &g_array_index(inputs->strata, FpvStratum, 0);
    while (number >= stratum->first_input + stratum->input_count)
        stratum++;
    return fpv_float_to_double(inputs->range.type, input_bits(stratum, inputs->seed, number));
}
