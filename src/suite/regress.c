/* Chooses the cases, runs or collects them, and writes what was asked for. */
#include "base/file.h"
#include "base/ledger.h"
#include "suite/history.h"
#include "suite/runner.h"
#include "suite/summary.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    const FpvRegressOptions *options;
    GPtrArray *cases; /* FpvCase: the whole suite */
    FpvBaseline *baseline;
    GHashTable *stored;               /* name to FpvSnapshot, in the baseline */
    GPtrArray *shards;                /* FpvRegression, when merging */
    GHashTable *merged;               /* name to FpvCaseVerdict, in the shards */
    guint64 shard_index, shard_count; /* from 0 */
    FpvRegression *regression;
} Run;

static void clear_run(Run *run)
{
    g_clear_pointer(&run->cases, g_ptr_array_unref);
    fpv_record_free(run->baseline);
    g_hash_table_unref(run->stored);
    g_ptr_array_unref(run->shards);
    g_hash_table_unref(run->merged);
    fpv_record_free(run->regression);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, clear_run)

static bool is_given(const char *const *list)
{
    return list && *list;
}

static bool read_shard(Run *run, GError **error)
{
    const FpvRegressOptions *options = run->options;
    if (!options->shard)
        return true;
    g_auto(GStrv) parts = g_strsplit(options->shard, "/", -1);
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXUINT, &run->shard_count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, run->shard_count, &run->shard_index, NULL))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--shard is '%s', and must be I/N with I from 1 to N, such as 2/8", options->shard);
    run->shard_index--;
    if (options->update || options->history || is_given(options->merge))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "a shard sees only part of the suite: give it --json, and give --update and "
                        "--history to a later run with --merge");
    return true;
}

static char *default_baseline_path(const char *suite)
{
    const char *extension = ".suite";
    const size_t kept = strlen(suite) - (g_str_has_suffix(suite, extension) ? strlen(extension) : 0);
    return g_strdup_printf("%.*s.baseline.json", (int)kept, suite);
}

/* A baseline that was named must exist, or a mistyped name would pass every case as new. */
static bool load_baseline(Run *run, GError **error)
{
    const char *path = run->regression->baseline;
    g_autofree char *folder = g_path_get_dirname(path);
    if (run->options->update)
        fpv_ledger_add_updated(path, "--update");
    fpv_ledger_add_input(path, NULL);
    if (run->options->update && access(folder, W_OK) != 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "cannot write %s: %s", path, g_strerror(errno));
    run->regression->had_baseline = g_file_test(path, G_FILE_TEST_EXISTS);
    if (!run->regression->had_baseline && run->options->baseline && !run->options->update &&
        !run->options->shard)
        return fpv_fail(error, FPV_ERROR_INPUT, "there is no baseline %s: --update writes it", path);
    run->baseline = run->regression->had_baseline ? fpv_document_load(&fpv_baseline_kind, path, error)
                                                  : fpv_record_new(fpv_baseline_kind.schema);
    if (!run->baseline)
        return false;
    FPV_EACH(FpvSnapshot, snapshot, run->baseline->cases)
        if (!g_hash_table_insert(run->stored, snapshot->name, snapshot))
            return fpv_fail(error, FPV_ERROR_INPUT, "%s holds the case '%s' twice", path, snapshot->name);
    return true;
}

static bool load_shards(Run *run, GError **error)
{
    for (const char *const *path = run->options->merge; is_given(path); path++) {
        FpvRegression *shard = fpv_regression_load(*path, error);
        if (!shard)
            return false;
        g_ptr_array_add(run->shards, shard);
        FPV_EACH(FpvCaseVerdict, verdict, shard->cases)
            if (verdict->outcome != FPV_CASE_MISSING &&
                !g_hash_table_insert(run->merged, verdict->now.name, verdict))
                return fpv_fail(
                    error, FPV_ERROR_INPUT,
                    "%s: the case '%s' is in an earlier file too; are some left from another run?", *path,
                    verdict->now.name);
    }
    return true;
}

static bool passes_filters(const Run *run, const char *name)
{
    const char *const *filter = run->options->filters;
    if (!is_given(filter))
        return true;
    while (*filter && !strstr(name, *filter) && !g_pattern_match_simple(*filter, name))
        filter++;
    return *filter != NULL;
}

static void judge_merged(Run *run, const FpvCase *entry, const FpvSnapshot *before)
{
    const FpvCaseVerdict *found = g_hash_table_lookup(run->merged, entry->name);
    const bool usable = found && g_str_equal(found->now.command, entry->command);
    FpvSnapshot *now =
        usable ? fpv_snapshot_copy(&found->now) : fpv_snapshot_new(entry->name, entry->command);
    if (!usable)
        now->error = g_strdup(found ? "its shard ran another command: the suite has changed since"
                                    : "it is in none of the shards that were merged");
    fpv_regression_judge(run->regression, now, before, &entry->drift)->seconds = usable ? found->seconds : 0;
}

static void judge_case(Run *run, const FpvCase *entry)
{
    const FpvSnapshot *before = g_hash_table_lookup(run->stored, entry->name);
    if (run->shards->len > 0) {
        judge_merged(run, entry, before);
        return;
    }
    g_autofree char *folder = g_path_get_dirname(run->options->suite);
    g_autoptr(GTimer) timer = g_timer_new();
    FpvSnapshot *now = fpv_case_run(entry, folder, run->options->options, before);
    fpv_regression_judge(run->regression, now, before, &entry->drift)->seconds = g_timer_elapsed(timer, NULL);
}

/* Shards take cases in turn, since neighbours cost about the same. The first reports the missing ones. */
static bool judge_cases(Run *run, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    FPV_EACH(FpvCase, entry, run->cases) {
        g_hash_table_add(names, entry->name);
        if (passes_filters(run, entry->name))
            g_ptr_array_add(chosen, entry);
    }
    for (guint64 i = run->shard_index; i < chosen->len; i += run->shard_count) {
        const FpvCase *entry = chosen->pdata[i];
        fpv_progress(&run->options->progress, entry->name, (double)i / chosen->len);
        judge_case(run, entry);
    }
    guint missing = 0;
    FPV_EACH(const FpvSnapshot, before, run->baseline->cases)
        if (!g_hash_table_contains(names, before->name) && passes_filters(run, before->name)) {
            missing++;
            if (run->shard_index == 0)
                fpv_regression_add_missing(run->regression, before);
        }
    return chosen->len + missing > 0 ||
           fpv_fail(error, FPV_ERROR_INPUT, "--filter matches no case of %s", run->options->suite);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(FpvSnapshot *const *)a)->name, (*(FpvSnapshot *const *)b)->name);
}

/* Cases that did not run, or ran badly, keep what they had. Sorting keeps a diff to the cases that moved. */
static bool update_baseline(Run *run, GError **error)
{
    FPV_EACH(FpvCaseVerdict, verdict, run->regression->cases)
        if (verdict->outcome == FPV_CASE_MISSING)
            g_hash_table_remove(run->stored, verdict->now.name);
        else if (fpv_case_can_be_stored(verdict))
            g_hash_table_insert(run->stored, verdict->now.name, &verdict->now);
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, run->stored);
    for (void *snapshot; g_hash_table_iter_next(&iterator, NULL, &snapshot);)
        g_ptr_array_add(cases, snapshot);
    g_ptr_array_sort(cases, by_name);
    run->regression->updated =
        fpv_document_save(&fpv_baseline_kind, &(FpvBaseline){ cases }, run->regression->baseline, error);
    return run->regression->updated;
}

static bool write_text(const char *path, char *(*make)(const FpvRegression *),
                       const FpvRegression *regression, GError **error)
{
    g_autofree char *text = path ? make(regression) : NULL;
    return !path || fpv_file_replace(path, text, -1, error);
}

static bool write_files(Run *run, GError **error)
{
    const FpvRegressOptions *options = run->options;
    const FpvRegression *regression = run->regression;
    return (!options->update || update_baseline(run, error)) &&
           write_text(options->json, fpv_regression_json, regression, error) &&
           write_text(options->junit, fpv_regression_junit, regression, error) &&
           write_text(options->markdown, fpv_regression_markdown, regression, error) &&
           (!options->history || fpv_history_append(options->history, regression, error)) &&
           (!options->plot || fpv_history_report(options->plot, options->history, error));
}

static bool prepare(Run *run, GError **error)
{
    const FpvRegressOptions *options = run->options;
    if (options->plot && !options->history)
        return fpv_fail(error, FPV_ERROR_INPUT, "--plot draws the trend over nights, so it needs --history");
    if (!read_shard(run, error) || (options->plot && !fpv_report_check_path(options->plot, error)))
        return false;
    run->cases = fpv_cases_load(options->suite, error);
    return run->cases && load_baseline(run, error) && load_shards(run, error) &&
           (!options->history || fpv_history_check(options->history, error));
}

FpvRegression *fpv_regress(const FpvRegressOptions *options, GError **error)
{
    g_auto(Run) run = { .options = options,
                        .stored = g_hash_table_new(g_str_hash, g_str_equal),
                        .shards = g_ptr_array_new_with_free_func(fpv_record_free),
                        .merged = g_hash_table_new(g_str_hash, g_str_equal),
                        .shard_count = 1,
                        .regression = fpv_record_new(fpv_regression_kind.schema) };
    run.regression->suite = g_strdup(options->suite);
    run.regression->shard = g_strdup(options->shard);
    run.regression->baseline =
        options->baseline ? g_strdup(options->baseline) : default_baseline_path(options->suite);
    if (!prepare(&run, error) || !judge_cases(&run, error) || !write_files(&run, error))
        return NULL;
    return g_steal_pointer(&run.regression);
}
