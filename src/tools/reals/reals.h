/* The tool that keeps a real value beside the bits, in registers and in memory, from launch to launch. It
 * wraps the handlers that can meet such a value: see doc/exact.md. */
#pragma once

#include "array/exact.h"
#include "emu/tool.h"
#include "plan/plan.h"
#include "tools/reals/escalation.h"

enum { FPV_BALL_PRECISION = 106 };

typedef enum {
    /* Real values steer, with proof, escalation and undecided results: the exact run itself. */
    FPV_MODE_PROVE,
    /* Real values steer, as double-doubles without bounds. One pass, and nothing is undecided: an integer
     * operation takes a real value's nearest bits. */
    FPV_MODE_UNBOUNDED,
    /* The bits are the GPU's and steer, while real values run beside them in the fast tier: they are
     * exact along the path that the bits take. An integer operation sees the bits and drops the rest. */
    FPV_MODE_LOCK_STEP,
} FpvMode;

typedef struct {
    FpvMode mode;
    FpvPlanOptions planning; /* the tool fills in `proves` and `integer_bases` */
    unsigned precision;      /* in bits, of the blocks that run in MPFR; 0 if none does */
    /* Which those are; it also learns which need more. NULL: all of them. */
    FpvEscalation *escalation;
    bool estimates;      /* in tiers that do so: see real/estimate.h */
    bool numbers_values; /* which proves more, and is slow */
    bool trusts_locals;  /* to hold zeros where nothing has written them */
} FpvRealsOptions;

typedef struct FpvReals FpvReals;

FpvReals *fpv_reals_new(const FpvRealsOptions *options);
void fpv_reals_free(FpvReals *reals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvReals, fpv_reals_free)

/* For the list of one emulator, whose programs are linked with fpv_exact_is_library. A launch fails with
 * FPV_ERROR_UNSUPPORTED on an instruction whose true value we cannot compute. */
const FpvTool *fpv_reals_tool(const FpvReals *reals);

/* The rest are asked between launches, while the emulator stands. */

/* How well some elements are known. */
typedef struct {
    uint64_t count;             /* of the hard ones, which more precision might decide */
    double widest, widest_hard; /* among finite radii */
    double largest;             /* magnitude of a value that has one */
} FpvHardness;

/* The values that an allocation holds now. *exact is NULL if no launch or copy did or might have written to
 * it. `written` has a byte for each element, and those with 0 are skipped; NULL skips none. Adds to
 * *hardness. */
bool fpv_reals_read(FpvExact **exact, FpvHardness *hardness, FpvReals *reals, unsigned allocation,
                    const uint8_t *written, GError **error);

/* The elements in some spans of an allocation, one after another, in the type of `exact`, which has as many.
 */
void fpv_reals_read_spans(FpvExact *exact, FpvReals *reals, unsigned allocation, const GArray *spans);
/* Whether it has ever changed what it knows of global memory where a thread only might have written. */
bool fpv_reals_has_stray_marks(const FpvReals *reals);

/* Adds to *hardness by a sample of the allocation, whose cost does not grow with it. */
void fpv_reals_probe(FpvHardness *hardness, const FpvReals *reals, unsigned allocation, size_t sample_size);
/* About how many float instructions the warps have run, going by their share of the code. */
uint64_t fpv_reals_work(const FpvReals *reals);

/* Calls `visit` for each element of an allocation whose value has a tag: see FpvObservation. */
void fpv_reals_each_tag(const FpvReals *reals, unsigned allocation,
                        void (*visit)(void *context, size_t index, uint32_t tag), void *context);

/* Adds warnings where a rounding looks meant, and `with_doubts` says where values became undecided. */
void fpv_reals_report(const FpvReals *reals, FpvOutcome *outcome, bool with_doubts);
