#include "host/locate.h"

#include "nvcc/headers.h"
#include "nvcc/nvcc.h"

#include <stdlib.h>
#include <string.h>

#define STUB_NAME "__device_stub_"

/* Two lines for each frame, inlined ones too: its function, and "file:line". */
static char **read_frames(GHashTable *paths, const FpvCaller callers[FPV_CALLER_COUNT])
{
    g_autoptr(GString) frames = g_string_new(NULL);
    for (int first = 0, end = 0; first < FPV_CALLER_COUNT && callers[first].offset; first = end) {
        const char *path = g_hash_table_lookup(paths, GUINT_TO_POINTER(callers[first].file));
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        g_strv_builder_add_many(words, "addr2line", "-f", "-i", "-C", "-e", path, NULL);
        for (; end < FPV_CALLER_COUNT && callers[end].offset && callers[end].file == callers[first].file;
             end++) {
            g_autofree char *call =
                g_strdup_printf("0x%x", callers[end].offset - 1); /* the return is after it */
            g_strv_builder_add(words, call);
        }
        g_auto(GStrv) argv = g_strv_builder_end(words);
        g_autofree char *printed = NULL;
        if (path && g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                                 NULL, &printed, NULL, NULL, NULL))
            g_string_append(frames, printed);
    }
    return g_strsplit(frames->str, "\n", -1);
}

/* On the way to its stub, a launch passes a function that nvcc puts at the kernel's own line. */
static bool is_kernel_of(const char *function, const char *stub)
{
    g_autoptr(GRegex) regex = g_regex_new("(\\w+)[<(]|^(\\w+)$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *name = g_regex_match(regex, function, 0, &match)
                                ? g_match_info_expand_references(match, "\\1\\2", NULL)
                                : NULL;
    g_autofree char *mangled = name ? g_strdup_printf("%zu%s", strlen(name), name) : NULL;
    return mangled && strstr(stub, mangled);
}

FpvPlace fpv_locate_callers(GHashTable *paths, const FpvCaller callers[FPV_CALLER_COUNT])
{
    if (!callers[0].offset)
        return (FpvPlace){ 0 };
    g_autoptr(FpvNvcc) nvcc = fpv_nvcc_find(NULL);
    g_autofree char *tools = nvcc ? g_path_get_dirname(nvcc->path) : NULL;
    g_autofree char *toolkit_headers = tools ? g_build_filename(tools, "..", "include", NULL) : NULL;
    g_auto(GStrv) lines = read_frames(paths, callers);
    const char *stub = NULL;
    for (char **frame = lines; frame[0] && frame[1]; frame += 2) {
        char *file = frame[1], *colon = strrchr(file, ':');
        const int line = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
        if (colon)
            *colon = '\0';
        stub = g_str_has_prefix(frame[0], STUB_NAME) ? frame[0] : stub;
        g_autofree char *folder = g_path_get_dirname(file);
        if (line <= 0 || g_str_has_prefix(file, "??") || strstr(file, ".cudafe1.") ||
            strstr(frame[0], STUB_NAME) ||
            g_str_has_suffix(file, "nvcc_internal_extended_lambda_implementation") ||
            fpv_is_header_folder(folder, toolkit_headers))
            continue;
        if (!stub || !is_kernel_of(frame[0], stub))
            return (FpvPlace){ g_intern_string(file), line };
        stub = NULL;
    }
    return (FpvPlace){ 0 };
}
