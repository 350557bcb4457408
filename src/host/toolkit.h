/* The toolkit's shared libraries, however it was packaged. Callers free the paths. */
#pragma once

#include "nvcc/nvcc.h"

/* libNAME.so or else libNAME.so.N, in `folder` unless that is NULL, or else in the toolkit; or NULL. */
char *fpv_toolkit_library(const FpvNvcc *nvcc, const char *folder, const char *name);

/* Appends what nvcc needs for -lNAME to work, at the link and at the program's start, if the toolkit has that
 * library. Wheels have only libNAME.so.N, so a link to that is kept in the cache's folder. */
bool fpv_toolkit_offer_library(GPtrArray *words, const FpvNvcc *nvcc, const char *name, GError **error);

/* A lasting folder for files that depend on `purpose`, which may be any text. It is made if need be. */
char *fpv_tools_folder(const char *purpose, GError **error);
