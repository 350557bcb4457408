/* What the parts of explain share. Each takes the elements that it explains off a subject's list. */
#pragma once

#include "explain/outputs.h"
#include "explain/trial.h"

/* One build. */
typedef struct {
    const FpvBuildRun *run;
    GPtrArray *programs, *exact_programs; /* FpvProgram */
    FpvRunConfig config;                  /* runs its own programs on all the blocks that were verified */
    FpvRunConfig plain; /* the same with the exact build's: nothing is fused, and math functions are whole */
    FpvOutcome *emulated;      /* NULL unless a GPU ran the build */
    const FpvOutcome *outcome; /* the emulator's, in either case */
    GArray *wrong;             /* FpvElement: wrong, and not yet explained */
    bool is_first_of_job, is_traced;
} FpvSubject;

typedef struct {
    FpvVerification *verification;
    FpvResult *result;
    FpvCriterion criterion;
    GPtrArray *subjects;      /* FpvSubject, one for each run */
    double drawn_scaled_ulps; /* the largest error that is put down to cuRAND, */
    bool has_drawn_integers;  /* and whether any wrong integer is */
    GHashTable *effects;      /* private */
} FpvInquiry;

FpvInquiry *fpv_inquiry_new(FpvVerification *verification, GError **error);
void fpv_inquiry_free(FpvInquiry *inquiry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvInquiry, fpv_inquiry_free)

/* Adds a finding that affects `elements`, or returns NULL if this one has been made before. */
FpvFinding *fpv_inquiry_add_finding(FpvInquiry *inquiry, FpvCause cause, FpvPlace place,
                                    const GArray *elements);
/* Names the builds of a job in which the elements are wrong, unless that is every run. */
void fpv_inquiry_name_builds(const FpvInquiry *inquiry, FpvFinding *finding, const FpvJob *job,
                             const GArray *elements);
/* Records the run that proves a finding, by which it is ranked. `change` completes "With ...". */
void fpv_inquiry_set_experiment(FpvInquiry *inquiry, FpvFinding *finding, const char *change,
                                FpvEffect effect);
/* Root causes first. */
void fpv_inquiry_sort_findings(FpvInquiry *inquiry);

/* Where a count was made, to follow "in": the build, unless it is a program's only one. */
const char *fpv_inquiry_scope(const FpvInquiry *inquiry, const char *build);
/* "kernel.cu:12". The caller frees it. */
char *fpv_inquiry_place_text(const FpvInquiry *inquiry, FpvPlace place);
/* "kernel.cu:3, kernel.cu:7 and 12 more", of a list of FpvPlace. The caller frees it. */
char *fpv_inquiry_places_text(const FpvInquiry *inquiry, const GArray *places);
