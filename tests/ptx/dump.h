/* Programs as text, to compare them. */
#pragma once

#include "ir/program.h"

/* One line an instruction, such as `@p3 ld.shared.f32 r7 <- r5 +8  ; k.cu:14`. The caller frees it. */
char *fpv_program_dump(const FpvProgram *program);
