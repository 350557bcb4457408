// Three arrays on the device, and beside each what it should hold.
#pragma once

#include <cmath>
#include <cstdio>
#include <cublas_v2.h>
#include <cuda_runtime.h>

inline cublasHandle_t blas;
inline int checks, failures;

inline void expect(bool holds, const char *what, int line)
{
    checks++;
    failures += !holds;
    if (!holds)
        printf("line %d is wrong: %s\n", line, what);
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define RETURNS(status, call) EXPECT((call) == CUBLAS_STATUS_##status)

#define EACH_ELEMENT(i, n) for (int i = 0; i < (n); i++)

constexpr cublasOperation_t PLAIN = CUBLAS_OP_N, TURNED = CUBLAS_OP_T;

enum { CAPACITY = 1600 };

template <class T> struct Array {
    T *device;
    double want[CAPACITY];

    Array()
    {
        cudaMalloc(&device, CAPACITY * sizeof(T));
    }
    ~Array()
    {
        cudaFree(device);
    }
    operator T *() const
    {
        return device;
    }

    double &at(int i, int j, int leading, bool is_transposed = false)
    {
        return is_transposed ? want[j + i * leading] : want[i + j * leading];
    }

    double &element(int i, int n, int increment)
    {
        return want[(increment < 0 ? i - n + 1 : i) * increment];
    }

    void upload()
    {
        T host[CAPACITY];
        for (int i = 0; i < CAPACITY; i++)
            want[i] = double(host[i] = T(want[i]));
        cublasSetVector(CAPACITY, sizeof(T), host, 1, device, 1);
    }

    // Between -scale and scale.
    void fill(double scale = 1)
    {
        static unsigned long long state = 1;
        for (double &value : want) {
            state = state * 6364136223846793005 + 1442695040888963407;
            value = scale * (double(state >> 11) * 0x1p-52 - 1);
        }
        upload();
    }

    bool is_within(double tolerance) const
    {
        T host[CAPACITY];
        bool is_close = cublasGetVector(CAPACITY, sizeof(T), device, 1, host, 1) == CUBLAS_STATUS_SUCCESS;
        for (int i = 0; i < CAPACITY; i++)
            is_close &= std::isnan(want[i])
                            ? std::isnan(double(host[i]))
                            : fabs(double(host[i]) - want[i]) <= tolerance * fmax(1, fabs(want[i]));
        return is_close;
    }
};

// Of the routines for floats and for doubles, the one for T.
#define PICK(single, twice) pick<sizeof(T) == sizeof(float)>(single, twice)
#define BLAS(name, ...) RETURNS(SUCCESS, PICK(cublasS##name, cublasD##name)(blas, __VA_ARGS__))

template <bool is_first, class A, class B> auto pick(A first, B second)
{
    if constexpr (is_first)
        return first;
    else
        return second;
}
