/* Removes the branches of bodies that have been replaced. Those test the bits of the argument, which the
 * exact run cannot decide, and the slow path of a sine also uses memory, so neither is dead in the usual
 * sense. */
#pragma once

#include "inlined/search.h"

/* `matches` holds FpvMatch. Leaves the graph out of shape. */
void fpv_prune_bodies(const FpvFlowGraph *flow, const GPtrArray *matches);
