#include "base/ledger.h"

#include "base/path.h"

#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    char *path;            /* absolute */
    char *reader, *writer; /* NULL while there is none */
    bool is_updated;
    unsigned mode;
} ListedFile;

struct FpvLedger {
    GHashTable *by_path;  /* owns the entries */
    GHashTable *by_inode; /* "DEVICE:INODE" to ListedFile */
    GError *clash;        /* the first */
    const FpvLedgerRelay *relay;
};

static _Thread_local FpvLedger *current;

static void free_entry(void *data)
{
    ListedFile *entry = data;
    g_free(entry->path);
    g_free(entry->reader);
    g_free(entry->writer);
    g_free(entry);
}

FpvLedger *fpv_ledger_new(void)
{
    FpvLedger *ledger = g_new0(FpvLedger, 1);
    ledger->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_entry);
    ledger->by_inode = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return ledger;
}

void fpv_ledger_free(FpvLedger *ledger)
{
    g_hash_table_unref(ledger->by_path);
    g_hash_table_unref(ledger->by_inode);
    g_clear_error(&ledger->clash);
    g_free(ledger);
}

void fpv_ledger_set_relay(FpvLedger *ledger, const FpvLedgerRelay *relay)
{
    ledger->relay = relay;
}

FpvLedger *fpv_ledger_enter(FpvLedger *ledger)
{
    FpvLedger *outer = current;
    current = ledger;
    return outer;
}

const FpvLedgerRelay *fpv_ledger_relay(void)
{
    return current ? current->relay : NULL;
}

static char *inode_text(const struct stat *status)
{
    return g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* The number of a file that was replaced may have gone to another since. */
static ListedFile *find_by_inode(const char *inode)
{
    ListedFile *entry = inode ? g_hash_table_lookup(current->by_inode, inode) : NULL;
    struct stat status;
    g_autofree char *inode_now = entry && stat(entry->path, &status) == 0 ? inode_text(&status) : NULL;
    return g_strcmp0(inode_now, inode) == 0 ? entry : NULL;
}

/* Adds one if need be. NULL for what is not listed. An input that is there is known by its inode, which saves
 * resolving the paths of hundreds of headers. */
static ListedFile *find_entry(const char *path, bool is_input)
{
    struct stat status;
    const bool exists = current && stat(path, &status) == 0;
    if (!current || (exists && !S_ISREG(status.st_mode)))
        return NULL;
    g_autofree char *inode = exists ? inode_text(&status) : NULL;
    g_autofree char *absolute =
        is_input && exists && g_path_is_absolute(path) ? g_strdup(path) : fpv_path_resolve(path);
    ListedFile *entry = g_hash_table_lookup(current->by_path, absolute);
    if (entry || (entry = find_by_inode(inode)))
        return entry;
    entry = g_new0(ListedFile, 1);
    entry->path = g_steal_pointer(&absolute);
    g_hash_table_insert(current->by_path, entry->path, entry);
    if (inode)
        g_hash_table_insert(current->by_inode, g_steal_pointer(&inode), entry);
    return entry;
}

static ListedFile *entry_of(const char *path)
{
    return find_entry(path, false);
}

static void check_entry(const ListedFile *entry, const char *path)
{
    if (entry->reader && entry->writer && !current->clash)
        fpv_fail(&current->clash, FPV_ERROR_INPUT, "%s cannot write %s: it is an input of %s", entry->writer,
                 path, entry->reader);
}

static void relay_note(const char *path, const char *writer)
{
    if (current->relay)
        current->relay->note(current->relay->context, path, writer);
}

void fpv_ledger_add_input(const char *path, const char *reader)
{
    ListedFile *entry = find_entry(path, true);
    if (!entry || entry->reader || (entry->is_updated && !reader))
        return;
    entry->reader = g_strdup(reader ? reader : "this command");
    relay_note(path, NULL);
    check_entry(entry, path);
}

void fpv_ledger_add_output(const char *path, const char *writer)
{
    ListedFile *entry = entry_of(path);
    if (!entry || g_strcmp0(entry->writer, writer) == 0)
        return;
    relay_note(path, writer);
    if (!entry->writer)
        entry->writer = g_strdup(writer);
    else if (!current->clash)
        fpv_fail(&current->clash, FPV_ERROR_INPUT, "%s and %s cannot both write %s", entry->writer, writer,
                 path);
    check_entry(entry, path);
}

void fpv_ledger_add_updated(const char *path, const char *writer)
{
    fpv_ledger_add_output(path, writer);
    ListedFile *entry = entry_of(path);
    if (entry)
        entry->is_updated = true;
}

bool fpv_ledger_has_input(const char *path)
{
    const ListedFile *entry = entry_of(path);
    return entry && (entry->reader || entry->is_updated);
}

const char *fpv_ledger_writer(const char *path)
{
    const ListedFile *entry = entry_of(path);
    return entry ? entry->writer : NULL;
}

GPtrArray *fpv_ledger_replaced_files(void)
{
    GPtrArray *paths = g_ptr_array_new();
    g_autoptr(GList) entries = current ? g_hash_table_get_values(current->by_path) : NULL;
    for (const GList *each = entries; each; each = each->next) {
        const ListedFile *entry = each->data;
        if (entry->writer && !entry->is_updated && g_file_test(entry->path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(paths, entry->path);
    }
    return paths;
}

bool fpv_ledger_check(GError **error)
{
    return !current || !current->clash || fpv_fail(error, FPV_ERROR_INPUT, "%s", current->clash->message);
}

void fpv_ledger_keep_mode(const char *path, unsigned mode)
{
    ListedFile *entry = entry_of(path);
    if (entry)
        entry->mode = mode;
}

unsigned fpv_ledger_kept_mode(const char *path)
{
    const ListedFile *entry = entry_of(path);
    return entry ? entry->mode : 0;
}
