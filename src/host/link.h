/* Links the host of `fpverify program`, through the cache. */
#pragma once

#include "host/words.h"
#include "nvcc/flags.h"
#include "nvcc/nvcc.h"

/* `objects` has the GBytes of each source among the items (FpvItem), and `flags` are what the items say of
 * compiling. Returns the executable. */
GBytes *fpv_link_host(FpvNvcc *nvcc, const GArray *items, const FpvFlags *flags, const GPtrArray *objects,
                      GError **error);
