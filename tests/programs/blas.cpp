// Compares each cuBLAS routine with plain loops. It passes with NVIDIA's library too.
// With the argument "overrun" or "unset", it misuses one instead.
#include "blas_products.h"

#include <cstdint>
#include <cstring>
#include <initializer_list>

constexpr cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER, UPPER = CUBLAS_FILL_MODE_UPPER;
constexpr cublasSideMode_t LEFT = CUBLAS_SIDE_LEFT, RIGHT = CUBLAS_SIDE_RIGHT;
constexpr cublasDiagType_t UNIT = CUBLAS_DIAG_UNIT, STORED = CUBLAS_DIAG_NON_UNIT;

// More than a warp has lanes, and leading dimensions that leave gaps.
enum { M = 35, N = 3, K = 9, LDA = 40, LDB = 36, LDC = 38 };

#define COMPARE() EXPECT(a.is_within(tolerance) && b.is_within(tolerance) && c.is_within(tolerance))

template <class T> struct Routines {
    const double tolerance = sizeof(T) == sizeof(float) ? 2e-6 : 4e-15;
    const T alpha = T(0.7), beta = T(-1.3), zero = 0;
    Array<T> a, b, c;

    void fill()
    {
        a.fill();
        b.fill();
        c.fill();
    }

    bool is_near(double got, double want) const
    {
        return fabs(got - want) <= tolerance * fmax(fabs(want), 1);
    }

    void vectors(int n, int incx, int incy)
    {
        fill();
        BLAS(axpy, n, &alpha, a, incx, b, incy);
        EACH_ELEMENT(i, n)
            b.element(i, n, incy) += alpha * a.element(i, n, incx);
        BLAS(copy, n, a, incx, c, incy);
        EACH_ELEMENT(i, n)
            c.element(i, n, incy) = a.element(i, n, incx);
        BLAS(scal, n, &beta, c, incx);
        EACH_ELEMENT(i, incx > 0 ? n : 0)
            c.element(i, n, incx) *= beta;
        BLAS(swap, n, a, incx, b, incy);
        BLAS(rot, n, a, incx, b, incy, &alpha, &alpha);
        EACH_ELEMENT(i, n) {
            const double x = a.element(i, n, incx);
            a.element(i, n, incx) = b.element(i, n, incy);
            b.element(i, n, incy) = x;
        }
        EACH_ELEMENT(i, n) {
            const double x = a.element(i, n, incx), y = b.element(i, n, incy);
            a.element(i, n, incx) = alpha * x + alpha * y;
            b.element(i, n, incy) = alpha * y - alpha * x;
        }
        COMPARE();
    }

    void reductions(int n, int incx, int incy)
    {
        fill();
        double dot = 0, squares = 0, sum = 0;
        int most = 0, least = 0;
        EACH_ELEMENT(i, n)
            dot += a.element(i, n, incx) * b.element(i, n, incy);
        EACH_ELEMENT(i, incx > 0 ? n : 0) {
            const double size = fabs(a.want[i * incx]);
            squares += size * size;
            sum += size;
            most = !most || size > fabs(a.want[(most - 1) * incx]) ? i + 1 : most;
            least = !least || size < fabs(a.want[(least - 1) * incx]) ? i + 1 : least;
        }
        T got[3] = { -1, -1, -1 };
        int index = -1;
        int64_t wide_index = -1;
        BLAS(dot, n, a, incx, b, incy, &got[0]);
        BLAS(nrm2, n, a, incx, &got[1]);
        BLAS(asum_64, n, a, incx, &got[2]);
        PICK(cublasIsamax, cublasIdamax)(blas, n, a, incx, &index);
        PICK(cublasIsamin_64, cublasIdamin_64)(blas, n, a, incx, &wide_index);
        EXPECT(is_near(got[0], dot) && is_near(got[1], sqrt(squares)) && is_near(got[2], sum));
        EXPECT(index == most && wide_index == least);
    }

    void extremes()
    {
        const double huge = sizeof(T) == sizeof(float) ? 1e30 : 1e250;
        for (double scale : { huge, 1 / huge }) {
            EACH_ELEMENT(i, 100)
                a.want[i] = i % 2 ? scale : -scale;
            a.upload();
            T norm = 0;
            int first = 0;
            BLAS(nrm2, 100, a, 1, &norm);
            PICK(cublasIsamax, cublasIdamax)(blas, 100, a, 1, &first);
            EXPECT(is_near(norm / scale, 10) && first == 1);
        }
    }

    void long_sums()
    {
        static T terms[1 << 16];
        for (T &term : terms)
            term = T(0.1);
        T *x, sum = 0;
        cudaMalloc(&x, sizeof terms);
        cudaMemcpy(x, terms, sizeof terms, cudaMemcpyHostToDevice);
        BLAS(asum, 1 << 16, x, 1, &sum);
        EXPECT(fabs(sum / (terms[0] * 0x1p16) - 1) < (sizeof(T) == sizeof(float) ? 2e-7 : tolerance));
        cudaFree(x);
    }

    void scalars_on_the_device()
    {
        fill();
        cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
        BLAS(dot, K, a, 1, b, 1, c + 1);
        BLAS(nrm2, 0, a, 1, c + 2);
        BLAS(axpy, M, c + 1, a, 1, b, 1);
        cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST);
        c.want[1] = c.want[2] = 0;
        EACH_ELEMENT(i, K)
            c.want[1] += a.want[i] * b.want[i];
        EACH_ELEMENT(i, M)
            b.want[i] += c.want[1] * a.want[i];
        COMPARE();
    }

    double symmetric(int i, int j, cublasFillMode_t uplo)
    {
        return a.at(i, j, LDA, (i < j) == (uplo == LOWER));
    }

    double triangular(int i, int j, cublasFillMode_t uplo, bool trans, cublasDiagType_t diag)
    {
        return i == j && diag == UNIT                            ? 1
               : i == j || (i > j) == ((uplo == LOWER) != trans) ? a.at(i, j, LDA, trans)
                                                                 : 0;
    }

    void matrices_and_vectors(cublasOperation_t trans, cublasFillMode_t uplo, int incx, int incy)
    {
        fill();
        const int rows = trans ? K : M, terms = trans ? M : K;
        BLAS(gemv, trans, M, K, &alpha, a, LDA, b, incx, &beta, c, incy);
        EACH_ELEMENT(i, rows) {
            c.element(i, rows, incy) *= beta;
            EACH_ELEMENT(j, terms)
                c.element(i, rows, incy) += alpha * a.at(i, j, LDA, trans) * b.element(j, terms, incx);
        }
        BLAS(symv, uplo, M, &alpha, a, LDA, b, incx, &alpha, c, incy);
        EACH_ELEMENT(i, M) {
            c.element(i, M, incy) *= alpha;
            EACH_ELEMENT(j, M)
                c.element(i, M, incy) += alpha * symmetric(i, j, uplo) * b.element(j, M, incx);
        }
        BLAS(ger, M, K, &alpha, b, incx, b, incy, a, LDA);
        EACH_ELEMENT(i, M)
            EACH_ELEMENT(j, K)
                a.at(i, j, LDA) += alpha * b.element(i, M, incx) * b.element(j, K, incy);
        COMPARE();
    }

    // A solve is given a product whose answer is known.
    void triangles(cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag,
                   cublasSideMode_t side, int incx)
    {
        fill();
        a.fill(0.1);
        EACH_ELEMENT(i, M)
            a.at(i, i, LDA) += 2;
        a.upload();
        double answer[CAPACITY];
        memcpy(answer, b.want, sizeof answer);
        BLAS(trmv, uplo, trans, diag, M, a, LDA, b, incx);
        double product[M] = {};
        EACH_ELEMENT(i, M)
            EACH_ELEMENT(j, M)
                product[i] += triangular(i, j, uplo, trans, diag) * b.element(j, M, incx);
        EACH_ELEMENT(i, M)
            b.element(i, M, incx) = product[i];
        COMPARE();
        BLAS(trsv, uplo, trans, diag, M, a, LDA, b, incx);
        memcpy(b.want, answer, sizeof answer);
        const int m = side == LEFT ? M : N, n = side == LEFT ? N : M;
        EACH_ELEMENT(i, m)
            EACH_ELEMENT(j, n) {
                c.at(i, j, LDC) = 0;
                EACH_ELEMENT(l, M)
                    c.at(i, j, LDC) += side == LEFT ? triangular(i, l, uplo, trans, diag) * b.at(l, j, LDB)
                                                    : b.at(i, l, LDB) * triangular(l, j, uplo, trans, diag);
            }
        c.upload();
        BLAS(trsm, side, uplo, trans, diag, m, n, &alpha, a, LDA, c, LDC);
        EACH_ELEMENT(i, m)
            EACH_ELEMENT(j, n)
                c.at(i, j, LDC) = alpha * b.at(i, j, LDB);
        COMPARE();
    }

    void matrices(cublasOperation_t trans, cublasFillMode_t uplo, cublasSideMode_t side, int incx)
    {
        fill();
        BLAS(geam, trans, trans ? PLAIN : TURNED, M, K, &alpha, a, LDA, &beta, b, LDB, c, LDC);
        EACH_ELEMENT(i, M)
            EACH_ELEMENT(j, K)
                c.at(i, j, LDC) = alpha * a.at(i, j, LDA, trans) + beta * b.at(i, j, LDB, !trans);
        BLAS(dgmm, side, M, K, c, LDC, b, incx, c, LDC);
        EACH_ELEMENT(i, M)
            EACH_ELEMENT(j, K)
                c.at(i, j, LDC) *= side == LEFT ? b.element(i, M, incx) : b.element(j, K, incx);
        BLAS(syrk, uplo, trans, K, N, &alpha, a, LDA, &beta, c, LDC);
        EACH_ELEMENT(i, K)
            EACH_ELEMENT(j, K)
                if (uplo == LOWER ? i >= j : i <= j) {
                    c.at(i, j, LDC) *= beta;
                    EACH_ELEMENT(l, N)
                        c.at(i, j, LDC) += alpha * a.at(i, l, LDA, trans) * a.at(j, l, LDA, trans);
                }
        BLAS(symm, side, uplo, K, N, &alpha, a, LDA, b, LDB, &alpha, c, LDC);
        EACH_ELEMENT(i, K)
            EACH_ELEMENT(j, N) {
                c.at(i, j, LDC) *= alpha;
                EACH_ELEMENT(l, side == LEFT ? K : N)
                    c.at(i, j, LDC) += alpha * (side == LEFT ? symmetric(i, l, uplo) * b.at(l, j, LDB)
                                                             : b.at(i, l, LDB) * symmetric(l, j, uplo));
            }
        COMPARE();
    }

    void factors_of_zero()
    {
        fill();
        c.fill(NAN);
        BLAS(gemm, PLAIN, PLAIN, M, N, 1, &alpha, a, LDA, b, LDB, &zero, c, LDC);
        EACH_ELEMENT(i, M)
            EACH_ELEMENT(j, N)
                c.at(i, j, LDC) = alpha * a.want[i] * b.at(0, j, LDB);
        BLAS(gemv, PLAIN, M, 1, &alpha, a, LDA, b, 1, &zero, c + N * LDC, 1);
        EACH_ELEMENT(i, M)
            c.at(i, N, LDC) = alpha * a.want[i] * b.want[0];
        BLAS(geam, PLAIN, PLAIN, M, K, &alpha, a, LDA, &zero, c, LDC, b, LDB);
        EACH_ELEMENT(i, M)
            EACH_ELEMENT(j, K)
                b.at(i, j, LDB) = alpha * a.at(i, j, LDA);
        BLAS(axpy, CAPACITY, &zero, c, 1, b, 1);
        BLAS(gemm, PLAIN, PLAIN, M, N, K, &zero, c, LDC, c, LDC, &beta, a, LDA);
        BLAS(gemm, PLAIN, PLAIN, M, N, 0, &alpha, c, LDC, c, LDC, &alpha, a, LDA);
        BLAS(gemv, PLAIN, M, 0, &alpha, c, LDC, c, 1, &beta, a, 1);
        EACH_ELEMENT(i, M)
            EACH_ELEMENT(j, N)
                a.at(i, j, LDA) *= double(alpha) * beta;
        COMPARE();
    }

    void all()
    {
        const int shapes[][3] = { { 300, 1, 1 }, { M, -2, 3 }, { M, 2, -1 }, { N, 0, 1 },
                                  { N, 1, 0 },   { 0, 1, 1 },  { -1, 1, 1 } };
        for (const auto &[n, incx, incy] : shapes) {
            vectors(n, incx, incy);
            reductions(n, incx, incy);
        }
        extremes();
        long_sums();
        scalars_on_the_device();
        factors_of_zero();
        EACH_ELEMENT(bits, 8)
            triangles(bits & 1 ? UPPER : LOWER, bits & 2 ? TURNED : PLAIN, bits % 3 ? STORED : UNIT,
                      bits & 4 ? RIGHT : LEFT, bits & 4 ? -2 : 1);
        EACH_ELEMENT(bits, 4) {
            matrices_and_vectors(bits & 1 ? CUBLAS_OP_C : PLAIN, bits & 2 ? UPPER : LOWER,
                                 bits - 2 ? bits - 2 : 1, bits % 3 ? -1 : 2);
            matrices(bits & 1 ? TURNED : PLAIN, bits & 2 ? UPPER : LOWER, bits % 3 ? LEFT : RIGHT, bits - 1);
        }
    }
};

static void refusals()
{
    Array<float> a;
    const float one = 1;
    RETURNS(NOT_INITIALIZED, cublasSaxpy(nullptr, 1, &one, a, 1, a, 1));
    RETURNS(INVALID_VALUE, cublasSgemm(blas, PLAIN, PLAIN, 2, 2, 2, &one, a, 1, a, 2, &one, a + 8, 2));
    RETURNS(INVALID_VALUE, cublasSgemv(blas, PLAIN, 2, 2, &one, a, 1, a, 1, &one, a + 8, 1));
    RETURNS(INVALID_VALUE, cublasSger(blas, 2, 2, &one, a, 0, a, 1, a + 8, 2));
    RETURNS(INVALID_VALUE, cublasStrsm(blas, RIGHT, LOWER, PLAIN, UNIT, 2, 3, &one, a, 2, a + 16, 2));
    RETURNS(INVALID_VALUE, cublasSgeam(blas, TURNED, PLAIN, 2, 2, &one, a, 2, &one, a + 8, 2, a, 2));
    RETURNS(NOT_SUPPORTED,
            cublasGemmEx(blas, PLAIN, PLAIN, 4, 4, 4, &one, a, CUDA_R_32F, 4, a, CUDA_R_32F, 4, &one, a + 16,
                         CUDA_R_16F, 4, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    RETURNS(INVALID_VALUE, cublasSgemm(blas, PLAIN, PLAIN, 2, 2, 2, &one, a, 2, a, 2, &one, nullptr, 2));
    RETURNS(INVALID_VALUE, cublasSetPointerMode(blas, cublasPointerMode_t(2)));
    EXPECT(!strcmp(cublasGetStatusName(CUBLAS_STATUS_NOT_SUPPORTED), "CUBLAS_STATUS_NOT_SUPPORTED"));
    // Last, since the real library reports this failure again at a later copy.
    RETURNS(MAPPING_ERROR, cublasSetVector(1, sizeof one, &one, 1, nullptr, 1));
    EXPECT(cudaGetLastError() == cudaSuccess);
}

static void settings_and_transfers()
{
    Array<float> a;
    cudaStream_t stream, seen_stream = nullptr;
    cublasMath_t math = CUBLAS_DEFAULT_MATH;
    int version = 0;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cublasSetStream(blas, stream);
    cublasGetStream(blas, &seen_stream);
    cublasSetMathMode(blas, CUBLAS_PEDANTIC_MATH);
    cublasGetMathMode(blas, &math);
    cublasGetVersion(blas, &version);
    EXPECT(seen_stream == stream && math == CUBLAS_PEDANTIC_MATH && version / 10000 == CUBLAS_VER_MAJOR);
    const float rows[] = { 1, 2, -1, 3, 4, -1 }, two = 2;
    float got[6] = {};
    RETURNS(SUCCESS, cublasSetMatrixAsync(2, 2, sizeof(float), rows, 3, a, 2, stream));
    RETURNS(SUCCESS, cublasSscal(blas, 4, &two, a, 1));
    RETURNS(SUCCESS, cublasGetVectorAsync(2, sizeof(float), a + 1, 2, got, 3, stream));
    cudaStreamSynchronize(stream);
    RETURNS(SUCCESS, cublasGetMatrix(2, 1, sizeof(float), a, 2, got + 4, 2));
    EXPECT(got[0] == 4 && got[1] == 0 && got[3] == 8 && got[4] == 2 && got[5] == 4);
    cublasSetStream(blas, nullptr);
    cublasSetMathMode(blas, CUBLAS_DEFAULT_MATH);
    cudaStreamDestroy(stream);
}

static void misuse(bool overruns)
{
    Array<float> x, y;
    const float one = 1;
    x.fill();
    if (overruns)
        y.fill();
    cublasSaxpy(blas, CAPACITY + overruns, &one, x, 1, y, 1); // misuse
    y.is_within(0);
}

int main(int count, char **words)
{
    RETURNS(SUCCESS, cublasCreate(&blas));
    if (count > 1) {
        misuse(!strcmp(words[1], "overrun"));
        return 0;
    }
    Routines<float>().all();
    Routines<double>().all();
    products();
    settings_and_transfers();
    refusals();
    RETURNS(SUCCESS, cublasDestroy(blas));
    printf("%d checks, %d wrong\n", checks, failures);
    return failures != 0;
}
