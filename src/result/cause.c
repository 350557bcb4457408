#include "result/cause.h"

const FpvCauseInfo fpv_causes[FPV_CAUSE_COUNT] = {
#define CAUSE(id, name, ...) { __VA_ARGS__ },
#include "result/causes.def"
};

const char *const fpv_cause_names[FPV_CAUSE_COUNT + 1] = {
#define CAUSE(id, name, ...) name,
#include "result/causes.def"
};

bool fpv_cause_parse(FpvCause *cause, const char *name, GError **error)
{
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(name, -1), "_", '-');
    const char *wanted = g_str_equal(lower, "uninitialized") ? "uninitialised" : lower;
    for (*cause = 0; *cause < FPV_CAUSE_COUNT; ++*cause)
        if (g_str_equal(wanted, fpv_cause_names[*cause]))
            return true;
    g_autofree char *known = g_strjoinv(", ", (char **)fpv_cause_names);
    return fpv_fail(error, FPV_ERROR_INPUT, "unknown cause '%s': the causes are %s", name, known);
}
