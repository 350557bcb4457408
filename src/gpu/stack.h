/* Room for recursion. ptxas cannot size the stack of a kernel that recurses, and the driver's own 1 KiB holds
 * far fewer calls than the emulator allows. The context may be a host program's too, so the limit is put
 * back. */
#pragma once

#include "gpu/context.h"

/* Sets *before_bytes to the limit to restore, or to 0 if it stays as it is. */
bool fpv_gpu_grow_stack(size_t *before_bytes, const FpvGpu *gpu, const FpvBinary *binary, GError **error);
void fpv_gpu_restore_stack(const FpvGpu *gpu, size_t before_bytes);
