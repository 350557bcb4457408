#include "nvcc/code.h"

#include "base/each.h"
#include "base/error.h"
#include "nvcc/arch.h"
#include "nvcc/words.h"

#include <string.h>

void fpv_code_clear(FpvNvccCode *code)
{
    g_clear_pointer(&code->ptx_arch, g_free);
    g_clear_pointer(&code->arch, g_free);
}

bool fpv_words_name_code(char *const *words)
{
    while (words && *words) {
        const FpvFlagKind kind = fpv_next_flag(&words, false).kind;
        if (kind == FPV_FLAG_ARCH || kind == FPV_FLAG_GENCODE)
            return true;
    }
    return false;
}

bool fpv_arch_is_any(const char *value)
{
    return g_strv_contains((const char *const[]){ "native", "all", "all-major", NULL }, value);
}

/* `list` is as -code takes it. What stays PTX has no `arch`. */
static bool add_codes(GArray *codes, const char *virtual, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit_set(list, ",[]\"'\\ ", -1);
    for (char **item = items; *item; item++) {
        if (!**item)
            continue;
        if (g_str_has_prefix(*item, "lto_"))
            return fpv_fail(
                error, FPV_ERROR_UNSUPPORTED,
                "with %s, as with -dlto, the machine code is made when a program is linked, which "
                "cannot be followed",
                *item);
        const bool is_ptx = g_str_has_prefix(*item, "compute_");
        FpvNvccCode code = { fpv_arch_parse(virtual, error), NULL };
        if (code.ptx_arch && !is_ptx)
            code.arch = fpv_arch_parse(*item, error);
        g_array_append_val(codes, code);
        if (!code.ptx_arch || (!is_ptx && !code.arch))
            return false;
    }
    return true;
}

static bool add_gencode(GArray *codes, const char *value, GError **error)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^(?=.*\\barch=\\W*(\\w+))(?=.*\\bcode=(.+?)(?:,arch=|$))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, value, 0, &match))
        return fpv_fail(error, FPV_ERROR_INPUT, "-gencode takes arch=compute_90,code=sm_90, not '%s'", value);
    g_autofree char *virtual = g_match_info_fetch(match, 1), *list = g_match_info_fetch(match, 2);
    return add_codes(codes, virtual, list, error);
}

/* -arch=sm_90 alone is its machine code and its PTX; with a suffix, also the PTX without that. */
static bool add_arch(GArray *codes, const char *arch, const char *list, GError **error)
{
    if (list || g_str_has_prefix(arch, "compute_"))
        return add_codes(codes, arch, list ? list : arch, error);
    g_autofree char *plain =
        g_strndup(arch, strlen(arch) - g_str_has_suffix(arch, "a") - g_str_has_suffix(arch, "f"));
    return add_codes(codes, arch, arch, error) && add_codes(codes, plain, "compute_", error);
}

static GArray *read_codes(char *const *words, const char *device, GError **error)
{
    g_autoptr(GArray) codes = g_array_new(false, false, sizeof(FpvNvccCode));
    g_array_set_clear_func(codes, (GDestroyNotify)fpv_code_clear);
    const char *arch = NULL, *list = NULL;
    while (words && *words) {
        const FpvFlag flag = fpv_next_flag(&words, false);
        arch = flag.kind == FPV_FLAG_ARCH ? flag.value : arch;
        list = flag.kind == FPV_FLAG_REAL_ARCH ? flag.value : list;
        if (flag.kind == FPV_FLAG_GENCODE && flag.value && !add_gencode(codes, flag.value, error))
            return NULL;
    }
    if (arch ? fpv_arch_is_any(arch) : codes->len == 0)
        arch = device;
    return !arch || add_arch(codes, arch, list, error) ? g_steal_pointer(&codes) : NULL;
}

static bool has_suffix(const char *arch)
{
    return !g_ascii_isdigit(arch[strlen(arch) - 1]);
}

/* Negative if the device cannot take it. */
static int rank_of(const FpvNvccCode *code, int device)
{
    const int of_ptx = 2 * fpv_arch_number(code->ptx_arch) + has_suffix(code->ptx_arch);
    if (code->arch)
        return fpv_arch_runs_on(code->arch, device) ? 10000 * fpv_arch_number(code->arch) + of_ptx : -1;
    const bool is_possible = has_suffix(code->ptx_arch) ? fpv_arch_runs_on(code->ptx_arch, device)
                                                        : fpv_arch_number(code->ptx_arch) <= device;
    return is_possible ? of_ptx : -1;
}

bool fpv_code_choose(FpvNvccCode *code, char *const *words, const char *device, GError **error)
{
    g_autoptr(GArray) codes = read_codes(words, device, error);
    if (!codes)
        return false;
    const int number = fpv_arch_number(device);
    const FpvNvccCode *best = NULL;
    FPV_EACH_IN(const FpvNvccCode, each, codes)
        if (!best || rank_of(each, number) > rank_of(best, number))
            best = each;
    if (!best)
        return fpv_fail(error, FPV_ERROR_INPUT, "the nvcc flag -code names no code");
    const char *own = best->arch ? best->arch : best->ptx_arch;
    if (rank_of(best, number) < 0)
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "it is built for %s, and has no code that an %s would take: give --arch %s to emulate "
            "that, or build it for %s",
            own, device, own, device);
    *code = (FpvNvccCode){ g_strdup(best->ptx_arch),
                           best->arch || has_suffix(own) ? g_strdup(own) : g_strdup_printf("sm_%d", number) };
    return true;
}

static int by_ptx_number(const void *a, const void *b)
{
    return fpv_arch_number(((const FpvNvccCode *)a)->ptx_arch) -
           fpv_arch_number(((const FpvNvccCode *)b)->ptx_arch);
}

char *fpv_code_arch_list(char *const *words, const char *device, GError **error)
{
    g_autoptr(GArray) codes = read_codes(words, device, error);
    if (!codes)
        return NULL;
    g_array_sort(codes, by_ptx_number);
    GString *list = g_string_new(NULL);
    FPV_EACH_IN(const FpvNvccCode, code, codes)
        if (!list->len || by_ptx_number(code - 1, code) != 0)
            g_string_append_printf(list, "%s%d0", list->len ? "," : "", fpv_arch_number(code->ptx_arch));
    return g_string_free(list, false);
}
