/* Threads that join in work which their caller has begun.
 *
 * The caller never waits for one that has not started, as it would at the end of an OpenMP region. So on a
 * busy machine, where a thread may wait milliseconds for a core, the work takes no longer than without them.
 */
#pragma once

typedef struct {
    void (*work)(void *context, unsigned number); /* each thread has a number, from 1 */
    void *context;
    unsigned size;             /* how many may join; may be 0 */
    unsigned started, working; /* private */
} FpvCrew;

void fpv_crew_call(FpvCrew *crew);
/* Waits for those that have begun, and lets no other begin. */
void fpv_crew_dismiss(FpvCrew *crew);
