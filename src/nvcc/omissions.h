/* What is left out of a source whose host code does not compile here: missing headers that are known to be
 * the host's alone, and host functions and declarations with errors. It serves one workspace. */
#pragma once

#include "nvcc/workspace.h"

/* Files in the workspace: the folder to search last for headers, and the code that is left. */
#define FPV_STAND_IN_FOLDER "fpverify-stand-ins"
#define FPV_CUT_FILE "fpverify-trailer.cup"

typedef struct FpvOmissions FpvOmissions;

FpvOmissions *fpv_omissions_new(const FpvWorkspace *workspace);
void fpv_omissions_free(FpvOmissions *omissions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvOmissions, fpv_omissions_free)

/* Both take what a compilation that failed has printed, and return whether another is worth trying: of the
 * source with FPV_STAND_IN_FOLDER, or of FPV_CUT_FILE. `code` is what the preprocessor made. */
bool fpv_omit_header(FpvOmissions *omissions, const char *log);
bool fpv_omit_code(FpvOmissions *omissions, GBytes *code, const char *toolkit_headers, const char *log);

/* Fails if the device code may depend on what was left out. `files` (char *) are those that were read, and
 * `ptx` may be NULL. */
bool fpv_omissions_check(const FpvOmissions *omissions, const GPtrArray *files, GBytes *code, GBytes *ptx,
                         const char *toolkit_headers, GError **error);

/* The caller frees both. The note is empty if nothing was left out. The failure is `log`, or the one before
 * any code was cut, and why it stands.
 */
char *fpv_omissions_note(const FpvOmissions *omissions);
char *fpv_omissions_failure(const FpvOmissions *omissions, const char *log);
