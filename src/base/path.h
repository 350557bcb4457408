/* What a path stands for. */
#pragma once

#include <stdbool.h>

/* Absolute, and through every link, also one to a file that is yet to be made. The caller frees it. */
char *fpv_path_resolve(const char *path);

/* `path` as seen from outside `folder`. The caller frees it. */
char *fpv_path_under(const char *folder, const char *path);

/* Whether it is there and is no ordinary file: a pipe, a device or a folder. */
bool fpv_path_is_special(const char *path);
