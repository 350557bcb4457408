/* Runs the kernels of kernels.cu on GPU 0. */
#pragma once

#include "gpu/gpu.h"
#include "job/job.h"
#include "tests/support/test.h"

/* One launch. `arguments` are --arg options, separated by spaces. */
FpvJob *job_of(const char *kernel, unsigned blocks, unsigned threads, const char *arguments);

FpvCompilation *compile_for(const FpvGpu *gpu, const char *kernel, GError **error);

/* Timed. `options` may be NULL. */
FpvOutcome *run_job(const FpvJob *job, const FpvReplayOptions *options, GError **error);

void set_symbol(FpvJob *job, const char *text);
