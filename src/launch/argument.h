/* Building one argument, field by field. */
#pragma once

#include "launch/job.h"

/* An argument with no fields. A NULL name means the position that comes next in `job`. */
FpvArgument *fpv_argument_new(const FpvJob *job, const char *name);
void fpv_argument_free(FpvArgument *argument);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvArgument, fpv_argument_free)

void fpv_argument_add_scalar(FpvArgument *argument, FpvType type, uint64_t bits);
void fpv_argument_add_pointer(FpvArgument *argument, unsigned buffer, size_t offset_bytes);
void fpv_argument_add_null(FpvArgument *argument);
/* Pads a finished struct to a multiple of its alignment. */
void fpv_argument_close_struct(FpvArgument *argument);
/* Appends a copy of `member` at its alignment. */
void fpv_argument_add_member(FpvArgument *argument, const FpvArgument *member);

/* The number of arguments in all launches. */
unsigned fpv_job_argument_count(const FpvJob *job);
/* Gives `argument` to the latest launch. */
void fpv_job_pass(FpvJob *job, FpvArgument *argument);
/* Adds a buffer that no argument points to yet, and returns its index. */
unsigned fpv_job_add_buffer(FpvJob *job, const char *name, FpvRole role, FpvArray *initial);
/* Gives a job that has none the buffers of another, with their swaps and steps. */
void fpv_job_copy_buffers(FpvJob *job, const FpvJob *from);
