#include "nvcc/headers.h"

#include <stdlib.h>

/* These also fit PTX that was made on another machine. */
#define USUAL_FOLDERS                                                                                        \
    "^/usr/(include|lib|local/cuda[^/]*/include)/|/targets/[^/]+-linux/include/|/include/c\\+\\+/"

/* With a slash at its end. */
static char *real_folder(const char *folder)
{
    g_autofree char *real = folder ? realpath(folder, NULL) : NULL;
    return real ? g_strconcat(real, "/", NULL) : NULL;
}

/* A toolkit is reached through links, and one compilation may name it in several ways. */
bool fpv_is_header_folder(const char *folder, const char *toolkit_headers)
{
    g_autofree char *real_toolkit = real_folder(toolkit_headers);
    g_autofree char *slashed = g_strconcat(folder, "/", NULL), *real = real_folder(folder);
    return g_regex_match_simple(USUAL_FOLDERS, slashed, G_REGEX_RAW, 0) ||
           (real && real_toolkit && g_str_has_prefix(real, real_toolkit));
}

char **fpv_header_folders(GBytes *ptx, const char *toolkit_headers)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_autoptr(GRegex) regex = g_regex_new("\\.file\\s+[0-9]+\\s+\"([^\"\\n]+)/", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match_full(regex, g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), 0, 0,
                                         &match, NULL);
         found; found = g_match_info_next(match, NULL)) {
        g_autofree char *escaped = g_match_info_fetch(match, 1), *folder = g_strcompress(escaped);
        if (fpv_is_header_folder(folder, toolkit_headers))
            g_strv_builder_add(folders, folder);
    }
    return g_strv_builder_end(folders);
}
