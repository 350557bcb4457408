#include "nvcc/arch.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

char *fpv_arch_parse(const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (g_regex_match_simple("^(sm_?|compute_)?[0-9]{2,3}[af]?\\z", lower, G_REGEX_RAW, 0))
        return g_strconcat("sm_", lower + strcspn(lower, G_CSET_DIGITS), NULL);
    return fpv_fail_null(error, FPV_ERROR_INPUT, "'%s' is not an architecture: write it as in sm_90", text);
}

int fpv_arch_number(const char *arch)
{
    return strtol(arch + strlen("sm_"), NULL, 10);
}

/* These share no machine code with any other. */
static bool is_tegra(int number)
{
    return number == 53 || number == 62 || number == 72 || number == 87 || number == 88 || number == 101 ||
           number == 110;
}

bool fpv_arch_runs_on(const char *arch, int gpu)
{
    const int number = fpv_arch_number(arch);
    if (g_str_has_suffix(arch, "a") || is_tegra(number) || is_tegra(gpu))
        return number == gpu;
    return number / 10 == gpu / 10 && number <= gpu;
}

char *fpv_arch_needed_by(GBytes *ptx, const char *wanted)
{
    g_autoptr(GRegex) regex =
        g_regex_new("(?://[^\\n]*+|/\\*.*?\\*/)(*SKIP)(*FAIL)|\\.target\\s+(sm_[0-9]{2,3}[af]?)\\b",
                    G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(regex, g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), 0, 0, &match, NULL))
        return NULL;
    g_autofree char *target = g_match_info_fetch(match, 1);
    const bool has_suffix = !g_ascii_isdigit(target[strlen(target) - 1]);
    return has_suffix || fpv_arch_number(target) > fpv_arch_number(wanted) ? g_steal_pointer(&target) : NULL;
}
