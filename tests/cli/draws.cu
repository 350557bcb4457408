// Kernels with random numbers. Comments label lines for the tests.
#include <curand_kernel.h>

// A shift that is not 0 costs each draw its low bits.
__global__ void normal(float *y, double *wide, float shift)
{
    curandStatePhilox4_32_10_t state;
    curand_init(7, threadIdx.x, 0, &state);
    const float z = curand_normal(&state);
    y[threadIdx.x] = (z + shift) - shift; // shifted
    wide[threadIdx.x] = curand_normal_double(&state);
}

// The state lies among floats, so some of its bits look like those of a narrower float.
__global__ void centred(const float *states, float *y)
{
    const unsigned bits = __float_as_uint(states[threadIdx.x]);
    y[threadIdx.x] = (float)((bits ^ bits >> 2 ^ bits << 4) * 2654435761u) * 0x1p-32f - 0.5f;
}
