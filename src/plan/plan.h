/* What a lowered program means in real numbers, as far as that is known before it runs.
 *
 * Registers are reused, so facts belong to webs instead: a web is a set of writes to one register together
 * with the reads that they reach. */
#pragma once

#include "base/each.h"
#include "base/error.h"
#include "ir/flat.h"
#include "real/real.h"

/* A tf32 is an f32 that a conversion has rounded, and no conversion rounds here. */
static inline FpvType fpv_real_type(FpvType type)
{
    return type == FPV_TF32 ? FPV_F32 : type;
}

/* A number within an operand. */
typedef struct {
    uint16_t operand;
    uint8_t offset_bytes;
    FpvType type;
} FpvSlice;

typedef enum { FPV_METHOD_APPLY, FPV_METHOD_COPY, FPV_METHOD_NEGATE, FPV_METHOD_COPYSIGN } FpvMethod;

/* One result of a float instruction. A packed instruction has two, and so has sincos. */
typedef struct {
    FpvMethod method;
    FpvRealOp op; /* for FPV_METHOD_APPLY */
    unsigned count;
    FpvSlice in[FPV_REAL_MAX_OPERANDS], out;
} FpvPart;

typedef enum {
    FPV_POLICY_EXACT,
    /* On machine numbers, the GPU's bits. On other values, and for a library function, the true result
     * rounded once. In lock step, the real value starts afresh from the result's bits. */
    FPV_POLICY_ROUNDED,
    /* A conversion to an integer or to a whole float passes its operand on. Converting the integer back
     * gives that operand, and other uses see the integer. Not for a proof. */
    FPV_POLICY_LEFT_OUT,
} FpvPolicy;

/* A pointer's base that is not known. */
#define FPV_ANY_BASE UINT64_MAX

typedef struct {
    unsigned index;  /* in FpvAnalysis.webs */
    unsigned number; /* of its register */
    unsigned read_count;
    GSList *writers; /* FpvPlan, the last first */
    /* The start of the region that it points into, or the address of the parameter which holds a pointer to
     * there. 0 if it is no pointer. */
    uint64_t base;
    FpvType float_type; /* FPV_F32 or FPV_F64 where plain bits are known to be one, else FPV_TYPE_COUNT */
    bool is_shadowed;   /* it may be something other than plain bits */
} FpvWeb;

typedef struct FpvPlan FpvPlan;

/* What a choice, by a branch or a guard, has power over if it cannot be decided. */
typedef struct {
    const FpvPlan *join; /* where its paths have met again; NULL if not before the thread ends */
    bool *controls;      /* by node; NULL for a guard, which controls its own instruction */
    GPtrArray *changes;  /* FpvWeb: those that it may change and that are live at the join */
    GPtrArray *nudges;   /* FpvPlan: one for each other such web, to which it may only add a little */
    bool waits;          /* a thread may wait for others under it, and so write after they do */
} FpvChoice;

/* Of one instruction. */
struct FpvPlan {
    const FpvInstruction *instruction;
    unsigned index, node;                     /* in the flat code */
    FpvWeb **destinations, **sources, *guard; /* NULL for an operand that is no register */
    FpvPart parts[2];
    unsigned part_count; /* 0 unless it computes with floats */
    FpvPolicy policy;
    bool exact_on_bits;       /* given plain operands, its bits are right */
    bool adds_large_constant; /* which is taken off again, as if to round */
    bool marks_floats;        /* that it reads, even plain ones: see typing.c */
    bool clears_bytes;        /* a store of zero that may be narrower than the float in its place */
    bool retries;             /* a compare-and-swap in a retry loop, or the comparison that ends the loop */
    unsigned returned;        /* that comparison's source which the swap returned */
    bool returns;             /* an atomic whose old value is read, other than to retry */
    FpvChoice *choice;        /* in a proof, if its guard may be undecided */
};

typedef struct {
    FpvFlatCode *flat;
    FpvPlan *plans;    /* by index in the flat code */
    GPtrArray *webs;   /* FpvWeb */
    GPtrArray **live;  /* by node, FpvWeb: those that are live where it starts */
    FpvWeb **operands; /* private */
} FpvAnalysis;

typedef struct {
    bool proves; /* so that choices may be undecided */
    /* For a build's own code: the roundings that its math functions rely on are kept. */
    bool has_library_bodies;
    const FpvPlace *rounds; /* lines that round as written */
    size_t round_count;
    /* May be NULL. Asked about each instruction; `usual` is what the other options imply. */
    FpvPolicy (*policy)(void *context, const FpvInstruction *instruction, FpvPolicy usual);
    void *context;
    /* May be NULL. uint64_t: the values of FpvWeb.base that lead to buffers of integers. */
    GBytes *integer_bases;
} FpvPlanOptions;

/* It points into the program. Fails on an instruction without a real meaning. With NULL for options it finds
 * only webs, bases, parts, retries and float types, and cannot fail. */
FpvAnalysis *fpv_analysis_new(const FpvProgram *program, const FpvPlanOptions *options, GError **error);
void fpv_analysis_free(FpvAnalysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvAnalysis, fpv_analysis_free)

#define FPV_EACH_PLAN(plan, analysis)                                                                        \
    for (FpvPlan *plan = (analysis)->plans; plan < (analysis)->plans + (analysis)->flat->count; plan++)

/* By instruction: the sizes, or-ed, of the f32 and f64 that an access's data is taken for. It does not depend
 * on the options. The caller frees it. */
uint8_t *fpv_find_formats(const FpvAnalysis *analysis);

/* Where clocks are only compared, moves their doubt to the comparisons that can change a result. */
void fpv_narrow_clock_doubts(FpvProgram *program);

/* The one doubt that a selp may have. Its result is undecided wherever it takes its second source. */
#define FPV_DOUBT_UNRECOGNISED "an inlined math function was not recognised"

/* For FpvLinkOptions.is_library: whether a function with a body stands for a true function, as hexp does,
 * and as expf does in a build where libdevice was linked in. */
bool fpv_exact_is_library(const char *function_name);
/* Whether an entry of `rounds` means this place. Its file may be any trailing part of the path. */
bool fpv_exact_names_place(FpvPlace listed, FpvPlace place);

/* The one instruction that writes a web, unguarded, or NULL. The web may be NULL. */
FpvPlan *fpv_only_writer(const FpvWeb *web);
bool fpv_is_written_within(const FpvWeb *web, const bool *nodes);
/* The address of the parameter with which an instruction fills its one destination, or 0. */
uint64_t fpv_loaded_parameter(const FpvInstruction *load);
/* The base of an access's address, as in FpvWeb.base. */
uint64_t fpv_access_base(const FpvPlan *access);
/* Whether it adds a constant to an integer in place, and one too small to move a float's exponent. */
bool fpv_is_nudge(const FpvPlan *plan);
/* Whether it converts an f32 or f64 to a float of less precision. */
bool fpv_narrows(const FpvPlan *plan);
/* Whether its guard decides no more than whether it runs: not where a thread goes, nor whom it meets. */
bool fpv_just_runs(const FpvInstruction *instruction);

static inline bool fpv_is_shadowed(const FpvWeb *web)
{
    return web && web->is_shadowed;
}

static inline FpvType fpv_float_type(const FpvWeb *web)
{
    return web ? web->float_type : FPV_TYPE_COUNT;
}

static inline bool fpv_is_wide_float(FpvType type)
{
    return type == FPV_F32 || type == FPV_F64;
}
