/* The one architecture that a build is for, out of all that its flags and its source may name. */
#include "nvcc/flags.h"

#include "base/each.h"
#include "base/error.h"
#include "nvcc/words.h"

#include <string.h>

/* `code` is what -code or a -gencode asks to be made of the PTX for `arch`. Returns whether the cubin that we
 * make is among it, or what the driver would make of that PTX. */
static bool code_holds(const char *code, const char *arch)
{
    g_autofree char *pattern = g_strdup_printf("\\b(sm|compute)_%d[af]?\\b", fpv_arch_number(arch));
    return g_regex_match_simple(pattern, code, G_REGEX_RAW, 0);
}

static bool add_target(GPtrArray *targets, const char *text, const char *code, GError **error)
{
    g_autofree char *arch = fpv_arch_parse(text, error);
    if (!arch)
        return false;
    if (code && !code_holds(code, arch))
        return fpv_fail(
            error, FPV_ERROR_UNSUPPORTED,
            "the nvcc flags make %s out of %s, but a build has one architecture for its PTX and its "
            "machine code: give that with --arch instead",
            code, text);
    g_ptr_array_add(targets, g_steal_pointer(&arch));
    return true;
}

static bool add_gencode(GPtrArray *targets, const char *value, GError **error)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^(?=.*\\barch=\\W*(\\w+))(?=.*\\bcode=(.+?)(?:,arch=|$))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, value, 0, &match))
        return fpv_fail(error, FPV_ERROR_INPUT, "-gencode takes arch=compute_90,code=sm_90, not '%s'", value);
    g_autofree char *arch = g_match_info_fetch(match, 1), *code = g_match_info_fetch(match, 2);
    return add_target(targets, arch, code, error);
}

/* An -arch that stands for whatever GPU there is adds `usual`. */
static bool add_targets(GPtrArray *targets, char *const *words, const char *usual, GError **error)
{
    static const char *const any[] = { "native", "all", "all-major", NULL };
    const char *arch = NULL, *code = NULL;
    while (*words) {
        const FpvFlag flag = fpv_next_flag(&words, false);
        arch = flag.kind == FPV_FLAG_ARCH ? flag.value : arch;
        code = flag.kind == FPV_FLAG_REAL_ARCH ? flag.value : code;
        if (flag.kind == FPV_FLAG_GENCODE && flag.value && !add_gencode(targets, flag.value, error))
            return false;
    }
    if (code && !arch)
        return fpv_fail(error, FPV_ERROR_INPUT, "the nvcc flag -code needs -arch");
    return !arch || add_target(targets, g_strv_contains(any, arch) ? usual : arch, code, error);
}

/* As the driver chooses for a GPU: the latest code that runs on it, and one with a suffix before one without.
 */
static const char *best_of(const GPtrArray *targets, const char *usual)
{
    const char *best = NULL;
    int best_rank = -1;
    FPV_EACH(const char, arch, targets) {
        const int rank = 10000 * fpv_arch_runs_on(arch, fpv_arch_number(usual)) + 2 * fpv_arch_number(arch) +
                         !g_ascii_isdigit(arch[strlen(arch) - 1]);
        best = rank > best_rank ? arch : best;
        best_rank = MAX(rank, best_rank);
    }
    return best;
}

/* Where the user chose none, the GPU's gives way to what the source needs. With no GPU, so does the default
 * to the target of PTX for fp8 products: sm_89 keeps 14 bits of their sums where sm_90 keeps 24. */
static char *usual_arch(const FpvSource *source, GError **error)
{
    if (source->arch && !g_str_equal(source->arch, "native"))
        return fpv_arch_parse(source->arch, error);
    const char *arch = source->gpu_arch ? source->gpu_arch : FPV_DEFAULT_ARCH;
    g_autoptr(GBytes) ptx = fpv_source_is_ptx(source) ? fpv_source_read(source, NULL) : NULL;
    char *needed = ptx ? fpv_arch_needed_by(ptx, arch) : NULL;
    if (ptx && !needed && !source->gpu_arch && fpv_ptx_is_of_fp8_products(ptx))
        needed = fpv_arch_of_ptx(ptx);
    return needed ? needed : g_strdup(fpv_arch_number(arch) < source->least_target ? FPV_DEFAULT_ARCH : arch);
}

char *fpv_choose_arch(const FpvSource *source, char *const *shared_words, char *const *build_words,
                      GError **error)
{
    g_autofree char *usual = usual_arch(source, error);
    g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func(g_free);
    if (!usual || !add_targets(targets, build_words, usual, error) ||
        (targets->len == 0 && !add_targets(targets, shared_words, usual, error)))
        return NULL;
    const char *arch = targets->len ? best_of(targets, usual) : usual;
    if (targets->len > 1 && source->arch && !fpv_arch_runs_on(arch, fpv_arch_number(usual)))
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "the nvcc flags name several targets, and none for --arch %s", usual);
    if (fpv_arch_number(arch) < source->least_target)
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "this kernel needs sm_%d or later, and cannot be built for %s",
                             source->least_target, arch);
    return g_strdup(arch);
}
