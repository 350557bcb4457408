/* Gives each of several runs of a host the same standard input. */
#pragma once

#include "base/error.h"

typedef struct FpvSharedInput FpvSharedInput;

FpvSharedInput *fpv_shared_input_new(void);
void fpv_shared_input_free(FpvSharedInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSharedInput, fpv_shared_input_free)

/* A descriptor for the next run, once the one before has ended; or -1 and an error. The caller closes it as
 * soon as the host has it. */
int fpv_shared_input_open(FpvSharedInput *input, GError **error);
