/* The approximate instructions, as pure functions on bits. Safe from any thread. */
#pragma once

#include "ir/program.h"

/* One element: the caller splits packed pairs. Operands and result are zero-extended bits of the
 * instruction's type, and only division reads `b`. .ftz and NaN patterns are applied here. */
typedef uint64_t (*FpvApproxFunction)(uint64_t a, uint64_t b);

typedef struct {
    FpvApproxFunction apply; /* NULL where PTX has no such instruction */
    /* Static. NULL where `apply` is known to give the hardware's bits, else why not, as a short clause. */
    const char *doubt;
} FpvApproxModel;

/* The model of an approximate instruction on an architecture: 90 for sm_90. */
FpvApproxModel fpv_approx_model(const FpvInstruction *instruction, int target);
