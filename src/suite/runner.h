/* Runs one case in a process of its own, so that a crash, a hang, a lack of memory or a GPU left in error
 * costs that case alone. */
#pragma once

#include "suite/cases.h"
#include "suite/snapshot.h"
#include "suite/spool.h"

/* Removes the older reports that its command names, in case its turn never comes. */
void fpv_case_withdraw_reports(const FpvCase *entry, const char *folder);

/* Never NULL: a failure is in the snapshot. Paths are relative to `folder`, and `options` are as in
 * FpvRegressOptions. `before` is the baseline, or NULL. Its files go to `spool`. */
FpvSnapshot *fpv_case_run(const FpvCase *entry, const char *folder, const char *const *options,
                          const FpvSnapshot *before, const FpvSpool *spool);

/* Called first in each case's process, which has none of its parent's other threads. */
void fpv_case_set_prologue(void (*prologue)(void));
