#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

/* timeout(1) sends each signal twice. */
enum { PATIENCE_SECONDS = 2 };

static atomic_int interruption;
static atomic_long first_second;

static void note(int signal_number)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!interruption) {
        first_second = now.tv_sec;
        interruption = signal_number;
    } else if (now.tv_sec - first_second >= PATIENCE_SECONDS) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
}

void fpv_catch_interruptions(void)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction old;
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){ .sa_handler = note }, NULL);
    }
}

int fpv_interruption(void)
{
    return interruption;
}
