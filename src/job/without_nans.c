/* A job with numbers in place of the NaNs among its inputs. */
#include "job/job.h"
#include "num/float.h"
#include "num/integer.h"

#include <math.h>

/* An integer may hold a float's bits, and the top byte of a NaN is much the same in every format. But -1 and
 * its neighbours are meant as they are. */
static bool may_be_nan(FpvType type, uint64_t bits)
{
    enum { NAN_TOP_BITS = 0x7c };
    const unsigned width = 8 * (unsigned)fpv_types[type].size_bytes;
    if (fpv_types[type].is_float)
        return fpv_float_classify(type, bits) == FPV_CLASS_NAN;
    const __int128 value = fpv_integer_value(type, bits);
    return (bits >> (width - 8) & NAN_TOP_BITS) == NAN_TOP_BITS &&
           !(value < 0 && -value <= (__int128)1 << width / 2);
}

static uint64_t one(FpvType type)
{
    return fpv_types[type].is_float ? fpv_float_from_double(type, 1, FPV_ROUND_NEAREST) : 1;
}

static bool is_ordinary(const FpvArray *array, size_t index)
{
    return !may_be_nan(array->type, fpv_array_bits(array, index)) && isfinite(fpv_array_get(array, index));
}

/* Each gives way to a neighbour, which is likelier than any other number to be in the kernel's domain. */
static bool replace_in_array(FpvArray **array, bool *had_nans, GError **error)
{
    g_autoptr(FpvArray) given = fpv_array_ref(*array);
    size_t first = 0;
    while (first < given->count && !is_ordinary(given, first))
        first++;
    uint64_t neighbour = first < given->count ? fpv_array_bits(given, first) : one(given->type);
    for (size_t i = 0; i < given->count; i++) {
        neighbour = is_ordinary(given, i) ? fpv_array_bits(given, i) : neighbour;
        if (!may_be_nan(given->type, fpv_array_bits(given, i)))
            continue;
        if (*array == given) {
            fpv_array_unref(*array);
            if (!(*array = fpv_array_copy(given, error)))
                return false;
        }
        fpv_array_set_bits(*array, i, neighbour);
        *had_nans = true;
    }
    return true;
}

static void replace_in_argument(FpvArgument *argument, bool *had_nans)
{
    FPV_EACH_IN(const FpvField, field, argument->fields) {
        uint8_t *bytes = argument->bytes->data + field->offset_bytes;
        uint64_t bits = 0;
        memcpy(&bits, bytes, fpv_types[field->type].size_bytes);
        if (!may_be_nan(field->type, bits))
            continue;
        memcpy(bytes, &(uint64_t){ one(field->type) }, fpv_types[field->type].size_bytes);
        *had_nans = true;
    }
}

FpvJob *fpv_job_without_nans(const FpvJob *job, bool *had_nans, GError **error)
{
    g_autoptr(FpvJob) copy = fpv_job_copy(job);
    *had_nans = false;
    FPV_EACH(FpvBuffer, buffer, copy->buffers)
        if (!buffer->variable && buffer->role != FPV_ROLE_OUT &&
            !replace_in_array(&buffer->initial, had_nans, error))
            return NULL;
    FPV_EACH(FpvSymbol, symbol, copy->symbols)
        if (!replace_in_array(&symbol->data, had_nans, error))
            return NULL;
    FPV_EACH(const FpvLaunch, launch, copy->launches)
        FPV_EACH(FpvArgument, argument, launch->arguments)
            replace_in_argument(argument, had_nans);
    return g_steal_pointer(&copy);
}
