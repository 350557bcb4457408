/* Seeded lookups in every form of texture, at random and awkward places among random and awkward texels. */
#pragma once

#include "compile/compile.h"
#include "job/job.h"
#include "tests/support/test.h"

/* Each round has a texture of its own: sizes, channels, address modes and coordinates. Every eighth is long.
 */
enum { RECORDED_SAMPLES = 256 };

int form_count(void);
/* As in "volume f16 linear". The caller frees it. */
char *form_name(int number);

FpvCompilation *compile_form(int form);
/* Its results are the last buffer. */
FpvJob *job_of_form(int number, unsigned round, unsigned samples);

/* They assert that the job runs, and give NULL if its bits are doubted. The caller unrefs the results. */
FpvArray *results_on(FpvDevice *device, const FpvJob *job);
FpvArray *emulated_results(const FpvProgram *program, const FpvJob *job);

/* Asserts that the recorded rounds give what a GPU did. */
void check_recorded(int form, FpvArray *(*run)(const void *context, const FpvJob *job), const void *context);
