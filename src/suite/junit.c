/* A run of a suite as JUnit XML, which CI servers display. */
#include "suite/summary.h"

static void append_each(GString *text, const char *label, const GPtrArray *strings)
{
    FPV_EACH(const char, string, strings)
        fpv_append_item(text, "\n", "%s%s", label, string);
}

static char *details_of(const FpvCaseVerdict *verdict)
{
    GString *text = g_string_new(fpv_case_outcome_labels[verdict->outcome]);
    if (verdict->now.error)
        fpv_append_item(text, "\n", "%s", verdict->now.error);
    append_each(text, "", verdict->reasons);
    if (fpv_case_held(verdict->outcome))
        append_each(text, "known: ", verdict->now.findings);
    append_each(text, "caveat: ", verdict->now.remarks.qualifications);
    append_each(text, "warning: ", verdict->now.remarks.warnings);
    append_each(text, "note: ", verdict->now.remarks.notes);
    g_autofree char *changes = fpv_case_changes_text(verdict);
    if (changes)
        fpv_append_item(text, "\n", "what changed: %s", changes);
    fpv_append_item(text, "\n", "command: fpverify %s", verdict->now.command);
    return g_string_free(text, FALSE);
}

static void append_case(GString *out, const FpvRegression *regression, const FpvCaseVerdict *verdict,
                        const char *suite)
{
    const bool fails = fpv_case_fails(regression, verdict);
    const char *element = !fails ? "system-out" : verdict->outcome == FPV_CASE_FAILED ? "error" : "failure";
    g_autofree char *details = details_of(verdict), *name = fpv_text_clean(verdict->now.name);
    fpv_markup(out, "    <testcase classname=\"@\" name=\"@\" time=\"@\">\n      <@", suite, name,
               fpv_formatted("%.3f", verdict->seconds).text, element);
    if (fails) {
        const char *reason = verdict->now.error ? verdict->now.error : verdict->reasons->pdata[0];
        g_autofree char *first_line = g_strndup(reason, strcspn(reason, "\n"));
        fpv_markup(out, " type=\"@\" message=\"@\"", fpv_case_outcome_names[verdict->outcome], first_line);
    }
    fpv_markup(out, ">@</@>\n    </testcase>\n", details, element);
}

char *fpv_regression_junit(const FpvRegression *regression)
{
    guint failures = 0, errors = 0;
    double seconds = 0;
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases) {
        errors += verdict->outcome == FPV_CASE_FAILED;
        failures += verdict->outcome != FPV_CASE_FAILED && fpv_case_fails(regression, verdict);
        seconds += verdict->seconds;
    }
    g_autofree char *file = g_path_get_basename(regression->suite), *suite = fpv_text_clean(file);
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    fpv_markup(out, "  <testsuite name=\"@\"", suite);
    g_string_append_printf(out, " tests=\"%u\" failures=\"%u\" errors=\"%u\" time=\"%s\">\n",
                           regression->cases->len, failures, errors, fpv_formatted("%.3f", seconds).text);
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases)
        append_case(out, regression, verdict, suite);
    return g_string_free(g_string_append(out, "  </testsuite>\n</testsuites>\n"), FALSE);
}
