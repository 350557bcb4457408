/* Calls that were refused, and whose error the host neither fetched nor asked the name of. It may still have
 * tested the code that the call returned, which only its source can tell. */
#include "app/state.h"

typedef struct {
    FpvAsk ask;
    char clause[];
} Refusal;

/* Whether some call of CUDA on the line is a statement of its own. */
static bool drops_code(char *const *lines, int line)
{
    g_autofree char *text = g_strconcat(line > 1 ? lines[line - 2] : "", "\n", lines[line - 1], NULL);
    return g_regex_match_simple(
        "([;{})]|\\belse|\\bdo|\\*/|//.*|^\\s*#.*|^)\\s*(::)?(cuda|cublas)[A-Z]\\w*\\s*[<(].*\\z", text,
        G_REGEX_RAW, 0);
}

static void report(G_GNUC_UNUSED void *thread, void *kept, void *its_app)
{
    FpvApp *app = its_app;
    const Refusal *refusal = kept;
    const FpvAsk *ask = &refusal->ask;
    const FpvPlace place = fpv_host_locate(app->host, ask->callers);
    char *const *lines = fpv_source_lines(app->summary, place);
    const bool is_taken = ask->refusal.has_code && !(lines && drops_code(lines, place.line));
    g_autofree char *text = fpv_placed_text(place, refusal->clause);
    if (!ask->refusal.loses_work) {
        if (!is_taken)
            fpv_add_remark(app->summary->result->warnings, text);
        return;
    }
    if (is_taken) {
        fpv_summary_reserve(app->summary, "some of the program's work was refused",
                            "%s. The program may have tested the code that it got, and gone another way",
                            text);
        return;
    }
    FpvFinding *finding = fpv_finding_at(FPV_CAUSE_LAUNCH_ERROR, place);
    finding->message =
        g_strconcat(refusal->clause, ". Nothing is done, and the program does not look at the error.", NULL);
    finding->remedy = g_strdup(ask->refusal.has_code ? "Mend the call, and check the code that it returns."
                                                     : "Mend the launch, and call cudaGetLastError after it: "
                                                       "cudaDeviceSynchronize does not tell of a refusal.");
    const FpvAppKernel *kernel =
        ask->refusal.kernel < app->kernels->len ? app->kernels->pdata[ask->refusal.kernel] : NULL;
    fpv_summary_add_finding(app->summary, finding,
                            (FpvSighting){ kernel ? kernel->row : NULL, .run = app->run });
}

/* One that replaces the last error puts the one before out of reach. */
void fpv_note_refusal(FpvApp *app, const FpvAsk *ask, const char *clause)
{
    void *thread = GUINT_TO_POINTER(ask->timeline);
    if (g_hash_table_contains(app->refusals, thread))
        report(thread, g_hash_table_lookup(app->refusals, thread), app);
    Refusal *refusal = g_malloc(sizeof *refusal + ask->payload_bytes + 1);
    refusal->ask = *ask;
    memcpy(refusal->clause, clause, ask->payload_bytes + 1);
    g_hash_table_insert(app->refusals, thread, refusal);
}

void fpv_withdraw_refusal(FpvApp *app, const FpvAsk *ask)
{
    g_hash_table_remove(app->refusals, GUINT_TO_POINTER(ask->timeline));
}

void fpv_report_refusals(FpvApp *app)
{
    g_hash_table_foreach(app->refusals, report, app);
}
