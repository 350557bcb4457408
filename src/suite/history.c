#include "suite/history.h"

#include "base/file.h"

#define FPV_RECORD_TYPE FpvNightCase
static const FpvMember case_fields[] = {
    FPV_MEMBER(TEXT, name, REQUIRED),
    FPV_MEMBER(CHOICE, outcome, REQUIRED, .names = fpv_case_outcome_names),
    FPV_MEMBER(REAL, max_ulp, OPTIONAL),
    FPV_MEMBER(REAL, p99, OPTIONAL),
    FPV_MEMBER(REAL, mean_ulp, OPTIONAL),
    FPV_MEMBER(REAL, max_scaled_ulp, OPTIONAL),
};
static const FpvSchema case_schema = FPV_SCHEMA(case_fields);
#undef FPV_RECORD_TYPE

#define FPV_RECORD_TYPE FpvNight
static const FpvMember night_fields[] = {
    FPV_MEMBER(TEXT, date, REQUIRED),
    FPV_MEMBER(TEXT, suite, REQUIRED),
    FPV_MEMBER(TEXT, device),
    FPV_MEMBER(TEXT, nvcc_version),
    FPV_MEMBER(FLAG, passed, REQUIRED),
    FPV_MEMBER(FLAG, only_measured),
    FPV_MEMBER(LIST, cases, REQUIRED, .schema = &case_schema),
};
static const FpvSchema night_schema = FPV_SCHEMA(night_fields);
const FpvDocumentKind fpv_night_kind = { .name = "history", .schema = &night_schema, .one_line = true };
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvNight, fpv_record_free)

GPtrArray *fpv_nights_load(const char *path, GError **error)
{
    g_autofree char *text = fpv_text_file_load(path, error);
    if (!text)
        return NULL;
    g_autoptr(GPtrArray) nights = g_ptr_array_new_with_free_func(fpv_record_free);
    char *rest = text;
    for (size_t number = 1; rest; number++) {
        const char *line = g_strstrip(strsep(&rest, "\n"));
        if (!*line)
            continue;
        FpvNight *night = fpv_document_parse(&fpv_night_kind, line, path, number, error);
        if (!night)
            return NULL;
        g_ptr_array_add(nights, night);
    }
    return g_steal_pointer(&nights);
}

bool fpv_nights_check(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(GPtrArray) nights = fpv_nights_load(path, error);
    return nights != NULL;
}

static FpvNight *night_of(const FpvRegression *regression)
{
    FpvNight *night = fpv_record_new(&night_schema);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    night->date = g_date_time_format(now, "%FT%TZ");
    night->suite = g_path_get_basename(regression->suite);
    night->passed = fpv_regression_passed(regression);
    night->only_measured = fpv_regression_judgement(regression) == FPV_JUDGED_MEASURED;
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases) {
        const FpvOutputSnapshot worst = fpv_snapshot_worst(&verdict->now);
        *(FpvNightCase *)fpv_record_append(night->cases, &case_schema) =
            (FpvNightCase){ .name = g_strdup(verdict->now.name),
                            .outcome = verdict->outcome,
                            .max_ulp = worst.max_ulp,
                            .p99 = worst.p99,
                            .mean_ulp = worst.mean_ulp,
                            .max_scaled_ulp = worst.max_scaled_ulp };
        night->device = night->device ? night->device : g_strdup(verdict->now.device);
        night->nvcc_version = night->nvcc_version ? night->nvcc_version : g_strdup(verdict->now.nvcc_version);
    }
    return night;
}

bool fpv_nights_append(const char *path, const FpvRegression *regression, GError **error)
{
    g_autoptr(FpvFileLock) lock = fpv_file_lock(path, error);
    if (!lock)
        return false;
    g_autofree char *earlier =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fpv_text_file_load(path, error) : g_strdup("");
    if (!earlier)
        return false;
    g_strchomp(earlier);
    g_autoptr(FpvNight) night = night_of(regression);
    g_autofree char *line = fpv_document_text(&fpv_night_kind, night);
    g_autofree char *text = g_strconcat(earlier, *earlier ? "\n" : "", line, NULL);
    return fpv_file_replace(path, text, -1, error);
}
