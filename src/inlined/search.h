/* From a hallmark to the origins and results of the body that holds it. */
#pragma once

#include "inlined/candidates.h"

/* The hallmark among a value's operands, or NULL. */
const FpvHallmark *fpv_value_hallmark(const FpvDefinition *value);

/* FpvMatch: the claims that stood a thorough trial. No two have one result. */
GPtrArray *fpv_find_bodies(const FpvFlowGraph *flow);
