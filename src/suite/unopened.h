/* The files of cases that were left out or did not finish. The ledger may lack them, and they must be kept
 * too. */
#pragma once

#include "suite/cases.h"

/* Fails if an output on the current ledger may be a file that one of `cases` (FpvCase) reads. Their paths are
 * relative to `folder`. */
bool fpv_check_unopened_files(const GPtrArray *cases, const char *folder, GError **error);
