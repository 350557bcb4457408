/* The one list of the files that a command reads and writes, so that it writes over none that it reads, and
 * no file twice. A file is the same under any name or link; pipes and devices are not listed.
 *
 * Files are opened far below the command, so each thread has a current ledger, to which whatever opens a
 * file adds. With none, these functions do nothing. */
#pragma once

#include "base/error.h"

typedef struct FpvLedger FpvLedger;

/* For a command that is part of another, as a case is of its suite. */
typedef struct {
    void (*note)(void *context, const char *path, const char *writer); /* NULL for an input */
    /* In place of writing the file. */
    bool (*write)(void *context, const char *path, const void *contents, size_t size, GError **error);
    void *context;
} FpvLedgerRelay;

FpvLedger *fpv_ledger_new(void);
void fpv_ledger_free(FpvLedger *ledger);
void fpv_ledger_set_relay(FpvLedger *ledger, const FpvLedgerRelay *relay); /* borrows it */

/* Makes `ledger` the current one, and returns the one to enter again afterwards. Either may be NULL. */
FpvLedger *fpv_ledger_enter(FpvLedger *ledger);
const FpvLedgerRelay *fpv_ledger_relay(void);

/* `reader` and `writer` are for messages: "--json", "the case 'blur'". A NULL reader is the command itself.
 * One writer may name a file again. */
void fpv_ledger_add_input(const char *path, const char *reader);
void fpv_ledger_add_output(const char *path, const char *writer);
/* An output that the command itself goes on to read in order to add to it. */
void fpv_ledger_add_updated(const char *path, const char *writer);

bool fpv_ledger_has_input(const char *path);
const char *fpv_ledger_writer(const char *path); /* NULL if it is no output */

/* The paths of the outputs that are there already, but for those that are updated. The caller frees the
 * array. */
GPtrArray *fpv_ledger_replaced_files(void);

/* Fails once any output is an input or another output. */
bool fpv_ledger_check(GError **error);

/* The permissions of an output that was removed, for the file that takes its place. 0 if there was none. */
void fpv_ledger_keep_mode(const char *path, unsigned mode);
unsigned fpv_ledger_kept_mode(const char *path);
