#include "suite/runner.h"

#include "command/command.h"
#include "command/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOISE_REPEATS = 4 };

static const FpvDocumentKind snapshot_kind = { .name = "case", .schema = &fpv_snapshot_schema };

static void (*case_prologue)(void);

void fpv_case_set_prologue(void (*prologue)(void))
{
    case_prologue = prologue;
}

static bool fill_request(FpvRequest *request, const FpvCase *entry, const char *const *options,
                         GError **error)
{
    const bool is_valid = fpv_request_add_line(request, entry->command, error);
    if (!fpv_request_finish(request, is_valid ? error : NULL) || !is_valid)
        return false;
    for (; options && *options; options += 2) {
        const FpvOption *option = fpv_option_find(*options + strlen("--"));
        if (option->commands & fpv_request_commands(request) &&
            !fpv_request_add_words(request, (const char *[]){ options[0], options[1], NULL }, error))
            return false;
    }
    return true;
}

void fpv_case_withdraw_reports(const FpvCase *entry, const char *folder)
{
    g_autoptr(FpvRequest) request = fpv_request_new(folder);
    request->skips_args_files = true;
    fill_request(request, entry, NULL, NULL);
    fpv_request_withdraw_reports(request);
}

/* Float atomics make a GPU's runs differ. A run that gives the baseline's bits needs no second look;
 * otherwise one more shows whether there is noise, and a few more how much. */
static void measure_noise(FpvSnapshot *snapshot, const FpvRequest *request)
{
    g_autoptr(GPtrArray) repeats = g_ptr_array_new_with_free_func(fpv_record_free);
    while (repeats->len < NOISE_REPEATS) {
        g_autoptr(FpvResult) result = fpv_request_execute(request, NULL, NULL);
        if (!result)
            break;
        FpvSnapshot *repeat = fpv_record_append(repeats, &fpv_snapshot_schema);
        fpv_snapshot_fill(repeat, result);
        if (repeats->len == 1 && fpv_snapshots_have_same_bits(snapshot, repeat))
            break;
    }
    fpv_snapshot_add_noise(snapshot, repeats);
}

static bool execute(FpvSnapshot *snapshot, const FpvCase *entry, const char *folder,
                    const char *const *options, const FpvSnapshot *before, const FpvSpool *spool,
                    GError **error)
{
    if (chdir(folder) != 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "cannot enter %s: %s", folder, g_strerror(errno));
    g_autoptr(FpvRequest) request = fpv_request_new(NULL);
    fpv_ledger_set_relay(request->ledger, fpv_spool_relay(spool));
    g_autoptr(FpvResult) result =
        fill_request(request, entry, options, error) ? fpv_request_execute(request, NULL, error) : NULL;
    if (!result) {
        fpv_request_withdraw_reports(request);
        return false;
    }
    fpv_snapshot_fill(snapshot, result);
    if (g_str_equal(result->device, "gpu") && !(before && fpv_snapshots_have_same_bits(before, snapshot)))
        measure_noise(snapshot, request);
    return true;
}

static char *explain_death(const FpvCase *entry, int status)
{
    if (!WIFSIGNALED(status))
        return g_strdup_printf("its process ended early, with status %d", WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGALRM)
        return g_strdup_printf("it was stopped at its timeout of %g s", ceil(entry->timeout_seconds));
    return g_strdup_printf("its process was ended by a signal: %s", g_strsignal(WTERMSIG(status)));
}

static FpvSnapshot *collect(pid_t child, int channel, const FpvCase *entry, GError **error)
{
    g_autoptr(GIOChannel) input = g_io_channel_unix_new(channel);
    g_autofree char *text = NULL;
    gsize length;
    g_io_channel_read_to_end(input, &text, &length, NULL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0 && text)
        return fpv_document_parse(&snapshot_kind, text, entry->name, 1, error);
    g_autofree char *cause = explain_death(entry, status);
    fpv_fail(error, FPV_ERROR_DEVICE, "%s", cause);
    return NULL;
}

static bool send_back(int channel, const FpvSnapshot *snapshot)
{
    g_autofree char *text = fpv_document_text(&snapshot_kind, snapshot);
    return dprintf(channel, "%s", text) == (int)strlen(text);
}

FpvSnapshot *fpv_case_run(const FpvCase *entry, const char *folder, const char *const *options,
                          const FpvSnapshot *before, const FpvSpool *spool)
{
    g_autoptr(FpvSnapshot) snapshot = fpv_snapshot_new(entry->name, entry->command);
    g_autoptr(GError) error = NULL;
    int ends[2] = { -1, -1 };
    const pid_t parent = getpid(), child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(EXIT_FAILURE);
        alarm((unsigned)fmin(ceil(entry->timeout_seconds), G_MAXINT));
        if (case_prologue)
            case_prologue();
        if (!execute(snapshot, entry, folder, options, before, spool, &error))
            snapshot->error = g_strdup(error->message);
        _exit(send_back(ends[1], snapshot) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (child < 0)
        fpv_fail(&error, FPV_ERROR_DEVICE, "cannot start a process: %s", g_strerror(errno));
    close(ends[1]);
    FpvSnapshot *received = child > 0 ? collect(child, ends[0], entry, &error) : NULL;
    close(ends[0]);
    if (received)
        return received;
    snapshot->error = g_strdup(error->message);
    return g_steal_pointer(&snapshot);
}
