/* Threads that join in work which their caller has begun.
 *
 * The caller never waits for one that has not started, as it would at the end of an OpenMP region. So on a
 * busy machine, where a thread may wait milliseconds for a core, the work takes no longer than without them.
 */
#pragma once

typedef struct FpvCrew FpvCrew;

/* Each of `count` threads may call `work`, with its number from 1. */
FpvCrew *fpv_crew_call(unsigned count, void (*work)(void *context, unsigned number), void *context);
/* Waits for those that have begun, and lets no other begin. Accepts NULL. */
void fpv_crew_dismiss(FpvCrew *crew);
