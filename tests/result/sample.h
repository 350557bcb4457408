/* Results with every part filled, made without running a kernel. */
#pragma once

#include "result/result.h"

/* What could break out of a cell, an element, an attribute or a terminal. */
#define FPV_HOSTILE_TEXT "=1+1<script>alert(\"x\")</script> 'q' &amp; a|b ```\x1b[2J\r\n\xff\xef\xbf\xbe]]>"

typedef struct {
    unsigned runs;    /* up to 16 */
    double decades;   /* that the errors span; 0: every element is exact */
    const char *text; /* if not NULL, it stands in every string */
} FpvSampleSpec;

FpvResult *fpv_sample_result(FpvSampleSpec spec);

/* A whole program that ended well, and is yet to be judged. Kernel k, from 0, is called "kernel_k", has 250
 * launches, and writes `x` with errors of about k / 8 ULP, and the exact integers `count`. */
FpvResult *fpv_sample_program(unsigned kernels, unsigned runs);
/* Adds a kernel whose one output, "out", has errors of about `ulps` in every run. Returns the first run's. */
FpvOutputResult *fpv_sample_add_kernel(FpvResult *result, const char *name, double ulps);
/* A name of 2,000 characters, as Thrust makes them, with `functor` deep inside. The caller frees it. */
char *fpv_sample_template_name(const char *functor);
