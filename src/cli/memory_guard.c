#include "cli/memory_guard.h"

#include "base/memory_cap.h"
#include "fpverify.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <gmp.h>
#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WATCHER_STACK_BYTES = 256 << 10, LEAST_PAUSE_MICROSECONDS = 2000 };

/* About as fast as all cores can touch new pages. */
static const double bytes_per_microsecond = 20e3;
/* The rest is left to the system's own books, and to what is touched between two looks. */
static const double usable_part = 0.95;

static char message[256]; /* made at the start, since nothing can be allocated when it is needed */
static atomic_bool is_stopped;

static _Noreturn void give_up(void)
{
    static atomic_flag has_spoken = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&has_spoken))
        pause();
    G_GNUC_UNUSED const ssize_t written = write(STDERR_FILENO, message, strlen(message));
    _exit(FPV_BAD_INPUT);
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *text, void *context)
{
    if (strstr(text, "alloc") || strstr(text, "creating thread"))
        give_up();
    g_log_default_handler(domain, level, text, context);
}

/* GLib's threads abort without a word to its log. Any other abort goes on when this returns. */
static void on_abort(G_GNUC_UNUSED int signal_number)
{
    if (errno == ENOMEM)
        give_up();
}

/* OpenMP exits by itself, with status 1, when it has no memory for a thread. */
static void on_exit_of_library(int status, G_GNUC_UNUSED void *context)
{
    if (!is_stopped && status == EXIT_FAILURE)
        give_up();
}

static void *allocate(size_t size_bytes)
{
    void *block = malloc(size_bytes);
    if (!block)
        give_up();
    return block;
}

static void *reallocate(void *old, G_GNUC_UNUSED size_t old_bytes, size_t size_bytes)
{
    void *block = realloc(old, size_bytes);
    if (!block)
        give_up();
    return block;
}

/* Those that no file backs, which the system cannot take back. */
static double resident_bytes(void)
{
    char text[128] = "", *at = text;
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    G_GNUC_UNUSED const ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    double pages[3]; /* mapped, resident, and of those backed by files */
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        pages[i] = (double)strtoull(at, &at, 10);
    return (pages[1] - pages[2]) * (double)sysconf(_SC_PAGESIZE);
}

/* Past physical memory or a control group's limit no allocation fails: the process is killed. */
static void *watch(G_GNUC_UNUSED void *context)
{
    const double most_bytes = usable_part * (double)fpv_memory_cap().size_bytes;
    for (double left; (left = most_bytes - resident_bytes()) > 0;)
        g_usleep((gulong)MAX(left / bytes_per_microsecond, LEAST_PAUSE_MICROSECONDS));
    give_up();
}

static void start_watcher(void)
{
    pthread_attr_t attributes;
    pthread_t watcher;
    sigset_t all, before;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, WATCHER_STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_create(&watcher, &attributes, watch, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

void memory_guard_start(void)
{
    const FpvMemoryCap cap = fpv_memory_cap();
    g_autofree char *size = g_format_size_full(cap.size_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_snprintf(message, sizeof message,
               "fpverify: out of memory: this job needs more than the %s that %s. Try smaller arrays or "
               "fewer --threads.\n",
               size, cap.source);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION, on_glib_error,
                      NULL);
    mp_set_memory_functions(allocate, reallocate, NULL);
    json_set_alloc_funcs(allocate, free);
    sigaction(SIGABRT, &(struct sigaction){ .sa_handler = on_abort, .sa_flags = SA_RESETHAND }, NULL);
    on_exit(on_exit_of_library, NULL);
    start_watcher();
}

void memory_guard_stop(void)
{
    is_stopped = true;
}
