#include "base/file.h"

#include "base/ledger.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

size_t fpv_byte_order_mark_length(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

char *fpv_text_file_load(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    fpv_ledger_add_input(path, NULL);
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    struct stat status;
    bool too_large = fstat(fileno(stream), &status) == 0 && (size_t)status.st_size > FPV_MAX_TEXT_BYTES;
    char chunk[BUFSIZ];
    for (size_t length; !too_large && (length = fread(chunk, 1, sizeof chunk, stream)) > 0;)
        too_large = g_string_append_len(text, chunk, length)->len > FPV_MAX_TEXT_BYTES;
    const int failure = ferror(stream) ? errno : 0;
    fclose(stream);
    if (failure)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "cannot read %s: %s", path, g_strerror(failure));
    if (too_large)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s is past the limit of %zu MiB", path,
                             FPV_MAX_TEXT_BYTES >> 20);
    const char *end;
    if (!g_utf8_validate_len(text->str, text->len, &end)) {
        size_t line = 1;
        for (const char *at = text->str; at < end; at++)
            line += *at == '\n';
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s:%zu: this is not UTF-8 text; save the file as UTF-8",
                             path, line);
    }
    g_string_erase(text, 0, (gssize)fpv_byte_order_mark_length(text->str, text->len));
    return g_string_free(g_steal_pointer(&text), FALSE);
}

GBytes *fpv_file_peek(const char *path)
{
    g_autoptr(GMappedFile) file = fpv_path_is_special(path) ? NULL : g_mapped_file_new(path, FALSE, NULL);
    return file && g_mapped_file_get_length(file) > 0 ? g_mapped_file_get_bytes(file) : NULL;
}

static bool write_in_place(const char *path, const void *contents, size_t length, GError **error)
{
    FILE *stream = fopen(path, "wbe");
    bool written = stream && fwrite(contents, 1, length, stream) == length;
    written = stream && fclose(stream) == 0 && written;
    return written || fpv_fail(error, FPV_ERROR_INPUT, "cannot write %s: %s", path, g_strerror(errno));
}

/* A link cannot take the place of a file, so an older one is replaced by way of a second name. */
static bool give_name(int file, const char *target)
{
    g_autofree char *nameless = g_strdup_printf("/proc/self/fd/%d", file);
    if (linkat(AT_FDCWD, nameless, AT_FDCWD, target, AT_SYMLINK_FOLLOW) == 0)
        return true;
    g_autofree char *passing = g_strdup_printf("%s.%08x", target, g_random_int());
    if (fsync(file) != 0 || linkat(AT_FDCWD, nameless, AT_FDCWD, passing, AT_SYMLINK_FOLLOW) != 0)
        return false;
    if (rename(passing, target) == 0)
        return true;
    unlink(passing);
    return false;
}

/* The file has no name until it is whole, so no end of the process leaves part of it behind. */
static bool write_nameless(const char *target, const void *contents, size_t size, mode_t mode)
{
    g_autofree char *folder = g_path_get_dirname(target);
    const int file = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    FILE *stream = file < 0 ? NULL : fdopen(file, "wb");
    if (!stream)
        return false;
    const bool written =
        fwrite(contents, 1, size, stream) == size && fflush(stream) == 0 && give_name(file, target);
    return fclose(stream) == 0 && written;
}

bool fpv_file_replace(const char *path, const void *contents, gssize length, GError **error)
{
    const size_t size = length < 0 ? strlen(contents) : (size_t)length;
    const FpvLedgerRelay *relay = fpv_ledger_relay();
    if (!fpv_ledger_check(error))
        return false;
    if (fpv_path_is_special(path))
        return write_in_place(path, contents, size, error);
    if (relay)
        return relay->write(relay->context, path, contents, size, error);

    struct stat status;
    const mode_t old_mode = stat(path, &status) == 0 ? status.st_mode & 0777 : fpv_ledger_kept_mode(path);
    const mode_t mode = old_mode ? old_mode : 0666;
    g_autofree char *target = fpv_path_resolve(path);
    g_autoptr(GError) cause = NULL;
    /* NFS has no nameless files. */
    return write_nameless(target, contents, size, mode) ||
           g_file_set_contents_full(target, contents, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                    (int)mode, &cause) ||
           fpv_fail(error, FPV_ERROR_INPUT, "cannot write %s: %s", path, cause->message);
}

void fpv_file_withdraw(const char *path)
{
    g_autofree char *target = fpv_path_resolve(path);
    struct stat status;
    if (stat(target, &status) == 0 && unlink(target) == 0)
        fpv_ledger_keep_mode(target, status.st_mode & 0777);
}

struct FpvFileLock {
    int descriptor;
};

/* The file, or its folder while there is none, so that no lock file is left. NFS wants it open to write. */
static int open_to_lock(const char *target)
{
    g_autofree char *folder = g_path_get_dirname(target);
    const int file = open(target, O_RDWR | O_CLOEXEC);
    return file >= 0 ? file : open(errno == ENOENT ? folder : target, O_RDONLY | O_CLOEXEC);
}

/* Whoever held the lock before may have made or replaced the file. */
static bool still_guards(int descriptor, const char *target)
{
    struct stat held, named;
    if (fstat(descriptor, &held) != 0)
        return false;
    if (stat(target, &named) != 0)
        return S_ISDIR(held.st_mode);
    return held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

FpvFileLock *fpv_file_lock(const char *path, GError **error)
{
    g_autofree char *target = fpv_path_resolve(path);
    for (;;) {
        g_autoptr(FpvFileLock) lock = g_new(FpvFileLock, 1);
        lock->descriptor = open_to_lock(target);
        const bool is_held = lock->descriptor >= 0 && flock(lock->descriptor, LOCK_EX) == 0;
        if (is_held && still_guards(lock->descriptor, target))
            return g_steal_pointer(&lock);
        if (!is_held && errno != EINTR)
            return fpv_fail_null(error, FPV_ERROR_INPUT, "cannot lock %s: %s", path, g_strerror(errno));
    }
}

void fpv_file_unlock(FpvFileLock *lock)
{
    if (lock->descriptor >= 0)
        close(lock->descriptor);
    g_free(lock);
}
