/* Running the kernels of this folder's .cu files in the emulator. */
#pragma once

#include "compile/compile.h"
#include "job/job.h"
#include "tests/support/test.h"
#include "tools/memcheck/checker.h"

typedef struct {
    FpvJob *job;
    FpvCompilation *compilation;
    FpvProgram *program;
    FpvChecker *checker;
    FpvOutcome *outcome; /* NULL after an error */
    GError *error;
} Trial;

/* `launch` is "KERNEL GRID BLOCK SPEC...", and `file` is in tests/emu. */
Trial *trial_new(const char *file, const char *build, const char *launch);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

/* Runs it, again if need be. With `checked`, under a new checker. */
void trial_run(Trial *trial, FpvEmuOptions options, bool checked);

/* The last buffer, after a run that must have succeeded. Borrowed. */
const FpvArray *trial_result(const Trial *trial);

/* The number of the line of a file that ends in the comment `// label`. */
int labelled_line(const char *file, const char *label);
