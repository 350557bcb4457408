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

/* Zeros, but for `value` in the first 8 bytes, as an application's allocation in that lot. */
FpvBuffer *placed_buffer(unsigned lot, size_t size_bytes, uint64_t value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvBuffer, fpv_buffer_free)

/* Launches one thread on a new device. `buffers` end with NULL, and the first `argument_count` are passed. */
FpvOutcome *launch_once(FpvGpu *gpu, const FpvCompilation *compilation, FpvBuffer *const buffers[],
                        unsigned argument_count, GError **error);

void set_symbol(FpvJob *job, const char *text);
