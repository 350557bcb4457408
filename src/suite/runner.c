#include "suite/runner.h"

#include "command/command.h"
#include "command/outputs.h"
#include "suite/hush.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOISE_REPEATS = 4 };

/* The process's arguments. A socket then takes it a CaseOrder, and brings back the snapshot. */
#define CASE_FLAG "--serve-case"
enum { FLAG_WORD = 1, SOCKET_WORD, FOLDER_WORD, WORD_COUNT };

typedef struct {
    char *version;
    uint64_t parent, spool; /* a process and a descriptor */
    FpvCase entry;
    GPtrArray *options; /* as in FpvCaseRunner */
    FpvBaseline before; /* of this case alone, if it has one */
} CaseOrder;

#define FPV_RECORD_TYPE CaseOrder
static const FpvMember order_fields[] = {
    FPV_MEMBER(TEXT, version, REQUIRED),
    FPV_MEMBER(COUNT, parent, REQUIRED),
    FPV_MEMBER(COUNT, spool, REQUIRED),
    FPV_MEMBER(RECORD, entry, REQUIRED, .schema = &fpv_case_schema),
    FPV_MEMBER(LIST, options, .schema = &fpv_case_option_schema),
    FPV_MEMBER(RECORD, before, REQUIRED, .schema = &fpv_baseline_schema),
};
static const FpvSchema order_schema = FPV_SCHEMA(order_fields);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseOrder, fpv_record_free)

static const FpvDocumentKind order_kind = { .name = "order", .schema = &order_schema };
static const FpvDocumentKind snapshot_kind = { .name = "case", .schema = &fpv_snapshot_schema };

/* Each side sends one document. If the other has ended, that raises no signal. */
static bool send_document(int socket, const FpvDocumentKind *kind, const void *record)
{
    g_autofree char *text = fpv_document_text(kind, record);
    const char *end = text + strlen(text);
    for (const char *at = text; at < end;) {
        const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, at, end - at, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        at += sent;
    }
    return shutdown(socket, SHUT_WR) == 0;
}

static char *receive_text(int socket)
{
    GString *text = g_string_new(NULL);
    char part[4096];
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(socket, part, sizeof part))) > 0;)
        g_string_append_len(text, part, size);
    return g_string_free(text, false);
}

/* Float atomics make a GPU's runs differ. A run that gives the baseline's bits needs no second look;
 * otherwise one more shows whether there is noise, and a few more how much. */
static void measure_noise(FpvSnapshot *snapshot, const FpvRequest *request)
{
    g_autoptr(GPtrArray) repeats = g_ptr_array_new_with_free_func(fpv_record_free);
    while (repeats->len < NOISE_REPEATS) {
        g_autoptr(FpvResult) result = fpv_request_execute(NULL, request, NULL, NULL);
        if (!result)
            break;
        FpvSnapshot *repeat = fpv_record_append(repeats, &fpv_snapshot_schema);
        fpv_snapshot_fill(repeat, result);
        if (repeats->len == 1 && fpv_snapshots_have_same_bits(snapshot, repeat))
            break;
    }
    fpv_snapshot_add_noise(snapshot, repeats);
}

static bool execute(FpvSnapshot *snapshot, const CaseOrder *order, const char *folder, GError **error)
{
    if (!g_str_equal(order->version, PACKAGE_VERSION))
        return fpv_fail(error, FPV_ERROR_DEVICE,
                        "the library is version %s, but the program " PACKAGE_VERSION, order->version);
    if (chdir(folder) != 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "cannot enter %s: %s", folder, g_strerror(errno));
    g_autoptr(FpvSpool) spool = fpv_spool_open((int)order->spool, error);
    if (!spool)
        return false;
    const FpvLedgerRelay relay = fpv_spool_relay(spool);
    g_autoptr(FpvRequest) request = fpv_request_new(NULL);
    fpv_ledger_set_relay(request->ledger, &relay);
    request->verify.with_answers = true;
    bool valid = fpv_case_fill_request(request, &order->entry, error);
    FPV_EACH(const FpvCaseOption, shared, order->options) {
        const FpvOption *option = fpv_option_find(shared->name);
        if (valid && option->commands & fpv_request_commands(request))
            valid = fpv_request_set(request, option, shared->value, error);
    }
    g_autoptr(FpvHush) hush = NULL;
    if (valid && fpv_request_commands(request) & FPV_COMMANDS_OF_APPS)
        valid = (hush = fpv_hush_new(error)) != NULL;
    g_autoptr(FpvResult) result = valid ? fpv_request_execute(NULL, request, NULL, error) : NULL;
    if (!result) {
        fpv_request_withdraw_reports(request);
        return false;
    }
    fpv_snapshot_fill(snapshot, result);
    g_autofree char *last_words = result->program.status ? fpv_hush_last_words(hush) : NULL;
    if (last_words)
        fpv_strings_add(snapshot->remarks.notes, "The last that the program printed: %s", last_words);
    const GPtrArray *before = order->before.cases;
    if (g_str_equal(result->device, "gpu") &&
        !(before->len && fpv_snapshots_have_same_bits(before->pdata[0], snapshot)))
        measure_noise(snapshot, request);
    return true;
}

bool fpv_is_case_process(int argc, char **argv)
{
    return argc == WORD_COUNT && g_str_equal(argv[FLAG_WORD], CASE_FLAG);
}

bool fpv_case_serve(char **argv)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "fpverify"); /* its path may be that of a descriptor */
    const int socket = (int)g_ascii_strtoll(argv[SOCKET_WORD], NULL, 10);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    g_autofree char *text = receive_text(socket);
    g_autoptr(CaseOrder) order = fpv_document_parse(&order_kind, text, CASE_FLAG, 1, NULL);
    if (!order || order->parent != (uint64_t)getppid())
        return false;
    alarm((unsigned)fmin(ceil(order->entry.timeout_seconds), G_MAXINT));
    g_autoptr(FpvSnapshot) snapshot = fpv_snapshot_new(order->entry.name, order->entry.command);
    g_autoptr(GError) error = NULL;
    if (!execute(snapshot, order, argv[FOLDER_WORD], &error))
        snapshot->error = g_strdup(error->message);
    return send_document(socket, &snapshot_kind, snapshot);
}

/* The suite's side. */

char *fpv_find_program(const char *named, GError **error)
{
    Dl_info library;
    g_autofree char *folder = dladdr(&order_kind, &library) ? g_path_get_dirname(library.dli_fname) : NULL;
    /* In a build tree, libtool keeps the library in .libs. */
    const char *from_folder =
        folder && g_str_has_suffix(folder, ".libs") ? "/../fpverify" : "/../bin/fpverify";
    g_autofree char *beside = g_strconcat(folder, from_folder, NULL);
    char *found = named ? g_find_program_in_path(named) : beside ? g_find_program_in_path(beside) : NULL;
    if (found || (!named && (found = g_find_program_in_path("fpverify"))))
        return found;
    return fpv_fail_null(error, FPV_ERROR_DEVICE,
                         "regress runs each case in the program fpverify, which is %s %s",
                         named ? "not at" : "neither beside the library nor on the PATH:",
                         named ? named : "name it with fpv_check_set_program");
}

void fpv_case_withdraw_reports(const FpvCase *entry, const char *folder)
{
    g_autoptr(FpvRequest) request = fpv_request_new(folder);
    request->skips_args_files = true;
    fpv_case_fill_request(request, entry, NULL);
    fpv_request_withdraw_reports(request);
}

/* Returns our end of its socket, or -1 with errno set. g_spawn would undo nohup, by resetting signals. */
static int start_process(pid_t *child, const FpvCaseRunner *runner)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    g_autofree char *socket = g_strdup_printf("%d", ends[1]);
    char *const words[WORD_COUNT + 1] = { (char *)"fpverify", (char *)CASE_FLAG, socket, runner->folder };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], ends[1]); /* keeps it open for this process alone */
    const int failure = posix_spawn(child, runner->program, &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure)
        close(ends[0]);
    errno = failure;
    return failure ? -1 : ends[0];
}

static FpvSnapshot *run_process(const FpvCaseRunner *runner, const CaseOrder *order, GError **error)
{
    pid_t child;
    const int socket = start_process(&child, runner);
    if (socket < 0)
        return fpv_fail_null(error, FPV_ERROR_DEVICE, "cannot start a process: %s", g_strerror(errno));
    send_document(socket, &order_kind, order);
    g_autofree char *text = receive_text(socket);
    close(socket);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (status == 0 && *text)
        return fpv_document_parse(&snapshot_kind, text, order->entry.name, 1, error);
    if (!WIFSIGNALED(status))
        return fpv_fail_null(error, FPV_ERROR_DEVICE, "its process ended early, with status %d",
                             WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGALRM)
        return fpv_fail_null(error, FPV_ERROR_DEVICE, "it was stopped at its timeout of %g s",
                             ceil(order->entry.timeout_seconds));
    return fpv_fail_null(error, FPV_ERROR_DEVICE, "its process was ended by a signal: %s",
                         g_strsignal(WTERMSIG(status)));
}

FpvSnapshot *fpv_case_run(const FpvCaseRunner *runner, const FpvCase *entry, const FpvSnapshot *before,
                          FpvSpool *spool)
{
    g_autoptr(GPtrArray) baseline = g_ptr_array_new();
    if (before)
        g_ptr_array_add(baseline, (void *)before);
    const CaseOrder order = { (char *)PACKAGE_VERSION, getpid(),    fileno(spool), *entry,
                              runner->options,         { baseline } };
    g_autoptr(GError) error = NULL;
    FpvSnapshot *snapshot = run_process(runner, &order, &error);
    if (!snapshot) {
        snapshot = fpv_snapshot_new(entry->name, entry->command);
        snapshot->error = g_strdup(error->message);
    }
    return snapshot;
}
