/* Matrix products: single, listed and strided, in one type or in a mixture. */
#include "runtime/cublas/call.h"

typedef enum { SINGLE, LISTED, STRIDED } Batching;

typedef struct {
    const void *start;
    int64_t leading;
    long long stride;
    cudaDataType type;
} Operand;

typedef struct {
    Batching batching;
    cublasOperation_t transa, transb;
    int64_t m, n, k, batches;
    const void *alpha, *beta;
    Operand a, b, c;
    cublasComputeType_t computation;
    cublasGemmAlgo_t algorithm;
} Product;

/* How much a routine is told of types. */
typedef enum { UNTYPED, TYPED_OPERANDS, TYPED_COMPUTATION } Typing;

static cublasStatus_t check(cublasHandle_t handle, const char *routine, const Product *p)
{
    BLAS_BEGIN();
    const int illegal = !blas_is_operation(p->transa)                                       ? 1
                        : !blas_is_operation(p->transb)                                     ? 2
                        : p->m < 0                                                          ? 3
                        : p->n < 0                                                          ? 4
                        : p->k < 0                                                          ? 5
                        : !blas_holds(p->a.leading, p->transa == CUBLAS_OP_N ? p->m : p->k) ? 8
                        : !blas_holds(p->b.leading, p->transb == CUBLAS_OP_N ? p->k : p->n) ? 10
                        : !blas_holds(p->c.leading, p->m)                                   ? 13
                        : p->batches < 0                                                    ? 14
                                                                                            : 0;
    return illegal ? blas_refuse(routine, illegal) : CUBLAS_STATUS_SUCCESS;
}

static BlasArgument *add_operand(BlasArgument *next, Operand operand, Batching batching, Typing typing)
{
    *next++ = blas_pointer(operand.start);
    if (typing != UNTYPED)
        *next++ = blas_int(operand.type);
    *next++ = blas_int(operand.leading);
    if (batching == STRIDED)
        *next++ = blas_stride(operand.stride);
    return next;
}

static cublasStatus_t launch_product(cublasHandle_t handle, const char *kernel, const Product *p,
                                     Typing typing, size_t scalar_bytes)
{
    if (!p->c.start && p->m && p->n && p->batches) {
        fpv_library_refuse("cuBLAS refuses the call: the result's pointer is null");
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    BlasArgument arguments[BLAS_MOST_ARGUMENTS] = {
        blas_int(p->transa), blas_int(p->transb), blas_int(p->m),
        blas_int(p->n),      blas_int(p->k),      blas_scalar(handle, p->alpha, scalar_bytes)
    };
    BlasArgument *next = add_operand(arguments + 6, p->a, p->batching, typing);
    next = add_operand(next, p->b, p->batching, typing);
    *next++ = blas_scalar(handle, p->beta, scalar_bytes);
    next = add_operand(next, p->c, p->batching, typing);
    if (p->batching != SINGLE)
        *next++ = blas_int(p->batches);
    if (typing == TYPED_COMPUTATION) {
        *next++ = blas_int(p->computation);
        *next++ = blas_int(p->algorithm);
    }
    return blas_launch(handle, kernel, blas_threads(p->m, p->n, p->batches), arguments,
                       (size_t)(next - arguments));
}

static cublasStatus_t multiply(cublasHandle_t handle, const char *routine, const char *kernel,
                               size_t scalar_bytes, Product product)
{
    const cublasStatus_t status = check(handle, routine, &product);
    return status ? status : launch_product(handle, kernel, &product, UNTYPED, scalar_bytes);
}

typedef struct {
    cudaDataType in, out, scalar;
    size_t scalar_bytes;
    const char *kernels[3], *float_kernel; /* by Batching; and SgemmEx's, if the scalars are floats */
} Mixture;

#define MIXTURE(types, in, out, scalar, scalar_bytes)                                                        \
    {                                                                                                        \
        CUDA_R_##in, CUDA_R_##out, CUDA_R_##scalar, scalar_bytes,                                            \
            { "cublasGemmEx_" types, "cublasGemmBatchedEx_" types, "cublasGemmStridedBatchedEx_" types },    \
            "cublasSgemmEx_" types                                                                           \
    }

static const Mixture mixtures[] = {
    MIXTURE("f16_f16_f16", 16F, 16F, 16F, 2),   MIXTURE("f16_f16_f32", 16F, 16F, 32F, 4),
    MIXTURE("f16_f32_f32", 16F, 32F, 32F, 4),   MIXTURE("bf16_bf16_f32", 16BF, 16BF, 32F, 4),
    MIXTURE("bf16_f32_f32", 16BF, 32F, 32F, 4), MIXTURE("i8_f32_f32", 8I, 32F, 32F, 4),
    MIXTURE("i8_i32_i32", 8I, 32I, 32I, 4),     MIXTURE("f32_f32_f32", 32F, 32F, 32F, 4),
    MIXTURE("f64_f64_f64", 64F, 64F, 64F, 8),
};

/* Newer than some toolkits that we serve. */
enum { COMPUTE_32F_EMULATED = 78, COMPUTE_64F_EMULATED = 79, ALGORITHM_AUTOTUNE = 999 };

/* A program in C may name the computation by its data type, as all once did. */
static cudaDataType scalar_type(int computation)
{
    switch (computation) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return CUDA_R_16F;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case COMPUTE_32F_EMULATED: return CUDA_R_32F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case COMPUTE_64F_EMULATED: return CUDA_R_64F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return CUDA_R_32I;
    default: return (cudaDataType)computation;
    }
}

static bool is_algorithm(int algorithm)
{
    return (algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
           (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP) ||
           algorithm == ALGORITHM_AUTOTUNE;
}

/* Products in integers take their bytes four at a time. */
static bool is_in_words(Operand operand)
{
    return (uintptr_t)operand.start % 4 == 0 && operand.leading % 4 == 0;
}

static cublasStatus_t multiply_mixed(cublasHandle_t handle, Typing typing, Product p)
{
    const cublasStatus_t status = check(handle, "GEMM_EX", &p);
    if (status)
        return status;
    if (!is_algorithm(p.algorithm))
        return blas_refuse("GEMM_EX", 18);
    if (p.a.type == CUDA_C_8I || p.a.type == CUDA_C_32F || p.a.type == CUDA_C_64F)
        fpv_give_up("cuBLAS is not served for complex numbers");
    for (const Mixture *mixture = mixtures; mixture < mixtures + sizeof mixtures / sizeof *mixtures;
         mixture++)
        if (p.a.type == mixture->in && p.b.type == mixture->in && p.c.type == mixture->out &&
            scalar_type(p.computation) == mixture->scalar &&
            (mixture->out != CUDA_R_32I || (is_in_words(p.a) && is_in_words(p.b))))
            return launch_product(
                handle, typing == TYPED_OPERANDS ? mixture->float_kernel : mixture->kernels[p.batching], &p,
                typing, mixture->scalar_bytes);
    return CUBLAS_STATUS_NOT_SUPPORTED;
}

#define PRODUCT_ROUTINE(name, Index, ...)                                                                    \
    FPV_EXPORT cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa,                          \
                                   cublasOperation_t transb, Index m, Index n, Index k, __VA_ARGS__)
#define PRODUCT(batching, batches, ...)                                                                      \
    (Product)                                                                                                \
    {                                                                                                        \
        batching, transa, transb, m, n, k, batches, alpha, beta, .a = __VA_ARGS__                            \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PRODUCTS(S, version, suffix, T, Index)                                                               \
    PRODUCT_ROUTINE(cublas##S##gemm##version##suffix, Index, const T *alpha, const T *A, Index lda,          \
                    const T *B, Index ldb, const T *beta, T *C, Index ldc)                                   \
    {                                                                                                        \
        return multiply(                                                                                     \
            handle, #S "GEMM", "cublas" #S "gemm", sizeof(T),                                                \
            PRODUCT(SINGLE, 1, { A, .leading = lda }, { B, .leading = ldb }, { C, .leading = ldc }));        \
    }                                                                                                        \
    PRODUCT_ROUTINE(cublas##S##gemmBatched##suffix, Index, const T *alpha, const T *const A[], Index lda,    \
                    const T *const B[], Index ldb, const T *beta, T *const C[], Index ldc, Index count)      \
    {                                                                                                        \
        return multiply(                                                                                     \
            handle, #S "gemmBatched", "cublas" #S "gemmBatched", sizeof(T),                                  \
            PRODUCT(LISTED, count, { A, .leading = lda }, { B, .leading = ldb }, { C, .leading = ldc }));    \
    }                                                                                                        \
    PRODUCT_ROUTINE(cublas##S##gemmStridedBatched##suffix, Index, const T *alpha, const T *A, Index lda,     \
                    long long stride_a, const T *B, Index ldb, long long stride_b, const T *beta, T *C,      \
                    Index ldc, long long stride_c, Index count)                                              \
    {                                                                                                        \
        return multiply(handle, #S "gemmStridedBatched", "cublas" #S "gemmStridedBatched", sizeof(T),        \
                        PRODUCT(STRIDED, count, { A, lda, .stride = stride_a },                              \
                                { B, ldb, .stride = stride_b }, { C, ldc, .stride = stride_c }));            \
    }

#define MIXED_PRODUCTS(suffix, Index)                                                                        \
    PRODUCT_ROUTINE(cublasSgemmEx##suffix, Index, const float *alpha, const void *A, cudaDataType a_type,    \
                    Index lda, const void *B, cudaDataType b_type, Index ldb, const float *beta, void *C,    \
                    cudaDataType c_type, Index ldc)                                                          \
    {                                                                                                        \
        return multiply_mixed(handle, TYPED_OPERANDS,                                                        \
                              PRODUCT(SINGLE, 1, { A, lda, 0, a_type }, { B, ldb, 0, b_type },               \
                                      { C, ldc, 0, c_type }, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));      \
    }                                                                                                        \
    PRODUCT_ROUTINE(cublasGemmEx##suffix, Index, const void *alpha, const void *A, cudaDataType a_type,      \
                    Index lda, const void *B, cudaDataType b_type, Index ldb, const void *beta, void *C,     \
                    cudaDataType c_type, Index ldc, cublasComputeType_t computation,                         \
                    cublasGemmAlgo_t algorithm)                                                              \
    {                                                                                                        \
        return multiply_mixed(handle, TYPED_COMPUTATION,                                                     \
                              PRODUCT(SINGLE, 1, { A, lda, 0, a_type }, { B, ldb, 0, b_type },               \
                                      { C, ldc, 0, c_type }, computation, algorithm));                       \
    }                                                                                                        \
    PRODUCT_ROUTINE(cublasGemmBatchedEx##suffix, Index, const void *alpha, const void *const A[],            \
                    cudaDataType a_type, Index lda, const void *const B[], cudaDataType b_type, Index ldb,   \
                    const void *beta, void *const C[], cudaDataType c_type, Index ldc, Index count,          \
                    cublasComputeType_t computation, cublasGemmAlgo_t algorithm)                             \
    {                                                                                                        \
        return multiply_mixed(handle, TYPED_COMPUTATION,                                                     \
                              PRODUCT(LISTED, count, { A, lda, 0, a_type }, { B, ldb, 0, b_type },           \
                                      { C, ldc, 0, c_type }, computation, algorithm));                       \
    }                                                                                                        \
    PRODUCT_ROUTINE(cublasGemmStridedBatchedEx##suffix, Index, const void *alpha, const void *A,             \
                    cudaDataType a_type, Index lda, long long stride_a, const void *B, cudaDataType b_type,  \
                    Index ldb, long long stride_b, const void *beta, void *C, cudaDataType c_type,           \
                    Index ldc, long long stride_c, Index count, cublasComputeType_t computation,             \
                    cublasGemmAlgo_t algorithm)                                                              \
    {                                                                                                        \
        return multiply_mixed(handle, TYPED_COMPUTATION,                                                     \
                              PRODUCT(STRIDED, count, { A, lda, stride_a, a_type },                          \
                                      { B, ldb, stride_b, b_type }, { C, ldc, stride_c, c_type },            \
                                      computation, algorithm));                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The headers have halves only for C++. */
PRODUCTS(H, , , uint16_t, int)
PRODUCTS(H, , _64, uint16_t, int64_t)
PRODUCTS(S, _v2, , float, int)
PRODUCTS(S, _v2, _64, float, int64_t)
PRODUCTS(D, _v2, , double, int)
PRODUCTS(D, _v2, _64, double, int64_t)
MIXED_PRODUCTS(, int)
MIXED_PRODUCTS(_64, int64_t)
