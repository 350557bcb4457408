/* The file of --history: a line of JSON for each run of a suite. */
#pragma once

#include "suite/verdict.h"

typedef struct {
    char *name;
    FpvCaseOutcome outcome;
    double max_ulp, p99, mean_ulp, max_scaled_ulp; /* the worst of its outputs; NaN if it has no figures */
} FpvNightCase;

typedef struct {
    char *date; /* ISO 8601, in UTC */
    char *suite, *device, *nvcc_version;
    bool passed;
    bool only_measured; /* it passed with the verdict MEASURED */
    GPtrArray *cases;   /* FpvNightCase */
} FpvNight;

/* A list of FpvNight, oldest first. */
GPtrArray *fpv_nights_load(const char *path, GError **error);

/* Fails if the file is there and is no history, so that a slip of the hand spoils no other file. */
bool fpv_nights_check(const char *path, GError **error);

/* Atomic, so the file never holds half a line, and locked, so it loses no other run's. */
bool fpv_nights_append(const char *path, const FpvRegression *regression, GError **error);
