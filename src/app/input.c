/* A terminal or a pipe can be read only once, and perhaps never to its end. So a thread passes it on to the
 * first run as it comes, and the others get what has come by then. */
#include "app/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

struct FpvSharedInput {
    off_t start; /* of a file, which is simply read again; else -1 */
    int kept;    /* all that has been passed on */
    int passage; /* the thread's end of the first run's input */
    GThread *relay;
};

FpvSharedInput *fpv_shared_input_new(void)
{
    return g_memdup2(&(FpvSharedInput){ lseek(STDIN_FILENO, 0, SEEK_CUR), -1, -1, NULL },
                     sizeof(FpvSharedInput));
}

/* Until the input ends, or the passage is shut. */
static void *pass_on(void *context)
{
    const FpvSharedInput *input = context;
    struct pollfd ends[] = { { STDIN_FILENO, POLLIN, 0 }, { input->passage, 0, 0 } };
    char bytes[1 << 16];
    for (ssize_t count = 1; count > 0;) {
        if (poll(ends, 2, -1) < 0)
            continue;
        count = ends[1].revents ? 0 : read(STDIN_FILENO, bytes, sizeof bytes);
        if (count > 0 && (write(input->kept, bytes, (size_t)count) != count ||
                          send(input->passage, bytes, (size_t)count, MSG_NOSIGNAL) != count))
            break;
    }
    shutdown(input->passage, SHUT_WR);
    return NULL;
}

static void stop_relay(FpvSharedInput *input)
{
    if (!input->relay)
        return;
    shutdown(input->passage, SHUT_RDWR);
    g_thread_join(g_steal_pointer(&input->relay));
    close(input->passage);
}

void fpv_shared_input_free(FpvSharedInput *input)
{
    stop_relay(input);
    if (input->kept >= 0)
        close(input->kept);
    g_free(input);
}

static int open_next(FpvSharedInput *input)
{
    stop_relay(input);
    const int source = input->start >= 0 ? STDIN_FILENO : input->kept;
    if (source >= 0)
        return lseek(source, MAX(input->start, 0), SEEK_SET) < 0 ? -1 : fcntl(source, F_DUPFD_CLOEXEC, 0);
    int ends[2];
    if ((input->kept = memfd_create("input", MFD_CLOEXEC)) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    input->passage = ends[0];
    input->relay = g_thread_new("input", pass_on, input);
    return ends[1];
}

int fpv_shared_input_open(FpvSharedInput *input, GError **error)
{
    const int descriptor = open_next(input);
    if (descriptor < 0)
        fpv_fail(error, FPV_ERROR_DEVICE, "cannot give the program its input: %s", g_strerror(errno));
    return descriptor;
}
