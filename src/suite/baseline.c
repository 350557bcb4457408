/* The file that a suite is judged against. */
#include "base/file.h"
#include "suite/verdict.h"

FpvBaseline *fpv_baseline_load(GHashTable *by_name, const char *path, GError **error)
{
    g_autoptr(FpvBaseline) baseline = g_file_test(path, G_FILE_TEST_EXISTS)
                                          ? fpv_document_load(&fpv_baseline_kind, path, error)
                                          : fpv_record_new(fpv_baseline_kind.schema);
    if (!baseline)
        return NULL;
    FPV_EACH(FpvSnapshot, snapshot, baseline->cases)
        if (!g_hash_table_insert(by_name, snapshot->name, snapshot))
            return fpv_fail_null(error, FPV_ERROR_INPUT, "%s holds the case '%s' twice", path,
                                 snapshot->name);
    return g_steal_pointer(&baseline);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const FpvSnapshot *)a)->name, ((const FpvSnapshot *)b)->name);
}

/* Another update may have ended since this run began, so the file is read again. Sorting keeps a diff to the
 * cases that moved. */
bool fpv_baseline_update(const FpvRegression *regression, GError **error)
{
    g_autoptr(FpvFileLock) lock = fpv_file_lock(regression->baseline, error);
    g_autoptr(GHashTable) stored = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(FpvBaseline) latest = lock ? fpv_baseline_load(stored, regression->baseline, error) : NULL;
    if (!latest)
        return false;
    FPV_EACH(FpvCaseVerdict, verdict, regression->cases)
        if (verdict->outcome == FPV_CASE_MISSING)
            g_hash_table_remove(stored, verdict->now.name);
        else if (fpv_case_can_be_stored(verdict))
            g_hash_table_insert(stored, verdict->now.name, &verdict->now);
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    g_autoptr(GList) snapshots = g_list_sort(g_hash_table_get_values(stored), by_name);
    for (const GList *each = snapshots; each; each = each->next)
        g_ptr_array_add(cases, each->data);
    return fpv_document_save(&fpv_baseline_kind, &(FpvBaseline){ cases }, regression->baseline, error);
}
