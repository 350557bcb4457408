/* What is kept of one run of a case: in a baseline, and on its way from a shard to the merge. */
#pragma once

#include "result/document.h"
#include "result/result.h"

/* In a finding of a whole program, what comes before its kernel's label. */
#define FPV_IN_KERNEL ", in "

/* One output in one build. Figures are rounded to six digits, to keep a baseline readable. */
typedef struct {
    char *build, *flags, *output, *type, *hash;
    char *kernel; /* of a whole program: the label of one of the snapshot's `kernels` */
    bool is_carried, is_library;
    uint64_t count, launches;
    double max_ulp, p99, mean_ulp, max_scaled_ulp;
    uint64_t missed_zeros, non_finite, undecided, input_nans, estimated, differing;
    FpvNoise noise;
} FpvOutputSnapshot;

/* What the case's own command says beside its figures. The lists hold strings. */
typedef struct {
    char *verdict; /* "PASS", "MEASURED" or "FAIL" */
    GPtrArray *qualifications, *warnings, *notes;
    GPtrArray *unjudged_outputs;
} FpvCaseRemarks;

typedef struct {
    char *name, *command;
    char *error; /* why it failed to run; there is then nothing more */
    char *device, *nvcc_version, *arch, *source_hash, *input_hash;
    char *files_hash;    /* of all the user's files that it read; NULL if none, or not recorded */
    GPtrArray *findings; /* strings, of those not allowed: "race at k.cu:9", or "race at k.cu:9, in blur" */
    GPtrArray *breaches; /* strings */
    uint64_t status;     /* of a whole program's host */
    GPtrArray *kernels;  /* FpvKernelUse: a whole program's, each with a label */
    GPtrArray *outputs;  /* FpvOutputSnapshot */
    GPtrArray *answers;  /* FpvAnswer */
    FpvCaseRemarks remarks; /* not in a baseline */
} FpvSnapshot;

typedef struct {
    GPtrArray *cases; /* FpvSnapshot */
} FpvBaseline;

extern const FpvSchema fpv_snapshot_schema, fpv_baseline_schema;
extern const FpvDocumentKind fpv_baseline_kind;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSnapshot, fpv_record_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvBaseline, fpv_record_free)

FpvSnapshot *fpv_snapshot_new(const char *name, const char *command);
void fpv_snapshot_fill(FpvSnapshot *snapshot, const FpvResult *result);

/* False where nothing was measured, and for integers: the four figures then mean nothing. */
bool fpv_output_snapshot_has_figures(const FpvOutputSnapshot *output);

/* As fpv_output_label. */
char *fpv_output_snapshot_label(const FpvOutputSnapshot *output);

/* Both give what in `snapshot` answers to a kernel or an output of `other`, or NULL. Kernels go by name; but
 * Thrust's names hold its version, so two that each snapshot alone has go by their label. */
const FpvKernelUse *fpv_snapshot_find_kernel(const FpvSnapshot *snapshot, const FpvSnapshot *other,
                                             const char *label);
FpvOutputSnapshot *fpv_snapshot_find(const FpvSnapshot *snapshot, const FpvSnapshot *other,
                                     const FpvOutputSnapshot *like);
bool fpv_snapshots_have_same_bits(const FpvSnapshot *a, const FpvSnapshot *b);

/* Widens the noise band of each output whose bits are not the same in all `repeats`, which are FpvSnapshot
 * of the same case, to the spread of its figures. */
void fpv_snapshot_add_noise(FpvSnapshot *snapshot, const GPtrArray *repeats);

/* The largest of each figure over all builds and judged outputs, or NaN if none has figures. It has no
 * strings. */
FpvOutputSnapshot fpv_snapshot_worst(const FpvSnapshot *snapshot);
