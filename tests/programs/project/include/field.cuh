// What the two units of the project share.
#pragma once

extern __device__ float gain;
__device__ float damp(float value, float loss);
void relax(float *field, int count);

// Both units define this one, and the linker keeps one copy.
template <class T> __device__ __noinline__ T squared_less_one(T value)
{
    return value * value - 1;
}
