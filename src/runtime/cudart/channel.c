/* The socket to fpverify, from before main until the host exits. */
#include "runtime/cudart/call.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { STATUS_OF_GIVING_UP = 2 };

static struct {
    int socket, memory;
    bool is_used, is_forked;
    size_t queued_bytes;
    char queued[1 << 14];
    char *printed;
    size_t printed_bytes;
} channel = { .socket = -1, .memory = -1 };

static _Noreturn void abandon(const char *reason)
{
    fprintf(stderr, "fpverify: %s\n", reason);
    _exit(STATUS_OF_GIVING_UP);
}

/* True if the transfer can go on. */
static bool has_moved(ssize_t count)
{
    if (count > 0 || (count < 0 && errno == EINTR))
        return count > 0;
    if (count < 0 && errno == EFAULT) /* the host gave a bad pointer, on which CUDA too would crash */
        raise(SIGSEGV);
    if (count < 0 && (errno == EBADF || errno == ENOTSOCK))
        abandon(channel.is_forked ? "CUDA in a forked process is not served"
                                  : "the program has no channel to fpverify, or has closed it");
    _exit(STATUS_OF_GIVING_UP); /* fpverify has ended the run, and says why */
}

static void send_all(const char *bytes, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        const ssize_t count = send(channel.socket, bytes + done, size_bytes - done, MSG_NOSIGNAL);
        done += has_moved(count) ? (size_t)count : 0;
    }
}

static void receive_all(void *bytes, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        const ssize_t count = recv(channel.socket, (char *)bytes + done, size_bytes - done, 0);
        done += has_moved(count) ? (size_t)count : 0;
    }
}

static void send_queued(void)
{
    send_all(channel.queued, channel.queued_bytes);
    channel.queued_bytes = 0;
}

static void queue_bytes(const void *bytes, size_t size_bytes)
{
    if (size_bytes > sizeof channel.queued - channel.queued_bytes)
        send_queued();
    if (size_bytes > sizeof channel.queued) {
        send_all(bytes, size_bytes);
    } else if (size_bytes) {
        memcpy(channel.queued + channel.queued_bytes, bytes, size_bytes);
        channel.queued_bytes += size_bytes;
    }
}

void fpv_queue(const FpvAsk *ask, const void *payload)
{
    channel.is_used = channel.is_used || !channel.is_forked;
    queue_bytes(ask, sizeof *ask);
    queue_bytes(payload, ask->payload_bytes);
}

void fpv_tell(const FpvAsk *ask, const void *payload)
{
    fpv_queue(ask, payload);
    send_queued();
}

static void receive_printed(size_t size_bytes)
{
    char *text = realloc(channel.printed, channel.printed_bytes + size_bytes);
    if (!text)
        abandon("the host has no memory for what its kernels printed");
    receive_all(text + channel.printed_bytes, size_bytes);
    channel.printed = text;
    channel.printed_bytes += size_bytes;
}

static void receive_guards(size_t count)
{
    static FpvGuard received[FPV_MOST_GUARDS];
    receive_all(received, count * sizeof *received);
    fpv_set_guards(received, count);
}

cudaError_t fpv_ask(FpvReply *reply, const FpvAsk *ask, const void *payload, void *into, size_t room_bytes)
{
    static const cudaError_t errors[] = {
        [FPV_STATUS_OK] = cudaSuccess,
        [FPV_STATUS_INVALID] = cudaErrorInvalidValue,
        [FPV_STATUS_MISUSED] = cudaErrorInvalidValue,
        [FPV_STATUS_NO_MEMORY] = cudaErrorMemoryAllocation,
        [FPV_STATUS_NOT_READY] = cudaErrorNotReady,
        [FPV_STATUS_ILLEGAL_ADDRESS] = cudaErrorIllegalAddress,
        [FPV_STATUS_MISALIGNED] = cudaErrorMisalignedAddress,
        [FPV_STATUS_ASSERTED] = cudaErrorAssert,
        [FPV_STATUS_TRAPPED] = cudaErrorLaunchFailure,
    };
    FpvReply unwanted;
    reply = reply ? reply : &unwanted;
    fpv_tell(ask, payload);
    receive_all(reply, sizeof *reply);
    if (reply->payload_bytes > room_bytes || reply->status >= FPV_COUNT(errors) ||
        reply->guard_count > FPV_MOST_GUARDS)
        abandon("a reply does not fit its request");
    receive_all(into, reply->payload_bytes);
    if (reply->printed_bytes)
        receive_printed(reply->printed_bytes);
    if (reply->has_guards)
        receive_guards(reply->guard_count);
    const cudaError_t error = errors[reply->status];
    if (reply->status < FPV_STATUS_ILLEGAL_ADDRESS)
        return error == cudaErrorNotReady            ? error
               : reply->status == FPV_STATUS_MISUSED ? fpv_keep_error(error)
                                                     : fpv_error(error);
    fpv_flush_printed();
    return fpv_keep_error(fpv_sticky_error = error);
}

void fpv_flush_printed(void)
{
    if (!channel.printed_bytes)
        return;
    fwrite(channel.printed, 1, channel.printed_bytes, stdout);
    fflush(stdout);
    channel.printed_bytes = 0;
}

void fpv_give_up(const char *format, ...)
{
    char clause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(clause, sizeof clause, format, arguments);
    va_end(arguments);
    if (channel.socket < 0)
        abandon(clause);
    FPV_LOCK;
    fpv_flush_printed();
    fflush(stdout);
    FpvAsk ask = { .kind = FPV_ASK_GIVE_UP, .payload_bytes = strlen(clause) + 1 };
    fpv_find_callers(ask.callers);
    fpv_tell(&ask, clause);
    _exit(STATUS_OF_GIVING_UP);
}

int fpv_memory_file(void)
{
    return channel.memory;
}

bool fpv_is_forked(void)
{
    return channel.is_forked && channel.is_used;
}

static void leave_channel_to_parent(void)
{
    close(channel.socket);
    close(channel.memory);
    channel.socket = channel.memory = -1;
    channel.is_forked = true;
    channel.queued_bytes = channel.printed_bytes = 0;
}

/* What the host starts gets neither the channel nor our libraries. */
static void restore_environment(void)
{
    const char *own_preload = getenv(FPV_PRELOAD_VARIABLE);
    if (own_preload)
        setenv("LD_PRELOAD", own_preload, true);
    else
        unsetenv("LD_PRELOAD");
    unsetenv(FPV_PRELOAD_VARIABLE);
    unsetenv(FPV_CHANNEL_VARIABLE);
}

__attribute__((constructor)) static void open_channel(void)
{
    char *text = getenv(FPV_CHANNEL_VARIABLE);
    if (!text || !strchr(text, ','))
        return;
    channel.socket = (int)strtol(text, &text, 10);
    channel.memory = (int)strtol(text + 1, NULL, 10);
    fcntl(channel.socket, F_SETFD, FD_CLOEXEC);
    fcntl(channel.memory, F_SETFD, FD_CLOEXEC);
    restore_environment();
    pthread_atfork(NULL, NULL, leave_channel_to_parent);
}

/* It comes after the destructors of all that use us, and before standard output is closed. */
__attribute__((destructor)) static void close_channel(void)
{
    if (channel.socket < 0 || !channel.is_used)
        return;
    FPV_LOCK;
    const FpvAsk ask = { .kind = FPV_ASK_FOLLOW, .follow.leader = FPV_TIMELINE_ALL };
    fpv_ask(NULL, &ask, NULL, NULL, 0);
    fpv_flush_printed();
}
