/* Where ptxas put a kernel's shared and constant variables, which decides how they are aligned. */
#pragma once

#include "ir/program.h"

/* Fills `offsets`, as FpvLinkOptions takes them. `shared_bytes` is ptxas's figure for the kernel. Returns
 * false, with zeros for the shared variables, if their places cannot be told. */
bool fpv_place_variables(size_t offsets[], const FpvProgram *program, GBytes *cubin, size_t shared_bytes);

/* For then: doubts each access that some place of a shared variable would misalign. */
void fpv_doubt_shared_alignment(FpvProgram *program);
