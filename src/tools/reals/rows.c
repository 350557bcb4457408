#include "tools/reals/rows.h"

#include "num/ulp.h"
#include "tools/reals/vectors.h"

static void widen(double *values, const void *bits, FpvType type)
{
    EACH_VECTOR(first)
        store(values + first, FULL_MASK, load_numbers(bits, type, first));
}

/* Where the processor puts a NaN's sign and payload depends on the order of operands. */
static FpvLanes settle_nans(void *bits, const FpvRow *row, FpvType type, FpvLanes lanes)
{
    const uint64_t nan = type == FPV_F64 ? UINT64_C(0xfff8) << 48 : INT32_MAX;
    const size_t size = fpv_types[type].size_bytes;
    FpvLanes from_inputs = 0;
    FPV_EACH_LANE(lane, lanes) {
        memcpy((uint8_t *)bits + lane * size, &nan, size);
        from_inputs |= (FpvLanes)(row->lo[lane] == 0 && row->radius[lane] == 0) << lane;
    }
    return from_inputs;
}

static FpvLanes narrow(void *bits, const FpvRow *row, FpvType type, FpvLanes lanes)
{
    FpvLanes exact = 0, numbers = 0;
    EACH_VECTOR(first) {
        const Balls value = load_row(row, first);
        exact |= mask_lanes(store_nearest(bits, type, first, lanes >> first, value), first);
        numbers |= mask_lanes(same(value.hi, value.hi), first);
    }
    if (G_UNLIKELY(lanes & ~numbers))
        exact |= settle_nans(bits, row, type, lanes & ~numbers);
    return exact & lanes;
}

static void number(uint64_t *names, uint64_t first_name, FpvLanes lanes)
{
    const Integers next = lane_numbers() + (int64_t)first_name;
    EACH_VECTOR(first)
        store(names + first, lanes >> first, (Vector)(next + first));
}

static FpvLanes around_zero(const FpvRow *row)
{
    FpvLanes lanes = 0;
    EACH_VECTOR(first) {
        const Balls value = load_row(row, first);
        lanes |= mask_lanes(below(absolute(value.hi), value.radius * 2) & is_finite(value.radius), first);
    }
    return lanes;
}

static FpvLanes matching(const void *a, const void *b, uint64_t flip)
{
    FpvLanes lanes = 0;
    EACH_VECTOR(first) {
        const Integers left = (Integers)load((const uint64_t *)a + first);
        const Integers right = (Integers)load((const uint64_t *)b + first) ^ (int64_t)flip;
        lanes |= mask_lanes(is_zero((Vector)(left != right)), first);
    }
    return lanes;
}

static Vector binade_of(Vector magnitude)
{
    return (Vector)((Words)magnitude >> 52 << 52);
}

static FpvLanes settled(double *widest, const FpvRow *row, FpvType type, double share, FpvLanes lanes)
{
    const FpvTypeInfo *format = &fpv_types[type];
    const Vector lowest = splat(fpv_power_of_two(format->min_exponent)),
                 highest = splat(fpv_power_of_two(format->max_exponent));
    const double unit = fpv_power_of_two(1 - format->precision);
    Vector radii = splat(*widest);
    FpvLanes found = 0;
    EACH_VECTOR(first) {
        const Balls value = load_row(row, first);
        const Vector magnitude = absolute(value.hi), radius = value.radius * share;
        const Vector reach = 2 * radius + magnitude * 0x1p-51, binade = binade_of(magnitude);
        const Vector ulp = smaller(choose(below(binade, lowest), lowest, binade), highest) * unit;
        const Mask is_narrow = same(binade_of(magnitude - reach), binade_of(magnitude + reach)) &
                               below(reach, magnitude) & ~below(ulp, radius * 1024);
        const Mask fits = lanes >> first & is_bounded(value) & (is_zero(radius) | is_narrow);
        radii = choose(fits & below(radii, value.radius), value.radius, radii);
        found |= mask_lanes(fits, first);
    }
    EACH_ELEMENT(i)
        *widest = MAX(*widest, radii[i]);
    return found;
}

const FpvRowKernels *FPV_SIMD_NAME(fpv_row_kernels)(void)
{
    static const FpvRowKernels kernels = { widen, narrow, number, around_zero, matching, settled };
    return &kernels;
}
