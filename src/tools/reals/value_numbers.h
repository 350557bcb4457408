/* Value numbering: finds values that are equal because they come from the same operation on equal operands.
 * No precision tells such values apart, and none proves them equal. */
#pragma once

#include "real/real.h"

typedef struct FpvValueNumbers FpvValueNumbers;

FpvValueNumbers *fpv_value_numbers_new(void);
void fpv_value_numbers_free(FpvValueNumbers *numbers);
void fpv_value_numbers_forget(FpvValueNumbers *numbers);

/* Notes that `name`, which is new, is the result of an operation in one lane. Past a limit it does not. */
void fpv_value_numbers_add(FpvValueNumbers *numbers, uint64_t name, FpvRealOp op, const FpvInput in[],
                           unsigned lane);
bool fpv_value_numbers_match(const FpvValueNumbers *numbers, FpvInput a, FpvInput b, unsigned lane);
