#include "tools/fuzz/operands.h"

#include <math.h>

const Kind kinds[KIND_COUNT] = {
    { 'f', "float", FPV_F32, 1, "float", "f" },
    { 'd', "double", FPV_F64, 1, "double", "d" },
    { 'h', "__half", FPV_F16, 1, "u16", "h" },
    { 'b', "__nv_bfloat16", FPV_BF16, 1, "u16", "h" },
    { 'H', "__half2", FPV_F16, 2, "u32", "r" },
    { 'B', "__nv_bfloat162", FPV_BF16, 2, "u32", "r" },
    { 's', "u16", FPV_U16, 1, "u16", "h" },
    { 'i', "u32", FPV_U32, 1, "u32", "r" },
    { 'l', "u64", FPV_U64, 1, "u64", "l" },
    { 'n', "u32", FPV_U8, 1, "u32", "r" }, /* a shift count or a bit position */
};

const char *const data_style_names[] = { "ordinary", "special", "paired" };

/* Each comes with either sign. The last three of a float's are NaNs. */
enum { EDGE_MAGNITUDES = 30, EDGE_COUNT = 2 * EDGE_MAGNITUDES, NAN_EDGES = 3 };

const Kind *kind_of_letter(char letter)
{
    for (const Kind *kind = kinds; kind < kinds + KIND_COUNT; kind++)
        if (kind->letter == letter)
            return kind;
    g_assert_not_reached();
}

static uint64_t nearest(FpvType type, double value)
{
    return fpv_float_from_double(type, value, FPV_ROUND_NEAREST);
}

static uint64_t float_edge(FpvType type, unsigned index)
{
    uint64_t normal = UINT64_C(1) << (fpv_types[type].precision - 1), quiet = normal / 2;
    uint64_t one = nearest(type, 1), infinity = fpv_types[type].infinity;
    /* clang-format off */
    const uint64_t edges[EDGE_MAGNITUDES] = {
        0, 1, normal / 2, normal - 1, normal, normal + 1, 2 * normal - 1, 2 * normal,
        one - normal, one - 2, one - 1, one, one + 1, one + normal - 1,
        nearest(type, 1.5), nearest(type, 2.5), nearest(type, 3), nearest(type, 255.5), nearest(type, 65520),
        nearest(type, 0x1p31), nearest(type, 0x1p63), nearest(type, 0x1.ffffffp-127), nearest(type, 0x1.fffp-15),
        nearest(type, 0x1.fffffe8p-127), infinity - normal, infinity - 1, infinity,
        infinity | (normal - 1), infinity | quiet | normal / 8 | 1, infinity | normal / 4 | 2,
    };
    /* clang-format on */
    return edges[index / 2] | (index % 2 ? fpv_float_sign_bit(type) : 0);
}

static uint64_t integer_edge(unsigned index)
{
    /* clang-format off */
    static const uint64_t edges[EDGE_MAGNITUDES] = {
        0, 1, 2, 3, 4, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, 127, 128, 255, 256, 0x7fff, 0x8000, 0x7fffff,
        0x1000001, 0x7fffffff, 0x80000000, 0xffffffff, 0x20000000000001, 0x5555555555555555,
        0x7fffffffffffffff, 0x8000008000000001,
    };
    /* clang-format on */
    return index % 2 ? ~edges[index / 2] : edges[index / 2];
}

static uint64_t edge(FpvType type, unsigned index)
{
    return fpv_types[type].is_float ? float_edge(type, index) : integer_edge(index);
}

static uint64_t random_bits(GRand *random)
{
    uint64_t high = g_rand_int(random);
    return high << 32 | g_rand_int(random);
}

static uint64_t ordinary(FpvType type, GRand *random)
{
    if (type == FPV_U8)
        return g_rand_int_range(random, 0, 70);
    uint64_t bits = random_bits(random);
    if (!fpv_types[type].is_float)
        return bits >> (one_in(random, 2) ? g_rand_int_range(random, 0, 64) : 0);
    double magnitude = ldexp(1 + ldexp(bits >> 12, -52), g_rand_int_range(random, -3, 2));
    return nearest(type, bits & 1 ? -magnitude : magnitude);
}

/* Just beside a power of two at which some format or integer type ends. */
static uint64_t near_limit(FpvType type, GRand *random)
{
    static const int exponents[] = { -150, -149, -133, -126, -63, -25, -24, -14, -1,  7,
                                     8,    15,   16,   23,   31,  32,  63,  64,  126, 128 };
    double offset =
        ldexp(g_rand_int_range(random, -3, 4), -g_rand_int_range(random, 2, fpv_types[type].precision + 1));
    double magnitude = ldexp(1 + offset, PICK(random, exponents));
    return nearest(type, one_in(random, 2) ? -magnitude : magnitude);
}

static uint64_t special(FpvType type, GRand *random)
{
    switch (g_rand_int_range(random, 0, 6)) {
    case 0: return edge(type, g_rand_int_range(random, 0, EDGE_COUNT));
    case 1: return random_bits(random);
    case 2: return fpv_types[type].is_float ? near_limit(type, random) : ordinary(type, random);
    default: return ordinary(type, random);
    }
}

static uint64_t paired(FpvType type, unsigned slot, unsigned thread, GRand *random)
{
    if (thread >= EDGE_COUNT * EDGE_COUNT)
        return special(type, random);
    if (slot < 2)
        return edge(type, slot ? thread / EDGE_COUNT : thread % EDGE_COUNT);
    /* A third operand is often a zero or a NaN. */
    switch (g_rand_int_range(random, 0, 4)) {
    case 0: return edge(type, g_rand_int_range(random, 0, 2));
    case 1: return edge(type, g_rand_int_range(random, EDGE_COUNT - 2 * NAN_EDGES, EDGE_COUNT));
    default: return edge(type, g_rand_int_range(random, 0, EDGE_COUNT));
    }
}

static uint64_t operand(const Kind *kind, DataStyle style, unsigned slot, unsigned thread, GRand *random)
{
    unsigned bits = kind->type == FPV_U8 ? 32 : 8 * fpv_types[kind->type].size_bytes;
    uint64_t value = 0;
    for (unsigned i = 0; i < kind->element_count; i++) {
        uint64_t element = style == DATA_ORDINARY           ? ordinary(kind->type, random)
                           : style == DATA_PAIRED && i == 0 ? paired(kind->type, slot, thread, random)
                                                            : special(kind->type, random);
        value |= (element & UINT64_MAX >> (64 - bits)) << i * bits;
    }
    return value;
}

FpvArray *make_operands(DataStyle style, unsigned threads, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed_array((guint32[]){ seed, style }, 2);
    FpvArray *operands = fpv_array_new(FPV_U64, 3, (size_t[]){ KIND_COUNT, OPERAND_SLOTS, threads }, NULL);
    uint64_t *value = operands->data;
    for (const Kind *kind = kinds; kind < kinds + KIND_COUNT; kind++)
        for (unsigned slot = 0; slot < OPERAND_SLOTS; slot++)
            for (unsigned thread = 0; thread < threads; thread++)
                *value++ = operand(kind, style, slot, thread, random);
    return operands;
}
