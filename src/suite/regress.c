/* Chooses the cases, runs or collects them, and writes what was asked for. */
#include "base/clock.h"
#include "base/file.h"
#include "base/ledger.h"
#include "suite/history.h"
#include "suite/runner.h"
#include "suite/shards.h"
#include "suite/summary.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    const FpvRequest *request;
    const FpvRegressOptions *options; /* the request's */
    const FpvProgress *progress;
    FpvCaseRunner runner;
    GPtrArray *cases;    /* FpvCase: the whole suite */
    GPtrArray *chosen;   /* those that pass the filters */
    GPtrArray *unopened; /* those whose files the ledger may lack */
    FpvBaseline *baseline;
    GHashTable *stored; /* name to FpvSnapshot, in the baseline */
    FpvShards shards;
    GPtrArray *held; /* what the cases wrote */
    FpvRegression *regression;
} SuiteRun;

static void clear_run(SuiteRun *run)
{
    g_clear_pointer(&run->cases, g_ptr_array_unref);
    g_ptr_array_unref(run->chosen);
    g_ptr_array_unref(run->unopened);
    fpv_record_free(run->baseline);
    g_hash_table_unref(run->stored);
    fpv_shards_clear(&run->shards);
    g_ptr_array_unref(run->held);
    g_free(run->runner.program);
    g_free(run->runner.folder);
    g_ptr_array_unref(run->runner.options);
    fpv_record_free(run->regression);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SuiteRun, clear_run)

/* NAME.baseline.json for NAME.suite. */
static char *default_baseline(const char *suite)
{
    const char *extension = ".suite";
    const size_t kept = strlen(suite) - (g_str_has_suffix(suite, extension) ? strlen(extension) : 0);
    return g_strdup_printf("%.*s.baseline.json", (int)kept, suite);
}

/* With no baseline every case would pass as new. A shard needs none, since the merge judges its cases. */
static bool load_baseline(SuiteRun *run, GError **error)
{
    const FpvRegressOptions *options = run->options;
    const char *path = run->regression->baseline;
    g_autofree char *folder = g_path_get_dirname(path);
    if (options->update)
        fpv_ledger_add_updated(path, "--update");
    fpv_ledger_add_input(path, NULL);
    if (!fpv_ledger_check(error))
        return false;
    if (options->update && access(folder, W_OK) != 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "cannot write %s: %s", path, g_strerror(errno));
    run->regression->had_baseline = g_file_test(path, G_FILE_TEST_EXISTS);
    if (!run->regression->had_baseline && !options->update && !options->shard)
        return fpv_fail(error, FPV_ERROR_INPUT, "there is no baseline %s: --update writes it", path);
    run->baseline = fpv_baseline_load(run->stored, path, error);
    return run->baseline != NULL;
}

static bool passes_filters(const SuiteRun *run, const char *name)
{
    for (const char *const *filter = run->options->filters; filter && *filter; filter++)
        if (strstr(name, *filter) || g_pattern_match_simple(*filter, name))
            return true;
    return !run->options->filters;
}

static void choose_cases(SuiteRun *run)
{
    guint64 turn = 0;
    FPV_EACH(FpvCase, entry, run->cases) {
        const bool is_chosen = passes_filters(run, entry->name);
        if (is_chosen)
            g_ptr_array_add(run->chosen, entry);
        if (!is_chosen || turn++ % run->options->shard_count != run->options->shard_index)
            g_ptr_array_add(run->unopened, entry);
        else if (!run->options->merge)
            fpv_case_withdraw_reports(entry, run->runner.folder);
    }
}

static FpvCaseVerdict *take_from_shard(SuiteRun *run, const FpvCase *entry)
{
    FpvCaseVerdict *found = g_hash_table_lookup(run->shards.cases, entry->name);
    g_autoptr(FpvSnapshot) absent = fpv_snapshot_new(entry->name, entry->command);
    absent->error = g_strdup("it is in none of the shards that were merged");
    FpvCaseVerdict *verdict = fpv_regression_add(run->regression, found ? &found->now : absent);
    if (found) {
        verdict->seconds = found->seconds;
        FPV_EACH(const FpvCaseFile, file, found->files)
            fpv_case_add_file(verdict, file->path, file->hash);
    }
    return verdict;
}

static FpvCaseVerdict *run_case(SuiteRun *run, const FpvCase *entry, const FpvSnapshot *before,
                                GError **error)
{
    g_autoptr(FpvSpool) spool = fpv_spool_open(-1, error);
    if (!spool)
        return NULL;
    const gint64 start = g_get_monotonic_time();
    g_autoptr(FpvSnapshot) now = fpv_case_run(&run->runner, entry, before, spool);
    FpvCaseVerdict *verdict = fpv_regression_add(run->regression, now);
    verdict->seconds = fpv_seconds_since(start);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    fpv_spool_collect(inputs, verdict->now.error ? NULL : run->held, spool, run->runner.folder, entry->name);
    fpv_shards_hash_files(&run->shards, verdict, inputs);
    return fpv_ledger_check(error) ? verdict : NULL;
}

/* Shards take cases in turn, since neighbours cost about the same. The first reports the missing ones. */
static bool judge_cases(SuiteRun *run, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *chosen = run->chosen;
    FPV_EACH(FpvCase, entry, run->cases)
        g_hash_table_add(names, entry->name);
    for (guint64 i = run->options->shard_index; i < chosen->len; i += run->options->shard_count) {
        const FpvCase *entry = chosen->pdata[i];
        fpv_progress(run->progress, entry->name, (double)i / chosen->len);
        const FpvSnapshot *before = g_hash_table_lookup(run->stored, entry->name);
        FpvCaseVerdict *verdict =
            run->options->merge ? take_from_shard(run, entry) : run_case(run, entry, before, error);
        if (!verdict)
            return false;
        fpv_case_judge(verdict, before, &entry->drift);
        /* Nothing tells which files a program's host opens, and one that launched nothing has no outputs. */
        if (verdict->now.outputs->len == 0 || verdict->now.kernels->len > 0 || run->shards.lacks_files)
            g_ptr_array_add(run->unopened, (void *)entry);
    }
    guint missing = 0;
    FPV_EACH(const FpvSnapshot, before, run->baseline->cases)
        if (!g_hash_table_contains(names, before->name) && passes_filters(run, before->name)) {
            missing++;
            if (run->options->shard_index == 0)
                fpv_regression_add_missing(run->regression, before);
        }
    return chosen->len + missing > 0 ||
           fpv_fail(error, FPV_ERROR_INPUT, "--filter matches no case of %s", run->options->suite);
}

static char *regression_json(const FpvRegression *regression)
{
    return fpv_document_text(&fpv_regression_kind, regression);
}

static bool write_text(const char *const *paths, char *(*make)(const FpvRegression *),
                       const FpvRegression *regression, GError **error)
{
    g_autofree char *text = paths ? make(regression) : NULL;
    for (; paths && *paths; paths++)
        if (!g_str_equal(*paths, "-") && !fpv_file_replace(*paths, text, -1, error))
            return false;
    return true;
}

static bool write_files(SuiteRun *run, GError **error)
{
    const FpvRegressOptions *options = run->options;
    const FpvRegression *regression = run->regression;
    run->regression->updated = options->update;
    bool written = fpv_held_files_write(run->held, error) &&
                   (!options->update || fpv_baseline_update(regression, error)) &&
                   write_text(run->request->json, regression_json, regression, error) &&
                   write_text(options->junit, fpv_regression_junit, regression, error) &&
                   write_text(options->markdown, fpv_regression_markdown, regression, error) &&
                   (!options->history || fpv_nights_append(options->history, regression, error));
    for (const char *const *plot = run->request->plot; written && plot && *plot; plot++) {
        g_autoptr(FpvPage) trend = fpv_trend_page(options->history, error);
        if (trend)
            fpv_page_restyle(trend, &run->request->plots);
        written = trend && fpv_page_write(*plot, trend, error);
    }
    return written;
}

static bool prepare(SuiteRun *run, GError **error)
{
    const FpvRegressOptions *options = run->options;
    if (run->request->plot && !options->history)
        return fpv_fail(error, FPV_ERROR_INPUT, "--plot draws the trend over nights, so it needs --history");
    if (options->shard && (options->update || options->history || options->merge))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "a shard sees only part of the suite: give it --json, and give --update and "
                        "--history to a later run with --merge");
    run->cases = fpv_cases_load(options->suite, error);
    if (!run->cases)
        return false;
    choose_cases(run);
    return load_baseline(run, error) && fpv_check_unopened_files(run->unopened, run->runner.folder, error) &&
           fpv_shards_load(&run->shards, options->merge, run->regression, run->cases, error) &&
           (!options->history || fpv_nights_check(options->history, error)) && fpv_ledger_check(error);
}

/* Results do not depend on the threads, so shards may differ in those. */
static void share_options(SuiteRun *run)
{
    for (const FpvOption *option = fpv_options; option->name; option++) {
        const FpvSetting *given = option->reaches_cases ? fpv_request_given(run->request, option) : NULL;
        if (given)
            fpv_case_options_add(run->runner.options, option->name, given->text);
        if (given && !FPV_OPTION_FILLS(option, verify.threads))
            fpv_strings_add(run->regression->options, "--%s %s", option->name, given->text);
    }
}

FpvRegression *fpv_regress(const FpvRequest *request, const char *program, const FpvProgress *progress,
                           GError **error)
{
    const FpvRegressOptions *options = &request->regress;
    g_auto(SuiteRun) run = { .request = request,
                             .options = options,
                             .progress = progress,
                             .runner = { .folder = g_path_get_dirname(options->suite),
                                         .options = g_ptr_array_new_with_free_func(fpv_record_free) },
                             .chosen = g_ptr_array_new(),
                             .unopened = g_ptr_array_new(),
                             .stored = g_hash_table_new(g_str_hash, g_str_equal),
                             .held = fpv_held_files_new(),
                             .regression = fpv_record_new(fpv_regression_kind.schema) };
    run.shards = fpv_shards_new(run.runner.folder);
    run.regression->suite = g_strdup(options->suite);
    run.regression->shard = g_strdup(options->shard);
    run.regression->baseline =
        options->baseline ? g_strdup(options->baseline) : default_baseline(options->suite);
    run.regression->lists_files = true;
    share_options(&run);
    if (!prepare(&run, error) ||
        (!options->merge && !(run.runner.program = fpv_find_program(program, error))) ||
        !judge_cases(&run, error) || !fpv_check_unopened_files(run.unopened, run.runner.folder, error) ||
        !write_files(&run, error))
        return NULL;
    return g_steal_pointer(&run.regression);
}
