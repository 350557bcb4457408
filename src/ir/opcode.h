/* Opcodes and modifiers. Beside each opcode: destinations <- sources, in order; [x] may be missing. */
#pragma once

#include "num/type.h"

#include <stdint.h>

typedef enum {
    /* Arithmetic, on integers or floats by `type`. With FPV_MOD_PACKED, on both halves of a word. */
    FPV_OP_ADD, /* d [carry] <- a b [carry]. The carry flag is a predicate register made explicit: */
    FPV_OP_SUB, /* d [carry] <- a b [carry]  written for .cc, read by addc, subc and madc. */
    FPV_OP_MUL, /* d <- a b; integers: FPV_MOD_HI or FPV_MOD_WIDE, else the low half */
    FPV_OP_MAD, /* d [carry] <- a b c [carry]; integers only, as FPV_OP_MUL */
    FPV_OP_FMA, /* d <- a b c; a float mad too */
    FPV_OP_DIV, /* d <- a b */
    FPV_OP_ABS, /* d <- a */
    FPV_OP_NEG, /* d <- a */
    FPV_OP_MIN, /* d <- a b */
    FPV_OP_MAX, /* d <- a b */

    /* Floats only. */
    FPV_OP_COPYSIGN, /* d <- sign magnitude */
    FPV_OP_TESTP,    /* p <- a; FpvTest */
    FPV_OP_RCP,      /* d <- a, as are those down to tanh */
    FPV_OP_SQRT,
    FPV_OP_RSQRT,
    FPV_OP_SIN,
    FPV_OP_COS,
    FPV_OP_LG2,
    FPV_OP_EX2,
    FPV_OP_TANH,
    /* results... <- arguments...: a function without a body, named by `spelling`. `type` is that of its
     * first float argument, or else of its result. Only the exact run knows these. */
    FPV_OP_LIBRARY,

    /* Integers only. */
    FPV_OP_REM,   /* d <- a b */
    FPV_OP_MUL24, /* d <- a b; FPV_MOD_HI */
    FPV_OP_MAD24, /* d <- a b c; FPV_MOD_HI, FPV_MOD_SAT */
    FPV_OP_SAD,   /* d <- a b c */
    FPV_OP_POPC,  /* d <- a */
    FPV_OP_CLZ,   /* d <- a */
    FPV_OP_BFIND, /* d <- a; FPV_MOD_SHIFTAMT */
    FPV_OP_FNS,   /* d <- mask base offset */
    FPV_OP_BREV,  /* d <- a */
    FPV_OP_BFE,   /* d <- a position length */
    FPV_OP_BFI,   /* d <- field base position length */
    FPV_OP_BMSK,  /* d <- position length; FPV_MOD_CLAMP */
    FPV_OP_SZEXT, /* d <- a bits; FPV_MOD_CLAMP */
    FPV_OP_DP4A,  /* d <- a b c; `type` is a's and `source_type` b's */
    FPV_OP_DP2A,  /* likewise; FPV_MOD_HI */
    FPV_OP_AND,   /* d <- a b; predicates too, as for or, xor, not and mov */
    FPV_OP_OR,
    FPV_OP_XOR,
    FPV_OP_NOT,  /* d <- a */
    FPV_OP_CNOT, /* d <- a */
    FPV_OP_LOP3, /* d <- a b c table */
    FPV_OP_SHL,  /* d <- a count */
    FPV_OP_SHR,  /* d <- a count */
    FPV_OP_SHF,  /* d <- low high count; FPV_MOD_LEFT, FPV_MOD_CLAMP */
    FPV_OP_PRMT, /* d <- a b selector; FpvPermute */

    /* Comparison and selection. */
    FPV_OP_SETP, /* p [q] <- a b [c]; FpvCompare, `combine` */
    FPV_OP_SET,  /* d <- a b [c]; as setp, comparing `source_type` */
    FPV_OP_SELP, /* d <- a b p */
    FPV_OP_SLCT, /* d <- a b c, with c of `source_type` */

    /* Moves. cvta becomes an add or a mov of constants, as address.h lays out. */
    FPV_OP_MOV,      /* d <- a; the only reader of special registers */
    FPV_OP_PACK,     /* d <- parts..., lowest first */
    FPV_OP_UNPACK,   /* parts... <- a */
    FPV_OP_CVT,      /* d <- a; with FPV_MOD_PACKED, d <- high low */
    FPV_OP_CVT_PACK, /* d <- high low [rest]: cvt.pack.sat; `variant` is the field's width in bits */
    FPV_OP_ISSPACEP, /* p <- address */

    /* Memory. An address is 32 or 64 bits wide, and `offset` is added to it. */
    FPV_OP_LD,        /* values... <- address */
    FPV_OP_ST,        /* <- address values... */
    FPV_OP_ATOM,      /* [olds...] <- address values...; FpvAtomic. red has no olds; cas has compare, new. */
    FPV_OP_COPY,      /* <- shared_address global_address size read_size: cp.async, offsets added already */
    FPV_OP_COPY_SYNC, /* <- [groups_left]; FpvCopySync */
    FPV_OP_FENCE,     /* membar and fence; `order`, `scope` */
    FPV_OP_FORGET,    /* <- local_address size: a frame begins, so these bytes count as never written */
    FPV_OP_MBARRIER,  /* [result] <- address operands... as in PTX; FpvMbarrier */

    /* Across a warp. The member mask is the last source. */
    FPV_OP_SHFL,       /* d [p] <- a b c members; FpvShuffle */
    FPV_OP_VOTE,       /* d <- p members; FpvVote */
    FPV_OP_MATCH,      /* d [p] <- a members; FPV_VOTE_ANY or FPV_VOTE_ALL */
    FPV_OP_REDUX,      /* d <- a members; FpvAtomic */
    FPV_OP_ELECT,      /* d p <- members */
    FPV_OP_WARP_SYNC,  /* <- members */
    FPV_OP_ACTIVEMASK, /* d <- */

    /* Tensor cores, on the whole warp: see FpvMatrixInfo. */
    FPV_OP_MMA,        /* d... <- a... b... c...; wmma.mma has FPV_MOD_WMMA */
    FPV_OP_WMMA_LOAD,  /* fragment... <- address stride; a default stride is filled in */
    FPV_OP_WMMA_STORE, /* <- address stride fragment... */
    FPV_OP_LDMATRIX,   /* rows... <- address; FPV_MOD_TRANSPOSE */
    FPV_OP_STMATRIX,   /* <- address rows...; FPV_MOD_TRANSPOSE */
    FPV_OP_MOVMATRIX,  /* d <- a */

    /* Control. Indirect calls and brx become comparisons and direct ones. Hints such as prefetch vanish. */
    FPV_OP_LABEL, /* <- label */
    FPV_OP_BRA,   /* <- label */
    FPV_OP_CALL,  /* <- index in the program's functions, an immediate */
    FPV_OP_RET,   /* from a function; a kernel's ret is FPV_OP_EXIT */
    FPV_OP_EXIT,
    FPV_OP_BARRIER, /* [d] <- id threads [p]; FpvBarrier. `threads` is FPV_OPERAND_NONE for all. */
    FPV_OP_SLEEP,   /* nanosleep */
    FPV_OP_TRAP,    /* FpvTrap; `spelling` says why: "trap", "a failed assert", "a stack overflow" */
    FPV_OP_COUNT
} FpvOpcode;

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

typedef enum {
    FPV_ORDER_WEAK,
    FPV_ORDER_VOLATILE,
    FPV_ORDER_RELAXED,
    FPV_ORDER_ACQUIRE,
    FPV_ORDER_RELEASE,
    FPV_ORDER_ACQ_REL
} FpvOrder; /* an atom is at least relaxed; .sc and membar are acq_rel */
typedef enum { FPV_SCOPE_DEVICE, FPV_SCOPE_BLOCK } FpvScope; /* .gpu and .sys; .cta and .cluster */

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
typedef enum { FPV_TRAP_FAULT, FPV_TRAP_UNSUPPORTED /* `spelling` is a whole message */ } FpvTrap;
typedef enum { FPV_COPY_COMMIT, FPV_COPY_WAIT_GROUP, FPV_COPY_WAIT_ALL } FpvCopySync;
typedef enum {
    FPV_MBARRIER_INIT,        /* <- address count */
    FPV_MBARRIER_INVAL,       /* <- address */
    FPV_MBARRIER_ARRIVE,      /* state <- address [count]; .noComplete too */
    FPV_MBARRIER_ARRIVE_DROP, /* likewise */
    FPV_MBARRIER_TEST,        /* p <- address state: test_wait and try_wait */
    FPV_MBARRIER_TEST_PARITY, /* p <- address parity */
    FPV_MBARRIER_COPY_ARRIVE, /* <- address: cp.async.mbarrier.arrive */
    FPV_MBARRIER_COPY_ARRIVE_NOINC,
} FpvMbarrier;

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
} FpvSpecial;

typedef enum { FPV_MATRIX_A, FPV_MATRIX_B, FPV_MATRIX_C } FpvMatrixRole; /* D is laid out as C */

/* For mma, `type` is D's element type and `source_type` is A's and B's. */
typedef struct {
    uint8_t m, n, k;
    uint8_t role;                        /* FpvMatrixRole, for wmma.load and wmma.store */
    bool a_column_major, b_column_major; /* for wmma.load and wmma.store, the first is the memory's layout */
    uint8_t a_count, b_count;            /* mma: how many of the sources are A's and B's */
    FpvType c_type;
} FpvMatrixInfo;
