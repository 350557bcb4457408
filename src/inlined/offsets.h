/* In logf(i + 1) a compiler turns the body's test of its argument into one of i, so that the body seems to
 * have two. This has such tests take i back out of the sum, which changes no result. */
#pragma once

#include "inlined/flow.h"

/* The flow graph is out of date afterwards. */
void fpv_test_sums_instead(const FpvFlowGraph *flow);
