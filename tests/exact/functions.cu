// The math functions that MPFR has no direct form of, for tests/cli/test_functions.py.
enum { RESULTS = 7 };

#define FUNCTIONS(name, T, f)                                                                                \
    extern "C" __global__ void name(const T *x, T divisor, T *y, int *quotients)                             \
    {                                                                                                        \
        const int i = blockIdx.x * blockDim.x + threadIdx.x;                                                 \
        const T v[] = { x[3 * i] / divisor, x[3 * i + 1], x[3 * i + 2] };                                    \
        T *out = y + RESULTS * i;                                                                            \
        out[0] = nextafter##f(v[0], v[1]);                                                                   \
        out[1] = remquo##f(v[0], v[1], quotients + i);                                                       \
        out[2] = norm##f(1 + i % 3, v);                                                                      \
        out[3] = rnorm##f(3, x + 3 * i);                                                                     \
        out[4] = cyl_bessel_i0##f(v[0]);                                                                     \
        out[5] = cyl_bessel_i1##f(v[0]);                                                                     \
        out[6] = y0##f(v[0]);                                                                                \
    }

FUNCTIONS(in_f32, float, f)
FUNCTIONS(in_f64, double, )
