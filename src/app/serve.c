/* Our side of runtime/protocol.h. The host is the user's code, so nothing that it sends is trusted to be in
 * range. */
#include "app/state.h"

#include "base/interrupt.h"
#include "base/memory_cap.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { BUFFER_BYTES = 64 << 10, PATIENCE_MILLISECONDS = 200 };

#define EMULATED_MEMORY_BYTES (UINT64_C(80) << 30)

typedef struct {
    FpvApp *app;
    int socket;
    GPid process;
    uint8_t buffer[BUFFER_BYTES];
    size_t start, end;

    FpvAsk ask;
    uint8_t *payload; /* with a NUL after it */
    FpvReply reply;
    GByteArray *answer; /* the reply's payload, unless that is `rows` */
    uint8_t *rows;
    GArray *guards; /* FpvGuard: those that the host has */
} Server;

/* A child of the host may hold the socket open after it. */
static bool has_ended(GPid process)
{
    siginfo_t info = { 0 };
    return waitid(P_PID, (id_t)process, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static bool wait_for(const Server *server, short events)
{
    for (bool is_last = false; !fpv_interruption(); is_last = has_ended(server->process)) {
        if (poll(&(struct pollfd){ server->socket, events, 0 }, 1, is_last ? 0 : PATIENCE_MILLISECONDS) > 0)
            return true;
        if (is_last)
            break;
    }
    return false;
}

/* False once the host has gone. */
static bool receive(Server *server, void *data, size_t size_bytes)
{
    for (uint8_t *to = data; size_bytes;) {
        const size_t ready = MIN(size_bytes, server->end - server->start);
        to = mempcpy(to, server->buffer + server->start, ready);
        server->start += ready;
        if (!(size_bytes -= ready))
            break;
        const bool is_direct = size_bytes >= BUFFER_BYTES;
        const ssize_t count = recv(server->socket, is_direct ? to : server->buffer,
                                   is_direct ? size_bytes : BUFFER_BYTES, MSG_DONTWAIT);
        if (count == 0 || (count < 0 && ((errno != EAGAIN && errno != EINTR) || !wait_for(server, POLLIN))))
            return false;
        const size_t got = (size_t)MAX(count, 0);
        server->start = 0;
        server->end = is_direct ? 0 : got;
        to += is_direct ? got : 0;
        size_bytes -= is_direct ? got : 0;
    }
    return true;
}

/* A host that has gone is noticed at the next request. */
static void transmit(const Server *server, struct iovec parts[], size_t count)
{
    struct msghdr message = { .msg_iov = parts, .msg_iovlen = count };
    while (message.msg_iovlen) {
        ssize_t sent = sendmsg(server->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && ((errno != EAGAIN && errno != EINTR) || !wait_for(server, POLLOUT)))
            return;
        for (sent = MAX(sent, 0); message.msg_iovlen && (size_t)sent >= message.msg_iov->iov_len;
             message.msg_iovlen--)
            sent -= (ssize_t)message.msg_iov++->iov_len;
        if (message.msg_iovlen)
            *message.msg_iov = (struct iovec){ (char *)message.msg_iov->iov_base + sent,
                                               message.msg_iov->iov_len - (size_t)sent };
    }
}

static bool refuse(GError **error)
{
    return fpv_fail(error, FPV_ERROR_DEVICE,
                    "the program sent our runtime's request garbled: it may have overwritten its own memory");
}

static void describe_device(FpvReply *reply, const FpvApp *app)
{
    const FpvGpu *gpu = app->verify.gpu;
    g_strlcpy(reply->device.name, gpu ? fpv_gpu_name(gpu) : "fpverify's emulator", sizeof reply->device.name);
    reply->device.target = (uint32_t)fpv_arch_number(app->options->arch);
    reply->device.multiprocessors = gpu ? fpv_gpu_multiprocessors(gpu) : 0;
    reply->device.memory_bytes = gpu ? fpv_gpu_memory_bytes(gpu) : EMULATED_MEMORY_BYTES;
    reply->device.used_bytes = MIN(app->memory->used_bytes, reply->device.memory_bytes);
    reply->device.first_address = (uint64_t)FPV_REGION_FIRST_PLACED << FPV_REGION_SHIFT;
    reply->device.end_address = (uint64_t)(FPV_REGION_FIRST_PLACED + FPV_PLACED_REGIONS) << FPV_REGION_SHIFT;
}

static void describe_memory(FpvReply *reply, const FpvAllocation *allocation)
{
    reply->status = allocation ? FPV_STATUS_OK : FPV_STATUS_NO_MEMORY;
    if (!allocation)
        return;
    reply->memory.address = allocation->address;
    reply->memory.size_bytes = allocation->size_bytes;
    reply->memory.file_offset = allocation->file_offset;
    reply->memory.kind = allocation->kind;
}

static bool describe_kernel(Server *server, FpvAppImage *image, GError **error)
{
    const FpvAppKernel *kernel = fpv_app_add_kernel(server->app, image, (const char *)server->payload, error);
    if (!kernel)
        return false;
    const FpvProgram *program = kernel->programs[FPV_MIRROR_BUILD];
    const FpvResources resources = fpv_built_kernel(kernel)->resources;
    FpvReply *reply = &server->reply;
    reply->kernel.number = server->app->kernels->len - 1;
    reply->kernel.registers = resources.registers;
    reply->kernel.shared_bytes = resources.shared_bytes;
    reply->kernel.local_bytes = resources.stack_bytes;
    reply->kernel.max_threads = program->max_threads;
    memcpy(reply->kernel.required_threads, program->required_threads, sizeof program->required_threads);
    memcpy(reply->kernel.required_cluster, program->clusters.required, sizeof program->clusters.required);
    reply->kernel.max_cluster_blocks = program->clusters.max_blocks;
    reply->kernel.ptx_target = (uint32_t)kernel->code->ptx_target;
    reply->kernel.target = (uint32_t)program->target;
    FPV_EACH_IN(const FpvParameter, parameter, program->parameters) {
        const FpvParameterPlace place = { (uint32_t)parameter->offset_bytes,
                                          (uint32_t)parameter->size_bytes };
        g_byte_array_append(server->answer, (const guint8 *)&place, sizeof place);
    }
    return true;
}

static bool describe_variable(Server *server, FpvAppImage *image, GError **error)
{
    FpvAllocation *allocation = fpv_app_variable(server->app, image, (const char *)server->payload, error);
    if (!allocation)
        return false;
    if (server->ask.image.is_managed && !allocation->mapping) {
        if (!fpv_memory_map(server->app->memory, allocation, FPV_MEMORY_MANAGED))
            return fpv_fail(error, FPV_ERROR_INPUT, "there is not enough memory for the variable %s",
                            allocation->name);
        memcpy(allocation->mapping, allocation->bytes, allocation->size_bytes);
    }
    describe_memory(&server->reply, allocation);
    return true;
}

static void make_view(FpvReply *reply, FpvApp *app, const FpvAsk *ask)
{
    FpvAllocation *allocation = fpv_memory_live(app->memory, ask->view.address);
    g_autofree char *type = g_strndup(ask->view.type, sizeof ask->view.type);
    FpvView view = { ask->view.is_surface ? FPV_VIEW_SURFACE : FPV_VIEW_TEXTURE,
                     .texture = { (FpvStorage)ask->view.storage, .channels = ask->view.channels,
                                  .rank = ask->view.rank, .layers = ask->view.layers,
                                  .pitch_bytes = ask->view.pitch_bytes, .is_filtered = ask->view.is_filtered,
                                  .is_normalised = ask->view.is_normalised,
                                  .reads_as_float = ask->view.reads_as_float } };
    for (int axis = 0; axis < 3; axis++) {
        view.texture.size[axis] = ask->view.size[axis];
        view.texture.modes[axis] = (FpvAddressMode)ask->view.modes[axis];
    }
    view.start.offset_bytes = allocation ? ask->view.address - allocation->address : 0;
    if (allocation && fpv_type_parse(&view.texture.type, type) &&
        fpv_view_check(&view, allocation->size_bytes, NULL))
        reply->handle = fpv_memory_add_view(app->memory, allocation, &view)->view.handle;
    else
        reply->status = FPV_STATUS_INVALID;
}

static gboolean drop_view(G_GNUC_UNUSED void *handle, void *view, void *app)
{
    for (FpvMirrorKind kind = 0; kind < FPV_MIRROR_COUNT; kind++)
        fpv_mirror_drop_view(&((FpvApp *)app)->mirrors[kind], view);
    return true;
}

static bool reset(FpvApp *app, const FpvAsk *ask, GError **error)
{
    fpv_order_inform(app->timelines, FPV_TIMELINE_ALL, FPV_HOST_WAITED);
    g_hash_table_foreach_remove(app->memory->views, drop_view, app);
    FPV_EACH(FpvAllocation, allocation, app->memory->all)
        if (allocation->bytes && !allocation->variable) {
            allocation->freed_by = fpv_memory_keep_site(app->memory, ask->callers);
            allocation->is_reset = true;
            fpv_app_release(app, allocation);
        }
    app->failure = FPV_STATUS_OK;
    return fpv_app_restart_variables(app, error);
}

/* A host that polls asks again, and one that ignores the answer has not waited. */
static FpvReplyStatus follow(FpvApp *app, const FpvAsk *ask)
{
    if (ask->timeline != FPV_TIMELINE_HOST) {
        fpv_order_follow(app->timelines, ask->timeline, ask->follow.leader, ask->follow.forgets);
        return FPV_STATUS_OK;
    }
    if (ask->follow.is_query && fpv_order_inform(app->timelines, ask->follow.leader, FPV_HOST_ASKED))
        return FPV_STATUS_NOT_READY;
    FPV_EACH(FpvAllocation, allocation, app->memory->mapped) /* what it wrote came before this wait */
        if (allocation->uses && allocation->uses->len)
            fpv_refresh_mapped(app, allocation);
    fpv_order_inform(app->timelines, ask->follow.leader, FPV_HOST_WAITED);
    return FPV_STATUS_OK;
}

static bool copy(Server *server, GError **error)
{
    const FpvAsk *ask = &server->ask;
    const long double size_bytes = (long double)ask->copy.row_bytes * ask->copy.rows * ask->copy.slices;
    const bool is_copy = ask->kind == FPV_ASK_COPY, is_read = is_copy && !ask->copy.to.address;
    if (is_copy && !ask->copy.from.address && size_bytes != ask->payload_bytes)
        return refuse(error);
    const FpvAllocation *source =
        is_read ? fpv_memory_live(server->app->memory, ask->copy.from.address) : NULL;
    server->rows = source && size_bytes <= source->size_bytes ? g_malloc((size_t)size_bytes) : NULL;
    server->reply.status = fpv_app_copy(server->app, ask, is_read ? server->rows : server->payload);
    server->reply.payload_bytes = server->rows && !server->reply.status ? (uint64_t)size_bytes : 0;
    return true;
}

static bool launch(Server *server, GError **error)
{
    const FpvAsk *ask = &server->ask;
    FpvApp *app = server->app;
    const FpvAppKernel *kernel =
        ask->launch.kernel < app->kernels->len ? app->kernels->pdata[ask->launch.kernel] : NULL;
    if (!kernel || ask->payload_bytes < kernel->kinds->len)
        return refuse(error);
    return fpv_app_launch(app, ask, server->payload, error);
}

static bool carry_out(Server *server, GError **error)
{
    FpvApp *app = server->app;
    const FpvAsk *ask = &server->ask;
    FpvReply *reply = &server->reply;
    FpvAppImage *image = ask->image.number < app->images->len ? app->images->pdata[ask->image.number] : NULL;
    switch ((FpvAskKind)ask->kind) {
    case FPV_ASK_DEVICE: describe_device(reply, app); return true;
    case FPV_ASK_IMAGE:
        g_ptr_array_add(app->images, fpv_app_image_new((const char *)server->payload, ask->payload_bytes));
        return true;
    case FPV_ASK_NAME_FILE:
        fpv_host_name_file(app->host, ask->file, (const char *)server->payload);
        return true;
    case FPV_ASK_KERNEL: return image ? describe_kernel(server, image, error) : refuse(error);
    case FPV_ASK_VARIABLE: return image ? describe_variable(server, image, error) : refuse(error);
    case FPV_ASK_ALLOCATE: describe_memory(reply, fpv_app_allocate(app, ask)); return true;
    case FPV_ASK_FREE: reply->status = fpv_app_free(app, ask); return true;
    case FPV_ASK_COPY:
    case FPV_ASK_FILL: return copy(server, error);
    case FPV_ASK_LAUNCH: return launch(server, error);
    case FPV_ASK_MAKE_VIEW: make_view(reply, app, ask); return true;
    case FPV_ASK_DROP_VIEW:
        if (fpv_memory_view(app->memory, ask->address))
            drop_view(NULL, fpv_memory_view(app->memory, ask->address), app);
        reply->status = g_hash_table_remove(app->memory->views, GSIZE_TO_POINTER(ask->address))
                            ? FPV_STATUS_OK
                            : FPV_STATUS_INVALID;
        return true;
    case FPV_ASK_FOLLOW: reply->status = follow(app, ask); return true;
    case FPV_ASK_CALL_BACK: fpv_app_call_back(app, ask); return true;
    case FPV_ASK_TOUCH: fpv_touch_guard(app, ask); return true;
    case FPV_ASK_RESET: return reset(app, ask, error);
    case FPV_ASK_NOTE_REFUSAL: fpv_note_refusal(app, ask, (const char *)server->payload); return true;
    case FPV_ASK_WITHDRAW_NOTE: fpv_withdraw_refusal(app, ask); return true;
    case FPV_ASK_GIVE_UP: return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "%s", (const char *)server->payload);
    }
    return refuse(error);
}

static bool is_for_findings(const FpvAsk *ask)
{
    return ask->kind == FPV_ASK_NOTE_REFUSAL || ask->kind == FPV_ASK_WITHDRAW_NOTE ||
           ask->kind == FPV_ASK_NAME_FILE;
}

static bool is_replied(const FpvAsk *ask)
{
    return ask->kind == FPV_ASK_LAUNCH   ? ask->launch.waits
           : ask->kind == FPV_ASK_FOLLOW ? ask->timeline == FPV_TIMELINE_HOST
                                         : ask->kind != FPV_ASK_IMAGE && !is_for_findings(ask);
}

static bool outlasts_failure(const FpvAsk *ask)
{
    return ask->kind == FPV_ASK_DEVICE || ask->kind == FPV_ASK_IMAGE || ask->kind == FPV_ASK_RESET ||
           is_for_findings(ask) || ask->kind == FPV_ASK_GIVE_UP;
}

static int compare_guards(const void *left, const void *right)
{
    const uint64_t a = ((const FpvGuard *)left)->address, b = ((const FpvGuard *)right)->address;
    return (a > b) - (a < b);
}

/* Returns whether they have changed. Nothing is under way once a launch has failed. */
static bool renew_guards(GArray *guards, const FpvApp *app)
{
    const unsigned old_count = guards->len;
    g_autofree FpvGuard *old = g_memdup2(guards->data, old_count * sizeof *old);
    g_array_set_size(guards, 0);
    FPV_EACH(const FpvAllocation, allocation, app->memory->mapped)
        if (!app->failure)
            fpv_add_guards(guards, allocation);
    g_array_sort(guards, compare_guards);
    return guards->len != old_count || (old && memcmp(old, guards->data, old_count * sizeof *old) != 0);
}

static bool serve_one(Server *server, GError **error)
{
    FpvApp *app = server->app;
    FpvReply *reply = memset(&server->reply, 0, sizeof server->reply);
    g_byte_array_set_size(server->answer, 0);
    if ((!app->failure || outlasts_failure(&server->ask)) && !carry_out(server, error))
        return false;
    if (!is_replied(&server->ask))
        return true;
    reply->status = app->failure ? app->failure : reply->status;
    reply->payload_bytes = server->rows ? reply->payload_bytes : server->answer->len;
    reply->printed_bytes = app->printed->len;
    reply->has_guards = renew_guards(server->guards, app);
    reply->guard_count = reply->has_guards ? server->guards->len : 0;
    transmit(server,
             (struct iovec[]){ { reply, sizeof *reply },
                               { server->rows ? server->rows : server->answer->data, reply->payload_bytes },
                               { app->printed->str, app->printed->len },
                               { server->guards->data, reply->guard_count * sizeof(FpvGuard) } },
             4);
    g_string_truncate(app->printed, 0);
    return true;
}

bool fpv_app_serve(FpvApp *app, int socket, GPid process, GError **error)
{
    g_autofree Server *server = g_new0(Server, 1);
    g_autoptr(GByteArray) answer = server->answer = g_byte_array_new();
    g_autoptr(GArray) guards = server->guards = g_array_new(false, false, sizeof(FpvGuard));
    server->app = app;
    server->socket = socket;
    server->process = process;
    while (!fpv_interruption() && receive(server, &server->ask, sizeof server->ask)) {
        const uint64_t size_bytes = server->ask.payload_bytes;
        if (!fpv_memory_check(size_bytes, "what the program copies to the device", error))
            return false;
        g_autofree uint8_t *payload = server->payload = g_malloc(size_bytes + 1);
        payload[size_bytes] = '\0';
        if (!receive(server, payload, size_bytes))
            break;
        const bool is_served = serve_one(server, error);
        g_clear_pointer(&server->rows, g_free);
        if (!is_served)
            return false;
    }
    return true;
}
