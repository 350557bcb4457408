/* A product's fragments of floats up to f32 as matrices of doubles, for files in `simd_sources`. */
#pragma once

#include "emu/tensor/tensor.h"
#include "real/vector.h"

enum { BAND_COLUMNS = 8, MOST_SUMS = 16 * FPV_MOST_COLUMNS };

#define EXPONENT_FIELD INT64_C(0x7ff0000000000000)

typedef uint32_t Registers __attribute__((vector_size(4 * FPV_VECTOR_LANES)));

/* One element of each lane's register. With a double's leading bits above them, the fraction's bits are 2^52
 * more than their value. */
static inline void widen(double *values, const uint32_t *words, unsigned shift, const FpvTypeInfo *type)
{
    const int fraction_bits = type->precision - 1;
    const int64_t largest = (int64_t)(type->largest >> type->padding_bits),
                  sign_bit = (int64_t)type->sign_bit;
    const int64_t infinity = type->specials == FPV_SPECIALS_IEEE ? largest + 1 : 0;
    const int64_t bias = 1023 + type->min_exponent - 1 - fraction_bits;
    EACH_VECTOR(first) {
        Registers registers;
        memcpy(&registers, words + first, sizeof registers);
        const Integers bits = __builtin_convertvector(registers >> shift, Integers);
        const Integers magnitude = (Integers)((Words)(bits & (sign_bit - 1)) >> type->padding_bits);
        const Integers field = (Integers)((Words)magnitude >> fraction_bits), exponent = field - (field == 0);
        const Vector significand =
            (Vector)((magnitude - ((exponent - 1) << fraction_bits)) | (Integers)splat(0x1p52)) - 0x1p52;
        const Integers finite = (Integers)(significand * (Vector)((exponent + bias) << 52));
        const Integers special =
            (magnitude > largest) & (EXPONENT_FIELD | ((magnitude != infinity) & INT64_C(1) << 51));
        store(values + first, FULL_MASK,
              (Vector)((finite & (magnitude <= largest)) | special | (((bits & sign_bit) != 0) & INT64_MIN)));
    }
}

/* Matrices lie in bands of 8 columns, each with all of its rows. */
static inline size_t place_of(FpvMatrixCell cell, unsigned rows)
{
    return (cell.column / BAND_COLUMNS * rows + cell.row) * BAND_COLUMNS + cell.column % BAND_COLUMNS;
}

/* With the elements read as `type`. */
static inline void gather(double *matrix, unsigned rows, const FpvWarp *warp, const FpvStep *step,
                          FpvMatrixRole role, FpvType type)
{
    const FpvProduct *product = step->detail;
    const unsigned run = fpv_elements_per_register(type), bits = fpv_type_bits(type);
    const FpvSlot *slots = step->sources + fpv_first_source(step->instruction, role);
    for (unsigned element = 0; element < product->lengths[role]; element++) {
        _Alignas(64) double values[FPV_WARP_SIZE];
        widen(values, fpv_words(warp, slots[element / run]), element % run * bits, &fpv_types[type]);
        FPV_ALL_LANES(lane)
            matrix[place_of(product->cells[role][element][lane], rows)] = values[lane];
    }
}
