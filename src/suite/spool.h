/* The files of a case, on their way from its process to the suite's ledger. What one case would write may be
 * what a later one reads, so it is held back, in a file with no name, until all have run. */
#pragma once

#include "base/ledger.h"

#include <stdio.h>

typedef FILE FpvSpool;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSpool, fclose)

/* The one whose descriptor this process has inherited, or a new one for -1. */
FpvSpool *fpv_spool_open(int inherited, GError **error);

/* For the ledger of the case. */
FpvLedgerRelay fpv_spool_relay(FpvSpool *spool);

/* Once the case has ended, however it did: adds its files, whose paths are relative to `folder`, to the
 * current ledger. The paths of its inputs also go to `inputs`, and what it wrote to `held`, unless that is
 * NULL. */
void fpv_spool_collect(GPtrArray *inputs, GPtrArray *held, FpvSpool *spool, const char *folder,
                       const char *case_name);

GPtrArray *fpv_held_files_new(void);
bool fpv_held_files_write(const GPtrArray *held, GError **error);
