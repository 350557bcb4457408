/* The operations that generated kernels are made of. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* In `text`, [a|b] stands for each of its alternatives, and %1, %2... for the operands. */
typedef struct {
    const char *kinds; /* letters of operands.h: the result's, then the operands' */
    const char *text;
} Pattern;

/* Each list ends with NULLs. A PTX pattern writes %0; a bare opcode gets its operands in order. */
extern const Pattern ptx_patterns[], cuda_patterns[];

/* More PTX, which is only run alone. What is added here leaves the formulas of each seed as they are. */
extern const Pattern rewrite_patterns[];

/* Every text that a pattern stands for. */
GPtrArray *expand_pattern(const char *text);
