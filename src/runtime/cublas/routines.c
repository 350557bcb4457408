/* The routines in single and double precision, each with sizes of 32 and of 64 bits. */
#include "runtime/cublas/call.h"

/* Where every step writes one element, they are taken in order. */
static BlasShape along(int64_t n, int64_t written_increment, int64_t other_written_increment)
{
    return blas_threads(n > 0 && (written_increment == 0 || other_written_increment == 0) ? 1 : n, 1, 1);
}

static int illegal_in_triangular(cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag,
                                 int64_t n, int64_t lda, int64_t incx)
{
    return !blas_is_either(uplo)       ? 1
           : !blas_is_operation(trans) ? 2
           : !blas_is_either(diag)     ? 3
           : n < 0                     ? 4
           : !blas_holds(lda, n)       ? 6
           : incx == 0                 ? 8
                                       : 0;
}

/* geam can work in place only element by element. */
static bool overlaps_badly(const void *operand, cublasOperation_t trans, int64_t leading, const void *C,
                           int64_t ldc)
{
    return operand == C && (trans != CUBLAS_OP_N || leading != ldc);
}

#define PASTE(a, b, c, d) a##b##c##d
#define JOIN(a, b, c, d) PASTE(a, b, c, d)
#define QUOTE(word) #word
#define TEXT(word) QUOTE(word)

#define ROUTINE(name, ...)                                                                                   \
    FPV_EXPORT cublasStatus_t JOIN(cublas, LETTER, name, SUFFIX)(cublasHandle_t handle, __VA_ARGS__)
#define SEARCH(name, ...)                                                                                    \
    FPV_EXPORT cublasStatus_t JOIN(cublasI, SMALL_LETTER, name, SUFFIX)(cublasHandle_t handle, __VA_ARGS__)
#define NAMED(name) TEXT(LETTER) name
#define LAUNCH(name, shape, ...) blas_launch(handle, "cublas" NAMED(name), shape, BLAS_ARGUMENTS(__VA_ARGS__))
#define REDUCE(name, Written, is_empty, ...)                                                                 \
    blas_reduce(handle, "cublas" name, is_empty, sizeof *result, sizeof(Written),                            \
                BLAS_ARGUMENTS(__VA_ARGS__, blas_pointer(result)))
#define SCALAR(address) blas_scalar(handle, address, sizeof(Real))
/* A vector and its increment, or a matrix and its leading dimension. */
#define ARRAY(start, step) blas_pointer(start), blas_int(step)

#define Real float
#define LETTER S
#define SMALL_LETTER s
#define Index int
#define SUFFIX
#include "runtime/cublas/routines.def"

#define Real float
#define LETTER S
#define SMALL_LETTER s
#define Index int64_t
#define SUFFIX _64
#include "runtime/cublas/routines.def"

#define Real double
#define LETTER D
#define SMALL_LETTER d
#define Index int
#define SUFFIX
#include "runtime/cublas/routines.def"

#define Real double
#define LETTER D
#define SMALL_LETTER d
#define Index int64_t
#define SUFFIX _64
#include "runtime/cublas/routines.def"
