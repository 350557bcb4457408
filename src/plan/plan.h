/* What the exact run knows about a program before it runs. */
#pragma once

#include "plan/graph.h"
#include "tools/reals/experiment.h"

/* A tf32 is an f32 that a conversion has rounded, and no conversion rounds here. */
static inline FpvType fpv_real_type(FpvType type)
{
    return type == FPV_TF32 ? FPV_F32 : type;
}

static inline unsigned fpv_operand_bytes(const FpvOperand *operand)
{
    return MAX(operand->bits / 8U, 1U);
}

/* A number within an operand. */
typedef struct {
    uint8_t operand, offset_bytes;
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

typedef struct {
    FpvSlot slot;
    uint32_t shadow; /* register */
    bool is_negated;
} FpvSumOperand;

/* A sum, a product or both, as sums.c runs them. */
typedef struct {
    FpvSumOperand in[3], out;
    unsigned step_count; /* that it stands for */
} FpvSum;

/* What a choice, by a branch or a guard, has power over if it cannot be decided. */
typedef struct {
    const FpvStep *join; /* where its paths have met again; NULL if not before the thread ends */
    uint8_t *controls;   /* a byte for each node; NULL for a guard, which controls its own step */
    GArray *registers;   /* uint32_t: the shadow registers that it may change and that are live at the join */
    GPtrArray *nudges;   /* FpvStep: one for each other such register, to which it may only add a little */
    bool waits;          /* a thread may wait for others under it, and so write after they do */
} FpvChoice;

typedef enum {
    FPV_NOTE_INTEGER_USE = 1,
    FPV_NOTE_COMPARISON = 2,
    FPV_NOTE_ROUNDING = 4,
    FPV_NOTE_ATOMIC_RETURN = 8,
    FPV_NOTE_SINGULARITY = 16,
    FPV_NOTE_LARGE_CONSTANT = 32,
    FPV_NOTE_UNRECOGNISED = 64,
    FPV_NOTE_IDLE_LANE = 128,
} FpvNote;

/* Shadow registers are the program's, after one that is always plain and one that nobody reads. */
enum { FPV_PLAIN_REGISTER, FPV_SINK_REGISTER, FPV_FIRST_REGISTER };

/* FpvStep.extra, for every step. */
typedef struct {
    FpvHandler bits;                  /* the machine's handler, or NULL */
    uint32_t *destinations, *sources; /* shadow registers */
    FpvSum sum;
    FpvPart parts[2];
    unsigned part_count;
    FpvPolicy policy;
    bool exact_on_bits; /* given plain operands, the machine's handler is right */
    bool marks_floats;  /* that it reads, even plain ones: see typing.c */
    bool clears_bytes;  /* a store of zero that may be narrower than the float in its place */
    bool retries;       /* a compare-and-swap in a retry loop, or the comparison that ends the loop */
    unsigned returned;  /* that comparison's source which the swap returned */
    bool returns;       /* an atomic whose old value is read, other than to retry */

    /* Where control needs watching. */
    FpvHandler inner; /* what runs under `guard`, which has been taken from the step */
    FpvSlot guard;
    FpvLanes guard_flip;
    uint32_t guard_register;
    FpvChoice *choice;
    uint32_t voted; /* the result of a barrier's reduction just before, or FPV_PLAIN_REGISTER */

    unsigned notes; /* FpvNote, set while it runs */
} FpvPlan;

static inline FpvPlan *fpv_plan(const FpvStep *step)
{
    return step->extra;
}

/* A pointer's base that is not known. */
#define FPV_ANY_BASE UINT64_MAX

/* FpvCode.extra. */
typedef struct {
    FpvGraph *graph;
    bool *shadowed; /* by web: whether it may ever be anything but plain */
    /* By web: an address in the region that it points into, or that of the parameter which holds one.
     * 0 if it is no pointer. */
    uint64_t *bases;
    uint8_t *float_types; /* by web: FPV_F32 or FPV_F64 where plain bits are known to be such a float's */
    FpvPlan *plans;
    unsigned step_count;
    uint32_t *plan_registers;
    bool subtracts;     /* so that sums may cancel identically */
    bool reads_returns; /* of atomics */
} FpvAnalysis;

/* Plans a program and binds its handlers. */
bool fpv_exact_bind(FpvCode *code, const FpvMachine *machine, const FpvExactOptions *options, GError **error);
void fpv_analysis_free(FpvAnalysis *analysis);

static inline FpvMode fpv_exact_mode(const FpvExactOptions *options)
{
    return options->experiment ? options->experiment->mode : FPV_MODE_PROVE;
}

/* Parts of fpv_exact_bind. */

/* Leaves part_count 0 unless the instruction computes with floats. */
bool fpv_plan_parts(FpvPlan *plan, const FpvInstruction *instruction, GError **error);
bool fpv_plan_library_call(FpvPlan *plan, const FpvInstruction *call);
/* A part on whole operands from the first on, repeated for the upper halves if the instruction is packed. */
void fpv_plan_add_parts(FpvPlan *plan, const FpvInstruction *instruction, FpvPart part);
void fpv_plan_policies(const FpvAnalysis *analysis, const FpvExactOptions *options);
void fpv_plan_sums(const FpvAnalysis *analysis);
void fpv_plan_retry_loops(const FpvAnalysis *analysis);
void fpv_plan_bases(FpvAnalysis *analysis);
void fpv_plan_float_marks(FpvAnalysis *analysis, const FpvMachine *machine);
/* After that. Sets each access's FpvStep.formats. */
void fpv_plan_formats(const FpvAnalysis *analysis, FpvCode *code);
/* How many of a step's first sources it passes on unchanged. */
unsigned fpv_copied_sources(const FpvStep *step);
/* A bit for each space without a declared type that an access may fall in. */
unsigned fpv_untyped_spaces(const FpvAnalysis *analysis, const FpvStep *step);
/* Fills in `shadowed`, and if `proves`, the choices. */
void fpv_plan_shadows(FpvAnalysis *analysis, bool proves);

/* The address of the parameter with which a step fills its one destination, or 0. */
uint64_t fpv_loaded_parameter(const FpvStep *step);
/* The word at an address among the parameters, or 0. */
uint64_t fpv_parameter_at(const FpvMachine *machine, uint64_t address, size_t size);
/* The base of an access's address, as in FpvAnalysis.bases. */
uint64_t fpv_access_base(const FpvAnalysis *analysis, const FpvStep *step);
/* The region that a store's address is in, or 0 if that is not known. */
uint64_t fpv_target_region(const FpvMachine *machine, const FpvAnalysis *analysis, const FpvStep *step);

/* Whether a step adds a constant to an integer in place, and one too small to move a float's exponent. */
bool fpv_is_nudge(const FpvGraph *graph, const FpvStep *step);

/* The shadow register of a web, or FPV_PLAIN_REGISTER. */
static inline uint32_t fpv_shadow_register(const FpvAnalysis *analysis, uint32_t web)
{
    const bool is_shadowed = web != FPV_NOWHERE && analysis->shadowed[web];
    return is_shadowed ? FPV_FIRST_REGISTER + fpv_web(analysis->graph, web)->number : FPV_PLAIN_REGISTER;
}

/* Whether a step's guard decides no more than whether its handler runs. */
static inline bool fpv_step_just_runs(const FpvStep *step)
{
    return (step->run || fpv_plan(step)->part_count) && step->flow <= FPV_FLOW_POLL;
}
