/* Ends the program with a message and FPV_BAD_INPUT when a job turns out to need more memory than there is.
 * What can be foreseen is refused earlier, but what an exact run takes depends on the kernel and its data. */
#pragma once

void memory_guard_start(void);
/* Call it just before the program ends as it means to. */
void memory_guard_stop(void);
