/* What our CUDA runtime offers to the stand-ins of other libraries, besides CUDA's own calls.
 *
 * The C files of src/runtime/NAME are compiled as one unit into libNAME.so.MAJOR, for a host that needs it.
 * Whatever else the host takes from that library ends the run by name when it is called. */
#pragma once

#include "runtime/protocol.h"

#include <cuda_runtime_api.h>

/* Marks a call that the library offers. Names that begin with fpv_ or blas_ are its own, but for those below.
 */
#define FPV_EXPORT __attribute__((visibility("default")))

/* Launches a kernel of the unit with this tag, as cudaLaunchKernel would, in a capture too. It leaves the
 * host's last error alone. Both strings must last. */
FPV_EXPORT cudaError_t fpv_library_launch(const char *tag, const char *kernel, dim3 grid, dim3 block,
                                          void **arguments, size_t shared_bytes, cudaStream_t stream);

/* While it keeps them, this thread's calls of CUDA leave the host's last error alone too. */
FPV_EXPORT void fpv_library_keep_errors(bool keeps);

/* Tells fpverify of a routine that does nothing but return an error. */
FPV_EXPORT void fpv_library_refuse(const char *clause);

/* Ends the run, for a reason that is given as a clause: "cublasSgemm with ... is not served". */
FPV_EXPORT _Noreturn void fpv_give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));
