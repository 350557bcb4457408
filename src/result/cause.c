#include "result/cause.h"

const char *const fpv_cause_names[FPV_CAUSE_COUNT + 1] = {
    [FPV_CAUSE_OUT_OF_BOUNDS] = "out-of-bounds",
    [FPV_CAUSE_RACE] = "race",
    [FPV_CAUSE_ALIASING] = "aliasing",
    [FPV_CAUSE_UNINITIALISED] = "uninitialised",
    [FPV_CAUSE_WARP_MASK] = "warp-mask",
    [FPV_CAUSE_UNWRITTEN] = "unwritten",
    [FPV_CAUSE_OVERFLOW] = "overflow",
    [FPV_CAUSE_UNDERFLOW] = "underflow",
    [FPV_CAUSE_INVALID] = "invalid",
    [FPV_CAUSE_ATOMIC_ORDER] = "atomic-order",
    [FPV_CAUSE_CONTRACTION] = "contraction",
    [FPV_CAUSE_BRANCH_FLIP] = "branch-flip",
    [FPV_CAUSE_CANCELLATION] = "cancellation",
    [FPV_CAUSE_ACCUMULATION] = "accumulation",
    [FPV_CAUSE_APPROXIMATION] = "approximation",
    [FPV_CAUSE_TRUNCATION] = "truncation",
    [FPV_CAUSE_DEVICE_MISMATCH] = "device-mismatch",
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
