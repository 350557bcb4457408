#include "suite/spool.h"

#include "base/file.h"
#include "base/path.h"
#include "result/result.h"

#include <errno.h>

/* Then come the path with its NUL, and the contents. */
typedef struct {
    size_t kind, path_bytes, content_bytes;
} SpoolHeader;

enum { RECORD_INPUT, RECORD_OUTPUT, RECORD_CONTENTS };

typedef struct {
    char *path;
    GBytes *contents;
} HeldFile;

static bool append(FpvSpool *spool, size_t kind, const char *path, const void *contents, size_t size)
{
    const SpoolHeader record = { kind, strlen(path) + 1, size };
    fwrite(&record, sizeof record, 1, spool);
    fwrite(path, 1, record.path_bytes, spool);
    fwrite(contents, 1, size, spool);
    return fflush(spool) == 0 && !ferror(spool);
}

static void note(void *spool, const char *path, const char *writer)
{
    append(spool, writer ? RECORD_OUTPUT : RECORD_INPUT, path, "", 0);
}

static bool hold(void *spool, const char *path, const void *contents, size_t size, GError **error)
{
    return append(spool, RECORD_CONTENTS, path, contents, size) ||
           fpv_fail(error, FPV_ERROR_INPUT, "cannot hold %s in " P_tmpdir ": %s", path, g_strerror(errno));
}

FpvSpool *fpv_spool_open(int inherited, GError **error)
{
    FpvSpool *spool = inherited < 0 ? tmpfile() : fdopen(inherited, "w");
    if (!spool)
        fpv_fail(error, FPV_ERROR_DEVICE, "cannot make a file in " P_tmpdir ": %s", g_strerror(errno));
    return spool;
}

FpvLedgerRelay fpv_spool_relay(FpvSpool *spool)
{
    return (FpvLedgerRelay){ note, hold, spool };
}

void fpv_spool_collect(GPtrArray *inputs, GPtrArray *held, FpvSpool *spool, const char *folder,
                       const char *case_name)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(spool), FALSE, NULL);
    g_autoptr(GBytes) all = file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
    g_autofree char *who = g_strdup_printf("the case '%s'", case_name);
    gsize size;
    const char *bytes = g_bytes_get_data(all, &size);
    SpoolHeader record;
    for (size_t at = 0; size - at >= sizeof record; at += record.path_bytes + record.content_bytes) {
        memcpy(&record, bytes + at, sizeof record);
        at += sizeof record;
        if (size - at < record.path_bytes + record.content_bytes)
            return;
        g_autofree char *path = fpv_path_under(folder, bytes + at);
        if (record.kind == RECORD_INPUT) {
            fpv_ledger_add_input(path, who);
            g_ptr_array_add(inputs, g_strdup(bytes + at));
        } else if (record.kind == RECORD_OUTPUT) {
            fpv_ledger_add_output(path, who);
        } else if (held) {
            const HeldFile entry = { g_steal_pointer(&path),
                                     g_bytes_new_from_bytes(all, at + record.path_bytes,
                                                            record.content_bytes) };
            g_ptr_array_add(held, g_memdup2(&entry, sizeof entry));
        }
    }
}

static void free_held_file(void *data)
{
    HeldFile *file = data;
    g_free(file->path);
    g_bytes_unref(file->contents);
    g_free(file);
}

GPtrArray *fpv_held_files_new(void)
{
    return g_ptr_array_new_with_free_func(free_held_file);
}

bool fpv_held_files_write(const GPtrArray *held, GError **error)
{
    FPV_EACH(const HeldFile, file, held)
        if (!fpv_file_replace(file->path, g_bytes_get_data(file->contents, NULL),
                              (gssize)g_bytes_get_size(file->contents), error))
            return false;
    return true;
}
