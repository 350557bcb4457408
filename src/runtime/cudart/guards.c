/* Work is done at once, so a host that reads mapped memory without waiting would get right values here and
 * stale ones from a GPU. So the pages of such results are protected until it has waited. */
#include "runtime/cudart/device.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

static struct {
    FpvGuard all[FPV_MOST_GUARDS]; /* by address */
    size_t count;
    volatile uintptr_t start, end; /* all lie between these, which are read without the lock */
    bool is_handled;
    struct sigaction hosts_action;
} guarded;

static bool is_guarded(uintptr_t address)
{
    for (size_t i = 0; i < guarded.count; i++)
        if (address - guarded.all[i].address < guarded.all[i].size_bytes)
            return true;
    return false;
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    const struct sigaction *action = &guarded.hosts_action;
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else {
        action->sa_handler(number);
    }
}

/* Whether the access may be tried again. The signal comes from the thread's own instruction, so it may take
 * the lock; in a host function, the lock's holder is waiting for it. Another thread may lift the guard
 * meanwhile, so an address without one gets a second try. */
static bool lift_guard(uintptr_t address)
{
    static _Thread_local uintptr_t tried;
    FPV_LOCK;
    if (fpv_is_forked())
        return false;
    if (!is_guarded(address)) {
        const bool is_first_try = address != tried && fpv_is_mapped(fpv_allocation_at((void *)address));
        tried = is_first_try ? address : 0;
        return is_first_try;
    }
    FpvAsk ask = { .kind = FPV_ASK_TOUCH, .address = address };
    fpv_find_callers(ask.callers);
    fpv_ask(NULL, &ask, NULL, NULL, 0);
    return true;
}

static void handle_fault(int number, siginfo_t *info, void *context)
{
    const int hosts_errno = errno;
    const bool is_ours = info->si_code == SEGV_ACCERR && lift_guard((uintptr_t)info->si_addr);
    errno = hosts_errno;
    if (!is_ours)
        pass_on(number, info, context);
}

static void protect(FpvGuard guard, int access)
{
    const FpvAllocation *allocation = fpv_allocation_at((void *)guard.address);
    if (fpv_is_mapped(allocation) && !allocation->is_mirror)
        mprotect((void *)guard.address, guard.size_bytes, access);
}

static bool has_guard(const FpvGuard guards[], size_t count, size_t *at, FpvGuard wanted)
{
    while (*at < count && guards[*at].address < wanted.address)
        ++*at;
    return *at < count && guards[*at].address == wanted.address &&
           guards[*at].size_bytes == wanted.size_bytes;
}

void fpv_set_guards(const FpvGuard guards[], size_t count)
{
    if (count && !guarded.is_handled) {
        const struct sigaction action = { .sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK };
        guarded.is_handled = sigaction(SIGSEGV, &action, &guarded.hosts_action) == 0;
    }
    for (size_t i = 0, at = 0; i < guarded.count; i++)
        if (!has_guard(guards, count, &at, guarded.all[i]))
            protect(guarded.all[i], PROT_READ | PROT_WRITE);
    for (size_t i = 0, at = 0; i < count; i++)
        if (!has_guard(guarded.all, guarded.count, &at, guards[i]))
            protect(guards[i], PROT_NONE);
    memcpy(guarded.all, guards, count * sizeof *guards);
    guarded.count = count;
    guarded.start = count ? guards[0].address : 0;
    guarded.end = count ? guards[count - 1].address + guards[count - 1].size_bytes : 0;
}

/* A buffer may be said to be longer than it is. */
static bool is_guarded_now(uintptr_t address)
{
    FPV_LOCK;
    return is_guarded(address);
}

/* A system call that meets a guard raises no signal and fails, so the usual ones read their bytes first. */
static void read_pages(const void *bytes, size_t size_bytes)
{
    const uintptr_t start = (uintptr_t)bytes, page_bytes = (uintptr_t)getpagesize();
    if (start >= guarded.end || start + size_bytes <= guarded.start)
        return;
    for (uintptr_t at = start; at < start + size_bytes; at = (at | (page_bytes - 1)) + 1)
        if (is_guarded_now(at))
            (void)*(const volatile char *)at;
}

#define INTERPOSE(Result, function, parameters, arguments, touching)                                         \
    FPV_EXPORT Result function parameters                                                                    \
    {                                                                                                        \
        static __typeof__(function) *next;                                                                   \
        if (!next)                                                                                           \
            next = (__typeof__(function) *)dlsym(RTLD_NEXT, #function);                                      \
        touching;                                                                                            \
        return next arguments;                                                                               \
    }

static void read_vector(const struct iovec *parts, int count)
{
    for (int i = 0; guarded.end && i < count; i++)
        read_pages(parts[i].iov_base, parts[i].iov_len);
}

#define ON_STREAM(function, Bytes)                                                                           \
    INTERPOSE(size_t, function, (Bytes * ptr, size_t size, size_t n, FILE * stream), (ptr, size, n, stream), \
              read_pages(ptr, size *n))
#define ON_FILE(function, Bytes)                                                                             \
    INTERPOSE(ssize_t, function, (int fd, Bytes *buf, size_t n), (fd, buf, n), read_pages(buf, n))
#define ON_FILE_WITH(function, Bytes, More)                                                                  \
    INTERPOSE(ssize_t, function, (int fd, Bytes *buf, size_t n, More more), (fd, buf, n, more),              \
              read_pages(buf, n))
#define ON_VECTOR(function)                                                                                  \
    INTERPOSE(ssize_t, function, (int fd, const struct iovec *iovec, int count), (fd, iovec, count),         \
              read_vector(iovec, count))

ON_STREAM(fread, void)
ON_STREAM(fwrite, const void)
ON_FILE(read, void)
ON_FILE(write, const void)
ON_FILE_WITH(pread, void, off_t)
ON_FILE_WITH(pread64, void, off64_t)
ON_FILE_WITH(pwrite, const void, off_t)
ON_FILE_WITH(pwrite64, const void, off64_t)
ON_FILE_WITH(recv, void, int)
ON_FILE_WITH(send, const void, int)
ON_VECTOR(readv)
ON_VECTOR(writev)
