/* The searches that explain.c puts in order. Those that return false have set the error. */
#pragma once

#include "explain/inquiry.h"

/* faults.c: one finding for each racing write, and how many outputs depend on memory faults. */
void fpv_fold_faults(FpvInquiry *inquiry);

/* device.c: a GPU against the emulator. A reproducer goes into `folder`. */
void fpv_check_device(FpvInquiry *inquiry, const FpvSubject *subject, const char *folder);

/* draws.c: takes from the subject's list what is wrong only by cuRAND's own arithmetic. */
void fpv_excuse_draws(FpvInquiry *inquiry, FpvSubject *subject);

/* What is looked for once in each job, in this order: in accumulator.c, values that go round a loop through
 * an integer; in instability.c, errors that are multiplied step after step; in atomics.c, sums that depend on
 * their order; in drift.c, roundings of a state that add up. */
#define FPV_JOB_SEARCHES                                                                                     \
    fpv_find_integer_accumulators, fpv_find_instability, fpv_find_atomic_orders, fpv_find_drift
typedef bool FpvJobSearch(FpvInquiry *inquiry, FpvSubject *subject, GError **error);
FpvJobSearch FPV_JOB_SEARCHES;

/* contraction.c: what fusion changes, in all builds. */
bool fpv_find_contractions(FpvInquiry *inquiry, GError **error);

/* difference.c: says that fusion does not account for two builds' differing, and what may. */
void fpv_note_other_difference(const FpvInquiry *inquiry, const FpvSubject *a, const FpvSubject *b);

/* constant_nans.c: takes from `open` the NaNs that the kernel's constants leave. */
void fpv_find_constant_nans(FpvInquiry *inquiry, const FpvSubject *subject, GArray *open);

/* diagnose.c: everything else, by tracing. It leaves nothing on the subject's list unspoken of. */
bool fpv_diagnose(FpvInquiry *inquiry, FpvSubject *subject, GError **error);

/* lines.c: the profile of each line. */
bool fpv_profile_lines(FpvInquiry *inquiry, const FpvSubject *subject, GError **error);
