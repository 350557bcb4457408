/* Architectures, by nvcc's names: "sm_90", "sm_90a", "sm_100f". */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define FPV_DEFAULT_ARCH "sm_90"

/* That name for "90", "SM90" or "compute_90". The caller frees it. */
char *fpv_arch_parse(const char *text, GError **error);

/* 90 for "sm_90a". */
int fpv_arch_number(const char *arch);

/* Whether a cubin for `arch` runs on a GPU whose own number is `gpu`. */
bool fpv_arch_runs_on(const char *arch, int gpu);

/* What its .target names, or NULL. The caller frees it. */
char *fpv_arch_of_ptx(GBytes *ptx);

/* Whether each of its kernels has an mma on fp8. */
bool fpv_ptx_is_of_fp8_products(GBytes *ptx);

/* What PTX must be assembled for, if `wanted` is not possible: a later architecture, or one with a suffix.
 * Otherwise NULL. The caller frees it. */
char *fpv_arch_needed_by(GBytes *ptx, const char *wanted);
