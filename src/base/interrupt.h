/* The user's wish to stop. It is the whole process's, since a signal is. Launches fail soon after it. */
#pragma once

/* From now on Ctrl-C and its kin are only noted. One that comes some seconds after the first ends the
 * process. */
void fpv_catch_interruptions(void);
/* The signal, or 0. */
int fpv_interruption(void);
