/* One launch of an application as files for `run`: its buffers, and an `args` file that names them. */
#pragma once

#include "compile/compile.h"
#include "job/job.h"

/* `fpverify run SOURCE --args FOLDER/args` then makes the same launch from any working directory. `job` has
 * one launch, of the one kernel of `compiled`, and `build` is the build that it was made in. The folder is
 * made if need be. A launch that `run` cannot state fails with FPV_ERROR_UNSUPPORTED, and nothing is written.
 */
bool fpv_export_launch(const char *folder, const FpvJob *job, const FpvSource *source,
                       const FpvCompilation *compiled, const FpvBuild *build, GError **error);
