/* The files of a case, on their way from its process to the suite's ledger. What one case would write may be
 * what a later one reads, so it is held back, in a file with no name, until all have run. */
#pragma once

#include "base/ledger.h"

typedef struct FpvSpool FpvSpool;

FpvSpool *fpv_spool_new(GError **error);
/* The descriptor of its file, and the same spool in a process that has inherited that. */
int fpv_spool_descriptor(const FpvSpool *spool);
FpvSpool *fpv_spool_inherit(int descriptor, GError **error);
void fpv_spool_free(FpvSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSpool, fpv_spool_free)

/* For the ledger of the case. */
const FpvLedgerRelay *fpv_spool_relay(const FpvSpool *spool);

/* Once the case has ended, however it did: adds its files, whose paths are relative to `folder`, to the
 * current ledger. The paths of its inputs also go to `inputs`, and what it wrote to `held`, unless that is
 * NULL. */
void fpv_spool_collect(GPtrArray *inputs, GPtrArray *held, const FpvSpool *spool, const char *folder,
                       const char *case_name);

GPtrArray *fpv_held_files_new(void);
bool fpv_held_files_write(const GPtrArray *held, GError **error);
