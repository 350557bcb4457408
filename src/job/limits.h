/* What each architecture gives a block. */
#pragma once

#include "job/job.h"

/* The most shared memory of any of them. */
size_t fpv_most_shared_bytes(void);

/* What ptxas made a kernel need. */
typedef struct {
    int target; /* 90 for sm_90 */
    unsigned registers;
    size_t static_shared_bytes;
} FpvKernelNeeds;

/* Refuses a launch that CUDA would, for want of registers or shared memory. */
bool fpv_launch_check_needs(const FpvLaunch *launch, const char *kernel, FpvKernelNeeds needs,
                            GError **error);
