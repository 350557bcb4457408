/* Tells the toolkit's and the system's headers from the user's files. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `toolkit_headers` is the folder of cuda_runtime.h, or NULL if it is not known. */
bool fpv_is_header_folder(const char *folder, const char *toolkit_headers);

/* The folders of those that the PTX names, spelled as it spells them, for FpvLinkOptions.
 * The caller frees the list. */
char **fpv_header_folders(GBytes *ptx, const char *toolkit_headers);
