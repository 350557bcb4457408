/* A program's plan, bound to the emulator's steps. */
#pragma once

#include "tools/reals/reals.h"
#include "tools/slots.h"

/* Shadow registers are the program's, after one that is always plain and one that nobody reads. */
enum { FPV_PLAIN_REGISTER, FPV_SINK_REGISTER, FPV_FIRST_REGISTER };

static inline uint32_t fpv_shadow_register(const FpvWeb *web)
{
    return fpv_is_shadowed(web) ? FPV_FIRST_REGISTER + web->number : FPV_PLAIN_REGISTER;
}

typedef struct {
    FpvSlot slot;
    uint32_t shadow; /* register */
    int64_t sign;    /* the bit to flip, or 0 */
} FpvSumOperand;

/* A sum, a product or both, as sums.c runs them. */
typedef struct {
    FpvSumOperand in[3], out;
    unsigned step_count; /* that it stands for */
} FpvSum;

typedef enum {
    FPV_NOTE_INTEGER_USE = 1,
    FPV_NOTE_COMPARISON = 2,
    FPV_NOTE_ROUNDING = 4,
    FPV_NOTE_ATOMIC_RETURN = 8,
    FPV_NOTE_SINGULARITY = 16,
    FPV_NOTE_LARGE_CONSTANT = 32,
    FPV_NOTE_UNRECOGNISED = 64,
    FPV_NOTE_IDLE_LANE = 128,
    FPV_NOTE_TOO_MANY_CHOICES = 256,
} FpvNote;

/* FpvStep.extra, for every step. */
typedef struct {
    const FpvPlan *plan;
    FpvHandler bits;                  /* the machine's handler, or NULL */
    uint32_t *destinations, *sources; /* shadow registers */
    FpvSum sum;

    FpvHandler per_world; /* what runs for each world of the operands: see worlds.h */

    /* Where control needs watching. */
    FpvHandler inner; /* what runs under `guard`, which has been taken from the step */
    FpvSlot guard;
    FpvLanes guard_flip;
    uint32_t guard_register;
    uint32_t voted; /* the result of a barrier's reduction just before, or FPV_PLAIN_REGISTER */

    unsigned notes, kept_notes; /* FpvNote: set while it runs, and as they were before this attempt */
} FpvExactStep;

/* Of an FpvCode. */
typedef struct {
    FpvAnalysis *analysis;
    FpvExactStep *steps;
    uint32_t *registers;
    GBytes *integer_bases;
    GAsyncQueue *idle_workers; /* FpvWorker: from earlier launches */
    unsigned float_steps;
    bool subtracts; /* so that sums may cancel identically */
} FpvExactCode;

#define FPV_EACH_STEP(step, code)                                                                            \
    for (FpvStep *step = (code)->steps; step < (code)->steps + (code)->step_count; step++)

static inline FpvExactStep *fpv_exact_step(const FpvStep *step)
{
    return step->extra;
}

static inline FpvExactCode *fpv_exact_code(const FpvCode *code)
{
    return code->tool[FPV_SLOT_REALS];
}

static inline const FpvPlan *fpv_plan(const FpvStep *step)
{
    return fpv_exact_step(step)->plan;
}

/* A library function has none. */
static inline bool fpv_has_bits(const FpvStep *step)
{
    return fpv_exact_step(step)->bits;
}

static inline void fpv_run_bits(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    fpv_exact_step(step)->bits(warp, step, active);
}

static inline unsigned fpv_operand_bytes(const FpvOperand *operand)
{
    return MAX(operand->bits / 8U, 1U);
}

/* The hooks of FpvTool, whose context is the FpvReals. */
bool fpv_exact_bind(void *context, FpvMachine *machine, FpvCode *code, GError **error);
bool fpv_exact_suits(void *context, const FpvMachine *machine, const FpvCode *code);
void fpv_exact_unbind(void *context, FpvCode *code);

/* Parts of fpv_exact_bind. */
void fpv_bind_sums(FpvCode *code, bool estimates);
void fpv_watch_control(FpvCode *code);
