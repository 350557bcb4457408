/* Values that are equal because they were computed alike: by the same operation from equal operands.
 * No precision tells such values apart, and none proves them equal. */
#pragma once

#include "real/real.h"

typedef struct FpvTwins FpvTwins;

FpvTwins *fpv_twins_new(void);
void fpv_twins_free(FpvTwins *twins);
void fpv_twins_forget(FpvTwins *twins);

/* Notes that `name`, which is new, is the result of an operation in one lane. Past a limit it does not. */
void fpv_twins_add(FpvTwins *twins, uint64_t name, FpvRealOp op, const FpvInput in[], unsigned lane);
bool fpv_twins_match(const FpvTwins *twins, FpvInput a, FpvInput b, unsigned lane);
