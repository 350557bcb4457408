#include "nvcc/build.h"

#include "base/error.h"
#include "nvcc/flags.h"
#include "nvcc/words.h"

#include <string.h>

#define NAME_PATTERN "[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}"

static const struct {
    const char *name, *flags;
} standard_builds[] = {
    { "fmad-on", "--fmad=true" },
    { "fmad-off", "--fmad=false" },
    { "debug", "-G" },
    { "fast-math", "--use_fast_math" },
};

static int find_standard(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(standard_builds); i++)
        if (g_ascii_strcasecmp(name, standard_builds[i].name) == 0)
            return i;
    return -1;
}

static FpvBuild *build_new(const char *name, const char *flags, GError **error)
{
    g_autoptr(FpvBuild) build = g_new0(FpvBuild, 1);
    build->name = g_strdup(name);
    if (*flags == '\0') {
        build->flags = g_new0(char *, 1);
    } else if (!g_shell_parse_argv(flags, NULL, &build->flags, NULL))
        return fpv_fail_null(error, FPV_ERROR_INPUT, "build '%s': its flags have an unmatched quote", name);
    if (!fpv_flags_check_build(build->flags, error)) {
        g_prefix_error(error, "build '%s': ", name);
        return NULL;
    }
    return g_steal_pointer(&build);
}

static bool check_own_name(const char *name, GError **error)
{
    if (!g_regex_match_simple("^" NAME_PATTERN "\\z", name, G_REGEX_RAW, 0))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "'%s' cannot name a build: write NAME=FLAGS, with letters, digits and - in NAME",
                        name);
    /* Saved files are BUILD_K.npy, beside input_K.npy and exact_K.npy. */
    if (find_standard(name) >= 0 || g_str_equal(name, "input") || g_str_equal(name, "exact"))
        return fpv_fail(error, FPV_ERROR_INPUT, "the name '%s' is taken: give your build another", name);
    return true;
}

FpvBuild *fpv_build_parse(const char *text, GError **error)
{
    g_autofree char *name = g_strdup(text);
    char *flags = strchr(name, '=');
    if (flags)
        *flags++ = '\0';
    g_strstrip(name);
    if (flags)
        return check_own_name(name, error) ? build_new(name, g_strstrip(flags), error) : NULL;
    int standard = find_standard(name);
    if (standard >= 0)
        return build_new(standard_builds[standard].name, standard_builds[standard].flags, error);
    return fpv_fail_null(error, FPV_ERROR_INPUT,
                         "unknown build '%s': use fmad-on, fmad-off, debug, fast-math or NAME=FLAGS", name);
}

static bool add_build(GPtrArray *builds, const char *text, GError **error)
{
    g_autoptr(FpvBuild) build = fpv_build_parse(text, error);
    if (!build)
        return false;
    for (unsigned i = 0; i < builds->len; i++)
        if (g_str_equal(((FpvBuild *)builds->pdata[i])->name, build->name))
            return fpv_fail(error, FPV_ERROR_INPUT, "the build '%s' is named twice", build->name);
    g_ptr_array_add(builds, g_steal_pointer(&build));
    return true;
}

/* Whether `next`, which follows `build` after a comma, goes on with a list that is the value of its last
 * flag. */
static bool continues(const char *build, const char *next)
{
    g_autofree char *item = g_strstrip(g_strdup(next));
    if (*item == '-') /* a flag starts with a dash, and a build never does */
        return true;
    const char *flags = strchr(build, '=');
    if (!flags || find_standard(item) >= 0 ||
        g_regex_match_simple("^" NAME_PATTERN "\\s*=\\s*(['\"]?-|$)", item, G_REGEX_RAW, 0))
        return false;
    g_auto(GStrv) words = fpv_words_split(flags + 1, NULL);
    if (!words)
        return true; /* the comma is in quotes */
    FpvFlag last = { 0 };
    for (char *const *word = words; *word;)
        last = fpv_next_flag(&word, false);
    return last.takes == FPV_LIST_VALUE;
}

bool fpv_build_parse_list(GPtrArray *builds, const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    if (!items[0])
        return add_build(builds, "", error);
    for (char **item = items; *item;) {
        g_autoptr(GString) build = g_string_new(*item++);
        while (*item && continues(build->str, *item))
            g_string_append_printf(build, ",%s", *item++);
        if (!add_build(builds, build->str, error))
            return false;
    }
    return true;
}

bool fpv_build_is_debug(const FpvBuild *build)
{
    const char *const *words = (const char *const *)build->flags;
    return g_strv_contains(words, "-G") || g_strv_contains(words, "--device-debug");
}

FpvBuild *fpv_build_copy(const FpvBuild *build)
{
    FpvBuild copy = { g_strdup(build->name), g_strdupv(build->flags) };
    return g_memdup2(&copy, sizeof copy);
}

void fpv_build_free(FpvBuild *build)
{
    g_free(build->name);
    g_strfreev(build->flags);
    g_free(build);
}

GPtrArray *fpv_build_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)fpv_build_free);
}
