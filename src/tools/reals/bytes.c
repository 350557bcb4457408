#include "tools/reals/shadow.h"

FpvBytes fpv_bytes_marked(uint64_t bits, FpvMark mark, unsigned size)
{
    FpvBytes bytes = { .bits = bits };
    memset(bytes.marks, mark, size);
    return bytes;
}

FpvBytes fpv_bytes_derived(uint64_t bits, FpvMark mark, const FpvReal *value, unsigned size)
{
    FpvBytes bytes = fpv_bytes_marked(bits, mark, size);
    for (unsigned byte = 0; byte < size; byte++)
        bytes.values[byte] = value;
    return bytes;
}

void fpv_bytes_set_real(FpvBytes *bytes, unsigned offset, FpvType type, const FpvReal *value)
{
    for (unsigned byte = 0; byte < fpv_types[type].size_bytes; byte++) {
        bytes->marks[offset + byte] = fpv_mark(type, byte);
        bytes->values[offset + byte] = value;
    }
}

FpvMark fpv_bytes_worst(const FpvBytes *bytes, unsigned offset, unsigned size)
{
    FpvMark worst = FPV_MARK_PLAIN;
    for (unsigned byte = offset; byte < offset + size; byte++)
        worst = MAX(worst, bytes->marks[byte]);
    return worst;
}

const FpvReal *fpv_bytes_whole(const FpvBytes *bytes, unsigned offset, FpvType type)
{
    const unsigned size = (unsigned)fpv_types[type].size_bytes, half = size / 2;
    const FpvType upper = type == FPV_F32 ? FPV_BF16 : FPV_E5M2;
    if ((type == FPV_F32 || type == FPV_F16) &&
        bytes->marks[offset + size - 1] == fpv_mark(upper, half - 1)) {
        const bool low_is_zero =
            !fpv_bytes_worst(bytes, offset, half) && fpv_low_bits(bytes->bits >> 8 * offset, 8 * half) == 0;
        return low_is_zero ? fpv_bytes_value(bytes, offset + half, upper) : NULL;
    }
    const FpvReal *value = bytes->values[offset + size - 1];
    for (unsigned byte = size; byte-- > 0;) {
        if (bytes->marks[offset + byte] != fpv_mark(type, byte) ||
            !fpv_same_magnitude(bytes->values[offset + byte], value))
            return NULL;
    }
    return value;
}

FpvMark fpv_value_as_integer(const FpvReal *value, FpvMark mark)
{
    const FpvBall ball = value->ball;
    const FpvType type = fpv_mark_is_blend(mark) ? FPV_F64 : fpv_uninverted(fpv_mark_type(mark));
    if (!fpv_ball_is_known(ball))
        return FPV_MARK_OPEN;
    const double nearest = fpv_float_to_double(type, fpv_float_from_double(type, ball.hi, FPV_ROUND_NEAREST));
    if (isnan(ball.hi) || (nearest == ball.hi && ball.lo == 0 && ball.radius == 0))
        return FPV_MARK_PLAIN;
    return fabs((ball.hi - nearest) + ball.lo) <= 2 * ball.radius ? FPV_MARK_OPEN : FPV_MARK_HOPELESS;
}

void fpv_bytes_take(FpvBytes *out, unsigned to, const FpvBytes *in, unsigned from, unsigned count)
{
    for (unsigned byte = 0; byte < count; byte++) {
        out->marks[to + byte] = in->marks[from + byte];
        out->values[to + byte] = in->values[from + byte];
    }
}
