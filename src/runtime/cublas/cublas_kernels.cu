// A kernel for each cuBLAS routine, whose exact result is the routine's formula.
//
// src/gpu/library.c calls the real routine in its place, knowing only this: a kernel is named after its
// routine, up to any underscore, and has its parameters in their order, less the handle, and then the Modes.
#include "cublas_algebra.cuh"

struct Modes {
    int math, atomics;
};

// Tells this module from a user's.
extern "C" __global__ void fpverify_cublas()
{
}

#define ROUTINE(name, ...) extern "C" __global__ void name(__VA_ARGS__, Modes modes)

// One thread takes them all where an increment of zero makes their order matter.
#define EACH_ELEMENT(i, n)                                                                                   \
    _Pragma("unroll 1") for (long long i = thread_number(); i < n; i += (long long)gridDim.x * blockDim.x)

#define LEVEL_1(S, s, T)                                                                                     \
    ROUTINE(cublas##S##axpy, int n, Scalar<T> alpha, const T *x, int incx, T *y, int incy)                   \
    {                                                                                                        \
        EACH_ELEMENT(i, n)                                                                                   \
            if (alpha.get() != 0)                                                                            \
                vector(y, n, incy)[i] += alpha.get() * vector(x, n, incx)[i];                                \
    }                                                                                                        \
    ROUTINE(cublas##S##copy, int n, const T *x, int incx, T *y, int incy)                                    \
    {                                                                                                        \
        EACH_ELEMENT(i, n)                                                                                   \
            vector(y, n, incy)[i] = vector(x, n, incx)[i];                                                   \
    }                                                                                                        \
    ROUTINE(cublas##S##scal, int n, Scalar<T> alpha, T *x, int incx)                                         \
    {                                                                                                        \
        EACH_ELEMENT(i, n)                                                                                   \
            x[i * incx] *= alpha.get();                                                                      \
    }                                                                                                        \
    ROUTINE(cublas##S##swap, int n, T *x, int incx, T *y, int incy)                                          \
    {                                                                                                        \
        EACH_ELEMENT(i, n) {                                                                                 \
            T &first = vector(x, n, incx)[i], &second = vector(y, n, incy)[i];                               \
            const T held = first;                                                                            \
            first = second;                                                                                  \
            second = held;                                                                                   \
        }                                                                                                    \
    }                                                                                                        \
    ROUTINE(cublas##S##rot, int n, T *x, int incx, T *y, int incy, Scalar<T> cosine, Scalar<T> sine)         \
    {                                                                                                        \
        EACH_ELEMENT(i, n) {                                                                                 \
            T &first = vector(x, n, incx)[i], &second = vector(y, n, incy)[i];                               \
            const T turned = cosine.get() * first + sine.get() * second;                                     \
            second = cosine.get() * second - sine.get() * first;                                             \
            first = turned;                                                                                  \
        }                                                                                                    \
    }                                                                                                        \
    ROUTINE(cublas##S##dot, int n, const T *x, int incx, const T *y, int incy, T *result)                    \
    {                                                                                                        \
        give(result, T(long_product(lane_share(vector(x, n, incx)), lane_share(vector(y, n, incy)), n)));    \
    }                                                                                                        \
    ROUTINE(cublas##S##nrm2, int n, const T *x, int incx, T *result)                                         \
    {                                                                                                        \
        give(result, norm(vector(x, n, incx), n));                                                           \
    }                                                                                                        \
    ROUTINE(cublas##S##asum, int n, const T *x, int incx, T *result)                                         \
    {                                                                                                        \
        give(result, T(long_product(Magnitudes<T>{ lane_share(vector(x, n, incx)), 1 }, Ones(), n)));        \
    }                                                                                                        \
    ROUTINE(cublasI##s##amax, int n, const T *x, int incx, int *result)                                      \
    {                                                                                                        \
        give(result, 1 + index_of_extreme(vector(x, n, incx), n, T(1)));                                     \
    }                                                                                                        \
    ROUTINE(cublasI##s##amin, int n, const T *x, int incx, int *result)                                      \
    {                                                                                                        \
        give(result, 1 + index_of_extreme(vector(x, n, incx), n, T(-1)));                                    \
    }

#define LEVEL_2(S, T)                                                                                        \
    ROUTINE(cublas##S##gemv, Operation trans, int m, int n, Scalar<T> alpha, const T *A, int lda,            \
            const T *x, int incx, Scalar<T> beta, T *y, int incy)                                            \
    {                                                                                                        \
        const int rows = trans == AS_IT_IS ? m : n, terms = trans == AS_IT_IS ? n : m;                       \
        EACH_ELEMENT(i, rows)                                                                                \
            update(vector(y, rows, incy)[i], alpha.get(), matrix(A, lda, trans != AS_IT_IS).row(i),          \
                   vector(x, terms, incx), terms, beta.get());                                               \
    }                                                                                                        \
    ROUTINE(cublas##S##symv, Triangle uplo, int n, Scalar<T> alpha, const T *A, int lda, const T *x,         \
            int incx, Scalar<T> beta, T *y, int incy)                                                        \
    {                                                                                                        \
        EACH_ELEMENT(i, n)                                                                                   \
            update(vector(y, n, incy)[i], alpha.get(),                                                       \
                   SymmetricRow<T>{ matrix(A, lda, uplo == UPPER), (int)i }, vector(x, n, incx), n,          \
                   beta.get());                                                                              \
    }                                                                                                        \
    ROUTINE(cublas##S##ger, int m, int n, Scalar<T> alpha, const T *x, int incx, const T *y, int incy, T *A, \
            int lda)                                                                                         \
    {                                                                                                        \
        const Element at(m, n);                                                                              \
        if (at.batch == 0 && alpha.get() != 0)                                                               \
            matrix(A, lda)(at.i, at.j) += alpha.get() * vector(x, m, incx)[at.i] * vector(y, n, incy)[at.j]; \
    }                                                                                                        \
    ROUTINE(cublas##S##trmv, Triangle uplo, Operation trans, Diagonal diag, int n, const T *A, int lda,      \
            T *x, int incx)                                                                                  \
    {                                                                                                        \
        Triangular<T>(uplo, trans != AS_IT_IS, diag, n, A, lda, vector(x, n, incx)).multiply();              \
    }                                                                                                        \
    ROUTINE(cublas##S##trsv, Triangle uplo, Operation trans, Diagonal diag, int n, const T *A, int lda,      \
            T *x, int incx)                                                                                  \
    {                                                                                                        \
        Triangular<T>(uplo, trans != AS_IT_IS, diag, n, A, lda, vector(x, n, incx)).solve(1);                \
    }

// Each block of trsm solves for one column of B, or on the right for one row.
#define LEVEL_3(S, T)                                                                                        \
    ROUTINE(cublas##S##geam, Operation transa, Operation transb, int m, int n, Scalar<T> alpha, const T *A,  \
            int lda, Scalar<T> beta, const T *B, int ldb, T *C, int ldc)                                     \
    {                                                                                                        \
        const Element at(m, n);                                                                              \
        if (at.batch == 0)                                                                                   \
            matrix(C, ldc)(at.i, at.j) =                                                                     \
                times(alpha.get(), matrix(A, lda, transa != AS_IT_IS)(at.i, at.j)) +                         \
                times(beta.get(), matrix(B, ldb, transb != AS_IT_IS)(at.i, at.j));                           \
    }                                                                                                        \
    ROUTINE(cublas##S##dgmm, Side mode, int m, int n, const T *A, int lda, const T *x, int incx, T *C,       \
            int ldc)                                                                                         \
    {                                                                                                        \
        const Element at(m, n);                                                                              \
        if (at.batch == 0)                                                                                   \
            matrix(C, ldc)(at.i, at.j) = matrix(A, lda)(at.i, at.j) *                                        \
                                         vector(x, mode == LEFT ? m : n, incx)[mode == LEFT ? at.i : at.j];  \
    }                                                                                                        \
    ROUTINE(cublas##S##syrk, Triangle uplo, Operation trans, int n, int k, Scalar<T> alpha, const T *A,      \
            int lda, Scalar<T> beta, T *C, int ldc)                                                          \
    {                                                                                                        \
        const Element at(n, n);                                                                              \
        if (at.batch == 0 && (uplo == LOWER ? at.i >= at.j : at.i <= at.j))                                  \
            multiply(at.i, at.j, trans, trans == AS_IT_IS ? TRANSPOSED : AS_IT_IS, k, alpha.get(), A, lda,   \
                     A, lda, beta.get(), C, ldc);                                                            \
    }                                                                                                        \
    ROUTINE(cublas##S##symm, Side side, Triangle uplo, int m, int n, Scalar<T> alpha, const T *A, int lda,   \
            const T *B, int ldb, Scalar<T> beta, T *C, int ldc)                                              \
    {                                                                                                        \
        const Element at(m, n);                                                                              \
        if (at.batch == 0)                                                                                   \
            update(matrix(C, ldc)(at.i, at.j), alpha.get(),                                                  \
                   SymmetricRow<T>{ matrix(A, lda, uplo == UPPER), side == LEFT ? at.i : at.j },             \
                   matrix(B, ldb, side == RIGHT).column(side == LEFT ? at.j : at.i), side == LEFT ? m : n,   \
                   beta.get(), MATRIX_RUN);                                                                  \
    }                                                                                                        \
    ROUTINE(cublas##S##trsm, Side side, Triangle uplo, Operation trans, Diagonal diag, int m, int n,         \
            Scalar<T> alpha, const T *A, int lda, T *B, int ldb)                                             \
    {                                                                                                        \
        Triangular<T>(uplo, (trans != AS_IT_IS) != (side == RIGHT), diag, side == LEFT ? m : n, A, lda,      \
                      matrix(B, ldb, side == RIGHT).column(blockIdx.x))                                      \
            .solve(alpha.get());                                                                             \
    }

// The Ex routines have more parameters, which only the real library needs.
#define SHAPE(Scale) Operation transa, Operation transb, int m, int n, int k, Scalar<Scale> alpha
#define MULTIPLY(Sum, count, a, b, c)                                                                        \
    {                                                                                                        \
        const Element at(m, n);                                                                              \
        if (at.batch < count)                                                                                \
            multiply(at.i, at.j, transa, transb, k, Sum(alpha.get()), a, lda, b, ldb, Sum(beta.get()), c,    \
                     ldc);                                                                                   \
    }
#define MULTIPLY_ONE(Sum) MULTIPLY(Sum, 1, A, B, C)
#define MULTIPLY_LISTED(Sum) MULTIPLY(Sum, batchCount, Aarray[at.batch], Barray[at.batch], Carray[at.batch])
#define MULTIPLY_STRIDED(Sum)                                                                                \
    MULTIPLY(Sum, batchCount, A + at.batch * strideA, B + at.batch * strideB, C + at.batch * strideC)

#define PRODUCTS(S, T, Sum)                                                                                  \
    ROUTINE(cublas##S##gemm, SHAPE(T), const T *A, int lda, const T *B, int ldb, Scalar<T> beta, T *C,       \
            int ldc)                                                                                         \
    MULTIPLY_ONE(Sum)                                                                                        \
    ROUTINE(cublas##S##gemmBatched, SHAPE(T), const T *const *Aarray, int lda, const T *const *Barray,       \
            int ldb, Scalar<T> beta, T *const *Carray, int ldc, int batchCount)                              \
    MULTIPLY_LISTED(Sum)                                                                                     \
    ROUTINE(cublas##S##gemmStridedBatched, SHAPE(T), const T *A, int lda, long long strideA, const T *B,     \
            int ldb, long long strideB, Scalar<T> beta, T *C, int ldc, long long strideC, int batchCount)    \
    MULTIPLY_STRIDED(Sum)

#define MIXED_PRODUCTS(types, In, Out, Scale, Sum)                                                           \
    ROUTINE(cublasGemmEx_##types, SHAPE(Scale), const In *A, int Atype, int lda, const In *B, int Btype,     \
            int ldb, Scalar<Scale> beta, Out *C, int Ctype, int ldc, int computeType, int algo)              \
    MULTIPLY_ONE(Sum)                                                                                        \
    ROUTINE(cublasGemmBatchedEx_##types, SHAPE(Scale), const In *const *Aarray, int Atype, int lda,          \
            const In *const *Barray, int Btype, int ldb, Scalar<Scale> beta, Out *const *Carray, int Ctype,  \
            int ldc, int batchCount, int computeType, int algo)                                              \
    MULTIPLY_LISTED(Sum)                                                                                     \
    ROUTINE(cublasGemmStridedBatchedEx_##types, SHAPE(Scale), const In *A, int Atype, int lda,               \
            long long strideA, const In *B, int Btype, int ldb, long long strideB, Scalar<Scale> beta,       \
            Out *C, int Ctype, int ldc, long long strideC, int batchCount, int computeType, int algo)        \
    MULTIPLY_STRIDED(Sum)

#define PRODUCTS_IN_F32(types, In, Out)                                                                      \
    MIXED_PRODUCTS(types##_f32, In, Out, float, float)                                                       \
    ROUTINE(cublasSgemmEx_##types##_f32, SHAPE(float), const In *A, int Atype, int lda, const In *B,         \
            int Btype, int ldb, Scalar<float> beta, Out *C, int Ctype, int ldc)                              \
    MULTIPLY_ONE(float)

LEVEL_1(S, s, float)
LEVEL_1(D, d, double)
LEVEL_2(S, float)
LEVEL_2(D, double)
LEVEL_3(S, float)
LEVEL_3(D, double)
PRODUCTS(H, __half, float)
PRODUCTS(S, float, float)
PRODUCTS(D, double, double)

// By the types of A and B, of C, and of the computation.
MIXED_PRODUCTS(f16_f16_f16, __half, __half, __half, float)
MIXED_PRODUCTS(f64_f64_f64, double, double, double, double)
MIXED_PRODUCTS(i8_i32_i32, signed char, int, int, int)
PRODUCTS_IN_F32(f16_f16, __half, __half)
PRODUCTS_IN_F32(f16_f32, __half, float)
PRODUCTS_IN_F32(bf16_bf16, __nv_bfloat16, __nv_bfloat16)
PRODUCTS_IN_F32(bf16_f32, __nv_bfloat16, float)
PRODUCTS_IN_F32(i8_f32, signed char, float)
PRODUCTS_IN_F32(f32_f32, float, float)
