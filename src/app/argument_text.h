/* The arguments and views of an application's launch, as the SPECs of doc/formats.md. */
#pragma once

#include "job/job.h"

/* `names` (char *) are those of the job's buffers. `declared_type` is as in FpvKernel, or NULL. Both fail
 * with FPV_ERROR_UNSUPPORTED on what has no SPEC. */
bool fpv_append_view_spec(GString *text, const FpvJob *job, const GPtrArray *names, const FpvView *view,
                          GError **error);
bool fpv_append_argument_spec(GString *text, const FpvJob *job, const GPtrArray *names,
                              const FpvArgument *argument, const FpvParameter *parameter,
                              const char *declared_type, GError **error);

/* "64x32". A scalar's is "1". */
void fpv_append_shape(GString *text, unsigned rank, const size_t *shape);
