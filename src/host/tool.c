/* Stands in for nvcc or the linker, under a project's own build. */
#include "host/tool.h"

#include "base/file.h"
#include "host/build.h"
#include "host/tag.h"
#include "host/toolkit.h"
#include "nvcc/flags.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ARCH = 2, NVCC, TOOL, NAME, FIRST_ARGUMENT };

bool fpv_is_tool_process(int argc, char **argv)
{
    return argc >= FIRST_ARGUMENT && g_str_equal(argv[1], FPV_TOOL_OPTION);
}

static int become(const char *path, char **argv, GError **error)
{
    execv(path, argv);
    fpv_fail(error, FPV_ERROR_COMPILER, "cannot run %s: %s", path, g_strerror(errno));
    return -1;
}

/* With our descriptors, among which are make's. Returns its exit status, or -1. */
static int run_nvcc(const FpvNvcc *nvcc, GPtrArray *words, GError **error)
{
    g_ptr_array_insert(words, 0, g_strdup(nvcc->path));
    g_ptr_array_add(words, NULL);
    g_autoptr(GError) cause = NULL;
    int status;
    if (g_spawn_sync(NULL, (char **)words->pdata, NULL,
                     G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL, NULL,
                     &status, &cause))
        return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    fpv_fail(error, FPV_ERROR_COMPILER, "cannot run nvcc: %s", cause->message);
    return -1;
}

static bool has_item(const GArray *items, bool (*is_wanted)(const FpvItem *))
{
    FPV_EACH_IN(const FpvItem, item, items)
        if (is_wanted(item))
            return true;
    return false;
}

static bool is_file(const FpvItem *item)
{
    return item->role <= FPV_ITEM_OBJECT;
}

static bool is_other_file(const FpvItem *item)
{
    return is_file(item) && item->role != FPV_ITEM_CUDA;
}

/* Under these nvcc makes no part of a host, or one that is tagged already. */
static bool leaves_nothing_to_do(const FpvItem *item)
{
    return fpv_item_gives_tag(item) ||
           fpv_item_is(item, "-ptx", "-cubin", "-fatbin", "-E", "--preprocess", "-M",
                       "--generate-dependencies", "-MM", "--generate-nonsystem-dependencies", "-cuda",
                       "--cuda", "-optix-ir", "--optix-ir", "-ltoir", "--ltoir", "-V", "--version", "-h",
                       "--help", NULL);
}

static bool stops_at_objects(const FpvItem *item)
{
    return fpv_item_is(item, "-c", "-dc", "-dw", NULL);
}

static bool stops_before_linking(const FpvItem *item)
{
    return stops_at_objects(item) || fpv_item_is(item, "-lib", "-dlink", "--device-link", NULL);
}

static bool is_static_runtime(const char *word)
{
    return g_str_equal(word, "-lcudart_static") || g_str_has_suffix(word, "libcudart_static.a");
}

static bool names_static_runtime(const FpvItem *item)
{
    return is_static_runtime(item->flag.name) ||
           (fpv_item_is(item, "-l", NULL) && g_strcmp0(item->flag.value, "cudart_static") == 0);
}

static bool declines_runtime(const FpvItem *item)
{
    return fpv_item_is(item, "-cudart", NULL) && g_strcmp0(item->flag.value, "none") == 0;
}

static void count_unit(void)
{
    const char *path = g_getenv(FPV_TOOL_TALLY);
    FILE *tally = path ? fopen(path, "ae") : NULL;
    if (tally) {
        fputc('.', tally);
        fclose(tally);
    }
}

/* Each source has its own tag, so it gets its own run of nvcc. `object` is NULL if the items say where it
 * goes. */
static int compile_unit(FpvNvcc *nvcc, const GArray *items, const FpvItem *source, const char *object,
                        GError **error)
{
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(error);
    g_auto(GStrv) unit_words = fpv_items_unit_words(items, true);
    g_autoptr(FpvFirstPass) pass =
        workspace ? fpv_first_pass_new(nvcc, workspace, source->flag.name, true, unit_words, error) : NULL;
    if (!pass)
        return -1;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH_IN(const FpvItem, item, items) {
        const bool is_for_later = item->role == FPV_ITEM_LINK || stops_before_linking(item) ||
                                  fpv_item_is(item, "-o", "-odir", "-run", "--run", "-link", "--link", NULL);
        if (is_file(item) ? item == source : !fpv_item_hides_tag(item) && !(object && is_for_later))
            fpv_item_append(words, item);
    }
    FPV_EACH(const char, word, pass->words)
        fpv_words_append(words, word, NULL);
    if (object)
        fpv_words_append(words, "-c", "-o", object, NULL);
    count_unit();
    return run_nvcc(nvcc, words, error);
}

static int compile_and_link(FpvNvcc *nvcc, const GArray *items, GError **error)
{
    const bool keeps_objects = has_item(items, stops_at_objects);
    const bool links_runtime = !has_item(items, stops_before_linking) &&
                               (!has_item(items, declines_runtime) || has_item(items, names_static_runtime));
    g_autoptr(FpvWorkspace) workspace = keeps_objects ? NULL : fpv_workspace_new(error);
    if (!keeps_objects && !workspace)
        return -1;
    g_autoptr(GPtrArray) rest = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH_IN(const FpvItem, item, items) {
        if (item->role == FPV_ITEM_CUDA) {
            char *object = workspace ? g_strdup_printf("%s/unit%u.o", workspace->path, rest->len) : NULL;
            if (object)
                g_ptr_array_add(rest, object);
            const int status = compile_unit(nvcc, items, item, object, error);
            if (status != 0)
                return status;
        } else if (!(links_runtime && (fpv_item_is(item, "-cudart", NULL) || names_static_runtime(item))) &&
                   !(item->flag.kind == FPV_FLAG_LANGUAGE && g_strcmp0(item->flag.value, "cu") == 0)) {
            fpv_item_append(rest, item);
        }
    }
    if (keeps_objects && !has_item(items, is_other_file))
        return 0;
    if (links_runtime)
        fpv_words_append(rest, "-cudart=shared", NULL);
    if (links_runtime && !fpv_toolkit_offer_library(rest, nvcc, "cudart", error))
        return -1;
    return run_nvcc(nvcc, rest, error);
}

static int serve_as_nvcc(char **argv, GError **error)
{
    g_autoptr(GPtrArray) given = g_ptr_array_new(), options_files = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) before = fpv_words_split(g_getenv("NVCC_PREPEND_FLAGS"), NULL);
    g_auto(GStrv) after = fpv_words_split(g_getenv("NVCC_APPEND_FLAGS"), NULL);
    char **lists[] = { before, argv + FIRST_ARGUMENT, after };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **word = lists[i]; word && *word; word++)
            g_ptr_array_add(given, *word);
    g_ptr_array_add(given, NULL);
    g_auto(GStrv) expanded = fpv_words_expand((char **)given->pdata, options_files, error);
    if (!expanded)
        return -1;
    g_auto(GStrv) words = fpv_words_for_device(expanded, argv[ARCH]);
    g_autoptr(GArray) items = fpv_items_read(words);
    argv[NAME] = argv[TOOL]; /* it looks for its toolkit beside that */
    if (!has_item(items, is_file) || has_item(items, leaves_nothing_to_do))
        return become(argv[TOOL], argv + NAME, error);
    g_unsetenv("NVCC_PREPEND_FLAGS");
    g_unsetenv("NVCC_APPEND_FLAGS");
    g_autoptr(FpvNvcc) nvcc = fpv_nvcc_at(argv[TOOL], error);
    return nvcc ? compile_and_link(nvcc, items, error) : -1;
}

/* The shared runtime of the toolkit whose static one the linker is given, or NULL. */
static char *find_shared_runtime(char **argv)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (char **word = argv + FIRST_ARGUMENT; *word; word++) {
        g_autofree char *text = **word == '@' ? fpv_text_file_load(*word + 1, NULL) : NULL;
        g_auto(GStrv) listed = text ? fpv_words_split(text, NULL) : g_strdupv((char *[]){ *word, NULL });
        for (char **each = listed; each && *each; each++)
            fpv_words_append(words, *each, NULL);
    }
    g_autofree char *folder = NULL;
    bool is_named = false;
    FPV_EACH(const char, word, words) {
        if (g_str_equal(word, "-r") || g_str_equal(word, "-static"))
            return NULL;
        is_named |= is_static_runtime(word);
        g_autofree char *archive = g_str_has_prefix(word, "-L")
                                       ? g_build_filename(word + 2, "libcudart_static.a", NULL)
                                       : g_strdup(word);
        if (!folder && is_static_runtime(archive) && g_file_test(archive, G_FILE_TEST_EXISTS))
            folder = g_path_get_dirname(archive);
    }
    g_autofree char *absolute = folder ? fpv_absolute_path(folder) : NULL;
    return is_named ? fpv_toolkit_library(&(FpvNvcc){ .path = argv[NVCC] }, absolute, "cudart") : NULL;
}

/* With the shared runtime first, nothing is left for the static one to define. */
static int serve_as_linker(char **argv, GError **error)
{
    g_autofree char *runtime = find_shared_runtime(argv),
                    *folder = runtime ? g_path_get_dirname(runtime) : NULL;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    fpv_words_append(words, argv[NAME], NULL);
    if (runtime)
        fpv_words_append(words, "--push-state", "--no-as-needed", runtime, "--pop-state", "-rpath", folder,
                         NULL);
    for (char **word = argv + FIRST_ARGUMENT; *word; word++)
        fpv_words_append(words, *word, NULL);
    g_ptr_array_add(words, NULL);
    return become(argv[TOOL], (char **)words->pdata, error);
}

int fpv_tool_serve(char **argv, GError **error)
{
    const bool is_nvcc = g_str_equal(argv[TOOL], argv[NVCC]) || g_str_has_suffix(argv[TOOL], "/nvcc");
    return (is_nvcc ? serve_as_nvcc : serve_as_linker)(argv, error);
}
