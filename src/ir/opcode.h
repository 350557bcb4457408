/* Opcodes and modifiers. ops.def gives the operands and the facts of each opcode. */
#pragma once

#include "num/type.h"

#include <stdint.h>

typedef enum {
#define OP(opcode, ...) FPV_OP_##opcode,
#include "ir/ops.def"
    FPV_OP_COUNT
} FpvOpcode;

/* An opcode that is not pure and has none of the last four says OTHER_EFFECT in its row. */
typedef enum {
    FPV_PURE = 1 << 0,          /* gives results that depend on its operands alone, and does nothing else */
    FPV_COMPUTES = 1 << 1,      /* does arithmetic on values or compares them, where others pass them on */
    FPV_LOADS = 1 << 2,         /* fills its destinations from the address in its first source */
    FPV_STORES = 1 << 3,        /* writes its later sources to that address */
    FPV_CROSSES_LANES = 1 << 4, /* other threads take part in it */
    FPV_STEERS = 1 << 5,        /* control does not simply pass to the next instruction */
} FpvOpProperty;

typedef struct {
    const char *name;
    unsigned properties;
} FpvOpInfo;

extern const FpvOpInfo fpv_ops[FPV_OP_COUNT];

/* Whether it has any of these properties. */
static inline bool fpv_op_has(FpvOpcode opcode, unsigned properties)
{
    return fpv_ops[opcode].properties & properties;
}

#define FPV_MOD_UNTYPED (UINT64_C(1) << 0)  /* the type was written .bN */
#define FPV_MOD_PACKED (UINT64_C(1) << 1)   /* .f16x2, .bf16x2, .s16x2, .u16x2 */
#define FPV_MOD_ROUNDED (UINT64_C(1) << 2)  /* a rounding suffix was written, so ptxas may not fuse it */
#define FPV_MOD_INTEGRAL (UINT64_C(1) << 3) /* cvt rounds to an integer: .rni, .rzi, .rmi, .rpi */
#define FPV_MOD_FTZ (UINT64_C(1) << 4)
#define FPV_MOD_SAT (UINT64_C(1) << 5)
#define FPV_MOD_SATFINITE (UINT64_C(1) << 6)
#define FPV_MOD_RELU (UINT64_C(1) << 7)
#define FPV_MOD_APPROX (UINT64_C(1) << 8)
#define FPV_MOD_FULL (UINT64_C(1) << 9)     /* div.full */
#define FPV_MOD_NAN (UINT64_C(1) << 10)     /* min.NaN */
#define FPV_MOD_XORSIGN (UINT64_C(1) << 11) /* min.xorsign.abs */
#define FPV_MOD_HI (UINT64_C(1) << 12)
#define FPV_MOD_WIDE (UINT64_C(1) << 13)
#define FPV_MOD_SHIFTAMT (UINT64_C(1) << 14)
#define FPV_MOD_CLAMP (UINT64_C(1) << 15) /* else .wrap */
#define FPV_MOD_LEFT (UINT64_C(1) << 16)
#define FPV_MOD_WMMA (UINT64_C(1) << 17)
#define FPV_MOD_TRANSPOSE (UINT64_C(1) << 18)
#define FPV_MOD_FUSED (UINT64_C(1) << 19) /* an fma that ptxas made from an add or a sub */
/* A mov of the address of a local variable. No other instruction names a local address. */
#define FPV_MOD_FRAME (UINT64_C(1) << 32)
#define FPV_MOD_INSIDE                                                                                       \
    (UINT64_C(1) << 33) /* an ld that the optimiser has shown to lie within a local variable */
#define FPV_MOD_SPILL (UINT64_C(1) << 20) /* an ld or st that may move unset bytes without using them */
/* ld.global.nc and ldu, which may answer from a cache that the launch's writes do not reach. */
#define FPV_MOD_READ_ONLY (UINT64_C(1) << 24)
#define FPV_MOD_UNCACHED (UINT64_C(1) << 25) /* ld.cg and ld.cv, which pass a multiprocessor's own cache */
/* An access that its thread only starts, and which is complete for the checker once this has been waited for:
 * the warpgroup's open wgmma group, for a read of shared memory; the thread's open bulk group; or the
 * mbarrier of the thread's next FPV_MBARRIER_COMPLETE that has the same modifier. */
#define FPV_MOD_IN_PRODUCT_GROUP (UINT64_C(1) << 62)
#define FPV_MOD_IN_BULK_GROUP (UINT64_C(1) << 61)
#define FPV_MOD_ON_MBARRIER (UINT64_C(1) << 60)
#define FPV_MOD_IN_FLIGHT (FPV_MOD_IN_PRODUCT_GROUP | FPV_MOD_IN_BULK_GROUP | FPV_MOD_ON_MBARRIER)
#define FPV_MOD_NO_FTZ (UINT64_C(1) << 57) /* an f32 atom in global memory that keeps subnormals */
#define FPV_MOD_MULTICAST (UINT64_C(1) << 59)
#define FPV_MOD_BETWEEN_BLOCKS (UINT64_C(1) << 58) /* a bulk copy from shared memory to shared memory */

typedef enum {
    FPV_ORDER_WEAK,
    FPV_ORDER_VOLATILE,
    FPV_ORDER_RELAXED,
    FPV_ORDER_ACQUIRE,
    FPV_ORDER_RELEASE,
    FPV_ORDER_ACQ_REL
} FpvOrder; /* an atom is at least relaxed; .sc and membar are acq_rel */
/* From the widest, which is .gpu and .sys. */
typedef enum { FPV_SCOPE_DEVICE, FPV_SCOPE_CLUSTER, FPV_SCOPE_BLOCK, FPV_SCOPE_COUNT } FpvScope;

static inline bool fpv_is_atomic_order(FpvOrder order)
{
    return order != FPV_ORDER_WEAK && order != FPV_ORDER_VOLATILE;
}

/* The variant of an f64 add, sub, mul or fma: what ptxas did with the order of its first two operands. */
typedef enum { FPV_OPERANDS_UNKNOWN, FPV_OPERANDS_KEPT, FPV_OPERANDS_SWAPPED } FpvOperandOrder;

/* .lo, .ls, .hi and .hs are lt, le, gt and ge on an unsigned type. */
typedef enum {
    FPV_CMP_EQ,
    FPV_CMP_NE,
    FPV_CMP_LT,
    FPV_CMP_LE,
    FPV_CMP_GT,
    FPV_CMP_GE,
    FPV_CMP_EQU,
    FPV_CMP_NEU,
    FPV_CMP_LTU,
    FPV_CMP_LEU,
    FPV_CMP_GTU,
    FPV_CMP_GEU,
    FPV_CMP_NUM,
    FPV_CMP_NAN
} FpvCompare;
typedef enum { FPV_COMBINE_NONE, FPV_COMBINE_AND, FPV_COMBINE_OR, FPV_COMBINE_XOR } FpvCombine;
typedef enum {
    FPV_TEST_FINITE,
    FPV_TEST_INFINITE,
    FPV_TEST_NUMBER,
    FPV_TEST_NAN,
    FPV_TEST_NORMAL,
    FPV_TEST_SUBNORMAL
} FpvTest;
typedef enum {
    FPV_PERMUTE_DEFAULT,
    FPV_PERMUTE_F4E,
    FPV_PERMUTE_B4E,
    FPV_PERMUTE_RC8,
    FPV_PERMUTE_ECL,
    FPV_PERMUTE_ECR,
    FPV_PERMUTE_RC16
} FpvPermute;
typedef enum {
    FPV_ATOMIC_ADD,
    FPV_ATOMIC_MIN,
    FPV_ATOMIC_MAX,
    FPV_ATOMIC_AND,
    FPV_ATOMIC_OR,
    FPV_ATOMIC_XOR,
    FPV_ATOMIC_INC,
    FPV_ATOMIC_DEC,
    FPV_ATOMIC_EXCH,
    FPV_ATOMIC_CAS
} FpvAtomic;
typedef enum { FPV_SHUFFLE_UP, FPV_SHUFFLE_DOWN, FPV_SHUFFLE_BFLY, FPV_SHUFFLE_IDX } FpvShuffle;
typedef enum { FPV_VOTE_ALL, FPV_VOTE_ANY, FPV_VOTE_UNI, FPV_VOTE_BALLOT } FpvVote;
typedef enum {
    FPV_BARRIER_SYNC,
    FPV_BARRIER_ARRIVE,
    FPV_BARRIER_POPC,
    FPV_BARRIER_AND,
    FPV_BARRIER_OR
} FpvBarrier;
typedef enum {
    FPV_TRAP_FAULT,
    FPV_TRAP_MISALIGNED,
    FPV_TRAP_ASSERT,
    FPV_TRAP_OUT_OF_STACK,
    FPV_TRAP_UNSUPPORTED, /* `spelling` is a whole message */
} FpvTrap;
typedef enum {
    FPV_COPY_COMMIT, /* these three are of cp.async */
    FPV_COPY_WAIT_GROUP,
    FPV_COPY_WAIT_ALL,
    FPV_COPY_BULK_COMMIT,
    FPV_COPY_BULK_WAIT,
    FPV_COPY_BULK_WAIT_READ,
    FPV_COPY_PROXY_FENCE, /* fence.proxy.async, for shared memory */
} FpvCopySync;
typedef enum { FPV_PRODUCT_FENCE, FPV_PRODUCT_COMMIT, FPV_PRODUCT_WAIT } FpvProductSync;

/* The sources of a bulk copy. For a tensor, the address of its map stands for the global one, and a
 * coordinate for each axis comes last. What a copy does not have is 0. */
enum { FPV_BULK_TO, FPV_BULK_FROM, FPV_BULK_BYTES, FPV_BULK_MBARRIER, FPV_BULK_BLOCKS, FPV_BULK_COORDINATES };

typedef enum {
    FPV_MBARRIER_INIT,        /* <- address count */
    FPV_MBARRIER_INVAL,       /* <- address */
    FPV_MBARRIER_ARRIVE,      /* state <- address [count [expected_bytes]]; .noComplete too */
    FPV_MBARRIER_ARRIVE_DROP, /* likewise */
    FPV_MBARRIER_TEST,        /* p <- address state: test_wait and try_wait */
    FPV_MBARRIER_TEST_PARITY, /* p <- address parity */
    FPV_MBARRIER_COPY_ARRIVE, /* <- address: cp.async.mbarrier.arrive */
    FPV_MBARRIER_COPY_ARRIVE_NOINC,
    FPV_MBARRIER_EXPECT,   /* <- address bytes */
    FPV_MBARRIER_COMPLETE, /* likewise */
} FpvMbarrier;

enum { FPV_MBARRIER_PENDING_SHIFT = 32 }; /* where a state has the count from before its arrival */

static inline bool fpv_is_mbarrier_test(FpvMbarrier operation)
{
    return operation == FPV_MBARRIER_TEST || operation == FPV_MBARRIER_TEST_PARITY;
}

typedef enum {
    FPV_SPECIAL_TID_X,
    FPV_SPECIAL_TID_Y,
    FPV_SPECIAL_TID_Z,
    FPV_SPECIAL_NTID_X,
    FPV_SPECIAL_NTID_Y,
    FPV_SPECIAL_NTID_Z,
    FPV_SPECIAL_CTAID_X,
    FPV_SPECIAL_CTAID_Y,
    FPV_SPECIAL_CTAID_Z,
    FPV_SPECIAL_NCTAID_X,
    FPV_SPECIAL_NCTAID_Y,
    FPV_SPECIAL_NCTAID_Z,
    FPV_SPECIAL_CLUSTER_NCTAID_X,
    FPV_SPECIAL_CLUSTER_NCTAID_Y,
    FPV_SPECIAL_CLUSTER_NCTAID_Z,
    FPV_SPECIAL_CLUSTER_CTARANK,
    FPV_SPECIAL_CLUSTER_NCTARANK,
    FPV_SPECIAL_IS_EXPLICIT_CLUSTER, /* as a word */
    FPV_SPECIAL_LANEID,
    FPV_SPECIAL_LANEMASK_EQ,
    FPV_SPECIAL_LANEMASK_LE,
    FPV_SPECIAL_LANEMASK_LT,
    FPV_SPECIAL_LANEMASK_GE,
    FPV_SPECIAL_LANEMASK_GT,
    FPV_SPECIAL_DYNAMIC_SMEM_SIZE,
    FPV_SPECIAL_TOTAL_SMEM_SIZE,
    /* The high and low words of the address of a cooperative launch's workspace: %envreg1, %envreg2. */
    FPV_SPECIAL_GRID_WORKSPACE_HIGH,
    FPV_SPECIAL_GRID_WORKSPACE_LOW,
    /* These differ from run to run on a GPU, so the decoder gives their readers a `doubt`. */
    FPV_SPECIAL_WARPID,
    FPV_SPECIAL_CLOCK, /* %clock, %clock64 and %globaltimer */
    FPV_SPECIAL_COUNT
} FpvSpecial;

/* D is laid out as C. */
typedef enum { FPV_MATRIX_A, FPV_MATRIX_B, FPV_MATRIX_C, FPV_MATRIX_ROLE_COUNT } FpvMatrixRole;

/* Where a product finds A or B. A wgmma's descriptor says where rows of 16 bytes lie in shared memory, and
 * they run along k or across it. Once a program is linked, such a factor is those rows, four registers each.
 */
typedef enum { FPV_FACTOR_FRAGMENT, FPV_FACTOR_ALONG_K, FPV_FACTOR_ACROSS_K } FpvFactorForm;

/* Integers narrower than a byte go by the byte, and this is what the product of two bytes is. */
typedef enum { FPV_BYTES_WHOLE, FPV_BYTES_NIBBLES, FPV_BYTES_AND_COUNT, FPV_BYTES_XOR_COUNT } FpvByteProduct;

/* For a product, `type` is D's element type and `source_type` is A's. The shape is one warp's share. */
typedef struct {
    uint16_t n;
    uint8_t m, k; /* k counts bytes for narrower integers, and a sparse A's zeros too */
    uint8_t role; /* FpvMatrixRole, for wmma.load and wmma.store */
    bool a_column_major, b_column_major; /* for wmma.load and wmma.store, the first is the memory's layout */
    uint8_t a_count, b_count;            /* how many of a product's sources are A's and B's */
    uint8_t forms[2];                    /* FpvFactorForm, of A and B */
    uint8_t byte_product;                /* FpvByteProduct */
    bool is_negated;                     /* D = C - A B */
    bool is_sparse;                      /* A holds half of its elements, and the last source says which */
    bool is_ordered;                     /* that source must name them in order */
    uint8_t selector;                    /* which lanes of four give it */
    FpvType b_type, c_type;
} FpvMatrixInfo;

static inline bool fpv_is_warpgroup_product(const FpvMatrixInfo *matrix)
{
    return matrix->forms[FPV_MATRIX_B] != FPV_FACTOR_FRAGMENT;
}

/* How many products make one sum. */
static inline unsigned fpv_product_depth(const FpvMatrixInfo *matrix)
{
    return matrix->k >> matrix->is_sparse;
}
