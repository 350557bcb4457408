/* How much memory this process may use. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t size_bytes;
    const char *source; /* completes "... 2 GiB": "this machine has", "ulimit -v allows" */
} FpvMemoryCap;

/* The least of physical memory, the limits of the process's control group and of those above it, and
 * ulimit -m, -v and -d. */
FpvMemoryCap fpv_memory_cap(void);

/* The least memory limit, in either version, of the groups that `membership` lists as /proc/self/cgroup does.
 * `root` is where they are mounted. SIZE_MAX if there is none. */
size_t fpv_cgroup_memory_limit(const char *membership, const char *root);
