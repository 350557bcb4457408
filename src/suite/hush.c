#include "suite/hush.h"

#include "result/words.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { STANDARD_COUNT = STDERR_FILENO + 1, LAST_BYTES = 400, LAST_LINES = 3 };

struct FpvHush {
    FILE *printed;
    int saved[STANDARD_COUNT];
};

FpvHush *fpv_hush_new(GError **error)
{
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    FILE *printed = nothing < 0 ? NULL : tmpfile();
    if (!printed) {
        fpv_fail(error, FPV_ERROR_DEVICE, "cannot make a file in " P_tmpdir ": %s", g_strerror(errno));
        if (nothing >= 0)
            close(nothing);
        return NULL;
    }
    FpvHush *hush = g_new(FpvHush, 1);
    hush->printed = printed;
    for (int standard = 0; standard < STANDARD_COUNT; standard++) {
        hush->saved[standard] = fcntl(standard, F_DUPFD_CLOEXEC, STANDARD_COUNT);
        dup2(standard == STDIN_FILENO ? nothing : fileno(printed), standard);
    }
    close(nothing);
    return hush;
}

void fpv_hush_free(FpvHush *hush)
{
    fflush(stdout);
    for (int standard = 0; standard < STANDARD_COUNT; standard++)
        if (hush->saved[standard] >= 0) {
            dup2(hush->saved[standard], standard);
            close(hush->saved[standard]);
        }
    fclose(hush->printed);
    g_free(hush);
}

char *fpv_hush_last_words(const FpvHush *hush)
{
    char tail[LAST_BYTES + 1] = "";
    const off_t size = lseek(fileno(hush->printed), 0, SEEK_END);
    if (pread(fileno(hush->printed), tail, LAST_BYTES, MAX(size - LAST_BYTES, 0)) <= 0)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(g_strstrip(tail), "\n", -1);
    const guint count = g_strv_length(lines);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = count - MIN(count, LAST_LINES); i < count; i++)
        if (*g_strstrip(lines[i]))
            fpv_append_item(text, " | ", "%s", lines[i]);
    return text->len > 0 ? fpv_text_clean(text->str) : NULL;
}
