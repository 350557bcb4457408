/* Runs one case in a process of its own, so that a crash, a hang, a lack of memory or a GPU left in error
 * costs that case alone. The process starts afresh: neither OpenMP nor CUDA would survive a fork. */
#pragma once

#include "suite/cases.h"
#include "suite/snapshot.h"
#include "suite/spool.h"

typedef struct {
    char *program;
    char *folder;       /* of the suite: the cases' paths are relative to it */
    GPtrArray *options; /* FpvCaseOption: for every case that takes them, in place of its own */
} FpvCaseRunner;

/* The path of fpverify: `named` unless that is NULL, or else the one that came with the library, or else the
 * one on the PATH. The caller frees it. */
char *fpv_find_program(const char *named, GError **error);

/* Removes the older reports that its command names, in case its turn never comes. */
void fpv_case_withdraw_reports(const FpvCase *entry, const char *folder);

/* Never NULL: a failure is in the snapshot. `before` is the baseline, or NULL. Its files go to `spool`. */
FpvSnapshot *fpv_case_run(const FpvCaseRunner *runner, const FpvCase *entry, const FpvSnapshot *before,
                          FpvSpool *spool);

/* The other side: whether fpv_case_run started the program with these arguments, and all that it then does.
 */
bool fpv_is_case_process(int argc, char **argv);
bool fpv_case_serve(char **argv);
