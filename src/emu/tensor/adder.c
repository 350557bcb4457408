/* Products of narrow floats, added as FpvAdder says.
 *
 * Products are exact and left unnormalised. A block's terms are cut, toward zero, some bits below the largest
 * exponent among them, and then added exactly. An f32 sum is cut again; an f16 sum is rounded to nearest.
 * Overflow gives an infinity either way, and a zero is never negative.
 *
 * Doubles hold every product, cut term and sum exactly, and carry infinities and NaNs as the hardware does.
 */
#include "emu/ops/gpu_float.h"
#include "emu/tensor/bands.h"

#if FPV_VECTOR_LANES == 8
#define cut(a) ((Vector)_mm512_roundscale_pd(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC))
#define larger(a, b) _mm512_max_pd(a, b)
#elif FPV_VECTOR_LANES == 4
#define cut(a) ((Vector)_mm256_round_pd(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC))
#define larger(a, b) _mm256_max_pd(a, b)
#else
FPV_VECTOR_INLINE Vector cut(Vector a)
{
    return (Vector){ trunc(a[0]), trunc(a[1]) };
}
#define larger(a, b) (-smaller(-(a), -(b)))
#endif

static double power_of_two(int exponent)
{
    return fpv_bits_double((uint64_t)(1023 + exponent) << 52);
}

/* 2 to the exponent that a format stores, where a subnormal has the smallest normal's. It is 0 for zero,
 * which so never leads a sum, and finite for all else. */
FPV_VECTOR_INLINE Vector power_of(Vector value, double least)
{
    const Vector power = smaller((Vector)((Integers)value & EXPONENT_FIELD), splat(0x1p300));
    return choose(is_zero(value), splat(0), larger(power, splat(least)));
}

/* 1 / power, for a power of two. */
FPV_VECTOR_INLINE Vector inverse_of(Vector power)
{
    return (Vector)((INT64_C(2046) << 52) - (Integers)power);
}

static void find_powers(double *powers, const double *values, unsigned count, FpvType type)
{
    const double least = power_of_two(fpv_types[type].min_exponent);
    for (unsigned index = 0; index < count; index += FPV_VECTOR_LANES)
        store(powers + index, FULL_MASK, power_of(load(values + index), least));
}

/* An FpvAdder's figures as powers of two. */
typedef struct {
    unsigned block, depth;
    double lowest, kept, least_normal, unit, overflow;
    bool rounds, is_widened;
} Scales;

/* A row of A in the order of its adding, with the place of each partner in a band of B. */
typedef struct {
    double values[FPV_MOST_DEPTH], powers[FPV_MOST_DEPTH];
    unsigned partners[FPV_MOST_DEPTH];
} Row;

FPV_VECTOR_INLINE Vector to_format(Vector value, const Scales *scales)
{
    const Vector unit = larger(power_of(value, 0), splat(scales->least_normal)) * scales->unit;
    const Vector units = value * inverse_of(unit);
    const Vector rounded = (scales->rounds ? units + 0x1.8p52 - 0x1.8p52 : cut(units) + 0) * unit;
    return choose(below(absolute(rounded), splat(scales->overflow)), rounded, rounded * INFINITY);
}

FPV_VECTOR_INLINE Vector add_blocks(Vector sum, const Row *a, const double *b, const double *b_powers,
                                    const Scales *scales)
{
    for (unsigned first = 0; first < scales->depth; first += scales->block) {
        Vector top = power_of(sum, scales->least_normal), other_top = splat(scales->lowest);
        for (unsigned index = first; index < first + scales->block; index += 2) {
            top = larger(top, load(b_powers + a->partners[index]) * a->powers[index]);
            other_top = larger(other_top, load(b_powers + a->partners[index + 1]) * a->powers[index + 1]);
        }
        const Vector unit = larger(top, other_top) * scales->kept, scale = inverse_of(unit);
        Vector units = cut(sum * scale), other_units = splat(0);
        for (unsigned index = first; index < first + scales->block; index += 2) {
            units += cut(load(b + a->partners[index]) * a->values[index] * scale);
            other_units += cut(load(b + a->partners[index + 1]) * a->values[index + 1] * scale);
        }
        sum = to_format((units + other_units) * unit, scales);
    }
    return sum;
}

/* A sum of two floats in a double rounds to their type as the true sum does, since 53 >= 2 * 24 + 2. */
static void deliver(FpvWarp *warp, const FpvStep *step, const double *sums)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvProduct *product = step->detail;
    const unsigned run = fpv_elements_per_register(instruction->type);
    for (unsigned element = 0; element < product->lengths[FPV_MATRIX_C]; element++) {
        uint32_t *words = fpv_words(warp, step->destinations[element / run]);
        FPV_ALL_LANES(lane) {
            const double sum =
                sums[place_of(product->cells[FPV_MATRIX_C][element][lane], instruction->matrix.m)];
            const uint32_t bits = isnan(sum) ? (uint32_t)fpv_gpu_nan(instruction->type)
                                  : run == 1
                                      ? fpv_single_bits((float)sum)
                                      : (uint32_t)fpv_float_from_double(FPV_F16, sum, FPV_ROUND_NEAREST);
            words[lane] = element % run ? words[lane] | bits << 16 : bits;
        }
    }
}

static Scales scales_of(const FpvAdder *adder, unsigned depth)
{
    const FpvTypeInfo *type = &fpv_types[adder->type];
    return (Scales){ .block = adder->block,
                     .depth = depth,
                     .lowest = power_of_two(adder->lowest_exponent),
                     .kept = power_of_two(-adder->kept_bits),
                     .least_normal = power_of_two(type->min_exponent),
                     .unit = power_of_two(1 - adder->precision),
                     .overflow = power_of_two(type->max_exponent + 1),
                     .rounds = adder->type == FPV_F16,
                     .is_widened = adder->is_widened };
}

static void arrange_rows(Row rows[], const FpvWarp *warp, const FpvStep *step, const FpvPartners *partners,
                         const Scales *scales)
{
    const FpvInstruction *product = step->instruction;
    const unsigned m = product->matrix.m, depth = scales->depth;
    _Alignas(64) double values[FPV_MOST_ROWS * FPV_MOST_DEPTH];
    gather(values, m, warp, step, FPV_MATRIX_A, product->source_type);
    for (unsigned row = 0; row < m; row++) {
        for (unsigned held = 0; held < depth; held++) {
            const unsigned turn =
                scales->is_widened ? held / 4 * 2 + held % 2 + (held & 2 ? depth / 2 : 0) : held;
            const double value = values[place_of((FpvMatrixCell){ (uint8_t)row, (uint8_t)held }, m)];
            rows[row].values[turn] = product->matrix.is_negated ? -value : value;
            rows[row].partners[turn] = partners->at[row][held] * BAND_COLUMNS;
        }
        find_powers(rows[row].powers, rows[row].values, depth,
                    scales->is_widened ? FPV_F16 : product->source_type);
    }
}

void FPV_SIMD_NAME(fpv_add_narrow_products)(FpvWarp *warp, const FpvStep *step, const FpvPartners *partners)
{
    const FpvMatrixInfo *matrix = &step->instruction->matrix;
    const Scales scales = scales_of(&((const FpvProduct *)step->detail)->adder, fpv_product_depth(matrix));
    Row rows[FPV_MOST_ROWS];
    _Alignas(64) double b[2 * FPV_MOST_DEPTH * FPV_MOST_COLUMNS], sums[MOST_SUMS];
    arrange_rows(rows, warp, step, partners, &scales);
    gather(b, matrix->k, warp, step, FPV_MATRIX_B, matrix->b_type);
    gather(sums, matrix->m, warp, step, FPV_MATRIX_C, matrix->c_type);
    double *sum = sums;
    const unsigned band_size = matrix->k * BAND_COLUMNS;
    for (const double *band = b; band < b + (size_t)matrix->k * matrix->n; band += band_size) {
        _Alignas(64) double powers[2 * FPV_MOST_DEPTH * BAND_COLUMNS];
        find_powers(powers, band, band_size, scales.is_widened ? FPV_F16 : matrix->b_type);
        for (const Row *row = rows; row < rows + matrix->m; row++) {
            for (unsigned first = 0; first < BAND_COLUMNS;
                 first += FPV_VECTOR_LANES, sum += FPV_VECTOR_LANES) {
                const Vector addend = load(sum);
                const Vector total = add_blocks(scales.is_widened ? splat(0) : addend, row, band + first,
                                                powers + first, &scales);
                store(sum, FULL_MASK, scales.is_widened ? total + addend : total);
            }
        }
    }
    deliver(warp, step, sums);
}
