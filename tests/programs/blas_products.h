// gemm and its kin, in every mixture of types.
#pragma once

#include "blas.h"

// Two products, of matrices that lie STRIDE apart, and pointers to them.
template <class In, class Out, class Scale> struct Products {
    enum { ROWS = 12, COLUMNS = 4, TERMS = 8, LD = 16, STRIDE = 400 };
    const double tolerance = sizeof(Out) == 2 ? 2e-2 : sizeof(Out) == sizeof(float) ? 2e-6 : 4e-15;
    const Scale alpha = Scale(2.0F), beta = Scale(-1.0F);
    Array<In> a, b;
    Array<Out> c;
    void **lists;

    Products()
    {
        void *pointers[] = { a.device, a + STRIDE, b.device, b + STRIDE, c.device, c + STRIDE };
        cudaMalloc(&lists, sizeof pointers);
        cudaMemcpy(lists, pointers, sizeof pointers, cudaMemcpyHostToDevice);
        a.fill(sizeof(In) == 1 ? 100 : 1);
        b.fill(sizeof(In) == 1 ? 100 : 1);
        c.fill(sizeof(In) == 1 ? 100 : 1);
    }
    ~Products()
    {
        cudaFree(lists);
    }

    void compare(cublasStatus_t status, int batches, bool transa, bool transb)
    {
        EACH_ELEMENT(batch, batches)
            EACH_ELEMENT(i, ROWS)
                EACH_ELEMENT(j, COLUMNS) {
                    const int start = batch * STRIDE;
                    double &want = (&c.at(i, j, LD))[start];
                    want *= double(beta);
                    EACH_ELEMENT(l, TERMS)
                        want += double(alpha) * (&a.at(i, l, LD, transa))[start] *
                                (&b.at(l, j, LD, transb))[start];
                }
        EXPECT(status == CUBLAS_STATUS_SUCCESS && c.is_within(tolerance));
        c.fill(sizeof(In) == 1 ? 100 : 1);
    }

    template <class One, class Listed, class Strided> void plain(One one, Listed listed, Strided strided)
    {
        In **in = (In **)lists;
        compare(one(blas, TURNED, TURNED, ROWS, COLUMNS, TERMS, &alpha, a, LD, b, LD, &beta, c, LD), 1, true,
                true);
        compare(listed(blas, PLAIN, TURNED, ROWS, COLUMNS, TERMS, &alpha, in, LD, in + 2, LD, &beta, in + 4,
                       LD, 2),
                2, false, true);
        compare(strided(blas, TURNED, PLAIN, ROWS, COLUMNS, TERMS, &alpha, a, LD, STRIDE, b, LD, STRIDE,
                        &beta, c, LD, STRIDE, 2),
                2, true, false);
    }

    void mixed(cudaDataType in, cudaDataType out, cublasComputeType_t computation)
    {
        const cublasGemmAlgo_t any = CUBLAS_GEMM_DEFAULT;
        compare(cublasGemmEx(blas, PLAIN, PLAIN, ROWS, COLUMNS, TERMS, &alpha, a, in, LD, b, in, LD, &beta, c,
                             out, LD, computation, any),
                1, false, false);
        compare(cublasGemmBatchedEx(blas, TURNED, PLAIN, ROWS, COLUMNS, TERMS, &alpha, lists, in, LD,
                                    lists + 2, in, LD, &beta, lists + 4, out, LD, 2, computation, any),
                2, true, false);
        compare(cublasGemmStridedBatchedEx(blas, TURNED, PLAIN, ROWS, COLUMNS, TERMS, &alpha, a, in, LD,
                                           STRIDE, b, in, LD, STRIDE, &beta, c, out, LD, STRIDE, 2,
                                           computation, any),
                2, true, false);
        if (computation == CUBLAS_COMPUTE_32F)
            compare(cublasSgemmEx(blas, PLAIN, TURNED, ROWS, COLUMNS, TERMS, (const float *)&alpha, a, in, LD,
                                  b, in, LD, (const float *)&beta, c, out, LD),
                    1, false, true);
    }
};

inline void products()
{
    Products<__half, __half, __half>().plain(cublasHgemm, cublasHgemmBatched, cublasHgemmStridedBatched);
    Products<float, float, float>().plain(cublasSgemm, cublasSgemmBatched, cublasSgemmStridedBatched_64);
    Products<double, double, double>().plain(cublasDgemm_64, cublasDgemmBatched, cublasDgemmStridedBatched);
    Products<__half, __half, __half>().mixed(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
    Products<__half, __half, float>().mixed(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
    Products<__half, float, float>().mixed(CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    Products<__nv_bfloat16, __nv_bfloat16, float>().mixed(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
    Products<__nv_bfloat16, float, float>().mixed(CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    Products<int8_t, float, float>().mixed(CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    Products<int8_t, int, int>().mixed(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
    Products<float, float, float>().mixed(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    Products<double, double, double>().mixed(CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F);
}
