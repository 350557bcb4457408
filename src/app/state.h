/* One run of an application's host, as the parts of this folder see it. */
#pragma once

#include "app/app.h"
#include "app/memory.h"
#include "app/order.h"
#include "app/summary.h"
#include "emu/printf.h"
#include "host/image.h"
#include "ptx/signature.h"
#include "tools/footprint/footprint.h"
#include "tools/reals/reals.h"

typedef struct {
    char **tags;
    FpvImage *image; /* NULL until it is asked about */
    FpvImage *of_all_builds;
    FpvSignatures *signatures;
    GHashTable *variables; /* by identity: FpvAllocation */
    GPtrArray *tables;     /* the variable_addresses of its binaries */
} FpvAppImage;

/* How a kernel comes to an allocation. */
typedef struct {
    const char *name;        /* interned: "x", "s.p", "table->particles" */
    const FpvLayout *layout; /* of what lies there, or NULL */
    bool is_const;
    int64_t offset_bytes; /* where it points */
} FpvWay;

typedef struct {
    FpvAppImage *image;
    char *registered_name;
    const FpvImageKernel *code;
    FpvKernelRow *row;
    const FpvProgram *programs[FPV_MIRROR_EXACT + 1]; /* the exact one is NULL if it is not supported, */
    char *why_no_exact;                               /* for this reason */
    FpvMirrored mirrored[FPV_MIRROR_COUNT];

    const GArray *declared; /* FpvDeclaredParameter */
    GArray *word_ways;      /* FpvWay: for each aligned word of the parameters, should that be a pointer */
    GByteArray *kinds;      /* what each byte of the parameters is part of */
    GArray *variables;      /* FpvVariableWay */
    FpvLaunch *launch;      /* the one in hand, with no fields */

    bool is_selected, prints, uses_heap, calls_by_address, names_functions, can_round;
    bool may_signal_host; /* by a flag in mapped memory */
    bool has_left_gpu;    /* the emulator has stood in for it */
    bool needs_pipeline;  /* it has, or has done, what the screen cannot vouch for */
    bool meets_in_memory; /* its threads can, by atomics or flags, so that their order matters */
    bool draws_tickets;
    GByteArray *was_read;     /* of each allocation that its last checked launch reached */
    struct FpvRepeat *latest; /* repeats.c's: that launch */
    struct FpvWorstLaunches *worst;
} FpvAppKernel;

typedef struct {
    FpvAllocation *allocation;
    FpvWay way;
} FpvVariableWay;

/* Some elements of one type that a launch wrote. They belong to one output. */
typedef struct {
    const FpvWay *way;
    FpvType type;
    GArray *spans;
} FpvPortion;

static inline size_t fpv_portion_count(const FpvPortion *portion)
{
    return fpv_spans_bytes(portion->spans) / fpv_types[portion->type].size_bytes;
}

/* An allocation that a launch can come to. */
typedef struct {
    FpvAllocation *allocation;
    GArray *ways;          /* FpvWay: at least one, by offset */
    FpvType type;          /* that most of it is taken for */
    const FpvTrack *track; /* once the build has run; NULL if that did not go there */
    GArray *portions;      /* FpvPortion */
    GArray *unjudged;      /* NULL, or the spans that are written and are in no portion */
    size_t size_bytes;     /* that a job needs of it */
    GBytes *allotments;    /* of the heap, once the build has run: as in FpvBuffer */
} FpvReached;

typedef struct {
    FpvAppKernel *kernel;
    uint64_t number; /* from 1 */
    const FpvAsk *ask;
    const uint8_t *parameters;
    GPtrArray *reached;         /* FpvReached */
    GPtrArray *views;           /* FpvAppView */
    const char *why_not_on_gpu; /* static, or NULL */
    bool is_given_heap;         /* an address there, from an earlier launch */
    FpvTrack heap_track;        /* heap.c's */
    GArray *footprint;
    FpvPartFigures figures; /* the worst of its outputs' */
} FpvAppLaunch;

static inline bool fpv_goes_to_heap(const FpvAppLaunch *launch)
{
    return launch->is_given_heap || launch->kernel->uses_heap;
}

/* An emulator that lasts from launch to launch, so that code is bound once. It is made when it is needed. */
typedef struct {
    FpvMirrorKind kind;
    unsigned epoch; /* grows when it is closed */
    FpvDevice *device;
    FpvChecker *checker;
    FpvTracker *tracker;
    FpvReals *reals;      /* of the exact one, as is the next */
    GArray *readings;     /* screen.c's */
    FpvTool printer;      /* of the build's */
    FpvSchedule schedule; /* of its next launch */
} FpvMirror;

typedef struct {
    const FpvHost *host;
    const FpvAppOptions *options;
    FpvVerifyOptions verify; /* with this run's build alone, and no limit on outputs */
    const FpvVerifyOptions *of_all_builds;
    FpvSummary *summary;
    unsigned run;

    FpvMemory *memory;
    GPtrArray *images, *kernels; /* FpvAppImage and FpvAppKernel, by number */
    unsigned variable_regions;   /* taken by variables that are not placed */
    FpvMirror mirrors[FPV_MIRROR_COUNT];
    FpvPrinter printer;
    GString *printed; /* and not yet given to the host */
    FpvReplyStatus failure;
    uint64_t launch_count;

    GHashTable *timelines;      /* order.c's */
    GHashTable *refusals;       /* refusals.c's, by the host's thread */
    struct FpvRepeats *repeats; /* repeats.c's */
    GHashTable *warned_copies;  /* transfers.c's */
    struct FpvCarry *carry;     /* NULL unless it is asked for */
} FpvApp;

static inline const FpvKernel *fpv_built_kernel(const FpvAppKernel *kernel)
{
    return ((const FpvBinary *)kernel->code->compilation->binaries->pdata[0])->kernels->pdata[0];
}

static inline bool fpv_is_function_address(uint64_t word)
{
    return word - fpv_function_address(0) <= UINT32_MAX;
}

/* code.c. */
FpvAppImage *fpv_app_image_new(const char *tags, size_t size_bytes);
void fpv_app_image_free(FpvAppImage *image);
void fpv_app_kernel_free(FpvAppKernel *kernel);
/* Both go by the name that the host registered. The first adds to `kernels`. */
FpvAppKernel *fpv_app_add_kernel(FpvApp *app, FpvAppImage *image, const char *name, GError **error);
FpvAllocation *fpv_app_variable(FpvApp *app, FpvAppImage *image, const char *name, GError **error);
/* Gives every variable its first value again. */
bool fpv_app_restart_variables(FpvApp *app, GError **error);
/* The kernel as each of the builds has it. */
const FpvCompilation *fpv_app_all_builds(FpvApp *app, const FpvAppKernel *kernel, GError **error);

/* reach.c. */
/* Fills the kernel's `word_ways` and `kinds`. */
void fpv_describe_parameters(FpvAppKernel *kernel);
/* Fills `reached` and `views`, by following every word that may be a pointer. One that is none only adds an
 * allocation that the kernel leaves alone. */
void fpv_find_reach(FpvAppLaunch *launch, FpvApp *app);
/* Adds some FpvAllocation that no pointer seemed to lead to. Returns whether any was new. */
bool fpv_widen_reach(FpvAppLaunch *launch, FpvApp *app, const GPtrArray *allocations);
void fpv_reach_clear(FpvAppLaunch *launch);
/* Its index in `reached`, or -1. */
int fpv_find_reached(const FpvAppLaunch *launch, const FpvAllocation *allocation);
/* Among the aligned words of `bytes`, which may be NULL. */
bool fpv_holds_word(const uint8_t *bytes, size_t size_bytes, bool (*is_sought)(uint64_t word));

/* heap.c. */
/* Takes back the calls of malloc and free that the build's mirror has made for the launch in hand. */
void fpv_rewind_heap(FpvApp *app);
bool fpv_app_heap_has_run_out(const FpvApp *app);
/* Once they stand: keeps them, and gives the heap its `track`, `size_bytes` and `allotments`. One that was
 * only scratch is taken out of `reached`. */
void fpv_settle_heap(FpvApp *app, FpvAppLaunch *launch);

/* portions.c. */
/* Once there is a footprint: fills in the rest of each FpvReached. */
void fpv_find_portions(FpvAppLaunch *launch, FpvApp *app);
/* Adds to a list of FpvPortion the spans of one type, each under the way that leads to it. */
void fpv_add_portions(GArray *portions, const FpvReached *reached, FpvType type, const GArray *spans);
GArray *fpv_portions_new(void);
/* Takes the whole elements of `type` among the spans from their portions, for portions of that type. Returns
 * whether there were any. */
bool fpv_retype_portions(FpvReached *reached, FpvType type, const GArray *spans);
/* Takes the spans from its portions. Returns whether they had any. */
bool fpv_leave_unjudged(FpvReached *reached, const GArray *spans);
/* The types of its portions, with `type` first; FPV_TYPE_COUNT after the last. */
FpvType fpv_portion_type(const FpvReached *reached, unsigned index);
/* Whether its pointers declare other types than `type` for some of it, and which they do for a byte. */
bool fpv_has_mixed_layout(const FpvReached *reached);
bool fpv_is_declared_as(const FpvReached *reached, size_t offset, FpvType type);
/* The widest integer, up to a word, of which it has a whole number. */
FpvType fpv_word_type(const FpvAllocation *allocation);

/* mirror.c. */
/* Brings what the launch reaches up to date, and runs it. The mirror is closed by the caller if that fails.
 */
bool fpv_mirror_run(FpvMirror *mirror, FpvApp *app, const FpvAppLaunch *launch, GError **error);
/* What it now holds for an allocation that the launch reached. */
const uint8_t *fpv_mirror_bytes(const FpvMirror *mirror, const FpvAllocation *allocation);
bool fpv_mirror_has_faults(const FpvMirror *mirror);
void fpv_mirror_release(FpvMirror *mirror, FpvAllocation *allocation);
void fpv_mirror_drop_view(FpvMirror *mirror, const FpvAppView *view);
/* Its doubts and warnings go to the summary. */
void fpv_mirror_close(FpvMirror *mirror, FpvApp *app);

/* job.c. Buffer i is reached[i], as it was before the launch. A buffer has one type, so it takes a pass for
 * each that is written to one allocation, in which the elements of the others are not judged. */
unsigned fpv_pass_count(const FpvAppLaunch *launch);
FpvJob *fpv_launch_job(const FpvAppLaunch *launch, unsigned pass, const FpvApp *app, GError **error);
/* As many elements of a type as hold the bytes. */
FpvArray *fpv_typed_zeros(size_t size_bytes, FpvType type, GError **error);
FpvVerification *fpv_verify_launch(const FpvJob *job, const FpvAppKernel *kernel,
                                   const FpvCompilation *compiled, const FpvVerifyOptions *options,
                                   GError **error);

/* figures.c. */
/* The elements of a portion, one after another, from all the bytes of its allocation. */
void fpv_gather(FpvArray *array, const FpvPortion *portion, const uint8_t *bytes);
/* Adds all the elements of the piece's arrays, whatever its range, as one part. */
FpvPartFigures fpv_add_to_output(FpvOutputSum *output, FpvPiece piece);
/* Adds a portion to its output, and to the launch's figures. */
FpvOutputSum *fpv_measure_portion(FpvApp *app, FpvAppLaunch *launch, const FpvPortion *portion,
                                  const FpvArray *computed, const FpvExact *exact);
/* Takes in how far other orders of threads moved one launch's figures. */
void fpv_add_other_orders(FpvAppLaunch *launch, FpvOutputSum *sum, FpvNoise noise,
                          const FpvWorstOrder *worst);
/* As fpv_measure_portion, for the elements that `exact`, which is of the whole allocation, does not skip.
 * `whole` may be NULL. */
bool fpv_measure_buffer(FpvApp *app, FpvAppLaunch *launch, const FpvReached *reached,
                        const FpvArray *computed, const FpvExact *exact, const FpvOutputResult *whole,
                        GError **error);
/* Counts all that the build wrote as undecided, with a warning. */
bool fpv_leave_undecided(FpvApp *app, FpvAppLaunch *launch, const char *reason, GError **error);

/* screen.c. Measures a launch on the mirrors alone, if nothing in it is unusual, and returns whether it has.
 * The figures are then those that the pipeline would give. */
bool fpv_screen_launch(FpvApp *app, FpvAppLaunch *launch);
/* examine.c. Measures it by the pipeline. *outcome is left NULL unless a GPU ran it. */
bool fpv_examine_launch(FpvOutcome **outcome, FpvApp *app, FpvAppLaunch *launch, GError **error);
/* Reports the faults that the build's mirror is sure of, for a launch that the pipeline cannot take. */
void fpv_report_mirrored_faults(FpvApp *app, const FpvAppLaunch *launch);

/* unset.c. Reports a launch that uses memory which nothing has written. What it only copies is added to
 * `still_unset`, which has spans or NULL for each allocation that it reaches. */
bool fpv_check_unset(GPtrArray *still_unset, FpvApp *app, const FpvAppLaunch *launch, GError **error);

/* constants.c. Before the memory changes. `has_run_exactly`: the exact mirror's last launch is this one. */
void fpv_note_constant_reads(FpvApp *app, const FpvAppLaunch *launch, bool has_run_exactly);
/* Once the host has ended. */
void fpv_report_blank_constants(FpvApp *app);

/* repeats.c. */
typedef struct FpvRepeat {
    FpvDigest inputs;
    GArray *footprint; /* NULL unless it is its kernel's latest, or has been repeated since it was */
    FpvDigest outputs; /* of the allocations that it wrote then */
} FpvRepeat;

typedef struct FpvRepeats FpvRepeats;
FpvRepeats *fpv_repeats_new(void);
void fpv_repeats_free(FpvRepeats *repeats);
/* A checked launch with the same inputs, or NULL. */
FpvRepeat *fpv_find_repeat(const FpvApp *app, const FpvAppLaunch *launch);
/* Before the memory changes: makes it its kernel's `latest`. */
void fpv_remember_inputs(FpvApp *app, const FpvAppLaunch *launch);
/* After it has. */
void fpv_remember_outputs(FpvRepeat *repeat, const FpvApp *app, const FpvAppLaunch *launch);
/* Whether the memory holds already what the launch would leave. */
bool fpv_repeat_is_idle(const FpvRepeat *repeat, const FpvApp *app);

/* rehearse.c. Leaves no footprint if the kernel has stopped, which is a finding and sets `failure`. */
bool fpv_rehearse(FpvApp *app, FpvAppLaunch *launch, GError **error);
/* Whether a GPU would have stopped at what it did. */
bool fpv_has_illegal_address(const FpvApp *app);

/* launch.c. */
bool fpv_app_launch(FpvApp *app, const FpvAsk *ask, const uint8_t *parameters, GError **error);

/* races.c. */
typedef struct {
    unsigned timeline;
    const FpvKernelRow *kernel; /* or else: */
    const char *what;           /* static: "a copy" */
    const FpvCaller *callers;   /* may be NULL */
    uint64_t launch;
    const char *verb; /* static: for "writes"; or NULL */
    bool is_staged;   /* a copy from pageable memory */
} FpvOperation;

/* Reports a race with what other timelines have done to the allocation, and keeps the operation for later
 * ones. */
void fpv_use_allocation(FpvApp *app, const FpvOperation *operation, FpvAllocation *allocation,
                        const FpvTrack *track, bool changes);
/* Appends the FpvGuard of a mapped allocation. */
void fpv_add_guards(GArray *guards, const FpvAllocation *allocation);
/* Reports the race, which lifts the guard. */
void fpv_touch_guard(FpvApp *app, const FpvAsk *ask);

/* refusals.c. */
void fpv_note_refusal(FpvApp *app, const FpvAsk *ask, const char *clause);
void fpv_withdraw_refusal(FpvApp *app, const FpvAsk *ask);
/* Once the host has ended. */
void fpv_report_refusals(FpvApp *app);

/* transfers.c. */
/* Takes in what the host has written to a mapped allocation. */
void fpv_refresh_mapped(FpvApp *app, FpvAllocation *allocation);
/* The same for all, around a host function: what that writes is its stream's doing. */
void fpv_app_call_back(FpvApp *app, const FpvAsk *ask);
/* NULL for want of memory. */
FpvAllocation *fpv_app_allocate(FpvApp *app, const FpvAsk *ask);
/* For FPV_ASK_COPY and FPV_ASK_FILL. `rows` are those of a side in the host's memory. */
FpvReplyStatus fpv_app_copy(FpvApp *app, const FpvAsk *ask, uint8_t *rows);
FpvReplyStatus fpv_app_free(FpvApp *app, const FpvAsk *ask);
void fpv_app_release(FpvApp *app, FpvAllocation *allocation);

/* serve.c. Until the host closes its end, or the user interrupts. */
bool fpv_app_serve(FpvApp *app, int socket, GPid process, GError **error);

/* worst.c. */
/* Before the memory changes: keeps a measured launch if explain or --export may want it. */
bool fpv_keep_if_worst(FpvApp *app, const FpvAppLaunch *launch, bool has_findings, GError **error);
void fpv_worst_launches_free(struct FpvWorstLaunches *worst);
bool fpv_explain_worst(FpvApp *app, GError **error);
bool fpv_export_worst(FpvApp *app, GError **error);

/* carry.c. Each does nothing where `carry` is NULL. */
typedef struct FpvCarry FpvCarry;
FpvCarry *fpv_carry_new(void);
void fpv_carry_free(FpvCarry *carry);
/* These come once the memory has changed. */
void fpv_carry_write(FpvCarry *carry, FpvAllocation *allocation, const GArray *spans);
void fpv_carry_copy(FpvCarry *carry, FpvAllocation *to, size_t to_offset, FpvAllocation *from, FpvSpan span);
void fpv_carry_launch(FpvCarry *carry, const FpvAppLaunch *launch);
void fpv_carry_read(FpvCarry *carry, FpvAllocation *allocation, const GArray *spans);
void fpv_carry_release(FpvCarry *carry, FpvAllocation *allocation);
bool fpv_carry_measure(FpvApp *app, GError **error);
