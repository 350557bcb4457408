/* The exact values of one output. Threads may set different elements at the same time. */
#pragma once

#include "array/array.h"
#include "num/ulp.h"

#include <mpfr.h>

typedef enum {
    FPV_EXACT_SKIPPED,   /* never written, or outside the sample: how every element starts */
    FPV_EXACT_PROVEN,    /* to 2^-10 ULP. It may be infinite, or a NaN that the computation made. */
    FPV_EXACT_UNDECIDED, /* its value means nothing */
    FPV_EXACT_INPUT_NAN, /* a NaN that came from a NaN among the inputs; its value is not read */
    FPV_EXACT_ESTIMATED, /* its enclosure is too wide, but two computations agree on it to 2^-10 ULP */
} FpvExactState;

static inline bool fpv_exact_state_has_value(FpvExactState state)
{
    return state == FPV_EXACT_PROVEN || state == FPV_EXACT_ESTIMATED;
}

/* How far such a value may be from the true one: by proof, or as estimates are tested to be. */
static inline double fpv_exact_state_doubt_ulps(FpvExactState state)
{
    return state == FPV_EXACT_ESTIMATED ? 0x1p-8 : 0x1p-10;
}

typedef struct {
    FpvType type; /* of the output */
    size_t count;
    uint8_t *state;        /* FpvExactState */
    double *hi, *lo;       /* float outputs: as in FpvValue. NULL for integer outputs. */
    int32_t *scale;        /* NULL, meaning zeros, until an element lies beyond what two doubles hold */
    FpvArray *integers;    /* integer outputs: the values, flat. NULL for float outputs. */
    GHashTable *ties;      /* NULL, or by index an FpvExact: all the values that are right for that element */
    uint32_t other_floats; /* a bit for each other type whose rounded values leave elements undecided */
} FpvExact;
G_STATIC_ASSERT(FPV_TYPE_COUNT <= 32);

FpvExact *fpv_exact_new(FpvType type, size_t count, GError **error);
/* Takes `reference`, of any type, as the truth about an output of `type`. Its NaNs are input NaNs. */
FpvExact *fpv_exact_new_from_array(FpvType type, const FpvArray *reference, GError **error);
/* NULL for want of memory. */
FpvExact *fpv_exact_copy(const FpvExact *exact);
void fpv_exact_free(FpvExact *exact);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvExact, fpv_exact_free)

static inline FpvValue fpv_exact_get(const FpvExact *exact, size_t index)
{
    return (FpvValue){ exact->hi[index], exact->lo[index], exact->scale ? exact->scale[index] : 0 };
}

static inline bool fpv_exact_has_value(const FpvExact *exact, size_t index)
{
    return fpv_exact_state_has_value(exact->state[index]);
}

/* The rare case of fpv_exact_set: stores the scale, and returns what remains to be stored. */
FpvValue fpv_exact_store_scale(FpvExact *exact, size_t index, FpvValue value);

/* Each setter of a value marks the element proven. Other states are written to `state` directly. */
static inline void fpv_exact_set(FpvExact *exact, size_t index, FpvValue value)
{
    if (G_UNLIKELY(value.scale != 0 || __atomic_load_n(&exact->scale, __ATOMIC_RELAXED)))
        value = fpv_exact_store_scale(exact, index, value);
    exact->hi[index] = value.hi;
    exact->lo[index] = isfinite(value.hi) ? value.lo : 0;
    exact->state[index] = FPV_EXACT_PROVEN;
}

/* Gives an element all that is known of another's, of the same type. */
void fpv_exact_copy_element(FpvExact *to, size_t index, const FpvExact *from, size_t from_index);

/* Keeps the leading 106 bits, at any exponent. */
void fpv_exact_set_mpfr(FpvExact *exact, size_t index, mpfr_srcptr value);
void fpv_exact_set_integer(FpvExact *exact, size_t index, uint64_t bits);

/* For an element that depends on roundings at ties. It takes `answers`, all proven, and has the first as its
 * value. */
void fpv_exact_set_either(FpvExact *exact, size_t index, FpvExact *answers);
/* What to hold a computed element to: `exact` at *index, or the nearest of that element's answers. */
const FpvExact *fpv_exact_nearest(const FpvExact *exact, size_t *index, const FpvArray *computed);
/* A copy in which each element has that value alone, or NULL for want of memory. */
FpvExact *fpv_exact_new_nearest(const FpvExact *exact, const FpvArray *computed);

/* The rare cases of fpv_enclosure_settle. */
bool fpv_enclosure_settle_edge(FpvValue *value, FpvType type, double radius);

/* Whether every point within `radius` of value->hi + value->lo (its scale is 0) is within 2^-10 ULP of
 * one value, which is left in *value. That is the midpoint, except that an enclosure around zero settles
 * on zero, and one across a power of two on a value with the larger ULP. Far beyond the type's range,
 * 64 correct bits are enough. An infinity or NaN is proven only by a radius of zero. */
static inline bool fpv_enclosure_settle(FpvValue *value, FpvType type, double radius)
{
    if (radius == 0)
        return true;
    double magnitude = fabs(value->hi), reach = 2 * radius + magnitude * 0x1p-51;
    bool in_one_binade = fpv_double_bits(magnitude - reach) >> 52 == fpv_double_bits(magnitude + reach) >> 52;
    if (in_one_binade && isfinite(reach) && radius * 1024 <= fpv_ulp(type, *value))
        return true;
    return fpv_enclosure_settle_edge(value, type, radius);
}

/* Stores the value if the enclosure proves it. If not, marks the element undecided and returns false.
 * hi must be hi + lo rounded to nearest. */
static inline bool fpv_exact_set_enclosure(FpvExact *exact, size_t index, double hi, double lo, double radius)
{
    FpvValue value = { hi, lo, 0 };
    if (!fpv_enclosure_settle(&value, exact->type, radius)) {
        exact->state[index] = FPV_EXACT_UNDECIDED;
        return false;
    }
    fpv_exact_set(exact, index, value);
    return true;
}

/* The same for an interval, by the same rules. Equal ends prove an infinity, as does one infinite end
 * with the other beyond 2^(2^29); NaN ends prove nothing. */
bool fpv_exact_set_interval(FpvExact *exact, size_t index, mpfr_srcptr lower, mpfr_srcptr upper);

size_t fpv_count_state(const uint8_t *states, size_t count, FpvExactState state);

static inline size_t fpv_exact_count_state(const FpvExact *exact, FpvExactState state)
{
    return fpv_count_state(exact->state, exact->count, state);
}

/* What exact_K.npy holds. For floats: f64 of shape (2, n), whose rows add up to the value, proven or
 * estimated, with NaN in row 0, and the reason in row 1, where there is none. For integers: the values. */
FpvArray *fpv_exact_to_array(const FpvExact *exact, GError **error);
/* Whether an array has that layout for floats: row 1 holds only reasons, and what rounding left of row 0. */
bool fpv_array_holds_exact_rows(const FpvArray *array);
/* Reads such an array back, for a float output of `type`. */
FpvExact *fpv_exact_new_from_rows(FpvType type, const FpvArray *rows, GError **error);
