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

/* Matches outside comments. */
static GMatchInfo *find_in_ptx(GBytes *ptx, const char *pattern)
{
    g_autofree char *whole = g_strconcat("(?://[^\\n]*+|/\\*.*?\\*/)(*SKIP)(*FAIL)|", pattern, NULL);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    GMatchInfo *match = NULL;
    const char *text = g_bytes_get_data(ptx, NULL);
    g_regex_match_full(regex, text ? text : "", (gssize)g_bytes_get_size(ptx), 0, 0, &match, NULL);
    return match;
}

char *fpv_arch_of_ptx(GBytes *ptx)
{
    g_autoptr(GMatchInfo) match = find_in_ptx(ptx, "\\.target\\s+(sm_[0-9]{2,3}[af]?)\\b");
    return g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
}

char *fpv_arch_needed_by(GBytes *ptx, const char *wanted)
{
    g_autofree char *target = fpv_arch_of_ptx(ptx);
    if (!target)
        return NULL;
    const bool has_suffix = !g_ascii_isdigit(target[strlen(target) - 1]);
    return has_suffix || fpv_arch_number(target) > fpv_arch_number(wanted) ? g_steal_pointer(&target) : NULL;
}

bool fpv_ptx_is_of_fp8_products(GBytes *ptx)
{
    g_autoptr(GMatchInfo) match = find_in_ptx(ptx, "\\.entry\\b|\\bmma\\.[\\w.:]{0,80}\\.e(?:4m3|5m2)\\b");
    bool has_product = false, lacks_product = false;
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        const bool is_entry = word[0] == '.';
        if (is_entry && lacks_product)
            return false;
        lacks_product = is_entry;
        has_product |= !is_entry;
    }
    return has_product && !lacks_product;
}
