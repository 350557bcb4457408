/* Building a job piece by piece. */
#pragma once

#include "job/job.h"

/* In all launches. */
unsigned fpv_job_argument_count(const FpvJob *job);
/* An argument with no fields. A NULL name means its position, counted on through the launches. */
FpvArgument *fpv_job_new_argument(const FpvJob *job, const char *name);
/* Gives `argument` to the latest launch. */
void fpv_job_pass(FpvJob *job, FpvArgument *argument);
/* Adds a buffer that no argument points to yet, and returns its index. */
unsigned fpv_job_add_buffer(FpvJob *job, const char *name, FpvRole role, FpvArray *initial);
/* Gives a job that has none the buffers of another, with their swaps and steps. */
void fpv_job_copy_buffers(FpvJob *job, const FpvJob *from);
