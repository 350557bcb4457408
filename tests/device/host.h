/* A host's side of driving an emulator, with the kernels of kernels.cu. */
#pragma once

#include "compile/compile.h"
#include "tests/support/test.h"
#include "tools/memcheck/checker.h"
#include "tools/reals/reals.h"

enum { THIRD, GAP, ACCUMULATE, SHIFT, KERNEL_COUNT };
enum { BLOCKS = 5, THREADS = 48, COUNT = BLOCKS * THREADS };

typedef struct {
    FpvCompilation *compilation;
    FpvProgram *programs[KERNEL_COUNT];
    FpvReals *reals;
    FpvChecker *checker;
    FpvDevice *device;
} Host;

enum { WITH_REALS = 1, WITH_CHECKER = 2 };

/* `other` is one more tool, or NULL. */
Host *host_new(unsigned tools, const FpvTool *other);
void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)

/* Of `count` floats that all are `value`. With NaN for that, nothing has set them. */
unsigned host_allocate(Host *host, const char *name, size_t count, double value);
void host_launch(Host *host, unsigned kernel, unsigned from, unsigned to);
float host_read(Host *host, unsigned allocation, size_t index);
FpvExact *host_exact(Host *host, unsigned allocation);
